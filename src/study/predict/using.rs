//! Predicting, explaining and looking inside, with a saved predictive model.

use ndarray::Array2;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::truth::truth;
use super::validation::{FEWEST_TO_SCORE, Validating};
use crate::base::options::{Options, Preset};
use crate::base::{Result, Run, bad_data, bad_usage};
use crate::cohort::{Cohort, SharedIds};
use crate::features::People;
use crate::models::{NetworkRegions, Predictor};
use crate::results::{ForwardPass, Header, Prediction, Predictions};
use crate::stats::{metrics, pick};
use crate::study::Saved;
use crate::study::design::Adjust;
use crate::study::explain::{self, Couplings, ExplanationPiece};
use crate::study::options::Top;
use crate::study::saved::{Accepted, FittedModel};
use crate::study::scoring;

#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct PredictOptions {
    #[serde(default)]
    adjust: Adjust,
    #[serde(default)]
    shared_ids: SharedIds,
}

impl Options for PredictOptions {
    fn defaults(_: Preset) -> Self {
        Self::default()
    }
}

#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct ExplainOptions {
    #[serde(default)]
    adjust: Adjust,
    #[serde(default)]
    shared_ids: SharedIds,
    top: Top,
}

impl Options for ExplainOptions {
    fn defaults(_: Preset) -> Self {
        Self::default()
    }
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct ForwardOptions {
    /// The member of an ensemble to look inside.
    #[schemars(range(min = 1, max = 1000))]
    member: usize,
}

impl Options for ForwardOptions {
    fn defaults(_: Preset) -> Self {
        Self { member: 1 }
    }
}

/// Predictions for everyone, and scores if the cohort has labels.
pub fn predict(
    saved: &Saved,
    cohort: &Cohort,
    options: &PredictOptions,
    run: &Run,
) -> Result<Prediction> {
    // A model of the wrong kind is the first thing to mention.
    predictor(saved)?;
    let mut accepted = saved.accept(cohort, options.shared_ids)?;
    let truth = truth(saved, &mut accepted)?;
    let validating = Validating::new(saved, &mut accepted.cohort, truth, &options.adjust)?;
    prediction(saved, &accepted, validating.as_ref(), run)
}

/// Like `predict`, with the edges and regions by which the model tells apart labelled people that
/// it was not fitted on.
pub fn explain(
    saved: &Saved,
    cohort: &Cohort,
    options: &ExplainOptions,
    run: &Run,
) -> Result<Prediction> {
    let predictor = predictor(saved)?;
    let mut accepted = saved.accept(cohort, options.shared_ids)?;
    let truth = truth(saved, &mut accepted)?;
    let mut rows = accepted.cohort.by_id();
    rows.retain(|&row| !truth[row].is_nan());
    let labels = pick(&truth, &rows);
    let labels_differ = labels.iter().any(|&label| label != labels[0]);
    let validating = Validating::new(saved, &mut accepted.cohort, truth, &options.adjust)?;
    let Some(validating) = validating.filter(|_| labels_differ) else {
        return Err(bad_data!(
            "An explanation needs at least {FEWEST_TO_SCORE} people with different labels whom \
             the model was not fitted on. For one cohort, evaluate gives it. If these are other \
             people with equal IDs, set shared_ids=different."
        ));
    };
    let mut result = prediction(saved, &accepted, Some(&validating), run)?;

    run.stage("Explaining");
    let people = People::new(accepted.cohort.select(&rows));
    let Validating { design, outcome } = &validating;
    let adjusted = design.frame()?.adjusted_labels(outcome, &rows);
    let mut piece = ExplanationPiece::new(predictor, &people, &labels, &adjusted, run)?;
    piece.couplings = Some(Couplings::test(predictor, &accepted.cohort, outcome, design, run)?);
    let has_confounds = !design.confounds().is_empty();
    let checks = result.validation.as_ref().map(|validation| &validation.checks);
    let caveat = checks.and_then(|checks| scoring::caveat(checks, has_confounds));
    result.explanation = Some(explain::summarise(&result.header, &[&piece], options.top, caveat)?);
    result.model.options = result.model.options.with(options);
    Ok(result)
}

/// The predictions, and what happens inside one member of the model's ensemble.
pub fn forward(
    saved: &Saved,
    cohort: &Cohort,
    options: &ForwardOptions,
    run: &Run,
) -> Result<ForwardPass> {
    let predictor = predictor(saved)?;
    let people = People::new(saved.accept(cohort, SharedIds::Same)?.cohort);
    let inside = predictor.forward(&people, options.member - 1, run)?;
    Ok(ForwardPass {
        header: header(saved, &people.cohort),
        model: saved.info(),
        probabilities: predicted(predictor, &people, run)?.into(),
        networks: NetworkRegions::of_each(&inside.networks),
        members: inside.members,
        arrays: inside.arrays,
    })
}

fn predictor(saved: &Saved) -> Result<&dyn Predictor> {
    match &saved.fitted {
        FittedModel::Predictive(predictor) => Ok(predictor.as_ref()),
        FittedModel::Biclusters(_) => {
            Err(bad_usage!("This model holds biclusters. Use assign or associate with it."))
        }
    }
}

/// The result for a cohort that the model has accepted.
fn prediction(
    saved: &Saved,
    Accepted { cohort, shared_ids, .. }: &Accepted,
    validating: Option<&Validating>,
    run: &Run,
) -> Result<Prediction> {
    run.stage("Predicting");
    let predicted = predicted(predictor(saved)?, &People::new(cohort.clone()), run)?;
    let header = header(saved, cohort);
    let thresholds = saved.about.thresholds();
    let validate = |validating: &Validating| {
        validating.validate(cohort, &header.subjects, &predicted, &thresholds, run)
    };
    let validation = validating.map(validate).transpose()?;
    let of_each = |_| thresholds.clone();
    Ok(Prediction {
        predictions: Predictions::new(&header.classes, predicted, of_each, thresholds.clone()),
        header,
        model: saved.info(),
        shared_ids: if cohort.roles.label.is_some() { shared_ids.clone() } else { Vec::new() },
        validation,
        explanation: None,
    })
}

/// People x classes of probabilities, or one column of values.
fn predicted(predictor: &dyn Predictor, people: &People, run: &Run) -> Result<Array2<f64>> {
    let scores = predictor.predict(people, run)?;
    if !scores.iter().all(|score| score.is_finite()) {
        return Err(bad_data!(
            "The model gave no finite score. Look for extreme values in the data and its \
             covariates."
        ));
    }
    Ok(metrics::probabilities(scores))
}

/// The cohort's header, with the model's classes.
fn header(saved: &Saved, cohort: &Cohort) -> Header {
    let classes = saved.about.classes.clone();
    Header { positive: classes.last().cloned(), classes, ..Header::of(cohort, None) }
}
