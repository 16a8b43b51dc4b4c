//! Translates instructions into dispatches of the kernels, and uploads what all fits share.
//!
//! A [`Call`] holds one dispatch's arguments; each kernel's file in `shaders/` says what it keeps
//! in `sizes`, `integers` and `floats`. A fit is one training of the model, and its arena the flat
//! array of all its values.

use std::sync::Arc;

use bytemuck::{Zeroable, cast_slice};

use super::adapter::Gpu;
use super::shaders::{Call, GROUPS_ACROSS, Kernel, NONE, SLOT, THREADS, TILE};
use crate::base::Result;
use crate::engine::op::{Function, Instruction, Op, Sparse};
use crate::engine::random::dropout_threshold;
use crate::engine::training::{Table, Training};
use crate::engine::view::{RANK, View};

/// A longer sum is better shared among threads, and would pass lavapipe's limit on loops.
const LONGEST_TILED_SUM: usize = 32_768;
/// With a shorter sum or side, a tile would be mostly empty.
const SHORTEST_TILED_SUM: usize = 4;
const SHORTEST_TILED_SIDE: usize = TILE / 3;
/// A reduction is shared among threads so that each has about this many terms.
const TERMS_PER_THREAD: usize = 16;
/// Each fit's arena starts on a multiple of 256 bytes.
const ARENA_ALIGNMENT: usize = 64;
/// The shared buffer that is bound for kernels that read none.
const PLACEHOLDER: usize = 0;

/// Where things lie in a fit's arena, which is the program's and then these, in this order.
#[derive(Clone, Copy)]
pub struct Layout {
    moments: usize,
    /// The rows to train on.
    pub rows: usize,
    /// Those rows in this epoch's order.
    order: usize,
    pub targets: usize,
    target_width: usize,
    pub length: usize,
}

impl Layout {
    pub fn new(training: &Training, person_count: usize, target_width: usize) -> Self {
        let moments = training.program.arena_length;
        let rows = moments + 2 * training.program.padded_weight_count;
        let order = rows + training.row_count;
        let targets = order + training.row_count;
        let length = (targets + person_count * target_width).next_multiple_of(ARENA_ALIGNMENT);
        Self { moments, rows, order, targets, target_width, length }
    }
}

pub struct Dispatch {
    pub kernel: Kernel,
    /// Where its [`Call`] lies in the buffer of calls, in bytes.
    pub call_offset: u32,
    pub groups_x: u32,
    pub groups_z: u32,
    /// Which shared buffer it reads.
    pub shared: usize,
}

/// As many rows of a table as one binding can hold.
#[derive(Clone, Copy)]
struct Piece {
    shared: usize,
    first_row: usize,
    row_count: usize,
}

struct SharedMatrix {
    matrix: Arc<Sparse>,
    shared: usize,
}

pub struct Translator<'a, 't> {
    gpu: &'a Gpu,
    training: &'a Training<'t>,
    layout: Layout,
    /// The pieces of each table.
    tables: Vec<Vec<Piece>>,
    matrices: Vec<SharedMatrix>,
    /// Those of the routine in hand.
    dispatches: Vec<Dispatch>,
    pub calls: Vec<Call>,
    pub shared: Vec<wgpu::BindGroup>,
    /// The most iterations that one thread of any dispatch makes.
    pub longest_loop: usize,
}

/// Shaders count in 32 bits.
fn to_u32s(values: [usize; 4]) -> [u32; 4] {
    values.map(|value| value as u32)
}

impl<'a, 't> Translator<'a, 't> {
    /// Uploads the tables.
    pub fn new(gpu: &'a Gpu, training: &'a Training<'t>, layout: Layout) -> Result<Self> {
        let mut translator = Self {
            gpu,
            training,
            layout,
            tables: Vec::new(),
            matrices: Vec::new(),
            dispatches: Vec::new(),
            calls: Vec::new(),
            shared: Vec::new(),
            longest_loop: 0,
        };
        let placeholder = translator.share(&[0; 4])?;
        assert_eq!(placeholder, PLACEHOLDER);
        for table in training.tables {
            translator.share_table(table)?;
        }
        Ok(translator)
    }

    /// The dispatches that put the fit's rows into an epoch's order.
    pub fn shuffle(&mut self) -> Vec<Dispatch> {
        let offsets = to_u32s([self.layout.rows, 0, 0, self.layout.order]);
        let call = Call { offsets, ..Call::zeroed() };
        self.add(Kernel::Shuffle, call, self.training.row_count, PLACEHOLDER);
        std::mem::take(&mut self.dispatches)
    }

    /// The dispatches of one training step: the instructions, and then the optimiser's update.
    pub fn step(&mut self, instructions: &[Instruction]) -> Result<Vec<Dispatch>> {
        for instruction in instructions {
            self.translate(instruction)?;
        }
        self.add_update();
        Ok(std::mem::take(&mut self.dispatches))
    }

