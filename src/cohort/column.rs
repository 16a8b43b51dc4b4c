//! The meaning of a table's cells: missing values, numbers as people write them, and groups.

use std::collections::BTreeMap;

use unicode_normalization::UnicodeNormalization;

use super::ids::natural;
use crate::base::{Result, bad_data};

const MINUS_SIGN: char = '\u{2212}';
const NO_BREAK_SPACE: char = '\u{a0}';
const NARROW_NO_BREAK_SPACE: char = '\u{202f}';

/// The usual names of an ID column, as [`normalised`] gives them, the most telling first.
pub const ID_NAMES: &[&str] = &[
    "participantid",
    "subjectid",
    "subid",
    "subjid",
    "id",
    "participant",
    "subject",
    "fileid",
    "scanid",
    "subjectkey",
    "subj",
    "sub",
    "ids",
    "subjects",
    "subjectids",
];

/// A column as categories.
#[derive(Debug, PartialEq)]
pub struct Levels {
    /// The different values in natural order, each in its commonest spelling.
    pub names: Vec<String>,
    /// For each cell, the position of its value among the names.
    pub codes: Vec<usize>,
}

/// A name in lower case with letters and digits only.
pub fn normalised(name: &str) -> String {
    name.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// The position of the column whose [`normalised`] heading comes earliest in `names`.
pub fn find_heading(columns: &[String], names: &[&str]) -> Option<usize> {
    let headings: Vec<String> = columns.iter().map(|column| normalised(column)).collect();
    names
        .iter()
        .filter(|name| !name.is_empty())
        .find_map(|name| headings.iter().position(|heading| heading == name))
}

/// Whether a cell is empty, or one of the words that people and programs write for that.
pub fn is_missing(cell: &str) -> bool {
    const WORDS: &[&str] = &[
        "",
        "na",
        "n/a",
        "n.a.",
        "nan",
        "nat",
        "-nan",
        "null",
        "<na>",
        "<undefined>",
        "<missing>",
        "missing",
        ".",
        "-",
        "\u{2013}",
        "\u{2014}",
        "?",
        "[]",
    ];
    WORDS.iter().any(|word| word.eq_ignore_ascii_case(cell)) || is_spreadsheet_error(cell)
}

/// Whether a cell is an error value such as `#NULL!`, `#DIV/0!`, `#NAME?`, `#N/A` or `Err:502`.
/// They are told by their form, since a spreadsheet translates them.
pub fn is_spreadsheet_error(cell: &str) -> bool {
    const WITHOUT_MARK: [&str; 5] = ["N/A", "N/D", "N/B", "NV", "GETTING_DATA"];
    let Some(name) = cell.strip_prefix('#') else {
        return cell.strip_prefix("Err:").is_some_and(super::ids::is_number);
    };
    let is_marked = name.ends_with(['!', '?']) && !name.contains(char::is_lowercase);
    let is_too_wide = name.len() > 2 && name.bytes().all(|byte| byte == b'#');
    is_marked || is_too_wide || WITHOUT_MARK.iter().any(|word| word.eq_ignore_ascii_case(name))
}

/// Whether a table's cell is missing, which it also is when it holds the usual code for that.
pub fn is_missing_in_table(cell: &str) -> bool {
    // ABIDE's table has -9999. The look at the sign spares parsing most cells.
    is_missing(cell)
        || cell.starts_with(['-', MINUS_SIGN]) && matches!(number(cell), Some(-9999.0 | -999.0))
}

/// A number with a decimal point or comma. With both, the first groups the thousands.
pub fn number(cell: &str) -> Option<f64> {
    if let Ok(value) = fast_float2::parse(cell) {
        return Some(value);
    }
    let thousands_mark = match (cell.find(','), cell.find('.')) {
        (Some(comma), Some(point)) if comma < point => ',',
        (Some(_), Some(_)) => '.',
        _ => NARROW_NO_BREAK_SPACE,
    };
    let tidy = cell
        .replace([thousands_mark, NO_BREAK_SPACE], "")
        .replace(',', ".")
        .replace(MINUS_SIGN, "-");
    fast_float2::parse(tidy).ok()
}

/// The form in which spellings of one value are equal: a number as Rust prints it, or text in lower
/// case with single spaces. Saved models hold it, so it is part of their format.
pub fn canonical(cell: &str) -> String {
    if let Some(value) = number(cell) {
        // Adding zero turns -0 into 0.
        return (value + 0.0).to_string();
    }
    let words: Vec<&str> = cell.split_whitespace().collect();
    words.join(" ").nfkc().collect::<String>().to_lowercase()
}

/// Whether the comma could group thousands, as in `1,234` but not in `0,234` or `12,5`.
fn could_group_thousands(cell: &str) -> bool {
    cell.split_once(',').is_some_and(|(before, after)| {
        let digits = before.trim_start_matches(['-', MINUS_SIGN]);
        after.len() == 3 && digits.len() <= 3 && digits != "0"
    })
}

/// The spelling with the greatest count, the first of equals; a number in its canonical form.
fn commonest_spelling(counts: &BTreeMap<&str, usize>) -> String {
    let commonest = counts.iter().rev().max_by_key(|(_, count)| **count);
    let spelling = commonest.map_or("", |(spelling, _)| spelling);
    if number(spelling).is_some() { canonical(spelling) } else { spelling.to_owned() }
}

/// A column's cells, which are empty where missing.
pub struct Column<'a> {
    pub name: &'a str,
    pub cells: Vec<&'a str>,
}

