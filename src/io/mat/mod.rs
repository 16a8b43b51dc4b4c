//! MATLAB's files: versions 4 to 7.3 are read, and version 7 is written.

mod codes;
mod v4;
mod v5;
mod v73;
mod write;

use std::fs::File;
use std::io::{BufReader, Read, Seek};

pub use write::{write_array, write_tree};

use crate::base::{Result, bad_data};
use crate::io::contents::Contents;
use crate::io::numbers::damaged;

/// Opens a file with the reader of its version.
pub(super) fn open(mut file: File) -> Result<Contents> {
    let mut header = Vec::new();
    (&mut file).take(codes::HEADER_BYTES).read_to_end(&mut header).map_err(damaged)?;
    file.rewind().map_err(damaged)?;
    // Version 4 has no header, but starts with a small integer, where the others start with text.
    if header.get(..4).is_some_and(|start| start.contains(&0)) {
        return v4::open(BufReader::new(file));
    }
    // The header ends with the version and the letters MI, each in the file's byte order.
    match header.get(codes::HEADER_BYTES as usize - 4..) {
        Some(ending @ ([0, 1, b'I', b'M'] | [1, 0, b'M', b'I'])) => {
            let big_endian = ending.ends_with(b"MI");
            v5::open(BufReader::new(file), big_endian)
        }
        Some([0, 2, b'I', b'M'] | [2, 0, b'M', b'I']) => v73::open(file),
        _ => Err(bad_data!(
            "This is not a MAT file. In Octave, save with -v7; give a text file the extension .txt."
        )),
    }
}
