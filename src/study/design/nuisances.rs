//! Which nuisances a study adjusts for, and on which scans.

use std::collections::BTreeSet;

use ndarray::{Axis, concatenate};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::frame::{Frame, indicators};
use super::overlap::{nearly_determines, watch};
use crate::base::Result;
use crate::base::linalg::orthonormal;
use crate::cohort::column::Levels;
use crate::cohort::folds::{Kinship, Person};
use crate::cohort::{Cohort, FEW_VALUES, Outcome, SESSION, TASK};
use crate::features::terms::{self, MOST_LEVELS};
use crate::stats::hypothesis::residuals;
use crate::stats::positions_where;

/// A nuisance is given up only if the scans of some class that have it are fewer than this number,
/// and less than this share.
const FEWEST_WITH_VALUES: usize = 10;
const LEAST_SHARE_WITH_VALUES: f64 = 0.25;
/// More sessions than this are likelier to be named by their dates.
const MOST_OCCASIONS: usize = 10;
const NO_COLUMN: &str = "none";

/// Columns to adjust for beside site and covariates, by curves where they are numbers. Unless set:
/// age, sex, motion and scan_length, diagnosis for a score, and in compare the session. none leaves
/// them all out.
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct Adjust(Option<Vec<String>>);

impl Adjust {
    /// Site and covariates alone.
    pub fn none() -> Self {
        Self(Some(Vec::new()))
    }

    pub fn for_columns(headings: Vec<String>) -> Self {
        Self(Some(headings))
    }

    pub fn is_none(&self) -> bool {
        self.0.as_ref().is_some_and(|names| names.iter().all(|name| name == NO_COLUMN))
    }

    /// The columns that are asked for, each once, and never that of the label or the site.
    pub fn columns(&self, cohort: &Cohort, outcome: Option<&Outcome>) -> Result<Vec<usize>> {
        let roles = &cohort.roles;
        let asked: Vec<usize> = match &self.0 {
            Some(names) => {
                let names = names.iter().filter(|name| *name != NO_COLUMN);
                names.map(|name| cohort.find_column(name)).collect::<Result<_>>()?
            }
            None => {
                let is_a_score = outcome.is_some_and(Outcome::is_continuous);
                let diagnosis = roles.diagnosis.filter(|_| is_a_score);
                roles.nuisances().chain(diagnosis).collect()
            }
        };
        let mut columns = Vec::new();
        for column in asked {
            if !columns.contains(&column) && ![roles.label, roles.site].contains(&Some(column)) {
                columns.push(column);
            }
        }
        Ok(columns)
    }

    /// The same for a model of the columns `modelled`, which tests some variables. If it lacks the
    /// label, that is a column like any other. Unless columns are named, that label's groups are
    /// adjusted for, and so are sessions and tasks.
    pub fn columns_beside(
        &self,
        cohort: &Cohort,
        modelled: &[usize],
        tested: &[&Outcome],
    ) -> Result<Vec<usize>> {
        let unmodelled_label = cohort.roles.label.filter(|label| !modelled.contains(label));
        let mut columns = match unmodelled_label {
            Some(_) => self.columns(&cohort.clone().without_labels(), None)?,
            None => self.columns(cohort, tested.first().copied())?,
        };
        if self.0.is_some() {
            return Ok(columns);
        }
        if let Some(label) = unmodelled_label {
            let names_groups = cohort.measure(label).is_none()
                || cohort.column(label).levels().names.len() <= FEW_VALUES;
            columns.extend(cohort.roles.diagnosis);
            columns.extend(names_groups.then_some(label));
        }
        let is_grouping =
            |column| [cohort.roles.label, cohort.roles.diagnosis].contains(&Some(column));
        let names_a_trend = |column| tested.iter().any(|trend| only_names(cohort, column, trend));
        columns.retain(|&column| !(is_grouping(column) && names_a_trend(column)));
        let occasions =
            [SESSION, TASK].into_iter().filter_map(|name| cohort.find_column(name).ok());
        columns.extend(occasions.filter(|&column| is_a_nuisance(cohort, column, tested)));
        Ok(columns)
    }
}

/// Whether a column's groups are just the steps of a trend, as placebo, low and high are of doses
/// 0, 1 and 2. Two values are no trend: they would test the groups themselves under another name.
fn only_names(cohort: &Cohort, groups: usize, trend: &Outcome) -> bool {
    const FEWEST_STEPS: usize = 3;
    let codes = cohort.column(groups).levels().codes;
    let known = codes.into_iter().zip(&trend.values).filter(|(_, value)| !value.is_nan());
    let pairs: BTreeSet<(usize, u64)> =
        known.map(|(code, value)| (code, value.to_bits())).collect();
    let (codes, values): (BTreeSet<usize>, BTreeSet<u64>) = pairs.iter().copied().unzip();
    let is_one_to_one = codes.len() == pairs.len() && values.len() == pairs.len();
    trend.is_continuous() && is_one_to_one && pairs.len() >= FEWEST_STEPS
}

/// Whether a column of sessions or tasks may pass for what is tested, and is not that itself: as
/// before and after would be, or a number such as age that changes between sessions.
fn is_a_nuisance(cohort: &Cohort, occasions: usize, tested: &[&Outcome]) -> bool {
    let Levels { names, codes } = cohort.column(occasions).levels();
    let people: Vec<Person> = Kinship::of(cohort).families.into_iter().flatten().collect();
    let is_other_than = |variable: &&Outcome| {
        let values = &variable.values;
        let rows = positions_where(values, |value| !value.is_nan());
        let changes = |scans: &Person| {
            scans.iter().any(|&scan| (values[scan] - values[scans[0]]).abs() > 0.0)
        };
        let is_time = variable.is_continuous() && people.iter().any(changes);
        !is_time && !nearly_determines(cohort, occasions, variable, &rows)
    };
    names.len() <= MOST_OCCASIONS
        && !names.iter().any(String::is_empty)
        && people.iter().any(|scans| scans.iter().any(|&scan| codes[scan] != codes[scans[0]]))
        && tested.iter().all(is_other_than)
}

