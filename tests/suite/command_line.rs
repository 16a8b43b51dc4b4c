//! The `bnkit` program, as a user runs it.

use std::path::Path;

use bnkit::base::Node;
use ndarray::Array3;

use crate::support::*;

/// The arguments that name what `Folder::study` writes.

#[test]
fn the_demo_runs_every_model_and_says_that_it_is_simulated() {
    let folder = Folder::new();
    folder.run("demo");
    for model in ["", "afmdd", "linear", "stack"] {
        let result = folder.result(&format!("bnkit-demo/{model}"));
        assert!(result.flag("simulated"), "{model}");
        assert!(result.flag("above_chance"), "{model}");
    }
    let kdbrain = folder.result("bnkit-demo");
    assert!(kdbrain.number("baselines.linear.difference") > 0.05);
    assert_eq!(kdbrain.text("explanation.scales.0.scale"), "networks");
    assert!(kdbrain.number("explanation.pathways.0.q_value") < 0.05);
    assert!(folder.result("bnkit-demo/bicluster").flag("subtypes.distinct"));
    assert!(folder.read("bnkit-demo/report.html").contains("simulated"));
}

#[test]
fn fit_predict_explain_and_bicluster_work_together() {
    let folder = Folder::study(40);
    let inspection = folder.command(&format!("inspect {STUDY} --json")).assert().success();
    let info: Node = serde_json::from_slice(&inspection.get_output().stdout).unwrap();
    assert_eq!(info.items("subjects.ids").len(), 40);
    assert_eq!(info.number("site_counts.1.count"), 20.0);

    folder.run(&format!("fit {STUDY} --where site=A --model linear --out model.safetensors"));
    folder.run(&format!("predict model.safetensors {STUDY} --out scored"));
    let scored = folder.result("scored");
    assert_eq!(scored.number("scored"), 20.0);
    assert!(scored.number("metrics.auc") > 0.9);
    folder.run("predict model.safetensors data --out plain");
    assert_eq!(folder.result("plain").entry("predictions"), scored.entry("predictions"));
    folder.run(&format!("explain model.safetensors {STUDY} --out explained"));
    assert!(folder.read("explained/edges.tsv").starts_with("from\tto\tscore"));

    folder.run(&format!("bicluster {STUDY} --biclusters 1 --runs 3 --associate age --out found"));
    folder.run(&format!("predict found {STUDY} --out assigned"));
    assert_eq!(
        folder.result("assigned").entry("biclusters.subjects"),
        folder.result("found").entry("biclusters.subjects")
    );
    folder.run("match found found/model.safetensors --out matched");
    assert_eq!(folder.result("matched").number("matches.0.jaccard"), 1.0);

    folder.run(&format!("compare {STUDY} --permutations 99 --out compared"));
    assert_eq!(folder.result("compared").number("edges.significant_fwe"), 6.0);
    folder.run(&format!("connectivity {STUDY} --out fc.npy"));
    let matrices: Array3<f32> = ndarray_npy::read_npy(folder.path("fc.npy")).unwrap();
    assert_eq!(matrices.dim(), (40, 12, 12));
}

#[test]
fn exit_status_tells_bad_data_from_bad_usage() {
    let folder = Folder::study(12);
    for (arguments, status, words) in [
        ("evaluate nowhere --out o", 1, "nowhere"),
        ("evaluate data --out o", 1, "participants"),
        ("evaluate STUDY --label grup --out o", 1, "Did you mean 'group'"),
        ("evaluate STUDY --set epoch=3 --out o", 2, "Did you mean 'epochs'"),
        ("evaluate STUDY --model kdbrian --out o", 2, "Did you mean 'kdbrain'"),
        ("evaluate STUDY --folds 1 --out o", 2, "from 2"),
        ("evaluate STUDY --shard 0/2 --out o", 2, "I/N"),
        ("evaluate STUDY", 2, "--out"),
    ] {
        let output = folder.command(&arguments.replace("STUDY", STUDY)).output().unwrap();
        assert_exit(&output, status, words);
        assert!(!folder.path("o").exists(), "{arguments}");
    }
}

