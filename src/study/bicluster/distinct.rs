//! Are there distinct subtypes, or only a continuum that thresholds cut into pieces?
//!
//! A skewed or heavy-tailed continuum has one hump, as a Gaussian does. So each rotated principal
//! component is tested for a second hump, by its dip. Neither the components nor the test use the
//! seed.

use ndarray::{Array2, Axis};

use crate::base::{Key, Result, Run};
use crate::results::{MixtureTest, SIGNIFICANCE};
use crate::stats::cluster::otsu;
use crate::stats::dip::{deepest_dip, deepest_uniform_dip};
use crate::stats::hypothesis::permutation_p_value;
use crate::stats::{mean, variance};

/// Uniform samples for the null: enough for a p-value of 0.05 after correcting for 50 components.
const DRAWS: usize = 1999;
/// The first so many settle a test if every dip is among the lower nine tenths of theirs.
const FIRST_DRAWS: usize = 199;
const PLAINLY_CHANCE: f64 = 0.1;
/// Beyond this size the null hardly changes, so no larger sample is drawn.
const LARGEST_DRAW: usize = 400;
/// Subtypes must also lie this many standard deviations apart, and the smaller must hold this share
/// and number of the people.
const LEAST_SEPARATION: f64 = 3.0;
const LEAST_SHARE: f64 = 0.05;
const FEWEST_PEOPLE: f64 = 10.0;
/// Fitting a mixture stops once the separation changes by less than this.
const TOLERANCE: f64 = 1e-3;
const MOST_ROUNDS: usize = 100;

/// `scores` is unrelated people x components. The p-values are corrected for the number of those.
pub fn test(scores: &Array2<f64>, run: &Run) -> Result<MixtureTest> {
    let (person_count, component_count) = scores.dim();
    let dips = scores.map_axis(Axis(0), |component| deepest_dip(&component.to_vec()));
    let null = null_dips(person_count, dips.fold(0.0, |deepest, &dip| dip.max(deepest)), run)?;
    let least_share = LEAST_SHARE.max(FEWEST_PEOPLE / person_count as f64);

    let mut least_p_value = 1.0_f64;
    let mut apart = Vec::new();
    let mut separation = Vec::new();
    for (component, dip) in scores.columns().into_iter().zip(dips) {
        let p_value = component_count as f64 * permutation_p_value(dip, &null);
        let fit = fit_mixture(&component.to_vec());
        least_p_value = least_p_value.min(p_value);
        separation.push(fit.separation);
        apart.push(
            p_value <= SIGNIFICANCE
                && fit.separation >= LEAST_SEPARATION
                && fit.smaller_share >= least_share,
        );
    }
    Ok(MixtureTest { p_value: least_p_value, apart: apart.into_iter().collect(), separation })
}

/// As many dips of uniform samples as it takes to judge the `deepest` one of the data.
fn null_dips(person_count: usize, deepest: f64, run: &Run) -> Result<Vec<f64>> {
    let size = person_count.min(LARGEST_DRAW);
    let draw = |count| run.map(count, |draw| Ok(deepest_uniform_dip(size, Key(0).at(draw))));
    let first = draw(FIRST_DRAWS)?;
    if permutation_p_value(deepest, &first) > PLAINLY_CHANCE { Ok(first) } else { draw(DRAWS) }
}

struct MixtureFit {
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

    let mut fit = MixtureFit { separation: 0.0, smaller_share: 0.0 };
    for _ in 0..MOST_ROUNDS {
        let earlier = fit.separation;
        let mixture = Mixture::estimate(&standard, &in_upper);
        mixture.reassign(&standard, &mut in_upper);
        fit = MixtureFit {
            separation: (mixture.upper_mean - mixture.lower_mean) / mixture.variance.sqrt(),
            smaller_share: mixture.upper_share.min(1.0 - mixture.upper_share),
        };
        if (fit.separation - earlier).abs() < TOLERANCE {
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

    /// Sets each value's probability of being in the upper Gaussian.
    fn reassign(&self, values: &[f64], in_upper: &mut [f64]) {
        let Self { upper_share, upper_mean, lower_mean, variance } = *self;
        // The log odds of the upper Gaussian are linear in the value.
        let slope = (upper_mean - lower_mean) / variance;
        let offset =
            (upper_share / (1.0 - upper_share)).ln() - slope * (upper_mean + lower_mean) / 2.0;
        for (probability, value) in in_upper.iter_mut().zip(values) {
            *probability = 1.0 / (1.0 + (-slope * value - offset).exp());
        }
    }
}
