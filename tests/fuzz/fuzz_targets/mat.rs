#![no_main]
//! MAT, NumPy and NIfTI files, read variable by variable and then as a cohort.

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let extension = match bytes {
        [0x93, ..] => "npy",
        [b'P', b'K', ..] => "npz",
        [0x5C, 1, ..] => "nii",
        _ => "mat",
    };
    let file = tempfile::Builder::new().suffix(&format!(".{extension}")).tempfile().unwrap();
    std::fs::write(&file, bytes).unwrap();
    if let Ok(mut archive) = bnkit::io::archive::Archive::open(file.path()) {
        archive.entries.clone().iter().for_each(|entry| drop(archive.read(&entry.name)));
        drop(bnkit::api::load(&[file.path().into()], &serde_json::json!({"threads": 1}), None));
    }
});
