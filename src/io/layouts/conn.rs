//! CONN's first-level ROI results: `Z` as sources x targets x people.

use ndarray::{Axis, Ix3};

use super::Loader;
use super::single::numbers;
use crate::base::{Result, bad_data};
use crate::cohort::{Content, Source};
use crate::io::archive::Archive;

pub const PREFIX: &str = "resultsROI_Condition";

pub fn load(loader: &Loader, archive: &mut Archive) -> Option<Result<Source>> {
    let is_conn = ["Z", "names", "names2"].iter().all(|name| archive.entry(name).is_some());
    (is_conn && loader.variable.is_none_or(|name| name == "Z")).then(|| read(loader, archive))
}

fn read(loader: &Loader, archive: &mut Archive) -> Result<Source> {
    let (sources, targets) = (archive.read("names")?.texts(), archive.read("names2")?.texts());
    let z = numbers(archive.read("Z")?, "Z")?;
    let z = if z.ndim() == 2 { z.insert_axis(Axis(2)) } else { z };
    let fits = |z: &ndarray::Array3<f64>| z.shape()[..2] == [sources.len(), targets.len()];
    let z = z
        .into_dimensionality::<Ix3>()
        .ok()
        .filter(fits)
        .ok_or_else(|| bad_data!("The shape of Z does not fit 'names' and 'names2'."))?;
    let target = |name: &String| {
        targets.iter().position(|other| other == name).ok_or_else(|| {
            bad_data!("Source '{name}' is not among the targets, so there is no square matrix.")
        })
    };
    let columns: Vec<usize> = sources.iter().map(target).collect::<Result<_>>()?;
    let reading = loader.reading.of(Content::Matrices);
    let matrix = |person| Ok(z.index_axis(Axis(2), person).select(Axis(1), &columns));
    let mut scans = reading.several(z.len_of(Axis(2)), matrix, &[], loader.run)?;
    scans[0].header = if reading.selection.is_empty() {
        sources
    } else {
        crate::stats::pick(&sources, &reading.selection)
    };
    let assumptions = vec![format!(
        "Of CONN's {} targets, the {} that are also sources were kept.",
        targets.len(),
        columns.len()
    )];
    Ok(Source {
        layout: "CONN".into(),
        scans,
        anonymous: true,
        fisher: true,
        assumptions,
        ..Source::default()
    })
}
