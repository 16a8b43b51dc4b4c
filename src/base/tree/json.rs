//! A tree as JSON: arrays are nested lists, and a missing number is `null`.

use std::fmt;

use ndarray::ArrayViewD;
use serde::de::{self, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::node::{Node, Sequence};

/// Whole numbers below this are written with no decimal point.
const LARGEST_INTEGER: f64 = 1e15;

impl Node {
    pub fn to_json(&self) -> String {
        serde_json::to_string(self).expect("a tree has only text keys")
    }
}

impl Serialize for Node {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        match self {
            Node::Null => out.serialize_unit(),
            Node::Flag(flag) => out.serialize_bool(*flag),
            Node::Number(number) => Number(*number).serialize(out),
            Node::Text(text) => out.serialize_str(text),
            Node::Array { values, .. } => Lists(values.view(), Number).serialize(out),
            Node::List(items) => out.collect_seq(items),
            Node::Map(entries) => out.collect_map(entries.iter().map(|(key, node)| (key, node))),
        }
    }
}

struct Number(f64);

impl Serialize for Number {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let Self(number) = *self;
        let is_whole = number as i64 as f64 == number;
        if is_whole && number.abs() < LARGEST_INTEGER {
            out.serialize_i64(number as i64)
        } else {
            out.serialize_f64(number)
        }
    }
}

/// An array as lists within lists, and the function that gives each value its written form.
pub struct Lists<'a, F>(pub ArrayViewD<'a, f64>, pub F);

impl<T: Serialize, F: Fn(f64) -> T + Copy> Serialize for Lists<'_, F> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let Self(values, written) = self;
        match values.ndim() {
            0 | 1 => out.collect_seq(values.iter().copied().map(written)),
            _ => out.collect_seq(values.outer_iter().map(|part| Lists(part, *written))),
        }
    }
}

impl<'de> Deserialize<'de> for Node {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        input.deserialize_any(NodeVisitor)
    }
}

struct NodeVisitor;

impl<'de> Visitor<'de> for NodeVisitor {
    type Value = Node;

    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("JSON")
    }

    /// A map never holds a null, so one in JSON was a NaN.
    fn visit_unit<E: de::Error>(self) -> Result<Node, E> {
        Ok(Node::Number(f64::NAN))
    }

    fn visit_bool<E: de::Error>(self, flag: bool) -> Result<Node, E> {
        Ok(Node::Flag(flag))
    }

    fn visit_i64<E: de::Error>(self, number: i64) -> Result<Node, E> {
        Ok(Node::Number(number as f64))
    }

    fn visit_u64<E: de::Error>(self, number: u64) -> Result<Node, E> {
        Ok(Node::Number(number as f64))
    }

    fn visit_f64<E: de::Error>(self, number: f64) -> Result<Node, E> {
        Ok(Node::Number(number))
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Node, E> {
        Ok(Node::Text(text.into()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Node, A::Error> {
        let mut sequence = Sequence::default();
        while let Some(item) = items.next_element()? {
            sequence.push(item);
        }
        Ok(sequence.finish())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Node, A::Error> {
        let mut map = Node::Map(Vec::new());
        while let Some((key, value)) = entries.next_entry::<String, Node>()? {
            map.insert(&key, value);
        }
        Ok(map)
    }
}
