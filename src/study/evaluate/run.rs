//! Runs an evaluation's fits: each fold is prepared once, and then fitted for every set of labels.
//!
//! A fold's observed fit is the one with the true labels. An evaluation in full, as opposed to one
//! with `scores_only`, also has baselines, checks of confounds and an explanation.

use ndarray::Array2;

use super::folds::{self, FoldRows};
use super::options::EvaluateOptions;
use super::pieces::{ConfoundColumns, Motion, ObservedFold, Piece, Setup, StoredDesign};
use crate::base::options::{Options, Settings};
use crate::base::tree::Matrix;
use crate::base::{Key, Result, Run, memory};
use crate::cohort::{Cohort, Exchange, Outcome};
use crate::engine::Device;
use crate::features::People;
use crate::models::{
    CommonOptions, Fitted, Method, Model, Predictor, Split, Task, linear, mean_targets,
};
use crate::results::{Findings, FoldAssignment, Header};
use crate::stats::{metrics, pick};
use crate::study::compare::demographics;
use crate::study::design::{Adjust, Design, Frame};
use crate::study::explain::{Couplings, ExplanationPiece};
use crate::study::memory::Workload;
use crate::study::shards::{Ledger, Plan};

/// A linear model's fits are so quick that this many lose little to a kill.
const LINEAR_FITS_AT_ONCE: usize = 1024;

struct CrossValidation<'a> {
    cohort: &'a Cohort,
    by_id: Vec<usize>,
    outcome: &'a Outcome,
    options: &'a EvaluateOptions,
    key: Key,
    folds: &'a FoldAssignment,
    /// Who may swap labels; None without permutations.
    exchange: Option<Exchange>,
    design: &'a Design,
    /// What explanations are adjusted for.
    adjusted: Frame,
    method: Box<dyn Method>,
    /// The other models on the same folds.
    linear: Option<Box<dyn Method>>,
    on_confounds: Option<Box<dyn Method>>,
    device: Device,
    ledger: &'a Ledger<Setup>,
}

/// A fold with fits that are still to be done.
struct PendingFold {
    fold: usize,
    fits: Vec<usize>,
}

/// `settings` hold the model's options, [`EvaluateOptions`] and those of shards.
pub fn evaluate(
    cohort: &Cohort,
    model: &Model,
    settings: &Settings,
    run: &Run,
) -> Result<Findings> {
    let common: CommonOptions = settings.read()?;
    let options: EvaluateOptions = settings.read()?;
    let in_full = !options.scores_only.is_on();
    let method = model.method(settings)?;
    let recipe = model.recipe(settings)?;
    let mut cohort = cohort.labelled()?.with_covariates()?;
    let outcome = &cohort.outcome()?;
    let adjust = if in_full { options.adjust.clone() } else { Adjust::none() };
    let design = Design::new(&mut cohort, Some(outcome), &adjust)?;
    let assignment = folds::assign(&cohort, outcome, &design, &options, common.seed.key())?;
    let is_permuted = options.permutations > 0;
    let exchange = is_permuted.then(|| design.exchange(&assignment.fold_index[0])).transpose()?;
    if recipe.harmonise().is_on()
        && let Some(warning) = folds::unharmonised(&cohort, &assignment)
    {
        cohort.warn(warning);
    }
    if in_full {
        cohort.roles.adjusted = design.adjusted();
    }
    let cohort = &cohort;
    let device = Device::choose(options.device, method.is_deep())?;

    let adjusted = design.frame()?;
    let stored = StoredDesign {
        summary: design.summary(),
        everyone: design.everyone.clone(),
        adjusted: adjusted.clone(),
    };
    let mut setup = Setup {
        folds: assignment,
        design: Some(stored),
        confounds: None,
        motion: None,
        demographics: None,
    };
    if in_full {
        setup.add_checks(cohort, outcome, &design)?;
    }
    let recorded =
        [CommonOptions::declarations(), EvaluateOptions::declarations(), model.own_declarations()];
    let used = settings.only(&recorded.concat());
    let plan = Plan::new(Header::of(cohort, Some(outcome)), model.name, used, &device, setup);
    let folds = &plan.setup.folds;
    let fit_count = folds.fits(folds.total() - 1, options.permutations).end;
    let ledger = Ledger::open(settings.read()?, cohort, &plan, fit_count)?;

    let workload = Workload {
        footprint: recipe.footprint(),
        is_deep: method.is_deep(),
        held_out: 1.0 / folds.count as f64,
        in_full,
    };
    let needs_baseline = in_full && model.name != linear::MODEL.name;
    let baseline = || linear::baseline(&common, recipe.harmonise(), cohort.record.scale);
    let validation = CrossValidation {
        cohort,
        by_id: cohort.by_id(),
        outcome,
        options: &options,
        key: common.seed.key(),
        folds,
        exchange,
        design: &design,
        adjusted,
        method,
        linear: needs_baseline.then(baseline).transpose()?,
        on_confounds: plan
            .setup
            .confounds
            .is_some()
            .then(|| linear::on_confounds(design.confounds())),
        device,
        ledger: &ledger,
    };
    validation.run_folds(workload.memory_needed(cohort), run)?;
    ledger.finish(plan)
}

