//! A fitted model and its file: safetensors, with everything else as JSON under the key `bnkit`.

use std::collections::BTreeMap;

use ndarray::ArrayD;
use safetensors::tensor::{Dtype, SafeTensors, TensorView};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use sha2::{Digest, Sha256};

use crate::base::state::Entries as State;
use crate::base::{Error, Key, Node, Options, Result, bad_data, tree};
use crate::cohort::{Atlas, Cohort, Scale, Scan};
use crate::models::{Model, bicluster};

pub const MODEL_FORMAT: u32 = 1;
const SEEN: &str = "seen";
const SEEN_BYTES: usize = 1 << 16;

#[derive(Clone, Serialize, Deserialize)]
pub struct About {
    format: u32,
    version: String,
    pub model: String,
    options: Value,
    pub atlas: Atlas,
    pub label: Option<String>,
    /// Empty for a continuous target and for biclusters.
    pub classes: Vec<String>,
    pub people: usize,
    pub scale: Scale,
    pub simulated: bool,
}

#[derive(Serialize, Deserialize)]
struct Metadata {
    #[serde(flatten)]
    about: About,
    notes: BTreeMap<String, Value>,
    /// Of the tensors' bytes, in the order of their names.
    sha256: String,
}

pub struct Saved {
    pub about: About,
    pub options: Options,
    pub state: State,
    /// A Bloom filter of the scans and IDs whose labels shaped the model. It holds no data, and has the same
    /// size for any cohort, yet keeps those scans out of later scores.
    seen: Vec<u8>,
}

/// A scan's bits in the filter. They come from the order of neighbouring edges, which rounding
/// seldom changes, unless there are too few edges for that to tell people apart.
fn marks(scan: &Scan) -> impl Iterator<Item = (usize, u8)> {
    let edges = &scan.data.edges;
    bits(match edges.len() {
        ..200 => edges.iter().fold(Key(0), |key, value| key.at(value.to_bits() as usize)),
        _ => edges
            .chunks_exact(2)
            .step_by(edges.len() / 200)
            .fold(Key(1), |key, pair| key.at(usize::from(pair[0] < pair[1]))),
    })
}

fn name_marks(scan: &Scan) -> impl Iterator<Item = (usize, u8)> {
    bits(Key(2).of(&scan.person))
}

fn bits(key: Key) -> impl Iterator<Item = (usize, u8)> {
    (0..12)
        .map(move |n| key.at(n).0 as usize % (8 * SEEN_BYTES))
        .map(|bit| (bit / 8, 1 << (bit % 8)))
}

fn damaged(cause: impl std::fmt::Display) -> Error {
    bad_data!("This is not a bnkit model, or it is damaged ({cause}). Copy or fit it again.")
}

fn option_groups(model: &str) -> Result<Vec<&'static [crate::base::Opt]>> {
    if model == bicluster::NAME {
        Ok(vec![crate::base::old::<bicluster::BrainBicOptions>()])
    } else {
        Model::named(model).map(|model| vec![crate::base::olds(model.declarations())])
    }
}

fn checksum<'a>(tensors: impl Iterator<Item = &'a [u8]>) -> String {
    tensors
        .fold(Sha256::new(), Sha256::chain_update)
        .finalize()
        .iter()
        .map(|byte| format!("{byte:02x}"))
        .collect()
}

impl Saved {
    /// `labelled` are the rows whose labels the fit saw.
    pub fn new(
        model: &str,
        options: &Options,
        state: State,
        cohort: &Cohort,
        classes: &[String],
        labelled: &[usize],
    ) -> Result<Self> {
        let mut seen = vec![0; SEEN_BYTES];
        labelled
            .iter()
            .flat_map(|&row| marks(&cohort.scans[row]).chain(name_marks(&cohort.scans[row])))
            .for_each(|(byte, bit)| seen[byte] |= bit);
        let about = About {
            format: MODEL_FORMAT,
            version: env!("CARGO_PKG_VERSION").into(),
            model: model.into(),
            options: options.only(&option_groups(model)?),
            atlas: (*cohort.atlas).clone(),
            label: cohort.roles.label.map(|label| cohort.columns[label].clone()),
            classes: classes.into(),
            people: cohort.size(),
            scale: cohort.record.scale,
            simulated: cohort.record.simulated,
        };
        Ok(Self {
            options: Options::parse(&option_groups(model)?, &about.options)?,
            about,
            state,
            seen,
        })
    }

    fn holds(&self, mut marks: impl Iterator<Item = (usize, u8)>) -> bool {
        marks.all(|(byte, bit)| self.seen[byte] & bit != 0)
    }

    /// Other data under a training person's ID may be a later session, or a namesake in another study.
    fn warn_of_namesakes(&self, cohort: &mut Cohort) {
        let numbered = (1_usize..).zip(&cohort.scans).all(|(row, scan)| scan.id == row.to_string());
        let scans = cohort.scans.iter().zip(self.has_seen(cohort));
        let count = scans.filter(|(scan, seen)| !seen && self.holds(name_marks(scan))).count();
        if count > 0 && !numbered && !cohort.record.simulated {
            cohort.warn(format!("{count} scans have the IDs of people that the model was fitted on, but other data. If they are the same people, their scores and tests are too good: leave them out."));
        }
    }

