//! The optimiser's kernel: one pass over the flat parameter vector.

use pulp::{Arch, Simd, WithSimd};

use super::lanes::Lanes;
use crate::engine::optimiser::{BETA1, BETA2, Optimiser};

/// An idle weight's moments decay for ever; this keeps them out of the slow denormal range.
const FLOOR: f32 = 1e-30;

/// `both` holds the weights and then the gradients, `moments` the first and then the second.
pub fn step(arch: Arch, optimiser: Optimiser, step: u32, both: &mut [f32], moments: &mut [f32]) {
    arch.dispatch(Update { optimiser, step, both, moments });
}

struct Update<'a> {
    optimiser: Optimiser,
    step: u32,
    both: &'a mut [f32],
    moments: &'a mut [f32],
}

impl WithSimd for Update<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Optimiser { rate, weight_decay, momentum } = self.optimiser;
        let (both, moments) =
            (S::as_mut_simd_f32s(self.both).0, S::as_mut_simd_f32s(self.moments).0);
        let (weights, gradients) = both.split_at_mut(both.len() / 2);
        let (firsts, seconds) = moments.split_at_mut(weights.len());
        let (length, epsilon) = self.optimiser.corrected(self.step);
        for (((weight, gradient), first), second) in
            weights.iter_mut().zip(gradients).zip(firsts).zip(seconds)
        {
            let (w, g) = (Lanes::new(simd, *weight), Lanes::new(simd, *gradient));
            let (m, v) = (Lanes::new(simd, *first), Lanes::new(simd, *second));
            if let Some(momentum) = momentum {
                let m = m.mul_add(w.of(momentum), w.mul_add(w.of(weight_decay), g));
                (*first, *weight) = (m.1, m.mul_add(w.of(-rate), w).1);
                continue;
            }
            let m = m.mul_add(w.of(BETA1), g.mul_add(w.of(1.0 - BETA1), w.of(FLOOR)));
            let v = v.mul_add(w.of(BETA2), (g * w.of(1.0 - BETA2)).mul_add(g, w.of(FLOOR)));
            let direction = m / (v.sqrt() + w.of(epsilon));
            (*first, *second) = (m.1, v.1);
            *weight = direction.mul_add(w.of(-length), w * w.of(1.0 - rate * weight_decay)).1;
        }
    }
}
