//! What fitting leaves behind: named arrays and notes. A model file is this, written out, so
//! every getter checks what it hands over.

use std::collections::BTreeMap;

use ndarray::{ArcArray, Array, Array1, Array2, ArrayViewD, Dimension, IxDyn};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::{Error, Result, bad_data};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct State {
    pub arrays: BTreeMap<String, ArcArray<f32, IxDyn>>,
    pub notes: BTreeMap<String, Value>,
}

impl State {
    pub fn damaged(name: &str) -> Error {
        bad_data!(
            "The model is damaged: '{name}' is missing or does not fit the rest. Copy or fit it again."
        )
    }

    pub fn with<D: Dimension>(mut self, name: &str, values: Array<f32, D>) -> Self {
        self.arrays.insert(name.into(), values.into_dyn().into_shared());
        self
    }

    pub fn noting(mut self, name: &str, value: impl Serialize) -> Self {
        self.notes.insert(name.into(), serde_json::to_value(value).expect("notes are plain data"));
        self
    }

    /// Adds another state under a prefix.
    pub fn holding(mut self, prefix: &str, inner: &State) -> Self {
        self.arrays.extend(
            inner.arrays.iter().map(|(name, values)| (format!("{prefix}.{name}"), values.clone())),
        );
        self.notes.extend(
            inner.notes.iter().map(|(name, note)| (format!("{prefix}.{name}"), note.clone())),
        );
        self
    }

    /// What was added under a prefix.
    pub fn part(&self, prefix: &str) -> State {
        fn inside<T: Clone>(map: &BTreeMap<String, T>, prefix: &str) -> BTreeMap<String, T> {
            let own = |(name, value): (&String, &T)| {
                Some((name.strip_prefix(prefix)?.strip_prefix('.')?.into(), value.clone()))
            };
            map.iter().filter_map(own).collect()
        }
        Self { arrays: inside(&self.arrays, prefix), notes: inside(&self.notes, prefix) }
    }

    pub fn array(&self, name: &str, shape: &[usize]) -> Result<ArrayViewD<'_, f32>> {
        let found = self.arrays.get(name).filter(|values| values.shape() == shape);
        found.map(|values| values.view()).ok_or_else(|| Self::damaged(name))
    }

    pub fn vector(&self, name: &str, length: usize) -> Result<Array1<f32>> {
        Ok(self.array(name, &[length])?.into_dimensionality().expect("one axis").to_owned())
    }

    pub fn matrix(&self, name: &str, rows: usize, columns: usize) -> Result<Array2<f32>> {
        Ok(self.array(name, &[rows, columns])?.into_dimensionality().expect("two axes").to_owned())
    }

    pub fn note<T: DeserializeOwned>(&self, name: &str) -> Result<T> {
        self.notes
            .get(name)
            .and_then(|note| T::deserialize(note).ok())
            .ok_or_else(|| Self::damaged(name))
    }
}
