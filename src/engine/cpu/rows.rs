//! Kernels that move whole rows, the sparse product, and dropout.

use pulp::{Arch, Simd, WithSimd};

use super::lanes::Lanes;
use crate::base::Key;
use crate::engine::op::{Instruction, Op, Sparse};
use crate::engine::random;
use crate::engine::training::Table;

/// What changes from one step to the next.
pub struct Batch<'a, 't> {
    pub tables: &'a [Table<'t>],
    pub targets: Option<Table<'t>>,
    pub rows: &'a [u32],
    /// With the step, keys dropout.
    pub key: Key,
    pub step: u32,
}

impl<'t> Batch<'_, 't> {
    /// A shared table, or with `None` the fit's targets.
    pub fn table(&self, number: Option<usize>) -> Table<'t> {
        match number {
            Some(number) => self.tables[number],
            None => self.targets.expect("only training reads targets"),
        }
    }
}

/// Runs an instruction that is neither a map nor a product. All its views are dense.
pub fn run(
    arch: Arch,
    instruction: &Instruction,
    batch: &Batch,
    arena: &mut [f32],
    scratch: &mut Vec<f32>,
) {
    let Instruction { op, inputs, out: out_view, accumulate } = instruction;
    // Each input lies wholly before or after the output.
    let (before, rest) = arena.split_at_mut(out_view.offset);
    let (out, after) = rest.split_at_mut(out_view.size());
    let input = |number: usize| match inputs[number].offset.checked_sub(out_view.end()) {
        Some(start) => &after[start..][..inputs[number].size()],
        None => &before[inputs[number].offset..inputs[number].end()],
    };
    match op {
        Op::Rows { table } => copy_rows(batch.table(*table), batch.rows, out),
        Op::Take | Op::Spread => {
            let [_, count, _, width] = out_view.shape;
            let taking = matches!(op, Op::Take);
            if !taking && !accumulate {
                out.fill(0.0);
            }
            arch.dispatch(MoveRows {
                source: input(0),
                picks: input(1),
                out,
                count,
                width,
                taking,
            });
        }
        Op::Sparse(matrix) => arch.dispatch(SparseProduct { matrix, rows: input(0), out, scratch }),
        &Op::Dropout { stream, rate } => {
            dropout(arch, random::seed(batch.key, batch.step, stream), rate, out);
        }
        Op::Map { .. } | Op::Product { .. } => unreachable!("these have kernels of their own"),
    }
}

fn copy_rows(table: Table, rows: &[u32], out: &mut [f32]) {
    let width = table.ncols();
    let values = table.to_slice().expect("tables are row-major");
    assert_eq!(out.len(), width * rows.len());
    for (out_row, &row) in out.chunks_exact_mut(width).zip(rows) {
        out_row.copy_from_slice(&values[row as usize * width..][..width]);
    }
}

/// Fills `out` with dropout's multipliers.
fn dropout(arch: Arch, seed: u32, rate: f32, out: &mut [f32]) {
    let threshold = random::dropout_threshold(rate);
    let scale = 1.0 / (1.0 - rate);
    arch.dispatch(
        #[inline(always)]
        move || {
            for (position, value) in out.iter_mut().enumerate() {
                *value = if random::draw(seed, position as u32) < threshold { 0.0 } else { scale };
            }
        },
    );
}

/// [`Op::Take`] or [`Op::Spread`], on `count` matrices with rows of `width` values.
struct MoveRows<'a> {
    source: &'a [f32],
    picks: &'a [f32],
    out: &'a mut [f32],
    count: usize,
    width: usize,
    /// Whether the picks name the rows to copy from, and not those to add to.
    taking: bool,
}

impl WithSimd for MoveRows<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Self { source, picks, out, count, width, taking } = self;
        let outs = out.chunks_exact_mut(out.len() / count);
        let sources = source.chunks_exact(source.len() / count);
        let pick_lists = picks.chunks_exact(picks.len() / count);
        for ((to, from), pick_list) in outs.zip(sources).zip(pick_lists) {
            for (slot, &pick) in pick_list.iter().enumerate() {
                let slot_start = slot * width;
                let pick_start = pick as usize * width;
                if taking {
                    to[slot_start..][..width].copy_from_slice(&from[pick_start..][..width]);
                } else {
                    add_row(simd, &mut to[pick_start..][..width], &from[slot_start..][..width]);
                }
            }
        }
    }
}

#[inline(always)]
fn add_row<S: Simd>(simd: S, sums: &mut [f32], row: &[f32]) {
    let (sum_vectors, sum_rest) = S::as_mut_simd_f32s(sums);
    let (row_vectors, row_rest) = S::as_simd_f32s(row);
    for (sum, values) in sum_vectors.iter_mut().zip(row_vectors) {
        *sum = simd.add_f32s(*sum, *values);
    }
    for (sum, value) in sum_rest.iter_mut().zip(row_rest) {
        *sum += value;
    }
}

struct SparseProduct<'a> {
    matrix: &'a Sparse,
    rows: &'a [f32],
    out: &'a mut [f32],
    scratch: &'a mut Vec<f32>,
}

impl WithSimd for SparseProduct<'_> {
    type Output = ();

    /// Each input row takes one lane, so that an entry of the matrix costs one vector operation.
    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Self { matrix, rows, out, scratch } = self;
        let size = matrix.size();
        let lanes = Lanes::<S>::COUNT;
        scratch.resize(scratch.len().max((size + 1) * lanes), 0.0);
        let aligned = scratch.as_ptr().align_offset(size_of::<f32>() * lanes).min(lanes);
        let transposed = &mut scratch[aligned..][..size * lanes];
        for (block, out_block) in rows.chunks(size * lanes).zip(out.chunks_mut(size * lanes)) {
            for (lane, row) in block.chunks_exact(size).enumerate() {
                for (vector, value) in transposed.chunks_exact_mut(lanes).zip(row) {
                    vector[lane] = *value;
                }
            }
            let (vectors, _) = S::as_simd_f32s(transposed);
            let height = block.len() / size;
            for matrix_row in 0..size {
                let totals = sparse_dot(simd, matrix, matrix_row, vectors).to_array();
                for lane in 0..height {
                    out_block[lane * size + matrix_row] = totals[lane];
                }
            }
        }
    }
}

/// The sum of `value * vectors[column]` over the entries of one row of the matrix.
#[inline(always)]
fn sparse_dot<S: Simd>(simd: S, matrix: &Sparse, row: usize, vectors: &[S::f32s]) -> Lanes<S> {
    assert!(vectors.len() >= matrix.size());
    let entries = matrix.entries(row);
    let (column_groups, _) = matrix.columns[entries.clone()].as_chunks::<{ Sparse::GROUP }>();
    let (value_groups, _) = matrix.values[entries].as_chunks::<{ Sparse::GROUP }>();
    let mut sums = [Lanes::splat(simd, 0.0); Sparse::GROUP];
    for (columns, values) in column_groups.iter().zip(value_groups) {
        for entry in 0..Sparse::GROUP {
            // SAFETY: `Sparse::from_rows` admits only columns below the size, and there are at
            // least so many vectors.
            let vector =
                Lanes::new(simd, unsafe { *vectors.get_unchecked(columns[entry] as usize) });
            sums[entry] = vector.mul_add(vector.constant(values[entry]), sums[entry]);
        }
    }
    (sums[0] + sums[1]) + (sums[2] + sums[3])
}
