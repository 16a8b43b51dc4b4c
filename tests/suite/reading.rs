//! Awkward input, and the right result for each kind.

mod doubts;
mod mat73;
mod tables;

use bnkit::api;
use ndarray::{Array2, Array3, s};
use serde_json::json;

use crate::support::*;

/// Each person's site, with the first half at one and the rest at another.
fn two_sites(people: usize) -> Vec<usize> {
    (0..people).map(|person| 2 * person / people).collect()
}

fn all_finite(values: &[f64]) -> bool {
    values.iter().all(|value| value.is_finite())
}

#[test]
fn empty_regions_are_filled_and_mostly_empty_people_left_out() {
    let mut series: Vec<Array2<f64>> =
        (0..24).map(|person| noise(30 + person as usize, 10, person)).collect();
    series[0].column_mut(3).fill(0.0);
    series[1].column_mut(3).fill(7.1);
    series[2].column_mut(3).fill(f64::NAN);
    series[3].slice_mut(s![.., ..2]).fill(0.0);
    series[4].slice_mut(s![.., ..3]).fill(0.0);
    let cohort =
        from_series(&series, json!({"labels": alternating(24), "site": two_sites(24)})).unwrap();
    let info = api::inspect(&cohort);
    assert_eq!(info.items("excluded").len(), 1);
    assert_eq!(info.text("excluded.0.id"), "5");
    assert_eq!(info.text("excluded.0.reason"), "3 of 10 regions are missing");
    assert_says(&info, "warnings", "(4): 1 (4), 2 (4), 3 (4), 4 (1 and 1 more).");
    assert_eq!(info.values("time_points")[22], 53.0);
    for model in MODELS {
        let result = evaluate(&cohort, and(small(model), json!({"folds": 3, "harmonise": true})));
        assert!(all_finite(result.values("predictions.probability")));
        assert!(all_finite(result.values("explanation.edge_scores")));
    }
}

#[test]
fn a_constant_edge_gives_no_nan() {
    let mut values = noise(30, 15, 1);
    values.column_mut(2).fill(1.0);
    let cohort = from_edges(&values, json!({"labels": alternating(30), "site": two_sites(30)}));
    let options = and(small("kdbrain"), json!({"connectivity": "pearson", "harmonise": true}));
    assert!(all_finite(evaluate(&cohort, options).values("predictions.probability")));
    let (result, _) = api::bicluster(&cohort, &json!({"biclusters": 2, "runs": 2}), None).unwrap();
    assert!(all_finite(result.values("biclusters.strength")));
}

#[test]
fn the_odd_file_and_the_broken_line_are_named() {
    let folder = Folder::new();
    for (person, width) in [4, 5, 5].into_iter().enumerate() {
        folder.write(&format!("a/p{person}.txt"), text(noise(9, width, 1).view(), " "));
    }
    assert_fault(folder.load("a", json!({})), &["p0.txt has 4 regions", "has 5"]);
    folder.write("b/p1.txt", text(noise(9, 5, 1).view(), "\t"));
    folder.write("b/p2.txt", text(noise(9, 5, 2).view(), "\t") + "0.5\t0.");
    assert_fault(folder.load("b", json!({})), &["p2.txt", "line 10 has 2 values"]);
}

#[test]
fn many_numbers_are_a_measure_and_missing_codes_are_missing() {
    let outcome =
        |labels: Vec<usize>| from_edges(&noise(30, 6, 1), json!({"labels": labels})).outcome();
    assert!(outcome((0..30).collect()).unwrap().classes.is_empty());
    assert_fault(outcome((0..30).map(|person| person % 8).collect()), &["target"]);
    let cohort =
        from_edges(&noise(5, 6, 1), json!({"columns": {"iq": [-9999, "n/a", "NA", "", 100]}}));
    assert_eq!(cohort.column(0).cells, ["", "", "", "", "100"]);
}

