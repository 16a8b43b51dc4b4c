//! Whatever goes wrong, no input and no earlier output is lost.

use serde_json::json;

use crate::support::*;

const EVALUATE: &str = "evaluate data --participants people.csv --model linear";

#[test]
fn no_input_is_written_over_even_by_force() {
    let folder = Folder::new();
    folder.write("people.csv", "id,group\n");
    folder.write("data/1.txt", "1 2\n");
    for (command, out) in [("fit", "./people.csv"), ("evaluate", "data/"), ("compare", ".")] {
        let arguments = format!("{command} data --participants people.csv --force --out {out}");
        assert_exit(&folder.command(&arguments).output().unwrap(), 2, "the input");
    }
    assert_eq!(folder.read("people.csv"), "id,group\n");
}

#[cfg(unix)]
#[test]
fn nothing_that_was_read_is_replaced_through_any_interface() {
    let folder = Folder::study(20);
    folder.write("data/participants.tsv", folder.read("people.csv").replace(',', "\t"));
    folder.write("data/sub-01.dat", "a copy in another format");
    let priors = json!({"networks": ["DMN", "CEN", "SN"], "embeddings": [[1, 0], [0, 1], [1, 1]]});
    folder.write("priors.json", priors.to_string());
    std::os::unix::fs::symlink(folder.path("data"), folder.path("link")).unwrap();
    let inputs = ["data/sub-02.txt", "link/sub-03.txt", "data/sub-01.dat", "data/participants.tsv"];
    let contents = || inputs.map(|name| folder.read(name));
    let before = contents();

    let cohort = folder.load("data", json!({})).unwrap();
    let model = bnkit::api::fit(&cohort, &json!({"model": "linear"}), None).unwrap();
    for name in inputs {
        let output = folder.command(&format!("fit data --force --out {name}")).output().unwrap();
        assert_exit(&output, 2, "the input");
        let saved = bnkit::api::save_model(&model, &folder.path(name), &json!({"force": true}));
        assert_fault(saved, &["the input"]);
    }
    assert_eq!(contents(), before);
    let over_priors =
        "fit data --atlas none.csv --set priors=priors.json --force --out priors.json";
    let regions: String =
        (0..12).map(|n| format!("r{n},{}\n", ["DMN", "CEN", "SN"][n % 3])).collect();
    folder.write("none.csv", format!("name,network\n{regions}"));
    assert_exit(&folder.command(over_priors).output().unwrap(), 2, "the input");

    // A result's own table may be the next run's input.
    folder.run(&format!("{EVALUATE} --out o"));
    folder.write("o/subjects.tsv", folder.read("data/participants.tsv"));
    let cohort = folder.load("data", json!({"participants": folder.path("o/subjects.tsv")}));
    let result = evaluate(&cohort.unwrap(), json!({"model": "linear"}));
    let written =
        bnkit::api::write_result(&result, None, &folder.path("o"), &json!({"force": true}));
    assert_fault(written, &["the input", "subjects.tsv"]);
}

#[test]
fn a_users_file_is_never_taken_for_a_checkpoint() {
    let folder = Folder::study(20);
    folder.write("o.partial", "mine");
    folder.run(&format!("{EVALUATE} --out o"));
    assert_eq!(folder.read("o.partial"), "mine");
}

#[cfg(unix)]
#[test]
fn ctrl_c_during_a_write_leaves_nothing_behind() {
    use std::os::unix::process::ExitStatusExt;

    use rustix::process::{Pid, Signal, kill_process};

    let folder = Folder::study(20);
    folder.run(&format!("{EVALUATE} --out o"));
    let is_staging = || {
        let entries = folder.path("o").read_dir().unwrap().flatten();
        entries.into_iter().any(|entry| entry.path().is_dir())
    };
    // With the folder's lock held here, the writer waits once it has staged its files.
    let lock = std::fs::File::open(folder.path("o/.bnkit-files")).unwrap();
    lock.lock().unwrap();
    let line = format!("exec $BNKIT {EVALUATE} --seed 1 --out o --force");
    let mut writer = folder.shell(&line).spawn().unwrap();
    while !is_staging() {
        assert!(writer.try_wait().unwrap().is_none(), "it never wrote");
        std::thread::yield_now();
    }
    kill_process(Pid::from_child(&writer), Signal::INT).unwrap();
    lock.unlock().unwrap();
    assert_eq!(writer.wait().unwrap().signal(), Some(Signal::INT.as_raw()));
    assert!(!is_staging());
    assert_eq!(folder.result("o").number("options.seed"), 1.0);
}

