//! MATLAB's version 7.3, on the file that tests/cases/make_mat73.py writes.

use bnkit::api;
use bnkit::cohort::Cohort;
use bnkit::io::archive::{Archive, Class};
use bnkit::io::value::Value;
use ndarray::{Array2, Array3, Axis, array};
use serde_json::json;

use crate::support::*;

const FILE: &str = "tests/cases/v73.mat";
const SUBJECTS: [&str; 3] = ["ctl-07", "pat-112", "Zo\u{eb}"];

fn series() -> Array2<f64> {
    Array2::from_shape_fn((20, 5), |(time, region)| {
        ((time + 1).pow(2) * (region + 2) % 23) as f64 / 4.0
    })
}

fn stack() -> Array3<f64> {
    Array3::from_shape_fn((4, 4, 3), |(a, b, person)| {
        if a == b { 1.0 } else { ((a + b + a * b) as f64 - 3.0 * person as f64) / 32.0 }
    })
}

fn open() -> Archive {
    Archive::open(&project(FILE)).unwrap()
}

fn load(options: serde_json::Value) -> bnkit::base::Result<Cohort> {
    api::load(&[project(FILE)], &options, None)
}

#[test]
fn variables_are_listed_with_their_classes_and_matlab_s_shapes() {
    let archive = open();
    let expected: [(&str, Class, &[usize]); 7] = [
        ("series", Class::Numbers, &[20, 5]),
        ("fc", Class::Numbers, &[4, 4, 3]),
        ("age", Class::Numbers, &[1, 3]),
        ("mask", Class::Numbers, &[2, 3]),
        ("site", Class::Text, &[2, 6]),
        ("subjects", Class::Cell, &[3, 1]),
        ("study", Class::Struct, &[1, 1]),
    ];
    assert_eq!(archive.entries.len(), expected.len(), "#refs# is no variable");
    for (name, class, shape) in expected {
        let entry = archive.entry(name).unwrap();
        assert_eq!(entry.class, class, "{name}");
        assert_eq!(entry.shape, shape, "{name}");
    }
}

#[test]
fn variables_have_their_values() {
    let mut archive = open();
    for (name, expected) in [
        ("series", series().into_dyn()),
        ("fc", stack().into_dyn()),
        ("age", array![[21.5, 34.25, 60.0]].into_dyn()),
        ("mask", array![[1.0, 0.0, 0.0], [1.0, 1.0, 0.0]].into_dyn()),
        ("study.fc", stack().into_dyn()),
        ("study.tr", array![[0.75]].into_dyn()),
    ] {
        assert_eq!(archive.read(name).unwrap(), Value::Numbers(expected), "{name}");
    }
    let rows = vec!["Z\u{fc}rich".into(), "Oslo  ".into()];
    assert_eq!(archive.read("site").unwrap(), Value::Text(rows));
    let cells = SUBJECTS.map(|id| Value::Text(vec![id.into()]));
    assert_eq!(archive.read("subjects").unwrap(), Value::Cell(vec![3, 1], cells.into()));
}

#[test]
fn a_stack_becomes_a_cohort_under_the_ids_beside_it() {
    assert_fault(load(json!({})), &["fc (4 x 4 x 3)", "series (20 x 5)", "'variable'"]);
    for variable in ["fc", "study.fc"] {
        let cohort = load(json!({"variable": variable})).unwrap();
        assert_eq!(ids(&cohort), SUBJECTS);
        for (person, matrix) in stack().axis_iter(Axis(2)).enumerate() {
            assert_edges(&cohort, person, &matrix.to_owned());
        }
    }
}

#[test]
fn a_compressed_time_series_becomes_a_scan() {
    let cohort = load(json!({"variable": "series", "content": "timeseries"})).unwrap();
    assert_eq!(cohort.size(), 1);
    assert_edges(&cohort, 0, &correlations(&series()));
}
