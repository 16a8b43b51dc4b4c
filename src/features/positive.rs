//! The inverse and the logarithm of a positive definite matrix, without its eigenvectors.
//! A few matrix products take a third of the time of a decomposition, which is the fallback.

use faer::linalg::matmul::triangular::{BlockStructure, matmul};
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
const BLOCK: usize = 3;
/// Each tightens the bound on the eigenvalues; a matrix that needs more is close to singular.
const MOST_SQUARINGS: usize = 6;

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

/// The point at which tangents are taken, kept as its square root.
pub struct Reference {
    pub root: Array2<f32>,
    matrix: Mat<f32>,
}

impl Reference {
    pub fn from_root(root: Array2<f32>) -> Self {
        Self { matrix: square(symmetric(&root)), root }
    }

    /// `log A` for `A = root^-1 x matrix x root^-1`.
    pub fn logarithm(&self, matrix: &Array2<f32>) -> Result<Array2<f32>> {
        if let Some(logarithm) = self.cayley(matrix).and_then(|z| twice_atanh(&z)) {
            return Ok(to_array(&logarithm));
        }
        let whitening = inverse(&self.root)?;
        by_eigenvalues(&whitening.dot(matrix).dot(&whitening), f32::ln)
    }

    /// `(A - 1) / (A + 1)`, which is `1 - 2 root (matrix + root^2)^-1 root`, so `A` is never formed.
    fn cayley(&self, matrix: &Array2<f32>) -> Option<Mat<f32>> {
        let factor = (symmetric(matrix) + &self.matrix).llt(Side::Lower).ok()?;
        let mut half = symmetric(&self.root).to_owned();
        factor.L().solve_lower_triangular_in_place(&mut half);
        let mut z = Mat::identity(half.nrows(), half.nrows());
        add_product(&mut z, -2.0, half.transpose(), half.as_ref());
        Some(z)
    }
}

/// For a product that is known to be symmetric, so that one triangle is enough.
fn add_product(sum: &mut Mat<f32>, factor: f32, a: MatRef<f32>, b: MatRef<f32>) {
    let (lower, whole) = (BlockStructure::TriangularLower, BlockStructure::Rectangular);
    matmul(&mut *sum, lower, Accum::Add, a, whole, b, whole, factor, Par::Seq);
    for column in 1..sum.ncols() {
        let (left, right) = sum.as_mut().split_at_col_mut(column);
        let above = right.col_mut(0).try_as_col_major_mut().expect("column-major").as_slice_mut();
        above.iter_mut().zip(left.as_ref().row(column).iter()).for_each(|(to, from)| *to = *from);
    }
}

fn times(a: MatRef<f32>, b: MatRef<f32>) -> Mat<f32> {
    let mut product = Mat::zeros(a.nrows(), a.nrows());
    add_product(&mut product, 1.0, a, b);
    product
}

fn square(a: MatRef<f32>) -> Mat<f32> {
    times(a, a)
}

/// A bound below 1 on the size of `Z`'s eigenvalues, from the Frobenius norm of a power of it.
fn reach(sixth: &Mat<f32>) -> Option<f64> {
    let mut higher: Option<Mat<f32>> = None;
    for squarings in 0..=MOST_SQUARINGS {
        let power = higher.as_ref().unwrap_or(sixth);
        let norm = f64::from(power.norm_l2());
        if norm < 0.5 {
            return Some(norm.powf(1.0 / f64::from(6 << squarings)).max(0.1));
        }
        higher = Some(square(power.as_ref()));
    }
    None
}

