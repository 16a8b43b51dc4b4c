//! A study's design: who is the unit, where the label varies, and what is a nuisance. Every verb
//! takes its folds, permutations, intervals and adjustments from here.
//!
//! The unit is the family, which may be one person or one scan. A nuisance is a column that could
//! explain a difference with no help from the brain. A [`Frame`] is the part of a design that one
//! test needs, and can be had without the data.

mod frame;
mod nuisances;
mod overlap;
mod shapes;

use std::collections::HashSet;

pub use frame::{Frame, indicators};
pub use nuisances::Adjust;

use self::nuisances::Selection;
use crate::base::{Key, Result, bad_data, list};
use crate::cohort::folds::Kinship;
use crate::cohort::{Cohort, Exchange, Outcome};
use crate::features::terms;
use crate::results::DesignSummary;
use crate::stats::{pick, positions_where};

pub struct Design {
    cohort: Cohort,
    outcome: Option<Outcome>,
    pub kinship: Kinship,
    /// All who take part, beside their sites and pairing alone.
    pub everyone: Frame,
    selection: Selection,
}

impl Design {
    /// A scan whose value in `outcome` is NaN takes no part. The cohort is warned of scans and
    /// columns that tests must do without.
    pub fn new(cohort: &mut Cohort, outcome: Option<&Outcome>, adjust: &Adjust) -> Result<Self> {
        let takes_part = |row: usize| outcome.is_none_or(|labels| !labels.values[row].is_nan());
        let kinship = Kinship::of(cohort).among(takes_part);
        let mut everyone = Frame::of_families(&kinship, &cohort.sites().codes);
        if let Some(labels) = outcome {
            everyone.set_pairs_apart(&labels.values);
        }
        let selection = Selection::new(cohort, outcome, &everyone, adjust)?;
        let outcome = outcome.cloned();
        Ok(Self { cohort: cohort.clone(), outcome, kinship, everyone, selection })
    }

    /// Leaves the scans that lack a value out of the cohort itself, and has the nuisances removed
    /// from its connectivity. It gives the design of those who remain.
    pub fn remove_nuisances(self, cohort: &mut Cohort) -> Result<Self> {
        let confounds = self.confounds();
        let has_values: Vec<_> =
            confounds.iter().map(|&column| cohort.has_values(column)).collect();
        cohort.exclude("with every nuisance", |row, _| {
            let lacking =
                pick(&confounds, &positions_where(&has_values, |has_value| !has_value[row]));
            let reason = || format!("no value for '{}'", list(self.cohort.column_names(&lacking)));
            (!self.is_complete(row)).then(reason)
        });
        let rows = positions_where(&self.selection.is_complete, |&is_complete| is_complete);
        let outcome = self.outcome.as_ref().map(|labels| labels.select(&rows));
        let adjust = Adjust::for_columns(cohort.column_names(&confounds));
        let design = Self::new(cohort, outcome.as_ref(), &adjust)?;
        cohort.roles.removed = design.nuisances().to_vec();
        Ok(design)
    }

    /// Leaves more scans out of adjusted tests.
    pub fn test_only(&mut self, may_be_tested: impl Fn(usize) -> bool) {
        for (row, is_complete) in self.selection.is_complete.iter_mut().enumerate() {
            *is_complete &= may_be_tested(row);
        }
    }

    pub fn outcome(&self) -> Option<&Outcome> {
        self.outcome.as_ref()
    }

    /// Each row's fold.
    pub fn folds(&self, fold_count: usize, key: Key) -> Vec<usize> {
        self.kinship.folds(fold_count, self.outcome.as_ref(), key)
    }

    /// The permutations within these folds. Fails if too few labels can move.
    pub fn exchange(&self, folds: &[usize]) -> Result<Exchange> {
        let exchange = Exchange::new(&self.cohort, &self.kinship, folds);
        if self.outcome.as_ref().is_some_and(|labels| exchange.can_test(&labels.values)) {
            return Ok(exchange);
        }
        Err(bad_data!(
            "Too few labels can move for a permutation test: they are swapped only within a fold \
             and a site, and there they hardly differ. Use fewer folds, add people, or leave out \
             'permutations'."
        ))
    }

