//! One person's array becomes edges. Of a time series, only what later steps need is kept.

use ndarray::ArrayView2;

use super::edges;
use super::series::{FEWEST_TIME_POINTS, Standardised, ledoit_wolf};
use crate::base::{Error, Result, bad_data, memory};
use crate::stats::positions_where;

/// A choice: it admits the usual atlases, and keeps one person's edges to 32 MB.
pub const MOST_REGIONS: usize = 4000;
/// About Fisher's z of r = 0.9999. The z of a 1 that was rounded down is above it, yet finite.
const LARGE_Z: f64 = 5.0;
/// The relative difference up to which a diagonal is constant. This and the next two allow for
/// matrices that were saved with few digits.
const DIAGONAL_TOLERANCE: f64 = 1e-3;
const LARGEST_CORRELATION: f64 = 1.001;
/// A diagonal that varies within this range may be variances, or as giga_connectome writes it
/// the mean correlation inside each region.
const DOUBTFUL_DIAGONAL: std::ops::RangeInclusive<f64> = 0.1..=1.0;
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
    /// The mean over time of the squared sum of squares of the standardised regions.
    fourth_moment: f64,
    /// Each region's lag-1 autocorrelation, then each region's relative log amplitude.
    pub regional: Vec<f32>,
}

/// What a matrix's diagonal says about its scale.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Diagonal {
    Uninformative,
    /// As a correlation matrix has.
    Ones,
    /// Fisher's z of a correlation of 1.
    Infinite,
    /// A covariance matrix, which has been scaled to correlations.
    Variances,
}

/// What to make of a matrix whose diagonal is not constant.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum VaryingDiagonal {
    /// The matrix is scaled to correlations, if it is plainly a covariance matrix.
    Judge,
    /// It is scaled even if the diagonal is constant.
    Variances,
    Ignore,
}

impl Diagonal {
    /// Judges by the diagonal's positive entries, since a missing region may have a zero there.
    fn classify(matrix: ArrayView2<f64>, edges: &[f64], varying: VaryingDiagonal) -> Result<Self> {
        let entries: Vec<f64> =
            matrix.diag().iter().copied().filter(|entry| *entry > 0.0).collect();
        let Some(&first) = entries.first() else { return Ok(Self::Uninformative) };
        let large = |value: &f64| value.abs() > LARGE_Z;
        let all_are_near = |target: f64| {
            entries.iter().all(|entry| (entry / target - 1.0).abs() <= DIAGONAL_TOLERANCE)
        };
        if varying == VaryingDiagonal::Variances {
            return Ok(Self::Variances);
        }
        let has_infinity = entries.contains(&f64::INFINITY);
        if entries.iter().all(large) && (has_infinity || !edges.iter().any(large)) {
            return Ok(Self::Infinite);
        }
        if all_are_near(1.0) {
            return Ok(Self::Ones);
        }
        let are_counts = edges.iter().all(|edge| edge.fract() == 0.0);
        if varying == VaryingDiagonal::Ignore || all_are_near(first) || are_counts {
            return Ok(Self::Uninformative);
        }
        let largest = entries.iter().copied().fold(first, f64::max);
        if DOUBTFUL_DIAGONAL.contains(&largest) {
            return Err(bad_data!(
                "The diagonal varies below 1, so this could be a covariance matrix, or one of \
                 correlations with something else on its diagonal. Set values to covariance or r."
            ));
        }
        Ok(Self::Variances)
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
        let fourth_moment = standardised.fourth_moment();
        let shrinkage = ledoit_wolf(&matrix, fourth_moment, length);
        let without_signal = positions_where(&standardised.log_amplitudes, |log| log.is_nan());
        for missing in without_signal {
            matrix.row_mut(missing).fill(f32::NAN);
            matrix.column_mut(missing).fill(f32::NAN);
        }
        let regional = standardised.regional();
        let signal = Some(Signal { length, shrinkage, fourth_moment, regional });
        Ok(Self { regions, edges: edges::from_matrix(matrix.view()), signal })
    }

    /// The runs of one scan together. Of time series, this is the correlation of the runs end to
    /// end, each standardised first, so that a step between them is no signal. Of matrices, it is
    /// their mean. What one run lacks comes from the others.
    pub fn of_runs(runs: &[&Self]) -> Self {
        let regions = runs[0].regions;
        let weight = |run: &Self| run.signal.as_ref().map_or(1.0, |signal| signal.length as f64);
        let edges = weighted_means(runs.iter().map(|run| (weight(run), &run.edges[..])));
        let signals: Option<Vec<&Signal>> = runs.iter().map(|run| run.signal.as_ref()).collect();
        let signal = signals.map(|signals| {
            let length = signals.iter().map(|signal| signal.length).sum();
            let with_frames = signals.iter().filter(|signal| signal.length > 0);
            let sums = with_frames.map(|signal| signal.fourth_moment * signal.length as f64);
            let fourth_moment = sums.sum::<f64>() / length as f64;
            let mut matrix = edges::to_matrix(regions, &edges, 1.0);
            matrix.mapv_inplace(|value| if value.is_nan() { 0.0 } else { value });
            let regional = signals.iter().map(|run| (run.length as f64, &run.regional[..]));
            Signal {
                length,
                shrinkage: ledoit_wolf(&matrix, fourth_moment, length),
                fourth_moment,
                regional: weighted_means(regional),
            }
        });
        Self { regions, edges, signal }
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
        let diagonal = Diagonal::classify(matrix, &values, varying)?;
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

    pub fn from_edges(regions: usize, values: impl IntoIterator<Item = f64>) -> Result<Self> {
        check_region_count(regions)?;
        let edges = values.into_iter().map(|value| value as f32).collect();
        Ok(Self { regions, edges, signal: None })
    }

    /// Makes each region missing whose edges are all zero or missing. Where zeros are real, as in
    /// counts, only a scan with nothing else is missing.
    pub fn mark_empty_regions(&mut self, zeros_are_real: bool) {
        let empty = self.regions_where_all(|value| value == 0.0 || value.is_nan());
        if zeros_are_real && empty.len() < self.regions {
            return;
        }
        for missing in empty {
            for edge in edges_of_region(self.regions, missing) {
                self.edges[edge] = f32::NAN;
            }
        }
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

/// For each position, the weighted mean of the lists that have a value there; NaN if none has.
fn weighted_means<'a>(lists: impl Iterator<Item = (f64, &'a [f32])>) -> Vec<f32> {
    let lists: Vec<(f64, &[f32])> = lists.collect();
    let mean_at = |position: usize| {
        let mut sum = 0.0;
        let mut total_weight = 0.0;
        for (weight, values) in lists.iter().filter(|(_, values)| values[position].is_finite()) {
            sum += weight * f64::from(values[position]);
            total_weight += weight;
        }
        (sum / total_weight) as f32
    };
    (0..lists[0].1.len()).map(mean_at).collect()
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