/// For `Z = X 2t/(1 + t^2)`, `atanh(Z)` is the sum over odd k of `2 t^k T_k(X) / k`. That is `X`
/// times a Chebyshev series in `U = T_2(X)`. None if an eigenvalue is not well between -1 and 1.
fn twice_atanh(z: &Mat<f32>) -> Option<Mat<f32>> {
    let (size, second) = (z.nrows(), square(z.as_ref()));
    let fourth = square(second.as_ref());
    let mut sixth = times(second.as_ref(), fourth.as_ref());
    let reach = reach(&sixth)?;
    let t = (1.0 - (1.0 - reach * reach).sqrt()) / reach;
    let odd = |at: usize| 4.0 * t.powi(2 * at as i32 + 1) / (2 * at + 1) as f64;
    let blocks = (1..).find(|blocks| odd(BLOCK * blocks) < TOLERANCE * (1.0 - t * t))?;
    let mut terms = vec![0.0; BLOCK * blocks + 1];
    (0..BLOCK * blocks).rev().for_each(|at| terms[at] = 2.0 * odd(at) - terms[at + 1]);
    terms[0] /= 2.0;
    // Replaces a matrix by a weighted sum of itself, 1, X^2 and X^4.
    let mix = |matrix: &mut Mat<f32>, [own, one, square, quartic]: [f64; 4]| {
        let [a, b, c] = [own, square / reach.powi(2), quartic / reach.powi(4)].map(|w| w as f32);
        for at in 0..size {
            let others = second.col_as_slice(at).iter().zip(fourth.col_as_slice(at));
            let column = matrix.col_as_slice_mut(at);
            column.iter_mut().zip(others).for_each(|(out, (x, y))| *out = a * *out + b * x + c * y);
            column[at] += one as f32;
        }
    };
    mix(&mut sixth, [32.0 / reach.powi(6), -1.0, 18.0, -48.0]);
    // Clenshaw's recurrence in T_3(U), using T_j T_3q = (T_(3q+j) + T_(3q-j)) / 2.
    let (mut sum, mut before) = (Mat::zeros(size, size), Mat::<f32>::zeros(size, size));
    for block in (0..blocks).rev() {
        let (start, twice) = (BLOCK * block, if block > 0 { 2.0 } else { 1.0 });
        let [a, b, c] = [terms[start], twice * terms[start + 1], twice * terms[start + 2]];
        (1..BLOCK).filter(|_| block > 0).for_each(|j| terms[start - j] -= terms[start + j]);
        mix(&mut before, [-1.0, a - b + c, 2.0 * b - 8.0 * c, 8.0 * c]);
        if block + 1 < blocks {
            add_product(&mut before, twice as f32, sixth.as_ref(), sum.as_ref());
        }
        std::mem::swap(&mut sum, &mut before);
    }
    before.fill(0.0);
    add_product(&mut before, reach.recip() as f32, z.as_ref(), sum.as_ref());
    Some(before)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::Key;
    use crate::base::linalg::{double, spectral};

    #[test]
    fn the_series_agrees_with_the_eigenvalues_and_knows_its_bounds() {
        for (seed, least) in [0.9_f32, 0.5, 0.1, 0.01, 0.002, -0.01].into_iter().enumerate() {
            let mut normal = Key(seed as u64).normals();
            let mut positive = |least: f32| {
                let half = Array2::from_shape_simple_fn((37, 20), || normal() as f32 * 0.2);
                half.dot(&half.t()) + Array2::<f32>::eye(37) * least
            };
            let (matrix, reference) = (positive(least), Reference::from_root(positive(0.5)));
            let quick = reference.cayley(&matrix).and_then(|z| twice_atanh(&z));
            assert!(if least < 0.0 { quick.is_none() } else { quick.is_some() || least < 0.05 });
            let whitening = spectral(double(&reference.root).view(), f64::recip).unwrap();
            let whitened = whitening.dot(&double(&matrix)).dot(&whitening);
            let exact = spectral(whitened.view(), |value| value.max(1e-4).ln()).unwrap();
            let error = double(&reference.logarithm(&matrix).unwrap()) - exact;
            let allowed = 2e-5 + 2e-6 / f64::from(least.abs());
            assert!(error.iter().all(|error| error.abs() < allowed), "{least}: {error}");
        }
    }
}
