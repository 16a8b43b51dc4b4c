//! Jobs that are too large and files that are damaged get an error, and the host lives.

use std::path::Path;

use bnkit::api;
use bnkit::base::Key;
use bnkit::io::archive::Archive;
use rand::RngExt;
use serde_json::{Value, json};

use crate::support::*;

#[test]
fn a_job_too_large_for_memory_is_refused_with_its_size() {
    let options = json!({"people": 1_000_000, "region_count": 4000});
    assert_fault(api::simulate(&options, None), &["needs 32000", "GB"]);
}

fn little_endian(words: &[u32]) -> Vec<u8> {
    words.iter().copied().flat_map(u32::to_le_bytes).collect()
}

/// A version 5 MAT file of 4 x 4 values, which claims 30,000 x 30,000.
#[cfg(target_os = "linux")]
fn overstated_mat() -> Vec<u8> {
    const DIMENSIONS_OFFSET: usize = 160;
    const BYTE_COUNT_OFFSET: usize = 188;

    let values = ndarray::Array2::<f32>::ones((4, 4)).into_dyn();
    let mut bytes = Vec::new();
    bnkit::io::mat::write_array(&mut bytes, &map(Vec::new()), "fc", values.view()).unwrap();
    bytes[DIMENSIONS_OFFSET..][..8].copy_from_slice(&little_endian(&[30_000, 30_000]));
    bytes[BYTE_COUNT_OFFSET..][..4].copy_from_slice(&little_endian(&[3_600_000_000]));
    bytes
}

#[cfg(target_os = "linux")]
#[test]
fn small_files_that_claim_huge_arrays_get_an_error_under_a_memory_cap() {
    let folder = Folder::new();
    let header = "{'descr': '<f8', 'fortran_order': False, 'shape': (100000, 900, 900), }";
    let header = format!("{header:117}\n");
    folder.write("huge.npy", [b"\x93NUMPY\x01\0v\0", header.as_bytes()].concat());
    // Version 4: the type, rows, columns, whether complex, the name's length and the name.
    folder.write("old.mat", little_endian(&[0, 60_000, 60_000, 0, 2, u32::from(b'a')]));
    folder.write("huge.mat", overstated_mat());
    for name in ["huge.npy", "old.mat", "huge.mat"] {
        let line = format!("ulimit -v 2000000; exec $BNKIT inspect {name}");
        assert_exit(&folder.shell(&line).output().unwrap(), 1, name);
    }
}

#[test]
fn a_small_sparse_file_that_claims_millions_of_rows_is_refused() {
    // Each element of a version 5 MAT file starts with its type and its length in bytes.
    let matrix = [14, 80];
    let sparse_class = [6, 8, 5, 1];
    let dimensions = [5, 8, 100_000_000, 2];
    let name = [0x1_0001, u32::from(b'a')];
    let rows = [5, 0];
    let column_starts = [5, 12, 0, 0, 0, 0];
    let values = [9, 0];
    let words =
        [&matrix[..], &sparse_class, &dimensions, &name, &rows, &column_starts, &values].concat();
    let mut bytes = format!("{:124}\0\x01IM", "MATLAB 5.0 MAT-file").into_bytes();
    bytes.extend(little_endian(&words));

    let folder = Folder::new();
    folder.write("sparse.mat", bytes);
    assert_fault(folder.load("sparse.mat", Value::Null), &["100000000 x 2; the limit"]);
}

