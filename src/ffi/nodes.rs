//! Walking a result. The tree is mirrored once with C strings; arrays are not copied.

use std::ffi::{CString, c_char};

use super::boundary::{BN_F64, BN_MAX_RANK, In, Out, bn_array};
use super::handles::c_text;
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
    /// The address of the values, which the result owns and never moves, and their shape.
    array: Option<(usize, Vec<usize>)>,
    children: Vec<bn_node>,
}

impl bn_node {
    pub(super) fn mirror(node: &Node) -> Self {
        let of = |kind| Self { kind, ..Self::default() };
        match node {
            Node::Flag(flag) => Self { number: Some(f64::from(*flag)), ..of(BN_FLAG) },
            Node::Number(number) => Self { number: Some(*number), ..of(BN_NUMBER) },
            Node::Text(text) => Self { text: c_text(text), ..of(BN_TEXT) },
            Node::Array { values, index } if values.ndim() <= BN_MAX_RANK => {
                let array = values
                    .as_slice()
                    .map(|flat| (flat.as_ptr().expose_provenance(), values.shape().to_vec()));
                Self { array, ..of(if *index { BN_INDEX_ARRAY } else { BN_ARRAY }) }
            }
            Node::List(items) => Self {
                children: items.iter().map(Self::mirror).collect(),
                ..of(if node.records().is_some() { BN_TABLE } else { BN_LIST })
            },
            Node::Map(entries) => Self {
                children: entries
                    .iter()
                    .map(|(key, value)| Self { key: c_text(key), ..Self::mirror(value) })
                    .collect(),
                ..of(BN_MAP)
            },
            Node::Null | Node::Array { .. } => of(BN_NULL),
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
    let found = node.optional().zip(path.text("path").ok()).and_then(|(start, path)| {
        path.split('.').try_fold(start, |node, step| match node.kind {
            BN_MAP => node.children.iter().find(|child| child.key.as_bytes() == step.as_bytes()),
            _ => node.children.get(step.parse::<usize>().ok()?),
        })
    });
    found.map_or(std::ptr::null(), std::ptr::from_ref)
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
    let Some((address, lengths)) = node.optional().and_then(|node| node.array.as_ref()) else {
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
