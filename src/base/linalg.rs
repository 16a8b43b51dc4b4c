//! Dense linear algebra. faer decomposes, and multiplies where one side is narrow: there it is
//! nearly twice as fast as matrixmultiply, which ndarray uses.

use faer::{Accum, MatMut, MatRef, Par, Side};
use ndarray::linalg::general_mat_mul;
use ndarray::{
    Array, Array1, Array2, ArrayRef, ArrayView1, ArrayView2, Axis, CowArray, Dimension, Ix2,
    LinalgScalar, s,
};

use super::{Result, Run, bad_data, memory};

/// Rows that one thread multiplies at a time. Each sum's order is the same for any split.
const ROWS_IN_A_BLOCK: usize = 128;
/// Columns that are cleared of the earlier ones together, by matrix products.
const COLUMNS_IN_A_BLOCK: usize = 32;
/// A variance or eigenvalue below this share of the total is taken for rounding. A choice: some
/// thousands of times the precision of `f64`, since long sums gather error.
const ROUNDING_SHARE: f64 = 1e-12;
/// A column adds nothing new if less than this share of its length lies outside the earlier ones.
const COLLINEAR_SHARE: f64 = 1e-9;

/// The same matrix, copied unless it lies whole in row or column order.
fn contiguous(matrix: ArrayView2<f32>) -> CowArray<f32, Ix2> {
    if matrix.is_standard_layout() || matrix.t().is_standard_layout() {
        matrix.into()
    } else {
        matrix.as_standard_layout().into_owned().into()
    }
}

/// faer's view of a matrix from `contiguous`.
fn for_faer<'a>(matrix: &'a CowArray<f32, Ix2>) -> MatRef<'a, f32> {
    let (rows, columns) = matrix.dim();
    let values = matrix.as_slice_memory_order().expect("whole");
    if matrix.is_standard_layout() {
        MatRef::from_row_major_slice(values, rows, columns)
    } else {
        MatRef::from_column_major_slice(values, rows, columns)
    }
}

/// The matrix product `a b`, on the run's threads.
pub fn product(a: ArrayView2<f32>, b: ArrayView2<f32>, run: &Run) -> Result<Array2<f32>> {
    let a = contiguous(a);
    let b = contiguous(b);
    let mut out = memory::zeros((a.nrows(), b.ncols()), "A product of matrices")?;
    run.map_owned(out.axis_chunks_iter_mut(Axis(0), ROWS_IN_A_BLOCK), |block, out| {
        let (rows, columns) = out.dim();
        let out = MatMut::from_row_major_slice_mut(out.into_slice().expect("rows"), rows, columns);
        let a_rows = for_faer(&a).subrows(block * ROWS_IN_A_BLOCK, rows);
        faer::linalg::matmul::matmul(out, Accum::Replace, a_rows, for_faer(&b), 1.0, Par::Seq);
        Ok(())
    })?;
    Ok(out)
}

/// `x x'`, of which only one triangle is multiplied.
pub fn gram(x: ArrayView2<f32>, run: &Run) -> Result<Array2<f32>> {
    let size = x.nrows();
    let mut out = memory::zeros::<f32, _>((size, size), "A product of matrices")?;
    run.map_owned(out.axis_chunks_iter_mut(Axis(0), ROWS_IN_A_BLOCK), |block, mut out| {
        let start = block * ROWS_IN_A_BLOCK;
        let rows = x.slice(s![start..start + out.nrows(), ..]);
        let later = x.slice(s![start.., ..]);
        general_mat_mul(1.0, &rows, &later.t(), 0.0, &mut out.slice_mut(s![.., start..]));
        Ok(())
    })?;
    Ok(Array2::from_shape_fn((size, size), |(i, j)| out[[i.min(j), i.max(j)]]))
}

/// A symmetric matrix's eigenvalues, rising, and its eigenvectors as columns.
pub fn eigen<T: faer::traits::RealField + Copy>(
    matrix: ArrayView2<T>,
) -> Result<(Array1<T>, Array2<T>)> {
    let size = matrix.nrows();
    if size == 0 {
        return Ok((Array1::from(Vec::new()), matrix.to_owned()));
    }
    let matrix = matrix.as_standard_layout();
    let entries = matrix.as_slice().expect("standard layout");
    let symmetric = MatRef::from_column_major_slice(entries, size, size);
    let decomposition = symmetric.self_adjoint_eigen(Side::Lower).map_err(|_| {
        bad_data!(
            "A matrix could not be decomposed. Look for extreme or infinite values in the data."
        )
    })?;
    let values = decomposition.S().column_vector();
    let vectors = decomposition.U();
    let rows = Array2::from_shape_fn((size, size), |(vector, entry)| vectors[(entry, vector)]);
    Ok((values.iter().copied().collect(), rows.reversed_axes()))
}

