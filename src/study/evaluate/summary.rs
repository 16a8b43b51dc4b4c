//! From an evaluation's pieces to its result. Merging does this too, so it needs no data.

use super::options::{EvaluateOptions, MOST_FOLDS};
use super::pieces::{ObservedFold, Piece, Setup};
use crate::base::Result;
use crate::base::tree::Matrix;
use crate::models::{CommonOptions, mean_targets};
use crate::results::{
    Baselines, Evaluation, Findings, FoldAssignment, FoldResults, Header, PartialTest,
    PermutationTest, Predictions,
};
use crate::stats::hypothesis::permutation_p_value;
use crate::stats::{Thresholds, mean};
use crate::study::design::Frame;
use crate::study::explain;
use crate::study::scoring::{self, Checking, Confounds, ScoredFold, Scores, Source};
use crate::study::shards::{Plan, Splittable, StudyKind, damaged};

const FIRST_RELEASE: &str = "These shards are from bnkit 0.1.0, whose own folds were stratified by \
    site, which raises the scores. Run the study again before you report it.";

impl Splittable for Setup {
    const KIND: StudyKind = StudyKind::Evaluation;
    type Piece = Piece;

    fn summarise(plan: Plan<Self>, pieces: Vec<Piece>) -> Result<Findings> {
        let options: EvaluateOptions = plan.options.read()?;
        let common: CommonOptions = plan.options.read()?;
        let observed =
            Observed::new(&plan, &pieces, options.permutations, &common).ok_or_else(damaged)?;
        let Plan { mut header, setup, .. } = plan;
        if setup.design.is_none() && header.subjects.sites.is_some() {
            header.warnings.push(FIRST_RELEASE.into());
        }
        let scores = observed.scores(|fold| &fold.model);
        let majority = observed.majority();
        let performance = scores.performance()?;
        let permutation = permutation_test(&setup.folds, &scores, &pieces, options.permutations)?;

        let of_confounds = observed.scores(|fold| fold.confounds.as_ref().unwrap_or(&fold.model));
        let mut confounds = None;
        if let Some(stored) = setup.confounds {
            let added = match &setup.design {
                Some(design) => scores.given(&design.adjusted)?,
                None => observed.added_by_fold(&scores),
            };
            let columns = stored.columns;
            confounds = Some(Confounds { columns, of_model: &scores, alone: &of_confounds, added });
        }
        let checking = Checking {
            subjects: &header.subjects,
            scores: &scores,
            design: setup.design.map(|design| design.summary),
            confounds,
            motion: setup.motion.map(|motion| motion.values),
        };
        let checks = checking.checks(&performance, permutation.as_ref())?;

        let mut baselines = None;
        if !options.scores_only.is_on() {
            // Where the model is the linear one, it is its own baseline.
            let of_linear = observed.scores(|fold| fold.linear.as_ref().unwrap_or(&fold.model));
            let linear = scores.baseline(&of_linear)?;
            baselines = Some(Baselines { linear, majority: scores.baseline(&majority)? });
        }
        let explained: Vec<_> = observed.folds.iter().flat_map(|fold| &fold.explanation).collect();
        let caveat = scoring::caveat(&checks, checks.confounds.is_some());
        let explanation = || explain::summarise(&header, &explained, options.top, caveat);
        let shares = majority.pooled();
        let thresholds = |scan: usize| common.thresholds(&shares.row(scan).to_vec());
        let typical = common.thresholds(&mean_targets(&observed.truth, header.width()));
        Ok(Findings::Evaluation(Box::new(Evaluation {
            model: plan.model,
            options: plan.options,
            devices: plan.devices,
            processors: plan.processors,
            folds: FoldResults {
                assignment: setup.folds,
                scores: scores.by_fold(),
                fits: observed.folds.iter().map(|fold| fold.notes.clone()).collect(),
            },
            demographics: setup.demographics,
            performance,
            checks,
            permutation,
            predictions: Predictions::new(&header.classes, scores.pooled(), thresholds, typical),
            baselines,
            explanation: (!explained.is_empty()).then(explanation).transpose()?,
            header,
        })))
    }
}

/// The fits with the true labels. Each list has one entry for each fold of each repeat.
struct Observed<'a> {
    folds: Vec<&'a ObservedFold>,
    /// The held-out rows, in the order of IDs.
    rows: Vec<Vec<usize>>,
    thresholds: Vec<Thresholds>,
    folds_per_repeat: usize,
    truth: Vec<f64>,
    everyone: Frame,
}

