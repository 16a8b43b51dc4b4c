use std::sync::Arc;

use ndarray::{Array1, ArrayD};
use serde_json::{Value, json};

use super::agent::Agent;
use super::network::Subgraphs;
use super::*;
use crate::base::{Key, Run};
use crate::engine::Device;
use crate::features::{People, Spec};
use crate::models::neural::{Coach, Tables, loss};
use crate::models::oracle::Oracle;
use crate::models::{Split, Task};

fn with_network(
    oracle: &Oracle,
    mut given: Value,
    scale: f32,
    check: impl Fn(&Subgraphs, &Tables),
) {
    json!({"preset": "reference", "size": 5, "width": 7, "heads": 3, "dropout": 0})
        .as_object()
        .unwrap()
        .iter()
        .for_each(|(key, value)| given[key] = value.clone());
    let (options, (cohort, mut channels)) =
        (Options::parse(&MODEL.groups(), &given).unwrap(), oracle.cohort());
    Arc::get_mut(&mut channels[0]).unwrap().values *= scale;
    let network = Subgraphs {
        options: &options,
        sampler: sample::Sampler::new(&options, oracle.networks(), 19),
        fill: Array1::zeros(171),
        cache: None,
    };
    check(
        &network,
        &Tables::new(network.layout(&cohort, &Run::new(1)).unwrap(), channels, 19, false).unwrap(),
    );
}

/// The graph's details and the host's, by name, for four subgraphs kept of six.
fn details(
    oracle: &Oracle,
    network: &Subgraphs,
    tables: &Tables,
) -> impl Fn(&str) -> ArrayD<f32> + use<> {
    let all = oracle.details(network, tables, 4.0);
    move |name| all.iter().find(|(own, _)| *own == name).unwrap().1.clone()
}

/// Two subgraphs with the same regions tie exactly, and rounding decides which is kept, in the
/// oracle too. Either choice gives the same probabilities, loss and gradients.
fn swap_twins(oracle: &Oracle, embeddings: &mut ArrayD<f32>, kept: &mut ArrayD<f32>) {
    let regions = |person: usize, subgraph: usize| {
        let slots = (0..5)
            .map(|slot| [person, subgraph, slot])
            .filter(|&slot| oracle.get("out.filled")[slot] > 0.0);
        slots
            .map(|slot| oracle.get("out.nodes")[slot] as usize)
            .collect::<std::collections::BTreeSet<_>>()
    };
    for (person, a, b) in ndarray::indices((11, 6, 6)) {
        let differs = |own: usize| {
            (kept[[person, own]] > 0.0) != (oracle.get("out.share")[[person, own]] > 0.0)
        };
        if a < b && differs(a) && differs(b) && regions(person, a) == regions(person, b) {
            kept.swap([person, a], [person, b]);
            (0..7).for_each(|at| embeddings.swap([person, a, at], [person, b, at]));
        }
    }
}

#[test]
fn dense_and_sparse_graphs_match_the_oracle() {
    for (name, density, links) in [("afmdd", 0.35, 9), ("afmdd_sparse", 0.07, 1)] {
        let oracle = Oracle::open(name);
        with_network(
            &oracle,
            json!({"density": density, "min_links": links}),
            1.0,
            |network, tables| {
                let found = details(&oracle, network, tables);
                assert_eq!(
                    found("subgraph_region_index").mapv(|region| f64::from(region.max(0.0))),
                    oracle.get("out.nodes")
                );
                assert_eq!(
                    found("subgraph_region_index").mapv(|region| f64::from(!region.is_nan())),
                    oracle.get("out.filled")
                );
                assert!(
                    tables.layout.extras[3]
                        .iter()
                        .map(|&joined| f64::from(joined))
                        .eq(oracle.get("out.sketch").iter().copied())
                );
                oracle.check_output("out.log_probabilities", found("log_probabilities"));
                let (mut embeddings, mut kept) = (found("embeddings"), found("kept"));
                swap_twins(&oracle, &mut embeddings, &mut kept);
                oracle.check_output("out.subgraphs", embeddings);
                oracle.check_output("out.share", kept / 4.0);
                oracle.check_training(&tables.views(), 4.0, |graph| {
                    loss(graph, network.forward(graph, tables.sizes(2)), false)
                });
            },
        );
    }
}

