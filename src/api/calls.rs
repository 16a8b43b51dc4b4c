//! The calls that compute. Each checks its options, runs a study, and turns its result into a tree.

use std::path::PathBuf;

use ndarray::Array3;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::options::{self, EmbedOptions, ThreadOptions, chosen_model, with_threads};
use super::sources::FileSources;
use super::storage::typed;
use crate::base::linalg::to_f64;
use crate::base::options::{Declarations, Options, Settings};
use crate::base::tree::Matrix;
use crate::base::{Node, Observer, Result, Run, bad_usage};
use crate::cohort::simulate::SimulateOptions;
use crate::cohort::{self, Cohort};
use crate::features::FeatureOptions;
use crate::io::{self, Arrays, LoadOptions, MemoryOptions};
use crate::models::Model;
use crate::report;
use crate::results::{Answer, Findings};
use crate::study::compare::CompareOptions;
use crate::study::{self, Saved};

/// Checks the options, and does the work on the threads that they allow.
fn run_with_settings<R: Send>(
    declared: Declarations,
    given: &Value,
    observer: Option<Observer>,
    work: impl FnOnce(Settings, &Run) -> Result<R> + Send,
) -> Result<R> {
    let settings = Settings::parse(&declared, given)?;
    let ThreadOptions { threads } = settings.read()?;
    Run::observed(threads, observer, |run| work(settings, run))
}

/// The same, for a call whose options are one struct.
fn run_with<T: Options, R: Send>(
    given: &Value,
    observer: Option<Observer>,
    work: impl FnOnce(T, &Run) -> Result<R> + Send,
) -> Result<R> {
    run_with_settings(with_threads::<T>(), given, observer, |settings, run| {
        work(settings.read()?, run)
    })
}

/// The same, for a call that also takes the options of a model, and reads what those refer to.
fn run_with_model<R: Send>(
    cohort: &Cohort,
    declared: Declarations,
    given: &Value,
    observer: Option<Observer>,
    work: impl FnOnce(&Model, &Settings, &Run) -> Result<R> + Send,
) -> Result<R> {
    let model = chosen_model(given)?;
    let declared = [declared, model.own_declarations()].concat();
    let given = options::for_scale(cohort, &declared, given);
    run_with_settings(declared, &given, observer, |settings, run| {
        let resolved = model.recipe(&settings)?.resolve(settings, &FileSources { run })?;
        work(model, &resolved, run)
    })
}

/// The tree of some findings, with their summary.
fn answer(findings: Findings) -> Result<Node> {
    Node::of_large(&with_summary(findings))
}

fn with_summary(findings: Findings) -> Answer {
    Answer { summary: report::summary(&findings), findings }
}

pub fn load(paths: &[PathBuf], given: &Value, observer: Option<Observer>) -> Result<Cohort> {
    if paths.is_empty() {
        return Err(bad_usage!("There is no path to load. Give a folder or a file."));
    }
    run_with(given, observer, |options: LoadOptions, run| io::load(paths, options, run))
}

pub fn from_memory(arrays: Arrays, given: &Value, observer: Option<Observer>) -> Result<Cohort> {
    let given = MemoryOptions::with_values_as_columns(given);
    run_with(&given, observer, |options, run| io::from_memory(arrays, options, run))
}

pub fn simulate(given: &Value, observer: Option<Observer>) -> Result<Cohort> {
    run_with(given, observer, |options: SimulateOptions, run| {
        cohort::simulate::simulate(&options, run)
    })
}

pub fn inspect(cohort: &Cohort) -> Node {
    Node::of(&with_summary(Findings::Cohort(study::inspect::inspect(cohort).into())))
}

/// Who and what, and their matrices as people x regions x regions.
pub fn connectivity(
    cohort: &Cohort,
    given: &Value,
    observer: Option<Observer>,
) -> Result<(Node, Array3<f32>)> {
    run_with_settings(with_threads::<FeatureOptions>(), given, observer, |settings, run| {
        let (result, matrices) = study::inspect::connectivity(cohort, &settings, run)?;
        Ok((answer(Findings::Connectivity(result.into()))?, matrices))
    })
}

pub fn evaluate(cohort: &Cohort, given: &Value, observer: Option<Observer>) -> Result<Node> {
    run_with_model(cohort, options::of_evaluate(), given, observer, |model, settings, run| {
        study::evaluate::evaluate(cohort, model, settings, run).and_then(answer)
    })
}

