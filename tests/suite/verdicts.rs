//! Claims whose truth is known, on a few seeded cohorts each. `benches/verdicts` measures the
//! rates.

mod chance;
mod formulas;
mod nuisances;
mod pairs;
mod rare_classes;
mod replication;
mod subtypes;

use bnkit::api;
use bnkit::base::Node;
use bnkit::cohort::Cohort;
use ndarray::{Array2, s};
use serde_json::{Value, json};

use crate::support::*;

/// Those of 12 regions.
const EDGES: usize = 66;

/// How many of so many seeds lead to the claim.
fn times_claimed(seeds: u64, is_claimed: impl Fn(u64) -> bool) -> usize {
    (0..seeds).filter(|&seed| is_claimed(seed)).count()
}

/// Adds each person's amount to some edges.
fn plant(values: &mut Array2<f64>, edges: std::ops::Range<usize>, amount: impl Fn(usize) -> f64) {
    for (person, mut row) in values.slice_mut(s![.., edges]).outer_iter_mut().enumerate() {
        row += amount(person);
    }
}

/// One standard normal value for each person, unrelated to `noise` with the same seed.
fn normals(people: usize, seed: u64) -> Vec<f64> {
    noise(people, 1, seed + 1_000_000).into_iter().collect()
}

fn linear(cohort: &Cohort) -> Node {
    evaluate(cohort, json!({"model": "linear"}))
}

fn is_a_finding(cohort: &Cohort) -> bool {
    linear(cohort).flag("explanation.meaningful")
}

fn compare(cohort: &Cohort, options: Value) -> Node {
    api::compare(cohort, &and(json!({"permutations": 199}), options), None).unwrap()
}

fn gives_edges(cohort: &Cohort) -> bool {
    compare(cohort, json!({})).number("edges.significant_fwe") > 0.0
}
