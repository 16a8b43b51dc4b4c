//! People, sessions, tasks and runs, in folders of any layout and across sources.

use std::path::PathBuf;

use bnkit::api;
use bnkit::base::{Key, Node};
use bnkit::cohort::{Cohort, edges};
use ndarray::{Array2, Axis, concatenate};
use serde_json::{Value, json};

use crate::support::*;

const PEOPLE: usize = 40;
const REGIONS: usize = 12;

/// A person's sessions share a mixing of the regions, so they are far more alike than two people.
fn series(person: usize, session: usize) -> Array2<f64> {
    let mixing = noise(REGIONS, REGIONS, person as u64);
    noise(80, REGIONS, (1000 * session + person) as u64).dot(&mixing)
}

fn random_labels(seed: u64) -> Vec<usize> {
    Key(seed).shuffled(0..PEOPLE).into_iter().map(|rank| rank % 2).collect()
}

fn write_table(folder: &Folder, seed: u64) -> PathBuf {
    let labels = random_labels(seed).into_iter().enumerate();
    let rows: String = labels.map(|(person, label)| format!("AB_X{person:03},{label}\n")).collect();
    folder.write("people.csv", format!("id,group\n{rows}"))
}

fn load(folder: &Folder, paths: &[&str], options: Value) -> bnkit::base::Result<Cohort> {
    let paths: Vec<PathBuf> = paths.iter().map(|path| folder.path(path)).collect();
    api::load(&paths, &options, None)
}

/// The files of sessions 1 and 2, with `#` for the person's number, and the paths to load.
const WAYS: [([&str; 2], &[&str]); 12] = [
    (["d/AB_X#_ses-1.txt", "d/AB_X#_ses-2.txt"], &["d"]),
    (["d/AB_X#_pre.txt", "d/AB_X#_post.txt"], &["d"]),
    (["d/AB_X#_session_1_rest_1.txt", "d/AB_X#_session_2_rest_1.txt"], &["d"]),
    (["first/AB_X#.txt", "second/AB_X#.txt"], &["first", "second"]),
    (["first/AB_X#.txt", "second/sub-abx#.txt"], &["first", "second"]),
    (
        [
            "d/Results/ROISignals_FunImg/ROISignals_AB_X#.txt",
            "d/S2_Results/ROISignals_FunImg/ROISignals_AB_X#.txt",
        ],
        &["d"],
    ),
    (
        [
            "d/Results/ROISignals_FunImg/ROISignals_AB_X#.txt",
            "d/S2_Results/S2_ROISignals_FunImg/ROISignals_AB_X#.txt",
        ],
        &["d", "d/S2_Results"],
    ),
    (
        [
            "d/Results/ROISignals_FunImg/ROISignals_AB_X#.txt",
            "d/Results/S2_ROISignals_FunImg/ROISignals_AB_X#.txt",
        ],
        &["d"],
    ),
    (
        [
            "d/Results/ROISignals_FunImg/ROISignals_AB_X#.txt",
            "d/Results/ROISignals_S2_FunImg/ROISignals_AB_X#.txt",
        ],
        &["d/Results"],
    ),
    (["d/func/sub-ABX#_ses-a_timeseries.tsv", "e/func/sub-ABX#_ses-b_timeseries.tsv"], &["d", "e"]),
    (["d/AB_X#_pre.txt", "d/abx#_post.txt"], &["d"]),
    (["d/AB_X#_scan1.txt", "d/AB_X#_scan2.txt"], &["d"]),
];

fn write_sessions(names: [&str; 2]) -> Folder {
    let folder = Folder::new();
    for (session, name) in (1..).zip(names) {
        for person in 0..PEOPLE {
            let name = name.replace('#', &format!("{person:03}"));
            folder.write(&name, text(series(person, session).view(), "\t"));
        }
    }
    folder
}

/// The mean AUC over several random labellings, for each of which `load` gets the table.
fn mean_auc(folder: &Folder, load: impl Fn(PathBuf) -> Cohort) -> f64 {
    let options = json!({"model": "linear", "repeats": 1, "folds": 5, "scores_only": true});
    let auc =
        |seed| evaluate(&load(write_table(folder, seed)), options.clone()).number("metrics.auc");
    bnkit::stats::mean((0..8).map(auc))
}

