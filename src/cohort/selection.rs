//! Choosing who is studied. Every step is recorded in the flow of exclusions.

use super::Cohort;
use super::column::{canonical, number};
use crate::base::{Result, bad_data, bad_usage, list};

/// A person with more than this share of regions missing is left out.
const MOST_MISSING: f64 = 0.2;

impl Cohort {
    pub(super) fn apply_selection(&mut self) -> Result<()> {
        let (regions, options) = (self.regions(), self.options.clone());
        self.exclude("with at least four fifths of the regions", |_, scan| {
            let missing = scan.data.missing_regions().len();
            (missing as f64 > MOST_MISSING * regions as f64)
                .then(|| format!("{missing} of {regions} regions are missing"))
        });
        if let Some(least) = options.number("min_length") {
            if !self.has_signals() {
                return Err(bad_data!(
                    "'min_length' needs time series, and this cohort has matrices."
                ));
            }
            self.exclude(&format!("with at least {least} time points"), |_, scan| {
                let length = scan.data.signal.as_ref()?.length;
                ((length as f64) < least).then(|| format!("only {length} time points"))
            });
        }
        for condition in options.texts("where") {
            let passed = self.meeting(condition)?;
            self.exclude(&format!("with {condition}"), |row, _| {
                (!passed[row]).then(|| format!("does not meet {condition}"))
            });
        }
        if let Some(least) = options.number("min_per_site") {
            *self = self.labelled()?;
            let (outcome, (names, sites)) = (self.outcome()?, self.sites());
            let mut counts = vec![vec![0.0; outcome.width()]; names.len()];
            for (&site, &value) in sites.iter().zip(&outcome.values) {
                counts[site][if outcome.classes.is_empty() { 0 } else { value as usize }] += 1.0;
            }
            self.exclude(&format!("at sites with at least {least} in each class"), |row, _| {
                let small = counts[sites[row]].iter().any(|&count| count < least);
                small.then(|| {
                    format!("site {} has fewer than {least} in a class", names[sites[row]])
                })
            });
        }
        if self.scans.is_empty() {
            let reasons = list(
                self.record
                    .excluded
                    .iter()
                    .rev()
                    .take(3)
                    .map(|(id, reason)| format!("{id}: {reason}")),
            );
            return Err(bad_data!(
                "Nobody is left ({reasons}). Check the data and the conditions."
            ));
        }
        Ok(())
    }

    /// Who meets a condition such as `age>=18` or `site=NYU|UCLA`. A missing value meets none.
    fn meeting(&self, condition: &str) -> Result<Vec<bool>> {
        let invalid = || {
            bad_usage!(
                "Cannot read the condition '{condition}'. Write one like age>=18, sex=F or site!=A|B."
            )
        };
        let (name, rest) =
            condition.split_at(condition.find(['<', '>', '=', '!', '~']).ok_or_else(invalid)?);
        let (operator, wanted) =
            rest.split_at(rest.len() - rest.trim_start_matches(['<', '>', '=', '!', '~']).len());
        let column = self.column(self.find_column(name.trim())?);
        if let "=" | "==" | "!=" | "~=" = operator {
            let wanted: Vec<String> = wanted
                .split('|')
                .map(|value| canonical(value.trim().trim_matches(['"', '\''])))
                .collect();
            let cells: Vec<String> = column.cells.iter().map(|cell| canonical(cell)).collect();
            if let Some(absent) =
                wanted.iter().find(|value| number(value).is_none() && !cells.contains(value))
            {
                return Err(bad_data!(
                    "Nobody has '{absent}' in column '{}', which has: {}.",
                    column.name,
                    list(column.groups().0)
                ));
            }
            return Ok(cells
                .iter()
                .map(|cell| !cell.is_empty() && wanted.contains(cell) == operator.starts_with('='))
                .collect());
        }
        let bound = number(wanted.trim()).ok_or_else(invalid)?;
        let test: fn(&f64, &f64) -> bool = match operator {
            "<" => f64::lt,
            "<=" => f64::le,
            ">" => f64::gt,
            ">=" => f64::ge,
            _ => return Err(invalid()),
        };
        let values = column.numbers()?.ok_or_else(|| {
            bad_data!("Column '{}' holds words; compare it with = or !=.", column.name)
        })?;
        Ok(values.iter().map(|value| test(value, &bound)).collect())
    }
}
