//! Access by key, for the code that does not yet use structs.

use ndarray::{Array, ArrayD, Dimension};
use serde_json::Value;

use super::Node;

impl Node {
    /// Adds every entry of another map.
    pub fn and(self, other: Node) -> Self {
        match other {
            Node::Map(entries) => entries.into_iter().fold(self, |map, (k, v)| map.with(&k, v)),
            _ => self,
        }
    }

    pub fn list<T: Into<Node>>(items: impl IntoIterator<Item = T>) -> Self {
        Node::List(items.into_iter().map(Into::into).collect())
    }

    pub fn numbers(values: impl IntoIterator<Item = f64>) -> Self {
        Array::from_iter(values).into()
    }

    pub fn counts(values: impl IntoIterator<Item = usize>) -> Self {
        Self::numbers(values.into_iter().map(|value| value as f64))
    }

    /// The node at a path such as `metrics.auc` or `explanation.edges.0`.
    pub fn find(&self, path: &str) -> Option<&Node> {
        path.split('.').try_fold(self, |node, step| match node {
            Node::Map(entries) => entries.iter().find(|(key, _)| key == step).map(|(_, v)| v),
            Node::List(items) => items.get(step.parse::<usize>().ok()?),
            _ => None,
        })
    }

    pub fn has(&self, path: &str) -> bool {
        self.find(path).is_some()
    }

    /// NaN where there is no number.
    pub fn number(&self, path: &str) -> f64 {
        if let Some(Node::Number(value)) = self.find(path) { *value } else { f64::NAN }
    }

    pub fn flag(&self, path: &str) -> bool {
        self.find(path) == Some(&Node::Flag(true))
    }

    pub fn text(&self, path: &str) -> &str {
        self.find(path).map_or("", Node::as_text)
    }

    pub fn as_text(&self) -> &str {
        if let Node::Text(text) = self { text } else { "" }
    }

    pub fn items(&self, path: &str) -> &[Node] {
        if let Some(Node::List(items)) = self.find(path) { items } else { &[] }
    }

    pub fn texts(&self, path: &str) -> Vec<&str> {
        self.items(path).iter().map(Node::as_text).collect()
    }

    pub fn array(&self, path: &str) -> Option<&ArrayD<f64>> {
        if let Some(Node::Array { values, .. }) = self.find(path) { Some(values) } else { None }
    }

    /// An array's values in row-major order; empty where there is none.
    pub fn values(&self, path: &str) -> &[f64] {
        self.array(path).and_then(|values| values.as_slice()).unwrap_or_default()
    }
}

pub fn rectangular(value: &Value) -> Option<ArrayD<f64>> {
    super::Numbers::from_json(value).map(|numbers| numbers.0)
}

impl From<Value> for Node {
    fn from(value: Value) -> Self {
        Node::of(&value)
    }
}

macro_rules! convert {
    ($($from:ty => $make:expr),* $(,)?) => {$(
        impl From<$from> for Node {
            fn from(value: $from) -> Self {
                ($make)(value)
            }
        }
    )*};
}
convert! {
    bool => Node::Flag,
    f64 => Node::Number,
    usize => |count| Node::Number(count as f64),
    String => Node::Text,
    &String => |text: &String| Node::Text(text.clone()),
    &str => |text: &str| Node::Text(text.into()),
    Vec<f64> => Node::numbers,
    [f64; 2] => Node::numbers,
}

impl<T: Into<Node>> From<Option<T>> for Node {
    fn from(value: Option<T>) -> Self {
        value.map_or(Node::Null, Into::into)
    }
}

impl<T: Copy + Into<f64>, D: Dimension> From<Array<T, D>> for Node {
    fn from(values: Array<T, D>) -> Self {
        Node::Array {
            values: values.as_standard_layout().mapv(Into::into).into_dyn(),
            index: false,
        }
    }
}