pub struct Selection {
    /// None if there is only one site, or if site is inseparable.
    pub site: Option<usize>,
    pub nuisances: Vec<usize>,
    /// Those that nearly determine the label. Adjusting for one would remove the label too.
    pub inseparable: Vec<usize>,
    /// For each row, whether it takes part and has every value.
    pub is_complete: Vec<bool>,
}

impl Selection {
    pub fn new(
        cohort: &mut Cohort,
        variables: &[Outcome],
        everyone: &Frame,
        asked: Vec<usize>,
    ) -> Result<Self> {
        let mut candidates = Vec::from_iter(cohort.roles.site);
        candidates.extend(asked);
        let mut gaps = Gaps::new(cohort, variables.first(), everyone);
        candidates.retain(|&column| gaps.admit(column));
        let Gaps { is_complete, warnings, .. } = gaps;
        for warning in warnings {
            cohort.warn(warning);
        }

        let complete = everyone.among(|row| is_complete[row]);
        let mut inseparable = Vec::new();
        for labels in variables {
            let columns = candidates.iter().chain(&cohort.roles.covariates);
            watch(cohort, columns, labels, &complete, &mut inseparable);
        }
        candidates.retain(|column| !inseparable.contains(column));
        let site = cohort.roles.site.filter(|site| candidates.contains(site));
        candidates.retain(|&column| Some(column) != site);
        let nuisances = without_repeats(&cohort.select(&complete.rows), site, candidates)?;
        Ok(Self { site, nuisances, inseparable, is_complete })
    }
}

/// The scans that lack a value. They are left out of tests, since among adjusted scans they would
/// carry the nuisance's whole effect.
struct Gaps<'a> {
    cohort: &'a Cohort,
    /// The rows of each class, or all as one.
    groups: Vec<Vec<usize>>,
    is_complete: Vec<bool>,
    warnings: Vec<String>,
}

impl<'a> Gaps<'a> {
    fn new(cohort: &'a Cohort, outcome: Option<&Outcome>, everyone: &Frame) -> Self {
        let groups = match outcome.filter(|labels| !labels.is_continuous()) {
            Some(labels) => (0..labels.width()).map(|class| labels.rows_of(class)).collect(),
            None => vec![everyone.rows.clone()],
        };
        let mut is_complete = vec![false; cohort.size()];
        for &row in &everyone.rows {
            is_complete[row] = cohort.lacking_covariate(&cohort.scans[row]).is_none();
        }
        Self { cohort, groups, is_complete, warnings: Vec::new() }
    }

    /// Whether a column varies and can be used. If so, those who lack it are no longer complete.
    fn admit(&mut self, position: usize) -> bool {
        let people = self.cohort.select(&self.groups.concat());
        let name = &self.cohort.columns[position];
        let levels = people.column(position).levels().names;
        let level_count = levels.iter().filter(|level| !level.is_empty()).count();
        let is_site = Some(position) == self.cohort.roles.site;
        // Scans with no site are not of the one site that is named.
        if (if is_site { levels.len() } else { level_count }) < 2 {
            return false;
        }
        if people.measure(position).is_none() && level_count > MOST_LEVELS && !is_site {
            self.warnings.push(format!("'{name}' has too many different words to adjust for."));
            return false;
        }
        let has_value = self.cohort.has_values(position);
        let lacking: Vec<usize> =
            self.groups.iter().flatten().copied().filter(|&row| !has_value[row]).collect();
        if lacking.is_empty() {
            return true;
        }
        let keeps_enough = |rows: &Vec<usize>| {
            let kept = rows.iter().filter(|&&row| self.is_complete[row] && has_value[row]).count();
            kept >= FEWEST_WITH_VALUES || kept as f64 >= LEAST_SHARE_WITH_VALUES * rows.len() as f64
        };
        let lack = format!("{} scans have no usable value for '{name}'", lacking.len());
        if !self.groups.iter().all(keeps_enough) {
            let treatment =
                if is_site { "They count as one site" } else { "It is not adjusted for" };
            self.warnings.push(format!("{lack}, too many to leave out. {treatment}."));
            return is_site;
        }
        self.warnings.push(format!(
            "{lack}, and are left out of whatever adjusts for it. Fill the cells, or name the \
             nuisances with 'adjust'."
        ));
        for row in lacking {
            self.is_complete[row] = false;
        }
        true
    }
}

/// The nuisances that add something to site, the covariates and those before them.
fn without_repeats(people: &Cohort, site: Option<usize>, all: Vec<usize>) -> Result<Vec<usize>> {
    if all.is_empty() {
        return Ok(all);
    }
    let sites = if site.is_some() { people.sites().codes } else { vec![0; people.size()] };
    let covariates = terms::coded(people, &people.roles.covariates, &[])?;
    let known = concatenate![Axis(1), indicators(&sites), covariates];
    let mut basis = orthonormal(known.view());
    let mut kept = Vec::new();
    for column in all {
        let coded = terms::coded(people, &[], &[column])?;
        let rest = residuals(&basis, coded);
        if rest.iter().any(|&value| value != 0.0) {
            basis = concatenate![Axis(1), basis, orthonormal(rest.view())];
            kept.push(column);
        }
    }
    Ok(kept)
}
