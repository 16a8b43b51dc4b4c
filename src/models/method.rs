//! The stages of a predictive model. Scores are people x classes of logits, or one column of
//! values.
//!
//! A *split* is training people and perhaps held-out ones, and a *task* is one set of labels, true
//! or permuted, for its training people. `width` is the number of columns of the scores.

use ndarray::{Array1, Array2, ArrayD};
use serde::{Deserialize, Serialize};

use super::fit::{FitNotes, Split, Task};
use super::scales::ScalePart;
use crate::base::state::Entries;
use crate::base::{Result, Run, bad_usage};
use crate::cohort::Network;
use crate::features::{FeatureState, People};

/// A model with its options.
pub trait Method: Send + Sync {
    /// All work on a split that needs no label, which permutations then share.
    fn prepare<'a>(&'a self, split: &'a Split, run: &Run) -> Result<Box<dyn Prepared + 'a>>;

    /// The fitted model that [`Predictor::store`] wrote, for scores of this width.
    fn restore(&self, entries: &Entries, width: usize) -> Result<Box<dyn Predictor>>;

    /// Whether the number of fits, and not the features, decides how long a run takes.
    fn is_deep(&self) -> bool;
}

pub trait Prepared: Sync {
    /// One fit for each task.
    fn fit(&self, tasks: &[Task], run: &Run) -> Result<Vec<Fitted>>;

    fn fit_one(&self, task: Task, run: &Run) -> Result<Fitted> {
        Ok(self.fit(&[task], run)?.swap_remove(0))
    }
}

#[derive(Default)]
pub struct Fitted {
    /// For the split's test people.
    pub scores: Array2<f64>,
    /// For the training people, each from a fit that did not see them.
    pub left_out_scores: Option<Array2<f64>>,
    /// Only if the task asked to keep it.
    pub predictor: Option<Box<dyn Predictor>>,
    pub notes: FitNotes,
}

/// A fitted model.
pub trait Predictor: Send + Sync {
    fn predict(&self, people: &People, run: &Run) -> Result<Array2<f64>>;

    /// Shares out, among edges and regions, the *separation*: the sum of the people's scores, each
    /// times its weight in `contrast`, which has the same shape.
    fn explain(
        &self,
        people: &People,
        contrast: &Array2<f64>,
        depth: Depth,
        run: &Run,
    ) -> Result<Explained>;

    /// What happens inside one member of a deep model, counted from 0.
    fn forward(&self, _: &People, _member: usize, _: &Run) -> Result<Inside> {
        Err(bad_usage!("Only a deep model has a forward pass to show. Use predict."))
    }

    /// Its subnetworks, unless it has none or derived them from its training people.
    fn networks(&self) -> Option<&[Network]> {
        None
    }

    /// What it learned to make each of its kinds of feature.
    fn feature_states(&self) -> Vec<&FeatureState>;

    fn store(&self) -> Entries;
}

/// How much of an explanation is wanted.
#[derive(Clone, Copy, PartialEq)]
pub enum Depth {
    /// The scores of edges and regions.
    Scores,
    /// Also what takes long: workings and ablation.
    Everything,
}

/// Why a model tells held-out people apart.
#[derive(Default)]
pub struct Explained {
    /// How much each edge adds to the separation, if the model uses edges.
    pub edges: Option<Array1<f64>>,
    /// The same for each region's own features.
    pub regions: Option<Array1<f64>>,
    /// The same for each scale, if the model has scales.
    pub scales: Vec<ScalePart>,
    /// The names of a deep model's subnetworks.
    pub networks: Option<Vec<String>>,
    /// Networks x networks: what its attention is drawn toward.
    pub prior: Option<Array2<f32>>,
    /// With one row for each person.
    pub workings: Workings<ArrayD<f32>>,
    pub ablation: Option<Ablation>,
}

impl Explained {
    /// Adds the edges, regions and scales of one part of a model, which has this weight in it.
    pub fn add(&mut self, part: Self, weight: f64) {
        for (total, scores) in [(&mut self.edges, part.edges), (&mut self.regions, part.regions)] {
            if let Some(scores) = scores {
                total
                    .get_or_insert_with(|| Array1::zeros(scores.len()))
                    .scaled_add(weight, &scores);
            }
        }
        let weighted = |own: ScalePart| ScalePart { score: own.score * weight, ..own };
        self.scales.extend(part.scales.into_iter().map(weighted));
    }
}

/// The people's scores with all regions, and without each.
pub struct Ablation {
    pub whole: Array2<f64>,
    pub without: Vec<Array2<f64>>,
}

/// Those arrays from inside a deep model that an explanation averages by class. Each has people, or
/// classes, along a first axis before those named here.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Workings<T> {
    /// Rounds x networks x networks.
    pub attention: Option<T>,
    /// For each region, whether a subgraph that votes holds it.
    pub kept_regions: Option<T>,
    /// For each network, the share of its subgraphs that vote.
    pub kept_networks: Option<T>,
}

impl<T> Default for Workings<T> {
    fn default() -> Self {
        Self { attention: None, kept_regions: None, kept_networks: None }
    }
}

impl<T> Workings<T> {
    /// Changes each array that is present.
    pub fn map<U>(self, change: impl Fn(T) -> U) -> Workings<U> {
        Workings {
            attention: self.attention.map(&change),
            kept_regions: self.kept_regions.map(&change),
            kept_networks: self.kept_networks.map(&change),
        }
    }

    /// Pairs the arrays that both have.
    pub fn zip<U>(self, other: Workings<U>) -> Workings<(T, U)> {
        Workings {
            attention: self.attention.zip(other.attention),
            kept_regions: self.kept_regions.zip(other.kept_regions),
            kept_networks: self.kept_networks.zip(other.kept_networks),
        }
    }

    /// The arrays that are present.
    pub fn iter(&self) -> impl Iterator<Item = &T> {
        [&self.attention, &self.kept_regions, &self.kept_networks].into_iter().flatten()
    }
}

impl Workings<ArrayD<f32>> {
    /// Each array's element-wise mean over several sets of workings, each with its weight.
    pub fn mean(all: Vec<(Self, f32)>) -> Self {
        let total_weight: f32 = all.iter().map(|(_, weight)| weight).sum();
        let weighted = all.into_iter().map(|(own, weight)| own.map(|array| array * weight));
        weighted.reduce(Self::plus).unwrap_or_default().map(|sum| sum / total_weight)
    }

    fn plus(self, other: Self) -> Self {
        let pairs = self.zip(other);
        pairs.map(|(own, others)| own + others)
    }
}

/// One member of a deep model at work on some people.
pub struct Inside {
    pub networks: Vec<Network>,
    /// How many members there are to choose from.
    pub members: usize,
    /// Each with people first, under the key that the result gives it.
    pub arrays: Vec<(&'static str, ArrayD<f32>)>,
}
