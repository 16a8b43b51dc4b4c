//! One fit's explanation, on one set of held-out people.
//!
//! What is explained is the separation: the gap in log odds between the classes, or the change in
//! prediction for one standard deviation of a continuous target. The contrast is the weights under
//! which the sum of the model's scores is that separation, adjusted for the confounds. Workings are
//! arrays from inside a deep model, such as its attention.

use ndarray::{Array1, Array2, ArrayD, Axis, azip};
use serde::{Deserialize, Serialize};

use super::coupling::Couplings;
use crate::base::linalg::to_f64;
use crate::base::tree::{Matrix, Numbers};
use crate::base::{Result, Run};
use crate::cohort::{Cohort, edges};
use crate::features::People;
use crate::features::networks::mean_edges;
use crate::models::scales::ScalePart;
use crate::models::{Ablation, Depth, Predictor, Workings, targets};
use crate::stats::metrics;

/// Stands in for a sum of zero, which people who are all alike give.
const LEAST_DIVISOR: f64 = 1e-12;

#[derive(Serialize, Deserialize)]
pub struct ExplanationPiece {
    /// Each edge's part in the separation, if the model uses edges.
    pub(super) edges: Option<Vec<f64>>,
    /// Each edge's difference in Pearson's r.
    pub(super) differences: Vec<f64>,
    /// Each region's own part, and half that of each of its edges.
    pub(super) regions: Vec<f64>,
    /// The number of people in each class, and the sums of their workings.
    pub(super) counts: Vec<f64>,
    pub(super) sums: Workings<Numbers>,
    pub(super) ablation: Option<Losses>,
    pub(super) networks: Option<Vec<String>>,
    /// Networks x networks: what attention is drawn toward.
    pub(super) prior: Option<Matrix>,
    pub(super) scales: Option<Vec<ScalePart>>,
    /// These are of the whole study, so only one piece has them.
    pub couplings: Option<Couplings>,
}

/// For each region, what is lost without it.
#[derive(Serialize, Deserialize)]
pub struct Losses {
    /// In the headline metric.
    pub drop: Vec<f64>,
    /// In the separation.
    pub gap: Vec<f64>,
}

impl ExplanationPiece {
    /// `truth` is each person's class number or value, and `adjusted` people x outputs: what the
    /// confounds leave of those labels. So an edge gets no credit for what motion does to it.
    pub fn new(
        predictor: &dyn Predictor,
        people: &People,
        truth: &[f64],
        adjusted: &Array2<f64>,
        run: &Run,
    ) -> Result<Self> {
        let cohort = &people.cohort;
        let width = adjusted.ncols();
        let centred = adjusted - &adjusted.mean_axis(Axis(0)).unwrap_or_default();
        let contrast = contrast(&centred);
        let explained = predictor.explain(people, &contrast, Depth::Everything, run)?;
        let mut regions = explained.regions.unwrap_or_else(|| Array1::zeros(cohort.regions()));
        let edge_scores = explained.edges.iter().flatten();
        for ((from, to), score) in edges::pairs(cohort.regions()).zip(edge_scores) {
            regions[from] += score / 2.0;
            regions[to] += score / 2.0;
        }
        // People x classes, with everyone in one class for a continuous target.
        let membership =
            if width == 1 { Array2::ones((truth.len(), 1)) } else { targets(truth, width) };
        Ok(Self {
            edges: explained.edges.map(|scores| scores.to_vec()),
            differences: differences(cohort, &centred),
            regions: regions.to_vec(),
            counts: membership.sum_axis(Axis(0)).to_vec(),
            sums: explained.workings.map(|by_person| sum_by_class(&by_person, &membership)),
            ablation: explained.ablation.map(|ablation| Losses::of(&ablation, truth, &contrast)),
            networks: explained.networks,
            prior: explained.prior.map(|prior| to_f64(&prior).into()),
            scales: (!explained.scales.is_empty()).then_some(explained.scales),
            couplings: None,
        })
    }
}

/// People x outputs: each score's weight in the separation.
fn contrast(centred: &Array2<f64>) -> Array2<f64> {
    let (person_count, width) = centred.dim();
    let squares = centred.iter().map(|value| value * value).sum::<f64>();
    let divisor = if width == 1 { (squares * person_count as f64).sqrt() } else { squares / 2.0 };
    centred / divisor.max(LEAST_DIVISOR)
}

/// For each edge, the positive class's mean r less the others', or the change in r for one standard
/// deviation of a continuous target. A missing value counts as the mean.
fn differences(cohort: &Cohort, centred: &Array2<f64>) -> Vec<f64> {
    let (person_count, width) = centred.dim();
    let weights = centred.column(width - 1);
    let squares = weights.dot(&weights);
    let divisor = if width == 1 { (squares * person_count as f64).sqrt() } else { squares };
    let scale = 1.0 / divisor.max(LEAST_DIVISOR);
    let means = mean_edges(cohort);
    let mut differences = Array1::<f64>::zeros(cohort.edge_count());
    for (scan, &weight) in cohort.scans.iter().zip(weights) {
        azip!((difference in &mut differences, &r in &scan.data.edges[..], &mean in &means) {
            if !r.is_nan() {
                *difference += scale * weight * f64::from(r - mean);
            }
        });
    }
    differences.to_vec()
}

/// Sums over each class's people, so that the array's first axis goes from people to classes.
fn sum_by_class(by_person: &ArrayD<f32>, membership: &Array2<f64>) -> Numbers {
    let (person_count, class_count) = membership.dim();
    let flat =
        by_person.to_shape((person_count, by_person.len() / person_count)).expect("people first");
    let sums = membership.t().dot(&to_f64(&flat));
    let shape = [&[class_count], &by_person.shape()[1..]].concat();
    Numbers(sums.to_shape(shape).expect("the same size").to_owned())
}

impl Losses {
    fn of(Ablation { whole, without }: &Ablation, truth: &[f64], contrast: &Array2<f64>) -> Self {
        let headline = |scores: &Array2<f64>| {
            metrics::headline(metrics::probabilities(scores.clone()).view(), truth)
        };
        let separation = |scores: &Array2<f64>| (scores * contrast).sum();
        let whole_headline = headline(whole);
        let whole_separation = separation(whole);
        Self {
            drop: without.iter().map(|scores| whole_headline - headline(scores)).collect(),
            gap: without.iter().map(|scores| whole_separation - separation(scores)).collect(),
        }
    }
}
