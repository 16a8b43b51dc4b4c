//! Small inputs in the tools' own layouts, each with its right result from NumPy and SciPy.

use std::path::PathBuf;

use bnkit::api;
use bnkit::base::{Node, Result};
use bnkit::cohort::Cohort;
use serde_json::{Value, json};

use crate::support::*;

struct Case(PathBuf);

/// Runs a test, unless the cases are absent.
fn with_case(name: &str, test: impl FnOnce(Case)) {
    if let Some(cases) = shared("cases") {
        test(Case(cases.join(name)));
    }
}

impl Case {
    fn load(&self, data: &str, options: Value) -> Result<Cohort> {
        let table = Some(self.0.join("people.csv")).filter(|table| table.exists());
        api::load(&[self.0.join(data)], &and(json!({"participants": table}), options), None)
    }

    fn compare(&self, data: &str, options: Value) -> Node {
        let cohort = self.load(data, options).unwrap();
        api::compare(&cohort, &json!({"permutations": 0, "adjust": "none"}), None).unwrap()
    }

    /// The expected t is the pooled-variance one, from which the robust one differs a little.
    #[track_caller]
    fn assert_statistics(&self, result: &Node, part: Option<&str>) {
        let text = std::fs::read_to_string(self.0.join("expected.json")).unwrap();
        let whole: Value = serde_json::from_str(&text).unwrap();
        let expected = part.map_or(&whole, |part| &whole[part]);
        let statistics: Vec<f64> = serde_json::from_value(expected["t"].clone()).unwrap();
        assert_near(result.values("edges.t"), &statistics, 0.02);
        assert_eq!(
            Some(result.number("edges.significant_fdr")),
            expected["significant_fdr"].as_f64()
        );
    }
}

#[test]
fn dpabi_sessions_are_one_persons_however_they_are_given() {
    with_case("dpabi_sessions", |case| {
        let table = case.0.join("people.csv");
        for (paths, tables) in [
            (&["wd"][..], json!(table)),
            (&["wd", "wd/S2_Results"], json!([table, table])),
            (&["wd/Results", "wd/S2_Results"], json!(table)),
        ] {
            let paths: Vec<PathBuf> = paths.iter().map(|path| case.0.join(path)).collect();
            let cohort = api::load(&paths, &json!({"participants": tables}), None).unwrap();
            let inspection = api::inspect(&cohort);
            assert_eq!((cohort.size(), inspection.number("people")), (80, 40.0));
            assert!(cohort.roles.site.is_none());
            let motion = cohort.measure(cohort.roles.motion.unwrap()).unwrap();
            for (id, motion) in ids(&cohort).into_iter().zip(motion) {
                assert_eq!(id.ends_with("_ses-2"), (motion - 0.9).abs() < 0.02, "{id}: {motion}");
            }
            let result = evaluate(&cohort, json!({"model": "linear"}));
            assert!(!result.flag("above_chance"));
        }
    });
}

#[test]
fn xcp_d_gives_its_own_matrices() {
    with_case("xcpd_abcd", |case| {
        let cohort = case.load("xcp_d", json!({})).unwrap();
        let matrices = case.load("xcp_d", json!({"content": "matrices"})).unwrap();
        assert_eq!(ids(&cohort), ["sub-01", "sub-02", "sub-03", "sub-04"]);
        assert_near(
            &cohort.edges().unwrap().mapv(f64::from),
            &matrices.edges().unwrap().mapv(f64::from),
            1e-5,
        );
        assert_near(api::inspect(&cohort).values("time_points"), &[80.0; 4], 0.0);
        let both = case.load("xcp_d", json!({"label": "task", "positive": "nback"})).unwrap();
        assert_eq!(api::inspect(&both).texts("subjects.labels")[..2], ["nback", "rest"]);
        assert_eq!((both.size(), api::inspect(&both).number("people")), (8, 4.0));
    });
}

#[test]
fn surface_parcels_never_get_a_volume_atlas() {
    with_case("dpabi_surf", |case| {
        let first = json!({"regions": "1-116", "atlas": "aal116"});
        assert_fault(case.load("wd", first), &["DPABISurf", "surface", "ROI_OrderKey"]);
        assert_fault(case.load("wd", json!({"atlas": "aal116"})), &["DPABISurf"]);
        let last = case.load("wd", json!({"regions": "761-876", "atlas": "aal116"})).unwrap();
        assert_eq!(last.atlas.names[0], "Precentral_L");
    });
}

