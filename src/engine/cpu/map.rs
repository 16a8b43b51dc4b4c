//! The element-wise kernel, with broadcasting and reduction.

use pulp::{Arch, Simd, WithSimd};

use super::lanes::{Lanes, MOST_LANES, scatter};
use crate::engine::op::{Function, Instruction, MASKED, Op};
use crate::engine::view::{RANK, View};

/// Strided input is gathered in pieces of this length.
const PIECE: usize = 256;

/// The last axis of every view is the one that is vectorised.
pub struct Map {
    function: Function,
    factor: f32,
    slope: f32,
    inputs: [View; 3],
    out: View,
    accumulate: bool,
}

impl Map {
    /// The kernel, after one that clears the output if several rows are reduced into it.
    pub fn prepare(instruction: &Instruction) -> Vec<Self> {
        let Op::Map { function, factor, slope } = instruction.op else { unreachable!() };
        let out = instruction.out;
        let cost = |&axis: &usize| {
            let strided = instruction.views().filter(|view| view.strides[axis] > 1).count();
            let length = out.shape[axis];
            out.size() / length * (24 + 3 * length.div_ceil(8) + 2 * strided * length)
        };
        let inner = (0..RANK).rev().min_by_key(cost).unwrap_or(RANK - 1);
        let arranged = |mut view: View| {
            view.shape[inner..].rotate_left(1);
            view.strides[inner..].rotate_left(1);
            view
        };
        let inputs = std::array::from_fn(|n| arranged(*instruction.inputs.get(n).unwrap_or(&out)));
        let (out, accumulate) = (arranged(out), instruction.accumulate);
        let kernel = Self { function, factor, slope, inputs, out, accumulate };
        if accumulate || out.distinct() == out.size() {
            return vec![kernel];
        }
        let mut whole = [instruction.out];
        whole[0].shape =
            std::array::from_fn(|a| if whole[0].repeats(a) { 1 } else { whole[0].shape[a] });
        crate::engine::view::merge_axes(&mut whole);
        let op = Op::map(Function::One, if function == Function::Max { f32::MIN } else { 0.0 });
        let mut kernels = Self::prepare(&Instruction { op, ..Instruction::zero(whole[0]) });
        kernels.push(Self { accumulate: true, ..kernel });
        kernels
    }

    /// # Safety
    /// `arena` must be the arena of the program that this kernel was prepared from.
    pub unsafe fn run(&self, arch: Arch, arena: *mut f32) {
        macro_rules! dispatch {
            ($($number:literal)*) => {
                match self.function as usize {
                    $($number => arch.dispatch(Call::<$number>(self, arena)),)*
                    _ => unreachable!("a function lacks its kernel"),
                }
            };
        }
        dispatch!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18)
    }
}

#[inline(always)]
fn evaluate<S: Simd>(function: Function, [a, b, c]: [Lanes<S>; 3], slope: Lanes<S>) -> Lanes<S> {
    let (zero, one) = (slope.of(0.0), slope.of(1.0));
    match function {
        Function::One => one,
        Function::Copy | Function::Max => a,
        Function::Add => a + b,
        Function::Sub => a - b,
        Function::Mul => a * b,
        Function::Div => a / b,
        Function::MulDiv => a * b / c,
        Function::Exp => (a - b).exp(),
        Function::Log => a.log(),
        Function::Sqrt => a.sqrt(),
        Function::Sigmoid => one / (one + (zero - a).exp()),
        Function::Tanh => a.of(2.0) / (one + (a * a.of(-2.0)).exp()) - one,
        Function::Softplus => a.max(zero) + (one + (zero - a.abs()).exp()).log(),
        Function::Gate => b.if_above(zero, a, a * slope),
        Function::Mask => b.if_above(zero, a, a.of(MASKED)),
        Function::Beats => a.if_above(b, one, b.if_above(a, zero, c)),
        Function::SigmoidSlope => a * b * (one - b),
        Function::TanhSlope => a * (one - b * b),
    }
}

/// The kernel for function number `F`. Only `Map::run` makes one, which vouches for the pointer.
struct Call<'a, const F: usize>(&'a Map, *mut f32);

