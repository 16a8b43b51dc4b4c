//! The arithmetic on one time series.

use ndarray::{Array1, Array2, ArrayView2, Axis, s};

use crate::stats::mean;

/// With two time points, every correlation is 1 or -1.
pub const FEWEST_TIME_POINTS: usize = 3;
/// A signal that varies by less than this share of its mean is constant, but for rounding.
const CONSTANT_SHARE: f64 = 1e-12;

/// A time series in which each region has mean 0 and variance 1 (over n).
pub struct Standardised {
    /// Regions x time. A missing region, one that is constant or has gaps, is all zeros.
    series: Array2<f32>,
    /// The logarithm of each region's standard deviation before scaling; NaN if it is missing.
    pub log_amplitudes: Array1<f64>,
}

impl Standardised {
    /// From the given rows of time x regions.
    pub fn new(raw: ArrayView2<f64>, times: &[usize]) -> Self {
        let length = times.len();
        let mut series = Array2::<f32>::zeros((raw.ncols(), length));
        let mut log_amplitudes = Array1::from_elem(raw.ncols(), f64::NAN);
        let mut values = Array1::<f64>::zeros(length);
        for (region, column) in raw.columns().into_iter().enumerate() {
            for (value, &time) in values.iter_mut().zip(times) {
                *value = column[time];
            }
            let mean = values.sum() / length as f64;
            values -= mean;
            let spread = (values.dot(&values) / length as f64).sqrt();
            let varies = spread.is_finite() && spread > CONSTANT_SHARE * mean.abs();
            if varies && length >= FEWEST_TIME_POINTS {
                let scale = spread.recip();
                let mut row = series.row_mut(region);
                row.zip_mut_with(&values, |out, value| *out = (value * scale) as f32);
                log_amplitudes[region] = spread.ln();
            }
        }
        Self { series, log_amplitudes }
    }

    /// Pearson's r, the mean product over time; 0 for a missing region.
    pub fn correlations(&self) -> Array2<f32> {
        let length = self.series.ncols() as f32;
        let mut matrix = self.series.dot(&self.series.t());
        matrix.mapv_inplace(|sum| (sum / length).clamp(-1.0, 1.0));
        matrix
    }

    /// The mean over the time points `x_t` of `|x_t|^4`.
    pub fn fourth_moment(&self) -> f64 {
        let squared_norms = self.series.fold_axis(Axis(0), 0.0, |sum, value| sum + value * value);
        let sum: f64 = squared_norms.iter().map(|&square| f64::from(square).powi(2)).sum();
        sum / self.series.ncols() as f64
    }

    /// `Signal::regional`: each `sum x_t x_(t-1) / n`, then each log amplitude less their mean.
    pub fn regional(&self) -> Vec<f32> {
        let mut features = Vec::with_capacity(2 * self.series.nrows());
        for (row, amplitude) in self.series.rows().into_iter().zip(&self.log_amplitudes) {
            features.push(if amplitude.is_nan() {
                f32::NAN
            } else {
                row.slice(s![1..]).dot(&row.slice(s![..-1])) / row.len() as f32
            });
        }
        let typical = mean(self.log_amplitudes.iter().copied());
        features.extend(self.log_amplitudes.iter().map(|amplitude| (amplitude - typical) as f32));
        features
    }
}

/// Ledoit and Wolf's (2004) shrinkage of the correlations `S`: `b^2 / d^2`, at most 1.
///
/// For n time points `x_t` of p regions, `b^2 = (mean |x_t|^4 - |S|^2) / n` is the sampling error
/// of `S`, and `d^2 = |S|^2 - trace(S)^2 / p` its distance from a scaled identity. Both are squared
/// Frobenius norms.
pub fn ledoit_wolf(correlations: &Array2<f32>, fourth_moment: f64, length: usize) -> f32 {
    let regions = correlations.nrows() as f64;
    let squared_norm: f64 =
        correlations.rows().into_iter().map(|row| f64::from(row.dot(&row))).sum();
    let error = (fourth_moment - squared_norm) / length as f64;
    let trace = f64::from(correlations.diag().sum());
    let distance = squared_norm - trace.powi(2) / regions;
    if distance > 0.0 { (error / distance).clamp(0.0, 1.0) as f32 } else { 0.0 }
}
