//! Fits a model on everyone who has a label.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::base::options::{Options, Preset, Settings};
use crate::base::{Result, Run, bad_data, memory};
use crate::cohort::Cohort;
use crate::engine::{Device, DeviceChoice};
use crate::features::People;
use crate::models::{CommonOptions, Model, Split, Task, mean_targets};
use crate::study::Saved;
use crate::study::design::{Adjust, Design};
use crate::study::memory::Workload;
use crate::study::saved::FittedModel;

const FEWEST_TO_FIT: usize = 4;

#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct FitOptions {
    #[serde(default)]
    adjust: Adjust,
    device: DeviceChoice,
}

impl Options for FitOptions {
    fn defaults(_: Preset) -> Self {
        Self::default()
    }
}

/// `settings` hold the model's options and [`FitOptions`].
pub fn fit(cohort: &Cohort, model: &Model, settings: &Settings, run: &Run) -> Result<Saved> {
    let common: CommonOptions = settings.read()?;
    let options: FitOptions = settings.read()?;
    let method = model.method(settings)?;
    let labelled = cohort.labelled()?.with_covariates()?;
    let mut sorted = labelled.select(&labelled.by_id());
    let outcome = sorted.outcome()?;
    if sorted.size() < FEWEST_TO_FIT {
        return Err(bad_data!(
            "There are only {} labelled people; at least {FEWEST_TO_FIT} are needed.",
            sorted.size()
        ));
    }
    let design = Design::new(&mut sorted, Some(&outcome), &options.adjust)?;
    sorted.roles.adjusted = design.adjusted();
    let footprint = model.recipe(settings)?.footprint();
    let workload = Workload { footprint, is_deep: method.is_deep(), held_out: 0.0, in_full: false };
    memory::require(workload.memory_needed(&sorted), "This fit")?;
    let split = Split {
        train: People::new(sorted.clone().without_labels()),
        test: None,
        width: outcome.width(),
        device: Device::choose(options.device, method.is_deep())?,
    };

    run.stage("Fitting");
    let has_classes = !outcome.is_continuous();
    let thresholds = common.thresholds(&mean_targets(&outcome.values, outcome.width()));
    let task = Task { values: outcome.values, key: common.seed.key().of("fit"), keep: true };
    let fitted = method.prepare(&split, run)?.fit_one(task, run)?;
    let fitted = FittedModel::Predictive(fitted.predictor.expect("the task asked to keep it"));
    let everyone: Vec<usize> = (0..sorted.size()).collect();
    let model_options = settings.only(&model.declarations());
    let mut saved =
        Saved::new(model.name, model_options, fitted, &sorted, &outcome.classes, &everyone);
    saved.about.thresholds = has_classes.then_some(thresholds);
    Ok(saved)
}
