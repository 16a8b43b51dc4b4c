//! What a spreadsheet leaves among numbers, and would pass for data.

use ndarray::Array2;

use crate::base::{Result, bad_data};
use crate::cohort::column::normalised;

/// What people call the last row that they add in a spreadsheet.
const SUMMARY_NAMES: [&str; 4] = ["total", "sum", "mean", "average"];

pub fn check_not_summary(row_name: &str) -> Result<()> {
    if SUMMARY_NAMES.contains(&normalised(row_name).as_str()) {
        return Err(bad_data!("'{row_name}' is a summary of the table, not data. Remove it."));
    }
    Ok(())
}

pub fn check_no_grouped_thousands(values: &Array2<f64>) -> Result<()> {
    match grouped_thousand(values) {
        Some(value) => Err(bad_data!(
            "Among whole numbers, {value:.3} could have a mark for thousands. Save the file \
             without such marks."
        )),
        None => Ok(()),
    }
}

/// A value such as 1.020, if all that are not whole are like it, and most are whole numbers that
/// reach into the hundreds.
fn grouped_thousand(values: &Array2<f64>) -> Option<f64> {
    let mut fractions = Vec::new();
    for &value in values.iter().filter(|value| value.fract().abs() > 0.0) {
        let thousandths = 1000.0 * value;
        if !(1.0..1000.0).contains(&value.abs()) || (thousandths - thousandths.round()).abs() > 1e-6
        {
            return None;
        }
        fractions.push(value);
    }
    let has_hundreds = values.iter().any(|value| value.fract() == 0.0 && value.abs() >= 100.0);
    fractions.first().copied().filter(|_| has_hundreds && 2 * fractions.len() < values.len())
}
