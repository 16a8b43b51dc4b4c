//! The Methods of one result, as they are being written.

use crate::base::options::Settings;
use crate::results::Header;

pub struct Text<'a> {
    pub header: &'a Header,
    pub options: &'a Settings,
    pub sentences: Vec<String>,
    pub citations: Vec<String>,
}

impl<'a> Text<'a> {
    /// Starts with the sentence on what was analysed.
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
        Self { header, options, sentences: vec![opening], citations: Vec::new() }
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
