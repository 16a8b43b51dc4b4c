//! One person's array becomes edges. Of a time series, only what later steps need is kept.

use ndarray::{Array1, Array2, ArrayView2, Axis, s};

use super::edges;
use crate::base::{Error, Result, bad_data, memory};
use crate::stats::{mean, positions_where};

/// A choice: it admits the usual atlases, and keeps one person's edges to 32 MB.
pub const MOST_REGIONS: usize = 4000;
/// With two time points, every correlation is 1 or -1.
const FEWEST_TIME_POINTS: usize = 3;
/// A signal that varies by less than this share of its mean is constant, but for rounding.
const CONSTANT_SHARE: f64 = 1e-12;
/// About Fisher's z of r = 0.9999. The z of a 1 that was rounded down is above it, yet finite.
const LARGE_Z: f64 = 5.0;
/// The relative difference up to which a diagonal is constant. This and the next two allow for
/// matrices that were saved with few digits.
const DIAGONAL_TOLERANCE: f64 = 1e-3;
const LARGEST_CORRELATION: f64 = 1.001;
/// The difference allowed between an edge's two entries, as a share of the largest edge.
const SYMMETRY_TOLERANCE: f64 = 1e-4;

/// One scan's edges, in the order that `edges` gives.
#[derive(Clone, Debug, Default)]
pub struct Connectivity {
    pub regions: usize,
    /// Pearson's r once the cohort is assembled; NaN where missing.
    pub edges: Vec<f32>,
    /// None unless the scan was a time series.
    pub signal: Option<Signal>,
}

/// What a time series tells beyond its correlations.
#[derive(Clone, Debug)]
pub struct Signal {
    /// The number of time points that were used.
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
    /// Fisher's z of a correlation of 1.
    Infinite,
    /// A covariance matrix, which has been scaled to correlations.
    Variances,
}

/// What to make of a matrix whose diagonal is not constant.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum VaryingDiagonal {
    /// The matrix is scaled to correlations.
    MeansCovariance,
    Ignore,
}

impl Diagonal {
    /// Judges by the diagonal's positive entries, since a missing region may have a zero there.
    fn classify(matrix: ArrayView2<f64>, edges: &[f64], varying: VaryingDiagonal) -> Self {
        let entries: Vec<f64> =
            matrix.diag().iter().copied().filter(|entry| *entry > 0.0).collect();
        let large = |value: &f64| value.abs() > LARGE_Z;
        let stands_out =
            !entries.is_empty() && entries.iter().all(large) && !edges.iter().any(large);
        let varies =
            entries.iter().any(|entry| (entry / entries[0] - 1.0).abs() > DIAGONAL_TOLERANCE);
        if entries.contains(&f64::INFINITY) || stands_out {
            Self::Infinite
        } else if varies && varying == VaryingDiagonal::MeansCovariance {
            Self::Variances
        } else {
            Self::Uninformative
        }
    }
}

fn check_region_count(regions: usize) -> Result<()> {
    match regions {
        2..=MOST_REGIONS => Ok(()),
        _ => Err(bad_data!(
            "There are {regions} regions; from 2 to {MOST_REGIONS} are supported. Give one column \
             for each region, and choose among them with 'regions'."
        )),
    }
}

impl Connectivity {
    /// From time x regions. A time point with no value at all, as after censoring, is skipped.
    pub fn from_series(series: ArrayView2<f64>) -> Result<Self> {
        let regions = series.ncols();
        check_region_count(regions)?;
        // An allowance for copies of the series, and for an `f32` matrix and its triangle.
        let bytes = 20.0 * series.len() as f64 + 6.0 * (regions * regions) as f64;
        memory::require(bytes, "This time series")?;
        let times = positions_where(series.rows(), |row| row.iter().any(|value| !value.is_nan()));
        let length = times.len();
        if series.nrows() < FEWEST_TIME_POINTS {
            return Err(bad_data!(
                "There are only {length} time points. Rows must be time points, and columns \
                 regions."
            ));
        }
        let standardised = Standardised::new(series, &times);
        let mut matrix = standardised.correlations();
        let shrinkage = standardised.ledoit_wolf(&matrix);
        let without_signal = positions_where(&standardised.log_amplitudes, |log| log.is_nan());
        for missing in without_signal {
            matrix.row_mut(missing).fill(f32::NAN);
            matrix.column_mut(missing).fill(f32::NAN);
        }
        let signal = Some(Signal { length, shrinkage, regional: standardised.regional() });
        Ok(Self { regions, edges: edges::from_matrix(matrix.view()), signal })
    }

    /// From a symmetric matrix, or one with a single filled triangle.
    pub fn from_matrix(
        matrix: ArrayView2<f64>,
        varying: VaryingDiagonal,
    ) -> Result<(Self, Diagonal)> {
        let regions = matrix.nrows();
        check_region_count(regions)?;
        let mut values =
            symmetric_edges(matrix).map_err(|(from, to)| asymmetry_error(matrix, from, to))?;
        let diagonal = Diagonal::classify(matrix, &values, varying);
        if diagonal == Diagonal::Variances {
            for (value, (from, to)) in values.iter_mut().zip(edges::pairs(regions)) {
                *value /= (matrix[[from, from]] * matrix[[to, to]]).sqrt();
            }
            if values.iter().any(|value| value.abs() > LARGEST_CORRELATION) {
                return Err(bad_data!(
                    "The diagonal varies, yet this is no covariance matrix. Set values to r, z or \
                     raw."
                ));
            }
        }
        Ok((Self::from_edges(regions, values)?, diagonal))
    }

