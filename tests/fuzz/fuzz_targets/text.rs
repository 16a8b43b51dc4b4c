#![no_main]
//! Text as data, as a participants table and as an atlas.

use bnkit::api;
use serde_json::json;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let file = tempfile::Builder::new().suffix(".csv").tempfile().unwrap();
    std::fs::write(&file, bytes).unwrap();
    drop(api::load(&[file.path().into()], &json!({"threads": 1}), None));
    let series =
        |person: usize| Ok(bnkit::cohort::edges::to_matrix(3, &[1.0, person as f64, 7.0], 0.5));
    for role in ["participants", "atlas"] {
        let options =
            json!({role: file.path(), "ids": ["sub-1", "sub-2_ses-1", "S1-1-3"], "threads": 1});
        drop(
            api::from_memory(bnkit::io::Arrays::Series(3, &series), &options, None)
                .map(|cohort| api::inspect(&cohort)),
        );
    }
});
