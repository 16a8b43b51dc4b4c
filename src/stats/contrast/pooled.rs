//! What many columns show together, and one alone shows too noisily: a small group that agrees by
//! chance looks no noisier than the others, just where that gives a large t.

use ndarray::{Array2, Axis};

use super::{Contrast, Variance, freedom};
use crate::stats::height::Tail;
use crate::stats::hypothesis::{Effect, column_squares, f_p_value};
use crate::stats::mean;

/// Errors count as skewed beyond this, if it is also so many standard errors from none.
const MOST_SKEW: f64 = 0.25;
const STANDARD_ERRORS: f64 = 3.0;
/// Unequal variances limit each column's degrees of freedom if they leave less than this share.
const LEAST_FREEDOM_KEPT: f64 = 0.8;

#[derive(Clone, Copy)]
pub struct Pooled {
    /// See [`freedom::Freedom::inequality`].
    inequality: f64,
    /// The most degrees of freedom that a column may have: of F's numerator, and its denominator.
    most_test_freedom: f64,
    most_freedom: f64,
    /// A small sample of skewed values often lacks their tail, and has both a low mean and a low
    /// variance. The pooled variance is then a floor.
    variance: Variance,
}

impl Pooled {
    /// Each column is tested as it would be alone.
    pub const NOTHING: Self = Self {
        inequality: 0.0,
        most_test_freedom: f64::INFINITY,
        most_freedom: f64::INFINITY,
        variance: Variance::Robust,
    };

    /// From some columns that [`Contrast::residuals`] gave.
    pub fn of(contrast: &Contrast, residuals: &Array2<f64>) -> Self {
        let Some(freedom) = &contrast.freedom else { return Self::NOTHING };
        let errors = contrast.errors(residuals);
        let scan_count = errors.nrows() as f64;
        let scale = |squares: f64| if squares > 0.0 { (scan_count / squares).sqrt() } else { 0.0 };
        let standard = &errors * &column_squares(&errors).mapv(scale);
        let parts = contrast.family_sums(&contrast.error_weights, &standard);
        let variances = freedom.variances(&parts).sum_axis(Axis(1));
        if variances.sum() == 0.0 {
            return Self::NOTHING;
        }

        let as_one_column = |own: &Array2<f64>| own.flatten().insert_axis(Axis(1)).to_owned();
        let test_freedom =
            freedom::of_numerator(&Vec::from_iter(parts.iter().map(as_one_column)))[0];
        let pooled_freedom = freedom.given(variances.view(), test_freedom / parts.len() as f64);
        let is_limited = pooled_freedom < LEAST_FREEDOM_KEPT * freedom.if_variances_are_equal();
        let skew = mean(standard.iter().map(|error| error.powi(3))).abs();
        let by_chance = STANDARD_ERRORS * (6.0 / standard.len() as f64).sqrt();
        Self {
            inequality: freedom.inequality(&variances / variances.sum()),
            most_test_freedom: if is_limited { test_freedom } else { f64::INFINITY },
            most_freedom: if is_limited { pooled_freedom } else { f64::INFINITY },
            variance: if skew > MOST_SKEW.max(by_chance) {
                Variance::Cautious
            } else {
                Variance::Robust
            },
        }
    }

    /// [`Contrast::effects`], within these limits.
    pub fn effects(self, contrast: &Contrast, residuals: &Array2<f64>) -> Vec<Effect> {
        let mut effects = contrast.effects(residuals, self.variance);
        for effect in effects.iter_mut().filter(|_| self.most_freedom.is_finite()) {
            effect.test_freedom = effect.test_freedom.min(self.most_test_freedom);
            effect.freedom = effect.freedom.min(self.most_freedom);
            effect.p = f_p_value(effect.f, effect.test_freedom, effect.freedom);
        }
        effects
    }

    /// The tail by which the data's F is set beside the flips'. Unlike them, it has each group's
    /// mean fitted, which widens it by what unequal variances add to fitting the directions alone.
    pub fn tail(self, contrast: &Contrast) -> Option<Tail> {
        let tail = contrast.tail()?;
        Some(Tail { freedom: (tail.freedom.recip() + 2.0 * self.inequality).recip(), ..tail })
    }
}
