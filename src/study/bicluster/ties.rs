//! How far each bicluster follows site and each nuisance, whether or not that was adjusted for.

use ndarray::{Array2, ArrayView2, Axis};

use crate::base::Result;
use crate::base::linalg::orthonormal;
use crate::cohort::Cohort;
use crate::features::terms::{self, MOST_LEVELS};
use crate::results::NuisanceTie;
use crate::stats::hypothesis::{column_squares, f_p_value, fdr, residuals, with_intercept};
use crate::study::design::Design;

/// `membership` and `unadjusted` connectivity are biclusters x scans. The tests are on one scan of
/// each family, under one correction.
pub fn ties(
    cohort: &Cohort,
    design: &Design,
    membership: ArrayView2<f64>,
    unadjusted: ArrayView2<f64>,
) -> Result<Vec<NuisanceTie>> {
    let roles = &cohort.roles;
    let mut columns: Vec<usize> = roles.site.into_iter().chain(roles.nuisances()).collect();
    columns.extend(design.adjusted());
    columns.sort_unstable();
    columns.dedup();

    let mut ties = Vec::new();
    for column in columns {
        let has_value = cohort.has_values(column);
        let rows = design.kinship.independent(|row| has_value[row]);
        let people = cohort.select(&rows);
        let level_count = people.column(column).levels().names.len();
        if level_count < 2 || people.measure(column).is_none() && level_count > MOST_LEVELS {
            continue;
        }
        let basis =
            orthonormal(with_intercept(terms::coded(&people, &[], &[column])?.view()).view());
        let explained =
            |values: ArrayView2<f64>| explained(&basis, values.t().select(Axis(0), &rows));
        let fitted_count = basis.ncols() as f64 - 1.0;
        let error_count = (rows.len() - basis.ncols()) as f64;
        // What chance alone explains is taken off, or twenty sites would always seem a tie.
        let multiple_r = |share: f64| {
            let adjusted = share - (1.0 - share) * fitted_count / error_count;
            if adjusted < 0.0 { 0.0 } else { adjusted.sqrt() }
        };
        let shares = explained(membership).into_iter().zip(explained(unadjusted));
        for (bicluster, (share, unadjusted_share)) in (1..).zip(shares) {
            let f = share / fitted_count / ((1.0 - share).max(f64::EPSILON) / error_count);
            ties.push(NuisanceTie {
                bicluster,
                column: cohort.columns[column].clone(),
                r: multiple_r(share),
                p_value: f_p_value(f, fitted_count, error_count),
                q_value: f64::NAN,
                unadjusted_r: multiple_r(unadjusted_share),
            });
        }
    }
    let q_values = fdr(&ties.iter().map(|tie| tie.p_value).collect::<Vec<_>>());
    for (tie, q_value) in ties.iter_mut().zip(q_values) {
        tie.q_value = q_value;
    }
    ties.sort_by_key(|tie| tie.bicluster);
    Ok(ties)
}

/// The share of each column's variance that an orthonormal basis explains.
fn explained(basis: &Array2<f64>, columns: Array2<f64>) -> Vec<f64> {
    let totals = columns.var_axis(Axis(0), 0.0) * columns.nrows() as f64;
    (1.0 - column_squares(&residuals(basis, columns)) / totals).to_vec()
}
