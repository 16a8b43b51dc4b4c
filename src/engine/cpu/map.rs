//! The element-wise kernel, with broadcasting and reduction: its plan, and its walk over rows.

use std::mem::MaybeUninit;

use pulp::{Arch, Simd, WithSimd};

use super::lanes::{Lanes, MOST_LANES};
use super::map_row::{Row, Source, neutral};
use crate::engine::op::{Function, Instruction, Op};
use crate::engine::view::{RANK, View, merge_axes};

/// Strided input is gathered in pieces of this length.
const PIECE: usize = 256;

/// For each input, space for a piece and one more vector.
type Gathered = [[MaybeUninit<f32>; PIECE + MOST_LANES]; 3];

/// The last axis of every view is the one that is vectorised.
pub struct Map {
    function: Function,
    factor: f32,
    slope: f32,
    /// Those beyond the function's arity are never read.
    inputs: [View; 3],
    out: View,
    accumulate: bool,
}

impl Map {
    /// The kernels to run in turn. If several elements are reduced into one and the output is to be
    /// overwritten, the first clears it and the second accumulates; otherwise there is one.
    pub fn prepare(instruction: &Instruction) -> Vec<Self> {
        let kernel = Self::new(instruction);
        if kernel.accumulate || kernel.out.distinct_count() == kernel.out.size() {
            return vec![kernel];
        }
        let mut whole = [View { shape: instruction.out.distinct_shape(), ..instruction.out }];
        merge_axes(&mut whole);
        let op = Op::map(Function::One, neutral(kernel.function));
        let clear = Self::new(&Instruction { op, ..Instruction::zero(whole[0]) });
        vec![clear, Self { accumulate: true, ..kernel }]
    }

    fn new(instruction: &Instruction) -> Self {
        let Instruction { op, inputs, out, accumulate } = instruction;
        let Op::Map { function, factor, slope } = *op else { unreachable!() };
        let axes = (0..RANK).rev();
        let inner = axes.min_by_key(|&axis| cost(instruction, axis)).unwrap_or(RANK - 1);
        let inputs =
            std::array::from_fn(|input| moved_last(inputs.get(input).unwrap_or(out), inner));
        let out = moved_last(out, inner);
        Self { function, factor, slope, inputs, out, accumulate: *accumulate }
    }

    /// # Safety
    /// `arena` must be the arena of the program that this kernel was prepared from.
    pub unsafe fn run(&self, arch: Arch, arena: *mut f32) {
        // Each function has a loop of its own, so that none decides anything for each element.
        macro_rules! dispatch {
            ($($number:literal)*) => {
                match self.function as usize {
                    $($number => arch.dispatch(Call::<$number> { map: self, arena }),)*
                    _ => unreachable!("a function lacks its kernel"),
                }
            };
        }
        dispatch!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18)
    }
}

/// The rough time that the instruction takes if its rows run along this axis, with vectors of
/// eight. The choice decides the order of sums, and so the last bits of results.
fn cost(instruction: &Instruction, axis: usize) -> usize {
    const PER_ROW: usize = 24;
    const PER_VECTOR: usize = 3;
    const PER_STRIDED_ELEMENT: usize = 2;
    let strided_count = instruction.views().filter(|view| view.strides[axis] > 1).count();
    let length = instruction.out.shape[axis];
    let row_count = instruction.out.size() / length;
    let gathering = PER_STRIDED_ELEMENT * strided_count * length;
    row_count * (PER_ROW + PER_VECTOR * length.div_ceil(8) + gathering)
}

/// The view with this axis as its last.
fn moved_last(view: &View, axis: usize) -> View {
    let mut moved = *view;
    moved.shape[axis..].rotate_left(1);
    moved.strides[axis..].rotate_left(1);
    moved
}

/// The kernel for function number `F`. Only `Map::run` makes one, which vouches for the pointer.
struct Call<'a, const F: usize> {
    map: &'a Map,
    arena: *mut f32,
}

impl<const F: usize> WithSimd for Call<'_, F> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let [outer, inner, _, length] = self.map.out.shape;
        let mut gathered = [[const { MaybeUninit::uninit() }; PIECE + MOST_LANES]; 3];
        let inputs = &self.map.inputs[..Function::ALL[F].arity()];
        let strided = inputs.iter().any(|view| view.strides[3] > 1);
        let piece = if strided { PIECE } else { length };
        for i in 0..outer {
            for j in 0..inner {
                let mut start = 0;
                while start < length {
                    let count = piece.min(length - start);
                    // SAFETY: the piece lies inside the views, and is short if one is strided.
                    unsafe { self.run_piece(simd, [i, j, start], count, &mut gathered) };
                    start += count;
                }
            }
        }
    }
}

impl<const F: usize> Call<'_, F> {
    /// Computes `count` columns, from column `start` on, of every row of matrix `[i, j]`.
    ///
    /// # Safety
    /// Those must lie inside the views, and `count` be at most [`PIECE`] if an input is strided.
    #[inline(always)]
    unsafe fn run_piece<S: Simd>(
        &self,
        simd: S,
        [i, j, start]: [usize; 3],
        count: usize,
        gathered: &mut Gathered,
    ) {
        let Self { map, arena } = *self;
        let origin = |view: &View| {
            view.offset + i * view.strides[0] + j * view.strides[1] + start * view.strides[3]
        };
        let origins = [origin(&map.inputs[0]), origin(&map.inputs[1]), origin(&map.inputs[2])];
        for row in 0..map.out.shape[2] {
            let mut sources = [Source { start: arena, stride: 0 }; 3];
            // SAFETY: the caller's promise, and planning has checked every view.
            unsafe {
                for input in 0..Function::ALL[F].arity() {
                    let [.., row_stride, stride] = map.inputs[input].strides;
                    let first = arena.add(origins[input] + row * row_stride);
                    let spare = gathered[input].as_mut_ptr().cast();
                    sources[input] = Source::new(simd, first, count, stride, spare);
                }
                let out = arena.add(origin(&map.out) + row * map.out.strides[2]);
                let factor = Lanes::splat(simd, map.factor);
                let slope = Lanes::splat(simd, map.slope);
                let accumulate = map.accumulate;
                Row::<S, F> { simd, sources, factor, slope, out, count, accumulate }
                    .run(map.out.strides[3]);
            }
        }
    }
}
