//! What must not drift: the header, the ABI, the options page, the layers and stored files.
//! `BNKIT_UPDATE=1` rewrites the two generated files.

use std::path::Path;

use bnkit::api;
use serde_json::{Value, json};

use crate::support::*;

fn read(path: &str) -> String {
    std::fs::read_to_string(project(path)).unwrap().replace("\r\n", "\n")
}

fn assert_current(path: &str, text: &str) {
    if std::env::var_os("BNKIT_UPDATE").is_some() {
        std::fs::write(project(path), text).unwrap();
    }
    assert!(read(path) == text, "{path} is out of date; run the tests with BNKIT_UPDATE=1");
}

/// To C, the pointer wrappers of `src/ffi/boundary.rs` are plain pointers.
fn with_plain_pointers(mut source: String) -> String {
    for (wrapper, pointer) in [("In<", "*const "), ("Out<", "*mut "), ("Owned<", "*mut ")] {
        while let Some(start) = source.rfind(wrapper) {
            let end = start + source[start..].find('>').unwrap();
            source.replace_range(
                start..=end,
                &format!("{pointer}{}", &source[start + wrapper.len()..end]),
            );
        }
    }
    source
}

#[test]
fn the_header_is_what_cbindgen_generates() {
    let types = read("src/ffi/boundary.rs")
        .split("/// A pointer from the caller")
        .next()
        .unwrap()
        .to_owned();
    let functions = ["calls", "handles", "nodes"]
        .map(|name| with_plain_pointers(read(&format!("src/ffi/{name}.rs"))).replace("//!", "//"));
    let (folder, mut header) = (Folder::new(), Vec::new());
    let config = cbindgen::Config::from_file(project("include/cbindgen.toml")).unwrap();
    cbindgen::Builder::new()
        .with_config(config)
        .with_src(folder.write("ffi.rs", types + &functions.concat()))
        .generate()
        .unwrap()
        .write(&mut header);
    assert_current("include/bnkit.h", &String::from_utf8(header).unwrap());
}

/// Each declaration and constant of a header, without comments or layout.
fn declarations(header: &str) -> Vec<String> {
    let code: String = header
        .split("/*")
        .map(|part| part.split_once("*/").map_or(part, |(_, code)| code))
        .collect();
    let lines = code.lines().filter(|line| {
        !line.contains("__cplusplus")
            && !line.contains("extern \"C\"")
            && (!line.starts_with('#') || line.starts_with("#define BN_"))
    });
    let ended = lines.map(|line| {
        format!(
            "{line}{}",
            if !line.starts_with(' ') && line.ends_with(';')
                || line.ends_with(");") && !line.contains("(*")
                || line.starts_with('#')
            {
                "\n"
            } else {
                " "
            }
        )
    });
    ended
        .collect::<String>()
        .lines()
        .map(|line| line.split_whitespace().collect::<Vec<_>>().join(" "))
        .filter(|line| !line.is_empty())
        .collect()
}

#[test]
fn no_released_symbol_struct_or_constant_has_changed() {
    let (current, released) =
        (declarations(&read("include/bnkit.h")), read("tests/fixtures/abi-1.txt"));
    assert!(released.lines().count() > 60, "{}", current.join("\n"));
    released.lines().for_each(|line| {
        assert!(current.iter().any(|own| own == line), "changed or removed: {line}")
    });
}

#[test]
fn the_options_page_is_what_the_declarations_give() {
    let described = api::describe();
    let mut page = "# Options\n\nGenerated from the declarations in the source. On the command line, give an option by its flag or as\n`--set name=value`. Defaults are those of `preset=tuned`; where `preset=reference` differs, its value\nfollows in brackets. `evaluate` and `fit` also take the options of their model.\n".to_owned();
    let groups = [("calls", "Call"), ("models", "Model")]
        .into_iter()
        .flat_map(|(key, kind)| described.items(key).iter().map(move |group| (kind, group)));
    for (kind, group) in
        groups.filter(|(kind, group)| (*kind, group.text("name")) != ("Model", "bicluster"))
    {
        page += &format!("\n## {kind} `{}`\n\n", group.text("name"));
        let shared = |name: &str| {
            group.text("name") == "cohort"
                && described
                    .items("calls.0.options")
                    .iter()
                    .any(|option| option.text("name") == name)
        };
        if group.text("name") == "cohort" {
            page += "A cohort from memory takes the options of `load`, except `variable` and `pattern`, and these.\n\n";
        }
        page += "| Option | Default | Meaning | Values |\n|---|---|---|---|\n";
        for option in group.items("options").iter().filter(|option| !shared(option.text("name"))) {
            let [name, default, reference, help, accepts] =
                ["name", "default", "reference", "help", "accepts"]
                    .map(|key| option.text(key).replace('|', "\\|"));
            page += &format!(
                "| `{name}` | {default}{} | {help} | {accepts} |\n",
                if reference == default { String::new() } else { format!(" ({reference})") }
            );
        }
    }
    assert_current("docs/options.md", &page);
}

#[test]
fn each_folder_uses_only_those_below_it() {
    fn sources(path: &Path) -> String {
        match path.read_dir() {
            Ok(entries) => entries.map(|entry| sources(&entry.unwrap().path())).collect(),
            Err(_) => std::fs::read_to_string(path.with_extension("rs")).unwrap_or_default(),
        }
    }
    let lib = read("src/lib.rs");
    let layers: Vec<&str> = lib
        .lines()
        .filter_map(|line| line.trim_start_matches("pub ").strip_prefix("mod ")?.strip_suffix(';'))
        .collect();
    assert_eq!(layers.len(), 11);
    for (at, layer) in layers.iter().enumerate() {
        let code = sources(&project("src").join(layer));
        layers[..at].iter().for_each(|above| {
            assert!(!code.contains(&format!("crate::{above}")), "{layer} uses {above}")
        });
    }
}

/// `tests/fixtures/N` holds what a release with format N wrote, and is never changed.
#[test]
fn stored_models_and_results_open_whole() {
    let fixtures = project("tests/fixtures/1");
    let cohort = api::load(
        &[fixtures.join("cohort.mat")],
        &json!({"participants": fixtures.join("people.csv")}),
        None,
    )
    .unwrap();
    for name in ["linear", "kdbrain", "afmdd", "stack", "search", "bicluster"] {
        let model = api::load_model(&fixtures.join(format!("{name}.safetensors"))).unwrap();
        let (found, stored) = (
            api::predict(&model, &cohort, &Value::Null, None).unwrap(),
            api::read_result(&fixtures.join(format!("{name}.json"))).unwrap(),
        );
        let key =
            if name == "bicluster" { "biclusters.strength" } else { "predictions.probabilities" };
        assert_near(found.values(key), stored.values(key), 1e-5);
    }
    for name in ["evaluation", "biclusters", "comparison"] {
        let path = fixtures.join(format!("{name}.json"));
        let result = api::read_result(&path).unwrap();
        assert!(
            result.to_json() == std::fs::read_to_string(path).unwrap()
                && bnkit::report::files(&result).unwrap().len() > 6,
            "{name}"
        );
    }
}
