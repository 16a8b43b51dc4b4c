//! The default models find an effect whatever its shape, and say at which scale.

use bnkit::api;
use bnkit::base::Node;
use bnkit::cohort::{Cohort, edges};
use bnkit::stats::mean;
use bnkit::study::Saved;
use ndarray::Array2;
use serde_json::{Value, json};

use crate::support::*;

const PEOPLE: usize = 160;
const REGIONS: usize = 48;
const NETWORK_SIZE: usize = 8;

#[derive(Clone, Copy, Debug)]
pub enum Shape {
    /// The edges from region 1 to 20, and from 30 to 40, counted from 0.
    TwoEdges,
    /// All edges of region 5.
    Hub,
    /// All edges between the networks A and B.
    Between,
    Everywhere,
    /// Those within A, up in half the patients and down in the rest.
    Opposite,
    Nothing,
}

impl Shape {
    /// In standard deviations, for the numbered patient.
    fn shift(self, (from, to): (usize, usize), patient: usize) -> f64 {
        let networks = (from / NETWORK_SIZE, to / NETWORK_SIZE);
        let sign = |number: usize| if number.is_multiple_of(2) { 1.0 } else { -1.0 };
        match self {
            Self::TwoEdges if [(1, 20), (30, 40)].contains(&(from, to)) => 1.4,
            Self::Hub if from == 5 || to == 5 => 0.35,
            Self::Between if networks == (0, 1) => 0.25,
            Self::Everywhere => 0.13 * sign(from * to + from / 2 + to / 3),
            Self::Opposite if networks == (0, 0) => 0.6 * sign(patient),
            _ => 0.0,
        }
    }

    /// Every second person is a patient. The networks are A to F.
    pub fn cohort(self, seed: u64) -> Cohort {
        let ends: Vec<_> = edges::pairs(REGIONS).collect();
        let effect = Array2::from_shape_fn((PEOPLE, ends.len()), |(person, edge)| {
            (person % 2) as f64 * self.shift(ends[edge], person / 2)
        });
        let regions_from = |first: usize| json!(format!("{first}-{}", first + NETWORK_SIZE - 1));
        let ranges = (1..=REGIONS).step_by(NETWORK_SIZE).map(regions_from);
        let networks: Value = ('A'..).map(String::from).zip(ranges).collect();
        let options = json!({"labels": alternating(PEOPLE), "networks": networks});
        // Larger noise among so many regions would be no correlation matrix.
        let values = (noise(PEOPLE, ends.len(), seed) + effect) * 0.4;
        from_edges(&values, options)
    }
}

fn evaluate_once(cohort: &Cohort, model: &str) -> Node {
    evaluate(cohort, json!({"model": model, "repeats": 1}))
}

#[test]
fn each_shape_is_found_at_its_own_scale() {
    for (shape, scale) in [
        (Shape::TwoEdges, "edges"),
        (Shape::Hub, "regions"),
        (Shape::Between, "networks"),
        (Shape::Everywhere, "all"),
        (Shape::Opposite, "nonlinear"),
    ] {
        let cohort = shape.cohort(1);
        for (model, least) in [("stack", 0.85), ("kdbrain", 0.85), ("afmdd", 0.75)] {
            let result = evaluate_once(&cohort, model);
            let auc = result.number("metrics.auc");
            assert!(auc > least, "{model} on {shape:?}: {auc}");
            assert_eq!(result.text("explanation.scales.0.scale"), scale, "{model} on {shape:?}");
            assert_says(&result, "summary", "The scale that carries most");
        }
    }
}

#[test]
fn explanations_follow_the_scale() {
    for model in ["stack", "kdbrain", "afmdd"] {
        let of_edges = evaluate_once(&Shape::TwoEdges.cohort(2), model);
        let ends = ["from", "to"].map(|end| of_edges.text(&format!("explanation.edges.0.{end}")));
        assert!([["2", "21"], ["31", "41"]].contains(&ends), "{model}: {ends:?}");

        let of_hub = evaluate_once(&Shape::Hub.cohort(2), model);
        assert_eq!(of_hub.text("explanation.regions.0.name"), "6", "{model}");
        assert_says(&of_hub, "summary", "their own signal: 6");

        let of_opposite = evaluate_once(&Shape::Opposite.cohort(2), model);
        let top = &of_opposite.items("explanation.interactions")[0];
        assert_eq!([top.text("from"), top.text("to")], ["A", "A"], "{model}");
    }
}

#[test]
fn the_parts_of_the_regions_add_up_to_those_of_the_scales() {
    let total = |result: &Node, key: &str| -> f64 {
        result.items(key).iter().map(|row| row.number("score")).sum()
    };
    for shape in [Shape::Between, Shape::Opposite] {
        let cohort = shape.cohort(3);
        let scales_alone = json!({"model": "stack", "members": "all,regions,networks,nonlinear"});
        // A network's gradients are taken at two points only.
        for (options, tolerance) in [(scales_alone, 1e-3), (json!({"model": "kdbrain"}), 0.15)] {
            let result = evaluate(&cohort, and(options, json!({"repeats": 1})));
            let ratio =
                total(&result, "explanation.regions") / total(&result, "explanation.scales");
            assert_near(&[ratio], &[1.0], tolerance);
        }
    }
}

#[test]
fn noise_gives_no_confident_probabilities() {
    for model in ["stack", "kdbrain"] {
        let options = json!({"model": model, "repeats": 1, "scores_only": true});
        let brier =
            |seed| evaluate(&Shape::Nothing.cohort(seed), options.clone()).number("metrics.brier");
        assert_near(&[mean((0..6).map(brier))], &[0.25], 0.015);
    }
}

#[test]
fn edges_that_the_network_cannot_see_shape_no_kernel() {
    let options = json!({"view": "block", "repeats": 1, "scores_only": true});
    let auc = evaluate(&Shape::Between.cohort(4), options).number("metrics.auc");
    assert_near(&[auc], &[0.5], 0.12);
}

#[test]
fn a_saved_model_keeps_every_scale() {
    for shape in [Shape::TwoEdges, Shape::Hub, Shape::Between, Shape::Opposite] {
        let new_people = shape.cohort(6).without_labels();
        for model in ["stack", "kdbrain", "afmdd"] {
            let fitted = api::fit(&shape.cohort(5), &json!({"model": model}), None).unwrap();
            let loaded = Saved::from_bytes(&fitted.to_bytes()).unwrap();
            let [before, after] = [fitted, loaded].map(|saved| {
                let result = api::predict(&saved, &new_people, &Value::Null, None).unwrap();
                result.values("predictions.probability").to_vec()
            });
            assert_eq!(before, after, "{model} on {shape:?}");
            let gap = mean(after.chunks(2).map(|pair| pair[1] - pair[0]));
            assert!(gap > 0.15, "{model} on {shape:?}: {gap}");
        }
    }
}
