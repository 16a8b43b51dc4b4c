//! The calls that compute. Each only unpacks its arguments for [`crate::api`].

use std::ffi::c_char;

use serde_json::Value;

use super::arrays::View;
use super::errors::{bn_error, guard};
use super::handles::{bn_cohort, bn_model, bn_result};
use super::pointers::{In, Out};
use super::types::{bn_array, bn_progress, bn_status};
use crate::api;
use crate::base::{Node, Observer, Result, bad_usage};
use crate::io::Arrays;
use crate::study::Saved;

/// The arguments that end every call here: options, progress, the output and the error.
fn call<T, H: From<T>>(
    options: In<c_char>,
    progress: In<bn_progress>,
    out: Out<*mut H>,
    error: Out<*mut bn_error>,
    work: impl FnOnce(&Value, Option<Observer>) -> Result<T>,
) -> bn_status {
    guard(error, || {
        out.give_made("the output", || {
            progress.observing(|observer| work(&options.options()?, observer))
        })
    })
}

/// Models and calls with their options, defaults and ranges; atlases, devices and citations.
#[unsafe(no_mangle)]
pub extern "C" fn bn_describe(result: Out<*mut bn_result>, error: Out<*mut bn_error>) -> bn_status {
    guard(error, || result.give_made("result", || Ok(api::describe())))
}

/// What was read and assumed, class and site counts, unmatched IDs and missing regions.
#[unsafe(no_mangle)]
pub extern "C" fn bn_cohort_info(
    cohort: In<bn_cohort>,
    result: Out<*mut bn_result>,
    error: Out<*mut bn_error>,
) -> bn_status {
    guard(error, || result.give_made("result", || Ok(api::inspect(&cohort.get("cohort")?.cohort))))
}

/// Pairs the biclusters of two models by their edges: `matches`.
#[unsafe(no_mangle)]
pub extern "C" fn bn_bicluster_match(
    first: In<bn_model>,
    second: In<bn_model>,
    result: Out<*mut bn_result>,
    error: Out<*mut bn_error>,
) -> bn_status {
    guard(error, || {
        result.give_made("result", || {
            api::match_biclusters(&first.get("first")?.saved, &second.get("second")?.saved)
        })
    })
}

/// Reads a folder or file of time series or matrices, in any supported layout. Options: `load`.
#[unsafe(no_mangle)]
pub extern "C" fn bn_load_fc(
    path: In<c_char>,
    options: In<c_char>,
    progress: In<bn_progress>,
    cohort: Out<*mut bn_cohort>,
    error: Out<*mut bn_error>,
) -> bn_status {
    call(options, progress, cohort, error, |options, observer| {
        api::load(&[path.path("path")?], options, observer)
    })
}

/// Like `bn_load_fc`, for several sources in one cohort. Unless a table gives sites, each is one.
#[unsafe(no_mangle)]
pub extern "C" fn bn_load_pooled(
    paths: In<In<c_char>>,
    count: usize,
    options: In<c_char>,
    progress: In<bn_progress>,
    cohort: Out<*mut bn_cohort>,
    error: Out<*mut bn_error>,
) -> bn_status {
    call(options, progress, cohort, error, |options, observer| {
        let paths = paths.many(count, "paths")?.iter().map(|path| path.path("paths"));
        api::load(&paths.collect::<Result<Vec<_>>>()?, options, observer)
    })
}

/// A cohort from R x R x people, people x R x R, people x edges, or one R x R matrix.
/// Options: `cohort`, such as `{"labels": [0, 1, ...], "atlas": "aal116"}`.
#[unsafe(no_mangle)]
pub extern "C" fn bn_cohort_from_fc(
    fc: In<bn_array>,
    options: In<c_char>,
    progress: In<bn_progress>,
    cohort: Out<*mut bn_cohort>,
    error: Out<*mut bn_error>,
) -> bn_status {
    call(options, progress, cohort, error, |options, observer| match fc.get("fc")?.view()? {
        View::Single(values) => api::from_memory(Arrays::Single(values), options, observer),
        View::Double(values) => api::from_memory(Arrays::Double(values), options, observer),
    })
}

/// A cohort from one time x regions array for each person; lengths may differ. Options: `cohort`.
#[unsafe(no_mangle)]
pub extern "C" fn bn_cohort_from_timeseries(
    series: In<bn_array>,
    count: usize,
    options: In<c_char>,
    progress: In<bn_progress>,
    cohort: Out<*mut bn_cohort>,
    error: Out<*mut bn_error>,
) -> bn_status {
    call(options, progress, cohort, error, |options, observer| {
        let views = series.many(count, "series")?.iter().map(bn_array::view);
        let views: Vec<View> = views.collect::<Result<_>>()?;
        let copy = |person: usize| views[person].to_series();
        api::from_memory(Arrays::Series(count, &copy), options, observer)
    })
}

