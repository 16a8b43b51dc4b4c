//! An evaluation's folds, and the numbering of its fits.
//!
//! Folds are numbered through all repeats: with five in a repeat, fold 7 is the third of the
//! second.

use std::ops::Range;

use ndarray::{Array2, Axis};

use super::options::{EvaluateOptions, MOST_FOLDS};
use crate::base::{Key, Result, bad_data};
use crate::cohort::column::Levels;
use crate::cohort::folds::Kinship;
use crate::cohort::{Cohort, Outcome};
use crate::features::FEWEST_AT_A_SITE;
use crate::results::FoldAssignment;
use crate::study::design::Design;

const FEWEST_TO_TRAIN_ON: usize = 4;
/// A correlation on fewer is 1 or -1 whatever the model.
const FEWEST_TO_CORRELATE: usize = 3;

/// One fold's rows, both in the order of IDs.
pub struct FoldRows {
    pub train: Vec<usize>,
    pub test: Vec<usize>,
}

impl FoldAssignment {
    /// The number of folds in all repeats.
    pub(super) fn total(&self) -> usize {
        self.count * self.fold_index.len()
    }

    /// `by_id` is every row, in the order of IDs.
    pub(super) fn rows(&self, fold: usize, by_id: &[usize]) -> FoldRows {
        let of_repeat = &self.fold_index[fold / self.count];
        let (test, train) = by_id.iter().partition(|&&row| of_repeat[row] == fold % self.count);
        FoldRows { train, test }
    }

    /// The numbers of a fold's fits: the one with the true labels and then, in the first repeat
    /// only, one for each permutation.
    pub(super) fn fits(&self, fold: usize, permutation_count: usize) -> Range<usize> {
        let first_fit = |earlier_folds: usize| {
            let permuted_folds = earlier_folds.min(self.count);
            earlier_folds + permuted_folds * permutation_count
        };
        first_fit(fold)..first_fit(fold + 1)
    }
}

/// Folds from a column, or else at random, with families together and classes balanced.
pub fn assign(
    cohort: &Cohort,
    outcome: &Outcome,
    design: &Design,
    options: &EvaluateOptions,
    key: Key,
) -> Result<FoldAssignment> {
    let kinship = &design.kinship;
    let (names, fold_index) = match &options.fold_by {
        Some(column) => {
            let Levels { names, codes: folds } = from_column(cohort, column)?;
            kinship.check_together(&folds, cohort)?;
            (Some(names), vec![folds])
        }
        None => {
            check_enough(cohort, outcome, kinship, options.folds)?;
            let draw = |repeat| design.folds(options.folds, key.of("folds").at(repeat));
            (None, (0..options.repeats).map(draw).collect())
        }
    };
    let mut independent = vec![false; cohort.size()];
    for row in kinship.independent(|_| true) {
        independent[row] = true;
    }
    let assignment = FoldAssignment {
        count: names.as_ref().map_or(options.folds, Vec::len),
        independent: independent.into_iter().collect(),
        repeats: fold_index.len(),
        names,
        fold_index,
    };
    check_training_sets(&assignment, outcome)?;
    Ok(assignment)
}

/// Says how many held-out scans ComBat cannot reach, since their site has too few in training.
pub fn unharmonised(cohort: &Cohort, assignment: &FoldAssignment) -> Option<String> {
    let Levels { names, codes: sites } = cohort.sites();
    let folds = &assignment.fold_index[0];
    let mut sizes = Array2::<usize>::zeros((names.len(), assignment.count));
    for (&site, &fold) in sites.iter().zip(folds) {
        sizes[[site, fold]] += 1;
    }
    let site_sizes = sizes.sum_axis(Axis(1));
    let is_unreached = |&(&site, &fold): &(&usize, &usize)| {
        site_sizes[site] - sizes[[site, fold]] < FEWEST_AT_A_SITE
    };
    match sites.iter().zip(folds).filter(is_unreached).count() {
        _ if names.len() < 2 => None,
        0 => None,
        count if count == sites.len() => Some(
            "Harmonisation reached no test site, since none was among the training people. Only \
             the training sites were harmonised."
                .into(),
        ),
        count => Some(format!(
            "Harmonisation did not reach {count} held-out scans, whose site had fewer than \
             {FEWEST_AT_A_SITE} among the training people."
        )),
    }
}

/// Each level of the column is a fold.
fn from_column(cohort: &Cohort, name: &str) -> Result<Levels> {
    let column = cohort.column(match cohort.roles.site {
        Some(site) if name == "site" => site,
        _ => cohort.find_column(name)?,
    });
    let folds = column.levels();
    if !(2..=MOST_FOLDS).contains(&folds.names.len()) || folds.names.contains(&String::new()) {
        return Err(bad_data!(
            "Column '{}' must give everyone one of 2 to 1,000 folds. Fill its empty cells, or \
             choose another for 'fold_by'.",
            column.name
        ));
    }
    Ok(folds)
}

/// Fails unless every fold can get a family, and a scan of each class or enough to correlate.
fn check_enough(
    cohort: &Cohort,
    outcome: &Outcome,
    kinship: &Kinship,
    fold_count: usize,
) -> Result<()> {
    let mut supplies = vec![(kinship.families.len(), "unrelated people".to_owned())];
    for (class, name) in outcome.classes.iter().enumerate() {
        supplies.push((outcome.rows_of(class).len(), format!("scans of class '{name}'")));
    }
    if outcome.is_continuous() {
        supplies.push((cohort.size() / FEWEST_TO_CORRELATE, "threes of scans".into()));
    }
    match supplies.into_iter().min() {
        Some((count, what)) if count < fold_count => Err(bad_data!(
            "There are only {count} {what}, too few for {fold_count} folds. {} scans were left \
             out; inspect says why. Add people, lower 'folds', or leave a rare class out with \
             'where'.",
            cohort.record.excluded.len()
        )),
        _ => Ok(()),
    }
}

/// Fails unless every fold leaves enough people, and more than one label, to train on.
fn check_training_sets(
    assignment: &FoldAssignment,
    Outcome { values, .. }: &Outcome,
) -> Result<()> {
    let everyone: Vec<usize> = (0..values.len()).collect();
    for fold in 0..assignment.total() {
        let train = assignment.rows(fold, &everyone).train;
        if train.len() < FEWEST_TO_TRAIN_ON
            || train.iter().all(|&row| values[row] == values[train[0]])
        {
            return Err(bad_data!(
                "A fold leaves under {FEWEST_TO_TRAIN_ON} people, or only one label, to train on. \
                 Use other folds, or add people."
            ));
        }
    }
    Ok(())
}
