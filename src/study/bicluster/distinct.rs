//! Are there distinct subtypes, or only a continuum that thresholds cut into pieces?
//!
//! The null is a Gaussian with the data's covariance. Its principal components' scores are an
//! isotropic Gaussian whatever that covariance, and varimax looks only at the loadings. So the
//! rotated scores can be judged against plain Gaussian ones, and no null cohort need be fitted.

use ndarray::Axis;

use crate::base::{Key, Result, Run};
use crate::cohort::Cohort;
use crate::cohort::folds::Kinship;
use crate::models::bicluster::start::Factors;
use crate::results::{MixtureTest, SIGNIFICANCE};
use crate::stats::cluster::otsu;
use crate::stats::hypothesis::permutation_p_value;
use crate::stats::{mean, variance};

/// Gaussian samples for the null, with which the least p-value is 0.005.
const DRAWS: usize = 199;
/// Skew or heavy tails also depart from a Gaussian. Subtypes must in addition lie this many
/// standard deviations apart, and the smaller must hold this share and number of the people.
const LEAST_SEPARATION: f64 = 3.0;
const LEAST_SHARE: f64 = 0.05;
const FEWEST_PEOPLE: f64 = 10.0;
/// Fitting a mixture stops once its gain grows by less than this.
const TOLERANCE: f64 = 1e-2;
const MOST_ROUNDS: usize = 50;
/// A product of so many terms between 1 and 2 cannot overflow, so one logarithm serves them all.
const TERMS_IN_A_PRODUCT: usize = 512;

/// Tests whether two Gaussians fit the scores of each of a cohort's varimax `factors` better than
/// one, on one scan of each family. The p-values are corrected for the number of factors.
pub fn test(factors: &Factors, cohort: &Cohort, key: Key, run: &Run) -> Result<MixtureTest> {
    let scores = factors.scores.select(Axis(0), &Kinship::of(cohort).independent(|_| true));
    let (person_count, factor_count) = scores.dim();
    let fits: Vec<MixtureFit> =
        scores.columns().into_iter().map(|factor| fit_mixture(&factor.to_vec())).collect();
    let largest_null_gains = run.map(DRAWS, |draw| {
        let mut normal = key.of("gaussian").at(draw).normals();
        let mut sample = || (0..person_count).map(|_| normal()).collect::<Vec<f64>>();
        Ok((0..factor_count).map(|_| fit_mixture(&sample()).gain).fold(f64::MIN, f64::max))
    })?;
    let p_value = |fit: &MixtureFit| permutation_p_value(fit.gain, &largest_null_gains);
    let is_apart = |fit: &MixtureFit| {
        p_value(fit) <= SIGNIFICANCE
            && fit.separation >= LEAST_SEPARATION
            && fit.smaller_share >= LEAST_SHARE.max(FEWEST_PEOPLE / person_count as f64)
    };
    Ok(MixtureTest {
        p_value: fits.iter().map(p_value).fold(1.0, f64::min),
        apart: fits.iter().map(is_apart).collect(),
        separation: fits.iter().map(|fit| fit.separation).collect(),
    })
}

struct MixtureFit {
    /// Twice the gain in log likelihood over one Gaussian.
    gain: f64,
    /// The distance between the two means, in standard deviations.
    separation: f64,
    /// The share of the people in the smaller Gaussian.
    smaller_share: f64,
}

/// Two Gaussians of equal variance, by expectation-maximisation from Otsu's split.
fn fit_mixture(values: &[f64]) -> MixtureFit {
    let count = values.len() as f64;
    let centre = mean(values.iter().copied());
    let spread = (variance(values) * (count - 1.0) / count).sqrt();
    let standard: Vec<f64> = values.iter().map(|value| (value - centre) / spread).collect();
    let threshold = otsu(values.iter().copied());
    let mut in_upper: Vec<f64> = values.iter().map(|&value| f64::from(value > threshold)).collect();

    let mut fit = MixtureFit { gain: f64::MIN, separation: 0.0, smaller_share: 0.0 };
    for _ in 0..MOST_ROUNDS {
        let earlier_gain = fit.gain;
        let mixture = Mixture::estimate(&standard, &in_upper);
        fit = MixtureFit {
            gain: mixture.reassign(&standard, &mut in_upper),
            separation: (mixture.upper_mean - mixture.lower_mean) / mixture.variance.sqrt(),
            smaller_share: mixture.upper_share.min(1.0 - mixture.upper_share),
        };
        if fit.gain - earlier_gain < TOLERANCE {
            break;
        }
    }
    fit
}

/// Two Gaussians, upper and lower by their means, for values with mean 0 and variance 1.
struct Mixture {
    upper_share: f64,
    upper_mean: f64,
    lower_mean: f64,
    /// Within each Gaussian.
    variance: f64,
}

impl Mixture {
    /// The likeliest mixture, given each value's probability of being in the upper Gaussian.
    /// The lower mean and the variance follow from the overall mean and variance.
    fn estimate(values: &[f64], in_upper: &[f64]) -> Self {
        let upper_share = mean(in_upper.iter().copied()).clamp(1e-9, 1.0 - 1e-9);
        let weighted = in_upper.iter().zip(values).map(|(weight, value)| weight * value);
        let upper_mean = mean(weighted) / upper_share;
        let lower_mean = -upper_mean * upper_share / (1.0 - upper_share);
        let variance = (1.0 + upper_mean * lower_mean).max(1e-6);
        Self { upper_share, upper_mean, lower_mean, variance }
    }

    /// Sets each value's probability of being in the upper Gaussian, and returns the gain.
    ///
    /// A value's likelihood is its likelihood in the lower Gaussian times `1 + odds`, and
    /// `ln(1 + odds)` is `max(log odds, 0) + ln(1 + exp(-|log odds|))`.
    fn reassign(&self, values: &[f64], in_upper: &mut [f64]) -> f64 {
        let Self { upper_share, upper_mean, lower_mean, variance } = *self;
        // The log odds of the upper Gaussian are linear in the value.
        let slope = (upper_mean - lower_mean) / variance;
        let offset =
            (upper_share / (1.0 - upper_share)).ln() - slope * (upper_mean + lower_mean) / 2.0;
        // Twice the mean log likelihood in the lower Gaussian; in a single one that would be -1.
        let all_in_lower = 2.0 * (1.0 - upper_share).ln()
            - (1.0 + lower_mean * lower_mean) / variance
            - variance.ln();
        let mut gain = values.len() as f64 * (1.0 + all_in_lower);
        let groups = in_upper.chunks_mut(TERMS_IN_A_PRODUCT).zip(values.chunks(TERMS_IN_A_PRODUCT));
        for (probabilities, of_group) in groups {
            let mut product: f64 = 1.0;
            for (probability, value) in probabilities.iter_mut().zip(of_group) {
                let log_odds = slope * value + offset;
                let lesser_odds = (-log_odds.abs()).exp();
                // Relative to the likelier Gaussian, which weighs 1.
                let upper_weight = if log_odds > 0.0 { 1.0 } else { lesser_odds };
                *probability = upper_weight / (1.0 + lesser_odds);
                product *= 1.0 + lesser_odds;
                gain += 2.0 * log_odds.max(0.0);
            }
            gain += 2.0 * product.ln();
        }
        gain
    }
}
