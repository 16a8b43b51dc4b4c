//! How the structs that fitting leaves behind are laid out in a model file.
//!
//! A file holds arrays and JSON notes under dotted paths, such as `features.0.removal.slopes`. The
//! steps of a path are the names of fields, so renaming a field changes the format. A note is a
//! field that is stored as JSON, and a part is one that is an array or holds some.

use std::collections::BTreeMap;
use std::sync::Arc;

use ndarray::{ArcArray, Array, ArrayRef, Dimension, IxDyn};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::{Error, Result, bad_data};

/// Arrays whose names are known only when a model runs, such as a network's parameters.
pub type NamedArrays = BTreeMap<String, ArcArray<f32, IxDyn>>;

/// The contents of a model file, or of the part of one that belongs to an inner model.
#[derive(Clone, Debug, Default)]
pub struct Entries {
    pub arrays: NamedArrays,
    pub notes: BTreeMap<String, Value>,
}

/// Something that has a place in a model file. For a struct, [`stored_fields`] writes this.
pub trait Stored: Sized {
    fn store(&self, path: &str, entries: &mut Entries);

    fn restore(path: &str, entries: &Entries) -> Result<Self>;
}

pub fn damaged(part: &str) -> Error {
    bad_data!(
        "The model is damaged: '{part}' is missing or does not fit the rest. Copy or fit it again."
    )
}

/// Fails unless an array, which may come from a file, has the shape that its use needs.
pub fn check_shape<D: Dimension>(
    part: &str,
    array: &ArrayRef<f32, D>,
    shape: &[usize],
) -> Result<()> {
    if array.shape() == shape { Ok(()) } else { Err(damaged(part)) }
}

/// The path of a field or an item of what lies at `path`.
pub fn below(path: &str, step: impl std::fmt::Display) -> String {
    if path.is_empty() { step.to_string() } else { format!("{path}.{step}") }
}

/// The entries that lie below a path, under what follows that path.
fn entries_below<'a, T>(
    path: &str,
    entries: &'a BTreeMap<String, T>,
) -> impl Iterator<Item = (&'a str, &'a T)> {
    let prefix = below(path, "");
    let later = entries.range(prefix.clone()..);
    later.map_while(move |(name, value)| Some((name.strip_prefix(&prefix)?, value)))
}

impl Entries {
    pub fn of(state: &impl Stored) -> Self {
        let mut entries = Self::default();
        state.store("", &mut entries);
        entries
    }

    pub fn read<T: Stored>(&self) -> Result<T> {
        T::restore("", self)
    }

    /// `None` leaves no note.
    pub fn store_note(&mut self, path: String, note: &impl Serialize) {
        match serde_json::json!(note) {
            Value::Null => {}
            note => _ = self.notes.insert(path, note),
        }
    }

    pub fn restore_note<T: DeserializeOwned>(&self, path: &str) -> Result<T> {
        T::deserialize(self.notes.get(path).unwrap_or(&Value::Null)).map_err(|_| damaged(path))
    }

    /// Whatever is stored as a part has an array somewhere in it.
    fn has_part(&self, path: &str) -> bool {
        self.arrays.contains_key(path) || entries_below(path, &self.arrays).next().is_some()
    }
}

/// Implements [`Stored`] for a struct. Each field is listed once: among the `notes`, which are
/// written as JSON; the `parts`, which are arrays or hold some; or those whose own fields lie
/// `inline`, beside this struct's.
macro_rules! stored_fields {
    (
        $name:ident $(<$inner:ident>)?,
        notes = [$($note:ident),* $(,)?],
        parts = [$($part:ident),* $(,)?]
        $(, inline = [$($inline:ident),*])? $(,)?
    ) => {
        impl$(<$inner: $crate::base::state::Stored>)? $crate::base::state::Stored
            for $name$(<$inner>)?
        {
            fn store(&self, path: &str, entries: &mut $crate::base::state::Entries) {
                use $crate::base::state;
                $(entries.store_note(state::below(path, stringify!($note)), &self.$note);)*
                $(
                    let part = state::below(path, stringify!($part));
                    state::Stored::store(&self.$part, &part, entries);
                )*
                $($(state::Stored::store(&self.$inline, path, entries);)*)?
            }

            fn restore(
                path: &str,
                entries: &$crate::base::state::Entries,
            ) -> $crate::base::Result<Self> {
                use $crate::base::state;
                Ok(Self {
                    $($note: entries.restore_note(&state::below(path, stringify!($note)))?,)*
                    $($part: {
                        let path = state::below(path, stringify!($part));
                        state::Stored::restore(&path, entries)?
                    },)*
                    $($($inline: state::Stored::restore(path, entries)?,)*)?
                })
            }
        }
    };
}
pub(crate) use stored_fields;

