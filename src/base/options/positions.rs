//! Options that list numbers, such as regions.

use std::collections::HashSet;
use std::ops::Range;

use serde_json::Value;

use super::declaration::scalar_text;
use crate::base::{Result, bad_usage};

/// Reads numbers from 1 to `most`, written as `1-116`, `1:116`, `3,5,7-9` or a JSON list, as
/// positions from 0. `name` is the option's, for the error.
pub fn positions(name: &str, value: &Value, most: usize) -> Result<Vec<usize>> {
    distinct_positions(value, most).ok_or_else(|| {
        bad_usage!(
            "Option '{name}' must list different numbers from 1 to {most}, such as 1-10 or 2,5."
        )
    })
}

/// None if the list is empty or malformed, or has a number twice or out of range.
fn distinct_positions(value: &Value, most: usize) -> Option<Vec<usize>> {
    let items = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
    let mut positions = Vec::new();
    for item in items {
        for part in scalar_text(item)?.split(',') {
            positions.extend(range(part, most)?);
            if positions.len() > most {
                return None;
            }
        }
    }
    let distinct: HashSet<_> = positions.iter().collect();
    (!positions.is_empty() && distinct.len() == positions.len()).then_some(positions)
}

/// The positions that `7` or `7-9` stands for.
fn range(text: &str, most: usize) -> Option<Range<usize>> {
    let (first, last) = text.split_once(['-', ':']).unwrap_or((text, text));
    let first: usize = first.trim().parse().ok()?;
    let last: usize = last.trim().parse().ok()?;
    (0 < first && first <= last && last <= most).then(|| first - 1..last)
}
