//! The result tree: named arrays, texts and lists. It is the form in which a result leaves the
//! library (C ABI, JSON, MAT) and comes back. Inside, results are structs, and serde converts.

mod fields;
mod from_types;
mod json;
mod node;
mod room;
#[cfg(test)]
mod tests;
mod to_types;

pub use fields::{Flags, Matrix, Numbers};
pub use node::Node;
