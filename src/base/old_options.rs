//! Options. Each is declared once, and that feeds parsing, `describe`, `--help` and the docs.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::options::scalar_text;
use super::{Key, Node, Result, bad_usage, did_you_mean, tree};

/// What an option accepts. Text stands for any of these, and a scalar for a list of one.
#[derive(Clone, Copy, Debug)]
pub enum Type {
    Flag,
    Int(u64, u64),
    Real(f64, f64),
    Text,
    Choice(&'static [&'static str]),
    /// A list of the inner type; text is split at commas.
    List(&'static Type),
    /// A list of texts that may themselves hold commas, such as paths.
    Texts,
    /// JSON that the option's user checks.
    Structure,
}

/// One option's declaration.
#[derive(Clone, Copy, Debug)]
pub struct Opt {
    pub name: &'static str,
    pub accepts: Type,
    /// As typed on the command line; empty for none.
    pub default: &'static str,
    /// The default under `preset=reference`.
    pub reference: &'static str,
    pub help: &'static str,
}

impl Opt {
    pub const fn new(
        name: &'static str,
        accepts: Type,
        default: &'static str,
        help: &'static str,
    ) -> Self {
        Self { name, accepts, default, reference: default, help }
    }

    pub const fn reference(self, reference: &'static str) -> Self {
        Self { reference, ..self }
    }

    fn default_value(&self, reference: bool) -> Value {
        match if reference { self.reference } else { self.default } {
            "" => Value::Null,
            text => self.accepts.convert(&text.into()).expect("a default fits its own type"),
        }
    }

    pub fn parse(&self, value: &Value) -> Result<Value> {
        self.accepts.convert(value).ok_or_else(|| {
            let shown: String = value.to_string().chars().take(80).collect();
            bad_usage!("Option '{}' is {shown}; it must be {}.", self.name, self.accepts.describe())
        })
    }

    pub fn describe(&self) -> Node {
        tree! {
            "name": self.name,
            "accepts": self.accepts.describe(),
            "default": self.default,
            "reference": self.reference,
            "help": self.help,
        }
    }
}

impl Type {
    pub fn describe(&self) -> String {
        match self {
            Type::Flag => "true or false".into(),
            Type::Int(low, high) => format!("a whole number from {low} to {high}"),
            Type::Real(low, high) => format!("a number from {low} to {high}"),
            Type::Text => "text".into(),
            Type::Choice(choices) => format!("one of {}", choices.join(", ")),
            Type::List(item) => format!("a list, each {}", item.describe()),
            Type::Texts => "one text or several".into(),
            Type::Structure => "text or JSON".into(),
        }
    }

    fn convert(&self, value: &Value) -> Option<Value> {
        let number = || value.as_f64().or_else(|| value.as_str()?.trim().parse().ok());
        let each = |of: &Type, items: &[Value]| items.iter().map(|v| of.convert(v)).collect();
        match (self, value) {
            (Type::Structure | Type::List(_), Value::String(text))
                if text.starts_with(['[', '{']) =>
            {
                self.convert(&serde_json::from_str(text).ok()?)
            }
            (Type::Structure, _) | (Type::Flag, Value::Bool(_)) => Some(value.clone()),
            (Type::List(item), Value::Array(items)) => each(item, items),
            (Type::List(item), Value::String(text)) => {
                let parts = text.split(',').map(str::trim).filter(|part| !part.is_empty());
                each(item, &parts.map(Value::from).collect::<Vec<_>>())
            }
            (Type::List(item), _) => each(item, std::slice::from_ref(value)),
            (Type::Texts, Value::Array(items)) => each(&Type::Text, items),
            (Type::Texts, _) => each(&Type::Text, std::slice::from_ref(value)),
            (Type::Flag, _) => match scalar_text(value)?.to_lowercase().as_str() {
                "true" | "1" => Some(true.into()),
                "false" | "0" => Some(false.into()),
                _ => None,
            },
            (Type::Int(low, high), _) => number()
                .filter(|n| n.fract() == 0.0 && (*low as f64..=*high as f64).contains(n))
                .map(|n| (n as u64).into()),
            (Type::Real(low, high), _) => {
                number().filter(|n| (*low..=*high).contains(n)).map(Into::into)
            }
            (Type::Text, _) => scalar_text(value).map(Into::into),
            (Type::Choice(choices), _) => {
                let text = scalar_text(value)?;
                choices.iter().find(|choice| choice.eq_ignore_ascii_case(&text)).map(|&c| c.into())
            }
        }
    }
}

