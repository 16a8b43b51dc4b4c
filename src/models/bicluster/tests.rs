use serde_json::json;

use super::network::Autoencoder;
use super::*;
use crate::engine::Inference;
use crate::models::oracle::Oracle;

#[test]
fn the_graph_and_the_network_match_the_oracle() {
    let oracle = Oracle::open("brainbic");
    let (x, options) = (
        oracle.matrix("in.edges"),
        Options::parse(OPTIONS, &json!({"preset": "reference"})).unwrap(),
    );
    let neighbours = locality::nearest(x.view(), 4, false, &Run::new(2)).unwrap();
    assert!(
        neighbours
            .iter()
            .flatten()
            .map(|link| f64::from(link.0))
            .eq(oracle.get("out.nearest").iter().copied())
    );
    oracle.check_output("out.similarity", neighbours.iter().flatten().map(|link| link.1));
    let locality = Locality::from_similarities(&neighbours);
    let network = Autoencoder::new(&options, (3, 171), Some(2), Some(&locality));
    let inference = Inference::new(11, |graph| graph.output(network.pass(graph).latent)).unwrap();
    oracle.check_output(
        "out.latent",
        inference.run(&[x.view()], None, &oracle.weights(inference.parameters()), 0.0).remove(0),
    );
    oracle.check_training(&[x.view()], 0.0, |graph| network.loss(graph, true));
}

#[test]
fn tiles_find_what_a_full_search_finds_by_either_distance() {
    let mut x = single(&Array2::from_shape_simple_fn((37, 1100), Key(4).normals()));
    let (mean, spread) = crate::base::linalg::column_moments(x.view());
    rescale(&mut x, &mean, &reciprocal(&spread));
    for earth_mover in [false, true] {
        let distance = |a: usize, b: usize| {
            let gaps = double(&(&x.column(a) - &x.column(b)));
            let running = gaps.iter().scan(0.0, |sum, gap| {
                *sum += gap;
                Some(*sum)
            });
            if earth_mover { running.map(f64::abs).sum() } else { gaps.dot(&gaps) }
        };
        let found = locality::nearest(x.view(), 3, earth_mover, &Run::new(2)).unwrap();
        for edge in [0, 511, 512, 1099] {
            let order = crate::stats::ranking(
                &(0..1100).map(|other| -distance(edge, other)).collect::<Vec<_>>(),
            );
            assert_eq!(
                found[edge].iter().map(|link| link.0 as usize).collect::<Vec<_>>(),
                order[1..4]
            );
        }
    }
}
