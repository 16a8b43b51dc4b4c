use ndarray::Array2;
use serde_json::json;

use super::nearest::nearest;
use super::network::Autoencoder;
use super::options::Distance;
use super::{BrainBicOptions, Locality};
use crate::base::linalg::{Moments, column_moments, reciprocal, rescale, to_f32, to_f64};
use crate::base::{Key, Run};
use crate::engine::Inference;
use crate::models::oracle::{Oracle, PEOPLE, options};
use crate::stats::largest_first;

#[test]
fn the_graph_and_the_network_match_the_oracle() {
    let oracle = Oracle::open("brainbic");
    let scaled = oracle.matrix("in.edges");
    let similarities = nearest(scaled.view(), 4, Distance::Euclidean, &Run::new(2)).unwrap();
    let links = || similarities.iter().flatten();
    let others = links().map(|link| f64::from(link.other));
    assert!(others.eq(oracle.get("out.nearest").iter().copied()));
    oracle.check_output("out.similarity", links().map(|link| link.value));

    let options: BrainBicOptions = options(json!({"preset": "reference"}));
    let network = Autoencoder {
        options: &options,
        bicluster_count: 3,
        edge_count: scaled.ncols(),
        class_count: Some(2),
        locality: Some(&Locality::from_similarities(&similarities)),
    };
    let plan = Inference::new(PEOPLE, |graph| graph.output(network.pass(graph).latent)).unwrap();
    let weights = oracle.weights(plan.parameters());
    oracle.check_output(
        "out.latent",
        plan.run(&[scaled.view()], None, &weights, 0.0).unwrap().remove(0),
    );
    oracle.check_training(&[scaled.view()], 0.0, |graph| network.loss(graph, true));
}

/// A number that orders pairs of edges as the distance does.
fn plain_distance(scaled: &Array2<f32>, distance: Distance, from: usize, to: usize) -> f64 {
    let gaps = to_f64(&(&scaled.column(from) - &scaled.column(to)));
    match distance {
        Distance::Euclidean => gaps.dot(&gaps),
        Distance::EarthMover => {
            let running_sums = gaps.iter().scan(0.0, |sum, gap| {
                *sum += gap;
                Some(*sum)
            });
            running_sums.map(f64::abs).sum()
        }
    }
}

#[test]
fn tiles_find_what_a_full_search_finds_by_either_distance() {
    const EDGES: usize = 1100;
    let mut scaled = to_f32(&Array2::from_shape_simple_fn((37, EDGES), Key(4).normals()));
    let Moments { mean, spread } = column_moments(scaled.view());
    rescale(&mut scaled, &mean, &reciprocal(&spread));
    for distance in [Distance::Euclidean, Distance::EarthMover] {
        let links = nearest(scaled.view(), 3, distance, &Run::new(2)).unwrap();
        for edge in [0, 511, 512, EDGES - 1] {
            let closeness: Vec<f64> =
                (0..EDGES).map(|other| -plain_distance(&scaled, distance, edge, other)).collect();
            let others: Vec<usize> = links[edge].iter().map(|link| link.other as usize).collect();
            // The closest of all is the edge itself.
            assert_eq!(others, largest_first(&closeness)[1..4]);
        }
    }
}
