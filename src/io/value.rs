//! A variable from a MAT or NumPy file.

use ndarray::{ArrayD, IxDyn, ShapeBuilder};

use super::numbers::{damaged, element_count};
use crate::base::{Result, memory};

/// A sparse array is made dense, and a few bytes can claim any size. This is twice the largest matrix.
const MOST_SPARSE_CELLS: usize = 32_000_000;

/// Lists of elements are in column-major order, as in MATLAB.
#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    Numbers(ArrayD<f64>),
    Complex(Box<[ArrayD<f64>; 2]>),
    /// The rows of a character array.
    Text(Vec<String>),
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
        let (rows, length) =
            (shape.first().copied().unwrap_or(1).max(1), shape.get(1).copied().unwrap_or(1).max(1));
        let row = |page: &[f64], row: usize| {
            let mut units = Vec::new();
            for &code in page.iter().skip(row).step_by(rows) {
                match char::from_u32(code as u32) {
                    Some(whole) => units.extend_from_slice(whole.encode_utf16(&mut [0; 2])),
                    None => units.push(code as u16),
                }
            }
            String::from_utf16_lossy(&units)
        };
        memory::require(64.0 * codes.len() as f64 / length as f64, "A text in this file")?;
        let pages =
            codes.chunks(if shape.len() > 2 { rows.saturating_mul(length) } else { codes.len() });
        Ok(Self::Text(
            pages
                .flat_map(|page| (0..rows.min(page.len())).map(move |number| row(page, number)))
                .collect(),
        ))
    }

    /// A dense array from MATLAB's compressed columns.
    pub fn sparse(
        shape: [usize; 2],
        rows: &[f64],
        starts: &[f64],
        real: &[f64],
        imaginary: Option<&[f64]>,
    ) -> Result<Self> {
        let count = element_count(&shape)?;
        if count > MOST_SPARSE_CELLS {
            return Err(crate::base::bad_data!(
                "A sparse array is {} x {}; the limit is {MOST_SPARSE_CELLS} cells. If that size is right, save it as a full array.",
                shape[0],
                shape[1]
            ));
        }
        memory::require(16.0 * count as f64, "A sparse array in this file")?;
        if starts.len() != shape[1] + 1 || !starts.is_sorted() {
            return Err(damaged("a sparse array's columns are out of order"));
        }
        let dense = |values: &[f64]| {
            let mut dense = vec![0.0; count];
            for (column, bounds) in starts.windows(2).enumerate() {
                for entry in bounds[0] as usize..bounds[1] as usize {
                    let found = rows
                        .get(entry)
                        .map(|&row| row as usize)
                        .filter(|&row| row < shape[0])
                        .zip(values.get(entry));
                    let (row, value) =
                        found.ok_or_else(|| damaged("a sparse entry is out of range"))?;
                    dense[column * shape[0] + row] = *value;
                }
            }
            Ok(dense)
        };
        Self::numeric(&shape, dense(real)?, imaginary.map(dense).transpose()?)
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
            Self::Cell(_, cells) => cells
                .iter()
                .map(|cell| cell.texts().into_iter().next().unwrap_or_default())
                .collect(),
            _ => Vec::new(),
        }
    }

    /// A field of each element of a struct array.
    pub fn fields<'a>(&'a self, name: &str) -> Vec<&'a Value> {
        let Self::Struct(_, names, values) = self else { return Vec::new() };
        let field = names.iter().position(|known| known == name);
        field.map_or(Vec::new(), |field| values.iter().skip(field).step_by(names.len()).collect())
    }

    pub fn field(&self, name: &str) -> Option<&Value> {
        self.fields(name).first().copied()
    }
}

/// Bounds the nesting and the number of values in one variable.
pub struct Budget {
    values: usize,
}

impl Default for Budget {
    fn default() -> Self {
        Self { values: 2_000_000 }
    }
}

impl Budget {
    pub fn spend(&mut self, depth: usize) -> Result<()> {
        self.values = self.values.checked_sub(1).filter(|_| depth <= 32).ok_or_else(|| {
            crate::base::bad_data!(
                "A variable has over 2,000,000 cells or 32 levels. Save the data as plain arrays."
            )
        })?;
        Ok(())
    }
}
