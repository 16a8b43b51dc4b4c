//! Writes, and can submit, a Slurm job array with a merge job that waits for it.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use bnkit::api::{self, Action};
use bnkit::base::{Error, Kind, NamedFile, Result};
use bnkit::io::output;
use clap::ArgMatches;

use crate::arguments::{self, DATA, OUT};
use crate::flags::THREADS;
use crate::invocation::Invocation;
use crate::terminal::say;

const SHELL_HEADER: &str = "#!/bin/sh\nset -eu";

/// All that the scripts need. Texts are already quoted for the shell.
struct Job {
    program: String,
    /// The command without its `--out`.
    command: String,
    working_folder: String,
    /// Where the scripts and the shards go.
    folder: String,
    out: String,
    force: bool,
    shards: u32,
    cpus: u32,
    /// `--threads` after a space, unless the command has its own.
    threads: String,
    sbatch: Sbatch,
}

/// The user's arguments for sbatch.
struct Sbatch {
    /// For both jobs, each after a space.
    common: String,
    /// Such as `%10`, the most tasks that may run at once; empty for no limit.
    throttle: String,
}

impl Sbatch {
    /// Takes `--array` out, which would make the merge an array too.
    fn parse<'a>(mut words: impl Iterator<Item = &'a str>, shards: u32) -> Result<Self> {
        let mut sbatch = Self { common: String::new(), throttle: String::new() };
        while let Some(word) = words.next() {
            let array = match word {
                "--array" | "-a" => words.next(),
                _ => word.strip_prefix("--array=").or(word.strip_prefix("-a")),
            };
            let Some(array) = array else {
                sbatch.common += &format!(" {}", quoted(word));
                continue;
            };
            let (tasks, limit) = array.split_once('%').unwrap_or((array, ""));
            let are_the_shards = tasks.is_empty() || tasks == format!("1-{shards}");
            if !are_the_shards || !limit.bytes().all(|byte| byte.is_ascii_digit()) {
                return Err(usage(format!(
                    "The array's tasks are the shards, so --array={array} does not fit. To run 10 \
                     at once, give --sbatch=--array=1-{shards}%10."
                )));
            }
            sbatch.throttle = if limit.is_empty() { String::new() } else { format!("%{limit}") };
        }
        Ok(sbatch)
    }
}

pub fn run(arguments: &ArgMatches) -> Result<()> {
    let texts = |name| arguments.get_many::<String>(name).into_iter().flatten().map(String::as_str);
    let number = |name| *arguments.get_one::<u32>(name).expect("required, or with a default");
    let words: Vec<&str> = texts("command").collect();
    let parsed = arguments::program().try_get_matches_from(["bnkit"].iter().chain(&words));
    let parsed = parsed.map_err(|error| usage(error.to_string()))?;
    let call = splittable_call(&parsed)?;
    let sbatch = Sbatch::parse(texts("sbatch"), number("shards"))?;
    check_before_queueing(&call)?;
    // Where Slurm does not bind a job to its cores, the program would use the whole node.
    let has_threads = call.options()?.for_the_verb.get(THREADS).is_some();
    let threads = format!(" --threads \"${{SLURM_CPUS_PER_TASK:-{}}}\"", number("cpus"));

    let here = std::env::current_dir().map_err(Error::file("find", Path::new(".")))?;
    let program = std::env::current_exe().map_err(Error::file("find", Path::new(".")))?;
    let out: PathBuf = here.join(call.path(OUT)).components().collect();
    let folder = PathBuf::from(format!("{}.slurm", out.display()));
    if folder.exists() {
        let folder = folder.display();
        return Err(usage(format!(
            "{folder} exists already. Run sh {folder}/submit.sh to finish that run, or delete the \
             folder to start another."
        )));
    }
    let job = Job {
        program: quoted(program),
        command: without_out(&words),
        working_folder: quoted(here),
        folder: quoted(&folder),
        out: quoted(out),
        force: call.force(),
        shards: number("shards"),
        cpus: number("cpus"),
        threads: if has_threads { String::new() } else { threads },
        sbatch,
    };
    let scripts = [
        NamedFile::new("array.sh", job.array()),
        NamedFile::new("merge.sh", job.merge()),
        NamedFile::new("submit.sh", job.submit()),
    ];
    let may_replace = false;
    output::write_folder(&folder, may_replace, &scripts)?;

    let script = folder.join("submit.sh");
    if arguments.get_flag("submit") {
        return submit(&script);
    }
    say(&format!("Submit the jobs with: sh {}", quoted(&script)));
    Ok(())
}

