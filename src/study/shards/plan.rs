//! What is known of a run before any fit.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::base::options::Settings;
use crate::base::tree::Node;
use crate::base::{Error, Result, bad_data};
use crate::cohort::Cohort;
use crate::engine::{self, Device};
use crate::results::{Findings, Header};

/// The part of a plan that belongs to one kind of study.
pub trait Splittable: Serialize + DeserializeOwned + Sized {
    const KIND: StudyKind;
    /// What one fit leaves.
    type Piece: Serialize + DeserializeOwned + Send;

    /// The result, from every piece in order. They may come from files, and so must be checked.
    fn summarise(plan: Plan<Self>, pieces: Vec<Self::Piece>) -> Result<Findings>;
}

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum StudyKind {
    Evaluation,
    Biclusters,
}

#[derive(Serialize, Deserialize)]
pub struct Plan<S> {
    kind: StudyKind,
    #[serde(flatten)]
    pub header: Header,
    pub model: String,
    /// Those that shape the result.
    pub options: Settings,
    /// These two lists have one entry, unless merged shards ran on different machines.
    pub devices: Vec<String>,
    #[serde(flatten)]
    pub setup: S,
    pub processors: Vec<String>,
}

impl<S: Splittable> Plan<S> {
    pub fn new(header: Header, model: &str, options: Settings, device: &Device, setup: S) -> Self {
        Self {
            kind: S::KIND,
            header,
            model: model.into(),
            options,
            devices: vec![device.name().into()],
            setup,
            processors: vec![engine::processor()],
        }
    }

    /// The same for two runs only if they have the same data and options.
    pub fn fingerprint(&self, cohort: &Cohort) -> String {
        let kind = match self.kind {
            StudyKind::Evaluation => "evaluation",
            StudyKind::Biclusters => "biclusters",
        };
        let of_study = Node::of(&self.options);
        let of_cohort = Node::of(&self.header.data.options);
        // Stored fingerprints come from this exact text, `Some` included.
        let mut settings = format!("{kind} {:?} {:?}", Some(&of_study), Some(&of_cohort));
        // Debug output elides the middle of a long array, such as a user's graph or embeddings.
        if settings.contains("...") {
            settings += &of_study.to_json();
            settings += &of_cohort.to_json();
        }
        cohort.fingerprint(&settings)
    }
}

pub fn damaged() -> Error {
    bad_data!("A shard or checkpoint is damaged. Delete it, and run that part again.")
}

/// Through the tree, in which a missing number and `null` stand for each other.
pub fn to_json(value: &impl Serialize) -> Result<String> {
    Ok(Node::of_large(value)?.to_json())
}

/// The reverse of [`to_json`].
pub fn from_json<T: DeserializeOwned>(json: &str) -> Result<T> {
    Node::require_memory_to_parse(json)?;
    let tree: Node = serde_json::from_str(json).map_err(|_| damaged())?;
    tree.require_memory_to_read()?;
    tree.read().map_err(|_| damaged())
}
