//! MAT version 7.3: HDF5 with MATLAB's attributes, and dimensions in reverse.

use std::collections::HashMap;
use std::fs::File;
use std::io::{Seek, SeekFrom};

use hdf5_pure::{AttrValue, DType, Dataset, FormatError, Group, Object};

use crate::base::{Result, memory};
use crate::io::contents::{Class, Contents, Entry};
use crate::io::numbers::{Number, damaged, element_count, read_exactly};
use crate::io::value::{Budget, Value};

/// HDF5's own limit.
const MOST_AXES: usize = 32;
/// The memory that reading takes for each element: a number in up to three copies, or the object
/// that a reference points at.
const BYTES_PER_NUMBER: f64 = 24.0;
const BYTES_PER_REFERENCE: f64 = 2000.0;

/// A dataset or group inside a group: a variable, or a struct's field.
struct Member {
    name: String,
    object: Object,
}

pub fn open(file: File) -> Result<Contents> {
    let source =
        hdf5_pure::ReadSeekSource::new(file.try_clone().map_err(damaged)?).map_err(damaged)?;
    let mut hdf5 = hdf5_pure::File::from_source(source).map_err(damaged)?;
    let mut variables = members(&hdf5.root())?;
    if variables.iter().any(|variable| has_old_layout(&variable.object)) {
        hdf5 = open_with_newer_layouts(file)?;
        variables = members(&hdf5.root())?;
    }
    // `#refs#` and `#subsystem#` hold what the variables refer to.
    variables.retain(|variable| !variable.name.starts_with('#'));
    let entry = |Member { name, object }: &Member| match describe(object) {
        Ok((class, shape)) => Entry { name: name.clone(), shape, class },
        Err(_) => Entry::unreadable(name),
    };
    let entries = variables.iter().map(entry).collect();
    let reader = move |index: usize, _| {
        let _stays_open = &hdf5;
        read_value(&variables[index].object, 0, &mut Budget::default())
    };
    Ok(Contents { entries, reader: Box::new(reader) })
}

/// MATLAB 7.3 and 7.4 wrote an older "data layout" message than hdf5-pure reads.
fn has_old_layout(object: &Object) -> bool {
    let Object::Dataset(dataset) = object else { return false };
    matches!(
        dataset.layout(),
        Err(hdf5_pure::Error::Format(FormatError::InvalidLayoutVersion(1 | 2)))
    )
}

/// Opens a copy in memory, in which every old layout message is rewritten.
fn open_with_newer_layouts(mut file: File) -> Result<hdf5_pure::File> {
    let length = file.seek(SeekFrom::End(0)).map_err(damaged)?;
    file.rewind().map_err(damaged)?;
    let mut bytes = read_exactly(&mut file, length as usize)?;
    // Messages start at multiples of eight bytes.
    for start in (0..bytes.len()).step_by(8) {
        upgrade_layout(&mut bytes[start..]);
    }
    hdf5_pure::File::from_bytes(bytes).map_err(damaged)
}

/// If `bytes` start with a layout message of version 1 or 2, rewrites it in place as version 3,
/// which is shorter. See "The Data Layout Message" in HDF5's file format specification.
fn upgrade_layout(bytes: &mut [u8]) {
    const LAYOUT_MESSAGE: u8 = 8;
    const CONTIGUOUS: u8 = 1;
    const CHUNKED: u8 = 2;
    const NEW_VERSION: u8 = 3;
    // Every message starts with its type, size and flags.
    let [LAYOUT_MESSAGE, 0, size, 0, _, 0, 0, 0, ref mut rest @ ..] = *bytes else { return };
    // Then come the version, the rank and the storage; an address; and a length for each axis.
    let [1 | 2, rank @ 1..=33, storage @ (CONTIGUOUS | CHUNKED), 0, 0, 0, 0, 0, ..] = *rest else {
        return;
    };
    let size = usize::from(size);
    let end = 16 + 4 * usize::from(rank);
    if size != end.next_multiple_of(8) || size > rest.len() {
        return;
    }
    let address = &rest[8..16];
    let lengths = &rest[16..end];
    let newer = if storage == CONTIGUOUS {
        let (lengths, _) = lengths.as_chunks();
        let lengths = lengths.iter().map(|&length| u64::from(u32::from_le_bytes(length)));
        let total_bytes = lengths.fold(1, u64::saturating_mul);
        [&[NEW_VERSION, CONTIGUOUS], address, &total_bytes.to_le_bytes()].concat()
    } else {
        [&[NEW_VERSION, CHUNKED, rank], address, lengths].concat()
    };
    rest[..size].fill(0);
    rest[..newer.len()].copy_from_slice(&newer);
}

/// A group's datasets and then its groups, without any that cannot be opened.
fn members(group: &Group) -> Result<Vec<Member>> {
    let mut members = Vec::new();
    for name in group.datasets().map_err(damaged)? {
        if let Ok(dataset) = group.dataset(&name) {
            members.push(Member { name, object: Object::Dataset(Box::new(dataset)) });
        }
    }
    for name in group.groups().map_err(damaged)? {
        if let Ok(inner) = group.group(&name) {
            members.push(Member { name, object: Object::Group(inner) });
        }
    }
    Ok(members)
}

