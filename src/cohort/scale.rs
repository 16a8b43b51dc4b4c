//! Brings a source's matrices to Pearson's r, deciding once for all of them what they hold.
//!
//! A source is the scans of one folder, file or array.

use serde::{Deserialize, Serialize};

use super::measure::Diagonal;
use super::options::MatrixValues;
use super::source::{RawScan, Source};
use crate::base::{Result, bad_data};

/// A correlation that was rounded on its way to a file may lie a little beyond 1.
const LARGEST_R: f32 = 1.001;
/// The z of the largest double below 1 is 18.7.
const LARGEST_Z: f32 = 20.0;
/// Sums of squares of larger values could overflow single precision.
const LARGEST_RAW: f32 = 1e12;

/// What the input was taken to be.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Scale {
    #[default]
    #[serde(rename = "time series")]
    TimeSeries,
    R,
    /// Fisher's z, which has been converted to r.
    Z,
    /// Anything else, used as it is.
    Raw,
}

/// Converts the source's matrices, and adds to its assumptions what they were taken for.
pub fn convert(source: &mut Source, given: MatrixValues) -> Result<Scale> {
    let Some(peak) = Peak::of(source) else { return Ok(Scale::TimeSeries) };
    let user_said_so = || "'values' says so".to_owned();
    let (scale, reason) = match given {
        MatrixValues::R => (Scale::R, user_said_so()),
        MatrixValues::Z => (Scale::Z, user_said_so()),
        MatrixValues::Raw => (Scale::Raw, user_said_so()),
        MatrixValues::Auto => infer(source, &peak),
    };
    let (limit, name, taken_as) = match scale {
        Scale::TimeSeries | Scale::R => (LARGEST_R, "r", "correlations (r)"),
        Scale::Z => (LARGEST_Z, "z", "Fisher's z, and converted to r"),
        Scale::Raw => (LARGEST_RAW, "raw", "they are"),
    };
    let Peak { magnitude, origin } = peak;
    if magnitude > limit {
        return Err(bad_data!(
            "{origin} holds {magnitude}, which is too large for {name} values. Set values to z or \
             raw, as fits the data."
        ));
    }
    source.assumptions.push(format!("Matrices were taken as {taken_as}: {reason}."));
    for scan in source.scans.iter_mut().filter(|scan| scan.is_matrix()) {
        for value in &mut scan.data.edges {
            if scale == Scale::Z {
                *value = value.tanh();
            } else if !value.is_finite() {
                *value = f32::NAN;
            }
        }
    }
    Ok(scale)
}

fn matrices(source: &Source) -> impl Iterator<Item = &RawScan> {
    source.scans.iter().filter(|scan| scan.is_matrix())
}

/// The largest finite absolute value in a source's matrices, and the file that holds it.
struct Peak {
    magnitude: f32,
    origin: String,
}

impl Peak {
    /// None if the source has no matrices.
    fn of(source: &Source) -> Option<Self> {
        let peak_of = |scan: &RawScan| {
            let finite = scan.data.edges.iter().filter(|value| value.is_finite());
            finite.fold(0.0, |largest: f32, value| largest.max(value.abs()))
        };
        let peaks = matrices(source).map(|scan| (peak_of(scan), scan));
        let (magnitude, scan) = peaks.max_by(|(a, _), (b, _)| a.total_cmp(b))?;
        Some(Self { magnitude, origin: scan.origin.clone() })
    }
}

/// The scale that the matrices show, and the reason to give.
fn infer(source: &Source, peak: &Peak) -> (Scale, String) {
    let any_diagonal_is = |kind| matrices(source).any(|scan| scan.diagonal == kind);
    if source.fisher {
        (Scale::Z, "this tool writes z".into())
    } else if any_diagonal_is(Diagonal::Infinite) {
        (Scale::Z, "the diagonal is infinite".into())
    } else if any_diagonal_is(Diagonal::Variances) {
        (Scale::R, "they were covariances, which have been scaled".into())
    } else if peak.magnitude > LARGEST_R {
        (Scale::Z, format!("{} holds {}", peak.origin, peak.magnitude))
    } else {
        (Scale::R, "no value lies beyond 1".into())
    }
}
