//! The optimisers, as the numbers that a back end's update kernel needs at each step.

#[derive(Clone, Copy, Debug)]
pub struct Optimiser {
    pub rate: f32,
    pub weight_decay: f32,
    /// SGD with this momentum, or with `None` AdamW.
    pub momentum: Option<f32>,
}

pub const BETA1: f32 = 0.9;
pub const BETA2: f32 = 0.999;
const EPSILON: f64 = 1e-8;

impl Optimiser {
    /// AdamW's step length and epsilon at a step counted from 0, with both bias corrections folded in.
    pub fn corrected(&self, step: u32) -> (f32, f32) {
        let unbiased = |beta: f32| 1.0 - f64::from(beta).powf(f64::from(step) + 1.0);
        let spread = unbiased(BETA2).sqrt();
        ((f64::from(self.rate) * spread / unbiased(BETA1)) as f32, (EPSILON * spread) as f32)
    }
}
