//! A stack's options, and each member's settings as they follow from them.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::MODEL;
use super::fit::{Member, Stack};
use crate::base::options::{Options, Preset, Settings};
use crate::base::{Result, bad_usage, list};
use crate::features::{Harmonise, MeasureOptions};
use crate::models::neural::{INTEGRATED_GRADIENTS, Subnetworks};
use crate::models::{Attribution, CommonOptions, FitFacts, Footprint, Method, Model, Recipe};

const MOST_MEMBERS: usize = 20;
/// How many kinds of feature the default members have between them.
const USUAL_MEASURES: usize = 3;

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct StackOptions {
    /// Each member as model or model:connectivity, with its preset's other defaults. regional is
    /// passed over where there are no time series.
    members: Vec<String>,
    /// Options for members, by their entry in 'members', such as {"kdbrain": {"epochs": 8}}.
    member_options: Option<Value>,
    harmonise: Harmonise,
    networks: Subnetworks,
}

impl Options for StackOptions {
    fn defaults(preset: Preset) -> Self {
        let members: &[&str] = preset.choose(
            &["linear:tangent", "linear:pearson", "linear:regional", "kdbrain"],
            &["linear", "kdbrain", "afmdd"],
        );
        Self {
            members: members.iter().map(|&entry| entry.into()).collect(),
            member_options: None,
            harmonise: Harmonise::default(),
            networks: Subnetworks::default(),
        }
    }
}

/// The options that an entry such as `linear:pearson` sets.
#[derive(Serialize)]
struct FromEntry<'a> {
    model: &'a str,
    connectivity: Option<&'a str>,
}

/// What the stack insists on. It weighs members by the left-out scores that calibration makes.
#[derive(Serialize)]
struct Required {
    calibrate: bool,
}

impl StackOptions {
    fn check(&self) -> Result<()> {
        let is_for_a_member = |(entry, options): (&String, &Value)| {
            self.members.contains(entry) && options.is_object()
        };
        let options_fit = match &self.member_options {
            None => true,
            Some(Value::Object(by_entry)) => by_entry.iter().all(is_for_a_member),
            Some(_) => false,
        };
        if !(1..=MOST_MEMBERS).contains(&self.members.len()) || !options_fit {
            return Err(bad_usage!(
                "'members' must name 1 to {MOST_MEMBERS} models, and 'member_options' give an \
                 object for some of those names."
            ));
        }
        Ok(())
    }

    /// A member takes those of the stack's options that it has too, then its entry's, then its own.
    fn member(&self, entry: &str, common: &CommonOptions) -> Result<Member> {
        let (name, connectivity) = match entry.split_once(':') {
            Some((name, connectivity)) => (name, Some(connectivity)),
            None => (entry, None),
        };
        let model = Model::named(name)?;
        if model.name == MODEL.name {
            return Err(bad_usage!("A stack cannot be a member of a stack."));
        }
        let declared = model.declarations();
        let given = Settings::default()
            .with(common)
            .with(self)
            .only(&declared)
            .with(&FromEntry { model: model.name, connectivity })
            .with(&self.member_options.as_ref().map(|by_entry| &by_entry[entry]))
            .with(&Required { calibrate: true });
        let settings =
            Settings::parse(&declared, &given.into_given()).map_err(|error| error.at(entry))?;
        let settings = settings.with(&CommonOptions { search: None, ..settings.read()? });
        Ok(Member {
            entry: entry.into(),
            needs_time_series: connectivity == Some("regional"),
            method: model.method(&settings)?,
            settings,
        })
    }
}

impl Recipe for StackOptions {
    fn method(&self, common: &CommonOptions) -> Result<Box<dyn Method>> {
        self.check()?;
        let members = self.members.iter().map(|entry| self.member(entry, common));
        let members = members.collect::<Result<_>>()?;
        Ok(Box::new(Stack { members, class_weight: common.class_weight }))
    }

    fn measures(&self) -> Option<&MeasureOptions> {
        None
    }

    fn harmonise(&self) -> Harmonise {
        self.harmonise
    }

    fn footprint(&self) -> Footprint {
        Footprint { measures: USUAL_MEASURES, weights_per_edge: 0.0 }
    }

    fn describe(&self, fit: &FitFacts) -> Vec<String> {
        let used = fit.notes.and_then(|notes| notes.members.as_ref()).unwrap_or(&self.members);
        vec![format!(
            "Its members ({}) were weighted by their predictions inside the training data.",
            list(used)
        )]
    }

    fn attribution(&self) -> Attribution {
        let method = "the members' activation patterns and integrated gradients";
        Attribution { method, ..INTEGRATED_GRADIENTS }
    }
}
