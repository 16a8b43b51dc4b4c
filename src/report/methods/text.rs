//! The Methods of one result, as they are being written.

use crate::base::list;
use crate::base::options::Settings;
use crate::cohort::MatchedSample;
use crate::results::Header;
use crate::stats::matching::{CALIPER, MOST_DIFFERENCE};

pub struct Text<'a> {
    pub header: &'a Header,
    pub options: &'a Settings,
    pub sentences: Vec<String>,
    pub citations: Vec<String>,
}

impl<'a> Text<'a> {
    /// Starts with the sentences on what was analysed.
    pub fn new(header: &'a Header, options: &'a Settings) -> Self {
        let Header { subjects, regions, version, .. } = header;
        let atlas = match &regions.atlas {
            Some(name) => format!(" of the atlas {name}"),
            None => String::new(),
        };
        let opening = format!(
            "We analysed {} scans with {} regions{atlas}, using bnkit {version}.",
            subjects.ids.len(),
            regions.names.len()
        );
        let sentences = [opening].into_iter().chain(header.matching.as_ref().map(matching));
        Self { header, options, sentences: sentences.collect(), citations: Vec::new() }
    }

    pub fn say(&mut self, sentence: impl Into<String>) {
        self.sentences.push(sentence.into());
    }

    pub fn cite(&mut self, citation: &str) {
        if !self.citations.iter().any(|cited| cited == citation) {
            self.citations.push(citation.into());
        }
    }
}

fn matching(sample: &MatchedSample) -> String {
    let (exact, near): (Vec<_>, Vec<_>) = sample.balance.iter().partition(|own| own.is_exact);
    let exact: Vec<&String> =
        sample.within.iter().chain(exact.iter().map(|own| &own.column)).collect();
    let mut ways = Vec::new();
    if !exact.is_empty() {
        ways.push(format!("exactly on {}", list(exact)));
    }
    if !near.is_empty() {
        ways.push(format!(
            "to the nearest neighbour within {CALIPER} standard deviation on {}, dropping sets \
             until every standardised difference was under {MOST_DIFFERENCE}",
            list(near.iter().map(|own| &own.column))
        ));
    }
    format!(
        "Of {} people, {} were matched one to one without replacement: {}.",
        sample.people_before,
        sample.people,
        ways.join(", and ")
    )
}
