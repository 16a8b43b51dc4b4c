//! What must not drift: the header, the ABI, the options page, the layers and stored files.
//! `BNKIT_UPDATE=1` rewrites the two generated files.

use std::path::Path;

use bnkit::api;
use bnkit::base::Node;
use serde_json::{Value, json};

use crate::support::*;

/// A file of the project, with Unix line ends.
fn read(path: &str) -> String {
    std::fs::read_to_string(project(path)).unwrap().replace("\r\n", "\n")
}

/// Asserts that a generated file holds this text.
fn assert_current(path: &str, text: &str) {
    if std::env::var_os("BNKIT_UPDATE").is_some() {
        std::fs::write(project(path), text).unwrap();
    }
    assert!(read(path) == text, "{path} is out of date; run the tests with BNKIT_UPDATE=1");
}

/// To C, the pointer wrappers of `src/ffi/pointers.rs` are plain pointers.
fn with_plain_pointers(mut source: String) -> String {
    for (wrapper, pointer) in [("In<", "*const "), ("Out<", "*mut "), ("Owned<", "*mut ")] {
        while let Some(start) = source.rfind(wrapper) {
            let end = start + source[start..].find('>').unwrap();
            let pointee = &source[start + wrapper.len()..end];
            source.replace_range(start..=end, &format!("{pointer}{pointee}"));
        }
    }
    source
}

/// The types and functions of `src/ffi`, as one file that cbindgen can read.
fn ffi_source() -> String {
    let mut source = read("src/ffi/types.rs");
    for name in ["calls", "errors", "handles", "nodes"] {
        let functions = with_plain_pointers(read(&format!("src/ffi/{name}.rs")));
        source += &functions.replace("//!", "//");
    }
    source
}

#[test]
fn the_header_is_what_cbindgen_generates() {
    let folder = Folder::new();
    let config = cbindgen::Config::from_file(project("include/cbindgen.toml")).unwrap();
    let mut header = Vec::new();
    cbindgen::Builder::new()
        .with_config(config)
        .with_src(folder.write("ffi.rs", ffi_source()))
        .generate()
        .unwrap()
        .write(&mut header);
    assert_current("include/bnkit.h", &String::from_utf8(header).unwrap());
}

fn without_comments(header: &str) -> String {
    header.split("/*").map(|part| part.split_once("*/").map_or(part, |(_, code)| code)).collect()
}

/// Whether a line is an include, a guard or the wrapping for C++.
fn is_scaffolding(line: &str) -> bool {
    let is_directive = line.starts_with('#') && !line.starts_with("#define BN_");
    is_directive || line.contains("__cplusplus") || line.contains("extern \"C\"")
}

/// A struct's fields are indented and end nothing, not even one that points to a function.
fn ends_declaration(line: &str) -> bool {
    let ends_at_top_level = !line.starts_with(' ') && line.ends_with(';');
    let ends_function = line.ends_with(");") && !line.contains("(*");
    ends_at_top_level || ends_function || line.starts_with('#')
}

/// Each declaration and constant of a header, without comments or layout.
fn declarations(header: &str) -> Vec<String> {
    let code = without_comments(header);
    let mut declarations = Vec::new();
    let mut words = Vec::new();
    for line in code.lines().filter(|line| !is_scaffolding(line)) {
        words.extend(line.split_whitespace());
        if ends_declaration(line) {
            declarations.push(words.join(" "));
            words.clear();
        }
    }
    declarations
}

#[test]
fn no_released_symbol_struct_or_constant_has_changed() {
    let current = declarations(&read("include/bnkit.h"));
    let released = read("tests/fixtures/abi-1.txt");
    assert!(released.lines().count() > 60, "{}", current.join("\n"));
    for line in released.lines() {
        let is_kept = current.iter().any(|declaration| declaration == line);
        assert!(is_kept, "changed or removed: {line}");
    }
}

const OPTIONS_INTRODUCTION: &str = "# Options\n\n\
    Generated from the declarations in the source. On the command line, give an option by its \
    flag or as\n`--set name=value`. Defaults are those of `preset=tuned`; where \
    `preset=reference` differs, its value\nfollows in brackets. `evaluate` and `fit` also take \
    the options of their model.\n";

const COHORT_INTRODUCTION: &str = "A cohort from memory takes the options of `load`, except \
    `variable` and `pattern`, and these.\n\n";

/// A Markdown table with a row for each option.
fn options_table<'a>(options: impl IntoIterator<Item = &'a Node>) -> String {
    let mut table = "| Option | Default | Meaning | Values |\n|---|---|---|---|\n".to_owned();
    for option in options {
        let cell = |key: &str| option.text(key).replace('|', "\\|");
        let mut default = cell("default");
        if cell("reference") != default {
            default += &format!(" ({})", cell("reference"));
        }
        let cells = [format!("`{}`", cell("name")), default, cell("help"), cell("accepts")];
        table += &format!("| {} |\n", cells.join(" | "));
    }
    table
}

