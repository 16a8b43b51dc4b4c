//! Binary files of named arrays behind one interface: MAT, NumPy and NIfTI.

use std::fs::File;
use std::io::{BufReader, Read};
use std::path::Path;

use super::numbers::{Number, damaged, element_count, read_exactly};
use super::value::{Value, column_major};
use super::{mat, numpy, split_name};
use crate::base::{Error, Result, bad_data, list};

pub const EXTENSIONS: &[&str] = &["mat", "npy", "npz", "nii"];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Class {
    Numbers,
    Text,
    Cell,
    Struct,
    Other,
}

/// What is known of a variable without reading it.
#[derive(Clone, Debug)]
pub struct Entry {
    pub name: String,
    pub shape: Vec<usize>,
    pub class: Class,
}

impl std::fmt::Display for Entry {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let shape: Vec<String> = self.shape.iter().map(usize::to_string).collect();
        write!(out, "{} ({})", self.name, shape.join(" x "))
    }
}

/// Reads the variable with the given number. `columns` allows a matrix to be cut after so many.
pub(super) type Reader = Box<dyn FnMut(usize, Option<usize>) -> Result<Value>>;

pub struct Archive {
    pub entries: Vec<Entry>,
    pub(super) reader: Reader,
}

impl Archive {
    pub fn open(path: &Path) -> Result<Self> {
        let file = File::open(path).map_err(Error::file("read", path))?;
        match split_name(path).1.as_str() {
            "npy" => numpy::open_one(file),
            "npz" => numpy::open_many(file),
            "nii" if path.extension().is_some_and(|end| end == "gz") => {
                nifti(&mut flate2::read::GzDecoder::new(file))
            }
            "nii" => nifti(&mut BufReader::new(file)),
            _ => mat::open(file),
        }
    }

    pub fn entry(&self, name: &str) -> Option<&Entry> {
        self.entries.iter().find(|entry| entry.name == name)
    }

    /// A variable, or with a name such as `results.fc` a field of one.
    pub fn read(&mut self, name: &str) -> Result<Value> {
        self.read_columns(name, None)
    }

    /// Like `read`, but a matrix may come without the columns after the first `columns`.
    pub fn read_columns(&mut self, name: &str, columns: Option<usize>) -> Result<Value> {
        if let Some((outer, field)) =
            name.rsplit_once('.').filter(|(_, _)| self.entry(name).is_none() && name.len() < 500)
        {
            let outer = self.read(outer)?;
            return match &outer.fields(field)[..] {
                [] => Err(bad_data!("There is no field '{name}'. Check 'variable'.")),
                [only] => Ok((*only).clone()),
                several => Ok(Value::Cell(
                    vec![several.len(), 1],
                    several.iter().copied().cloned().collect(),
                )),
            };
        }
        let number = self.entries.iter().position(|entry| entry.name == name);
        let number = number.ok_or_else(|| {
            bad_data!(
                "There is no variable '{name}'. Set 'variable' to one of: {}.",
                list(&self.entries)
            )
        })?;
        (self.reader)(number, columns)
    }
}

/// A NIfTI-1 image that holds time x regions, as GIFT writes it.
fn nifti(from: &mut dyn Read) -> Result<Archive> {
    use nifti::NiftiType::*;
    const HEADER: usize = 348;
    let header =
        nifti::NiftiHeader::from_reader(&read_exactly(from, HEADER)?[..]).map_err(damaged)?;
    let dimensions = header.dim().map_err(damaged)?.iter().map(|&length| usize::from(length));
    let shape: Vec<usize> = dimensions.filter(|&length| length != 1).collect();
    if shape.len() != 2 {
        return Err(bad_data!(
            "This image has the shape {shape:?}, not time x regions. Extract ROI signals from it first."
        ));
    }
    let stored = header.data_type().map_err(damaged)?;
    let number = match stored {
        Float32 | Float64 => Number::Float(stored.size_of()),
        Int8 | Int16 | Int32 | Int64 => Number::Signed(stored.size_of()),
        Uint8 | Uint16 | Uint32 | Uint64 => Number::Unsigned(stored.size_of()),
        other => {
            return Err(bad_data!(
                "Images of {other:?} are not supported. Save it with real numbers."
            ));
        }
    };
    read_exactly(from, (header.vox_offset as usize).saturating_sub(HEADER))?;
    let values =
        number.read(from, element_count(&shape)?, header.endianness == nifti::Endianness::Big)?;
    let mut values = column_major(&shape, values)?;
    if header.scl_slope != 0.0 && header.scl_slope.is_finite() {
        values = values * f64::from(header.scl_slope) + f64::from(header.scl_inter);
    }
    let entries = vec![Entry { name: "image".into(), shape, class: Class::Numbers }];
    Ok(Archive { entries, reader: Box::new(move |_, _| Ok(Value::Numbers(values.clone()))) })
}
