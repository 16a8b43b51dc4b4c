//! File formats, each tool's folder layout, and safe output.
//!
//! Each module imports only from those in the lines before its own:
//!
//! 1. `inputs` (what has been read), then `files` (whole files, and their names) and `output`;
//!    `numbers` (binary numbers), `delimited` (lines and cells of text) and `text` (embeddings);
//! 2. `value` (one variable), `number_rows` (lines of numbers), `workbook`, `sheets`;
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
pub mod inputs;
mod layouts;
mod load;
pub mod mat;
mod nifti;
mod number_rows;
mod numbers;
mod numpy;
pub mod output;
mod sheets;
mod table;
pub mod text;
pub mod value;
mod workbook;

pub use files::{decode, extension, read_own_bytes, read_own_text, read_text};
pub use load::{Arrays, LoadOptions, MemoryOptions, from_memory, load};
