//! Types for those fields of a result that serde would otherwise not write as plain arrays.

use std::ops::Deref;

use ndarray::{Array, ArrayRef, Dimension, Ix2, IxDyn};
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Value;

use super::json::Lists;
use super::node::Node;

/// An array with several axes. For one axis a `Vec` serves.
#[derive(Clone, Debug, PartialEq)]
pub struct Numbers<D: Dimension = IxDyn>(pub Array<f64, D>);

pub type Matrix = Numbers<Ix2>;

impl<D: Dimension> Numbers<D> {
    /// From nested lists of numbers, if they are rectangular, not empty and of the right depth.
    pub fn from_json(value: &Value) -> Option<Self> {
        Self::deserialize(value).ok()
    }
}

impl<D: Dimension> Deref for Numbers<D> {
    type Target = ArrayRef<f64, D>;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl<D: Dimension> From<Array<f64, D>> for Numbers<D> {
    fn from(values: Array<f64, D>) -> Self {
        Self(values)
    }
}

impl<D: Dimension> Serialize for Numbers<D> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        Lists(self.0.view().into_dyn(), std::convert::identity).serialize(out)
    }
}

impl<'de, D: Dimension> Deserialize<'de> for Numbers<D> {
    fn deserialize<I: Deserializer<'de>>(input: I) -> Result<Self, I::Error> {
        match Node::deserialize(input)? {
            Node::Array { values, .. } => {
                values.into_dimensionality().map(Self).map_err(I::Error::custom)
            }
            _ => Err(I::Error::custom("expected an array of numbers")),
        }
    }
}

/// Flags that hosts get as an array of 0s and 1s.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(from = "Vec<u8>", into = "Vec<u8>")]
pub struct Flags(Vec<bool>);

impl Flags {
    /// The positions of the flags that are set.
    pub fn positions(&self) -> Vec<usize> {
        (0..self.len()).filter(|&position| self[position]).collect()
    }
}

impl Deref for Flags {
    type Target = [bool];

    fn deref(&self) -> &[bool] {
        &self.0
    }
}

impl FromIterator<bool> for Flags {
    fn from_iter<I: IntoIterator<Item = bool>>(flags: I) -> Self {
        Self(flags.into_iter().collect())
    }
}

impl From<Vec<u8>> for Flags {
    fn from(digits: Vec<u8>) -> Self {
        digits.into_iter().map(|digit| digit == 1).collect()
    }
}

impl From<Flags> for Vec<u8> {
    fn from(flags: Flags) -> Self {
        flags.iter().map(|&flag| u8::from(flag)).collect()
    }
}
