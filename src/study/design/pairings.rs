//! Where a variable varies within some families only, those get a mean of their own. People who
//! came back for a second scan may differ from those who did not, and that is no change.
//!
//! A family's *pattern* is the set of classes that it holds, if it holds several. Classes that
//! share families form a *circle*, such as patients and their siblings. Patterns differ only about
//! their circle's mean, so that a class outside it, such as unrelated controls, can still be
//! compared.

use std::collections::BTreeMap;

use ndarray::Array2;

use crate::cohort::Outcome;

/// A pattern of fewer families has no part in its circle's mean, whose variance it could not show.
const FEWEST_FAMILIES: usize = 5;

/// The scans of the families that have one pattern.
#[derive(Default)]
struct Holders {
    scans: Vec<usize>,
    family_count: usize,
}

/// Scans x nuisance columns; none if all families of each circle are alike. `families` numbers each
/// scan's family, whose scans are neighbours.
pub fn columns(families: &[usize], variable: &Outcome) -> Array2<f64> {
    let mut columns = Array2::zeros((families.len(), 0));
    for patterns in by_circle(families, variable).values().filter(|own| own.len() > 1) {
        let most = patterns.values().map(|own| own.family_count).max().unwrap_or(0);
        let is_common = |own: &&Holders| own.family_count >= FEWEST_FAMILIES.min(most);
        let common: Vec<usize> =
            patterns.values().filter(is_common).flat_map(|own| own.scans.clone()).collect();
        for holders in
            patterns.values().filter(|own| own.scans.len() < common.len() || !is_common(own))
        {
            let mut column = ndarray::Array1::zeros(families.len());
            if is_common(&holders) {
                let share = holders.scans.len() as f64 / common.len() as f64;
                common.iter().for_each(|&scan| column[scan] = -share);
            }
            holders.scans.iter().for_each(|&scan| column[scan] += 1.0);
            columns.push_column(column.view()).expect("a value for each scan");
        }
    }
    columns
}

/// For each circle, each pattern's families. Those within which nothing varies have None, and a
/// number counts as one class.
fn by_circle(
    families: &[usize],
    variable: &Outcome,
) -> BTreeMap<usize, BTreeMap<Option<Vec<usize>>, Holders>> {
    let class_of =
        |scan: usize| if variable.is_continuous() { 0 } else { variable.values[scan] as usize };
    let scans: Vec<usize> = (0..families.len()).collect();
    let by_family = || scans.chunk_by(|&a, &b| families[a] == families[b]);
    let mut circle_of_class: Vec<usize> = (0..variable.width()).collect();
    for neighbours in by_family().flat_map(|family| family.windows(2)) {
        let [kept, joined] = [0, 1].map(|at| circle_of_class[class_of(neighbours[at])]);
        circle_of_class.iter_mut().filter(|own| **own == joined).for_each(|own| *own = kept);
    }

    let mut circles: BTreeMap<usize, BTreeMap<_, Holders>> = BTreeMap::new();
    for family in by_family() {
        let mut classes: Vec<usize> = family.iter().map(|&scan| class_of(scan)).collect();
        classes.sort_unstable();
        classes.dedup();
        let varies = family.iter().any(|&scan| variable.values[scan] != variable.values[family[0]]);
        let patterns = circles.entry(circle_of_class[classes[0]]).or_default();
        let holders = patterns.entry(varies.then_some(classes)).or_default();
        holders.scans.extend(family);
        holders.family_count += 1;
    }
    circles
}
