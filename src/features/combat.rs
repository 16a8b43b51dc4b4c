//! Parametric ComBat (Johnson, Li and Rabinovic 2007): each site's shift and variance for each
//! feature, drawn toward what is typical of that site over all features.
//!
//! Shifts and variances are in units of the feature's pooled standard deviation. Their priors are a
//! normal and an inverse gamma distribution, fitted by their moments.

use ndarray::{Array1, Array2};

use crate::base::linalg::to_f32;
use crate::stats::{mean, positions_where, variance};

/// The posterior means are found by turns, until the variance changes by less than this share.
const TOLERANCE: f64 = 1e-7;
const MOST_ROUNDS: usize = 100;

/// A site's size, and each feature's mean and variance (over n) there.
pub struct SiteMoments {
    pub size: f64,
    pub means: Array1<f64>,
    pub variances: Array1<f64>,
}

pub struct Adjustments {
    /// Each feature's mean over all sites.
    pub grand: Array1<f32>,
    /// Harmonised sites x features: what to subtract, and what then to multiply by.
    pub shifts: Array2<f32>,
    pub scales: Array2<f32>,
}

/// One feature at one site.
#[derive(Clone, Copy)]
struct SiteEffect {
    shift: f64,
    variance: f64,
}

/// All `sites` shape the grand mean and the pooled variance; those at `harmonised` get adjustments.
pub fn fit(sites: &[SiteMoments], harmonised: &[usize]) -> Adjustments {
    let feature_count = sites[0].means.len();
    let people: f64 = sites.iter().map(|site| site.size).sum();
    let mut grand = Array1::zeros(feature_count);
    let mut pooled_variances = Array1::zeros(feature_count);
    for site in sites {
        grand += &(&site.means * (site.size / people));
        pooled_variances += &(&site.variances * (site.size / people));
    }

    let mut shifts = Array2::zeros((harmonised.len(), feature_count));
    let mut scales = Array2::ones((harmonised.len(), feature_count));
    for (row, &site) in harmonised.iter().enumerate() {
        let SiteMoments { size, means, variances } = &sites[site];
        let varying = positions_where(variances, |&variance| variance > 0.0);
        let observe = |&feature: &usize| SiteEffect {
            shift: (means[feature] - grand[feature]) / pooled_variances[feature].sqrt(),
            variance: variances[feature] / pooled_variances[feature] * size / (size - 1.0),
        };
        let observed: Vec<SiteEffect> = varying.iter().map(observe).collect();
        let prior = Prior::of(&observed);
        for (&feature, observed_effect) in varying.iter().zip(observed) {
            let effect = prior.posterior(observed_effect, *size);
            shifts[[row, feature]] = (effect.shift * pooled_variances[feature].sqrt()) as f32;
            scales[[row, feature]] = effect.variance.sqrt().recip() as f32;
        }
    }
    Adjustments { grand: to_f32(&grand), shifts, scales }
}

/// One site's priors.
struct Prior {
    shift_mean: f64,
    shift_variance: f64,
    /// Of the inverse gamma distribution of the variances.
    shape: f64,
    scale: f64,
}

impl Prior {
    /// For variances with mean m and variance v: `shape = 2 + m^2 / v` and `scale = m + m^3 / v`.
    fn of(observed: &[SiteEffect]) -> Self {
        let shifts: Vec<f64> = observed.iter().map(|effect| effect.shift).collect();
        let variances: Vec<f64> = observed.iter().map(|effect| effect.variance).collect();
        let typical = mean(variances.iter().copied());
        let scatter = variance(&variances);
        Self {
            shift_mean: mean(shifts.iter().copied()),
            shift_variance: variance(&shifts),
            shape: 2.0 + typical * typical / scatter,
            scale: typical + typical.powi(3) / scatter,
        }
    }

    /// The posterior means for a site of `size` scans. Each depends on the other: the shift is a
    /// mean of the observed and the prior's, weighted by precision, and the variance is
    /// `(squares about that shift / 2 + scale) / (size / 2 + shape - 1)`.
    fn posterior(&self, observed: SiteEffect, size: f64) -> SiteEffect {
        // With too few features to estimate priors from, the site's own figures stand.
        if !self.shape.is_finite() {
            return observed;
        }
        let observed_weight = self.shift_variance * size;
        let mut effect = observed;
        for _ in 0..MOST_ROUNDS {
            let last_variance = effect.variance;
            effect.shift = (observed_weight * observed.shift + last_variance * self.shift_mean)
                / (observed_weight + last_variance);
            let squares =
                (size - 1.0) * observed.variance + size * (observed.shift - effect.shift).powi(2);
            effect.variance = (0.5 * squares + self.scale) / (size / 2.0 + self.shape - 1.0);
            if (effect.variance - last_variance).abs() < TOLERANCE * last_variance {
                break;
            }
        }
        effect
    }
}
