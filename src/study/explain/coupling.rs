//! Whether the coupling of each pair of networks goes with the label.
//!
//! A pair's *coupling* is its edges' mean r. No model shapes it, so it can be tested on everyone.
//! What a model learned cannot: its folds train on each other's labels.

use ndarray::{Array2, s};
use serde::{Deserialize, Serialize};

use crate::base::linalg::to_f32;
use crate::base::tree::Matrix;
use crate::base::{Result, Run};
use crate::cohort::{Cohort, Network, Outcome};
use crate::features::network_pairs::{NetworkPair, pair_means};
use crate::features::networks::{check_stored, derive};
use crate::models::{NetworkRegions, Predictor, label_columns, targets};
use crate::stats::hypothesis::fdr;
use crate::stats::{largest_first, pick, variance};
use crate::study::compare::Family;
use crate::study::design::Design;

/// The tests of all pairs. Shards hold them.
#[derive(Serialize, Deserialize)]
pub struct Couplings {
    pub networks: Vec<NetworkRegions>,
    /// Whether no atlas or option gave the networks, so that they come from everyone's mean.
    pub derived: bool,
    /// Pairs, in the order of [`NetworkPair::all`], x what is tested: each of three or more classes
    /// against the rest, and else the positive class or the continuous target.
    differences: Matrix,
    p_values: Matrix,
}

/// Its q-value is corrected over all tests of all pairs.
#[derive(Clone, Copy)]
pub struct CouplingTest {
    pub difference: f64,
    pub p_value: f64,
    pub q_value: f64,
}

impl CouplingTest {
    pub const NONE: Self = Self { difference: f64::NAN, p_value: f64::NAN, q_value: f64::NAN };

    /// The one with less evidence. No test at all has the least.
    pub fn weaker(self, other: Self) -> Self {
        if self.p_value.is_nan() || self.p_value >= other.p_value { self } else { other }
    }
}

pub struct TestedPair {
    pub pair: NetworkPair,
    /// One at least.
    tests: Vec<CouplingTest>,
}

impl TestedPair {
    pub fn for_class(&self, class: usize) -> CouplingTest {
        self.tests[class.min(self.tests.len() - 1)]
    }

    /// The test with most evidence, and its class if there are three or more.
    pub fn surest(&self) -> (CouplingTest, Option<usize>) {
        let evidence: Vec<f64> = self.tests.iter().map(|test| -test.p_value).collect();
        let class = largest_first(&evidence)[0];
        (self.tests[class], (self.tests.len() > 1).then_some(class))
    }
}

impl Couplings {
    /// The tests are those of `compare`.
    pub fn test(
        predictor: &dyn Predictor,
        cohort: &Cohort,
        outcome: &Outcome,
        design: &Design,
        run: &Run,
    ) -> Result<Self> {
        let frame = design.frame()?;
        let tested = cohort.select(&frame.rows);
        let given = match predictor.networks() {
            Some(networks) => Some(networks.to_vec()),
            None => cohort.networks()?,
        };
        let derived = given.is_none();
        let networks = given.map_or_else(|| derive(&tested), Ok)?;
        let means = pair_means(&tested.edges()?, &NetworkPair::all(&networks, cohort.regions()));
        let means = to_f32(&means);
        let rows = Vec::from_iter(0..means.nrows());

        let width = outcome.width();
        let labels = targets(&outcome.values, width);
        let labels = labels.slice(s![.., width - label_columns(width)..]);
        let mut differences = Array2::zeros((means.ncols(), labels.ncols()));
        let mut p_values = differences.clone();
        for (column, label) in labels.columns().into_iter().enumerate() {
            let label = label.to_vec();
            let unit = if width == 1 { variance(&pick(&label, &frame.rows)).sqrt() } else { 1.0 };
            let family = Family::new(&means, &rows, &frame.regressors(&label), run)?;
            for (pair, effect) in family.effects.iter().enumerate() {
                differences[[pair, column]] = effect.slope * unit;
                p_values[[pair, column]] = effect.p;
            }
        }
        if design.is_inseparable() {
            p_values.fill(f64::NAN);
        }
        let networks = NetworkRegions::of_each(&networks);
        Ok(Self { networks, derived, differences: differences.into(), p_values: p_values.into() })
    }

    /// None if tests from a file do not fit these regions, or scores of this width.
    pub fn by_pair(&self, region_count: usize, width: usize) -> Option<Vec<TestedPair>> {
        let network = |own: &NetworkRegions| Network {
            name: own.name.clone(),
            regions: own.region_index.clone(),
        };
        let networks: Vec<Network> = self.networks.iter().map(network).collect();
        check_stored(&networks, region_count).ok()?;
        let pairs = NetworkPair::all(&networks, region_count);
        let columns = label_columns(width);
        if [self.differences.dim(), self.p_values.dim()] != [(pairs.len(), columns); 2] {
            return None;
        }
        let q_values = fdr(&Vec::from_iter(self.p_values.iter().copied()));
        let tested = |(row, pair)| {
            let test = |column: usize| CouplingTest {
                difference: self.differences[[row, column]],
                p_value: self.p_values[[row, column]],
                q_value: q_values[row * columns + column],
            };
            TestedPair { pair, tests: (0..columns).map(test).collect() }
        };
        Some(pairs.into_iter().enumerate().map(tested).collect())
    }
}
