//! One person's array becomes edges. Time series are not kept, only what later steps need of them.

use ndarray::{Array1, Array2, ArrayView2, Axis};

use super::edges;
use crate::base::{Result, bad_data, memory};

pub const MOST_REGIONS: usize = 4000;
const FEWEST_TIME_POINTS: usize = 3;

#[derive(Clone, Debug, Default)]
pub struct Connectivity {
    pub regions: usize,
    /// Pearson's r once the cohort is assembled; NaN where missing.
    pub edges: Vec<f32>,
    pub signal: Option<Signal>,
}

/// What a time series tells beyond its correlations.
#[derive(Clone, Debug)]
pub struct Signal {
    pub length: usize,
    /// Ledoit and Wolf's shrinkage for the standardised series.
    pub shrinkage: f32,
    /// Each region's lag-1 autocorrelation, then each region's relative log amplitude.
    pub regional: Vec<f32>,
}

/// What a matrix's diagonal says about its scale.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Diagonal {
    Uninformative,
    Infinite,
    /// A covariance matrix, which has been scaled to correlations.
    Variances,
}

fn check_regions(regions: usize) -> Result<()> {
    match regions {
        2..=MOST_REGIONS => Ok(()),
        _ => Err(bad_data!(
            "There are {regions} regions; from 2 to {MOST_REGIONS} are supported. Give one column for each region, and choose among them with 'regions'."
        )),
    }
}

impl Connectivity {
    /// From time x regions. A time point with no value at all, as after censoring, is skipped.
    pub fn from_series(series: ArrayView2<f64>) -> Result<Self> {
        let regions = series.ncols();
        check_regions(regions)?;
        memory::require(
            20.0 * series.len() as f64 + 6.0 * (regions * regions) as f64,
            "This time series",
        )?;
        let present =
            crate::stats::rows_where(series.rows(), |row| row.iter().any(|v| !v.is_nan()));
        let length = present.len();
        if length < FEWEST_TIME_POINTS && series.nrows() < FEWEST_TIME_POINTS {
            return Err(bad_data!(
                "There are only {length} time points. Rows must be time points, and columns regions."
            ));
        }
        let mut scaled = Array2::<f32>::zeros((regions, length));
        let mut amplitude = Array1::from_elem(regions, f64::NAN);
        let mut values = Array1::<f64>::zeros(length);
        for ((column, mut out), amplitude) in
            series.columns().into_iter().zip(scaled.rows_mut()).zip(&mut amplitude)
        {
            values.iter_mut().zip(&present).for_each(|(value, &time)| *value = column[time]);
            let mean = values.sum() / length as f64;
            values -= mean;
            let spread = (values.dot(&values) / length as f64).sqrt();
            if length >= FEWEST_TIME_POINTS && spread.is_finite() && spread > 1e-12 * mean.abs() {
                let scale = spread.recip();
                out.zip_mut_with(&values, |out, value| *out = (value * scale) as f32);
                *amplitude = spread.ln();
            }
        }
        let mut matrix = scaled.dot(&scaled.t());
        matrix.mapv_inplace(|sum| (sum / length as f32).clamp(-1.0, 1.0));
        let shrinkage = ledoit_wolf(&scaled, &matrix);
        for empty in crate::stats::rows_where(&amplitude, |amplitude| amplitude.is_nan()) {
            matrix.row_mut(empty).fill(f32::NAN);
            matrix.column_mut(empty).fill(f32::NAN);
        }
        let typical = crate::stats::mean(amplitude.iter().copied());
        let lagged = scaled.rows().into_iter().zip(&amplitude).map(|(row, amplitude)| {
            match amplitude.is_nan() {
                true => f32::NAN,
                false => {
                    row.slice(ndarray::s![1..]).dot(&row.slice(ndarray::s![..-1])) / length as f32
                }
            }
        });
        let regional = lagged.chain(amplitude.iter().map(|a| (a - typical) as f32)).collect();
        let signal = Some(Signal { length, shrinkage, regional });
        Ok(Self { regions, edges: edges::from_matrix(matrix.view()), signal })
    }

