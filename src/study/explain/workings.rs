//! A deep model's workings, averaged by class over all held-out people, and the pathways in them.
//!
//! Workings are arrays from inside the model: the attention between networks of regions in each
//! round, and which regions and networks it kept. A pathway is a chain of networks along which
//! attention is strong.

use ndarray::{Array1, ArrayView2, ArrayView3, Ix4};

use super::piece::ExplanationPiece;
use crate::base::tree::Numbers;
use crate::models::Workings;
use crate::results::{EVERYONE, Pathway};
use crate::stats::pick;

/// So many are listed for each class.
const PATHWAYS_LISTED: usize = 10;
/// Attention that never departs from uniform by this share has learned no pathway.
const FLAT_ATTENTION: f64 = 0.1;

/// The fields of an explanation that concern workings.
#[derive(Default)]
pub struct WorkingsSummary {
    pub means: Workings<Numbers>,
    pub networks: Option<Vec<String>>,
    pub pathways: Option<Vec<Pathway>>,
    pub uniform_attention: Option<bool>,
}

/// None if the pieces do not fit each other.
pub fn summarise(classes: &[String], pieces: &[&ExplanationPiece]) -> Option<WorkingsSummary> {
    let means = class_means(pieces)?;
    let has_no_workings = means.iter().next().is_none();
    if has_no_workings {
        return Some(WorkingsSummary::default());
    }
    let networks = pieces[0].networks.clone()?;
    let mut summary = WorkingsSummary::default();
    if let Some(attention) = &means.attention {
        // Classes x rounds x attending x attended.
        let attention = attention.view().into_dimensionality::<Ix4>().ok()?;
        if attention.shape()[2..] != [networks.len(); 2] {
            return None;
        }
        let groups = classes.iter().map(String::as_str).chain([EVERYONE]);
        let by_group = groups.zip(attention.outer_iter());
        let pathways = by_group.flat_map(|(group, rounds)| pathways(group, rounds, &networks));
        summary.pathways = Some(pathways.collect());
        let is_flat = |share: &f64| {
            let relative_to_uniform = share * networks.len() as f64;
            (relative_to_uniform - 1.0).abs() < FLAT_ATTENTION
        };
        summary.uniform_attention = Some(attention.iter().all(is_flat));
    }
    Some(WorkingsSummary { means, networks: Some(networks), ..summary })
}

fn class_means(pieces: &[&ExplanationPiece]) -> Option<Workings<Numbers>> {
    let (first, others) = pieces.split_first()?;
    let mut counts = Array1::from(first.counts.clone());
    let mut sums = first.sums.clone();
    for piece in others {
        let shapes_agree = shapes(&piece.sums) == shapes(&first.sums);
        if !shapes_agree || piece.counts.len() != counts.len() {
            return None;
        }
        counts += &Array1::from(piece.counts.clone());
        let pairs = Workings::zip(sums, piece.sums.clone());
        sums = Workings::map(pairs, |(Numbers(sum), Numbers(more))| Numbers(sum + more));
    }
    Some(sums.map(|Numbers(mut by_class)| {
        for (mut of_class, &count) in by_class.outer_iter_mut().zip(&counts) {
            of_class /= count;
        }
        Numbers(by_class)
    }))
}

fn shapes(workings: &Workings<Numbers>) -> Vec<&[usize]> {
    workings.iter().map(|array| array.shape()).collect()
}

/// A way through the subnetworks, one step in each round.
struct Path {
    networks: Vec<usize>,
    /// The product of attention along it.
    score: f64,
}

impl Path {
    fn extended(&self, to: usize, attention: ArrayView2<f64>) -> Self {
        let from = self.networks[self.networks.len() - 1];
        Self {
            networks: [&self.networks[..], &[to]].concat(),
            score: self.score * attention[[from, to]],
        }
    }
}

fn strongest(paths: impl IntoIterator<Item = Path>) -> Vec<Path> {
    let mut paths: Vec<Path> = paths.into_iter().collect();
    paths.sort_by(|a, b| b.score.total_cmp(&a.score));
    paths.truncate(PATHWAYS_LISTED);
    paths
}

/// The strongest paths, from attention as rounds x attending network x attended network. They are
/// among the strongest that end at each network, so only those are followed.
fn pathways(group: &str, rounds: ArrayView3<f64>, names: &[String]) -> Vec<Pathway> {
    let mut paths: Vec<Path> =
        (0..names.len()).map(|start| Path { networks: vec![start], score: 1.0 }).collect();
    for attention in rounds.outer_iter() {
        let ending_at = |to| strongest(paths.iter().map(|path| path.extended(to, attention)));
        paths = (0..names.len()).flat_map(ending_at).collect();
    }
    let named = |Path { networks, score }| Pathway {
        group: group.into(),
        path: pick(names, &networks).join(" > "),
        score,
    };
    strongest(paths).into_iter().map(named).collect()
}
