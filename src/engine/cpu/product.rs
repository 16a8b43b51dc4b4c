//! Matrix products. Those of a training step are small or skinny, so they run straight from the
//! arena; matrixmultiply, which packs both sides on every call, takes the large ones.

use pulp::{Arch, Simd, WithSimd};

use super::lanes::{Lanes, MOST_LANES, scatter};
use crate::engine::op::Instruction;
use crate::engine::view::View;

/// Panels of the right-hand side of this size stay in the first-level cache.
const PANEL_DEPTH: usize = 128;
const PANEL_WIDTH: usize = 64;
const LARGE: usize = 192;

#[derive(Clone, Copy)]
struct Matrix {
    offset: usize,
    batch: usize,
    row: usize,
    column: usize,
}

impl Matrix {
    fn of(view: &View) -> Self {
        let [_, batch, row, column] =
            std::array::from_fn(|a| if view.shape[a] == 1 { 1 } else { view.strides[a] });
        Self { offset: view.offset, batch, row, column }
    }

    fn transposed(self) -> Self {
        Self { row: self.column, column: self.row, ..self }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Method {
    /// Adds multiples of the right side's rows, which are first packed if they are strided.
    Rows,
    /// Inner products, when both sides run along the summed axis.
    Dots,
    Library,
}

/// `c = a x b`, of `m x k` and `k x n`.
#[derive(Clone, Copy)]
pub struct Product {
    count: usize,
    m: usize,
    n: usize,
    k: usize,
    a: Matrix,
    b: Matrix,
    c: Matrix,
    bias: Option<usize>,
    slope: f32,
    accumulate: bool,
    method: Method,
}

impl Product {
    pub fn prepare(instruction: &Instruction, slope: f32) -> Self {
        let Instruction { inputs, out, accumulate, .. } = instruction;
        let ([_, count, m, k], n) = (inputs[0].shape, inputs[1].shape[3]);
        assert!(inputs[1].shape == [1, count, k, n] && out.shape == [1, count, m, n]);
        assert_eq!(out.distinct(), out.size(), "a product cannot sum over a broadcast");
        let [a, b, c] = [&inputs[0], &inputs[1], out].map(Matrix::of);
        let (bias, accumulate) = (inputs.get(2).map(|bias| bias.offset), *accumulate);
        let plain = Self { count, m, n, k, a, b, c, bias, slope, accumulate, method: Method::Rows };
        if bias.is_some() {
            return plain;
        }
        if m.min(n).min(k) >= LARGE {
            return Self { method: Method::Library, ..plain };
        }
        let turned =
            Self { m: n, n: m, a: b.transposed(), b: a.transposed(), c: c.transposed(), ..plain };
        let dots = |product| Self { method: Method::Dots, ..product };
        [plain, turned, dots(plain), dots(turned)]
            .into_iter()
            .min_by_key(Self::cost)
            .unwrap_or(plain)
    }

    /// Rough half-cycles with vectors of eight.
    fn cost(&self) -> usize {
        let Self { m, n, k, a, b, c, .. } = *self;
        if self.method == Method::Dots {
            let tiles = m.div_ceil(3) * n.div_ceil(4);
            return if a.column == 1 && b.row == 1 {
                tiles * (13 * k.div_ceil(8) + 90)
            } else {
                usize::MAX
            };
        }
        let sums = k * (n / 16 * (2 * m).max(8) + (n % 16).div_ceil(8) * (m + m / 3).max(8));
        let packing =
            if b.column == 1 { 0 } else { 300 + k * n * if b.row == 1 && n >= 4 { 1 } else { 3 } };
        let scattered = if c.column == 1 { n % 8 } else { n };
        let spilled = if scattered > 0 { 16 * m } else { 0 };
        sums + packing + (4 * m * scattered + spilled) * k.div_ceil(PANEL_DEPTH)
    }

    /// # Safety
    /// `arena` must be the arena of the program that this kernel was prepared from.
    pub unsafe fn run(&self, arch: Arch, arena: *mut f32, scratch: &mut Vec<f32>) {
        scratch.resize(scratch.len().max(PANEL_DEPTH * PANEL_WIDTH + MOST_LANES), 0.0);
        arch.dispatch(Call(self, arena, scratch.as_mut_ptr()));
    }
}

/// Only `Product::run` makes one, which vouches for the arena and the scratch panel.
struct Call<'a>(&'a Product, *mut f32, *mut f32);

impl WithSimd for Call<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Self(product, arena, panel) = self;
        let Product { m, n, k, a, b, c, .. } = *product;
        // Small matrices go through each tile several at a time, which spreads the cost of setting it up.
        let together = if product.method == Method::Rows && b.column == 1 {
            (4096 / (m * n + k * n)).max(1)
        } else {
            1
        };
        for number in (0..product.count).step_by(together) {
            // SAFETY: the matrices lie inside checked views.
            unsafe {
                let [pa, pb, pc] =
                    [a, b, c].map(|matrix| arena.add(matrix.offset + number * matrix.batch));
                match product.method {
                    Method::Rows => {
                        let bias = product.bias.map(|offset| arena.add(offset).cast_const());
                        by_rows(
                            simd,
                            &Product { count: together.min(product.count - number), ..*product },
                            [pa, pb, pc],
                            bias,
                            panel,
                        );
                    }
                    Method::Dots => by_dots(simd, product, [pa, pb, pc]),
                    Method::Library => {
                        let [ar, ac, br, bc, cr, cc] =
                            [a.row, a.column, b.row, b.column, c.row, c.column].map(|s| s as isize);
                        let keep = f32::from(product.accumulate);
                        matrixmultiply::sgemm(
                            m, k, n, 1.0, pa, ar, ac, pb, br, bc, keep, pc, cr, cc,
                        );
                    }
                }
            }
        }
    }
}

