//! Reads a result by paths such as `metrics.auc` or `explanation.edges.0`.

use bnkit::base::Node;
use ndarray::{ArrayD, ArrayView2};

/// All but `find` and `has` panic where the path leads to nothing or to another kind of node,
/// so that no assertion passes on a key that is mistyped or gone.
pub trait Lookup {
    fn find(&self, path: &str) -> Option<&Node>;
    fn has(&self, path: &str) -> bool;
    /// A node of any kind.
    fn entry(&self, path: &str) -> &Node;
    /// Panics on NaN too, which is how a result says that a number is missing.
    fn number(&self, path: &str) -> f64;
    fn flag(&self, path: &str) -> bool;
    fn text(&self, path: &str) -> &str;
    fn items(&self, path: &str) -> &[Node];
    fn texts(&self, path: &str) -> Vec<&str>;
    fn array(&self, path: &str) -> &ArrayD<f64>;
    /// An array's values in row-major order.
    fn values(&self, path: &str) -> &[f64];
    fn shape(&self, path: &str) -> &[usize];
    fn matrix(&self, path: &str) -> ArrayView2<'_, f64>;
}

impl Lookup for Node {
    fn find(&self, path: &str) -> Option<&Node> {
        path.split('.').try_fold(self, child)
    }

    fn has(&self, path: &str) -> bool {
        self.find(path).is_some()
    }

    #[track_caller]
    fn entry(&self, path: &str) -> &Node {
        let Some(node) = self.find(path) else { panic!("'{path}' is missing") };
        node
    }

    #[track_caller]
    fn number(&self, path: &str) -> f64 {
        match self.entry(path) {
            Node::Number(number) if !number.is_nan() => *number,
            other => wrong_kind(path, "a number", other),
        }
    }

    #[track_caller]
    fn flag(&self, path: &str) -> bool {
        match self.entry(path) {
            Node::Flag(flag) => *flag,
            other => wrong_kind(path, "a flag", other),
        }
    }

    #[track_caller]
    fn text(&self, path: &str) -> &str {
        match self.entry(path) {
            Node::Text(text) => text,
            other => wrong_kind(path, "a text", other),
        }
    }

    #[track_caller]
    fn items(&self, path: &str) -> &[Node] {
        match self.entry(path) {
            Node::List(items) => items,
            other => wrong_kind(path, "a list", other),
        }
    }

    #[track_caller]
    fn texts(&self, path: &str) -> Vec<&str> {
        let mut texts = Vec::new();
        for item in self.items(path) {
            match item {
                Node::Text(text) => texts.push(text.as_str()),
                _ => wrong_kind(path, "a list of texts", self.entry(path)),
            }
        }
        texts
    }

    #[track_caller]
    fn array(&self, path: &str) -> &ArrayD<f64> {
        match self.entry(path) {
            Node::Array { values, .. } => values,
            other => wrong_kind(path, "an array", other),
        }
    }

    #[track_caller]
    fn values(&self, path: &str) -> &[f64] {
        match self.array(path).as_slice() {
            Some(values) => values,
            None => wrong_kind(path, "row-major", self.entry(path)),
        }
    }

    #[track_caller]
    fn shape(&self, path: &str) -> &[usize] {
        self.array(path).shape()
    }

    #[track_caller]
    fn matrix(&self, path: &str) -> ArrayView2<'_, f64> {
        match self.array(path).view().into_dimensionality() {
            Ok(matrix) => matrix,
            Err(_) => wrong_kind(path, "a matrix", self.entry(path)),
        }
    }
}

/// A map's entry by its key, or a list's item by its position.
fn child<'a>(node: &'a Node, step: &str) -> Option<&'a Node> {
    match node {
        Node::Map(entries) => entries.iter().find(|(key, _)| key == step).map(|(_, value)| value),
        Node::List(items) => items.get(step.parse::<usize>().ok()?),
        _ => None,
    }
}

#[track_caller]
fn wrong_kind(path: &str, expected: &str, node: &Node) -> ! {
    panic!("'{path}' is not {expected}: {:.200}", node.to_json())
}
