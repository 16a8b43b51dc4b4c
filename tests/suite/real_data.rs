//! The real files in `../shared`, which may not ship with the project.

use std::path::{Path, PathBuf};

use bnkit::api;
use bnkit::cohort::Cohort;
use bnkit::io::archive::Archive;
use bnkit::io::value::Value as Variable;
use ndarray::ArrayD;
use serde_json::{Value, json};

use crate::support::*;

/// ABIDE's largest site.
fn nyu(data: &Path) -> Cohort {
    let options = json!({
        "participants": data.join("Phenotypic_V1_0b_preprocessed1.csv"),
        "id": "FILE_ID",
        "label": "DX_GROUP",
        "positive": 1,
        "atlas": "aal116",
    });
    api::load(&[data.join("abide_nyu")], &options, None).unwrap()
}

#[test]
fn abide_is_read_whole_and_scores_as_published() {
    let Some(data) = shared("data") else { return };
    let options =
        json!({"participants": data.join("abide_all/participants.tsv"), "atlas": "aal116"});
    let abide = api::load(&[data.join("abide_all/ROISignals_FunImg")], &options, None).unwrap();
    let info = api::inspect(&abide);
    assert_eq!(info.items("subjects.ids").len(), 1032);
    assert_eq!(info.values("subjects.class_index").iter().sum::<f64>(), 503.0, "patients");
    assert_eq!(info.items("site_counts").len(), 20);
    assert_eq!(info.items("missing_regions").len(), 46);

    assert_fault(
        api::load(&[data.join("truncated")], &Value::Null, None),
        &["Pitt_0050015_rois_aal.1D", "line ", "cut short"],
    );

    let options =
        json!({"model": "linear", "preset": "reference", "repeats": 1, "scores_only": true});
    let result = evaluate(&nyu(&data), options);
    assert_eq!(result.items("subjects.ids").len(), 175);
    let auc = result.number("metrics.auc");
    assert!((0.66..0.78).contains(&auc), "{auc}");
}

#[test]
fn the_gpu_gives_the_cpus_probabilities() {
    let Some(data) = shared("data") else { return };
    if lacks_gpu() {
        return;
    }
    let cohort = nyu(&data);
    let options = json!({
        "preset": "reference",
        "epochs": 2,
        "folds": 2,
        "repeats": 1,
        "permutations": 1,
        "scores_only": true,
    });
    for model in ["kdbrain", "afmdd"] {
        let evaluate_on = |device: &str| {
            evaluate(&cohort, and(options.clone(), json!({"model": model, "device": device})))
        };
        let cpu = evaluate_on("cpu");
        let gpu = evaluate_on("gpu");
        assert_eq!(cpu.texts("devices"), ["cpu"]);
        assert!(gpu.text("devices.0").starts_with("gpu: "));
        let key = "predictions.probability";
        assert_near(gpu.values(key), cpu.values(key), 1e-3);
    }
}

#[test]
fn gift_and_dpabi_samples() {
    let Some(formats) = shared("formats") else { return };
    let load = |path: &str| api::load(&[formats.join(path)], &Value::Null, None).unwrap();
    let post_processed = "gift/nostat_post_process_sub_001_match.mat";
    let z = Archive::open(&formats.join(post_processed)).unwrap().read("fnc_corrs").unwrap();
    let r = z.numbers().unwrap().to_shape((20, 20)).unwrap().mapv(f64::tanh);
    for path in ["gift", post_processed, "gift/test_despike_filter.mat"] {
        assert_edges(&load(path), 0, &r);
    }
    assert_eq!(ids(&load("gift/test_despike_filter.mat")), ["sub-007"]);

    for (path, regions, time_points) in [
        ("gift/nostat_ica_c1-1.mat", 20, 50),
        ("gift/fbirnp3_rest_mean_timecourses_ica_s_all_.nii", 100, 161),
    ] {
        let cohort = load(path);
        assert_eq!(cohort.regions(), regions, "{path}");
        assert_eq!(cohort.scans[0].data.signal.as_ref().unwrap().length, time_points, "{path}");
    }
    let dpabi = load("dpabi/ROISignals_EC01.txt");
    assert_eq!(dpabi.regions(), 116);
    assert!(dpabi.scans[0].data.signal.is_some());
}

