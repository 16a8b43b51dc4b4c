//! The commands and their arguments.

use std::path::PathBuf;

use bnkit::api::{self, Action, LOAD, VERBS, Verb};
use bnkit::base::options::{Declarations, Options};
use bnkit::models::{CommonOptions, MODELS};
use clap::{Arg, ArgAction, Command, value_parser};

use crate::flags::{self, COHORT, RUN, THREADS, flag};

/// The commands that are not verbs of the library.
pub const DEMO: &str = "demo";
pub const SLURM: &str = "slurm";
pub const DESCRIBE: &str = "describe";

/// The names of the arguments that are paths.
pub const DATA: &str = "data";
pub const SAVED: &str = "saved";
pub const MODEL_PAIR: &str = "models";
pub const SHARDS: &str = "shards";
pub const TEXTS: &str = "texts";
pub const OUT: &str = "out";
/// The names of flags that are not options of the library.
pub const FORCE: &str = "force";
pub const JSON: &str = "json";

const REPORT_FOLDER: &str = "The folder for the result and its report";

pub fn program() -> Command {
    let verbs = VERBS.iter().filter_map(|verb| Some(of_verb(verb, verb.command.as_ref()?)));
    Command::new("bnkit")
        .version(env!("CARGO_PKG_VERSION"))
        .about(
            "Can patients be told from controls by their functional connectivity, and by which \
             connections?",
        )
        .subcommand_required(true)
        .arg_required_else_help(true)
        .subcommand(demo())
        .subcommands(verbs)
        .subcommand(slurm())
        .subcommand(Command::new(DESCRIBE).about("Print every model and option as JSON"))
}

fn of_verb(verb: &Verb, command: &api::Command) -> Command {
    let named = Command::new(verb.name).about(command.about);
    let with_arguments = match command.action {
        Action::Study { .. } => named.args(output(REPORT_FOLDER)).args(cohort()),
        Action::UseModel(_) => {
            let model = path(SAVED, "A model file, or the folder that bicluster wrote");
            named.arg(model.value_name("MODEL")).args(output(REPORT_FOLDER)).args(cohort())
        }
        Action::Inspect => named.arg(switch(JSON, "Print JSON")).args(cohort()),
        Action::Connectivity => named.args(output("A .npy or .mat file")).args(cohort()),
        Action::Fit => named.args(output("The model file")).args(cohort()),
        Action::Match => named
            .arg(path(MODEL_PAIR, "Two bicluster models or folders").num_args(2))
            .args(output("The folder for the result")),
        Action::Merge => {
            named.arg(path(SHARDS, "The shards' folders").num_args(1..)).args(output(REPORT_FOLDER))
        }
        Action::Embed => named
            .arg(path(TEXTS, "A priors file with texts, or a text file with one on each line"))
            .args(output("The priors file to write")),
    };
    with_options(with_arguments, command.declarations(), verb.takes_model)
}

/// Adds the flags of a run's options, `--set`, and the help on what that can set.
fn with_options(command: Command, declared: Declarations, takes_model: bool) -> Command {
    if declared.is_empty() {
        return command;
    }
    let mut help = flags::help_on_the_rest("More options", &declared);
    if takes_model {
        for model in MODELS {
            let title = format!("Options of {}", model.name);
            help += &flags::help_on_the_rest(&title, &model.own_declarations());
        }
    }
    let flagged = declared.iter().filter(|option| flags::has_flag(option));
    let (threads, others): (Vec<_>, Vec<_>) =
        flagged.map(|option| flag(option, RUN)).partition(|flag| flag.get_id() == THREADS);
    command.args(others).arg(flags::set_flag()).args(threads).after_long_help(help)
}

fn path(name: &'static str, help: &'static str) -> Arg {
    Arg::new(name)
        .value_name(name.to_uppercase())
        .help(help)
        .required(true)
        .value_parser(value_parser!(PathBuf))
}

fn switch(name: &'static str, help: &'static str) -> Arg {
    Arg::new(name).long(name).action(ArgAction::SetTrue).help(help)
}

fn output(help: &'static str) -> [Arg; 2] {
    [path(OUT, help).long(OUT), switch(FORCE, "Replace existing output")]
}

/// The data, and the flags that say how to read it.
fn cohort() -> Vec<Arg> {
    let data = path(DATA, "A folder or file of time series or matrices; several are pooled");
    let options = LOAD.declarations().into_iter().filter(|option| option.name != THREADS);
    [data.num_args(1..)].into_iter().chain(options.map(|option| flag(option, COHORT))).collect()
}

/// The seed and the threads, which the demo passes on to every call.
pub fn demo_options() -> Declarations {
    let mut declared = [CommonOptions::declarations(), LOAD.declarations()].concat();
    declared.retain(|option| option.name == "seed" || option.name == THREADS);
    declared
}

fn demo() -> Command {
    Command::new(DEMO)
        .about("Run every model on a simulated cohort, and write reports")
        .args(output("The folder for the reports"))
        .mut_arg(OUT, |out| out.required(false).default_value("bnkit-demo"))
        .args(demo_options().into_iter().map(|option| flag(option, RUN)))
}

fn slurm() -> Command {
    let shards = Arg::new("shards")
        .long("shards")
        .required(true)
        .value_name("N")
        .value_parser(value_parser!(u32).range(1..=100_000))
        .help("The number of array tasks");
    let cpus = Arg::new("cpus")
        .long("cpus")
        .value_name("N")
        .default_value("1")
        .value_parser(value_parser!(u32).range(1..=1024))
        .help("Cores for each task");
    let sbatch = Arg::new("sbatch")
        .long("sbatch")
        .value_name("ARGUMENT")
        .action(ArgAction::Append)
        .allow_hyphen_values(true)
        .help("Passed to sbatch for both jobs, such as --sbatch=--time=2:00:00");
    let submit = switch("submit", "Submit the jobs, and do not only write the scripts");
    let command = Arg::new("command")
        .value_name("COMMAND")
        .required(true)
        .num_args(1..)
        .last(true)
        .help("The command, with its --out, as you would run it whole");
    Command::new(SLURM)
        .about("Split an evaluate or bicluster command over a Slurm job array")
        .args([shards, cpus, sbatch, submit, command])
}
