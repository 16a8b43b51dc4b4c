//! An order of edges or a scale is settled from the data, or asked for.

use bnkit::api;
use bnkit::base::Result;
use bnkit::cohort::{Cohort, edges};
use bnkit::io::Arrays;
use ndarray::{Array1, Array2, Axis, stack};
use serde_json::{Value, json};

use crate::support::*;

/// Correlations with three networks, whose strength differs between people.
fn matrix(person: usize, regions: usize) -> Array2<f64> {
    let seed = person as u64;
    let networks = noise(100, 3, 500 + seed) * noise(1, 3, 900 + seed).mapv(|z| 0.8 + 0.3 * z);
    let of_region: Vec<usize> = (0..regions).map(|region| region % 3).collect();
    correlations(&(noise(100, regions, seed) + networks.select(Axis(1), &of_region)))
}

fn flattened(matrix: &Array2<f64>, order: &str) -> Array1<f64> {
    let is_kept = |&((row, column), _): &((usize, usize), &f64)| match order {
        "upper" => row < column,
        "lower" => row > column,
        "upper_diagonal" => row <= column,
        "lower_diagonal" => row >= column,
        _ => true,
    };
    matrix.indexed_iter().filter(is_kept).map(|(_, &value)| value).collect()
}

fn from_rows(rows: &[Array1<f64>], options: Value) -> Result<Cohort> {
    let table = stack(Axis(0), &rows.iter().map(|row| row.view()).collect::<Vec<_>>()).unwrap();
    api::from_memory(Arrays::Double(table.view().into_dyn()), &options, None)
}

#[test]
fn every_flattening_is_found_or_can_be_named() {
    for order in ["upper", "lower", "upper_diagonal", "lower_diagonal", "full"] {
        for (people, regions) in [(60, 9), (25, 40), (30, 70)] {
            let rows: Vec<_> =
                (0..people).map(|person| flattened(&matrix(person, regions), order)).collect();
            for edge_order in ["auto", order] {
                let cohort = from_rows(&rows, json!({"edge_order": edge_order})).unwrap();
                assert_edges(&cohort, 2, &matrix(2, regions));
            }
        }
    }
}

#[test]
fn too_few_people_to_settle_the_order_are_asked_about() {
    let mut silently_wrong = 0;
    for first in (0..1000).step_by(20) {
        let rows: Vec<_> =
            (first..first + 20).map(|person| flattened(&matrix(person, 20), "lower")).collect();
        let is_upper = |cohort: Cohort| cohort.record.assumptions[0].contains("(1,2), (1,3)");
        silently_wrong += usize::from(from_rows(&rows, json!({})).is_ok_and(is_upper));
    }
    assert!(silently_wrong <= 5, "{silently_wrong} of 50");
    let rows = [0, 1].map(|person| flattened(&matrix(person, 60), "lower"));
    assert_fault(from_rows(&rows, json!({})), &["edge_order=lower"]);
}

#[test]
fn noise_and_planted_effects_keep_the_documented_order() {
    for seed in 0..200 {
        let mut values = noise(40, edges::count(8 + seed % 12), seed as u64);
        // In the other order, the first columns are all the edges among a few regions.
        let mut planted = values.slice_mut(ndarray::s![..12, ..15]);
        planted += (seed % 3) as f64;
        let kept = from_edges(&values, json!({})).edges().unwrap().mapv(f64::from);
        assert_near(&kept, &values.mapv(|value| (0.15 * value).tanh()), 1e-6);
    }
}

#[test]
fn a_folder_of_vectors_shows_its_order_together() {
    let folder = Folder::new();
    for person in 0..50 {
        let column = flattened(&matrix(person, 15), "lower").insert_axis(Axis(1));
        folder.write(&format!("P{person}.txt"), text(column.view(), ""));
    }
    assert_edges(&folder.load("", json!({})).unwrap(), 7, &matrix(7, 15));
}

#[test]
fn a_diagonal_that_varies_is_not_taken_for_a_region() {
    let covariances = |person| {
        flattened(
            &(matrix(person, 9) + Array2::from_diag(&noise(1, 9, 3).row(0).abs())),
            "lower_diagonal",
        )
    };
    let rows: Vec<_> = (0..10).map(covariances).collect();
    assert_fault(from_rows(&rows, json!({})), &["diagonal of 9 regions", "lower_diagonal"]);
}

#[test]
fn a_diagonal_below_one_needs_a_word_from_the_name_or_the_user() {
    let folder = Folder::new();
    let spreads = Array2::from_diag(&Array1::linspace(0.5, 0.9, 6));
    let covariances = text(spreads.dot(&matrix(0, 6)).dot(&spreads).view(), " ");
    folder.write("P1.txt", &covariances);
    folder.write("P1_covariance.txt", &covariances);
    assert_fault(folder.load("P1.txt", json!({})), &["covariance or r"]);
    assert_edges(
        &folder.load("P1.txt", json!({"values": "covariance"})).unwrap(),
        0,
        &matrix(0, 6),
    );
    assert_edges(&folder.load("P1_covariance.txt", json!({})).unwrap(), 0, &matrix(0, 6));
}

#[test]
fn r_and_z_are_never_mixed() {
    let folder = Folder::new();
    folder.write("P1.txt", text(matrix(0, 6).view(), " "));
    folder.write("P2.txt", text(matrix(1, 6).mapv(f64::atanh).view(), " "));
    assert_fault(folder.load("", json!({})), &["P2.txt holds Fisher's z and P1.txt does not"]);

    let without_diagonal = (1.0 - Array2::<f64>::eye(6)) * (matrix(1, 6) + 1.0);
    folder.write("P2.txt", text(without_diagonal.view(), " "));
    assert_fault(folder.load("", json!({})), &["P2.txt holds Fisher's z"]);

    let z = |scale: f64, seed| {
        (noise(30, 15, seed) * scale).outer_iter().map(|row| row.to_owned()).collect::<Vec<_>>()
    };
    let train = from_rows(&z(0.5, 1), json!({"labels": alternating(30)})).unwrap();
    let model = api::fit(&train, &json!({"model": "linear"}), None).unwrap();
    let predict =
        |options| api::predict(&model, &from_rows(&z(0.1, 2), options)?, &Value::Null, None);
    assert_fault(predict(json!({})), &["could be z or r"]);
    assert!(predict(json!({"values": "z"})).is_ok());
}

#[test]
fn raw_values_suit_every_default() {
    let counts = noise(30, edges::count(18), 1).mapv(|z| (100.0 * z).max(0.0).round());
    let rows: Vec<_> = counts.outer_iter().map(|row| row.to_owned()).collect();
    let cohort = from_rows(&rows, json!({"values": "raw", "labels": alternating(30)})).unwrap();
    for model in MODELS {
        let result = evaluate(&cohort, json!({"model": model, "repeats": 1, "folds": 2}));
        assert!(result.number("metrics.auc").is_finite(), "{model}");
    }
    assert!(api::bicluster(&cohort, &json!({"runs": 1}), None).is_ok());
    assert_fault(api::compare(&cohort, &json!({"connectivity": "fisher"}), None), &["raw"]);
}
