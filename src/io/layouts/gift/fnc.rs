//! GIFT's functional network connectivity (FNC): Fisher's z between components.
//!
//! The summary is the file that holds everyone's FNC, or lists a file for each subject. Mancovan is
//! GIFT's statistics toolbox, which keeps the edges among the components that were chosen in it.

use std::path::Path;

use ndarray::{ArrayD, Axis, Ix2, Ix4, s};

use super::components::{Components, read_numbers_from_one};
use super::names::{Kind, ScanNumber, SubjectFile};
use crate::base::{Result, bad_data};
use crate::cohort::{Content, EdgeOrder, RawScan, Reading, Stated};
use crate::io::archive::Archive;
use crate::io::files::file_name;
use crate::io::layouts::loader::Loader;
use crate::io::layouts::variables::read_numbers;

/// A scan that has no ID yet.
pub struct NumberedScan {
    pub number: ScanNumber,
    pub scan: RawScan,
}

pub struct NumberedScans {
    pub scans: Vec<NumberedScan>,
    /// Whether the subjects' numbers are only those of their rows, which are right if all are
    /// there.
    pub is_numbered_by_row: bool,
}

/// The scans of a summary, Mancovan or subject file.
pub fn read(loader: &Loader, path: &Path) -> Result<NumberedScans> {
    let mut archive = Archive::open(path).map_err(|error| error.at(path.display()))?;
    let usual_name = ["fnc_corrs_all", "fnc_corrs"].into_iter().find(|name| archive.has(name));
    let name = loader.variable.or(usual_name).unwrap_or_default();
    if !name.starts_with("fnc_corrs") {
        let files = listed_files(&mut archive, path)?;
        return from_subject_files(loader, &files, Components::read(&mut archive, "components")?);
    }
    if let Some(components) = Components::read(&mut archive, "comp_number")? {
        let values = read_numbers(&mut archive, name)?;
        let scans =
            among(loader, Some(components), |reading| from_mancovan(loader, reading, &values))?;
        return Ok(NumberedScans { scans, is_numbered_by_row: true });
    }
    if name == "fnc_corrs" {
        return read_subject_files(loader, &[Kind::Fnc.file(path)]);
    }
    let values = read_numbers(&mut archive, name)?;
    let components = Components::read(&mut archive, "components")?;
    let mut scans =
        among(loader, components, |reading| from_summary(loader, reading, values, name))?;
    let row_count = scans.last().map_or(0, |last| last.number.subject);
    let subjects = read_numbers_from_one(&mut archive, "subjects")?;
    if let Some(subjects) = subjects.as_ref().filter(|subjects| subjects.len() == row_count) {
        for NumberedScan { number, .. } in &mut scans {
            number.subject = subjects[number.subject - 1];
        }
    }
    Ok(NumberedScans { scans, is_numbered_by_row: subjects.is_none() })
}

/// Has `read` make the scans of results that may have only some components.
fn among(
    loader: &Loader,
    components: Option<Components>,
    read: impl FnOnce(&Reading) -> Result<Vec<NumberedScan>>,
) -> Result<Vec<NumberedScan>> {
    let reading = loader.reading.assuming(Content::Matrices).stating(Stated::Fisher);
    let Some(components) = components.filter(|components| !components.are_all_in_order()) else {
        return read(&reading);
    };
    let mut scans = read(&components.reading(&reading)?)?;
    for NumberedScan { scan, .. } in &mut scans {
        components.renumber(scan, &reading)?;
    }
    Ok(scans)
}

/// The subjects' files, which a summary lists relative to its own folder.
fn listed_files(summary: &mut Archive, summary_path: &Path) -> Result<Vec<SubjectFile>> {
    let subjects = read_numbers_from_one(summary, "subjects")?.unwrap_or_default();
    let mut files = Vec::new();
    for (row, relative) in summary.read("postProcessFiles")?.texts().iter().enumerate() {
        let path = summary_path.with_file_name(relative.replace('\\', "/"));
        let by_name = Kind::Fnc.files(std::slice::from_ref(&path)).pop();
        let subject = subjects.get(row).copied().or(by_name.map(|file| file.number.subject));
        let number = ScanNumber { subject: subject.unwrap_or(row + 1), session: 1 };
        files.push(SubjectFile { number, path });
    }
    Ok(files)
}

