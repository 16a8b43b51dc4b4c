//! MAT version 7.3: HDF5 with MATLAB's attributes, and dimensions in reverse.

use std::collections::HashMap;
use std::io::{Seek, SeekFrom};

use hdf5_pure::{AttrValue, DType, Dataset, Group, Object};

use crate::base::{Result, memory};
use crate::io::archive::{Archive, Class, Entry};
use crate::io::numbers::{Number, damaged, element_count, read_exactly};
use crate::io::value::{Budget, Value};

type Attributes = HashMap<String, AttrValue>;

pub fn open(mut file: std::fs::File) -> Result<Archive> {
    let source =
        hdf5_pure::ReadSeekSource::new(file.try_clone().map_err(damaged)?).map_err(damaged)?;
    let mut hdf5 = hdf5_pure::File::from_source(source).map_err(damaged)?;
    let mut variables = members(&hdf5.root())?;
    let is_old = |dataset: &Dataset| {
        matches!(
            dataset.layout(),
            Err(hdf5_pure::Error::Format(hdf5_pure::FormatError::InvalidLayoutVersion(1 | 2)))
        )
    };
    if variables
        .iter()
        .any(|(_, object)| matches!(object, Object::Dataset(dataset) if is_old(dataset)))
    {
        let length = file
            .seek(SeekFrom::End(0))
            .and_then(|length| file.rewind().map(|()| length))
            .map_err(damaged)?;
        hdf5 = hdf5_pure::File::from_bytes(with_newer_layouts(read_exactly(
            &mut file,
            length as usize,
        )?))
        .map_err(damaged)?;
        variables = members(&hdf5.root())?;
    }
    variables.retain(|(name, _)| !name.starts_with('#'));
    let describe = |(name, object): &(String, Object)| {
        let (class, shape) = classify(object).unwrap_or((Class::Other, Vec::new()));
        Entry { name: name.clone(), shape, class }
    };
    let entries = variables.iter().map(describe).collect();
    let reader = move |variable: usize, _| {
        let _stays_open = &hdf5;
        value(&variables[variable].1, 0, &mut Budget::default())
    };
    Ok(Archive { entries, reader: Box::new(reader) })
}

/// MATLAB 7.3 and 7.4 wrote an older "data layout" message than hdf5-pure reads. Its sixteen fixed
/// bytes are found and rewritten in place as version 3, which is shorter.
fn with_newer_layouts(mut bytes: Vec<u8>) -> Vec<u8> {
    for start in (0..bytes.len()).step_by(8) {
        let Some(
            &[8, 0, size, 0, _, 0, 0, 0, 1 | 2, rank @ 1..=33, class @ (1 | 2), 0, 0, 0, 0, 0],
        ) = bytes.get(start..start + 16)
        else {
            continue;
        };
        let length = (16 + 4 * usize::from(rank)).next_multiple_of(8);
        let Some(message) =
            bytes.get_mut(start + 8..start + 8 + length).filter(|_| length == usize::from(size))
        else {
            continue;
        };
        let (address, lengths) = message[8..16 + 4 * usize::from(rank)].split_at(8);
        let total =
            lengths.as_chunks().0.iter().fold(1_u64, |total, &length| {
                total.saturating_mul(u32::from_le_bytes(length).into())
            });
        let newer = if class == 1 {
            [&[3, 1], address, &total.to_le_bytes()].concat()
        } else {
            [&[3, 2, rank], address, lengths].concat()
        };
        message.fill(0);
        message[..newer.len()].copy_from_slice(&newer);
    }
    bytes
}

fn members(group: &Group) -> Result<Vec<(String, Object)>> {
    let (datasets, groups) = (group.datasets().map_err(damaged)?, group.groups().map_err(damaged)?);
    let datasets = datasets
        .into_iter()
        .filter_map(|name| Some((Object::Dataset(Box::new(group.dataset(&name).ok()?)), name)));
    let groups =
        groups.into_iter().filter_map(|name| Some((Object::Group(group.group(&name).ok()?), name)));
    Ok(datasets.chain(groups).map(|(object, name)| (name, object)).collect())
}

fn attributes(object: &Object) -> Result<Attributes> {
    match object {
        Object::Dataset(dataset) => dataset.attrs().map_err(damaged),
        Object::Group(group) => group.attrs().map_err(damaged),
        _ => Err(damaged("an object is of no known kind")),
    }
}

/// The shape in MATLAB's order.
fn stored_shape(dataset: &Dataset) -> Result<Vec<usize>> {
    Ok(dataset.shape().map_err(damaged)?.iter().rev().map(|&length| length as usize).collect())
}

