//! A saved model, and the checks that a cohort must pass before the model is used on it.

use serde::{Deserialize, Serialize};

use super::seen::{Seen, SeenFilter};
use crate::base::options::{Options, Settings};
use crate::base::state::{Entries, damaged};
use crate::base::{Result, bad_data};
use crate::cohort::{Atlas, Cohort, Scale, SharedIds, edges};
use crate::features::{self, FeatureState};
use crate::models::bicluster::{self, Biclusters, BrainBicOptions};
use crate::models::{Model, Predictor};
use crate::results::{ModelInfo, TrainingInfo, VERSION};
use crate::stats::Thresholds;

/// The version of the layout of model files. Format 2 only adds entries to format 1, but one who
/// passed them over would predict differently.
pub const MODEL_FORMAT: u32 = 2;

pub struct Saved {
    pub about: About,
    pub(in crate::study) fitted: FittedModel,
    /// Recognises the scans and IDs whose labels the fit saw.
    pub(super) seen: SeenFilter,
}

/// What the model is, and what it was fitted on.
#[derive(Clone, Serialize, Deserialize)]
pub struct About {
    format: u32,
    version: String,
    pub model: String,
    pub(super) options: Settings,
    pub atlas: Atlas,
    pub label: Option<String>,
    /// Empty for a continuous target and for biclusters.
    pub classes: Vec<String>,
    /// None in format 1, which names the likeliest class.
    pub(in crate::study) thresholds: Option<Thresholds>,
    /// The numbers of the biclusters that the fit found unstable, if it judged them.
    pub(in crate::study) unstable: Option<Vec<usize>>,
    pub people: usize,
    scale: Scale,
    simulated: bool,
}

pub enum FittedModel {
    Predictive(Box<dyn Predictor>),
    Biclusters(Box<Biclusters>),
}

impl FittedModel {
    pub(super) fn store(&self) -> Entries {
        match self {
            Self::Predictive(predictor) => predictor.store(),
            Self::Biclusters(biclusters) => biclusters.store(),
        }
    }

    /// The reverse of `store`, which checks the options and the arrays on the way.
    pub(super) fn restore(about: &About, entries: &Entries) -> Result<Self> {
        let stored = about.options.clone().into_given();
        if about.model == bicluster::NAME {
            let options = Settings::check(&BrainBicOptions::declarations(), &stored)?.read()?;
            let edge_count = edges::count(about.atlas.names.len());
            return Ok(Self::Biclusters(
                Biclusters::restore(&options, entries, edge_count)?.into(),
            ));
        }
        if !about.thresholds().are_sound(about.width()) {
            return Err(damaged("thresholds"));
        }
        let model = Model::named(&about.model)?;
        let method = model.method(&Settings::check(&model.declarations(), &stored)?)?;
        Ok(Self::Predictive(method.restore(entries, about.width())?))
    }

    fn feature_states(&self) -> Vec<&FeatureState> {
        match self {
            Self::Predictive(predictor) => predictor.feature_states(),
            Self::Biclusters(biclusters) => vec![biclusters.feature_state()],
        }
    }
}

impl About {
    /// The number of columns of a prediction.
    pub fn width(&self) -> usize {
        self.classes.len().max(1)
    }

    pub fn thresholds(&self) -> Thresholds {
        self.thresholds.clone().unwrap_or_else(|| Thresholds::equal(self.width()))
    }
}

/// A cohort that fits a saved model.
pub struct Accepted {
    /// With the model's names for the regions, and with any warnings added.
    pub cohort: Cohort,
    /// For each scan, whether its label, or that of the same person or family, shaped the model.
    pub seen: Vec<bool>,
    /// The scans of which only an ID says so.
    pub shared_ids: Vec<String>,
    /// The columns that the model removes from connectivity.
    pub removed: Vec<usize>,
}

impl Accepted {
    /// For each scan, whether it has all that the model removes. One that does not is never scored
    /// or tested.
    pub fn are_adjusted(&self) -> Vec<bool> {
        let by_column: Vec<_> =
            self.removed.iter().map(|&column| self.cohort.has_values(column)).collect();
        (0..self.cohort.size())
            .map(|row| by_column.iter().all(|has_value| has_value[row]))
            .collect()
    }
}

impl Saved {
    /// `options` are the model's alone, and `labelled` the rows whose labels the fit saw.
    pub(in crate::study) fn new(
        model: &str,
        options: Settings,
        fitted: FittedModel,
        cohort: &Cohort,
        classes: &[String],
        labelled: &[usize],
    ) -> Self {
        let about = About {
            format: MODEL_FORMAT,
            version: VERSION.into(),
            model: model.into(),
            options,
            atlas: Atlas::clone(&cohort.atlas),
            label: cohort.roles.label.map(|label| cohort.columns[label].clone()),
            classes: classes.into(),
            thresholds: None,
            unstable: None,
            people: cohort.size(),
            scale: cohort.record.scale,
            simulated: cohort.record.simulated,
        };
        let seen = SeenFilter::of(cohort, labelled);
        Self { about, fitted, seen }
    }

    pub fn holds_biclusters(&self) -> bool {
        matches!(self.fitted, FittedModel::Biclusters(_))
    }

    pub fn info(&self) -> ModelInfo {
        let about = &self.about;
        ModelInfo {
            model: about.model.clone(),
            options: about.options.clone(),
            training: TrainingInfo {
                people: about.people,
                label: about.label.clone(),
                classes: about.classes.clone(),
                regions: about.atlas.names.len(),
                simulated: about.simulated,
                version: about.version.clone(),
            },
        }
    }

    /// The cohort as the model will use it. Fails unless it has the model's regions, covariates and
    /// scale, which is whether its values are correlations or raw.
    pub(in crate::study) fn accept(
        &self,
        cohort: &Cohort,
        shared_ids: SharedIds,
    ) -> Result<Accepted> {
        let same_regions = self.about.atlas.check_same(&cohort.atlas);
        same_regions.map_err(|error| error.at("The cohort does not fit the model"))?;
        let mut cohort = Cohort { atlas: self.about.atlas.clone().into(), ..cohort.clone() };
        self.check_scale(&cohort)?;
        let removed = features::check_newcomers(&self.fitted.feature_states(), &mut cohort)?;
        // The user may have said so when loading, or now.
        let shared_ids = shared_ids.max(cohort.options.shared_ids);
        let seen = self.seen.seen_by_scan(&cohort, shared_ids);
        let by_id = cohort.scans.iter().zip(&seen).filter(|(_, seen)| **seen == Seen::ById);
        let shared_ids = by_id.map(|(scan, _)| scan.id.clone()).collect();
        let seen = seen.into_iter().map(|seen| seen != Seen::No).collect();
        Ok(Accepted { cohort, seen, shared_ids, removed })
    }

    /// Fails if only one side has raw values, or if z may have been taken for r.
    fn check_scale(&self, cohort: &Cohort) -> Result<()> {
        if (self.about.scale == Scale::Raw) != (cohort.record.scale == Scale::Raw) {
            return Err(bad_data!(
                "Only one of the model's data and this cohort has values=raw. Load both alike."
            ));
        }
        // A few people's z may all lie below 1.
        if self.about.scale == Scale::Z && cohort.record.scale_is_guessed {
            return Err(bad_data!(
                "The model's data was Fisher's z, and these values, none of which lies beyond 1, \
                 could be z or r. Set values to z or r."
            ));
        }
        Ok(())
    }
}
