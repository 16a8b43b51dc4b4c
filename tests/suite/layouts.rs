//! Each tool's folder layout.

use bnkit::base::Node;
use bnkit::cohort::edges;
use ndarray::{Array2, Array3, Array4, Axis};
use serde_json::json;

use crate::support::*;

fn series(number: usize) -> Array2<f64> {
    noise(30, 5, number as u64)
}

fn r(number: usize) -> Array2<f64> {
    correlations(&series(number))
}

/// With a zero diagonal.
fn z(number: usize) -> Array2<f64> {
    (r(number) - Array2::<f64>::eye(5)).mapv(f64::atanh)
}

#[test]
fn gift_summaries_are_followed_and_named_by_their_inputs() {
    let folder = Folder::new();
    let all = Array4::from_shape_fn((3, 2, 5, 5), |(subject, session, a, b)| {
        z(2 * subject + session)[[a, b]]
    });
    folder.mat("old/s_postprocess_results.mat", vec![("fnc_corrs_all", all.clone().into())]);
    let paths: Vec<String> = (1..=3)
        .map(|subject| format!("s_postprocess_results\\s_post_process_sub_00{subject}.mat"))
        .collect();
    for (path, own) in paths.iter().zip(all.outer_iter()) {
        folder.mat(
            &format!("new/{}", path.replace('\\', "/")),
            vec![
                ("spectra_tc", Array3::<f64>::ones((2, 7, 5)).into()),
                ("fnc_corrs", own.to_owned().into()),
            ],
        );
    }
    folder.mat("new/s_postprocess_results.mat", vec![("postProcessFiles", Node::list(&paths))]);
    folder.mat("new/s_ica_c1-1.mat", vec![("tc", series(9).into())]);
    let inputs = ["P30", "P10", "P20"].into_iter().flat_map(|person| {
        [1, 2].map(|run| {
            map(vec![("name", format!("D:\\study\\{person}\\run{run}\\rest.nii,1").into())])
        })
    });
    let parameters = map(vec![
        ("numOfSess", 2.0.into()),
        ("inputFiles", Node::list(inputs)),
        ("userInput", map(vec![("prefix", "s".into())])),
    ]);
    folder.mat("new/s_ica_parameter_info.mat", vec![("sesInfo", parameters)]);
    let table = folder.write("t.csv", "id,group\nP10,SZ\nP20,HC\nP30,HC\n");
    assert_fault(folder.load("old", json!({"participants": table})), &["by_position"]);
    assert_eq!(
        folder
            .load("old", json!({"participants": table, "by_position": true}))
            .unwrap()
            .info()
            .texts("subjects.labels"),
        ["SZ", "SZ", "HC", "HC", "HC", "HC"]
    );
    for path in [
        "old",
        "new",
        "new/s_postprocess_results.mat",
        "new/s_postprocess_results",
        "new/s_ica_parameter_info.mat",
    ] {
        let cohort = folder
            .load(path, if path == "old" { json!({}) } else { json!({"participants": table}) })
            .unwrap();
        (0..6).for_each(|scan| assert_edges(&cohort, scan, &r(scan)));
        assert!(
            path == "old"
                || ids(&cohort)[1..3] == ["P30_ses-2", "P10_ses-1"]
                    && cohort.info().texts("subjects.labels")[2] == "SZ",
            "{path}"
        );
    }
    folder.mat("one_postprocess_results.mat", vec![("fnc_corrs_all", z(4).into())]);
    assert_edges(&folder.load("one_postprocess_results.mat", json!({})).unwrap(), 0, &r(4));
}

