//! The usual statistics: demographics, and group differences for each edge and pair of networks.

mod demographics;
mod family;

use ndarray::{Array2, Axis};

pub use demographics::demographics;

use self::family::Family;
use crate::base::linalg::{column_moments, single};
use crate::base::{Node, Opt, Options, Result, Run, Type, bad_data, memory, tree};
use crate::cohort::folds::Kinship;
use crate::cohort::{Cohort, Network, edges};
use crate::features::{self, Spec, design};
use crate::stats::hypothesis::{Effect, Regression};
use crate::stats::{mean, pick};

pub fn groups() -> Vec<&'static [Opt]> {
    let features = crate::base::old::<features::FeatureOptions>();
    let mut measures = features[..4].to_vec();
    measures[0] = Opt { default: "fisher", reference: "fisher", ..measures[0] };
    for (option, tuned) in measures[1..].iter_mut().zip(["fixed", "0.5", "arithmetic"]) {
        option.default = tuned;
    }
    vec![
        measures.leak(),
        OPTIONS,
        &crate::base::old::<crate::models::CommonOptions>()[2..3],
        &[super::TOP],
    ]
}

const OPTIONS: &[Opt] = &[
    Opt::new(
        "permutations",
        Type::Int(0, 1_000_000),
        "5000",
        "Permutations for p-values that control the family-wise error",
    ),
    Opt::new(
        "describe",
        Type::List(&Type::Text),
        "",
        "Columns for the demographics table, beside age, sex, motion, site and covariates",
    ),
];

/// Each pair of networks that has an edge, with those edges.
pub fn network_pairs(networks: &[Network], regions: usize) -> Vec<([usize; 2], Vec<usize>)> {
    let pair = |(a, b): (usize, usize)| {
        let mut own: Vec<usize> = networks[a]
            .regions
            .iter()
            .flat_map(|&from| {
                networks[b].regions.iter().filter_map(move |&to| edges::index(regions, from, to))
            })
            .collect();
        own.sort_unstable();
        own.dedup();
        (!own.is_empty()).then_some(([a, b], own))
    };
    (0..networks.len())
        .flat_map(|a| (a..networks.len()).map(move |b| (a, b)))
        .filter_map(pair)
        .collect()
}

pub fn compare(cohort: &Cohort, options: &Options, run: &Run) -> Result<Node> {
    let mut cohort = cohort.labelled()?;
    let outcome = cohort.outcome()?;
    if outcome.classes.len() > 2 {
        return Err(bad_data!(
            "A comparison takes two classes, but there are {}. Correct the labels, or choose two with 'where', such as group=A|B.",
            crate::base::list(&outcome.classes)
        ));
    }
    let covariates = &cohort.roles.covariates;
    let rows = Kinship::of(&cohort).independent(|row| {
        covariates.iter().all(|&column| !cohort.scans[row].cells[column].is_empty())
    });
    if rows.len() < cohort.size() {
        cohort.warn(format!(
            "The tests use one scan of each person or family, and only those with every covariate: {} of {}.",
            rows.len(),
            cohort.size()
        ));
    }
    let (tested, permutations) = (cohort.select(&rows), options.int("permutations"));
    let regression =
        Regression::new(&pick(&outcome.values, &rows), design::nuisance(&tested, true)?.view());
    if regression.freedom < 2.0 || regression.variable.iter().all(|&left| left == 0.0) {
        return Err(bad_data!(
            "Site and covariates leave nothing of the label to test. Add people, or adjust for less ('covariates', site=none)."
        ));
    }
    run.stage("Comparing");
    memory::require(12.0 * cohort.size() as f64 * cohort.edge_count() as f64, "This comparison")?;
    let mut values = Spec::single(&options.with("harmonise", false).settings().read()?)?
        .measured(&cohort, run)?;
    let pairs =
        cohort.networks()?.map(|networks| (network_pairs(&networks, cohort.regions()), networks));
    // From deviations, so that lacking a strong edge does not lower a person's mean.
    let typical = column_moments(values.view()).0;
    let means = pairs.as_ref().map(|(pairs, _)| {
        let level = |(_, own): &(_, Vec<usize>)| mean(own.iter().map(|&edge| typical[edge].into()));
        let levels: Vec<f64> = pairs.iter().map(level).collect();
        Array2::from_shape_fn((cohort.size(), pairs.len()), |(row, pair)| {
            let own = pairs[pair].1.iter().map(|&edge| values[[row, edge]] - typical[edge]);
            levels[pair] + mean(own.map(f64::from))
        })
    });
    let (exchange, key) =
        (Kinship::of(&tested).exchange(&vec![0; rows.len()]), options.key().of("compare"));
    let test = |all: &Array2<f32>| {
        Family::new(
            &all.select(Axis(0), &rows),
            &regression,
            &|number| exchange.permutation(key.at(number)),
            permutations,
            run,
        )
    };
    let by_edge = test(&std::mem::take(&mut values))?;
    let (names, ends): (_, Vec<_>) =
        (&cohort.atlas.names, edges::pairs(cohort.regions()).collect());
    let all = |of: fn(&Effect) -> f64| Node::numbers(by_edge.effects.iter().map(of));
    let edges = by_edge.counts().and(tree! {
        "top": by_edge.table(options.int("top"), |edge| [&names[ends[edge].0], &names[ends[edge].1]]),
        "difference": all(|effect| effect.slope),
        "effect_size": all(|effect| effect.size),
        "t": all(|effect| effect.t),
        "p_value": all(|effect| effect.p),
        "q_value": by_edge.q.clone(),
        "p_fwe": by_edge.family_wise.clone(),
    });
    let networks = pairs.zip(means).map(|((pairs, networks), means)| {
        let (family, named) = (test(&single(&means))?, |pair: usize| pairs[pair].0.map(|end| networks[end].name.as_str()));
        Ok(family.counts().and(tree! { "top": family.table(pairs.len(), named), "pairs": Node::list((0..pairs.len()).map(|pair| named(pair).join(" - "))), "means": means }))
    });
    let adjusted = cohort
        .roles
        .site
        .iter()
        .chain(&cohort.roles.covariates)
        .map(|&column| &cohort.columns[column]);
    Ok(cohort.header("comparison", Some(&outcome)).and(tree! {
        "options": options.only(&groups()),
        "demographics": demographics(&cohort, &outcome, &options.texts("describe"))?,
        "tested": rows.len(),
        "adjusted_for": Node::list(adjusted),
        "edges": edges,
        "networks": networks.transpose()?,
    }))
}
