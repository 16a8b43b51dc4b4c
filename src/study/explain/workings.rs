//! A deep model's workings, averaged by class over all held-out people, and the findings in them.
//!
//! Workings are arrays from inside the model: the attention between networks of regions in each
//! round, and which regions and networks it kept.

use ndarray::{Array1, Array2, Axis, Ix4};

use super::coupling::{CouplingTest, TestedPair};
use super::pathways::{Steps, pathways};
use super::piece::ExplanationPiece;
use crate::base::tree::Numbers;
use crate::features::network_pairs::NetworkPair;
use crate::models::Workings;
use crate::results::{EVERYONE, KeptSubgraphs, Pathway};

/// Attention that never departs from uniform by this share has learned no pathway.
const FLAT_ATTENTION: f64 = 0.1;

/// The fields of an explanation that concern workings.
#[derive(Default)]
pub struct WorkingsSummary {
    pub means: Workings<Numbers>,
    pub networks: Option<Vec<String>>,
    pub pathways: Option<Vec<Pathway>>,
    pub subgraphs: Option<Vec<KeptSubgraphs>>,
    pub uniform_attention: Option<bool>,
}

/// None if the pieces do not fit each other.
pub fn summarise(
    classes: &[String],
    pieces: &[&ExplanationPiece],
    by_pair: &[TestedPair],
) -> Option<WorkingsSummary> {
    let means = class_means(pieces)?;
    let has_no_workings = means.iter().next().is_none();
    if has_no_workings {
        return Some(WorkingsSummary::default());
    }
    let networks = pieces[0].networks.clone()?;
    let mut by_step = Array2::from_elem([networks.len(); 2], None);
    for tested in by_pair {
        let NetworkPair { first, second, .. } = tested.pair;
        *by_step.get_mut([first, second])? = Some(tested);
        *by_step.get_mut([second, first])? = Some(tested);
    }
    let mut summary = WorkingsSummary::default();
    if let Some(by_class) = &means.kept_networks {
        let shares = by_class.mean_axis(Axis(0)).filter(|all| all.shape() == [networks.len()])?;
        let of_network = |(number, name): (usize, &String)| {
            let CouplingTest { difference, p_value, q_value } =
                by_step[[number; 2]].map_or(CouplingTest::NONE, |within| within.surest().0);
            KeptSubgraphs {
                network: name.clone(),
                kept: shares[number],
                difference,
                p_value,
                q_value,
            }
        };
        summary.subgraphs = Some(networks.iter().enumerate().map(of_network).collect());
    }
    if let Some(attention) = &means.attention {
        // Classes x rounds x attending x attended.
        let attention = attention.view().into_dimensionality::<Ix4>().ok()?;
        let prior = pieces[0].prior.as_ref().map(|prior| prior.view());
        let square = by_step.shape();
        if &attention.shape()[2..] != square || prior.is_some_and(|prior| prior.shape() != square) {
            return None;
        }
        let groups = classes.iter().map(String::as_str).chain([EVERYONE]);
        let mut listed = Vec::new();
        for (class, (group, rounds)) in groups.zip(attention.outer_iter()).enumerate() {
            let tests =
                by_step.mapv(|step| step.map_or(CouplingTest::NONE, |own| own.for_class(class)));
            listed.extend(pathways(
                group,
                rounds,
                &Steps { names: &networks, tests: &tests, prior },
            ));
        }
        summary.pathways = Some(listed);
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
