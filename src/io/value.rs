//! A variable from a MAT or NumPy file.

use ndarray::{ArrayD, IxDyn, ShapeBuilder};

use super::numbers::{damaged, element_count};
use crate::base::{Result, bad_data, memory};

/// A sparse array is made dense, and a few bytes can claim any size. This is twice the largest
/// connectivity matrix.
const MOST_SPARSE_CELLS: usize = 32_000_000;
/// The memory that a row of a character array takes as a `String`, however short it is.
const BYTES_PER_TEXT: f64 = 64.0;
/// Limits on the cells and fields of one variable, since references in a file may form a loop.
const MOST_VALUES: usize = 2_000_000;
const MOST_LEVELS: usize = 32;

/// Lists of elements are in column-major order, as in MATLAB.
#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    Numbers(ArrayD<f64>),
    /// The real and the imaginary part.
    Complex(Box<[ArrayD<f64>; 2]>),
    /// The rows of a character array.
    Text(Vec<String>),
    /// Shape and cells.
    Cell(Vec<usize>, Vec<Value>),
    /// Shape, field names, and each element's fields in turn.
    Struct(Vec<usize>, Vec<String>, Vec<Value>),
    /// An object, a function handle or the like.
    Other,
}

pub fn column_major(shape: &[usize], values: Vec<f64>) -> Result<ArrayD<f64>> {
    if element_count(shape)? != values.len() {
        return Err(damaged("an array's size and shape disagree"));
    }
    ArrayD::from_shape_vec(IxDyn(shape).f(), values).map_err(damaged)
}

impl Value {
    /// A real or complex array, from values in column-major order.
    pub fn numeric(shape: &[usize], real: Vec<f64>, imaginary: Option<Vec<f64>>) -> Result<Self> {
        let real = column_major(shape, real)?;
        Ok(match imaginary {
            Some(imaginary) => Self::Complex(Box::new([real, column_major(shape, imaginary)?])),
            None => Self::Numbers(real),
        })
    }

    /// From a character array's codes, which are UTF-16 units or whole code points.
    pub fn characters(shape: &[usize], codes: &[f64]) -> Result<Self> {
        if codes.is_empty() {
            return Ok(Self::Text(Vec::new()));
        }
        let height = shape.first().copied().unwrap_or(1).max(1);
        let width = shape.get(1).copied().unwrap_or(1).max(1);
        let memory_needed = BYTES_PER_TEXT * codes.len() as f64 / width as f64;
        memory::require(memory_needed, "A text in this file")?;
        let page_size = if shape.len() > 2 { height.saturating_mul(width) } else { codes.len() };
        let mut texts = Vec::new();
        for page in codes.chunks(page_size) {
            for row in 0..height.min(page.len()) {
                texts.push(text_from_codes(page[row..].iter().step_by(height)));
            }
        }
        Ok(Self::Text(texts))
    }

    /// A dense array from MATLAB's compressed columns: each stored value has its row in `rows`,
    /// and `starts` says at which of them each column begins.
    pub fn sparse(
        shape: [usize; 2],
        rows: &[f64],
        starts: &[f64],
        real: &[f64],
        imaginary: Option<&[f64]>,
    ) -> Result<Self> {
        let [height, width] = shape;
        let count = element_count(&shape)?;
        if count > MOST_SPARSE_CELLS {
            return Err(bad_data!(
                "A sparse array is {height} x {width}; the limit is {MOST_SPARSE_CELLS} cells. If \
                 that size is right, save it as a full array."
            ));
        }
        memory::require(
            size_of::<[f64; 2]>() as f64 * count as f64,
            "A sparse array in this file",
        )?;
        if starts.len() != width + 1 || !starts.is_sorted() {
            return Err(damaged("a sparse array's columns are out of order"));
        }
        let part = |stored| dense(shape, rows, starts, stored);
        Self::numeric(&shape, part(real)?, imaginary.map(part).transpose()?)
    }

    pub fn numbers(&self) -> Option<&ArrayD<f64>> {
        if let Self::Numbers(values) = self { Some(values) } else { None }
    }

    pub fn scalar(&self) -> Option<f64> {
        self.numbers().filter(|values| values.len() == 1)?.first().copied()
    }

    /// One text for each row, cell or number.
    pub fn texts(&self) -> Vec<String> {
        match self {
            Self::Text(rows) => rows.iter().map(|row| row.trim().to_owned()).collect(),
            Self::Numbers(values) => values.t().iter().map(f64::to_string).collect(),
            Self::Cell(_, cells) => cells.iter().map(Self::first_text).collect(),
            _ => Vec::new(),
        }
    }

    /// The first of `texts`, or an empty text.
    pub(super) fn first_text(&self) -> String {
        self.texts().into_iter().next().unwrap_or_default()
    }

    /// A field of each element of a struct array.
    pub fn fields<'a>(&'a self, name: &str) -> Vec<&'a Value> {
        let Self::Struct(_, names, values) = self else { return Vec::new() };
        let Some(field) = names.iter().position(|known| known == name) else { return Vec::new() };
        values.iter().skip(field).step_by(names.len()).collect()
    }

    pub fn field(&self, name: &str) -> Option<&Value> {
        self.fields(name).first().copied()
    }
}

fn text_from_codes<'a>(codes: impl Iterator<Item = &'a f64>) -> String {
    let mut units = Vec::new();
    for &code in codes {
        match char::from_u32(code as u32) {
            Some(character) => units.extend_from_slice(character.encode_utf16(&mut [0; 2])),
            // One half of a surrogate pair.
            None => units.push(code as u16),
        }
    }
    String::from_utf16_lossy(&units)
}

/// The real or the imaginary part of a sparse array with its zeros, in column-major order.
fn dense(shape: [usize; 2], rows: &[f64], starts: &[f64], stored: &[f64]) -> Result<Vec<f64>> {
    let [height, width] = shape;
    let mut values = vec![0.0; height * width];
    for (column, bounds) in starts.windows(2).enumerate() {
        for entry in bounds[0] as usize..bounds[1] as usize {
            match (rows.get(entry), stored.get(entry)) {
                (Some(&row), Some(&value)) if (row as usize) < height => {
                    values[column * height + row as usize] = value;
                }
                _ => return Err(damaged("a sparse entry is out of range")),
            }
        }
    }
    Ok(values)
}

/// Bounds the nesting and the number of values in one variable.
#[derive(Default)]
pub struct Budget {
    spent: usize,
}

impl Budget {
    /// Counts one more value, which lies `depth` levels inside its variable.
    pub fn spend(&mut self, depth: usize) -> Result<()> {
        if self.spent == MOST_VALUES || depth > MOST_LEVELS {
            return Err(bad_data!(
                "A variable has over 2,000,000 cells or {MOST_LEVELS} levels. Save the data as \
                 plain arrays."
            ));
        }
        self.spent += 1;
        Ok(())
    }
}
