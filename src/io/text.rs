//! Texts to embeddings, by a BERT model from a folder or the Hugging Face hub.

use ndarray::Array2;

use crate::base::{Result, Run, bad_usage};

#[cfg(not(feature = "text"))]
pub fn embed(_texts: &[String], _encoder: &str, _: &Run) -> Result<Array2<f32>> {
    Err(bad_usage!(
        "This build has no text encoder. Build with --features text, or give embeddings in place \
         of texts."
    ))
}

/// One row for each text: the mean over its tokens of the last layer.
#[cfg(feature = "text")]
pub fn embed(texts: &[String], encoder: &str, run: &Run) -> Result<Array2<f32>> {
    if texts.is_empty() {
        return Err(bad_usage!("There are no texts to embed."));
    }
    run.stage("Embedding");
    // candle would otherwise start rayon's global pool, whose threads outlive the call.
    let pool = rayon::ThreadPoolBuilder::new().num_threads(run.threads());
    let rows = pool.build_scoped(
        |thread| thread.run(),
        |pool| pool.install(|| bert::embed(texts, encoder, run)),
    );
    let rows = rows.map_err(Into::into).flatten();
    run.check()?;
    let rows = rows.map_err(|cause| {
        crate::base::bad_data!(
            "Cannot embed with '{encoder}': {cause}. Name a BERT model on the hub, or a folder \
             with its config.json, vocab.txt and weights."
        )
    })?;
    Ok(Array2::from_shape_vec((rows.len(), rows[0].len()), rows.concat()).expect("equal sizes"))
}

#[cfg(feature = "text")]
mod bert {
    use std::path::{Path, PathBuf};

    use candle_core::{DType, Device, Tensor};
    use candle_transformers::models::bert::{BertModel, Config};
    use serde_json::{Map, Value, json};
    use tokenizers::{EncodeOptions, Tokenizer};

    use crate::base::Run;

    type Outcome<T> = Result<T, Box<dyn std::error::Error + Send + Sync>>;

    /// The path of one of the encoder's files, in its folder or downloaded from the hub.
    fn fetch(encoder: &str, name: &str) -> Outcome<PathBuf> {
        if Path::new(encoder).is_dir() {
            let path = Path::new(encoder).join(name);
            return if path.is_file() { Ok(path) } else { Err(format!("it has no {name}").into()) };
        }
        // The hub's blocking client would leave a thread running after the call.
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let (owner, model) = hf_hub::split_id(encoder);
        let repository = hf_hub::HFClient::new()?.model(owner, model);
        Ok(runtime.block_on(repository.download_file().filename(name).send())?)
    }

    /// From the vocabulary, since many models, BiomedBERT among them, have no `tokenizer.json`.
    fn tokenizer(encoder: &str) -> Outcome<Tokenizer> {
        let pieces = std::fs::read_to_string(fetch(encoder, "vocab.txt")?)?;
        let numbered = |(number, piece): (usize, &str)| (piece.trim_end().into(), number.into());
        let vocabulary: Map<String, Value> = pieces.lines().enumerate().map(numbered).collect();
        let settings: Value = match fetch(encoder, "tokenizer_config.json") {
            Ok(path) => serde_json::from_slice(&std::fs::read(path)?)?,
            Err(_) => Value::Null,
        };
        let description = json!({
            "version": "1.0",
            "normalizer": {
                "type": "BertNormalizer",
                "clean_text": true,
                "handle_chinese_chars": true,
                "strip_accents": settings["strip_accents"].as_bool(),
                "lowercase": settings["do_lower_case"] != false,
            },
            "pre_tokenizer": {"type": "BertPreTokenizer"},
            "model": {
                "type": "WordPiece",
                "vocab": vocabulary,
                "unk_token": "[UNK]",
                "continuing_subword_prefix": "##",
                "max_input_chars_per_word": 100,
            },
        });
        tokenizers::from_str(&description.to_string())
    }

    fn model(encoder: &str, config: &Config) -> Outcome<BertModel> {
        let stored = match fetch(encoder, "model.safetensors") {
            Ok(path) => candle_core::safetensors::load(path, &Device::Cpu)?,
            Err(_) => candle_core::pickle::read_all(fetch(encoder, "pytorch_model.bin")?)?
                .into_iter()
                .collect(),
        };
        // The first BERT models kept TensorFlow's names.
        let renamed = |name: &str| {
            name.trim_start_matches("bert.")
                .replace("LayerNorm.gamma", "LayerNorm.weight")
                .replace("LayerNorm.beta", "LayerNorm.bias")
        };
        let weights = stored.into_iter().map(|(name, tensor)| (renamed(&name), tensor)).collect();
        let weights = candle_nn::VarBuilder::from_tensors(weights, DType::F32, &Device::Cpu);
        Ok(BertModel::load(weights, config)?)
    }

    /// A text's tokens, between BERT's markers of the start and the end.
    fn tokens(tokenizer: &Tokenizer, text: &str) -> Outcome<Vec<u32>> {
        let marker = |token: &str| {
            tokenizer.token_to_id(token).ok_or_else(|| format!("its vocabulary lacks {token}"))
        };
        let mut tokens = vec![marker("[CLS]")?];
        tokens.extend(tokenizer.encode(text, &EncodeOptions::no_specials()).wait()?[0].ids());
        tokens.push(marker("[SEP]")?);
        Ok(tokens)
    }

    pub fn embed(texts: &[String], encoder: &str, run: &Run) -> Outcome<Vec<Vec<f32>>> {
        let config: Config =
            serde_json::from_slice(&std::fs::read(fetch(encoder, "config.json")?)?)?;
        let tokenizer = tokenizer(encoder)?;
        let model = model(encoder, &config)?;
        let mut embeddings = Vec::new();
        for (index, text) in texts.iter().enumerate() {
            run.check()?;
            let _progress = run.part(1.0 / (texts.len() - index) as f64);
            let tokens = tokens(&tokenizer, text)?;
            let count = tokens.len();
            let limit = config.max_position_embeddings;
            if count > limit {
                let message =
                    format!("text {} has {count} tokens, and it takes {limit}", index + 1);
                return Err(message.into());
            }
            let tokens = Tensor::new(tokens, &Device::Cpu)?.unsqueeze(0)?;
            let token_types = tokens.zeros_like()?;
            let attention_mask = None;
            let last_layer = model.forward(&tokens, &token_types, attention_mask)?;
            embeddings.push(last_layer.mean(1)?.squeeze(0)?.to_vec1()?);
        }
        Ok(embeddings)
    }
}