impl<'a> Observed<'a> {
    /// None if the plan and the pieces do not fit each other.
    fn new(
        Plan { header, setup, .. }: &Plan<Setup>,
        pieces: &'a [Piece],
        permutation_count: usize,
        common: &CommonOptions,
    ) -> Option<Self> {
        let truth = header.subjects.truth()?;
        if !is_consistent(header, setup, &truth) || permutation_count > pieces.len() {
            return None;
        }
        let everyone = match &setup.design {
            Some(design) => design.everyone.clone(),
            None => {
                let sites = header.subjects.site_levels().codes;
                Frame::of_unrelated(setup.folds.independent.positions(), &sites)
            }
        };
        let mut all = Self {
            folds: Vec::new(),
            rows: Vec::new(),
            thresholds: Vec::new(),
            folds_per_repeat: setup.folds.count,
            truth,
            everyone,
        };
        let by_id = header.subjects.by_id();
        for fold in 0..setup.folds.total() {
            let of_fold = pieces.get(setup.folds.fits(fold, permutation_count))?;
            let Piece::Observed(observed) = of_fold.first()? else { return None };
            let rows = setup.folds.rows(fold, &by_id).test;
            let ObservedFold { model, majority, linear, confounds, .. } = &**observed;
            let mut predictions = [model, majority].into_iter().chain(linear).chain(confounds);
            let fit = predictions.all(|matrix| matrix.dim() == (rows.len(), header.width()));
            if !fit || confounds.is_some() != setup.confounds.is_some() {
                return None;
            }
            let training_shares = majority.outer_iter().next()?.to_vec();
            all.thresholds.push(common.thresholds(&training_shares));
            all.folds.push(observed);
            all.rows.push(rows);
        }
        Some(all)
    }

    /// Those of one of the models that predict each fold.
    fn scores(&self, predictions: impl Fn(&ObservedFold) -> &Matrix) -> Scores<'_> {
        let scored = |fold: usize| ScoredFold {
            rows: self.rows[fold].clone(),
            predicted: predictions(self.folds[fold]).view(),
            thresholds: self.thresholds[fold].clone(),
        };
        Scores {
            source: Source::CrossValidation,
            folds: (0..self.folds.len()).map(scored).collect(),
            folds_per_repeat: self.folds_per_repeat,
            truth: &self.truth,
            everyone: &self.everyone,
        }
    }

    /// Those of always naming the training people's largest class, or their mean.
    fn majority(&self) -> Scores<'_> {
        let mut scores = Scores { source: Source::Constant, ..self.scores(|fold| &fold.majority) };
        let width = scores.width();
        for fold in &mut scores.folds {
            fold.thresholds = Thresholds::equal(width);
        }
        scores
    }

    /// What the model adds to the confounds, as shards of 0.1.0 hold it.
    fn added_by_fold(&self, scores: &Scores) -> PartialTest {
        let added = scores.fold_mean(self.folds.iter().filter_map(|fold| fold.added));
        PartialTest { r: added.mean, p_value: added.p_value() }
    }
}

/// Whether every list over scans has one entry for each, and every number is in its range.
fn is_consistent(header: &Header, setup: &Setup, truth: &[f64]) -> bool {
    let Setup { folds, design, motion, .. } = setup;
    let scan_count = header.subjects.ids.len();
    let mut lengths = vec![truth.len(), folds.independent.len()];
    lengths.extend(folds.fold_index.iter().map(Vec::len));
    lengths.extend(header.subjects.sites.as_ref().map(Vec::len));
    lengths.extend(motion.as_ref().map(|motion| motion.values.len()));
    lengths.extend(design.as_ref().map(|design| design.summary.tested.len()));
    lengths.extend(design.as_ref().map(|design| design.everyone.rows.len()));
    let is_a_class = |value: &f64| (0.0..header.width() as f64).contains(value);
    let mut frames = design.iter().flat_map(|design| [&design.everyone, &design.adjusted]);
    lengths.iter().all(|&length| length == scan_count)
        && frames.all(|frame| frame.is_sound(scan_count))
        && (header.width() == 1 || truth.iter().all(is_a_class))
        && (2..=MOST_FOLDS).contains(&folds.count)
        && !folds.fold_index.is_empty()
}

/// Only the first repeat is permuted, so the observed score is from that one alone. Averaging
/// repeats that were permuted apart would narrow the null.
fn permutation_test(
    folds: &FoldAssignment,
    scores: &Scores,
    pieces: &[Piece],
    permutation_count: usize,
) -> Result<Option<PermutationTest>> {
    if permutation_count == 0 {
        return Ok(None);
    }
    let mut null = Vec::new();
    for permutation in 1..=permutation_count {
        let mut by_fold = Vec::new();
        for fold in 0..folds.count {
            match pieces[folds.fits(fold, permutation_count).start + permutation] {
                Piece::Permuted(score) => by_fold.push(score),
                Piece::Observed(_) => return Err(damaged()),
            }
        }
        null.push(mean(by_fold));
    }
    let observed = mean(scores.headline_by_fold().into_iter().take(folds.count));
    Ok(Some(PermutationTest { p_value: permutation_p_value(observed, &null), observed, null }))
}