    /// Uploads a buffer that all fits read, and returns its number.
    fn share(&mut self, bytes: &[u8]) -> Result<usize> {
        let gpu = self.gpu;
        let buffer = gpu.upload(bytes)?;
        self.shared.push(gpu.bind(&gpu.shaders.shared_layout, [buffer.as_entire_binding()]));
        gpu.check()?;
        Ok(self.shared.len() - 1)
    }

    fn share_table(&mut self, table: &Table) -> Result<()> {
        let width = table.ncols();
        let values = table.to_slice().expect("tables are row-major");
        let height = (self.gpu.largest_binding() as usize / (size_of::<f32>() * width)).max(1);
        let mut pieces = Vec::new();
        for (number, piece) in values.chunks(height * width).enumerate() {
            let shared = self.share(cast_slice(piece))?;
            pieces.push(Piece {
                shared,
                first_row: number * height,
                row_count: piece.len() / width,
            });
        }
        self.tables.push(pieces);
        Ok(())
    }

    /// The number of a matrix's shared buffer, which is uploaded when first asked for.
    fn share_matrix(&mut self, matrix: &Arc<Sparse>) -> Result<usize> {
        if let Some(known) = self.matrices.iter().find(|known| Arc::ptr_eq(&known.matrix, matrix)) {
            return Ok(known.shared);
        }
        let words = [&matrix.starts, &matrix.columns, cast_slice(&matrix.values)].concat();
        let shared = self.share(cast_slice(&words))?;
        self.matrices.push(SharedMatrix { matrix: Arc::clone(matrix), shared });
        Ok(shared)
    }

    /// Adds a dispatch with one thread for each of `count` items.
    fn add(&mut self, kernel: Kernel, call: Call, count: usize, shared: usize) {
        let call = Call { count: count as u32, ..call };
        self.add_groups(kernel, call, count.div_ceil(THREADS), shared);
    }

    /// Adds a dispatch of so many workgroups.
    fn add_groups(&mut self, kernel: Kernel, call: Call, group_count: usize, shared: usize) {
        self.dispatches.push(Dispatch {
            kernel,
            call_offset: (self.calls.len() * SLOT) as u32,
            groups_x: group_count.min(GROUPS_ACROSS) as u32,
            groups_z: group_count.div_ceil(GROUPS_ACROSS) as u32,
            shared,
        });
        self.calls.push(Call { arena_length: self.layout.length as u32, ..call });
    }

    fn translate(&mut self, instruction: &Instruction) -> Result<()> {
        let Instruction { op, inputs, out, .. } = instruction;
        let call = basic_call(instruction);
        match op {
            &Op::Map { function, factor, slope } => {
                self.add_map(function, out, Call { floats: [factor, slope, 0.0, 0.0], ..call });
            }
            &Op::Product { slope } => {
                let bias = inputs.get(2).map_or(NONE, |bias| bias.offset as u32);
                let factor = 1.0;
                let call = Call { floats: [factor, slope, 0.0, 0.0], bias, ..call };
                self.add_product(&inputs[0], &inputs[1], out, call);
            }
            Op::Rows { table } => self.add_rows(*table, out, call),
            Op::Take => {
                let [_, _, pick_count, width] = out.shape;
                let sizes = to_u32s([1, inputs[0].shape[2], pick_count, width]);
                self.add(Kernel::Take, Call { sizes, ..call }, out.size(), PLACEHOLDER);
            }
            Op::Spread => {
                let [_, count, height, width] = out.shape;
                let pick_count = inputs[0].shape[2];
                self.longest_loop = self.longest_loop.max(height + pick_count);
                let sizes = to_u32s([1, height, pick_count, width]);
                self.add(Kernel::Spread, Call { sizes, ..call }, count * width, PLACEHOLDER);
            }
            Op::Sparse(matrix) => self.add_sparse(matrix, out, call)?,
            &Op::Dropout { stream, rate } => {
                let integers = [stream, dropout_threshold(rate), 0, 0];
                let floats = [1.0 / (1.0 - rate); 4];
                self.add(
                    Kernel::Dropout,
                    Call { integers, floats, ..call },
                    out.size(),
                    PLACEHOLDER,
                );
            }
        }
        Ok(())
    }

