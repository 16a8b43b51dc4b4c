//! Tests the label's effect on every edge and every pair of networks.

use ndarray::{Array2, Axis};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::demographics::demographics;
use super::family::{Family, Testing};
use crate::base::linalg::to_f32;
use crate::base::options::{Options, Preset, Seed, Settings};
use crate::base::{Result, Run, bad_data, list, memory};
use crate::cohort::{Cohort, Network, edges};
use crate::features::network_pairs::{NetworkPair, pair_means};
use crate::features::{FeatureOptions, Harmonise, Measure, MeasureOptions, Spec};
use crate::results::{Comparison, EdgeTests, Header, NetworkTests};
use crate::stats::contrast::Contrast;
use crate::stats::hypothesis::Effect;
use crate::study::design::{Adjust, Design};
use crate::study::options::Top;

/// Each edge of each scan is held in single precision as measured, for the tested scans, and up to
/// twice for the flips.
const BYTES_PER_EDGE: f64 = 4.0 * 4.0;

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct CompareOptions {
    #[serde(flatten)]
    pub measures: MeasureOptions,
    #[serde(default)]
    adjust: Adjust,
    /// Permutations for p-values that control the family-wise error; each flips the signs of the
    /// residuals of some people or families.
    #[schemars(range(min = 0, max = 1_000_000))]
    pub permutations: usize,
    /// Columns for the demographics table, beside the nuisances, site and covariates.
    describe: Option<Vec<String>>,
    seed: Seed,
    top: Top,
}

impl Options for CompareOptions {
    fn defaults(preset: Preset) -> Self {
        Self {
            measures: MeasureOptions::new(Measure::Fisher, preset),
            adjust: Adjust::default(),
            permutations: 5000,
            describe: None,
            seed: Seed::default(),
            top: Top::default(),
        }
    }
}

pub fn compare(cohort: &Cohort, options: &CompareOptions, run: &Run) -> Result<Comparison> {
    let mut cohort = cohort.labelled()?;
    let outcome = cohort.outcome()?;
    if outcome.classes.len() > 2 {
        return Err(bad_data!(
            "A comparison takes two classes, but there are {}. Correct the labels, or choose two \
             with 'where', such as group=A|B.",
            list(&outcome.classes)
        ));
    }
    let design = Design::new(&mut cohort, Some(&outcome), &options.adjust)?;
    let adjusted_for = cohort.column_names(&design.adjusted());
    let frame = design.frame()?;
    let regressors = frame.regressors(&outcome.values);
    if Contrast::new(&regressors, 0.0)?.freedom().is_nan() {
        return Err(bad_data!(
            "These {} scans leave nothing of the label to test, adjusted for: {}. Each group needs \
             two unrelated people at least. Add people, or adjust for less (adjust=none, \
             'covariates', site=none).",
            frame.rows.len(),
            list(&adjusted_for)
        ));
    }
    let key = options.seed.key().of("compare");
    let testing = Testing { regressors, flips: options.permutations, key };

    run.stage("Comparing");
    let value_count = cohort.size() as f64 * cohort.edge_count() as f64;
    memory::require(BYTES_PER_EDGE * value_count, "This comparison")?;
    // Site is a term of the tests, and so is not removed beforehand.
    let features =
        FeatureOptions { measures: options.measures.clone(), harmonise: Harmonise(false) };
    let values = Spec::single(&features)?.measured(&cohort, run)?;
    let test = |of_everyone: &Array2<f32>| {
        Family::new(&of_everyone.select(Axis(0), &frame.rows), &testing, run)
    };
    let mut edges = edge_tests(test(&values)?, &cohort.atlas.names, options.top);
    let mut networks = match cohort.networks()? {
        Some(networks) => Some(network_tests(&networks, cohort.regions(), &values, test)?),
        None => None,
    };
    if design.is_inseparable() {
        edges.family.claim_nothing();
        if let Some(networks) = &mut networks {
            networks.family.claim_nothing();
        }
    }

    let described = options.describe.as_deref().unwrap_or_default();
    Ok(Comparison {
        header: Header::of(&cohort, Some(&outcome)),
        options: Settings::default().with(options),
        demographics: demographics(&cohort, &outcome, &design, described)?,
        tested: frame.rows.len(),
        adjusted_for,
        design: Some(design.summary()),
        edges,
        networks,
    })
}

fn edge_tests(family: Family, regions: &[String], top: Top) -> EdgeTests {
    let ends: Vec<(usize, usize)> = edges::pairs(regions.len()).collect();
    let names = |edge: usize| {
        let (from, to) = ends[edge];
        [regions[from].as_str(), regions[to].as_str()]
    };
    let of_each = |value: fn(&Effect) -> f64| family.effects.iter().map(value).collect();
    EdgeTests {
        family: family.summary(top.edge_count(), names),
        difference: of_each(|effect| effect.slope),
        effect_size: of_each(|effect| effect.size),
        t: of_each(|effect| effect.t),
        p_value: of_each(|effect| effect.p),
        q_value: family.q_values,
        p_fwe: family.family_wise,
    }
}

/// `values` is everyone x edges, and `test` tests the columns of everyone x anything.
fn network_tests(
    networks: &[Network],
    region_count: usize,
    values: &Array2<f32>,
    test: impl Fn(&Array2<f32>) -> Result<Family>,
) -> Result<NetworkTests> {
    let pairs = NetworkPair::all(networks, region_count);
    let means = pair_means(values, &pairs);
    let names = |pair: usize| {
        let NetworkPair { first, second, .. } = pairs[pair];
        [networks[first].name.as_str(), networks[second].name.as_str()]
    };
    Ok(NetworkTests {
        family: test(&to_f32(&means))?.summary(pairs.len(), names),
        pairs: (0..pairs.len()).map(|pair| names(pair).join(" - ")).collect(),
        means: means.into(),
    })
}
