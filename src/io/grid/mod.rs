//! Text files of numbers, with or without a title, a header and a column of row names.
//!
//! Labels, here, are the names or numbers of rows and columns, as opposed to measurements.

mod leftovers;

use std::path::Path;

use ndarray::{Array2, ArrayView1, s};

use self::leftovers::{check_no_grouped_thousands, check_not_summary};
use super::delimited::{Line, lines, number_separator, split};
use super::files::{decode, read_bytes};
use super::number_rows::{self, NumberRows, append_bare_numbers, cell_value};
use crate::base::{Result, bad_data};
use crate::cohort::column::{ID_NAMES, is_spreadsheet_error, normalised};
use crate::cohort::edges::regions_for;

/// Names of a first column that only counts the rows; `unnamed0` is pandas' `Unnamed: 0`.
const INDEX_NAMES: &[&str] =
    &["", "node", "time", "timepoint", "index", "tr", "t", "volume", "frame", "unnamed0", "row"];
const COMMENT_MARKS: [char; 2] = ['#', '%'];
/// The memory that a byte of text may take: itself, decoded, and its share of an `f64`.
const EXPANSION: f64 = 6.0;
/// How many lines decide the separator. They are taken from the middle, far from any title.
const SAMPLE_LINES: usize = 3;
/// In a wider row, whole numbers do not rise from end to end by chance.
const WIDEST_RISING_BY_CHANCE: usize = 20;
/// The edges of four regions. A narrower table is not taken for edges beside IDs.
const FEWEST_EDGES: usize = 6;
/// Connectivity lies below this: a Fisher z of 5 is r = 0.9999.
const LARGEST_EDGE: f64 = 5.0;

#[derive(Debug, Default, PartialEq)]
pub struct Grid {
    pub values: Array2<f64>,
    /// A name for every column, or none.
    pub header: Vec<String>,
    pub row_names: Vec<String>,
}

impl Grid {
    pub(super) fn read(path: &Path) -> Result<Self> {
        Self::parse(&decode(&read_bytes(path, EXPANSION)?))
    }

    pub fn parse(text: &str) -> Result<Self> {
        let lines: Vec<Line> = lines(text).filter(|line| !is_blank(line.text)).collect();
        let separator = separator_of(&lines);
        let is_one_column =
            lines.iter().rev().take(SAMPLE_LINES).all(|line| is_one_number(line.text));
        let starts_data = |line: &Line| match is_one_column {
            true => is_one_number(line.text),
            false => is_data(line.text, separator),
        };
        let Some(start) = lines.iter().position(starts_data) else {
            return Err(bad_data!(
                "There are no rows of numbers. If this file is not data, move it or set 'pattern'."
            ));
        };
        let mut header = match lines[..start].last() {
            Some(above) => header_names(above.text, separator),
            None => Vec::new(),
        };
        let mut rows: Vec<Line> =
            lines[start..].iter().copied().filter(|line| !is_comment(line.text)).collect();
        drop_afni_labels(&mut header, &mut rows, separator)?;
        let header_width =
            header.iter().rposition(|name| !name.is_empty()).map_or(0, |last| last + 1);
        let numbers = number_rows::read(&rows, separator, header_width)?;
        let grid = Self::without_labels(numbers, header, &rows, separator);
        grid.row_names.iter().try_for_each(|name| check_not_summary(name))?;
        check_no_grouped_thousands(&grid.values)?;
        Ok(grid)
    }

    /// Takes off a first row and column that are labels, even numeric ones. `rows` are the lines
    /// that the numbers come from.
    fn without_labels(
        numbers: NumberRows,
        mut header: Vec<String>,
        mut rows: &[Line],
        separator: u8,
    ) -> Self {
        let NumberRows { mut values, starts_with_words } = numbers;
        let width = values.ncols();
        let first_cells = split(rows[0].text, separator);
        // R leaves the column of row names out of the header, which is then one short.
        let lacks_header = header.len() + 1 < width;
        if lacks_header && first_row_is_labels(&values, first_cells[0].is_empty()) {
            header = first_cells;
            rows = &rows[1..];
            values.slice_collapse(s![1.., ..]);
        }
        while header.len() > width && header.last().is_some_and(String::is_empty) {
            header.pop();
        }
        let mut row_names = Vec::new();
        if starts_with_words || width > 1 && first_column_is_labels(&values, &header) {
            row_names = rows.iter().map(|row| split(row.text, separator).swap_remove(0)).collect();
            values.slice_collapse(s![.., 1..]);
            if header.len() == width {
                header.remove(0);
            }
        }
        // Among named rows, one with no name and no value is of units.
        let is_units = row_names.first().is_some_and(String::is_empty) && values.nrows() > 1;
        if is_units && values.row(0).iter().all(|value| value.is_nan()) {
            row_names.remove(0);
            values.slice_collapse(s![1.., ..]);
        }
        if header.len() != values.ncols() || header.iter().any(String::is_empty) {
            header.clear();
        }
        Self { values, header, row_names }
    }
}

