//! How far each bicluster follows site and each nuisance, whether or not that was adjusted for.

use ndarray::{ArrayView2, Axis};

use crate::base::Result;
use crate::cohort::Cohort;
use crate::features::terms::{self, MOST_LEVELS};
use crate::results::NuisanceTie;
use crate::stats::hypothesis::{ExplainedShare, fdr};
use crate::study::design::Design;

/// A tie is tested only with so many more people than the nuisance has columns.
const FEWEST_SPARE: usize = 8;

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
        let basis = terms::basis(&people, &[column])?;
        if rows.len() < basis.ncols() + FEWEST_SPARE {
            continue;
        }
        let explained =
            |values: ArrayView2<f64>| ExplainedShare::of(&basis, values.t().select(Axis(0), &rows));
        let shares = explained(membership).into_iter().zip(explained(unadjusted));
        for (bicluster, (of_members, of_unadjusted)) in (1..).zip(shares) {
            ties.push(NuisanceTie {
                bicluster,
                column: cohort.columns[column].clone(),
                r: of_members.adjusted.sqrt(),
                p_value: of_members.p_value,
                q_value: f64::NAN,
                unadjusted_r: of_unadjusted.adjusted.sqrt(),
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
