//! GIFT's functional network connectivity (FNC): Fisher's z between components.
//!
//! The summary is the file that holds everyone's FNC, or lists a file for each subject. Mancovan is
//! GIFT's statistics toolbox, which keeps the edges among the components that were chosen in it.

use std::path::Path;

use ndarray::{ArrayD, Axis, Ix2, Ix4, s};

use super::names::{Kind, ScanNumber, SubjectFile};
use crate::base::{Result, bad_data};
use crate::cohort::{Content, RawScan, Reading, edges, ids};
use crate::io::archive::Archive;
use crate::io::files::file_name;
use crate::io::layouts::loader::Loader;
use crate::io::layouts::variables::read_numbers;
use crate::stats::pick;

/// A scan that has no ID yet.
pub struct NumberedScan {
    pub number: ScanNumber,
    pub scan: RawScan,
}

/// The scans of a summary, Mancovan or subject file.
pub fn read(loader: &Loader, path: &Path) -> Result<Vec<NumberedScan>> {
    let mut archive = Archive::open(path).map_err(|error| error.at(path.display()))?;
    let usual_name = ["fnc_corrs_all", "fnc_corrs"].into_iter().find(|name| archive.has(name));
    let name = loader.variable.or(usual_name).unwrap_or_default();
    if !name.starts_with("fnc_corrs") {
        read_subject_files(loader, &listed_files(&mut archive, path)?)
    } else if archive.has("comp_number") {
        let values = read_numbers(&mut archive, name)?;
        from_mancovan(loader, &values, &archive.read("comp_number")?.texts())
    } else if name == "fnc_corrs" {
        read_subject_files(loader, &[Kind::Fnc.file(path)])
    } else {
        from_summary(loader, read_numbers(&mut archive, name)?, name)
    }
}

/// The subjects' files, which a summary lists relative to its own folder.
fn listed_files(summary: &mut Archive, summary_path: &Path) -> Result<Vec<SubjectFile>> {
    let mut files = Vec::new();
    for (subject, relative) in (1..).zip(summary.read("postProcessFiles")?.texts()) {
        let path = summary_path.with_file_name(relative.replace('\\', "/"));
        files.push(SubjectFile { number: ScanNumber { subject, session: 1 }, path });
    }
    Ok(files)
}

/// Reads the files in parallel. Each holds all sessions of its subject.
pub fn read_subject_files(loader: &Loader, files: &[SubjectFile]) -> Result<Vec<NumberedScan>> {
    let reading = loader.reading.assuming(Content::Matrices);
    let by_subject = loader.run.each(files.len(), |index, _| {
        let file = &files[index];
        read_sessions(&reading, file).map_err(|error| error.at(file.path.display()))
    })?;
    Ok(by_subject.into_iter().flatten().collect())
}

fn read_sessions(reading: &Reading, file: &SubjectFile) -> Result<Vec<NumberedScan>> {
    let values = read_numbers(&mut Archive::open(&file.path)?, "fnc_corrs")?;
    let values = if values.ndim() == 2 { values.insert_axis(Axis(0)) } else { values };
    let mut scans = Vec::new();
    for (session, matrix) in (1..).zip(values.outer_iter()) {
        let matrix = matrix
            .into_dimensionality::<Ix2>()
            .map_err(|_| bad_data!("'fnc_corrs' must be sessions x components x components."))?;
        let scan = RawScan { origin: file_name(&file.path), ..reading.scan("", matrix, &[])? };
        scans.push(NumberedScan { number: ScanNumber { session, ..file.number }, scan });
    }
    Ok(scans)
}

/// From subjects x sessions x components x components, in which the first two axes may be missing.
fn from_summary(loader: &Loader, mut values: ArrayD<f64>, name: &str) -> Result<Vec<NumberedScan>> {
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
    let reading = loader.reading.assuming(Content::Matrices);
    let scans = reading.scans_of_arrays(subject_count * session_count, matrix, &[], loader.run)?;
    Ok(number_in_order(scans, session_count))
}

/// From subjects x edges or subjects x sessions x edges, among the given components.
fn from_mancovan(
    loader: &Loader,
    values: &ArrayD<f64>,
    components: &[String],
) -> Result<Vec<NumberedScan>> {
    let session_count = if values.ndim() == 3 { values.shape()[1] } else { 1 };
    let width = values.shape().last().copied().unwrap_or(1);
    if edges::count(components.len()) != width {
        return Err(bad_data!(
            "There are {width} edges, which does not fit the {} components of 'comp_number'.",
            components.len()
        ));
    }
    let rows = values.to_shape((values.len() / width, width)).expect("the same size");
    let mut reading = loader.reading.clone();
    reading.selection = component_positions(components, &reading.selection)?;
    let mut scans = reading.scans_of_edge_table(rows.view(), &[], loader.run)?;
    scans[0].header = pick(components, &reading.selection);
    Ok(number_in_order(scans, session_count))
}

/// Mancovan lists components in the user's order. These are the positions in that list of the
/// `selection`, or without one of all components in the order of their numbers.
fn component_positions(components: &[String], selection: &[usize]) -> Result<Vec<usize>> {
    if selection.is_empty() {
        let mut positions: Vec<usize> = (0..components.len()).collect();
        positions.sort_by_key(|&position| ids::natural(&components[position]));
        return Ok(positions);
    }
    let position = |region: &usize| {
        let wanted = (region + 1).to_string();
        components.iter().position(|component| *component == wanted).ok_or_else(|| {
            bad_data!("'regions' asks for component {wanted}, which Mancovan did not use.")
        })
    };
    selection.iter().map(position).collect()
}

/// Numbers scans that come subject by subject, each with all its sessions.
fn number_in_order(scans: Vec<RawScan>, session_count: usize) -> Vec<NumberedScan> {
    let number = |index| ScanNumber {
        subject: index / session_count + 1,
        session: index % session_count + 1,
    };
    (0..).map(number).zip(scans).map(|(number, scan)| NumberedScan { number, scan }).collect()
}
