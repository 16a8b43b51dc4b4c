//! The calls that compute. Each only unpacks its arguments for [`crate::api`].

use std::ffi::c_char;

use ndarray::Ix2;
use serde_json::Value;

use super::boundary::{In, Out, View, bn_array, bn_progress, bn_status, guard};
use super::handles::{bn_cohort, bn_error, bn_model, bn_result};
use crate::api;
use crate::base::{Node, Observer, Result, bad_data};
use crate::io::Arrays;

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
    guard(error, || result.give_made("result", || Ok(api::inspect(&cohort.get("cohort")?.0))))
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
        let views =
            series.many(count, "series")?.iter().map(bn_array::view).collect::<Result<Vec<_>>>()?;
        let copy = |person: usize| {
            let size = match &views[person] {
                View::Single(values) => values.len(),
                View::Double(values) => values.len(),
            };
            crate::base::memory::require(8.0 * size as f64, "This time series")?;
            let values = match &views[person] {
                View::Single(values) => values.mapv(f64::from),
                View::Double(values) => values.to_owned(),
            };
            values
                .into_dimensionality::<Ix2>()
                .map_err(|_| bad_data!("A time series must be a matrix of time x regions."))
        };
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
        api::connectivity(&cohort.get("cohort")?.0, options, observer)
            .map(|(header, matrices)| header.with("matrices", matrices))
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
        api::evaluate(&cohort.get("cohort")?.0, options, observer)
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
        api::fit(&cohort.get("cohort")?.0, options, observer)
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
        api::predict(&model.get("model")?.saved, &cohort.get("cohort")?.0, options, observer)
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
        api::explain(&model.get("model")?.saved, &cohort.get("cohort")?.0, options, observer)
    })
}

/// `probabilities`, and of one member `logits`, `attention` (people x order x from x to) and
/// `embeddings` (people x subnetworks x width). Options: `forward`.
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
        api::forward(
            "kdbrain",
            &model.get("model")?.saved,
            &cohort.get("cohort")?.0,
            options,
            observer,
        )
    })
}

/// `probabilities`, and of one member `subgraph_region_index` (people x subgraphs x slots, NaN where
/// empty), `kept`, `votes`, `node_weights` and `attention` (people x heads x to x from).
/// Options: `forward`.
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
        api::forward(
            "afmdd",
            &model.get("model")?.saved,
            &cohort.get("cohort")?.0,
            options,
            observer,
        )
    })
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
        api::assign(&model.get("model")?.saved, &cohort.get("cohort")?.0, options, observer)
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
        api::associate(&model.get("model")?.saved, &cohort.get("cohort")?.0, options, observer)
    })
}

/// Group statistics: `demographics`, and tests of `edges` and of pairs of `networks`.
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
        api::compare(&cohort.get("cohort")?.0, options, observer)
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
        let (found, saved) = api::bicluster(&cohort.get("cohort")?.0, options, observer)?;
        saved.map_or_else(|| model.set(std::ptr::null_mut()), |saved| model.give(saved));
        Ok(found)
    })
}
