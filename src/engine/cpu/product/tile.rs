//! The innermost loops of a product by rows: a tile of the result, summed in registers.
//!
//! A panel is the block of the right side `b` that is being worked through.

use pulp::Simd;

use super::plan::Product;
use crate::engine::cpu::lanes::Lanes;

/// Six rows of two vectors leave just enough of AVX2's sixteen registers for the operands.
pub const MOST_ROWS: usize = 6;

type Sums<S, const ROWS: usize, const VECTORS: usize> = [[Lanes<S>; VECTORS]; ROWS];

/// What one tile reads and writes.
#[derive(Clone, Copy)]
pub struct Tile {
    pub a: *const f32,
    /// Its rows are contiguous.
    pub b: *const f32,
    pub b_row_stride: usize,
    pub c: *mut f32,
    /// The number of terms in each sum.
    pub depth: usize,
    /// The columns from here to the panel's edge, of which a tile takes up to two vectors.
    pub width: usize,
    pub accumulate: bool,
    /// Given with the last panel only, when the sums are complete.
    pub bias: Option<*const f32>,
}

impl Tile {
    /// Computes this tile in each of the product's matrices.
    ///
    /// # Safety
    /// In each, `height` rows must lie inside `a` and `c`, and `b` and the bias must be readable
    /// in whole vectors.
    #[inline(always)]
    pub unsafe fn run<S: Simd>(self, simd: S, product: &Product, height: usize) {
        // The size must be a constant for the sums to stay in registers.
        macro_rules! dispatch {
            ($($rows:literal)*) => {
                match (height, self.width > Lanes::<S>::COUNT) {
                    $(($rows, true) => self.run_sized::<S, $rows, 2>(simd, product),
                    ($rows, false) => self.run_sized::<S, $rows, 1>(simd, product),)*
                    _ => unreachable!(),
                }
            };
        }
        // SAFETY: the caller's promise.
        unsafe { dispatch!(1 2 3 4 5 6) }
    }

    /// # Safety
    /// As for `run`, with a height of `ROWS`.
    #[inline(always)]
    unsafe fn run_sized<S: Simd, const ROWS: usize, const VECTORS: usize>(
        mut self,
        simd: S,
        product: &Product,
    ) {
        for _ in 0..product.count {
            // SAFETY: the caller's promise.
            unsafe {
                let mut sums = self.sums::<S, ROWS, VECTORS>(simd, product);
                self.finish(simd, product, &mut sums);
                self.store(product, sums);
            }
            self.a = self.a.wrapping_add(product.a.batch_stride);
            self.b = self.b.wrapping_add(product.b.batch_stride);
            self.c = self.c.wrapping_add(product.c.batch_stride);
        }
    }

    /// The tile of `a x b`.
    ///
    /// # Safety
    /// As for `run_sized`.
    #[inline(always)]
    unsafe fn sums<S: Simd, const ROWS: usize, const VECTORS: usize>(
        self,
        simd: S,
        product: &Product,
    ) -> Sums<S, ROWS, VECTORS> {
        let Self { mut a, mut b, .. } = self;
        let zero = Lanes::splat(simd, 0.0);
        let mut sums = [[zero; VECTORS]; ROWS];
        for _ in 0..self.depth {
            let mut b_row = [zero; VECTORS];
            for (vector, values) in b_row.iter_mut().enumerate() {
                // SAFETY: the caller's promise.
                *values = unsafe { Lanes::load(simd, b.add(vector * Lanes::<S>::COUNT)) };
            }
            for (row, row_sums) in sums.iter_mut().enumerate() {
                // SAFETY: the caller's promise.
                let factor = Lanes::splat(simd, unsafe { *a.add(row * product.a.row_stride) });
                for (sum, values) in row_sums.iter_mut().zip(b_row) {
                    *sum = factor.mul_add(values, *sum);
                }
            }
            a = a.wrapping_add(product.a.column_stride);
            b = b.wrapping_add(self.b_row_stride);
        }
        sums
    }

    /// Adds what a contiguous output already holds, and applies the bias and the activation.
    ///
    /// # Safety
    /// As for `run_sized`.
    #[inline(always)]
    unsafe fn finish<S: Simd, const ROWS: usize, const VECTORS: usize>(
        self,
        simd: S,
        product: &Product,
        sums: &mut Sums<S, ROWS, VECTORS>,
    ) {
        let lanes = Lanes::<S>::COUNT;
        if self.accumulate && product.c.column_stride == 1 {
            for (row, row_sums) in sums.iter_mut().enumerate() {
                for (vector, sum) in row_sums.iter_mut().enumerate() {
                    let offset = row * product.c.row_stride + vector * lanes;
                    // SAFETY: the caller's promise, and the arena ends in a spare line.
                    *sum = *sum + unsafe { Lanes::load(simd, self.c.add(offset)) };
                }
            }
        }
        if let Some(bias) = self.bias {
            let zero = Lanes::splat(simd, 0.0);
            let slope = Lanes::splat(simd, product.slope);
            for row_sums in sums.iter_mut() {
                for (vector, sum) in row_sums.iter_mut().enumerate() {
                    // SAFETY: the caller's promise.
                    let value = *sum + unsafe { Lanes::load(simd, bias.add(vector * lanes)) };
                    *sum = value.if_above(zero, value, value * slope);
                }
            }
        }
    }

    /// Writes the sums. A strided output, which `finish` cannot load, is added to here.
    ///
    /// # Safety
    /// As for `run_sized`.
    #[inline(always)]
    unsafe fn store<S: Simd, const ROWS: usize, const VECTORS: usize>(
        self,
        product: &Product,
        sums: Sums<S, ROWS, VECTORS>,
    ) {
        let lanes = Lanes::<S>::COUNT;
        let c = product.c;
        let contiguous = c.column_stride == 1;
        if contiguous && self.width >= VECTORS * lanes {
            for (row, row_sums) in sums.iter().enumerate() {
                for (vector, sum) in row_sums.iter().enumerate() {
                    // SAFETY: the caller's promise, and the whole vector lies inside the row.
                    unsafe { sum.store(self.c.add(row * c.row_stride + vector * lanes)) };
                }
            }
            return;
        }
        // The copy keeps the sums in registers until here, while this loop indexes freely.
        let spilled = std::hint::black_box(sums);
        let add = self.accumulate && !contiguous;
        for (number, sum) in spilled.as_flattened().iter().enumerate() {
            let row = number / VECTORS;
            let column = number % VECTORS * lanes;
            // SAFETY: the caller's promise. Whole vectors are stored only inside a row.
            unsafe {
                let place = self.c.add(row * c.row_stride + column * c.column_stride);
                if contiguous && self.width >= column + lanes {
                    sum.store(place);
                } else {
                    sum.scatter(place, self.width - column, c.column_stride, add);
                }
            }
        }
    }
}