    /// For each scan, whether its label, or that of the same person or family, shaped the model.
    pub fn has_seen(&self, cohort: &Cohort) -> Vec<bool> {
        let mut seen: Vec<bool> = cohort.scans.iter().map(|scan| self.holds(marks(scan))).collect();
        for rows in
            crate::cohort::folds::Kinship::of(cohort).families.iter().map(|family| family.concat())
        {
            let any = rows.iter().any(|&row| seen[row]);
            rows.iter().for_each(|&row| seen[row] = any);
        }
        seen
    }

    /// The cohort with this model's region names, unless its regions are other ones.
    pub fn accept(
        &self,
        cohort: &Cohort,
        features: &[&crate::features::FeatureState],
    ) -> Result<Cohort> {
        self.about
            .atlas
            .check_same(&cohort.atlas)
            .map_err(|error| error.at("The cohort does not fit the model"))?;
        let mut cohort = Cohort { atlas: self.about.atlas.clone().into(), ..cohort.clone() };
        match (self.about.scale, cohort.record.scale) {
            (Scale::Z, Scale::R) => cohort.warn("The model's data was Fisher's z, and these matrices were taken as r. If they are z too, set values=z.".into()),
            (own, other) if (own == Scale::Raw) != (other == Scale::Raw) => return Err(bad_data!("Only one of the model's data and this cohort has values=raw. Load both alike.")),
            _ => {}
        }
        crate::features::check_newcomers(features, &mut cohort)?;
        self.warn_of_namesakes(&mut cohort);
        Ok(cohort)
    }

    pub fn describe(&self) -> Node {
        let About { model, options, atlas, label, classes, people, simulated, version, .. } =
            &self.about;
        tree! {
            "model": model,
            "options": options.clone(),
            "training": tree! { "people": *people, "label": label.as_ref(), "classes": Node::list(classes), "regions": atlas.names.len(), "simulated": *simulated, "version": version },
        }
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let little_endian = |(name, values): (&String, &ndarray::ArcArray<f32, _>)| {
            (
                name.clone(),
                (
                    Dtype::F32,
                    values.shape().to_vec(),
                    values.iter().flat_map(|value| value.to_le_bytes()).collect(),
                ),
            )
        };
        let mut tensors: BTreeMap<String, (Dtype, Vec<usize>, Vec<u8>)> =
            self.state.arrays.iter().map(little_endian).collect();
        tensors.insert(SEEN.into(), (Dtype::U8, vec![SEEN_BYTES], self.seen.clone()));
        let metadata = Metadata {
            about: self.about.clone(),
            notes: self.state.notes.clone(),
            sha256: checksum(tensors.values().map(|tensor| &tensor.2[..])),
        };
        let metadata =
            [("bnkit".into(), serde_json::to_string(&metadata).expect("plain data"))].into();
        let views = tensors.iter().map(|(name, (kind, shape, bytes))| {
            (name, TensorView::new(*kind, shape.clone(), bytes).expect("sizes agree"))
        });
        safetensors::serialize(views, Some(metadata))
            .expect("a header far below the format's limit")
    }

    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let (_, header) = SafeTensors::read_metadata(bytes).map_err(damaged)?;
        let text = header
            .metadata()
            .as_ref()
            .and_then(|all| all.get("bnkit"))
            .ok_or_else(|| damaged("it has no description"))?;
        let value: Value = serde_json::from_str(text).map_err(damaged)?;
        if value["format"].as_u64().is_some_and(|format| format > MODEL_FORMAT.into()) {
            return Err(bad_data!(
                "The model has format {}, from bnkit {}; this release reads up to {MODEL_FORMAT}. Upgrade bnkit.",
                value["format"],
                value["version"]
            ));
        }
        let Metadata { about, notes, sha256 } = Metadata::deserialize(value).map_err(damaged)?;
        let file = SafeTensors::deserialize(bytes).map_err(damaged)?;
        let mut tensors: BTreeMap<_, _> = file.tensors().into_iter().collect();
        if checksum(tensors.values().map(TensorView::data)) != sha256 {
            return Err(damaged("its checksum is wrong"));
        }
        let seen = tensors
            .remove(SEEN)
            .map(|seen| seen.data().to_vec())
            .filter(|seen| seen.len() == SEEN_BYTES)
            .ok_or_else(|| damaged(SEEN))?;
        let array = |(name, tensor): (String, TensorView)| {
            let values = tensor
                .data()
                .as_chunks()
                .0
                .iter()
                .map(|&bytes| f32::from_le_bytes(bytes))
                .collect();
            Ok((
                name,
                ArrayD::from_shape_vec(tensor.shape(), values).map_err(damaged)?.into_shared(),
            ))
        };
        let state = State { arrays: tensors.into_iter().map(array).collect::<Result<_>>()?, notes };
        if !about.atlas.is_consistent() {
            return Err(damaged("its atlas does not hold together"));
        }
        let options = option_groups(&about.model)
            .and_then(|groups| Options::parse(&groups, &about.options))
            .map_err(damaged)?;
        Ok(Self { about, options, state, seen })
    }
}
