use serde_json::json;

use super::network::KdBrainNetwork;
use super::options::KdBrainOptions;
use super::priors::Priors;
use crate::base::Run;
use crate::cohort::{GivenAtlas, Network as Subnetwork};
use crate::models::neural::{Network, Tables, loss};
use crate::models::oracle::{Oracle, REGIONS, named, options};

#[test]
fn both_poolings_match_the_oracle() {
    for pool in ["node", "mean"] {
        let oracle = Oracle::open(&format!("kdbrain_{pool}"));
        let options: KdBrainOptions = options(json!({
            "preset": "reference",
            "pool": pool,
            "channels": 6,
            "hidden": 5,
            "width": 10,
            "dropout": 0,
        }));
        let priors =
            Priors { semantic: oracle.matrix("in.semantic"), prior: oracle.matrix("in.prior") };
        let network = KdBrainNetwork { options: &options, networks: oracle.networks(), priors };
        let (cohort, channels) = oracle.cohort(1.0);
        let layout = network.layout(&cohort, &Run::new(1)).unwrap();
        let tables = Tables::new(layout, channels, REGIONS, false).unwrap();

        let details = oracle.details(&network, &tables, 0.0);
        oracle.check_output("out.logits", named(&details, "logits"));
        let rounds_first = named(&details, "attention").permuted_axes(vec![1, 0, 2, 3]);
        oracle.check_output("out.log_attention", rounds_first.iter().map(|share| share.ln()));
        oracle.check_training(&tables.views(), 0.0, |graph| {
            loss(graph, &network, tables.sizes(2), false)
        });
    }
}

#[test]
fn built_in_priors_cover_every_grouping_and_keep_inner_products() {
    let atlases = ["aal116", "neuromark53"].map(|name| GivenAtlas::built_in(name).unwrap().atlas);
    let groupings = atlases.into_iter().flat_map(|atlas| atlas.groupings);
    for (name, networks) in groupings.filter(|(name, _)| name != "lobe") {
        for disorder in ["asd", "bd", "mdd", "sz", "agnostic"] {
            let options: KdBrainOptions = options(json!({"disorder": disorder}));
            assert_eq!(options.priors.disorder.unwrap().name(), disorder);
            let Priors { semantic, prior } = Priors::new(&options.priors, &networks).unwrap();
            let products = semantic.dot(&semantic.t());
            assert!(products.diag().iter().all(|length| (length - 1.0).abs() < 1e-5));
            assert!(products[[0, 1]] > 0.5, "{name} {disorder}");
            assert!(prior.rows().into_iter().all(|row| (row.sum() - 1.0).abs() < 1e-6));
        }
    }
}

#[test]
fn own_priors_are_matched_by_name() {
    let networks = ["A", "B"].map(|name| Subnetwork { name: name.into(), regions: vec![0] });
    let priors = |given| {
        let options: KdBrainOptions = options(json!({"priors": given}));
        Priors::new(&options.priors, &networks)
    };
    let interaction = [[1, 9, 3], [1, 1, 1], [4, 9, 0]];
    let matched = priors(json!({"networks": ["b", "c", "a"], "interaction": interaction}));
    assert_eq!(matched.unwrap().prior, ndarray::array![[0.0, 1.0], [0.75, 0.25]]);
    assert!(priors(json!({"networks": ["A"]})).unwrap_err().message.contains("A, B"));
    assert!(priors(json!({"interaction": [[1, 2, 3]]})).unwrap_err().message.contains("2 x 2"));
}