#[test]
fn with_random_labels_no_way_of_pooling_scores_above_chance() {
    for (names, paths) in WAYS {
        let folder = write_sessions(names);
        for table_count in 1..=paths.len() {
            let auc = mean_auc(&folder, |table| {
                let cohort =
                    load(&folder, paths, json!({"participants": vec![table; table_count]}));
                let cohort = cohort.unwrap();
                let people = api::inspect(&cohort).number("people") as usize;
                assert_eq!((cohort.size(), people), (2 * PEOPLE, PEOPLE), "{names:?}");
                cohort
            });
            assert!(auc < 0.6, "{names:?}: {auc}");
        }
    }
}

#[test]
fn namesakes_are_other_people_only_if_that_is_said() {
    let (names, paths) = WAYS[3];
    let folder = write_sessions(names);
    let different = |tables: Value| json!({"participants": tables, "shared_ids": "different"});
    let auc =
        mean_auc(&folder, |table| load(&folder, paths, different(json!([table, table]))).unwrap());
    // Said falsely, as here, it leaks; so the test above could tell.
    assert!(auc > 0.8, "{auc}");
    let table = folder.path("people.csv");
    assert_fault(load(&folder, paths, different(json!(table))), &["one for each source"]);
    let same = api::inspect(&load(&folder, paths, json!({"participants": table})).unwrap());
    assert_says(&same, "warnings", "shared_ids=different");
}

#[test]
fn ids_that_pair_up_are_one_person_if_their_scans_are_alike() {
    for names in [["P#_BL", "P#_month6"], ["P#-drug", "P#-placebo"], ["Img_Sub#", "S2_Img_Sub#"]] {
        let people = |second_offset: usize| {
            let mut ids = Vec::new();
            let mut scans = Vec::new();
            for person in 0..PEOPLE {
                ids.extend(names.map(|name| name.replace('#', &person.to_string())));
                scans.extend([series(person, 1), series(person + second_offset, 2)]);
            }
            api::inspect(&from_series(&scans, json!({"ids": ids})).unwrap()).number("people")
        };
        assert_eq!((people(0), people(PEOPLE)), (40.0, 80.0), "{names:?}");
    }
    let ids: Vec<String> = (1..=6).map(|person| format!("Study1_V{person}")).collect();
    let scans: Vec<_> = (0..6).map(|person| series(person, 1)).collect();
    assert_eq!(
        api::inspect(&from_series(&scans, json!({"ids": ids})).unwrap()).number("people"),
        6.0
    );
}

#[test]
fn a_column_of_waves_or_sessions_narrows_only_where_it_can_mean_that() {
    let folder = write_sessions(WAYS[0].0);
    let labelled = |table: &str| {
        let table = json!({"participants": folder.write("t.csv", table)});
        api::inspect(&folder.load("d", table).unwrap()).texts("subjects.ids").join(" ")
    };
    assert_eq!(labelled("id,wave,group\nAB_X000,2,HC\n"), "AB_X000_ses-1 AB_X000_ses-2");
    assert_eq!(labelled("id,session,group\nAB_X000,2,HC\n"), "AB_X000_ses-2");
    assert_eq!(labelled("id,visit,group\nAB_X000,V1,\nAB_X000,V2,HC\n"), "AB_X000_ses-2");

    let by_session = format!("session\n{}{}", "1\n".repeat(PEOPLE), "2\n".repeat(PEOPLE));
    let options = json!({"participants": folder.write("t.csv", by_session), "by_position": true});
    assert_fault(folder.load("d", options), &["Row 2 is for '1'", "by person"]);
}

#[test]
fn sources_without_ids_share_people_if_their_scans_are_alike() {
    let folder = Folder::new();
    for (name, first_person, session) in [("a.npy", 0, 1), ("b.npy", 3, 2), ("c.npy", PEOPLE, 1)] {
        let of_person = |person| edges::from_matrix(correlations(&series(person, session)).view());
        let values = (first_person..first_person + PEOPLE).flat_map(of_person).collect();
        let table = Array2::from_shape_vec((PEOPLE, edges::count(REGIONS)), values).unwrap();
        ndarray_npy::write_npy(folder.path(name), &table).unwrap();
    }
    let people = |paths| api::inspect(&load(&folder, paths, json!({})).unwrap()).number("people");
    // Those who are in only one source may be paired too, which costs nothing.
    assert!((40.0..=43.0).contains(&people(&["a.npy", "b.npy"])));
    assert_eq!(people(&["a.npy", "c.npy"]), 80.0);
}