#[test]
fn gift_says_which_subjects_and_components() {
    with_case("gift_subset", |case| {
        for data in ["out", "out/s_gica_results", "out/s_gica_results/s_postprocess_results"] {
            let cohort = case.load(data, json!({})).unwrap();
            assert_eq!(ids(&cohort), ["sub-02", "sub-04", "sub-05", "sub-06"], "{data}");
            assert_eq!(cohort.atlas.names, ["2", "4", "5", "7", "9"], "{data}");
            let z = cohort.edges().unwrap().column(0).mapv(|r| f64::from(r).atanh());
            assert_near(&z, &[0.2, 0.4, 0.5, 0.6], 1e-6);
        }
        let named = case.load("out", json!({"atlas": "neuromark53", "regions": "9,2"})).unwrap();
        assert_eq!(named.atlas.names, ["SM_9", "SC_2"]);
    });
    with_case("gift_mancovan", |case| {
        let cohort = case.load("out/fnc_stats/s_mancovan_results_fnc.mat", json!({})).unwrap();
        assert_eq!((cohort.size(), ids(&cohort)[5]), (6, "sub-06"));
    });
}

#[test]
fn spreadsheet_errors_are_missing() {
    with_case("dpabi_sessions", |case| {
        for table in ["people.xlsx", "people.csv"] {
            let table = case.0.join("../spss_null").join(table);
            let inspection =
                api::inspect(&case.load("wd", json!({"participants": table})).unwrap());
            assert_eq!(inspection.items("classes").len(), 2);
            assert!(inspection.texts("classes").iter().all(|class| !class.contains('#')));
            assert_eq!(inspection.text("excluded.0.reason"), "no label");
        }
    });
}

#[test]
fn flattened_matrices_are_put_in_order() {
    with_case("nilearn_vectors", |case| {
        for file in ["with_diagonal.npy", "without_diagonal.npy"] {
            case.assert_statistics(&case.compare(file, json!({"by_position": true})), None);
        }
    });
    with_case("hcp_netmats", |case| {
        let by_position = json!({"by_position": true});
        assert_fault(case.load("netmats1.txt", by_position.clone()), &["values=raw"]);
        let result = case.compare("netmats1.txt", and(by_position, json!({"values": "raw"})));
        case.assert_statistics(&result, None);
    });
}

#[test]
fn the_scale_is_settled_or_asked_for() {
    with_case("giga_diagonal", |case| {
        for part in ["weak", "strong"] {
            case.assert_statistics(&case.compare(part, json!({})), Some(part));
        }
    });
    with_case("dpabinet_scaled", |case| {
        assert_fault(case.load("net", json!({})), &["too large", "values=raw"]);
    });
    with_case("mrtrix_counts", |case| {
        assert_fault(case.load("sc", json!({})), &["whole numbers", "values=raw"]);
        case.assert_statistics(&case.compare("sc", json!({"values": "raw"})), None);
    });
}

/// The expected F is the pooled-variance one.
#[test]
fn three_groups_give_an_omnibus_test() {
    with_case("three_groups", |case| {
        let cohort = case.load("fc", json!({"covariates": "age"})).unwrap();
        for options in [json!({}), json!({"adjust": "none"})] {
            let result = api::compare(&cohort, &options, None).unwrap();
            assert_eq!(
                [result.text("edges.top.0.from"), result.text("edges.top.0.to")],
                ["2", "7"]
            );
            assert_near(&[result.number("edges.top.0.f")], &[86.0], 0.5);
            assert_eq!(result.number("edges.significant_fdr"), 1.0);
        }
    });
}

#[test]
fn ordinary_folders_load_whole() {
    for (name, data, people, regions) in [
        ("halfpipe", "halfpipe", 4, 6),
        ("gretna", "GretnaSFCMatrixR", 4, 6),
        ("gretna", "", 4, 6),
        ("gift_cleaned", "out", 3, 5),
        ("conn_mtx", "SBC_01", 4, 5),
        ("cpac", "pipeline_x", 3, 6),
        ("afni_roistats", "tcs", 12, 8),
    ] {
        with_case(name, |case| {
            let cohort = case.load(data, json!({})).unwrap();
            assert_eq!((cohort.size(), cohort.regions()), (people, regions), "{name}");
            assert_eq!(cohort.record.warnings, [""; 0], "{name}");
        });
    }
}
