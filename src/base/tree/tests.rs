use ndarray::{ArrayD, array};
use proptest::prelude::*;
use serde::{Deserialize, Serialize};

use super::*;

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Example {
    grid: Matrix,
    fold_index: Vec<usize>,
    names: Vec<String>,
    absent: Option<f64>,
    stable: Flags,
}

#[test]
fn a_struct_comes_back_from_json_with_its_shapes_and_index_marks() {
    let example = Example {
        grid: array![[1.0, 2.5, 3.0], [4.0, 5.0, 6.0]].reversed_axes().into(),
        fold_index: vec![0, 2],
        names: vec!["a".into(), "b".into()],
        absent: None,
        stable: [true, false].into_iter().collect(),
    };
    let json = Node::of(&example).to_json();
    assert_eq!(
        json,
        r#"{"grid":[[1,4],[2.5,5],[3,6]],"fold_index":[0,2],"names":["a","b"],"stable":[1,0]}"#
    );
    let tree: Node = serde_json::from_str(&json).unwrap();
    assert_eq!(tree, Node::of(&example));
    assert_eq!(tree.read::<Example>().unwrap(), example);
    let Node::Map(entries) = tree else { panic!("{json} is no map") };
    assert!(matches!(entries[0].1, Node::Array { index: false, .. }));
    assert!(matches!(entries[1].1, Node::Array { index: true, .. }));
}

#[test]
fn a_missing_key_or_a_wrong_kind_is_an_error() {
    let fault = |json| serde_json::from_str::<Node>(json).unwrap().read::<Example>().unwrap_err();
    assert!(fault(r#"{"grid":[[1]]}"#).to_string().contains("fold_index"));
    assert!(fault(r#"{"grid":[[1],[2,3]]}"#).to_string().contains("array of numbers"));
    assert!(fault(r#"{"fold_index":[0.5]}"#).to_string().contains("0.5"));
}

#[test]
fn a_missing_number_passes_through_json_as_null() {
    let json = Node::of(&[f64::NAN, 1.0]).to_json();
    assert_eq!(json, "[null,1]");
    let values: Vec<f64> = serde_json::from_str::<Node>(&json).unwrap().read().unwrap();
    assert!(values[0].is_nan());
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_array_comes_back_bit_for_bit(
        shape in prop::collection::vec(1_usize..4, 1..5),
        values in prop::collection::vec(prop::num::f64::ANY | prop::num::f64::QUIET_NAN, 81),
    ) {
        let size: usize = shape.iter().product();
        let array = Numbers(ArrayD::from_shape_vec(shape, values[..size].to_vec()).unwrap());
        let again: Numbers = Node::of(&array).read().unwrap();
        prop_assert_eq!(again.mapv(f64::to_bits), array.mapv(f64::to_bits));
    }
}
