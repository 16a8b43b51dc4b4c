//! Texts to embeddings, by a BERT model from a folder or the Hugging Face hub.

use ndarray::Array2;

use crate::base::{Result, Run, bad_usage};

#[cfg(not(feature = "text"))]
pub fn embed(_texts: &[String], _encoder: &str, _: &Run) -> Result<Array2<f32>> {
    Err(bad_usage!(
        "This build has no text encoder. Build with --features text, or give embeddings in place of texts."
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
    let rows = rows.map_err(|cause| crate::base::bad_data!("Cannot embed with '{encoder}': {cause}. Name a BERT model on the hub, or a folder with its config.json, vocab.txt and weights."))?;
    Ok(Array2::from_shape_vec((rows.len(), rows[0].len()), rows.concat()).expect("equal sizes"))
}

#[cfg(feature = "text")]
mod bert {
    use std::path::{Path, PathBuf};

    use candle_core::{DType, Device, Tensor};
    use candle_transformers::models::bert::{BertModel, Config};
    use tokenizers::models::wordpiece::WordPiece;
    use tokenizers::normalizers::BertNormalizer;
    use tokenizers::pre_tokenizers::bert::BertPreTokenizer;

    use crate::base::Run;

    type Outcome<T> = Result<T, Box<dyn std::error::Error + Send + Sync>>;

    fn fetch(encoder: &str, name: &str) -> Outcome<PathBuf> {
        if Path::new(encoder).is_dir() {
            return Some(Path::new(encoder).join(name))
                .filter(|path| path.is_file())
                .ok_or_else(|| format!("it has no {name}").into());
        }
        // The hub's blocking client would leave a thread running after the call.
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let (owner, model) = hf_hub::split_id(encoder);
        let repository = hf_hub::HFClient::new()?.model(owner, model);
        Ok(runtime.block_on(repository.download_file().filename(name).send())?)
    }

    /// From the vocabulary, since many BERT models, BiomedBERT among them, have no `tokenizer.json`.
    fn tokenizer(encoder: &str) -> Outcome<tokenizers::Tokenizer> {
        let pieces =
            WordPiece::from_file(&fetch(encoder, "vocab.txt")?.to_string_lossy()).build()?;
        let settings: serde_json::Value = match fetch(encoder, "tokenizer_config.json") {
            Ok(path) => serde_json::from_slice(&std::fs::read(path)?)?,
            Err(_) => serde_json::Value::Null,
        };
        let mut tokenizer = tokenizers::Tokenizer::new(pieces);
        tokenizer.with_normalizer(Some(BertNormalizer::new(
            true,
            true,
            settings["strip_accents"].as_bool(),
            settings["do_lower_case"] != false,
        )))?;
        tokenizer.with_pre_tokenizer(Some(BertPreTokenizer));
        Ok(tokenizer)
    }

    pub fn embed(texts: &[String], encoder: &str, run: &Run) -> Outcome<Vec<Vec<f32>>> {
        let config: Config =
            serde_json::from_slice(&std::fs::read(fetch(encoder, "config.json")?)?)?;
        let tokenizer = tokenizer(encoder)?;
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
        let model = BertModel::load(
            candle_nn::VarBuilder::from_tensors(weights, DType::F32, &Device::Cpu),
            &config,
        )?;
        let marker = |token: &str| {
            tokenizer.token_to_id(token).ok_or_else(|| format!("its vocabulary lacks {token}"))
        };
        let one = |(number, text): (usize, &String)| -> Outcome<Vec<f32>> {
            let _progress = run.check().map(|()| run.part(1.0 / (texts.len() - number) as f64))?;
            let ids = [
                &[marker("[CLS]")?],
                tokenizer.encode(text.as_str(), false)?.get_ids(),
                &[marker("[SEP]")?],
            ]
            .concat();
            if ids.len() > config.max_position_embeddings {
                return Err(format!(
                    "text {} has {} tokens, and it takes {}",
                    number + 1,
                    ids.len(),
                    config.max_position_embeddings
                )
                .into());
            }
            let ids = Tensor::new(ids, &Device::Cpu)?.unsqueeze(0)?;
            Ok(model.forward(&ids, &ids.zeros_like()?, None)?.mean(1)?.squeeze(0)?.to_vec1()?)
        };
        texts.iter().enumerate().map(one).collect()
    }
}
