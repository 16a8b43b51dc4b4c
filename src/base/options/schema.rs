//! Reads the declarations of a struct's options from the JSON schema that is derived for it.

use std::any::TypeId;
use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::declaration::{Accepts, Declaration, Declarations};
use super::preset::Preset;

/// A struct whose fields are options. A field may be a flag, a number with a `range`, a text, an
/// enum of plain names, a list of those, [`Texts`], or a `Value` for free-form JSON. `Option` makes
/// it one with no default. Its doc comment, or else that of its type, is its help.
pub trait Options: Serialize + DeserializeOwned + JsonSchema + 'static {
    fn defaults(preset: Preset) -> Self;

    fn declarations() -> Declarations {
        // Making a schema takes longer than predicting a person, so each is made once.
        static MADE: Mutex<BTreeMap<TypeId, &[Declaration]>> = Mutex::new(BTreeMap::new());
        let mut made = MADE.lock().unwrap_or_else(PoisonError::into_inner);
        let declared = made.entry(TypeId::of::<Self>()).or_insert_with(|| declare::<Self>().leak());
        declared.iter().collect()
    }
}

/// A list option whose texts, such as paths, are never split at commas.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[schemars(extend("format" = TEXTS_FORMAT))]
pub struct Texts(pub Vec<String>);

const TEXTS_FORMAT: &str = "texts";

fn declare<T: Options>() -> Vec<Declaration> {
    let settings = SchemaSettings::default().with(|settings| settings.inline_subschemas = true);
    let schema = settings.into_generator().into_root_schema_for::<T>();
    let tuned = json!(T::defaults(Preset::Tuned));
    let reference = json!(T::defaults(Preset::Reference));
    let fields = schema.get("properties").and_then(Value::as_object);
    let declaration = |(name, field): (&String, &Value)| Declaration {
        name: name.clone(),
        help: help(field),
        accepts: accepts(field),
        tuned: tuned[name].clone(),
        reference: reference[name].clone(),
    };
    fields.into_iter().flatten().map(declaration).collect()
}

/// The doc comment on one line, without its last full stop.
fn help(field: &Value) -> String {
    let comment = field["description"].as_str().expect("every option has a doc comment");
    comment.trim_end_matches('.').replace('\n', " ")
}

/// What the schema of one field allows. It panics on a field that cannot be an option.
fn accepts(field: &Value) -> Accepts {
    const NO_RANGE: &str = "every number among the options has a range";
    const NOT_UNSIGNED: &str = "the bounds of a whole-number option are whole and not negative";
    let bound = |end: &str| field[end].as_number().expect(NO_RANGE);
    if let Some(choices) = field["enum"].as_array() {
        let names = choices.iter().filter_map(Value::as_str);
        return Accepts::Choice(names.map(String::from).collect());
    }
    // The type of an `Option` is a list, in which "null" comes second.
    match field["type"].as_str().or(field["type"][0].as_str()) {
        Some("boolean") => Accepts::Flag,
        Some("string") => Accepts::Text,
        Some("integer") => Accepts::Whole {
            least: bound("minimum").as_u64().expect(NOT_UNSIGNED),
            most: bound("maximum").as_u64().expect(NOT_UNSIGNED),
        },
        Some("number") => Accepts::Real {
            least: bound("minimum").as_f64().expect(NO_RANGE),
            most: bound("maximum").as_f64().expect(NO_RANGE),
        },
        Some("array") if field["format"] == TEXTS_FORMAT => Accepts::Texts,
        Some("array") => Accepts::List(Box::new(accepts(&field["items"]))),
        Some(other) => panic!("an option cannot be of type {other}"),
        None => {
            // A free-form `Value` has no type. Nor has an enum whose variants have comments or
            // contents, but its schema is a union, and it is refused.
            let is_union = field.get("oneOf").or(field.get("anyOf")).is_some();
            assert!(!is_union, "the variants of an option's enum must be bare names");
            Accepts::Structure
        }
    }
}
