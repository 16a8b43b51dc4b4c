//! The BrainBiC paper's figures of quality, beside those of random blocks and of k-means. A block
//! is a set of people and a set of edges.

use ndarray::{Array1, Array2, Axis};

use super::block::{Block, participation};
use crate::base::{Key, Result, Run};
use crate::cohort::Cohort;
use crate::models::bicluster::start::Factors;
use crate::results::{Quality, QualityFigures};
use crate::stats::cluster::{best_pairing, k_means};
use crate::stats::hypothesis::column_squares;
use crate::stats::{mean, pick, positions_where};

/// So many are drawn for each bicluster, and their figures averaged.
const RANDOM_BLOCKS: usize = 10;
/// A person whose edges are all equal has no length to divide by.
const LEAST_LENGTH: f64 = 1e-300;

/// One block's figures.
#[derive(Clone, Copy)]
struct Figures {
    /// Cheng and Church's mean squared residue: what a row's and a column's mean leave unexplained.
    msr: f64,
    /// The mean Pearson correlation between two members, over the block's edges.
    apcc: f64,
    /// The participation coefficient: local over global connectivity.
    pc: f64,
    /// `pc / (1 + pc)`.
    ei: f64,
}

impl Figures {
    /// NaN for a block too small to have them. `values` is people x edges.
    fn of(values: &Array2<f32>, block: &Block, region_count: usize) -> Self {
        if block.people.len() < 2 || block.edges.len() < 2 {
            return Self { msr: f64::NAN, apcc: f64::NAN, pc: f64::NAN, ei: f64::NAN };
        }
        let person_count = block.people.len() as f64;
        let edge_count = block.edges.len() as f64;
        let mut edge_means = Array1::<f64>::zeros(values.ncols());
        let mut sum_of_unit_rows = Array1::<f64>::zeros(block.edges.len());
        let mut squares_about_row_means = 0.0;
        let mut local = 0.0;
        for row in block.people.iter().map(|&person| values.row(person)) {
            edge_means.zip_mut_with(&row, |mean, &value| *mean += f64::from(value) / person_count);
            local += block.local_connectivity(row) / person_count;
            let mut centred: Array1<f64> =
                block.edges.iter().map(|&edge| row[edge].into()).collect();
            centred -= centred.sum() / edge_count;
            let squares = centred.dot(&centred);
            squares_about_row_means += squares / person_count;
            let length = squares.sqrt().max(LEAST_LENGTH);
            sum_of_unit_rows.scaled_add(length.recip(), &centred);
        }
        let global = block.global_weights(region_count).dot(&edge_means.mapv(f64::abs));
        let pc = participation(local, global);
        // The squared length of a sum of unit rows is their number plus all their correlations.
        let all_correlations = sum_of_unit_rows.dot(&sum_of_unit_rows) - person_count;
        let variance_of_edge_means = edge_means.select(Axis(0), &block.edges).var(0.0);
        Self {
            msr: squares_about_row_means / edge_count - variance_of_edge_means,
            apcc: all_correlations / (person_count * (person_count - 1.0)),
            pc,
            ei: pc / (1.0 + pc),
        }
    }

    fn mean(all: &[Self]) -> Self {
        let mean_of = |figure: fn(&Self) -> f64| mean(all.iter().map(figure));
        Self {
            msr: mean_of(|figures| figures.msr),
            apcc: mean_of(|figures| figures.apcc),
            pc: mean_of(|figures| figures.pc),
            ei: mean_of(|figures| figures.ei),
        }
    }

    /// Each figure for every block, and the means over the blocks.
    fn listed(all: &[Self]) -> QualityFigures {
        let each = |figure: fn(&Self) -> f64| all.iter().map(figure).collect();
        let mean = Self::mean(all);
        QualityFigures {
            msr: each(|figures| figures.msr),
            apcc: each(|figures| figures.apcc),
            pc: each(|figures| figures.pc),
            ei: each(|figures| figures.ei),
            mean_msr: mean.msr,
            mean_apcc: mean.apcc,
            aei: mean.ei,
        }
    }
}

/// `values` is the cohort's people x edges. The rows of `components` are in the order of IDs.
pub fn quality(
    values: &Array2<f32>,
    blocks: &[Block],
    cohort: &Cohort,
    components: &Factors,
    run: &Run,
) -> Result<Quality> {
    let by_id = cohort.by_id();
    let figures_of = |to_measure: &[Block]| {
        run.map_owned(to_measure, |_, block| Ok(Figures::of(values, block, cohort.regions())))
    };
    let mut random = Vec::new();
    for (bicluster, block) in blocks.iter().enumerate() {
        let draw =
            |number| random_like(block, &by_id, values.ncols(), Key(0).at(bicluster).at(number));
        let draws: Vec<Block> = (0..RANDOM_BLOCKS).map(draw).collect();
        random.push(Figures::mean(&figures_of(&draws)?));
    }
    Ok(Quality {
        biclusters: Figures::listed(&figures_of(blocks)?),
        random: Figures::listed(&random),
        k_means: Figures::listed(&figures_of(&k_means_blocks(components, blocks.len(), &by_id))?),
    })
}

/// A block of the same size, from all people and edges.
fn random_like(block: &Block, by_id: &[usize], edge_count: usize, key: Key) -> Block {
    Block {
        people: key.shuffled(by_id.iter().copied())[..block.people.len()].to_vec(),
        edges: key.at(0).shuffled(0..edge_count)[..block.edges.len()].to_vec(),
    }
}

/// People and edges are clustered apart, on the leading components, and paired by their blocks'
/// means.
fn k_means_blocks(
    Factors { scores, loadings }: &Factors,
    count: usize,
    by_id: &[usize],
) -> Vec<Block> {
    let clusters_of = |points: &Array2<f64>| -> Vec<Vec<usize>> {
        let assigned = k_means(points.view(), count, Key(0));
        (0..count).map(|cluster| positions_where(&assigned, |&other| other == cluster)).collect()
    };
    let component_sizes = column_squares(loadings).mapv(f64::sqrt);
    let people = clusters_of(&(scores * &component_sizes));
    let edges = clusters_of(loadings);
    let centre = |points: &Array2<f64>, rows: &[usize]| {
        points.select(Axis(0), rows).sum_axis(Axis(0)) / rows.len().max(1) as f64
    };
    let block_means = Array2::from_shape_fn((count, count), |(of_people, of_edges)| {
        centre(scores, &people[of_people]).dot(&centre(loadings, &edges[of_edges])).abs()
    });
    let block = |(positions, partner): (&Vec<usize>, Option<usize>)| Block {
        people: pick(by_id, positions),
        edges: edges[partner.unwrap_or(0)].clone(),
    };
    people.iter().zip(best_pairing(block_means.view())).map(block).collect()
}
