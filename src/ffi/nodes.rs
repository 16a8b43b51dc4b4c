//! Walking a result. The tree is mirrored once with C strings; arrays are not copied.

use std::ffi::{CString, c_char};

use super::pointers::{In, Out, c_text};
use super::types::{BN_F64, BN_MAX_RANK, bn_array};
use crate::base::Node;

/// What a node holds.
pub type bn_kind = u32;
/// Nothing; also the kind of a NULL node.
pub const BN_NULL: bn_kind = 0;
/// True or false, which `bn_node_number` gives as 1 or 0.
pub const BN_FLAG: bn_kind = 1;
pub const BN_NUMBER: bn_kind = 2;
pub const BN_TEXT: bn_kind = 3;
pub const BN_ARRAY: bn_kind = 4;
/// An array of 0-based positions, to which a 1-based host adds 1.
pub const BN_INDEX_ARRAY: bn_kind = 5;
pub const BN_LIST: bn_kind = 6;
/// A list of maps that all have the same keys.
pub const BN_TABLE: bn_kind = 7;
pub const BN_MAP: bn_kind = 8;

/// A part of a result, valid until that result is freed.
#[derive(Default)]
pub struct bn_node {
    kind: bn_kind,
    key: CString,
    text: CString,
    number: Option<f64>,
    array: Option<ArrayPlace>,
    children: Vec<bn_node>,
}

/// Where an array's values lie. The result owns them, and never moves them.
struct ArrayPlace {
    address: usize,
    shape: Vec<usize>,
}

impl bn_node {
    pub(super) fn mirror(node: &Node) -> Self {
        let blank = |kind| Self { kind, ..Self::default() };
        match node {
            Node::Flag(flag) => Self { number: Some(f64::from(*flag)), ..blank(BN_FLAG) },
            Node::Number(number) => Self { number: Some(*number), ..blank(BN_NUMBER) },
            Node::Text(text) => Self { text: c_text(text), ..blank(BN_TEXT) },
            Node::Array { values, index } if values.ndim() <= BN_MAX_RANK => {
                let array = values.as_slice().map(|flat| ArrayPlace {
                    address: flat.as_ptr().expose_provenance(),
                    shape: values.shape().to_vec(),
                });
                Self { array, ..blank(if *index { BN_INDEX_ARRAY } else { BN_ARRAY }) }
            }
            Node::List(items) => {
                let kind = if node.records().is_some() { BN_TABLE } else { BN_LIST };
                Self { children: items.iter().map(Self::mirror).collect(), ..blank(kind) }
            }
            Node::Map(entries) => {
                let entry = |(key, value): &(String, Node)| Self {
                    key: c_text(key),
                    ..Self::mirror(value)
                };
                Self { children: entries.iter().map(entry).collect(), ..blank(BN_MAP) }
            }
            Node::Null | Node::Array { .. } => blank(BN_NULL),
        }
    }

    /// A map's entry by its key, or a list's item by its position.
    fn child(&self, step: &str) -> Option<&Self> {
        match self.kind {
            BN_MAP => self.children.iter().find(|child| child.key.as_bytes() == step.as_bytes()),
            _ => self.children.get(step.parse::<usize>().ok()?),
        }
    }
}

#[unsafe(no_mangle)]
pub extern "C" fn bn_node_kind(node: In<bn_node>) -> bn_kind {
    node.optional().map_or(BN_NULL, |node| node.kind)
}

/// The node at a path such as `metrics.auc` or `explanation.edges.0.from`; NULL if there is none.
#[unsafe(no_mangle)]
pub extern "C" fn bn_node_find(node: In<bn_node>, path: In<c_char>) -> *const bn_node {
    let (Some(start), Ok(path)) = (node.optional(), path.text("path")) else {
        return std::ptr::null();
    };
    path.split('.').try_fold(start, bn_node::child).map_or(std::ptr::null(), std::ptr::from_ref)
}

/// The number of children of a list, table or map; 0 for anything else.
#[unsafe(no_mangle)]
pub extern "C" fn bn_node_length(node: In<bn_node>) -> usize {
    node.optional().map_or(0, |node| node.children.len())
}

/// A child by its position from 0; NULL if there is none.
#[unsafe(no_mangle)]
pub extern "C" fn bn_node_child(node: In<bn_node>, position: usize) -> *const bn_node {
    node.optional()
        .and_then(|node| node.children.get(position))
        .map_or(std::ptr::null(), std::ptr::from_ref)
}

/// The key under which a node stands in its map; empty for any other.
#[unsafe(no_mangle)]
pub extern "C" fn bn_node_key(node: In<bn_node>) -> *const c_char {
    node.optional().map_or(c"".as_ptr(), |node| node.key.as_ptr())
}

/// A number or flag; NaN for anything else.
#[unsafe(no_mangle)]
pub extern "C" fn bn_node_number(node: In<bn_node>) -> f64 {
    node.optional().and_then(|node| node.number).unwrap_or(f64::NAN)
}

/// A text; empty for anything else.
#[unsafe(no_mangle)]
pub extern "C" fn bn_node_text(node: In<bn_node>) -> *const c_char {
    node.optional().map_or(c"".as_ptr(), |node| node.text.as_ptr())
}

/// Fills in a view of an array, which is always row-major `BN_F64`. False for anything else.
#[unsafe(no_mangle)]
pub extern "C" fn bn_node_array(node: In<bn_node>, array: Out<bn_array>) -> bool {
    let Some(ArrayPlace { address, shape: lengths }) =
        node.optional().and_then(|node| node.array.as_ref())
    else {
        return false;
    };
    let shape = std::array::from_fn(|axis| lengths.get(axis).copied().unwrap_or(1));
    let strides = std::array::from_fn(|axis| shape[axis + 1..].iter().product::<usize>() as isize);
    array.set(bn_array {
        data: std::ptr::with_exposed_provenance(*address),
        dtype: BN_F64,
        rank: lengths.len() as u32,
        shape,
        strides,
    });
    array.is_wanted()
}
