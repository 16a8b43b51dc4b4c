//! Columns of the table as numbers: names as one indicator for each, and measures as a line or a
//! curve.
//!
//! A *covariate* is a column that the user named, whose effect is a straight line. A *nuisance* is
//! one such as age or motion, whose effect may be any smooth curve.

use ndarray::{Array1, Array2, Axis};
use serde::{Deserialize, Serialize};

use super::spline::Spline;
use crate::base::linalg::orthonormal;
use crate::base::state::damaged;
use crate::base::{Result, bad_data, list};
use crate::cohort::column::{Levels, canonical};
use crate::cohort::{Cohort, Column};
use crate::stats::hypothesis::with_intercept;

/// A column with more different words is more likely an ID than a factor.
pub const MOST_LEVELS: usize = 500;
/// Whole numbers may be codes if they have at most so many values, with so many scans for each.
const CODE_LIMITS: [(usize, usize); 2] = [(10, 3), (30, 15)];
/// A curve gains a degree of freedom with each doubling of the scans beyond this many.
const SCANS_FOR_A_CURVE: usize = 6;
const MOST_FREEDOM: usize = 7;

/// One column's coding. Values are centred, and a missing or unknown one gets zero.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Term {
    column: String,
    /// In canonical spelling; empty for a numeric column.
    levels: Vec<String>,
    /// Of a numeric column, whose basis functions follow the line; None for the line alone.
    spline: Option<Spline>,
    /// The training people's mean of each coded column.
    means: Vec<f64>,
    /// Nobody asked for a nuisance, so a later cohort need not have it.
    #[serde(default)]
    is_nuisance: bool,
}

impl Term {
    fn new(cohort: &Cohort, position: usize, is_nuisance: bool) -> Result<Self> {
        let column = cohort.column(position);
        let mut term = Self {
            column: column.name.into(),
            levels: Vec::new(),
            spline: None,
            means: Vec::new(),
            is_nuisance,
        };
        let numbers =
            if cohort.roles.holds_names(position) { None } else { term.numbers(&column)? };
        match numbers {
            Some(values) => {
                term.spline = term.spline_for(values, cohort.roles.is_measure(position))
            }
            None => term.levels = level_names(&column)?,
        }
        let rows: Vec<Vec<f64>> = term.uncentred(&column)?.into_iter().flatten().collect();
        let mean =
            |coded: usize| rows.iter().map(|row| row[coded]).sum::<f64>() / rows.len() as f64;
        term.means =
            (0..term.size()).map(|coded| if rows.is_empty() { 0.0 } else { mean(coded) }).collect();
        Ok(term)
    }

    /// A word among a covariate's numbers is an error, and among a nuisance's a missing value.
    fn numbers(&self, column: &Column) -> Result<Option<Vec<f64>>> {
        if self.is_nuisance { Ok(column.readable_numbers()) } else { column.numbers() }
    }

    /// None where a line is all that is wanted, or all that the values allow.
    fn spline_for(&self, mut values: Vec<f64>, is_measure: bool) -> Option<Spline> {
        values.retain(|value| !value.is_nan());
        let mut levels = values.clone();
        levels.sort_by(f64::total_cmp);
        levels.dedup();
        let freedom = if self.is_nuisance { curve_freedom(values.len()) } else { 1 };
        if levels.len() <= 2 {
            None
        } else if levels.len() <= freedom + 1 || !is_measure && may_be_codes(&levels, values.len())
        {
            Some(Spline::through(levels))
        } else {
            (freedom > 1).then(|| Spline::smooth(&values, freedom))
        }
    }

    /// The number of coded columns.
    fn size(&self) -> usize {
        match self.levels.len() {
            0 => 1 + self.spline.as_ref().map_or(0, Spline::size),
            levels => levels,
        }
    }

    pub fn is_nuisance(&self) -> bool {
        self.is_nuisance
    }

    pub fn heading(&self) -> &str {
        &self.column
    }

    /// The column in any cohort. Fails if it is absent or useless, or has a word that training did
    /// not, which is far more often another spelling than another level.
    pub fn position_in(&self, cohort: &Cohort) -> Result<usize> {
        let position = cohort.find_column(&self.column);
        let position = position.map_err(|error| error.at("The model adjusts for a covariate"))?;
        if self.is_nuisance && !self.is_filled_in(&cohort.column(position)) {
            return Err(bad_data!("Column '{}' has no values of the kind needed.", self.column));
        }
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
        Ok(position)
    }

    /// Whether a column has some value that this term can code.
    fn is_filled_in(&self, column: &Column) -> bool {
        self.uncentred(column).is_ok_and(|scans| scans.iter().any(Option::is_some))
    }

