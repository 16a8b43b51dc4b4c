//! From a network's raw output to the final scores.

use ndarray::{Array, Array1, Array2, Dimension, array};

use crate::base::Result;
use crate::base::linalg::to_f32;
use crate::base::state::{Entries, Stored, check_shape, stored_fields};
use crate::models::blend::Blend;
use crate::stats::{mean, variance};

/// A constant target has no spread to divide by.
const LEAST_SPREAD: f64 = 1e-12;

/// The element-wise mean of what each member gives. There is one member at least.
pub fn mean_of<'a, D: Dimension + 'a>(
    by_member: impl IntoIterator<Item = &'a Array<f64, D>>,
) -> Array<f64, D> {
    let mut by_member = by_member.into_iter();
    let mut total = by_member.next().expect("one member at least").clone();
    let mut count = 1.0;
    for own in by_member {
        total += own;
        count += 1.0;
    }
    total / count
}

/// A network learns a continuous target in standard units, and classes as they are.
#[derive(Clone, Copy)]
pub struct TargetScale {
    centre: f32,
    spread: f32,
}

impl TargetScale {
    /// `width` is the number of classes, or 1 for a continuous target with these values.
    pub fn of(values: &[f64], width: usize) -> Self {
        if width > 1 {
            return Self { centre: 0.0, spread: 1.0 };
        }
        Self {
            centre: mean(values.iter().copied()) as f32,
            spread: variance(values).sqrt().max(LEAST_SPREAD) as f32,
        }
    }

    pub fn standardise(self, targets: &Array2<f64>) -> Array2<f32> {
        (to_f32(targets) - self.centre) / self.spread
    }

    pub fn spread(self) -> f64 {
        self.spread.into()
    }

    pub fn to_original_units(self, scores: Array2<f64>) -> Array2<f64> {
        scores * f64::from(self.spread) + f64::from(self.centre)
    }
}

/// As an array of the two numbers.
impl Stored for TargetScale {
    fn store(&self, path: &str, entries: &mut Entries) {
        array![self.centre, self.spread].store(path, entries);
    }

    fn restore(path: &str, entries: &Entries) -> Result<Self> {
        let both = Array1::restore(path, entries)?;
        check_shape(path, &both, &[2])?;
        Ok(Self { centre: both[0], spread: both[1] })
    }
}

/// What turns the mean of an ensemble's raw scores into final ones.
pub struct Output {
    pub target: TargetScale,
    /// The calibration, which has the whole ensemble as its one member.
    pub blend: Blend,
}
stored_fields!(Output, notes = [], parts = [target, blend]);

impl Output {
    pub fn apply(&self, raw_scores: Array2<f64>) -> Array2<f64> {
        self.blend.apply(&[&self.target.to_original_units(raw_scores)])
    }

    /// How much the final scores change for a unit of raw score.
    pub fn slope(&self) -> f64 {
        self.blend.weights()[0] * self.target.spread()
    }

    /// Fails unless an output from a file is for scores of this width.
    pub fn check(&self, width: usize) -> Result<()> {
        self.blend.check(1, width)
    }
}
