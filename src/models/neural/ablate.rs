//! Scores with each region in turn set to the training mean.
//!
//! The first layer is linear, so it is computed once and then corrected for the region's row and
//! column. Time thus grows with the square of the regions, not their cube.
//!
//! The network reads a person's connectivity as one *block* of `height` rows, one for each region
//! that it uses, of `length` entries or *cells*. The layer turns each row into `width` values.

use ndarray::{Array2, Array3, ArrayView3, Axis, s};

use super::feed::{Rows, Sizes};
use super::inputs::Block;
use super::loaded::Loaded;
use super::network::Wiring;
use super::output::Output;
use super::weights::EnsembleWeights;
use crate::base::state::damaged;
use crate::base::{Result, Run};
use crate::models::Ablation;

/// Each region costs a pass, so only the first members are used.
pub const MOST_MEMBERS: usize = 2;

/// The final scores with all regions, and without each. `layer` names the first layer's weights.
pub fn ablate(
    loaded: &Loaded,
    ensemble: &EnsembleWeights,
    output: &Output,
    layer: &str,
    run: &Run,
) -> Result<Ablation> {
    let tables = &loaded.tables;
    let people = tables.person_count();
    let whole_wiring = loaded.wiring();
    let block = &tables.layout.blocks[0];
    let region_count = block.columns.len();
    let length = whole_wiring.sizes.row_length(0);
    let by_row = |cells: Array2<f32>| {
        cells.into_shape_with_order((people, block.height, length)).expect("row-major")
    };
    let mean = tables.blocks_part_way_from_mean(0.0).swap_remove(0);
    let deviations = by_row(&tables.views()[0] - &mean);
    let mean = by_row(mean);

    let first_layers = ensemble.weights.get(layer).ok_or_else(|| damaged(layer))?;
    let width = first_layers.len_of(Axis(first_layers.ndim() - 1));
    let sizes = Sizes { rows: Rows::Projected { width }, ..whole_wiring.sizes };
    let later_layers = Wiring { sizes, ..whole_wiring }.scoring_plan()?;
    let mut members = ensemble.members(later_layers.parameters())?;
    members.truncate(MOST_MEMBERS);

    // One for each region, and a last one with no region taken out.
    let mut totals = vec![Array2::zeros((people, loaded.output_count)); region_count + 1];
    for (member, weights) in members.iter().zip(first_layers.outer_iter()) {
        // A layer that all rows share has no axis for them.
        let weights = weights.broadcast((block.height, length, width));
        let first =
            FirstLayer::new(block, &mean, &deviations, weights.ok_or_else(|| damaged(layer))?);
        run.map_owned(&mut totals, |region, total| {
            let values =
                if region < region_count { first.without(region) } else { first.whole.clone() };
            let table = values.into_shape_with_order((people, block.height * width));
            let blocks = [table.expect("row-major")];
            let scores = member.scores(&later_layers, &tables.layout.tables(&blocks));
            total.scaled_add(1.0 / members.len() as f64, &scores?);
            Ok(())
        })?;
    }
    let mut without: Vec<_> = totals.into_iter().map(|scores| output.apply(scores)).collect();
    let whole = without.pop().expect("one more than the regions");
    Ok(Ablation { whole, without })
}

/// One member's first layer, at work on everyone.
struct FirstLayer<'a> {
    block: &'a Block,
    /// People x height x length: each cell's distance from the training mean.
    deviations: &'a Array3<f32>,
    /// Height x length x width.
    weights: ArrayView3<'a, f32>,
    /// People x height x width: the layer's output for the training mean, and for the true input.
    at_mean: Array3<f32>,
    whole: Array3<f32>,
}

impl<'a> FirstLayer<'a> {
    fn new(
        block: &'a Block,
        mean: &Array3<f32>,
        deviations: &'a Array3<f32>,
        weights: ArrayView3<'a, f32>,
    ) -> Self {
        let at_mean = project(mean, weights);
        let whole = project(deviations, weights) + &at_mean;
        Self { block, deviations, weights, at_mean, whole }
    }

    /// The layer's output with one region's column and row at the training mean.
    fn without(&self, region: usize) -> Array3<f32> {
        let (_, length, width) = self.weights.dim();
        let mut values = self.whole.clone();
        // The region has one column in each channel.
        for column in (region..length).step_by(self.block.columns.len()) {
            let column_weights = self.weights.slice(s![.., column, ..]).to_owned();
            let weights_by_row =
                column_weights.as_slice().expect("row-major").chunks(width).cycle();
            let rows = values.as_slice_mut().expect("row-major").chunks_mut(width);
            let deviations = self.deviations.slice(s![.., .., column]);
            for ((row, row_weights), deviation) in rows.zip(weights_by_row).zip(deviations) {
                for (value, weight) in row.iter_mut().zip(row_weights) {
                    *value -= deviation * weight;
                }
            }
        }
        for person in 0..values.len_of(Axis(0)) {
            if let Some(row) = self.block.rows_of(person).iter().position(|&other| other == region)
            {
                let place = s![person, row, ..];
                values.slice_mut(place).assign(&self.at_mean.slice(place));
            }
        }
        values
    }
}

/// People x height x length, times height x length x width.
fn project(inputs: &Array3<f32>, weights: ArrayView3<f32>) -> Array3<f32> {
    let (people, height, _) = inputs.dim();
    let mut values = Array3::zeros((people, height, weights.len_of(Axis(2))));
    for (row, row_weights) in weights.outer_iter().enumerate() {
        values.slice_mut(s![.., row, ..]).assign(&inputs.slice(s![.., row, ..]).dot(&row_weights));
    }
    values
}
