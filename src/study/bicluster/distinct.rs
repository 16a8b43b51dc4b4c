//! Are there distinct subtypes, or only a continuum that thresholds cut into pieces?
//!
//! The null is a Gaussian with the data's covariance. Its principal components' scores are an
//! isotropic Gaussian whatever that covariance, and varimax looks only at the loadings. So the
//! rotated scores can be judged against plain Gaussian ones, and no null cohort need be fitted.

use ndarray::Array2;

use crate::base::{Key, Node, Result, Run, tree};
use crate::stats::cluster::otsu;
use crate::stats::hypothesis::permutation_p_value;
use crate::stats::{mean, variance};

const DRAWS: usize = 199;
/// Skew or heavy tails also depart from a Gaussian. Subtypes must in addition lie this many
/// standard deviations apart, and the smaller must hold this share and number of the people.
const LEAST_SEPARATION: f64 = 3.0;
const LEAST_SHARE: f64 = 0.05;
const FEWEST: f64 = 10.0;

/// Two Gaussians of equal variance.
struct Mixture {
    /// Twice the gain in log likelihood over one Gaussian.
    gain: f64,
    separation: f64,
    smaller: f64,
}

fn mixture(values: &[f64]) -> Mixture {
    let (count, centre, cut) =
        (values.len() as f64, mean(values.iter().copied()), otsu(values.iter().copied()).0);
    let spread = (variance(values) * (count - 1.0) / count).sqrt();
    let standard: Vec<f64> = values.iter().map(|value| (value - centre) / spread).collect();
    let mut upper: Vec<f64> = values.iter().map(|&value| f64::from(value > cut)).collect();
    let mut found = Mixture { gain: f64::MIN, separation: 0.0, smaller: 0.0 };
    for _ in 0..50 {
        let share = mean(upper.iter().copied()).clamp(1e-9, 1.0 - 1e-9);
        let high = mean(upper.iter().zip(&standard).map(|(weight, value)| weight * value)) / share;
        let low = -high * share / (1.0 - share);
        let noise = (1.0 + high * low).max(1e-6);
        // The log odds of the upper Gaussian are linear in the value.
        let slope = (high - low) / noise;
        let offset = (share / (1.0 - share)).ln() - slope * (high + low) / 2.0;
        let all_lower = 2.0 * (1.0 - share).ln() - (1.0 + low * low) / noise - noise.ln();
        let mut gain = count * (1.0 + all_lower);
        // No factor exceeds 2, so one logarithm can serve hundreds of people.
        for (weights, values) in upper.chunks_mut(512).zip(standard.chunks(512)) {
            let mut product = 1.0;
            for (weight, value) in weights.iter_mut().zip(values) {
                let odds = slope * value + offset;
                let ratio = (-odds.abs()).exp();
                *weight = if odds > 0.0 { 1.0 } else { ratio } / (1.0 + ratio);
                (product, gain) = (product * (1.0 + ratio), gain + 2.0 * odds.max(0.0));
            }
            gain += 2.0 * f64::ln(product);
        }
        let before = std::mem::replace(
            &mut found,
            Mixture {
                gain,
                separation: (high - low) / noise.sqrt(),
                smaller: share.min(1.0 - share),
            },
        );
        if gain - before.gain < 1e-2 {
            break;
        }
    }
    found
}

/// `scores` are unrelated people x varimax factors. The p-values are corrected for the number of factors.
pub fn test(scores: &Array2<f64>, key: Key, run: &Run) -> Result<Node> {
    let found: Vec<Mixture> =
        scores.columns().into_iter().map(|factor| mixture(&factor.to_vec())).collect();
    let null = run.map(DRAWS, |draw| {
        let mut normal = key.of("gaussian").at(draw).normals();
        let gains = (0..scores.ncols())
            .map(|_| mixture(&(0..scores.nrows()).map(|_| normal()).collect::<Vec<_>>()).gain);
        Ok(gains.fold(f64::MIN, f64::max))
    })?;
    let p_values: Vec<f64> = found.iter().map(|own| permutation_p_value(own.gain, &null)).collect();
    let apart = found.iter().zip(&p_values).map(|(own, &p)| {
        p <= 0.05
            && own.separation >= LEAST_SEPARATION
            && own.smaller >= LEAST_SHARE.max(FEWEST / scores.nrows() as f64)
    });
    let apart: Vec<f64> = apart.map(f64::from).collect();
    Ok(tree! {
        "p_value": p_values.iter().copied().fold(1.0, f64::min),
        "apart": apart,
        "separation": Node::numbers(found.iter().map(|own| own.separation)),
    })
}
