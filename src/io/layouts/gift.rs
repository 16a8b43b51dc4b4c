//! GIFT's output. Its FNC is preferred to its time courses, which it filters before correlating.

use std::path::{Path, PathBuf};

use ndarray::{ArrayD, Axis, Ix2, Ix4};

use super::single::numbers;
use super::{Loader, named, only_one, plain};
use crate::base::{Result, bad_data};
use crate::cohort::{Content, RawScan, Source, edges, ids};
use crate::io::archive::Archive;
use crate::io::value::Value;
use crate::io::{file_name, split_name};

const SUMMARY: &str = "_postprocess_results.mat";
const MANCOVAN: &str = "_results_fnc.mat";
const PARAMETERS: &str = "_ica_parameter_info.mat";

/// A scan's subject and session, counted from 1, and its data.
type Scan = ((usize, usize), RawScan);

/// One analysis in one folder.
struct Analysis<'a> {
    loader: &'a Loader<'a>,
    folder: &'a Path,
    prefix: String,
    /// `sesInfo`, if the user pointed at it.
    parameters: Option<Value>,
}

/// Reads a name such as `<prefix>_ica_c3-1`: the prefix, the subject and the session.
fn numbered(path: &Path, marker: &str, extension: &str) -> Option<(String, (usize, usize))> {
    let (stem, found) = split_name(path);
    let (prefix, rest) = stem.rsplit_once(marker).filter(|_| found == extension)?;
    let mut numbers = rest.split(|c: char| !c.is_ascii_digit());
    let subject = numbers.next()?.parse().ok()?;
    let wanted = marker != "_sub" || rest.contains("_timecourses_ica_s");
    wanted.then(|| {
        (prefix.into(), (subject, numbers.find_map(|digits| digits.parse().ok()).unwrap_or(1)))
    })
}

const PER_SUBJECT: [(&str, &str); 3] =
    [("_post_process_sub_", "mat"), ("_ica_c", "mat"), ("_sub", "nii")];

fn prefix_of(path: &Path) -> Option<String> {
    let name = file_name(path);
    let whole =
        [SUMMARY, MANCOVAN].iter().find_map(|ending| name.strip_suffix(ending)).map(String::from);
    whole.or_else(|| {
        PER_SUBJECT
            .iter()
            .find_map(|(marker, extension)| Some(numbered(path, marker, extension)?.0))
    })
}

pub fn load_folder(loader: &Loader, folder: &Path, files: &[PathBuf]) -> Option<Result<Source>> {
    let near = |path: &&PathBuf| path.ancestors().take(3).any(|above| above == folder);
    let (mancovan, own): (Vec<_>, Vec<_>) = files
        .iter()
        .filter(near)
        .filter(|path| prefix_of(path).is_some())
        .partition(|path| named(path, |name| name.ends_with(MANCOVAN)));
    let found = if own.is_empty() { mancovan } else { own };
    let analysis =
        Analysis { loader, folder, prefix: prefix_of(found.first()?)?, parameters: None };
    Some(
        only_one("GIFT analyses", found.iter().filter_map(|path| prefix_of(path)))
            .and_then(|()| analysis.best_of(&found)),
    )
}

pub fn load_file(loader: &Loader, path: &Path, archive: &mut Archive) -> Option<Result<Source>> {
    let folder =
        path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let mut analysis =
        Analysis { loader, folder, prefix: prefix_of(path).unwrap_or_default(), parameters: None };
    let has = |name: &str| {
        archive.entry(name).is_some() && loader.variable.is_none_or(|chosen| chosen == name)
    };
    if has("fnc_corrs_all") || has("fnc_corrs") || has("postProcessFiles") {
        return Some(analysis.fnc(path).and_then(|scans| analysis.finish(scans, true)));
    }
    if has("tc") {
        let place = numbered(path, "_ica_c", "mat").map_or((1, 1), |(_, place)| place);
        return Some(analysis.time_courses(vec![(place, path.to_owned())]));
    }
    has("sesInfo").then(|| {
        let parameters = archive.read("sesInfo")?;
        let prefix =
            parameters.field("userInput").and_then(|input| input.field("prefix")).map(Value::texts);
        (analysis.prefix, analysis.parameters) =
            (prefix.unwrap_or_default().concat(), Some(parameters));
        let files = loader.files_below(folder)?;
        analysis.best_of(
            &files
                .iter()
                .filter(|path| prefix_of(path).as_ref() == Some(&analysis.prefix))
                .collect::<Vec<_>>(),
        )
    })
}

