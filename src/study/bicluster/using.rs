//! Saved biclusters on other people.

use super::analysis::Analyst;
use super::options::AssignOptions;
use super::people;
use super::subtypes::subtypes;
use crate::base::{Result, Run, bad_usage};
use crate::cohort::Cohort;
use crate::models::bicluster::Biclusters;
use crate::results::{Biclustering, Header, ModelInfo};
use crate::study::Saved;
use crate::study::design::Design;
use crate::study::saved::{Accepted, FittedModel};

pub(super) fn biclusters(saved: &Saved) -> Result<&Biclusters> {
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
    AssignOptions { association: options, shared_ids }: &AssignOptions,
    run: &Run,
) -> Result<Biclustering> {
    let biclusters = biclusters(saved)?;
    let accepted = saved.accept(cohort, *shared_ids)?;
    let is_adjusted = accepted.are_adjusted();
    let Accepted { mut cohort, seen, shared_ids, removed } = accepted;
    if !shared_ids.is_empty() {
        cohort.warn(format!(
            "{} scans have the IDs of people whose labels shaped the biclusters, and are left out \
             of the tests of groups. If they are other people, set shared_ids=different.",
            shared_ids.len()
        ));
    }
    // Nobody is left out for lack of a label; groups are then simply not tested.
    let outcome = match people::with_classes(&cohort) {
        Ok((labelled, outcome)) if labelled.size() == cohort.size() => outcome,
        _ => None,
    };
    let label_is_unseen = seen.into_iter().map(|was_seen| !was_seen).collect();
    let mut design = Design::new(&mut cohort, outcome.as_ref(), &options.adjust)?;
    design.test_only(|row| is_adjusted[row]);
    let analyst = Analyst::new(&cohort, &design, label_is_unseen, &removed, options)?;
    run.stage("Assigning");
    // These belong to a fit, and a saved model does not hold them.
    let (components, mixture_test) = (None, None);
    let analysis = analyst.analyse(biclusters, components, run)?;
    let unstable = saved.about.unstable.clone();
    let not_subtypes = unstable.as_deref().unwrap_or_default();
    let columns = analyst.score_columns();
    let traits = analyst.traits()?;
    let subtypes = subtypes(&analysis.biclusters, &columns, &traits, not_subtypes, mixture_test)?;
    let ModelInfo { model, options: model_options, training } = saved.info();
    Ok(Biclustering {
        header: Header::of(&cohort, outcome.as_ref()),
        model,
        options: model_options,
        training: Some(training),
        subtypes: Some(subtypes),
        columns,
        analysis,
        devices: None,
        processors: None,
        epochs: None,
        stability: None,
        replication: None,
        controls: None,
        unstable,
        comparison: None,
    })
}

/// Like `assign`, and there must be columns to associate.
pub fn associate(
    saved: &Saved,
    cohort: &Cohort,
    options: &AssignOptions,
    run: &Run,
) -> Result<Biclustering> {
    if options.association.associate.as_ref().is_none_or(Vec::is_empty) {
        return Err(bad_usage!("Name the columns to relate to the biclusters with 'associate'."));
    }
    assign(saved, cohort, options, run)
}
