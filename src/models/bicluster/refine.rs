//! Sharpens biclusters: edges are refitted from the members and members from the edges, in turn.
//! Each step sees only the other's members, so it is spared the noise of everything else.
//!
//! `scaled` is people x z-scored edges throughout. A bicluster's *members* are its people, its
//! *pattern* is how they differ from others on each edge, a person's *strength* is how much of the
//! pattern they show, and its *gain* is the sum of squares that it explains beyond chance.

use ndarray::{Array1, Array2, Axis};

use super::patterns::{
    Cutoff, Patterns, above, heavy_edges, member_shares, membership_effects, strengths, thresholds,
    unmixing,
};
use super::start::Factors;
use crate::base::linalg::{to_f32, to_f64};
use crate::base::{Result, Run};
use crate::stats::positions_where;

const MOST_ROUNDS: usize = 20;
/// A bicluster is spare when it gains less than this share of the average.
const SPARE_SHARE: f32 = 0.3;
/// A spare one is started again only if so many people are in no other.
const FEWEST_UNPLACED: usize = 4;
/// A bicluster lies inside another that holds this share of its people.
const NESTED_SHARE: f32 = 0.9;

/// Biclusters with their members among the training people.
#[derive(Clone)]
pub struct Solution {
    /// Biclusters x people, 0 or 1.
    pub members: Array2<f32>,
    pub patterns: Patterns,
}

pub fn refine(scaled: &Array2<f32>, start: Solution, run: &Run) -> Result<Patterns> {
    let settled = alternate(scaled, start.members, run)?;
    let restarted = restart_spare(scaled, &settled, run)?;
    Ok(separate_nested(scaled, restarted.unwrap_or(settled), run)?.patterns)
}

/// From members to patterns and back, until the members stay the same.
fn alternate(scaled: &Array2<f32>, members: Array2<f32>, run: &Run) -> Result<Solution> {
    let mut earlier = members;
    let mut solution = refit(scaled, &earlier, run)?;
    for _ in 1..MOST_ROUNDS {
        if solution.members == earlier {
            break;
        }
        earlier = solution.members;
        solution = refit(scaled, &earlier, run)?;
    }
    Ok(solution)
}

/// The patterns that these members show, and the members that those patterns then have.
fn refit(scaled: &Array2<f32>, members: &Array2<f32>, run: &Run) -> Result<Solution> {
    run.check()?;
    let pattern = membership_effects(scaled, members, run)?;
    let edges = heavy_edges(&pattern, Cutoff::Otsu);
    let projection = unmixing(&to_f64(&(&pattern * &edges)))?;
    // The patterns are those of centred membership. With its mean added back, a member's strength
    // is about 1, and anyone else's about 0.
    let offset = member_shares(members);
    let strengths = strengths(&projection, &offset, scaled, run)?;
    let thresholds = thresholds(strengths.view(), Cutoff::Otsu);
    Ok(Solution {
        members: above(strengths.view(), &thresholds),
        patterns: Patterns { projection, offset, thresholds, pattern, edges },
    })
}

/// A better solution, if one bicluster explains next to nothing and does better from another start.
///
/// The last of several groups that exclude each other is largely implied by the rest, so it is a
/// weak component. Among the people whom no bicluster holds, it is the strongest.
fn restart_spare(scaled: &Array2<f32>, solution: &Solution, run: &Run) -> Result<Option<Solution>> {
    let gains = solution.gains();
    let spare = (0..gains.len()).min_by(|&a, &b| gains[a].total_cmp(&gains[b])).unwrap_or(0);
    if gains[spare] >= SPARE_SHARE * gains.sum() / gains.len() as f32 {
        return Ok(None);
    }
    let mut members = solution.members.clone();
    members.row_mut(spare).fill(0.0);
    let unplaced = positions_where(members.columns(), |memberships| memberships.sum() == 0.0);
    if unplaced.len() < FEWEST_UNPLACED {
        return Ok(None);
    }
    let mut unplaced_edges = scaled.select(Axis(0), &unplaced);
    unplaced_edges -= &(unplaced_edges.sum_axis(Axis(0)) / unplaced.len() as f32);
    let Ok(component) = Factors::principal(unplaced_edges.view(), 1, run) else {
        // Either the call was cancelled, or these people do not vary.
        run.check()?;
        return Ok(None);
    };
    let scores = scaled.dot(&to_f32(&component.loadings.column(0)));
    // Members are the minority, so their side is the one with the longer tail.
    let skew_sign = scores.mapv(|score| score.powi(3)).sum().signum();
    let scores = (scores * skew_sign).insert_axis(Axis(0));
    let new_members = above(scores.view(), &thresholds(scores.view(), Cutoff::Otsu));
    members.row_mut(spare).assign(&new_members.row(0));
    let trial = alternate(scaled, members, run)?;
    Ok((trial.gains().sum() > gains.sum()).then_some(trial))
}

/// A group inside another spans the same model as the two side by side. Of the two forms, this
/// keeps the one with fewer edges.
fn separate_nested(scaled: &Array2<f32>, mut solution: Solution, run: &Run) -> Result<Solution> {
    let count = solution.members.nrows();
    for (inner, outer) in ndarray::indices((count, count)) {
        let inner_members = solution.members.row(inner);
        let outer_members = solution.members.row(outer);
        let size = inner_members.sum();
        let shared = inner_members.dot(&outer_members);
        if size > 0.0 && shared >= NESTED_SHARE * size && outer_members.sum() > size {
            let mut side_by_side = solution.members.clone();
            let only_in_outer = &outer_members * (1.0 - &inner_members);
            side_by_side.row_mut(outer).assign(&only_in_outer);
            let trial = alternate(scaled, side_by_side, run)?;
            if trial.patterns.edges.sum() < solution.patterns.edges.sum() {
                solution = trial;
            }
        }
    }
    Ok(solution)
}

impl Solution {
    /// For each bicluster, the sum of squares that it explains beyond chance. An edge's is
    /// `shift^2 * members * (1 - members / people)`, and the best of many edges reaches about
    /// `2 ln(edges)` by chance.
    fn gains(&self) -> Array1<f32> {
        let Patterns { pattern, edges, .. } = &self.patterns;
        let people = self.members.ncols() as f32;
        let chance = 2.0 * (edges.ncols() as f32).ln();
        Array1::from_shape_fn(self.members.nrows(), |bicluster| {
            let size = self.members.row(bicluster).sum();
            let shifts = &pattern.row(bicluster) * &edges.row(bicluster);
            let gain =
                |shift: f32| (shift * shift * size * (1.0 - size / people) - chance).max(0.0);
            shifts.mapv(gain).sum()
        })
    }
}
