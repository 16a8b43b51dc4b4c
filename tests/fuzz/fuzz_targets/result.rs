#![no_main]
//! Result files, reported and merged.

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Ok(result) = bnkit::api::result_from_json(&bnkit::io::decode(bytes)) {
        drop(bnkit::api::result_files(&result));
        drop(bnkit::api::merge(&[&result]));
    }
});