#[test]
fn a_training_persons_later_session_is_predicted_but_not_scored() {
    let folder = write_sessions(WAYS[4].0);
    let table = json!({"participants": write_table(&folder, 1)});
    let train = folder.load("first", table.clone()).unwrap();
    let model = api::fit(&train, &json!({"model": "linear"}), None).unwrap();
    let later = folder.load("second", table.clone()).unwrap();
    let result = api::predict(&model, &later, &Value::Null, None).unwrap();
    assert_eq!(result.items("predictions.labels").len(), PEOPLE);
    assert!(!result.has("metrics"));
    assert_says(&result, "summary", "Left out of the score: 40 scans");

    let different = json!({"shared_ids": "different"});
    let said_now = api::predict(&model, &later, &different, None).unwrap();
    let said_when_loading = folder.load("second", and(table, different.clone())).unwrap();
    let said_earlier = api::predict(&model, &said_when_loading, &Value::Null, None).unwrap();
    assert_eq!((said_now.number("scored"), said_earlier.number("scored")), (40.0, 40.0));
    // The very scans that it was fitted on are never scored.
    assert!(!api::predict(&model, &train, &different, None).unwrap().has("metrics"));
}

fn standardised(series: &Array2<f64>) -> Array2<f64> {
    (series - &series.mean_axis(Axis(0)).unwrap()) / series.std_axis(Axis(0), 0.0)
}

#[test]
fn runs_are_joined_whatever_their_offsets_and_units() {
    let first = series(0, 1);
    let second = series(0, 2).slice_move(ndarray::s![..50, ..]) * 7.0 + 1000.0;
    let whole = concatenate![Axis(0), standardised(&first), standardised(&second)];
    let shrinkage = |cohort: &Cohort| cohort.scans[0].data.signal.as_ref().unwrap().shrinkage;
    let expected = from_series(std::slice::from_ref(&whole), json!({})).unwrap();
    for names in [
        [
            "func/sub-1_task-rest_dir-AP_timeseries.tsv",
            "func/sub-1_task-rest_dir-PA_timeseries.tsv",
        ],
        ["P1_run1.txt", "P1_run2.txt"],
        ["P1.txt", "P1_run-2.txt"],
    ] {
        let folder = Folder::new();
        folder.write(names[0], text(first.view(), "\t"));
        folder.write(names[1], text(second.view(), "\t"));
        let cohort = folder.load("", json!({})).unwrap();
        assert!(["sub-1", "P1"].contains(&ids(&cohort).concat().as_str()), "{names:?}");
        assert_edges(&cohort, 0, &correlations(&whole));
        assert!((shrinkage(&cohort) - shrinkage(&expected)).abs() < 1e-5);
        assert_eq!(folder.load("", json!({"separate_runs": true})).unwrap().size(), 2);
    }
}

/// Each file that `inspect` accounts for, with the reason.
fn passed_over(inspection: &Node) -> Vec<(String, String)> {
    let of_group = |group: &Node| {
        let name = |path: &str| path.rsplit('/').next().unwrap().to_owned();
        let reason = group.text("reason").to_owned();
        group.texts("files").iter().map(|path| (name(path), reason.clone())).collect::<Vec<_>>()
    };
    inspection.items("passed_over").iter().flat_map(of_group).collect()
}

