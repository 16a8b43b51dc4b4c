//! From the folds' pieces to rankings of edges, regions, pairs of networks and scales.
//!
//! A score here is an edge's or region's part in how far the model's outputs set people with
//! different labels apart. Ablation removes one region at a time: its gap is what is lost of that
//! distance, and its drop what is lost of AUC or r.

use ndarray::Array2;

use super::coupling::{Couplings, TestedPair};
use super::piece::ExplanationPiece;
use super::stability::{self, NullStability};
use super::workings;
use crate::base::Result;
use crate::cohort::edges;
use crate::models::scales::Scale;
use crate::results::{
    AblatedRegion, Direction, Explanation, Header, Interaction, RankedEdge, RankedRegion,
    RankedScale,
};
use crate::stats::{largest_first, mean, variance};
use crate::study::options::Top;
use crate::study::shards::damaged;

/// Why a ranking should not be read.
#[derive(Clone, Copy)]
pub enum Caveat {
    NotAboveChance,
    OnlyConfounds,
    Inseparable,
}

impl Caveat {
    fn sentence(self) -> &'static str {
        match self {
            Self::NotAboveChance => {
                "The model is not shown to be better than chance, so its ranking of edges and \
                 regions means nothing."
            }
            Self::OnlyConfounds => {
                "The model is not shown to add to the confounds, so its ranking of edges and \
                 regions may reflect only those."
            }
            Self::Inseparable => {
                "The label cannot be told apart from a confound, so the ranking of edges and \
                 regions may reflect only that."
            }
        }
    }
}

/// The explanation, averaged over the pieces, of which there must be one at least.
pub fn summarise(
    header: &Header,
    pieces: &[&ExplanationPiece],
    top: Top,
    caveat: Option<Caveat>,
) -> Result<Explanation> {
    let names = &header.regions.names;
    let edge_count = edges::count(names.len());
    let edge_scores = ByFold::new(pieces, edge_count, |piece| piece.edges.as_ref())?;
    let differences = ByFold::new(pieces, edge_count, |piece| Some(&piece.differences))?;
    let region_scores = ByFold::new(pieces, names.len(), |piece| Some(&piece.regions))?;
    let couplings = pieces.iter().find_map(|piece| piece.couplings.as_ref());
    let by_pair =
        couplings.map_or(Some(Vec::new()), |tests| tests.by_pair(names.len(), header.width()));
    let by_pair = by_pair.ok_or_else(damaged)?;
    let workings = workings::summarise(&header.classes, pieces, &by_pair).ok_or_else(damaged)?;
    let listed_count = if edge_scores.is_empty() { 0 } else { top.edge_count() };
    let null = NullStability::new(names.len(), pieces.len());
    Ok(Explanation {
        meaningful: caveat.is_none(),
        note: caveat.map(|caveat| caveat.sentence().into()),
        edges: ranked_edges(names, &edge_scores, &differences.means(), &null.edges, listed_count),
        regions: ranked_regions(names, &region_scores, &null.regions),
        edge_scores: (!edge_scores.is_empty()).then(|| edge_scores.means()),
        interactions: couplings
            .map(|tests| interactions(tests, &by_pair, &header.classes, &edge_scores)),
        derived_networks: couplings
            .filter(|tests| tests.derived)
            .map(|tests| tests.networks.clone()),
        scales: ranked_scales(pieces),
        ablation: ablated_regions(names, pieces)?,
        networks: workings.networks,
        pathways: workings.pathways,
        subgraphs: workings.subgraphs,
        uniform_attention: workings.uniform_attention,
        workings: workings.means,
    })
}

/// Folds x edges or regions, for the folds that have such values.
struct ByFold(Array2<f64>);

impl ByFold {
    fn new(
        pieces: &[&ExplanationPiece],
        length: usize,
        values_of: fn(&ExplanationPiece) -> Option<&Vec<f64>>,
    ) -> Result<Self> {
        let rows = pieces.iter().filter_map(|piece| values_of(piece));
        let rows: Vec<&[f64]> = rows.map(Vec::as_slice).collect();
        Array2::from_shape_vec((rows.len(), length), rows.concat()).map(Self).map_err(|_| damaged())
    }

    fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    fn means(&self) -> Vec<f64> {
        self.0.columns().into_iter().map(|column| mean(column.iter().copied())).collect()
    }

    fn standard_deviations(&self) -> Vec<f64> {
        self.0.columns().into_iter().map(|column| variance(&column.to_vec()).sqrt()).collect()
    }
}

