//! What goes into one fit, and what it reports.

use ndarray::{Array1, Array2, Axis, array};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::common::ClassWeight;
use crate::base::{Key, Result, bad_data};
use crate::cohort::folds::Kinship;
use crate::cohort::{Cohort, Network};
use crate::engine::Device;
use crate::features::People;
use crate::stats::positions_where;

/// Training people, and perhaps people to predict. Nobody's label is here.
pub struct Split {
    pub train: People,
    pub test: Option<People>,
    /// The number of classes, or 1 for a continuous target.
    pub width: usize,
    pub device: Device,
}

/// One fit's labels, true or permuted.
#[derive(Clone)]
pub struct Task {
    /// Each training person's class number or value.
    pub values: Vec<f64>,
    pub key: Key,
    /// Whether the fitted model is wanted, and not only its predictions.
    pub keep: bool,
}

/// What was chosen while fitting, for the result. Each model fills in what it has.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct FitNotes {
    /// The values that `search` chose.
    pub chosen: Option<Value>,
    pub penalty: Option<f64>,
    /// The subnetworks, where the atlas gave none.
    pub derived_networks: Option<Vec<NetworkRegions>>,
    /// The share of AFMDD's subgraphs that vote, at the end and in each epoch.
    pub ratio: Option<f64>,
    pub ratio_path: Option<Vec<f64>>,
    /// The members of a stack or the scales of a deep model that were used, and their weights.
    pub members: Option<Vec<String>>,
    pub weights: Option<Vec<f64>>,
}

/// A network as results show it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct NetworkRegions {
    pub name: String,
    pub region_index: Vec<usize>,
}

impl NetworkRegions {
    pub fn of_each(networks: &[Network]) -> Vec<Self> {
        let shown = |network: &Network| Self {
            name: network.name.clone(),
            region_index: network.regions.clone(),
        };
        networks.iter().map(shown).collect()
    }
}

/// People x `width`: 1 for a person's class and else 0, or with a width of 1 their value.
pub fn targets(values: &[f64], width: usize) -> Array2<f64> {
    Array2::from_shape_fn((values.len(), width), |(row, class)| {
        if width == 1 { values[row] } else { f64::from(values[row] == class as f64) }
    })
}

/// The classes' shares of the people, or with a width of 1 their mean value.
pub fn mean_targets(values: &[f64], width: usize) -> Vec<f64> {
    (targets(values, width).sum_axis(Axis(0)) / values.len() as f64).to_vec()
}

/// Each person's weight in the loss; the mean is 1. Balanced, it is
/// `people / (classes * the size of their class)`.
pub fn loss_weights(values: &[f64], width: usize, class_weight: ClassWeight) -> Array1<f64> {
    if class_weight == ClassWeight::None || width == 1 {
        return Array1::ones(values.len());
    }
    let sizes = targets(values, width).sum_axis(Axis(0));
    let class_count = sizes.iter().filter(|&&size| size > 0.0).count();
    let weight = |&class: &f64| values.len() as f64 / (class_count as f64 * sizes[class as usize]);
    values.iter().map(weight).collect()
}

/// Scores less each person's mean over the classes, since adding one number to all of a person's
/// logits changes nothing. A continuous target's one column stays as it is.
pub fn relative_logits(scores: Array2<f64>) -> Array2<f64> {
    match scores.ncols() {
        1 => scores,
        classes => &scores - &(scores.sum_axis(Axis(1)) / classes as f64).insert_axis(Axis(1)),
    }
}

/// How many columns of labels are fitted, for scores of this width. Two classes need only one.
pub fn label_columns(width: usize) -> usize {
    if width == 2 { 1 } else { width }
}

/// From people x columns to people x `width`. For two classes, the one column is their log odds.
pub fn as_scores(columns: Array2<f64>, width: usize) -> Array2<f64> {
    if width == 2 { columns.dot(&array![[-0.5, 0.5]]) } else { columns }
}

/// The way back, for the weights of a sum of scores.
pub fn as_columns(weights: &Array2<f64>) -> Array2<f64> {
    if weights.ncols() == 2 { weights.dot(&array![[-0.5], [0.5]]) } else { weights.clone() }
}

/// With so many inner folds, each leaves nine people in ten to learn from.
pub const MOST_INNER_FOLDS: usize = 10;

/// A fold inside the training people.
pub struct InnerFold {
    pub kept: Vec<usize>,
    pub left_out: Vec<usize>,
}

/// Up to `most` folds. They use no label, so permutations share them.
pub fn inner_folds(train: &Cohort, most: usize, key: Key) -> Result<Vec<InnerFold>> {
    let kinship = Kinship::of(train);
    let count = most.min(kinship.families.len());
    if count < 2 {
        return Err(bad_data!(
            "Everyone in a training fold is one person or family, which leaves nobody to check \
             on. Check 'family'."
        ));
    }
    let no_labels = None;
    let assigned = kinship.folds(count, no_labels, key.of("inner"));
    let inner_fold = |fold: usize| InnerFold {
        kept: positions_where(&assigned, |&other| other != fold),
        left_out: positions_where(&assigned, |&other| other == fold),
    };
    Ok((0..count).map(inner_fold).collect())
}