#[test]
fn fisher_z_is_recognised_and_converted_once() {
    let folder = Folder::new();
    let load = |matrix: &Array2<f64>, options| {
        folder.write("m.txt", text(matrix.view(), ","));
        folder.load("m.txt", options)
    };
    let mut r = correlations(&noise(20, 5, 1));
    let infinite = load(&r.mapv(f64::atanh), json!({})).unwrap();
    assert_edges(&infinite, 0, &r);
    assert!(infinite.record.assumptions[0].contains("diagonal is infinite"));

    let deviations = noise(5, 1, 2).abs();
    let covariance = &r * deviations.dot(&deviations.t());
    assert_edges(&load(&covariance, json!({})).unwrap(), 0, &r);

    r.diag_mut().fill(0.0);
    assert_edges(&load(&r, json!({"values": "z"})).unwrap(), 0, &r.mapv(f64::tanh));

    r[[0, 1]] = 1.3;
    r[[1, 0]] = 1.3;
    let beyond_one = load(&r, json!({})).unwrap();
    assert_edges(&beyond_one, 0, &r.mapv(f64::tanh));
    assert_eq!(api::inspect(&beyond_one).text("data.scale"), "z");
    assert!(beyond_one.record.assumptions[0].contains("1.3"));
    assert_fault(load(&r, json!({"values": "r"})), &["1.3"]);
}

#[test]
fn a_triangle_is_mirrored_and_a_directed_matrix_refused() {
    let folder = Folder::new();
    let r = correlations(&noise(20, 5, 1));
    let upper = Array2::from_shape_fn((5, 5), |(a, b)| if a < b { r[[a, b]] } else { 0.0 });
    for triangle in [upper.view(), upper.t()] {
        folder.write("half.txt", text(triangle, " "));
        assert_edges(&folder.load("half.txt", json!({})).unwrap(), 0, &r);
    }
    folder.write("directed.txt", text((noise(5, 5, 3) * 0.1).view(), " "));
    assert_fault(folder.load("directed.txt", json!({})), &["asymmetric"]);
    // Among other time series, one with as many time points as regions is one too.
    folder.write("series/a.txt", text(noise(5, 5, 3).view(), " "));
    folder.write("series/b.txt", text(noise(8, 5, 4).view(), " "));
    assert_edges(&folder.load("series", json!({})).unwrap(), 0, &correlations(&noise(5, 5, 3)));
}

#[test]
fn stacks_need_a_variable_and_by_position() {
    let folder = Folder::new();
    let matrices: Vec<_> = (0..5).map(|person| correlations(&noise(20, 5, person))).collect();
    let people_first = Array3::from_shape_fn((5, 5, 5), |(person, a, b)| matrices[person][[a, b]]);
    let people_last = people_first.clone().permuted_axes([1, 2, 0]);
    folder.mat("both.mat", vec![("first", array(people_first)), ("last", array(people_last))]);
    let load = |options| folder.load("both.mat", options);
    assert_fault(load(json!({})), &["first (5 x 5 x 5), last (5 x 5 x 5)", "'variable'"]);
    let table = folder.write("t.csv", "id,group\ne,HC\nd,SZ\nc,HC\nb,SZ\na,HC\n");
    for variable in ["first", "last"] {
        let options = json!({"variable": variable, "participants": table});
        assert_fault(load(options.clone()), &["--by-position"]);
        let cohort = load(and(options, json!({"by_position": true}))).unwrap();
        assert_edges(&cohort, 3, &matrices[3]);
        assert_eq!(ids(&cohort), ["e", "d", "c", "b", "a"]);
    }
}

#[test]
fn copies_of_one_scan_share_a_fold() {
    let mut values = noise(20, 10, 1);
    let copy = values.row(2).to_owned();
    values.row_mut(15).assign(&copy);
    let cohort = from_edges(&values, json!({"labels": alternating(20)}));
    let result = evaluate(&cohort, json!({"model": "linear", "repeats": 5}));
    assert_says(&result, "warnings", "same data are kept in one fold: 16 = 3.");
    assert!(result.values("folds.fold_index").chunks(20).all(|folds| folds[2] == folds[15]));
}