impl Analysis<'_> {
    fn best_of(&self, files: &[&PathBuf]) -> Result<Source> {
        let [fnc, mat, nifti] = PER_SUBJECT.map(|(marker, extension)| {
            files
                .iter()
                .filter_map(|&path| Some((numbered(path, marker, extension)?.1, path.clone())))
                .collect::<Vec<_>>()
        });
        let ending = |ending: &'static str| {
            files.iter().copied().filter(move |path| named(path, |name| name.ends_with(ending)))
        };
        only_one("GIFT analyses", ending(SUMMARY).map(|path| path.display().to_string()))?;
        let has_fnc = |path: &&PathBuf| {
            Archive::open(path).map_or(true, |file| {
                file.entries
                    .iter()
                    .any(|e| e.name.starts_with("fnc_corrs") || e.name == "postProcessFiles")
            })
        };
        let wants_series = self.loader.reading.content == Content::Series;
        let scans = match (ending(SUMMARY).find(has_fnc), ending(MANCOVAN).next()) {
            (Some(summary), _) if !wants_series => self.fnc(summary)?,
            _ if !fnc.is_empty() && !wants_series => self.subject_files(
                fnc.into_iter().map(|((subject, _), path)| (subject, path)).collect(),
            )?,
            _ if !mat.is_empty() || !nifti.is_empty() => {
                return self.time_courses(if mat.is_empty() { nifti } else { mat });
            }
            (_, Some(mancovan)) => self.fnc(mancovan)?,
            _ => {
                return Err(bad_data!(
                    "{} has no FNC or time courses for the analysis '{}'. Run GIFT's analysis to its end.",
                    self.folder.display(),
                    self.prefix
                ));
            }
        };
        self.finish(scans, true)
    }

    /// The scans of a summary, Mancovan or subject file.
    fn fnc(&self, path: &Path) -> Result<Vec<Scan>> {
        let mut archive = Archive::open(path).map_err(|error| error.at(path.display()))?;
        let name = self.loader.variable.or(["fnc_corrs_all", "fnc_corrs"]
            .into_iter()
            .find(|name| archive.entry(name).is_some()));
        let Some(name) = name.filter(|name| name.starts_with("fnc_corrs")) else {
            let relative = archive.read("postProcessFiles")?.texts();
            return self.subject_files(
                (1..)
                    .zip(relative.iter().map(|file| path.with_file_name(file.replace('\\', "/"))))
                    .collect(),
            );
        };
        if archive.entry("comp_number").is_some() {
            return self
                .mancovan(numbers(archive.read(name)?, name)?, &archive.read("comp_number")?);
        }
        if name == "fnc_corrs" {
            return self.subject_files(vec![(
                numbered(path, PER_SUBJECT[0].0, "mat").map_or(1, |(_, place)| place.0),
                path.to_owned(),
            )]);
        }
        let mut all = numbers(archive.read(name)?, name)?;
        while all.ndim() < 4 {
            let axis = Axis(all.ndim().saturating_sub(2));
            all = all.insert_axis(axis);
        }
        let all = all.into_dimensionality::<Ix4>().map_err(|_| {
            bad_data!("'{name}' must be subjects x sessions x components x components.")
        })?;
        let (subjects, sessions, ..) = all.dim();
        let matrix = |scan: usize| {
            Ok(all.slice(ndarray::s![scan / sessions, scan % sessions, .., ..]).to_owned())
        };
        let scans = self.loader.reading.of(Content::Matrices).several(
            subjects * sessions,
            matrix,
            &[],
            self.loader.run,
        )?;
        Ok(places(sessions).zip(scans).collect())
    }

    fn subject_files(&self, files: Vec<(usize, PathBuf)>) -> Result<Vec<Scan>> {
        let reading = self.loader.reading.of(Content::Matrices);
        let read = |subject: usize, path: &Path| {
            let all = numbers(Archive::open(path)?.read("fnc_corrs")?, "fnc_corrs")?;
            let all = if all.ndim() == 2 { all.insert_axis(Axis(0)) } else { all };
            let scan = |(session, matrix): (usize, ndarray::ArrayViewD<f64>)| {
                let matrix = matrix.into_dimensionality::<Ix2>().map_err(|_| {
                    bad_data!("'fnc_corrs' must be sessions x components x components.")
                })?;
                Ok((
                    (subject, session),
                    RawScan { origin: file_name(path), ..reading.scan("", matrix, &[])? },
                ))
            };
            (1..).zip(all.outer_iter()).map(scan).collect::<Result<Vec<_>>>()
        };
        let found = self.loader.run.each(files.len(), |at, _| {
            read(files[at].0, &files[at].1).map_err(|error| error.at(files[at].1.display()))
        })?;
        Ok(found.into_iter().flatten().collect())
    }

    /// Mancovan lists components in the user's order; they are put back in the order of their numbers.
    fn mancovan(&self, all: ArrayD<f64>, components: &Value) -> Result<Vec<Scan>> {
        let sessions = if all.ndim() == 3 { all.shape()[1] } else { 1 };
        let (names, width) = (components.texts(), all.shape().last().copied().unwrap_or(1));
        if edges::count(names.len()) != width {
            return Err(bad_data!(
                "There are {width} edges, which does not fit the {} components of 'comp_number'.",
                names.len()
            ));
        }
        let rows = all.to_shape((all.len() / width, width)).expect("the same size");
        let mut order: Vec<usize> = (0..names.len()).collect();
        order.sort_by_key(|&at| ids::natural(&names[at]));
        let mut reading = self.loader.reading.clone();
        let chosen = reading.selection.iter().map(|wanted| {
            names.iter().position(|name| *name == (wanted + 1).to_string()).ok_or_else(|| {
                bad_data!(
                    "'regions' asks for component {}, which Mancovan did not use.",
                    wanted + 1
                )
            })
        });
        reading.selection =
            if reading.selection.is_empty() { order } else { chosen.collect::<Result<_>>()? };
        let mut scans = reading.edge_table(rows.view(), &[], self.loader.run)?;
        scans[0].header = crate::stats::pick(&names, &reading.selection);
        Ok(places(sessions).zip(scans).collect())
    }

    fn time_courses(&self, files: Vec<((usize, usize), PathBuf)>) -> Result<Source> {
        let named: Vec<plain::Named> =
            files.iter().map(|(_, path)| (String::new(), path.clone())).collect();
        let source = plain::read(self.loader, "GIFT", &named, Content::Series, &["tc"])?;
        self.finish(files.into_iter().map(|(place, _)| place).zip(source.scans).collect(), false)
    }

    fn finish(&self, mut scans: Vec<Scan>, fnc: bool) -> Result<Source> {
        scans.sort_by_key(|(place, _)| *place);
        let people = self.people()?.filter(|people| {
            scans.iter().all(|((subject, _), _)| (1..=people.len()).contains(subject))
        });
        let several = scans.iter().any(|((_, session), _)| *session > 1);
        let name = |((subject, session), raw): Scan| {
            let person = people
                .as_ref()
                .map_or_else(|| subject.to_string(), |people| people[subject - 1].clone());
            let id = if several { format!("{person}_ses-{session}") } else { person.clone() };
            RawScan { id, person: ids::person_of(&person), ..raw }
        };
        let assumptions = Vec::from_iter(
            people.as_ref().map(|_| "IDs come from the paths in sesInfo.inputFiles.".into()),
        );
        let layout = if fnc { "GIFT: FNC" } else { "GIFT: time courses" }.into();
        Ok(Source {
            layout,
            scans: scans.into_iter().map(name).collect(),
            anonymous: people.is_none(),
            fisher: fnc,
            assumptions,
            ..Source::default()
        })
    }

    /// Each subject's ID, from the paths of the scans that GIFT was given.
    fn people(&self) -> Result<Option<Vec<String>>> {
        let beside = self
            .folder
            .ancestors()
            .take(2)
            .map(|folder| folder.join(format!("{}{PARAMETERS}", self.prefix)));
        let read = |path: PathBuf| {
            Archive::open(&path)
                .and_then(|mut file| file.read("sesInfo"))
                .map_err(|error| error.at(path.display()))
        };
        let found = beside
            .into_iter()
            .find(|path| self.parameters.is_none() && path.is_file())
            .map(read)
            .transpose()?;
        let Some(parameters) = self.parameters.as_ref().or(found.as_ref()) else { return Ok(None) };
        let sessions = parameters
            .field("numOfSess")
            .and_then(Value::scalar)
            .map_or(1, |count| (count as usize).max(1));
        let inputs =
            parameters.field("inputFiles").map_or(Vec::new(), |files| files.fields("name"));
        let paths: Vec<String> = inputs
            .iter()
            .step_by(sessions)
            .map(|names| names.texts().into_iter().next().unwrap_or_default())
            .collect();
        Ok(ids_in(&paths))
    }
}