    /// A region whose edges are all zero or missing is missing.
    pub fn from_edges(regions: usize, values: impl IntoIterator<Item = f64>) -> Result<Self> {
        check_region_count(regions)?;
        let edges = values.into_iter().map(|value| value as f32).collect();
        let mut connectivity = Self { regions, edges, signal: None };
        for missing in connectivity.regions_where_all(|value| value == 0.0 || value.is_nan()) {
            for edge in edges_of_region(regions, missing) {
                connectivity.edges[edge] = f32::NAN;
            }
        }
        Ok(connectivity)
    }

    /// The regions whose edges all pass the test.
    fn regions_where_all(&self, test: impl Fn(f32) -> bool) -> Vec<usize> {
        positions_where(0..self.regions, |region| {
            edges_of_region(self.regions, region).all(|edge| test(self.edges[edge]))
        })
    }

    pub fn missing_regions(&self) -> Vec<usize> {
        self.regions_where_all(f32::is_nan)
    }

    /// Whether no edge is missing.
    pub fn is_complete(&self) -> bool {
        // Unlike `any`, a fold has no early exit, and so can be vectorised.
        !self.edges.iter().fold(false, |any, value| any | value.is_nan())
    }
}

fn edges_of_region(regions: usize, region: usize) -> impl Iterator<Item = usize> {
    (0..regions).filter_map(move |other| edges::index(regions, region, other))
}

/// The edges of a symmetric or triangular matrix, or else a pair that differs between its sides.
pub fn symmetric_edges(matrix: ArrayView2<f64>) -> Result<Vec<f64>, (usize, usize)> {
    let upper = edges::from_matrix(matrix);
    let lower = edges::from_matrix(matrix.t());
    let blank = |side: &[f64]| side.iter().all(|value| *value == 0.0 || value.is_nan());
    if blank(&upper) {
        return Ok(lower);
    }
    let finite = upper.iter().filter(|value| value.is_finite());
    let largest = finite.fold(0.0, |most: f64, value| most.max(value.abs()));
    let tolerance = SYMMETRY_TOLERANCE * largest;
    let differs = |(a, b): (&f64, &f64)| (a - b).abs() > tolerance || a.is_nan() != b.is_nan();
    match upper.iter().zip(&lower).position(differs) {
        Some(edge) if !blank(&lower) => {
            Err(edges::pairs(matrix.nrows()).nth(edge).unwrap_or_default())
        }
        _ => Ok(upper),
    }
}

fn asymmetry_error(matrix: ArrayView2<f64>, from: usize, to: usize) -> Error {
    bad_data!(
        "The matrix is asymmetric: ({row},{column}) is {} and ({column},{row}) is {}. Directed \
         connectivity is not supported; if this is a time series, set content=timeseries.",
        matrix[[from, to]],
        matrix[[to, from]],
        row = from + 1,
        column = to + 1
    )
}

/// A time series in which each region has mean 0 and variance 1 (over n).
struct Standardised {
    /// Regions x time. A missing region, one that is constant or has gaps, is all zeros.
    series: Array2<f32>,
    /// The logarithm of each region's standard deviation before scaling; NaN if it is missing.
    log_amplitudes: Array1<f64>,
}

impl Standardised {
    /// From the given rows of time x regions.
    fn new(raw: ArrayView2<f64>, times: &[usize]) -> Self {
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
    fn correlations(&self) -> Array2<f32> {
        let length = self.series.ncols() as f32;
        let mut matrix = self.series.dot(&self.series.t());
        matrix.mapv_inplace(|sum| (sum / length).clamp(-1.0, 1.0));
        matrix
    }

    /// Ledoit and Wolf's (2004) shrinkage of the correlations `S`: `b^2 / d^2`, at most 1.
    ///
    /// For n time points `x_t` of p regions, `b^2 = (mean |x_t|^4 - |S|^2) / n` is the sampling
    /// error of `S`, and `d^2 = |S|^2 - trace(S)^2 / p` its distance from a scaled identity.
    /// Both are squared Frobenius norms.
    fn ledoit_wolf(&self, correlations: &Array2<f32>) -> f32 {
        let regions = self.series.nrows() as f64;
        let length = self.series.ncols() as f64;
        let squared_norms = self.series.fold_axis(Axis(0), 0.0, |sum, value| sum + value * value);
        let mean_fourth_power =
            squared_norms.iter().map(|&square| f64::from(square).powi(2)).sum::<f64>() / length;
        let matrix_squared_norm: f64 =
            correlations.rows().into_iter().map(|row| f64::from(row.dot(&row))).sum();
        let error = (mean_fourth_power - matrix_squared_norm) / length;
        let trace = f64::from(correlations.diag().sum());
        let distance = matrix_squared_norm - trace.powi(2) / regions;
        if distance > 0.0 { (error / distance).clamp(0.0, 1.0) as f32 } else { 0.0 }
    }

    /// `Signal::regional`: each `sum x_t x_(t-1) / n`, then each log amplitude less their mean.
    fn regional(&self) -> Vec<f32> {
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
