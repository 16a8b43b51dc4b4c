//! Translates instructions into calls of the kernel's routines.
//!
//! Each routine's file in `shaders/` says what it keeps in `sizes`, `integers` and `floats`.

use std::sync::Arc;

use super::kernel::{Call, LANES, Routine, to_u32s};
use super::layout::{Contents, Layout, Place, value_count};
use super::tables::{Piece, SharedTables};
use super::tiling::{Effort, ITEM_COST, LOAD_COST, Teams, Tiles};
use crate::engine::op::{Function, Instruction, Op, Sparse};
use crate::engine::optimiser::Optimiser;
use crate::engine::program;
use crate::engine::random::dropout_threshold;
use crate::engine::view::{RANK, View};

/// Six rounds of hashing for each try. Threads in lockstep wait for the longest walk, of ten or so.
const SHUFFLE_COST: usize = 2000;

/// A call, with what is needed to give it a dispatch.
pub struct Work {
    pub call: Call,
    pub effort: Effort,
    /// The buffer of shared tables that it reads.
    pub buffer: Option<usize>,
}

impl Work {
    fn new(routine: Routine, call: Call, count: usize, effort: Effort) -> Self {
        let rounds = effort.rounds as u32;
        let call = Call { routine: routine as u32, count: count as u32, rounds, ..call };
        Self { call, effort, buffer: None }
    }

    /// With a thread for each of `count` items.
    fn of_items(routine: Routine, call: Call, count: usize, item_cost: usize) -> Self {
        Self::new(routine, call, count, Effort::of_items(count, item_cost))
    }

    /// With a thread for each four values of a row.
    fn of_rows(routine: Routine, call: Call, out: &View) -> Self {
        let width = call.sizes[RANK - 1] as usize;
        let row_count = out.size() / width;
        Self::of_items(routine, call, row_count * width.div_ceil(LANES), ITEM_COST)
    }
}

/// A call on the three inputs and the output at these places.
fn call_at(places: [Place; 4]) -> Call {
    Call {
        offsets: to_u32s(places.map(|place| place.offset)),
        fit_strides: to_u32s(places.map(|place| place.fit_stride)),
        ..Call::default()
    }
}

/// From the strides of each view to those along each axis.
fn by_axis(strides: [[usize; RANK]; 4]) -> [[u32; 4]; RANK] {
    std::array::from_fn(|axis| to_u32s(strides.map(|of_view| of_view[axis])))
}

/// Puts each fit's rows into an epoch's order.
pub fn shuffle(layout: &Layout) -> Work {
    let call = call_at([layout.rows, layout.rows, layout.rows, layout.order]);
    Work::of_items(Routine::Shuffle, call, layout.rows.fit_stride, SHUFFLE_COST)
}

/// The optimiser's step. Its two moments are the layout's extra values.
pub fn update(layout: &Layout, optimiser: Optimiser) -> Work {
    let count = layout.program.padded_weight_count;
    let Optimiser { rate, weight_decay, momentum } = optimiser;
    let call = Call {
        floats: [rate, weight_decay, momentum.unwrap_or(0.0), 0.0],
        integers: [momentum.is_some().into(), 0, 0, 0],
        ..call_at([layout.gradients, layout.extra, layout.extra.plus(count), layout.weights])
    };
    Work::of_items(Routine::Update, call, count / LANES, ITEM_COST + 2 * LOAD_COST)
}

/// Copies so many values.
pub fn copy(from: Place, to: Place, count: usize) -> Work {
    let View { shape, strides, .. } = View::dense(0, &[count]);
    let places = [from, from, from, to];
    let call = Call { strides: by_axis([strides; 4]), floats: [1.0; 4], ..call_at(places) };
    map(Function::Copy, call, Teams::new(shape, shape))
}

pub struct Translator<'a> {
    pub layout: &'a Layout<'a>,
    pub tables: &'a SharedTables,
    /// The rows that batches are cut from.
    pub order: Place,
    /// Any fit, for the shapes of its tables.
    pub example: &'a Contents<'a>,
}