    fn add_map(&mut self, function: Function, out: &View, call: Call) {
        let kept = out.distinct_shape();
        let reduced: [usize; RANK] = std::array::from_fn(|axis| out.shape[axis] / kept[axis]);
        let output_count = out.distinct_count();
        let term_count = out.size() / output_count;
        // The threads that share one output.
        let team_size = (term_count / TERMS_PER_THREAD).max(1).next_power_of_two().min(THREADS);
        let only_axis = (0..RANK).find(|&axis| reduced[axis] == term_count);
        self.longest_loop = self.longest_loop.max(term_count / team_size);
        let call = Call {
            sizes: to_u32s(kept),
            reduced: to_u32s(reduced),
            integers: [
                function as u32,
                team_size as u32,
                only_axis.map_or(NONE, |axis| axis as u32),
                0,
            ],
            count: output_count as u32,
            ..call
        };
        self.add_groups(Kernel::Map, call, output_count.div_ceil(THREADS / team_size), PLACEHOLDER);
    }

    fn add_product(&mut self, a: &View, b: &View, out: &View, call: Call) {
        let [_, count, m, n] = out.shape;
        let k = a.shape[3];
        if m.min(n) >= SHORTEST_TILED_SIDE && (SHORTEST_TILED_SUM..=LONGEST_TILED_SUM).contains(&k)
        {
            let call = Call { reduced: to_u32s([1, 1, 1, k]), ..call };
            let tile_count = count * m.div_ceil(TILE) * n.div_ceil(TILE);
            self.add_groups(Kernel::Product, call, tile_count, PLACEHOLDER);
            return;
        }
        // Without tiles, it is a map over the axes (batch, m, n, k) that sums along the last.
        let [_, a_batch, a_row, a_column] = a.strides;
        let [_, b_batch, b_row, b_column] = b.strides;
        let [_, out_batch, out_row, out_column] = out.strides;
        let a_strides = [a_batch, a_row, 0, a_column];
        let b_strides = [b_batch, 0, b_column, b_row];
        let out_strides = [out_batch, out_row, out_column, 0];
        let strides = [a_strides, b_strides, [0; 4], out_strides].map(to_u32s);
        let out = View { shape: [count, m, n, k], strides: out_strides, ..*out };
        self.add_map(Function::Mul, &out, Call { strides, ..call });
    }

    fn add_rows(&mut self, table: Option<usize>, out: &View, call: Call) {
        const FROM_TABLE: usize = 0;
        const FROM_TARGETS: usize = 1;
        let Layout { order, targets, target_width, .. } = self.layout;
        let width = table.map_or(target_width, |table| self.training.tables[table].ncols());
        let offsets = to_u32s([order, targets, 0, out.offset]);
        let call = Call { offsets, sizes: to_u32s([1, 1, 1, width]), ..call };
        let Some(table) = table else {
            let integers = to_u32s([FROM_TARGETS, 0, 0, 0]);
            self.add(Kernel::Rows, Call { integers, ..call }, out.size(), PLACEHOLDER);
            return;
        };
        for Piece { shared, first_row, row_count } in self.tables[table].clone() {
            let integers = to_u32s([FROM_TABLE, first_row, row_count, 0]);
            self.add(Kernel::Rows, Call { integers, ..call }, out.size(), shared);
        }
    }

    fn add_sparse(&mut self, matrix: &Arc<Sparse>, out: &View, call: Call) -> Result<()> {
        let shared = self.share_matrix(matrix)?;
        for row in 0..matrix.size() {
            self.longest_loop = self.longest_loop.max(matrix.entries(row).len());
        }
        let columns_start = matrix.starts.len();
        let values_start = columns_start + matrix.columns.len();
        let integers = to_u32s([columns_start, values_start, 0, 0]);
        self.add(Kernel::Sparse, Call { integers, ..call }, out.size(), shared);
        Ok(())
    }

    fn add_update(&mut self) {
        let Training { program, optimiser, .. } = self.training;
        let gradients = program.padded_weight_count;
        let first_moments = self.layout.moments;
        let second_moments = first_moments + program.padded_weight_count;
        let weights = 0;
        let is_sgd = optimiser.momentum.is_some();
        let call = Call {
            offsets: to_u32s([gradients, first_moments, second_moments, weights]),
            floats: [
                optimiser.rate,
                optimiser.weight_decay,
                optimiser.momentum.unwrap_or(0.0),
                0.0,
            ],
            integers: [is_sgd.into(), 0, 0, 0],
            ..Call::zeroed()
        };
        self.add(Kernel::Update, call, program.weight_count, PLACEHOLDER);
    }
}

/// The part of a call that every operation fills in alike.
fn basic_call(instruction: &Instruction) -> Call {
    let Instruction { inputs, out, accumulate, .. } = instruction;
    // A kernel may load an input that its function ignores, so a missing one repeats a real view.
    let input = |number: usize| inputs.get(number).or(inputs.first()).unwrap_or(out);
    let views = [input(0), input(1), input(2), out];
    Call {
        offsets: to_u32s(views.map(|view| view.offset)),
        strides: views.map(|view| to_u32s(view.strides)),
        sizes: to_u32s(out.shape),
        accumulate: (*accumulate).into(),
        bias: NONE,
        ..Call::zeroed()
    }
}
