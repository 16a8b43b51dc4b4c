use crate::support::*;

const STUDY: &str = "data --participants people.csv";

#[test]
fn the_demo_runs_every_model_and_says_that_it_is_simulated() {
    let folder = Folder::new();
    folder.command("demo").assert().success();
    for model in ["", "afmdd", "linear", "stack"] {
        let result = folder.result(&format!("bnkit-demo/{model}"));
        assert!(result.flag("simulated") && result.flag("above_chance"), "{model}");
    }
    assert!(
        folder.result("bnkit-demo/bicluster").flag("subtypes.distinct")
            && folder.read("bnkit-demo/report.html").contains("simulated")
    );
}

#[test]
fn fit_predict_explain_and_bicluster_work_together() {
    let folder = Folder::study(40);
    let run = |arguments: &str| {
        folder
            .command(&arguments.replace("STUDY", STUDY))
            .assert()
            .success()
            .get_output()
            .stdout
            .clone()
    };
    let info: bnkit::base::Node = serde_json::from_slice(&run("inspect STUDY --json")).unwrap();
    assert_eq!((info.items("subjects.ids").len(), info.number("site_counts.1.count")), (40, 20.0));
    run("fit STUDY --where site=A --model linear --out model.safetensors");
    run("predict model.safetensors STUDY --out scored");
    assert!(
        folder.result("scored").number("scored") == 20.0
            && folder.result("scored").number("metrics.auc") > 0.9
    );
    run("predict model.safetensors data --out plain");
    assert_eq!(
        folder.result("plain").find("predictions"),
        folder.result("scored").find("predictions")
    );
    run("explain model.safetensors STUDY --out explained");
    assert!(folder.read("explained/edges.tsv").starts_with("from\tto\tscore"));
    run("bicluster STUDY --biclusters 1 --runs 3 --associate age --out found");
    run("predict found STUDY --out assigned");
    assert_eq!(
        folder.result("assigned").find("biclusters.subjects"),
        folder.result("found").find("biclusters.subjects")
    );
    run("match found found/model.safetensors --out matched");
    assert_eq!(folder.result("matched").number("matches.0.jaccard"), 1.0);
    run("compare STUDY --permutations 99 --out compared");
    assert_eq!(folder.result("compared").number("edges.significant_fwe"), 6.0);
    run("connectivity STUDY --out fc.npy");
    assert_eq!(
        ndarray_npy::read_npy::<_, ndarray::Array3<f32>>(folder.path("fc.npy")).unwrap().dim(),
        (40, 12, 12)
    );
}

#[test]
fn exit_status_tells_bad_data_from_bad_usage() {
    let folder = Folder::study(12);
    for (arguments, status, word) in [
        ("evaluate nowhere --out o", 1, "nowhere"),
        ("evaluate data --out o", 1, "participants"),
        ("evaluate STUDY --label grup --out o", 1, "Did you mean 'group'"),
        ("evaluate STUDY --set epoch=3 --out o", 2, "Did you mean 'epochs'"),
        ("evaluate STUDY --model kdbrian --out o", 2, "Did you mean 'kdbrain'"),
        ("evaluate STUDY --folds 1 --out o", 2, "from 2"),
        ("evaluate STUDY --shard 0/2 --out o", 2, "I/N"),
        ("evaluate STUDY", 2, "--out"),
    ] {
        let output = folder
            .command(&arguments.replace("STUDY", STUDY))
            .assert()
            .code(status)
            .get_output()
            .clone();
        assert!(
            String::from_utf8_lossy(&output.stderr).contains(word) && !folder.path("o").exists(),
            "{arguments}"
        );
    }
}

#[test]
fn without_an_adapter_gpu_is_a_clear_error_and_auto_takes_the_cpu() {
    let folder = Folder::study(12);
    let run = |device: &str| {
        folder.command(&format!("evaluate {STUDY} --folds 2 --permutations 100 --set ensemble=2 --set epochs=1 --device {device} --out {device}")).env("WGPU_BACKEND", "gl").assert()
    };
    assert!(
        String::from_utf8_lossy(&run("gpu").code(1).get_output().stderr)
            .contains("No GPU was found")
    );
    run("auto").success();
    assert_eq!(folder.result("auto").texts("devices"), ["cpu"]);
}

#[test]
fn slurm_scripts_quote_their_arguments_and_give_the_whole_result() {
    let folder = Folder::study(20);
    let arguments = format!("evaluate {STUDY} --model linear --permutations 30");
    folder.command(&format!("{arguments} --out whole")).assert().success();
    folder
        .command(&format!("slurm --shards 3 -- {arguments}"))
        .args(["--out", "it's $(touch x)"])
        .assert()
        .success();
    let script = |name: &str, task: usize| {
        assert_cmd::Command::new("sh")
            .arg(folder.path("it's $(touch x).slurm").join(name))
            .env("SLURM_ARRAY_TASK_ID", task.to_string())
            .assert()
            .success()
    };
    [2, 3, 1, 1].into_iter().for_each(|task| drop(script("array.sh", task)));
    script("merge.sh", 0);
    assert!(
        folder.read("it's $(touch x)/result.json") == folder.read("whole/result.json")
            && !folder.path("x").exists()
    );
}

#[test]
fn embeddings_match_transformers_where_the_encoder_is_built_in() {
    let (folder, encoder) = (Folder::new(), project("tests/cases/bert"));
    let expected =
        bnkit::base::Node::from(bnkit::api::read_json(&encoder.join("expected.json")).unwrap());
    folder.write("texts.txt", expected.texts("texts").join("\n"));
    let run = folder.command("embed texts.txt --out priors.json --encoder").arg(encoder).assert();
    if cfg!(feature = "text") {
        run.success();
        let found =
            bnkit::base::Node::from(bnkit::api::read_json(&folder.path("priors.json")).unwrap());
        assert_near(found.values("embeddings"), expected.values("embeddings"), 1e-4);
    } else {
        assert!(
            String::from_utf8_lossy(&run.code(2).get_output().stderr).contains("--features text")
        );
    }
}
