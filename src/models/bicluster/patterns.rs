//! Biclusters as linear patterns on z-scored edges, and the thresholds that give them members.

use ndarray::{Array1, Array2, ArrayView2, Axis};

use crate::base::linalg::{product, pseudo_inverse, to_f32, to_f64};
use crate::base::state::stored_fields;
use crate::base::{Result, Run};
use crate::stats::cluster::otsu;

/// A person with z-scored edges `x` has the strengths `projection x + offset`, and is a member
/// where one is above its threshold. Every array has one row, or one value, for each bicluster.
#[derive(Clone)]
pub struct Patterns {
    pub(super) projection: Array2<f32>,
    pub(super) offset: Array1<f32>,
    pub(super) thresholds: Array1<f32>,
    /// For each edge, how members differ from others, in standard deviations.
    pub pattern: Array2<f32>,
    /// For each edge, 1 if it is in the bicluster and else 0.
    pub edges: Array2<f32>,
}
stored_fields!(Patterns, notes = [], parts = [projection, offset, thresholds, pattern, edges]);

impl Patterns {
    /// Biclusters x people, from people x z-scored edges.
    pub fn strengths(&self, scaled: &Array2<f32>, run: &Run) -> Result<Array2<f32>> {
        strengths(&self.projection, &self.offset, scaled, run)
    }

    /// Moves each threshold from the last non-member into the gap, so that rounding moves nobody.
    pub(super) fn move_thresholds_into_gaps(&mut self, strengths: &Array2<f32>) {
        for (row, threshold) in strengths.rows().into_iter().zip(&mut self.thresholds) {
            let weakest_member =
                row.iter().copied().filter(|value| value > threshold).reduce(f32::min);
            *threshold = (*threshold + weakest_member.unwrap_or(*threshold + 1.0)) / 2.0;
        }
    }
}

/// Biclusters x people: how strongly each person shows each pattern, from people x z-scored edges.
pub fn strengths(
    projection: &Array2<f32>,
    offset: &Array1<f32>,
    scaled: &Array2<f32>,
    run: &Run,
) -> Result<Array2<f32>> {
    Ok((product(scaled.view(), projection.t(), run)? + offset).reversed_axes())
}

/// Where a row of values is divided into members and the rest.
#[derive(Clone, Copy)]
pub enum Cutoff {
    /// At Otsu's threshold, which best separates two groups.
    Otsu,
    ShareOfLargest(f64),
}

impl Cutoff {
    pub fn share_or_otsu(share: Option<f64>) -> Self {
        share.map_or(Self::Otsu, Self::ShareOfLargest)
    }
}

/// For each row, the threshold between its members and the rest.
pub fn thresholds(values: ArrayView2<f32>, cutoff: Cutoff) -> Array1<f32> {
    values.map_axis(Axis(1), |row| match cutoff {
        Cutoff::ShareOfLargest(share) => {
            share as f32 * row.fold(0.0, |largest, &value| value.max(largest))
        }
        Cutoff::Otsu => {
            let threshold = otsu(row.iter().map(|&value| value.into()));
            threshold as f32
        }
    })
}

/// 1 where a value is above its row's threshold, and else 0.
pub fn above(values: ArrayView2<f32>, thresholds: &Array1<f32>) -> Array2<f32> {
    Array2::from_shape_fn(values.dim(), |(row, column)| {
        f32::from(values[[row, column]] > thresholds[row])
    })
}

/// Biclusters x edges: 1 for the edges whose weights are large, of either sign.
pub fn heavy_edges(weights: &Array2<f32>, cutoff: Cutoff) -> Array2<f32> {
    let sizes = weights.mapv(f32::abs);
    above(sizes.view(), &thresholds(sizes.view(), cutoff))
}

/// `(P P')^-1 P`: the least-squares map from data to the amounts of each row of `P` in it.
pub fn unmixing(patterns: &Array2<f64>) -> Result<Array2<f32>> {
    Ok(to_f32(&pseudo_inverse(patterns.dot(&patterns.t()).view())?.dot(patterns)))
}

/// Each bicluster's share of the people, from biclusters x people of 0s and 1s.
pub fn member_shares(members: &Array2<f32>) -> Array1<f32> {
    members.sum_axis(Axis(1)) / members.ncols() as f32
}

/// Biclusters x edges: what membership adds to each edge, by least squares on all biclusters at
/// once.
pub fn membership_effects(
    scaled: &Array2<f32>,
    members: &Array2<f32>,
    run: &Run,
) -> Result<Array2<f32>> {
    let centred = members - &member_shares(members).insert_axis(Axis(1));
    product(unmixing(&to_f64(&centred))?.view(), scaled.view(), run)
}
