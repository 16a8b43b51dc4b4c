//! Tests the same columns under several hypotheses, with one correction for all: for the false
//! discovery rate, and for the family-wise error by the greatest statistic of each flip.

use ndarray::Array2;

use super::connectome::{Clustering, Connectome};
use super::family::Family;
use super::flips::{Flips, Peaks};
use crate::base::{Result, Run};
use crate::stats::hypothesis::{Effect, fdr};
use crate::study::glm::Hypothesis;

/// A flipped height or score that falls short of the observed one by less than this share is no
/// smaller.
const TIE: f64 = 5e-5;

/// The tests under one hypothesis, with one value for each column. Without flips, each family-wise
/// p-value is NaN.
pub struct Corrected {
    pub effects: Vec<Effect>,
    pub q_values: Vec<f64>,
    pub family_wise: Vec<f64>,
    /// Where the columns are edges, and can be tested.
    pub clusters: Option<Clusters>,
}

pub struct Clusters {
    /// The F, or squared t, that an edge with no gap must exceed.
    pub threshold: f64,
    pub components: Vec<TestedComponent>,
    /// Each edge's threshold-free score and its family-wise p-value, if they are asked for.
    pub scores: Option<Vec<f64>>,
    pub score_p_values: Option<Vec<f64>>,
}

pub struct TestedComponent {
    pub edges: Vec<usize>,
    pub p_value: f64,
}

/// `values` is everyone x columns. With a `connectome`, they are its edges.
pub fn test_together(
    values: &Array2<f32>,
    hypotheses: &[&Hypothesis],
    flips: Flips,
    connectome: Option<&Connectome>,
    run: &Run,
) -> Result<Vec<Corrected>> {
    let clustering = |family: &Family| Some(connectome?.clustering(family.tail?));
    let mut peaks = vec![Peaks::default(); flips.count];
    let mut families = Vec::new();
    // One at a time, since the blocks are as large as the data.
    for (Hypothesis { rows, regressors, .. }, run) in
        hypotheses.iter().zip(run.parts(hypotheses.len()))
    {
        let (family, blocks) = Family::with_flips(values, rows, regressors, flips.count > 0, &run)?;
        flips.raise(&mut peaks, &blocks, clustering(&family).as_ref(), &run)?;
        families.push(family);
    }

    let effects = families.iter().flat_map(|family| &family.effects);
    let mut q_values = fdr(&effects.map(|effect| effect.p).collect::<Vec<_>>()).into_iter();
    let mut corrected = Vec::new();
    for family in families {
        let heights = family.heights.iter().map(|height| height.abs() * (1.0 - TIE));
        corrected.push(Corrected {
            q_values: q_values.by_ref().take(family.effects.len()).collect(),
            family_wise: p_values(heights, &mut peaks, |peaks| peaks.height),
            clusters: clustering(&family).and_then(|own| clusters(&family, &own, &mut peaks)),
            effects: family.effects,
        });
    }
    Ok(corrected)
}

fn clusters(family: &Family, clustering: &Clustering, peaks: &mut [Peaks]) -> Option<Clusters> {
    let excursions = clustering.excursions(&family.heights);
    let components = clustering.components(&excursions);
    let sizes = components.iter().map(|edges| edges.len() as f64);
    let size_p_values = p_values(sizes, peaks, |peaks| peaks.size);
    let tested = |(edges, p_value)| TestedComponent { edges, p_value };
    let scores = clustering.scores(&excursions);
    let score_p_values = scores.as_ref().map(|scores| {
        p_values(scores.iter().map(|score| score * (1.0 - TIE)), peaks, |peaks| peaks.enhanced)
    });
    Some(Clusters {
        threshold: family.tail?.statistic(clustering.threshold),
        components: components.into_iter().zip(size_p_values).map(tested).collect(),
        scores,
        score_p_values,
    })
}

/// For each observed value, `(1 + the flips that reach it) / (1 + all flips)`. The peaks are left
/// in the order of that statistic.
fn p_values(
    observed: impl Iterator<Item = f64>,
    peaks: &mut [Peaks],
    statistic: impl Fn(&Peaks) -> f32,
) -> Vec<f64> {
    peaks.sort_unstable_by(|a, b| statistic(a).total_cmp(&statistic(b)));
    let p_value = |value: f64| {
        if value.is_nan() || peaks.is_empty() {
            return f64::NAN;
        }
        let smaller_count = peaks.partition_point(|peak| f64::from(statistic(peak)) < value);
        (1 + peaks.len() - smaller_count) as f64 / (1 + peaks.len()) as f64
    };
    observed.map(p_value).collect()
}
