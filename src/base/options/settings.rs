//! The checked options of one call.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::declaration::Declaration;
use super::preset::Preset;
use crate::base::{Result, bad_data, bad_usage, did_you_mean};

/// Parses the JSON object that a call takes; blank text means no options.
pub fn from_json(text: &str) -> Result<Value> {
    match text.trim() {
        "" => Ok(Value::Null),
        text => serde_json::from_str(text)
            .map_err(|cause| bad_usage!("The options are not valid JSON: {cause}.")),
    }
}

/// Every option of a call that has a value, defaults included, as results and saved models record
/// them. They can be had only as a struct, through [`Settings::read`].
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Settings(Map<String, Value>);

impl Settings {
    /// Checks what a user gave, and fills in the defaults of the preset that they chose.
    pub fn parse(declared: &[&Declaration], given: &Value) -> Result<Self> {
        let is_reference = |name: &str| name.eq_ignore_ascii_case("reference");
        let reference = given["preset"].as_str().is_some_and(is_reference);
        let preset = if reference { Preset::Reference } else { Preset::Tuned };
        Self::check_and_fill(declared, given, Some(preset))
    }

    /// Checks options and adds no default. Stored options are read this way, so that an option that
    /// is added later must say, by `#[serde(default)]`, what it was in files that lack it.
    pub fn check(declared: &[&Declaration], given: &Value) -> Result<Self> {
        Self::check_and_fill(declared, given, None)
    }

    /// An option that is not given gets its default under `preset`, or with none is left out.
    fn check_and_fill(
        declared: &[&Declaration],
        given: &Value,
        preset: Option<Preset>,
    ) -> Result<Self> {
        if !given.is_object() && !given.is_null() {
            return Err(bad_usage!("Options must be one JSON object, such as {{\"seed\": 1}}."));
        }
        let known = || declared.iter().map(|option| option.name.as_str());
        let mut names = given.as_object().into_iter().flat_map(Map::keys);
        if let Some(unknown) = names.find(|name| known().all(|option| option != *name)) {
            let hint = did_you_mean(unknown, known());
            return Err(bad_usage!(
                "Unknown option '{unknown}'.{hint} The options page and describe list them."
            ));
        }
        let mut values = Map::new();
        for option in declared {
            let value = match (&given[&option.name], preset) {
                (Value::Null, None) => continue,
                (Value::Null, Some(preset)) => {
                    preset.choose(&option.tuned, &option.reference).clone()
                }
                (value, _) => option.accepts.check(&option.name, value)?,
            };
            if !value.is_null() {
                values.insert(option.name.clone(), value);
            }
        }
        Ok(Self(values))
    }

    /// The options that are fields of `T`. It fails only on settings from a damaged file.
    pub fn read<T: DeserializeOwned>(&self) -> Result<T> {
        T::deserialize(&self.0).map_err(|cause| {
            bad_data!("The stored options are damaged ({cause}). Copy or compute the file again.")
        })
    }

    /// Those of the settings that are declared here, in the order of the declarations.
    pub fn only(&self, declared: &[&Declaration]) -> Self {
        let entries = declared.iter().filter_map(|option| self.0.get_key_value(&option.name));
        Self(entries.map(|(name, value)| (name.clone(), value.clone())).collect())
    }

    /// These settings with the fields of a struct added or replaced; `None` removes one.
    pub fn with(&self, changes: &impl Serialize) -> Self {
        let mut values = self.0.clone();
        if let Value::Object(changes) = serde_json::json!(changes) {
            values.extend(changes);
        }
        values.retain(|_, value| !value.is_null());
        Self(values)
    }

    /// As a user would give them, to be parsed for another model.
    pub fn into_given(self) -> Value {
        Value::Object(self.0)
    }

    /// Each name with its value, for showing.
    pub fn iter(&self) -> impl Iterator<Item = (&String, &Value)> {
        self.0.iter()
    }
}
