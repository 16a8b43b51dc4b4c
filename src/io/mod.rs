//! File formats, each tool's folder layout, and safe output.

pub mod archive;
mod atlas;
mod grid;
mod layouts;
mod load;
pub mod mat;
mod numbers;
mod numpy;
pub mod output;
mod table;
pub mod text;
pub mod value;

use std::path::Path;

pub use grid::Grid;
pub use load::{Arrays, LoadOptions, MemoryOptions, from_memory, load};
pub use table::parse as parse_table;

use crate::base::{Error, Result, memory};

/// A whole file, unless it is too large to work on; `expansion` is the memory that each byte takes.
pub fn read_bytes(path: &Path, expansion: f64) -> Result<Vec<u8>> {
    let details = std::fs::metadata(path).map_err(Error::file("read", path))?;
    memory::require(expansion * details.len() as f64, &format!("Reading {}", path.display()))?;
    std::fs::read(path).map_err(Error::file("read", path))
}

/// UTF-8, or what a byte-order mark says.
pub fn decode(bytes: &[u8]) -> std::borrow::Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}

pub fn read_text(path: &Path) -> Result<String> {
    Ok(decode(&read_bytes(path, 30.0)?).into_owned())
}

fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

/// The name without its extension, and that extension in lower case; `.nii.gz` counts as `nii`.
pub fn split_name(path: &Path) -> (String, String) {
    let name = file_name(path);
    let name = name.strip_suffix(".gz").filter(|rest| rest.ends_with(".nii")).unwrap_or(&name);
    let (stem, extension) = name.rsplit_once('.').unwrap_or((name, ""));
    (stem.into(), extension.to_lowercase())
}
