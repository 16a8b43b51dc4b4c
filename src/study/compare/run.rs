//! Tests the label's effect on every edge and every pair of networks.

use ndarray::{Array2, Axis};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::demographics::demographics;
use super::family::{Design, Family};
use super::network_pairs::{NetworkPair, network_pairs, pair_means};
use crate::base::linalg::to_f32;
use crate::base::options::{Options, Preset, Seed, Settings};
use crate::base::{Result, Run, bad_data, list, memory};
use crate::cohort::folds::Kinship;
use crate::cohort::{Cohort, Network, edges};
use crate::features::{FeatureOptions, Harmonise, Measure, MeasureOptions, Spec, design};
use crate::results::{Comparison, EdgeTests, Header, NetworkTests};
use crate::stats::hypothesis::{Effect, Regression};
use crate::stats::pick;
use crate::study::options::Top;

/// Each edge of each scan is held in single precision as measured, for the tested scans, and as a
/// residual.
const BYTES_PER_EDGE: f64 = 3.0 * 4.0;
const FEWEST_DEGREES_OF_FREEDOM: f64 = 2.0;

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct CompareOptions {
    #[serde(flatten)]
    pub measures: MeasureOptions,
    /// Permutations for p-values that control the family-wise error.
    #[schemars(range(min = 0, max = 1_000_000))]
    pub permutations: usize,
    /// Columns for the demographics table, beside age, sex, motion, site and covariates.
    describe: Option<Vec<String>>,
    seed: Seed,
    top: Top,
}

impl Options for CompareOptions {
    fn defaults(preset: Preset) -> Self {
        Self {
            measures: MeasureOptions::new(Measure::Fisher, preset),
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
    let rows = rows_to_test(&mut cohort);
    let design = test_design(&cohort.select(&rows), &pick(&outcome.values, &rows), options)?;

    run.stage("Comparing");
    let value_count = cohort.size() as f64 * cohort.edge_count() as f64;
    memory::require(BYTES_PER_EDGE * value_count, "This comparison")?;
    // Site is a term of the tests, and so is not removed beforehand.
    let features =
        FeatureOptions { measures: options.measures.clone(), harmonise: Harmonise(false) };
    let values = Spec::single(&features)?.measured(&cohort, run)?;
    let test =
        |of_everyone: &Array2<f32>| Family::new(&of_everyone.select(Axis(0), &rows), &design, run);
    let edges = edge_tests(test(&values)?, &cohort.atlas.names, options.top);
    let networks = match cohort.networks()? {
        Some(networks) => Some(network_tests(&networks, cohort.regions(), &values, test)?),
        None => None,
    };

    let described = options.describe.as_deref().unwrap_or_default();
    Ok(Comparison {
        header: Header::of(&cohort, Some(&outcome)),
        options: Settings::default().with(options),
        demographics: demographics(&cohort, &outcome, described)?,
        tested: rows.len(),
        adjusted_for: cohort.column_names(cohort.roles.site.iter().chain(&cohort.roles.covariates)),
        edges,
        networks,
    })
}

/// One scan of each family among those with every covariate. It warns if that is not everyone.
fn rows_to_test(cohort: &mut Cohort) -> Vec<usize> {
    let has_covariates = |row: usize| {
        cohort.roles.covariates.iter().all(|&column| !cohort.scans[row].cells[column].is_empty())
    };
    let rows = Kinship::of(cohort).independent(has_covariates);
    if rows.len() < cohort.size() {
        cohort.warn(format!(
            "The tests use one scan of each person or family, and only those with every \
             covariate: {} of {}.",
            rows.len(),
            cohort.size()
        ));
    }
    rows
}

fn test_design(tested: &Cohort, labels: &[f64], options: &CompareOptions) -> Result<Design> {
    let with_site = true;
    let regression = Regression::new(labels, design::nuisance(tested, with_site)?.view());
    let label_is_explained = regression.variable.iter().all(|&residual| residual == 0.0);
    if regression.freedom < FEWEST_DEGREES_OF_FREEDOM || label_is_explained {
        return Err(bad_data!(
            "Site and covariates leave nothing of the label to test. Add people, or adjust for \
             less ('covariates', site=none)."
        ));
    }
    let all_in_one_fold = vec![0; tested.size()];
    Ok(Design {
        regression,
        exchange: Kinship::of(tested).exchange(&all_in_one_fold),
        permutations: options.permutations,
        key: options.seed.key().of("compare"),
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
    let pairs = network_pairs(networks, region_count);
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
