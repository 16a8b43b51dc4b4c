//! Each tool's folder layout.

mod atlases;
mod gift;

use bnkit::api;
use bnkit::base::Node;
use bnkit::cohort::{Cohort, edges};
use ndarray::{Array2, Array3, Axis};
use serde_json::json;

use crate::support::*;

/// A scan's 30 time points of 5 regions.
fn series(scan: usize) -> Array2<f64> {
    noise(30, 5, scan as u64)
}

fn pearson(scan: usize) -> Array2<f64> {
    correlations(&series(scan))
}

/// With a zero diagonal.
fn fisher_z(scan: usize) -> Array2<f64> {
    (pearson(scan) - Array2::<f64>::eye(5)).mapv(f64::atanh)
}

/// Writes one person's files in a DPABI working folder; columns 4 to 8 of `width` are the scan's.
fn write_dpabi(folder: &Folder, scan: usize, id: &str, width: usize, variable: &str) {
    let signals =
        ndarray::concatenate![Axis(1), noise(30, 3, 90), series(scan), noise(30, width - 8, 91)];
    let z = correlations(&signals).mapv(f64::atanh);
    let path = |kind: &str, extension: &str| {
        format!("Results/ROISignals_FunImgARCWF/{kind}_{id}.{extension}")
    };
    folder.write(&path("ROISignals", "txt"), text(signals.view(), "\t  ").replace('\n', "\t\n"));
    folder.mat(&path("ROISignals", "mat"), vec![(variable, array(signals))]);
    folder.mat(&path("ROICorrelation_FisherZ", "mat"), vec![("ROICorrelation_FisherZ", array(z))]);
    folder.write(&path("ROI_OrderKey", "tsv"), "Order\tLabel in Mask\n1\t1\n");
    folder.mat(&path("ROI_CenterOfMass", "mat"), vec![("ROICenter", array(noise(width, 3, 1)))]);
    folder.write(&format!("RealignParameter/{id}/FD_Jenkinson_{id}.txt"), format!("0\n0.{scan}\n"));
}

#[test]
fn dpabi_has_each_person_once_with_mixed_widths_and_motion() {
    let folder = Folder::new();
    write_dpabi(&folder, 0, "S1-1-0001", 40, "ROISignals");
    write_dpabi(&folder, 1, "S1-2-0001", 40, "ROISignals");
    write_dpabi(&folder, 2, "S20-1-0003", 52, "Data");
    assert_fault(folder.load("", json!({})), &["52", "'regions'"]);
    for content in ["auto", "matrices"] {
        let cohort = folder.load("", json!({"regions": "4-8", "content": content})).unwrap();
        for scan in 0..3 {
            assert_edges(&cohort, scan, &pearson(scan));
        }
        assert_eq!(api::inspect(&cohort).texts("subjects.labels"), ["MDD", "HC", "MDD"]);
        assert_eq!(api::inspect(&cohort).texts("subjects.sites"), ["S1", "S1", "S20"]);
    }
    let low_motion = json!({"regions": "4-8", "where": "mean_fd_jenkinson<0.06"});
    assert_eq!(folder.load("Results/ROISignals_FunImgARCWF", low_motion).unwrap().size(), 2);
}

#[test]
fn conn_keeps_the_sources_and_drops_missing_people() {
    let folder = Folder::new();
    // The region of each target. The sixth target is no source.
    let regions = [4, 0, 1, 2, 3];
    let z =
        Array3::from_shape_fn((5, 6, 3), |(source, target, person)| match regions.get(target) {
            _ if person == 1 => f64::NAN,
            Some(&region) if region == source => f64::NAN,
            Some(&region) => fisher_z(person)[[source, region]],
            None => 9.0,
        });
    folder.mat(
        "resultsROI_Condition001.mat",
        vec![
            ("Z", array(z)),
            ("names", Node::of(&["a", "b", "c", "d", "e"])),
            ("names2", Node::of(&["e", "a", "b", "c", "d", "Grey"])),
        ],
    );
    folder.mat("resultsROI_Subject001_Condition001.mat", vec![("Z", array(fisher_z(0)))]);
    let cohort = folder.load("", json!({})).unwrap();
    assert_eq!(ids(&cohort), ["1", "3"]);
    assert_eq!(cohort.atlas.names, ["a", "b", "c", "d", "e"]);
    assert_edges(&cohort, 1, &pearson(2));
}

/// Lines of numbers, each after its name.
fn named_rows(names: &[&str], values: &Array2<f64>, separator: &str) -> String {
    let numbers = text(values.view(), separator);
    let rows = names.iter().zip(numbers.lines());
    rows.map(|(name, line)| format!("{name}{separator}{line}\n")).collect()
}

/// Writes one scan's files for two atlases, in one of which a sixth region has no coverage.
fn write_xcp_d(folder: &Folder, scan: usize, start: &str) {
    let write = |ending: &str, contents: String| {
        folder.write(&format!("{start}_task-rest_{ending}.tsv"), contents);
    };
    let matrix = named_rows(&["a", "b", "c", "d", "e"], &pearson(scan), "\t");
    let covered = text(series(scan).view(), "\t");
    let uncovered = covered.replace('\n', "\tn/a\n");
    write("seg-Other_stat-pearsoncorrelation_relmat", format!("Node\ta\tb\tc\td\te\n{matrix}"));
    write("seg-Other_stat-mean_timeseries", format!("a\tb\tc\td\te\n{covered}"));
    write("seg-Glasser_stat-mean_timeseries", format!("a\tb\tc\td\te\tf\n{uncovered}"));
}

