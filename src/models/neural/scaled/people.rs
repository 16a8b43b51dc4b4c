//! Some people's inputs, and the way between their shares of a kernel and a network's blocks.
//!
//! Shares are people x regions x columns, and a block is people x (its rows x columns).

use std::sync::Arc;

use ndarray::{Array1, Array2, Array3, s};

use crate::base::{Result, Run};
use crate::features::People;
use crate::models::label_columns;
use crate::models::neural::feed::{Rows, Sizes};
use crate::models::neural::inputs::{Block, Layout};
use crate::models::neural::loaded::LabelFree;
use crate::models::neural::network::{Architecture, Network, Wiring};
use crate::models::scales::{self, InputShape, Kernel};

pub struct ScaledPeople<'a> {
    network: Box<dyn Network + 'a>,
    pub layout: Layout,
    pub shape: InputShape,
    /// People x inputs, and the factors that standardised them.
    pub inputs: Arc<Array2<f32>>,
    pub input_scale: Array1<f32>,
    output_count: usize,
}

impl<'a> ScaledPeople<'a> {
    /// Without an `input_scale`, these are the training people and give it themselves.
    pub fn new<A: Architecture>(
        (architecture, cache): (&'a A, Option<&'a A::Cache>),
        state: &LabelFree<A::State>,
        input_scale: Option<&Array1<f32>>,
        people: &People,
        output_count: usize,
        run: &Run,
    ) -> Result<Self> {
        let network = state.network(architecture, people.cohort.regions(), cache)?;
        let layout = network.layout(&people.cohort, run)?;
        let specs = scales::specs(&architecture.deep_options().features)?;
        let kinds = people.features(&specs, &state.features, run)?;
        let shape = InputShape::of(&kinds);
        let of_own = || scales::input_scale(&kinds) * seen_inputs(&layout, shape);
        let input_scale = input_scale.map_or_else(of_own, Array1::clone);
        let inputs = scales::standardised(&kinds, &input_scale)?.into();
        Ok(Self { network, layout, shape, inputs, input_scale, output_count })
    }

    pub fn wiring(&self) -> Wiring<'_> {
        let sizes = Sizes {
            output_count: self.output_count,
            layout: &self.layout,
            rows: Rows::Shares { columns: label_columns(self.output_count) },
        };
        Wiring { network: &*self.network, sizes, person_count: self.inputs.nrows() }
    }

    pub fn shares(&self, kernel: &Kernel) -> Array3<f32> {
        kernel.shares(self.shape, self.inputs.view())
    }

    pub fn blocks(&self, shares: &Array3<f32>) -> Vec<Array2<f32>> {
        let (person_count, _, columns) = shares.dim();
        let filled = |block: &Block| {
            Array2::from_shape_fn((person_count, block.height * columns), |(person, cell)| {
                let region = block.rows_of(person).get(cell / columns);
                region.map_or(0.0, |&region| shares[[person, region, cell % columns]])
            })
        };
        self.layout.blocks.iter().map(filled).collect()
    }

    /// From gradients by the blocks to those by the shares.
    pub fn by_shares(&self, by_blocks: &[Array2<f32>]) -> Array3<f32> {
        let columns = label_columns(self.output_count);
        let mut sums = Array3::zeros((self.inputs.nrows(), self.shape.region_count, columns));
        for (block, gradients) in self.layout.blocks.iter().zip(by_blocks) {
            for (person, own) in gradients.outer_iter().enumerate() {
                for (&region, of_row) in block.rows_of(person).iter().zip(own.exact_chunks(columns))
                {
                    sums.slice_mut(s![person, region, ..]).scaled_add(1.0, &of_row);
                }
            }
        }
        sums
    }
}

/// 1 for each input that some block holds, and 0 for the others, which must not shape a kernel.
fn seen_inputs(layout: &Layout, shape: InputShape) -> Array1<f32> {
    let mut seen = Array1::zeros(shape.input_count());
    for block in &layout.blocks {
        for region in block.possible_rows(shape.region_count) {
            for input in block.columns.iter().flat_map(|&column| shape.between(region, column)) {
                seen[input] = 1.0;
            }
            // Uniqueness is a matter of the whole row.
            if block.columns.len() == shape.region_count {
                seen[shape.of_uniqueness(region)] = 1.0;
            }
        }
    }
    seen
}
