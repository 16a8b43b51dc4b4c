//! A statistic's *height*: the absolute normal deviate that has about the same tail. It makes
//! tests comparable that differ in their people or their degrees of freedom.
//!
//! F becomes chi squared by Wallace's (1959) approximation, with Bartlett's term for a numerator
//! of more than one degree of freedom. Wilson and Hilferty's (1931) cube root then gives the chi
//! squared of one degree. Both steps can be undone.

/// The distribution of an F. With a `test_freedom` of 1, that is a squared t.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Tail {
    pub test_freedom: usize,
    pub freedom: f64,
}

impl Tail {
    pub fn height(self, f: f64) -> f64 {
        let degrees = self.test_freedom as f64;
        let chi_squared = self.multiplier() * (degrees * f / self.freedom).ln_1p();
        with_same_tail(chi_squared, degrees, 1.0).sqrt()
    }

    /// The F that has this height.
    pub fn statistic(self, height: f64) -> f64 {
        let degrees = self.test_freedom as f64;
        let chi_squared = with_same_tail(height * height, 1.0, degrees);
        (chi_squared / self.multiplier()).exp_m1() * self.freedom / degrees
    }

    fn multiplier(self) -> f64 {
        let factor = (8.0 * self.freedom + 1.0) / (8.0 * self.freedom + 3.0);
        factor * factor * self.freedom + (self.test_freedom - 1) as f64 / 2.0
    }
}

/// From a chi squared with some degrees of freedom to one with others.
fn with_same_tail(chi_squared: f64, from: f64, to: f64) -> f64 {
    if from == to || chi_squared.is_nan() {
        return chi_squared;
    }
    let variance = |degrees: f64| 2.0 / (9.0 * degrees);
    let deviate = ((chi_squared / from).cbrt() - 1.0 + variance(from)) / variance(from).sqrt();
    to * (1.0 - variance(to) + deviate * variance(to).sqrt()).max(0.0).powi(3)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::stats::hypothesis::f_p_value;

    #[test]
    fn a_height_has_about_the_tail_of_its_statistic() {
        // Twice the normal tail beyond 3.0902.
        let expected = 0.002;
        for test_freedom in [1, 2, 5, 12] {
            for freedom in [15, 60, 1000].map(|each| (each * test_freedom) as f64) {
                let tail = Tail { test_freedom, freedom };
                let f = tail.statistic(3.0902);
                let p_value = f_p_value(f, test_freedom as f64, freedom);
                assert!((p_value / expected - 1.0).abs() < 0.2, "{tail:?}: {p_value}");
                assert!((tail.height(f) - 3.0902).abs() < 1e-9);
            }
        }
    }
}