pub fn fit(cohort: &Cohort, given: &Value, observer: Option<Observer>) -> Result<Saved> {
    run_with_model(cohort, options::of_fit(), given, observer, |model, settings, run| {
        study::predict::fit(cohort, model, settings, run)
    })
}

/// Predictions, or for a bicluster model assignments.
pub fn predict(
    model: &Saved,
    cohort: &Cohort,
    given: &Value,
    observer: Option<Observer>,
) -> Result<Node> {
    if model.holds_biclusters() {
        return assign(model, cohort, given, observer);
    }
    // Starting a thread to report from would take a third as long as one person does.
    let observer = if cohort.size() > 1 { observer } else { None };
    run_with(given, observer, |options, run| {
        let result = study::predict::predict(model, cohort, &options, run)?;
        answer(Findings::Prediction(result.into()))
    })
}

pub fn explain(
    model: &Saved,
    cohort: &Cohort,
    given: &Value,
    observer: Option<Observer>,
) -> Result<Node> {
    run_with(given, observer, |options, run| {
        let result = study::predict::explain(model, cohort, &options, run)?;
        answer(Findings::Prediction(result.into()))
    })
}

/// The inside of any deep model.
pub fn forward(
    model: &Saved,
    cohort: &Cohort,
    given: &Value,
    observer: Option<Observer>,
) -> Result<Node> {
    run_with(given, observer, |options, run| {
        let result = study::predict::forward(model, cohort, &options, run)?;
        answer(Findings::Forward(result.into()))
    })
}

/// The result, and unless it is a shard the model.
pub fn bicluster(
    cohort: &Cohort,
    given: &Value,
    observer: Option<Observer>,
) -> Result<(Node, Option<Saved>)> {
    let given = options::for_scale(cohort, &options::of_bicluster(), given);
    run_with_settings(options::of_bicluster(), &given, observer, |settings, run| {
        let (findings, model) = study::bicluster::fit(cohort, &settings, run)?;
        Ok((answer(findings)?, model))
    })
}

pub fn assign(
    model: &Saved,
    cohort: &Cohort,
    given: &Value,
    observer: Option<Observer>,
) -> Result<Node> {
    run_with(given, observer, |options, run| {
        let result = study::bicluster::assign(model, cohort, &options, run)?;
        answer(Findings::Assignment(result.into()))
    })
}

pub fn associate(
    model: &Saved,
    cohort: &Cohort,
    given: &Value,
    observer: Option<Observer>,
) -> Result<Node> {
    run_with(given, observer, |options, run| {
        let result = study::bicluster::associate(model, cohort, &options, run)?;
        answer(Findings::Assignment(result.into()))
    })
}

pub fn match_biclusters(first: &Saved, second: &Saved) -> Result<Node> {
    answer(Findings::Match(study::bicluster::match_models(first, second)?))
}

pub fn compare(cohort: &Cohort, given: &Value, observer: Option<Observer>) -> Result<Node> {
    let given = options::for_scale(cohort, &CompareOptions::declarations(), given);
    run_with(&given, observer, |options, run| {
        let result = study::compare::compare(cohort, &options, run)?;
        answer(Findings::Comparison(result.into()))
    })
}

pub fn merge(shards: &[&Node]) -> Result<Node> {
    shards.iter().try_for_each(|shard| shard.require_memory_to_read())?;
    let inputs: Vec<Findings> = shards.iter().map(|tree| typed(tree)).collect::<Result<_>>()?;
    study::merge(&inputs).and_then(answer)
}

#[derive(Serialize, Deserialize)]
pub struct Embeddings {
    pub encoder: String,
    texts: Vec<String>,
    /// One row for each text.
    pub embeddings: Matrix,
}

/// The tree of [`Embeddings`].
pub fn embed(texts: &[String], given: &Value, observer: Option<Observer>) -> Result<Node> {
    run_with(given, observer, |EmbedOptions { encoder }, run| {
        let embeddings = to_f64(&io::text::embed(texts, &encoder, run)?).into();
        Ok(Node::of(&Embeddings { encoder, texts: texts.to_vec(), embeddings }))
    })
}

/// The model's kind, its options and what it was fitted on.
pub fn model_info(model: &Saved) -> Node {
    Node::of(&model.info())
}
