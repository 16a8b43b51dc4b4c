//! One SIMD vector with ordinary operators, for whichever instruction set is found at run time.
//!
//! Whatever touches a vector is `#[inline(always)]`, here and in the kernels: only code that is
//! inlined into `Arch::dispatch` is compiled for the instruction set that was found.

use std::f32::consts::{FRAC_1_SQRT_2, LN_2, LOG2_E};
use std::ops::{Add, Div, Mul, Sub};

use pulp::Simd;

/// No supported vector is longer.
pub const MOST_LANES: usize = 16;
const LANE_NUMBERS: [f32; MOST_LANES] =
    [0., 1., 2., 3., 4., 5., 6., 7., 8., 9., 10., 11., 12., 13., 14., 15.];

// The layout of an `f32` (IEEE 754).
const FRACTION_BITS: u32 = 23;
const FRACTION_MASK: u32 = (1 << FRACTION_BITS) - 1;
const EXPONENT_BIAS: f32 = 127.0;
/// From here to twice as much, an `f32`'s fraction bits count in ones.
const TWO_TO_23: f32 = 8_388_608.0;

#[derive(Clone, Copy)]
pub struct Lanes<S: Simd> {
    simd: S,
    pub values: S::f32s,
}

impl<S: Simd> Lanes<S> {
    pub const COUNT: usize = S::F32_LANES;

    #[inline(always)]
    pub fn new(simd: S, values: S::f32s) -> Self {
        Self { simd, values }
    }

    /// The value in every lane.
    #[inline(always)]
    pub fn splat(simd: S, value: f32) -> Self {
        Self::new(simd, simd.splat_f32s(value))
    }

    /// `splat`, for the same instruction set as this vector.
    #[inline(always)]
    pub fn constant(self, value: f32) -> Self {
        Self::splat(self.simd, value)
    }

    /// # Safety
    /// `COUNT` values must be readable.
    #[inline(always)]
    pub unsafe fn load(simd: S, from: *const f32) -> Self {
        // SAFETY: the caller's promise.
        Self::new(simd, unsafe { from.cast::<S::f32s>().read_unaligned() })
    }

    /// # Safety
    /// `COUNT` values must be writable.
    #[inline(always)]
    pub unsafe fn store(self, to: *mut f32) {
        // SAFETY: the caller's promise.
        unsafe { to.cast::<S::f32s>().write_unaligned(self.values) }
    }

    /// Writes the first `count` lanes `stride` apart, or with `add` adds them to what is there.
    ///
    /// # Safety
    /// All those places must be readable and writable.
    #[inline(always)]
    pub unsafe fn scatter(self, to: *mut f32, count: usize, stride: usize, add: bool) {
        let values = self.to_array();
        for (lane, value) in values.iter().enumerate().take(Self::COUNT) {
            if lane < count {
                // SAFETY: the caller's promise.
                let place = unsafe { &mut *to.add(lane * stride) };
                *place = if add { *place + value } else { *value };
            }
        }
    }

    /// The lanes, followed by zeros.
    #[inline(always)]
    pub fn to_array(self) -> [f32; MOST_LANES] {
        let mut values = [0.0; MOST_LANES];
        values[..Self::COUNT].copy_from_slice(bytemuck::cast_slice(&[self.values]));
        values
    }

    #[inline(always)]
    pub fn mul_add(self, factor: Self, addend: Self) -> Self {
        Self::new(self.simd, self.simd.mul_add_e_f32s(self.values, factor.values, addend.values))
    }

    /// `then` where this is greater than `other`, else `otherwise`.
    #[inline(always)]
    pub fn if_above(self, other: Self, then: Self, otherwise: Self) -> Self {
        let above = self.simd.greater_than_f32s(self.values, other.values);
        Self::new(self.simd, self.simd.select_f32s(above, then.values, otherwise.values))
    }

    /// Replaces all lanes after the first `count` with `rest`.
    #[inline(always)]
    pub fn keep_first(self, count: usize, rest: f32) -> Self {
        // SAFETY: the table is as long as the longest vector.
        let numbers = unsafe { Self::load(self.simd, LANE_NUMBERS.as_ptr()) };
        self.constant(count as f32).if_above(numbers, self, self.constant(rest))
    }

    #[inline(always)]
    pub fn max(self, other: Self) -> Self {
        Self::new(self.simd, self.simd.max_f32s(self.values, other.values))
    }

    #[inline(always)]
    fn min(self, other: Self) -> Self {
        Self::new(self.simd, self.simd.min_f32s(self.values, other.values))
    }

