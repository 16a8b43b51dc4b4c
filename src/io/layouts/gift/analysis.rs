//! Chooses which files of one GIFT analysis to read, and gives the scans their IDs.
//!
//! An analysis is one run of GIFT's ICA, whose files share a prefix. FNC is its connectivity
//! between components. The summary is the file that holds or lists everyone's FNC, and Mancovan is
//! GIFT's statistics toolbox, which keeps its own copy.

use std::path::{Path, PathBuf};

use super::fnc::{self, NumberedScan, NumberedScans};
use super::names::{
    CLEANED, Kind, MANCOVAN, PARAMETERS, SUMMARY, SubjectFile, ica_prefix, prefix_of,
};
use super::people::{Inputs, numbered_session};
use crate::base::{Result, bad_data};
use crate::cohort::{Content, RawScan, Source};
use crate::io::archive::Archive;
use crate::io::files::file_name;
use crate::io::layouts::listing::Listing;
use crate::io::layouts::loader::{Loader, check_at_most_one};
use crate::io::layouts::scans::{self, FileKind, ScanFile};
use crate::io::value::Value;

const FNC: &str = "GIFT: FNC";
/// From Mancovan's `fnc_stats`, or the subjects' FNC, up to the folder of the ICA.
const LEVELS_TO_PARAMETERS: usize = 3;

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
    let mut files = if ica_files.is_empty() { mancovan_files } else { ica_files };
    let is_original = |path: &PathBuf| !file_name(path).starts_with(CLEANED);
    if files.iter().any(is_original) {
        files.retain(is_original);
    }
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
        analysis.load_fnc(path).map(Some)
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
    let mut files = Listing::below(loader, &[folder.into()])?.files;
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
                return self.load_fnc(summary);
            }
            let files = Kind::Fnc.files(paths);
            if !files.is_empty() {
                return self.source(FNC, fnc::read_subject_files(self.loader, &files)?);
            }
        }
        for kind in [Kind::MatTimeCourses, Kind::NiftiTimeCourses] {
            let files = kind.files(paths);
            if !files.is_empty() {
                return self.load_time_courses(&files);
            }
        }
        if let Some(mancovan) = paths.iter().find(|path| file_name(path).ends_with(MANCOVAN)) {
            return self.load_fnc(mancovan);
        }
        Err(bad_data!(
            "{} has no FNC or time courses for the analysis '{}'. Run GIFT's analysis to its end.",
            self.folder.display(),
            self.prefix
        ))
    }

    fn load_time_courses(&self, files: &[SubjectFile]) -> Result<Source> {
        let unnamed: Vec<ScanFile> =
            files.iter().map(|file| ScanFile::new("", &file.path)).collect();
        let kind = FileKind { variables: &["tc"], ..FileKind::new("GIFT", Content::Series) };
        let scans = scans::read(self.loader, kind, &unnamed, Source::default())?.scans;
        let numbered =
            files.iter().zip(scans).map(|(file, scan)| NumberedScan { number: file.number, scan });
        let scans = numbered.collect();
        self.source("GIFT: time courses", NumberedScans { scans, is_numbered_by_row: false })
    }

    fn load_fnc(&self, path: &Path) -> Result<Source> {
        let mut source = self.source(FNC, fnc::read(self.loader, path)?)?;
        source.files.push(path.into());
        Ok(source)
    }

    /// The scans in order, under their subjects' IDs if all are known, and otherwise their numbers.
    fn source(
        &self,
        layout: &str,
        NumberedScans { mut scans, is_numbered_by_row }: NumberedScans,
    ) -> Result<Source> {
        scans.sort_by_key(|scan| scan.number);
        let last_subject = scans.last().map_or(0, |last| last.number.subject);
        let session_count = scans.iter().map(|scan| scan.number.session).max().unwrap_or(1);
        let mut source = Source { layout: layout.into(), ..Source::default() };
        let inputs = self.inputs(&mut source.files)?;
        let names: Option<Vec<_>> = (inputs.as_ref())
            .filter(|inputs| !is_numbered_by_row || inputs.subject_count() == last_subject)
            .and_then(|inputs| scans.iter().map(|scan| inputs.scan(scan.number)).collect());
        source.anonymous = names.is_none();
        match (&inputs, &names) {
            (_, Some(_)) => source.assumptions.push("IDs are from sesInfo.inputFiles.".into()),
            (Some(inputs), None) => source.warnings.push(format!(
                "sesInfo has {} subjects, which does not fit these results, so its IDs are not \
                 used.",
                inputs.subject_count()
            )),
            (None, None) => {}
        }
        let by_number = |NumberedScan { number, .. }: &NumberedScan| {
            numbered_session(&number.subject.to_string(), number.session, session_count)
        };
        let names = names.unwrap_or_else(|| scans.iter().map(by_number).collect());
        for (NumberedScan { scan, .. }, (id, name)) in scans.into_iter().zip(names) {
            source.scans.push(RawScan { id, name, ..scan });
        }
        Ok(source)
    }

    /// From the given parameters, or those in the folder or one above it.
    fn inputs(&self, files_read: &mut Vec<PathBuf>) -> Result<Option<Inputs>> {
        if let Some(parameters) = &self.parameters {
            return Ok(Inputs::of(parameters));
        }
        let names =
            [&self.prefix, ica_prefix(&self.prefix)].map(|prefix| format!("{prefix}{PARAMETERS}"));
        let folder = self.folder.canonicalize().unwrap_or_default();
        let folders = folder.ancestors().take(LEVELS_TO_PARAMETERS);
        let mut paths = folders.flat_map(|folder| names.iter().map(|name| folder.join(name)));
        let Some(path) = paths.find(|path| path.is_file()) else { return Ok(None) };
        files_read.push(self.folder.join(file_name(&path)));
        let parameters = Archive::open(&path).and_then(|mut archive| archive.read("sesInfo"));
        Ok(Inputs::of(&parameters.map_err(|error| error.at(path.display()))?))
    }
}
