//! The commands and their flags, made from the library's declarations of its options.

use std::path::PathBuf;

use bnkit::api::Verb;
use bnkit::base::{Error, Kind, Opt, Options, Result, Type};
use bnkit::models::MODELS;
use clap::{Arg, ArgAction, ArgMatches, Command, value_parser};
use serde_json::Value;

/// The options of a run that have a flag of their own. All of a cohort's do; the rest take `--set`.
const FLAGGED: &[&str] = &[
    "model",
    "folds",
    "repeats",
    "permutations",
    "fold_by",
    "seed",
    "threads",
    "device",
    "shard",
    "scores_only",
    "biclusters",
    "runs",
    "associate",
    "within",
    "encoder",
];

fn flag(option: &Opt, heading: &'static str) -> Arg {
    let default = if ["", "false"].contains(&option.default) {
        String::new()
    } else {
        format!(" [default: {}]", option.default)
    };
    let flag = Arg::new(option.name)
        .long(option.name.replace('_', "-"))
        .help(format!("{}{default}", option.help))
        .help_heading(heading);
    match option.accepts {
        Type::Flag => flag.action(ArgAction::SetTrue),
        Type::Choice(choices) => flag.value_name(choices.join("|")),
        Type::Texts | Type::List(_) => flag.action(ArgAction::Append).value_name("VALUE"),
        _ => flag.allow_negative_numbers(true).value_name("VALUE"),
    }
}

fn settings(title: &str, groups: &[&[Opt]]) -> String {
    let line = |option: &Opt| {
        let reference = if option.reference == option.default {
            String::new()
        } else {
            format!(" (reference: {})", option.reference)
        };
        format!(
            "  {}={}{reference}\n      {}; {}\n",
            option.name,
            option.default,
            option.help,
            option.accepts.describe()
        )
    };
    let lines: String = groups
        .iter()
        .copied()
        .flatten()
        .filter(|option| !FLAGGED.contains(&option.name))
        .map(line)
        .collect();
    if lines.is_empty() { lines } else { format!("{title}, for --set:\n{lines}\n") }
}

fn path(name: &'static str, help: &'static str) -> Arg {
    Arg::new(name)
        .value_name(name.to_uppercase())
        .help(help)
        .required(true)
        .value_parser(value_parser!(PathBuf))
}

fn with_output(command: Command, help: &'static str) -> Command {
    command.arg(path("out", help).long("out")).arg(
        Arg::new("force").long("force").action(ArgAction::SetTrue).help("Replace existing output"),
    )
}

fn with_options(command: Command, verb: Verb) -> Command {
    let own = verb.groups();
    let flags = own
        .iter()
        .copied()
        .flatten()
        .filter(|option| FLAGGED.contains(&option.name) && option.name != "threads");
    let models = MODELS.iter().filter(|_| matches!(verb, Verb::Evaluate | Verb::Fit));
    let more: String = models
        .map(|model| {
            settings(
                &format!("Options of {}", model.name),
                &[bnkit::base::olds(model.own_declarations())],
            )
        })
        .collect();
    let set = Arg::new("set")
        .long("set")
        .value_name("KEY=VALUE")
        .action(ArgAction::Append)
        .help("Any option by name; --help lists them")
        .help_heading("Run");
    let command = command
        .args(flags.map(|option| flag(option, "Run")))
        .arg(set)
        .after_long_help(settings("More options", &own) + &more);
    command.arg(flag(&bnkit::study::THREADS, "Run"))
}

fn with_cohort(command: Command, verb: Verb) -> Command {
    let flags = Verb::Load
        .groups()
        .concat()
        .into_iter()
        .filter(|option| option.name != "threads")
        .map(|option| flag(&option, "Cohort"));
    with_options(
        command
            .arg(
                path("data", "A folder or file of time series or matrices; several are pooled")
                    .num_args(1..),
            )
            .args(flags),
        verb,
    )
}

