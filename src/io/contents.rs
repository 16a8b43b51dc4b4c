//! What the reader of each binary format gives: a list of variables, and a way to read one.

use super::value::Value;
use crate::base::Result;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Class {
    Numbers,
    Text,
    Cell,
    Struct,
    Other,
}

/// What is known of a variable without reading it.
#[derive(Clone, Debug)]
pub struct Entry {
    pub name: String,
    pub shape: Vec<usize>,
    pub class: Class,
}

impl Entry {
    /// A variable whose description cannot be read. It is listed, and its neighbours stay readable.
    pub(super) fn unreadable(name: &str) -> Self {
        Self { name: name.into(), shape: Vec::new(), class: Class::Other }
    }
}

impl std::fmt::Display for Entry {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let shape: Vec<String> = self.shape.iter().map(usize::to_string).collect();
        write!(out, "{} ({})", self.name, shape.join(" x "))
    }
}

/// Reads the variable at an index of the entries. Given a number of columns, it may leave out the
/// later columns of a matrix.
pub type Reader = Box<dyn FnMut(usize, Option<usize>) -> Result<Value>>;

pub struct Contents {
    pub entries: Vec<Entry>,
    pub reader: Reader,
}
