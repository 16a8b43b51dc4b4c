//! The shape of a product, and the choice of the cheapest way to compute it.
//!
//! The choice decides the order of sums, so any change to a cost changes the last bits of results.

use crate::engine::op::Instruction;
use crate::engine::view::View;

// A panel of the right side of this size stays in the first-level cache.
pub const PANEL_DEPTH: usize = 128;
pub const PANEL_WIDTH: usize = 64;

// Inner products are formed in blocks of this size, whose sums stay in registers.
pub const DOT_ROWS: usize = 3;
pub const DOT_COLUMNS: usize = 4;

/// A product with all three sizes at least this goes to the library.
const LARGE: usize = 192;

/// Where a batch of matrices lies in the arena.
#[derive(Clone, Copy)]
pub struct Matrix {
    pub offset: usize,
    pub batch_stride: usize,
    pub row_stride: usize,
    pub column_stride: usize,
}

impl Matrix {
    fn new(view: &View) -> Self {
        // An axis of length 1 counts as contiguous, which opens the faster paths.
        let stride = |axis: usize| if view.shape[axis] == 1 { 1 } else { view.strides[axis] };
        Self {
            offset: view.offset,
            batch_stride: stride(1),
            row_stride: stride(2),
            column_stride: stride(3),
        }
    }

    fn transposed(self) -> Self {
        Self { row_stride: self.column_stride, column_stride: self.row_stride, ..self }
    }
}

/// Where a product's matrices and its bias start, or a part of each.
#[derive(Clone, Copy)]
pub struct Operands {
    pub a: *const f32,
    pub b: *const f32,
    pub c: *mut f32,
    pub bias: Option<*const f32>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Method {
    /// Adds multiples of the right side's rows, which are first packed if they are strided.
    /// Only this method applies a bias and a slope.
    Rows,
    /// Inner products, when both sides run along the summed axis.
    Dots,
    Library,
}

/// `count` products `c = a x b`, of `m x k` and `k x n`. With a bias, that row is added, and values
/// below zero are then multiplied by `slope`.
#[derive(Clone, Copy)]
pub struct Product {
    pub(super) count: usize,
    pub(super) m: usize,
    pub(super) n: usize,
    pub(super) k: usize,
    pub(super) a: Matrix,
    pub(super) b: Matrix,
    pub(super) c: Matrix,
    /// Where the bias row starts in the arena.
    pub(super) bias: Option<usize>,
    pub(super) slope: f32,
    pub(super) accumulate: bool,
    pub(super) method: Method,
}

impl Product {
    pub fn prepare(instruction: &Instruction, slope: f32) -> Self {
        let Instruction { inputs, out, accumulate, .. } = instruction;
        let [_, count, m, k] = inputs[0].shape;
        let n = inputs[1].shape[3];
        assert!(inputs[1].shape == [1, count, k, n] && out.shape == [1, count, m, n]);
        assert_eq!(out.distinct_count(), out.size(), "a product cannot sum over a broadcast");
        let direct = Self {
            count,
            m,
            n,
            k,
            a: Matrix::new(&inputs[0]),
            b: Matrix::new(&inputs[1]),
            c: Matrix::new(out),
            bias: inputs.get(2).map(|bias| bias.offset),
            slope,
            accumulate: *accumulate,
            method: Method::Rows,
        };
        if direct.bias.is_some() {
            return direct;
        }
        if m.min(n).min(k) >= LARGE {
            return Self { method: Method::Library, ..direct };
        }
        let transposed = direct.transposed();
        let by_dots = |product| Self { method: Method::Dots, ..product };
        let candidates = [direct, transposed, by_dots(direct), by_dots(transposed)];
        candidates.into_iter().min_by_key(Self::cost).unwrap_or(direct)
    }

    /// The same result, as `c' = b' x a'`.
    fn transposed(self) -> Self {
        let Self { m, n, a, b, c, .. } = self;
        Self { m: n, n: m, a: b.transposed(), b: a.transposed(), c: c.transposed(), ..self }
    }

    /// Rough half-cycles with vectors of eight.
    fn cost(&self) -> usize {
        if self.method == Method::Dots { self.cost_by_dots() } else { self.cost_by_rows() }
    }

    fn cost_by_dots(&self) -> usize {
        const PER_VECTOR: usize = 13;
        const PER_BLOCK: usize = 90;
        let Self { m, n, k, a, b, .. } = *self;
        if a.column_stride != 1 || b.row_stride != 1 {
            return usize::MAX;
        }
        let block_count = m.div_ceil(DOT_ROWS) * n.div_ceil(DOT_COLUMNS);
        block_count * (PER_VECTOR * k.div_ceil(8) + PER_BLOCK)
    }

    fn cost_by_rows(&self) -> usize {
        // However few rows a tile has, a multiply-add must wait this long for the one before.
        const LATENCY: usize = 8;
        const PACKING_START: usize = 300;
        const PER_SCATTERED_ELEMENT: usize = 4;
        const PER_SPILLED_ROW: usize = 16;
        let Self { m, n, k, b, c, .. } = *self;

        let two_vector_tiles = n / 16 * (2 * m).max(LATENCY);
        let remaining_tiles = (n % 16).div_ceil(8) * (m + m / 3).max(LATENCY);
        let summing = k * (two_vector_tiles + remaining_tiles);

        let per_packed_element = if b.row_stride == 1 && n >= 4 { 1 } else { 3 };
        let packing =
            if b.column_stride == 1 { 0 } else { PACKING_START + k * n * per_packed_element };

        let scattered_columns = if c.column_stride == 1 { n % 8 } else { n };
        let spilling = if scattered_columns > 0 { PER_SPILLED_ROW * m } else { 0 };
        let storing = PER_SCATTERED_ELEMENT * m * scattered_columns + spilling;

        summing + packing + storing * k.div_ceil(PANEL_DEPTH)
    }
}