fn nifti(values: &Array2<f64>) -> Vec<u8> {
    let mut bytes = vec![0; 352];
    let dimensions: Vec<u8> = [3, values.nrows() as i16, values.ncols() as i16, 1, 1, 1, 1, 1]
        .into_iter()
        .flat_map(i16::to_le_bytes)
        .collect();
    for (at, field) in [
        (0, &348_i32.to_le_bytes()[..]),
        (40, &dimensions),
        (70, &[64, 0, 64, 0]),
        (108, &352_f32.to_le_bytes()),
        (344, b"n+1\0"),
    ] {
        bytes[at..at + field.len()].copy_from_slice(field);
    }
    bytes.into_iter().chain(values.t().iter().flat_map(|value| value.to_le_bytes())).collect()
}

#[test]
fn gift_time_courses_count_past_999_and_skip_summaries() {
    let folder = Folder::new();
    for (subject, number) in [(999, 0), (1000, 1)] {
        folder.mat(
            &format!("mat/s_ica_c{subject}-1.mat"),
            vec![("ic", noise(5, 400, 1).into()), ("tc", series(number).into())],
        );
        folder
            .write(&format!("nii/s_sub{subject}_timecourses_ica_s1_.nii"), nifti(&series(number)));
    }
    ["mean", "std", "tmap"].iter().for_each(|kind| {
        drop(folder.write(&format!("nii/s_{kind}_timecourses_ica_s1_.nii"), nifti(&series(7))))
    });
    for cohort in ["mat", "nii"].map(|path| folder.load(path, json!({})).unwrap()) {
        assert_eq!(ids(&cohort), ["999", "1000"]);
        assert_edges(&cohort, 1, &r(1));
    }
}

#[test]
fn mancovan_components_are_put_in_order_and_failed_subjects_left_out() {
    let (folder, order) = (Folder::new(), [2, 0, 4, 1, 3]);
    let row = |subject: usize| {
        edges::from_matrix(
            (z(subject).select(Axis(0), &order).select(Axis(1), &order) * f64::from(subject != 1))
                .view(),
        )
    };
    let rows = Array2::from_shape_fn((3, 10), |(subject, edge)| row(subject)[edge]);
    folder.mat(
        "fnc_stats/s_results_fnc.mat",
        vec![
            ("fnc_corrs", rows.clone().into()),
            ("fnc_corrs_all", rows.insert_axis(Axis(1)).into()),
            ("comp_number", Node::counts(order.map(|at| 10 * at + 1))),
        ],
    );
    let cohort = folder.load("", json!({})).unwrap();
    assert_eq!(
        (ids(&cohort), cohort.atlas.names.join(" ")),
        (vec!["1", "3"], "1 11 21 31 41".into())
    );
    assert_edges(&cohort, 1, &r(2));
}

#[test]
fn dpabi_has_each_person_once_with_mixed_widths_and_motion() {
    let folder = Folder::new();
    for (number, (id, width)) in
        [("S1-1-0001", 40), ("S1-2-0001", 40), ("S20-1-0003", 52)].into_iter().enumerate()
    {
        let (wide, stem) = (
            ndarray::concatenate![
                Axis(1),
                noise(30, 3, 90),
                series(number),
                noise(30, width - 8, 91)
            ],
            "Results/ROISignals_FunImgARCWF",
        );
        folder.mat(
            &format!("{stem}/ROISignals_{id}.mat"),
            vec![(if number == 2 { "Data" } else { "ROISignals" }, wide.clone().into())],
        );
        folder.write(
            &format!("{stem}/ROISignals_{id}.txt"),
            text(wide.view(), "\t  ").replace('\n', "\t\n"),
        );
        folder.mat(
            &format!("{stem}/ROICorrelation_FisherZ_{id}.mat"),
            vec![("ROICorrelation_FisherZ", correlations(&wide).mapv(f64::atanh).into())],
        );
        folder.write(&format!("{stem}/ROI_OrderKey_{id}.tsv"), "Order\tLabel in Mask\n1\t1\n");
        folder.mat(
            &format!("{stem}/ROI_CenterOfMass_{id}.mat"),
            vec![("ROICenter", noise(width, 3, 1).into())],
        );
        folder.write(
            &format!("RealignParameter/{id}/FD_Jenkinson_{id}.txt"),
            format!("0\n0.{number}\n"),
        );
    }
    assert_fault(folder.load("", json!({})), &["52", "'regions'"]);
    for content in ["auto", "matrices"] {
        let cohort = folder.load("", json!({"regions": "4-8", "content": content})).unwrap();
        (0..3).for_each(|scan| assert_edges(&cohort, scan, &r(scan)));
        assert_eq!(
            (cohort.info().texts("subjects.labels"), cohort.info().texts("subjects.sites")),
            (vec!["MDD", "HC", "MDD"], vec!["S1", "S1", "S20"])
        );
    }
    assert_eq!(
        folder
            .load(
                "Results/ROISignals_FunImgARCWF",
                json!({"regions": "4-8", "where": "mean_fd_jenkinson<0.06"})
            )
            .unwrap()
            .size(),
        2
    );
}

