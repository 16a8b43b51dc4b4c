//! Missing values.

use ndarray::{Array1, Array2, azip};

/// Replaces each NaN by its column's typical value, and tells whether there were any.
pub fn fill(values: &mut Array2<f32>, typical: &Array1<f32>) -> bool {
    let mut any_were_missing = false;
    for row in values.rows_mut() {
        // With no early exit, this search vectorises.
        if row.fold(false, |has_gap, value| has_gap | value.is_nan()) {
            any_were_missing = true;
            azip!((value in row, &typical in typical) if value.is_nan() { *value = typical });
        }
    }
    any_were_missing
}