/// AFNI's `3dROIstats` starts each row with `File` and `Sub-brick`, which are no regions.
fn drop_afni_labels(header: &mut Vec<String>, rows: &mut [Line], separator: u8) -> Result<()> {
    const LABEL_COUNT: usize = 2;
    if header.get(1).is_none_or(|heading| normalised(heading) != "subbrick") {
        return Ok(());
    }
    if split(rows[0].text, separator).len() >= header.len() {
        for row in rows {
            check_not_summary(&split(row.text, separator)[0])?;
            for _ in 0..LABEL_COUNT {
                let rest = row.text.trim_start_matches(' ').split_once(char::from(separator));
                row.text = rest.map_or("", |(_, rest)| rest);
            }
        }
    }
    header.drain(..LABEL_COUNT);
    Ok(())
}

fn is_one_number(line: &str) -> bool {
    fast_float2::parse::<f64, _>(line.trim().trim_matches('"')).is_ok()
}

fn is_comment(line: &str) -> bool {
    let line = line.trim_start_matches([' ', '\t', '"']);
    let first_cell = || line.split([' ', '\t', ',', ';', '|', '"']).next().unwrap_or_default();
    // A line of nothing but marks is a rule, though a cell too narrow for its number looks alike.
    line.starts_with(COMMENT_MARKS)
        && (line.starts_with("##") || !is_spreadsheet_error(first_cell()))
}

/// Whether a line has nothing but separators and quotes.
fn is_blank(line: &str) -> bool {
    line.bytes().all(|byte| b" \t,;|\"".contains(&byte))
}

fn separator_of(lines: &[Line]) -> u8 {
    let body: Vec<&str> =
        lines.iter().map(|line| line.text).filter(|line| !is_comment(line)).collect();
    let second_half = &body[body.len() / 2..];
    number_separator(&second_half[..second_half.len().min(SAMPLE_LINES)])
}

/// Whether a line is a row of numbers, and not a comment, a title or a header.
fn is_data(line: &str, separator: u8) -> bool {
    if is_comment(line) {
        return false;
    }
    if append_bare_numbers(line, separator, &mut Vec::new())
        && line.trim().contains(char::from(separator))
    {
        return true;
    }
    // The first cell may be a row's name. A title leaves the others empty, and a header has words.
    let cells = split(line, separator);
    let others = cells.get(1..).unwrap_or_default();
    let filled_count = others.iter().filter(|cell| !cell.is_empty()).count();
    let word_count = others.iter().filter(|cell| cell_value(cell).is_none()).count();
    filled_count >= others.len().min(2) && 2 * word_count < others.len()
}

/// The names in a header, which may be a comment; C-PAC puts `#` before each name.
fn header_names(line: &str, separator: u8) -> Vec<String> {
    let names = split(line.trim_start_matches(COMMENT_MARKS), separator);
    names.iter().map(|name| name.trim_start_matches('#').to_owned()).collect()
}

/// Whether these are rising whole numbers, as labels are and measurements are not.
fn counts_up(values: ArrayView1<f64>) -> bool {
    values.len() > 2
        && values.iter().all(|value| value.fract() == 0.0)
        && values.iter().is_sorted_by(|earlier, later| earlier < later)
}

/// Whether the first row numbers the regions, and something sets it apart from the second.
fn first_row_is_labels(values: &Array2<f64>, corner_is_empty: bool) -> bool {
    let first_column = if values[[0, 0]].is_nan() { 1 } else { 0 };
    let row_counts_up = |row: usize| counts_up(values.slice(s![row, first_column..]));
    if values.nrows() < 2 || !row_counts_up(0) {
        return false;
    }
    corner_is_empty
        || values.row(1).iter().any(|value| value.fract().abs() > 0.0)
        || (values.ncols() > WIDEST_RISING_BY_CHANCE && !row_counts_up(1))
}

