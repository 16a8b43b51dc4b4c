//! Which edges and regions carry a model's separation of held-out people.

use ndarray::{Array1, Array2, ArrayD, Axis, Ix3};

use super::ledger::damaged;
use crate::base::linalg::double;
use crate::base::{Node, Opt, Result, Run, Type, tree};
use crate::cohort::edges;
use crate::features::People;
use crate::models::{Depth, Predictor, targets};
use crate::stats::{mean, metrics, ranking, variance};

pub const TOP: Opt =
    Opt::new("top", Type::Int(1, 100_000), "100", "How many edges the explanation lists");
const PATHWAYS: usize = 10;
/// Attention that never departs from uniform by this share has learned no pathway.
const FLAT_ATTENTION: f64 = 0.1;

/// The weights under which the sum of scores is the gap in log odds between the classes, or for a
/// continuous target the change in prediction for one standard deviation of the truth.
fn contrast(truth: &[f64], width: usize) -> Array2<f64> {
    let truth = targets(truth, width);
    let centred = &truth - &truth.mean_axis(Axis(0)).unwrap_or_default();
    let squares = centred.iter().map(|value| value * value).sum::<f64>();
    centred
        / if width == 1 { (squares * truth.len() as f64).sqrt() } else { squares / 2.0 }.max(1e-12)
}

/// One fit's explanation on one set of held-out people.
pub fn piece(
    predictor: &dyn Predictor,
    people: &People,
    truth: &[f64],
    width: usize,
    run: &Run,
) -> Result<Node> {
    let (contrast, cohort) = (contrast(truth, width), &people.cohort);
    let explained = predictor.explain(people, &contrast, Depth::Everything, run)?;
    let typical = crate::features::networks::mean_edges(cohort);
    let mut differences = Array1::<f64>::zeros(cohort.edge_count());
    let last = contrast.column(width - 1);
    let scale = if width == 1 {
        1.0
    } else {
        1.0 / last.iter().filter(|&&weight| weight > 0.0).sum::<f64>().max(1e-12)
    };
    for (scan, &weight) in cohort.scans.iter().zip(last) {
        ndarray::azip!((sum in &mut differences, &r in &scan.data.edges[..], &typical in &typical) if !r.is_nan() { *sum += scale * weight * f64::from(r - typical) });
    }
    let mut regions = explained.regions.unwrap_or_else(|| Array1::zeros(cohort.regions()));
    for ((from, to), score) in edges::pairs(cohort.regions()).zip(explained.edges.iter().flatten())
    {
        regions[from] += score / 2.0;
        regions[to] += score / 2.0;
    }
    let groups = if width == 1 { Array2::ones((truth.len(), 1)) } else { targets(truth, width) };
    let by_class = Node::of(&explained.workings.map(|values| {
        let sums = groups.t().dot(&double(
            &values.to_shape((truth.len(), values.len() / truth.len())).expect("people first"),
        ));
        crate::base::tree::Numbers(
            sums.to_shape([&[width], &values.shape()[1..]].concat())
                .expect("the same size")
                .to_owned(),
        )
    }));
    let performance = |scores: &Array2<f64>| {
        (
            metrics::headline(metrics::probabilities(scores.clone()).view(), truth),
            (scores * &contrast).sum(),
        )
    };
    let ablation = explained.ablation.as_ref().map(|crate::models::Ablation { whole, without }| {
        let (whole, without) = (performance(whole), without.iter().map(performance).collect::<Vec<_>>());
        tree! { "drop": Node::numbers(without.iter().map(|own| whole.0 - own.0)), "gap": Node::numbers(without.iter().map(|own| whole.1 - own.1)) }
    });
    Ok(tree! {
        "edges": explained.edges,
        "differences": differences,
        "regions": regions,
        "counts": groups.sum_axis(Axis(0)),
        "sums": by_class,
        "ablation": ablation,
        "networks": explained.networks.map(Node::list),
    })
}

/// Pieces x values, from the pieces that have the array.
fn stacked(pieces: &[&Node], key: &str, length: usize) -> Result<Array2<f64>> {
    let rows: Vec<&[f64]> =
        pieces.iter().map(|piece| piece.values(key)).filter(|row| !row.is_empty()).collect();
    Array2::from_shape_vec((rows.len(), length), rows.concat()).map_err(|_| damaged())
}

fn column_means(values: &Array2<f64>) -> Vec<f64> {
    values.columns().into_iter().map(|column| mean(column.iter().copied())).collect()
}

/// For each column, the share of rows in which it is among the `top`. One row tells nothing.
fn stability(values: &Array2<f64>, top: usize) -> Vec<f64> {
    let mut shares = vec![if values.nrows() > 1 { 0.0 } else { f64::NAN }; values.ncols()];
    for row in values.rows() {
        ranking(&row.to_vec()).into_iter().take(top).for_each(|at| shares[at] += 1.0);
    }
    shares.into_iter().map(|count| count / values.nrows() as f64).collect()
}

/// Why a ranking should not be read, if there is a reason.
pub fn doubt(above_chance: bool, only_confounds: bool) -> Option<&'static str> {
    match (above_chance, only_confounds) {
        (false, _) => Some(
            "The model is not shown to be better than chance, so its ranking of edges and regions means nothing.",
        ),
        (true, true) => Some(
            "The model is not shown to add to the confounds, so its ranking of edges and regions may reflect only those.",
        ),
        (true, false) => None,
    }
}

