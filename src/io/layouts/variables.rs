//! Which variable of a MAT or NumPy file is the data, and its numbers.

use ndarray::{ArrayD, Axis};

use crate::base::{Result, bad_data, list};
use crate::cohort::column::{ID_NAMES, normalised};
use crate::io::archive::{Archive, Class, Entry};
use crate::io::value::Value;

pub fn holds_ids(entry: &Entry) -> bool {
    ID_NAMES.contains(&normalised(&entry.name).as_str())
}

/// The `chosen` name, or else that of the one variable that can be data. Matrices and stacks come
/// first, then cell arrays, then vectors.
pub fn data_name(archive: &Archive, chosen: Option<&str>) -> Result<String> {
    if let Some(name) = chosen {
        return Ok(name.into());
    }
    let entries = &archive.entries;
    let long_axes = |entry: &Entry| entry.shape.iter().filter(|&&length| length > 1).count();
    let mut candidates: Vec<&Entry> = entries
        .iter()
        .filter(|entry| entry.class == Class::Numbers && long_axes(entry) >= 2)
        .collect();
    for class in [Class::Cell, Class::Numbers] {
        if candidates.is_empty() {
            candidates =
                entries.iter().filter(|entry| entry.class == class && !holds_ids(entry)).collect();
        }
    }
    match candidates[..] {
        [only] => Ok(only.name.clone()),
        [] => Err(bad_data!(
            "No array of numbers was found among: {}. Name one with 'variable', a struct's field \
             as name.field.",
            list(entries)
        )),
        _ => Err(bad_data!(
            "There are several arrays: {}. Choose one with 'variable'.",
            list(candidates)
        )),
    }
}

/// The real numbers of the variable `name`, or an error that says what to choose instead.
pub fn numbers(value: Value, name: &str) -> Result<ArrayD<f64>> {
    match value {
        Value::Numbers(values) if !values.is_empty() => Ok(values),
        Value::Struct(_, fields, _) => Err(bad_data!(
            "'{name}' is a struct. Set 'variable' to {name}.FIELD with one of: {}.",
            list(fields)
        )),
        _ => {
            Err(bad_data!("'{name}' holds no real numbers. Choose another array with 'variable'."))
        }
    }
}

pub fn read_numbers(archive: &mut Archive, name: &str) -> Result<ArrayD<f64>> {
    numbers(archive.read(name)?, name)
}

/// An array without its axes of length one; at least one axis stays.
pub fn squeezed(mut values: ArrayD<f64>) -> ArrayD<f64> {
    while values.ndim() > 1
        && let Some(axis) = values.shape().iter().position(|&length| length == 1)
    {
        values = values.remove_axis(Axis(axis));
    }
    values
}
