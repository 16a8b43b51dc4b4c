//! From the library's declarations of options to flags and help, and from flags back to options.

use bnkit::base::options::{Accepts, Declaration};
use bnkit::base::{Error, Kind, Result};
use clap::{Arg, ArgAction, ArgMatches};
use serde_json::{Map, Value};

/// The options of a run that have a flag of their own. All of a cohort's do; the rest take `--set`.
const FLAGGED: &[&str] = &[
    "model",
    "folds",
    "repeats",
    "permutations",
    "fold_by",
    "seed",
    THREADS,
    "device",
    "shard",
    "scores_only",
    "biclusters",
    "runs",
    "associate",
    "within",
    "replicate_by",
    "formula",
    "test",
    "threshold",
    "threshold_free",
    "encoder",
];
/// Both loading and running have this option, and one flag serves them.
pub const THREADS: &str = "threads";
const SET: &str = "set";
/// The headings under which help lists flags.
pub const COHORT: &str = "Cohort";
pub const RUN: &str = "Run";

pub fn has_flag(option: &Declaration) -> bool {
    FLAGGED.contains(&option.name.as_str())
}

pub fn flag(option: &Declaration, heading: &'static str) -> Arg {
    let help = match option.default_text().as_str() {
        "" | "false" => option.help.clone(),
        default => format!("{} [default: {default}]", option.help),
    };
    let flag = Arg::new(option.name.clone()).long(option.name.replace('_', "-"));
    let flag = flag.help(help).help_heading(heading);
    match &option.accepts {
        Accepts::Flag => flag.action(ArgAction::SetTrue),
        Accepts::Choice(choices) => flag.value_name(choices.join("|")),
        Accepts::Texts | Accepts::List(_) => flag.action(ArgAction::Append).value_name("VALUE"),
        Accepts::Whole { .. } | Accepts::Real { .. } | Accepts::Text | Accepts::Structure => {
            flag.allow_negative_numbers(true).value_name("VALUE")
        }
    }
}

pub fn set_flag() -> Arg {
    Arg::new(SET)
        .long(SET)
        .value_name("KEY=VALUE")
        .action(ArgAction::Append)
        .help("Any option by name; --help lists them")
        .help_heading(RUN)
}

/// A section of help on the options that have no flag; empty if all have one.
pub fn help_on_the_rest(title: &str, declared: &[&Declaration]) -> String {
    let mut entries = String::new();
    for option in declared.iter().filter(|option| !has_flag(option)) {
        entries += &format!("  {}={}", option.name, option.default_text());
        if option.reference != option.tuned {
            entries += &format!(" (reference: {})", option.reference_text());
        }
        entries += &format!("\n      {}; {}\n", option.help, option.accepts.describe());
    }
    if entries.is_empty() { entries } else { format!("{title}, for --set:\n{entries}\n") }
}

/// What the user gave, unchecked: for the declared options by flag, and anything by `--set`.
pub fn given(arguments: &ArgMatches, declared: &[&Declaration]) -> Result<Map<String, Value>> {
    let mut given = Map::new();
    for option in declared {
        if let Some(value) = flag_value(arguments, option) {
            given.insert(option.name.clone(), value);
        }
    }
    for setting in texts(arguments, SET).unwrap_or_default() {
        let (name, value) = setting.split_once('=').ok_or_else(|| {
            Error::new(Kind::Usage, format!("--set {setting}: write it as KEY=VALUE."))
        })?;
        given.insert(name.trim().replace('-', "_"), value.into());
    }
    Ok(given)
}

/// None if the flag was not given, or the command has no such flag.
fn flag_value(arguments: &ArgMatches, option: &Declaration) -> Option<Value> {
    match option.accepts {
        Accepts::Flag => {
            let is_set = *arguments.try_get_one::<bool>(&option.name).ok()??;
            is_set.then_some(true.into())
        }
        Accepts::Texts => Some(texts(arguments, &option.name)?.into()),
        _ => Some(texts(arguments, &option.name)?.join(",").into()),
    }
}

fn texts(arguments: &ArgMatches, name: &str) -> Option<Vec<String>> {
    Some(arguments.try_get_many::<String>(name).ok()??.cloned().collect())
}
