//! The real files in `../shared`, which may not ship with the project.

use std::path::{Path, PathBuf};

use bnkit::api;
use bnkit::cohort::Cohort;
use bnkit::io::archive::Archive;
use bnkit::io::value::Value as Variable;
use serde_json::{Value, json};

use crate::support::*;

fn nyu(data: &Path) -> Cohort {
    let options = json!({"participants": data.join("Phenotypic_V1_0b_preprocessed1.csv"), "id": "FILE_ID", "label": "DX_GROUP", "positive": 1, "atlas": "aal116"});
    api::load(&[data.join("abide_nyu")], &options, None).unwrap()
}

#[test]
fn abide_is_read_whole_and_scores_as_published() {
    let Some(data) = shared("data") else { return };
    let options =
        json!({"participants": data.join("abide_all/participants.tsv"), "atlas": "aal116"});
    let info =
        api::load(&[data.join("abide_all/ROISignals_FunImg")], &options, None).unwrap().info();
    let patients = info.values("subjects.class_index").iter().sum::<f64>();
    assert_eq!(
        (
            info.items("subjects.ids").len(),
            patients,
            info.items("site_counts").len(),
            info.items("missing_regions").len()
        ),
        (1032, 503.0, 20, 46)
    );
    assert_fault(
        api::load(&[data.join("truncated")], &Value::Null, None),
        &["Pitt_0050015_rois_aal.1D", "line ", "cut short"],
    );
    let result = evaluate(
        &nyu(&data),
        json!({"model": "linear", "preset": "reference", "repeats": 1, "scores_only": true}),
    );
    assert!(
        result.items("subjects.ids").len() == 175
            && (0.66..0.78).contains(&result.number("metrics.auc"))
    );
}

#[test]
fn the_gpu_gives_the_cpus_probabilities() {
    let (Some(data), Some(_)) =
        (shared("data"), needed("a GPU adapter", bnkit::engine::Device::choose("gpu", 1).ok()))
    else {
        return;
    };
    let cohort = nyu(&data);
    for model in ["kdbrain", "afmdd"] {
        let options = json!({"model": model, "preset": "reference", "epochs": 2, "folds": 2, "repeats": 1, "permutations": 1, "scores_only": true});
        let [cpu, gpu] = ["cpu", "gpu"]
            .map(|device| evaluate(&cohort, and(options.clone(), json!({"device": device}))));
        assert!(gpu.text("devices.0").starts_with("gpu: "));
        assert_near(
            gpu.values("predictions.probability"),
            cpu.values("predictions.probability"),
            1e-3,
        );
    }
}

#[test]
fn gift_and_dpabi_samples() {
    let Some(formats) = shared("formats") else { return };
    let load = |path: &str| api::load(&[formats.join(path)], &Value::Null, None).unwrap();
    let z = Archive::open(&formats.join("gift/nostat_post_process_sub_001_match.mat"))
        .unwrap()
        .read("fnc_corrs")
        .unwrap();
    let r = z.numbers().unwrap().to_shape((20, 20)).unwrap().mapv(f64::tanh);
    ["gift", "gift/nostat_post_process_sub_001_match.mat", "gift/test_despike_filter.mat"]
        .into_iter()
        .for_each(|path| assert_edges(&load(path), 0, &r));
    assert_eq!(ids(&load("gift/test_despike_filter.mat")), ["sub-007"]);
    let shape =
        |cohort: Cohort| (cohort.regions(), cohort.scans[0].data.signal.as_ref().unwrap().length);
    assert_eq!(shape(load("gift/nostat_ica_c1-1.mat")), (20, 50));
    assert_eq!(shape(load("dpabi/ROISignals_EC01.txt")).0, 116);
    assert_eq!(shape(load("gift/fbirnp3_rest_mean_timecourses_ica_s_all_.nii")), (100, 161));
}