#[test]
fn the_options_page_is_what_the_declarations_give() {
    let described = api::describe();
    let load_options: Vec<&str> =
        described.items("calls.0.options").iter().map(|option| option.text("name")).collect();
    let mut page = OPTIONS_INTRODUCTION.to_owned();
    for call in described.items("calls") {
        page += &format!("\n## Call `{}`\n\n", call.text("name"));
        let mut options: Vec<&Node> = call.items("options").iter().collect();
        if call.text("name") == "cohort" {
            page += COHORT_INTRODUCTION;
            options.retain(|option| !load_options.contains(&option.text("name")));
        }
        page += &options_table(options);
    }
    // The options of the bicluster model stand under the call of that name.
    for model in described.items("models").iter().filter(|model| model.text("name") != "bicluster")
    {
        page += &format!("\n## Model `{}`\n\n", model.text("name"));
        page += &options_table(model.items("options"));
    }
    assert_current("docs/options.md", &page);
}

/// All the Rust of a module, be it a folder or one file.
fn sources(path: &Path) -> String {
    match path.read_dir() {
        Ok(entries) => entries.map(|entry| sources(&entry.unwrap().path())).collect(),
        Err(_) if path.extension().is_some_and(|extension| extension != "rs") => String::new(),
        Err(_) => std::fs::read_to_string(path.with_extension("rs")).unwrap(),
    }
}

#[test]
fn each_folder_uses_only_those_below_it() {
    let lib = read("src/lib.rs");
    let layers: Vec<&str> = lib
        .lines()
        .filter_map(|line| line.trim_start_matches("pub ").strip_prefix("mod ")?.strip_suffix(';'))
        .collect();
    assert_eq!(layers.len(), 12);
    for (depth, layer) in layers.iter().enumerate() {
        let code = sources(&project("src").join(layer));
        for above in &layers[..depth] {
            assert!(!code.contains(&format!("crate::{above}")), "{layer} uses {above}");
        }
    }
}

/// `tests/fixtures/N` holds what a release with format N wrote, and is never changed.
#[test]
fn stored_models_and_results_open_whole() {
    let fixtures = project("tests/fixtures/1");
    let options = json!({"participants": fixtures.join("people.csv")});
    let cohort = api::load(&[fixtures.join("cohort.mat")], &options, None).unwrap();
    for name in ["linear", "kdbrain", "afmdd", "stack", "search", "bicluster"] {
        let model = api::load_model(&fixtures.join(format!("{name}.safetensors"))).unwrap();
        let predicted = api::predict(&model, &cohort, &Value::Null, None).unwrap();
        let stored = api::read_result(&fixtures.join(format!("{name}.json"))).unwrap();
        let key =
            if name == "bicluster" { "biclusters.strength" } else { "predictions.probabilities" };
        assert_near(predicted.values(key), stored.values(key), 1e-5);
    }
    for name in ["evaluation", "biclusters", "comparison"] {
        let path = fixtures.join(format!("{name}.json"));
        let result = api::read_result(&path).unwrap();
        assert!(result.to_json() == std::fs::read_to_string(path).unwrap(), "{name}");
        assert!(api::result_files(&result).unwrap().len() > 6, "{name}");
    }
}

#[test]
fn models_of_format_2_keep_their_thresholds_splines_and_verdicts() {
    let options = json!({"participants": project("tests/fixtures/1/people.csv")});
    let cohort = api::load(&[project("tests/fixtures/1/cohort.mat")], &options, None).unwrap();
    for (name, keys) in [
        ("linear", ["predictions.probabilities", "predictions.thresholds"]),
        ("bicluster", ["biclusters.strength", "unstable"]),
    ] {
        let path = |extension: &str| project(&format!("tests/fixtures/2/{name}.{extension}"));
        let model = api::load_model(&path("safetensors")).unwrap();
        let predicted = api::predict(&model, &cohort, &Value::Null, None).unwrap();
        let stored = api::read_result(&path("json")).unwrap();
        for key in keys {
            assert_near(predicted.values(key), stored.values(key), 1e-5);
        }
    }
}

#[test]
fn models_on_scales_predict_as_they_did() {
    let options = json!({"participants": project("tests/fixtures/1/people.csv")});
    let cohort = api::load(&[project("tests/fixtures/1/cohort.mat")], &options, None).unwrap();
    for name in ["kdbrain", "afmdd", "stack"] {
        let path = |extension: &str| project(&format!("tests/fixtures/2/{name}.{extension}"));
        let model = api::load_model(&path("safetensors")).unwrap();
        let predicted = api::predict(&model, &cohort, &Value::Null, None).unwrap();
        let stored = api::read_result(&path("json")).unwrap();
        let key = "predictions.probabilities";
        assert_near(predicted.values(key), stored.values(key), 1e-5);
    }
}

#[test]
fn shards_of_the_first_release_still_merge() {
    let stored = |name: &str| {
        api::read_result(&project(&format!("tests/fixtures/1-shards/{name}.json"))).unwrap()
    };
    let merged = api::merge(&[&stored("1"), &stored("2")]).unwrap();
    let expected = stored("merged");
    for key in ["metrics.auc", "metrics.accuracy", "permutation.p_value", "confounds.added_r"] {
        assert_near(&[merged.number(key)], &[expected.number(key)], 1e-12);
    }
    assert_says(&merged, "warnings", "stratified by site");
}
