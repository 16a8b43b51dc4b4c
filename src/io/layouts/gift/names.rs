//! The names of GIFT's files. Each starts with the prefix of its analysis.
//!
//! FNC is functional network connectivity: Fisher's z between the components of an analysis.

use std::path::{Path, PathBuf};

use crate::io::files::{NameParts, file_name, split_name};

/// Everyone's FNC, or in newer versions the paths of each subject's file.
pub const SUMMARY: &str = "_postprocess_results.mat";
/// The FNC of the components that were chosen in the Mancovan toolbox.
pub const MANCOVAN: &str = "_results_fnc.mat";
/// Holds `sesInfo`, the settings of the analysis.
pub const PARAMETERS: &str = "_ica_parameter_info.mat";
/// Starts the names of the filtered copies of the time courses, which GIFT can save.
pub const CLEANED: &str = "cleaned_";

/// A scan's subject and session, counted from 1.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct ScanNumber {
    pub subject: usize,
    pub session: usize,
}

impl ScanNumber {
    pub const FIRST: Self = Self { subject: 1, session: 1 };
}

/// The kinds of file that GIFT writes for each subject.
#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    /// `<prefix>_post_process_sub_003.mat`
    Fnc,
    /// `<prefix>_ica_c3-1.mat`
    MatTimeCourses,
    /// `<prefix>_sub003_timecourses_ica_s1_.nii`
    NiftiTimeCourses,
}

pub struct SubjectFile {
    pub number: ScanNumber,
    pub path: PathBuf,
}

impl Kind {
    /// The prefix and the scan's number in a file's name, if the file is of this kind.
    fn parse(self, path: &Path) -> Option<(String, ScanNumber)> {
        let NameParts { stem, extension } = split_name(path);
        let (prefix, rest) = match (self, extension.as_str()) {
            (Self::Fnc, "mat") => stem.rsplit_once("_post_process_sub_")?,
            (Self::MatTimeCourses, "mat") => stem.rsplit_once("_ica_c")?,
            (Self::NiftiTimeCourses, "nii") => stem.rsplit_once("_sub")?,
            _ => return None,
        };
        // The spatial maps are named alike.
        if self == Self::NiftiTimeCourses && !rest.contains("_timecourses_ica_s") {
            return None;
        }
        let mut numbers = rest.split(|c: char| !c.is_ascii_digit());
        let subject = numbers.next()?.parse().ok()?;
        let session = numbers.find_map(|digits| digits.parse().ok()).unwrap_or(1);
        Some((prefix.into(), ScanNumber { subject, session }))
    }

    /// The files of this kind among `paths`.
    pub fn files(self, paths: &[PathBuf]) -> Vec<SubjectFile> {
        let file = |path: &PathBuf| {
            let (_, number) = self.parse(path)?;
            Some(SubjectFile { number, path: path.clone() })
        };
        paths.iter().filter_map(file).collect()
    }

    /// A file that is of this kind by its contents. Under another name it is the first scan's.
    pub fn file(self, path: &Path) -> SubjectFile {
        let number = self.parse(path).map_or(ScanNumber::FIRST, |(_, number)| number);
        SubjectFile { number, path: path.to_owned() }
    }
}

/// The prefix of the ICA that Mancovan's results, or cleaned time courses, come from.
pub fn ica_prefix(prefix: &str) -> &str {
    let prefix = prefix.strip_suffix("_mancovan").unwrap_or(prefix);
    prefix.strip_prefix(CLEANED).unwrap_or(prefix)
}

/// The prefix of the analysis, if this is one of GIFT's data files.
pub fn prefix_of(path: &Path) -> Option<String> {
    let name = file_name(path);
    if let Some(prefix) = name.strip_suffix(SUMMARY).or(name.strip_suffix(MANCOVAN)) {
        return Some(prefix.into());
    }
    let kinds = [Kind::Fnc, Kind::MatTimeCourses, Kind::NiftiTimeCourses];
    kinds.iter().find_map(|kind| kind.parse(path)).map(|(prefix, _)| prefix)
}
