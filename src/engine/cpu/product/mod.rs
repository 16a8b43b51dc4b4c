//! Matrix products. Those of a training step are small or skinny, so they run straight from the
//! arena; matrixmultiply, which packs both sides on every call, takes the large ones.

mod by_dots;
mod by_rows;
mod plan;
mod tile;

use pulp::{Arch, Simd, WithSimd};

pub use self::plan::Product;
use self::plan::{Method, Operands, PANEL_DEPTH, PANEL_WIDTH};
use super::lanes::MOST_LANES;

/// Small matrices go through each tile several at a time, which spreads the cost of setting it up.
/// Their right sides and results together hold at most this many values, to stay in cache.
const VALUES_TOGETHER: usize = 4096;

impl Product {
    /// # Safety
    /// `arena` must be the arena of the program that this kernel was prepared from.
    pub unsafe fn run(&self, arch: Arch, arena: *mut f32, scratch: &mut Vec<f32>) {
        scratch.resize(scratch.len().max(PANEL_DEPTH * PANEL_WIDTH + MOST_LANES), 0.0);
        arch.dispatch(Call { product: self, arena, panel: scratch.as_mut_ptr() });
    }
}

/// Only `Product::run` makes one, which vouches for the arena and the scratch panel.
struct Call<'a> {
    product: &'a Product,
    arena: *mut f32,
    panel: *mut f32,
}

impl WithSimd for Call<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Self { product, arena, panel } = self;
        let Product { count, m, n, k, a, b, c, method, .. } = *product;
        let together = if method == Method::Rows && b.column_stride == 1 {
            (VALUES_TOGETHER / (m * n + k * n)).max(1)
        } else {
            1
        };
        for first in (0..count).step_by(together) {
            // SAFETY: the matrices lie inside checked views.
            unsafe {
                let operands = Operands {
                    a: arena.add(a.offset + first * a.batch_stride),
                    b: arena.add(b.offset + first * b.batch_stride),
                    c: arena.add(c.offset + first * c.batch_stride),
                    bias: product.bias.map(|offset| arena.add(offset).cast_const()),
                };
                match method {
                    Method::Rows => {
                        let part = Product { count: together.min(count - first), ..*product };
                        by_rows::multiply(simd, &part, operands, panel);
                    }
                    Method::Dots => by_dots::multiply(simd, product, operands),
                    Method::Library => by_library(product, operands),
                }
            }
        }
    }
}

/// # Safety
/// The operands must lead to the product's matrices.
#[inline(always)]
unsafe fn by_library(product: &Product, operands: Operands) {
    let Product { m, n, k, a, b, c, accumulate, .. } = *product;
    // SAFETY: the caller's promise.
    unsafe {
        matrixmultiply::sgemm(
            m,
            k,
            n,
            1.0,
            operands.a,
            a.row_stride as isize,
            a.column_stride as isize,
            operands.b,
            b.row_stride as isize,
            b.column_stride as isize,
            f32::from(accumulate),
            operands.c,
            c.row_stride as isize,
            c.column_stride as isize,
        );
    }
}
