//! Text files of numbers, with or without a title, a header and a column of row names.

use ndarray::{Array2, s};

use super::table::{lines, separator, split};
use crate::base::{Result, bad_data};
use crate::cohort::column::{ID_NAMES, is_missing, number, plain};

const INDEX_NAMES: &[&str] =
    &["", "node", "time", "timepoint", "index", "tr", "t", "volume", "frame", "unnamed0", "row"];

#[derive(Debug, Default, PartialEq)]
pub struct Grid {
    pub values: Array2<f64>,
    pub header: Vec<String>,
    pub row_names: Vec<String>,
}

fn is_comment(line: &str) -> bool {
    const SPREADSHEET_ERRORS: [&str; 5] = ["#DIV/0!", "#N/A", "#NUM!", "#REF!", "#VALUE!"];
    let line = line.trim_start_matches([' ', '\t', '"']);
    line.starts_with(['#', '%']) && !SPREADSHEET_ERRORS.iter().any(|error| line.starts_with(error))
}

fn is_blank(line: &str) -> bool {
    line.bytes().all(|byte| b" \t,;|\"".contains(&byte))
}

fn cell_value(cell: &str) -> Option<f64> {
    number(cell).or_else(|| is_missing(cell).then_some(f64::NAN))
}

/// Appends a line of bare numbers; gives up on anything else, which the general path then takes.
fn quick_row(line: &str, separator: u8, values: &mut Vec<f64>) -> Option<()> {
    let mut rest = line.as_bytes().trim_ascii_end();
    let unpadded = |text: &[u8]| {
        text.iter().take_while(|&&byte| byte == b' ' || byte == b'\t' && separator == b' ').count()
    };
    loop {
        rest = &rest[unpadded(rest)..];
        let (value, length) = fast_float2::parse_partial(rest).ok()?;
        values.push(value);
        match rest.get(length) {
            None => return Some(()),
            Some(&next) if next == separator => rest = &rest[length + 1..],
            Some(_) => return None,
        }
    }
}

/// Whether these are rising whole numbers, as labels are and measurements are not.
fn counts_up(values: ndarray::ArrayView1<f64>) -> bool {
    let rises = |at: usize| at == 0 || values[at - 1] < values[at];
    values.len() > 2 && (0..values.len()).all(|at| values[at].fract() == 0.0 && rises(at))
}

impl Grid {
    pub fn parse(text: &str) -> Result<Self> {
        let all: Vec<(usize, &str)> = lines(text).filter(|(_, line)| !is_blank(line)).collect();
        let body: Vec<&str> =
            all.iter().map(|(_, line)| *line).filter(|line| !is_comment(line)).collect();
        let separator = separator(&body[body.len() / 2..body.len().min(body.len() / 2 + 3)], true);
        let cells = |line: &str| split(line, separator);
        let is_data = |line: &str| {
            let cells = cells(line);
            let rest = cells.get(1..).unwrap_or_default();
            let words = rest.iter().filter(|cell| cell_value(cell).is_none()).count();
            !is_comment(line)
                && 2 * rest.iter().filter(|cell| !cell.is_empty()).count()
                    > rest.len().min(3) - usize::from(rest.len() == 1)
                && 2 * words < rest.len()
        };
        let start = all.iter().position(|(_, line)| {
            !is_comment(line)
                && (quick_row(line, separator, &mut Vec::new()).is_some()
                    && line.trim().contains(char::from(separator))
                    || is_data(line))
        });
        let start = start.ok_or_else(|| {
            bad_data!(
                "There are no rows of numbers. If this file is not data, move it or set 'pattern'."
            )
        })?;
        let rows: Vec<(usize, &str)> =
            all[start..].iter().copied().filter(|(_, line)| !is_comment(line)).collect();
        let mut header = start
            .checked_sub(1)
            .map_or(Vec::new(), |above| cells(all[above].1.trim_start_matches(['#', '%'])));
        header.iter_mut().for_each(|name| *name = name.trim_start_matches('#').to_owned());
        let (values, named) = read_rows(
            &rows,
            separator,
            header.iter().rposition(|name| !name.is_empty()).map_or(0, |last| last + 1),
        )?;
        let firsts = || rows.iter().map(|(_, line)| cells(line).swap_remove(0)).collect();
        Ok(Self::labelled(values, header, named, cells(rows[0].1), firsts))
    }

