//! Scores with each region in turn set to the training mean.
//!
//! The first layer is linear, so it is computed once and then corrected for the region's row and
//! column. Time thus grows with the square of the regions, not their cube.

use ndarray::{Array2, Array3, ArrayView3, Axis, s};

use super::{Loaded, Sizes, as_scores, restore_members};
use crate::base::{Result, Run, State};
use crate::engine::Inference;

/// Each region costs a pass, so only the first members are used.
const MEMBERS: usize = 2;

/// People x rows x length, times rows x length x width.
fn project(inputs: &Array3<f32>, weights: ArrayView3<f32>) -> Array3<f32> {
    let mut out = Array3::zeros((inputs.dim().0, inputs.dim().1, weights.dim().2));
    for (row, weights) in weights.outer_iter().enumerate() {
        out.slice_mut(s![.., row, ..]).assign(&inputs.slice(s![.., row, ..]).dot(&weights));
    }
    out
}

/// The scores without each region, and last with all of them. `layer` names the first layer's weights.
pub fn ablate(loaded: &Loaded, state: &State, layer: &str, run: &Run) -> Result<Vec<Array2<f64>>> {
    let (tables, people) = (&loaded.tables, loaded.tables.people());
    let sizes = Sizes { projected: true, ..tables.sizes(loaded.outputs) };
    let (block, regions) = (&tables.layout.blocks[0], sizes.regions);
    let (height, length) = (block.height, sizes.channels * regions);
    let typical = tables.cut(Some(0.0)).swap_remove(0);
    let [distance, typical] = [&tables.views()[0] - &typical, typical]
        .map(|cells| cells.into_shape_with_order((people, height, length)).expect("row-major"));
    let rest =
        Inference::new(people, |graph| graph.output(loaded.network.forward(graph, sizes).scores))?;
    let (members, stored) = (restore_members(&rest, state)?, state.part("weights"));
    let first = stored.arrays.get(layer).ok_or_else(|| State::damaged(layer))?;
    let mut totals = vec![Array2::zeros((people, loaded.outputs)); regions + 1];
    for ((weights, control), first) in members.iter().zip(first.outer_iter()).take(MEMBERS) {
        let width = first.len_of(Axis(first.ndim() - 1));
        let first =
            first.broadcast((height, length, width)).ok_or_else(|| State::damaged(layer))?;
        let at_mean = project(&typical, first);
        let whole = project(&distance, first) + &at_mean;
        run.consume(&mut totals, |region, total| {
            let mut projected = whole.clone();
            for column in (region..length).step_by(regions).filter(|_| region < regions) {
                let weights = first.slice(s![.., column, ..]).to_owned();
                let weights = weights.as_slice().expect("row-major").chunks(width).cycle();
                let rows = projected.as_slice_mut().expect("row-major").chunks_mut(width);
                for ((row, weights), gone) in
                    rows.zip(weights).zip(distance.slice(s![.., .., column]))
                {
                    row.iter_mut().zip(weights).for_each(|(sum, weight)| *sum -= gone * weight);
                }
            }
            for person in 0..people {
                if let Some(row) = block.rows_of(person).iter().position(|&own| own == region) {
                    let place = s![person, row, ..];
                    projected.slice_mut(place).assign(&at_mean.slice(place));
                }
            }
            let table =
                [projected.into_shape_with_order((people, height * width)).expect("row-major")];
            let scores = as_scores(rest.run(&tables.views_with(&table), None, weights, *control));
            total.scaled_add(1.0 / members.len().min(MEMBERS) as f64, &scores);
            Ok(())
        })?;
    }
    Ok(totals)
}