fn classify(object: &Object) -> Result<(Class, Vec<usize>)> {
    let attributes = attributes(object)?;
    let class = match attributes.get("MATLAB_class").and_then(AttrValue::as_str).unwrap_or("double")
    {
        _ if attributes.contains_key("MATLAB_object_decode") => Class::Other,
        "cell" => Class::Cell,
        "struct" => Class::Struct,
        "char" => Class::Text,
        "double" | "single" | "logical" | "canonical empty" => Class::Numbers,
        name if name.starts_with("int") || name.starts_with("uint") => Class::Numbers,
        _ => Class::Other,
    };
    let shape = match object {
        // An empty array stores its shape in place of its values.
        Object::Dataset(dataset) if attributes.contains_key("MATLAB_empty") => {
            let shape: Vec<usize> =
                parts(dataset)?.0.iter().take(32).map(|&length| length as usize).collect();
            if shape.contains(&0) || class == Class::Struct { shape } else { vec![0, 0] }
        }
        Object::Dataset(dataset) => stored_shape(dataset)?,
        Object::Group(group) => match attributes.get("MATLAB_sparse").and_then(AttrValue::as_u64) {
            Some(rows) => vec![
                rows as usize,
                element_count(&stored_shape(&group.dataset("jc").map_err(damaged)?)?)?
                    .saturating_sub(1),
            ],
            None => vec![1, 1],
        },
        _ => Vec::new(),
    };
    Ok((class, shape))
}

fn require_room(dataset: &Dataset, bytes_each: f64) -> Result<()> {
    let chunk = dataset
        .chunk_shape()
        .map_err(damaged)?
        .map_or(0.0, |shape| shape.iter().map(|&length| length as f64).product());
    memory::require(
        bytes_each * (element_count(&stored_shape(dataset)?)? as f64 + chunk),
        "An array in this file",
    )
}

/// The real values, and the imaginary ones if there are any.
fn parts(dataset: &Dataset) -> Result<(Vec<f64>, Option<Vec<f64>>)> {
    require_room(dataset, 24.0)?;
    let number = match dataset.dtype().map_err(damaged)? {
        DType::Compound(fields)
            if fields.len() == 2 && fields.iter().all(|field| field.1 == DType::F64) =>
        {
            Number::Float(8)
        }
        DType::Compound(fields)
            if fields.len() == 2 && fields.iter().all(|field| field.1 == DType::F32) =>
        {
            Number::Float(4)
        }
        DType::F64
        | DType::F32
        | DType::I8
        | DType::I16
        | DType::I32
        | DType::I64
        | DType::U8
        | DType::U16
        | DType::U32
        | DType::U64 => {
            return Ok((dataset.read_f64().map_err(damaged)?, None));
        }
        other => return Err(damaged(format!("numbers are stored as {other}"))),
    };
    let pairs = number.decode(&dataset.read_raw().map_err(damaged)?, false)?;
    let (real, imaginary) =
        pairs.as_chunks().0.iter().map(|&[real, imaginary]| (real, imaginary)).unzip();
    Ok((real, Some(imaginary)))
}

fn referenced(dataset: &Dataset, depth: usize, budget: &mut Budget) -> Result<Vec<Value>> {
    require_room(dataset, 2000.0)?;
    dataset
        .dereference()
        .map_err(damaged)?
        .iter()
        .map(|object| value(object, depth + 1, budget))
        .collect()
}

fn value(object: &Object, depth: usize, budget: &mut Budget) -> Result<Value> {
    budget.spend(depth)?;
    let (class, shape) = classify(object)?;
    let empty = element_count(&shape)? == 0;
    match (class, object) {
        (Class::Numbers, _) if empty => Value::numeric(&shape, Vec::new(), None),
        (Class::Text, _) if empty => Ok(Value::Text(Vec::new())),
        (Class::Cell, _) if empty => Ok(Value::Cell(shape, Vec::new())),
        (Class::Numbers, Object::Dataset(dataset)) => {
            parts(dataset).and_then(|(real, imaginary)| Value::numeric(&shape, real, imaginary))
        }
        (Class::Numbers, Object::Group(group)) => {
            let part = |name| {
                group.dataset(name).map_or(Ok((Vec::new(), None)), |dataset| parts(&dataset))
            };
            let (real, imaginary) = part("data")?;
            Value::sparse(
                [shape[0], shape[1]],
                &part("ir")?.0,
                &part("jc")?.0,
                &real,
                imaginary.as_deref(),
            )
        }
        (Class::Text, Object::Dataset(dataset)) => Value::characters(&shape, &parts(dataset)?.0),
        (Class::Cell, Object::Dataset(dataset)) => {
            Ok(Value::Cell(shape, referenced(dataset, depth, budget)?))
        }
        (Class::Struct, Object::Dataset(_)) => Ok(Value::Struct(shape, Vec::new(), Vec::new())),
        (Class::Struct, Object::Group(group)) => structure(group, depth, budget),
        _ => Ok(Value::Other),
    }
}

/// In a struct array each field is an array of references that has no class of its own.
fn structure(group: &Group, depth: usize, budget: &mut Budget) -> Result<Value> {
    let (mut shape, mut names, mut columns) = (vec![1, 1], Vec::new(), Vec::new());
    for (name, member) in members(group)? {
        names.push(name);
        columns.push(match &member {
            Object::Dataset(dataset) if !attributes(&member)?.contains_key("MATLAB_class") => {
                shape = stored_shape(dataset)?;
                referenced(dataset, depth, budget)?.into_iter()
            }
            _ => vec![value(&member, depth + 1, budget)?].into_iter(),
        });
    }
    let count = element_count(&shape)?;
    if columns.iter().any(|column| column.len() != count) {
        return Err(damaged("a struct's fields differ in length"));
    }
    let values =
        (0..count * names.len()).filter_map(|at| columns[at % names.len()].next()).collect();
    Ok(Value::Struct(shape, names, values))
}