#[test]
fn conn_keeps_the_sources_and_drops_missing_people() {
    let (folder, targets) = (Folder::new(), [4, 0, 1, 2, 3]);
    let value = |(a, b, person): (usize, usize, usize)| {
        if person == 1 || b < 5 && targets[b] == a {
            f64::NAN
        } else if b == 5 {
            9.0
        } else {
            z(person)[[a, targets[b]]]
        }
    };
    folder.mat(
        "resultsROI_Condition001.mat",
        vec![
            ("Z", Array3::from_shape_fn((5, 6, 3), value).into()),
            ("names", Node::list(["a", "b", "c", "d", "e"])),
            ("names2", Node::list(["e", "a", "b", "c", "d", "Grey"])),
        ],
    );
    folder.mat("resultsROI_Subject001_Condition001.mat", vec![("Z", z(0).into())]);
    let cohort = folder.load("", json!({})).unwrap();
    assert_eq!((ids(&cohort), cohort.atlas.names.concat()), (vec!["1", "3"], "abcde".into()));
    assert_edges(&cohort, 1, &r(2));
}

#[test]
fn xcp_d_has_sessions_poor_coverage_and_several_atlases() {
    let folder = Folder::new();
    for (number, scan) in [
        "sub-1/ses-a/func/sub-1_ses-a",
        "sub-1/ses-b/func/sub-1_ses-b",
        "sub-10/ses-a/func/sub-10_ses-a",
    ]
    .into_iter()
    .enumerate()
    {
        let rows: String = text(r(number).view(), "\t")
            .lines()
            .zip("abcde".chars())
            .map(|(line, name)| format!("{name}\t{line}\n"))
            .collect();
        folder.write(
            &format!("{scan}_task-rest_seg-Other_stat-pearsoncorrelation_relmat.tsv"),
            format!("Node\ta\tb\tc\td\te\n{rows}"),
        );
        folder.write(
            &format!("{scan}_task-rest_seg-Other_stat-mean_timeseries.tsv"),
            format!("a\tb\tc\td\te\n{}", text(series(number).view(), "\t")),
        );
        folder.write(
            &format!("{scan}_task-rest_seg-Glasser_stat-mean_timeseries.tsv"),
            format!(
                "a\tb\tc\td\te\tf\n{}",
                text(series(number).view(), "\t").replace('\n', "\tn/a\n")
            ),
        );
    }
    folder.write("participants.tsv", "participant_id\tgroup\nsub-10\tHC\nsub-1\tASD\n");
    assert_fault(folder.load("", json!({})), &["seg-Glasser", "seg-Other", "'pattern'"]);
    let cohort = folder.load("", json!({"pattern": "Glasser"})).unwrap();
    assert_eq!(
        (ids(&cohort), cohort.scans[2].data.missing_regions()),
        (vec!["sub-1_ses-a", "sub-1_ses-b", "sub-10_ses-a"], vec![5])
    );
    assert!(
        cohort.scans[0].person == cohort.scans[1].person
            && cohort.info().texts("subjects.labels") == ["ASD", "ASD", "HC"]
    );
    for pattern in ["Other_stat-mean", "relmat"] {
        assert_edges(&folder.load("", json!({"pattern": pattern})).unwrap(), 2, &r(2));
    }
}