/// A simulated cohort with a planted effect. Options: `simulate`.
#[unsafe(no_mangle)]
pub extern "C" fn bn_simulate(
    options: In<c_char>,
    progress: In<bn_progress>,
    cohort: Out<*mut bn_cohort>,
    error: Out<*mut bn_error>,
) -> bn_status {
    call(options, progress, cohort, error, api::simulate)
}

/// `matrices`: people x regions x regions with a zero diagonal, for the people in `subjects.ids`.
/// Missing edges take the mean of the others. Options: `connectivity`.
#[unsafe(no_mangle)]
pub extern "C" fn bn_connectivity(
    cohort: In<bn_cohort>,
    options: In<c_char>,
    progress: In<bn_progress>,
    result: Out<*mut bn_result>,
    error: Out<*mut bn_error>,
) -> bn_status {
    call(options, progress, result, error, |options, observer| {
        let (header, matrices) =
            api::connectivity(&cohort.get("cohort")?.cohort, options, observer)?;
        let values = matrices.as_standard_layout().mapv(f64::from).into_dyn();
        Ok(header.with("matrices", Node::Array { values, index: false }))
    })
}

/// Cross-validates a model: `metrics`, `predictions`, `baselines`, `confounds`, `permutation` and
/// `explanation`. Options: `evaluate` and the model's, such as `{"model": "kdbrain", "folds": 5}`.
#[unsafe(no_mangle)]
pub extern "C" fn bn_evaluate(
    cohort: In<bn_cohort>,
    options: In<c_char>,
    progress: In<bn_progress>,
    result: Out<*mut bn_result>,
    error: Out<*mut bn_error>,
) -> bn_status {
    call(options, progress, result, error, |options, observer| {
        api::evaluate(&cohort.get("cohort")?.cohort, options, observer)
    })
}

/// Fits a model on everyone who has a label. Options: `fit` and the model's.
#[unsafe(no_mangle)]
pub extern "C" fn bn_fit(
    cohort: In<bn_cohort>,
    options: In<c_char>,
    progress: In<bn_progress>,
    model: Out<*mut bn_model>,
    error: Out<*mut bn_error>,
) -> bn_status {
    call(options, progress, model, error, |options, observer| {
        api::fit(&cohort.get("cohort")?.cohort, options, observer)
    })
}

/// `predictions` for a cohort with the model's regions, and `metrics` on labelled people whom the
/// model has not seen. Options: `predict`.
#[unsafe(no_mangle)]
pub extern "C" fn bn_predict(
    model: In<bn_model>,
    cohort: In<bn_cohort>,
    options: In<c_char>,
    progress: In<bn_progress>,
    result: Out<*mut bn_result>,
    error: Out<*mut bn_error>,
) -> bn_status {
    call(options, progress, result, error, |options, observer| {
        api::predict(&model.get("model")?.saved, &cohort.get("cohort")?.cohort, options, observer)
    })
}

/// Like `bn_predict`, with an `explanation` from labelled people whom the model has not seen.
/// Options: `explain`.
#[unsafe(no_mangle)]
pub extern "C" fn bn_explain(
    model: In<bn_model>,
    cohort: In<bn_cohort>,
    options: In<c_char>,
    progress: In<bn_progress>,
    result: Out<*mut bn_result>,
    error: Out<*mut bn_error>,
) -> bn_status {
    call(options, progress, result, error, |options, observer| {
        api::explain(&model.get("model")?.saved, &cohort.get("cohort")?.cohort, options, observer)
    })
}

/// Looks inside any deep model: `probabilities`, and the arrays of one member, which depend on the
/// model. Options: `forward`.
#[unsafe(no_mangle)]
pub extern "C" fn bn_forward(
    model: In<bn_model>,
    cohort: In<bn_cohort>,
    options: In<c_char>,
    progress: In<bn_progress>,
    result: Out<*mut bn_result>,
    error: Out<*mut bn_error>,
) -> bn_status {
    call(options, progress, result, error, |options, observer| {
        api::forward(&model.get("model")?.saved, &cohort.get("cohort")?.cohort, options, observer)
    })
}

/// `bn_forward` for KD-Brain only: `logits`, `attention` (people x order x from x to) and
/// `embeddings` (people x subnetworks x width).
#[unsafe(no_mangle)]
pub extern "C" fn bn_kdbrain_forward(
    model: In<bn_model>,
    cohort: In<bn_cohort>,
    options: In<c_char>,
    progress: In<bn_progress>,
    result: Out<*mut bn_result>,
    error: Out<*mut bn_error>,
) -> bn_status {
    call(options, progress, result, error, |options, observer| {
        api::forward(of_kind(&model, "kdbrain")?, &cohort.get("cohort")?.cohort, options, observer)
    })
}

