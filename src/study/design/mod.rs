//! A study's design: who is the unit, where the label varies, and what is a nuisance. Every verb
//! takes its folds, permutations, intervals and adjustments from here.
//!
//! The unit is the family, which may be one person or one scan. A nuisance is a column that could
//! explain a difference with no help from the brain. A [`Frame`] is the part of a design that one
//! test needs, and can be had without the data.

mod frame;
mod nuisances;
mod overlap;
mod pairings;
mod shapes;

use std::collections::HashSet;

pub use frame::{Frame, indicators};
use ndarray::Array2;
pub use nuisances::Adjust;

use self::nuisances::Selection;
use self::overlap::watch;
use crate::base::{Key, Result, bad_data, list};
use crate::cohort::folds::Kinship;
use crate::cohort::{Cohort, Exchange, Outcome};
use crate::features::terms;
use crate::results::DesignSummary;
use crate::stats::{pick, positions_where};

pub struct Design {
    cohort: Cohort,
    /// What is tested: the label, or the columns of a formula's term. They have the same gaps.
    variables: Vec<Outcome>,
    pub kinship: Kinship,
    /// All who take part, beside their sites and pairing alone.
    pub everyone: Frame,
    selection: Selection,
}

impl Design {
    /// A scan whose value in `outcome` is NaN takes no part. The cohort is warned of scans and
    /// columns that tests must do without.
    pub fn new(cohort: &mut Cohort, outcome: Option<&Outcome>, adjust: &Adjust) -> Result<Self> {
        let nuisances = adjust.columns(cohort, outcome)?;
        Self::of_variables(cohort, Vec::from_iter(outcome.cloned()), nuisances)
    }

    /// For the terms of a model. Its `tested` variables come with their columns, and are no
    /// nuisances. All its `columns` are watched for one that cannot be told from those.
    pub fn of_model(
        cohort: &mut Cohort,
        tested: Vec<(usize, Outcome)>,
        columns: &[usize],
        nuisances: Vec<usize>,
    ) -> Result<Self> {
        let (tested_columns, variables): (Vec<usize>, Vec<Outcome>) = tested.into_iter().unzip();
        let is_free = |column: &usize| !tested_columns.contains(column);
        let mut own = cohort.clone();
        own.roles.site = own.roles.site.filter(is_free);
        own.roles.covariates.retain(is_free);
        let nuisances = nuisances.into_iter().filter(is_free).collect();
        let mut design = Self::of_variables(&mut own, variables, nuisances)?;
        cohort.record = own.record;
        let complete = design.everyone.among(|row| design.is_complete(row));
        for (tested_column, variable) in tested_columns.iter().zip(&design.variables) {
            let others = columns.iter().filter(|column| *column != tested_column);
            watch(cohort, others, variable, &complete, &mut design.selection.inseparable);
        }
        Ok(design)
    }

    fn of_variables(
        cohort: &mut Cohort,
        variables: Vec<Outcome>,
        nuisances: Vec<usize>,
    ) -> Result<Self> {
        let takes_part = |row: usize| variables.iter().all(|own| !own.values[row].is_nan());
        let kinship = Kinship::of(cohort).among(takes_part);
        let mut everyone = Frame::of_families(&kinship, &cohort.sites().codes);
        for variable in &variables {
            everyone.set_pairs_apart(variable);
        }
        let selection = Selection::new(cohort, &variables, &everyone, nuisances)?;
        Ok(Self { cohort: cohort.clone(), variables, kinship, everyone, selection })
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
        let outcome = self.outcome().map(|labels| labels.select(&rows));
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
        self.variables.first()
    }

    /// Each row's fold.
    pub fn folds(&self, fold_count: usize, key: Key) -> Vec<usize> {
        self.kinship.folds(fold_count, self.outcome(), key)
    }

    /// The permutations within these folds. Fails if too few labels can move.
    pub fn exchange(&self, folds: &[usize]) -> Result<Exchange> {
        let exchange = Exchange::new(&self.cohort, &self.kinship, folds);
        if self.outcome().is_some_and(|labels| exchange.can_test(&labels.values)) {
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
        let mut frame = self.curves_among(wanted, covariates, nuisances)?;
        if let Some(variable) = variable {
            frame.set_pairs_apart(variable);
            let tested = shapes::Tested {
                labels: frame.targets(variable),
                moderators: &Array2::zeros((frame.rows.len(), 0)),
                independent_count: frame.representatives(&variable.values, variable.width()).len(),
            };
            self.add_shapes_of(&mut frame, nuisances, tested);
        }
        Ok(frame)
    }

    /// The complete scans, beside site, covariates and the nuisances' curves, but nothing that
    /// depends on what is tested.
    pub fn plain_frame(&self) -> Result<Frame> {
        self.curves_among(|_| true, &self.cohort.roles.covariates, self.nuisances())
    }

    fn curves_among(
        &self,
        wanted: impl Fn(usize) -> bool,
        covariates: &[usize],
        nuisances: &[usize],
    ) -> Result<Frame> {
        let mut frame = self.everyone.among(|row| self.is_complete(row) && wanted(row));
        // Leaving scans out breaks pairs.
        frame.coded.clear();
        if self.selection.site.is_none() {
            frame.sites.fill(0);
        }
        frame.add(&terms::coded(&self.cohort.select(&frame.rows), covariates, nuisances)?);
        Ok(frame)
    }

    /// Adjusts for the nuisances' shapes that go with the `tested` columns. Among those shapes are
    /// their products with the `moderators`. Both have a row for each of the frame's scans.
    pub fn add_shapes(&self, frame: &mut Frame, tested: Array2<f64>, moderators: &Array2<f64>) {
        let evidence = |own: &Outcome| frame.representatives(&own.values, own.width()).len();
        let independent_count = self.variables.iter().map(evidence).max().unwrap_or(0);
        let tested = shapes::Tested { labels: tested, moderators, independent_count };
        self.add_shapes_of(frame, self.nuisances(), tested);
    }

    fn add_shapes_of(&self, frame: &mut Frame, nuisances: &[usize], tested: shapes::Tested) {
        let mut columns = nuisances.to_vec();
        columns.extend(self.selection.site.filter(|site| !nuisances.contains(site)));
        if !nuisances.is_empty() || !columns.is_empty() && !tested.moderators.is_empty() {
            let people = self.cohort.select(&frame.rows);
            frame.coded.extend(shapes::chosen(&people, &columns, &frame.basis(None), tested));
        }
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
        let paired = self.variables.iter().map(|variable| tested.paired_count(&variable.values));
        DesignSummary {
            tested: self.selection.is_complete.iter().copied().collect(),
            people: people.len(),
            families: tested.by_family().count(),
            paired: paired.max().unwrap_or(0),
            inseparable: self.cohort.column_names(&self.selection.inseparable),
            site_is_inseparable: site
                .is_some_and(|site| self.selection.inseparable.contains(&site)),
        }
    }
}
