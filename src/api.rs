//! Every call that users can make. Each takes one JSON object of options and perhaps an observer.

use std::path::{Path, PathBuf};

use ndarray::{Array3, Axis};
use serde_json::Value;

use crate::base::{
    Error, Node, Observer, Opt, Options, Result, Run, Type, bad_data, bad_usage, memory, old, olds,
    tree,
};
use crate::cohort::{self, Cohort, edges, simulate};
use crate::features::{self, Spec};
use crate::io::{self, Arrays, output};
use crate::models::{CommonOptions, MODELS, Model, Sources, bicluster};
use crate::report;
use crate::study::{self, DEVICE, SHARDS, Saved, THREADS, TOP};

const FORCE: Opt = Opt::new("force", Type::Flag, "false", "Replace existing output");
const MEMBER: Opt =
    Opt::new("member", Type::Int(1, 1000), "1", "The member of an ensemble to look inside");
const ENCODER: Opt = Opt::new(
    "encoder",
    Type::Text,
    "microsoft/BiomedNLP-BiomedBERT-base-uncased-abstract-fulltext",
    "A BERT model's name on the Hugging Face hub, or its folder",
);
/// A kind of call, as far as its options go.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Verb {
    Load,
    Cohort,
    Simulate,
    Connectivity,
    Evaluate,
    Fit,
    Predict,
    Explain,
    Forward,
    Bicluster,
    Associate,
    Compare,
    Embed,
    Write,
}

impl Verb {
    pub const ALL: [Verb; 14] = {
        use Verb::*;
        [
            Load,
            Cohort,
            Simulate,
            Connectivity,
            Evaluate,
            Fit,
            Predict,
            Explain,
            Forward,
            Bicluster,
            Associate,
            Compare,
            Embed,
            Write,
        ]
    };

    pub fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }

    /// Its options, without those of the model that it is asked to use.
    pub fn groups(self) -> Vec<&'static [Opt]> {
        let own: Vec<&[Opt]> = match self {
            Verb::Load => vec![old::<io::LoadOptions>()],
            Verb::Cohort => vec![old::<io::MemoryOptions>()],
            Verb::Simulate => vec![old::<simulate::SimulateOptions>()],
            Verb::Connectivity => vec![old::<features::FeatureOptions>()],
            Verb::Evaluate => vec![old::<CommonOptions>(), study::evaluate::OPTIONS, SHARDS],
            Verb::Fit => vec![old::<CommonOptions>(), &[DEVICE]],
            Verb::Predict => Vec::new(),
            Verb::Explain => vec![&[TOP]],
            Verb::Forward => vec![&[MEMBER]],
            Verb::Bicluster => [study::bicluster::groups(), vec![SHARDS]].concat(),
            Verb::Associate => vec![study::bicluster::ASSOCIATION],
            Verb::Compare => study::compare::groups(),
            Verb::Embed => vec![&[ENCODER]],
            Verb::Write => return vec![&[FORCE]],
        };
        [own, vec![&[THREADS]]].concat()
    }

    /// All its options, for these choices.
    pub fn groups_for(self, given: &Value) -> Result<Vec<&'static [Opt]>> {
        let of_model = if matches!(self, Verb::Evaluate | Verb::Fit) {
            olds(model_in(given)?.own_declarations())
        } else {
            &[]
        };
        Ok([&self.groups()[..], &[of_model]].concat())
    }

    pub fn parse(self, given: &Value) -> Result<Options> {
        Options::parse(&self.groups_for(given)?, given)
    }

    fn run<T: Send>(
        self,
        given: &Value,
        observer: Option<Observer>,
        work: impl FnOnce(Options, &Run) -> Result<T> + Send,
    ) -> Result<T> {
        let options = self.parse(given)?;
        Run::observed(options.int("threads"), observer, |run| work(options, run))
    }
}

fn model_in(given: &Value) -> Result<&'static Model> {
    let name = crate::base::options::scalar_text(&given["model"]);
    Model::named(name.as_deref().unwrap_or(MODELS[0].name))
}

/// Models, options with defaults and ranges, devices, atlases and citations.
pub fn describe() -> Node {
    let options =
        |groups: &[&[Opt]]| Node::list(groups.iter().copied().flatten().map(Opt::describe));
    let models = MODELS.iter().map(|model| tree! { "name": model.name, "citation": model.citation, "options": options(&[olds(model.own_declarations())]) });
    let biclusters = tree! { "name": bicluster::NAME, "citation": bicluster::CITATION, "options": options(&[old::<bicluster::BrainBicOptions>()]) };
    tree! {
        "version": env!("CARGO_PKG_VERSION"),
        "model_format": study::MODEL_FORMAT as usize,
        "result_format": cohort::RESULT_FORMAT,
        "models": Node::list(models.chain([biclusters])),
        "calls": Node::list(Verb::ALL.map(|verb| tree! { "name": verb.name(), "options": options(&verb.groups()) })),
        "atlases": Node::list(cohort::atlas::BUILT_IN.iter().copied()),
        "devices": Node::list(["cpu", "gpu", "auto"]),
        "processor": crate::engine::processor(),
        "text_encoder": cfg!(feature = "text"),
    }
}

