//! Models and results, to and from files.

use std::path::Path;

use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::Value;

use super::options::WriteOptions;
use crate::base::options::{Options, Settings};
use crate::base::{Error, NamedFile, Node, Result, bad_data, bad_usage};
use crate::io::{self, mat, output};
use crate::report;
use crate::results::{Answer, RESULT_FORMAT};
use crate::study::Saved;

/// The files of a result's folder that are not the report's.
const MODEL_FILE: &str = "model.safetensors";
const JSON_FILE: &str = "result.json";
const MAT_FILE: &str = "result.mat";
/// For each byte of its file, a model is held as read, as entries and as fitted.
const MEMORY_PER_MODEL_BYTE: f64 = 3.0;

fn may_replace(given: &Value) -> Result<bool> {
    let options: WriteOptions = Settings::parse(&WriteOptions::declarations(), given)?.read()?;
    Ok(options.force)
}

pub fn save_model(model: &Saved, path: &Path, given: &Value) -> Result<()> {
    output::write_file(path, may_replace(given)?, |file| file.write_all(&model.to_bytes()))
}

/// From a model file, or the output folder of a biclustering.
pub fn load_model(path: &Path) -> Result<Saved> {
    if path.is_dir() && !path.join(MODEL_FILE).exists() {
        return Err(bad_usage!(
            "{} holds no model. Only fit and bicluster save one; evaluate does not.",
            path.display()
        ));
    }
    let file = if path.is_dir() { path.join(MODEL_FILE) } else { path.to_owned() };
    let bytes = io::read_own_bytes(&file, MEMORY_PER_MODEL_BYTE)?;
    Saved::from_bytes(&bytes).map_err(|error| error.at(file.display()))
}

fn not_whole(cause: impl std::fmt::Display) -> Error {
    bad_data!("This is not a whole bnkit result ({cause}). Copy or compute it again.")
}

/// A tree, which may have come from a file or a host, as the struct that it was made from.
pub fn typed<T: DeserializeOwned>(tree: &Node) -> Result<T> {
    tree.read().map_err(not_whole)
}

/// The keys by which a tree says what it is. Embeddings and descriptions have neither.
#[derive(Deserialize)]
struct Envelope {
    kind: Option<IgnoredAny>,
    format: Option<usize>,
}

/// The files of a result's folder: the tree itself, and unless it holds only scores or is
/// a shard, its MAT file and the report's files.
pub fn result_files(tree: &Node) -> Result<Vec<NamedFile>> {
    tree.require_memory_to_read()?;
    let mut files = vec![NamedFile::new(JSON_FILE, tree.to_json())];
    let Envelope { kind, .. } = typed(tree)?;
    if kind.is_some() {
        let answer: Answer = typed(tree)?;
        if !report::is_wanted(&answer.findings)? {
            return Ok(files);
        }
        files.extend(report::files(&answer)?);
    }
    let mut bytes = Vec::new();
    mat::write_tree(&mut bytes, tree).map_err(Error::file("write", Path::new(MAT_FILE)))?;
    files.push(NamedFile::new(MAT_FILE, bytes));
    Ok(files)
}

/// Writes a result's folder, with the model if there is one.
pub fn write_result(
    tree: &Node,
    model: Option<&Saved>,
    folder: &Path,
    given: &Value,
) -> Result<()> {
    let force = may_replace(given)?;
    let mut files = result_files(tree)?;
    if let Some(model) = model {
        files.push(NamedFile::new(MODEL_FILE, model.to_bytes()));
    }
    output::write_folder(folder, force, &files)
}

/// From a result's folder or its JSON file.
pub fn read_result(path: &Path) -> Result<Node> {
    let file = if path.is_dir() { path.join(JSON_FILE) } else { path.to_owned() };
    result_from_json(&io::read_own_text(&file)?).map_err(|error| error.at(file.display()))
}

/// The tree as it was written, with every key, whether this version knows it or not.
pub fn result_from_json(json: &str) -> Result<Node> {
    Node::require_memory_to_parse(json)?;
    let tree: Node = serde_json::from_str(json).map_err(not_whole)?;
    match tree.read() {
        Ok(Envelope { format: Some(..=RESULT_FORMAT), .. }) => Ok(tree),
        Ok(Envelope { format: Some(later), .. }) => {
            Err(bad_data!("The result has format {later}, from a later bnkit. Upgrade bnkit."))
        }
        _ => Err(bad_data!("This JSON is not a bnkit result.")),
    }
}
