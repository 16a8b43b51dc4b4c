//! Chooses which files of one GIFT analysis to read, and gives the scans their IDs.
//!
//! An analysis is one run of GIFT's ICA, whose files share a prefix. FNC is its connectivity
//! between components. The summary is the file that holds or lists everyone's FNC, and Mancovan is
//! GIFT's statistics toolbox, which keeps its own copy.

use std::path::{Path, PathBuf};

use super::fnc::{self, NumberedScan};
use super::names::{Kind, MANCOVAN, PARAMETERS, SUMMARY, ScanNumber, SubjectFile, prefix_of};
use super::people::subject_ids;
use crate::base::{Result, bad_data};
use crate::cohort::{Content, RawScan, Source, ids};
use crate::io::archive::Archive;
use crate::io::files::file_name;
use crate::io::layouts::loader::{Loader, check_at_most_one};
use crate::io::layouts::scans::{self, ScanFile};
use crate::io::value::Value;

/// One analysis in one folder.
struct Analysis<'a> {
    loader: &'a Loader<'a>,
    folder: &'a Path,
    prefix: String,
    /// `sesInfo`, if the user pointed at it.
    parameters: Option<Value>,
}

/// The analysis whose files lie in `folder` or in a folder directly inside it.
pub fn load_folder(loader: &Loader, folder: &Path, paths: &[PathBuf]) -> Result<Option<Source>> {
    let is_near = |path: &Path| path.ancestors().take(3).any(|above| above == folder);
    let (mancovan_files, ica_files): (Vec<PathBuf>, Vec<PathBuf>) = paths
        .iter()
        .filter(|path| is_near(path) && prefix_of(path).is_some())
        .cloned()
        .partition(|path| file_name(path).ends_with(MANCOVAN));
    let files = if ica_files.is_empty() { mancovan_files } else { ica_files };
    check_at_most_one("GIFT analyses", files.iter().filter_map(|path| prefix_of(path)))?;
    let Some(prefix) = files.first().and_then(|path| prefix_of(path)) else { return Ok(None) };
    Analysis { loader, folder, prefix, parameters: None }.load_best(&files).map(Some)
}

/// A file of FNC or time courses, or the analysis that a parameter file describes.
pub fn load_file(loader: &Loader, path: &Path, archive: &mut Archive) -> Result<Option<Source>> {
    let folder =
        path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let prefix = prefix_of(path).unwrap_or_default();
    let analysis = Analysis { loader, folder, prefix, parameters: None };
    let offers =
        |name: &str| archive.has(name) && loader.variable.is_none_or(|chosen| chosen == name);
    if offers("fnc_corrs_all") || offers("fnc_corrs") || offers("postProcessFiles") {
        analysis.fnc_source(fnc::read(loader, path)?).map(Some)
    } else if offers("tc") {
        analysis.load_time_courses(&[Kind::MatTimeCourses.file(path)]).map(Some)
    } else if offers("sesInfo") {
        load_by_parameters(loader, folder, archive.read("sesInfo")?).map(Some)
    } else {
        Ok(None)
    }
}

fn load_by_parameters(loader: &Loader, folder: &Path, parameters: Value) -> Result<Source> {
    let prefix = parameters.field("userInput").and_then(|input| input.field("prefix"));
    let prefix = prefix.map(Value::texts).unwrap_or_default().concat();
    let mut files = loader.files_below(folder)?;
    files.retain(|path| prefix_of(path).as_ref() == Some(&prefix));
    Analysis { loader, folder, prefix, parameters: Some(parameters) }.load_best(&files)
}

/// Whether a summary has FNC. One that cannot be opened counts, so that reading it names the fault.
fn has_fnc(summary: &Path) -> bool {
    let Ok(archive) = Archive::open(summary) else { return true };
    archive.has("postProcessFiles")
        || archive.entries.iter().any(|entry| entry.name.starts_with("fnc_corrs"))
}

