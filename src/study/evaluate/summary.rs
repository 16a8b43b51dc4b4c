//! From an evaluation's pieces to its result. Merging does this too, so it needs no data.

use ndarray::{Array2, Axis, concatenate};

use super::options::{EvaluateOptions, MOST_FOLDS};
use super::pieces::{ConfoundColumns, Motion, ObservedFold, Piece, Setup};
use super::scores::{Contender, ScoredFold, Scores};
use super::sites::Sites;
use crate::base::Result;
use crate::models::targets;
use crate::results::{
    Baselines, ConfoundCheck, Evaluation, Explanation, FEWEST_PERMUTATIONS, Findings,
    FoldAssignment, FoldResults, Header, MotionCheck, Performance, PermutationTest, Predictions,
    SIGNIFICANCE,
};
use crate::stats::hypothesis::{Regression, permutation_p_value};
use crate::stats::{mean, metrics, pick};
use crate::study::explain::{self, Caveat};
use crate::study::options::Top;
use crate::study::shards::{Plan, Splittable, StudyKind, damaged};

/// Confounds alone make a study confounded once their AUC is so far above 0.5. A correlation has
/// twice the range, and so must be twice as far above 0.
const CONFOUNDING_AUC: f64 = 0.08;

impl Splittable for Setup {
    const KIND: StudyKind = StudyKind::Evaluation;
    type Piece = Piece;

    fn summarise(plan: Plan<Self>, pieces: Vec<Piece>) -> Result<Findings> {
        let options: EvaluateOptions = plan.options.read()?;
        let scores = scores(&plan, &pieces, options.permutations).ok_or_else(damaged)?;
        let Plan { header, setup, .. } = plan;
        let performance = scores.performance(Contender::Evaluated);
        let permutation = permutation_test(&setup.folds, &scores, &pieces, options.permutations)?;
        let above_chance = is_above_chance(&performance, permutation.as_ref(), scores.width);
        let confounds = setup.confounds.map(|columns| confound_check(columns, &scores));
        let caveat = caveat(above_chance, confounds.as_ref());
        let pooled = scores.pooled();
        let sites = Sites::of(&header.subjects);
        let (by_site, within_site) = sites.scores(&scores).unzip();
        let baselines = (!options.scores_only.is_on()).then(|| Baselines {
            linear: scores.baseline(Contender::Linear),
            majority: scores.baseline(Contender::Majority),
        });
        Ok(Findings::Evaluation(Box::new(Evaluation {
            model: plan.model,
            options: plan.options,
            devices: plan.devices,
            processors: plan.processors,
            folds: FoldResults {
                assignment: setup.folds,
                scores: scores.by_fold(Contender::Evaluated),
                fits: scores.folds.iter().map(|fold| fold.observed.notes.clone()).collect(),
            },
            confounds,
            motion: setup.motion.map(|motion| motion_check(motion, &scores, &sites, &pooled)),
            demographics: setup.demographics,
            performance,
            above_chance,
            permutation,
            predictions: Predictions::new(&header.classes, pooled),
            baselines,
            explanation: explanation(&header, &scores, options.top, caveat)?,
            sites: by_site,
            within_site,
            header,
        })))
    }
}

/// Each fold's people and predictions; None if the plan and the pieces do not fit each other.
fn scores<'a>(
    plan: &Plan<Setup>,
    pieces: &'a [Piece],
    permutation_count: usize,
) -> Option<Scores<'a>> {
    let Plan { header, setup, .. } = plan;
    let truth = header.subjects.truth()?;
    if !is_consistent(header, &setup.folds, &truth) || permutation_count > pieces.len() {
        return None;
    }
    let by_id = header.subjects.by_id();
    let mut folds = Vec::new();
    for fold in 0..setup.folds.total() {
        let of_fold = pieces.get(setup.folds.fits(fold, permutation_count))?;
        let Piece::Observed(observed) = of_fold.first()? else { return None };
        let rows = setup.folds.rows(fold, &by_id).test;
        let ObservedFold { model, majority, linear, confounds, .. } = &**observed;
        let mut predictions = [model, majority].into_iter().chain(linear).chain(confounds);
        let have_its_shape = predictions.all(|matrix| matrix.dim() == (rows.len(), header.width()));
        if !have_its_shape || confounds.is_some() != setup.confounds.is_some() {
            return None;
        }
        folds.push(ScoredFold { truth: pick(&truth, &rows), rows, observed });
    }
    Some(Scores {
        folds,
        folds_per_repeat: setup.folds.count,
        width: header.width(),
        truth,
        independent: setup.folds.independent.positions(),
    })
}

