use std::collections::BTreeSet;
use std::sync::Arc;

use ndarray::{Array1, Array2, ArrayD};
use serde_json::json;

use super::MODEL;
use super::network::AfmddNetwork;
use super::options::AfmddOptions;
use super::ratio::RatioSchedule;
use super::sample::Sampler;
use super::tables::{SKETCH, extra};
use crate::base::options::Settings;
use crate::base::{Key, Run};
use crate::cohort::{Cohort, edges};
use crate::engine::Device;
use crate::features::{People, Spec};
use crate::models::neural::{Controller, Network, Tables, loss};
use crate::models::oracle::{Oracle, PEOPLE, REGIONS, named, options};
use crate::models::{Ablation, Depth, Predictor, Split, Task};

/// The oracle's sizes.
const SUBGRAPHS: usize = 6;
const KEPT: f32 = 4.0;
const SIZE: usize = 5;
const WIDTH: usize = 7;

fn oracle_options(density: f64, min_links: usize) -> AfmddOptions {
    options(json!({
        "preset": "reference",
        "size": SIZE,
        "width": WIDTH,
        "heads": 3,
        "dropout": 0,
        "density": density,
        "min_links": min_links,
    }))
}

/// The network, and its tables for the oracle's people with their features times `scale`.
fn network<'a>(
    oracle: &Oracle,
    options: &'a AfmddOptions,
    scale: f32,
) -> (AfmddNetwork<'a>, Tables) {
    let (cohort, channels) = oracle.cohort(scale);
    let fill = Array1::zeros(cohort.edge_count());
    let sampler =
        Sampler { options, networks: oracle.networks(), region_count: REGIONS, fill, cache: None };
    let network = AfmddNetwork { options, sampler };
    let layout = network.layout(&cohort, &Run::new(1)).unwrap();
    (network, Tables::new(layout, channels, REGIONS, false).unwrap())
}

/// Two subgraphs with the same regions tie exactly, and rounding decides which is kept, in the
/// oracle too. Either choice gives the same probabilities, loss and gradients.
fn swap_twins(oracle: &Oracle, embeddings: &mut ArrayD<f32>, kept: &mut ArrayD<f32>) {
    let regions = |person: usize, subgraph: usize| -> BTreeSet<usize> {
        let slots = (0..SIZE).map(|slot| [person, subgraph, slot]);
        let filled = slots.filter(|&slot| oracle.get("out.filled")[slot] > 0.0);
        filled.map(|slot| oracle.get("out.nodes")[slot] as usize).collect()
    };
    for (person, a, b) in ndarray::indices((PEOPLE, SUBGRAPHS, SUBGRAPHS)) {
        let differs = |subgraph: usize| {
            (kept[[person, subgraph]] > 0.0) != (oracle.get("out.share")[[person, subgraph]] > 0.0)
        };
        if a < b && differs(a) && differs(b) && regions(person, a) == regions(person, b) {
            kept.swap([person, a], [person, b]);
            for column in 0..WIDTH {
                embeddings.swap([person, a, column], [person, b, column]);
            }
        }
    }
}

#[test]
fn dense_and_sparse_graphs_match_the_oracle() {
    for (name, density, min_links) in [("afmdd", 0.35, 9), ("afmdd_sparse", 0.07, 1)] {
        let oracle = Oracle::open(name);
        let options = oracle_options(density, min_links);
        let (network, tables) = network(&oracle, &options, 1.0);
        let details = oracle.details(&network, &tables, KEPT);

        let regions = named(&details, "subgraph_region_index");
        assert_eq!(regions.mapv(|region| f64::from(region.max(0.0))), oracle.get("out.nodes"));
        assert_eq!(regions.mapv(|region| f64::from(!region.is_nan())), oracle.get("out.filled"));
        let sketch = extra(&tables.layout, SKETCH).iter().map(|&joined| f64::from(joined));
        assert!(sketch.eq(oracle.get("out.sketch").iter().copied()));

        oracle.check_output("out.log_probabilities", named(&details, "log_probabilities"));
        let mut embeddings = named(&details, "embeddings");
        let mut kept = named(&details, "kept");
        swap_twins(&oracle, &mut embeddings, &mut kept);
        oracle.check_output("out.subgraphs", embeddings);
        oracle.check_output("out.share", kept / KEPT);
        oracle.check_training(&tables.views(), KEPT, |graph| {
            loss(graph, &network, tables.sizes(2), false)
        });
    }
}

