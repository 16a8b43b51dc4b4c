//! The sizes that a graph is built for, and where it finds its blocks.
//!
//! A *block* has a row for each of some regions. Blocks are a graph's first tables. All fits share
//! them, unless a label shaped them.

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

    /// Each block as batch x height x row length. One is read only when it is asked for.
    pub fn blocks<'g>(&self, graph: &'g Graph) -> impl Iterator<Item = Tensor<'g>> {
        let numbered = self.layout.blocks.iter().enumerate();
        numbered.map(|(number, block)| graph.rows(number, &[block.height, self.row_length(number)]))
    }
}
