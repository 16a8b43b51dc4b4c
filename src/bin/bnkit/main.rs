//! The command line: a thin door onto `bnkit::api`.

mod arguments;
mod commands;
mod slurm;
mod terminal;

use std::process::ExitCode;

use bnkit::base::Kind;

fn main() -> ExitCode {
    let matches = arguments::command().get_matches();
    let (name, matches) = matches.subcommand().expect("a subcommand is required");
    match commands::run(name, matches) {
        Ok(()) => ExitCode::SUCCESS,
        Err(fault) => {
            eprintln!("error: {}", terminal::printable(&fault.message));
            ExitCode::from(if fault.kind == Kind::Usage { 2 } else { 1 })
        }
    }
}
