//! Whole files, and the parts of their names.

use std::borrow::Cow;
use std::path::Path;

use super::inputs;
use crate::base::{Error, Result, memory};

/// The memory that a byte of text may take once it is parsed into cells or JSON values.
const TEXT_EXPANSION: f64 = 30.0;

/// A whole file of the user's, unless it is too large to work on; `expansion` is the memory that
/// each byte takes.
pub fn read_bytes(path: &Path, expansion: f64) -> Result<Vec<u8>> {
    inputs::remember(path);
    read_own_bytes(path, expansion)
}

/// The same for a model or a result, which unlike an input may be written again.
pub fn read_own_bytes(path: &Path, expansion: f64) -> Result<Vec<u8>> {
    let details = std::fs::metadata(path).map_err(Error::file("read", path))?;
    memory::require(expansion * details.len() as f64, &format!("Reading {}", path.display()))?;
    std::fs::read(path).map_err(Error::file("read", path))
}

/// UTF-8, or what a byte-order mark says.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}

pub fn read_text(path: &Path) -> Result<String> {
    inputs::remember(path);
    read_own_text(path)
}

pub fn read_own_text(path: &Path) -> Result<String> {
    Ok(decode(&read_own_bytes(path, TEXT_EXPANSION)?).into_owned())
}

pub fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

pub struct NameParts {
    pub stem: String,
    /// In lower case; `.nii.gz` counts as `nii`.
    pub extension: String,
}

pub fn split_name(path: &Path) -> NameParts {
    let name = file_name(path);
    let name = name.strip_suffix(".gz").filter(|rest| rest.ends_with(".nii")).unwrap_or(&name);
    let (stem, extension) = name.rsplit_once('.').unwrap_or((name, ""));
    NameParts { stem: stem.into(), extension: extension.to_lowercase() }
}

pub fn stem(path: &Path) -> String {
    split_name(path).stem
}

pub fn extension(path: &Path) -> String {
    split_name(path).extension
}
