//! The people in whom biclusters are looked for again: two halves of the cohort, and the controls.

use super::options::BiclusterOptions;
use crate::base::{Result, bad_data};
use crate::cohort::column::{Levels, canonical, normalised};
use crate::cohort::folds::Kinship;
use crate::cohort::{Cohort, is_control};
use crate::stats::{pick, positions_where};
use crate::study::design::Design;

/// Unasked, no fit is made on fewer unrelated people, since its failure would say little.
const FEWEST_UNASKED: usize = 30;
const DISCOVERY_WORDS: [&str; 3] = ["discovery", "train", "training"];

/// Those who have some values of a column.
pub struct Sample {
    pub levels: Vec<String>,
    pub cohort: Cohort,
}

impl Sample {
    /// The scans that a fit uses, in the order of their IDs, and their design.
    pub fn cleaned(&self, options: &BiclusterOptions) -> Result<(Cohort, Design)> {
        let mut cohort = self.cohort.select(&self.cohort.by_id());
        let mut design = Design::new(&mut cohort, None, &options.association.adjust)?;
        if options.model.removes_nuisances() {
            design = design.remove_nuisances(&mut cohort)?;
        }
        Ok((cohort, design))
    }

    /// How many unrelated people a fit could use: those who lack a nuisance do not count.
    pub fn usable_count(&self, options: &BiclusterOptions) -> usize {
        self.cleaned(options).map_or(0, |(cohort, _)| Kinship::of(&cohort).families.len())
    }

    fn family_count(&self) -> usize {
        Kinship::of(&self.cohort).families.len()
    }
}

/// `fewest` is the number of unrelated people that a fit needs.
pub fn is_worth_a_fit(unrelated_count: usize, fewest: usize) -> bool {
    unrelated_count >= fewest.max(FEWEST_UNASKED)
}

pub struct Halves {
    pub column: String,
    pub discovery: Sample,
    pub replication: Sample,
}

/// By the column that is asked for, or else by site where that is worth while. `fewest` is the
/// number of unrelated people that a fit needs.
pub fn halves(cohort: &Cohort, asked: Option<&str>, fewest: usize) -> Result<Option<Halves>> {
    let column = match asked {
        Some(word) if word.eq_ignore_ascii_case("none") => None,
        Some(heading) => {
            Some(cohort.find_column(heading).map_err(|error| error.at("replicate_by"))?)
        }
        None => cohort.roles.site,
    };
    let Some(column) = column else { return Ok(None) };
    let halves = split(cohort, column);
    let [discovery, replication] =
        [&halves.discovery, &halves.replication].map(Sample::family_count);
    let smaller = discovery.min(replication);
    if asked.is_some() && smaller < fewest {
        return Err(bad_data!(
            "By '{}', discovery has {discovery} unrelated people and replication {replication} \
             others; each needs {fewest}. Give 'replicate_by' a column that divides people more \
             evenly.",
            halves.column
        ));
    }
    Ok((asked.is_some() || is_worth_a_fit(smaller, fewest)).then_some(halves))
}

/// Each value, from the commonest down, goes whole to the half that is smaller so far.
fn split(cohort: &Cohort, column: usize) -> Halves {
    let Levels { names, codes } = cohort.column(column).levels();
    let mut sizes = vec![0; names.len()];
    for &code in &codes {
        sizes[code] += 1;
    }
    let mut order = positions_where(&names, |name| !name.is_empty());
    let is_discovery = |level: usize| DISCOVERY_WORDS.contains(&normalised(&names[level]).as_str());
    order.sort_by_key(|&level| std::cmp::Reverse((is_discovery(level), sizes[level])));
    let mut half_of_level = vec![None; names.len()];
    let mut half_sizes = [0, 0];
    for level in order {
        let half = usize::from(half_sizes[1] < half_sizes[0]);
        half_of_level[level] = Some(half);
        half_sizes[half] += sizes[level];
    }

    let mut rows = [Vec::new(), Vec::new()];
    for family in Kinship::of(cohort).rows_by_family() {
        // A relative of someone in discovery would replicate nothing.
        let half = family.iter().filter_map(|&row| half_of_level[codes[row]]).min();
        if let Some(half) = half {
            rows[half]
                .extend(family.iter().filter(|&&row| half_of_level[codes[row]] == Some(half)));
        }
    }
    let [discovery, replication] = [0, 1].map(|half| Sample {
        levels: pick(&names, &positions_where(&half_of_level, |&own| own == Some(half))),
        cohort: cohort.select(&rows[half]),
    });
    Halves { column: cohort.columns[column].clone(), discovery, replication }
}

/// Those with a control's label or, if no label is such, with any but `group`. Nobody counts who
/// has a scan or a relative in that group. None if there is nobody.
pub fn controls(everyone: &Cohort, group: &str) -> Option<Sample> {
    let Levels { names, codes } = everyone.column(everyone.roles.label?).levels();
    let is_inside: Vec<bool> =
        names.iter().map(|name| canonical(name) == canonical(group)).collect();
    let mut levels =
        positions_where(0..names.len(), |level| !is_inside[level] && !names[level].is_empty());
    if levels.iter().any(|&level| is_control(&names[level])) {
        levels.retain(|&level| is_control(&names[level]));
    }
    let mut families = Kinship::of(everyone).rows_by_family();
    families.retain(|rows| rows.iter().all(|&row| !is_inside[codes[row]]));
    let mut rows = families.concat();
    rows.retain(|&row| levels.contains(&codes[row]));
    let sample = Sample { levels: pick(&names, &levels), cohort: everyone.select(&rows) };
    (!rows.is_empty()).then_some(sample)
}