/// What one register tile reads and writes.
#[derive(Clone, Copy)]
struct Tile {
    a: *const f32,
    b: *const f32,
    b_row: usize,
    c: *mut f32,
    depth: usize,
    width: usize,
    accumulate: bool,
    /// Given with the last panel only, when the sums are complete.
    bias: Option<*const f32>,
}

/// # Safety
/// The pointers must lead to the product's matrices, its bias, and room for a panel.
#[inline(always)]
unsafe fn by_rows<S: Simd>(
    simd: S,
    p: &Product,
    [a, b, c]: [*mut f32; 3],
    bias: Option<*const f32>,
    panel: *mut f32,
) {
    let lanes = Lanes::<S>::COUNT;
    // Equal heights: a last tile of one or two rows would wait on its own sums.
    let tiles = p.m.div_ceil(6);
    let (short, taller) = (p.m / tiles, p.m % tiles);
    for left in (0..p.n).step_by(PANEL_WIDTH) {
        for top in (0..p.k).step_by(PANEL_DEPTH) {
            let (width, depth) = (PANEL_WIDTH.min(p.n - left), PANEL_DEPTH.min(p.k - top));
            // SAFETY: the caller's promise; every offset stays inside its matrix.
            unsafe {
                let (mut b, mut b_row) = (b.add(top * p.b.row + left * p.b.column), p.b.row);
                if p.b.column != 1 {
                    pack(b, p.b, (depth, width), panel);
                    (b, b_row) = (panel, PANEL_WIDTH);
                }
                let mut row = 0;
                for number in 0..tiles {
                    let (height, mut column) = (short + usize::from(number < taller), 0);
                    while column < width {
                        let tile = Tile {
                            a: a.add(row * p.a.row + top * p.a.column),
                            b: b.add(column),
                            b_row,
                            c: c.add(row * p.c.row + (left + column) * p.c.column),
                            depth,
                            width: width - column,
                            accumulate: p.accumulate || top > 0,
                            bias: bias
                                .filter(|_| top + depth == p.k)
                                .map(|bias| bias.add(left + column)),
                        };
                        macro_rules! heights {
                            ($($height:literal)*) => {
                                match (height, tile.width > lanes) {
                                    $(($height, true) => tile.run_all::<S, $height, 2>(simd, p),
                                    ($height, false) => tile.run_all::<S, $height, 1>(simd, p),)*
                                    _ => unreachable!(),
                                }
                            };
                        }
                        heights!(1 2 3 4 5 6);
                        column += 2 * lanes;
                    }
                    row += height;
                }
            }
        }
    }
}