/// Whether every list over scans has one entry for each, and every number is in its range.
fn is_consistent(header: &Header, folds: &FoldAssignment, truth: &[f64]) -> bool {
    let mut lengths = vec![truth.len(), folds.independent.len()];
    lengths.extend(folds.fold_index.iter().map(Vec::len));
    lengths.extend(header.subjects.sites.as_ref().map(Vec::len));
    let is_a_class = |value: &f64| (0.0..header.width() as f64).contains(value);
    lengths.iter().all(|&length| length == header.subjects.ids.len())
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
    let observed =
        mean(scores.headline_by_fold(Contender::Evaluated).into_iter().take(folds.count));
    Ok(Some(PermutationTest { p_value: permutation_p_value(observed, &null), observed, null }))
}

/// By the permutation test if it has enough permutations, and else by the interval.
fn is_above_chance(
    performance: &Performance,
    test: Option<&PermutationTest>,
    width: usize,
) -> bool {
    match test {
        Some(test) if test.null.len() >= FEWEST_PERMUTATIONS => test.p_value <= SIGNIFICANCE,
        _ => {
            let [lowest, _] = performance.interval(performance.headline());
            lowest > metrics::chance(width)
        }
    }
}

/// Whether the confounds predict the labels alone, and whether the model adds to them.
fn confound_check(ConfoundColumns { columns }: ConfoundColumns, scores: &Scores) -> ConfoundCheck {
    let chance = metrics::chance(scores.width);
    let least_lead = if scores.width == 1 { 2.0 * CONFOUNDING_AUC } else { CONFOUNDING_AUC };
    let alone = scores.fold_mean(scores.headline_by_fold(Contender::Confounds));
    let [lowest, _] = alone.interval();
    let added = scores.fold_mean(scores.folds.iter().filter_map(|fold| fold.observed.added));
    ConfoundCheck {
        columns,
        alone: scores.baseline(Contender::Confounds),
        confounded: lowest > chance && alone.mean - chance >= least_lead,
        added_r: added.mean,
        added_p_value: added.p_value(),
        model_adds: added.mean > 0.0 && added.p_value() < SIGNIFICANCE,
    }
}

/// The partial correlation of the predictions with head motion, given label and site. `pooled` is
/// everyone's predictions, averaged over repeats, and its last column is used.
fn motion_check(
    Motion { values }: Motion,
    scores: &Scores,
    sites: &Sites,
    pooled: &Array2<f64>,
) -> MotionCheck {
    let mut rows = scores.independent.clone();
    rows.retain(|&row| values.get(row).is_some_and(|value| !value.is_nan()));
    let at_site = Array2::from_shape_fn((sites.codes.len(), sites.names.len()), |(row, site)| {
        f64::from(sites.codes[row] == site)
    });
    let known = concatenate![Axis(1), targets(&scores.truth, scores.width), at_site];
    let predictions = pick(&pooled.column(scores.width - 1).to_vec(), &rows);
    let regression = Regression::new(&pick(&values, &rows), known.select(Axis(0), &rows).view());
    let effect = regression.effect(&predictions);
    MotionCheck { values, r: effect.r, p_value: effect.p }
}

fn caveat(above_chance: bool, confounds: Option<&ConfoundCheck>) -> Option<Caveat> {
    if !above_chance {
        Some(Caveat::NotAboveChance)
    } else if confounds.is_some_and(|check| check.confounded && !check.model_adds) {
        Some(Caveat::OnlyConfounds)
    } else {
        None
    }
}

/// None if no fold was explained.
fn explanation(
    header: &Header,
    scores: &Scores,
    top: Top,
    caveat: Option<Caveat>,
) -> Result<Option<Explanation>> {
    let pieces: Vec<_> = scores.folds.iter().flat_map(|fold| &fold.observed.explanation).collect();
    (!pieces.is_empty()).then(|| explain::summarise(header, &pieces, top, caveat)).transpose()
}
