//! The optimiser's kernel: one pass over the flat parameter vector.

use pulp::{Simd, WithSimd};

use super::lanes::Lanes;
use crate::engine::optimiser::{AdamStep, BETA1, BETA2, Optimiser};

/// An idle weight's moments decay for ever; this keeps them out of the slow denormal range.
const FLOOR: f32 = 1e-30;

/// One step of the optimiser. The slices are equally long, and a whole number of vectors.
pub struct Update<'a> {
    pub optimiser: Optimiser,
    /// Counted from 0.
    pub step: u32,
    pub weights: &'a mut [f32],
    pub gradients: &'a [f32],
    pub first_moments: &'a mut [f32],
    pub second_moments: &'a mut [f32],
}

impl WithSimd for Update<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        match self.optimiser.momentum {
            Some(momentum) => self.sgd(simd, momentum),
            None => self.adamw(simd),
        }
    }
}

impl Update<'_> {
    /// `m = momentum * m + g + weight_decay * w`, and then `w -= rate * m`.
    #[inline(always)]
    fn sgd<S: Simd>(self, simd: S, momentum: f32) {
        let Optimiser { rate, weight_decay, .. } = self.optimiser;
        let (weights, _) = S::as_mut_simd_f32s(self.weights);
        let (gradients, _) = S::as_simd_f32s(self.gradients);
        let (firsts, _) = S::as_mut_simd_f32s(self.first_moments);
        for ((weight, gradient), first) in weights.iter_mut().zip(gradients).zip(firsts) {
            let w = Lanes::new(simd, *weight);
            let g = Lanes::new(simd, *gradient);
            let m = Lanes::new(simd, *first);
            let m = m.mul_add(w.constant(momentum), w.mul_add(w.constant(weight_decay), g));
            *first = m.values;
            *weight = m.mul_add(w.constant(-rate), w).values;
        }
    }

    /// `m = BETA1 * m + (1 - BETA1) * g` and `v = BETA2 * v + (1 - BETA2) * g^2`, and then
    /// `w = (1 - rate * weight_decay) * w - length * m / (sqrt(v) + epsilon)`.
    #[inline(always)]
    fn adamw<S: Simd>(self, simd: S) {
        let Optimiser { rate, weight_decay, .. } = self.optimiser;
        let AdamStep { length, epsilon } = self.optimiser.adam_step(self.step);
        let floor = Lanes::splat(simd, FLOOR);
        let (weights, _) = S::as_mut_simd_f32s(self.weights);
        let (gradients, _) = S::as_simd_f32s(self.gradients);
        let (firsts, _) = S::as_mut_simd_f32s(self.first_moments);
        let (seconds, _) = S::as_mut_simd_f32s(self.second_moments);
        let moments = firsts.iter_mut().zip(seconds);
        for ((weight, gradient), (first, second)) in weights.iter_mut().zip(gradients).zip(moments)
        {
            let w = Lanes::new(simd, *weight);
            let g = Lanes::new(simd, *gradient);
            let m = Lanes::new(simd, *first);
            let v = Lanes::new(simd, *second);
            let m = m.mul_add(w.constant(BETA1), g.mul_add(w.constant(1.0 - BETA1), floor));
            let v = v.mul_add(w.constant(BETA2), (g * w.constant(1.0 - BETA2)).mul_add(g, floor));
            let direction = m / (v.sqrt() + w.constant(epsilon));
            let decayed = w * w.constant(1.0 - rate * weight_decay);
            *first = m.values;
            *second = v.values;
            *weight = direction.mul_add(w.constant(-length), decayed).values;
        }
    }
}