impl Tile {
    /// # Safety
    /// As for `run`, in each of the product's matrices.
    #[inline(always)]
    unsafe fn run_all<S: Simd, const ROWS: usize, const VECTORS: usize>(
        mut self,
        simd: S,
        p: &Product,
    ) {
        for _ in 0..p.count {
            // SAFETY: the caller's promise.
            unsafe { self.run::<S, ROWS, VECTORS>(simd, p) };
            (self.a, self.b, self.c) = (
                self.a.wrapping_add(p.a.batch),
                self.b.wrapping_add(p.b.batch),
                self.c.wrapping_add(p.c.batch),
            );
        }
    }

    /// # Safety
    /// `ROWS` rows must lie inside `a` and `c`; `b` and the bias must be readable in whole vectors.
    #[inline(always)]
    unsafe fn run<S: Simd, const ROWS: usize, const VECTORS: usize>(self, simd: S, p: &Product) {
        let (lanes, zero) = (Lanes::<S>::COUNT, Lanes::splat(simd, 0.0));
        let mut sums = [[zero; VECTORS]; ROWS];
        let (mut a, mut b, a_row, a_column) = (self.a, self.b, p.a.row, p.a.column);
        // SAFETY: the caller's promise. Whole vectors are stored only inside a row.
        unsafe {
            for _ in 0..self.depth {
                let mut right = [zero; VECTORS];
                for (vector, right) in right.iter_mut().enumerate() {
                    *right = Lanes::load(simd, b.add(vector * lanes));
                }
                for (row, sums) in sums.iter_mut().enumerate() {
                    let left = zero.of(*a.add(row * a_row));
                    for (sum, right) in sums.iter_mut().zip(right) {
                        *sum = left.mul_add(right, *sum);
                    }
                }
                (a, b) = (a.wrapping_add(a_column), b.wrapping_add(self.b_row));
            }
            let (c_row, c_column, slope) = (p.c.row, p.c.column, zero.of(p.slope));
            macro_rules! each {
                (|$sum:ident, $place:ident, $column:ident| $body:expr) => {
                    for (row, sums) in sums.iter_mut().enumerate() {
                        for (vector, $sum) in sums.iter_mut().enumerate() {
                            let $column = vector * lanes;
                            let $place = self.c.add(row * c_row + $column * c_column);
                            $body;
                        }
                    }
                };
            }
            if self.accumulate && c_column == 1 {
                each!(|sum, place, _column| *sum = *sum + Lanes::load(simd, place));
            }
            if let Some(bias) = self.bias {
                each!(|sum, _place, column| {
                    let value = *sum + Lanes::load(simd, bias.add(column));
                    *sum = value.if_above(zero, value, value * slope);
                });
            }
            if c_column == 1 && self.width >= VECTORS * lanes {
                each!(|sum, place, _column| sum.store(place));
                return;
            }
            // The copy keeps the sums above in registers while this loop indexes freely.
            let (spilled, add) = (std::hint::black_box(sums), self.accumulate && c_column != 1);
            for (number, sum) in spilled.as_flattened().iter().enumerate() {
                let column = number % VECTORS * lanes;
                let place = self.c.add(number / VECTORS * c_row + column * c_column);
                if c_column == 1 && self.width >= column + lanes {
                    sum.store(place);
                } else {
                    scatter(*sum, place, (self.width - column, c_column), add);
                }
            }
        }
    }
}

