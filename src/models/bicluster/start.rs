//! Where training starts: principal components, rotated by varimax.

use ndarray::{Array2, ArrayView2, Axis, s};

use crate::base::linalg::{double, eigen, orthonormal, product, single, spectral};
use crate::base::{Key, Result, Run, bad_data};
use crate::stats::cluster::best_pairing;

const SPARE_COMPONENTS: usize = 10;
const POWER_ITERATIONS: usize = 7;

/// People x factors of unit variance, and edges x factors, whose product approximates the data.
#[derive(Clone)]
pub struct Factors {
    pub scores: Array2<f64>,
    pub loadings: Array2<f64>,
}

impl Factors {
    /// At least `count` leading components of centred data, by randomised subspace iteration.
    pub fn principal(x: ArrayView2<f32>, count: usize, run: &Run) -> Result<Self> {
        let people = x.nrows() as f64;
        let mut loadings = single(&Array2::from_shape_simple_fn(
            (x.ncols(), count + SPARE_COMPONENTS),
            Key(0).normals(),
        ));
        let mut basis = Array2::zeros((0, 0));
        for _ in 0..=POWER_ITERATIONS {
            basis = orthonormal(double(&product(x, loadings.view(), run)?).view());
            loadings = product(x.t(), single(&basis).view(), run)?;
        }
        let loadings = double(&loadings);
        let (variances, turn) = eigen(loadings.t().dot(&loadings).view())?;
        let real = variances.iter().filter(|&&variance| variance > 1e-8 * variances.sum()).count();
        if real < count {
            return Err(bad_data!(
                "The data varies in only {real} ways, too few for {count} biclusters. Ask for fewer."
            ));
        }
        let turn = turn.slice(s![.., ..;-1]);
        Ok(Self {
            scores: basis.dot(&turn) * people.sqrt(),
            loadings: loadings.dot(&turn) / people.sqrt(),
        })
    }

    /// The first `count`, rotated so that each has few large loadings and scores skewed upward.
    pub fn varimax(&self, count: usize) -> Result<Self> {
        let (loadings, mut rotation) = (
            self.loadings.slice(s![.., ..count]).t().as_standard_layout().into_owned(),
            Array2::eye(count),
        );
        for _ in 0..100 {
            let mut pull = rotation.t().dot(&loadings);
            for mut row in pull.rows_mut() {
                let typical = row.dot(&row) / row.len() as f64;
                row.mapv_inplace(|value| value * (value * value - typical));
            }
            // The nearest rotation to the gradient is its polar factor.
            let gradient = loadings.dot(&pull.t());
            let square = gradient.t().dot(&gradient);
            let next = gradient.dot(&spectral(square.view(), |value| value.powf(-0.5))?);
            if !(next.t().dot(&next) - Array2::<f64>::eye(count))
                .iter()
                .all(|error| error.abs() < 1e-4)
            {
                break;
            }
            if (std::mem::replace(&mut rotation, next) - &rotation)
                .iter()
                .all(|change| change.abs() < 1e-6)
            {
                break;
            }
        }
        let scores = self.scores.slice(s![.., ..count]).dot(&rotation);
        let signs = scores.map_axis(Axis(0), |factor| {
            factor.iter().map(|score| score.powi(3)).sum::<f64>().signum()
        });
        Ok(Self { scores: scores * &signs, loadings: loadings.t().dot(&rotation) * signs })
    }

    /// Gives each factor the sign of its match in `like`. Skew cannot orient an even split of people.
    pub fn orient(&mut self, like: &Array2<f64>) {
        let agreement = self.loadings.t().dot(like);
        for (own, other) in best_pairing(agreement.mapv(f64::abs).view()).into_iter().enumerate() {
            let sign = other.map_or(1.0, |other| agreement[[own, other]].signum());
            self.loadings.column_mut(own).mapv_inplace(|value| value * sign);
            self.scores.column_mut(own).mapv_inplace(|value| value * sign);
        }
    }
}
