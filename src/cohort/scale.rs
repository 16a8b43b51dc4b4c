//! Brings a source's matrices to Pearson's r, deciding once for all of them what they hold.
//!
//! A source is the scans of one folder, file or array.

use serde::{Deserialize, Serialize};

use super::measure::Diagonal;
use super::options::MatrixValues;
use super::{RawScan, Record, Source};
use crate::base::{Result, bad_data};
use crate::stats::mean;

/// A correlation that was rounded on its way to a file may lie a little beyond 1.
const LARGEST_R: f32 = 1.001;
/// The z of the largest double below 1 is 18.7.
const LARGEST_Z: f32 = 20.0;
/// Sums of squares of larger values could overflow single precision.
const LARGEST_RAW: f32 = 1e12;

/// A z beyond this is an r above 0.96, which more than this share of edges never has.
const RARE_Z: f32 = 2.0;
const MOST_RARE_Z: f64 = 0.02;
/// A mean size of z above this is a typical r above 0.8.
const LARGEST_MEAN_Z: f64 = 1.1;

/// What a file's name, or the tool that wrote it, says that its matrix holds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Stated {
    Nothing,
    /// As r or as z, and whatever the diagonal has.
    Correlations,
    Fisher,
    Covariances,
}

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

/// A source's scale, and why it was taken.
struct Verdict {
    scale: Scale,
    reason: String,
    /// Whether it is r only because nothing speaks for z.
    is_guessed: bool,
}

/// Converts each source's matrices, and records what they were taken for.
pub fn convert(sources: &mut [Source], given: MatrixValues, record: &mut Record) -> Result<()> {
    let mut guessed = None;
    let mut has_z = false;
    for source in sources {
        let Some(peak) = Peak::of(source) else { continue };
        let told = |scale| Verdict { scale, reason: "'values' says so".into(), is_guessed: false };
        let verdict = match given {
            MatrixValues::R | MatrixValues::Covariance => told(Scale::R),
            MatrixValues::Z => told(Scale::Z),
            MatrixValues::Raw => told(Scale::Raw),
            MatrixValues::Auto => infer(source, &peak)?,
        };
        record.scale = verdict.scale;
        record.scale_is_guessed |= verdict.is_guessed;
        has_z |= verdict.scale == Scale::Z;
        if verdict.is_guessed {
            guessed = Some(source.name.clone());
        }
        apply(source, verdict, peak)?;
    }
    match guessed {
        Some(name) if has_z => Err(bad_data!(
            "One source holds Fisher's z, and {name} could hold r or z. If all are z, set \
             values=z; otherwise save its matrices with their diagonal of ones."
        )),
        _ => Ok(()),
    }
}

fn apply(source: &mut Source, Verdict { scale, reason, .. }: Verdict, peak: Peak) -> Result<()> {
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
    Ok(())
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

/// The scale that the matrices show. Fails where they are plainly neither r nor z.
fn infer(source: &Source, peak: &Peak) -> Result<Verdict> {
    let with_diagonal = |kind| matrices(source).find(|scan| scan.diagonal == kind);
    let shown =
        |scale, reason: &str| Ok(Verdict { scale, reason: reason.into(), is_guessed: false });
    let all_state = |stated| matrices(source).all(|scan| scan.stated == stated);
    if all_state(Stated::Fisher) {
        return shown(Scale::Z, "the tool or the files' names say so");
    }
    let of_r = with_diagonal(Diagonal::Ones).or(with_diagonal(Diagonal::Variances));
    let is_beyond_one = |scan: &&RawScan| {
        scan.diagonal == Diagonal::Uninformative
            && scan.data.edges.iter().any(|edge| edge.abs() > LARGEST_R)
    };
    let infinite = with_diagonal(Diagonal::Infinite);
    if let Some(of_r) = of_r
        && let Some(of_z) = infinite.or_else(|| matrices(source).find(is_beyond_one))
    {
        return Err(bad_data!(
            "{} holds Fisher's z and {} does not. Choose one kind with 'pattern'.",
            of_z.origin,
            of_r.origin
        ));
    }
    if infinite.is_some() {
        return shown(Scale::Z, "the diagonal is infinite");
    }
    if with_diagonal(Diagonal::Variances).is_some() && peak.magnitude <= LARGEST_R {
        return shown(Scale::R, "they were covariances, which have been scaled");
    }
    let values = || matrices(source).flat_map(|scan| &scan.data.edges).filter(|v| v.is_finite());
    if peak.magnitude > 0.0 && values().all(|value| value.fract() == 0.0) {
        return Err(bad_data!(
            "{} holds only whole numbers, which are no correlations. For counts, set values=raw.",
            peak.origin
        ));
    }
    if peak.magnitude <= LARGEST_R {
        let is_known = with_diagonal(Diagonal::Ones).is_some() || all_state(Stated::Correlations);
        let reason = "no value lies beyond 1".into();
        return Ok(Verdict { scale: Scale::R, reason, is_guessed: !is_known });
    }
    let mean_size = mean(values().map(|value| f64::from(value.abs())));
    let rare_share = mean(values().map(|value| f64::from(value.abs() > RARE_Z)));
    if mean_size > LARGEST_MEAN_Z || rare_share > MOST_RARE_Z {
        return Err(bad_data!(
            "The values are too large for correlations or Fisher's z: their mean size is \
             {mean_size:.2}, and {} holds {}. For test statistics, such as DPABINet's and \
             FSLNets', or other weights, set values=raw; if they are z after all, values=z; and \
             for one person's time series, content=timeseries.",
            peak.origin,
            peak.magnitude
        ));
    }
    shown(Scale::Z, &format!("{} holds {}", peak.origin, peak.magnitude))
}
