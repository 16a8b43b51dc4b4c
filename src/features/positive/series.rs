//! `2 atanh(Z)` for a symmetric matrix, as a Chebyshev series that takes few matrix products.
//!
//! Let `radius = 2t / (1 + t^2)` bound the size of `Z`'s eigenvalues, and `X = Z / radius`. Then
//! `2 atanh(Z)` is the sum over odd k of `4 t^k T_k(X) / k`, where `T_k` is Chebyshev's polynomial.
//! That is `X` times a series in the polynomials of `U = T_2(X)`.

use faer::linalg::matmul::triangular::{BlockStructure, matmul};
use faer::{Accum, Mat, MatRef, Par};

/// The error allowed in the logarithm of an eigenvalue; an entry's is about a tenth of it.
const TOLERANCE: f64 = 3e-5;
/// The terms summed for each matrix product. The polynomials below are written out for three.
const BLOCK: usize = 3;
/// Each tightens the bound on the eigenvalues; a matrix that needs more is close to singular.
const MOST_SQUARINGS: u32 = 6;
/// Squaring stops below this norm. A choice: lower means more squarings, higher more terms.
const SMALL_NORM: f64 = 0.5;
/// Keeps `Z / radius` defined where `Z` is zero.
const LEAST_RADIUS: f64 = 0.1;

/// `sum += factor a b`, for a product that is known to be symmetric, so one triangle is enough.
pub fn add_product(sum: &mut Mat<f32>, factor: f32, a: MatRef<f32>, b: MatRef<f32>) {
    let lower = BlockStructure::TriangularLower;
    let whole = BlockStructure::Rectangular;
    matmul(&mut *sum, lower, Accum::Add, a, whole, b, whole, factor, Par::Seq);
    // The lower triangle is mirrored into the upper.
    for column in 1..sum.ncols() {
        let (earlier, rest) = sum.as_mut().split_at_col_mut(column);
        let above = rest.col_mut(0).try_as_col_major_mut().expect("column-major").as_slice_mut();
        for (entry, mirrored) in above.iter_mut().zip(earlier.as_ref().row(column).iter()) {
            *entry = *mirrored;
        }
    }
}

fn symmetric_product(a: MatRef<f32>, b: MatRef<f32>) -> Mat<f32> {
    let mut product = Mat::zeros(a.nrows(), a.nrows());
    add_product(&mut product, 1.0, a, b);
    product
}

/// `a a`, for a symmetric matrix.
pub fn square(a: MatRef<f32>) -> Mat<f32> {
    symmetric_product(a, a)
}

/// None if an eigenvalue is not well between -1 and 1.
pub fn twice_atanh(z: &Mat<f32>) -> Option<Mat<f32>> {
    let second = square(z.as_ref());
    let fourth = square(second.as_ref());
    let sixth = symmetric_product(second.as_ref(), fourth.as_ref());
    let radius = radius_bound(&sixth)?;
    let powers = Powers { second, fourth, radius };

    // T_3(U) = T_6(X) = 32 X^6 - 48 X^4 + 18 X^2 - 1
    let mut t3 = sixth;
    powers.scale_and_add(&mut t3, 32.0 / radius.powi(6), [-1.0, 18.0, -48.0]);

    // Clenshaw's recurrence in T_3(U), a block of terms at a time, from the highest.
    let mut terms = coefficients(radius)?;
    let block_count = terms.len() / BLOCK;
    let mut sum = Mat::zeros(z.nrows(), z.nrows());
    let mut previous = Mat::<f32>::zeros(z.nrows(), z.nrows());
    for block in (0..block_count).rev() {
        // T_(3q+j) = 2 T_j T_3q - T_(3q-j), whose last term passes to the block below.
        let start = BLOCK * block;
        let factor = if block > 0 { 2.0 } else { 1.0 };
        if block > 0 {
            for j in 1..BLOCK {
                terms[start - j] -= terms[start + j];
            }
        }
        // a + b T_1(U) + c T_2(U), with T_1(U) = 2 X^2 - 1 and T_2(U) = 8 X^4 - 8 X^2 + 1
        let a = terms[start];
        let b = factor * terms[start + 1];
        let c = factor * terms[start + 2];
        powers.scale_and_add(&mut previous, -1.0, [a - b + c, 2.0 * b - 8.0 * c, 8.0 * c]);
        if block + 1 < block_count {
            add_product(&mut previous, factor as f32, t3.as_ref(), sum.as_ref());
        }
        std::mem::swap(&mut sum, &mut previous);
    }

    let mut result = previous;
    result.fill(0.0);
    add_product(&mut result, radius.recip() as f32, z.as_ref(), sum.as_ref());
    Some(result)
}

/// A bound below 1 on the size of `Z`'s eigenvalues, given `Z^6`: for any power p, none exceeds
/// the p-th root of the Frobenius norm of `Z^p`.
fn radius_bound(sixth: &Mat<f32>) -> Option<f64> {
    let mut higher: Option<Mat<f32>> = None;
    for squarings in 0..=MOST_SQUARINGS {
        let power = higher.as_ref().unwrap_or(sixth);
        let norm = f64::from(power.norm_l2());
        if norm < SMALL_NORM {
            let exponent = f64::from(6 * 2_u32.pow(squarings));
            return Some(norm.powf(1.0 / exponent).max(LEAST_RADIUS));
        }
        higher = Some(square(power.as_ref()));
    }
    None
}

/// The coefficients of `T_0(U)`, `T_1(U)`, ..., in as many whole blocks as `TOLERANCE` needs.
fn coefficients(radius: f64) -> Option<Vec<f64>> {
    let t = (1.0 - (1.0 - radius * radius).sqrt()) / radius;
    // The coefficient of T_(2n+1)(X). Those from n on sum to less than this over 1 - t^2.
    let odd = |n: usize| 4.0 * t.powi(2 * n as i32 + 1) / (2 * n + 1) as f64;
    let block_count = (1..).find(|count| odd(BLOCK * count) < TOLERANCE * (1.0 - t * t))?;
    // T_(2n+1)(X) = X (2 T_n(U) - 2 T_(n-1)(U) + ...), where the last, T_0(U), counts only once.
    let mut terms = vec![0.0; BLOCK * block_count];
    let mut higher = 0.0;
    for (n, term) in terms.iter_mut().enumerate().rev() {
        *term = 2.0 * odd(n) - higher;
        higher = *term;
    }
    terms[0] /= 2.0;
    Some(terms)
}

/// `Z^2` and `Z^4`, and the radius that turns them into powers of `X`.
struct Powers {
    second: Mat<f32>,
    fourth: Mat<f32>,
    radius: f64,
}

impl Powers {
    /// Replaces a matrix by `scale matrix + weights[0] + weights[1] X^2 + weights[2] X^4`.
    fn scale_and_add(&self, matrix: &mut Mat<f32>, scale: f64, weights: [f64; 3]) {
        let scale = scale as f32;
        let second_weight = (weights[1] / self.radius.powi(2)) as f32;
        let fourth_weight = (weights[2] / self.radius.powi(4)) as f32;
        for j in 0..matrix.ncols() {
            let powers = self.second.col_as_slice(j).iter().zip(self.fourth.col_as_slice(j));
            let column = matrix.col_as_slice_mut(j);
            for (entry, (second, fourth)) in column.iter_mut().zip(powers) {
                *entry = scale * *entry + second_weight * second + fourth_weight * fourth;
            }
            column[j] += weights[0] as f32;
        }
    }
}
