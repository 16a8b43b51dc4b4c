//! From a biclustering's pieces to its result: the choice of a count, its stability and its
//! subtypes.
//!
//! A count is a number of biclusters. A bicluster's stability, from 0 to 1, is its mean overlap
//! with its match in the other runs, and a null is a cohort with shuffled edges.

use ndarray::{Array2, Axis};

use super::options::BiclusterOptions;
use super::pieces::{NullStability, Piece, Reported, RunOutcome, Setup};
use super::stability::Agreement;
use super::subtypes::subtypes;
use crate::base::Result;
use crate::base::tree::Flags;
use crate::results::{
    Biclustering, Consensus, CountTried, Findings, Stability, StabilityVerdict, Subtypes,
};
use crate::stats::{largest_first, mean};
use crate::study::shards::{Plan, Splittable, StudyKind, damaged};

/// A stable bicluster keeps at least this share of itself, and this much more than any from
/// shuffled edges.
const LEAST_STABILITY: f64 = 0.5;
const MARGIN_OVER_NULL: f64 = 0.1;

impl Splittable for Setup {
    const KIND: StudyKind = StudyKind::Biclusters;
    type Piece = Piece;

    fn summarise(plan: Plan<Self>, pieces: Vec<Piece>) -> Result<Findings> {
        let options: BiclusterOptions = plan.options.read()?;
        let mut candidates = candidates(pieces, options.runs)?;
        let comparison =
            (candidates.len() > 1).then(|| candidates.iter().map(Candidate::summary).collect());
        // Which count is chosen may depend on the seed, and the verdict must not.
        let mut tests = candidates.iter().flat_map(|candidate| &candidate.reported.subtypes);
        let any_are_apart = tests.any(|test| test.apart.contains(&true));
        let chosen = candidates.swap_remove(best_position(&candidates));
        let stability = chosen.stability(&plan.header.subjects.by_id())?;
        let unstable = stability.as_ref().map(Stability::unstable).unwrap_or_default();
        let Reported { analysis, epochs, subtypes: test, replication, controls } = chosen.reported;
        let Setup { columns, traits } = plan.setup;
        let judged = |test| {
            let found = subtypes(&analysis.biclusters, &columns, &traits, &unstable, test);
            found.map(|found| Subtypes { distinct: Some(any_are_apart), ..found })
        };
        let subtypes = test.is_some().then(|| judged(test)).transpose()?;
        Ok(Findings::Biclusters(Box::new(Biclustering {
            header: plan.header,
            model: plan.model,
            options: plan.options,
            training: None,
            devices: Some(plan.devices),
            processors: Some(plan.processors),
            subtypes,
            columns,
            analysis,
            epochs: Some(epochs),
            stability,
            replication: replication.map(|halves| halves.judged(&unstable)),
            controls,
            unstable: None,
            comparison,
        })))
    }
}

/// One number of biclusters.
struct Candidate {
    reported: Reported,
    /// None if there were no other runs.
    agreement: Option<Agreement>,
    /// The greatest stability with shuffled edges, if those were tried.
    null: Option<f64>,
    /// The other runs' mean share of the variance that they reproduce in people left out.
    reconstruction: f64,
}

/// One for each count, rising. It fails unless the pieces are so many runs and any nulls.
fn candidates(pieces: Vec<Piece>, run_count: usize) -> Result<Vec<Candidate>> {
    let mut by_run: Vec<Vec<RunOutcome>> = Vec::new();
    let mut by_null: Vec<Vec<NullStability>> = Vec::new();
    for piece in pieces {
        match piece {
            Piece::Run(by_count) => by_run.push(by_count),
            Piece::Shuffled(by_count) => by_null.push(by_count),
        }
    }
    let candidate_count = by_run.first().map_or(0, Vec::len);
    let mut lengths = by_run.iter().map(Vec::len).chain(by_null.iter().map(Vec::len));
    if by_run.len() != run_count
        || candidate_count == 0
        || lengths.any(|length| length != candidate_count)
    {
        return Err(damaged());
    }
    let first_run = by_run.remove(0);
    let candidate = |(position, outcome): (usize, RunOutcome)| {
        let others: Vec<&RunOutcome> = by_run.iter().map(|by_count| &by_count[position]).collect();
        let null_stabilities = by_null.iter().flat_map(|by_count| &by_count[position].stability);
        Ok(Candidate {
            agreement: (run_count > 1).then(|| Agreement::new(&outcome, &others)).transpose()?,
            null: null_stabilities.copied().reduce(f64::max),
            reconstruction: mean(others.iter().filter_map(|other| other.reconstruction)),
            reported: *outcome.reported.ok_or_else(damaged)?,
        })
    };
    first_run.into_iter().enumerate().map(candidate).collect()
}

/// The candidate with the most biclusters that are all stable; failing that, the one with the
/// greatest mean stability.
fn best_position(candidates: &[Candidate]) -> usize {
    let all_are_stable =
        |candidate: &Candidate| candidate.stable().is_some_and(|stable| !stable.contains(&false));
    candidates.iter().rposition(all_are_stable).unwrap_or_else(|| {
        let stabilities: Vec<f64> = candidates.iter().map(Candidate::mean_stability).collect();
        largest_first(&stabilities)[0]
    })
}

impl Candidate {
    /// Whether each bicluster is stable, if that can be judged.
    fn stable(&self) -> Option<Flags> {
        let least = LEAST_STABILITY.max(self.null? + MARGIN_OVER_NULL);
        Some(self.agreement.as_ref()?.stability.iter().map(|&value| value >= least).collect())
    }

    fn mean_stability(&self) -> f64 {
        mean(self.agreement.iter().flat_map(|agreement| &agreement.stability).copied())
    }

    fn summary(&self) -> CountTried {
        CountTried {
            biclusters: self.reported.analysis.biclusters.count,
            stable: self.stable().map_or(f64::NAN, |stable| stable.positions().len() as f64),
            stability: self.mean_stability(),
            null_stability: self.null.unwrap_or(f64::NAN),
            reconstruction: self.reconstruction,
        }
    }

    /// Its agreement as the result shows it, with people back in the cohort's order.
    fn stability(&self, by_id: &[usize]) -> Result<Option<Stability>> {
        let Some(Agreement { stability, subjects, edges }) = &self.agreement else {
            return Ok(None);
        };
        if subjects.ncols() != by_id.len() {
            return Err(damaged());
        }
        let mut places = vec![0; by_id.len()];
        for (place, &row) in by_id.iter().enumerate() {
            places[row] = place;
        }
        let subjects = subjects.select(Axis(1), &places);
        let in_most_runs =
            |shares: &Array2<f64>| shares.mapv(|share| f64::from(share > 0.5)).into();
        let verdict = self.null.zip(self.stable()).map(|(null, stable)| StabilityVerdict {
            null,
            any_stable: stable.contains(&true),
            stable,
        });
        Ok(Some(Stability {
            biclusters: stability.clone(),
            verdict,
            consensus: Consensus { subjects: in_most_runs(&subjects), edges: in_most_runs(edges) },
            subjects: subjects.into(),
            edges: edges.clone().into(),
        }))
    }
}
