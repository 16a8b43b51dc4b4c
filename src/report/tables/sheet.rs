//! A table that is built by columns and written as TSV.

use ndarray::ArrayView2;
use serde::Serialize;

use crate::base::{NamedFile, Node};

/// A spreadsheet would run text that starts like a formula; a leading apostrophe keeps it text.
pub fn as_text(text: &str) -> String {
    let starts_like_formula = text.trim_start().starts_with(['=', '+', '-', '@']);
    let is_number = text.parse().is_ok_and(f64::is_finite);
    let guard = if starts_like_formula && !is_number { "'" } else { "" };
    format!("{guard}{}", text.replace(char::is_control, " "))
}

/// With the digits that it has in `result.json`.
fn as_number(value: f64) -> String {
    if value.is_nan() { "n/a".into() } else { Node::Number(value).to_json() }
}

/// A field of a row. A list of texts goes into one cell.
fn as_cell(field: &Node) -> String {
    match field {
        Node::Text(text) => as_text(text),
        Node::Number(value) => as_number(*value),
        Node::List(items) => {
            let texts = items.iter().filter_map(|item| match item {
                Node::Text(text) => Some(text.as_str()),
                _ => None,
            });
            as_text(&texts.collect::<Vec<_>>().join(" | "))
        }
        other => other.to_json(),
    }
}

struct Column {
    heading: String,
    cells: Vec<String>,
}

/// The first column decides how many rows there are.
pub struct Sheet {
    /// The file's name, without its extension.
    name: String,
    columns: Vec<Column>,
}

impl Sheet {
    pub fn new(name: &str) -> Self {
        Self { name: name.into(), columns: Vec::new() }
    }

    /// One column for each field of the rows, under the key that it has in `result.json`.
    pub fn of_rows<T: Serialize>(name: &str, rows: &[T]) -> Self {
        let mut sheet = Self::new(name);
        let tree = Node::of(&rows);
        let Some(records) = tree.records() else { return sheet };
        for (position, (key, _)) in records[0].iter().enumerate() {
            sheet.add(key, records.iter().map(|fields| as_cell(&fields[position].1)));
        }
        sheet
    }

    pub fn texts(&mut self, heading: &str, texts: impl IntoIterator<Item = impl AsRef<str>>) {
        self.add(heading, texts.into_iter().map(|text| as_text(text.as_ref())));
    }

    pub fn numbers<'a>(&mut self, heading: &str, values: impl IntoIterator<Item = &'a f64>) {
        self.add(heading, values.into_iter().copied().map(as_number));
    }

    /// A column for each row of a matrix, headed `stem_1`, `stem_2` and so on.
    pub fn numbered(&mut self, stem: &str, matrix: ArrayView2<f64>) {
        for (number, values) in (1..).zip(matrix.rows()) {
            self.numbers(&format!("{stem}_{number}"), values);
        }
    }

    fn add(&mut self, heading: &str, cells: impl Iterator<Item = String>) {
        self.columns.push(Column { heading: as_text(heading), cells: cells.collect() });
    }

    /// None if it has no columns.
    pub fn into_file(self) -> Option<NamedFile> {
        let row_count = self.columns.first()?.cells.len();
        let bytes = self.to_tsv(row_count).expect("rows of one length are written to memory");
        Some(NamedFile::new(format!("{}.tsv", self.name), bytes))
    }

    fn to_tsv(&self, row_count: usize) -> std::io::Result<Vec<u8>> {
        let mut out = csv::WriterBuilder::new().delimiter(b'\t').from_writer(Vec::new());
        out.write_record(self.columns.iter().map(|column| &column.heading))?;
        for row in 0..row_count {
            let cells = self.columns.iter().map(|column| column.cells.get(row));
            out.write_record(cells.map(|cell| cell.map_or("", String::as_str)))?;
        }
        out.into_inner().map_err(csv::IntoInnerError::into_error)
    }
}
