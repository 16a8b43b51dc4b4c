//! Looking at a cohort with no model: what was read, and its matrices.

use std::collections::HashSet;
use std::sync::Arc;

use ndarray::Array3;

use crate::base::options::{Options, Settings};
use crate::base::{Result, Run, memory};
use crate::cohort::column::Levels;
use crate::cohort::{Cohort, Outcome, PassedOver, SESSION, TASK, edges};
use crate::features::{FeatureOptions, Spec};
use crate::results::{
    ConnectivityResult, FilesPassedOver, Header, Inspection, LevelCount, MissingRegions,
};
use crate::stats::pick;

/// For each cell of the matrices: as an edge, in single precision, and as the host's double.
const BYTES_PER_CELL: f64 = 2.0 + 4.0 + 8.0;

/// Those who have a label and every covariate, or everyone if nobody has.
fn people_shown(cohort: &Cohort) -> Cohort {
    let labelled = cohort.labelled().unwrap_or_else(|_| cohort.clone());
    labelled.with_covariates().unwrap_or(labelled)
}

/// What was read and what looks wrong. Faults in the labels are warnings here, not errors.
pub fn inspect(cohort: &Cohort) -> Inspection {
    let mut shown = people_shown(cohort);
    let mut outcome = None;
    if cohort.roles.label.is_some() {
        match shown.labelled().and_then(|labelled| labelled.outcome()) {
            Ok(labels) => outcome = Some(labels),
            // This alone would stop a study, so it comes first.
            Err(error) => Arc::make_mut(&mut shown.record).warnings.insert(0, error.message),
        }
    }
    let is_continuous = outcome.as_ref().is_some_and(Outcome::is_continuous);
    let class_column = if is_continuous { None } else { shown.roles.label };
    let signals = shown.scans.iter().map(|scan| scan.data.signal.as_ref());
    let several_levels = |heading| {
        let column = shown.find_column(heading).ok()?;
        Some(level_counts(&shown, column)).filter(|counts| counts.len() > 1)
    };
    let people: HashSet<&String> = shown.scans.iter().map(|scan| &scan.person).collect();
    let passed_over = |PassedOver { reason, files }: &PassedOver| FilesPassedOver {
        reason: reason.clone(),
        files: files.iter().map(|path| path.display().to_string()).collect(),
    };
    Inspection {
        session_counts: several_levels(SESSION),
        task_counts: several_levels(TASK),
        people: Some(people.len()),
        passed_over: shown.record.passed_over.iter().map(passed_over).collect(),
        header: Header::of(&shown, outcome.as_ref()),
        class_counts: class_column.map(|column| level_counts(&shown, column)),
        site_counts: shown.roles.site.map(|column| level_counts(&shown, column)),
        columns: shown.columns.to_vec(),
        groupings: shown.atlas.groupings.iter().map(|(name, _)| name.clone()).collect(),
        time_points: signals.map(|signal| Some(signal?.length)).collect(),
        missing_regions: missing_regions(&shown),
    }
}

fn level_counts(cohort: &Cohort, column: usize) -> Vec<LevelCount> {
    let Levels { names, codes } = cohort.column(column).levels();
    let mut counts: Vec<_> = names.into_iter().map(|name| LevelCount { name, count: 0 }).collect();
    for code in codes {
        counts[code].count += 1;
    }
    counts
}

fn missing_regions(cohort: &Cohort) -> Vec<MissingRegions> {
    let each = cohort.scans.iter().map(|scan| MissingRegions {
        id: scan.id.clone(),
        regions: pick(&cohort.atlas.names, &scan.data.missing_regions()),
    });
    each.filter(|missing| !missing.regions.is_empty()).collect()
}

/// People x regions x regions with a zero diagonal, for the people that [`inspect`] lists.
pub fn connectivity(
    cohort: &Cohort,
    settings: &Settings,
    run: &Run,
) -> Result<(ConnectivityResult, Array3<f32>)> {
    let cohort = people_shown(cohort);
    let spec = Spec::single(&settings.read()?)?;
    let region_count = cohort.regions();
    let cell_count = cohort.size() as f64 * (region_count * region_count) as f64;
    memory::require(BYTES_PER_CELL * cell_count, "These matrices")?;
    run.stage("Connecting");
    let values = spec.fit(&cohort, run)?.values;
    let mut matrices =
        memory::zeros((cohort.size(), region_count, region_count), "These matrices")?;
    run.map_owned(matrices.outer_iter_mut(), |person, mut matrix| {
        let row = values.row(person).to_slice().expect("row-major");
        let diagonal = 0.0;
        matrix.assign(&edges::to_matrix(region_count, row, diagonal));
        Ok(())
    })?;
    let options = settings.only(&FeatureOptions::declarations());
    Ok((ConnectivityResult { header: Header::of(&cohort, None), options }, matrices))
}
