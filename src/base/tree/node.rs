//! The tree itself, and the rule by which lists of numbers become arrays. A host is the program
//! or language that calls the library.

use ndarray::{Array1, ArrayD, IxDyn};

/// An array stored under a key with this ending holds 0-based positions.
const INDEX_SUFFIX: &str = "_index";

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Node {
    /// What `None` becomes. A map leaves such an entry out.
    #[default]
    Null,
    Flag(bool),
    /// NaN where it is missing.
    Number(f64),
    Text(String),
    /// Row-major values; `index` marks positions, which 1-based hosts shift.
    Array {
        values: ArrayD<f64>,
        index: bool,
    },
    List(Vec<Node>),
    Map(Vec<(String, Node)>),
}

impl Node {
    /// Adds or replaces an entry of a map; a null value adds nothing.
    pub fn with(mut self, key: &str, value: Node) -> Self {
        self.insert(key, value);
        self
    }

    pub(super) fn insert(&mut self, key: &str, mut value: Node) {
        let Node::Map(entries) = self else { return };
        match &mut value {
            Node::Null => return,
            Node::Array { index, .. } => *index = key.ends_with(INDEX_SUFFIX),
            _ => {}
        }
        match entries.iter_mut().find(|(name, _)| name == key) {
            Some((_, earlier)) => *earlier = value,
            None => entries.push((key.into(), value)),
        }
    }

    /// The entries of each item, if this is a list of maps with the same keys: a table.
    pub fn records(&self) -> Option<Vec<&[(String, Node)]>> {
        let Node::List(items) = self else { return None };
        let Node::Map(first) = items.first()? else { return None };
        let mut records = Vec::new();
        for item in items {
            let Node::Map(entries) = item else { return None };
            if !entries.iter().map(|(key, _)| key).eq(first.iter().map(|(key, _)| key)) {
                return None;
            }
            records.push(&entries[..]);
        }
        Some(records)
    }
}

/// Collects a list. One of numbers, or of arrays of one shape, comes out as an array.
#[derive(Default)]
pub struct Sequence {
    /// The items while all are numbers, which take far less room this way.
    numbers: Vec<f64>,
    items: Vec<Node>,
}

impl Sequence {
    pub fn push(&mut self, item: Node) {
        match item {
            Node::Number(number) if self.items.is_empty() => self.numbers.push(number),
            item => {
                self.items.extend(self.numbers.drain(..).map(Node::Number));
                self.items.push(item);
            }
        }
    }

    pub fn finish(self) -> Node {
        if !self.numbers.is_empty() {
            return Node::Array { values: Array1::from(self.numbers).into_dyn(), index: false };
        }
        match stacked(&self.items) {
            Some(values) => Node::Array { values, index: false },
            None => Node::List(self.items),
        }
    }
}

/// The items along a new first axis, if they are arrays of one shape.
fn stacked(items: &[Node]) -> Option<ArrayD<f64>> {
    let Node::Array { values: first, .. } = items.first()? else { return None };
    let mut parts = Vec::new();
    for item in items {
        match item {
            Node::Array { values, .. } if values.shape() == first.shape() => {
                parts.push(values.as_slice()?);
            }
            _ => return None,
        }
    }
    let shape = [&[items.len()], first.shape()].concat();
    ArrayD::from_shape_vec(IxDyn(&shape), parts.concat()).ok()
}
