//! Saved biclusters on other people, and beside another cohort's.

use super::analysis::Analyst;
use super::options::AssociationOptions;
use super::people;
use super::subtypes::subtypes;
use crate::base::linalg::to_f64;
use crate::base::{Result, Run, bad_usage};
use crate::cohort::Cohort;
use crate::models::bicluster::Biclusters;
use crate::results::{Biclustering, Header, Match, Matching, ModelInfo, RESULT_FORMAT, VERSION};
use crate::stats::cluster::{best_pairing, jaccard};
use crate::stats::correlation;
use crate::study::Saved;
use crate::study::saved::{Accepted, FittedModel};

fn biclusters(saved: &Saved) -> Result<&Biclusters> {
    match &saved.fitted {
        FittedModel::Biclusters(biclusters) => Ok(biclusters),
        FittedModel::Predictive(_) => Err(bad_usage!(
            "This is a {} model, and holds no biclusters. Use predict with it.",
            saved.about.model
        )),
    }
}

/// Places people in saved biclusters, and analyses them as the fit did.
pub fn assign(
    saved: &Saved,
    cohort: &Cohort,
    options: &AssociationOptions,
    run: &Run,
) -> Result<Biclustering> {
    let biclusters = biclusters(saved)?;
    let Accepted { cohort, seen } = saved.accept(cohort)?;
    // Nobody is left out for lack of a label; groups are then simply not tested.
    let outcome = match people::with_classes(&cohort) {
        Ok((labelled, outcome)) if labelled.size() == cohort.size() => outcome,
        _ => None,
    };
    let label_is_unseen = seen.into_iter().map(|was_seen| !was_seen).collect();
    let analyst = Analyst::new(&cohort, outcome.as_ref(), label_is_unseen, options)?;
    run.stage("Assigning");
    // These belong to a fit, and a saved model does not hold them.
    let (components, stability, mixture_test) = (None, None, None);
    let analysis = analyst.analyse(biclusters, components, run)?;
    let columns = analyst.score_columns();
    let ModelInfo { model, options: model_options, training } = saved.info();
    Ok(Biclustering {
        header: Header::of(&cohort, outcome.as_ref()),
        model,
        options: model_options,
        training: Some(training),
        subtypes: subtypes(&analysis.biclusters, &columns, stability, mixture_test),
        columns,
        analysis,
        devices: None,
        processors: None,
        epochs: None,
        stability: None,
        comparison: None,
    })
}

/// Like `assign`, and there must be columns to associate.
pub fn associate(
    saved: &Saved,
    cohort: &Cohort,
    options: &AssociationOptions,
    run: &Run,
) -> Result<Biclustering> {
    if options.associate.as_ref().is_none_or(Vec::is_empty) {
        return Err(bad_usage!("Name the columns to relate to the biclusters with 'associate'."));
    }
    assign(saved, cohort, options, run)
}

/// Pairs the biclusters of two fits by their edges.
pub fn match_models(first: &Saved, second: &Saved) -> Result<Matching> {
    first.about.atlas.check_same(&second.about.atlas)?;
    let first = &biclusters(first)?.patterns;
    let second = &biclusters(second)?.patterns;
    let overlap = jaccard(to_f64(&first.edges).view(), to_f64(&second.edges).view());
    let edge_count = first.edges.ncols() as f64;
    let mut matches = Vec::new();
    for (bicluster, partner) in best_pairing(overlap.view()).into_iter().enumerate() {
        let Some(partner) = partner else { continue };
        let first_share = f64::from(first.edges.row(bicluster).sum()) / edge_count;
        let second_share = f64::from(second.edges.row(partner).sum()) / edge_count;
        // What random sets with these shares of the edges would have in common.
        let in_both = first_share * second_share;
        let in_either = first_share + second_share - in_both;
        let first_pattern = to_f64(&first.pattern.row(bicluster)).to_vec();
        let second_pattern = to_f64(&second.pattern.row(partner)).to_vec();
        matches.push(Match {
            first: bicluster + 1,
            second: partner + 1,
            jaccard: overlap[[bicluster, partner]],
            chance: in_both / in_either,
            r: correlation(&first_pattern, &second_pattern),
        });
    }
    Ok(Matching {
        format: RESULT_FORMAT,
        version: VERSION.into(),
        matches,
        jaccard: overlap.into(),
    })
}
