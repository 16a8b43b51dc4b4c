//! Weighs features by the evidence that each goes with the labels (empirical Bayes).
//!
//! A feature's z statistic is unit noise, plus in a few features a real effect drawn from a
//! Gaussian: a spike and a slab (Johnstone and Silverman 2004). How many are real, and how large
//! they are, is not known, so each pair of guesses counts as far as it explains all the statistics.

use ndarray::ArrayViewMut1;

/// Guesses at the number of real features. An effect in many more is the scale `all`'s to find.
const REAL_COUNTS: [f64; 4] = [1.0, 4.0, 16.0, 64.0];
/// Guesses at the standard deviation of their effects, in standard errors.
const EFFECT_SIZES: [f64; 3] = [2.0, 4.0, 8.0];
/// No guess takes more than this share of the features for real.
const LARGEST_SHARE: f64 = 0.5;
/// Statistics are counted in bins of their absolute value, which spares a logarithm for each.
const BINS_PER_UNIT: f32 = 16.0;

#[derive(Clone, Copy)]
struct Guess {
    share: f64,
    variance: f64,
}

impl Guess {
    /// The part of a real feature's statistic that is effect, and not noise.
    fn kept(self) -> f64 {
        self.variance / (1.0 + self.variance)
    }

    /// The log odds that a feature with this statistic is real.
    fn log_odds(self, z: f64) -> f64 {
        let before = (self.share / (1.0 - self.share)).ln();
        before + 0.5 * (z * z * self.kept() - self.variance.ln_1p())
    }

    /// The log likelihood of one statistic, less what it is for pure noise.
    fn log_likelihood(self, z: f64) -> f64 {
        let log_odds = self.log_odds(z);
        (1.0 - self.share).ln() + log_odds.max(0.0) + (-log_odds.abs()).exp().ln_1p()
    }

    /// The posterior mean of the effect, as a share of the statistic.
    fn shrinkage(self, z: f64) -> f64 {
        self.kept() / (1.0 + (-self.log_odds(z)).exp())
    }
}

fn bin_of(z: f32) -> usize {
    (z.abs() * BINS_PER_UNIT) as usize
}

fn middle_of(bin: usize) -> f64 {
    (bin as f64 + 0.5) / f64::from(BINS_PER_UNIT)
}

fn guesses(feature_count: usize) -> Vec<Guess> {
    let shares = REAL_COUNTS.map(|count| count / feature_count as f64);
    let mut shares: Vec<f64> = shares.into_iter().filter(|&share| share < LARGEST_SHARE).collect();
    if shares.is_empty() {
        shares.push(LARGEST_SHARE);
    }
    let with_each_size = |share| EFFECT_SIZES.map(|size| Guess { share, variance: size * size });
    shares.into_iter().flat_map(with_each_size).collect()
}

/// Replaces each z statistic by the posterior mean of its effect.
pub fn shrink(mut statistics: ArrayViewMut1<f32>) {
    let largest = statistics.fold(0.0, |largest: f32, z| largest.max(z.abs()));
    let mut counts = vec![0.0; bin_of(largest) + 1];
    for &z in &statistics {
        counts[bin_of(z)] += 1.0;
    }
    let filled = || counts.iter().enumerate().filter(|(_, count)| **count > 0.0);

    let guesses = guesses(statistics.len());
    let log_likelihood = |guess: &Guess| -> f64 {
        filled().map(|(bin, count)| count * guess.log_likelihood(middle_of(bin))).sum()
    };
    let log_likelihoods: Vec<f64> = guesses.iter().map(log_likelihood).collect();
    let best = log_likelihoods.iter().copied().fold(f64::MIN, f64::max);
    let weights: Vec<f64> = log_likelihoods.iter().map(|own| (own - best).exp()).collect();
    let total: f64 = weights.iter().sum();

    let mut factors = vec![0.0; counts.len()];
    for (bin, _) in filled() {
        let part = |(guess, weight): (&Guess, &f64)| weight * guess.shrinkage(middle_of(bin));
        factors[bin] = (guesses.iter().zip(&weights).map(part).sum::<f64>() / total) as f32;
    }
    statistics.mapv_inplace(|z| z * factors[bin_of(z)]);
}

#[cfg(test)]
mod tests {
    use ndarray::Array1;
    use proptest::prelude::*;

    use super::*;
    use crate::base::Key;

    /// 5,000 statistics, of which the first `real_count` have an effect of 5.
    fn statistics(seed: u64, real_count: usize) -> Array1<f32> {
        let mut normal = Key(seed).normals();
        (0..5000).map(|feature| (normal() + 5.0 * f64::from(feature < real_count)) as f32).collect()
    }

    #[test]
    fn a_doubtful_feature_counts_for_more_where_many_are_real() {
        let weight_beside = |real_count| {
            let mut all = statistics(1, real_count);
            all[4999] = 3.5;
            shrink(all.view_mut());
            all[4999]
        };
        assert!(weight_beside(0) < 0.5 && weight_beside(60) > 1.5);
    }

    proptest! {
        #![proptest_config(crate::base::property_cases(20))]
        #[test]
        fn shrinking_keeps_signs_and_comes_closer_to_the_truth(seed: u64, real in 0_usize..80) {
            let raw = statistics(seed, real);
            let mut shrunk = raw.clone();
            shrink(shrunk.view_mut());
            prop_assert!(raw.iter().zip(&shrunk).all(|(z, own)| (0.0..1.0).contains(&(own / z))));
            let error = |(feature, own): (usize, &f32)| own - 5.0 * f32::from(feature < real);
            let squares: f32 = shrunk.iter().enumerate().map(error).map(|miss| miss * miss).sum();
            prop_assert!(squares < 40.0 + 8.0 * real as f32, "{squares}");
        }
    }
}
