//! Writes, and can submit, a Slurm job array with a merge job that waits for it.

use std::path::{Path, PathBuf};

use bnkit::api::Verb;
use bnkit::base::{Error, Kind, Result};
use bnkit::io::output;
use clap::{Arg, ArgAction, ArgMatches, Command, value_parser};

use crate::terminal::say;

pub fn command() -> Command {
    Command::new("slurm")
        .about("Split an evaluate or bicluster command over a Slurm job array")
        .args([
            Arg::new("shards")
                .long("shards")
                .required(true)
                .value_name("N")
                .value_parser(value_parser!(u32).range(1..=100_000))
                .help("The number of array tasks"),
            Arg::new("cpus")
                .long("cpus")
                .value_name("N")
                .default_value("1")
                .value_parser(value_parser!(u32).range(1..=1024))
                .help("Cores for each task"),
            Arg::new("sbatch")
                .long("sbatch")
                .value_name("ARGUMENT")
                .action(ArgAction::Append)
                .allow_hyphen_values(true)
                .help("Passed to sbatch for both jobs, such as --sbatch=--time=2:00:00"),
            Arg::new("submit")
                .long("submit")
                .action(ArgAction::SetTrue)
                .help("Submit the jobs, and do not only write the scripts"),
            Arg::new("command")
                .value_name("COMMAND")
                .required(true)
                .num_args(1..)
                .last(true)
                .help("The command, with its --out, as you would run it whole"),
        ])
}

/// One word to the shell, whatever it holds.
fn quoted(word: impl AsRef<std::ffi::OsStr>) -> String {
    format!("'{}'", word.as_ref().to_string_lossy().replace('\'', r"'\''"))
}

fn usage(message: impl Into<String>) -> Error {
    Error::new(Kind::Usage, message)
}

pub fn run(matches: &ArgMatches) -> Result<()> {
    let words: Vec<&str> =
        matches.get_many::<String>("command").into_iter().flatten().map(String::as_str).collect();
    let parsed = crate::arguments::command()
        .try_get_matches_from(["bnkit"].iter().chain(&words))
        .map_err(|fault| usage(fault.to_string()))?;
    let (verb, inner) = match parsed.subcommand() {
        Some(("evaluate", inner)) if !inner.contains_id("shard") => (Verb::Evaluate, inner),
        Some(("bicluster", inner)) if !inner.contains_id("shard") => (Verb::Bicluster, inner),
        _ => {
            return Err(usage(
                "Only evaluate and bicluster can be split; give the command without --shard.",
            ));
        }
    };
    // A fault in the data is better met now than after a wait in the queue.
    crate::arguments::check_apart(inner)?;
    let paths: Vec<PathBuf> = inner.get_many("data").into_iter().flatten().cloned().collect();
    let cohort = bnkit::api::load(&paths, &crate::arguments::options(inner, verb, true)?.0, None)?;
    if verb == Verb::Evaluate {
        cohort.labelled()?.outcome()?;
    }
    let (given, force) =
        (inner.get_one::<PathBuf>("out").expect("a required argument"), inner.get_flag("force"));
    output::check(given, force, true)?;
    let (here, program) = std::env::current_dir()
        .and_then(|here| Ok((here, std::env::current_exe()?)))
        .map_err(Error::file("find", Path::new(".")))?;
    let out = here.join(given).components().collect::<PathBuf>();
    let folder = PathBuf::from(format!("{}.slurm", out.display()));
    if folder.exists() {
        let shown = folder.display();
        return Err(usage(format!(
            "{shown} exists already. Run sh {shown}/submit.sh to finish that run, or delete the folder to start another."
        )));
    }
    let is_out = |at: usize| {
        words[at] == "--out"
            || words[at].starts_with("--out=")
            || at > 0 && words[at - 1] == "--out"
    };
    let arguments: Vec<String> =
        (0..words.len()).filter(|&at| !is_out(at)).map(|at| quoted(words[at])).collect();
    let [count, cpus] = ["shards", "cpus"]
        .map(|name| *matches.get_one::<u32>(name).expect("required, or with a default"));
    let extra: String = matches
        .get_many::<String>("sbatch")
        .into_iter()
        .flatten()
        .map(|word| format!(" {}", quoted(word)))
        .collect();
    let (start, program, place) = ("#!/bin/sh\nset -eu\n", quoted(program), quoted(&folder));
    let array = format!(
        "{start}cd {}\nshard={place}/shard-\"$SLURM_ARRAY_TASK_ID\"\n[ -e \"$shard/result.json\" ] && exit 0\nexec {program} {} --shard \"$SLURM_ARRAY_TASK_ID/{count}\" --out \"$shard\"\n",
        quoted(&here),
        arguments.join(" "),
    );
    let merge = format!(
        "{start}exec {program} merge {place}/shard-*/ --out {}{}\n",
        quoted(&out),
        if force { " --force" } else { "" }
    );
    let submit = format!(
        "{start}# Run this again after a failure: finished shards are skipped, and killed ones resume.\ncd {place}\n\
         array=$(sbatch --parsable --job-name=bnkit --array=1-{count} --cpus-per-task={cpus}{extra} array.sh)\n\
         sbatch --job-name=bnkit-merge --dependency=afterok:\"${{array%%;*}}\" --kill-on-invalid-dep=yes{extra} merge.sh\n"
    );
    let files = [("array.sh", array), ("merge.sh", merge), ("submit.sh", submit)]
        .map(|(name, text)| (name.to_owned(), text.into_bytes()));
    output::write_folder(&folder, false, &files)?;
    let script = folder.join("submit.sh");
    if !matches.get_flag("submit") {
        say(&format!("Submit the jobs with: sh {}", quoted(&script)));
        return Ok(());
    }
    match std::process::Command::new("sh")
        .arg(&script)
        .status()
        .map_err(Error::file("run", &script))?
        .success()
    {
        true => Ok(()),
        false => Err(Error::new(
            Kind::File,
            format!(
                "Slurm did not take the jobs. Mend what it says above, and run: sh {}",
                quoted(&script)
            ),
        )),
    }
}