pub fn load(paths: &[PathBuf], given: &Value, observer: Option<Observer>) -> Result<Cohort> {
    if paths.is_empty() {
        return Err(bad_usage!("There is no path to load. Give a folder or a file."));
    }
    Verb::Load.run(given, observer, |options, run| io::load(paths, options.settings().read()?, run))
}

pub fn from_memory(arrays: Arrays, given: &Value, observer: Option<Observer>) -> Result<Cohort> {
    let given = io::MemoryOptions::with_values_as_columns(given);
    Verb::Cohort.run(&given, observer, |options, run| {
        io::from_memory(arrays, options.settings().read()?, run)
    })
}

pub fn simulate(given: &Value, observer: Option<Observer>) -> Result<Cohort> {
    Verb::Simulate
        .run(given, observer, |options, run| simulate::simulate(&options.settings().read()?, run))
}

pub fn inspect(cohort: &Cohort) -> Node {
    report::with_summary(cohort.info())
}

/// People x regions x regions with a zero diagonal, for the people that [`inspect`] lists.
pub fn connectivity(
    cohort: &Cohort,
    given: &Value,
    observer: Option<Observer>,
) -> Result<(Node, Array3<f32>)> {
    Verb::Connectivity.run(given, observer, |options, run| {
        let (cohort, spec) = (
            cohort.labelled().unwrap_or_else(|_| cohort.clone()),
            Spec::single(&options.settings().read()?)?,
        );
        let regions = cohort.regions();
        memory::require(
            14.0 * cohort.size() as f64 * (regions * regions) as f64,
            "These matrices",
        )?;
        run.stage("Connecting");
        let (values, mut matrices) =
            (spec.fit(&cohort, run)?.values, Array3::zeros((cohort.size(), regions, regions)));
        run.consume(matrices.axis_iter_mut(Axis(0)), |person, mut out| {
            out.assign(&edges::to_matrix(
                regions,
                values.row(person).to_slice().expect("row-major"),
                0.0,
            ));
            Ok(())
        })?;
        Ok((
            cohort
                .header("connectivity", None)
                .with("options", options.only(&[old::<features::FeatureOptions>()])),
            matrices,
        ))
    })
}

/// Reads the files that options name, since models know no files.
fn with_files(model: &Model, options: Options, run: &Run) -> Result<Options> {
    struct Files<'a>(&'a Run);
    impl Sources for Files<'_> {
        fn read_json(&self, path: &Path) -> Result<Value> {
            read_json(path)
        }
        fn embed(&self, texts: &[String], encoder: Option<&str>) -> Result<ndarray::Array2<f32>> {
            io::text::embed(texts, encoder.unwrap_or(ENCODER.default), self.0)
        }
    }
    let resolved = model.recipe(&options.settings())?.resolve(options.settings(), &Files(run))?;
    Ok(resolved.iter().fold(options, |options, (name, value)| options.with(name, value.clone())))
}

pub fn read_json(path: &Path) -> Result<Value> {
    serde_json::from_str(&io::read_text(path)?)
        .map_err(|cause| bad_data!("{} is not valid JSON: {cause}.", path.display()))
}

pub fn evaluate(cohort: &Cohort, given: &Value, observer: Option<Observer>) -> Result<Node> {
    let model = model_in(given)?;
    Verb::Evaluate
        .run(given, observer, |options, run| {
            study::evaluate::evaluate(cohort, model, &with_files(model, options, run)?, run)
        })
        .map(report::with_summary)
}

pub fn fit(cohort: &Cohort, given: &Value, observer: Option<Observer>) -> Result<Saved> {
    let model = model_in(given)?;
    Verb::Fit.run(given, observer, |options, run| {
        study::predict::fit(cohort, model, &with_files(model, options, run)?, run)
    })
}

/// Predictions, or for a bicluster model assignments.
pub fn predict(
    model: &Saved,
    cohort: &Cohort,
    given: &Value,
    observer: Option<Observer>,
) -> Result<Node> {
    if model.about.model == bicluster::NAME {
        return assign(model, cohort, given, observer);
    }
    // Starting a thread to report from would take a third as long as one person does.
    let observer = observer.filter(|_| cohort.size() > 1);
    Verb::Predict
        .run(given, observer, |_, run| study::predict::predict(model, cohort, run))
        .map(report::with_summary)
}

