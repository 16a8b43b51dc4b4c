//! An evaluation's folds, and the numbering of its fits.

use std::ops::Range;

use ndarray::Array2;

use crate::base::{Node, Options, Result, bad_data, tree};
use crate::cohort::folds::{Exchange, Kinship};
use crate::cohort::{Cohort, Outcome};

const FEWEST_TO_TRAIN_ON: usize = 4;

pub struct Folds {
    /// In one repeat.
    pub count: usize,
    /// Repeats x people.
    assigned: Vec<Vec<usize>>,
    names: Option<Vec<String>>,
    by_id: Vec<usize>,
    kinship: Kinship,
}

impl Folds {
    pub fn new(cohort: &Cohort, outcome: &Outcome, options: &Options) -> Result<Self> {
        let kinship = Kinship::of(cohort);
        let (count, assigned, names) = match options.text("fold_by") {
            Some(name) => {
                let column = cohort.column(
                    cohort
                        .roles
                        .site
                        .filter(|_| name == "site")
                        .map_or_else(|| cohort.find_column(name), Ok)?,
                );
                let (names, folds) = column.groups();
                if !(2..=1000).contains(&names.len()) || names.contains(&String::new()) {
                    return Err(bad_data!(
                        "Column '{}' must give everyone one of 2 to 1,000 folds. Fill its empty cells, or choose another for 'fold_by'.",
                        column.name
                    ));
                }
                kinship.check_together(&folds, cohort)?;
                (names.len(), vec![folds], Some(names))
            }
            None => {
                let count = options.int("folds");
                let sizes = (0..outcome.classes.len()).map(|class| {
                    (
                        outcome.rows_of(class).len(),
                        format!("scans of class '{}'", outcome.classes[class]),
                    )
                });
                let continuous = outcome
                    .classes
                    .is_empty()
                    .then(|| (cohort.size() / 3, "threes of scans".into()));
                let groups = sizes
                    .chain(continuous)
                    .chain([(kinship.families.len(), "unrelated people".into())]);
                if let Some((size, what)) = groups.min().filter(|(size, _)| *size < count) {
                    return Err(bad_data!(
                        "There are only {size} {what}, too few for {count} folds. {} scans were left out; inspect says why. Add people, lower 'folds', or leave a rare class out with 'where'.",
                        cohort.record.excluded.len()
                    ));
                }
                let repeat = |repeat| {
                    kinship.folds(count, Some(outcome), options.key().of("folds").at(repeat))
                };
                (count, (0..options.int("repeats")).map(repeat).collect(), None)
            }
        };
        let folds = Self { count, assigned, names, by_id: cohort.by_id(), kinship };
        for (train, _) in (0..folds.total()).map(|fold| folds.split(fold)) {
            if train.len() < FEWEST_TO_TRAIN_ON
                || train.iter().all(|&row| outcome.values[row] == outcome.values[train[0]])
            {
                return Err(bad_data!(
                    "A fold leaves under {FEWEST_TO_TRAIN_ON} people, or only one label, to train on. Use other folds, or add people."
                ));
            }
        }
        Ok(folds)
    }

    pub fn total(&self) -> usize {
        self.count * self.assigned.len()
    }

    /// The training rows and the test rows, both in ID order.
    pub fn split(&self, fold: usize) -> (Vec<usize>, Vec<usize>) {
        self.by_id
            .iter()
            .partition(|&&row| self.assigned[fold / self.count][row] != fold % self.count)
    }

    /// A fold's fits: the true labels first and then, in the first repeat only, the permutations.
    pub fn units(&self, fold: usize, permutations: usize) -> Range<usize> {
        units(self.count, fold, permutations)
    }

    pub fn exchange(&self) -> Exchange {
        self.kinship.exchange(&self.assigned[0])
    }

    pub fn describe(&self) -> Node {
        let assigned =
            Array2::from_shape_fn((self.assigned.len(), self.by_id.len()), |(repeat, row)| {
                self.assigned[repeat][row] as f64
            });
        let mut independent = vec![0.0; self.by_id.len()];
        self.kinship.independent(|_| true).into_iter().for_each(|row| independent[row] = 1.0);
        tree! { "count": self.count, "independent": independent, "repeats": self.assigned.len(), "names": self.names.as_ref().map(Node::list), "fold_index": assigned }
    }
}

pub fn units(count: usize, fold: usize, permutations: usize) -> Range<usize> {
    let start = |fold: usize| fold + fold.min(count) * permutations;
    start(fold)..start(fold + 1)
}
