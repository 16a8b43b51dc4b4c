//! Who is biclustered, and whose labels the fit may see.

use ndarray::{Array2, Axis};

use crate::base::linalg::to_f32;
use crate::base::{Key, Result, bad_data, list};
use crate::cohort::column::canonical;
use crate::cohort::folds::Kinship;
use crate::cohort::{Cohort, Outcome};
use crate::models::targets;

/// Those whose label is `group`.
pub fn within(cohort: &Cohort, group: &str) -> Result<Cohort> {
    let mut cohort = cohort.labelled()?;
    let label = cohort.roles.label.expect("a labelled cohort");
    let levels = cohort.column(label).levels().names;
    cohort.exclude(&format!("in group {group}"), |_, scan| {
        let is_outside = canonical(&scan.cells[label]) != canonical(group);
        is_outside.then(|| format!("not in group {group}"))
    });
    if cohort.size() == 0 {
        return Err(bad_data!("'within' is '{group}', but the labels are: {}.", list(levels)));
    }
    Ok(cohort)
}

/// Everyone, or where labels differ everyone with one; and their classes, if the labels are such.
pub fn with_classes(cohort: &Cohort) -> Result<(Cohort, Option<Outcome>)> {
    let labels_differ = cohort.roles.label.is_some_and(|label| {
        let levels = cohort.column(label).levels().names;
        levels.iter().filter(|level| !level.is_empty()).count() > 1
    });
    if !labels_differ {
        return Ok((cohort.clone(), None));
    }
    let cohort = cohort.labelled()?;
    let outcome = cohort.outcome()?;
    Ok((cohort, (!outcome.is_continuous()).then_some(outcome)))
}

/// The labels that the fit's classifier sees. Groups are tested only on the other people.
pub struct ShownLabels {
    /// Positions in the order of IDs.
    pub positions: Vec<usize>,
    /// People in that order x classes, with zeros for a withheld label. A shown one weighs so much
    /// that the mean over everyone is the mean over those shown.
    pub targets: Array2<f32>,
}

impl ShownLabels {
    /// About `share` of the people, as whole families.
    pub fn draw(cohort: &Cohort, outcome: &Outcome, share: f64, key: Key) -> Self {
        let by_id = cohort.by_id();
        let positions = Kinship::of(&cohort.select(&by_id)).sample_families(share, key);
        let mut weights = Array2::zeros((by_id.len(), 1));
        for &position in &positions {
            weights[[position, 0]] = by_id.len() as f64 / positions.len() as f64;
        }
        let everyone = targets(&outcome.values, outcome.width()).select(Axis(0), &by_id);
        Self { positions, targets: to_f32(&(everyone * weights)) }
    }
}
