//! A network's tables: blocks cut from each person's matrices, then any tables of its own.

use std::sync::Arc;

use ndarray::{Array1, Array2};

use super::Sizes;
use crate::base::linalg::reciprocal;
use crate::base::{Result, memory};
use crate::cohort::edges;
use crate::engine::Table;
use crate::features::Features;

/// Rows x (channels x columns) of a person's matrices.
pub struct Block {
    /// One list for everyone, or one for each person; a short list is padded with zeros.
    pub rows: Vec<Vec<usize>>,
    pub height: usize,
    pub columns: Vec<usize>,
}

impl Block {
    pub fn rows_of(&self, person: usize) -> &[usize] {
        &self.rows[person.min(self.rows.len() - 1)]
    }
}

#[derive(Default)]
pub struct Layout {
    pub blocks: Vec<Block>,
    pub extras: Vec<Array2<f32>>,
}

pub struct Tables {
    pub layout: Layout,
    channels: Vec<Arc<Features>>,
    /// Each channel's centre and scale, so that a value is `(x - centre) * scale`.
    scaling: Vec<[Array1<f32>; 2]>,
    /// For each block and region, the edge in each column; past the last edge on the diagonal.
    edge_numbers: Vec<Array2<u32>>,
    regions: usize,
    blocks: Vec<Array2<f32>>,
}

impl Tables {
    pub fn new(
        layout: Layout,
        channels: Vec<Arc<Features>>,
        regions: usize,
        standardise: bool,
    ) -> Result<Self> {
        let count = edges::count(regions);
        let cells: usize =
            layout.blocks.iter().map(|block| block.height * block.columns.len()).sum();
        memory::require(
            4.0 * cells as f64 * (channels.len() * channels[0].values.nrows()) as f64,
            "This model's input",
        )?;
        let scaling = channels.iter().map(|own| match standardise {
            true => [own.mean.clone(), reciprocal(&own.spread)],
            false => [Array1::zeros(count), Array1::ones(count)],
        });
        let numbers = |block: &Block| {
            let mut numbers = Array2::zeros((regions, block.columns.len()));
            for row in
                if block.rows.len() == 1 { block.rows[0].clone() } else { (0..regions).collect() }
            {
                let own = block
                    .columns
                    .iter()
                    .map(|&column| edges::index(regions, row, column).unwrap_or(count) as u32);
                numbers.row_mut(row).iter_mut().zip(own).for_each(|(to, edge)| *to = edge);
            }
            numbers
        };
        let (scaling, edge_numbers) =
            (scaling.collect(), layout.blocks.iter().map(numbers).collect());
        let mut tables =
            Self { layout, channels, scaling, edge_numbers, regions, blocks: Vec::new() };
        tables.blocks = tables.cut(None);
        Ok(tables)
    }

    pub fn people(&self) -> usize {
        self.channels[0].values.nrows()
    }

    pub fn sizes(&self, outputs: usize) -> Sizes<'_> {
        Sizes {
            regions: self.regions,
            channels: self.channels.len(),
            outputs,
            layout: &self.layout,
            projected: false,
        }
    }

    pub fn views(&self) -> Vec<Table<'_>> {
        self.views_with(&self.blocks)
    }

    pub fn views_with<'a>(&'a self, blocks: &'a [Array2<f32>]) -> Vec<Table<'a>> {
        blocks.iter().chain(&self.layout.extras).map(|table| table.view()).collect()
    }

    /// Calls `visit(block, start, edges)` for each run of one person's cells in one channel.
    fn runs(&self, person: usize, channel: usize, mut visit: impl FnMut(usize, usize, &[u32])) {
        for (number, (block, edges)) in
            self.layout.blocks.iter().zip(&self.edge_numbers).enumerate()
        {
            for (at, &row) in block.rows_of(person).iter().enumerate() {
                let start = (at * self.channels.len() + channel) * block.columns.len();
                visit(number, start, edges.row(row).to_slice().expect("row-major"));
            }
        }
    }

    /// The blocks, with the distance from the training mean multiplied by `kept` if given.
    pub fn cut(&self, kept: Option<f32>) -> Vec<Array2<f32>> {
        let width = |block: &Block| block.height * self.channels.len() * block.columns.len();
        let mut blocks: Vec<_> = self
            .layout
            .blocks
            .iter()
            .map(|block| Array2::zeros((self.people(), width(block))))
            .collect();
        let mut scaled = vec![0.0; edges::count(self.regions) + 1];
        for (channel, (own, [centre, scale])) in self.channels.iter().zip(&self.scaling).enumerate()
        {
            for (person, values) in own.values.rows().into_iter().enumerate() {
                let out = ndarray::aview_mut1(&mut scaled[..values.len()]);
                match kept {
                    None => {
                        ndarray::azip!((out in out, x in values, centre in centre, scale in scale) *out = (x - centre) * scale)
                    }
                    Some(kept) => {
                        ndarray::azip!((out in out, x in values, mean in &own.mean, centre in centre, scale in scale) *out = ((x - mean) * kept + mean - centre) * scale)
                    }
                }
                self.runs(person, channel, |block, start, edges| {
                    let row = blocks[block].row_mut(person).into_slice().expect("row-major");
                    row[start..]
                        .iter_mut()
                        .zip(edges)
                        .for_each(|(cell, &edge)| *cell = scaled[edge as usize]);
                });
            }
        }
        blocks
    }

    /// For each edge, the sum over people and channels of its gradient times its distance from the mean.
    pub fn attribute(&self, gradients: &[Array2<f32>]) -> Array1<f64> {
        let count = edges::count(self.regions);
        let (mut total, mut slopes) = (Array1::zeros(count), vec![0.0; count + 1]);
        for (channel, (own, [_, scale])) in self.channels.iter().zip(&self.scaling).enumerate() {
            for (person, values) in own.values.rows().into_iter().enumerate() {
                slopes.fill(0.0);
                self.runs(person, channel, |block, start, edges| {
                    let row = gradients[block].row(person).to_slice().expect("row-major");
                    row[start..]
                        .iter()
                        .zip(edges)
                        .for_each(|(gradient, &edge)| slopes[edge as usize] += gradient);
                });
                ndarray::azip!((total in &mut total, slope in &slopes[..count], x in values, mean in &own.mean, scale in scale) *total += f64::from(slope * (x - mean) * scale));
            }
        }
        total
    }
}