/// Copies part of a matrix into rows `PANEL_WIDTH` apart.
///
/// # Safety
/// The part must be readable, and the panel writable.
#[inline(always)]
unsafe fn pack(from: *const f32, matrix: Matrix, (depth, width): (usize, usize), panel: *mut f32) {
    let blocks = cfg!(target_arch = "x86_64") && matrix.row == 1;
    let (whole_depth, whole_width) = if blocks { (depth & !3, width & !3) } else { (0, 0) };
    // SAFETY: the caller's promise; every x86-64 processor has SSE.
    unsafe {
        #[cfg(target_arch = "x86_64")]
        for column in (0..whole_width).step_by(4) {
            use std::arch::x86_64::{_MM_TRANSPOSE4_PS, _mm_loadu_ps, _mm_storeu_ps};
            for row in (0..whole_depth).step_by(4) {
                let load =
                    |next: usize| _mm_loadu_ps(from.add((column + next) * matrix.column + row));
                let (mut p, mut q, mut r, mut s) = (load(0), load(1), load(2), load(3));
                _MM_TRANSPOSE4_PS(&mut p, &mut q, &mut r, &mut s);
                for (next, values) in [p, q, r, s].into_iter().enumerate() {
                    _mm_storeu_ps(panel.add((row + next) * PANEL_WIDTH + column), values);
                }
            }
        }
        for column in if whole_depth == depth { whole_width } else { 0 }..width {
            for row in if column < whole_width { whole_depth } else { 0 }..depth {
                *panel.add(row * PANEL_WIDTH + column) =
                    *from.add(row * matrix.row + column * matrix.column);
            }
        }
    }
}

/// # Safety
/// The pointers must lead to the product's matrices, which must be readable in whole vectors.
#[inline(always)]
unsafe fn by_dots<S: Simd>(simd: S, p: &Product, [a, b, c]: [*mut f32; 3]) {
    let (lanes, zero) = (Lanes::<S>::COUNT, Lanes::splat(simd, 0.0));
    let whole = p.k - p.k % lanes;
    for column in (0..p.n).step_by(4) {
        for row in (0..p.m).step_by(3) {
            // SAFETY: the caller's promise. A tile past the edge repeats the last row or column.
            unsafe {
                let left: [_; 3] = std::array::from_fn(|i| a.add((row + i).min(p.m - 1) * p.a.row));
                let right: [_; 4] =
                    std::array::from_fn(|j| b.add((column + j).min(p.n - 1) * p.b.column));
                let mut sums = [[zero; 3]; 4];
                macro_rules! add_products {
                    (|$from:ident| $load:expr) => {{
                        let mut lefts = [zero; 3];
                        for (value, $from) in lefts.iter_mut().zip(left) {
                            *value = $load;
                        }
                        for (sums, $from) in sums.iter_mut().zip(right) {
                            let value = $load;
                            for (sum, left) in sums.iter_mut().zip(lefts) {
                                *sum = left.mul_add(value, *sum);
                            }
                        }
                    }};
                }
                let mut at = 0;
                while at < whole {
                    add_products!(|from| Lanes::load(simd, from.add(at)));
                    at += lanes;
                }
                if at < p.k {
                    add_products!(|from| Lanes::load(simd, from.add(at)).first(p.k - at, 0.0));
                }
                let mut totals = [0.0; 12];
                for (total, sum) in totals.iter_mut().zip(sums.as_flattened()) {
                    *total = sum.sum();
                }
                for j in 0..(p.n - column).min(4) {
                    for i in 0..(p.m - row).min(3) {
                        let place = c.add((row + i) * p.c.row + (column + j) * p.c.column);
                        *place = totals[3 * j + i] + if p.accumulate { *place } else { 0.0 };
                    }
                }
            }
        }
    }
}