/// Applies a function to a symmetric matrix's eigenvalues: `V diag(f(values)) V'`.
pub fn spectral(matrix: ArrayView2<f64>, function: impl Fn(f64) -> f64) -> Result<Array2<f64>> {
    let (values, vectors) = eigen(matrix)?;
    Ok((&vectors * &values.mapv(function)).dot(&vectors.t()))
}

/// The pseudo-inverse of a positive semi-definite matrix.
pub fn pseudo_inverse(matrix: ArrayView2<f64>) -> Result<Array2<f64>> {
    let negligible = ROUNDING_SHARE * matrix.diag().sum();
    spectral(matrix, |value| if value > negligible { value.recip() } else { 0.0 })
}

/// Orthonormal columns that span those of `design`; one that adds nothing new is left out.
pub fn orthonormal(design: ArrayView2<f64>) -> Array2<f64> {
    extension(Array2::zeros((design.nrows(), 0)).view(), design)
}

/// The same for what `design` adds to the orthonormal columns `given`.
pub fn extension(given: ArrayView2<f64>, design: ArrayView2<f64>) -> Array2<f64> {
    let mut basis = Array2::zeros((0, design.nrows()));
    for block in design.axis_chunks_iter(Axis(1), COLUMNS_IN_A_BLOCK) {
        // Gram-Schmidt keeps orthogonality only when it is done twice.
        let mut rests = block.to_owned();
        let earlier_count = basis.nrows();
        for _ in 0..2 {
            for earlier in [given.view(), basis.t()] {
                if !earlier.is_empty() {
                    project_out(earlier, &mut rests);
                }
            }
        }
        for (column, rest) in block.columns().into_iter().zip(rests.columns()) {
            let mut rest = rest.to_owned();
            for _ in 0..2 {
                for known in basis.slice(s![earlier_count.., ..]).rows() {
                    let part = known.dot(&rest);
                    rest.scaled_add(-part, &known);
                }
            }
            let length = rest.dot(&rest).sqrt();
            if length > COLLINEAR_SHARE * column.dot(&column).sqrt() {
                basis.push_row((rest / length).view()).expect("rows are equally long");
            }
        }
    }
    basis.reversed_axes()
}

/// Removes from each column of `x` its part in the span of an orthonormal basis.
pub fn project_out<T: LinalgScalar>(basis: ArrayView2<T>, x: &mut Array2<T>) {
    let parts = basis.t().dot(x);
    let minus_one = T::zero() - T::one();
    general_mat_mul(minus_one, &basis, &parts, T::one(), x);
}

/// A copy in single precision.
pub fn to_f32<D: Dimension>(values: &ArrayRef<f64, D>) -> Array<f32, D> {
    values.mapv(|value| value as f32)
}

/// A copy in double precision.
pub fn to_f64<D: Dimension>(values: &ArrayRef<f32, D>) -> Array<f64, D> {
    values.mapv(f64::from)
}

/// Of each column, leaving out NaNs; 0 for an empty column.
pub struct Moments {
    pub mean: Array1<f32>,
    /// The standard deviation, over n.
    pub spread: Array1<f32>,
}

pub fn column_moments(x: ArrayView2<f32>) -> Moments {
    moments(x.rows(), x.ncols())
}

/// `column_moments` for rows that do not lie in one matrix.
pub fn moments<'a>(rows: impl IntoIterator<Item = ArrayView1<'a, f32>>, width: usize) -> Moments {
    let mut count = Array1::<f64>::zeros(width);
    let mut sum = Array1::<f64>::zeros(width);
    let mut squares = Array1::<f64>::zeros(width);
    for row in rows {
        ndarray::azip!((count in &mut count, sum in &mut sum, squares in &mut squares, &x in &row) {
            let value = if x.is_nan() { 0.0 } else { f64::from(x) };
            *count += if x.is_nan() { 0.0 } else { 1.0 };
            *sum += value;
            *squares += value * value;
        });
    }
    let count = count.mapv(|count| count.max(1.0));
    let mean = sum / &count;
    let mean_square = squares / &count;
    let spread = ndarray::Zip::from(&mean_square).and(&mean).map_collect(|&square, &mean| {
        // What is left of a constant column is rounding, which must not be scaled up.
        let variance = square - mean * mean;
        if variance > ROUNDING_SHARE * square { variance.sqrt() as f32 } else { 0.0 }
    });
    Moments { mean: to_f32(&mean), spread }
}

/// The scales that give unit variance: `1 / spread`, or 0 for a constant column.
pub fn reciprocal(spread: &Array1<f32>) -> Array1<f32> {
    spread.mapv(|spread| if spread > 0.0 { spread.recip() } else { 0.0 })
}

/// `(x - centre) * scale` by columns, with 0 for a missing value.
pub fn rescale(x: &mut Array2<f32>, centre: &Array1<f32>, scale: &Array1<f32>) {
    for row in x.rows_mut() {
        ndarray::azip!((value in row, &centre in centre, &scale in scale) {
            *value = if value.is_nan() { 0.0 } else { (*value - centre) * scale };
        });
    }
}
