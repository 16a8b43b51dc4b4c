//! A network's tables: blocks cut from each person's matrices, then any tables of its own.
//!
//! A *table* is an input of the graph, with one row for each person. A *block* is some rows and
//! columns of a connectivity matrix, and its entries are *cells*; an edge may fill several cells,
//! or none. A *channel* is one measure of connectivity.

use std::sync::Arc;

use ndarray::{Array1, Array2, ArrayView1, ArrayViewMut1, Zip};

use super::feed::{Rows, Sizes};
use crate::base::linalg::reciprocal;
use crate::base::{Result, memory};
use crate::cohort::edges;
use crate::engine::Table;
use crate::features::Features;

/// Which regions' rows and columns a block takes. Its shape is rows x (channels x columns).
pub struct Block {
    /// One list for everyone, or one for each person; a short list is padded with zeros.
    pub rows: Vec<Vec<usize>>,
    /// The number of rows, padding included.
    pub height: usize,
    pub columns: Vec<usize>,
}

impl Block {
    /// The regions that are this person's rows.
    pub fn rows_of(&self, person: usize) -> &[usize] {
        &self.rows[person.min(self.rows.len() - 1)]
    }

    /// The regions that may be anyone's rows.
    pub fn possible_rows(&self, region_count: usize) -> Vec<usize> {
        if self.rows.len() == 1 { self.rows[0].clone() } else { (0..region_count).collect() }
    }

    fn cells_per_channel(&self) -> usize {
        self.height * self.columns.len()
    }

    /// Regions x columns: the edge in each cell, and one past the last edge on the diagonal.
    /// Where everyone has the same rows, only those are filled.
    fn edge_numbers(&self, region_count: usize) -> Array2<u32> {
        let diagonal = edges::count(region_count);
        let mut numbers = Array2::zeros((region_count, self.columns.len()));
        for row in self.possible_rows(region_count) {
            for (number, &column) in numbers.row_mut(row).iter_mut().zip(&self.columns) {
                *number = edges::index(region_count, row, column).unwrap_or(diagonal) as u32;
            }
        }
        numbers
    }
}

/// What a network reads of each person.
#[derive(Default)]
pub struct Layout {
    pub blocks: Vec<Block>,
    /// The network's own tables, with a row for each person.
    pub extras: Vec<Array2<f32>>,
}

impl Layout {
    /// These blocks and then the extras, in the order in which the network reads them.
    pub fn tables<'a>(
        &'a self,
        blocks: impl IntoIterator<Item = &'a Array2<f32>>,
    ) -> Vec<Table<'a>> {
        blocks.into_iter().chain(&self.extras).map(|table| table.view()).collect()
    }
}

/// One kind of connectivity, which the network sees as `(x - centre) * scale`.
struct Channel {
    features: Arc<Features>,
    centre: Array1<f32>,
    scale: Array1<f32>,
}

impl Channel {
    fn new(features: Arc<Features>, edge_count: usize, standardise: bool) -> Self {
        if standardise {
            Self {
                centre: features.state.mean.clone(),
                scale: reciprocal(&features.state.spread),
                features,
            }
        } else {
            Self { centre: Array1::zeros(edge_count), scale: Array1::ones(edge_count), features }
        }
    }

    /// Writes a person's edges as the network sees them.
    fn write_scaled(&self, values: ArrayView1<f32>, out: ArrayViewMut1<f32>) {
        let edges = Zip::from(out).and(values).and(&self.centre).and(&self.scale);
        edges.for_each(|scaled, x, centre, scale| *scaled = (x - centre) * scale);
    }

    /// The same for the point that is `share` of the way from the training mean to the person.
    fn write_part_way(&self, share: f32, values: ArrayView1<f32>, out: ArrayViewMut1<f32>) {
        let edges = Zip::from(out).and(values).and(&self.centre).and(&self.scale);
        edges.and(&self.features.state.mean).for_each(|scaled, x, centre, scale, mean| {
            let point = (x - mean) * share + mean;
            *scaled = (point - centre) * scale;
        });
    }
}

/// A layout, filled with the values of some people.
pub struct Tables {
    pub layout: Layout,
    channels: Vec<Channel>,
    /// Each block's `Block::edge_numbers`.
    edge_numbers: Vec<Array2<u32>>,
    region_count: usize,
    /// For each block, people x cells.
    blocks: Vec<Array2<f32>>,
}

