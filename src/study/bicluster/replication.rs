//! Whether biclusters are found again in other people, by fits that share nothing with each other
//! and see no label.

use ndarray::Array2;

use super::fits::{CohortFits, FitSettings};
use super::matching::match_patterns;
use super::options::BiclusterOptions;
use super::samples::{Halves, Sample};
use super::{distinct, unconfounded};
use crate::base::linalg::to_f64;
use crate::base::{Key, Result, Run};
use crate::models::bicluster::{Input, Patterns};
use crate::results::{Controls, MixtureTest, Recurrence, Replication, SampleFit};
use crate::stats::correlation;
use crate::study::design::Design;

/// Two biclusters are the same only if they order people alike, sharing half their variance.
pub const LEAST_AGREEMENT: f64 = 0.7;

/// One sample's own fits, one for each count.
pub struct Refit {
    levels: Vec<String>,
    region_count: usize,
    input: Input,
    patterns: Vec<Patterns>,
    subtypes: Vec<MixtureTest>,
}

/// A bicluster, and the position of its partner in another fit.
struct Partnered {
    recurrence: Recurrence,
    partner: usize,
}

impl Refit {
    pub fn new(
        sample: &Sample,
        options: &BiclusterOptions,
        settings: FitSettings,
        key: Key,
        run: &Run,
    ) -> Result<Self> {
        let mut cohort = sample.cohort.select(&sample.cohort.by_id());
        let mut design = Design::new(&mut cohort, None, &options.association.adjust)?;
        if options.model.removes_nuisances() {
            design = design.remove_nuisances(&mut cohort)?;
        }
        let (fits, input) = CohortFits::new(FitSettings { labels: None, ..settings }, cohort, run)?;
        let mut patterns = Vec::new();
        let mut subtypes = Vec::new();
        for (trained, start) in fits.on_everyone(&input, key, run)?.into_iter().zip(&fits.starts) {
            let scores =
                unconfounded::scores(&fits.cohort, &design, &trained.biclusters, start, run)?;
            subtypes.push(distinct::test(&scores, run)?);
            patterns.push(trained.biclusters.patterns);
        }
        let region_count = fits.cohort.regions();
        Ok(Self { levels: sample.levels.clone(), region_count, input, patterns, subtypes })
    }

    /// `position` is that of a count.
    fn summary(&self, position: usize) -> SampleFit {
        SampleFit {
            levels: self.levels.clone(),
            count: self.input.scaled.nrows(),
            distinct: self.subtypes[position].apart.contains(&true),
        }
    }

    /// Pairs each of another fit's biclusters with one of this sample's.
    fn recurrences(&self, others: &Patterns, position: usize, run: &Run) -> Result<Vec<Partnered>> {
        let own = &self.patterns[position];
        let strengths = |patterns: &Patterns| -> Result<Array2<f64>> {
            Ok(to_f64(&patterns.strengths(&self.input.scaled, run)?))
        };
        let by_others = strengths(others)?;
        let by_own = strengths(own)?;
        let mut all = Vec::new();
        for pair in match_patterns(others, own, self.region_count).matches {
            let partner = pair.second - 1;
            let agreement =
                correlation(&by_others.row(pair.first - 1).to_vec(), &by_own.row(partner).to_vec());
            let recurrence = Recurrence {
                bicluster: pair.first,
                jaccard: pair.jaccard,
                chance: pair.chance,
                r: pair.r,
                p_value: pair.p_value.unwrap_or(f64::NAN),
                agreement,
                // Which end of a factor makes the members is arbitrary.
                found: pair.matched == Some(true) && agreement.abs() >= LEAST_AGREEMENT,
            };
            all.push(Partnered { recurrence, partner });
        }
        Ok(all)
    }

    /// Whether these people, the controls, show the `reported` biclusters.
    pub fn as_controls(&self, reported: &Patterns, position: usize, run: &Run) -> Result<Controls> {
        let pairs = self.recurrences(reported, position, run)?;
        let biclusters: Vec<Recurrence> = pairs.into_iter().map(|pair| pair.recurrence).collect();
        Ok(Controls { sample: self.summary(position), biclusters })
    }
}

/// The figures compare the halves' fits alone. The `reported` fit, which saw both halves, only
/// gives each of discovery's biclusters its number.
pub fn replication(
    halves: &Halves,
    [discovery, replication]: [&Refit; 2],
    reported: &Patterns,
    position: usize,
    run: &Run,
) -> Result<Replication> {
    let across = replication.recurrences(&discovery.patterns[position], position, run)?;
    let mut biclusters = Vec::new();
    let mut distinct = false;
    for Partnered { recurrence: link, partner } in discovery.recurrences(reported, position, run)? {
        let again = &across[partner];
        let found = link.found && again.recurrence.found;
        distinct |= found
            && discovery.subtypes[position].apart[partner]
            && replication.subtypes[position].apart[again.partner];
        biclusters.push(Recurrence { bicluster: link.bicluster, found, ..again.recurrence });
    }
    Ok(Replication {
        column: halves.column.clone(),
        discovery: discovery.summary(position),
        replication: replication.summary(position),
        replicated: biclusters.iter().any(|own| own.found),
        distinct,
        biclusters,
    })
}
