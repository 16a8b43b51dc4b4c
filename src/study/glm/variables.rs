//! The columns of a formula as numbers.
//!
//! Numbers are centred, and a factor's levels are coded to sum to zero. So beside an interaction a
//! main effect is the mean over the other factor's levels, or that at the other number's mean: the
//! tests of type III.

use std::collections::BTreeMap;

use ndarray::{Array2, Axis};

use super::formula::Term;
use super::questions::Question;
use crate::base::{Result, bad_data, list};
use crate::cohort::column::{Levels, normalised, number};
use crate::cohort::{Cohort, FEW_VALUES, Outcome, is_control};
use crate::features::terms::{MOST_LEVELS, may_be_codes};
use crate::models::targets;
use crate::stats::{mean, pick};

/// Like controls, these are the level that the others are set against.
const BASELINES: [&str; 5] = ["pre", "before", "baseline", "placebo", "sham"];

/// Each column of a model by its position in the table, as a factor's levels or as numbers. NaN
/// marks a scan that lacks any of them.
pub struct Variables<'a> {
    headings: &'a [String],
    by_column: BTreeMap<usize, Outcome>,
    scan_count: usize,
}

impl<'a> Variables<'a> {
    /// `labels` serve for the label's column.
    pub fn read(cohort: &'a Cohort, labels: Option<&Outcome>, question: &Question) -> Result<Self> {
        let mut by_column = BTreeMap::new();
        for column in question.columns() {
            let is_amount = question.raises(column) || cohort.roles.is_measure(column);
            let variable = match labels.filter(|_| cohort.roles.label == Some(column)) {
                Some(labels) if !is_amount => labels.clone(),
                _ => read_column(cohort, column, is_amount, question)?,
            };
            let is_tested = question.tested_columns().contains(&column);
            if (question.raises(column) || is_amount && is_tested) && !variable.is_continuous() {
                return Err(bad_data!(
                    "'{}' holds names ({}), so it has no powers and no trend. Write them as \
                     numbers, and name the column in 'continuous'.",
                    cohort.columns[column],
                    list(&variable.classes)
                ));
            }
            by_column.insert(column, variable);
        }
        for scan in 0..cohort.size() {
            if by_column.values().any(|variable| variable.values[scan].is_nan()) {
                by_column.values_mut().for_each(|variable| variable.values[scan] = f64::NAN);
            }
        }
        Ok(Self { headings: &cohort.columns, by_column, scan_count: cohort.size() })
    }

    /// The same for some scans that have every value, without the levels that none of them has.
    pub fn among(&self, rows: &[usize]) -> Self {
        let among = |(&column, variable): (&usize, &Outcome)| {
            (column, without_empty_levels(variable.select(rows)))
        };
        let by_column = self.by_column.iter().map(among).collect();
        Self { headings: self.headings, by_column, scan_count: rows.len() }
    }

    pub fn get(&self, column: usize) -> &Outcome {
        &self.by_column[&column]
    }

    pub fn headings(&self) -> &'a [String] {
        self.headings
    }

    pub fn scan_count(&self) -> usize {
        self.scan_count
    }

    /// How many columns a term has, which may be too many to make.
    pub fn width(&self, term: &Term) -> f64 {
        let of_column = |column| self.get(column).classes.len().saturating_sub(1).max(1) as f64;
        term.columns().map(of_column).product()
    }

    /// Scans x the terms' columns. Two levels are -0.5 and 0.5, so a slope is their difference.
    pub fn coded<'t>(&self, terms: impl IntoIterator<Item = &'t Term>) -> Array2<f64> {
        self.products(terms, |factor| {
            let shape = (factor.values.len(), factor.classes.len().saturating_sub(1));
            Array2::from_shape_fn(shape, |(scan, other)| {
                against(factor.values[scan], [0, other + 1])
            })
        })
    }

    /// The same with an indicator for every level.
    pub fn indicators<'t>(&self, terms: impl IntoIterator<Item = &'t Term>) -> Array2<f64> {
        self.products(terms, |factor| targets(&factor.values, factor.width()))
    }

    fn products<'t>(
        &self,
        terms: impl IntoIterator<Item = &'t Term>,
        code: impl Fn(&Outcome) -> Array2<f64>,
    ) -> Array2<f64> {
        let mut all = Array2::zeros((self.scan_count, 0));
        for term in terms {
            let mut product = Array2::ones((self.scan_count, 1));
            for (column, power) in term.powers() {
                let variable = self.get(column);
                let coded =
                    if variable.is_continuous() { raised(variable, power) } else { code(variable) };
                product = crossed(&product, &coded);
            }
            all.append(Axis(1), product.view()).expect("a row for each scan");
        }
        all
    }

    /// Each scan's combination of the levels of those columns that are factors.
    pub fn cells(&self, columns: &[usize]) -> Vec<usize> {
        let mut cells = vec![0; self.scan_count];
        for factor in columns.iter().map(|&column| self.get(column)) {
            if !factor.is_continuous() {
                for (cell, &level) in cells.iter_mut().zip(&factor.values) {
                    *cell = factor.classes.len().wrapping_mul(*cell).wrapping_add(level as usize);
                }
            }
        }
        cells
    }

    /// One of the [`Variables::cells`] of these columns, such as `group=ASD with sex=F`.
    pub fn cell_name(&self, columns: &[usize], mut cell: usize) -> String {
        let mut levels = Vec::new();
        for &column in columns.iter().rev().filter(|&&column| !self.get(column).is_continuous()) {
            let classes = &self.get(column).classes;
            levels
                .insert(0, format!("{}={}", self.headings[column], classes[cell % classes.len()]));
            cell /= classes.len();
        }
        levels.join(" with ")
    }

    /// Such as `ASD`, or `time=2`.
    pub fn level_name(&self, column: usize, level: usize) -> String {
        let name = &self.get(column).classes[level];
        if number(name).is_some() {
            format!("{}={name}", self.headings[column])
        } else {
            name.into()
        }
    }

    /// How a column entered, such as `sex: F, M`.
    pub fn describe(&self, column: usize) -> String {
        let Outcome { classes, values } = self.get(column);
        let heading = &self.headings[column];
        if classes.is_empty() {
            format!("{heading}: a number, centred at {:.3}", mean(values.iter().copied()))
        } else {
            format!("{heading}: {}", list(classes))
        }
    }
}

