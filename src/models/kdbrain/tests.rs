use serde_json::json;

use super::*;
use crate::models::neural::{Tables, loss};
use crate::models::oracle::Oracle;

#[test]
fn both_poolings_match_the_oracle() {
    for pool in ["node", "mean"] {
        let oracle = Oracle::open(&format!("kdbrain_{pool}"));
        let given = json!({"preset": "reference", "pool": pool, "channels": 6, "hidden": 5, "width": 10, "dropout": 0});
        let options = Options::parse(&MODEL.groups(), &given).unwrap();
        let network = Interactions {
            options: &options,
            networks: oracle.networks(),
            semantic: oracle.matrix("in.semantic"),
            prior: oracle.matrix("in.prior"),
        };
        let (cohort, channels) = oracle.cohort();
        let tables =
            Tables::new(network.layout(&cohort, &Run::new(1)).unwrap(), channels, 19, false)
                .unwrap();
        let outputs = oracle.details(&network, &tables, 0.0);
        oracle.check_output("out.logits", outputs[0].1.iter().copied());
        oracle.check_output(
            "out.log_attention",
            outputs[1].1.view().permuted_axes(vec![1, 0, 2, 3]).iter().map(|share| share.ln()),
        );
        oracle.check_training(&tables.views(), 0.0, |graph| {
            loss(graph, network.forward(graph, tables.sizes(2)), false)
        });
    }
}

#[test]
fn built_in_priors_cover_every_grouping_and_keep_inner_products() {
    let groupings = ["aal116", "neuromark53"]
        .into_iter()
        .flat_map(|name| crate::cohort::Atlas::built_in(name).unwrap().groupings);
    for (name, networks) in groupings.filter(|(name, _)| name != "lobe") {
        for disorder in ["asd", "bd", "mdd", "sz", "agnostic"] {
            let options = Options::parse(&MODEL.groups(), &json!({"disorder": disorder})).unwrap();
            let (semantic, prior) = priors::resolve(&options, &networks).unwrap();
            let products = semantic.dot(&semantic.t());
            assert!(
                products.diag().iter().all(|length| (length - 1.0).abs() < 1e-5)
                    && products[[0, 1]] > 0.5,
                "{name} {disorder}"
            );
            assert!(prior.rows().into_iter().all(|row| (row.sum() - 1.0).abs() < 1e-6));
        }
    }
}

#[test]
fn own_priors_are_matched_by_name() {
    let networks = ["A", "B"].map(|name| Subnetwork { name: name.into(), regions: vec![0] });
    let resolve = |priors| {
        priors::resolve(
            &Options::parse(&MODEL.groups(), &json!({"priors": priors})).unwrap(),
            &networks,
        )
    };
    let (_, prior) = resolve(
        json!({"networks": ["b", "c", "a"], "interaction": [[1, 9, 3], [1, 1, 1], [4, 9, 0]]}),
    )
    .unwrap();
    assert_eq!(prior, ndarray::array![[0.0, 1.0], [0.75, 0.25]]);
    assert!(resolve(json!({"networks": ["A"]})).unwrap_err().message.contains("A, B"));
    assert!(resolve(json!({"interaction": [[1, 2, 3]]})).unwrap_err().message.contains("2 x 2"));
}