/// `bn_forward` for AFMDD only: `subgraph_region_index` (people x subgraphs x slots, NaN where
/// empty), `kept`, `votes`, `node_weights` and `attention` (people x heads x to x from).
#[unsafe(no_mangle)]
pub extern "C" fn bn_afmdd_forward(
    model: In<bn_model>,
    cohort: In<bn_cohort>,
    options: In<c_char>,
    progress: In<bn_progress>,
    result: Out<*mut bn_result>,
    error: Out<*mut bn_error>,
) -> bn_status {
    call(options, progress, result, error, |options, observer| {
        api::forward(of_kind(&model, "afmdd")?, &cohort.get("cohort")?.cohort, options, observer)
    })
}

/// The model, if it is of the named kind.
fn of_kind<'a>(model: &'a In<bn_model>, kind: &str) -> Result<&'a Saved> {
    let saved = &model.get("model")?.saved;
    if saved.about.model != kind {
        return Err(bad_usage!(
            "This is a {} model, not {kind}. bn_forward takes any deep model.",
            saved.about.model
        ));
    }
    Ok(saved)
}

/// Places new people in saved biclusters: `biclusters` and `subtypes`. Options: `associate`.
#[unsafe(no_mangle)]
pub extern "C" fn bn_bicluster_assign(
    model: In<bn_model>,
    cohort: In<bn_cohort>,
    options: In<c_char>,
    progress: In<bn_progress>,
    result: Out<*mut bn_result>,
    error: Out<*mut bn_error>,
) -> bn_status {
    call(options, progress, result, error, |options, observer| {
        api::assign(&model.get("model")?.saved, &cohort.get("cohort")?.cohort, options, observer)
    })
}

/// Relates each bicluster's connectivity to columns of the table: `associations`.
/// Options: `associate`, such as `{"associate": ["panss"]}`.
#[unsafe(no_mangle)]
pub extern "C" fn bn_associate(
    model: In<bn_model>,
    cohort: In<bn_cohort>,
    options: In<c_char>,
    progress: In<bn_progress>,
    result: Out<*mut bn_result>,
    error: Out<*mut bn_error>,
) -> bn_status {
    call(options, progress, result, error, |options, observer| {
        api::associate(&model.get("model")?.saved, &cohort.get("cohort")?.cohort, options, observer)
    })
}

/// Group statistics: `demographics`, and tests of `edges`, pairs of `networks` and `components`.
/// Options: `compare`.
#[unsafe(no_mangle)]
pub extern "C" fn bn_compare(
    cohort: In<bn_cohort>,
    options: In<c_char>,
    progress: In<bn_progress>,
    result: Out<*mut bn_result>,
    error: Out<*mut bn_error>,
) -> bn_status {
    call(options, progress, result, error, |options, observer| {
        api::compare(&cohort.get("cohort")?.cohort, options, observer)
    })
}

/// `embeddings` of texts by a BERT model, in a build with the feature `text`. Options: `embed`.
#[unsafe(no_mangle)]
pub extern "C" fn bn_embed_text(
    texts: In<In<c_char>>,
    count: usize,
    options: In<c_char>,
    progress: In<bn_progress>,
    result: Out<*mut bn_result>,
    error: Out<*mut bn_error>,
) -> bn_status {
    call(options, progress, result, error, |options, observer| {
        let texts =
            texts.many(count, "texts")?.iter().map(|text| text.text("texts").map(String::from));
        api::embed(&texts.collect::<Result<Vec<_>>>()?, options, observer)
    })
}

/// Finds biclusters: `biclusters`, `stability`, `subtypes`, `quality`, `groups` and `hubs`.
/// `model` may be NULL; for a shard it is set to NULL. Options: `bicluster`.
#[unsafe(no_mangle)]
pub extern "C" fn bn_bicluster_fit(
    cohort: In<bn_cohort>,
    options: In<c_char>,
    progress: In<bn_progress>,
    model: Out<*mut bn_model>,
    result: Out<*mut bn_result>,
    error: Out<*mut bn_error>,
) -> bn_status {
    call(options, progress, result, error, |options, observer| -> Result<Node> {
        let (tree, saved) = api::bicluster(&cohort.get("cohort")?.cohort, options, observer)?;
        match saved {
            Some(saved) => model.give(saved),
            None => model.set(std::ptr::null_mut()),
        }
        Ok(tree)
    })
}
