//! One command of the table of verbs, with the arguments that the user gave it.

use std::path::{Path, PathBuf};

use bnkit::api::{self, LOAD, VERBS, Verb};
use bnkit::base::options::{Declarations, Settings};
use bnkit::base::{Error, Kind, Result};
use clap::ArgMatches;
use serde_json::Value;

use crate::arguments::{DATA, FORCE, MODEL_PAIR, OUT, SAVED, SHARDS, TEXTS};
use crate::flags;

/// The arguments that name what a command reads.
const INPUTS: [&str; 7] = [DATA, "participants", "atlas", SAVED, MODEL_PAIR, SHARDS, TEXTS];

pub struct Invocation<'a> {
    pub verb: &'static Verb,
    pub command: &'static api::Command,
    pub arguments: &'a ArgMatches,
}

/// What the user gave, as the library takes it. An option that both have is in both.
pub struct GivenOptions {
    pub for_loading: Value,
    pub for_the_verb: Value,
}

impl<'a> Invocation<'a> {
    /// None for a command that is not in the table.
    pub fn new(name: &str, arguments: &'a ArgMatches) -> Option<Self> {
        let verb = VERBS.iter().find(|verb| verb.name == name)?;
        Some(Self { verb, command: verb.command.as_ref()?, arguments })
    }

    pub fn path(&self, name: &str) -> &Path {
        self.arguments.get_one::<PathBuf>(name).expect("a required argument")
    }

    pub fn paths(&self, name: &str) -> Vec<PathBuf> {
        self.arguments.get_many(name).into_iter().flatten().cloned().collect()
    }

    /// The same, for an argument that the command may not have.
    pub fn paths_if_any(&self, name: &str) -> Vec<PathBuf> {
        self.arguments
            .try_get_raw(name)
            .ok()
            .flatten()
            .into_iter()
            .flatten()
            .map(PathBuf::from)
            .collect()
    }

    pub fn force(&self) -> bool {
        self.arguments.get_flag(FORCE)
    }

    /// Checks all options at once, so that a fault in them is met before any data is read.
    pub fn options(&self) -> Result<GivenOptions> {
        let loads = self.arguments.try_contains_id(DATA).unwrap_or(false);
        let of_loading = if loads { LOAD.declarations() } else { Vec::new() };
        let mut of_verb = self.command.declarations();
        let given = flags::given(self.arguments, &[&of_loading[..], &of_verb].concat())?;
        let all = Value::Object(given.clone());
        of_verb.extend(self.verb.model_declarations(&all)?);
        Settings::parse(&[&of_loading[..], &of_verb].concat(), &all)?;
        let part_for = |declared: Declarations| {
            let mut part = given.clone();
            part.retain(|name, _| declared.iter().any(|option| option.name == *name));
            Value::Object(part)
        };
        Ok(GivenOptions { for_loading: part_for(of_loading), for_the_verb: part_for(of_verb) })
    }

    /// Not even `--force` lets the output take the place of an input, or lie among its files.
    pub fn check_output_is_apart(&self) -> Result<()> {
        let existing =
            |name| self.paths_if_any(name).into_iter().filter_map(|path| path.canonicalize().ok());
        let Some(out) = existing(OUT).next() else { return Ok(()) };
        for input in INPUTS.into_iter().flat_map(existing) {
            if input == out || input.is_file() && input.parent() == Some(&out) {
                let message = format!(
                    "--out would write over or beside the input {}. Choose another name.",
                    input.display()
                );
                return Err(Error::new(Kind::Usage, message));
            }
        }
        Ok(())
    }
}