fn attributes(object: &Object) -> Result<HashMap<String, AttrValue>> {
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

/// An object's class and shape, as MATLAB sees them.
fn describe(object: &Object) -> Result<(Class, Vec<usize>)> {
    let attributes = attributes(object)?;
    let class_name = attributes.get("MATLAB_class").and_then(AttrValue::as_str);
    let class = match class_name.unwrap_or("double") {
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
            let lengths = read_numbers(dataset)?.real.into_iter().take(MOST_AXES);
            let shape: Vec<usize> = lengths.map(|length| length as usize).collect();
            if shape.contains(&0) || class == Class::Struct { shape } else { vec![0, 0] }
        }
        Object::Dataset(dataset) => stored_shape(dataset)?,
        Object::Group(group) => match attributes.get("MATLAB_sparse").and_then(AttrValue::as_u64) {
            Some(row_count) => {
                let starts = group.dataset("jc").map_err(damaged)?;
                let column_count = element_count(&stored_shape(&starts)?)?.saturating_sub(1);
                vec![row_count as usize, column_count]
            }
            None => vec![1, 1],
        },
        _ => Vec::new(),
    };
    Ok((class, shape))
}

/// Fails unless there is memory for a dataset's elements, and for one chunk of them besides.
fn require_memory(dataset: &Dataset, bytes_each: f64) -> Result<()> {
    let chunk_shape = dataset.chunk_shape().map_err(damaged)?;
    let chunk_size: f64 =
        chunk_shape.map_or(0.0, |shape| shape.iter().map(|&length| length as f64).product());
    let count = element_count(&stored_shape(dataset)?)?;
    memory::require(bytes_each * (count as f64 + chunk_size), "An array in this file")
}

#[derive(Default)]
struct Numbers {
    real: Vec<f64>,
    imaginary: Option<Vec<f64>>,
}

fn read_numbers(dataset: &Dataset) -> Result<Numbers> {
    use DType::{Compound, F32, F64, I8, I16, I32, I64, U8, U16, U32, U64};
    require_memory(dataset, BYTES_PER_NUMBER)?;
    let complex_part = match dataset.dtype().map_err(damaged)? {
        F64 | F32 | I8 | I16 | I32 | I64 | U8 | U16 | U32 | U64 => {
            return Ok(Numbers { real: dataset.read_f64().map_err(damaged)?, imaginary: None });
        }
        Compound(fields) if matches!(fields[..], [(_, F64), (_, F64)]) => Number::Float(8),
        Compound(fields) if matches!(fields[..], [(_, F32), (_, F32)]) => Number::Float(4),
        other => return Err(damaged(format!("numbers are stored as {other}"))),
    };
    let big_endian = false;
    let parts = complex_part.decode(&dataset.read_raw().map_err(damaged)?, big_endian)?;
    let (pairs, _) = parts.as_chunks();
    let (real, imaginary) = pairs.iter().map(|&[real, imaginary]| (real, imaginary)).unzip();
    Ok(Numbers { real, imaginary: Some(imaginary) })
}

fn read_value(object: &Object, depth: usize, budget: &mut Budget) -> Result<Value> {
    budget.spend(depth)?;
    let (class, shape) = describe(object)?;
    let empty = element_count(&shape)? == 0;
    match (class, object) {
        (Class::Numbers, _) if empty => Value::numeric(&shape, Vec::new(), None),
        (Class::Text, _) if empty => Ok(Value::Text(Vec::new())),
        (Class::Cell, _) if empty => Ok(Value::Cell(shape, Vec::new())),
        (Class::Numbers, Object::Dataset(dataset)) => {
            let Numbers { real, imaginary } = read_numbers(dataset)?;
            Value::numeric(&shape, real, imaginary)
        }
        (Class::Numbers, Object::Group(group)) => read_sparse(group, [shape[0], shape[1]]),
        (Class::Text, Object::Dataset(dataset)) => {
            Value::characters(&shape, &read_numbers(dataset)?.real)
        }
        (Class::Cell, Object::Dataset(dataset)) => {
            Ok(Value::Cell(shape, read_referenced(dataset, depth, budget)?))
        }
        (Class::Struct, Object::Dataset(_)) => Ok(Value::Struct(shape, Vec::new(), Vec::new())),
        (Class::Struct, Object::Group(group)) => read_struct(group, depth, budget),
        _ => Ok(Value::Other),
    }
}

fn read_sparse(group: &Group, shape: [usize; 2]) -> Result<Value> {
    // `ir` has each value's row, and `jc` where each column starts. An array of zeros has no
    // `data` and no `ir`.
    let read = |name: &str| match group.dataset(name) {
        Ok(dataset) => read_numbers(&dataset),
        Err(_) => Ok(Numbers::default()),
    };
    let values = read("data")?;
    let rows = read("ir")?.real;
    let starts = read("jc")?.real;
    Value::sparse(shape, &rows, &starts, &values.real, values.imaginary.as_deref())
}

/// The values that a dataset of references points at.
fn read_referenced(dataset: &Dataset, depth: usize, budget: &mut Budget) -> Result<Vec<Value>> {
    require_memory(dataset, BYTES_PER_REFERENCE)?;
    let objects = dataset.dereference().map_err(damaged)?;
    objects.iter().map(|object| read_value(object, depth + 1, budget)).collect()
}

fn read_struct(group: &Group, depth: usize, budget: &mut Budget) -> Result<Value> {
    let mut shape = vec![1, 1];
    let mut names = Vec::new();
    let mut fields = Vec::new();
    for Member { name, object } in members(group)? {
        let field = match &object {
            // In a struct array each field is an array of references that has no class of its own.
            Object::Dataset(dataset) if !attributes(&object)?.contains_key("MATLAB_class") => {
                shape = stored_shape(dataset)?;
                read_referenced(dataset, depth, budget)?
            }
            _ => vec![read_value(&object, depth + 1, budget)?],
        };
        names.push(name);
        fields.push(field.into_iter());
    }
    let count = element_count(&shape)?;
    if fields.iter().any(|field| field.len() != count) {
        return Err(damaged("a struct's fields differ in length"));
    }
    let mut values = Vec::new();
    for _ in 0..count {
        values.extend(fields.iter_mut().filter_map(Iterator::next));
    }
    Ok(Value::Struct(shape, names, values))
}