    /// Takes off a first row and column that are labels, even numeric ones.
    fn labelled(
        mut values: Array2<f64>,
        mut header: Vec<String>,
        named: bool,
        top: Vec<String>,
        firsts: impl Fn() -> Vec<String>,
    ) -> Self {
        let (width, mut skipped) = (values.ncols(), 0);
        let numbered =
            |row: usize| counts_up(values.slice(s![row, usize::from(values[[0, 0]].is_nan())..]));
        let fractional = |row: usize| values.row(row).iter().any(|value| value.fract().abs() > 0.0);
        if header.len() + 1 < width
            && values.nrows() > 1
            && numbered(0)
            && (fractional(1) || top[0].is_empty() || width > 20 && !numbered(1))
        {
            (header, skipped) = (top, 1);
            values.slice_collapse(s![1.., ..]);
        }
        while header.len() > width && header.last().is_some_and(String::is_empty) {
            header.pop();
        }
        let first = values.column(0);
        let steps_by_one = counts_up(first)
            && first[0] <= 1.0
            && first[first.len() - 1] - first[0] == (first.len() - 1) as f64;
        let whole = first.iter().all(|value| value.fract() == 0.0)
            && first.iter().any(|&value| value > 1.0);
        let regions_for = crate::cohort::edges::regions_for;
        let beside_edges = whole
            && width > 6
            && regions_for(width - 1).is_some()
            && values.slice(s![.., 1..]).iter().all(|v| v.is_nan() || v.abs() < 5.0);
        let name = header.first().filter(|_| header.len() == width).map(|name| plain(name));
        let by_header = name.is_some_and(|name| {
            ID_NAMES.contains(&name.as_str()) || INDEX_NAMES.contains(&name.as_str())
        });
        let mut row_names = Vec::new();
        if named || by_header || steps_by_one || beside_edges {
            row_names = firsts().split_off(skipped);
            values.slice_collapse(s![.., 1..]);
            if header.len() == width {
                header.remove(0);
            }
        }
        if header.len() != values.ncols() || header.iter().any(String::is_empty) {
            header.clear();
        }
        Self { values, header, row_names }
    }
}

/// The values, and whether the first column holds words. `named` is the header's width.
fn read_rows(rows: &[(usize, &str)], separator: u8, named: usize) -> Result<(Array2<f64>, bool)> {
    let (mut values, mut width, mut words, mut filled) = (Vec::new(), 0, Vec::new(), 0);
    let first = split(rows[0].1, separator);
    for (row, &(line_number, line)) in rows.iter().enumerate() {
        let start = values.len();
        if quick_row(line, separator, &mut values).is_none()
            || row > 0 && values.len() - start != width
            || row == 0 && values.len() != first.len()
        {
            values.truncate(start);
            for (column, cell) in split(line, separator).iter().enumerate() {
                let value = cell_value(cell);
                if value.is_none() && column > 0 {
                    return Err(bad_data!(
                        "line {line_number}, column {}: '{cell}' is not a number. Correct it, or remove columns that are not data.",
                        column + 1
                    ));
                }
                words.extend(value.is_none().then(|| (line_number, cell.clone())));
                filled = filled.max(if cell.is_empty() { 0 } else { column + 1 });
                values.push(value.unwrap_or(f64::NAN));
            }
        } else {
            filled = filled.max(values.len() - start);
        }
        if row == 0 {
            width = values.len();
            values.reserve(rows.iter().map(|(_, line)| width.min(line.len())).sum());
        }
        // A separator at the end of a line is no column.
        let count = values.len() - start;
        let spare = count > width && filled <= width
            || count < width && count == filled && first[count..].iter().all(String::is_empty);
        if count != width && !spare {
            return Err(bad_data!(
                "line {line_number} has {count} values, but line {} has {width}. The file may be cut short; copy or export it again.",
                rows[0].0
            ));
        }
        values.resize(start + width, f64::NAN);
    }
    if let Some((line_number, word)) = words.first().filter(|_| 2 * words.len() < rows.len()) {
        return Err(bad_data!(
            "line {line_number}, column 1: '{word}' is not a number. Correct it, or remove that line."
        ));
    }
    let mut values =
        Array2::from_shape_vec((rows.len(), width), values).expect("rows are equally long");
    values.slice_collapse(s![
        ..,
        ..if named <= width { filled.max(named) } else { filled }.clamp(1, width)
    ]);
    Ok((values, !words.is_empty()))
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
    }
}
