//! Writes MAT files that MATLAB, Octave and scipy load.

use std::io::Write;

use ndarray::ArrayViewD;

use super::v5::{CELL, CHAR, COMPRESSED, DOUBLE, MATRIX, STRUCT};
use crate::base::Node;

const SINGLE: u8 = 7;
const LOGICAL: u32 = 0x200 | 9;
/// MATLAB's longest name, and its terminator.
const NAME_ROOM: usize = 64;

fn header(out: &mut dyn Write) -> std::io::Result<()> {
    out.write_all(format!("{:<116}", "MATLAB 5.0 MAT-file, written by bnkit").as_bytes())?;
    out.write_all(b"\0\0\0\0\0\0\0\0\0\x01IM")
}

fn tag(kind: u32, length: usize) -> std::io::Result<Vec<u8>> {
    let too_large =
        |_| std::io::Error::other("a MAT variable holds at most 2 GB; write .npy instead");
    Ok([kind.to_le_bytes(), i32::try_from(length).map_err(too_large)?.to_le_bytes()].concat())
}

fn element(out: &mut Vec<u8>, kind: u32, bytes: &[u8]) -> std::io::Result<()> {
    out.extend(tag(kind, bytes.len())?);
    out.extend(bytes);
    out.resize(out.len().next_multiple_of(8), 0);
    Ok(())
}

fn head(name: &str, class: impl Into<u32>, shape: &[usize]) -> std::io::Result<Vec<u8>> {
    let mut out = Vec::new();
    element(&mut out, 6, &[class.into().to_le_bytes(), [0; 4]].concat())?;
    element(
        &mut out,
        5,
        &shape.iter().flat_map(|&length| (length as u32).to_le_bytes()).collect::<Vec<_>>(),
    )?;
    element(&mut out, 1, name.as_bytes())?;
    Ok(out)
}

/// A key as a valid name. Only the keys of options can be users' text; `at` keeps those apart.
fn identifier(key: &str, at: usize) -> String {
    let clean: String =
        key.chars().map(|c| if c.is_ascii_alphanumeric() { c } else { '_' }).take(50).collect();
    if clean == key && key.starts_with(|c: char| c.is_ascii_alphabetic()) {
        clean
    } else {
        format!("x{}_{clean}", at + 1)
    }
}

fn structs(name: &str, maps: &[&[(String, Node)]]) -> std::io::Result<Vec<u8>> {
    let mut out = head(name, STRUCT, &[maps.len(), 1])?;
    out.extend([5, 0, 4, 0, NAME_ROOM as u8, 0, 0, 0]);
    let names: String = maps[0]
        .iter()
        .enumerate()
        .map(|(at, (key, _))| format!("{:\0<NAME_ROOM$}", identifier(key, at)))
        .collect();
    element(&mut out, 1, names.as_bytes())?;
    maps.iter()
        .copied()
        .flatten()
        .try_for_each(|(_, value)| element(&mut out, MATRIX, &variable("", value)?))?;
    Ok(out)
}

fn variable(name: &str, node: &Node) -> std::io::Result<Vec<u8>> {
    let plain = |class: u32, shape: &[usize], kind, bytes: Vec<u8>| {
        let mut out = head(name, class, shape)?;
        element(&mut out, kind, &bytes).map(|()| out)
    };
    match node {
        Node::Null => plain(DOUBLE.into(), &[0, 0], 9, Vec::new()),
        Node::Flag(flag) => plain(LOGICAL, &[1, 1], 2, vec![u8::from(*flag)]),
        Node::Number(number) => plain(DOUBLE.into(), &[1, 1], 9, number.to_le_bytes().into()),
        Node::Text(text) => {
            let units: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
            plain(CHAR.into(), &[usize::from(!text.is_empty()), units.len() / 2], 17, units)
        }
        Node::Array { values, index } => {
            let shape = if values.ndim() < 2 { &[values.len(), 1] } else { values.shape() };
            let shift = f64::from(*index);
            plain(
                DOUBLE.into(),
                shape,
                9,
                values.t().iter().flat_map(|value| (value + shift).to_le_bytes()).collect(),
            )
        }
        Node::Map(entries) => structs(name, &[entries]),
        Node::List(items) => match node.records() {
            Some(maps) => structs(name, &maps),
            None => {
                let mut out = head(name, CELL, &[items.len(), 1])?;
                items
                    .iter()
                    .try_for_each(|item| element(&mut out, MATRIX, &variable("", item)?))
                    .map(|()| out)
            }
        },
    }
}

fn write_variables(out: &mut dyn Write, variables: &[(String, Node)]) -> std::io::Result<()> {
    for (at, (key, node)) in variables.iter().enumerate() {
        let body = variable(&identifier(key, at), node)?;
        let mut packer = flate2::write::ZlibEncoder::new(Vec::new(), flate2::Compression::fast());
        packer.write_all(&tag(MATRIX, body.len())?).and_then(|()| packer.write_all(&body))?;
        let packed = packer.finish()?;
        out.write_all(&tag(COMPRESSED, packed.len())?).and_then(|()| out.write_all(&packed))?;
    }
    Ok(())
}

/// Each entry of a map becomes a variable. Positions are counted from 1.
pub fn write_tree(out: &mut dyn Write, tree: &Node) -> std::io::Result<()> {
    header(out)?;
    if let Node::Map(variables) = tree { write_variables(out, variables) } else { Ok(()) }
}

/// Like `write_tree`, with one more variable: a large array, in single precision and uncompressed.
pub fn write_array(
    out: &mut dyn Write,
    tree: &Node,
    name: &str,
    values: ArrayViewD<f32>,
) -> std::io::Result<()> {
    write_tree(out, tree)?;
    let (head, length) = (head(name, SINGLE, values.shape())?, 4 * values.len());
    out.write_all(
        &[tag(MATRIX, head.len() + 8 + length.next_multiple_of(8))?, head, tag(7, length)?]
            .concat(),
    )?;
    for page in values.t().outer_iter() {
        out.write_all(&page.iter().flat_map(|value| value.to_le_bytes()).collect::<Vec<_>>())?;
    }
    out.write_all(&[0; 4][..length % 8])
}
