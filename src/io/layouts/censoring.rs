//! XCP-D's `*_outliers.tsv`, which has a 1 for each frame with too much motion.

use std::path::Path;

use ndarray::{Array2, Axis};

use crate::base::{Result, bad_data};
use crate::io::files::file_name;
use crate::io::grid::Grid;
use crate::stats::positions_where;

const HEADING: &str = "framewise_displacement";

/// XCP-D's modes `abcd` and `hbcd` interpolate those frames, and its others have cut them already.
pub fn without_outliers(series: Array2<f64>, path: &Path) -> Result<Array2<f64>> {
    let Grid { values, header, .. } =
        Grid::read(path).map_err(|error| error.at(file_name(path)))?;
    let column = header.iter().position(|heading| heading == HEADING).unwrap_or(0);
    let kept = positions_where(values.column(column), |&mark| mark == 0.0);
    match series.nrows() {
        length if length == kept.len() => Ok(series),
        length if length == values.nrows() => {
            // A row with no value is skipped, and unlike a missing one leaves the regions known.
            let mut censored = series;
            for (mut row, &mark) in censored.axis_iter_mut(Axis(0)).zip(values.column(column)) {
                if mark != 0.0 {
                    row.fill(f64::NAN);
                }
            }
            Ok(censored)
        }
        length => Err(bad_data!(
            "There are {length} frames, but {} has {}, of which it keeps {}. Copy both files again \
             from one run of XCP-D.",
            file_name(path),
            values.nrows(),
            kept.len()
        )),
    }
}
