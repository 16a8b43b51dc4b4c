//! Columns of the table as numbers: measures as they are, and words as one indicator for each.

use ndarray::{Array2, Axis};
use serde::{Deserialize, Serialize};

use crate::base::{Result, bad_data, list};
use crate::cohort::column::canonical;
use crate::cohort::{Cohort, Column};
use crate::stats::mean;

const MOST_LEVELS: usize = 500;

/// One column's coding. Values are centred, and a missing or unknown one gets zero.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Term {
    column: String,
    /// Empty for a measure.
    levels: Vec<String>,
    means: Vec<f64>,
}

impl Term {
    fn find<'a>(&self, cohort: &'a Cohort) -> Result<Column<'a>> {
        let number = cohort.find_column(&self.column);
        Ok(cohort.column(number.map_err(|error| error.at("The model adjusts for a covariate"))?))
    }

    /// In a new cohort, an unknown word is far more often another spelling than another level.
    pub fn check(&self, cohort: &mut Cohort) -> Result<()> {
        let (name, cells) = (&self.column, self.find(cohort)?.cells);
        let unknown = |cell: &&&str| !cell.is_empty() && !self.levels.contains(&canonical(cell));
        if let Some(cell) = cells.iter().find(unknown).filter(|_| !self.levels.is_empty()) {
            return Err(bad_data!(
                "Column '{name}' has '{cell}', but the model knows only: {}. Write it as in training, or leave the cell empty to adjust nothing.",
                list(&self.levels)
            ));
        }
        cohort.warn_of_gaps(cohort.find_column(name)?);
        Ok(())
    }
}

/// The columns that could explain a group difference without any help from the brain.
pub fn confounds(cohort: &Cohort) -> Vec<usize> {
    let roles = &cohort.roles;
    let usable = |&column: &usize| {
        let levels = cohort.column(column).groups().0.len();
        let is_measure = cohort.column(column).numbers().is_ok_and(|values| values.is_some());
        levels > 1
            && (Some(column) == roles.site || cohort.column(column).numbers().is_ok())
            && (is_measure || levels <= MOST_LEVELS)
    };
    [roles.site, roles.age, roles.sex, roles.motion].into_iter().flatten().filter(usable).collect()
}

pub fn terms(cohort: &Cohort, columns: &[usize]) -> Result<Vec<Term>> {
    let term = |&number: &usize| {
        let column = cohort.column(number);
        // Sites are names even when they are written as numbers.
        if let Some(values) =
            if Some(number) == cohort.roles.site { None } else { column.numbers()? }
        {
            let centre = Some(mean(values)).filter(|centre| !centre.is_nan());
            return Ok(Term {
                column: column.name.into(),
                levels: Vec::new(),
                means: vec![centre.unwrap_or(0.0)],
            });
        }
        let (names, codes) = column.groups();
        if names.len() > MOST_LEVELS {
            return Err(bad_data!(
                "Column '{}' has {} different words, too many to adjust for; the limit is {MOST_LEVELS}.",
                column.name,
                names.len()
            ));
        }
        let known = || codes.iter().filter(|&&code| !names[code].is_empty());
        let levels = names.iter().enumerate().filter(|(_, name)| !name.is_empty());
        let (levels, means) = levels
            .map(|(level, name)| {
                (canonical(name), mean(known().map(|&code| f64::from(code == level))))
            })
            .unzip();
        Ok(Term { column: column.name.into(), levels, means })
    };
    columns.iter().map(term).collect()
}

/// People x coded columns.
pub fn matrix(terms: &[Term], cohort: &Cohort) -> Result<Array2<f64>> {
    let mut design = Array2::zeros((cohort.size(), 0));
    for term @ Term { levels, means, .. } in terms {
        let column = term.find(cohort)?;
        let coded = if levels.is_empty() {
            let values = column.numbers()?.ok_or_else(|| {
                bad_data!("Column '{}' must hold numbers, as it did in training.", column.name)
            })?;
            Array2::from_shape_fn((values.len(), means.len()), |(row, at)| {
                if values[row].is_nan() { 0.0 } else { values[row] - means[at] }
            })
        } else {
            let codes: Vec<_> = column
                .cells
                .iter()
                .map(|cell| canonical(cell))
                .map(|cell| levels.iter().position(|level| *level == cell))
                .collect();
            Array2::from_shape_fn((codes.len(), means.len()), |(row, at)| {
                codes[row].map_or(0.0, |code| f64::from(code == at) - means[at])
            })
        };
        design.append(Axis(1), coded.view()).expect("a row for everyone");
    }
    Ok(design)
}

/// The coded covariates of a cohort, and its site too if asked for.
pub fn nuisance(cohort: &Cohort, with_site: bool) -> Result<Array2<f64>> {
    let site = cohort.roles.site.filter(|_| with_site);
    matrix(
        &terms(cohort, &cohort.roles.covariates.iter().copied().chain(site).collect::<Vec<_>>())?,
        cohort,
    )
}
