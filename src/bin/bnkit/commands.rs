//! What each command does.

use std::path::{Path, PathBuf};

use bnkit::api::{self, Verb};
use bnkit::base::{Error, Kind, Node, Result};
use bnkit::cohort::Cohort;
use bnkit::io::{self, mat, output};
use bnkit::models::{MODELS, bicluster};
use bnkit::study::Saved;
use clap::ArgMatches;
use ndarray_npy::WriteNpyExt;
use serde_json::{Value, json};

use crate::arguments::options;
use crate::terminal::{say, show, with_progress};

struct Invocation<'a>(&'a ArgMatches);

pub fn run(name: &str, matches: &ArgMatches) -> Result<()> {
    let call = Invocation(matches);
    crate::arguments::check_apart(matches)?;
    match name {
        "describe" => say(&api::describe().to_json()),
        "slurm" => crate::slurm::run(matches)?,
        "inspect" => call.inspect()?,
        "connectivity" => call.connectivity()?,
        "fit" => call.fit()?,
        "embed" => call.embed()?,
        _ => {
            output::check(call.path("out"), call.force(), true)?;
            return if name == "demo" { call.demo() } else { call.study(name) };
        }
    }
    Ok(())
}

impl Invocation<'_> {
    fn path(&self, name: &str) -> &Path {
        self.0.get_one::<PathBuf>(name).expect("a required argument")
    }

    fn paths(&self, name: &str) -> Vec<PathBuf> {
        self.0.get_many(name).into_iter().flatten().cloned().collect()
    }

    fn force(&self) -> bool {
        self.0.get_flag("force")
    }

    /// The cohort, and the options for the verb.
    fn load(&self, verb: Verb) -> Result<(Cohort, Value)> {
        let (loading, own) = options(self.0, verb, true)?;
        Ok((with_progress(|observer| api::load(&self.paths("data"), &loading, observer))?, own))
    }

    fn write(&self, result: &Node, model: Option<&Saved>, folder: &Path) -> Result<()> {
        show(result, false);
        api::write_result(result, model, folder, &json!({"force": self.force()}))?;
        let report = folder.join("report.html");
        say(&format!("Wrote {}", if report.exists() { &report } else { folder }.display()));
        Ok(())
    }

    fn inspect(&self) -> Result<()> {
        let info = api::inspect(&self.load(Verb::Predict)?.0);
        if self.0.get_flag("json") {
            say(&info.to_json())
        } else {
            show(&info, true)
        }
        Ok(())
    }

    fn connectivity(&self) -> Result<()> {
        let (out, kind) = (self.path("out"), io::split_name(self.path("out")).1);
        if kind != "npy" && kind != "mat" {
            return Err(Error::new(Kind::Usage, "--out must end in .npy or .mat."));
        }
        output::check(out, self.force(), false)?;
        let (cohort, given) = self.load(Verb::Connectivity)?;
        let (header, matrices) =
            with_progress(|observer| api::connectivity(&cohort, &given, observer))?;
        output::write_file(out, self.force(), |file| match kind.as_str() {
            "npy" => matrices.write_npy(file).map_err(std::io::Error::other),
            _ => mat::write_array(file, &header, "fc", matrices.view().into_dyn()),
        })?;
        show(&header, false);
        let (people, regions, _) = matrices.dim();
        say(&format!(
            "Wrote {people} x {regions} x {regions} to {}, people in the order of `bnkit inspect --json`",
            out.display()
        ));
        Ok(())
    }

    fn fit(&self) -> Result<()> {
        output::check(self.path("out"), self.force(), false)?;
        let (cohort, given) = self.load(Verb::Fit)?;
        let model = with_progress(|observer| api::fit(&cohort, &given, observer))?;
        api::save_model(&model, self.path("out"), &json!({"force": self.force()}))?;
        show(&api::inspect(&cohort), false);
        say(&format!(
            "Wrote {}: {} fitted on {} scans",
            self.path("out").display(),
            model.about.model,
            model.about.people
        ));
        Ok(())
    }

    fn embed(&self) -> Result<()> {
        output::check(self.path("out"), self.force(), false)?;
        let (source, (_, given)) = (self.path("texts"), options(self.0, Verb::Embed, false)?);
        let mut priors = match io::split_name(source).1.as_str() {
            "json" => api::read_json(source)?,
            _ => {
                json!({"texts": io::read_text(source)?.lines().map(str::trim).filter(|line| !line.is_empty()).collect::<Vec<_>>()})
            }
        };
        let texts = bnkit::models::kdbrain::PriorSet::parse(&priors)?.texts;
        let found = with_progress(|observer| api::embed(&texts, &given, observer))?;
        (priors["encoder"], priors["embeddings"]) =
            (found.text("encoder").into(), json!(found.find("embeddings")));
        output::write_file(self.path("out"), self.force(), |file| writeln!(file, "{priors}"))?;
        say(&format!("Wrote {} embeddings to {}", texts.len(), self.path("out").display()));
        Ok(())
    }

    /// The commands that end in a result's folder.
    fn study(&self, name: &str) -> Result<()> {
        let out = std::path::absolute(self.path("out"))
            .map_err(Error::file("write", self.path("out")))?;
        let mut checkpoint = out.components().as_path().as_os_str().to_owned();
        checkpoint.push(".partial");
        let resumable = |verb| {
            let (cohort, mut given) = self.load(verb)?;
            if given["checkpoint"].is_null() {
                given["checkpoint"] = checkpoint.to_str().into();
            }
            Ok((cohort, given))
        };
        let (result, model) = match name {
            "evaluate" => (
                resumable(Verb::Evaluate).and_then(|(cohort, given)| {
                    with_progress(|observer| api::evaluate(&cohort, &given, observer))
                })?,
                None,
            ),
            "bicluster" => resumable(Verb::Bicluster).and_then(|(cohort, given)| {
                with_progress(|observer| api::bicluster(&cohort, &given, observer))
            })?,
            "compare" => (
                self.load(Verb::Compare).and_then(|(cohort, given)| {
                    with_progress(|observer| api::compare(&cohort, &given, observer))
                })?,
                None,
            ),
            "merge" => {
                let shards: Vec<Node> = self
                    .paths("shards")
                    .iter()
                    .map(|path| api::read_result(path))
                    .collect::<Result<_>>()?;
                (api::merge(&shards.iter().collect::<Vec<_>>())?, None)
            }
            "match" => (
                api::match_biclusters(
                    &api::load_model(&self.paths("models")[0])?,
                    &api::load_model(&self.paths("models")[1])?,
                )?,
                None,
            ),
            _ => (self.use_model(name == "explain")?, None),
        };
        self.write(&result, model.as_ref(), self.path("out"))?;
        if matches!(name, "evaluate" | "bicluster") {
            // There is none unless the run took a while.
            let _ = std::fs::remove_file(checkpoint);
        }
        Ok(())
    }

    fn use_model(&self, explaining: bool) -> Result<Node> {
        let model = api::load_model(self.path("saved"))?;
        let verb = if explaining {
            Verb::Explain
        } else if model.about.model == bicluster::NAME {
            Verb::Associate
        } else {
            Verb::Predict
        };
        let (cohort, given) = self.load(verb)?;
        with_progress(|observer| if explaining { api::explain } else { api::predict }(&model, &cohort, &given, observer))
    }

    /// KD-Brain's result lies at the top of the folder, and the others' below it.
    fn demo(&self) -> Result<()> {
        let (out, (_, given)) = (self.path("out"), options(self.0, Verb::Simulate, false)?);
        let with = |more: Value| {
            Value::Object(
                [&given, &more]
                    .into_iter()
                    .filter_map(Value::as_object)
                    .flat_map(Clone::clone)
                    .collect(),
            )
        };
        let (cohort, mut files) = (api::simulate(&given, None)?, Vec::new());
        let mut keep = |folder: &str, result: &Node| {
            show(result, false);
            say("");
            let own = bnkit::report::files(result).map_err(Error::file("write", out))?;
            files.extend(own.into_iter().map(|(name, bytes)| (format!("{folder}{name}"), bytes)));
            Ok(())
        };
        for model in MODELS {
            let mut settings = with(match model.name {
                "kdbrain" => {
                    json!({"disorder": "asd", "ensemble": 2, "permutations": 39, "repeats": 1})
                }

                "linear" => json!({"permutations": 999}),
                _ => json!({"repeats": 1}),
            });
            settings["model"] = model.name.into();
            let folder =
                if model.name == "kdbrain" { String::new() } else { format!("{}/", model.name) };
            keep(&folder, &with_progress(|observer| api::evaluate(&cohort, &settings, observer))?)?;
        }
        let subtypes = api::simulate(
            &with(json!({"planted": "subtypes", "effect": 1, "people": 240, "region_count": 53})),
            None,
        )?;
        let settings = with(json!({"biclusters": 3, "associate": "score"}));
        keep(
            "bicluster/",
            &with_progress(|observer| api::bicluster(&subtypes, &settings, observer))?.0,
        )?;
        output::write_folder(out, self.force(), &files)?;
        say(&format!(
            "Open {}; the other models' reports are in the folders beside it.",
            out.join("report.html").display()
        ));
        Ok(())
    }
}
