//! Columns of the table as numbers: numeric ones centred, and words as one indicator for each.

use ndarray::{Array2, Axis};
use serde::{Deserialize, Serialize};

use crate::base::{Result, bad_data, list};
use crate::cohort::column::{Levels, canonical};
use crate::cohort::{Cohort, Column};
use crate::stats::mean;

/// A column with more different words is more likely an ID than a factor.
const MOST_LEVELS: usize = 500;

/// One column's coding. Values are centred, and a missing or unknown one gets zero.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Term {
    column: String,
    /// In canonical spelling; empty for a numeric column.
    levels: Vec<String>,
    /// The training people's mean of a numeric column, or their share at each level.
    means: Vec<f64>,
}

impl Term {
    fn of_numbers(column: &Column, values: Vec<f64>) -> Self {
        let centre = mean(values);
        let centre = if centre.is_nan() { 0.0 } else { centre };
        Self { column: column.name.into(), levels: Vec::new(), means: vec![centre] }
    }

    fn of_words(column: &Column) -> Result<Self> {
        let Levels { names, mut codes } = column.levels();
        if names.len() > MOST_LEVELS {
            return Err(bad_data!(
                "Column '{}' has {} different words, too many to adjust for; the limit is \
                 {MOST_LEVELS}.",
                column.name,
                names.len()
            ));
        }
        codes.retain(|&code| !names[code].is_empty());
        let mut term = Self { column: column.name.into(), levels: Vec::new(), means: Vec::new() };
        for (level, name) in names.iter().enumerate().filter(|(_, name)| !name.is_empty()) {
            term.levels.push(canonical(name));
            term.means.push(mean(codes.iter().map(|&code| f64::from(code == level))));
        }
        Ok(term)
    }

    fn position_in(&self, cohort: &Cohort) -> Result<usize> {
        let position = cohort.find_column(&self.column);
        position.map_err(|error| error.at("The model adjusts for a covariate"))
    }

    /// Fails if a new cohort lacks the column or has an unknown word in it, which is far more often
    /// another spelling than another level. Warns of empty cells.
    pub fn check(&self, cohort: &mut Cohort) -> Result<()> {
        let position = self.position_in(cohort)?;
        let is_unknown = |cell: &&str| !cell.is_empty() && !self.levels.contains(&canonical(cell));
        if !self.levels.is_empty()
            && let Some(cell) = cohort.column(position).cells.into_iter().find(is_unknown)
        {
            return Err(bad_data!(
                "Column '{}' has '{cell}', but the model knows only: {}. Write it as in training, \
                 or leave the cell empty to adjust nothing.",
                self.column,
                list(&self.levels)
            ));
        }
        cohort.warn_of_gaps(position);
        Ok(())
    }

    /// People x this term's coded columns.
    fn code(&self, cohort: &Cohort) -> Result<Array2<f64>> {
        let column = cohort.column(self.position_in(cohort)?);
        let shape = (cohort.size(), self.means.len());
        if self.levels.is_empty() {
            let values = column.numbers()?.ok_or_else(|| {
                bad_data!("Column '{}' must hold numbers, as it did in training.", column.name)
            })?;
            return Ok(Array2::from_shape_fn(shape, |(row, coded)| {
                if values[row].is_nan() { 0.0 } else { values[row] - self.means[coded] }
            }));
        }
        let level_of = |cell: String| self.levels.iter().position(|level| *level == cell);
        let codes: Vec<_> = column.cells.iter().map(|cell| level_of(canonical(cell))).collect();
        Ok(Array2::from_shape_fn(shape, |(row, level)| match codes[row] {
            Some(code) => f64::from(code == level) - self.means[level],
            None => 0.0,
        }))
    }
}

/// The columns that could explain a group difference without any help from the brain: those of
/// site, age, sex and motion that vary and can be coded.
pub fn confounds(cohort: &Cohort) -> Vec<usize> {
    let roles = &cohort.roles;
    let is_usable = |&position: &usize| {
        let column = cohort.column(position);
        let levels = column.levels().names;
        let can_be_coded = match column.numbers() {
            Ok(Some(_)) => true,
            Ok(None) => levels.len() <= MOST_LEVELS,
            // Numbers mixed with words make sense only as the names of sites.
            Err(_) => Some(position) == roles.site && levels.len() <= MOST_LEVELS,
        };
        levels.len() > 1 && can_be_coded
    };
    let candidates = [roles.site, roles.age, roles.sex, roles.motion];
    candidates.into_iter().flatten().filter(is_usable).collect()
}

/// The coding of some columns, learned from these people.
pub fn terms(cohort: &Cohort, columns: &[usize]) -> Result<Vec<Term>> {
    let term = |&position: &usize| {
        let column = cohort.column(position);
        // Sites are names even when they are written as numbers.
        let numbers = if Some(position) == cohort.roles.site { None } else { column.numbers()? };
        match numbers {
            Some(values) => Ok(Term::of_numbers(&column, values)),
            None => Term::of_words(&column),
        }
    };
    columns.iter().map(term).collect()
}

/// People x coded columns.
pub fn matrix(terms: &[Term], cohort: &Cohort) -> Result<Array2<f64>> {
    let mut design = Array2::zeros((cohort.size(), 0));
    for term in terms {
        design.append(Axis(1), term.code(cohort)?.view()).expect("a row for everyone");
    }
    Ok(design)
}

/// People x coded columns, with the coding learned from the same people.
pub fn coded(cohort: &Cohort, columns: &[usize]) -> Result<Array2<f64>> {
    matrix(&terms(cohort, columns)?, cohort)
}

/// The coded covariates of a cohort, and its site too if asked for.
pub fn nuisance(cohort: &Cohort, with_site: bool) -> Result<Array2<f64>> {
    let mut columns = cohort.roles.covariates.clone();
    if with_site {
        columns.extend(cohort.roles.site);
    }
    coded(cohort, &columns)
}