impl<D: Dimension> Stored for Array<f32, D> {
    fn store(&self, path: &str, entries: &mut Entries) {
        entries.arrays.insert(path.into(), self.clone().into_dyn().into_shared());
    }

    fn restore(path: &str, entries: &Entries) -> Result<Self> {
        let array = entries.arrays.get(path).ok_or_else(|| damaged(path))?;
        array.to_owned().into_dimensionality().map_err(|_| damaged(path))
    }
}

impl<T: Stored> Stored for Arc<T> {
    fn store(&self, path: &str, entries: &mut Entries) {
        T::store(self, path, entries);
    }

    fn restore(path: &str, entries: &Entries) -> Result<Self> {
        T::restore(path, entries).map(Arc::new)
    }
}

impl<T: Stored> Stored for Option<T> {
    fn store(&self, path: &str, entries: &mut Entries) {
        if let Some(part) = self {
            part.store(path, entries);
        }
    }

    fn restore(path: &str, entries: &Entries) -> Result<Self> {
        entries.has_part(path).then(|| T::restore(path, entries)).transpose()
    }
}

impl<T: Stored> Stored for Vec<T> {
    fn store(&self, path: &str, entries: &mut Entries) {
        for (number, part) in self.iter().enumerate() {
            part.store(&below(path, number), entries);
        }
    }

    fn restore(path: &str, entries: &Entries) -> Result<Self> {
        let paths = (0..).map(|number: usize| below(path, number));
        let present = paths.take_while(|item_path| entries.has_part(item_path));
        present.map(|item_path| T::restore(&item_path, entries)).collect()
    }
}

impl Stored for NamedArrays {
    fn store(&self, path: &str, entries: &mut Entries) {
        entries.arrays.extend(self.iter().map(|(name, array)| (below(path, name), array.clone())));
    }

    fn restore(path: &str, entries: &Entries) -> Result<Self> {
        let arrays = entries_below(path, &entries.arrays);
        Ok(arrays.map(|(name, array)| (name.into(), array.clone())).collect())
    }
}

impl Stored for Entries {
    fn store(&self, path: &str, entries: &mut Entries) {
        self.arrays.store(path, entries);
        entries
            .notes
            .extend(self.notes.iter().map(|(name, note)| (below(path, name), note.clone())));
    }

    fn restore(path: &str, entries: &Entries) -> Result<Self> {
        let notes = entries_below(path, &entries.notes);
        Ok(Self {
            arrays: Stored::restore(path, entries)?,
            notes: notes.map(|(name, note)| (name.into(), note.clone())).collect(),
        })
    }
}

#[cfg(test)]
mod tests {
    use ndarray::{Array1, array};

    use super::*;

    #[derive(Debug, PartialEq)]
    struct Layer {
        weights: Array1<f32>,
        bias: Option<Array1<f32>>,
    }
    stored_fields!(Layer, notes = [], parts = [weights, bias]);

    #[derive(Debug, PartialEq)]
    struct Example {
        name: String,
        layers: Vec<Layer>,
    }
    stored_fields!(Example, notes = [name], parts = [layers]);

    #[test]
    fn fields_lie_under_their_paths_and_come_back() {
        let layer = |bias| Layer { weights: array![1.0, 2.0], bias };
        let layers = vec![layer(None), layer(Some(array![3.0]))];
        let example = Example { name: "two".into(), layers };
        let mut entries = Entries::of(&example);
        let paths: Vec<_> = entries.arrays.keys().collect();
        assert_eq!(paths, ["layers.0.weights", "layers.1.bias", "layers.1.weights"]);
        assert_eq!(entries.read::<Example>().unwrap(), example);
        entries.arrays.remove("layers.1.weights");
        assert!(entries.read::<Example>().unwrap_err().message.contains("'layers.1.weights'"));
    }
}