/// Checked options with defaults filled in. Asking for an undeclared one is a bug, and panics.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Options(Map<String, Value>);

impl Options {
    pub fn parse(groups: &[&[Opt]], given: &Value) -> Result<Self> {
        let declared = || groups.iter().copied().flatten();
        let empty = Map::new();
        let given = match given {
            Value::Null => &empty,
            Value::Object(given) => given,
            _ => {
                return Err(bad_usage!(
                    "Options must be one JSON object, such as {{\"seed\": 1}}."
                ));
            }
        };
        if let Some(unknown) = given.keys().find(|key| declared().all(|opt| opt.name != *key)) {
            let hint = did_you_mean(unknown, declared().map(|opt| opt.name));
            return Err(bad_usage!(
                "Unknown option '{unknown}'.{hint} The options page and describe list them."
            ));
        }
        let preset = given.get("preset").and_then(Value::as_str);
        let reference = preset.is_some_and(|name| name.eq_ignore_ascii_case("reference"));
        let entries = declared().map(|opt| {
            let value = match given.get(opt.name) {
                None | Some(Value::Null) => opt.default_value(reference),
                Some(value) => opt.parse(value)?,
            };
            Ok((opt.name.to_owned(), value))
        });
        entries.collect::<Result<_>>().map(Self)
    }

    pub fn has(&self, name: &str) -> bool {
        self.0.contains_key(name)
    }

    pub fn value(&self, name: &str) -> &Value {
        self.0.get(name).unwrap_or_else(|| panic!("option '{name}' is not declared"))
    }

    pub fn flag(&self, name: &str) -> bool {
        self.value(name) == true
    }

    pub fn int(&self, name: &str) -> usize {
        self.real(name) as usize
    }

    pub fn real(&self, name: &str) -> f64 {
        self.number(name).unwrap_or_else(|| panic!("option '{name}' has no default"))
    }

    pub fn number(&self, name: &str) -> Option<f64> {
        self.value(name).as_f64()
    }

    pub fn text(&self, name: &str) -> Option<&str> {
        self.value(name).as_str()
    }

    pub fn is(&self, name: &str, choice: &str) -> bool {
        self.text(name) == Some(choice)
    }

    pub fn items(&self, name: &str) -> &[Value] {
        self.value(name).as_array().map_or(&[], Vec::as_slice)
    }

    pub fn texts(&self, name: &str) -> Vec<&str> {
        self.items(name).iter().filter_map(Value::as_str).collect()
    }

    pub fn key(&self) -> Key {
        Key(self.real("seed") as u64).of("seed")
    }

    /// The same options with one replaced by a value that is known to be valid.
    pub fn with(&self, name: &str, value: impl Into<Value>) -> Self {
        let mut changed = self.clone();
        changed.0.insert(name.into(), value.into());
        changed
    }

    /// The values of those options that the groups declare and that are set.
    pub fn only(&self, groups: &[&[Opt]]) -> Value {
        let declared = |name: &str| groups.iter().copied().flatten().any(|opt| opt.name == name);
        self.0
            .iter()
            .filter(|(name, value)| declared(name) && !value.is_null())
            .map(|(k, v)| (k.clone(), v.clone()))
            .collect()
    }
}
/// The options of a struct, for the code that does not yet use structs.
pub fn old<T: super::options::Options>() -> &'static [Opt] {
    olds(T::declarations())
}

pub fn olds(declared: super::options::Declarations) -> &'static [Opt] {
    use super::options::Accepts;
    fn kind(accepts: &'static Accepts) -> Type {
        match accepts {
            Accepts::Flag => Type::Flag,
            Accepts::Whole { least, most } => Type::Int(*least, *most),
            Accepts::Real { least, most } => Type::Real(*least, *most),
            Accepts::Text => Type::Text,
            Accepts::Choice(all) => {
                Type::Choice(all.iter().map(String::as_str).collect::<Vec<_>>().leak())
            }
            Accepts::List(item) => Type::List(Box::leak(Box::new(kind(item)))),
            Accepts::Texts => Type::Texts,
            Accepts::Structure => Type::Structure,
        }
    }
    let all = declared.into_iter().map(|new| {
        Opt::new(&new.name, kind(&new.accepts), new.default_text().leak(), &new.help)
            .reference(new.reference_text().leak())
    });
    all.collect::<Vec<_>>().leak()
}

impl Options {
    pub fn settings(&self) -> super::options::Settings {
        super::options::Settings::default().with(self)
    }
}
