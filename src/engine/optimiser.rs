//! The optimisers, as the numbers that a back end's update kernel needs at each step.

#[derive(Clone, Copy, Debug)]
pub struct Optimiser {
    pub rate: f32,
    pub weight_decay: f32,
    /// SGD with this momentum, or with `None` AdamW.
    pub momentum: Option<f32>,
}

// AdamW's constants are PyTorch's defaults.
pub const BETA1: f32 = 0.9;
pub const BETA2: f32 = 0.999;
const EPSILON: f64 = 1e-8;

/// Apart from its decay, a weight moves by `-length * first / (sqrt(second) + epsilon)`, where
/// `first` and `second` are the running moments of its gradient.
#[derive(Clone, Copy)]
pub struct AdamStep {
    pub length: f32,
    pub epsilon: f32,
}

impl Optimiser {
    /// Folds in both bias corrections, as at the end of section 2 of Kingma and Ba (2015).
    /// With `t = step + 1`:
    ///
    /// `length = rate * sqrt(1 - BETA2^t) / (1 - BETA1^t)`, `epsilon = EPSILON * sqrt(1 - BETA2^t)`
    pub(super) fn adam_step(&self, step: u32) -> AdamStep {
        let correction = |beta: f32| 1.0 - f64::from(beta).powf(f64::from(step) + 1.0);
        let root = correction(BETA2).sqrt();
        AdamStep {
            length: (f64::from(self.rate) * root / correction(BETA1)) as f32,
            epsilon: (EPSILON * root) as f32,
        }
    }
}
