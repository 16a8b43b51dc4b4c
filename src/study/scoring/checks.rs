//! Whether a score goes beyond site, and beyond the other confounds.
//!
//! Both are one test: of the held-out scores against the labels, given what is to be ruled out.

use ndarray::{Array2, Axis, s};

use super::scores::{ScoredFold, Scores, Source};
use super::sites::Sites;
use crate::base::Result;
use crate::models::{relative_logits, targets};
use crate::results::{
    Checks, ConfoundCheck, DesignSummary, FEWEST_PERMUTATIONS, MotionCheck, PartialTest,
    Performance, PermutationTest, SIGNIFICANCE, Subjects,
};
use crate::stats::contrast::Variance;
use crate::stats::hypothesis::t_p_value;
use crate::stats::{mean, metrics};
use crate::study::design::{Frame, indicators};
use crate::study::explain::Caveat;

/// Confounds alone make a study confounded once their AUC is so far above 0.5. A correlation has
/// twice the range, and so must be twice as far above 0.
const CONFOUNDING_AUC: f64 = 0.08;
/// In cross-validation each pair of people counts twice, as each helps to predict the other. For a
/// linear model that doubles the variance of the test; for a noisier one it does less.
const TEST_INFLATION: f64 = 2.0;
/// Further repeats would hardly steady the test.
const MOST_REPEATS_TESTED: usize = 4;
/// In standard deviations. A score is clipped there, so that no outlier decides a test.
const FURTHEST_SCORE: f64 = 3.0;

/// What the checks of one model's scores rest on.
pub struct Checking<'a> {
    pub subjects: &'a Subjects,
    pub scores: &'a Scores<'a>,
    pub design: Option<DesignSummary>,
    pub confounds: Option<Confounds<'a>>,
    /// Each scan's head motion.
    pub motion: Option<Vec<f64>>,
}

pub struct Confounds<'a> {
    pub columns: Vec<String>,
    /// The model's scores and those of the confounds alone, on the same folds.
    pub of_model: &'a Scores<'a>,
    pub alone: &'a Scores<'a>,
    pub added: PartialTest,
}

impl Checking<'_> {
    pub fn checks(
        self,
        performance: &Performance,
        permutation: Option<&PermutationTest>,
    ) -> Result<Checks> {
        let Self { scores, design, .. } = self;
        let beyond_site = scores.given(scores.everyone)?;
        let beats_chance = match permutation {
            Some(test) if test.null.len() >= FEWEST_PERMUTATIONS => test.p_value <= SIGNIFICANCE,
            _ => {
                let [lowest, _] = performance.interval(performance.headline());
                lowest > metrics::chance(scores.width()) && beyond_site.is_positive()
            }
        };
        let is_inseparable = design.as_ref().is_some_and(|design| !design.inseparable.is_empty());
        let is_site = design.as_ref().is_some_and(|design| design.site_is_inseparable);
        let (sites, within_site) = Sites::of(self.subjects).scores(scores).unzip();
        Ok(Checks {
            above_chance: beats_chance && !is_site,
            beyond_site: Some(beyond_site),
            design,
            confounds: self.confounds.map(|each| each.check(is_inseparable)).transpose()?,
            motion: self.motion.map(|values| motion_check(values, scores)).transpose()?,
            sites,
            within_site,
        })
    }
}

impl Confounds<'_> {
    fn check(self, is_inseparable: bool) -> Result<ConfoundCheck> {
        let width = self.alone.width();
        let chance = metrics::chance(width);
        let least_lead = if width == 1 { 2.0 * CONFOUNDING_AUC } else { CONFOUNDING_AUC };
        let alone = self.of_model.baseline(self.alone)?;
        let headline = alone.performance.headline();
        let [lowest, _] = alone.performance.interval(headline);
        let predicts = lowest > chance && alone.performance.value(headline) - chance >= least_lead;
        Ok(ConfoundCheck {
            columns: self.columns,
            alone,
            confounded: predicts || is_inseparable,
            added_r: self.added.r,
            added_p_value: self.added.p_value,
            model_adds: self.added.is_positive() && !is_inseparable,
        })
    }
}