#[cfg(target_os = "linux")]
#[test]
fn under_any_memory_cap_a_job_finishes_or_is_refused() {
    let folder = Folder::new();
    let values = noise(120, bnkit::cohort::edges::count(300), 0).mapv(|z| (0.1 * z).tanh() as f32);
    ndarray_npy::write_npy(folder.path("edges.npy"), &values).unwrap();
    folder.write("people.csv", format!("group\n{}", "0\n1\n".repeat(60)));
    let job = "evaluate edges.npy --participants people.csv --by-position --folds 2 --repeats 1 \
        --threads 2 --set connectivity=pearson --set epochs=1 --set ensemble=2 --force --out out";
    for model in ["kdbrain", "afmdd"] {
        let mut finished = Vec::new();
        for megabytes in [150, 300, 400, 500, 700, 2000] {
            let line = format!("ulimit -v {megabytes}000; exec $BNKIT {job} --model {model}");
            let output = folder.shell(&line).output().unwrap();
            if output.status.success() {
                finished.push(megabytes);
            } else {
                assert_exit(&output, 1, "more than is free");
            }
        }
        assert!(!finished.contains(&150) && finished.contains(&2000), "{model}: {finished:?}");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn under_any_memory_cap_a_large_file_and_a_biclustering_finish_or_are_refused() {
    let folder = Folder::new();
    let values = noise(500, bnkit::cohort::edges::count(200), 0).mapv(|z| (0.1 * z).tanh());
    ndarray_npy::write_npy(folder.path("large.npy"), &values).unwrap();
    ndarray_npy::write_npy(folder.path("edges.npy"), &values.slice(ndarray::s![..300, ..]))
        .unwrap();
    for job in
        ["inspect large.npy", "bicluster edges.npy --runs 1 --set epochs=1 --force --out out"]
    {
        let finishes = |megabytes: &usize| {
            let line = format!("ulimit -v {megabytes}000; exec $BNKIT {job}");
            let output = folder.shell(&line).output().unwrap();
            if !output.status.success() {
                assert_exit(&output, 1, "memory");
            }
            output.status.success()
        };
        let finished: Vec<usize> = (100..=400).step_by(25).filter(finishes).take(3).collect();
        assert!(finished.len() == 3 && finished[0] > 100, "{job}: {finished:?}");
    }
}

/// A copy with three bytes changed. Every fifth attempt also cuts it short, and every second
/// keeps to the start, where the headers are.
fn damaged(original: &[u8], attempt: usize, random: &mut impl RngExt) -> Vec<u8> {
    const HEADER_BYTES: usize = 400;

    let mut bytes = original.to_vec();
    if attempt.is_multiple_of(5) {
        bytes.truncate(random.random_range(1..original.len()));
    }
    let reach = if attempt.is_multiple_of(2) { bytes.len() } else { bytes.len().min(HEADER_BYTES) };
    for _ in 0..3 {
        bytes[random.random_range(0..reach)] = random.random();
    }
    bytes
}

/// Whether a file reads whole, as variables or as a model. Every variable is tried.
fn is_readable(path: &Path) -> bool {
    if let Ok(mut archive) = Archive::open(path) {
        let entries = archive.entries.clone();
        let faults = entries.iter().filter(|entry| archive.read(&entry.name).is_err()).count();
        if faults == 0 {
            return true;
        }
    }
    api::load_model(path).is_ok()
}

#[test]
fn damaged_files_never_panic() {
    let third_party = [
        "matjl/v6/cell.mat",
        "matjl/v6/struct.mat",
        "matjl/v6/sparse.mat",
        "matjl/v7/cell.mat",
        "matjl/v7.3/struct.mat",
        "matjl/v7.3/cell.mat",
        "scipy/testmatrix_4.2c_SOL2.mat",
        "gift/fbirnp3_rest_mean_timecourses_ica_s_all_.nii",
    ];
    let mut samples =
        vec![project("tests/fixtures/1/kdbrain.safetensors"), project("tests/cases/cases.npz")];
    if let Some(formats) = shared("formats") {
        samples.extend(third_party.map(|name| formats.join(name)));
    }
    let folder = Folder::new();
    let mut random = Key(1).generator();
    let mut refused = 0;
    for sample in samples {
        // Otherwise the damage might never reach the reader that is meant.
        assert!(is_readable(&sample), "{sample:?}");
        let name = sample.file_name().unwrap().to_str().unwrap();
        let original = std::fs::read(&sample).unwrap();
        for attempt in 0..150 {
            let path = folder.write(name, damaged(&original, attempt, &mut random));
            refused += usize::from(!is_readable(&path));
        }
    }
    assert!(refused > 150, "{refused}");
}

/// Changes one part of a result, as a careless script might: a list gets another length, a number
/// another value, and anything else is removed.
fn edit(part: &mut Value, random: &mut impl RngExt) {
    let goes_deeper = random.random_bool(0.75);
    match part {
        Value::Object(entries) if !entries.is_empty() => {
            let key = entries.keys().nth(random.random_range(..entries.len())).unwrap().clone();
            edit(&mut entries[&key], random);
            entries.retain(|name, value| *name != key || !value.is_null());
        }
        Value::Array(items) if goes_deeper && !items.is_empty() => {
            let position = random.random_range(..items.len());
            edit(&mut items[position], random);
        }
        Value::Array(items) => {
            let length = random.random_range(..=2 * items.len());
            *items = items.iter().cycle().take(length).cloned().collect();
        }
        Value::Number(_) => *part = json!([0.0, -1.0, 1e9, 1e308][random.random_range(..4_usize)]),
        _ => *part = Value::Null,
    }
}

#[test]
fn an_edited_result_is_reported_or_refused() {
    let mut random = Key(2).generator();
    let mut reported = 0;
    let mut refused = 0;
    for name in ["evaluation", "biclusters", "comparison", "kdbrain", "bicluster"] {
        let json = std::fs::read(project(&format!("tests/fixtures/1/{name}.json"))).unwrap();
        let original: Value = serde_json::from_slice(&json).unwrap();
        for _ in 0..200 {
            let mut edited = original.clone();
            edit(&mut edited, &mut random);
            let tree = api::result_from_json(&edited.to_string());
            match tree.and_then(|tree| api::result_files(&tree)) {
                Ok(_) => reported += 1,
                Err(_) => refused += 1,
            }
        }
    }
    assert!(reported > 200 && refused > 100, "{reported} reported, {refused} refused");
}