pub fn summarise(header: &Node, pieces: &[&Node], doubt: Option<&str>) -> Result<Node> {
    let names = header.texts("regions.names");
    let (count, pairs): (_, Vec<_>) =
        (edges::count(names.len()), edges::pairs(names.len()).collect());
    let (by_edge, by_region) =
        (stacked(pieces, "edges", count)?, stacked(pieces, "regions", names.len())?);
    let (differences, scores, region_scores) = (
        column_means(&stacked(pieces, "differences", count)?),
        column_means(&by_edge),
        column_means(&by_region),
    );
    let (steady, steady_regions) = (
        stability(&by_edge, (count / 100).max(10)),
        stability(&by_region, names.len().div_ceil(10)),
    );
    let listed = if by_edge.is_empty() { 0 } else { header.number("options.top") as usize };
    let edges = ranking(&scores).into_iter().take(listed).map(|edge| {
        tree! {
            "from": names[pairs[edge].0],
            "to": names[pairs[edge].1],
            "score": scores[edge],
            "direction": if differences[edge] > 0.0 { "stronger" } else { "weaker" },
            "difference": differences[edge],
            "stability": steady[edge],
        }
    });
    let regions = ranking(&region_scores).into_iter().map(|at| tree! { "name": names[at], "score": region_scores[at], "stability": steady_regions[at] });
    let (drops, gaps) = (
        stacked(pieces, "ablation.drop", names.len())?,
        column_means(&stacked(pieces, "ablation.gap", names.len())?),
    );
    let ablation = (!drops.is_empty()).then(|| {
        let (spreads, drops) = (drops.map_axis(Axis(0), |own| variance(&own.to_vec()).sqrt()), column_means(&drops));
        let mut order = ranking(&gaps);
        order.sort_by(|&a, &b| drops[b].total_cmp(&drops[a]));
        Node::list(order.into_iter().map(|at| tree! { "name": names[at], "drop": drops[at], "spread": spreads[at], "gap": gaps[at] }))
    });
    let explanation = tree! {
        "meaningful": doubt.is_none(),
        "note": doubt,
        "edges": Node::list(edges),
        "regions": Node::list(regions),
        "edge_scores": (!by_edge.is_empty()).then(|| scores.clone()),
        "ablation": ablation,
    };
    Ok(explanation.and(inner_workings(header, pieces).ok_or_else(damaged)?))
}

/// The deep models' own details, averaged by class over all held-out people.
fn inner_workings(header: &Node, pieces: &[&Node]) -> Option<Node> {
    let Some(Node::Map(first)) = pieces[0].find("sums") else { return None };
    let total = |key: &str| {
        let mut arrays = pieces.iter().map(|piece| piece.array(key));
        let first = arrays.next()??.clone();
        arrays.try_fold(first, |sum, next| {
            next.filter(|next| next.shape() == sum.shape()).map(|next| sum + next)
        })
    };
    let (counts, networks) = (total("counts")?, pieces[0].texts("networks"));
    let mut found =
        tree! { "networks": (!first.is_empty()).then(|| Node::list(networks.iter().copied())) };
    for (name, _) in first {
        let mut means: ArrayD<f64> = total(&format!("sums.{name}"))?;
        means.outer_iter_mut().zip(&counts).for_each(|(mut own, &count)| own /= count);
        if name == "attention" {
            let groups = header.texts("classes").into_iter().chain(["everyone"]);
            let each = groups.zip(means.outer_iter()).map(|(group, rounds)| {
                pathways(group, rounds.into_dimensionality::<Ix3>().ok()?, &networks)
            });
            found = found.with("pathways", Node::List(each.collect::<Option<Vec<_>>>()?.concat()));
            let is_flat =
                |share: &f64| (share * networks.len() as f64 - 1.0).abs() < FLAT_ATTENTION;
            found = found.with("uniform_attention", means.iter().all(is_flat));
        }
        found = found.with(name, means);
    }
    Some(found)
}

/// The paths with the greatest product of attention along the rounds.
fn pathways(group: &str, rounds: ndarray::ArrayView3<f64>, networks: &[&str]) -> Option<Vec<Node>> {
    (rounds.shape()[1..] == [networks.len(); 2]).then_some(())?;
    let best = |mut paths: Vec<(f64, Vec<usize>)>| {
        paths.sort_by(|a, b| b.0.total_cmp(&a.0));
        paths.truncate(PATHWAYS);
        paths
    };
    // The best paths overall are among the best that end at each network.
    let mut ending: Vec<Vec<(f64, Vec<usize>)>> =
        (0..networks.len()).map(|start| vec![(1.0, vec![start])]).collect();
    for attention in rounds.outer_iter() {
        let extended = |to: usize| {
            ending
                .iter()
                .flatten()
                .map(|(score, path)| {
                    (score * attention[[path[path.len() - 1], to]], [&path[..], &[to]].concat())
                })
                .collect()
        };
        ending = (0..networks.len()).map(|to| best(extended(to))).collect();
    }
    let named = |(score, path): (f64, Vec<usize>)| tree! { "group": group, "path": crate::stats::pick(networks, &path).join(" > "), "score": score };
    Some(best(ending.concat()).into_iter().map(named).collect())
}
