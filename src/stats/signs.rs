//! Sums under many random flips of their terms' signs, by the Walsh-Hadamard transform.
//!
//! For each batch of flips, every term draws a sign and a code. In flip `j` of the batch that sign
//! is reversed if `code & j` has an odd number of bits. Each flip is then uniform, and any three
//! are independent, so a p-value has the same Monte Carlo error as from flips drawn one by one. But
//! the terms are added up once for a batch, not once for each flip.

use std::ops::Range;

use ndarray::{Array2, ArrayView2};
use rand::RngExt;

use crate::base::Key;

/// Codes have as many values.
pub const FLIPS_IN_A_BATCH: usize = 256;

/// Some flips of one batch.
pub struct Signs {
    /// Each term's sign in the first flip.
    first: Vec<f32>,
    /// Each term's code, without the bits that are the same in all these flips.
    codes: Vec<usize>,
    /// A power of two, which may be more than were asked for.
    flip_count: usize,
}

impl Signs {
    /// `flips` must start at a multiple of a power of two that is no less than their number, and no
    /// more than a batch. A flip's signs depend on its number alone.
    pub fn new(term_count: usize, flips: Range<usize>, key: Key) -> Self {
        let flip_count = flips.len().next_power_of_two();
        let mut random = key.at(flips.start / FLIPS_IN_A_BATCH).generator();
        let draw = |_| {
            let code = random.random_range(0..FLIPS_IN_A_BATCH);
            let is_reversed = (code & flips.start).count_ones() % 2 == 1;
            let sign = if random.random::<bool>() == is_reversed { 1.0 } else { -1.0 };
            (sign, code % flip_count)
        };
        let (first, codes) = (0..term_count).map(draw).unzip();
        Self { first, codes, flip_count }
    }

    /// Flips x columns, from terms x columns.
    pub fn sums(&self, terms: ArrayView2<f32>) -> Array2<f32> {
        let width = terms.ncols();
        let mut sums = Array2::zeros((self.flip_count, width));
        for ((term, &sign), &code) in terms.outer_iter().zip(&self.first).zip(&self.codes) {
            sums.row_mut(code).scaled_add(sign, &term);
        }
        let values = sums.as_slice_mut().expect("rows");
        for bit in 0..self.flip_count.ilog2() {
            let half = width << bit;
            for pair in values.chunks_exact_mut(2 * half) {
                let (without_bit, with_bit) = pair.split_at_mut(half);
                for (a, b) in without_bit.iter_mut().zip(with_bit) {
                    (*a, *b) = (*a + *b, *a - *b);
                }
            }
        }
        sums
    }
}

#[cfg(test)]
mod tests {
    use ndarray::s;

    use super::*;

    /// Flips x terms.
    fn signs(term_count: usize, flips: Range<usize>, key: Key) -> Array2<f32> {
        Signs::new(term_count, flips, key).sums(Array2::eye(term_count).view())
    }

    #[test]
    fn a_flip_is_the_same_in_any_group_and_for_any_number_of_terms() {
        let batch = signs(40, 256..512, Key(1));
        assert!(batch.iter().all(|sign| sign.abs() == 1.0));
        assert_eq!(signs(40, 320..352, Key(1)), batch.slice(s![64..96, ..]));
        assert_eq!(signs(9, 384..387, Key(1)), batch.slice(s![128..132, ..9]));
    }

    #[test]
    fn the_count_of_extreme_flips_is_as_if_they_were_independent() {
        let count_extreme = |seed| {
            let sums = Signs::new(12, 0..99, Key(seed)).sums(Array2::ones((12, 1)).view());
            sums.iter().take(99).filter(|sum| sum.abs() >= 8.0).count() as f64
        };
        let counts: Vec<f64> = (0..4000).map(count_extreme).collect();
        // Two of twelve, or fewer, differ from the rest.
        let chance = 2.0 * (1.0 + 12.0 + 66.0) / 4096.0;
        let variance = 99.0 * chance * (1.0 - chance);
        assert!((crate::stats::mean(counts.clone()) / (99.0 * chance) - 1.0).abs() < 0.03);
        assert!((crate::stats::variance(&counts) / variance - 1.0).abs() < 0.1);
    }
}