/// -0.5 for the first of two levels, 0.5 for the second, and 0 for any other.
pub fn against(level: f64, [first, second]: [usize; 2]) -> f64 {
    0.5 * (f64::from(level == second as f64) - f64::from(level == first as f64))
}

/// The product of each column of one with each of the other.
pub fn crossed(first: &Array2<f64>, second: &Array2<f64>) -> Array2<f64> {
    let width = second.ncols();
    Array2::from_shape_fn((first.nrows(), first.ncols() * width), |(scan, column)| {
        first[[scan, column / width]] * second[[scan, column % width]]
    })
}

fn raised(numbers: &Outcome, power: u8) -> Array2<f64> {
    let centre = mean(numbers.values.iter().copied());
    targets(&numbers.values, 1).mapv(|value| (value - centre).powi(power.into()))
}

fn read_column(
    cohort: &Cohort,
    position: usize,
    is_amount: bool,
    question: &Question,
) -> Result<Outcome> {
    let column = cohort.column(position);
    let numbers = if cohort.roles.holds_names(position) { None } else { column.numbers()? };
    if let Some(values) = numbers.filter(|own| is_amount || !are_levels(own, position, question)) {
        return Ok(Outcome { classes: Vec::new(), values });
    }
    column.check_text()?;
    let Levels { names, codes } = column.levels();
    if names.len() > MOST_LEVELS {
        return Err(bad_data!(
            "Column '{}' has {} different words, too many for a formula; the limit is \
             {MOST_LEVELS}. Repeated scans and families need no term.",
            column.name,
            names.len()
        ));
    }
    if Some(position) == cohort.roles.sex {
        check_initials(column.name, &names)?;
    }
    let mut order: Vec<usize> =
        (0..names.len()).filter(|&level| !names[level].is_empty()).collect();
    order.sort_by_key(|&level| !is_baseline(&names[level]));
    let place = |code: &usize| order.iter().position(|level| level == code);
    let values = codes.iter().map(|code| place(code).map_or(f64::NAN, |at| at as f64)).collect();
    Ok(Outcome { classes: pick(&names, &order), values })
}

/// Whether numbers stand for levels. A column that is only adjusted for gets the benefit of more
/// doubt, since an effect for each value removes a slope too.
fn are_levels(values: &[f64], column: usize, question: &Question) -> bool {
    let mut different: Vec<f64> = values.iter().copied().filter(|value| !value.is_nan()).collect();
    let scan_count = different.len();
    different.sort_by(f64::total_cmp);
    different.dedup();
    let interacts = question.terms.iter().any(|term| term.has(column) && term.is_interaction());
    let is_only_adjusted = !interacts && !question.tested_columns().contains(&column);
    let are_few = different.len() <= FEW_VALUES || is_only_adjusted;
    different.len() == 2 || are_few && may_be_codes(&different, scan_count)
}

/// Fails on M beside Male, which would be two levels.
fn check_initials(heading: &str, levels: &[String]) -> Result<()> {
    for initial in levels.iter().filter(|level| level.len() == 1) {
        let is_spelt_out =
            |word: &&String| word.len() > 1 && normalised(word).starts_with(&normalised(initial));
        if let Some(word) = levels.iter().find(is_spelt_out) {
            return Err(bad_data!(
                "Column '{heading}' has both '{initial}' and '{word}'. Write each value one way."
            ));
        }
    }
    Ok(())
}

fn is_baseline(level: &str) -> bool {
    is_control(level) || BASELINES.contains(&normalised(level).as_str())
}

fn without_empty_levels(variable: Outcome) -> Outcome {
    if variable.is_continuous() {
        return variable;
    }
    let is_held = |&level: &usize| variable.values.contains(&(level as f64));
    let held: Vec<usize> = (0..variable.classes.len()).filter(is_held).collect();
    let renumbered = |&level: &f64| held.partition_point(|&other| (other as f64) < level) as f64;
    let values = variable.values.iter().map(renumbered).collect();
    Outcome { classes: pick(&variable.classes, &held), values }
}