fn ranked_edges(
    names: &[String],
    by_fold: &ByFold,
    differences: &[f64],
    null_by_rank: &[f64],
    listed_count: usize,
) -> Vec<RankedEdge> {
    let ends: Vec<(usize, usize)> = edges::pairs(names.len()).collect();
    let scores = by_fold.means();
    let stability = stability::of_edges(&by_fold.0);
    let ranked = |(rank, edge): (usize, usize)| {
        let (from, to) = ends[edge];
        let difference = differences[edge];
        RankedEdge {
            from: names[from].clone(),
            to: names[to].clone(),
            score: scores[edge],
            direction: if difference > 0.0 { Direction::Stronger } else { Direction::Weaker },
            difference,
            stability: stability[edge],
            null_stability: Some(null_by_rank[rank]),
        }
    };
    largest_first(&scores).into_iter().take(listed_count).enumerate().map(ranked).collect()
}

fn ranked_regions(names: &[String], by_fold: &ByFold, null_by_rank: &[f64]) -> Vec<RankedRegion> {
    let scores = by_fold.means();
    let stability = stability::of_regions(&by_fold.0);
    let ranked = |(rank, region): (usize, usize)| RankedRegion {
        name: names[region].clone(),
        score: scores[region],
        stability: stability[region],
        null_stability: Some(null_by_rank[rank]),
    };
    largest_first(&scores).into_iter().enumerate().map(ranked).collect()
}

fn interactions(
    Couplings { networks, .. }: &Couplings,
    by_pair: &[TestedPair],
    classes: &[String],
    by_fold: &ByFold,
) -> Vec<Interaction> {
    let edge_scores = by_fold.means();
    let scored = |tested: &TestedPair| {
        let pair = &tested.pair;
        let (test, class) = tested.surest();
        Interaction {
            from: networks[pair.first].name.clone(),
            to: networks[pair.second].name.clone(),
            score: pair.edges.iter().map(|&edge| edge_scores[edge]).sum(),
            group: class.map(|class| classes[class].clone()),
            difference: test.difference,
            p_value: test.p_value,
            q_value: test.q_value,
        }
    };
    let mut interactions: Vec<Interaction> = by_pair.iter().map(scored).collect();
    interactions.sort_by(|a, b| b.score.total_cmp(&a.score));
    interactions
}

/// Those that any fold used. A fold that did not use a scale counts with a score of 0.
fn ranked_scales(pieces: &[&ExplanationPiece]) -> Option<Vec<RankedScale>> {
    let parts: Vec<_> = pieces.iter().filter_map(|piece| piece.scales.as_ref()).flatten().collect();
    let mut ranked = Vec::new();
    for scale in Scale::EVERY {
        let own = parts
            .iter()
            .filter(|part| part.scale == scale && part.score != 0.0)
            .map(|part| part.score);
        if let Some(total) = own.reduce(|total, score| total + score) {
            ranked.push(RankedScale { scale, score: total / pieces.len() as f64, share: 0.0 });
        }
    }
    let helping: f64 = ranked.iter().map(|own| own.score.max(0.0)).sum();
    for own in &mut ranked {
        own.share = own.score.max(0.0) / helping.max(f64::MIN_POSITIVE);
    }
    ranked.sort_by(|a, b| b.score.total_cmp(&a.score));
    (!ranked.is_empty()).then_some(ranked)
}

/// By the drop in the headline metric. That moves in steps, so the gap breaks its ties.
fn ablated_regions(
    names: &[String],
    pieces: &[&ExplanationPiece],
) -> Result<Option<Vec<AblatedRegion>>> {
    let by_fold = ByFold::new(pieces, names.len(), |piece| Some(&piece.ablation.as_ref()?.drop))?;
    if by_fold.is_empty() {
        return Ok(None);
    }
    let drops = by_fold.means();
    let spreads = by_fold.standard_deviations();
    let gaps =
        ByFold::new(pieces, names.len(), |piece| Some(&piece.ablation.as_ref()?.gap))?.means();
    let mut order = largest_first(&gaps);
    order.sort_by(|&a, &b| drops[b].total_cmp(&drops[a]));
    let ablated = |region: usize| AblatedRegion {
        name: names[region].clone(),
        drop: drops[region],
        spread: spreads[region],
        gap: gaps[region],
    };
    Ok(Some(order.into_iter().map(ablated).collect()))
}
