//! The inverse and the logarithm of a positive definite matrix, without its eigenvectors.
//! A few matrix products take a third of the time of a decomposition, which is the fallback.

use faer::linalg::matmul::matmul;
use faer::linalg::solvers::DenseSolveCore;
use faer::{Accum, Mat, MatRef, Par, Side};
use ndarray::Array2;

use crate::base::Result;
use crate::base::linalg::eigen;

/// Matrices that are not positive definite, such as thresholded ones, are raised to this.
const LEAST_EIGENVALUE: f32 = 1e-4;
/// The error allowed in the logarithm of an eigenvalue; an entry's is about a tenth of it.
const TOLERANCE: f64 = 3e-5;
/// Chebyshev polynomials are built up to this degree, and the series is then summed in powers of that one.
const BLOCK: usize = 6;

fn symmetric(matrix: &Array2<f32>) -> MatRef<'_, f32> {
    MatRef::from_column_major_slice(
        matrix.as_slice_memory_order().expect("a whole matrix"),
        matrix.nrows(),
        matrix.nrows(),
    )
}

fn to_array(matrix: &Mat<f32>) -> Array2<f32> {
    let columns: Vec<_> = (0..matrix.ncols()).map(|column| matrix.col_as_slice(column)).collect();
    Array2::from_shape_vec(matrix.shape(), columns.concat()).expect("a square")
}

fn by_eigenvalues(matrix: &Array2<f32>, function: fn(f32) -> f32) -> Result<Array2<f32>> {
    let (values, vectors) = eigen(matrix.view())?;
    Ok((&vectors * &values.mapv(|value| function(value.max(LEAST_EIGENVALUE)))).dot(&vectors.t()))
}

pub fn inverse(matrix: &Array2<f32>) -> Result<Array2<f32>> {
    let quick = symmetric(matrix).llt(Side::Lower).ok().map(|factor| to_array(&factor.inverse()));
    let trusted = quick.filter(|inverse| inverse.diag().sum() * LEAST_EIGENVALUE < 1.0);
    trusted.map_or_else(|| by_eigenvalues(matrix, f32::recip), Ok)
}

/// `log(whitening x matrix x whitening)`. `least` should bound that product's eigenvalues from below.
pub fn whitened_logarithm(
    matrix: &Array2<f32>,
    whitening: &Array2<f32>,
    least: f32,
) -> Result<Array2<f32>> {
    let whitened = symmetric(whitening) * symmetric(matrix) * symmetric(whitening);
    series(&whitened, least).map_or_else(
        || by_eigenvalues(&to_array(&whitened), f32::ln),
        |logarithm| Ok(to_array(&logarithm)),
    )
}

/// `log A = log c + 2 atanh(Z)` with `Z = (A - c)/(A + c)`, and for `Z = X 2t/(1 + t^2)`,
/// `atanh(Z)` is the sum over odd k of `2 t^k T_k(X) / k`. None if the eigenvalues are out of bounds.
fn series(matrix: &Mat<f32>, least: f32) -> Option<Mat<f32>> {
    let (size, most) = (matrix.nrows(), matrix.norm_l2());
    if !(least >= LEAST_EIGENVALUE && most > least) {
        return None;
    }
    let (centre, root) = ((least * most).sqrt(), f64::from(most / least).powf(0.25));
    let t = (root - 1.0) / (root + 1.0);
    let shifted = |mut matrix: Mat<f32>, by: f32| {
        (0..size).for_each(|at| matrix[(at, at)] += by);
        matrix
    };
    let reach = (2.0 * t / (1.0 + t * t)) as f32;
    let first = shifted(
        shifted(matrix.clone(), centre).llt(Side::Lower).ok()?.inverse()
            * faer::Scale(-2.0 * centre / reach),
        1.0 / reach,
    );
    // `2ab - less`, which is how Chebyshev polynomials multiply.
    let twice = |a: &Mat<f32>, b: &Mat<f32>, less: &Mat<f32>| {
        let mut out = -less;
        matmul(&mut out, Accum::Add, a, b, 2.0, Par::Seq);
        out
    };
    let identity = Mat::identity(size, size);
    let second = twice(&first, &first, &identity);
    let third = twice(&second, &first, &first);
    let (fifth, sixth) = (twice(&second, &third, &first), twice(&third, &third, &identity));
    let term = |degree: usize| {
        if degree % 2 == 1 { 4.0 * t.powi(degree as i32) / degree as f64 } else { 0.0 }
    };
    let blocks = (1..).find(|blocks| term(BLOCK * blocks + 1) < TOLERANCE * (1.0 - t * t))?;
    let mut terms: Vec<f64> = (0..BLOCK * blocks).map(term).collect();
    // Clenshaw's recurrence in T_6, using T_j T_6q = (T_(6q+j) + T_(6q-j)) / 2.
    let (mut sum, mut before) = (Mat::zeros(size, size), Mat::<f32>::zeros(size, size));
    for block in (0..blocks).rev() {
        let [a, b, c] = [1, 3, 5].map(|degree| {
            let own = terms[BLOCK * block + degree];
            if block > 0 {
                terms[BLOCK * block - degree] -= own;
            }
            (if block > 0 { 2.0 * own } else { own }) as f32
        });
        faer::zip!(&mut before, &first, &third, &fifth)
            .for_each(|faer::unzip!(out, x, y, z)| *out = a * *x + b * *y + c * *z - *out);
        if block + 1 < blocks {
            matmul(
                &mut before,
                Accum::Add,
                &sixth,
                &sum,
                if block > 0 { 2.0 } else { 1.0 },
                Par::Seq,
            );
        }
        std::mem::swap(&mut sum, &mut before);
    }
    let logarithm = shifted(sum, centre.ln());
    // An eigenvalue below the bound shows as a failure of Cholesky's method on what should be positive.
    shifted(matrix.clone(), -0.99 * least).llt(Side::Lower).ok().map(|_| logarithm)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::Key;

    #[test]
    fn the_series_agrees_with_the_eigenvalues_and_knows_its_bounds() {
        for (seed, least) in [0.5_f32, 0.1, 0.01, 0.002].into_iter().enumerate() {
            let mut normal = Key(seed as u64).normals();
            let half = Array2::from_shape_simple_fn((37, 20), || normal() as f32 * 0.3);
            let matrix = half.dot(&half.t()) + Array2::<f32>::eye(37) * least;
            let quick = to_array(&series(&symmetric(&matrix).to_owned(), least).unwrap());
            let error = quick - by_eigenvalues(&matrix, f32::ln).unwrap();
            assert!(
                error.iter().all(|error| error.abs() < 2e-5 + 2e-6 / least),
                "{least}: {error}"
            );
            assert!(series(&symmetric(&matrix).to_owned(), 1.5 * least).is_none());
        }
    }
}