pub fn command() -> Command {
    let named = |name: &'static str, about: &'static str| Command::new(name).about(about);
    let study = |name, about, verb| {
        with_cohort(
            with_output(named(name, about), "The folder for the result and its report"),
            verb,
        )
    };
    let using = |name, about, verb| {
        with_cohort(
            with_output(
                named(name, about).arg(
                    path("saved", "A model file, or the folder that bicluster wrote")
                        .value_name("MODEL"),
                ),
                "The folder for the result and its report",
            ),
            verb,
        )
    };
    let demo = with_output(
        named("demo", "Run every model on a simulated cohort, and write reports"),
        "The folder for the reports",
    );
    let json = Arg::new("json").long("json").action(ArgAction::SetTrue).help("Print JSON");
    Command::new("bnkit").version(env!("CARGO_PKG_VERSION")).about("Can patients be told from controls by their functional connectivity, and by which connections?").subcommand_required(true).arg_required_else_help(true).subcommands([
        demo.mut_arg("out", |out| out.required(false).default_value("bnkit-demo")).args([bnkit::base::old::<bnkit::models::CommonOptions>()[2], bnkit::study::THREADS].map(|option| flag(&option, "Run"))),
        with_cohort(named("inspect", "Show what was read, and what looks wrong").arg(json), Verb::Predict),
        with_cohort(with_output(named("connectivity", "Write people x regions x regions"), "A .npy or .mat file"), Verb::Connectivity),
        study("evaluate", "Cross-validate a model beside a baseline, with a permutation test if asked", Verb::Evaluate),
        with_cohort(with_output(named("fit", "Fit a model on everyone, and save it"), "The model file"), Verb::Fit),
        using("predict", "Use a saved model on other people, and score it if they have labels", Verb::Associate),
        using("explain", "Rank a saved model's edges and regions on labelled people that it has not seen", Verb::Explain),
        study("bicluster", "Find groups of people that share a pattern on some connections", Verb::Bicluster),
        with_output(named("match", "Pair the biclusters of two fits").arg(path("models", "Two bicluster models or folders").num_args(2)), "The folder for the result"),
        study("compare", "Demographics, and group differences for each edge and pair of networks", Verb::Compare),
        with_output(named("merge", "Put the shards of one run together").arg(path("shards", "The shards' folders").num_args(1..)), "The folder for the result and its report"),
        with_options(with_output(named("embed", "Embed texts for KD-Brain's semantic prior").arg(path("texts", "A priors file with texts, or a text file with one on each line")), "The priors file to write"), Verb::Embed),
        crate::slurm::command(),
        named("describe", "Print every model and option as JSON"),
    ])
}

/// Not even `--force` lets the output take the place of an input, or lie among its files.
pub fn check_apart(matches: &ArgMatches) -> Result<()> {
    let given = |name| matches.try_get_raw(name).ok().flatten().into_iter().flatten();
    let whole = |path| std::fs::canonicalize(path).ok();
    let Some(out) = given("out").find_map(whole) else { return Ok(()) };
    let inputs = ["data", "participants", "atlas", "saved", "models", "shards"];
    let mut inputs = inputs.into_iter().flat_map(given).filter_map(whole);
    match inputs.find(|input| *input == out || input.is_file() && input.parent() == Some(&out)) {
        Some(input) => Err(Error::new(
            Kind::Usage,
            format!(
                "--out would write over or beside the input {}. Choose another name.",
                input.display()
            ),
        )),
        None => Ok(()),
    }
}

/// The options given by flag or by `--set`, for loading the cohort and for the verb.
pub fn options(matches: &ArgMatches, verb: Verb, loads: bool) -> Result<(Value, Value)> {
    let (load, mut given) =
        (if loads { Verb::Load.groups() } else { Vec::new() }, serde_json::Map::new());
    for option in
        [load.concat(), verb.groups().concat(), Verb::Associate.groups().concat()].concat()
    {
        let texts = || {
            matches
                .try_get_many::<String>(option.name)
                .ok()
                .flatten()
                .map(|texts| texts.cloned().collect::<Vec<_>>())
        };
        let value = match option.accepts {
            Type::Flag => matches
                .try_get_one::<bool>(option.name)
                .ok()
                .flatten()
                .filter(|set| **set)
                .map(|_| true.into()),
            Type::Texts => texts().map(Value::from),
            _ => texts().map(|texts| texts.join(",").into()),
        };
        given.extend(value.map(|value| (option.name.to_owned(), value)));
    }
    for setting in matches.try_get_many::<String>("set").ok().flatten().into_iter().flatten() {
        let (key, value) = setting.split_once('=').ok_or_else(|| {
            Error::new(Kind::Usage, format!("--set {setting}: write it as KEY=VALUE."))
        })?;
        given.insert(key.trim().replace('-', "_"), value.into());
    }
    let given = Value::Object(given);
    let own = verb.groups_for(&given)?;
    Options::parse(&[&load[..], &own].concat(), &given)?;
    let part = |groups: &[&[Opt]]| {
        let declared = |(key, _): &(&String, &Value)| {
            groups.iter().copied().flatten().any(|option| option.name == *key)
        };
        Value::Object(
            given
                .as_object()
                .into_iter()
                .flatten()
                .filter(declared)
                .map(|(key, value)| (key.clone(), value.clone()))
                .collect(),
        )
    };
    Ok((part(&load), part(&own)))
}
