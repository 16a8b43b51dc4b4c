//! Whatever goes wrong, the host lives and no earlier output is lost.

use std::process::{Command, Stdio};
use std::time::Duration;

use bnkit::api;
use bnkit::base::{Key, Kind, Observer, Result};
use bnkit::io::archive::Archive;
use rand::RngExt;
use serde_json::{Value, json};

use crate::support::*;

const EVALUATE: &str = "evaluate data --participants people.csv --model linear";

/// Runs a shell line in the folder, in which `$BNKIT` is the command line.
fn shell(folder: &Folder, line: &str) -> Command {
    let mut command = Command::new("bash");
    command
        .args(["-c", line])
        .current_dir(folder.path(""))
        .env("BNKIT", env!("CARGO_BIN_EXE_bnkit"))
        .stdout(Stdio::null())
        .stderr(Stdio::piped());
    command
}

#[test]
fn no_input_is_written_over_even_by_force() {
    let folder = Folder::new();
    let table = folder.write("people.csv", "id,group\n");
    folder.write("data/1.txt", "1 2\n");
    for (command, out) in [("fit", "./people.csv"), ("evaluate", "data/"), ("compare", ".")] {
        let line = format!("{command} data --participants people.csv --force --out {out}");
        let run = folder.command(&line).assert().code(2);
        assert!(String::from_utf8_lossy(&run.get_output().stderr).contains("the input"));
    }
    assert_eq!(std::fs::read(table).unwrap(), b"id,group\n");
}

#[test]
fn output_is_replaced_only_by_force_and_keeps_the_users_files() {
    let folder = Folder::study(20);
    folder.command(&format!("{EVALUATE} --permutations 19 --out o")).assert().success();
    let (before, notes) = (folder.read("o/result.json"), folder.write("o/notes.txt", "mine"));
    folder.command(&format!("{EVALUATE} --out o")).assert().code(2);
    assert_eq!(folder.read("o/result.json"), before);
    folder.command(&format!("{EVALUATE} --out o --force")).assert().success();
    assert!(
        notes.exists()
            && !folder.path("o/permutations.svg").exists()
            && !folder.result("o").has("permutation")
    );
}

