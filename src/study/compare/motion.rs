//! QC-FC: how far each edge goes with head motion across people (Ciric et al. 2017).

use ndarray::Array2;

use super::family::Family;
use crate::base::{Result, Run};
use crate::cohort::{Cohort, Outcome, edges};
use crate::results::{QcFc, SIGNIFICANCE};
use crate::stats::hypothesis::fdr;
use crate::stats::{quantile, rank_correlation};
use crate::study::design::{Adjust, Design};

/// Half of all normal deviates lie within this.
const NORMAL_QUARTILE: f64 = 0.674_49;

/// None without a column of motion that can be tested. `values` is everyone x edges.
pub fn qc_fc(cohort: &Cohort, values: &Array2<f32>, run: &Run) -> Result<Option<QcFc>> {
    let Some(column) = cohort.roles.motion else { return Ok(None) };
    let Some(motion) = cohort.measure(column) else { return Ok(None) };
    let motion = Outcome { classes: Vec::new(), values: motion };
    // A copy, since this check has its own adjustment and no warnings.
    let mut people = cohort.clone();
    people.roles.covariates.clear();
    let usual = cohort.column_names([cohort.roles.age, cohort.roles.sex].iter().flatten());
    let design = Design::new(&mut people, Some(&motion), &Adjust::for_columns(usual))?;
    let frame = design.plain_frame()?;
    let regressors = frame.regressors(&motion.values);
    let family = Family::new(values, &frame.rows, &regressors, run)?;
    if family.tail.is_none() {
        return Ok(None);
    }

    let r: Vec<f64> = family.effects.iter().map(|effect| effect.r).collect();
    let p_values: Vec<f64> = family.effects.iter().map(|effect| effect.p).collect();
    let share = |p_values: &[f64]| {
        let tested_count = p_values.iter().filter(|p| !p.is_nan()).count();
        p_values.iter().filter(|&&p| p <= SIGNIFICANCE).count() as f64 / tested_count as f64
    };
    let spare_count = frame.rows.len() - regressors.nuisance.ncols() - 1;
    let distances = edges::lengths(&cohort.atlas.centres);
    Ok(Some(QcFc {
        column: cohort.columns[column].clone(),
        tested: frame.rows.len(),
        adjusted_for: cohort.column_names(&design.adjusted()),
        median: quantile(&r.iter().map(|r| r.abs()).collect::<Vec<_>>(), 0.5),
        median_by_chance: NORMAL_QUARTILE / (spare_count as f64).sqrt(),
        share_uncorrected: share(&p_values),
        share_fdr: share(&fdr(&p_values)),
        distance_dependence: (!distances.is_empty()).then(|| rank_correlation(&r, &distances)),
        r,
    }))
}
