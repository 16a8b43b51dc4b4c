//! The Methods of results that come from a predictive model. The model supplies its own sentences.

use super::text::Text;
use crate::base::{Result, list};
use crate::models::{FitFacts, FitNotes, Model};
use crate::results::{
    Checks, Evaluation, Explanation, FoldAssignment, ForwardPass, Prediction, Predictions,
};
use crate::study::evaluate::EvaluateOptions;

const INTERVALS: &str = "Nadeau C, Bengio Y (2003). Inference for the generalization error. \
    Machine Learning 52, 239-281.";

pub fn of_evaluation(result: &Evaluation) -> Result<Text<'_>> {
    let model = Model::named(&result.model)?;
    let options: EvaluateOptions = result.options.read()?;
    let mut text = Text::new(&result.header, &result.options);
    text.features_of(model)?;
    text.model(model, result.folds.fits.first())?;
    text.cross_validation(&result.folds.assignment, options.fold_by.as_deref(), &result.checks);
    text.checks(&result.checks, &result.predictions);
    if result.permutation.is_some() {
        text.say(format!(
            "Labels were permuted {} times within fold and site, and the model refitted on the \
             first repeat's folds.",
            options.permutations
        ));
    }
    if let Some(explanation) = &result.explanation {
        text.attribution(model, explanation)?;
    }
    Ok(text)
}

pub fn of_prediction(result: &Prediction) -> Result<Text<'_>> {
    let model = Model::named(&result.model.model)?;
    let mut text = Text::new(&result.header, &result.model.options);
    text.features_of(model)?;
    let notes = None; // A saved model keeps no notes of its fit.
    text.model(model, notes)?;
    if let Some(validation) = &result.validation {
        text.say(
            "The saved model was applied unchanged; intervals come from 1,000 bootstrap samples \
             of people.",
        );
        text.checks(&validation.checks, &result.predictions);
    }
    if let Some(explanation) = &result.explanation {
        text.attribution(model, explanation)?;
    }
    Ok(text)
}

pub fn of_forward_pass(result: &ForwardPass) -> Result<Text<'_>> {
    let mut text = Text::new(&result.header, &result.model.options);
    text.features_of(Model::named(&result.model.model)?)?;
    Ok(text)
}

impl Text<'_> {
    fn features_of(&mut self, model: &Model) -> Result<()> {
        let recipe = model.recipe(self.options)?;
        if let Some(measures) = recipe.measures() {
            self.measures(measures);
        }
        self.adjustments(recipe.harmonise());
        Ok(())
    }

    fn model(&mut self, model: &Model, notes: Option<&FitNotes>) -> Result<()> {
        let fit = FitFacts { has_classes: !self.header.classes.is_empty(), notes };
        self.sentences.extend(model.describe(self.options, &fit)?);
        self.cite(model.citation);
        Ok(())
    }

    fn cross_validation(&mut self, folds: &FoldAssignment, fold_by: Option<&str>, checks: &Checks) {
        let FoldAssignment { count, repeats, .. } = folds;
        let has_classes = !self.header.classes.is_empty();
        let strata = match (has_classes, self.header.subjects.sites.is_some()) {
            // A result with no design is one of 0.1.0.
            (true, true) if checks.design.is_none() => ", stratified by class and site",
            (true, _) => ", stratified by class",
            (false, true) => ", stratified by site",
            (false, false) => "",
        };
        self.say(match fold_by {
            Some(column) => {
                format!("We left out each of the {count} values of '{column}' in turn.")
            }
            None => format!(
                "We ran {repeats} x {count}-fold cross-validation{strata}, with each person's \
                 scans and each family in one fold."
            ),
        });
        self.say(
            "Everything that is learned, preprocessing included, was learned inside the training \
             fold. Intervals and paired tests use the corrected resampled t statistic.",
        );
        self.cite(INTERVALS);
    }

    fn checks(&mut self, checks: &Checks, predictions: &Predictions) {
        if let Predictions::Classes { thresholds: Some(thresholds), .. } = predictions
            && !thresholds.are_equal()
        {
            self.say(
                "Each class's probability was weighed against its share of the training people.",
            );
        }
        let Some(design) = &checks.design else { return };
        let mut confounds = checks.confounds.iter().flat_map(|check| &check.columns).peekable();
        if confounds.peek().is_some() {
            self.say(format!(
                "Held-out scores were regressed on the labels beside the confounds, to test what \
                 the model adds to these: {}.",
                list(confounds)
            ));
            self.robust_tests(design);
        }
    }

    fn attribution(&mut self, model: &Model, explanation: &Explanation) -> Result<()> {
        let attribution = model.recipe(self.options)?.attribution();
        self.say(format!(
            "Edges were ranked by their part in the separation of held-out people, according \
             to {}.",
            attribution.method
        ));
        self.cite(attribution.citation);
        if explanation.interactions.is_some() {
            self.say(
                "The mean connectivity within and between networks was regressed on the \
                 label beside the confounds, with robust standard errors and the false discovery \
                 rate controlled over all pairs.",
            );
            if explanation.pathways.is_some() {
                self.say("A pathway was given the q-value of its least certain step.");
            }
        }
        Ok(())
    }
}
