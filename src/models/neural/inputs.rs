//! A network's tables: blocks cut from each person's matrices, then any tables of its own.

use std::sync::Arc;

use ndarray::{Array1, Array2, ArrayView1, ArrayViewMut1, Zip};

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
    /// The number of rows, padding included.
    pub height: usize,
    pub columns: Vec<usize>,
}

impl Block {
    /// The regions that are this person's rows.
    pub fn rows_of(&self, person: usize) -> &[usize] {
        &self.rows[person.min(self.rows.len() - 1)]
    }

    /// The cells that one channel fills.
    fn cells(&self) -> usize {
        self.height * self.columns.len()
    }

    /// Regions x columns: the edge in each cell, and one past the last edge on the diagonal.
    /// Where everyone has the same rows, only those are filled.
    fn edge_numbers(&self, regions: usize) -> Array2<u32> {
        let diagonal = edges::count(regions);
        let rows = if self.rows.len() == 1 { self.rows[0].clone() } else { (0..regions).collect() };
        let mut numbers = Array2::zeros((regions, self.columns.len()));
        for row in rows {
            for (number, &column) in numbers.row_mut(row).iter_mut().zip(&self.columns) {
                *number = edges::index(regions, row, column).unwrap_or(diagonal) as u32;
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

/// One kind of connectivity, which the network sees as `(x - centre) * scale`.
struct Channel {
    features: Arc<Features>,
    centre: Array1<f32>,
    scale: Array1<f32>,
}

impl Channel {
    fn new(features: Arc<Features>, edges: usize, standardise: bool) -> Self {
        if standardise {
            Self {
                centre: features.state.mean.clone(),
                scale: reciprocal(&features.state.spread),
                features,
            }
        } else {
            Self { centre: Array1::zeros(edges), scale: Array1::ones(edges), features }
        }
    }

    /// Writes a person's edges as the network sees them; `kept` is as in `Tables::cut`.
    fn write_scaled(&self, values: ArrayView1<f32>, kept: Option<f32>, out: ArrayViewMut1<f32>) {
        let cells = Zip::from(out).and(values).and(&self.centre).and(&self.scale);
        match kept {
            None => cells.for_each(|out, x, centre, scale| *out = (x - centre) * scale),
            Some(kept) => {
                cells.and(&self.features.state.mean).for_each(|out, x, centre, scale, mean| {
                    *out = ((x - mean) * kept + mean - centre) * scale;
                })
            }
        }
    }
}

/// A layout, filled with the values of some people.
pub struct Tables {
    pub layout: Layout,
    channels: Vec<Channel>,
    /// Each block's `Block::edge_numbers`.
    edge_numbers: Vec<Array2<u32>>,
    regions: usize,
    /// For each block, people x cells.
    blocks: Vec<Array2<f32>>,
}

impl Tables {
    /// `standardise` z-scores each edge by the training people's mean and spread.
    pub fn new(
        layout: Layout,
        channels: Vec<Arc<Features>>,
        regions: usize,
        standardise: bool,
    ) -> Result<Self> {
        let cells: usize = layout.blocks.iter().map(Block::cells).sum();
        let matrices = channels.len() * channels[0].values.nrows();
        let bytes = size_of::<f32>() as f64 * cells as f64 * matrices as f64;
        memory::require(bytes, "This model's input")?;
        let channels = channels
            .into_iter()
            .map(|features| Channel::new(features, edges::count(regions), standardise))
            .collect();
        let edge_numbers = layout.blocks.iter().map(|block| block.edge_numbers(regions)).collect();
        let mut tables = Self { layout, channels, edge_numbers, regions, blocks: Vec::new() };
        tables.blocks = tables.cut(None);
        Ok(tables)
    }

    pub fn people(&self) -> usize {
        self.channels[0].features.values.nrows()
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

    /// All tables in the order that the network reads them: the blocks, then the extras.
    pub fn views(&self) -> Vec<Table<'_>> {
        self.views_with(&self.blocks)
    }

    /// `views` with other blocks, such as those from `cut`.
    pub fn views_with<'a>(&'a self, blocks: &'a [Array2<f32>]) -> Vec<Table<'a>> {
        blocks.iter().chain(&self.layout.extras).map(|table| table.view()).collect()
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

    /// The blocks, with the distance from the training mean multiplied by `kept` if given.
    pub fn cut(&self, kept: Option<f32>) -> Vec<Array2<f32>> {
        let zeros =
            |block: &Block| Array2::zeros((self.people(), block.cells() * self.channels.len()));
        let mut blocks: Vec<_> = self.layout.blocks.iter().map(zeros).collect();
        // The entry after the last edge stays zero, for the diagonal.
        let mut scaled = vec![0.0; edges::count(self.regions) + 1];
        for (number, channel) in self.channels.iter().enumerate() {
            for (person, values) in channel.features.values.rows().into_iter().enumerate() {
                channel.write_scaled(
                    values,
                    kept,
                    ndarray::aview_mut1(&mut scaled[..values.len()]),
                );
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
    pub fn attribute(&self, gradients: &[Array2<f32>]) -> Array1<f64> {
        let count = edges::count(self.regions);
        let mut totals = Array1::zeros(count);
        let mut slopes = vec![0.0; count + 1];
        for (number, channel) in self.channels.iter().enumerate() {
            for (person, values) in channel.features.values.rows().into_iter().enumerate() {
                slopes.fill(0.0);
                self.visit_rows(person, number, |block, start, edges| {
                    let cells = gradients[block].row(person).to_slice().expect("row-major");
                    for (gradient, &edge) in cells[start..].iter().zip(edges) {
                        slopes[edge as usize] += gradient;
                    }
                });
                Zip::from(&mut totals)
                    .and(&slopes[..count])
                    .and(values)
                    .and(&channel.features.state.mean)
                    .and(&channel.scale)
                    .for_each(|total, slope, x, mean, scale| {
                        *total += f64::from(slope * (x - mean) * scale);
                    });
            }
        }
        totals
    }
}