impl Translator<'_> {
    pub fn translate(&self, routine: &program::Routine) -> impl Iterator<Item = Work> {
        routine.instructions.iter().flat_map(|instruction| self.translate_one(instruction))
    }

    fn translate_one(&self, instruction: &Instruction) -> Vec<Work> {
        let Instruction { op, inputs, out, accumulate } = instruction;
        // A routine may load an input that it ignores, so a missing one repeats a real view.
        let input = |number: usize| inputs.get(number).or(inputs.first()).unwrap_or(out);
        let views = [input(0), input(1), input(2), out];
        let call = Call {
            strides: by_axis(views.map(|view| view.strides)),
            sizes: to_u32s(out.shape),
            accumulate: (*accumulate).into(),
            ..call_at(views.map(|view| self.layout.locate(view.offset)))
        };
        let [_, count, height, width] = out.shape;
        let work = match *op {
            Op::Map { function, factor, slope } => {
                let call = Call { floats: [factor, slope, 0.0, 0.0], ..call };
                map(function, call, Teams::new(out.shape, out.distinct_shape()))
            }
            Op::Product { slope } => {
                let has_bias = inputs.get(2).is_some().into();
                let call = Call { floats: [1.0, slope, 0.0, 0.0], has_bias, ..call };
                product(call, &inputs[0], &inputs[1], out)
            }
            Op::Rows { table } => return self.rows(table, out),
            Op::Take => {
                let sizes = to_u32s([1, inputs[0].shape[2], height, width]);
                Work::of_rows(Routine::Take, Call { sizes, ..call }, out)
            }
            Op::Spread => {
                let pick_count = inputs[0].shape[2];
                let call = Call { sizes: to_u32s([1, height, pick_count, width]), ..call };
                let item_cost = ITEM_COST + LOAD_COST * (height + pick_count);
                Work::of_items(Routine::Spread, call, count * width, item_cost)
            }
            Op::Sparse(ref matrix) => self.sparse(matrix, call, out),
            Op::Dropout { stream, rate } => {
                let integers = [stream, dropout_threshold(rate), 0, 0];
                let call = Call { integers, floats: [1.0 / (1.0 - rate); 4], ..call };
                Work::of_items(Routine::Dropout, call, out.size(), ITEM_COST)
            }
        };
        vec![work]
    }

    fn rows(&self, table: Option<usize>, out: &View) -> Vec<Work> {
        let Contents { targets, own_tables, .. } = self.example;
        let from = |source: Place, width: usize| Call {
            sizes: to_u32s([1, 1, 1, width]),
            ..call_at([self.order, source, source, self.layout.locate(out.offset)])
        };
        let Some(table) = table else {
            let call = from(self.layout.targets, targets.ncols());
            return vec![Work::of_rows(Routine::Targets, call, out)];
        };
        if let Some(own) = own_tables.get(table) {
            let among_own = Place { offset: value_count(&own_tables[..table]), fit_stride: 0 };
            return vec![Work::of_rows(Routine::OwnRows, from(among_own, own.ncols()), out)];
        }
        let from_piece = |&Piece { address, first_row, row_count, width }| {
            let integers = to_u32s([address.offset, first_row, row_count, 0]);
            let call = Call { integers, ..from(self.order, width) };
            Work { buffer: Some(address.buffer), ..Work::of_rows(Routine::Rows, call, out) }
        };
        self.tables.pieces[table - own_tables.len()].iter().map(from_piece).collect()
    }

    fn sparse(&self, matrix: &Arc<Sparse>, call: Call, out: &View) -> Work {
        let address = self.tables.matrix(matrix).expect("the program's matrices are uploaded");
        let columns = address.offset + matrix.starts.len();
        let values = columns + matrix.columns.len();
        let call = Call { integers: to_u32s([address.offset, columns, values, 0]), ..call };
        let longest_row = (0..matrix.size()).map(|row| matrix.entries(row).len()).max();
        let item_cost = ITEM_COST + LOAD_COST * longest_row.unwrap_or(0);
        let work = Work::of_items(Routine::Sparse, call, out.size(), item_cost);
        Work { buffer: Some(address.buffer), ..work }
    }
}

fn map(function: Function, call: Call, teams: Teams) -> Work {
    let call = Call {
        formula: function as u32,
        strides: teams.order.map(|axis| call.strides[axis]),
        sizes: to_u32s(teams.sizes),
        reduced: to_u32s(teams.reduced),
        integers: [teams.team_size.ilog2(), teams.first_length as u32, 0, 0],
        ..call
    };
    Work::new(Routine::Map, call, teams.sizes.iter().product(), teams.effort)
}

/// In tiles, or if that costs less, as a map over (batch, m, n, k) that sums along the last axis.
fn product(call: Call, a: &View, b: &View, out: &View) -> Work {
    let [_, count, m, n] = out.shape;
    let k = a.shape[3];
    let Tiles { down, across, depth, effort } = Tiles::new([count, m, n, k]);
    let teams = Teams::new([count, m, n, k], [count, m, n, 1]);
    if effort.burden() < teams.effort.burden() {
        let integers = [down.ilog2(), across.ilog2(), depth.ilog2(), 0];
        let call = Call { reduced: to_u32s([1, 1, 1, k]), integers, ..call };
        return Work::new(Routine::Product, call, effort.rounds, effort);
    }
    let [_, a_batch, a_row, a_column] = a.strides;
    let [_, b_batch, b_row, b_column] = b.strides;
    let [_, out_batch, out_row, out_column] = out.strides;
    let strides = by_axis([
        [a_batch, a_row, 0, a_column],
        [b_batch, 0, b_column, b_row],
        [0, 0, 1, 0],
        [out_batch, out_row, out_column, 0],
    ]);
    map(Function::Mul, Call { strides, ..call }, teams)
}
