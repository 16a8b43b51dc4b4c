//! Where training starts: principal components, rotated by varimax.

use ndarray::{Array2, ArrayView2, Axis, s};

use crate::base::linalg::{eigen, orthonormal, product, spectral, to_f32, to_f64};
use crate::base::{Key, Result, Run, bad_data};
use crate::stats::cluster::best_pairing;

/// Components found beyond those wanted, which make those more exact. Halko, Martinsson and
/// Tropp (2011), whose method this is, suggest 5 or 10.
const SPARE_COMPONENTS: usize = 10;
/// The most that scikit-learn's `randomized_svd` takes by default.
const POWER_ITERATIONS: usize = 7;
/// A component with less than this share of the variance is taken for rounding in `f32`.
const LEAST_VARIANCE_SHARE: f64 = 1e-8;
/// Varimax ends after this many steps, or once no entry of the rotation moves by the tolerance.
const MOST_VARIMAX_STEPS: usize = 100;
const VARIMAX_TOLERANCE: f64 = 1e-6;
/// A step further than this from orthogonal came from a singular gradient, and is not taken.
const ORTHOGONALITY_TOLERANCE: f64 = 1e-4;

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
        let shape = (x.ncols(), count + SPARE_COMPONENTS);
        let mut loadings = to_f32(&Array2::from_shape_simple_fn(shape, Key(0).normals()));
        let mut basis = Array2::zeros((0, 0));
        for _ in 0..=POWER_ITERATIONS {
            basis = orthonormal(to_f64(&product(x, loadings.view(), run)?).view());
            loadings = product(x.t(), to_f32(&basis).view(), run)?;
        }
        let loadings = to_f64(&loadings);
        let (variances, axes) = eigen(loadings.t().dot(&loadings).view())?;
        let least = LEAST_VARIANCE_SHARE * variances.sum();
        let rank = variances.iter().filter(|&&variance| variance > least).count();
        if rank < count {
            return Err(bad_data!(
                "The data varies in only {rank} ways, too few for {count} biclusters. \
                 Ask for fewer."
            ));
        }
        let largest_first = axes.slice(s![.., ..;-1]);
        Ok(Self {
            scores: basis.dot(&largest_first) * people.sqrt(),
            loadings: loadings.dot(&largest_first) / people.sqrt(),
        })
    }

    /// The first `count`, rotated so that each has few large loadings and scores skewed upward.
    pub fn varimax(&self, count: usize) -> Result<Self> {
        let loadings = self.loadings.slice(s![.., ..count]).t().as_standard_layout().into_owned();
        let rotation = varimax_rotation(&loadings)?;
        let scores = self.scores.slice(s![.., ..count]).dot(&rotation);
        let skew_signs = scores.map_axis(Axis(0), |factor| {
            factor.iter().map(|score| score.powi(3)).sum::<f64>().signum()
        });
        Ok(Self {
            scores: scores * &skew_signs,
            loadings: loadings.t().dot(&rotation) * skew_signs,
        })
    }

    /// Gives each factor the sign of its match among other loadings, since skew cannot orient an
    /// even split of people.
    pub fn orient(&mut self, like: &Array2<f64>) {
        let agreement = self.loadings.t().dot(like);
        let matches = best_pairing(agreement.mapv(f64::abs).view());
        for (factor, other) in matches.into_iter().enumerate() {
            let sign = other.map_or(1.0, |other| agreement[[factor, other]].signum());
            self.loadings.column_mut(factor).mapv_inplace(|value| value * sign);
            self.scores.column_mut(factor).mapv_inplace(|value| value * sign);
        }
    }
}

/// For factors x edges, the rotation that maximises the variance of each factor's squared
/// loadings, summed over the factors (Kaiser 1958). The edges are not normalised first.
fn varimax_rotation(loadings: &Array2<f64>) -> Result<Array2<f64>> {
    let identity = Array2::<f64>::eye(loadings.nrows());
    let mut rotation = identity.clone();
    for _ in 0..MOST_VARIMAX_STEPS {
        // The criterion's slope at a rotated loading l is in proportion to l (l^2 - mean l^2).
        let mut slopes = rotation.t().dot(loadings);
        for mut factor in slopes.rows_mut() {
            let mean_square = factor.dot(&factor) / factor.len() as f64;
            factor.mapv_inplace(|loading| loading * (loading * loading - mean_square));
        }
        // The nearest rotation to the gradient G is its polar factor, G (G'G)^-1/2.
        let gradient = loadings.dot(&slopes.t());
        let square = gradient.t().dot(&gradient);
        let next = gradient.dot(&spectral(square.view(), |value| value.powf(-0.5))?);
        if !all_close(&next.t().dot(&next), &identity, ORTHOGONALITY_TOLERANCE) {
            break;
        }
        let converged = all_close(&rotation, &next, VARIMAX_TOLERANCE);
        rotation = next;
        if converged {
            break;
        }
    }
    Ok(rotation)
}

/// Whether all entries differ by less than the tolerance; false if one is NaN.
fn all_close(a: &Array2<f64>, b: &Array2<f64>, tolerance: f64) -> bool {
    a.iter().zip(b).all(|(a, b)| (a - b).abs() < tolerance)
}
