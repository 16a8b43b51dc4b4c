//! Scores that compare people only with others of the same site, and of the same fold.

use ndarray::Axis;

use super::scores::{ScoredFold, Scores};
use crate::cohort::column::Levels;
use crate::results::{ByMetric, SiteScore, Subjects};
use crate::stats::metrics::{self, Metric};
use crate::stats::{pick, positions_where};

/// Without a column of sites, everyone is at one site with no name.
pub struct Sites {
    names: Vec<String>,
    /// Each scan's site.
    codes: Vec<usize>,
}

/// The scores of one site's people in one fold.
struct SiteInFold {
    /// AUC, or r.
    headline: Weighted,
    /// Accuracy, or the mean absolute error.
    second: Weighted,
}

#[derive(Clone, Copy)]
struct Weighted {
    value: f64,
    weight: usize,
}

impl Sites {
    pub fn of(subjects: &Subjects) -> Self {
        let Levels { names, codes } = subjects.site_levels();
        Self { names, codes }
    }

    /// Each site's scores, and the headline metric over all sites; None for one site.
    pub fn scores(&self, scores: &Scores) -> Option<(Vec<SiteScore>, ByMetric<f64>)> {
        if self.names.len() < 2 {
            return None;
        }
        let &[headline, second, ..] = Metric::for_width(scores.width()) else { unreachable!() };
        let mut by_site = Vec::new();
        let mut of_all_sites = Vec::new();
        for (site, name) in self.names.iter().enumerate() {
            let count = scores.everyone.rows.iter().filter(|&&row| self.codes[row] == site).count();
            if count == 0 {
                continue;
            }
            let by_fold: Vec<SiteInFold> =
                scores.folds.iter().map(|fold| self.in_fold(fold, scores.truth, site)).collect();
            let metrics = ByMetric::from([
                (headline, weighted_mean(by_fold.iter().map(|scored| scored.headline))),
                (second, weighted_mean(by_fold.iter().map(|scored| scored.second))),
            ]);
            by_site.push(SiteScore { name: name.clone(), count, metrics });
            of_all_sites.extend(by_fold);
        }
        let overall = weighted_mean(of_all_sites.iter().map(|scored| scored.headline));
        Some((by_site, ByMetric::from([(headline, overall)])))
    }

    fn in_fold(&self, fold: &ScoredFold, truth: &[f64], site: usize) -> SiteInFold {
        let members = positions_where(&fold.rows, |&row| self.codes[row] == site);
        let truth = pick(truth, &pick(&fold.rows, &members));
        let predicted = fold.predicted.select(Axis(0), &members);
        let values = metrics::all(predicted.view(), &truth, &fold.thresholds);
        // An AUC rests on its pairs of unlike labels, and a correlation on its degrees of freedom.
        let evidence = match predicted.ncols() {
            1 => members.len().saturating_sub(2),
            _ => truth.iter().map(|a| truth.iter().filter(|&b| a != b).count()).sum(),
        };
        SiteInFold {
            headline: Weighted { value: values[0], weight: evidence },
            second: Weighted { value: values[1], weight: members.len() },
        }
    }
}

/// Of the values that are not NaN.
fn weighted_mean(values: impl Iterator<Item = Weighted>) -> f64 {
    let mut sum = 0.0;
    let mut total_weight = 0.0;
    for Weighted { value, weight } in values.filter(|weighted| !weighted.value.is_nan()) {
        sum += weight as f64 * value;
        total_weight += weight as f64;
    }
    sum / total_weight
}