impl<const F: usize> WithSimd for Call<'_, F> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Self(map, arena) = self;
        let [first, second, third, length] = map.out.shape;
        let mut gathered =
            [[const { std::mem::MaybeUninit::<f32>::uninit() }; PIECE + MOST_LANES]; 3];
        let arity = Function::ALL[F].arity();
        let strided = map.inputs[..arity].iter().any(|view| view.strides[3] > 1);
        let piece = if strided { PIECE } else { length };
        for i in 0..first {
            for j in 0..second {
                let mut start = 0;
                while start < length {
                    let count = piece.min(length - start);
                    let origin = |v: &View| {
                        v.offset + i * v.strides[0] + j * v.strides[1] + start * v.strides[3]
                    };
                    let origins =
                        [origin(&map.inputs[0]), origin(&map.inputs[1]), origin(&map.inputs[2])];
                    for k in 0..third {
                        let mut sources = [(arena.cast_const(), 0); 3];
                        // SAFETY: every position is inside a checked view, and a piece fits its buffer.
                        unsafe {
                            for n in 0..arity {
                                let [.., row_stride, stride] = map.inputs[n].strides;
                                let (row, spare) = (
                                    arena.add(origins[n] + k * row_stride),
                                    gathered[n].as_mut_ptr(),
                                );
                                sources[n] = source(simd, row, (count, stride), spare.cast());
                            }
                            let out = arena.add(origin(&map.out) + k * map.out.strides[2]);
                            row::<S, F>(simd, map, sources, out, count);
                        }
                    }
                    start += count;
                }
            }
        }
    }
}

/// Where to load a row's vectors from, and how far to move for each element: 1, or 0 to repeat.
///
/// # Safety
/// The row must be readable, and `spare` must have room for it and one more vector.
#[inline(always)]
unsafe fn source<S: Simd>(
    simd: S,
    row: *const f32,
    (count, stride): (usize, usize),
    spare: *mut f32,
) -> (*const f32, usize) {
    // SAFETY: the caller's promise.
    unsafe {
        match stride {
            1 => return (row, 1),
            0 => Lanes::splat(simd, *row).store(spare),
            _ => {
                Lanes::splat(simd, 0.0).store(spare.add(count));
                (0..count).for_each(|at| spare.add(at).write(*row.add(at * stride)));
            }
        }
    }
    (spare, stride.min(1))
}

/// # Safety
/// The sources must be readable to the end of their last vector, and the output row writable.
#[inline(always)]
unsafe fn row<S: Simd, const F: usize>(
    simd: S,
    map: &Map,
    sources: [(*const f32, usize); 3],
    out: *mut f32,
    count: usize,
) {
    let (function, lanes, stride) = (Function::ALL[F], Lanes::<S>::COUNT, map.out.strides[3]);
    let (factor, slope) = (Lanes::splat(simd, map.factor), Lanes::splat(simd, map.slope));
    let (whole, is_max, accumulate) =
        (count - count % lanes, function == Function::Max, map.accumulate);
    // SAFETY: the caller's promise. Whole vectors are stored only inside the row.
    unsafe {
        macro_rules! value {
            ($at:expr) => {{
                let mut arguments = [slope; 3];
                for n in 0..function.arity() {
                    arguments[n] = Lanes::load(simd, sources[n].0.add($at * sources[n].1));
                }
                evaluate(function, arguments, slope) * factor
            }};
        }
        macro_rules! combine {
            ($a:expr, $b:expr) => {
                if is_max { $a.max($b) } else { $a + $b }
            };
        }
        let mut at = 0;
        if stride == 0 {
            let neutral = if is_max { f32::MIN } else { 0.0 };
            let mut total = slope.of(neutral);
            while at < whole {
                total = combine!(total, value!(at));
                at += lanes;
            }
            if at < count {
                total = combine!(total, value!(at).first(count - at, neutral));
            }
            let total = if is_max { total.greatest() } else { total.sum() };
            *out = if accumulate { combine!(total, *out) } else { total };
            return;
        }
        if stride == 1 && count >= lanes {
            macro_rules! updated {
                ($at:expr) => {
                    if accumulate {
                        combine!(value!($at), Lanes::load(simd, out.add($at)))
                    } else {
                        value!($at)
                    }
                };
            }
            // The last vector may overlap the one before, so it is computed before that is stored.
            let last = updated!(count - lanes);
            while at + lanes < count {
                updated!(at).store(out.add(at));
                at += lanes;
            }
            return last.store(out.add(count - lanes));
        }
        while at < count {
            let (value, place) = (value!(at), out.add(at * stride));
            if is_max && accumulate {
                for (lane, value) in value.to_array().iter().enumerate().take(lanes.min(count - at))
                {
                    *place.add(lane * stride) = value.max(*place.add(lane * stride));
                }
            } else {
                scatter(value, place, (count - at, stride), accumulate);
            }
            at += lanes;
        }
    }
}
