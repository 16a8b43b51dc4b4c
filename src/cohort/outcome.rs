//! What is predicted: classes, of which the last is the positive one, or a continuous value.

use std::collections::HashSet;

use super::column::{canonical, normalised};
use super::options::Target;
use super::{Cohort, Column, lacks_table};
use crate::base::{Result, bad_data, list};
use crate::cohort::column::Levels;
use crate::stats::{pick, positions_where};

/// Labels that mean a healthy control, in lower case with no punctuation.
const CONTROLS: &[&str] = &[
    "hc",
    "tc",
    "td",
    "tdc",
    "nc",
    "cn",
    "con",
    "ctl",
    "ctrl",
    "control",
    "controls",
    "healthy",
    "healthycontrol",
    "healthycontrols",
    "normal",
    "typical",
    "false",
    "no",
];
const PATIENTS: &[&str] = &["patient", "patients", "case", "cases"];
/// Whole numbers with up to so many values are classes, and with over twice that continuous.
pub const FEW_VALUES: usize = 5;
const MOST_CLASSES: usize = 50;

#[derive(Clone, Debug, PartialEq)]
pub struct Outcome {
    /// Empty for a continuous target.
    pub classes: Vec<String>,
    /// Each scan's class number or value.
    pub values: Vec<f64>,
}

impl Outcome {
    pub fn is_continuous(&self) -> bool {
        self.classes.is_empty()
    }

    /// The number of columns of a prediction.
    pub fn width(&self) -> usize {
        self.classes.len().max(1)
    }

    /// The labels of these rows, in this order.
    pub fn select(&self, rows: &[usize]) -> Self {
        Self { classes: self.classes.clone(), values: pick(&self.values, rows) }
    }

    pub fn rows_of(&self, class: usize) -> Vec<usize> {
        positions_where(&self.values, |&value| value == class as f64)
    }
}

/// The first of some related rows in each class, or for a continuous target the first alone.
pub fn representatives(labels: &[f64], width: usize, rows: &[usize]) -> Vec<usize> {
    let mut chosen: Vec<usize> = Vec::new();
    for &row in rows {
        if !chosen.iter().any(|&earlier| width == 1 || labels[earlier] == labels[row]) {
            chosen.push(row);
        }
    }
    chosen
}

/// Whether a label is one of the usual words for a healthy control.
pub fn is_control(class: &str) -> bool {
    CONTROLS.contains(&normalised(class).as_str())
}

fn is_patient(class: &str) -> bool {
    PATIENTS.contains(&normalised(class).as_str())
}

impl Cohort {
    /// Fails if there is none.
    pub fn label_column(&self) -> Result<usize> {
        self.roles.label.ok_or_else(|| {
            if lacks_table(&self.columns) {
                bad_data!("There are no labels. Give a table with 'participants'.")
            } else {
                let columns = list(self.columns.iter());
                bad_data!("No label column was recognised. Set 'label' to one of: {columns}.")
            }
        })
    }

    /// Without the scans that have no label, which are recorded as excluded.
    pub fn labelled(&self) -> Result<Self> {
        let label = self.label_column()?;
        let unmatched: HashSet<&String> = self.record.data_without_rows.iter().collect();
        let mut labelled = self.clone();
        labelled.exclude("with a label", |_, scan| {
            let reason =
                if unmatched.contains(&scan.id) { "no row in the table" } else { "no label" };
            scan.cells[label].is_empty().then(|| reason.into())
        });
        if labelled.size() == 0 {
            return Err(bad_data!(
                "Column '{}' is empty for everyone. Choose another with 'label'.",
                self.columns[label]
            ));
        }
        Ok(labelled)
    }

    /// The labels of a cohort in which everyone has one.
    pub fn outcome(&self) -> Result<Outcome> {
        let column = self.column(self.roles.label.expect("a labelled cohort"));
        let Levels { names: levels, codes } = column.levels();
        if let Some(values) = continuous_values(&column, &levels, self.options.target)? {
            return Ok(Outcome { classes: Vec::new(), values });
        }
        if !(2..=MOST_CLASSES).contains(&levels.len()) {
            return Err(bad_data!(
                "Column '{}' has {} different values ({}); from 2 to {MOST_CLASSES} classes are \
                 needed. Check 'label'.",
                column.name,
                levels.len(),
                list(&levels)
            ));
        }
        let without_stop = |level: &str| canonical(level.trim_end_matches('.'));
        let is_misspelt = |level: &&String| {
            level.ends_with('.')
                && levels.iter().any(|other| canonical(other) == without_stop(level))
        };
        if let Some(level) = levels.iter().find(is_misspelt) {
            return Err(bad_data!(
                "Column '{}' has '{level}' both with and without its full stop. Correct one.",
                column.name
            ));
        }
        let order = class_order(column.name, &levels, self.options.positive.as_deref())?;
        let class_of = |code: &usize| order.iter().position(|level| level == code).unwrap_or(0);
        let values = codes.iter().map(|code| class_of(code) as f64).collect();
        Ok(Outcome { classes: pick(&levels, &order), values })
    }
}

/// The column's numbers if it is continuous, and None if its different values, `levels`, are
/// classes.
fn continuous_values(
    column: &Column,
    levels: &[String],
    target: Target,
) -> Result<Option<Vec<f64>>> {
    let has_decimals = levels.iter().any(|level| level.contains('.'));
    let has_few_levels = levels.len() <= 2 || (levels.len() <= FEW_VALUES && !has_decimals);
    if target == Target::Classes || (target == Target::Auto && has_few_levels) {
        return Ok(None);
    }
    let name = column.name;
    let Some(values) = column.numbers()? else {
        if target == Target::Continuous {
            return Err(bad_data!(
                "Column '{name}' holds words, so it cannot be a continuous target."
            ));
        }
        return Ok(None);
    };
    let all_are_whole = values.iter().all(|value| value.fract() == 0.0);
    if target == Target::Auto && levels.len() <= 2 * FEW_VALUES && all_are_whole {
        return Err(bad_data!(
            "The {} numbers in '{name}' could be classes or a measure. Set target to classes or \
             continuous.",
            levels.len()
        ));
    }
    Ok((levels.len() > 1).then_some(values))
}

/// The positions of the levels, with controls first and the positive class last.
fn class_order(column: &str, levels: &[String], positive: Option<&str>) -> Result<Vec<usize>> {
    let mut order: Vec<usize> = (0..levels.len()).collect();
    order.sort_by_key(|&level| (!is_control(&levels[level]), is_patient(&levels[level])));
    if let Some(positive) = positive {
        let found = levels.iter().position(|level| canonical(level) == canonical(positive));
        let wanted = found.ok_or_else(|| {
            bad_data!("'positive' is '{positive}', but column '{column}' has: {}.", list(levels))
        })?;
        order.sort_by_key(|&level| level == wanted);
    } else if let [first, last] = order[..] {
        let first = &levels[first];
        let last = &levels[last];
        let is_obvious =
            is_control(first) != is_control(last) || is_patient(last) || levels == ["0", "1"];
        if !is_obvious {
            return Err(bad_data!(
                "The labels are '{first}' and '{last}', and either could mean the patients. Name \
                 theirs with 'positive' (--positive)."
            ));
        }
    }
    Ok(order)
}