#[test]
fn an_atlas_may_start_with_background_but_must_otherwise_fit() {
    let folder = Folder::study(2);
    let load = |first: &str| {
        let atlas =
            folder.write("atlas.tsv", format!("index\tname\n0\t{first}\n1\ta\n2\tb\n3\tc\n"));
        folder.load("data", json!({"regions": "1-3", "atlas": atlas}))
    };
    assert_eq!(load("Background").unwrap().atlas.names, ["a", "b", "c"]);
    assert_fault(load("Insula"), &["4 regions", "data 3"]);
}

#[test]
fn selection_is_recorded_step_by_step() {
    let folder = Folder::study(16);
    folder.write("data/sub-01.txt", text(noise(20, 12, 77).view(), " "));
    let load = |options| {
        folder.load("data", and(json!({"participants": folder.path("people.csv")}), options))
    };
    let criteria = json!({"min_length": 30, "where": ["age < 49", "site=a|B"], "min_per_site": 4});
    let info = api::inspect(&load(criteria).unwrap());
    let remaining: Vec<f64> =
        info.items("data.flow").iter().map(|step| step.number("remaining")).collect();
    assert_eq!(remaining, [16.0, 15.0, 14.0, 8.0]);
    assert_fault(load(json!({"where": "site=C"})), &["Nobody has 'c'"]);
    assert_fault(load(json!({"where": "age"})), &["age>=18"]);
}

#[test]
fn sources_are_pooled_as_sites_if_their_regions_agree() {
    let first = Folder::study(4);
    let second = Folder::new();
    let write_second = |regions: usize| {
        for person in 1..=2 {
            let series = noise(30, regions, 49 + person);
            second.write(&format!("other/sub-0{person}.txt"), text(series.view(), " "));
        }
    };
    write_second(12);
    let tables = [
        first.write("t.csv", "id,group\n1,HC\n2,SZ\n3,HC\n4,SZ\n"),
        second.write("t.csv", "subject,group\n1,SZ\n2,HC\n"),
    ];
    let pool = |options| api::load(&[first.path("data"), second.path("other")], &options, None);
    let info = api::inspect(&pool(json!({"participants": tables})).unwrap());
    assert_eq!(info.texts("subjects.ids")[3..], ["data/4", "other/1", "other/2"]);
    assert_eq!(info.texts("subjects.labels")[3..], ["SZ", "SZ", "HC"]);
    assert_eq!(info.texts("subjects.sites")[3..], ["data", "other", "other"]);
    assert_eq!(info.number("people"), 4.0);
    write_second(11);
    assert_fault(pool(json!({})), &["11 regions", "12"]);
}

#[test]
fn spreadsheet_leftovers_are_refused_by_name() {
    let folder = Folder::new();
    folder.write("edges.csv", "id,a,b,c\np1,0.1,0.2,0.3\np2,0.3,0.1,0.2\nTotal,0.4,0.3,0.5\n");
    assert_fault(folder.load("edges.csv", json!({"content": "edges"})), &["'Total'", "Remove"]);

    folder.write("series.csv", format!("#DIV/0!,1,2\n{}", text(noise(9, 3, 1).view(), ",")));
    if let Ok(cohort) = folder.load("series.csv", json!({})) {
        assert_ne!(cohort.atlas.names[0], "DIV/0!");
    }

    let ages = ["0", "1", "2", "about 30", "4", "5", "6", "7"];
    let cohort =
        from_edges(&noise(8, 6, 1), json!({"labels": alternating(8), "columns": {"age": ages}}));
    assert_fault(api::compare(&cohort, &json!({}), None), &["age", "about 30"]);
}
