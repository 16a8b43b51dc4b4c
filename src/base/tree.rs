//! The result tree: named arrays, texts and lists, which every interface converts in one place.

use ndarray::{Array, ArrayD, ArrayViewD, Dimension, IxDyn};
use serde::ser::{Serialize, Serializer};
use serde::{Deserialize, Deserializer};
use serde_json::Value;

/// An array stored under a key with this ending holds 0-based positions.
const INDEX_SUFFIX: &str = "_index";

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Node {
    #[default]
    Null,
    Flag(bool),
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

macro_rules! tree {
    ($($key:literal: $value:expr),* $(,)?) => {
        $crate::base::Node::Map(Vec::new())$(.with($key, $value))*
    };
}
pub(crate) use tree;

impl Node {
    /// Adds or replaces an entry of a map; a null value adds nothing.
    pub fn with(mut self, key: &str, value: impl Into<Node>) -> Self {
        let mut value = value.into();
        if let Node::Array { index, .. } = &mut value {
            *index = key.ends_with(INDEX_SUFFIX);
        }
        if let (Node::Map(entries), false) = (&mut self, matches!(value, Node::Null)) {
            match entries.iter_mut().find(|(name, _)| name == key) {
                Some(entry) => entry.1 = value,
                None => entries.push((key.into(), value)),
            }
        }
        self
    }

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

    /// The entries of each item, if this is a list of maps with the same keys: a table.
    pub fn records(&self) -> Option<Vec<&[(String, Node)]>> {
        let Node::List(items) = self else { return None };
        let Node::Map(first) = items.first()? else { return None };
        let alike = |entries: &[(String, Node)]| {
            entries.iter().map(|e| &e.0).eq(first.iter().map(|e| &e.0))
        };
        items
            .iter()
            .map(|item| {
                if let Node::Map(entries) = item {
                    alike(entries).then_some(&entries[..])
                } else {
                    None
                }
            })
            .collect()
    }

    /// JSON, in which a missing number is `null`.
    pub fn to_json(&self) -> String {
        serde_json::to_string(self).expect("a tree has only text keys")
    }
}

struct Nested<'a>(ArrayViewD<'a, f64>);

impl Serialize for Nested<'_> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        match self.0.ndim() {
            0 | 1 => out.collect_seq(self.0.iter().map(|&value| Node::Number(value))),
            _ => out.collect_seq(self.0.outer_iter().map(Nested)),
        }
    }
}

impl Serialize for Node {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        match self {
            Node::Null => out.serialize_unit(),
            Node::Flag(flag) => out.serialize_bool(*flag),
            Node::Number(n) if n.abs() < 1e15 && *n as i64 as f64 == *n => {
                out.serialize_i64(*n as i64)
            }
            Node::Number(number) => out.serialize_f64(*number),
            Node::Text(text) => out.serialize_str(text),
            Node::Array { values, .. } => Nested(values.view()).serialize(out),
            Node::List(items) => out.collect_seq(items),
            Node::Map(entries) => out.collect_map(entries.iter().map(|(key, node)| (key, node))),
        }
    }
}

impl<'de> Deserialize<'de> for Node {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        Value::deserialize(input).map(Node::from)
    }
}

/// Nested lists of numbers as one array, if they are rectangular and not empty.
pub fn rectangular(value: &Value) -> Option<ArrayD<f64>> {
    fn gather(value: &Value, shape: &[usize], found: &mut Vec<f64>) -> Option<()> {
        match (shape.split_first(), value) {
            (None, Value::Null) => found.push(f64::NAN),
            (None, _) => found.push(value.as_f64()?),
            (Some((&length, rest)), Value::Array(items)) if items.len() == length => {
                items.iter().try_for_each(|item| gather(item, rest, found))?;
            }
            _ => return None,
        }
        Some(())
    }
    let firsts = std::iter::successors(value.as_array(), |items| items.first()?.as_array());
    let shape: Vec<usize> = firsts.map(Vec::len).collect();
    let mut found = Vec::new();
    gather(value, &shape, &mut found)?;
    ArrayD::from_shape_vec(IxDyn(&shape), found).ok().filter(|array| !array.is_empty())
}

impl From<Value> for Node {
    fn from(value: Value) -> Self {
        match value {
            // A map never holds a null, so one in JSON was a NaN.
            Value::Null => Node::Number(f64::NAN),
            Value::Bool(flag) => Node::Flag(flag),
            Value::Number(number) => Node::Number(number.as_f64().unwrap_or(f64::NAN)),
            Value::String(text) => Node::Text(text),
            Value::Array(_) if rectangular(&value).is_some() => rectangular(&value).into(),
            Value::Array(items) => Node::list(items),
            Value::Object(entries) => {
                entries.into_iter().fold(tree! {}, |map, (k, v)| map.with(&k, v))
            }
        }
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn json_keeps_shapes_and_index_marks() {
        let grid = ndarray::array![[1.0, 2.5, 3.0], [4.0, 5.0, 6.0]];
        let original = tree! {
            "grid": grid.reversed_axes(),
            "fold_index": Node::counts([0, 2]),
            "names": Node::list(["a", "b"]),
        };
        let text = original.to_json();
        assert!(text.starts_with(r#"{"grid":[[1,4],[2.5,5],[3,6]]"#));
        let again: Node = serde_json::from_str(&text).unwrap();
        assert_eq!(again, original);
        assert!(matches!(again.find("fold_index"), Some(Node::Array { index: true, .. })));
    }
}
