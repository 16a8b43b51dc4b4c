#![no_main]
//! Options of every call, as far as a cohort and a model are built from them.

use bnkit::api::{self, VERBS};
use bnkit::base::Result;
use bnkit::base::options::{self, Settings};
use bnkit::cohort::{GivenAtlas, edges};
use bnkit::io::{self, Arrays};
use bnkit::models::MODELS;
use bnkit::models::kdbrain::Priors;
use serde_json::Value;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(given) = options::from_json(&io::decode(bytes)) else { return };
    for verb in VERBS {
        drop(Settings::parse(&verb.declarations(), &given));
    }
    for model in MODELS {
        if let Ok(settings) = Settings::parse(&model.declarations(), &given) {
            drop(model.method(&settings));
            drop(build_priors(&settings));
        }
    }
    // These name files, which a fuzzer must not choose.
    if ["participants", "atlas", "include"].iter().all(|name| given[name].is_null()) {
        build_cohort(&given);
    }
});

fn build_priors(settings: &Settings) -> Result<Priors> {
    let networks = GivenAtlas::built_in("neuromark53").unwrap().atlas.networks(None)?.unwrap();
    Priors::new(&settings.read()?, &networks)
}

fn build_cohort(given: &Value) {
    let series = |person: usize| Ok(edges::to_matrix(3, &[1.0, person as f64, 7.0], 0.5));
    if let Ok(cohort) = api::from_memory(Arrays::Series(3, &series), given, None) {
        api::inspect(&cohort);
    }
}