    /// From a symmetric matrix, or one with a single filled triangle. `raw` keeps covariances.
    pub fn from_matrix(matrix: ArrayView2<f64>, raw: bool) -> Result<(Self, Diagonal)> {
        let regions = matrix.nrows();
        check_regions(regions)?;
        let mut values = symmetric_edges(matrix).map_err(|(from, to)| {
            let (forth, back) = (matrix[[from, to]], matrix[[to, from]]);
            let (from, to) = (from + 1, to + 1);
            bad_data!("The matrix is asymmetric: ({from},{to}) is {forth} and ({to},{from}) is {back}. Directed connectivity is not supported; if this is a time series, set content=timeseries.")
        })?;
        let own: Vec<f64> = matrix.diag().iter().copied().filter(|value| *value > 0.0).collect();
        // The z of a correlation that was rounded just short of 1 is large, not infinite.
        let large = |value: &f64| value.abs() > 5.0;
        let diagonal = if own.contains(&f64::INFINITY)
            || !own.is_empty() && own.iter().all(large) && !values.iter().any(large)
        {
            Diagonal::Infinite
        } else if !raw && own.iter().any(|value| (value / own[0] - 1.0).abs() > 1e-3) {
            for (value, (from, to)) in values.iter_mut().zip(edges::pairs(regions)) {
                *value /= (matrix[[from, from]] * matrix[[to, to]]).sqrt();
            }
            if values.iter().any(|value| value.abs() > 1.001) {
                return Err(bad_data!(
                    "The diagonal varies, yet this is no covariance matrix. Set values to r, z or raw."
                ));
            }
            Diagonal::Variances
        } else {
            Diagonal::Uninformative
        };
        Ok((Self::from_edges(regions, values)?, diagonal))
    }

    /// A region whose edges are all zero or missing is missing.
    pub fn from_edges(regions: usize, values: impl IntoIterator<Item = f64>) -> Result<Self> {
        check_regions(regions)?;
        let edges = values.into_iter().map(|value| value as f32).collect();
        let mut found = Self { regions, edges, signal: None };
        for empty in found.regions_where_all(|value| value == 0.0 || value.is_nan()) {
            (0..regions)
                .filter_map(|other| edges::index(regions, empty, other))
                .for_each(|edge| found.edges[edge] = f32::NAN);
        }
        Ok(found)
    }

    fn regions_where_all(&self, test: impl Fn(f32) -> bool) -> Vec<usize> {
        let of = |region| {
            (0..self.regions).filter_map(move |other| edges::index(self.regions, region, other))
        };
        (0..self.regions).filter(|&region| of(region).all(|edge| test(self.edges[edge]))).collect()
    }

    pub fn missing_regions(&self) -> Vec<usize> {
        self.regions_where_all(f32::is_nan)
    }

    pub fn is_complete(&self) -> bool {
        !self.edges.iter().fold(false, |any, value| any | value.is_nan())
    }
}

/// The edges of a symmetric or triangular matrix, or else a pair that differs between its sides.
pub fn symmetric_edges(matrix: ArrayView2<f64>) -> Result<Vec<f64>, (usize, usize)> {
    let (upper, lower) = (edges::from_matrix(matrix), edges::from_matrix(matrix.t()));
    let blank = |side: &[f64]| side.iter().all(|value| *value == 0.0 || value.is_nan());
    if blank(&upper) {
        return Ok(lower);
    }
    let tolerance =
        1e-4 * upper.iter().filter(|v| v.is_finite()).fold(0.0, |most: f64, v| most.max(v.abs()));
    let differs = |(a, b): (&f64, &f64)| (a - b).abs() > tolerance || a.is_nan() != b.is_nan();
    match upper.iter().zip(&lower).position(differs) {
        Some(edge) if !blank(&lower) => {
            Err(edges::pairs(matrix.nrows()).nth(edge).unwrap_or_default())
        }
        _ => Ok(upper),
    }
}

/// `scaled` is regions x time with unit variance, and `matrix` its correlations.
fn ledoit_wolf(scaled: &Array2<f32>, matrix: &Array2<f32>) -> f32 {
    let (regions, length) = (scaled.nrows() as f64, scaled.ncols() as f64);
    let power = scaled.fold_axis(Axis(0), 0.0, |sum, value| sum + value * value);
    let fourth = power.iter().map(|&power| f64::from(power).powi(2)).sum::<f64>() / length;
    let squares: f64 = matrix.rows().into_iter().map(|row| f64::from(row.dot(&row))).sum();
    let distance = squares - f64::from(matrix.diag().sum()).powi(2) / regions;
    if distance > 0.0 {
        ((fourth - squares) / length / distance).clamp(0.0, 1.0) as f32
    } else {
        0.0
    }
}