impl Tables {
    /// `standardise` z-scores each edge by the training people's mean and spread.
    pub fn new(
        layout: Layout,
        channels: Vec<Arc<Features>>,
        region_count: usize,
        standardise: bool,
    ) -> Result<Self> {
        let cell_count: usize = layout.blocks.iter().map(Block::cells_per_channel).sum();
        let matrix_count = channels.len() * channels[0].values.nrows();
        let bytes = size_of::<f32>() as f64 * cell_count as f64 * matrix_count as f64;
        memory::require(bytes, "This model's input")?;
        let channels = channels
            .into_iter()
            .map(|features| Channel::new(features, edges::count(region_count), standardise))
            .collect();
        let edge_numbers =
            layout.blocks.iter().map(|block| block.edge_numbers(region_count)).collect();
        let mut tables = Self { layout, channels, edge_numbers, region_count, blocks: Vec::new() };
        tables.blocks = tables.filled_blocks(Channel::write_scaled);
        Ok(tables)
    }

    pub fn person_count(&self) -> usize {
        self.channels[0].features.values.nrows()
    }

    pub fn edge_count(&self) -> usize {
        edges::count(self.region_count)
    }

    pub fn sizes(&self, output_count: usize) -> Sizes<'_> {
        Sizes {
            output_count,
            layout: &self.layout,
            rows: Rows::Cells { channel_count: self.channels.len() },
        }
    }

    /// All tables in the order that the network reads them: the blocks, then the extras.
    pub fn views(&self) -> Vec<Table<'_>> {
        self.layout.tables(&self.blocks)
    }

    /// Calls `visit(block, start, edges)` for each row of one person's blocks in one channel:
    /// the cells from `start` on hold these edges.
    fn visit_rows(
        &self,
        person: usize,
        channel: usize,
        mut visit: impl FnMut(usize, usize, &[u32]),
    ) {
        for (number, block) in self.layout.blocks.iter().enumerate() {
            let edges = &self.edge_numbers[number];
            for (row, &region) in block.rows_of(person).iter().enumerate() {
                let start = (row * self.channels.len() + channel) * block.columns.len();
                visit(number, start, edges.row(region).to_slice().expect("row-major"));
            }
        }
    }

    /// The blocks if each person were only `share` of the way from the training mean to where they
    /// are: 0 puts everyone at the mean.
    pub fn blocks_part_way_from_mean(&self, share: f32) -> Vec<Array2<f32>> {
        self.filled_blocks(|channel, values, out| channel.write_part_way(share, values, out))
    }

    /// People x cells for each block, filled with what `write_edges` makes of each person's edges.
    fn filled_blocks(
        &self,
        write_edges: impl Fn(&Channel, ArrayView1<f32>, ArrayViewMut1<f32>),
    ) -> Vec<Array2<f32>> {
        let zeros = |block: &Block| {
            Array2::zeros((self.person_count(), block.cells_per_channel() * self.channels.len()))
        };
        let mut blocks: Vec<_> = self.layout.blocks.iter().map(zeros).collect();
        // The entry after the last edge stays zero, for the diagonal.
        let mut scaled = vec![0.0; self.edge_count() + 1];
        for (number, channel) in self.channels.iter().enumerate() {
            for (person, values) in channel.features.values.rows().into_iter().enumerate() {
                write_edges(channel, values, ndarray::aview_mut1(&mut scaled[..values.len()]));
                self.visit_rows(person, number, |block, start, edges| {
                    let cells = blocks[block].row_mut(person).into_slice().expect("row-major");
                    for (cell, &edge) in cells[start..].iter_mut().zip(edges) {
                        *cell = scaled[edge as usize];
                    }
                });
            }
        }
        blocks
    }

    /// For each edge, the sum over people and channels of `gradient (x - mean) scale`. The
    /// gradients are by the blocks' cells, and an edge takes those of all cells that hold it.
    pub fn distance_times_gradient(&self, gradients: &[Array2<f32>]) -> Array1<f64> {
        let count = self.edge_count();
        let mut totals = Array1::zeros(count);
        let mut edge_gradients = vec![0.0; count + 1];
        for (number, channel) in self.channels.iter().enumerate() {
            for (person, values) in channel.features.values.rows().into_iter().enumerate() {
                edge_gradients.fill(0.0);
                self.visit_rows(person, number, |block, start, edges| {
                    let cells = gradients[block].row(person).to_slice().expect("row-major");
                    for (gradient, &edge) in cells[start..].iter().zip(edges) {
                        edge_gradients[edge as usize] += gradient;
                    }
                });
                Zip::from(&mut totals)
                    .and(&edge_gradients[..count])
                    .and(values)
                    .and(&channel.features.state.mean)
                    .and(&channel.scale)
                    .for_each(|total, gradient, x, mean, scale| {
                        *total += f64::from(gradient * (x - mean) * scale);
                    });
            }
        }
        totals
    }
}
