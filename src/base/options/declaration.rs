//! What one option accepts, and how the forms in which users write a value become one.

use serde_json::Value;

use crate::base::{Result, bad_usage};

/// A wrong value is quoted in its error up to this many characters.
const LONGEST_QUOTE: usize = 80;

/// What an option accepts. Text stands for any of these, and a scalar for a list of one.
#[derive(Clone, Debug)]
pub enum Accepts {
    Flag,
    Whole {
        least: u64,
        most: u64,
    },
    Real {
        least: f64,
        most: f64,
    },
    Text,
    Choice(Vec<String>),
    /// A list; text is split at commas. An empty list of choices may be written `none`.
    List(Box<Accepts>),
    /// A list of texts that may themselves hold commas, such as paths.
    Texts,
    /// JSON, which the code that reads the option checks.
    Structure,
}

#[derive(Clone, Debug)]
pub struct Declaration {
    pub name: String,
    pub help: String,
    pub accepts: Accepts,
    /// The default under `preset=tuned`; null for none.
    pub tuned: Value,
    /// The default under `preset=reference`.
    pub reference: Value,
}

/// The options of a call, in the order in which they are shown.
pub type Declarations = Vec<&'static Declaration>;

impl Declaration {
    /// The default as it would be typed on the command line; empty for none.
    pub fn default_text(&self) -> String {
        as_typed(&self.tuned)
    }

    /// The same under `preset=reference`.
    pub fn reference_text(&self) -> String {
        as_typed(&self.reference)
    }
}

fn as_typed(value: &Value) -> String {
    match value {
        Value::Array(items) => items.iter().map(as_typed).collect::<Vec<_>>().join(","),
        scalar => scalar_text(scalar).unwrap_or_default(),
    }
}

/// A JSON scalar as a user would have typed it.
pub fn scalar_text(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Number(number) => number.as_f64().map(|number| number.to_string()),
        Value::Bool(flag) => Some(flag.to_string()),
        _ => None,
    }
}

impl Accepts {
    pub fn describe(&self) -> String {
        match self {
            Self::Flag => "true or false".into(),
            Self::Whole { least, most } => format!("a whole number from {least} to {most}"),
            Self::Real { least, most } => format!("a number from {least} to {most}"),
            Self::Text => "text".into(),
            Self::Choice(choices) => format!("one of {}", choices.join(", ")),
            Self::List(item) => format!("a list, each {}", item.describe()),
            Self::Texts => "one text or several".into(),
            Self::Structure => "text or JSON".into(),
        }
    }

    /// The value in its one standard form, or an error that names the option.
    pub fn check(&self, name: &str, value: &Value) -> Result<Value> {
        self.standardise(value).ok_or_else(|| {
            let quote: String = value.to_string().chars().take(LONGEST_QUOTE).collect();
            bad_usage!("Option '{name}' is {quote}; it must be {}.", self.describe())
        })
    }

    /// The value as the JSON type that the option's field reads; None if it is not accepted.
    fn standardise(&self, value: &Value) -> Option<Value> {
        let number = || value.as_f64().or_else(|| value.as_str()?.trim().parse().ok());
        match (self, value) {
            (Self::Structure | Self::List(_), Value::String(json))
                if json.starts_with(['[', '{']) =>
            {
                self.standardise(&serde_json::from_str(json).ok()?)
            }
            (Self::Structure, _) => Some(value.clone()),
            (Self::List(item), Value::String(text))
                if matches!(**item, Self::Choice(_)) && text.eq_ignore_ascii_case("none") =>
            {
                Some(Value::Array(Vec::new()))
            }
            (Self::List(item), Value::String(text)) => {
                let parts = text.split(',').map(str::trim).filter(|part| !part.is_empty());
                item.standardise_each(&parts.collect())
            }
            (Self::List(item), _) => item.standardise_each(value),
            (Self::Texts, _) => Self::Text.standardise_each(value),
            (Self::Flag, _) => match scalar_text(value)?.to_lowercase().as_str() {
                "true" | "1" => Some(true.into()),
                "false" | "0" => Some(false.into()),
                _ => None,
            },
            (&Self::Whole { least, most }, _) => number()
                .filter(|number| number.fract() == 0.0)
                .filter(|number| (least as f64..=most as f64).contains(number))
                .map(|number| Value::from(number as u64)),
            (&Self::Real { least, most }, _) => {
                number().filter(|number| (least..=most).contains(number)).map(Value::from)
            }
            (Self::Text, _) => scalar_text(value).map(Value::from),
            (Self::Choice(choices), _) => {
                let text = scalar_text(value)?;
                let choice = choices.iter().find(|choice| choice.eq_ignore_ascii_case(&text))?;
                Some(choice.as_str().into())
            }
        }
    }

    /// A list of this kind of item, from a list or from one item.
    fn standardise_each(&self, value: &Value) -> Option<Value> {
        let items = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
        items.iter().map(|item| self.standardise(item)).collect()
    }
}
