//! Kernels that move whole rows, the sparse product, and dropout.

use pulp::{Arch, Simd, WithSimd};

use super::Batch;
use super::lanes::Lanes;
use crate::engine::op::{Instruction, Op, Sparse};
use crate::engine::random;

pub fn run(
    arch: Arch,
    instruction: &Instruction,
    batch: &Batch,
    arena: &mut [f32],
    scratch: &mut Vec<f32>,
) {
    let Instruction { op, inputs, out: place, accumulate } = instruction;
    let (before, rest) = arena.split_at_mut(place.offset);
    let (out, after) = rest.split_at_mut(place.size());
    let input = |number: usize| match inputs[number].offset.checked_sub(place.end()) {
        Some(start) => &after[start..][..inputs[number].size()],
        None => &before[inputs[number].offset..inputs[number].end()],
    };
    match op {
        Op::Rows { table } => {
            let table = table.map(|table| batch.tables[table]).or(batch.targets).expect("a table");
            let (width, values) = (table.ncols(), table.to_slice().expect("tables are row-major"));
            assert_eq!(out.len(), width * batch.rows.len());
            for (out, &row) in out.chunks_exact_mut(width).zip(batch.rows) {
                out.copy_from_slice(&values[row as usize * width..][..width]);
            }
        }
        Op::Take | Op::Spread => {
            let [_, count, _, width] = place.shape;
            let (source, picks, taking) = (input(0), input(1), matches!(op, Op::Take));
            if !taking && !accumulate {
                out.fill(0.0);
            }
            arch.dispatch(MoveRows { source, picks, out, count, width, taking });
        }
        Op::Sparse(matrix) => arch.dispatch(SparseProduct { matrix, rows: input(0), out, scratch }),
        &Op::Dropout { stream, rate } => {
            let seed = random::seed(batch.key, batch.step, stream);
            let (threshold, kept) = (random::dropout_threshold(rate), 1.0 / (1.0 - rate));
            arch.dispatch(
                #[inline(always)]
                move || {
                    for (at, value) in out.iter_mut().enumerate() {
                        *value = if random::draw(seed, at as u32) < threshold { 0.0 } else { kept };
                    }
                },
            );
        }
        Op::Map { .. } | Op::Product { .. } => unreachable!("these have kernels of their own"),
    }
}

struct MoveRows<'a> {
    source: &'a [f32],
    picks: &'a [f32],
    out: &'a mut [f32],
    count: usize,
    width: usize,
    taking: bool,
}

impl WithSimd for MoveRows<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Self { source, picks, out, count, width, taking } = self;
        let outs = out.chunks_exact_mut(out.len() / count);
        let sources = source.chunks_exact(source.len() / count);
        for ((out, source), picks) in outs.zip(sources).zip(picks.chunks_exact(picks.len() / count))
        {
            for (slot, &pick) in picks.iter().enumerate() {
                let (from, to) = if taking { (pick as usize, slot) } else { (slot, pick as usize) };
                let (from, to) =
                    (&source[from * width..][..width], &mut out[to * width..][..width]);
                if taking {
                    to.copy_from_slice(from);
                    continue;
                }
                let ((from, from_rest), (to, to_rest)) =
                    (S::as_simd_f32s(from), S::as_mut_simd_f32s(to));
                for (to, from) in to.iter_mut().zip(from) {
                    *to = simd.add_f32s(*to, *from);
                }
                to_rest.iter_mut().zip(from_rest).for_each(|(to, from)| *to += from);
            }
        }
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
        let (size, lanes) = (matrix.starts.len() - 1, Lanes::<S>::COUNT);
        scratch.resize(scratch.len().max((size + 1) * lanes), 0.0);
        let aligned = scratch.as_ptr().align_offset(4 * lanes).min(lanes);
        let across = &mut scratch[aligned..][..size * lanes];
        for (rows, out) in rows.chunks(size * lanes).zip(out.chunks_mut(size * lanes)) {
            for (lane, row) in rows.chunks_exact(size).enumerate() {
                across.chunks_exact_mut(lanes).zip(row).for_each(|(to, value)| to[lane] = *value);
            }
            let (vectors, height) = (S::as_simd_f32s(across).0, rows.len() / size);
            for (at, bounds) in matrix.starts.windows(2).enumerate() {
                let entries = bounds[0] as usize..bounds[1] as usize;
                let (columns, values) = (&matrix.columns[entries.clone()], &matrix.values[entries]);
                let mut sums = [Lanes::splat(simd, 0.0); Sparse::GROUP];
                for (columns, values) in columns
                    .as_chunks::<{ Sparse::GROUP }>()
                    .0
                    .iter()
                    .zip(values.as_chunks::<{ Sparse::GROUP }>().0)
                {
                    for n in 0..Sparse::GROUP {
                        let neighbour = Lanes::new(simd, vectors[columns[n] as usize]);
                        sums[n] = neighbour.mul_add(neighbour.constant(values[n]), sums[n]);
                    }
                }
                let total = ((sums[0] + sums[1]) + (sums[2] + sums[3])).to_array();
                (0..height).for_each(|lane| out[lane * size + at] = total[lane]);
            }
        }
    }
}