impl Scores<'_> {
    /// The scores against the labels, given all that is in the frame, and the fold. It is a mean
    /// over repeats and, where there are more than two, over classes.
    pub fn given(&self, frame: &Frame) -> Result<PartialTest> {
        let width = self.width();
        let labels = targets(self.truth, width);
        let mut effects = Vec::new();
        for repeat in self.folds.chunks(self.folds_per_repeat).take(MOST_REPEATS_TESTED) {
            let mut scores = Array2::zeros((self.truth.len(), width));
            let mut fold_of_row = vec![0; self.truth.len()];
            for (number, fold) in repeat.iter().enumerate() {
                for (&row, of_scan) in fold.rows.iter().zip(standardised(fold).rows()) {
                    scores.row_mut(row).assign(&of_scan);
                    fold_of_row[row] = number;
                }
            }
            let scores = scores.select(Axis(0), &frame.rows);
            let basis = frame.basis(Some(indicators(&fold_of_row).view()));
            for class in metrics::positive_classes(width) {
                let regressors =
                    frame.regressors_beside(&labels.column(class).to_vec(), basis.clone());
                let of_class = scores.slice(s![.., class..=class]).to_owned();
                effects.extend(regressors.effects(of_class, Variance::Cautious)?);
            }
        }
        let inflation = if self.source == Source::CrossValidation { TEST_INFLATION } else { 1.0 };
        let t = mean(effects.iter().map(|effect| effect.t)) / inflation.sqrt();
        let freedom = mean(effects.iter().map(|effect| effect.freedom));
        Ok(PartialTest {
            r: mean(effects.iter().map(|effect| effect.r)),
            p_value: t_p_value(t, freedom),
        })
    }
}

/// A fold's logits or values with mean 0 and variance 1, since each fold's model has its own scale.
fn standardised(fold: &ScoredFold) -> Array2<f64> {
    let mut scores = fold.predicted.to_owned();
    if scores.ncols() > 1 {
        scores = relative_logits(scores.mapv(|chance| chance.max(f64::MIN_POSITIVE).ln()));
    }
    for mut column in scores.columns_mut() {
        // The spread of equal scores is rounding, which must not be scaled up.
        let differ = column.iter().any(|&score| score != column[0]);
        let centre = mean(column.iter().copied());
        let scale = if differ { column.std(0.0).recip() } else { 0.0 };
        column.mapv_inplace(|score| {
            ((score - centre) * scale).clamp(-FURTHEST_SCORE, FURTHEST_SCORE)
        });
    }
    scores
}

/// The partial correlation of the predictions with head motion, given label and site. Of several
/// classes, the last one's probability is used.
fn motion_check(values: Vec<f64>, scores: &Scores) -> Result<MotionCheck> {
    let frame = scores.everyone.among(|row| !values[row].is_nan());
    let last = scores.width() - 1;
    let predictions = scores.pooled().slice(s![.., last..]).select(Axis(0), &frame.rows);
    let labels = targets(scores.truth, scores.width());
    let regressors = frame.regressors_beside(&values, frame.basis(Some(labels.view())));
    let effect = regressors.effects(predictions, Variance::Cautious)?[0];
    Ok(MotionCheck { values, r: effect.r, p_value: effect.p })
}

/// Why an explanation of these scores should not be read, if there is a reason. `has_confounds`
/// says whether there was anything for the model to add to.
pub fn caveat(checks: &Checks, has_confounds: bool) -> Option<Caveat> {
    let adds = checks.confounds.as_ref().is_some_and(|check| check.model_adds);
    if !checks.inseparable().is_empty() {
        Some(Caveat::Inseparable)
    } else if !checks.above_chance {
        Some(Caveat::NotAboveChance)
    } else if has_confounds && !adds {
        Some(Caveat::OnlyConfounds)
    } else {
        None
    }
}
