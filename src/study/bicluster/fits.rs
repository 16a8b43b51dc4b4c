//! The fits of one cohort: on everyone, on resampled people, and with its edges shuffled.
//!
//! Each gives one outcome for each count, which is a number of biclusters that is tried. A fit
//! begins at a start: as many principal components, rotated by varimax. Locality is a graph that
//! links similar edges, whose weights the fit keeps close. A null is a cohort with shuffled edges.

use std::sync::Arc;

use ndarray::{Array2, Axis};
use rand::RngExt;

use super::pieces::{Membership, NullStability, RunOutcome};
use super::stability::Agreement;
use crate::base::linalg::to_f64;
use crate::base::{Key, Result, Run};
use crate::cohort::folds::Kinship;
use crate::cohort::measure::Connectivity;
use crate::cohort::{Cohort, Scan};
use crate::engine::Device;
use crate::models::bicluster::start::Factors;
use crate::models::bicluster::{BrainBicOptions, Input, Locality, Problem, Trained};
use crate::stats::positions_where;

const RESAMPLED_SHARE: f64 = 0.7;
/// Each shuffled cohort gets one fit on everyone, and so many resampled ones.
pub const RESAMPLES_PER_NULL: usize = 3;
/// Rough shares of the time, for the progress bar.
const LOCALITY_PROGRESS: f64 = 0.1;
const NULL_FIT_PROGRESS: f64 = 0.3;

/// What all fits of a study have in common, whatever their cohort.
#[derive(Clone, Copy)]
pub struct FitSettings<'a> {
    pub options: &'a BrainBicOptions,
    /// The numbers of biclusters to try, rising.
    pub counts: &'a [usize],
    /// People x classes, zero where the label is withheld.
    pub labels: Option<&'a Array2<f32>>,
    pub device: &'a Device,
}

impl FitSettings<'_> {
    fn components(&self, input: &Input, run: &Run) -> Result<Factors> {
        Factors::principal(input.scaled.view(), self.counts[self.counts.len() - 1], run)
    }

    fn locality(&self, input: &Input, run: &Run) -> Result<Option<Locality>> {
        Locality::new(self.options, input.scaled.view(), &run.part(LOCALITY_PROGRESS))
    }
}

/// What the fits of one cohort share. Its rows are in the order of IDs.
pub struct CohortFits<'a> {
    pub settings: FitSettings<'a>,
    pub cohort: Cohort,
    locality: Option<Locality>,
    pub components: Factors,
    /// The rotated components, for each count.
    pub starts: Vec<Factors>,
}

/// Some of a cohort's people, ready to be fitted.
struct Subsample<'a> {
    rows: &'a [usize],
    input: &'a Input,
    locality: Option<&'a Locality>,
}

impl<'a> CohortFits<'a> {
    /// Everyone's input comes apart, so that it can be freed once the fits on everyone are done.
    pub fn new(settings: FitSettings<'a>, cohort: Cohort, run: &Run) -> Result<(Self, Input)> {
        let input = Input::fit(settings.options, &cohort, run)?;
        let components = settings.components(&input, run)?;
        let starts = settings.counts.iter().map(|&count| components.varimax(count));
        let starts = starts.collect::<Result<_>>()?;
        let locality = settings.locality(&input, run)?;
        Ok((Self { settings, cohort, locality, components, starts }, input))
    }

    fn solve(&self, people: &Subsample, start: &Factors, key: Key, run: &Run) -> Result<Trained> {
        let problem = Problem {
            options: self.settings.options,
            cohort: &self.cohort.select(people.rows),
            input: people.input,
            locality: people.locality,
            loadings: &start.loadings,
            labels: self.settings.labels.map(|labels| labels.select(Axis(0), people.rows)),
        };
        problem.solve(key, self.settings.device, run)
    }

    /// One fit for each count.
    pub fn on_everyone(&self, input: &Input, key: Key, run: &Run) -> Result<Vec<Trained>> {
        let rows: Vec<usize> = (0..self.cohort.size()).collect();
        let everyone = Subsample { rows: &rows, input, locality: self.locality.as_ref() };
        run.each(self.starts.len(), |position, run| {
            self.solve(&everyone, &self.starts[position], key, run)
        })
    }

