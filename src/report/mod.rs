//! From a result to what people read: plain words, a page with figures, tables and BrainNet files.
//!
//! A result may have come from a file that someone edited, so nothing here trusts that the sizes of
//! its parts agree.

mod brain;
mod charts;
mod methods;
mod page;
mod sections;
mod summary;
mod svg;
mod tables;
mod words;

pub use summary::summary;

use crate::base::{NamedFile, Result};
use crate::results::{Answer, Findings};
use crate::study::bicluster::BiclusterOptions;
use crate::study::evaluate::EvaluateOptions;

/// A shard has no report, and neither has a run with `scores_only`.
pub fn is_wanted(findings: &Findings) -> Result<bool> {
    Ok(match findings {
        Findings::Shard(_) => false,
        Findings::Evaluation(result) => {
            !result.options.read::<EvaluateOptions>()?.scores_only.is_on()
        }
        Findings::Biclusters(result) => {
            !result.options.read::<BiclusterOptions>()?.scores_only.is_on()
        }
        _ => true,
    })
}

/// The tables, the page, and each of its figures and networks as a file of its own.
pub fn files(answer: &Answer) -> Result<Vec<NamedFile>> {
    let mut files = tables::all(&answer.findings);
    files.extend(sections::page(answer)?.into_files());
    Ok(files)
}
