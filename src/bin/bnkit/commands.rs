//! What each kind of command does.

use std::path::{Path, PathBuf};

use bnkit::api::{self, Action, Embeddings};
use bnkit::base::{Error, Kind, Node, Result};
use bnkit::cohort::Cohort;
use bnkit::io::{self, inputs, mat, output};
use bnkit::models::kdbrain::PriorSet;
use bnkit::study::{Saved, is_free_for_checkpoint};
use ndarray_npy::WriteNpyExt;
use serde_json::{Value, json};

use crate::arguments::{DATA, JSON, MODEL_PAIR, OUT, SAVED, SHARDS, TEXTS};
use crate::interruptions::finish_with;
use crate::invocation::Invocation;
use crate::terminal::{say, show, show_warnings_first, with_progress};

pub fn run(call: &Invocation) -> Result<()> {
    call.check_output_is_apart()?;
    match call.command.action {
        Action::Study { call: study, splittable } => {
            output::check_folder(call.path(OUT), call.force())?;
            let (cohort, mut given) = load(call)?;
            let checkpoint = checkpoint_for(call.path(OUT))?;
            let keeps_own = splittable && given["checkpoint"].is_null();
            if keeps_own {
                given["checkpoint"] = checkpoint.to_str().into();
            }
            let (result, model) = with_progress(|observer| study(&cohort, &given, observer))?;
            write(call, &result, model.as_ref())?;
            if keeps_own && is_free_for_checkpoint(&checkpoint) {
                // There is none unless the run took a while.
                let _ = std::fs::remove_file(checkpoint);
            }
            Ok(())
        }
        Action::UseModel(apply) => {
            output::check_folder(call.path(OUT), call.force())?;
            let model = api::load_model(call.path(SAVED))?;
            let (cohort, given) = load(call)?;
            write(call, &with_progress(|observer| apply(&model, &cohort, &given, observer))?, None)
        }
        Action::Inspect => inspect(call),
        Action::Connectivity => connectivity(call),
        Action::Fit => fit(call),
        Action::Match => match_models(call),
        Action::Merge => merge(call),
        Action::Embed => embed(call),
    }
}

/// The cohort, and the options for the verb.
fn load(call: &Invocation) -> Result<(Cohort, Value)> {
    let given = call.options()?;
    let paths = call.paths(DATA);
    let cohort = with_progress(|observer| api::load(&paths, &given.for_loading, observer))?;
    // Only now are all inputs known, and the work is still to come.
    inputs::check_none_is_input(call.paths_if_any(OUT))?;
    Ok((cohort, given.for_the_verb))
}

/// `OUT.partial`, or a file in `OUT` if that exists, since nothing else may be writable then. A
/// number is added where a file of the user's has that name.
fn checkpoint_for(out: &Path) -> Result<PathBuf> {
    let absolute = std::path::absolute(out).map_err(Error::file("write", out))?;
    // Collecting the parts drops a closing slash.
    let mut stem: PathBuf = absolute.components().collect();
    if out.is_dir() {
        stem.push(output::CHECKPOINT_STEM);
    }
    let named = |attempt: usize| {
        let number = if attempt == 1 { String::new() } else { format!("-{attempt}") };
        let mut name = stem.clone().into_os_string();
        name.push(number + output::CHECKPOINT_ENDING);
        PathBuf::from(name)
    };
    Ok((1..).map(named).find(|path| is_free_for_checkpoint(path)).expect("a name is free"))
}

/// Shows a result and writes its folder.
fn write(call: &Invocation, result: &Node, model: Option<&Saved>) -> Result<()> {
    let folder = call.path(OUT);
    show(result)?;
    finish_with(|| api::write_result(result, model, folder, &json!({"force": call.force()})))?;
    let report = folder.join("report.html");
    let to_open = if report.exists() { &report } else { folder };
    say(&format!("Wrote {}", to_open.display()));
    Ok(())
}

fn inspect(call: &Invocation) -> Result<()> {
    let (cohort, _) = load(call)?;
    let inspection = api::inspect(&cohort);
    if call.arguments.get_flag(JSON) {
        say(&inspection.to_json());
        return Ok(());
    }
    show_warnings_first(&inspection)
}

fn connectivity(call: &Invocation) -> Result<()> {
    let out = call.path(OUT);
    let extension = io::extension(out);
    if extension != "npy" && extension != "mat" {
        return Err(Error::new(Kind::Usage, "--out must end in .npy or .mat."));
    }
    output::check_file(out, call.force())?;
    let (cohort, given) = load(call)?;
    let (header, matrices) =
        with_progress(|observer| api::connectivity(&cohort, &given, observer))?;
    finish_with(|| {
        output::write_file(out, call.force(), |file| match extension.as_str() {
            "npy" => matrices.write_npy(file).map_err(std::io::Error::other),
            _ => mat::write_array(file, &header, "fc", matrices.view().into_dyn()),
        })
    })?;
    show(&header)?;
    let (people, regions, _) = matrices.dim();
    say(&format!(
        "Wrote {people} x {regions} x {regions} to {}, people in the order of `bnkit inspect \
         --json`",
        out.display()
    ));
    Ok(())
}

fn fit(call: &Invocation) -> Result<()> {
    let out = call.path(OUT);
    output::check_file(out, call.force())?;
    let (cohort, given) = load(call)?;
    let model = with_progress(|observer| api::fit(&cohort, &given, observer))?;
    finish_with(|| api::save_model(&model, out, &json!({"force": call.force()})))?;
    show(&api::inspect(&cohort))?;
    let about = &model.about;
    say(&format!("Wrote {}: {} fitted on {} scans", out.display(), about.model, about.people));
    Ok(())
}

fn match_models(call: &Invocation) -> Result<()> {
    output::check_folder(call.path(OUT), call.force())?;
    let paths = call.paths(MODEL_PAIR);
    let first = api::load_model(&paths[0])?;
    let second = api::load_model(&paths[1])?;
    write(call, &api::match_biclusters(&first, &second)?, None)
}

fn merge(call: &Invocation) -> Result<()> {
    output::check_folder(call.path(OUT), call.force())?;
    let paths = call.paths(SHARDS);
    let shards: Vec<Node> =
        paths.iter().map(|path| api::read_result(path)).collect::<Result<_>>()?;
    write(call, &api::merge(&shards.iter().collect::<Vec<_>>())?, None)
}

/// Writes a priors file: the given one, or one of the given lines, with embeddings added.
fn embed(call: &Invocation) -> Result<()> {
    let out = call.path(OUT);
    output::check_file(out, call.force())?;
    let given = call.options()?.for_the_verb;
    let source = call.path(TEXTS);
    let mut priors = if io::extension(source) == "json" {
        api::read_json(source)?
    } else {
        let text = io::read_text(source)?;
        let lines: Vec<&str> =
            text.lines().map(str::trim).filter(|line| !line.is_empty()).collect();
        json!({"texts": lines})
    };
    let texts = PriorSet::parse(&priors)?.texts;
    let result = with_progress(|observer| api::embed(&texts, &given, observer))?;
    let Embeddings { encoder, embeddings, .. } = api::typed(&result)?;
    priors["encoder"] = encoder.into();
    priors["embeddings"] = json!(embeddings);
    finish_with(|| output::write_file(out, call.force(), |file| writeln!(file, "{priors}")))?;
    say(&format!("Wrote {} embeddings to {}", texts.len(), out.display()));
    Ok(())
}