#[test]
fn c_pac_and_gretna() {
    let folder = Folder::new();
    for number in 0..2 {
        folder.write(
            &format!("cpac/Site_002701{number}_rois_aal.1D"),
            format!("#1\t#2\t#3\t#4\t#2001\n{}", text(series(number).view(), "\t"))
                .replace('\n', ["\n", "\r\n"][number]),
        );
        folder
            .write(&format!("both/rHC{number}.txt"), text(z(number).mapv(f64::tanh).view(), "  "));
        ["both", "z"].iter().for_each(|kind| {
            drop(folder.write(&format!("{kind}/zHC{number}.txt"), text(z(number).view(), "  ")))
        });
    }
    for (path, id) in [("cpac", "Site_0027011"), ("both", "HC1"), ("z", "HC1")] {
        let cohort = folder.load(path, json!({})).unwrap();
        assert_eq!((cohort.size(), ids(&cohort)[1]), (2, id));
        assert_edges(&cohort, 1, &r(1));
    }
}

#[test]
fn cells_numpy_stacks_and_edge_tables() {
    let folder = Folder::new();
    let table =
        Array2::from_shape_fn((4, 10), |(person, edge)| edges::from_matrix(r(person).view())[edge]);
    let stack = Array3::from_shape_fn((4, 5, 5), |(person, a, b)| r(person)[[a, b]] as f32);
    folder.mat(
        "cell.mat",
        vec![
            ("signals", Node::list((0..4).map(series))),
            ("subjects", Node::list(["a", "b", "c", "d"])),
        ],
    );
    folder.mat("struct.mat", vec![("study", map(vec![("fc", stack.clone().into())]))]);
    ndarray_npy::write_npy(folder.path("stack.npy"), &stack).unwrap();
    ndarray_npy::write_npy(folder.path("last.npy"), &stack.reversed_axes()).unwrap();
    ndarray_npy::write_npy(folder.path("edges.npy"), &table).unwrap();
    folder.write("bare.csv", text(table.view(), ","));
    let named = |header: String, table: &Array2<f64>, id: &str| {
        format!(
            "{header}\n{}",
            text(table.view(), ";")
                .lines()
                .enumerate()
                .map(|(at, line)| format!("{id}{};{line}\n", 7 + 2 * at))
                .collect::<String>()
        )
    };
    folder.write(
        "named.csv",
        named(format!("subject{}", ";e".repeat(10)), &table, "p").replace('.', ","),
    );
    folder.write("numbered.csv", named(String::new(), &table, "500"));
    let lower: Vec<(usize, usize)> = (1..5).flat_map(|a| (0..a).map(move |b| (a, b))).collect();
    let header: String = lower.iter().map(|(a, b)| format!(";ROI{}_ROI{}", a + 1, b + 1)).collect();
    folder.write(
        "lower.csv",
        named(
            format!("id{header}"),
            &Array2::from_shape_fn((4, 10), |(person, at)| r(person)[lower[at]]),
            "p",
        ),
    );
    for (path, id) in [
        ("cell.mat", "c"),
        ("struct.mat", "3"),
        ("stack.npy", "3"),
        ("last.npy", "3"),
        ("edges.npy", "3"),
        ("bare.csv", "3"),
        ("named.csv", "p11"),
        ("numbered.csv", "50011"),
        ("lower.csv", "p11"),
    ] {
        let cohort = folder
            .load(
                path,
                if path == "struct.mat" { json!({"variable": "study.fc"}) } else { json!({}) },
            )
            .unwrap();
        assert_eq!((cohort.size(), ids(&cohort)[2]), (4, id), "{path}");
        assert_edges(&cohort, 2, &r(2));
    }
}