fn usage(message: impl Into<String>) -> Error {
    Error::new(Kind::Usage, message)
}

fn splittable_call(parsed: &ArgMatches) -> Result<Invocation<'_>> {
    let can_be_split = |call: &Invocation| {
        matches!(call.command.action, Action::Study { splittable: true, .. })
            && !call.arguments.contains_id("shard")
    };
    let call = parsed.subcommand().and_then(|(name, arguments)| Invocation::new(name, arguments));
    call.filter(can_be_split).ok_or_else(|| {
        usage("Only evaluate and bicluster can be split; give the command without --shard.")
    })
}

/// A fault in the options or the data is better met now than after a wait in the queue.
fn check_before_queueing(call: &Invocation) -> Result<()> {
    call.check_output_is_apart()?;
    let cohort = api::load(&call.paths(DATA), &call.options()?.for_loading, None)?;
    if call.verb.takes_model {
        cohort.labelled()?.outcome()?;
    }
    output::check_folder(call.path(OUT), call.force())
}

/// One word to the shell, whatever it holds.
fn quoted(word: impl AsRef<OsStr>) -> String {
    format!("'{}'", word.as_ref().to_string_lossy().replace('\'', r"'\''"))
}

/// The words, quoted, without `--out` and its value.
fn without_out(words: &[&str]) -> String {
    let mut kept = Vec::new();
    let mut words = words.iter();
    while let Some(&word) = words.next() {
        if word == "--out" {
            words.next();
        } else if !word.starts_with("--out=") {
            kept.push(quoted(word));
        }
    }
    kept.join(" ")
}

impl Job {
    fn array(&self) -> String {
        let Self { program, command, working_folder, folder, shards, threads, .. } = self;
        format!(
            "{SHELL_HEADER}\n\
             cd {working_folder}\n\
             shard={folder}/shard-\"$SLURM_ARRAY_TASK_ID\"\n\
             [ -e \"$shard/result.json\" ] && exit 0\n\
             exec {program} {command}{threads} --shard \"$SLURM_ARRAY_TASK_ID/{shards}\" \
             --out \"$shard\"\n"
        )
    }

    fn merge(&self) -> String {
        let Self { program, folder, out, .. } = self;
        let force = if self.force { " --force" } else { "" };
        format!("{SHELL_HEADER}\nexec {program} merge {folder}/shard-*/ --out {out}{force}\n")
    }

    fn submit(&self) -> String {
        let Self { folder, shards, cpus, sbatch: Sbatch { common, throttle }, .. } = self;
        format!(
            "{SHELL_HEADER}\n\
             # Run this again after a failure: finished shards are skipped, and killed ones \
             resume.\n\
             cd {folder}\n\
             array=$(sbatch --parsable --job-name=bnkit --array=1-{shards}{throttle} \
             --cpus-per-task={cpus}{common} array.sh)\n\
             sbatch --job-name=bnkit-merge{common} --dependency=afterok:\"${{array%%;*}}\" \
             --kill-on-invalid-dep=yes merge.sh\n"
        )
    }
}

fn submit(script: &Path) -> Result<()> {
    let status = std::process::Command::new("sh").arg(script).status();
    if status.map_err(Error::file("run", script))?.success() {
        return Ok(());
    }
    let message = format!(
        "Slurm did not take the jobs. Mend what it says above, and run: sh {}",
        quoted(script)
    );
    Err(Error::new(Kind::File, message))
}
