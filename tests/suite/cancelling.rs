//! A cancelled call stops, and resumes from its checkpoint.
//!
//! `api` answers "cancelled" even if the work went on to its end, so that answer alone proves
//! little. Work that can be made endless is; for the rest, the work's own answer is looked at.

use bnkit::api;
use bnkit::base::options::{Options, Settings};
use bnkit::base::{Kind, Observer, Result, Run};
use bnkit::cohort::Cohort;
use bnkit::study::{self, Saved};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::support::*;

fn typed<T: Options>(given: &Value) -> T {
    Settings::parse(&T::declarations(), given).unwrap().read().unwrap()
}

/// Cancels a call when it first reports this stage, of which most must then remain to be done.
#[track_caller]
fn assert_cancels<T>(stage: &str, call: impl FnOnce(Option<Observer>) -> Result<T>) {
    let mut last_progress = f64::NAN;
    let mut until_stage = |current: &str, progress: f64| {
        last_progress = progress;
        current != stage
    };
    let outcome = call(Some(&mut until_stage));
    assert_eq!(outcome.err().map(|fault| fault.kind), Some(Kind::Cancelled), "{stage}");
    assert!(last_progress < 1.0, "{stage} was over before it was cancelled");
}

/// Asserts that the work itself gives up when it is cancelled in this stage.
#[track_caller]
fn assert_gives_up<T>(stage: &str, work: impl FnOnce(&Run) -> Result<T> + Send) {
    let mut fault = None;
    assert_cancels(stage, |observer| {
        Run::observed(1, observer, |run| {
            fault = work(run).err();
            Ok(())
        })
    });
    assert_eq!(fault.map(|fault| fault.kind), Some(Kind::Cancelled), "{stage} ran to its end");
}

/// Each of these would take from hours to weeks, so the test ends only if they stop.
#[test]
fn endless_work_stops_when_cancelled() {
    let simulation =
        json!({"people": 1_000_000, "region_count": 12, "time_points": 100_000, "threads": 1});
    assert_cancels("Simulating", |observer| api::simulate(&simulation, observer));

    let cohort = simulate(json!({"people": 300, "region_count": 40}));
    let training = json!({"epochs": 100_000, "ensemble": 1000, "threads": 2});
    assert_cancels("Evaluating", |observer| api::evaluate(&cohort, &training, observer));
    assert_cancels("Fitting", |observer| api::fit(&cohort, &training, observer));

    let biclustering = json!({"epochs": 100_000, "runs": 1000, "threads": 2});
    assert_cancels("Biclustering", |observer| api::bicluster(&cohort, &biclustering, observer));
}

#[test]
fn reading_stops_when_cancelled() {
    let folder = Folder::study(4);
    let original = folder.path("data/sub-01.txt");
    for copy in 0..20_000 {
        std::fs::hard_link(&original, folder.path(&format!("data/copy-{copy}.txt"))).unwrap();
    }
    let paths = [folder.path("data")];
    let options = json!({"threads": 1});
    assert_cancels("Reading", |observer| api::load(&paths, &options, observer));
    assert_gives_up("Reading", |run| bnkit::io::load(&paths, typed(&Value::Null), run));
}

/// So many that a stage lasts for several reports to the observer.
fn many_people() -> Cohort {
    simulate(json!({"people": 1500, "region_count": 40, "seed": 1}))
}

#[test]
fn comparing_stops_when_cancelled() {
    let cohort = many_people();
    let options = json!({"permutations": 1_000_000});
    assert_cancels("Comparing", |observer| api::compare(&cohort, &options, observer));
    assert_gives_up("Comparing", |run| study::compare::compare(&cohort, &typed(&options), run));
}

fn large_ensemble() -> Saved {
    let cohort = simulate(json!({"people": 300, "region_count": 40}));
    api::fit(&cohort, &json!({"model": "afmdd", "epochs": 1, "ensemble": 50}), None).unwrap()
}

#[test]
fn predicting_and_explaining_stop_when_cancelled() {
    let model = large_ensemble();
    let cohort = many_people();
    let one_thread = json!({"threads": 1});
    assert_cancels("Predicting", |observer| api::predict(&model, &cohort, &one_thread, observer));
    // Without labels nothing follows the predictions, so it is they that must give up.
    let unlabelled = from_edges(&noise(cohort.size(), cohort.edge_count(), 1), json!({}));
    assert_gives_up("Predicting", |run| {
        study::predict::predict(&model, &unlabelled, &Default::default(), run)
    });

    assert_cancels("Explaining", |observer| api::explain(&model, &cohort, &Value::Null, observer));
    assert_gives_up("Explaining", |run| {
        study::predict::explain(&model, &cohort, &typed(&Value::Null), run)
    });
}

#[test]
fn a_stopped_run_resumes_from_its_checkpoint() {
    // Follows the fingerprint and the checksum in the line that holds the first permutation's
    // score.
    const FIRST_SCORE: &str = "[1,0.";
    const PERMUTATIONS: usize = 600;
    const FOLDS: usize = 5;

    let folder = Folder::new();
    let checkpoint = folder.path("saved");
    let cohort = simulate(json!({}));
    let long = json!({"permutations": PERMUTATIONS, "folds": FOLDS, "repeats": 1, "epochs": 30});
    let options = and(and(small("kdbrain"), long), json!({"device": "cpu", "scores_only": true}));
    let saving = and(options.clone(), json!({"checkpoint": checkpoint}));
    let slowly_saving = and(saving.clone(), json!({"threads": 1}));
    let mut until_saved = |_: &str, _: f64| {
        !std::fs::read_to_string(&checkpoint).is_ok_and(|saved| saved.contains(FIRST_SCORE))
    };
    let stopped = api::evaluate(&cohort, &slowly_saving, Some(&mut until_saved));
    assert_eq!(stopped.err().map(|fault| fault.kind), Some(Kind::Cancelled));
    let saved = folder.read("saved");
    assert!(saved.lines().count() < FOLDS * PERMUTATIONS, "the run went on to its end");

    // A kill may cut the last line short, and a disk change a digit.
    let whole = evaluate(&cohort, options);
    folder.write("saved", saved[..saved.len() - 3].replace(FIRST_SCORE, "[1,9."));
    assert!(evaluate(&cohort, saving.clone()).to_json() == whole.to_json());

    // What was saved is really used: a score that is changed with its checksum shows in the result.
    let fingerprint = &saved[1..=32];
    let entry = "[1,-1000]";
    let checksum: String =
        Sha256::digest(entry)[..8].iter().map(|byte| format!("{byte:02x}")).collect();
    folder.write("saved", format!("\n{fingerprint}{checksum}{entry}"));
    assert!(evaluate(&cohort, saving.clone()).values("permutation.null")[0] < -100.0);

    folder.write("saved", "my notes");
    assert_fault(api::evaluate(&cohort, &saving, None), &["is no checkpoint"]);
    assert_eq!(folder.read("saved"), "my notes");
}
