//! Simulated cohorts with a known effect, for the demo, for tests and for planning a study.
//!
//! Each region's series is white noise of variance 1, plus signals that it shares with others: one
//! with its network, one with a third of the regions for each site, and in patients the effect.

use std::cmp::Reverse;

use ndarray::{Array1, Array2};
use rand::RngExt;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::measure::{Connectivity, MOST_REGIONS};
use super::{
    Atlas, Cohort, CohortOptions, GivenAtlas, Network, Parts, RawScan, Source, Table, assemble,
};
use crate::base::options::{Options, Preset, Seed};
use crate::base::{Key, Result, Run, memory};

/// The typical variance of a network's signal, which gives r = 0.23 between its regions.
const NETWORK_VARIANCE: f64 = 0.3;
/// The standard deviation, between people, of the logarithm of that variance.
const NETWORK_VARIANCE_SPREAD: f64 = 0.1;
const SITE_VARIANCE: f64 = 0.1;
/// With `planted=subtypes`, patients fall into equal groups: one for each of so many affected
/// networks, and one more with no effect.
const SUBTYPES: usize = 3;
const COLUMNS: [&str; 5] = ["group", "site", "age", "sex", "score"];

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct SimulateOptions {
    /// The number of people; every second one is a patient.
    #[schemars(range(min = 4, max = 1_000_000))]
    people: usize,
    /// The number of regions; 116 takes the atlas aal116, and 53 neuromark53.
    #[schemars(range(min = 6, max = MOST_REGIONS))]
    region_count: usize,
    /// The length of each time series.
    #[schemars(range(min = 10, max = 100_000))]
    time_points: usize,
    /// The number of sites, each with its own offset in connectivity.
    #[schemars(range(min = 1, max = 1000))]
    sites: usize,
    /// What patients have: stronger coupling within one network, within and between a pair, on one
    /// edge alone, or (three in four of them) within one of three networks.
    planted: Planted,
    /// The variance of the extra signal that patients' affected regions share; 0 gives pure noise.
    #[schemars(range(min = 0, max = 10))]
    effect: f64,
    /// The seed.
    seed: Seed,
}

impl Options for SimulateOptions {
    fn defaults(_: Preset) -> Self {
        Self {
            people: 160,
            region_count: 116,
            time_points: 150,
            sites: 2,
            planted: Planted::Network,
            effect: 0.35,
            seed: Seed::default(),
        }
    }
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Planted {
    Network,
    Pair,
    Edge,
    Subtypes,
}

struct Simulation<'a> {
    options: &'a SimulateOptions,
    networks: &'a [Network],
    /// The networks in the order in which they get an effect.
    affected: Vec<&'a Network>,
    key: Key,
}

pub fn simulate(options: &SimulateOptions, run: &Run) -> Result<Cohort> {
    let regions = options.region_count;
    // Everyone's edges in single precision, and four copies of a series on each thread.
    let edge_bytes = 2.0 * options.people as f64 * (regions as f64).powi(2);
    let series_bytes = 32.0 * (run.threads() * options.time_points * regions) as f64;
    memory::require(edge_bytes + series_bytes, "This simulation")?;

    let atlas = atlas_of_size(regions);
    let (_, networks) = &atlas.groupings[0];
    let is_default_mode = |network: &Network| network.name == "Default" || network.name == "DM";
    let mut affected: Vec<&Network> = networks.iter().collect();
    affected.sort_by_key(|network| (!is_default_mode(network), Reverse(network.regions.len())));
    let key = options.seed.key().of("simulate");
    let simulation = Simulation { options, networks, affected, key };

    run.stage("Simulating");
    let people = run.each(options.people, |person, _| simulation.person(person))?;
    let (scans, rows) = people.into_iter().unzip();
    let source = Source {
        layout: "simulated time series".into(),
        scans,
        assumptions: vec![simulation.description(&atlas)],
        ..Source::default()
    };
    let parts = Parts {
        sources: vec![source],
        scan_columns: Table {
            name: String::new(),
            columns: COLUMNS.map(String::from).into(),
            rows,
        },
        atlas: Some(atlas.into()),
        simulated: true,
        ..Parts::default()
    };
    let site = (options.sites == 1).then(|| "none".into());
    assemble(parts, CohortOptions { site, ..CohortOptions::default() })
}