    /// Whether a scan has every value that tests adjust for.
    pub fn is_complete(&self, row: usize) -> bool {
        self.selection.is_complete[row]
    }

    /// The nuisances that tests adjust for, beside site and covariates.
    pub fn nuisances(&self) -> &[usize] {
        &self.selection.nuisances
    }

    /// All that tests adjust for.
    pub fn adjusted(&self) -> Vec<usize> {
        let mut columns = Vec::from_iter(self.selection.site);
        columns.extend(&self.cohort.roles.covariates);
        let covariates = &self.cohort.roles.covariates;
        columns.extend(self.nuisances().iter().filter(|column| !covariates.contains(column)));
        columns
    }

    /// What might predict the label alone: site and the nuisances, with those that nearly are it.
    pub fn confounds(&self) -> Vec<usize> {
        let Selection { site, nuisances, inseparable, .. } = &self.selection;
        site.iter().chain(nuisances).chain(inseparable).copied().collect()
    }

    /// Whether a nuisance so nearly determines the label that no claim can be made.
    pub fn is_inseparable(&self) -> bool {
        !self.selection.inseparable.is_empty()
    }

    /// The complete scans, beside all that tests adjust for.
    pub fn frame(&self) -> Result<Frame> {
        self.frame_among(|_| true)
    }

    /// The same for some of those scans.
    pub fn frame_among(&self, wanted: impl Fn(usize) -> bool) -> Result<Frame> {
        self.frame_for(self.outcome(), wanted, &self.cohort.roles.covariates, self.nuisances())
    }

    /// For testing any variable: some of the complete scans, beside site and these columns.
    pub fn frame_for(
        &self,
        variable: Option<&Outcome>,
        wanted: impl Fn(usize) -> bool,
        covariates: &[usize],
        nuisances: &[usize],
    ) -> Result<Frame> {
        let mut frame = self.everyone.among(|row| self.is_complete(row) && wanted(row));
        // Leaving scans out breaks pairs.
        frame.coded.clear();
        if let Some(variable) = variable {
            frame.set_pairs_apart(&variable.values);
        }
        if self.selection.site.is_none() {
            frame.sites.fill(0);
        }
        let people = self.cohort.select(&frame.rows);
        let coded = terms::coded(&people, covariates, nuisances)?;
        frame.coded.extend(coded.columns().into_iter().map(|column| column.to_vec()));
        if let Some(variable) = variable.filter(|_| !nuisances.is_empty()) {
            let tested = shapes::Tested {
                labels: frame.targets(variable),
                basis: frame.basis(None),
                independent_count: frame.representatives(&variable.values, variable.width()).len(),
            };
            let mut columns = nuisances.to_vec();
            columns.extend(self.selection.site.filter(|site| !nuisances.contains(site)));
            frame.coded.extend(shapes::chosen(&people, &columns, tested));
        }
        Ok(frame)
    }

    /// Each scan's head motion, with NaN where it is missing.
    pub fn motion(&self) -> Option<Vec<f64>> {
        self.cohort.measure(self.cohort.roles.motion?)
    }

    pub fn summary(&self) -> DesignSummary {
        let tested = self.everyone.among(|row| self.is_complete(row));
        let people: HashSet<&str> =
            tested.rows.iter().map(|&row| self.cohort.scans[row].person.as_str()).collect();
        let site = self.cohort.roles.site;
        DesignSummary {
            tested: self.selection.is_complete.iter().copied().collect(),
            people: people.len(),
            families: tested.by_family().count(),
            paired: self.outcome().map_or(0, |labels| tested.paired_count(&labels.values)),
            inseparable: self.cohort.column_names(&self.selection.inseparable),
            site_is_inseparable: site
                .is_some_and(|site| self.selection.inseparable.contains(&site)),
        }
    }
}
