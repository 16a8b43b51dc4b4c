//! The user's choices of what to read.

use std::collections::BTreeSet;
use std::path::PathBuf;

use crate::base::{Result, Run, bad_data, list};
use crate::cohort::{Content, Reading};

#[derive(Clone, Copy)]
pub struct Loader<'a> {
    pub reading: &'a Reading,
    pub variable: Option<&'a str>,
    pub pattern: Option<&'a str>,
    pub tasks: Tasks<'a>,
    pub separate_runs: bool,
    /// Tables and atlases, which may lie among the data.
    pub not_data: &'a [PathBuf],
    pub run: &'a Run,
}

/// Which tasks to read.
#[derive(Clone, Copy)]
pub enum Tasks<'a> {
    /// The only one, or else rest.
    Usual,
    All,
    Named(&'a [String]),
}

impl Loader<'_> {
    /// Whether the user asked for this content, or for none in particular.
    pub(super) fn accepts(&self, content: Content) -> bool {
        [Content::Unknown, content].contains(&self.reading.content)
    }
}

/// Fails if files of one kind fall into several sets, such as two atlases or two analyses.
pub fn check_at_most_one(what: &str, names: impl IntoIterator<Item = String>) -> Result<()> {
    let names: BTreeSet<String> = names.into_iter().collect();
    if names.len() > 1 {
        return Err(bad_data!(
            "There are several {what}: {}. Point at one, or set 'pattern' to a part of its name.",
            list(names)
        ));
    }
    Ok(())
}