impl Simulation<'_> {
    /// One person's scan, and their cells under [`COLUMNS`].
    fn person(&self, person: usize) -> Result<(RawScan, Vec<String>)> {
        let SimulateOptions { region_count, time_points, sites, planted, effect, .. } =
            *self.options;
        // People come in pairs of a control and a patient, which go round the sites in turn.
        // Each full round has the next subtype.
        let is_patient = person % 2 == 1;
        let site = person / 2 % sites;
        let subtype = match planted {
            Planted::Subtypes => person / (2 * sites) % (SUBTYPES + 1),
            Planted::Network | Planted::Pair | Planted::Edge => 0,
        };
        let key = self.key.at(person);
        let mut normal = key.normals();

        let mut series = Array2::from_shape_simple_fn((time_points, region_count), &mut normal);
        for network in self.networks {
            let variance = NETWORK_VARIANCE * (NETWORK_VARIANCE_SPREAD * normal()).exp();
            add_shared_signal(&mut series, &network.regions, variance, &mut normal);
        }
        if sites > 1 {
            let regions = self.key.of("site").at(site).shuffled(0..region_count);
            let third = &regions[..region_count / 3];
            add_shared_signal(&mut series, third, SITE_VARIANCE, &mut normal);
        }
        let network = &self.affected[subtype % SUBTYPES].regions;
        let regions = match planted {
            Planted::Network | Planted::Subtypes => network.clone(),
            Planted::Pair => [&network[..], &self.affected[1].regions].concat(),
            Planted::Edge => network[..2].to_vec(),
        };
        let is_affected = is_patient && subtype < SUBTYPES;
        let variance = if is_affected { effect } else { 0.0 };
        add_shared_signal(&mut series, &regions, variance, &mut normal);

        // The score is 10 +- 2 in controls, and two standard deviations more with each subtype.
        let symptoms = if is_patient { 4.0 * (subtype + 1) as f64 } else { 0.0 };
        let mut random = key.of("table").generator();
        let cells = vec![
            if is_patient { "patient" } else { "control" }.to_owned(),
            format!("site{}", site + 1),
            format!("{:.1}", random.random_range(18.0..60.0)),
            if random.random() { "F" } else { "M" }.to_owned(),
            format!("{:.1}", 10.0 + 2.0 * normal() + symptoms),
        ];
        let id = format!("sim-{:04}", person + 1);
        Ok((RawScan::new(&id, Connectivity::from_series(series.view())?), cells))
    }

    /// The sentence that tells users what was planted.
    fn description(&self, atlas: &Atlas) -> String {
        let name = |rank: usize| &self.affected[rank].name;
        let place = match self.options.planted {
            Planted::Network => format!("within {}", name(0)),
            Planted::Pair => format!("within and between {} and {}", name(0), name(1)),
            Planted::Edge => {
                let regions = &self.affected[0].regions;
                format!("between {} and {}", atlas.names[regions[0]], atlas.names[regions[1]])
            }
            Planted::Subtypes => format!("within one of {}, {} and {}", name(0), name(1), name(2)),
        };
        let effect = self.options.effect;
        format!("Simulated: patients share extra signal of variance {effect} {place}.")
    }
}

/// Adds one new white signal to each of some regions of time x regions.
fn add_shared_signal(
    series: &mut Array2<f64>,
    regions: &[usize],
    variance: f64,
    normal: impl FnMut() -> f64,
) {
    let signal = Array1::from_shape_simple_fn(series.nrows(), normal);
    for &region in regions {
        series.column_mut(region).scaled_add(variance.sqrt(), &signal);
    }
}

/// The built-in atlas of this size, or else three to seven equal networks of about six regions.
fn atlas_of_size(regions: usize) -> Atlas {
    let mut built_in = ["aal116", "neuromark53"]
        .into_iter()
        .filter_map(GivenAtlas::built_in)
        .map(|given| given.atlas);
    built_in.find(|atlas| atlas.names.len() == regions).unwrap_or_else(|| {
        let count = (regions / 6).clamp(SUBTYPES, 7);
        let network = |number: usize| Network {
            name: format!("N{}", number + 1),
            regions: (number * regions / count..(number + 1) * regions / count).collect(),
        };
        GivenAtlas::of_domains("simulated", (0..count).map(network).collect()).atlas
    })
}
