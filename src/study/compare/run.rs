//! Tests each question on every edge and every pair of networks.

use ndarray::Array2;

use super::connectome::Connectome;
use super::corrections::test_together;
use super::demographics::demographics;
use super::flips::{Flips, LINKS_AT_ONCE};
use super::motion::qc_fc;
use super::options::{CompareOptions, Threshold};
use super::summary::{Names, Tests, term_test};
use crate::base::linalg::to_f32;
use crate::base::options::Settings;
use crate::base::{Result, Run, memory};
use crate::cohort::{Cohort, Outcome};
use crate::features::network_pairs::{NetworkPair, pair_means};
use crate::features::{FeatureOptions, Harmonise, Spec};
use crate::results::{Comparison, Header, TermTest};
use crate::stats::components::Link;
use crate::study::glm::{Hypothesis, LinearModel, Question};

/// What a result and its tree hold of one edge under one hypothesis.
const RESULT_BYTES_PER_EDGE: f64 = 400.0;
/// The share of the progress that goes to edges, beside pairs of networks.
const EDGES_PROGRESS: f64 = 0.95;

/// What is tested, and how.
struct Tester<'a> {
    /// Everyone x edges, and x pairs of networks.
    edges: &'a Array2<f32>,
    network_means: Option<Array2<f32>>,
    connectome: Connectome,
    flips: Flips,
}

pub fn compare(cohort: &Cohort, options: &CompareOptions, run: &Run) -> Result<Comparison> {
    let questions = options.model.questions(cohort)?;
    let (mut cohort, labels) = with_labels(cohort, &questions)?;
    let mut models = Vec::new();
    for question in &questions {
        models.push(LinearModel::new(&mut cohort, labels.as_ref(), question, &options.adjust)?);
    }
    let described = options.describe.as_deref().unwrap_or_default();
    let demographics = match &labels {
        Some(labels) => demographics(&cohort, labels, &models[0].confounds, described)?,
        None => Vec::new(),
    };

    run.stage("Comparing");
    require_memory(&cohort, &models, options, run)?;
    // Site is a term of the tests, and so is not removed beforehand.
    let features =
        FeatureOptions { measures: options.measures.clone(), harmonise: Harmonise(false) };
    let values = Spec::single(&features)?.measured(&cohort, run)?;
    let networks = cohort.networks()?.unwrap_or_default();
    let pairs = NetworkPair::all(&networks, cohort.regions());
    let means = (!pairs.is_empty()).then(|| pair_means(&values, &pairs));
    let tester = Tester {
        edges: &values,
        network_means: means.as_ref().map(|means| to_f32(means)),
        connectome: Connectome::new(cohort.regions(), options.threshold, options.threshold_free),
        flips: Flips { count: options.permutations, key: options.seed.key().of("compare") },
    };
    let pair_names = |pair: &NetworkPair| [pair.first, pair.second].map(|own| &*networks[own].name);
    let network_pairs = pairs.iter().map(pair_names).collect();
    let names = Names { regions: &cohort.atlas.names, network_pairs, top: options.top };
    let tests = tester.test_models(&models, &names, run)?;

    let mut first = tests[0].clone();
    if let Some(networks) = &mut first.networks {
        networks.means = means.map(Into::into);
    }
    Ok(Comparison {
        header: Header::of(&cohort, labels.as_ref()),
        options: Settings::default().with(options),
        demographics,
        first,
        tests: (tests.len() > 1).then_some(tests),
        qc_fc: qc_fc(&cohort, &values, run)?,
    })
}

/// Those with a label, and their labels. Where no model has the label, nobody is left out for it,
/// and it only describes the groups, if it can.
fn with_labels(cohort: &Cohort, questions: &[Question]) -> Result<(Cohort, Option<Outcome>)> {
    let is_modelled = |label| questions.iter().any(|question| question.has(label));
    if cohort.roles.label.is_some_and(is_modelled) {
        let labelled = cohort.labelled()?;
        let labels = labelled.outcome()?;
        return Ok((labelled, Some(labels)));
    }
    let complete = cohort.labelled().ok().filter(|labelled| labelled.size() == cohort.size());
    Ok((cohort.clone(), complete.and_then(|labelled| labelled.outcome().ok())))
}

fn require_memory(
    cohort: &Cohort,
    models: &[LinearModel],
    options: &CompareOptions,
    run: &Run,
) -> Result<()> {
    let directions = models.iter().map(|model| model.whole.glm.test_freedom).max().unwrap_or(1);
    let hypothesis_count: usize = models.iter().map(|model| 1 + model.pairs.len()).sum();
    // In single precision: twice to be measured, and up to twice in each direction for the flips.
    let for_values = (size_of::<f32>() * (2 + 2 * directions) * cohort.size()) as f64;
    let for_results = RESULT_BYTES_PER_EDGE * hypothesis_count as f64;
    let link_count = LINKS_AT_ONCE.min((cohort.edge_count() * options.permutations) as f64);
    let is_dense = options.threshold_free || options.threshold < Threshold::default();
    let for_links = if is_dense { 2.0 * link_count * size_of::<Link>() as f64 } else { 0.0 };
    let for_edges = (for_values + for_results) * cohort.edge_count() as f64;
    memory::require(for_edges + for_links * run.threads() as f64, "This comparison")
}

impl Tester<'_> {
    /// The models' own tests share their corrections, and so do all their pairs.
    fn test_models(
        &self,
        models: &[LinearModel],
        names: &Names,
        run: &Run,
    ) -> Result<Vec<TermTest>> {
        let wholes: Vec<&Hypothesis> = models.iter().map(|model| &model.whole).collect();
        let pairs: Vec<&Hypothesis> = models.iter().flat_map(|model| &model.pairs).collect();
        let share = wholes.len() as f64 / (wholes.len() + pairs.len()) as f64;
        let of_wholes = self.test(&wholes, &run.part(share))?;
        let mut of_pairs = self.test(&pairs, run)?.into_iter();
        let mut all = Vec::new();
        for (model, tests) in models.iter().zip(of_wholes) {
            let pair = |(pair, tests)| term_test(model, pair, tests, names);
            let pairwise: Vec<_> = model.pairs.iter().zip(of_pairs.by_ref()).map(pair).collect();
            all.push(TermTest {
                design: Some(model.design.clone()),
                pairwise: (!pairwise.is_empty()).then_some(pairwise),
                ..term_test(model, &model.whole, tests, names)
            });
        }
        Ok(all)
    }

    fn test(&self, hypotheses: &[&Hypothesis], run: &Run) -> Result<Vec<Tests>> {
        let Self { edges, network_means, connectome, flips } = self;
        let of_edges =
            test_together(edges, hypotheses, *flips, Some(connectome), &run.part(EDGES_PROGRESS))?;
        let mut of_networks = match network_means {
            Some(means) => test_together(means, hypotheses, *flips, None, run)?.into_iter(),
            None => Vec::new().into_iter(),
        };
        Ok(of_edges
            .into_iter()
            .map(|edges| Tests { edges, networks: of_networks.next() })
            .collect())
    }
}
