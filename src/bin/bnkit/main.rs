//! The command line: a thin door onto `bnkit::api`, built from its table of verbs.

mod arguments;
mod commands;
mod demo;
mod flags;
mod interruptions;
mod invocation;
mod slurm;
mod terminal;

use std::process::ExitCode;

use bnkit::api;
use bnkit::base::{Kind, Result};
use clap::ArgMatches;

use crate::invocation::Invocation;

fn main() -> ExitCode {
    match run(&arguments::program().get_matches()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {}", terminal::printable(&error.message));
            ExitCode::from(if error.kind == Kind::Usage { 2 } else { 1 })
        }
    }
}

fn run(matches: &ArgMatches) -> Result<()> {
    let (name, arguments) = matches.subcommand().expect("a subcommand is required");
    match name {
        arguments::DEMO => demo::run(arguments),
        arguments::SLURM => slurm::run(arguments),
        arguments::DESCRIBE => {
            terminal::say(&api::describe().to_json());
            Ok(())
        }
        verb => commands::run(&Invocation::new(verb, arguments).expect("a verb of the table")),
    }
}