    #[inline(always)]
    pub fn abs(self) -> Self {
        Self::new(self.simd, self.simd.abs_f32s(self.values))
    }

    #[inline(always)]
    pub fn sqrt(self) -> Self {
        Self::new(self.simd, self.simd.sqrt_f32s(self.values))
    }

    /// The sum of the lanes.
    #[inline(always)]
    pub fn sum(self) -> f32 {
        self.simd.reduce_sum_f32s(self.values)
    }

    /// The maximum of the lanes.
    #[inline(always)]
    pub fn greatest(self) -> f32 {
        self.simd.reduce_max_f32s(self.values)
    }

    #[inline(always)]
    fn to_bits(self) -> S::u32s {
        self.simd.transmute_u32s_f32s(self.values)
    }

    #[inline(always)]
    fn from_bits(simd: S, bits: S::u32s) -> Self {
        Self::new(simd, simd.transmute_f32s_u32s(bits))
    }

    /// `exp(x) = 2^power * exp(rest)`, with `power = round(x / ln 2)`, `rest = x - power * ln 2`,
    /// and Taylor's series for `exp(rest)`. The limits are also those of `shaders/map.wgsl`.
    #[inline(always)]
    pub fn exp(self) -> Self {
        // Below this the result is exactly zero, so that no denormal number slows what follows.
        const LOWEST: f32 = -60.0;
        // Larger arguments are cut to this, well short of overflow.
        const HIGHEST: f32 = 80.0;
        // Adding this leaves the rounded, biased exponent in the lowest bits.
        const ROUNDER: f32 = 1.5 * TWO_TO_23 + EXPONENT_BIAS;
        // ln 2 in two parts, as in Cephes's `expf`; `power` times the first is exact.
        const LN_2_HIGH: f32 = 0.693_359_4;
        const LN_2_LOW: f32 = -2.121_944_4e-4;

        let simd = self.simd;
        let x = self.constant(HIGHEST).min(self.constant(LOWEST - 1.0).max(self));
        let shifted = x.mul_add(x.constant(LOG2_E), x.constant(ROUNDER));
        let power = shifted - x.constant(ROUNDER);
        let rest = power.mul_add(x.constant(-LN_2_LOW), power.mul_add(x.constant(-LN_2_HIGH), x));
        let mut series = x.constant(1.0 / 720.0);
        for coefficient in [1.0 / 120.0, 1.0 / 24.0, 1.0 / 6.0, 0.5, 1.0, 1.0] {
            series = series.mul_add(rest, x.constant(coefficient));
        }
        let scale = simd.wrapping_dyn_shl_u32s(shifted.to_bits(), simd.splat_u32s(FRACTION_BITS));
        x.constant(LOWEST).if_above(x, x.constant(0.0), series * Self::from_bits(simd, scale))
    }

    /// For positive, normal numbers `x = 2^power * fraction`, with the fraction between the roots
    /// of a half and of two: `log(x) = power * ln 2 + 2 * atanh((fraction - 1) / (fraction + 1))`.
    #[inline(always)]
    pub fn log(self) -> Self {
        let simd = self.simd;
        let root_half = FRAC_1_SQRT_2.to_bits();
        let bits = simd.add_u32s(self.to_bits(), simd.splat_u32s(1f32.to_bits() - root_half));
        let exponent = simd.wrapping_dyn_shr_u32s(bits, simd.splat_u32s(FRACTION_BITS));
        let exponent = simd.or_u32s(exponent, simd.splat_u32s(TWO_TO_23.to_bits()));
        let power = Self::from_bits(simd, exponent) - self.constant(TWO_TO_23 + EXPONENT_BIAS);
        let fraction = simd.and_u32s(bits, simd.splat_u32s(FRACTION_MASK));
        let fraction = Self::from_bits(simd, simd.add_u32s(fraction, simd.splat_u32s(root_half)));
        let ratio = (fraction - self.constant(1.0)) / (fraction + self.constant(1.0));
        let mut series = self.constant(2.0 / 9.0);
        for coefficient in [2.0 / 7.0, 2.0 / 5.0, 2.0 / 3.0, 2.0] {
            series = series.mul_add(ratio * ratio, self.constant(coefficient));
        }
        power.mul_add(self.constant(LN_2), series * ratio)
    }
}

macro_rules! operators {
    ($($name:ident $method:ident $call:ident),*) => {$(
        impl<S: Simd> $name for Lanes<S> {
            type Output = Self;
            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                Self::new(self.simd, self.simd.$call(self.values, other.values))
            }
        }
    )*};
}
operators!(Add add add_f32s, Sub sub sub_f32s, Mul mul mul_f32s, Div div div_f32s);