#[test]
fn without_an_adapter_gpu_is_a_clear_error_and_auto_takes_the_cpu() {
    let folder = Folder::study(12);
    let evaluate_on = |device: &str| {
        let arguments = format!(
            "evaluate {STUDY} --folds 2 --permutations 100 --set ensemble=2 --set epochs=1 \
             --device {device} --out {device}"
        );
        // OpenGL is not built in, so asking for it hides every adapter.
        folder.command(&arguments).env("WGPU_BACKEND", "gl").assert()
    };
    assert_exit(evaluate_on("gpu").get_output(), 1, "No GPU was found");
    evaluate_on("auto").success();
    assert_eq!(folder.result("auto").texts("devices"), ["cpu"]);
}

#[test]
fn slurm_scripts_quote_their_arguments_and_give_the_whole_result() {
    let folder = Folder::study(20);
    let arguments = format!("evaluate {STUDY} --model linear --permutations 30");
    folder.run(&format!("{arguments} --out whole"));
    let out = "it's $(touch x)";
    let mut slurm = folder.command(&format!("slurm --shards 3 -- {arguments}"));
    slurm.args(["--out", out]).assert().success();
    let run_script = |name: &str, task: usize| {
        assert_cmd::Command::new("sh")
            .arg(folder.path(&format!("{out}.slurm/{name}")))
            .env("SLURM_ARRAY_TASK_ID", task.to_string())
            .assert()
            .success();
    };
    // Slurm may start the tasks in any order, and one of them twice.
    for task in [2, 3, 1, 1] {
        run_script("array.sh", task);
    }
    run_script("merge.sh", 0);
    assert!(folder.read(&format!("{out}/result.json")) == folder.read("whole/result.json"));
    assert!(!folder.path("x").exists());
}

#[test]
fn slurm_passes_on_the_cpus_and_throttles_only_the_array() {
    let folder = Folder::study(20);
    let command = format!("-- evaluate {STUDY} --model linear --out");
    folder.run(&format!(
        "slurm --shards 50 --cpus 4 --sbatch=--array=1-50%10 --sbatch=--time=5 {command} o"
    ));
    assert!(folder.read("o.slurm/array.sh").contains(r#"--threads "${SLURM_CPUS_PER_TASK:-4}""#));
    let submit = folder.read("o.slurm/submit.sh");
    assert!(submit.contains("--array=1-50%10 --cpus-per-task=4 '--time=5' array.sh"), "{submit}");
    assert_eq!((submit.matches("--array").count(), submit.matches("--time=5").count()), (1, 2));

    let other_tasks =
        folder.command(&format!("slurm --shards 50 --sbatch=-a1-5 {command} p")).output();
    assert_exit(&other_tasks.unwrap(), 2, "--array=1-50%10");
    folder.run(&format!("slurm --shards 2 --cpus 4 {command} q --threads 2"));
    assert_eq!(folder.read("q.slurm/array.sh").matches("--threads").count(), 1);
}

fn read_tree(path: &Path) -> Node {
    serde_json::from_str(&std::fs::read_to_string(path).unwrap()).unwrap()
}

#[test]
fn embeddings_match_transformers_where_the_encoder_is_built_in() {
    let folder = Folder::new();
    let encoder = project("tests/cases/bert");
    let expected = read_tree(&encoder.join("expected.json"));
    folder.write("texts.txt", expected.texts("texts").join("\n"));
    let run = folder.command("embed texts.txt --out priors.json --encoder").arg(encoder).assert();
    if cfg!(feature = "text") {
        run.success();
        let priors = read_tree(&folder.path("priors.json"));
        assert_near(priors.values("embeddings"), expected.values("embeddings"), 1e-4);
    } else {
        assert_exit(run.get_output(), 2, "--features text");
    }
}
