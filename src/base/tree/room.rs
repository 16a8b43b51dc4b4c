//! Whether there is memory for a large tree. It is made of many small allocations, none of which
//! can fail gracefully, so each conversion is checked first. The factors are upper estimates, from
//! runs under limits on memory.

use std::io;

use serde::Serialize;

use super::Node;
use crate::base::{Result, memory};

const WHAT: &str = "This result";
/// For each byte of a value's compact JSON: its tree, and that tree's text.
const BYTES_PER_WRITTEN_BYTE: f64 = 12.0;
/// At worst every second byte of JSON starts a node.
const BYTES_PER_PARSED_BYTE: f64 = 60.0;
/// For each value of a tree: serde's copies on the way to a struct, and its text in the files.
const BYTES_PER_VALUE: f64 = 250.0;

impl Node {
    /// Like [`Node::of`], for a value that may be large.
    pub fn of_large(value: &impl Serialize) -> Result<Self> {
        // Counting takes time, and only such a limit makes a small allocation fail.
        let mut counter = ByteCounter(0);
        if memory::has_address_limit() && serde_json::to_writer(&mut counter, value).is_ok() {
            memory::require(BYTES_PER_WRITTEN_BYTE * counter.0 as f64, WHAT)?;
        }
        Ok(Self::of(value))
    }

    pub fn require_memory_to_parse(json: &str) -> Result<()> {
        memory::require(BYTES_PER_PARSED_BYTE * json.len() as f64, WHAT)
    }

    /// Fails unless the whole tree can be read into its struct, and that made into files.
    pub fn require_memory_to_read(&self) -> Result<()> {
        memory::require(BYTES_PER_VALUE * self.value_count() as f64, WHAT)
    }

    /// How many numbers, texts and keys it holds.
    fn value_count(&self) -> usize {
        match self {
            Node::Array { values, .. } => values.len(),
            Node::List(items) => items.iter().map(Node::value_count).sum(),
            Node::Map(entries) => entries.iter().map(|(_, value)| 1 + value.value_count()).sum(),
            _ => 1,
        }
    }
}

struct ByteCounter(usize);

impl io::Write for ByteCounter {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0 += bytes.len();
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