#[test]
fn atlas_files() {
    let Some(root) = shared("") else { return };
    for (path, regions, first, networks, placed) in [
        ("data/atlases/aal116.csv", 116, "Precentral_L", 9, true),
        ("data/atlases/Neuromark_fMRI_1.0.txt", 53, "SC_1", 7, false),
        ("data/atlases/Neuromark_fMRI_2.2_modelorder-multi.txt", 105, "CB_1", 14, false),
        ("data/atlases/ICN_coordinates_refined.csv", 53, "Caudate (69)", 7, true),
        (
            "data/atlases/atlas-Schaefer2018v0143_desc-400ParcelsAllNetworks_dseg.tsv",
            400,
            "LH_Vis_1",
            7,
            false,
        ),
        ("data/atlases/dosenbach_2010.csv", 160, "vmPFC_1", 6, true),
        ("data/atlases/power_2011.csv", 264, "1", 0, true),
        ("formats/brainnet/Node_AAL90.node", 90, "PreCG.L", 5, true),
        ("formats/dpabi/aal_Labels.mat", 116, "Precentral_L", 0, true),
        ("formats/dpabi/Dosenbach_Science_160ROIs_Info.mat", 160, "vmPFC_1", 6, true),
    ] {
        let atlas =
            from_series(&[noise(9, regions, 1)], json!({"atlas": root.join(path)})).unwrap().atlas;
        let found = (
            atlas.names[0].as_str(),
            atlas.groupings.first().map_or(0, |(_, own)| own.len()),
            atlas.centres.len() == regions,
        );
        assert_eq!(found, (first, networks, placed), "{path}");
    }
}

/// Numbers go as text, since JSON has no infinity.
fn dump(variable: &Variable) -> Value {
    let numbers =
        |values: &ndarray::ArrayD<f64>| values.t().iter().map(f64::to_string).collect::<Vec<_>>();
    match variable {
        Variable::Numbers(real) => json!({"shape": real.shape(), "real": numbers(real)}),
        Variable::Complex(parts) => {
            json!({"shape": parts[0].shape(), "real": numbers(&parts[0]), "imaginary": numbers(&parts[1])})
        }
        Variable::Text(rows) => json!({"rows": rows}),
        Variable::Cell(shape, cells) => {
            json!({"shape": shape, "cells": cells.iter().map(dump).collect::<Vec<_>>()})
        }
        Variable::Struct(shape, names, values) => {
            json!({"shape": shape, "names": names, "values": values.iter().map(dump).collect::<Vec<_>>()})
        }
        Variable::Other => Value::Null,
    }
}

fn mat_files(folder: &Path) -> Vec<PathBuf> {
    let paths = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    paths
        .flat_map(|path| if path.is_dir() { mat_files(&path) } else { vec![path] })
        .filter(|path| path.extension().is_some_and(|end| end == "mat"))
        .collect()
}

#[test]
fn every_mat_variable_reads_as_in_scipy_or_h5py() {
    let python = std::process::Command::new("python3")
        .args(["-c", "import scipy, h5py"])
        .output()
        .is_ok_and(|output| output.status.success());
    let (Some(formats), Some(())) =
        (shared("formats"), needed("python3 with scipy and h5py", python.then_some(())))
    else {
        return;
    };
    let folder = Folder::study(12);
    folder.write("people.csv", folder.read("people.csv").replace("ASD", "Autisme \u{e9}"));
    folder
        .command("evaluate data --participants people.csv --folds 2 --out out")
        .assert()
        .success();
    folder.command("connectivity data --out fc.mat").assert().success();
    let file = |path: PathBuf| {
        let mut archive = Archive::open(&path).unwrap_or_else(|fault| panic!("{path:?}: {fault}"));
        let variable = |entry: bnkit::io::archive::Entry| {
            (
                entry.name.clone(),
                dump(
                    &archive
                        .read(&entry.name)
                        .unwrap_or_else(|fault| panic!("{path:?} {entry}: {fault}")),
                ),
            )
        };
        let entries = Archive::open(&path).unwrap().entries;
        (path.display().to_string(), entries.into_iter().map(variable).collect::<Value>())
    };
    let all: Value =
        [mat_files(&formats), mat_files(&folder.path(""))].concat().into_iter().map(file).collect();
    assert_cmd::Command::new("python3")
        .arg(project("tests/interop/compare_mat.py"))
        .write_stdin(all.to_string())
        .assert()
        .success();
}
