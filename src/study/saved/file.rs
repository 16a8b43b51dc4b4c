//! A model's file: safetensors, with everything but the arrays as JSON in its metadata.

use std::collections::BTreeMap;
use std::fmt::Display;

use ndarray::ArrayD;
use safetensors::tensor::{Dtype, SafeTensors, TensorView};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use sha2::{Digest, Sha256};

use super::model::{About, FittedModel, MODEL_FORMAT, Saved};
use super::seen::SeenFilter;
use crate::base::state::{Entries, NamedArrays};
use crate::base::{Error, Kind, Result, bad_data};

/// The key of the JSON in the metadata, and the name of the [`SeenFilter`] among the tensors.
const METADATA_KEY: &str = "bnkit";
const SEEN_TENSOR: &str = "seen";

#[derive(Serialize, Deserialize)]
struct Metadata {
    #[serde(flatten)]
    about: About,
    /// The fitted model's fields that are not arrays.
    notes: BTreeMap<String, Value>,
    /// Of the tensors' bytes, in the order of their names.
    sha256: String,
}

/// The part of the metadata that every format has.
#[derive(Deserialize)]
struct Origin {
    format: u64,
    version: String,
}

fn damaged(cause: impl Display) -> Error {
    bad_data!("This is not a bnkit model, or it is damaged ({cause}). Copy or fit it again.")
}

fn checksum(tensors: &BTreeMap<String, TensorView>) -> String {
    let digest = tensors.values().map(TensorView::data).fold(Sha256::new(), Sha256::chain_update);
    digest.finalize().iter().map(|byte| format!("{byte:02x}")).collect()
}

impl Saved {
    pub fn to_bytes(&self) -> Vec<u8> {
        let Entries { arrays, notes } = self.fitted.store();
        let little_endian: Vec<Vec<u8>> = arrays
            .values()
            .map(|array| array.iter().flat_map(|value| value.to_le_bytes()).collect())
            .collect();
        let view = |kind, shape: &[usize], bytes| {
            TensorView::new(kind, shape.to_vec(), bytes).expect("sizes agree")
        };
        let mut tensors = BTreeMap::new();
        for ((name, array), bytes) in arrays.iter().zip(&little_endian) {
            tensors.insert(name.clone(), view(Dtype::F32, array.shape(), &bytes[..]));
        }
        let seen = self.seen.bytes();
        tensors.insert(SEEN_TENSOR.into(), view(Dtype::U8, &[seen.len()], seen));

        let metadata = Metadata { about: self.about.clone(), notes, sha256: checksum(&tensors) };
        let json = serde_json::to_string(&metadata).expect("plain data");
        safetensors::serialize(tensors, Some([(METADATA_KEY.into(), json)].into()))
            .expect("a header far below the format's limit")
    }

    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let Metadata { about, notes, sha256 } = read_metadata(bytes)?;
        let file = SafeTensors::deserialize(bytes).map_err(damaged)?;
        let mut tensors: BTreeMap<String, TensorView> = file.tensors().into_iter().collect();
        if checksum(&tensors) != sha256 {
            return Err(damaged("its checksum is wrong"));
        }
        let seen = tensors.remove(SEEN_TENSOR).and_then(|seen| SeenFilter::from_bytes(seen.data()));
        let seen = seen.ok_or_else(|| damaged(SEEN_TENSOR))?;
        let entries = Entries { arrays: read_arrays(tensors)?, notes };
        if !about.atlas.is_consistent() {
            return Err(damaged("its atlas does not hold together"));
        }
        // A wrong option in a file is no fault of usage.
        let fitted = FittedModel::restore(&about, &entries)
            .map_err(|error| if error.kind == Kind::Usage { damaged(error) } else { error })?;
        Ok(Self { about, fitted, seen })
    }
}

fn read_metadata(bytes: &[u8]) -> Result<Metadata> {
    let (_, header) = SafeTensors::read_metadata(bytes).map_err(damaged)?;
    let json = header.metadata().as_ref().and_then(|all| all.get(METADATA_KEY));
    let json = json.ok_or_else(|| damaged("it has no description"))?;
    let metadata: Value = serde_json::from_str(json).map_err(damaged)?;
    let Origin { format, version } = Origin::deserialize(&metadata).map_err(damaged)?;
    if format > MODEL_FORMAT.into() {
        return Err(bad_data!(
            "The model has format {format}, from bnkit {version:?}; this release reads up to \
             {MODEL_FORMAT}. Upgrade bnkit."
        ));
    }
    Metadata::deserialize(metadata).map_err(damaged)
}

fn read_arrays(tensors: BTreeMap<String, TensorView>) -> Result<NamedArrays> {
    let mut arrays = NamedArrays::new();
    for (name, tensor) in tensors {
        let (numbers, _) = tensor.data().as_chunks();
        let values = numbers.iter().map(|&bytes| f32::from_le_bytes(bytes)).collect();
        let array = ArrayD::from_shape_vec(tensor.shape(), values).map_err(damaged)?;
        arrays.insert(name, array.into_shared());
    }
    Ok(arrays)
}
