//! Delimited text: its lines, its separator and its cells.

use std::collections::HashMap;

use crate::cohort::column::number;

/// The separator that stands for any run of white space.
pub const WHITE_SPACE: u8 = b' ';
/// Where two fit alike, the later one wins. So a comma, which may be decimal, loses every tie.
const SEPARATORS: [u8; 4] = *b",|;\t";

const DOS_END_OF_FILE: char = '\u{1a}';
const BYTE_ORDER_MARK: char = '\u{feff}';
const ZERO_WIDTH_SPACE: char = '\u{200b}';
/// The csv crate's own buffer size, which would be wasted on a single line.
const CSV_BUFFER_BYTES: usize = 8192;

#[derive(Clone, Copy)]
pub struct Line<'a> {
    /// Counted from 1, for messages.
    pub number: usize,
    pub text: &'a str,
}

/// The cells of a line of text, or of a sheet's row.
pub struct Row {
    pub line: usize,
    pub cells: Vec<String>,
}

/// The lines of a text, whichever of the three endings they have.
pub fn lines(text: &str) -> impl Iterator<Item = Line<'_>> {
    let ending = if text.contains('\n') { b'\n' } else { b'\r' };
    // `str::split` searches without SIMD, which shows in the time that a cohort takes to load.
    let ends = memchr::memchr_iter(ending, text.as_bytes()).chain([text.len()]);
    let mut start = 0;
    (1..).zip(ends).map(move |(number, end)| {
        let line = &text[start..end];
        start = end + 1;
        Line { number, text: line.trim_end_matches(['\r', DOS_END_OF_FILE]) }
    })
}

pub fn csv_reader(text: &str, separator: u8) -> csv::Reader<&[u8]> {
    csv::ReaderBuilder::new()
        .delimiter(separator)
        .has_headers(false)
        .flexible(true)
        .buffer_capacity(text.len().clamp(1, CSV_BUFFER_BYTES))
        .from_reader(text.as_bytes())
}

/// A cell without its padding, and without the marks that spreadsheets put around a text.
pub fn tidy(cell: &str) -> String {
    // Most cells have neither, and a table may have millions.
    let is_plain = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'-';
    if [cell.as_bytes().first(), cell.as_bytes().last()].into_iter().flatten().all(is_plain) {
        return cell.into();
    }
    let is_padding = |c: char| c.is_whitespace() || c == BYTE_ORDER_MARK || c == ZERO_WIDTH_SPACE;
    let cell = cell.trim_matches(is_padding);
    // A spreadsheet keeps leading zeros as ="007". After a padded separator, plain quotes remain.
    let without_equals = cell.strip_prefix('=').unwrap_or(cell);
    if let Some(quoted) = without_equals.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) {
        return quoted.into();
    }
    // Its other way to keep them is '007.
    match cell.strip_prefix('\'') {
        Some(digits) if number(digits).is_some() => digits.into(),
        _ => cell.into(),
    }
}

/// One line's cells.
pub fn split(line: &str, separator: u8) -> Vec<String> {
    // Only quotes need the csv crate, which is slow to start for one line.
    if !line.contains('"') {
        return match separator {
            WHITE_SPACE => line.split_whitespace().map(tidy).collect(),
            _ => line.split(char::from(separator)).map(tidy).collect(),
        };
    }
    // Between spaces, only its quotes tell an empty cell from more space.
    let padded = if separator == WHITE_SPACE { &pad_empty_cells(line) } else { line };
    let record =
        csv_reader(padded, separator).records().next().and_then(Result::ok).unwrap_or_default();
    // To that crate, a run of spaces holds empty cells.
    let cells: Vec<String> = record
        .iter()
        .filter(|cell| separator != WHITE_SPACE || !cell.is_empty())
        .map(tidy)
        .collect();
    // Callers rely on a first cell.
    if cells.is_empty() { vec![String::new()] } else { cells }
}

fn pad_empty_cells(line: &str) -> String {
    let words = line.split(' ').map(|word| if word == "\"\"" { "\" \"" } else { word });
    words.collect::<Vec<_>>().join(" ")
}

/// The separator of a table: the one that splits most lines into the same number of cells.
pub fn table_separator(lines: &[&str]) -> u8 {
    best_separator(|separator| {
        let mut lines_by_count: HashMap<usize, usize> = HashMap::new();
        for line in lines {
            let count = count_outside_quotes(line, separator);
            if count > 0 {
                *lines_by_count.entry(count).or_default() += 1;
            }
        }
        lines_by_count.into_values().max().unwrap_or(0)
    })
}

/// The separator of lines of numbers: the one that most of them hold, unless it is a decimal comma.
pub fn number_separator(lines: &[&str]) -> u8 {
    let separator = best_separator(|separator| {
        lines.iter().filter(|line| count_outside_quotes(line, separator) > 0).count()
    });
    if separator == b',' && lines.iter().all(|line| has_spaced_numbers(line)) {
        return WHITE_SPACE;
    }
    separator
}

/// The separator that fits most lines; white space if none fits any.
fn best_separator(lines_fitted: impl Fn(u8) -> usize) -> u8 {
    let best = SEPARATORS.into_iter().max_by_key(|&separator| lines_fitted(separator));
    best.filter(|&separator| lines_fitted(separator) > 0).unwrap_or(WHITE_SPACE)
}

fn count_outside_quotes(line: &str, separator: u8) -> usize {
    // Quotes come in pairs, so every second piece lies outside them.
    let outside = line.split('"').step_by(2);
    outside.map(|piece| memchr::memchr_iter(separator, piece.as_bytes()).count()).sum()
}

/// Whether spaces, and not commas, stand between the numbers, as in `0,5 -1,25 3`.
fn has_spaced_numbers(line: &str) -> bool {
    let commas_leave_spaces = line.split(',').any(|cell| cell.trim().contains(' '));
    let mut after_row_name = line.split_whitespace().skip(1);
    commas_leave_spaces && after_row_name.all(|cell| number(cell).is_some())
}
