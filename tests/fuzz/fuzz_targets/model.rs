#![no_main]
//! Model files, and prediction with any that opens.

use std::sync::LazyLock;

use bnkit::{api, cohort::Cohort};
use serde_json::json;

static COHORT: LazyLock<Cohort> =
    LazyLock::new(|| api::simulate(&json!({"people": 4, "region_count": 8}), None).unwrap());

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Ok(model) = bnkit::study::Saved::from_bytes(bytes) {
        drop(api::predict(&model, &COHORT, &json!({"threads": 1}), None));
    }
});
