//! A stack's options, and each member's settings as they follow from them.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::entry::Entry;
use super::fit::{Member, Stack};
use crate::base::options::{Options, Preset, Settings};
use crate::base::{Result, bad_usage, list};
use crate::features::{Harmonise, MeasureOptions};
use crate::models::blend::Weighing;
use crate::models::neural::{INTEGRATED_GRADIENTS, Subnetworks};
use crate::models::{
    Attribution, CommonOptions, FitFacts, Footprint, Method, Recipe, Sources, scales,
};

const MOST_MEMBERS: usize = 20;
/// How many kinds of feature the default members have between them.
const USUAL_MEASURES: usize = 3;

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct StackOptions {
    /// Each member as a model or a scale, perhaps followed by :connectivity, with its preset's
    /// other defaults. Under tuned, the first is trusted and the others must add to it. regional is
    /// passed over where there are no time series.
    members: Vec<String>,
    /// Options for members, by their entry in 'members', such as {"kdbrain": {"epochs": 8}}. One
    /// that is named here joins the default members.
    member_options: Option<Value>,
    harmonise: Harmonise,
    networks: Subnetworks,
}

fn default_members(preset: Preset) -> Vec<String> {
    let entries: &[&str] = preset.choose(
        &["all", "edges", "regions", "networks", "nonlinear", "linear:regional"],
        &["linear", "kdbrain", "afmdd"],
    );
    entries.iter().map(|&entry| entry.into()).collect()
}

/// The tuned members, each on the values as they are.
pub fn members_for_raw_values() -> Vec<String> {
    let scales = default_members(Preset::Tuned).into_iter().filter(|entry| !entry.contains(':'));
    scales.map(|scale| format!("{scale}:pearson")).collect()
}

impl Options for StackOptions {
    fn defaults(preset: Preset) -> Self {
        Self {
            members: default_members(preset),
            member_options: None,
            harmonise: Harmonise::default(),
            networks: Subnetworks::default(),
        }
    }
}

/// What the stack insists on. It weighs members by the left-out scores that calibration makes.
#[derive(Serialize, Deserialize)]
struct Required {
    calibrate: bool,
}

/// The options that a member cannot have of its own, each with the reason.
const NOT_FOR_MEMBERS: [(&str, &str); 3] = [
    ("scale", "its entry in 'members' names the scale"),
    ("model", "its entry in 'members' names the model"),
    ("decision", "only the stack decides on a class"),
];

/// Fails if a member's own options hold one that the stack would have to pass over.
fn check_all_are_used(own: &Value, asked: &Settings) -> Result<()> {
    if let Some((name, reason)) = NOT_FOR_MEMBERS.iter().find(|(name, _)| !own[name].is_null()) {
        return Err(bad_usage!("A member cannot set '{name}', since {reason}. Leave it out."));
    }
    let Required { calibrate } = asked.read()?;
    if !calibrate || !own["search"]["calibrate"].is_null() {
        return Err(bad_usage!(
            "A stack weighs its members by their calibration. Leave out 'calibrate'."
        ));
    }
    Ok(())
}

impl StackOptions {
    fn entries(&self) -> Vec<String> {
        let mut entries = self.members.clone();
        if entries == default_members(Preset::Tuned) {
            let with_options = self.member_options.iter().filter_map(Value::as_object).flatten();
            let others = with_options.filter(|(entry, _)| !self.members.contains(entry));
            entries.extend(others.map(|(entry, _)| entry.clone()));
        }
        entries
    }

    fn check(&self) -> Result<()> {
        let entries = self.entries();
        let is_for_a_member =
            |(entry, options): (&String, &Value)| entries.contains(entry) && options.is_object();
        let options_fit = match &self.member_options {
            None => true,
            Some(Value::Object(by_entry)) => by_entry.iter().all(is_for_a_member),
            Some(_) => false,
        };
        if !(1..=MOST_MEMBERS).contains(&entries.len()) || !options_fit {
            return Err(bad_usage!(
                "'members' must name 1 to {MOST_MEMBERS} models, and 'member_options' give an \
                 object for some of those names."
            ));
        }
        Ok(())
    }