#[test]
fn isolated_nodes_unfilled_subgraphs_and_huge_inputs_stay_finite() {
    let oracle = Oracle::open("afmdd");
    for (density, scale) in [(0.001, 1.0), (0.02, 1.0), (0.35, 1e6)] {
        let options = oracle_options(density, 24);
        let (network, tables) = network(&oracle, &options, scale);
        let details = oracle.details(&network, &tables, KEPT);
        let regions = named(&details, "subgraph_region_index");
        assert_eq!(regions.iter().any(|region| region.is_nan()), density < 0.1);
        for name in ["log_probabilities", "votes", "attention"] {
            assert!(named(&details, name).iter().all(|value| value.is_finite()), "{name}");
        }
    }
}

#[test]
fn the_ratio_moves_toward_the_best_one_and_stops() {
    for best in [6, 10, 18] {
        let mut near = 0;
        let mut stopped = 0;
        for seed in 0..50 {
            let mut schedule = RatioSchedule::new(18, None, Key(seed));
            assert_eq!(schedule.kept(), 15);
            let mut path = Vec::new();
            for _ in 0..300 {
                schedule.end_epoch(1.0 - schedule.kept().abs_diff(best) as f64 / 20.0);
                path.push(schedule.kept());
            }
            near += usize::from(schedule.kept().abs_diff(best) <= 1);
            stopped += usize::from(path[280..].iter().all(|&kept| kept == schedule.kept()));
        }
        assert!(near >= 45 && stopped >= 45, "best {best}: {near} near it, {stopped} stopped");
    }
    let mut fixed = RatioSchedule::new(18, Some(0.5), Key(0));
    for epoch in 0..20 {
        fixed.end_epoch(f64::from(epoch));
    }
    assert_eq!(fixed.notes().ratio_path.unwrap(), [0.5; 21]);
}

fn fit(cohort: &Cohort, settings: &Settings, run: &Run) -> Box<dyn Predictor> {
    let split =
        Split { train: People::new(cohort.clone()), test: None, width: 2, device: Device::Cpu };
    let values = (0..PEOPLE).map(|person| (person % 2) as f64).collect();
    let method = MODEL.method(settings).unwrap();
    let prepared = method.prepare(&split, run).unwrap();
    prepared.fit_one(Task { values, key: Key(0), keep: true }, run).unwrap().predictor.unwrap()
}

/// People whose features lack a region, which is thus filled with the training mean, while their
/// graph still comes from the whole matrix.
fn without_region(cohort: &Cohort, specs: &[Spec], region: usize, run: &Run) -> People {
    let trained = People::new(cohort.clone()).fit_features(specs, run).unwrap();
    let states: Vec<_> = trained.iter().map(|features| Arc::clone(&features.state)).collect();
    let mut people = People::new(cohort.clone());
    for scan in &mut people.cohort.scans {
        let data = Arc::make_mut(&mut Arc::make_mut(scan).data);
        for ((from, to), value) in edges::pairs(REGIONS).zip(&mut data.edges) {
            if from == region || to == region {
                *value = f32::NAN;
            }
        }
    }
    people.features(specs, &states, run).unwrap();
    people.cohort = cohort.clone();
    people
}

#[test]
fn ablation_equals_a_pass_with_the_region_at_its_mean() {
    let (cohort, _) = Oracle::open("afmdd").cohort(1.0);
    let run = Run::new(2);
    for first_layer in ["regional", "shared"] {
        let given = json!({
            "first_layer": first_layer,
            "connectivity": "pearson,fisher",
            "size": 3,
            "ensemble": 2,
            "calibrate": false,
            "standardise": first_layer == "regional",
        });
        let settings = Settings::parse(&MODEL.declarations(), &given).unwrap();
        let specs = Spec::all(&settings.read().unwrap()).unwrap();
        let predictor = fit(&cohort, &settings, &run);
        let contrast = Array2::ones((PEOPLE, 2));
        let everyone = People::new(cohort.clone());
        let explained = predictor.explain(&everyone, &contrast, Depth::Everything, &run).unwrap();
        let Ablation { whole, without } = explained.ablation.unwrap();
        assert_eq!(without.len(), REGIONS);
        assert!(without.iter().any(|scores| scores != whole));
        // The region after the last is no region, and so gives the whole scores.
        for (region, scores) in without.iter().chain([&whole]).enumerate() {
            let people = without_region(&cohort, &specs, region, &run);
            let error = predictor.predict(&people, &run).unwrap() - scores;
            assert!(
                error.iter().all(|error| error.abs() < 1e-5),
                "{first_layer} {region}: {error}"
            );
        }
    }
}
