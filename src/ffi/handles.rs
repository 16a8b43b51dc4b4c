//! The handles, and what can be asked of them without any computing.

use std::ffi::{CString, c_char};
use std::sync::OnceLock;

use super::errors::{bn_error, guard};
use super::nodes::bn_node;
use super::pointers::{In, Out, Owned, c_text};
use super::types::{BN_ABI_VERSION, bn_status};
use crate::api;
use crate::base::{Node, Result};
use crate::cohort::Cohort;
use crate::study::Saved;

/// People with their connectivity, table and atlas.
pub struct bn_cohort {
    pub(super) cohort: Cohort,
}

/// A fitted classifier, regression or set of biclusters.
pub struct bn_model {
    pub(super) saved: Saved,
    bytes: OnceLock<Vec<u8>>,
}

/// A tree of named arrays, texts and lists.
pub struct bn_result {
    pub(super) tree: Node,
    root: OnceLock<bn_node>,
    json: OnceLock<CString>,
}

impl From<Cohort> for bn_cohort {
    fn from(cohort: Cohort) -> Self {
        Self { cohort }
    }
}

impl From<Saved> for bn_model {
    fn from(saved: Saved) -> Self {
        Self { saved, bytes: OnceLock::new() }
    }
}

impl From<Node> for bn_result {
    fn from(tree: Node) -> Self {
        Self { tree, root: OnceLock::new(), json: OnceLock::new() }
    }
}

/// The library's ABI version, to compare with `BN_ABI_VERSION`.
#[unsafe(no_mangle)]
pub extern "C" fn bn_abi_version() -> u32 {
    BN_ABI_VERSION
}

#[unsafe(no_mangle)]
pub extern "C" fn bn_cohort_free(cohort: Owned<bn_cohort>) {
    cohort.free();
}

#[unsafe(no_mangle)]
pub extern "C" fn bn_model_free(model: Owned<bn_model>) {
    model.free();
}

#[unsafe(no_mangle)]
pub extern "C" fn bn_result_free(result: Owned<bn_result>) {
    result.free();
}

/// The model's kind, its options and what it was fitted on.
#[unsafe(no_mangle)]
pub extern "C" fn bn_model_info(
    model: In<bn_model>,
    info: Out<*mut bn_result>,
    error: Out<*mut bn_error>,
) -> bn_status {
    guard(error, || info.give_made("info", || Ok(api::model_info(&model.get("model")?.saved))))
}

/// Writes a model file. The one option is `force`, which allows replacing a file.
#[unsafe(no_mangle)]
pub extern "C" fn bn_model_save(
    model: In<bn_model>,
    path: In<c_char>,
    options: In<c_char>,
    error: Out<*mut bn_error>,
) -> bn_status {
    guard(error, || {
        api::save_model(&model.get("model")?.saved, &path.path("path")?, &options.options()?)
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn bn_model_load(
    path: In<c_char>,
    model: Out<*mut bn_model>,
    error: Out<*mut bn_error>,
) -> bn_status {
    guard(error, || model.give_made("model", || api::load_model(&path.path("path")?)))
}

/// The contents of the model's file, valid until the model is freed.
#[unsafe(no_mangle)]
pub extern "C" fn bn_model_to_bytes(
    model: In<bn_model>,
    bytes: Out<*const u8>,
    length: Out<usize>,
    error: Out<*mut bn_error>,
) -> bn_status {
    guard(error, || {
        let model = model.get("model")?;
        let bytes = bytes.required("bytes")?;
        let length = length.required("length")?;
        let contents = model.bytes.get_or_init(|| model.saved.to_bytes());
        bytes.set(contents.as_ptr());
        length.set(contents.len());
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn bn_model_from_bytes(
    bytes: In<u8>,
    length: usize,
    model: Out<*mut bn_model>,
    error: Out<*mut bn_error>,
) -> bn_status {
    guard(error, || model.give_made("model", || Saved::from_bytes(bytes.many(length, "bytes")?)))
}

/// The top of the result's tree, valid until the result is freed.
#[unsafe(no_mangle)]
pub extern "C" fn bn_result_root(result: In<bn_result>) -> *const bn_node {
    result.optional().map_or(std::ptr::null(), |result| {
        result.root.get_or_init(|| bn_node::mirror(&result.tree))
    })
}

/// The result as JSON, valid until the result is freed.
#[unsafe(no_mangle)]
pub extern "C" fn bn_result_to_json(result: In<bn_result>) -> *const c_char {
    result.optional().map_or(c"".as_ptr(), |result| {
        result.json.get_or_init(|| c_text(&result.tree.to_json())).as_ptr()
    })
}

/// Takes back what `bn_result_to_json` gave, as when a shard comes from another process.
#[unsafe(no_mangle)]
pub extern "C" fn bn_result_from_json(
    json: In<c_char>,
    result: Out<*mut bn_result>,
    error: Out<*mut bn_error>,
) -> bn_status {
    guard(error, || result.give_made("result", || api::result_from_json(json.text("json")?)))
}

/// Writes a folder with `result.json`, `result.mat`, `report.html`, figures, tables and BrainNet
/// files. It appears whole or not at all. The one option is `force`.
#[unsafe(no_mangle)]
pub extern "C" fn bn_result_write(
    result: In<bn_result>,
    folder: In<c_char>,
    options: In<c_char>,
    error: Out<*mut bn_error>,
) -> bn_status {
    guard(error, || {
        let tree = &result.get("result")?.tree;
        api::write_result(tree, None, &folder.path("folder")?, &options.options()?)
    })
}

/// Reads a result from its folder or its `result.json`.
#[unsafe(no_mangle)]
pub extern "C" fn bn_result_read(
    path: In<c_char>,
    result: Out<*mut bn_result>,
    error: Out<*mut bn_error>,
) -> bn_status {
    guard(error, || result.give_made("result", || api::read_result(&path.path("path")?)))
}

/// Puts together all shards of one evaluation or biclustering, given in any order.
#[unsafe(no_mangle)]
pub extern "C" fn bn_result_merge(
    shards: In<In<bn_result>>,
    count: usize,
    result: Out<*mut bn_result>,
    error: Out<*mut bn_error>,
) -> bn_status {
    guard(error, || {
        let handles = shards.many(count, "shards")?;
        result.give_made("result", || {
            let trees = handles.iter().map(|shard| Ok(&shard.get("shards")?.tree));
            api::merge(&trees.collect::<Result<Vec<_>>>()?)
        })
    })
}