impl Column<'_> {
    /// The values, with NaN for any cell that is no number; none if most of the filled cells are
    /// words.
    pub fn readable_numbers(&self) -> Option<Vec<f64>> {
        let parse =
            |cell: &&str| number(cell).filter(|value| value.is_finite()).unwrap_or(f64::NAN);
        let values: Vec<f64> = self.cells.iter().map(parse).collect();
        let filled_count = self.cells.iter().filter(|cell| !cell.is_empty()).count();
        let number_count = values.iter().filter(|value| !value.is_nan()).count();
        (2 * number_count >= filled_count).then_some(values)
    }

    /// The same, but it fails if there are words among the numbers.
    pub fn numbers(&self) -> Result<Option<Vec<f64>>> {
        let Some(values) = self.readable_numbers() else { return Ok(None) };
        let mut cells = self.cells.iter().zip(&values);
        if let Some((word, _)) = cells.find(|(cell, value)| !cell.is_empty() && value.is_nan()) {
            return Err(bad_data!(
                "Column '{}' holds numbers, but also '{word}'. Make that cell a number, or empty.",
                self.name
            ));
        }
        self.check_commas()?;
        Ok(Some(values))
    }

    /// Fails if no cell shows whether the column's commas mark decimals or thousands.
    fn check_commas(&self) -> Result<()> {
        let mut with_comma =
            self.cells.iter().filter(|cell| cell.contains(',') && !cell.contains('.'));
        if let Some(first) = with_comma.next()
            && could_group_thousands(first)
            && with_comma.all(|cell| could_group_thousands(cell))
        {
            return Err(bad_data!(
                "In column '{}', the comma of '{first}' could mark decimals or thousands. \
                 Use decimal points, and no separator for thousands.",
                self.name
            ));
        }
        Ok(())
    }

    /// The column as categories. Cells with the same [`canonical`] form are one.
    pub fn levels(&self) -> Levels {
        let keys: Vec<_> = self.cells.iter().map(|cell| natural(&canonical(cell))).collect();
        let mut spellings: BTreeMap<_, BTreeMap<&str, usize>> = BTreeMap::new();
        for (key, cell) in keys.iter().zip(&self.cells) {
            *spellings.entry(key).or_default().entry(cell).or_default() += 1;
        }
        let order: Vec<_> = spellings.keys().copied().collect();
        let codes = keys.iter().map(|key| order.partition_point(|known| *known < key)).collect();
        Levels { names: spellings.values().map(commonest_spelling).collect(), codes }
    }

    /// Fails if undecodable bytes might have made different values look alike.
    pub fn check_text(&self) -> Result<()> {
        match self.cells.iter().find(|cell| cell.contains(char::REPLACEMENT_CHARACTER)) {
            Some(cell) => Err(bad_data!(
                "'{cell}' in column '{}' is not UTF-8 text. Save the table as CSV UTF-8 or .xlsx.",
                self.name
            )),
            None => Ok(()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn column<'a>(cells: &[&'a str]) -> Column<'a> {
        Column { name: "age", cells: cells.to_vec() }
    }

    #[test]
    fn numbers_are_read_as_people_write_them() {
        let numbers = column(&["12,5", "1.234,5", "1,234.5", "\u{2212}3", "1e2"]).numbers();
        assert_eq!(numbers.unwrap().unwrap(), [12.5, 1234.5, 1234.5, -3.0, 100.0]);
        assert!(column(&["1,234", "980"]).numbers().unwrap_err().message.contains("thousands"));
        assert!(column(&["12", "14", "13 y"]).numbers().unwrap_err().message.contains("13 y"));
        assert!(column(&["M", "F"]).numbers().unwrap().is_none());
    }

    #[test]
    fn spellings_of_one_value_are_one_group() {
        assert_eq!(
            column(&["asd", "HC", "ASD", "ASD"]).levels(),
            Levels { names: vec!["ASD".into(), "HC".into()], codes: vec![0, 1, 0, 0] }
        );
        assert_eq!(column(&["K\u{f6}ln", "Ko\u{308}ln"]).levels().codes, [0, 0]);
        assert_eq!(
            column(&["10", "2.0", "2"]).levels(),
            Levels { names: vec!["2".into(), "10".into()], codes: vec![1, 0, 0] }
        );
    }
}
