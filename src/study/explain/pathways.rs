//! Pathways: chains of networks, with one step for each round of attention.
//!
//! Attention mostly follows its prior, whatever the labels. So a pathway counts as a finding only
//! if the coupling of the two networks at each of its steps goes with the label, and its test is
//! that of its weakest step.

use ndarray::{Array2, ArrayView2, ArrayView3};

use super::coupling::CouplingTest;
use crate::results::{MOST_PATHWAYS, Pathway};
use crate::stats::pick;

/// What is known of each step, as attending x attended network.
pub struct Steps<'a> {
    pub names: &'a [String],
    pub tests: &'a Array2<CouplingTest>,
    pub prior: Option<ArrayView2<'a, f64>>,
}

struct Path {
    networks: Vec<usize>,
    /// The product of attention along it.
    score: f64,
    /// None before the first step.
    weakest: Option<CouplingTest>,
}

impl Path {
    fn extended(&self, to: usize, attention: ArrayView2<f64>, steps: &Steps) -> Self {
        let step = [self.networks[self.networks.len() - 1], to];
        let test = steps.tests[step];
        Self {
            networks: [&self.networks[..], &[to]].concat(),
            score: self.score * attention[step],
            weakest: Some(self.weakest.map_or(test, |so_far| so_far.weaker(test))),
        }
    }

    /// Lower is surer.
    fn doubt(&self) -> f64 {
        self.weakest.map(|test| test.p_value).filter(|p| !p.is_nan()).unwrap_or(f64::INFINITY)
    }
}

/// The surest first, and among equals the strongest. `rounds` is rounds x attending x attended.
pub fn pathways(group: &str, rounds: ArrayView3<f64>, steps: &Steps) -> Vec<Pathway> {
    let networks = 0..steps.names.len();
    let start = |network| Path { networks: vec![network], score: 1.0, weakest: None };
    let mut paths: Vec<Path> = networks.clone().map(start).collect();
    for attention in rounds.outer_iter() {
        let mut longer = Vec::new();
        for path in &paths {
            longer.extend(networks.clone().map(|to| path.extended(to, attention, steps)));
        }
        longer.sort_by(|a, b| a.doubt().total_cmp(&b.doubt()).then(b.score.total_cmp(&a.score)));
        longer.truncate(MOST_PATHWAYS);
        paths = longer;
    }
    let named = |Path { networks, score, weakest }| {
        let CouplingTest { difference, p_value, q_value } = weakest.unwrap_or(CouplingTest::NONE);
        let along = |prior: ArrayView2<f64>| {
            networks.windows(2).map(|step| prior[[step[0], step[1]]]).product()
        };
        Pathway {
            group: group.into(),
            path: pick(steps.names, &networks).join(" > "),
            score,
            prior: steps.prior.map(along),
            difference: Some(difference),
            p_value: Some(p_value),
            q_value: Some(q_value),
        }
    };
    paths.into_iter().map(named).collect()
}