pub fn explain(
    model: &Saved,
    cohort: &Cohort,
    given: &Value,
    observer: Option<Observer>,
) -> Result<Node> {
    Verb::Explain
        .run(given, observer, |options, run| study::predict::explain(model, cohort, &options, run))
        .map(report::with_summary)
}

/// The inside of a model, which must be of the named kind.
pub fn forward(
    kind: &str,
    model: &Saved,
    cohort: &Cohort,
    given: &Value,
    observer: Option<Observer>,
) -> Result<Node> {
    if model.about.model != kind {
        return Err(bad_usage!(
            "This is a {} model, not {kind}. Only kdbrain and afmdd have a forward pass, each its own.",
            model.about.model
        ));
    }
    Verb::Forward.run(given, observer, |options, run| {
        study::predict::forward(model, cohort, options.int("member") - 1, run)
    })
}

pub fn bicluster(
    cohort: &Cohort,
    given: &Value,
    observer: Option<Observer>,
) -> Result<(Node, Option<Saved>)> {
    let (result, model) = Verb::Bicluster
        .run(given, observer, |options, run| study::bicluster::fit(cohort, &options, run))?;
    Ok((report::with_summary(result), model))
}

pub fn assign(
    model: &Saved,
    cohort: &Cohort,
    given: &Value,
    observer: Option<Observer>,
) -> Result<Node> {
    Verb::Associate
        .run(given, observer, |options, run| study::bicluster::assign(model, cohort, &options, run))
        .map(report::with_summary)
}

pub fn associate(
    model: &Saved,
    cohort: &Cohort,
    given: &Value,
    observer: Option<Observer>,
) -> Result<Node> {
    Verb::Associate
        .run(given, observer, |options, run| {
            study::bicluster::associate(model, cohort, &options, run)
        })
        .map(report::with_summary)
}

pub fn match_biclusters(first: &Saved, second: &Saved) -> Result<Node> {
    study::bicluster::match_models(first, second).map(report::with_summary)
}

pub fn compare(cohort: &Cohort, given: &Value, observer: Option<Observer>) -> Result<Node> {
    Verb::Compare
        .run(given, observer, |options, run| study::compare::compare(cohort, &options, run))
        .map(report::with_summary)
}

pub fn merge(shards: &[&Node]) -> Result<Node> {
    study::merge(shards).map(report::with_summary)
}

/// One row for each text, with the encoder's name.
pub fn embed(texts: &[String], given: &Value, observer: Option<Observer>) -> Result<Node> {
    Verb::Embed.run(given, observer, |options, run| {
        let encoder = options.text("encoder").unwrap_or_default();
        Ok(tree! { "encoder": encoder, "texts": Node::list(texts), "embeddings": io::text::embed(texts, encoder, run)? })
    })
}

pub fn save_model(model: &Saved, path: &Path, given: &Value) -> Result<()> {
    output::write_file(path, Verb::Write.parse(given)?.flag("force"), |out| {
        out.write_all(&model.to_bytes())
    })
}

/// From a model file, or the output folder of a biclustering.
pub fn load_model(path: &Path) -> Result<Saved> {
    if path.is_dir() && !path.join(report::MODEL_FILE).exists() {
        return Err(bad_usage!(
            "{} holds no model. Only fit and bicluster save one; evaluate does not.",
            path.display()
        ));
    }
    let path = &if path.is_dir() { path.join(report::MODEL_FILE) } else { path.to_owned() };
    Saved::from_bytes(&io::read_bytes(path, 3.0)?).map_err(|error| error.at(path.display()))
}

/// Writes a result's folder: the tree, and unless it holds only scores the report and its parts.
pub fn write_result(
    result: &Node,
    model: Option<&Saved>,
    folder: &Path,
    given: &Value,
) -> Result<()> {
    let force = Verb::Write.parse(given)?.flag("force");
    let mut files = report::files(result).map_err(Error::file("write", folder))?;
    files.extend(model.map(|model| (report::MODEL_FILE.into(), model.to_bytes())));
    output::write_folder(folder, force, &files)
}

/// From a result's folder or its JSON file.
pub fn read_result(path: &Path) -> Result<Node> {
    let path = &if path.is_dir() { path.join(report::RESULT_FILE) } else { path.to_owned() };
    result_from_json(&io::read_text(path)?).map_err(|error| error.at(path.display()))
}

pub fn result_from_json(text: &str) -> Result<Node> {
    memory::require(60.0 * text.len() as f64, "This result")?;
    let result: Node = serde_json::from_str(text).map_err(|cause| {
        bad_data!("This is not a whole bnkit result ({cause}). Copy or compute it again.")
    })?;
    match result.number("format") {
        format if format > cohort::RESULT_FORMAT as f64 => {
            Err(bad_data!("The result has format {format}, from a later bnkit. Upgrade bnkit."))
        }
        format if format.is_nan() => Err(bad_data!("This JSON is not a bnkit result.")),
        _ => Ok(result),
    }
}
