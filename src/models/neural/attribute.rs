//! Explains a deep model: which edges drive its predictions, and what happens inside it.
//!
//! A network gives each person a score for each output: a logit for each class, or one predicted
//! value. The *contrast* weighs those scores, and their weighted sum is the *separation*: the gap
//! in log odds between the classes, or the change in prediction for one standard deviation of the
//! truth. Integrated gradients share it out among the edges.
//!
//! A network reads a person's edges as *blocks*: parts of their connectivity matrix, whose entries
//! are *cells*. One edge may fill several cells. The *members* are the networks of an ensemble.

use ndarray::{Array1, Array2, ArrayD};

use super::loaded::Loaded;
use super::weights::MemberWeights;
use crate::base::{Result, Run};
use crate::models::{Attribution, Workings};

pub const INTEGRATED_GRADIENTS: Attribution = Attribution {
    method: "integrated gradients from the training mean",
    citation: "Sundararajan M, Taly A, Yan Q (2017). Axiomatic attribution for deep networks. \
               ICML.",
};

/// Where the gradient is taken, as shares of the way from the training mean to each person: the two
/// Gauss-Legendre points, `(1 -+ 1/sqrt(3)) / 2`. The networks are nearly linear on that way.
pub const PATH_SHARES: [f32; 2] = [0.211_324_87, 0.788_675_1];

/// Each edge's part in the separation: summed over people, the edge's distance from the training
/// mean times the separation's gradient, which is averaged over the path and the members.
///
/// `contrast` is people x outputs, and `calibration_slope` turns raw scores into final ones.
pub fn edge_scores(
    loaded: &Loaded,
    members: &[MemberWeights],
    contrast: &Array2<f64>,
    calibration_slope: f64,
    run: &Run,
) -> Result<Array1<f64>> {
    let tables = &loaded.tables;
    let plan = loaded.wiring().gradient_plan()?;
    let weight = calibration_slope / (PATH_SHARES.len() * members.len()) as f64;
    let mut total = Array1::zeros(tables.edge_count());
    for share in PATH_SHARES {
        let blocks = tables.blocks_part_way_from_mean(share);
        let views = tables.layout.tables(&blocks);
        let by_member = run.map_owned(members, |_, member| {
            Ok(tables.distance_times_gradient(&member.gradients(&plan, &views, contrast)?))
        })?;
        for by_edge in &by_member {
            total.scaled_add(weight, by_edge);
        }
    }
    Ok(total)
}

/// Each person's *workings*, averaged over the members. Those are the arrays from inside a network
/// that an explanation shows, such as its attention.
pub fn mean_workings(
    loaded: &Loaded,
    members: &[MemberWeights],
    run: &Run,
) -> Result<Workings<ArrayD<f32>>> {
    let tables = loaded.tables.views();
    let evenly = 1.0;
    let of_member = |_, member| Ok((loaded.wiring().details(&tables, member)?.workings, evenly));
    Ok(Workings::mean(run.map_owned(members, of_member)?))
}