#[test]
fn isolated_nodes_unfilled_subgraphs_and_huge_inputs_stay_finite() {
    let oracle = Oracle::open("afmdd");
    for (density, scale) in [(0.001, 1.0), (0.02, 1.0), (0.35, 1e6)] {
        with_network(&oracle, json!({"density": density}), scale, |network, tables| {
            let found = details(&oracle, network, tables);
            assert_eq!(
                found("subgraph_region_index").iter().any(|region| region.is_nan()),
                density < 0.1
            );
            assert!(
                ["log_probabilities", "votes", "attention"]
                    .iter()
                    .all(|name| found(name).iter().all(|value| value.is_finite()))
            );
        });
    }
}

#[test]
fn the_agent_moves_toward_the_better_ratio_and_stops() {
    for best in [6, 10, 18] {
        let (mut near, mut stopped) = (0, 0);
        for seed in 0..50 {
            let (mut agent, mut path) = (Agent::new(18, None, Key(seed)), Vec::new());
            assert_eq!(agent.kept(), 15);
            for _ in 0..300 {
                agent.review(1.0 - agent.kept().abs_diff(best) as f64 / 20.0);
                path.push(agent.kept());
            }
            near += usize::from(agent.kept().abs_diff(best) <= 1);
            stopped += usize::from(path[280..].iter().all(|&kept| kept == agent.kept()));
        }
        assert!(near >= 45 && stopped >= 45, "best {best}: {near} near it, {stopped} stopped");
    }
    let mut fixed = Agent::new(18, Some(0.5), Key(0));
    (0..20).for_each(|epoch| fixed.review(f64::from(epoch)));
    assert_eq!(fixed.notes().values("ratio_path"), [0.5; 21]);
}

#[test]
fn ablation_equals_a_pass_with_the_region_at_its_mean() {
    let (cohort, run) = (Oracle::open("afmdd").cohort().0, Run::new(2));
    for first_layer in ["regional", "shared"] {
        let given = json!({"first_layer": first_layer, "connectivity": "pearson,fisher", "size": 3, "ensemble": 2, "calibrate": false, "standardise": first_layer == "regional"});
        let options = Options::parse(&MODEL.groups(), &given).unwrap();
        let (method, people) = (MODEL.method(&options).unwrap(), || People::new(cohort.clone()));
        let split = Split { train: people(), test: None, width: 2, device: Device::Cpu };
        let task =
            Task { values: (0..11).map(|at| f64::from(at % 2)).collect(), key: Key(0), keep: true };
        let fitted = method.prepare(&split, &run).unwrap().fit(&[task], &run).unwrap();
        let (state, contrast) = (fitted[0].state.as_ref().unwrap(), ndarray::Array2::ones((11, 2)));
        let ablated = method.explain(state, &people(), &contrast, true, &run).unwrap().ablated;
        assert!(ablated.len() == 20 && ablated[..19].iter().any(|own| own != ablated[19]));
        for (region, found) in ablated.iter().enumerate() {
            // Missing edges are filled with the mean. The graph still comes from the whole matrix.
            let mut without = people();
            for scan in &mut without.cohort.scans {
                let data = Arc::make_mut(&mut Arc::make_mut(scan).data);
                let own = edges::pairs(19).zip(&mut data.edges);
                own.filter(|((a, b), _)| [*a, *b].contains(&region))
                    .for_each(|(_, r)| *r = f32::NAN);
            }
            without.channels(&Spec::all(&options).unwrap(), Some(state), &run).unwrap();
            without.cohort = cohort.clone();
            let error = method.predict(state, &without, 2, &run).unwrap() - found;
            assert!(
                error.iter().all(|error| error.abs() < 1e-5),
                "{first_layer} {region}: {error}"
            );
        }
    }
}
