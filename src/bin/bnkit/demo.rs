//! Every model on simulated people. KD-Brain's result lies at the top of the folder, and the
//! others' in folders below it.

use std::path::PathBuf;

use bnkit::api;
use bnkit::base::{NamedFile, Node, Result};
use bnkit::io::output;
use bnkit::models::{MODELS, bicluster, kdbrain, linear};
use clap::ArgMatches;
use serde_json::{Map, Value, json};

use crate::arguments::{FORCE, OUT, demo_options};
use crate::flags;
use crate::terminal::{say, show, with_progress};

/// So faint that the means of two networks show it clearly better than all edges together do.
const FAINT: f64 = 0.06;

pub fn run(arguments: &ArgMatches) -> Result<()> {
    let out = arguments.get_one::<PathBuf>(OUT).expect("it has a default");
    let force = arguments.get_flag(FORCE);
    output::check_folder(out, force)?;
    let given = flags::given(arguments, &demo_options())?;
    let mut files = Vec::new();

    let cohort = api::simulate(&merged(&given, json!({"planted": "pair", "effect": FAINT})), None)?;
    if let Some(planted) = cohort.record.assumptions.first() {
        say(&format!("{planted}\n"));
    }
    for model in MODELS {
        let mut options = merged(&given, evaluation_options(model.name));
        options["model"] = model.name.into();
        let result = with_progress(|observer| api::evaluate(&cohort, &options, observer))?;
        let is_main = model.name == kdbrain::MODEL.name;
        files.extend(present(&result, (!is_main).then_some(model.name))?);
    }

    let planted = json!({"planted": "subtypes", "effect": 1, "people": 240, "region_count": 53});
    let with_subtypes = api::simulate(&merged(&given, planted), None)?;
    let options = merged(&given, json!({"biclusters": 3, "associate": "score"}));
    let (result, _) = with_progress(|observer| api::bicluster(&with_subtypes, &options, observer))?;
    files.extend(present(&result, Some(bicluster::NAME))?);

    output::write_folder(out, force, &files)?;
    say(&format!(
        "Open {}; the other models' reports are in the folders beside it.",
        out.join("report.html").display()
    ));
    Ok(())
}

/// Enough to show each model's whole report, and few enough to take seconds.
fn evaluation_options(model: &str) -> Value {
    if model == kdbrain::MODEL.name {
        json!({"disorder": "asd", "permutations": 99, "repeats": 1})
    } else if model == linear::MODEL.name {
        json!({"permutations": 999})
    } else {
        json!({"repeats": 1})
    }
}

fn merged(given: &Map<String, Value>, more: Value) -> Value {
    let mut options = given.clone();
    if let Value::Object(more) = more {
        options.extend(more);
    }
    Value::Object(options)
}

/// Shows a result, and returns its files under their names in the demo's folder.
fn present(result: &Node, subfolder: Option<&str>) -> Result<Vec<NamedFile>> {
    show(result)?;
    say("");
    let mut files = api::result_files(result)?;
    if let Some(subfolder) = subfolder {
        for file in &mut files {
            file.name = format!("{subfolder}/{}", file.name);
        }
    }
    Ok(files)
}
