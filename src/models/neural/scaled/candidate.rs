//! What the networks of one scale read, for one set of labels.

use ndarray::{Array2, Array3, Axis};

use super::people::ScaledPeople;
use crate::base::{Result, Run};
use crate::models::scales::{Kernel, Scale, Screen, Screened};

/// A kernel fits its own training people too well, so a network that learned from their shares
/// would trust its noise. It learns from left-out shares instead. But where an effect is spread
/// over every subnetwork, few people teach it a worse weighting than the plain sum. So at the scale
/// `all` it gets a mixture, in which the kernel's own view counts as much as this many people.
const PEOPLE_WORTH_OF_KERNEL: f32 = 100.0;

/// Each list has the network's blocks.
pub struct Candidate {
    pub scale: Scale,
    /// The mean of the inner folds' kernels. Only if the model is to be kept.
    pub kernel: Option<Kernel>,
    /// For the training people: to learn from, and by kernels that did not see them.
    pub to_learn: Vec<Array2<f32>>,
    pub left_out: Vec<Array2<f32>>,
    pub test: Vec<Array2<f32>>,
}

/// All that a candidate is made from, except labels.
pub struct Feeding<'a> {
    pub train: &'a ScaledPeople<'a>,
    pub test: Option<&'a ScaledPeople<'a>>,
    /// The mean number of regions in a subnetwork.
    pub usual_size: f32,
}

impl Feeding<'_> {
    pub fn candidate(&self, screen: &Screen, fit: &Screened, run: &Run) -> Result<Candidate> {
        let mut kernel = screen.mean_kernel(fit);
        let mut left_out = self.left_out_shares(screen, fit, run)?;
        let factor = self.unit_factor(&left_out);
        left_out *= factor;
        kernel.weights *= factor;

        let mut to_learn = left_out.clone();
        if screen.scale == Scale::All {
            let person_count = self.train.inputs.nrows() as f32;
            let own_view = PEOPLE_WORTH_OF_KERNEL / (PEOPLE_WORTH_OF_KERNEL + person_count);
            to_learn.scaled_add(own_view, &(self.train.shares(&kernel) - &left_out));
        }
        Ok(Candidate {
            scale: screen.scale,
            to_learn: self.train.blocks(&to_learn),
            left_out: self.train.blocks(&left_out),
            test: self.test.map(|test| test.blocks(&test.shares(&kernel))).unwrap_or_default(),
            kernel: Some(kernel),
        })
    }

    fn left_out_shares(&self, screen: &Screen, fit: &Screened, run: &Run) -> Result<Array3<f32>> {
        let ScaledPeople { shape, inputs, .. } = self.train;
        let by_fold = run.map_owned(screen.folds(), |number, fold| {
            let own = inputs.select(Axis(0), &fold.left_out);
            Ok(screen.kernel(fit, number).shares(*shape, own.view()))
        })?;
        let columns = by_fold[0].len_of(Axis(2));
        let mut shares = Array3::zeros((inputs.nrows(), shape.region_count, columns));
        for (fold, of_fold) in screen.folds().iter().zip(by_fold) {
            for (&person, own) in fold.left_out.iter().zip(of_fold.outer_iter()) {
                shares.index_axis_mut(Axis(0), person).assign(&own);
            }
        }
        Ok(shares)
    }

    /// A network averages over the regions of a subnetwork. With this factor, those averages sum to
    /// something of unit variance.
    fn unit_factor(&self, shares: &Array3<f32>) -> f32 {
        let spread = shares.sum_axis(Axis(1)).pow2().mean().unwrap_or(0.0).sqrt();
        let factor = self.usual_size / spread;
        if factor.is_finite() { factor } else { 0.0 }
    }
}
