//! A caller's arrays, as views.

use ndarray::{Array2, ArrayViewD, Axis, Ix2, IxDyn, ShapeBuilder};

use super::types::{BN_F32, BN_F64, BN_MAX_RANK, bn_array};
use crate::base::{Result, bad_data, bad_usage, memory};

/// No machine holds so many elements, so a larger shape or stride is a mistake.
const MOST_ELEMENTS: f64 = 1e13;

pub enum View<'a> {
    Single(ArrayViewD<'a, f32>),
    Double(ArrayViewD<'a, f64>),
}

impl View<'_> {
    /// A copy as time x regions.
    pub fn to_series(&self) -> Result<Array2<f64>> {
        let elements = match self {
            Self::Single(values) => values.len(),
            Self::Double(values) => values.len(),
        };
        memory::require(size_of::<f64>() as f64 * elements as f64, "This time series")?;
        let copy = match self {
            Self::Single(values) => values.mapv(f64::from),
            Self::Double(values) => values.to_owned(),
        };
        copy.into_dimensionality::<Ix2>()
            .map_err(|_| bad_data!("A time series must be a matrix of time x regions."))
    }
}

impl bn_array {
    pub(super) fn view(&self) -> Result<View<'_>> {
        match self.dtype {
            BN_F32 => self.typed().map(View::Single),
            BN_F64 => self.typed().map(View::Double),
            other => Err(bad_usage!("An array's dtype is {other}. Use BN_F32 or BN_F64.")),
        }
    }

    fn typed<T>(&self) -> Result<ArrayViewD<'_, T>> {
        let rank = self.rank as usize;
        let shape = self.shape.get(..rank).unwrap_or_default();
        let strides = self.strides.get(..rank).unwrap_or_default();
        let mut start = self.data.cast::<T>();
        if start.is_null() || !start.is_aligned() || !is_possible(shape, strides) {
            return Err(bad_usage!(
                "An array has rank {rank}, shape {shape:?} and strides {strides:?}. It needs \
                 aligned data, a rank from 1 to {BN_MAX_RANK}, and no empty axis."
            ));
        }
        // ndarray takes only rising strides, so it gets the lowest address and flips axes
        // afterwards.
        let mut rising_strides = vec![0; rank];
        let mut falling_axes = Vec::new();
        for axis in (0..rank).filter(|&axis| shape[axis] > 1) {
            rising_strides[axis] = strides[axis].unsigned_abs();
            if strides[axis] < 0 {
                start = start.wrapping_offset(strides[axis] * (shape[axis] as isize - 1));
                falling_axes.push(Axis(axis));
            }
        }
        let layout = IxDyn(shape).strides(IxDyn(&rising_strides));
        // SAFETY: aligned, not null and too small to overflow; readable by the conventions.
        let mut view = unsafe { ArrayViewD::from_shape_ptr(layout, start) };
        for axis in falling_axes {
            view.invert_axis(axis);
        }
        Ok(view)
    }
}

/// Whether an array has an axis and an element, and no offset in it can overflow.
fn is_possible(shape: &[usize], strides: &[isize]) -> bool {
    let elements: f64 = shape.iter().map(|&length| length as f64).product();
    let axes = shape.iter().zip(strides);
    let span: f64 =
        axes.map(|(&length, &stride)| (length as f64 - 1.0) * (stride as f64).abs()).sum();
    let addressable = isize::MAX as f64 / size_of::<f64>() as f64;
    !shape.is_empty()
        && (1.0..MOST_ELEMENTS).contains(&elements)
        && span <= MOST_ELEMENTS.min(addressable)
}
