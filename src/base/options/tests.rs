use proptest::prelude::*;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::*;
use crate::base::Result;

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
struct Example {
    preset: Preset,
    /// Passes over
    /// the people.
    #[schemars(range(min = 1, max = 100))]
    epochs: usize,
    /// Some columns.
    columns: Option<Vec<String>>,
    /// Some paths.
    paths: Option<Texts>,
}

impl Options for Example {
    fn defaults(preset: Preset) -> Self {
        Self { preset: Preset::Tuned, epochs: preset.choose(6, 60), columns: None, paths: None }
    }
}

fn parse(given: Value) -> Result<Example> {
    Settings::parse(&Example::declarations(), &given)?.read()
}

#[test]
fn a_field_declares_its_option() {
    let declared = Example::declarations();
    let epochs = declared[1];
    assert_eq!(epochs.name, "epochs");
    assert_eq!(epochs.help, "Passes over the people");
    assert_eq!(epochs.accepts.describe(), "a whole number from 1 to 100");
    assert_eq!(epochs.default_text(), "6");
    assert_eq!(epochs.reference_text(), "60");
    assert_eq!(declared[0].accepts.describe(), "one of tuned, reference");
}

#[test]
fn presets_text_and_scalars_resolve() -> Result<()> {
    assert_eq!(parse(json!({}))?.epochs, 6);
    assert_eq!(parse(json!({"preset": "Reference"}))?.epochs, 60);
    assert_eq!(parse(json!({"preset": "reference", "epochs": "7"}))?.epochs, 7);
    assert_eq!(parse(json!({"columns": "age, sex"}))?.columns.unwrap(), ["age", "sex"]);
    assert_eq!(parse(json!({"columns": 3}))?.columns.unwrap(), ["3"]);
    assert_eq!(parse(json!({"paths": "a, b.csv"}))?.paths.unwrap().0, ["a, b.csv"]);
    Ok(())
}

#[test]
fn faults_name_the_remedy() {
    let fault = |given| parse(given).unwrap_err().message;
    assert!(fault(json!({"epoch": 1})).contains("Did you mean 'epochs'"));
    assert!(fault(json!({"epochs": 1.5})).contains("from 1 to 100"));
}

#[test]
fn stored_options_never_take_a_later_default() {
    let stored = Settings::check(&Example::declarations(), &json!({"preset": "tuned"})).unwrap();
    assert!(stored.read::<Example>().unwrap_err().message.contains("epochs"));
}

#[test]
fn positions_are_one_based_and_distinct() {
    assert_eq!(positions("r", &json!("2-4,7"), 9).unwrap(), [1, 2, 3, 6]);
    assert_eq!(positions("r", &json!([3.0, 1]), 9).unwrap(), [2, 0]);
    for bad in ["0-2", "3-1", "1-10", "1,1", "x"] {
        assert!(positions("r", &json!(bad), 9).is_err(), "{bad}");
    }
}

proptest! {
    #![proptest_config(crate::base::property_cases(256))]

    #[test]
    fn a_number_is_taken_exactly_when_it_is_in_range(epochs in -5_i64..120, as_text: bool) {
        let given = if as_text { json!(epochs.to_string()) } else { json!(epochs as f64) };
        let taken = parse(json!({"epochs": given})).ok().map(|options| options.epochs as i64);
        prop_assert_eq!(taken, (1..=100).contains(&epochs).then_some(epochs));
    }
}
