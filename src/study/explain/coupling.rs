//! Whether the coupling of each pair of networks goes with the label.
//!
//! A pair's *coupling* is its edges' mean r. No model shapes it, so it can be tested on everyone.
//! What a model learned cannot: its folds train on each other's labels.

use ndarray::Axis;
use serde::{Deserialize, Serialize};

use crate::base::linalg::to_f32;
use crate::base::{Key, Result, Run};
use crate::cohort::{Cohort, Network, Outcome};
use crate::features::network_pairs::{NetworkPair, pair_means};
use crate::features::networks::{check_stored, derive};
use crate::models::{NetworkRegions, Predictor, targets};
use crate::stats::hypothesis::fdr;
use crate::stats::{pick, variance};
use crate::study::compare::{Family, Testing};
use crate::study::design::Design;

/// The tests, in the order of [`NetworkPair::all`]. Shards hold them.
#[derive(Serialize, Deserialize)]
pub struct Couplings {
    pub networks: Vec<NetworkRegions>,
    /// Whether no atlas or option gave the networks, so that they come from everyone's mean.
    pub derived: bool,
    differences: Vec<f64>,
    p_values: Vec<f64>,
}

/// One pair's test. Its q-value is corrected over all pairs.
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

impl Couplings {
    /// Tests the positive class against the rest, or a continuous target, as `compare` does.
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
        let means = pair_means(&tested.edges(), &NetworkPair::all(&networks, cohort.regions()));

        let width = outcome.width();
        let label = targets(&outcome.values, width).index_axis(Axis(1), width - 1).to_vec();
        let unit = if width == 1 { variance(&pick(&label, &frame.rows)).sqrt() } else { 1.0 };
        let testing = Testing { regressors: frame.regressors(&label), flips: 0, key: Key(0) };
        let effects = Family::new(&to_f32(&means), &testing, run)?.effects;
        let claimable = |p_value: f64| if design.is_inseparable() { f64::NAN } else { p_value };
        Ok(Self {
            networks: NetworkRegions::of_each(&networks),
            derived,
            differences: effects.iter().map(|effect| effect.slope * unit).collect(),
            p_values: effects.iter().map(|effect| claimable(effect.p)).collect(),
        })
    }

    /// Each pair with its test. None if tests from a file do not fit these regions.
    pub fn by_pair(&self, region_count: usize) -> Option<Vec<(NetworkPair, CouplingTest)>> {
        let network = |own: &NetworkRegions| Network {
            name: own.name.clone(),
            regions: own.region_index.clone(),
        };
        let networks: Vec<Network> = self.networks.iter().map(network).collect();
        check_stored(&networks, region_count).ok()?;
        let pairs = NetworkPair::all(&networks, region_count);
        if [self.differences.len(), self.p_values.len()] != [pairs.len(); 2] {
            return None;
        }
        let q_values = fdr(&self.p_values);
        let test = |pair: usize| CouplingTest {
            difference: self.differences[pair],
            p_value: self.p_values[pair],
            q_value: q_values[pair],
        };
        let tests = (0..pairs.len()).map(test);
        Some(pairs.into_iter().zip(tests).collect())
    }
}
