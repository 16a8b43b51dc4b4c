//! A product as sums of multiples of the right side's rows: cut into panels, and those into tiles.
//!
//! A panel is a block of the right side that stays in cache, and a tile a block of the result that
//! stays in registers.

use pulp::Simd;

use super::plan::{Matrix, Operands, PANEL_DEPTH, PANEL_WIDTH, Product};
use super::tile::{MOST_ROWS, Tile};
use crate::engine::cpu::lanes::Lanes;

/// # Safety
/// The operands must lead to the product's matrices and bias, and `scratch` must hold a panel.
#[inline(always)]
pub unsafe fn multiply<S: Simd>(simd: S, product: &Product, operands: Operands, scratch: *mut f32) {
    let Product { m, n, k, a, b, c, accumulate, .. } = *product;
    let heights = Heights::new(m);
    for column in (0..n).step_by(PANEL_WIDTH) {
        for term in (0..k).step_by(PANEL_DEPTH) {
            let width = PANEL_WIDTH.min(n - column);
            let depth = PANEL_DEPTH.min(k - term);
            let bias = if term + depth == k { operands.bias } else { None };
            // SAFETY: the caller's promise; every offset stays inside its matrix.
            unsafe {
                let mut panel = Tile {
                    a: operands.a.add(term * a.column_stride),
                    b: operands.b.add(term * b.row_stride + column * b.column_stride),
                    b_row_stride: b.row_stride,
                    c: operands.c.add(column * c.column_stride),
                    depth,
                    width,
                    accumulate: accumulate || term > 0,
                    bias: bias.map(|bias| bias.add(column)),
                };
                if b.column_stride != 1 {
                    pack(panel.b, b, depth, width, scratch);
                    panel.b = scratch;
                    panel.b_row_stride = PANEL_WIDTH;
                }
                multiply_panel(simd, product, panel, heights);
            }
        }
    }
}

/// Rows shared evenly among tiles, since a last tile of one or two would wait on its own sums.
#[derive(Clone, Copy)]
struct Heights {
    tile_count: usize,
    least: usize,
    /// This many tiles have one row more.
    taller_count: usize,
}

impl Heights {
    #[inline(always)]
    fn new(row_count: usize) -> Self {
        let tile_count = row_count.div_ceil(MOST_ROWS);
        Self { tile_count, least: row_count / tile_count, taller_count: row_count % tile_count }
    }
}

/// Runs every tile of a panel, which is given as its first tile.
///
/// # Safety
/// The panel must lie inside the product's matrices.
#[inline(always)]
unsafe fn multiply_panel<S: Simd>(simd: S, product: &Product, panel: Tile, heights: Heights) {
    let Product { a, c, .. } = *product;
    let mut row = 0;
    for number in 0..heights.tile_count {
        let height = heights.least + usize::from(number < heights.taller_count);
        let mut column = 0;
        while column < panel.width {
            // SAFETY: the caller's promise; every offset stays inside its matrix.
            unsafe {
                let tile = Tile {
                    a: panel.a.add(row * a.row_stride),
                    b: panel.b.add(column),
                    c: panel.c.add(row * c.row_stride + column * c.column_stride),
                    width: panel.width - column,
                    bias: panel.bias.map(|bias| bias.add(column)),
                    ..panel
                };
                tile.run(simd, product, height);
            }
            column += 2 * Lanes::<S>::COUNT;
        }
        row += height;
    }
}

/// Copies `depth` rows and `width` columns of a matrix into rows `PANEL_WIDTH` apart.
///
/// # Safety
/// That part must be readable, and the panel writable.
#[inline(always)]
unsafe fn pack(from: *const f32, matrix: Matrix, depth: usize, width: usize, panel: *mut f32) {
    // Contiguous columns are transposed in blocks of 4 x 4, and only the edges copied singly.
    let in_blocks = cfg!(target_arch = "x86_64") && matrix.row_stride == 1;
    let block_depth = if in_blocks { depth - depth % 4 } else { 0 };
    let block_width = if in_blocks { width - width % 4 } else { 0 };
    // SAFETY: the caller's promise.
    unsafe {
        #[cfg(target_arch = "x86_64")]
        for column in (0..block_width).step_by(4) {
            for row in (0..block_depth).step_by(4) {
                let block = from.add(column * matrix.column_stride + row);
                transpose_block(block, matrix.column_stride, panel.add(row * PANEL_WIDTH + column));
            }
        }
        let first_column = if block_depth == depth { block_width } else { 0 };
        for column in first_column..width {
            let first_row = if column < block_width { block_depth } else { 0 };
            for row in first_row..depth {
                *panel.add(row * PANEL_WIDTH + column) =
                    *from.add(row * matrix.row_stride + column * matrix.column_stride);
            }
        }
    }
}

/// Copies four columns of four values, `column_stride` apart, into four rows of a panel.
///
/// # Safety
/// The columns must be readable, and the rows writable.
#[cfg(target_arch = "x86_64")]
#[inline(always)]
unsafe fn transpose_block(from: *const f32, column_stride: usize, to: *mut f32) {
    use std::arch::x86_64::{_MM_TRANSPOSE4_PS, _mm_loadu_ps, _mm_storeu_ps};
    // SAFETY: the caller's promise; every x86-64 processor has SSE.
    unsafe {
        let mut first = _mm_loadu_ps(from);
        let mut second = _mm_loadu_ps(from.add(column_stride));
        let mut third = _mm_loadu_ps(from.add(2 * column_stride));
        let mut fourth = _mm_loadu_ps(from.add(3 * column_stride));
        _MM_TRANSPOSE4_PS(&mut first, &mut second, &mut third, &mut fourth);
        for (row, values) in [first, second, third, fourth].into_iter().enumerate() {
            _mm_storeu_ps(to.add(row * PANEL_WIDTH), values);
        }
    }
}