    /// A member's own options, as the user gave them; null if there are none.
    fn own_options(&self, entry: &str) -> &Value {
        self.member_options.as_ref().map_or(&Value::Null, |by_entry| &by_entry[entry])
    }

    /// A member takes those of the stack's options that it has too, then its entry's, then its own.
    fn member_settings(&self, entry: &Entry, common: &CommonOptions) -> Result<Settings> {
        let declared = entry.model.declarations();
        let given = Settings::default()
            .with(&CommonOptions { search: None, ..common.clone() })
            .with(self)
            .only(&declared)
            .with(&entry.options)
            .with(&Required { calibrate: true })
            .with(self.own_options(entry.text));
        Settings::parse(&declared, &given.into_given()).map_err(|error| error.at(entry.text))
    }

    fn member(&self, text: &str, common: &CommonOptions) -> Result<Member> {
        let entry = Entry::parse(text)?;
        let settings = self.member_settings(&entry, common)?.with(&Required { calibrate: true });
        Ok(Member {
            entry: text.into(),
            needs_time_series: entry.options.connectivity == Some("regional"),
            method: entry.model.method(&settings).map_err(|error| error.at(text))?,
            settings,
        })
    }

    /// A member's own options, checked, and with what they refer to replaced by its contents.
    fn resolved_options(
        &self,
        text: &str,
        common: &CommonOptions,
        sources: &dyn Sources,
    ) -> Result<Value> {
        let entry = Entry::parse(text)?;
        let own = self.own_options(text);
        let settings = self.member_settings(&entry, common)?;
        let mut given_names = entry.model.declarations();
        given_names.retain(|option| !own[&option.name].is_null());
        let checked = settings.only(&given_names).into_given();
        check_all_are_used(&checked, &settings).map_err(|error| error.at(text))?;
        let resolved = entry.model.recipe(&settings)?.resolve(settings, sources)?;
        Ok(resolved.only(&given_names).into_given())
    }
}

#[derive(Serialize)]
struct Resolved {
    member_options: Map<String, Value>,
}

impl Recipe for StackOptions {
    fn method(&self, common: &CommonOptions) -> Result<Box<dyn Method>> {
        self.check()?;
        let entries = self.entries();
        let members = entries.iter().map(|entry| self.member(entry, common));
        Ok(Box::new(Stack {
            members: members.collect::<Result<_>>()?,
            weighing: Weighing {
                favours_first: common.preset.is_tuned(),
                ..Weighing::evenly(common.class_weight)
            },
        }))
    }

    fn resolve(&self, settings: Settings, sources: &dyn Sources) -> Result<Settings> {
        self.check()?;
        let Some(Value::Object(by_entry)) = &self.member_options else { return Ok(settings) };
        let common: CommonOptions = settings.read()?;
        let mut member_options = Map::new();
        for entry in by_entry.keys() {
            member_options.insert(entry.clone(), self.resolved_options(entry, &common, sources)?);
        }
        Ok(settings.with(&Resolved { member_options }))
    }

    fn measures(&self) -> Option<&MeasureOptions> {
        None
    }

    fn harmonise(&self) -> Harmonise {
        self.harmonise
    }

    fn footprint(&self) -> Footprint {
        Footprint { measures: USUAL_MEASURES, weights_per_edge: 0.0, decomposes: true }
    }

    fn describe(&self, fit: &FitFacts) -> Vec<String> {
        let used = fit.notes.and_then(|notes| notes.members.clone()).unwrap_or(self.entries());
        let mut sentences = vec![format!(
            "Its members ({}) were weighted by their predictions inside the training data.",
            list(&used)
        )];
        let scale_of = |entry: &String| Entry::parse(entry).ok()?.options.scale;
        let own_scales: Vec<_> = used.iter().filter_map(scale_of).collect();
        if !own_scales.is_empty() {
            sentences.extend(scales::describe(&own_scales));
            sentences
                .push("Their connectivity was the tangent space, unless set otherwise.".into());
        }
        sentences
    }

    fn attribution(&self) -> Attribution {
        let method = "the members' activation patterns and integrated gradients";
        Attribution { method, ..INTEGRATED_GRADIENTS }
    }
}
