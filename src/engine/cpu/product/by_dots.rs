//! A product as inner products of the left side's rows with the right side's columns.

use pulp::Simd;

use super::plan::{DOT_COLUMNS, DOT_ROWS, Operands, Product};
use crate::engine::cpu::lanes::Lanes;

/// # Safety
/// The operands must lead to the product's matrices, which must be readable in whole vectors.
#[inline(always)]
pub unsafe fn multiply<S: Simd>(simd: S, product: &Product, operands: Operands) {
    let Product { m, n, k, a, b, c, accumulate, .. } = *product;
    for column in (0..n).step_by(DOT_COLUMNS) {
        for row in (0..m).step_by(DOT_ROWS) {
            // SAFETY: the caller's promise. A block past the edge repeats the last row or column.
            unsafe {
                let a_row = |i: usize| operands.a.add((row + i).min(m - 1) * a.row_stride);
                let b_column = |j: usize| operands.b.add((column + j).min(n - 1) * b.column_stride);
                let block = Block {
                    rows: std::array::from_fn(a_row),
                    columns: std::array::from_fn(b_column),
                };
                let dots = block.dots(simd, k);
                for j in 0..(n - column).min(DOT_COLUMNS) {
                    for i in 0..(m - row).min(DOT_ROWS) {
                        let offset = (row + i) * c.row_stride + (column + j) * c.column_stride;
                        let place = operands.c.add(offset);
                        *place = dots[DOT_ROWS * j + i] + if accumulate { *place } else { 0.0 };
                    }
                }
            }
        }
    }
}

/// Where some rows of the left side and some columns of the right side start.
#[derive(Clone, Copy)]
struct Block {
    rows: [*const f32; DOT_ROWS],
    columns: [*const f32; DOT_COLUMNS],
}

impl Block {
    /// The inner product of each row with each column, column by column.
    ///
    /// # Safety
    /// `length` values of each must be readable, in whole vectors.
    #[inline(always)]
    unsafe fn dots<S: Simd>(self, simd: S, length: usize) -> [f32; DOT_ROWS * DOT_COLUMNS] {
        let lanes = Lanes::<S>::COUNT;
        let whole_length = length - length % lanes;
        let mut sums = [[Lanes::splat(simd, 0.0); DOT_ROWS]; DOT_COLUMNS];
        let mut position = 0;
        // SAFETY: the caller's promise.
        unsafe {
            while position < whole_length {
                self.add_products(simd, &mut sums, position, None);
                position += lanes;
            }
            if position < length {
                self.add_products(simd, &mut sums, position, Some(length - position));
            }
        }
        let mut dots = [0.0; DOT_ROWS * DOT_COLUMNS];
        for (dot, sum) in dots.iter_mut().zip(sums.as_flattened()) {
            *dot = sum.sum();
        }
        dots
    }

    /// Adds the products of one vector of terms, or of only its first `tail` lanes.
    ///
    /// # Safety
    /// A vector must be readable at `position` in each row and column.
    #[inline(always)]
    unsafe fn add_products<S: Simd>(
        self,
        simd: S,
        sums: &mut [[Lanes<S>; DOT_ROWS]; DOT_COLUMNS],
        position: usize,
        tail: Option<usize>,
    ) {
        let mut row_terms = [Lanes::splat(simd, 0.0); DOT_ROWS];
        // SAFETY: the caller's promise.
        unsafe {
            for (terms, row) in row_terms.iter_mut().zip(self.rows) {
                *terms = load(simd, row.add(position), tail);
            }
            for (column_sums, column) in sums.iter_mut().zip(self.columns) {
                let column_terms = load(simd, column.add(position), tail);
                for (sum, terms) in column_sums.iter_mut().zip(row_terms) {
                    *sum = terms.mul_add(column_terms, *sum);
                }
            }
        }
    }
}

/// A vector, with zeros after its first `tail` lanes if that is given.
///
/// # Safety
/// The whole vector must be readable.
#[inline(always)]
unsafe fn load<S: Simd>(simd: S, from: *const f32, tail: Option<usize>) -> Lanes<S> {
    // SAFETY: the caller's promise.
    let values = unsafe { Lanes::load(simd, from) };
    match tail {
        Some(count) => values.keep_first(count, 0.0),
        None => values,
    }
}
