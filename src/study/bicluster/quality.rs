//! The paper's figures of quality, beside those of random blocks and of k-means.

use ndarray::{Array1, Array2, Axis};

use crate::base::{Key, Node, Result, Run, tree};
use crate::cohort::edges;
use crate::models::bicluster::start::Factors;
use crate::stats::cluster::{best_pairing, k_means};
use crate::stats::{mean, rows_where};

const RANDOM_BLOCKS: usize = 10;
const NAMES: [&str; 4] = ["msr", "apcc", "pc", "ei"];

/// A bicluster's people and edges.
pub type Block = (Vec<usize>, Vec<usize>);

/// The weights that turn absolute edges into a block's global connectivity: the mean of each touched
/// region's other edges, averaged over those regions.
pub fn outside_weights(own: &[usize], regions: usize) -> Array1<f64> {
    let (mut inside, mut degrees) = (vec![false; edges::count(regions)], vec![0; regions]);
    own.iter().for_each(|&edge| inside[edge] = true);
    edges::pairs(regions)
        .zip(&inside)
        .filter(|(_, inside)| **inside)
        .flat_map(|((from, to), _)| [from, to])
        .for_each(|end| degrees[end] += 1);
    let counts = |degree: usize| (1..regions - 1).contains(&degree);
    let touched = degrees.iter().filter(|&&degree| counts(degree)).count();
    let share = |region: usize| {
        if counts(degrees[region]) {
            1.0 / (touched * (regions - 1 - degrees[region])) as f64
        } else {
            0.0
        }
    };
    edges::pairs(regions)
        .zip(inside)
        .map(|((from, to), inside)| if inside { 0.0 } else { share(from) + share(to) })
        .collect()
}

/// MSR, APCC, PC and EI; NaN for a block too small to have them.
pub fn figures(values: &Array2<f32>, (people, own): &Block, regions: usize) -> [f64; 4] {
    if people.len() < 2 || own.len() < 2 {
        return [f64::NAN; 4];
    }
    let (mut typical, mut directions) =
        (Array1::<f64>::zeros(values.ncols()), Array1::<f64>::zeros(own.len()));
    let (mut squares, mut local, count) = (0.0, 0.0, people.len() as f64);
    for row in people.iter().map(|&person| values.row(person)) {
        typical.zip_mut_with(&row, |sum, &value| *sum += f64::from(value) / count);
        let mut inside: Array1<f64> = own.iter().map(|&edge| row[edge].into()).collect();
        local += mean(inside.iter().map(|value| value.abs())) / count;
        inside -= inside.sum() / own.len() as f64;
        squares += inside.dot(&inside) / count;
        directions.scaled_add(inside.dot(&inside).sqrt().max(1e-300).recip(), &inside);
    }
    let residue = squares / own.len() as f64 - typical.select(Axis(0), own).var(0.0);
    let participation = local / outside_weights(own, regions).dot(&typical.mapv(f64::abs));
    let participation = if participation.is_finite() { participation } else { f64::NAN };
    [
        residue,
        (directions.dot(&directions) - count) / (count * (count - 1.0)),
        participation,
        participation / (1.0 + participation),
    ]
}

fn described(each: &[[f64; 4]]) -> Node {
    let column = |at: usize| each.iter().map(move |figures| figures[at]);
    let all = NAMES
        .iter()
        .enumerate()
        .fold(tree! {}, |all, (at, name)| all.with(name, Node::numbers(column(at))));
    all.and(
        tree! { "mean_msr": mean(column(0)), "mean_apcc": mean(column(1)), "aei": mean(column(3)) },
    )
}

/// `order` gives the cohort's row for each row of the components.
pub fn quality(
    values: &Array2<f32>,
    blocks: &[Block],
    regions: usize,
    (components, order): (&Factors, &[usize]),
    run: &Run,
) -> Result<Node> {
    let of =
        |blocks: &[Block]| run.map(blocks.len(), |at| Ok(figures(values, &blocks[at], regions)));
    let random = |(number, (people, own)): (usize, &Block)| {
        let draw = |key: Key| {
            (
                key.shuffled(order.iter().copied())[..people.len()].to_vec(),
                key.at(0).shuffled(0..values.ncols())[..own.len()].to_vec(),
            )
        };
        let draws =
            of(&(0..RANDOM_BLOCKS).map(|at| draw(Key(0).at(number).at(at))).collect::<Vec<_>>())?;
        Ok(std::array::from_fn(|at| mean(draws.iter().map(|figures| figures[at]))))
    };
    let random: Vec<[f64; 4]> = blocks.iter().enumerate().map(random).collect::<Result<_>>()?;
    let clustered = k_means_blocks(components, blocks.len())
        .into_iter()
        .map(|(people, own)| (crate::stats::pick(order, &people), own));
    Ok(described(&of(blocks)?).and(tree! { "random": described(&random), "k_means": described(&of(&clustered.collect::<Vec<_>>())?) }))
}

/// People and edges are clustered apart, on the leading components, and paired by their blocks' means.
fn k_means_blocks(Factors { scores, loadings }: &Factors, count: usize) -> Vec<Block> {
    let sizes = crate::stats::hypothesis::column_squares(loadings).mapv(f64::sqrt);
    let clusters = |points: Array2<f64>| {
        let assigned = k_means(points.view(), count, Key(0));
        (0..count).map(|cluster| rows_where(&assigned, |&own| own == cluster)).collect::<Vec<_>>()
    };
    let (people, edges) = (clusters(scores * &sizes), clusters(loadings.clone()));
    let centre = |points: &Array2<f64>, rows: &[usize]| {
        points.select(Axis(0), rows).sum_axis(Axis(0)) / rows.len().max(1) as f64
    };
    let strength = Array2::from_shape_fn((count, count), |(p, e)| {
        centre(scores, &people[p]).dot(&centre(loadings, &edges[e])).abs()
    });
    people
        .into_iter()
        .zip(best_pairing(strength.view()))
        .map(|(people, own)| (people, edges[own.unwrap_or(0)].clone()))
        .collect()
}