#[test]
fn xcp_d_has_sessions_poor_coverage_and_several_atlases() {
    let folder = Folder::new();
    write_xcp_d(&folder, 0, "sub-1/ses-a/func/sub-1_ses-a");
    write_xcp_d(&folder, 1, "sub-1/ses-b/func/sub-1_ses-b");
    write_xcp_d(&folder, 2, "sub-10/ses-a/func/sub-10_ses-a");
    folder.write("participants.tsv", "participant_id\tgroup\nsub-10\tHC\nsub-1\tASD\n");
    assert_fault(folder.load("", json!({})), &["seg-Glasser", "seg-Other", "'pattern'"]);
    let cohort = folder.load("", json!({"pattern": "Glasser"})).unwrap();
    assert_eq!(ids(&cohort), ["sub-1_ses-a", "sub-1_ses-b", "sub-10_ses-a"]);
    assert_eq!(cohort.scans[2].data.missing_regions(), [5]);
    assert_eq!(cohort.scans[0].person, cohort.scans[1].person);
    assert_eq!(api::inspect(&cohort).texts("subjects.labels"), ["ASD", "ASD", "HC"]);
    for pattern in ["Other_stat-mean", "relmat"] {
        assert_edges(&folder.load("", json!({"pattern": pattern})).unwrap(), 2, &pearson(2));
    }
}

#[test]
fn c_pac_and_gretna() {
    let folder = Folder::new();
    for (scan, line_ending) in ["\n", "\r\n"].into_iter().enumerate() {
        let signals = format!("#1\t#2\t#3\t#4\t#2001\n{}", text(series(scan).view(), "\t"));
        let name = format!("cpac/Site_002701{scan}_rois_aal.1D");
        folder.write(&name, signals.replace('\n', line_ending));
        let z = fisher_z(scan);
        folder.write(&format!("both/rHC{scan}.txt"), text(z.mapv(f64::tanh).view(), "  "));
        folder.write(&format!("both/zHC{scan}.txt"), text(z.view(), "  "));
        folder.write(&format!("z/zHC{scan}.txt"), text(z.view(), "  "));
    }
    for (path, id) in [("cpac", "Site_0027011"), ("both", "HC1"), ("z", "HC1")] {
        let cohort = folder.load(path, json!({})).unwrap();
        assert_eq!(cohort.size(), 2);
        assert_eq!(ids(&cohort)[1], id);
        assert_edges(&cohort, 1, &pearson(1));
    }
}

/// Asserts that a cohort has four people, of whom the third has this ID and the right edges.
#[track_caller]
fn assert_third_of_four(cohort: bnkit::base::Result<Cohort>, id: &str) {
    let cohort = cohort.unwrap();
    assert_eq!(cohort.size(), 4);
    assert_eq!(ids(&cohort)[2], id);
    assert_edges(&cohort, 2, &pearson(2));
}

#[test]
fn cells_structs_and_numpy_stacks() {
    let folder = Folder::new();
    let signals = Node::List((0..4).map(series).map(array).collect());
    let subjects = Node::of(&["a", "b", "c", "d"]);
    folder.mat("cell.mat", vec![("signals", signals), ("subjects", subjects)]);
    assert_third_of_four(folder.load("cell.mat", json!({})), "c");

    let stack = Array3::from_shape_fn((4, 5, 5), |(person, a, b)| pearson(person)[[a, b]] as f32);
    folder.mat("struct.mat", vec![("study", map(vec![("fc", array(stack.clone()))]))]);
    assert_third_of_four(folder.load("struct.mat", json!({"variable": "study.fc"})), "3");

    ndarray_npy::write_npy(folder.path("first.npy"), &stack).unwrap();
    assert_third_of_four(folder.load("first.npy", json!({})), "3");
    ndarray_npy::write_npy(folder.path("last.npy"), &stack.reversed_axes()).unwrap();
    assert_third_of_four(folder.load("last.npy", json!({})), "3");
}

#[test]
fn tables_of_edges() {
    let folder = Folder::new();
    let table = Array2::from_shape_fn((4, 10), |(person, edge)| {
        edges::from_matrix(pearson(person).view())[edge]
    });
    ndarray_npy::write_npy(folder.path("edges.npy"), &table).unwrap();
    assert_third_of_four(folder.load("edges.npy", json!({})), "3");

    let load_csv = |contents: String| {
        folder.write("edges.csv", contents);
        folder.load("edges.csv", json!({}))
    };
    assert_third_of_four(load_csv(text(table.view(), ",")), "3");

    let people = ["p7", "p9", "p11", "p13"];
    let with_decimal_commas = named_rows(&people, &table, ";").replace('.', ",");
    let header = format!("subject{}", ";e".repeat(10));
    assert_third_of_four(load_csv(format!("{header}\n{with_decimal_commas}")), "p11");

    let with_numeric_ids = named_rows(&["5007", "5009", "50011", "50013"], &table, ";");
    assert_third_of_four(load_csv(format!("\n{with_numeric_ids}")), "50011");

    let pairs: Vec<[usize; 2]> = (1..5).flat_map(|a| (0..a).map(move |b| [a, b])).collect();
    let header: String = pairs.iter().map(|[a, b]| format!(";ROI{}_ROI{}", a + 1, b + 1)).collect();
    let lower = Array2::from_shape_fn((4, 10), |(person, edge)| pearson(person)[pairs[edge]]);
    let lower_triangle = named_rows(&people, &lower, ";");
    assert_third_of_four(load_csv(format!("id{header}\n{lower_triangle}")), "p11");
}