fn places(sessions: usize) -> impl Iterator<Item = (usize, usize)> {
    (0..).map(move |scan| (scan / sessions + 1, scan % sessions + 1))
}

/// The BIDS subject, or else the first part of the paths that differs for everyone.
fn ids_in(paths: &[String]) -> Option<Vec<String>> {
    let distinct = |ids: &Vec<String>| {
        !ids.is_empty() && ids.iter().collect::<std::collections::HashSet<_>>().len() == ids.len()
    };
    let bids = |with_session: bool| {
        let session = |path| {
            ids::entity(path, "ses")
                .filter(|_| with_session)
                .map_or(String::new(), |session| format!("_ses-{session}"))
        };
        paths
            .iter()
            .map(|path| Some(format!("sub-{}{}", ids::entity(path, "sub")?, session(path))))
            .collect::<Option<Vec<_>>>()
            .filter(distinct)
    };
    let parts: Vec<Vec<&str>> = paths
        .iter()
        .map(|path| path.split(".nii").next().unwrap_or(path).split(['/', '\\']).collect())
        .collect();
    let depth = parts.iter().map(Vec::len).min().filter(|_| paths.len() > 1).unwrap_or(0);
    let level = |at: usize| {
        parts.iter().map(|parts| parts[parts.len() - depth + at].to_owned()).collect::<Vec<_>>()
    };
    let levels: Vec<Vec<String>> =
        (0..depth).map(level).filter(|level| level.iter().any(|part| *part != level[0])).collect();
    let joined = (0..paths.len())
        .map(|at| levels.iter().map(|level| level[at].as_str()).collect::<Vec<_>>().join("_"))
        .collect();
    bids(false)
        .or_else(|| bids(true))
        .or_else(|| levels.into_iter().chain([joined]).find(distinct).filter(|_| depth > 0))
}
