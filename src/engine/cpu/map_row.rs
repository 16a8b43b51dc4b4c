//! The element-wise kernel's inner loops: one function along one row.

use pulp::Simd;

use super::lanes::Lanes;
use crate::engine::op::{Function, MASKED};

/// What a reduction starts from.
#[inline(always)]
pub fn neutral(function: Function) -> f32 {
    if function == Function::Max { f32::MIN } else { 0.0 }
}

#[inline(always)]
fn evaluate<S: Simd>(function: Function, [a, b, c]: [Lanes<S>; 3], slope: Lanes<S>) -> Lanes<S> {
    let zero = slope.constant(0.0);
    let one = slope.constant(1.0);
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
        Function::Tanh => a.constant(2.0) / (one + (a * a.constant(-2.0)).exp()) - one,
        Function::Softplus => a.max(zero) + (one + (zero - a.abs()).exp()).log(),
        Function::Gate => b.if_above(zero, a, a * slope),
        Function::Mask => b.if_above(zero, a, a.constant(MASKED)),
        Function::Greater => a.if_above(b, one, b.if_above(a, zero, c)),
        Function::SigmoidSlope => a * b * (one - b),
        Function::TanhSlope => a * (one - b * b),
    }
}

/// Where to load one input's vectors from.
#[derive(Clone, Copy)]
pub struct Source {
    pub start: *const f32,
    /// 1, or 0 to load the same vector every time.
    pub stride: usize,
}

impl Source {
    /// For `count` elements `stride` apart. Unless they are neighbours, they are copied to `spare`.
    ///
    /// # Safety
    /// The elements must be readable. `spare` must hold one vector, and `count` values more if the
    /// stride is above 1.
    #[inline(always)]
    pub unsafe fn new<S: Simd>(
        simd: S,
        first: *const f32,
        count: usize,
        stride: usize,
        spare: *mut f32,
    ) -> Self {
        // SAFETY: the caller's promise.
        unsafe {
            match stride {
                1 => return Self { start: first, stride },
                0 => Lanes::splat(simd, *first).store(spare),
                _ => {
                    Lanes::splat(simd, 0.0).store(spare.add(count));
                    for position in 0..count {
                        spare.add(position).write(*first.add(position * stride));
                    }
                }
            }
        }
        Self { start: spare, stride: stride.min(1) }
    }
}

/// `count` elements of `factor * function(sources)`, for function number `F`.
#[derive(Clone, Copy)]
pub struct Row<S: Simd, const F: usize> {
    pub simd: S,
    pub sources: [Source; 3],
    pub factor: Lanes<S>,
    pub slope: Lanes<S>,
    pub out: *mut f32,
    pub count: usize,
    pub accumulate: bool,
}

impl<S: Simd, const F: usize> Row<S, F> {
    const FUNCTION: Function = Function::ALL[F];
    const IS_MAX: bool = matches!(Self::FUNCTION, Function::Max);
    const LANES: usize = Lanes::<S>::COUNT;

    /// Writes the elements `stride` apart; a stride of 0 reduces them to one.
    ///
    /// # Safety
    /// The sources must be readable to the end of their last vector, and the output row writable.
    #[inline(always)]
    pub unsafe fn run(self, stride: usize) {
        // SAFETY: the caller's promise.
        unsafe {
            if stride == 0 {
                self.reduce();
            } else if stride == 1 && self.count >= Self::LANES {
                self.store_vectors();
            } else {
                self.store_elements(stride);
            }
        }
    }

    /// The vector of results from `position` on.
    ///
    /// # Safety
    /// As for `run`, and the position must lie inside the row.
    #[inline(always)]
    unsafe fn value(&self, position: usize) -> Lanes<S> {
        let mut arguments = [self.slope; 3];
        // A plain count is sure to be unrolled.
        for input in 0..Self::FUNCTION.arity() {
            let Source { start, stride } = self.sources[input];
            // SAFETY: the caller's promise.
            arguments[input] = unsafe { Lanes::load(self.simd, start.add(position * stride)) };
        }
        evaluate(Self::FUNCTION, arguments, self.slope) * self.factor
    }

    /// One step of the function's reduction.
    #[inline(always)]
    fn combine(a: Lanes<S>, b: Lanes<S>) -> Lanes<S> {
        if Self::IS_MAX { a.max(b) } else { a + b }
    }

    /// # Safety
    /// As for `run`.
    #[inline(always)]
    unsafe fn reduce(self) {
        let Self { simd, out, count, accumulate, .. } = self;
        let whole_length = count - count % Self::LANES;
        let neutral = neutral(Self::FUNCTION);
        let mut totals = Lanes::splat(simd, neutral);
        let mut position = 0;
        // SAFETY: the caller's promise.
        unsafe {
            while position < whole_length {
                totals = Self::combine(totals, self.value(position));
                position += Self::LANES;
            }
            if position < count {
                let tail = self.value(position).keep_first(count - position, neutral);
                totals = Self::combine(totals, tail);
            }
            let mut total = if Self::IS_MAX { totals.greatest() } else { totals.sum() };
            if accumulate {
                total = if Self::IS_MAX { total.max(*out) } else { total + *out };
            }
            *out = total;
        }
    }

    /// What a contiguous output is to hold from `position` on.
    ///
    /// # Safety
    /// As for `run`, and the whole vector must lie inside the row.
    #[inline(always)]
    unsafe fn updated(&self, position: usize) -> Lanes<S> {
        // SAFETY: the caller's promise.
        unsafe {
            if self.accumulate {
                Self::combine(self.value(position), Lanes::load(self.simd, self.out.add(position)))
            } else {
                self.value(position)
            }
        }
    }

    /// # Safety
    /// As for `run`, and the output must be contiguous and at least one vector long.
    #[inline(always)]
    unsafe fn store_vectors(self) {
        let Self { out, count, .. } = self;
        // SAFETY: the caller's promise. Every vector lies inside the row.
        unsafe {
            // The last vector may overlap the one before, so it is computed before that is stored.
            let last = self.updated(count - Self::LANES);
            let mut position = 0;
            while position + Self::LANES < count {
                self.updated(position).store(out.add(position));
                position += Self::LANES;
            }
            last.store(out.add(count - Self::LANES));
        }
    }

    /// # Safety
    /// As for `run`.
    #[inline(always)]
    unsafe fn store_elements(self, stride: usize) {
        let Self { out, count, accumulate, .. } = self;
        let mut position = 0;
        while position < count {
            let remaining = count - position;
            // SAFETY: the caller's promise. No lane past the row's end is written.
            unsafe {
                let values = self.value(position);
                let place = out.add(position * stride);
                if Self::IS_MAX && accumulate {
                    let values = values.to_array();
                    for (lane, value) in values.iter().enumerate().take(Self::LANES.min(remaining))
                    {
                        *place.add(lane * stride) = value.max(*place.add(lane * stride));
                    }
                } else {
                    values.scatter(place, remaining, stride, accumulate);
                }
            }
            position += Self::LANES;
        }
    }
}