impl Analysis<'_> {
    /// Reads the first that there is of: the summary, the subjects' FNC, the time courses, and
    /// Mancovan's FNC. The first two are passed over if the user asks for time series.
    fn load_best(&self, paths: &[PathBuf]) -> Result<Source> {
        let summaries: Vec<&PathBuf> =
            paths.iter().filter(|path| file_name(path).ends_with(SUMMARY)).collect();
        check_at_most_one(
            "GIFT analyses",
            summaries.iter().map(|path| path.display().to_string()),
        )?;
        if self.loader.reading.content != Content::Series {
            if let Some(summary) = summaries.iter().find(|path| has_fnc(path)) {
                return self.fnc_source(fnc::read(self.loader, summary)?);
            }
            let files = Kind::Fnc.files(paths);
            if !files.is_empty() {
                return self.fnc_source(fnc::read_subject_files(self.loader, &files)?);
            }
        }
        for kind in [Kind::MatTimeCourses, Kind::NiftiTimeCourses] {
            let files = kind.files(paths);
            if !files.is_empty() {
                return self.load_time_courses(&files);
            }
        }
        if let Some(mancovan) = paths.iter().find(|path| file_name(path).ends_with(MANCOVAN)) {
            return self.fnc_source(fnc::read(self.loader, mancovan)?);
        }
        Err(bad_data!(
            "{} has no FNC or time courses for the analysis '{}'. Run GIFT's analysis to its end.",
            self.folder.display(),
            self.prefix
        ))
    }

    fn load_time_courses(&self, files: &[SubjectFile]) -> Result<Source> {
        let without_id =
            |file: &SubjectFile| ScanFile { id: String::new(), path: file.path.clone() };
        let unnamed: Vec<ScanFile> = files.iter().map(without_id).collect();
        let scans = scans::read(self.loader, "GIFT", &unnamed, Content::Series, &["tc"])?.scans;
        let numbered =
            files.iter().zip(scans).map(|(file, scan)| NumberedScan { number: file.number, scan });
        self.source("GIFT: time courses", numbered.collect())
    }

    fn fnc_source(&self, scans: Vec<NumberedScan>) -> Result<Source> {
        Ok(Source { fisher: true, ..self.source("GIFT: FNC", scans)? })
    }

    /// The scans in order, under their subjects' IDs if all are known, and otherwise their numbers.
    fn source(&self, layout: &str, mut scans: Vec<NumberedScan>) -> Result<Source> {
        scans.sort_by_key(|scan| scan.number);
        let people = self.subject_ids()?.filter(|people| {
            scans.iter().all(|scan| (1..=people.len()).contains(&scan.number.subject))
        });
        let has_sessions = scans.iter().any(|scan| scan.number.session > 1);
        let mut source =
            Source { layout: layout.into(), anonymous: people.is_none(), ..Source::default() };
        if people.is_some() {
            source.assumptions.push("IDs come from the paths in sesInfo.inputFiles.".into());
        }
        for NumberedScan { number: ScanNumber { subject, session }, scan } in scans {
            let name = match &people {
                Some(people) => people[subject - 1].clone(),
                None => subject.to_string(),
            };
            let person = ids::person_of(&name);
            let id = if has_sessions { format!("{name}_ses-{session}") } else { name };
            source.scans.push(RawScan { id, person, ..scan });
        }
        Ok(source)
    }

    /// Each subject's ID, from the given parameters or those in the folder or its parent.
    fn subject_ids(&self) -> Result<Option<Vec<String>>> {
        if let Some(parameters) = &self.parameters {
            return Ok(subject_ids(parameters));
        }
        let name = format!("{}{PARAMETERS}", self.prefix);
        let mut paths = self.folder.ancestors().take(2).map(|folder| folder.join(&name));
        let Some(path) = paths.find(|path| path.is_file()) else { return Ok(None) };
        let parameters = Archive::open(&path).and_then(|mut archive| archive.read("sesInfo"));
        Ok(subject_ids(&parameters.map_err(|error| error.at(path.display()))?))
    }
}
