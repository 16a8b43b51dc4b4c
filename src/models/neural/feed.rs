//! The sizes that a graph is built for, and where it finds its blocks.
//!
//! A *block* has a row for each of some regions. Blocks are the first of the tables that all fits
//! share, unless a label shaped them: then each fit has its own, beside its targets.

use super::inputs::Layout;
use crate::engine::{Graph, Tensor};

/// What a row of a block holds.
#[derive(Clone, Copy, PartialEq)]
pub enum Rows {
    /// The region's connectivity with the block's columns, in each of so many channels.
    Cells { channel_count: usize },
    /// That, after the layer which [`super::Network::ablated_layer`] names.
    Projected { width: usize },
    /// The region's shares of a kernel with so many columns.
    Shares { columns: usize },
}

#[derive(Clone, Copy)]
pub struct Sizes<'a> {
    /// The number of classes, or 1 for a continuous target.
    pub output_count: usize,
    pub layout: &'a Layout,
    pub rows: Rows,
    /// Whether the blocks follow the targets, in place of being tables.
    pub own_blocks: bool,
}

impl Sizes<'_> {
    pub fn row_length(&self, block: usize) -> usize {
        match self.rows {
            Rows::Cells { channel_count } => {
                channel_count * self.layout.blocks[block].columns.len()
            }
            Rows::Projected { width } => width,
            Rows::Shares { columns } => columns,
        }
    }

    /// Where a block starts among a fit's own values; after the last block, their number.
    fn start_of(&self, block: usize) -> usize {
        let size = |earlier: usize| self.layout.blocks[earlier].height * self.row_length(earlier);
        self.output_count + (0..block).map(size).sum::<usize>()
    }

    /// The batch's own values, if they hold more than its targets.
    fn own_values<'g>(&self, graph: &'g Graph) -> Option<Tensor<'g>> {
        self.own_blocks.then(|| graph.targets(self.start_of(self.layout.blocks.len())))
    }

    /// Batch x outputs.
    pub fn targets<'g>(&self, graph: &'g Graph) -> Tensor<'g> {
        match self.own_values(graph) {
            Some(own) => own.slice(1, 0..self.output_count),
            None => graph.targets(self.output_count),
        }
    }

    /// Each block as batch x height x row length. One is read only when it is asked for.
    pub fn blocks<'g>(&self, graph: &'g Graph) -> impl Iterator<Item = Tensor<'g>> {
        let own = self.own_values(graph);
        self.layout.blocks.iter().enumerate().map(move |(number, block)| {
            let row_length = self.row_length(number);
            let Some(own) = own else { return graph.rows(number, &[block.height, row_length]) };
            let cells = own.slice(1, self.start_of(number)..self.start_of(number + 1));
            cells.reshape(&[graph.batch, block.height, row_length])
        })
    }
}
