//! File formats, each tool's folder layout, and safe output.
//!
//! Each module imports only from those in the lines before its own:
//!
//! 1. `files` (whole files, and their names), `numbers` (binary numbers), `delimited` (lines and
//!    cells of text), and two that stand alone: `output` and `text` (embeddings);
//! 2. `value` (one variable), `number_rows` (lines of numbers), `workbook`;
//! 3. `contents` (the variables of a file), `table`, `grid`;
//! 4. the binary formats `mat`, `numpy` and `nifti`;
//! 5. `archive`, which opens any of those;
//! 6. `atlas` and `layouts`;
//! 7. `load`, which makes a cohort.

pub mod archive;
mod atlas;
mod contents;
mod delimited;
mod files;
mod grid;
mod layouts;
mod load;
pub mod mat;
mod nifti;
mod number_rows;
mod numbers;
mod numpy;
pub mod output;
mod table;
pub mod text;
pub mod value;
mod workbook;

pub use files::{decode, extension, read_bytes, read_text};
pub use load::{Arrays, LoadOptions, MemoryOptions, from_memory, load};