impl Setup {
    /// Adds what an evaluation in full says of the confounds.
    fn add_checks(&mut self, cohort: &Cohort, outcome: &Outcome, design: &Design) -> Result<()> {
        let columns = cohort.column_names(&design.confounds());
        let no_more_columns = &[];
        self.confounds = (!columns.is_empty()).then_some(ConfoundColumns { columns });
        self.motion = design.motion().map(|values| Motion { values });
        self.demographics =
            Some(demographics(cohort, outcome, &design.confounds(), no_more_columns)?);
        Ok(())
    }
}

/// How many of some folds to start together: all if every thread can hold one, and else as many as
/// there is memory for.
fn folds_at_once(fold_count: usize, bytes_each: f64, run: &Run) -> Result<usize> {
    memory::require(bytes_each, "This evaluation")?;
    let most = run.threads().min(fold_count);
    let is_affordable = |&count: &usize| memory::require(bytes_each * count as f64, "").is_ok();
    Ok(match (2..=most).rev().find(is_affordable) {
        Some(count) if count == most => fold_count,
        Some(count) => count,
        None => 1,
    })
}

impl CrossValidation<'_> {
    fn run_folds(&self, bytes_per_fold: f64, run: &Run) -> Result<()> {
        let mut pending = Vec::new();
        for fold in 0..self.folds.total() {
            let fits = self.ledger.pending(self.folds.fits(fold, self.options.permutations));
            if !fits.is_empty() {
                pending.push(PendingFold { fold, fits });
            }
        }
        let at_once = folds_at_once(pending.len(), bytes_per_fold, run)?;
        run.stage("Evaluating");
        let mut fits_left: usize = pending.iter().map(|fold| fold.fits.len()).sum();
        for wave in pending.chunks(at_once) {
            let mut jobs = Vec::new();
            for fold in wave {
                jobs.push((fold, run.part(fold.fits.len() as f64 / fits_left as f64)));
                fits_left -= fold.fits.len();
            }
            run.map_owned(jobs, |_, (fold, run)| self.run_fold(fold, &run))?;
        }
        Ok(())
    }

    fn run_fold(&self, PendingFold { fold, fits }: &PendingFold, run: &Run) -> Result<()> {
        let FoldRows { train, test } = self.folds.rows(*fold, &self.by_id);
        let people = |rows: &[usize]| People::new(self.cohort.select(rows).without_labels());
        let split = Split {
            train: people(&train),
            test: Some(people(&test)),
            width: self.outcome.width(),
            device: self.device.clone(),
        };
        let prepared = self.method.prepare(&split, run)?;
        let observed_fit = self.folds.fits(*fold, self.options.permutations).start;
        let explains = self.explains(*fold);
        // Few enough that a kill loses little, and enough to fill the device.
        let at_once =
            if self.method.is_deep() { self.device.fits_at_once(run) } else { LINEAR_FITS_AT_ONCE };
        for (done, group) in (0..).step_by(at_once).zip(fits.chunks(at_once)) {
            let run = &run.part(group.len() as f64 / (fits.len() - done) as f64);
            let mut tasks = Vec::new();
            let mut truths = Vec::new();
            for permutation in group.iter().map(|fit| fit - observed_fit) {
                let labels = self.labels(permutation);
                let key = self.key.of("fit").at(*fold).at(permutation);
                let keep = explains && permutation == 0;
                tasks.push(Task { values: pick(&labels, &train), key, keep });
                truths.push(pick(&labels, &test));
            }
            let mut pieces = Vec::new();
            for (position, fitted) in prepared.fit(&tasks, run)?.into_iter().enumerate() {
                let piece = if group[position] == observed_fit {
                    let observed = self.observe(&split, &tasks[position], fitted, *fold, run)?;
                    Piece::Observed(observed.into())
                } else {
                    let predicted = metrics::probabilities(fitted.scores);
                    Piece::Permuted(metrics::headline(predicted.view(), &truths[position]))
                };
                pieces.push((group[position], piece));
            }
            self.ledger.record(pieces)?;
        }
        Ok(())
    }

    /// Whether a fold is explained: only in the first repeat, and only if its held-out people have
    /// different labels for the model to tell apart.
    fn explains(&self, fold: usize) -> bool {
        let test = self.folds.rows(fold, &self.by_id).test;
        let values = &self.outcome.values;
        let labels_differ = test.iter().any(|&row| values[row] != values[test[0]]);
        fold < self.folds.count && labels_differ && !self.options.scores_only.is_on()
    }

    /// Everyone's labels: the true ones for 0, and else a permutation, the same in every fold.
    fn labels(&self, permutation: usize) -> Vec<f64> {
        let Some(exchange) = self.exchange.as_ref().filter(|_| permutation > 0) else {
            return self.outcome.values.clone();
        };
        let sources = exchange.permutation(self.key.of("permutation").at(permutation));
        pick(&self.outcome.values, &sources)
    }

    fn explain(
        &self,
        predictor: &dyn Predictor,
        split: &Split,
        fold: usize,
        run: &Run,
    ) -> Result<ExplanationPiece> {
        let held_out = split.test.as_ref().expect("a fold has test people");
        let test = self.folds.rows(fold, &self.by_id).test;
        let truth = pick(&self.outcome.values, &test);
        let adjusted = self.adjusted.adjusted_labels(self.outcome, &test);
        let mut piece = ExplanationPiece::new(predictor, held_out, &truth, &adjusted, run)?;
        let is_first = !(0..fold).any(|earlier| self.explains(earlier));
        if is_first {
            piece.couplings =
                Some(Couplings::test(predictor, self.cohort, self.outcome, self.design, run)?);
        }
        Ok(piece)
    }

    /// All that the fit with the true labels leaves: its predictions and explanation, and the other
    /// models' predictions.
    fn observe(
        &self,
        split: &Split,
        task: &Task,
        fitted: Fitted,
        fold: usize,
        run: &Run,
    ) -> Result<ObservedFold> {
        let explain = |predictor| self.explain(predictor, split, fold, run);
        let explanation = fitted.predictor.as_deref().map(explain).transpose()?;
        let predictions_of = |method: &dyn Method| -> Result<Matrix> {
            let task = Task { keep: false, ..task.clone() };
            let scores = method.prepare(split, run)?.fit_one(task, run)?.scores;
            Ok(metrics::probabilities(scores).into())
        };
        let linear = self.linear.as_deref().map(predictions_of).transpose()?;
        let confounds = self.on_confounds.as_deref().map(predictions_of).transpose()?;
        let training_mean = mean_targets(&task.values, split.width);
        let majority =
            Array2::from_shape_fn(fitted.scores.dim(), |(_, class)| training_mean[class]);
        Ok(ObservedFold {
            model: metrics::probabilities(fitted.scores).into(),
            notes: fitted.notes,
            explanation,
            majority: majority.into(),
            linear,
            confounds,
            added: None,
        })
    }
}