#[test]
fn a_concatenation_is_never_counted_beside_its_runs() {
    let folder = Folder::new();
    let write = |name: &str, values: Array2<f64>| {
        folder.write(&format!("func/sub-1_task-rest_{name}.tsv"), text(values.view(), "\t"));
    };
    write("run-1_timeseries", series(0, 1));
    write("run-2_timeseries", series(0, 2));
    write("timeseries", concatenate![Axis(0), series(0, 1), series(0, 2)]);
    let inspect = || api::inspect(&folder.load("", json!({})).unwrap());
    assert_near(inspect().values("time_points"), &[160.0], 0.0);
    assert_eq!(passed_over(&inspect()).len(), 2);

    // Now only the runs can be censored.
    let marks = format!("framewise_displacement\n{}", "0\n0\n0\n1\n".repeat(20));
    folder.write("func/sub-1_task-rest_run-1_outliers.tsv", &marks);
    assert_near(inspect().values("time_points"), &[140.0], 0.0);
    folder.write("func/sub-1_task-rest_run-2_outliers.tsv", marks + "0\n");
    assert_fault(folder.load("", json!({})), &["80 frames", "run-2_outliers.tsv has 81"]);
}

#[test]
fn tasks_are_pooled_only_when_asked() {
    let folder = Folder::new();
    for (number, name) in ["P1_task-a", "P1_task-b", "P2_task-a", "P2_task-b"].iter().enumerate() {
        folder.write(&format!("{name}.txt"), text(series(number, 1).view(), " "));
    }
    assert_fault(folder.load("", json!({})), &["a, b", "'task'"]);
    assert_fault(folder.load("", json!({"task": "c"})), &["no task 'c'"]);
    let loaded = |options| ids(&folder.load("", options).unwrap()).join(" ");
    assert_eq!(loaded(json!({"task": "B"})), "P1_task-b P2_task-b");
    assert_eq!(loaded(json!({"where": "task=a"})), "P1_task-a P2_task-a");
    assert_eq!(folder.load("", json!({"task": "all"})).unwrap().size(), 4);

    let apart = |options| load(&folder, &["P1_task-a.txt", "P2_task-b.txt"], options);
    assert_fault(apart(json!({})), &["different tasks", "task=all"]);
    assert_eq!(apart(json!({"task": "all"})).unwrap().size(), 2);

    folder.write("P1_task-rest.txt", text(series(5, 1).view(), " "));
    let inspection = api::inspect(&folder.load("", json!({})).unwrap());
    assert_eq!(inspection.texts("subjects.ids"), ["P1_task-rest"]);
    assert_says(&inspection, "warnings", "only other tasks, not read (1): P2");
}

#[test]
fn inspect_accounts_for_every_file_and_puts_warnings_first() {
    let folder = Folder::study(4);
    let scan = folder.read("data/sub-01.txt");
    for name in ["sub-01.dat", "late/sub-09.txt", "README.txt"] {
        folder.write(&format!("data/{name}"), &scan);
    }
    folder
        .run("compare data --participants people.csv --set adjust=none --site none --out data/out");
    let accounts = passed_over(&api::inspect(&folder.load("data", json!({})).unwrap()));
    let expected =
        [("sub-09.txt", "folder below"), ("sub-01.dat", "another format"), ("README.txt", "kind")];
    assert_eq!(accounts.len(), expected.len(), "{accounts:?}");
    for ((name, reason), (expected_name, words)) in accounts.iter().zip(expected) {
        assert!(name == expected_name && reason.contains(words), "{name}: {reason}");
    }
    let output = folder.command("inspect data").output().unwrap();
    assert!(output.stdout.starts_with(b"Warning: Files in folders below"));
    assert_fault(folder.load("", json!({"pattern": "sub-"})), &["only in folders", "data/late"]);
}

#[test]
fn people_are_chosen_by_id() {
    let folder = Folder::study(6);
    let list = folder.write("keep.txt", "sub-02\r\n5\r\nsub-77\r\n");
    let table = json!({"participants": folder.path("people.csv")});
    let load = |options| folder.load("data", and(table.clone(), options));
    for options in [
        json!({"include": "2,sub-05"}),
        json!({"include": [2, 5]}),
        json!({"include": list}),
        json!({"include": folder.write("keep.csv", "age,id\n3,2\n4,5\n")}),
        json!({"where": "participant_id=sub-02|sub-05"}),
        json!({"where": "id!=1|3|4|6"}),
    ] {
        assert_eq!(ids(&load(options).unwrap()), ["sub-02", "sub-05"]);
    }
    assert_says(&api::inspect(&load(json!({"include": list})).unwrap()), "warnings", "sub-77");
    assert_fault(load(json!({"where": "id!=sub-77"})), &["Nobody has the ID 'sub-77'"]);
}
