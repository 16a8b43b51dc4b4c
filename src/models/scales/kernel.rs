//! A kernel as a deep model uses it: each region gets its *share* of the weighted sum, which is
//! half of what each of its edges adds, and all that its uniqueness adds.
//!
//! Shares are people x regions x columns.

use ndarray::{Array1, Array2, Array3, ArrayView2, ArrayView3, Axis, aview1, s};

use super::inputs::InputShape;
use crate::base::Result;
use crate::base::state::{check_shape, stored_fields};

pub struct Kernel {
    /// Columns x inputs.
    pub weights: Array2<f32>,
}
stored_fields!(Kernel, notes = [], parts = [weights]);

/// For each channel and region, the region and where its edges to all later regions lie.
fn rows(shape: InputShape) -> impl Iterator<Item = (usize, std::ops::Range<usize>)> {
    let regions = (0..shape.region_count).cycle().take(shape.channel_count * shape.region_count);
    regions.scan(0, move |end, region| {
        let start = *end;
        *end += shape.region_count - region - 1;
        Some((region, start..*end))
    })
}

impl Kernel {
    /// Fails unless a kernel from a file is for these inputs and columns.
    pub fn check(&self, shape: InputShape, columns: usize) -> Result<()> {
        check_shape("kernel", &self.weights, &[columns, shape.input_count()])
    }

    pub fn shares(&self, shape: InputShape, inputs: ArrayView2<f32>) -> Array3<f32> {
        let mut shares = Array3::zeros((inputs.nrows(), shape.region_count, self.weights.nrows()));
        let mut parts = Array1::zeros(shape.input_count());
        let mut of_edges = vec![0.0; shape.region_count];
        for (own, mut own_shares) in inputs.outer_iter().zip(shares.outer_iter_mut()) {
            for (weights, column) in self.weights.outer_iter().zip(own_shares.columns_mut()) {
                ndarray::azip!((part in &mut parts, &x in own, &w in weights) *part = x * w);
                let parts = parts.as_slice().expect("a new array");
                of_edges.fill(0.0);
                for (region, row) in rows(shape) {
                    of_edges[region] += aview1(&parts[row.clone()]).sum();
                    for (later, part) in of_edges[region + 1..].iter_mut().zip(&parts[row]) {
                        *later += part;
                    }
                }
                let both = of_edges.iter().zip(&parts[shape.edge_inputs()..]);
                for (share, (edges, uniqueness)) in column.into_iter().zip(both) {
                    *share = 0.5 * edges + uniqueness;
                }
            }
        }
        shares
    }

    /// What `shares` become when one region's inputs are at the training mean.
    pub fn shares_without(
        &self,
        region: usize,
        shape: InputShape,
        inputs: ArrayView2<f32>,
        shares: &Array3<f32>,
    ) -> Array3<f32> {
        let mut without = shares.clone();
        without.index_axis_mut(Axis(1), region).fill(0.0);
        for other in 0..shape.region_count {
            for input in shape.between(region, other) {
                for (column, &weight) in self.weights.column(input).iter().enumerate() {
                    let mut of_other = without.slice_mut(s![.., other, column]);
                    of_other.scaled_add(-0.5 * weight, &inputs.column(input));
                }
            }
        }
        without
    }

    /// For each input, its value times the gradient by it, summed over people. `gradients` are
    /// those by the shares.
    pub fn input_parts(
        &self,
        shape: InputShape,
        inputs: ArrayView2<f32>,
        gradients: ArrayView3<f32>,
    ) -> Array1<f64> {
        let mut parts = Array1::zeros(shape.input_count());
        for (weights, by_person) in self.weights.outer_iter().zip(gradients.axis_iter(Axis(2))) {
            let mut sums = vec![0.0; shape.input_count()];
            for (own, by_region) in inputs.outer_iter().zip(by_person.outer_iter()) {
                let own = own.to_slice().expect("row-major");
                let by_region = by_region.to_vec();
                for (region, row) in rows(shape) {
                    let ends = own[row.clone()].iter().zip(&by_region[region + 1..]);
                    for (sum, (x, by_later)) in sums[row].iter_mut().zip(ends) {
                        *sum += 0.5 * x * (by_region[region] + by_later);
                    }
                }
                for (input, gradient) in (shape.edge_inputs()..).zip(by_region) {
                    sums[input] += own[input] * gradient;
                }
            }
            parts += &(&weights * &aview1(&sums)).mapv(f64::from);
        }
        parts
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::base::Key;
    use crate::cohort::edges;

    proptest! {
        #![proptest_config(crate::base::property_cases(20))]
        #[test]
        fn shares_and_parts_account_for_the_whole_sum(
            seed: u64,
            region_count in 2_usize..12,
            channel_count in 1_usize..3,
        ) {
            let shape = InputShape { region_count, channel_count };
            let mut normal = Key(seed).normals();
            let columns = shape.input_count();
            let mut random =
                |rows| Array2::from_shape_simple_fn((rows, columns), || normal() as f32);
            let kernel = Kernel { weights: random(3) };
            let mut inputs = random(4);
            let close = |a: f32, b: f32| (a - b).abs() < 1e-3 * (1.0 + b.abs());

            let shares = kernel.shares(shape, inputs.view());
            let sums = inputs.dot(&kernel.weights.t());
            prop_assert!(shares.sum_axis(Axis(1)).iter().zip(&sums).all(|(&a, &b)| close(a, b)));
            let parts = kernel.input_parts(shape, inputs.view(), shares.view());
            prop_assert!(close(parts.sum() as f32, shares.pow2().sum()));

            let without = kernel.shares_without(1, shape, inputs.view(), &shares);
            let own_edges = (0..region_count).filter_map(|to| edges::index(region_count, 1, to));
            let own = own_edges.flat_map(|edge| shape.of_edge(edge));
            for input in own.chain([shape.of_uniqueness(1)]) {
                inputs.column_mut(input).fill(0.0);
            }
            let expected = kernel.shares(shape, inputs.view());
            prop_assert!(without.iter().zip(&expected).all(|(&a, &b)| close(a, b)));
        }
    }
}
