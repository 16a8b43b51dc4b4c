//! Lines of numbers as an array. Bare numbers take a quick path; missing values, quotes, decimal
//! commas and row names take the general one.

use ndarray::{Array2, s};

use super::delimited::{Line, WHITE_SPACE, split};
use crate::base::{Result, bad_data, memory};
use crate::cohort::column::{is_missing, number};

pub struct NumberRows {
    pub values: Array2<f64>,
    /// Whether the first column holds words, for which `values` has NaN.
    pub starts_with_words: bool,
}

/// A cell's number, NaN if it is missing, and nothing if it is a word.
pub fn cell_value(cell: &str) -> Option<f64> {
    number(cell).or_else(|| is_missing(cell).then_some(f64::NAN))
}

/// Appends a line of bare numbers, and says whether that was all of it.
pub fn append_bare_numbers(line: &str, separator: u8, values: &mut Vec<f64>) -> bool {
    let is_padding = |byte: u8| byte == b' ' || (byte == b'\t' && separator == WHITE_SPACE);
    let mut rest = line.as_bytes().trim_ascii_end();
    loop {
        let padding = rest.iter().take_while(|&&byte| is_padding(byte)).count();
        rest = &rest[padding..];
        let Ok((value, length)) = fast_float2::parse_partial(rest) else { return false };
        values.push(value);
        match rest.get(length) {
            None => return true,
            Some(&next) if next == separator => rest = &rest[length + 1..],
            Some(_) => return false,
        }
    }
}

/// Reads the lines, of which there must be one at least. Empty columns at the end are dropped,
/// except those within `header_width`, which are regions without a signal.
pub fn read(lines: &[Line], separator: u8, header_width: usize) -> Result<NumberRows> {
    let first_cells = split(lines[0].text, separator);
    let width = first_cells.len();
    // A line holds no more cells than bytes, so a wide first line cannot claim much memory.
    let capacity = lines.iter().map(|line| width.min(line.text.len())).sum();
    let values = memory::with_capacity(capacity, "This text")?;
    let mut cells = Cells { values, words: Vec::new(), filled_width: 0 };
    for (row, &line) in lines.iter().enumerate() {
        let count = cells.append(line, separator, width)?;
        // A separator at the end of this line, or of the first, is no column.
        let only_separators_differ = if count > width {
            cells.filled_width <= width
        } else {
            count == cells.filled_width && first_cells[count..].iter().all(String::is_empty)
        };
        if count != width && !only_separators_differ {
            return Err(bad_data!(
                "line {} has {count} values, but line {} has {width}. The file may be cut short; \
                 copy or export it again.",
                line.number,
                lines[0].number
            ));
        }
        cells.values.resize((row + 1) * width, f64::NAN);
    }
    // Words in the first column are row names only if at least half of the rows have one.
    if let Some(Word { line, text }) = cells.words.first()
        && 2 * cells.words.len() < lines.len()
    {
        return Err(bad_data!(
            "line {line}, column 1: '{text}' is not a number. Correct it, or remove that line."
        ));
    }
    let mut values =
        Array2::from_shape_vec((lines.len(), width), cells.values).expect("rows are equally long");
    let kept_width = if header_width <= width {
        cells.filled_width.max(header_width)
    } else {
        cells.filled_width
    };
    values.slice_collapse(s![.., ..kept_width.clamp(1, width)]);
    Ok(NumberRows { values, starts_with_words: !cells.words.is_empty() })
}

/// A cell of the first column that is no number.
struct Word {
    line: usize,
    text: String,
}

/// The cells of the lines that have been read.
struct Cells {
    values: Vec<f64>,
    words: Vec<Word>,
    /// The number of columns up to the last one in which any line has something.
    filled_width: usize,
}

impl Cells {
    /// Appends a line that should have `width` cells, and returns how many it has.
    fn append(&mut self, line: Line, separator: u8, width: usize) -> Result<usize> {
        let start = self.values.len();
        if append_bare_numbers(line.text, separator, &mut self.values)
            && self.values.len() - start == width
        {
            self.filled_width = self.filled_width.max(width);
            return Ok(width);
        }
        self.values.truncate(start);
        for (column, cell) in (1..).zip(split(line.text, separator)) {
            if !cell.is_empty() {
                self.filled_width = self.filled_width.max(column);
            }
            match cell_value(&cell) {
                Some(value) => self.values.push(value),
                None if column == 1 => {
                    self.values.push(f64::NAN);
                    self.words.push(Word { line: line.number, text: cell });
                }
                None => {
                    return Err(bad_data!(
                        "line {}, column {column}: '{cell}' is not a number. Correct it, or remove \
                         columns that are not data.",
                        line.number
                    ));
                }
            }
        }
        Ok(self.values.len() - start)
    }
}
