//! The report as a list of blocks, which one template turns into a self-contained page.

use std::fmt::Display;

use serde::Serialize;

use super::svg::Canvas;
use super::words::figure;
use crate::base::NamedFile;

const PAGE_FILE: &str = "report.html";

#[derive(Serialize)]
enum Block {
    Heading(String),
    Paragraph(String),
    Caution(String),
    Items(Vec<String>),
    Figure { name: String, caption: String, svg: String },
    Table { caption: String, head: Vec<String>, rows: Vec<Vec<String>> },
}

#[derive(Serialize)]
pub struct Page {
    title: String,
    answer: Vec<String>,
    blocks: Vec<Block>,
    /// Figures and networks, which go beside the page.
    #[serde(skip)]
    attachments: Vec<NamedFile>,
}

impl Page {
    pub fn new(title: String, answer: &[String]) -> Self {
        Self { title, answer: answer.into(), blocks: Vec::new(), attachments: Vec::new() }
    }

    pub fn heading(&mut self, text: &str) {
        self.blocks.push(Block::Heading(text.into()));
    }

    pub fn paragraph(&mut self, text: impl Into<String>) {
        self.blocks.push(Block::Paragraph(text.into()));
    }

    pub fn caution(&mut self, text: &str) {
        self.blocks.push(Block::Caution(text.into()));
    }

    /// A bulleted list, unless it is empty.
    pub fn items(&mut self, items: Vec<String>) {
        if !items.is_empty() {
            self.blocks.push(Block::Items(items));
        }
    }

    /// Shows a figure, and attaches it as `name.svg`.
    pub fn figure(&mut self, name: &str, caption: &str, canvas: Canvas) {
        let svg = canvas.finish(caption);
        self.attachments.push(NamedFile::new(format!("{name}.svg"), svg.clone()));
        self.blocks.push(Block::Figure { name: name.into(), caption: caption.into(), svg });
    }

    /// Shows a table, unless it has no rows.
    pub fn table<T>(&mut self, caption: &str, Table { head, rows, .. }: Table<T>) {
        if !rows.is_empty() {
            self.blocks.push(Block::Table { caption: caption.into(), head, rows });
        }
    }

    pub fn attach(&mut self, files: Vec<NamedFile>) {
        self.attachments.extend(files);
    }

    /// The attachments, and the page itself.
    pub fn into_files(self) -> Vec<NamedFile> {
        // The template's name ends in `.html`, so every value but the figures is escaped.
        let html = minijinja::Environment::new()
            .render_named_str(
                "page.html",
                include_str!("page.html"),
                minijinja::value::Serde(&self),
            )
            .expect("the template is built in, and takes any page");
        let mut files = self.attachments;
        files.push(NamedFile::new(PAGE_FILE, html));
        files
    }
}

/// One row for each item, built a column at a time.
pub struct Table<'a, T> {
    items: Vec<&'a T>,
    head: Vec<String>,
    rows: Vec<Vec<String>>,
}

impl<'a, T> Table<'a, T> {
    pub fn of(items: impl IntoIterator<Item = &'a T>) -> Self {
        let items: Vec<_> = items.into_iter().collect();
        Self { rows: vec![Vec::new(); items.len()], head: Vec::new(), items }
    }

    /// Adds a column of texts or counts.
    pub fn column<C: Display>(mut self, heading: &str, cell: impl Fn(&'a T) -> C) -> Self {
        self.head.push(heading.into());
        for (row, item) in self.rows.iter_mut().zip(&self.items) {
            row.push(cell(item).to_string());
        }
        self
    }

    /// Adds a column of numbers, rounded for reading.
    pub fn figures(self, heading: &str, value: impl Fn(&'a T) -> f64) -> Self {
        self.column(heading, |item| figure(value(item)))
    }
}
