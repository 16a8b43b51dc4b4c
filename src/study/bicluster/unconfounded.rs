//! The components that are tested for subtypes, cleared of the confounds that bear on each.
//!
//! Removing a confound that has no effect only adds the noise of its fit, which in a small cohort
//! fills the gap between two real humps. One that makes a hump is never missed: its effect is huge.

use ndarray::{Array2, Axis, concatenate};

use crate::base::linalg::orthonormal;
use crate::base::{Result, Run};
use crate::cohort::Cohort;
use crate::features::terms;
use crate::models::bicluster::Biclusters;
use crate::models::bicluster::start::Factors;
use crate::results::SIGNIFICANCE;
use crate::stats::hypothesis::{ExplainedShare, residuals};
use crate::study::design::Design;

/// Unrelated people x components.
pub fn scores(
    cohort: &Cohort,
    design: &Design,
    biclusters: &Biclusters,
    components: &Factors,
    run: &Run,
) -> Result<Array2<f64>> {
    let mut people = cohort.select(&design.kinship.independent(|row| design.is_complete(row)));
    // The nuisances stay in for now, to be removed from each component as it needs.
    people.roles.withheld = people.roles.removed.clone();
    let mut scores = biclusters.amounts(&components.loadings, &people, run)?;
    let confounds = design.confounds().into_iter().map(|column| terms::basis(&people, &[column]));
    let confounds: Vec<Array2<f64>> = confounds.collect::<Result<_>>()?;
    for mut component in scores.axis_chunks_iter_mut(Axis(1), 1) {
        let cleared = cleared(component.to_owned(), confounds.clone());
        component.assign(&cleared);
    }
    Ok(scores)
}

/// What is left of one column once the confounds that explain some of it are removed, the clearest
/// first. Each confound is an orthonormal basis.
fn cleared(mut values: Array2<f64>, mut confounds: Vec<Array2<f64>>) -> Array2<f64> {
    let mut removed = Array2::zeros((values.nrows(), 0));
    loop {
        let p_values =
            confounds.iter().map(|basis| ExplainedShare::of(basis, values.clone())[0].p_value);
        let significant = p_values.enumerate().filter(|&(_, p_value)| p_value <= SIGNIFICANCE);
        let Some((clearest, _)) = significant.min_by(|(_, a), (_, b)| a.total_cmp(b)) else {
            return values;
        };
        removed = orthonormal(concatenate![Axis(1), removed, confounds.remove(clearest)].view());
        values = residuals(&removed, values);
    }
}
