#![no_main]
//! Options of every call, as far as a cohort and a model are built from them.

use bnkit::api::{self, Verb};
use bnkit::models::{Model, kdbrain};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(given) = bnkit::base::options::from_json(&bnkit::io::decode(bytes)) else { return };
    Verb::ALL.iter().for_each(|verb| drop(verb.parse(&given)));
    if let Ok(options) = Verb::Evaluate.parse(&given) {
        drop(Model::named(options.text("model").unwrap()).unwrap().method(&options));
        let atlas = bnkit::cohort::Atlas::built_in("neuromark53").unwrap();
        if let (true, Ok(Some(networks))) =
            (options.has("priors"), atlas.networks(&given["networks"]))
        {
            drop(kdbrain::priors::resolve(&options, &networks));
        }
    }
    // These name files, which a fuzzer must not choose.
    if ["participants", "atlas"].iter().all(|key| given[key].is_null()) {
        let series =
            |person: usize| Ok(bnkit::cohort::edges::to_matrix(3, &[1.0, person as f64, 7.0], 0.5));
        drop(
            api::from_memory(bnkit::io::Arrays::Series(3, &series), &given, None)
                .map(|cohort| api::inspect(&cohort)),
        );
    }
});
