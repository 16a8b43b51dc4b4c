//! Binary files of named arrays behind one interface: MAT, NumPy and NIfTI.

use std::fs::File;
use std::io::BufReader;
use std::path::Path;

pub use super::contents::{Class, Entry};
use super::contents::{Contents, Reader};
use super::files::extension;
use super::value::Value;
use super::{inputs, mat, nifti, numpy};
use crate::base::{Error, Result, bad_data, list};

pub const EXTENSIONS: &[&str] = &["mat", "npy", "npz", "nii"];

/// A longer name is not taken as a path of fields, which bounds the recursion over its dots.
const LONGEST_FIELD_PATH: usize = 500;

pub(super) fn is_archive(path: &Path) -> bool {
    EXTENSIONS.contains(&extension(path).as_str())
}

pub struct Archive {
    pub entries: Vec<Entry>,
    reader: Reader,
}

impl Archive {
    pub fn open(path: &Path) -> Result<Self> {
        inputs::remember(path);
        let file = File::open(path).map_err(Error::file("read", path))?;
        let Contents { entries, reader } = match extension(path).as_str() {
            "npy" => numpy::open_npy(file)?,
            "npz" => numpy::open_npz(file)?,
            "nii" if path.extension().is_some_and(|end| end == "gz") => {
                nifti::open(&mut flate2::read::GzDecoder::new(file))?
            }
            "nii" => nifti::open(&mut BufReader::new(file))?,
            _ => mat::open(file)?,
        };
        Ok(Self { entries, reader })
    }

    pub fn entry(&self, name: &str) -> Option<&Entry> {
        self.entries.iter().find(|entry| entry.name == name)
    }

    pub(super) fn has(&self, name: &str) -> bool {
        self.entry(name).is_some()
    }

    /// A variable, or with a name such as `results.fc` a field of one.
    pub fn read(&mut self, name: &str) -> Result<Value> {
        self.read_columns(name, None)
    }

    /// Like `read`, but a matrix may come without the columns after the first `column_limit`.
    pub fn read_columns(&mut self, name: &str, column_limit: Option<usize>) -> Result<Value> {
        if let Some(index) = self.entries.iter().position(|entry| entry.name == name) {
            return (self.reader)(index, column_limit);
        }
        match name.rsplit_once('.') {
            Some((parent, field)) if name.len() < LONGEST_FIELD_PATH => {
                self.read_field(parent, field)
            }
            _ => Err(bad_data!(
                "There is no variable '{name}'. Set 'variable' to one of: {}.",
                list(&self.entries)
            )),
        }
    }

    /// A struct's field; of a struct array, a cell with that field of each element.
    fn read_field(&mut self, parent: &str, field: &str) -> Result<Value> {
        match self.read(parent)?.fields(field)[..] {
            [] => Err(bad_data!("There is no field '{parent}.{field}'. Check 'variable'.")),
            [only] => Ok(only.clone()),
            ref several => {
                let cells = several.iter().map(|&value| value.clone()).collect();
                Ok(Value::Cell(vec![several.len(), 1], cells))
            }
        }
    }
}
