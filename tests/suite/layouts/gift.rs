//! GIFT's summaries, time courses and Mancovan results.

use bnkit::api;
use bnkit::base::Node;
use bnkit::cohort::{Cohort, edges};
use ndarray::{Array2, Array3, Array4, Axis};
use serde_json::json;

use super::{fisher_z, pearson, series};
use crate::support::*;

const PARTICIPANTS: &str = "id,group\nP10,SZ\nP20,HC\nP30,HC\n";

/// The FNC of three subjects with two sessions each.
fn fnc() -> Array4<f64> {
    Array4::from_shape_fn((3, 2, 5, 5), |(subject, session, a, b)| {
        fisher_z(2 * subject + session)[[a, b]]
    })
}

#[track_caller]
fn assert_fnc(cohort: &Cohort) {
    for scan in 0..6 {
        assert_edges(cohort, scan, &pearson(scan));
    }
}

#[test]
fn an_old_summary_holds_everyone_without_ids() {
    let folder = Folder::new();
    folder.mat("old/s_postprocess_results.mat", vec![("fnc_corrs_all", array(fnc()))]);
    assert_fnc(&folder.load("old", json!({})).unwrap());
    let table = folder.write("t.csv", PARTICIPANTS);
    assert_fault(folder.load("old", json!({"participants": table})), &["by_position"]);
    let cohort = folder.load("old", json!({"participants": table, "by_position": true})).unwrap();
    assert_eq!(
        api::inspect(&cohort).texts("subjects.labels"),
        ["SZ", "SZ", "HC", "HC", "HC", "HC"]
    );

    folder.mat("one_postprocess_results.mat", vec![("fnc_corrs_all", array(fisher_z(4)))]);
    assert_edges(&folder.load("one_postprocess_results.mat", json!({})).unwrap(), 0, &pearson(4));
}

/// `sesInfo` of an analysis with the prefix `s`, run on Windows with two sessions for each person.
fn parameters(people: [&str; 3]) -> Node {
    let mut inputs = Vec::new();
    for person in people {
        for run in [1, 2] {
            let path = format!("D:\\study\\{person}\\run{run}\\rest.nii,1");
            inputs.push(map(vec![("name", Node::of(&path))]));
        }
    }
    map(vec![
        ("numOfSess", Node::Number(2.0)),
        ("inputFiles", Node::List(inputs)),
        ("userInput", map(vec![("prefix", Node::of(&"s"))])),
    ])
}

#[test]
fn a_new_summary_is_followed_and_named_by_its_inputs() {
    let folder = Folder::new();
    let mut paths = Vec::new();
    for (subject, sessions) in (1..).zip(fnc().outer_iter()) {
        let name = format!("s_post_process_sub_00{subject}.mat");
        let spectra = Array3::<f64>::ones((2, 7, 5));
        folder.mat(
            &format!("new/s_postprocess_results/{name}"),
            vec![("spectra_tc", array(spectra)), ("fnc_corrs", array(sessions.to_owned()))],
        );
        paths.push(format!("s_postprocess_results\\{name}"));
    }
    folder.mat("new/s_postprocess_results.mat", vec![("postProcessFiles", Node::of(&paths))]);
    folder.mat("new/s_ica_c1-1.mat", vec![("tc", array(series(9)))]);
    let parameters = parameters(["P30", "P10", "P20"]);
    folder.mat("new/s_ica_parameter_info.mat", vec![("sesInfo", parameters)]);
    let table = folder.write("t.csv", PARTICIPANTS);
    for path in [
        "new",
        "new/s_postprocess_results.mat",
        "new/s_postprocess_results",
        "new/s_ica_parameter_info.mat",
    ] {
        let cohort = folder.load(path, json!({"participants": table})).unwrap();
        assert_fnc(&cohort);
        assert_eq!(ids(&cohort)[1..3], ["P30_ses-2", "P10_ses-1"], "{path}");
        assert_eq!(api::inspect(&cohort).texts("subjects.labels")[2], "SZ", "{path}");
    }
}

/// A NIfTI-1 image of doubles. The comments give the standard's names of the header's fields.
fn nifti(values: &Array2<f64>) -> Vec<u8> {
    let dimensions = [3, values.nrows() as i16, values.ncols() as i16, 1, 1, 1, 1, 1];
    let mut bytes = vec![0; 352];
    let mut set = |offset: usize, field: &[u8]| {
        bytes[offset..offset + field.len()].copy_from_slice(field);
    };
    set(0, &348_i32.to_le_bytes()); // sizeof_hdr
    set(40, dimensions.map(i16::to_le_bytes).as_flattened()); // dim
    set(70, &[64, 0, 64, 0]); // datatype and bitpix
    set(108, &352_f32.to_le_bytes()); // vox_offset
    set(344, b"n+1\0"); // magic
    bytes.extend(values.t().iter().flat_map(|value| value.to_le_bytes()));
    bytes
}

#[test]
fn time_courses_count_past_999_and_skip_summaries() {
    let folder = Folder::new();
    for (scan, subject) in [999, 1000].into_iter().enumerate() {
        folder.mat(
            &format!("mat/s_ica_c{subject}-1.mat"),
            vec![("ic", array(noise(5, 400, 1))), ("tc", array(series(scan)))],
        );
        folder.write(&format!("nii/s_sub{subject}_timecourses_ica_s1_.nii"), nifti(&series(scan)));
    }
    for summary in ["mean", "std", "tmap"] {
        folder.write(&format!("nii/s_{summary}_timecourses_ica_s1_.nii"), nifti(&series(7)));
    }
    for path in ["mat", "nii"] {
        let cohort = folder.load(path, json!({})).unwrap();
        assert_eq!(ids(&cohort), ["999", "1000"]);
        assert_edges(&cohort, 1, &pearson(1));
    }
}

#[test]
fn mancovan_components_are_put_in_order_and_failed_subjects_left_out() {
    let folder = Folder::new();
    let order = [2, 0, 4, 1, 3];
    let mut rows = Array2::from_shape_fn((3, 10), |(subject, edge)| {
        let shuffled = fisher_z(subject).select(Axis(0), &order).select(Axis(1), &order);
        edges::from_matrix(shuffled.view())[edge]
    });
    rows.row_mut(1).fill(0.0);
    folder.mat(
        "fnc_stats/s_results_fnc.mat",
        vec![
            ("fnc_corrs", array(rows.clone())),
            ("fnc_corrs_all", array(rows.insert_axis(Axis(1)))),
            ("comp_number", Node::of(&order.map(|component| 10 * component + 1))),
        ],
    );
    let cohort = folder.load("", json!({})).unwrap();
    assert_eq!(ids(&cohort), ["1", "3"]);
    assert_eq!(cohort.atlas.names, ["1", "11", "21", "31", "41"]);
    assert_edges(&cohort, 1, &pearson(2));
}
