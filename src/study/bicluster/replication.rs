//! Whether biclusters are found again in other people, by fits that share nothing with each other
//! and see no label.

use ndarray::{Array2, Axis};

use super::fits::{CohortFits, FitSettings};
use super::matching::match_patterns;
use super::options::BiclusterOptions;
use super::samples::{Halves, Sample};
use super::{distinct, unconfounded};
use crate::base::linalg::{orthonormal, to_f64};
use crate::base::{Key, Result, Run};
use crate::models::bicluster::{Input, Patterns};
use crate::results::{Controls, MixtureTest, Recurrence, Replication, SampleFit};
use crate::stats::hypothesis::{ExplainedShare, with_intercept};
use crate::stats::positions_where;

/// A bicluster is found only if another fit accounts for half the variance of its strengths,
/// and unless it has a match, of its pattern.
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
        let (cohort, design) = sample.cleaned(options)?;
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
        // Three exclusive subtypes make two biclusters, and two fits need not make the same two.
        // So a bicluster may also be a mixture of the other fit's.
        let agreements = multiple_correlations(&strengths(others)?, &strengths(own)?);
        let mut all = Vec::new();
        for pair in match_patterns(others, own, self.region_count).matches {
            let bicluster = pair.first - 1;
            let partner = pair.second - 1;
            let agreement = agreements[bicluster];
            let edge_agreement = edge_agreement(others, bicluster, own);
            let has_the_edges = pair.matched == Some(true) || edge_agreement >= LEAST_AGREEMENT;
            let found = has_the_edges && agreement >= LEAST_AGREEMENT;
            let recurrence = Recurrence {
                bicluster: pair.first,
                jaccard: pair.jaccard,
                chance: pair.chance,
                r: pair.r,
                p_value: pair.p_value.unwrap_or(f64::NAN),
                agreement,
                edge_agreement,
                found,
                distinct: found && self.subtypes[position].apart[partner],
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

/// How well `own` patterns account for that of one of the `others`, over the edges of either.
fn edge_agreement(others: &Patterns, bicluster: usize, own: &Patterns) -> f64 {
    let holders = own.edges.sum_axis(Axis(0)) + others.edges.row(bicluster);
    let held = positions_where(&holders, |&count| count > 0.0);
    let on_held = |patterns: &Patterns| to_f64(&patterns.pattern.select(Axis(1), &held));
    multiple_correlations(&on_held(others), &on_held(own))[bicluster]
}

/// Of each row of values with the rows of `predictors`, less what that many would give by chance.
fn multiple_correlations(values: &Array2<f64>, predictors: &Array2<f64>) -> Vec<f64> {
    let basis = orthonormal(with_intercept(predictors.t()).view());
    let shares = ExplainedShare::of(&basis, values.t().to_owned());
    shares.into_iter().map(|share| share.adjusted.sqrt()).collect()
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
    for Partnered { recurrence: link, partner } in discovery.recurrences(reported, position, run)? {
        let again = across[partner].recurrence;
        biclusters.push(Recurrence {
            bicluster: link.bicluster,
            found: link.found && again.found,
            distinct: link.distinct && again.distinct,
            ..again
        });
    }
    Ok(Replication {
        column: halves.column.clone(),
        discovery: discovery.summary(position),
        replication: replication.summary(position),
        replicated: false,
        distinct: false,
        biclusters,
    })
}

impl Replication {
    /// Gives the verdicts, once it is known which biclusters are unstable. Those count for nothing.
    pub(super) fn judged(mut self, unstable: &[usize]) -> Self {
        for own in self.biclusters.iter_mut().filter(|own| unstable.contains(&own.bicluster)) {
            own.found = false;
            own.distinct = false;
        }
        Self {
            replicated: self.biclusters.iter().any(|own| own.found),
            distinct: self.biclusters.iter().any(|own| own.distinct),
            ..self
        }
    }
}
