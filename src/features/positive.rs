//! The inverse and the logarithm of a positive definite matrix, without its eigenvectors.
//! A few matrix products take a third of the time of a decomposition, which is the fallback.

mod series;

use faer::linalg::solvers::DenseSolveCore;
use faer::{Mat, MatRef, Side};
use ndarray::Array2;

use self::series::{add_product, square, twice_atanh};
use crate::base::Result;
use crate::base::linalg::eigen;

/// The eigenvalues of a matrix that is not positive definite, such as a thresholded one, are
/// raised to this. A choice: a lower floor would let rounding in `f32` rule the result.
const LEAST_EIGENVALUE: f32 = 1e-4;

/// faer's view of a symmetric matrix, for which row and column order are the same.
fn as_faer(matrix: &Array2<f32>) -> MatRef<'_, f32> {
    let entries = matrix.as_slice_memory_order().expect("a whole matrix");
    MatRef::from_column_major_slice(entries, matrix.nrows(), matrix.nrows())
}

/// The way back from `as_faer`: columns become rows.
fn to_array(matrix: &Mat<f32>) -> Array2<f32> {
    let columns: Vec<_> = (0..matrix.ncols()).map(|column| matrix.col_as_slice(column)).collect();
    Array2::from_shape_vec(matrix.shape(), columns.concat()).expect("a square")
}

/// Applies a function to the eigenvalues, each raised to `LEAST_EIGENVALUE` if it is below that.
fn by_eigenvalues(matrix: &Array2<f32>, function: fn(f32) -> f32) -> Result<Array2<f32>> {
    let (values, vectors) = eigen(matrix.view())?;
    Ok((&vectors * &values.mapv(|value| function(value.max(LEAST_EIGENVALUE)))).dot(&vectors.t()))
}

/// The inverse, by Cholesky's factor where no eigenvalue needs raising.
pub fn inverse(matrix: &Array2<f32>) -> Result<Array2<f32>> {
    if let Ok(cholesky) = as_faer(matrix).llt(Side::Lower) {
        let inverse = to_array(&cholesky.inverse());
        // The inverse's trace sums the reciprocals of the eigenvalues, and so bounds the least.
        if inverse.diag().sum() * LEAST_EIGENVALUE < 1.0 {
            return Ok(inverse);
        }
    }
    by_eigenvalues(matrix, f32::recip)
}

/// The matrix, usually the training people's mean, against which the tangent measure compares each
/// person's. It is kept as its square root.
pub struct Reference {
    pub root: Array2<f32>,
    root_squared: Mat<f32>,
}

impl Reference {
    pub fn from_root(root: Array2<f32>) -> Self {
        Self { root_squared: square(as_faer(&root)), root }
    }

    /// `log A` for the whitened matrix `A = root^-1 matrix root^-1`, as `2 atanh(Z)` of its
    /// Cayley transform `Z`. That series is quick, but refuses an `A` with an eigenvalue near 0 or
    /// very large; the eigenvalues then serve.
    pub fn logarithm(&self, matrix: &Array2<f32>) -> Result<Array2<f32>> {
        if let Some(logarithm) = self.cayley(matrix).and_then(|z| twice_atanh(&z)) {
            return Ok(to_array(&logarithm));
        }
        let whitening = inverse(&self.root)?;
        by_eigenvalues(&whitening.dot(matrix).dot(&whitening), f32::ln)
    }

    /// `Z = (A - 1) / (A + 1)`. That is `1 - 2 root (matrix + root^2)^-1 root`, so `A` is never
    /// formed. None if the sum in the middle is not positive definite.
    fn cayley(&self, matrix: &Array2<f32>) -> Option<Mat<f32>> {
        let factor = (as_faer(matrix) + &self.root_squared).llt(Side::Lower).ok()?;
        // With the sum as `L L'`, this becomes `L^-1 root`, and `Z = 1 - 2 solved' solved`.
        let mut solved = as_faer(&self.root).to_owned();
        factor.L().solve_lower_triangular_in_place(&mut solved);
        let mut z = Mat::identity(solved.nrows(), solved.nrows());
        add_product(&mut z, -2.0, solved.transpose(), solved.as_ref());
        Some(z)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::Key;
    use crate::base::linalg::{spectral, to_f64};

    #[test]
    fn the_series_agrees_with_the_eigenvalues_and_knows_its_bounds() {
        for (seed, least) in [0.9_f32, 0.5, 0.1, 0.01, 0.002, -0.01].into_iter().enumerate() {
            let mut normal = Key(seed as u64).normals();
            let mut positive = |floor: f32| {
                let half = Array2::from_shape_simple_fn((37, 20), || normal() as f32 * 0.2);
                half.dot(&half.t()) + Array2::<f32>::eye(37) * floor
            };
            let matrix = positive(least);
            let reference = Reference::from_root(positive(0.5));
            let quick = reference.cayley(&matrix).and_then(|z| twice_atanh(&z));
            assert!(if least < 0.0 { quick.is_none() } else { quick.is_some() || least < 0.05 });
            let whitening = spectral(to_f64(&reference.root).view(), f64::recip).unwrap();
            let whitened = whitening.dot(&to_f64(&matrix)).dot(&whitening);
            let exact = spectral(whitened.view(), |value| value.max(1e-4).ln()).unwrap();
            let error = to_f64(&reference.logarithm(&matrix).unwrap()) - exact;
            let allowed = 2e-5 + 2e-6 / f64::from(least.abs());
            assert!(error.iter().all(|error| error.abs() < allowed), "{least}: {error}");
        }
    }
}