#[test]
fn atlas_files() {
    let Some(root) = shared("") else { return };
    let schaefer = "data/atlases/atlas-Schaefer2018v0143_desc-400ParcelsAllNetworks_dseg.tsv";
    for (path, regions, first_name, networks, has_centres) in [
        ("data/atlases/aal116.csv", 116, "Precentral_L", 9, true),
        ("data/atlases/Neuromark_fMRI_1.0.txt", 53, "SC_1", 7, false),
        ("data/atlases/Neuromark_fMRI_2.2_modelorder-multi.txt", 105, "CB_1", 14, false),
        ("data/atlases/ICN_coordinates_refined.csv", 53, "Caudate (69)", 7, true),
        (schaefer, 400, "LH_Vis_1", 7, false),
        ("data/atlases/dosenbach_2010.csv", 160, "vmPFC_1", 6, true),
        ("data/atlases/power_2011.csv", 264, "1", 0, true),
        ("formats/brainnet/Node_AAL90.node", 90, "PreCG.L", 5, true),
        ("formats/dpabi/aal_Labels.mat", 116, "Precentral_L", 0, true),
        ("formats/dpabi/Dosenbach_Science_160ROIs_Info.mat", 160, "vmPFC_1", 6, true),
    ] {
        let atlas =
            from_series(&[noise(9, regions, 1)], json!({"atlas": root.join(path)})).unwrap().atlas;
        assert_eq!(atlas.names[0], first_name, "{path}");
        let network_count = atlas.groupings.first().map_or(0, |(_, grouping)| grouping.len());
        assert_eq!(network_count, networks, "{path}");
        assert_eq!(atlas.centres.len() == regions, has_centres, "{path}");
    }
}

/// Numbers in column-major order, as text since JSON has no infinity.
fn dump_numbers(values: &ArrayD<f64>) -> Vec<String> {
    values.t().iter().map(f64::to_string).collect()
}

/// A variable in the form that `compare_mat.py` reads.
fn dump(variable: &Variable) -> Value {
    match variable {
        Variable::Numbers(real) => json!({"shape": real.shape(), "real": dump_numbers(real)}),
        Variable::Complex(parts) => json!({
            "shape": parts[0].shape(),
            "real": dump_numbers(&parts[0]),
            "imaginary": dump_numbers(&parts[1]),
        }),
        Variable::Text(rows) => json!({"rows": rows}),
        Variable::Cell(shape, cells) => {
            let cells: Vec<Value> = cells.iter().map(dump).collect();
            json!({"shape": shape, "cells": cells})
        }
        Variable::Struct(shape, names, values) => {
            let values: Vec<Value> = values.iter().map(dump).collect();
            json!({"shape": shape, "names": names, "values": values})
        }
        Variable::Other => Value::Null,
    }
}

/// Every variable of a file, by name.
fn dump_file(path: &Path) -> Value {
    let mut archive = Archive::open(path).unwrap_or_else(|fault| panic!("{path:?}: {fault}"));
    let mut variables = json!({});
    for entry in archive.entries.clone() {
        let variable =
            archive.read(&entry.name).unwrap_or_else(|fault| panic!("{path:?} {entry}: {fault}"));
        variables[&entry.name] = dump(&variable);
    }
    variables
}

/// The MAT files in a folder and in those below it.
fn mat_files(folder: &Path) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for entry in folder.read_dir().unwrap() {
        let path = entry.unwrap().path();
        if path.is_dir() {
            files.extend(mat_files(&path));
        } else if path.extension().is_some_and(|extension| extension == "mat") {
            files.push(path);
        }
    }
    files
}

#[test]
fn every_mat_variable_reads_as_in_scipy_or_h5py() {
    let Some(formats) = shared("formats") else { return };
    let import = std::process::Command::new("python3").args(["-c", "import scipy, h5py"]).output();
    let has_python = import.is_ok_and(|output| output.status.success());
    if skips_without("python3 with scipy and h5py", has_python) {
        return;
    }
    let folder = Folder::study(12);
    folder.write("people.csv", folder.read("people.csv").replace("ASD", "Autisme \u{e9}"));
    folder.run("evaluate data --participants people.csv --folds 2 --out out");
    folder.run("connectivity data --out fc.mat");
    let written = mat_files(&folder.path(""));
    assert_eq!(written.len(), 2, "{written:?}");

    let mut dumps = json!({});
    for path in [mat_files(&formats), written].concat() {
        dumps[path.display().to_string()] = dump_file(&path);
    }
    assert_cmd::Command::new("python3")
        .arg(project("tests/interop/compare_mat.py"))
        .write_stdin(dumps.to_string())
        .assert()
        .success();
}
