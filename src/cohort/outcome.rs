//! What is predicted: classes, of which the last is the positive one, or a continuous value.

use super::Cohort;
use super::column::{canonical, plain};
use crate::base::{Result, bad_data, list};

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
/// Whole numbers with up to so many values are classes, and with more than twice that a measure.
const FEW_VALUES: usize = 5;
const MOST_CLASSES: usize = 50;

#[derive(Clone, Debug, PartialEq)]
pub struct Outcome {
    /// Empty for a continuous target.
    pub classes: Vec<String>,
    /// Each scan's class number or value.
    pub values: Vec<f64>,
}

impl Outcome {
    /// The number of columns of a prediction.
    pub fn width(&self) -> usize {
        self.classes.len().max(1)
    }

    pub fn rows_of(&self, class: usize) -> Vec<usize> {
        crate::stats::rows_where(&self.values, |&value| value == class as f64)
    }
}

pub(super) fn is_control(class: &str) -> bool {
    CONTROLS.contains(&plain(class).as_str())
}

impl Cohort {
    /// Without the scans that have no label, which are recorded as excluded.
    pub fn labelled(&self) -> Result<Self> {
        let label = self.roles.label.ok_or_else(|| match self.columns.is_empty() {
            true => bad_data!("There are no labels. Give a table with 'participants'."),
            false => bad_data!(
                "No label column was recognised. Set 'label' to one of: {}.",
                list(self.columns.iter())
            ),
        })?;
        let mut kept = self.clone();
        let unmatched: std::collections::HashSet<_> =
            self.record.data_without_rows.iter().collect();
        kept.exclude("with a label", |_, scan| {
            let reason =
                if unmatched.contains(&scan.id) { "no row in the table" } else { "no label" };
            scan.cells[label].is_empty().then(|| reason.into())
        });
        match kept.size() {
            0 => Err(bad_data!(
                "Column '{}' is empty for everyone. Choose another with 'label'.",
                self.columns[label]
            )),
            _ => Ok(kept),
        }
    }

    /// The labels of a cohort in which everyone has one.
    pub fn outcome(&self) -> Result<Outcome> {
        let column = self.column(self.roles.label.expect("a labelled cohort"));
        let (name, (found, codes)) = (column.name, column.groups());
        let few = found.len() <= 2
            || found.len() <= FEW_VALUES && !found.iter().any(|value| value.contains('.'));
        let target = self.options.text("target").unwrap_or("auto");
        if target == "continuous" || target == "auto" && !few {
            let whole = |values: &[f64]| values.iter().all(|value| value.fract() == 0.0);
            match column.numbers()? {
                Some(values)
                    if target == "auto" && found.len() <= 2 * FEW_VALUES && whole(&values) =>
                {
                    return Err(bad_data!(
                        "The {} numbers in '{name}' could be classes or a measure. Set target to classes or continuous.",
                        found.len()
                    ));
                }
                Some(values) if found.len() > 1 => {
                    return Ok(Outcome { classes: Vec::new(), values });
                }
                None if target == "continuous" => {
                    return Err(bad_data!(
                        "Column '{name}' holds words, so it cannot be a continuous target."
                    ));
                }
                _ => {}
            }
        }
        if !(2..=MOST_CLASSES).contains(&found.len()) {
            return Err(bad_data!(
                "Column '{name}' has {} different values ({}); from 2 to {MOST_CLASSES} classes are needed. Check 'label'.",
                found.len(),
                list(&found)
            ));
        }
        let mut order: Vec<usize> = (0..found.len()).collect();
        order.sort_by_key(|&class| {
            (!is_control(&found[class]), PATIENTS.contains(&plain(&found[class]).as_str()))
        });
        if let Some(positive) = self.options.text("positive") {
            let wanted = found.iter().position(|class| canonical(class) == canonical(positive));
            let wanted = wanted.ok_or_else(|| {
                bad_data!("'positive' is '{positive}', but column '{name}' has: {}.", list(&found))
            })?;
            order.sort_by_key(|&class| class == wanted);
        } else if let [first, last] = order[..] {
            let (first, last) = (&found[first], &found[last]);
            let obvious = is_control(first) != is_control(last)
                || PATIENTS.contains(&plain(last).as_str())
                || found == ["0", "1"];
            if !obvious {
                return Err(bad_data!(
                    "The labels are '{first}' and '{last}', and either could mean the patients. Name theirs with 'positive' (--positive)."
                ));
            }
        }
        let values = codes
            .iter()
            .map(|code| order.iter().position(|class| class == code).unwrap_or(0) as f64)
            .collect();
        Ok(Outcome { classes: crate::stats::pick(&found, &order), values })
    }
}