    /// Each scan's coded values; None where it has no value, or an unknown one.
    fn uncentred(&self, column: &Column) -> Result<Vec<Option<Vec<f64>>>> {
        if !self.levels.is_empty() {
            let indicators = |cell: &&str| {
                let cell = canonical(cell);
                let code = self.levels.iter().position(|level| *level == cell)?;
                Some((0..self.levels.len()).map(|level| f64::from(level == code)).collect())
            };
            return Ok(column.cells.iter().map(indicators).collect());
        }
        let values = match self.numbers(column)? {
            Some(values) => values,
            // A column of names that is empty in training has neither levels nor numbers.
            None if self.is_nuisance => vec![f64::NAN; column.cells.len()],
            None => {
                let name = column.name;
                return Err(bad_data!("Column '{name}' must hold numbers, as it did in training."));
            }
        };
        let coded = |value: f64| match &self.spline {
            Some(spline) => [vec![spline.clamp(value)], spline.basis(value)].concat(),
            None => vec![value],
        };
        Ok(values.into_iter().map(|value| (!value.is_nan()).then(|| coded(value))).collect())
    }

    /// People x this term's coded columns.
    fn code(&self, cohort: &Cohort, withheld: &[usize]) -> Result<Array2<f64>> {
        if !self.spline.as_ref().is_none_or(Spline::is_sound) || self.means.len() != self.size() {
            return Err(damaged("terms"));
        }
        let mut coded = Array2::zeros((cohort.size(), self.means.len()));
        let position = match cohort.find_column(&self.column) {
            Ok(position) => position,
            Err(_) if self.is_nuisance => return Ok(coded),
            Err(error) => return Err(error.at("The model adjusts for a covariate")),
        };
        if self.is_nuisance && withheld.contains(&position) {
            return Ok(coded);
        }
        let means = Array1::from(self.means.clone());
        for (mut row, values) in
            coded.outer_iter_mut().zip(self.uncentred(&cohort.column(position))?)
        {
            if let Some(values) = values {
                row.assign(&(Array1::from(values) - &means));
            }
        }
        Ok(coded)
    }
}

fn level_names(column: &Column) -> Result<Vec<String>> {
    let Levels { names, .. } = column.levels();
    if names.len() > MOST_LEVELS {
        return Err(bad_data!(
            "Column '{}' has {} different words, too many to adjust for; the limit is \
             {MOST_LEVELS}.",
            column.name,
            names.len()
        ));
    }
    Ok(names.iter().filter(|name| !name.is_empty()).map(|name| canonical(name)).collect())
}

/// Whether these different values could be the numbers of scanners, say, and not amounts. An effect
/// for each removes a slope too, so it is right either way, at the cost of degrees of freedom.
pub fn may_be_codes(levels: &[f64], scan_count: usize) -> bool {
    let are_few = |&(most, scans_each): &(usize, usize)| {
        levels.len() <= most && scan_count >= scans_each * levels.len()
    };
    levels.iter().all(|level| level.fract() == 0.0) && CODE_LIMITS.iter().any(are_few)
}

/// A line below 24 scans, a parabola below 48, and so on.
fn curve_freedom(scan_count: usize) -> usize {
    let doublings = (scan_count / SCANS_FOR_A_CURVE).max(1).ilog2();
    (doublings as usize).clamp(1, MOST_FREEDOM)
}

/// The coding of some covariates and nuisances, learned from these people.
pub fn learn(cohort: &Cohort, covariates: &[usize], nuisances: &[usize]) -> Result<Vec<Term>> {
    let straight = covariates.iter().map(|&column| Term::new(cohort, column, false));
    let curved = nuisances.iter().map(|&column| Term::new(cohort, column, true));
    straight.chain(curved).collect()
}

/// People x coded columns. A nuisance whose column is absent or `withheld` gets zeros.
pub fn matrix(terms: &[Term], cohort: &Cohort, withheld: &[usize]) -> Result<Array2<f64>> {
    let mut design = Array2::zeros((cohort.size(), 0));
    for term in terms {
        design.append(Axis(1), term.code(cohort, withheld)?.view()).expect("a row for everyone");
    }
    Ok(design)
}

/// Orthonormal columns for the intercept and some nuisances.
pub fn basis(cohort: &Cohort, nuisances: &[usize]) -> Result<Array2<f64>> {
    Ok(orthonormal(with_intercept(coded(cohort, &[], nuisances)?.view()).view()))
}

/// People x coded columns, with the coding learned from the same people.
pub fn coded(cohort: &Cohort, covariates: &[usize], nuisances: &[usize]) -> Result<Array2<f64>> {
    matrix(&learn(cohort, covariates, nuisances)?, cohort, &[])
}
