//! Simulated cohorts with a known effect, for the demo, for tests and for planning a study.

use ndarray::{Array2, s};
use rand::RngExt;
use serde_json::{Value, json};

use super::measure::Connectivity;
use super::{Atlas, Cohort, Network, Parts, RawScan, Source, Table, assemble};
use crate::base::{Opt, Options, Result, Run, Type, memory};

pub const OPTIONS: &[Opt] = &[
    Opt::new(
        "people",
        Type::Int(4, 1_000_000),
        "160",
        "The number of people; every second one is a patient",
    ),
    Opt::new(
        "region_count",
        Type::Int(6, 4000),
        "116",
        "The number of regions; 116 takes the atlas aal116, and 53 neuromark53",
    ),
    Opt::new("time_points", Type::Int(10, 100_000), "150", "The length of each time series"),
    Opt::new(
        "sites",
        Type::Int(1, 1000),
        "2",
        "The number of sites, each with its own offset in connectivity",
    ),
    Opt::new(
        "planted",
        Type::Choice(&["network", "edge", "subtypes"]),
        "network",
        "What patients have: stronger coupling within one network, on one edge alone, or (three in four of them) within one of three networks",
    ),
    Opt::new(
        "effect",
        Type::Real(0.0, 10.0),
        "0.35",
        "The variance of the extra signal that patients' affected regions share; 0 gives pure noise",
    ),
    Opt::new("seed", Type::Int(0, 1 << 53), "0", "The seed"),
];

pub fn simulate(options: &Options, run: &Run) -> Result<Cohort> {
    let (people, regions, length) =
        (options.int("people"), options.int("region_count"), options.int("time_points"));
    let (sites, key) = (options.int("sites"), options.key().of("simulate"));
    let bytes = 2.0 * people as f64 * (regions as f64).powi(2)
        + 32.0 * (run.threads() * length * regions) as f64;
    memory::require(bytes, "This simulation")?;
    let atlas = atlas(regions);
    let networks = &atlas.groupings[0].1;
    // The default-mode network comes first where the atlas has one, then the largest.
    let mut affected: Vec<&Network> = networks.iter().collect();
    affected.sort_by_key(|network| {
        (
            network.name != "Default" && network.name != "DM",
            std::cmp::Reverse(network.regions.len()),
        )
    });
    run.stage("Simulating");
    let made = run.each(people, |person, _| {
        let (patient, site, own) = (person % 2 == 1, person / 2 % sites, key.at(person));
        let (mut normal, mut random) = (own.normals(), own.of("table").generator());
        let mut series = Array2::from_shape_simple_fn((length, regions), &mut normal);
        let mut share = |members: &[usize], variance: f64, normal: &mut dyn FnMut() -> f64| {
            let common = ndarray::Array1::from_shape_simple_fn(length, normal);
            members.iter().for_each(|&region| {
                series.slice_mut(s![.., region]).scaled_add(variance.sqrt(), &common)
            });
        };
        for network in networks {
            share(&network.regions, 0.3 * (0.1 * normal()).exp(), &mut normal);
        }
        if sites > 1 {
            share(&key.of("site").at(site).shuffled(0..regions)[..regions / 3], 0.1, &mut normal);
        }
        let subtype = if options.is("planted", "subtypes") { person / (2 * sites) % 4 } else { 0 };
        let members = &affected[subtype % 3].regions;
        let strength = if patient && subtype < 3 { options.real("effect") } else { 0.0 };
        share(
            if options.is("planted", "edge") { &members[..2] } else { members },
            strength,
            &mut normal,
        );
        let id = format!("sim-{:04}", person + 1);
        let cells = [
            if patient { "patient" } else { "control" }.to_owned(),
            format!("site{}", site + 1),
            format!("{:.1}", random.random_range(18.0..60.0)),
            if random.random() { "F" } else { "M" }.to_owned(),
            format!(
                "{:.1}",
                10.0 + 2.0 * normal() + if patient { 4.0 * (subtype + 1) as f64 } else { 0.0 }
            ),
        ];
        Ok((RawScan::new(&id, Connectivity::from_series(series.view())?), cells.to_vec()))
    })?;
    let (scans, rows) = made.into_iter().unzip();
    let place = match options.text("planted") {
        Some("edge") => format!(
            "between {} and {}",
            atlas.names[affected[0].regions[0]], atlas.names[affected[0].regions[1]]
        ),
        Some("subtypes") => format!(
            "within one of {}, {} and {}",
            affected[0].name, affected[1].name, affected[2].name
        ),
        _ => format!("within {}", affected[0].name),
    };
    let assumptions = vec![format!(
        "Simulated: patients share extra signal of variance {} {place}.",
        options.real("effect")
    )];
    let source =
        Source { layout: "simulated time series".into(), scans, assumptions, ..Source::default() };
    let columns = ["group", "site", "age", "sex", "score"].map(String::from).into();
    let own_columns = Table { name: String::new(), columns, rows };
    let parts = Parts {
        sources: vec![source],
        own_columns,
        atlas: Some(atlas),
        simulated: true,
        ..Parts::default()
    };
    let given: Value = if sites > 1 { json!({}) } else { json!({"site": "none"}) };
    assemble(parts, Options::parse(&[super::OPTIONS], &given)?)
}

fn atlas(regions: usize) -> Atlas {
    let built_in = super::atlas::BUILT_IN.iter().filter_map(|name| Atlas::built_in(name));
    built_in.into_iter().find(|atlas| atlas.names.len() == regions).unwrap_or_else(|| {
        let count = (regions / 6).clamp(3, 7);
        let network = |n: usize| Network {
            name: format!("N{}", n + 1),
            regions: (n * regions / count..(n + 1) * regions / count).collect(),
        };
        Atlas::from_domains("simulated", (0..count).map(network).collect())
    })
}
