//! One SIMD vector with ordinary operators, for whichever instruction set is found at run time.

use std::ops::{Add, Div, Mul, Sub};

use pulp::Simd;

/// No supported vector is longer.
pub const MOST_LANES: usize = 16;
const LANE_NUMBERS: [f32; MOST_LANES] =
    [0., 1., 2., 3., 4., 5., 6., 7., 8., 9., 10., 11., 12., 13., 14., 15.];

#[derive(Clone, Copy)]
pub struct Lanes<S: Simd>(S, pub S::f32s);

impl<S: Simd> Lanes<S> {
    pub const COUNT: usize = S::F32_LANES;

    #[inline(always)]
    pub fn new(simd: S, values: S::f32s) -> Self {
        Self(simd, values)
    }

    #[inline(always)]
    pub fn splat(simd: S, value: f32) -> Self {
        Self(simd, simd.splat_f32s(value))
    }

    /// # Safety
    /// `COUNT` values must be readable.
    #[inline(always)]
    pub unsafe fn load(simd: S, from: *const f32) -> Self {
        // SAFETY: the caller's promise.
        Self(simd, unsafe { from.cast::<S::f32s>().read_unaligned() })
    }

    /// # Safety
    /// `COUNT` values must be writable.
    #[inline(always)]
    pub unsafe fn store(self, to: *mut f32) {
        // SAFETY: the caller's promise.
        unsafe { to.cast::<S::f32s>().write_unaligned(self.1) }
    }

    #[inline(always)]
    pub fn to_array(self) -> [f32; MOST_LANES] {
        let mut values = [0.0; MOST_LANES];
        values[..Self::COUNT].copy_from_slice(bytemuck::cast_slice(&[self.1]));
        values
    }

    #[inline(always)]
    pub fn of(self, value: f32) -> Self {
        Self::splat(self.0, value)
    }

    #[inline(always)]
    pub fn mul_add(self, factor: Self, addend: Self) -> Self {
        Self(self.0, self.0.mul_add_e_f32s(self.1, factor.1, addend.1))
    }

    /// `then` where this is greater than `other`, else `otherwise`.
    #[inline(always)]
    pub fn if_above(self, other: Self, then: Self, otherwise: Self) -> Self {
        Self(
            self.0,
            self.0.select_f32s(self.0.greater_than_f32s(self.1, other.1), then.1, otherwise.1),
        )
    }

    /// Replaces all lanes after the first `count`.
    #[inline(always)]
    pub fn first(self, count: usize, rest: f32) -> Self {
        // SAFETY: the table is as long as the longest vector.
        let numbers = unsafe { Self::load(self.0, LANE_NUMBERS.as_ptr()) };
        self.of(count as f32).if_above(numbers, self, self.of(rest))
    }

    #[inline(always)]
    pub fn max(self, other: Self) -> Self {
        Self(self.0, self.0.max_f32s(self.1, other.1))
    }

    #[inline(always)]
    pub fn abs(self) -> Self {
        Self(self.0, self.0.abs_f32s(self.1))
    }

    #[inline(always)]
    pub fn sqrt(self) -> Self {
        Self(self.0, self.0.sqrt_f32s(self.1))
    }

    #[inline(always)]
    pub fn sum(self) -> f32 {
        self.0.reduce_sum_f32s(self.1)
    }

    #[inline(always)]
    pub fn greatest(self) -> f32 {
        self.0.reduce_max_f32s(self.1)
    }

    /// Exactly zero below -60, so that no denormal number slows what follows.
    #[inline(always)]
    pub fn exp(self) -> Self {
        // Adding this leaves the rounded, biased exponent in the lowest bits.
        const ROUNDER: f32 = 12_582_912.0 + 127.0;
        let simd = self.0;
        let x = Self(simd, simd.min_f32s(self.of(80.0).1, self.of(-61.0).max(self).1));
        let shifted = x.mul_add(x.of(std::f32::consts::LOG2_E), x.of(ROUNDER));
        let power = shifted - x.of(ROUNDER);
        let rest = power.mul_add(x.of(2.121_944_4e-4), power.mul_add(x.of(-0.693_359_4), x));
        let mut series = x.of(1.0 / 720.0);
        for coefficient in [1.0 / 120.0, 1.0 / 24.0, 1.0 / 6.0, 0.5, 1.0, 1.0] {
            series = series.mul_add(rest, x.of(coefficient));
        }
        let scale =
            simd.wrapping_dyn_shl_u32s(simd.transmute_u32s_f32s(shifted.1), simd.splat_u32s(23));
        x.of(-60.0).if_above(x, x.of(0.0), series * Self(simd, simd.transmute_f32s_u32s(scale)))
    }

    /// For positive, normal numbers.
    #[inline(always)]
    pub fn log(self) -> Self {
        const TWO_TO_23: f32 = 8_388_608.0;
        let simd = self.0;
        let root_half = std::f32::consts::FRAC_1_SQRT_2.to_bits();
        // Splits into a power of two and a fraction between the roots of a half and of two.
        let bits = simd.add_u32s(
            simd.transmute_u32s_f32s(self.1),
            simd.splat_u32s(1f32.to_bits() - root_half),
        );
        let exponent = simd.wrapping_dyn_shr_u32s(bits, simd.splat_u32s(23));
        let exponent = simd.or_u32s(exponent, simd.splat_u32s(TWO_TO_23.to_bits()));
        let power = Self(simd, simd.transmute_f32s_u32s(exponent)) - self.of(TWO_TO_23 + 127.0);
        let fraction = simd.add_u32s(
            simd.and_u32s(bits, simd.splat_u32s(0x007F_FFFF)),
            simd.splat_u32s(root_half),
        );
        let fraction = Self(simd, simd.transmute_f32s_u32s(fraction));
        let ratio = (fraction - self.of(1.0)) / (fraction + self.of(1.0));
        let mut series = self.of(2.0 / 9.0);
        for coefficient in [2.0 / 7.0, 2.0 / 5.0, 2.0 / 3.0, 2.0] {
            series = series.mul_add(ratio * ratio, self.of(coefficient));
        }
        power.mul_add(self.of(std::f32::consts::LN_2), series * ratio)
    }
}

macro_rules! operators {
    ($($name:ident $method:ident $call:ident),*) => {$(
        impl<S: Simd> $name for Lanes<S> {
            type Output = Self;
            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                Self(self.0, self.0.$call(self.1, other.1))
            }
        }
    )*};
}
operators!(Add add add_f32s, Sub sub sub_f32s, Mul mul mul_f32s, Div div div_f32s);

/// Writes the first `count` lanes `stride` apart, or adds them to what is there.
///
/// # Safety
/// All those places must be readable and writable.
#[inline(always)]
pub unsafe fn scatter<S: Simd>(
    lanes: Lanes<S>,
    to: *mut f32,
    (count, stride): (usize, usize),
    add: bool,
) {
    let values = lanes.to_array();
    for (lane, value) in values.iter().enumerate().take(Lanes::<S>::COUNT) {
        if lane < count {
            // SAFETY: the caller's promise.
            let place = unsafe { &mut *to.add(lane * stride) };
            *place = if add { *place + value } else { *value };
        }
    }
}
