//! Choosing who is studied. Each step that leaves scans out is noted in the cohort's record.

mod by_id;
mod matching;

use self::by_id::own_id;
use super::column::{canonical, number};
use super::measure::Signal;
use super::series::FEWEST_TIME_POINTS;
use super::{Cohort, Column, Exclusion};
use crate::base::{Result, bad_data, bad_usage, list};
use crate::cohort::column::Levels;

/// A scan with more than this share of regions missing is left out.
const MOST_MISSING: f64 = 0.2;
/// The characters of which a condition's operator is made; `~=` is MATLAB's `!=`.
const OPERATOR_SIGNS: [char; 5] = ['<', '>', '=', '!', '~'];

impl Cohort {
    pub(super) fn apply_selection(&mut self) -> Result<()> {
        let options = self.options.clone();
        if let Some(wanted) = &options.include {
            self.keep_only(wanted)?;
        }
        self.exclude_incomplete_scans();
        if let Some(least) = options.min_length {
            self.exclude_short_scans(least)?;
        }
        for condition in options.conditions.iter().flat_map(|texts| &texts.0) {
            if self.scans.is_empty() {
                break;
            }
            let meets = self.who_meets(condition)?;
            self.exclude(&format!("with {condition}"), |row, _| {
                (!meets[row]).then(|| format!("does not meet {condition}"))
            });
        }
        if let Some(least) = options.min_per_site {
            self.exclude_small_sites(least)?;
        }
        let to_match = options.match_on.as_deref().unwrap_or_default();
        if !self.scans.is_empty() && to_match.iter().any(|heading| heading != "none") {
            self.keep_matched(to_match)?;
        }
        if self.scans.is_empty() {
            let latest = self.record.excluded.iter().rev().take(3);
            let reasons = list(latest.map(|Exclusion { id, reason }| format!("{id}: {reason}")));
            return Err(bad_data!(
                "Nobody is left ({reasons}). Check the data and the conditions."
            ));
        }
        Ok(())
    }

    fn exclude_incomplete_scans(&mut self) {
        let region_count = self.regions();
        self.exclude("with at least four fifths of the regions", |_, scan| {
            if let Some(Signal { length: length @ 0..FEWEST_TIME_POINTS, .. }) = scan.data.signal {
                return Some(format!("only {length} time points"));
            }
            let missing_count = scan.data.missing_regions().len();
            (missing_count as f64 > MOST_MISSING * region_count as f64)
                .then(|| format!("{missing_count} of {region_count} regions are missing"))
        });
    }

    fn exclude_short_scans(&mut self, least: usize) -> Result<()> {
        if !self.has_signals() {
            return Err(bad_data!("'min_length' needs time series, and this cohort has matrices."));
        }
        self.exclude(&format!("with at least {least} time points"), |_, scan| {
            let length = scan.data.signal.as_ref()?.length;
            (length < least).then(|| format!("only {length} time points"))
        });
        Ok(())
    }

    fn exclude_small_sites(&mut self, least: usize) -> Result<()> {
        *self = self.labelled()?;
        let outcome = self.outcome()?;
        let Levels { names, codes: sites } = self.sites();
        let mut class_sizes = vec![vec![0; outcome.width()]; names.len()];
        for (&site, &value) in sites.iter().zip(&outcome.values) {
            let class = if outcome.is_continuous() { 0 } else { value as usize };
            class_sizes[site][class] += 1;
        }
        self.exclude(&format!("at sites with at least {least} in each class"), |row, _| {
            let site = sites[row];
            let is_small = class_sizes[site].iter().any(|&size| size < least);
            is_small.then(|| format!("site {} has fewer than {least} in a class", names[site]))
        });
        Ok(())
    }

    /// Who meets a condition such as `age>=18` or `site=NYU|UCLA`. A missing value meets none.
    fn who_meets(&self, condition: &str) -> Result<Vec<bool>> {
        let invalid = || {
            bad_usage!(
                "Cannot read the condition '{condition}'. Write one like age>=18, sex=F or \
                 site!=A|B."
            )
        };
        let (name, rest) = condition.split_at(condition.find(OPERATOR_SIGNS).ok_or_else(invalid)?);
        let wanted = rest.trim_start_matches(OPERATOR_SIGNS);
        let operator = &rest[..rest.len() - wanted.len()];
        let name = name.trim();
        let is_id = self.is_id_heading(name);
        let column = if is_id {
            Column { name, cells: self.scans.iter().map(|scan| own_id(scan)).collect() }
        } else {
            self.column(self.find_column(name)?)
        };
        let equals = |equality| match is_id {
            true => self.has_id(wanted, equality),
            false => meets_equality(&column, wanted, equality),
        };
        let compare: fn(&f64, &f64) -> bool = match operator {
            "=" | "==" => return equals(Equality::AnyOf),
            "!=" | "~=" => return equals(Equality::NoneOf),
            "<" => f64::lt,
            "<=" => f64::le,
            ">" => f64::gt,
            ">=" => f64::ge,
            _ => return Err(invalid()),
        };
        let bound = number(wanted.trim()).ok_or_else(invalid)?;
        let values = column.numbers()?.ok_or_else(|| {
            bad_data!("Column '{}' holds words; compare it with = or !=.", column.name)
        })?;
        Ok(values.iter().map(|value| compare(value, &bound)).collect())
    }
}

fn unquoted(alternatives: &str) -> impl Iterator<Item = &str> {
    alternatives.split('|').map(|value| value.trim().trim_matches(['"', '\'']))
}

#[derive(PartialEq)]
enum Equality {
    AnyOf,
    NoneOf,
}

/// For each cell, whether it is filled and equals any, or none, of the alternatives `A|B|...`.
/// A word that nobody has is an error, since it is most likely mistyped.
fn meets_equality(column: &Column, alternatives: &str, equality: Equality) -> Result<Vec<bool>> {
    let wanted: Vec<String> = unquoted(alternatives).map(canonical).collect();
    let cells: Vec<String> = column.cells.iter().map(|cell| canonical(cell)).collect();
    let is_unknown_word = |value: &&String| number(value).is_none() && !cells.contains(value);
    if let Some(word) = wanted.iter().find(is_unknown_word) {
        let levels = column.levels().names;
        return Err(bad_data!(
            "Nobody has '{word}' in column '{}', which has: {}.",
            column.name,
            list(levels)
        ));
    }
    let meets = |cell: &String| match equality {
        Equality::AnyOf => wanted.contains(cell),
        Equality::NoneOf => !wanted.contains(cell),
    };
    Ok(cells.iter().map(|cell| !cell.is_empty() && meets(cell)).collect())
}
