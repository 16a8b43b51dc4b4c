//! The report as a list of blocks, which one template turns into a self-contained page.

use serde::Serialize;

use super::svg::Canvas;
use super::{figure, heading};
use crate::base::Node;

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
    /// Figures and networks, as files by name.
    #[serde(skip)]
    pub attachments: Vec<(String, String)>,
}

impl Page {
    pub fn new(title: String, answer: Vec<&str>) -> Self {
        Self {
            title,
            answer: answer.into_iter().map(String::from).collect(),
            blocks: Vec::new(),
            attachments: Vec::new(),
        }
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

    /// The first few, and how many more `result.json` has.
    pub fn items(&mut self, mut items: Vec<String>, most: usize) {
        if let more @ 1.. = items.len().saturating_sub(most) {
            items.splice(most.., [format!("{more} more are in result.json.")]);
        }
        self.blocks.extend((!items.is_empty()).then_some(Block::Items(items)));
    }

    pub fn figure(&mut self, name: &str, caption: &str, canvas: Canvas) {
        let svg = canvas.finish(caption);
        self.attachments.push((format!("{name}.svg"), svg.clone()));
        self.blocks.push(Block::Figure { name: name.into(), caption: caption.into(), svg });
    }

    pub fn table(&mut self, caption: &str, head: Vec<String>, rows: Vec<Vec<String>>) {
        self.blocks.extend((!rows.is_empty()).then(|| Block::Table {
            caption: caption.into(),
            head,
            rows,
        }));
    }

    /// A table of some keys of each map.
    pub fn records<'a>(
        &mut self,
        caption: &str,
        lines: impl IntoIterator<Item = &'a Node>,
        keys: &[&str],
    ) {
        let cell = |line: &Node, key: &str| {
            if let Some(Node::Text(text)) = line.find(key) {
                text.clone()
            } else {
                figure(line.number(key))
            }
        };
        let rows = lines
            .into_iter()
            .map(|line| keys.iter().map(|key| cell(line, key)).collect())
            .collect();
        self.table(caption, keys.iter().map(|key| heading(key)).collect(), rows);
    }

    /// The template's name ends in `.html`, so every value but the figures is escaped.
    pub fn render(&self) -> Result<String, minijinja::Error> {
        minijinja::Environment::new().render_named_str(
            "page.html",
            include_str!("page.html"),
            minijinja::value::Serde(self),
        )
    }
}