/// Whether a first column of numbers holds IDs or an index.
fn first_column_is_labels(values: &Array2<f64>, header: &[String]) -> bool {
    let is_label_name = |name: &str| ID_NAMES.contains(&name) || INDEX_NAMES.contains(&name);
    let header_says_so = header.len() == values.ncols() && is_label_name(&normalised(&header[0]));
    header_says_so || is_row_index(values.column(0)) || has_ids_beside_edges(values)
}

/// Whether a column counts in steps of one, from no higher than 1.
fn is_row_index(column: ArrayView1<f64>) -> bool {
    let last = column.len() - 1;
    counts_up(column) && column[0] <= 1.0 && column[last] - column[0] == last as f64
}

/// Whether whole numbers that cannot be correlations stand beside R(R-1)/2 columns that can.
fn has_ids_beside_edges(values: &Array2<f64>) -> bool {
    let ids = values.column(0);
    let edges = values.slice(s![.., 1..]);
    ids.iter().all(|id| id.fract() == 0.0)
        && ids.iter().any(|&id| id > 1.0)
        && edges.ncols() >= FEWEST_EDGES
        && regions_for(edges.ncols()).is_some()
        && edges.iter().all(|edge| edge.is_nan() || edge.abs() < LARGEST_EDGE)
}

#[cfg(test)]
mod tests {
    use super::*;
    use ndarray::array;

    #[test]
    fn every_way_of_saving_gives_the_same_numbers() {
        let expected = array![[0.5, -1.25, 3.0], [2.0, 0.125, -4.5], [7.5, 1.0, 0.25]];
        for text in [
            "0.5 -1.25 3\n2 0.125 -4.5\n7.5 1 0.25",
            "  5e-1\t  -1.25\t  3\t\r\n  2\t  0.125\t  -4.5\t\r\n  7.5\t  1\t  0.25\t\r\n",
            "0.5,-1.25,3\r2,0.125,-4.5\r\r7.5,1,0.25,\r",
            "My study;;\n;;\na;b;c\n0,5;-1,25;3\n2;0,125;-4,5\n;;\n7,5;1;0,25\n",
            "0,5 -1,25 3\n2 0,125 -4,5\n7,5 1 0,25\n",
            "sep=,\n\"0,5\",\"-1,25\",\"3\"\n\"2\",\"0,125\",\"-4,5\"\n\"7,5\",\"1\",\"0,25\"\n",
            ",0,1,2\n0,0.5,-1.25,3\n1,2,0.125,-4.5\n2,7.5,1,0.25\n",
            "\"a\" \"b\" \"c\"\n\"1\" 0.5 -1.25 3\n\"2\" 2 0.125 -4.5\n\"3\" 7.5 1 0.25\n",
            "Node\ta\tb\tc\nx\t0.5\t-1.25\t3\ny\t2\t0.125\t-4.5\nz\t7.5\t1\t0.25\n",
            "#2001\t#2002\t#2101\n0.5\t-1.25\t3\n2\t0.125\t-4.5\n7.5\t1\t0.25\n",
            "2001, 2002, 2101\n0.5, -1.25, 3\n2, 0.125, -4.5\n7.5, 1, 0.25\n",
        ] {
            assert_eq!(Grid::parse(text).map(|grid| grid.values).unwrap(), expected, "{text:?}");
        }
    }

    #[test]
    fn missing_cells_keep_their_column() {
        let grid = Grid::parse("a\tb\tc\n\t1.5\tn/a\n\t2.5\tn/a\n").unwrap();
        assert_eq!(grid.header, ["a", "b", "c"]);
        assert_eq!(grid.values.mapv(f64::is_nan), array![[true, false, true], [true, false, true]]);
    }

    #[test]
    fn faults_name_the_line() {
        let fault = |text| Grid::parse(text).unwrap_err().message;
        assert!(fault("1.5 2 3\n\n4 5 6\n7 8").starts_with("line 4 has 2 values"));
        assert!(fault("1.5,2,3\n4,x,6\n7,8,9").starts_with("line 2, column 2"));
        assert!(fault("1.5,2,3\nx,5,6\n7,8,9").starts_with("line 2, column 1"));
        assert!(fault("0;316;1.020\n316;0;43\n1.020;43;0").contains("1.020 could have a mark"));
    }
}
