//! Whether the scans can tell a formula's terms apart, and if not, why.

use std::collections::{BTreeMap, BTreeSet};

use ndarray::Array2;

use super::formula::{Term, sum_of};
use super::variables::Variables;
use crate::base::linalg::{extension, orthonormal};
use crate::base::{Result, bad_data, list};
use crate::stats::hypothesis::with_intercept;

/// Of a formula, and of the terms that are tested together.
const MOST_COLUMNS: f64 = 1000.0;
const MOST_TESTED: f64 = 50.0;

/// Refuses a model that is too wide, before its columns are made.
pub fn check_size(terms: &[Term], tested: &[Term], variables: &Variables) -> Result<()> {
    let scan_count = variables.scan_count();
    let most_in_all = MOST_COLUMNS.min(scan_count as f64 - 2.0).max(0.0);
    for (terms, most) in [(terms, most_in_all), (tested, MOST_TESTED)] {
        let width: f64 = terms.iter().map(|term| variables.width(term)).sum();
        if width > most {
            return Err(bad_data!(
                "'{}' needs {width} columns, and at most {most} can be estimated from the \
                 {scan_count} scans that have every value. Add people, or name fewer terms or \
                 levels.",
                sum_of(terms, variables.headings())
            ));
        }
    }
    Ok(())
}

/// Each term must add all its columns to those before it.
pub fn check_terms(terms: &[Term], variables: &Variables) -> Result<()> {
    let mut basis = basis_of(&[], variables);
    for (position, term) in terms.iter().enumerate() {
        let coded = variables.coded([term]);
        let added = extension(basis.view(), coded.view());
        if added.ncols() < coded.ncols().max(1) {
            let name = term.name(variables.headings());
            let cause = cause(term, &terms[..position], variables);
            return Err(bad_data!(
                "'{name}' cannot be estimated from the {} scans that have every value: {cause}. \
                 Leave a term out, or choose other people with 'where'.",
                variables.scan_count()
            ));
        }
        basis.append(ndarray::Axis(1), added.view()).expect("a row for each scan");
    }
    Ok(())
}

fn basis_of(terms: &[Term], variables: &Variables) -> Array2<f64> {
    orthonormal(with_intercept(variables.coded(terms).view()).view())
}

fn cause(term: &Term, earlier: &[Term], variables: &Variables) -> String {
    if let Some(cell) = empty_cell(term, variables) {
        return format!("none has {cell}");
    }
    let coded = variables.coded([term]);
    let is_lost = |others: &[Term]| {
        extension(basis_of(others, variables).view(), coded.view()).ncols() < coded.ncols().max(1)
    };
    let mut culprits = earlier.to_vec();
    for other in earlier {
        let fewer: Vec<Term> = culprits.iter().filter(|own| *own != other).cloned().collect();
        if is_lost(&fewer) {
            culprits = fewer;
        }
    }
    if culprits.is_empty() {
        return "it is the same in all".into();
    }
    let names = culprits.iter().map(|other| format!("'{}'", other.name(variables.headings())));
    format!("it cannot be told from {}", list(names))
}

/// A combination of the term's levels that no scan has, such as `group=ASD with sex=F`.
fn empty_cell(term: &Term, variables: &Variables) -> Option<String> {
    let factors: Vec<usize> =
        term.columns().filter(|&column| !variables.get(column).is_continuous()).collect();
    let cell_count = factors.iter().map(|&column| variables.get(column).classes.len()).product();
    let held = variables.cells(&factors);
    let cell = (0..cell_count).find(|cell| !held.contains(cell))?;
    Some(variables.cell_name(&factors, cell))
}

/// A combination of these columns' levels that only one family has. `families` has each scan's.
pub fn lone_cell(columns: &[usize], families: &[usize], variables: &Variables) -> Option<String> {
    let mut holders: BTreeMap<usize, BTreeSet<usize>> = BTreeMap::new();
    for (cell, &family) in variables.cells(columns).into_iter().zip(families) {
        holders.entry(cell).or_default().insert(family);
    }
    let (&cell, _) = holders.iter().find(|(_, families)| families.len() == 1)?;
    (holders.len() > 1).then(|| variables.cell_name(columns, cell))
}

/// A combination of these columns' levels that shares none of its sites with another, and one of
/// those sites. `sites` has each scan's.
pub fn cell_apart(
    columns: &[usize],
    sites: &[usize],
    variables: &Variables,
) -> Option<(String, usize)> {
    let held: BTreeSet<(usize, usize)> =
        variables.cells(columns).into_iter().zip(sites.iter().copied()).collect();
    let is_shared = |site: usize| held.iter().filter(|&&(_, own)| own == site).count() > 1;
    let shares_any = |cell: usize| held.iter().any(|&(own, site)| own == cell && is_shared(site));
    let &(cell, site) = held.iter().find(|&&(cell, _)| !shares_any(cell))?;
    let has_others = held.iter().any(|&(other, _)| other != cell);
    has_others.then(|| (variables.cell_name(columns, cell), site))
}