    /// For each count, the outcome of a fit on a random share of the families.
    pub fn resampled(&self, key: Key, run: &Run) -> Result<Vec<RunOutcome>> {
        let FitSettings { options, counts, .. } = self.settings;
        let mut rows = Kinship::of(&self.cohort).sample_families(RESAMPLED_SHARE, key.of("people"));
        rows.sort_unstable();
        let other_rows =
            positions_where(0..self.cohort.size(), |row| rows.binary_search(&row).is_err());
        let left_out = self.cohort.select(&other_rows);
        let input = Input::fit(options, &self.cohort.select(&rows), run)?;
        let components = self.settings.components(&input, run)?;

        // Counts are compared by how they reconstruct those left out. That must owe nothing to
        // them: neither the locality graph, nor the signs of the start.
        let compares_counts = counts.len() > 1;
        let own_locality =
            if compares_counts { self.settings.locality(&input, run)? } else { None };
        let locality = own_locality.as_ref().or(self.locality.as_ref());
        let people = Subsample { rows: &rows, input: &input, locality };
        run.each(counts.len(), |position, run| {
            let unoriented = components.varimax(counts[position])?;
            let mut start = unoriented.clone();
            start.orient(&self.starts[position].loadings);
            let mut trained = self.solve(&people, &start, key, run)?;
            let mut outcome = self.outcome(&trained, run)?;
            if compares_counts {
                if start.loadings != unoriented.loadings {
                    trained = self.solve(&people, &unoriented, key, run)?;
                }
                outcome.reconstruction = Some(trained.explained_variance(options, &left_out, run)?);
            }
            Ok(outcome)
        })
    }

    /// A fit's members among everyone.
    pub fn outcome(&self, Trained { biclusters, .. }: &Trained, run: &Run) -> Result<RunOutcome> {
        Ok(RunOutcome {
            subjects: Membership::above_zero(biclusters.margins(&self.cohort, run)?.view()),
            edges: Membership::above_zero(to_f64(&biclusters.patterns.edges).view()),
            reconstruction: None,
            reported: None,
        })
    }

    /// The stabilities that biclusters reach when each edge is shuffled across people.
    pub fn shuffled(&self, key: Key, run: &Run) -> Result<Vec<NullStability>> {
        let (fits, input) = Self::new(self.settings, with_shuffled_edges(&self.cohort, key)?, run)?;
        let on_everyone = fits.on_everyone(&input, key, &run.part(NULL_FIT_PROGRESS))?;
        drop(input);
        let resamples =
            run.each(RESAMPLES_PER_NULL, |number, run| fits.resampled(key.at(number), run))?;
        let mut by_count = Vec::new();
        for (position, trained) in on_everyone.iter().enumerate() {
            let others: Vec<_> = resamples.iter().map(|outcomes| &outcomes[position]).collect();
            let agreement = Agreement::new(&fits.outcome(trained, run)?, &others)?;
            by_count.push(NullStability { stability: agreement.stability });
        }
        Ok(by_count)
    }
}

/// Each edge keeps its values, but in an order of its own, so that no two edges go together.
fn with_shuffled_edges(cohort: &Cohort, key: Key) -> Result<Cohort> {
    let mut values = cohort.edges()?;
    let mut random = key.generator();
    for mut edge in values.columns_mut() {
        for person in 1..edge.len() {
            edge.swap(person, random.random_range(0..=person));
        }
    }
    let scans = cohort.scans.iter().zip(values.rows()).map(|(scan, edges)| {
        let Connectivity { regions, signal, .. } = &*scan.data;
        let data =
            Connectivity { regions: *regions, edges: edges.to_vec(), signal: signal.clone() };
        Arc::new(Scan { data: data.into(), ..Scan::clone(scan) })
    });
    Ok(Cohort { scans: scans.collect(), ..cohort.clone() })
}
