//! Explains a deep model: integrated gradients from the training mean, and its mean workings.

use ndarray::{Array1, Array2, ArrayD, Ix2};

use super::loaded::Loaded;
use super::weights::MemberWeights;
use crate::base::linalg::to_f32;
use crate::base::{Result, Run};
use crate::cohort::edges;
use crate::engine::Inference;
use crate::models::{Attribution, Workings};

pub const INTEGRATED_GRADIENTS: Attribution = Attribution {
    method: "integrated gradients from the training mean",
    citation: "Sundararajan M, Taly A, Yan Q (2017). Axiomatic attribution for deep networks. \
               ICML.",
};

/// The two Gauss-Legendre points, `(1 -+ 1/sqrt(3)) / 2`, on the way from the mean to each person.
/// The networks are nearly linear on it.
const PATH: [f32; 2] = [0.211_324_87, 0.788_675_1];

/// For each edge, the sum over people of their distance from the training mean times the mean
/// gradient of the separation on the way there. `slope` turns raw scores into final ones.
pub fn edge_scores(
    loaded: &Loaded,
    members: &[MemberWeights],
    contrast: &Array2<f64>,
    slope: f64,
    run: &Run,
) -> Result<Array1<f64>> {
    let tables = &loaded.tables;
    let plan = gradient_plan(loaded)?;
    let contrast = to_f32(contrast);
    let weight = slope / (PATH.len() * members.len()) as f64;
    let mut total = Array1::zeros(edges::count(tables.sizes(loaded.outputs).regions));
    for point in PATH {
        let blocks = tables.cut(Some(point));
        let mut views = tables.views_with(&blocks);
        views.push(contrast.view());
        let by_member = run.map_owned(members, |_, member| {
            let as_matrix = |block: ArrayD<f32>| block.into_dimensionality::<Ix2>();
            let gradients = plan.run(&views, None, &member.flat, member.control).into_iter();
            let gradients: Result<Vec<_>, _> = gradients.map(as_matrix).collect();
            Ok(tables.attribute(&gradients.expect("people x cells")))
        })?;
        for scores in &by_member {
            total.scaled_add(weight, scores);
        }
    }
    Ok(total)
}

/// The plan whose outputs are the separation's gradients, as people x cells for each block.
/// It reads the contrast from one more table after the network's own.
fn gradient_plan(loaded: &Loaded) -> Result<Inference> {
    let contrast_table = loaded.tables.views().len();
    Inference::new(loaded.tables.people(), |graph| {
        let forward = loaded.forward(graph);
        let separation =
            forward.scores.sum_of_products(graph.rows(contrast_table, &[loaded.outputs]), 1.0);
        for gradient in graph.gradient(separation, &forward.inputs) {
            let cells = gradient.shape().iter().product::<usize>() / graph.batch;
            graph.output(gradient.reshape(&[graph.batch, cells]));
        }
    })
}

/// Each person's workings, averaged over the members.
pub fn mean_workings(
    loaded: &Loaded,
    members: &[MemberWeights],
    run: &Run,
) -> Result<Workings<ArrayD<f32>>> {
    let each = run.map_owned(members, |_, member| Ok(loaded.details(member)?.workings))?;
    let total =
        each.into_iter().reduce(|total, next| total.zip(next).map(|(sum, more)| sum + more));
    Ok(total.unwrap_or_default().map(|sum| sum / members.len() as f32))
}
