//! Writes MAT files that MATLAB, Octave and scipy load.

use std::io::{self, Write};

use flate2::Compression;
use flate2::write::ZlibEncoder;
use ndarray::ArrayViewD;

use super::codes::{TAG_BYTES, class, flag, kind};
use crate::base::Node;

/// MATLAB's longest name, and its terminator.
const FIELD_NAME_BYTES: usize = 64;
/// How much of a key is kept, so that a name with a numbered prefix still fits.
const LONGEST_KEY: usize = 50;

/// Each entry of the tree's top map becomes a variable. Arrays of positions, which count from 0 in
/// the tree, are written counting from 1.
pub fn write_tree(out: &mut dyn Write, tree: &Node) -> io::Result<()> {
    // 116 bytes of text, no offset of subsystem data, version 0x0100, and little-endian order.
    out.write_all(format!("{:<116}", "MATLAB 5.0 MAT-file, written by bnkit").as_bytes())?;
    out.write_all(b"\0\0\0\0\0\0\0\0\0\x01IM")?;
    let Node::Map(variables) = tree else { return Ok(()) };
    for (position, (key, node)) in variables.iter().enumerate() {
        let contents = array(&identifier(key, position), node)?;
        let mut encoder = ZlibEncoder::new(Vec::new(), Compression::fast());
        encoder.write_all(&tag(kind::MATRIX, contents.len())?)?;
        encoder.write_all(&contents)?;
        let compressed = encoder.finish()?;
        out.write_all(&tag(kind::COMPRESSED, compressed.len())?)?;
        out.write_all(&compressed)?;
    }
    Ok(())
}

/// Like `write_tree`, with one more variable: a large array, in single precision and uncompressed.
pub fn write_array(
    out: &mut dyn Write,
    tree: &Node,
    name: &str,
    values: ArrayViewD<f32>,
) -> io::Result<()> {
    write_tree(out, tree)?;
    let head = head(name, class::SINGLE, values.shape())?;
    let length = size_of::<f32>() * values.len();
    let padded_length = length.next_multiple_of(TAG_BYTES);
    out.write_all(&tag(kind::MATRIX, head.len() + TAG_BYTES + padded_length)?)?;
    out.write_all(&head)?;
    out.write_all(&tag(kind::SINGLE, length)?)?;
    // Transposed, the values come in MATLAB's column-major order.
    for page in values.t().outer_iter() {
        out.write_all(&page.iter().flat_map(|value| value.to_le_bytes()).collect::<Vec<_>>())?;
    }
    out.write_all(&[0; TAG_BYTES][..padded_length - length])
}

/// A key as a valid name. Only the keys of options can be users' text; `position` keeps those
/// apart.
fn identifier(key: &str, position: usize) -> String {
    let valid = |c: char| if c.is_ascii_alphanumeric() { c } else { '_' };
    let clean: String = key.chars().map(valid).take(LONGEST_KEY).collect();
    if clean == key && key.starts_with(|c: char| c.is_ascii_alphabetic()) {
        clean
    } else {
        format!("x{}_{clean}", position + 1)
    }
}

fn tag(kind: u32, length: usize) -> io::Result<Vec<u8>> {
    let length = i32::try_from(length)
        .map_err(|_| io::Error::other("a MAT variable holds at most 2 GB; write .npy instead"))?;
    Ok([kind.to_le_bytes(), length.to_le_bytes()].concat())
}

fn push_element(out: &mut Vec<u8>, kind: u32, bytes: &[u8]) -> io::Result<()> {
    out.extend(tag(kind, bytes.len())?);
    out.extend(bytes);
    out.resize(out.len().next_multiple_of(TAG_BYTES), 0);
    Ok(())
}

/// The first three elements of an array: its flags, which hold its class, its shape and its name.
fn head(name: &str, flags: u32, shape: &[usize]) -> io::Result<Vec<u8>> {
    let shape: Vec<u8> = shape.iter().flat_map(|&length| (length as u32).to_le_bytes()).collect();
    let mut out = Vec::new();
    push_element(&mut out, kind::UINT32, &[flags.to_le_bytes(), [0; 4]].concat())?;
    push_element(&mut out, kind::INT32, &shape)?;
    push_element(&mut out, kind::INT8, name.as_bytes())?;
    Ok(out)
}

/// A node as the contents of a `MATRIX` element. Only a variable has a name.
fn array(name: &str, node: &Node) -> io::Result<Vec<u8>> {
    let plain = |flags: u32, shape: &[usize], kind: u32, bytes: &[u8]| {
        let mut out = head(name, flags, shape)?;
        push_element(&mut out, kind, bytes)?;
        Ok(out)
    };
    match node {
        Node::Null => plain(class::DOUBLE, &[0, 0], kind::DOUBLE, &[]),
        Node::Flag(value) => {
            plain(class::UINT8 | flag::LOGICAL, &[1, 1], kind::UINT8, &[u8::from(*value)])
        }
        Node::Number(number) => plain(class::DOUBLE, &[1, 1], kind::DOUBLE, &number.to_le_bytes()),
        Node::Text(text) => {
            let bytes: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
            let shape = if text.is_empty() { [0, 0] } else { [1, bytes.len() / 2] };
            plain(class::CHAR, &shape, kind::UTF16, &bytes)
        }
        Node::Array { values, index: holds_positions } => {
            let shape = if values.ndim() < 2 { &[values.len(), 1] } else { values.shape() };
            let shift = if *holds_positions { 1.0 } else { 0.0 };
            let bytes: Vec<u8> =
                values.t().iter().flat_map(|value| (value + shift).to_le_bytes()).collect();
            plain(class::DOUBLE, shape, kind::DOUBLE, &bytes)
        }
        Node::Map(entries) => struct_array(name, &[entries]),
        Node::List(items) => match node.records() {
            Some(records) => struct_array(name, &records),
            None => cell_array(name, items),
        },
    }
}

fn cell_array(name: &str, items: &[Node]) -> io::Result<Vec<u8>> {
    let mut out = head(name, class::CELL, &[items.len(), 1])?;
    for item in items {
        push_element(&mut out, kind::MATRIX, &array("", item)?)?;
    }
    Ok(out)
}

/// One struct for each record. All have the keys of the first.
fn struct_array(name: &str, records: &[&[(String, Node)]]) -> io::Result<Vec<u8>> {
    let mut out = head(name, class::STRUCT, &[records.len(), 1])?;
    // The width of the field names, as a small element: its length, 4, stands beside its kind.
    out.extend((4 << 16 | kind::INT32).to_le_bytes());
    out.extend((FIELD_NAME_BYTES as u32).to_le_bytes());
    let mut names = String::new();
    for (position, (key, _)) in records[0].iter().enumerate() {
        names += &format!("{:\0<FIELD_NAME_BYTES$}", identifier(key, position));
    }
    push_element(&mut out, kind::INT8, names.as_bytes())?;
    for (_, value) in records.iter().copied().flatten() {
        push_element(&mut out, kind::MATRIX, &array("", value)?)?;
    }
    Ok(out)
}