#[cfg(unix)]
#[test]
fn a_full_disk_or_a_kill_during_a_write_loses_nothing() {
    let folder = Folder::study(20);
    folder.command(&format!("{EVALUATE} --out o")).assert().success();
    folder.command("fit data --participants people.csv --out m").assert().success();
    let contents = || {
        ["o/result.json", "o/report.html", "m"]
            .map(|name| std::fs::read(folder.path(name)).unwrap())
    };
    let before = contents();
    // Past the size limit a write fails as on a full disk, or with the signal left alone kills the writer.
    for (trap, status) in [("trap '' XFSZ;", Some(1)), ("", None)] {
        for arguments in [
            &format!("{EVALUATE} --seed 1 --out o --force"),
            &format!("{EVALUATE} --out new"),
            "fit data --participants people.csv --seed 1 --out m --force",
        ] {
            assert_eq!(
                shell(&folder, &format!("{trap} ulimit -c 0 -f 8; exec $BNKIT {arguments}"))
                    .output()
                    .unwrap()
                    .status
                    .code(),
                status
            );
            assert!(contents() == before && !folder.path("new").exists());
        }
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_read_only_folder_is_refused_before_the_work_and_never_written_to() {
    use std::os::unix::{fs::PermissionsExt, process::CommandExt};
    let folder = Folder::study(20);
    std::fs::copy(env!("CARGO_BIN_EXE_bnkit"), folder.path("bnkit")).unwrap();
    let modes = |mode| {
        ["", "data"].map(|name| {
            std::fs::set_permissions(folder.path(name), std::fs::Permissions::from_mode(mode))
                .unwrap()
        })
    };
    modes(0o555);
    let run = |line: &str| {
        let mut command = shell(&folder, line);
        // Root may write anywhere.
        if std::os::unix::fs::MetadataExt::uid(&folder.path("").metadata().unwrap()) == 0 {
            command.uid(65534);
        }
        command.output().unwrap()
    };
    assert!(run("./bnkit inspect data").status.success());
    assert!(
        String::from_utf8_lossy(
            &run(&format!("./bnkit {EVALUATE} --permutations 1000000 --out o")).stderr
        )
        .contains("Cannot write o")
    );
    modes(0o755);
}

#[cfg(unix)]
#[test]
fn of_two_runs_into_one_folder_one_wins_whole() {
    let folder = Folder::study(20);
    let runs = [1, 2].map(|seed| {
        shell(&folder, &format!("$BNKIT {EVALUATE} --permutations 2000 --seed {seed} --out o"))
            .spawn()
            .unwrap()
    });
    let won = runs.map(|mut run| run.wait().unwrap().success());
    let seed = if won == [true, false] { 1 } else { 2 };
    assert!(
        won[0] != won[1]
            && folder.result("o").number("options.seed") == f64::from(seed)
            && folder.read("o/report.html").contains(&format!("seed = {seed};"))
    );
}

#[test]
fn a_stopped_run_resumes_from_its_checkpoint() {
    let (folder, cohort) = (Folder::new(), simulate(json!({})));
    let options = and(
        small("kdbrain"),
        json!({"permutations": 600, "epochs": 30, "device": "cpu", "scores_only": true, "repeats": 1}),
    );
    let (saving, path) =
        (and(options.clone(), json!({"checkpoint": folder.path("saved")})), folder.path("saved"));
    let mut until_saved = |_: &str, _| {
        !path.exists() && {
            std::thread::sleep(Duration::from_millis(10));
            true
        }
    };
    drop(api::evaluate(&cohort, &saving, Some(&mut until_saved)));
    // A kill may cut the last line short.
    let saved = folder.read("saved");
    folder.write("saved", &saved[..saved.len() - 3]);
    let whole = evaluate(&cohort, options).to_json();
    assert!(evaluate(&cohort, saving.clone()).to_json() == whole);
    // What was saved is really used: a changed score shows in the result.
    let line = saved.lines().find(|line| line.contains("[1,0.")).unwrap();
    folder.write("saved", format!("{}[1,-1000]", line.split('[').next().unwrap()));
    assert!(evaluate(&cohort, saving).values("permutation.null")[0] < -100.0);
}

#[test]
fn every_stage_can_be_cancelled() {
    let (folder, cohort) = (Folder::study(4), simulate(json!({"people": 300, "region_count": 40})));
    (0..20_000).for_each(|copy| {
        std::fs::hard_link(
            folder.path("data/sub-01.txt"),
            folder.path(&format!("data/copy-{copy}.txt")),
        )
        .unwrap()
    });
    let (long, model) = (
        json!({"epochs": 100_000}),
        api::fit(&cohort, &json!({"model": "afmdd", "epochs": 1, "ensemble": 50}), None).unwrap(),
    );
    let many = simulate(json!({"people": 1500, "region_count": 40, "seed": 1}));
    type Call<'a> = &'a dyn Fn(Option<Observer>) -> Result<()>;
    let stages: [(&str, Call); 8] = [
        ("Reading", &|observer| {
            api::load(&[folder.path("data")], &json!({"threads": 1}), observer).map(drop)
        }),
        ("Simulating", &|observer| {
            api::simulate(&json!({"people": 2000, "time_points": 20_000}), observer).map(drop)
        }),
        ("Evaluating", &|observer| api::evaluate(&cohort, &long, observer).map(drop)),
        ("Fitting", &|observer| api::fit(&cohort, &long, observer).map(drop)),
        ("Biclustering", &|observer| api::bicluster(&cohort, &long, observer).map(drop)),
        ("Comparing", &|observer| {
            api::compare(&many, &json!({"permutations": 1_000_000}), observer).map(drop)
        }),
        ("Predicting", &|observer| {
            api::predict(&model, &many, &json!({"threads": 1}), observer).map(drop)
        }),
        ("Explaining", &|observer| api::explain(&model, &many, &Value::Null, observer).map(drop)),
    ];
    for (stage, call) in stages {
        assert_eq!(
            call(Some(&mut |now: &str, _| now != stage)).map_err(|fault| fault.kind),
            Err(Kind::Cancelled),
            "{stage}"
        );
    }
}

#[test]
fn many_threads_share_a_cohort_and_a_model() {
    let cohort = simulate(json!({}));
    let model = api::fit(&cohort, &small("afmdd"), None).unwrap();
    let work = || {
        (
            api::predict(&model, &cohort, &Value::Null, None).unwrap().to_json(),
            evaluate(&cohort, and(small("afmdd"), json!({"folds": 2}))).to_json(),
        )
    };
    let expected = work();
    std::thread::scope(|scope| {
        (0..8).for_each(|_| drop(scope.spawn(|| assert!(work() == expected))))
    });
}

#[test]
fn a_job_too_large_for_memory_is_refused_with_its_size() {
    assert_fault(
        api::simulate(&json!({"people": 1_000_000, "region_count": 4000}), None),
        &["needs 32000", "GB"],
    );
}

#[cfg(target_os = "linux")]
#[test]
fn small_files_that_claim_huge_arrays_get_an_error_under_a_memory_cap() {
    let folder = Folder::new();
    let header = "{'descr': '<f8', 'fortran_order': False, 'shape': (100000, 900, 900), }";
    folder
        .write("huge.npy", [b"\x93NUMPY\x01\0v\0", format!("{header:117}\n").as_bytes()].concat());
    folder.write(
        "old.mat",
        [0_u32, 60_000, 60_000, 0, 2, 0x61]
            .into_iter()
            .flat_map(u32::to_le_bytes)
            .collect::<Vec<_>>(),
    );
    let mut bytes = Vec::new();
    bnkit::io::mat::write_array(
        &mut bytes,
        &map(Vec::new()),
        "fc",
        ndarray::Array2::<f32>::ones((4, 4)).view().into_dyn(),
    )
    .unwrap();
    [(160, 30_000_u32), (164, 30_000), (188, 3_600_000_000)]
        .into_iter()
        .for_each(|(at, value)| bytes[at..at + 4].copy_from_slice(&value.to_le_bytes()));
    folder.write("huge.mat", bytes);
    for name in ["huge.npy", "old.mat", "huge.mat"] {
        assert_eq!(
            shell(&folder, &format!("ulimit -v 2000000; exec $BNKIT inspect {name}"))
                .output()
                .unwrap()
                .status
                .code(),
            Some(1),
            "{name}"
        );
    }
}

#[test]
fn a_small_sparse_file_that_claims_millions_of_rows_is_refused() {
    let head = [6, 8, 5, 1, 5, 8, 100_000_000, 2, 0x1_0001, u32::from(b'a')];
    let (rows, starts, values) = ([5, 0], [5, 12, 0, 0, 0, 0], [9, 0]);
    let words = [&[14, 80][..], &head, &rows, &starts, &values].concat();
    let mut bytes = format!("{:124}\0\x01IM", "MATLAB 5.0 MAT-file").into_bytes();
    bytes.extend(words.into_iter().flat_map(u32::to_le_bytes));
    let folder = Folder::new();
    let fault = api::load(&[folder.write("sparse.mat", bytes)], &Value::Null, None).err().unwrap();
    assert!(fault.message.contains("100000000 x 2; the limit"), "{}", fault.message);
}

#[cfg(target_os = "linux")]
#[test]
fn under_any_memory_cap_a_job_finishes_or_is_refused() {
    let folder = Folder::new();
    let values = noise(120, bnkit::cohort::edges::count(300), 0).mapv(|z| (0.1 * z).tanh() as f32);
    ndarray_npy::write_npy(folder.path("edges.npy"), &values).unwrap();
    folder.write("people.csv", format!("group\n{}", "0\n1\n".repeat(60)));
    let job = "evaluate edges.npy --participants people.csv --by-position --folds 2 --repeats 1 --threads 2 \
        --set connectivity=pearson --set epochs=1 --set ensemble=2 --force --out out --model";
    for model in ["kdbrain", "afmdd"] {
        let codes = [300, 400, 500, 700, 2000].map(|megabytes| {
            let line = format!("ulimit -v {megabytes}000; exec $BNKIT {job} {model}");
            let done = shell(&folder, &line).output().unwrap();
            assert!(done.status.success() || String::from_utf8_lossy(&done.stderr).contains(" GB"));
            done.status.code()
        });
        assert!(codes[0] == Some(1) && codes[4] == Some(0), "{model}: {codes:?}");
    }
}

#[test]
fn a_number_is_no_model() {
    assert_fault(api::Verb::Evaluate.parse(&json!({"model": 88888})), &["Unknown model '88888'"]);
}

#[test]
fn damaged_files_never_panic() {
    let (folder, mut random) = (Folder::new(), Key(1).generator());
    let own = ["tests/fixtures/1/kdbrain.safetensors", "tests/cases/cases.npz"].map(project);
    let samples = [
        "matjl/v6/cell.mat",
        "matjl/v6/struct.mat",
        "matjl/v6/sparse.mat",
        "matjl/v7/cell.mat",
        "matjl/v7.3/struct.mat",
        "matjl/v7.3/cell.mat",
        "scipy/testmatrix_4.2c_SOL2.mat",
        "gift/fbirnp3_rest_mean_timecourses_ica_s_all_.nii",
    ];
    let mut refused = 0;
    for sample in
        own.into_iter().chain(samples.iter().filter_map(|name| shared(&format!("formats/{name}"))))
    {
        let original = std::fs::read(&sample).unwrap();
        for attempt in 0..150 {
            let mut bytes = original[..if attempt % 5 == 0 {
                random.random_range(1..original.len())
            } else {
                original.len()
            }]
                .to_vec();
            let reach = if attempt % 2 == 0 { bytes.len() } else { bytes.len().min(400) };
            (0..3).for_each(|_| bytes[random.random_range(0..reach)] = random.random());
            let path = folder.write(sample.file_name().unwrap().to_str().unwrap(), &bytes);
            let variables = Archive::open(&path).map(|mut archive| {
                archive
                    .entries
                    .clone()
                    .iter()
                    .map(|entry| archive.read(&entry.name))
                    .filter(Result::is_err)
                    .count()
            });
            refused += usize::from(variables.unwrap_or(1) > 0 && api::load_model(&path).is_err());
        }
    }
    assert!(refused > 150);
}
