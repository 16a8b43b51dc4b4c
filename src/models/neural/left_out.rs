//! What an ensemble's members say of the training people whom they left out.

use ndarray::{Array2, Axis};

use crate::models::fit::InnerFold;
use crate::models::relative_logits;
use crate::stats::mean;

/// Beyond this, a calibration slope that is mostly chance would be magnified.
const MOST_GAIN: f64 = 3.0;
/// Keeps the gain defined when everyone has the same score.
const LEAST_VARIANCE: f64 = 1e-300;

/// One member's scores for all training people, and the rows that it did not train on.
struct MemberScores<'a> {
    scores: &'a Array2<f64>,
    left_out: &'a [usize],
}

pub struct LeftOut {
    /// Each person's mean score from the members that left them out.
    pub scores: Array2<f64>,
    /// The factor by which the whole ensemble deserves a steeper calibration than those scores.
    pub gain: f64,
}

/// Averages each person's scores from the members that left them out, and finds the gain. The
/// members have scored all training people, and took the folds in turn.
///
/// A member's score is the person's signal plus noise of its own. A left-out score is a mean of
/// few members, so it keeps more of that noise than the ensemble of all `M` does, and a slope
/// fitted on it is too flat, as in any regression on a noisy variable. So
///
/// `gain = 1 / (1 - noise * (mean(1 / members that left the person out) - 1 / M) / total)`,
///
/// where `total` is the variance of the left-out scores, and `noise` the variance between the
/// members that did train on a person.
pub fn pool_left_out<'a>(
    by_member: impl IntoIterator<Item = &'a Array2<f64>>,
    folds: &'a [InnerFold],
) -> LeftOut {
    let in_turn = by_member.into_iter().zip(folds.iter().cycle());
    let members: &Vec<_> =
        &in_turn.map(|(scores, fold)| MemberScores { scores, left_out: &fold.left_out }).collect();
    let (people, width) = members[0].scores.dim();
    let mut sums = Array2::<f64>::zeros((people, width));
    let mut times_left_out = Array2::<f64>::zeros((people, 1));
    for member in members {
        for &row in member.left_out {
            sums.row_mut(row).scaled_add(1.0, &member.scores.row(row));
            times_left_out[[row, 0]] += 1.0;
        }
    }
    let scores = sums / &times_left_out;

    let noise = variance_between_members(members, &times_left_out);
    let total = centred(&scores).pow2().sum() / people as f64;
    let noise_averaged_away =
        mean(times_left_out.iter().map(|count| count.recip())) - 1.0 / members.len() as f64;
    let remaining_share = 1.0 - noise * noise_averaged_away / total.max(LEAST_VARIANCE);
    LeftOut { scores, gain: 1.0 / remaining_share.clamp(1.0 / MOST_GAIN, 1.0) }
}

/// How the members that trained on a person disagree about them, pooled over people.
fn variance_between_members(members: &[MemberScores], times_left_out: &Array2<f64>) -> f64 {
    let (people, width) = members[0].scores.dim();
    let mut sums = Array2::<f64>::zeros((people, width));
    let mut squares = Array2::<f64>::zeros((people, width));
    for member in members {
        let mut trained = centred(member.scores);
        for &row in member.left_out {
            trained.row_mut(row).fill(0.0);
        }
        sums += &trained;
        squares += &trained.pow2();
    }
    let times_trained = members.len() as f64 - times_left_out;
    let squares_between_members = (squares - sums.pow2() / &times_trained).sum();
    let degrees_of_freedom = (times_trained.sum() - people as f64).max(1.0);
    squares_between_members / degrees_of_freedom
}

/// Subtracts each column's mean and then, if there are classes, each person's mean over them. Only
/// differences count: between people, and between a person's logits.
fn centred(scores: &Array2<f64>) -> Array2<f64> {
    relative_logits(scores - &(scores.sum_axis(Axis(0)) / scores.nrows() as f64))
}