/// Subjects' files that were found without their summary, which lies beside their folder.
pub fn read_subject_files(loader: &Loader, files: &[SubjectFile]) -> Result<NumberedScans> {
    let folder = std::path::absolute(&files[0].path).unwrap_or_default().with_file_name("");
    let summary = folder.with_file_name(format!("{}.mat", file_name(&folder)));
    let components = match Archive::open(&summary) {
        Ok(mut archive) => Components::read(&mut archive, "components")?,
        Err(_) => None,
    };
    from_subject_files(loader, files, components)
}

/// Reads the files in parallel. Each holds all sessions of its subject.
fn from_subject_files(
    loader: &Loader,
    files: &[SubjectFile],
    components: Option<Components>,
) -> Result<NumberedScans> {
    let scans = among(loader, components, |reading| {
        let by_subject = loader.run.each(files.len(), |index, _| {
            let file = &files[index];
            read_sessions(reading, file).map_err(|error| error.at(file.path.display()))
        })?;
        Ok(by_subject.into_iter().flatten().collect())
    })?;
    Ok(NumberedScans { scans, is_numbered_by_row: false })
}

fn read_sessions(reading: &Reading, file: &SubjectFile) -> Result<Vec<NumberedScan>> {
    let values = read_numbers(&mut Archive::open(&file.path)?, "fnc_corrs")?;
    let values = if values.ndim() == 2 { values.insert_axis(Axis(0)) } else { values };
    let mut scans = Vec::new();
    for (session, matrix) in (1..).zip(values.outer_iter()) {
        let matrix = matrix
            .into_dimensionality::<Ix2>()
            .map_err(|_| bad_data!("'fnc_corrs' must be sessions x components x components."))?;
        let scan = RawScan {
            origin: file_name(&file.path),
            files: vec![file.path.clone()],
            ..reading.scan("", matrix, &[])?
        };
        scans.push(NumberedScan { number: ScanNumber { session, ..file.number }, scan });
    }
    Ok(scans)
}

/// From subjects x sessions x components x components, in which the first two axes may be missing.
fn from_summary(
    loader: &Loader,
    reading: &Reading,
    mut values: ArrayD<f64>,
    name: &str,
) -> Result<Vec<NumberedScan>> {
    while values.ndim() < 4 {
        let before_matrix = Axis(values.ndim().saturating_sub(2));
        values = values.insert_axis(before_matrix);
    }
    let values = values.into_dimensionality::<Ix4>().map_err(|_| {
        bad_data!("'{name}' must be subjects x sessions x components x components.")
    })?;
    let (subject_count, session_count, ..) = values.dim();
    let matrix = |scan: usize| {
        Ok(values.slice(s![scan / session_count, scan % session_count, .., ..]).to_owned())
    };
    let scans = reading.scans_of_arrays(subject_count * session_count, matrix, &[], loader.run)?;
    Ok(number_in_order(scans, session_count))
}

/// From subjects x edges or subjects x sessions x edges.
fn from_mancovan(
    loader: &Loader,
    reading: &Reading,
    values: &ArrayD<f64>,
) -> Result<Vec<NumberedScan>> {
    let session_count = if values.ndim() == 3 { values.shape()[1] } else { 1 };
    let width = values.shape().last().copied().unwrap_or(1);
    let rows = values.to_shape((values.len() / width, width)).expect("the same size");
    let mut reading = reading.clone();
    reading.edge_order = EdgeOrder::Upper;
    let (scans, _) = reading.scans_of_edge_table(rows.view(), &[], loader.run)?;
    Ok(number_in_order(scans, session_count))
}

/// Numbers scans that come subject by subject, each with all its sessions.
fn number_in_order(scans: Vec<RawScan>, session_count: usize) -> Vec<NumberedScan> {
    let number = |index| ScanNumber {
        subject: index / session_count + 1,
        session: index % session_count + 1,
    };
    (0..).map(number).zip(scans).map(|(number, scan)| NumberedScan { number, scan }).collect()
}