#[test]
fn output_is_replaced_only_by_force_and_keeps_the_users_files() {
    let folder = Folder::study(20);
    folder.run(&format!("{EVALUATE} --permutations 19 --out o"));
    let before = folder.read("o/result.json");
    folder.write("o/notes.txt", "mine");

    folder.command(&format!("{EVALUATE} --out o")).assert().code(2);
    assert_eq!(folder.read("o/result.json"), before);
    assert!(folder.path("o/permutations.svg").exists());
    assert!(folder.result("o").has("permutation"));

    folder.run(&format!("{EVALUATE} --out o --force"));
    assert_eq!(folder.read("o/notes.txt"), "mine");
    assert!(!folder.path("o/permutations.svg").exists());
    assert!(!folder.result("o").has("permutation"));
}

#[cfg(unix)]
#[test]
fn a_full_disk_or_a_kill_during_a_write_loses_nothing() {
    let folder = Folder::study(20);
    folder.run(&format!("{EVALUATE} --out o"));
    folder.run("fit data --participants people.csv --out m");
    let contents = || {
        ["o/result.json", "o/report.html", "m"]
            .map(|name| std::fs::read(folder.path(name)).unwrap())
    };
    let before = contents();
    // Past the size limit a write fails as on a full disk if the signal is ignored.
    // Otherwise the signal kills the writer, which then has no exit status.
    for (trap, status) in [("trap '' XFSZ;", Some(1)), ("", None)] {
        for arguments in [
            &format!("{EVALUATE} --seed 1 --out o --force"),
            &format!("{EVALUATE} --out new"),
            "fit data --participants people.csv --seed 1 --out m --force",
        ] {
            let line = format!("{trap} ulimit -c 0 -f 8; exec $BNKIT {arguments}");
            let output = folder.shell(&line).output().unwrap();
            assert_eq!(output.status.code(), status, "{line}");
            assert!(contents() == before, "{line}");
            assert!(!folder.path("new").exists(), "{line}");
        }
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_read_only_folder_is_refused_before_the_work_and_never_written_to() {
    use std::fs::Permissions;
    use std::os::unix::fs::{MetadataExt, PermissionsExt};
    use std::os::unix::process::CommandExt;

    /// The user to be instead of root, who may write anywhere.
    const NOBODY: u32 = 65534;

    let folder = Folder::study(20);
    std::fs::copy(env!("CARGO_BIN_EXE_bnkit"), folder.path("bnkit")).unwrap();
    let is_root = folder.path("").metadata().unwrap().uid() == 0;
    let set_mode = |mode: u32| {
        for name in ["", "data"] {
            std::fs::set_permissions(folder.path(name), Permissions::from_mode(mode)).unwrap();
        }
    };
    let run = |line: &str| {
        let mut command = folder.shell(line);
        if is_root {
            command.uid(NOBODY);
        }
        command.output().unwrap()
    };
    set_mode(0o555);
    assert!(run("./bnkit inspect data").status.success());
    let refusal = run(&format!("./bnkit {EVALUATE} --permutations 1000000 --out o"));
    assert_exit(&refusal, 1, "Cannot write o:");

    // Where only the output folder can be written to, the checkpoint goes there, and lets the same
    // command start again.
    set_mode(0o755);
    std::fs::create_dir(folder.path("o")).unwrap();
    std::fs::set_permissions(folder.path("o"), Permissions::from_mode(0o777)).unwrap();
    set_mode(0o555);
    let until_saved = format!(
        "./bnkit {EVALUATE} --permutations 1000000 --out o & \
         until [ -s o/bnkit.partial ]; do kill -0 $! || exit 1; sleep 0.05; done; kill $!"
    );
    assert_exit(&run(&until_saved), 0, "");
    assert_exit(&run(&format!("./bnkit {EVALUATE} --out o")), 0, "");
    assert!(!folder.path("o/bnkit.partial").exists());
    set_mode(0o755);
}

#[cfg(unix)]
#[test]
fn of_two_runs_into_one_folder_one_wins_whole() {
    let folder = Folder::study(20);
    let start = |seed: u32| {
        let line = format!("$BNKIT {EVALUATE} --permutations 2000 --seed {seed} --out o");
        folder.shell(&line).spawn().unwrap()
    };
    let mut first = start(1);
    let mut second = start(2);
    let first_won = first.wait().unwrap().success();
    let second_won = second.wait().unwrap().success();
    assert_ne!(first_won, second_won);
    let seed = if first_won { 1 } else { 2 };
    assert_eq!(folder.result("o").number("options.seed"), f64::from(seed));
    assert!(folder.read("o/report.html").contains(&format!("seed = {seed};")));
}

#[test]
fn a_number_is_no_model() {
    let outcome = bnkit::api::evaluate(&simulate(json!({})), &json!({"model": 88888}), None);
    assert_fault(outcome, &["Unknown model '88888'"]);
}

#[test]
fn a_stack_with_no_usable_member_says_what_it_lacks() {
    let labels = ["ASD", "HC"].repeat(10);
    let matrices = from_edges(&noise(20, 10, 1), json!({"labels": labels}));
    let options = json!({"model": "stack", "members": ["linear:regional", "linear:regional"]});
    assert_fault(bnkit::api::evaluate(&matrices, &options, None), &["time series"]);
}
