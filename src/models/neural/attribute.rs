//! Explains a deep model: integrated gradients from the training mean.

use ndarray::{Array1, Array2, Ix2};

use super::{Details, Loaded, Output, restore_members};
use crate::base::linalg::single;
use crate::base::{Result, Run, State};
use crate::cohort::edges;
use crate::engine::Inference;
use crate::models::Explained;

/// Gauss-Legendre points on the way from the mean to each person; the networks are nearly linear on it.
const PATH: [f32; 2] = [0.211_324_87, 0.788_675_1];

pub fn explain(
    loaded: &Loaded,
    state: &State,
    contrast: &Array2<f64>,
    full: bool,
    run: &Run,
) -> Result<Explained> {
    let (tables, people) = (&loaded.tables, loaded.tables.people());
    let (regions, last) = (tables.sizes(1).regions, tables.views().len());
    let slopes =
        Inference::new(people, |graph| {
            let forward = loaded.forward(graph);
            let separation = forward.scores.total(graph.rows(last, &[contrast.ncols()]), 1.0);
            for gradient in graph.gradient(separation, &forward.inputs) {
                graph.output(gradient.reshape(&[
                    graph.batch,
                    gradient.shape().iter().product::<usize>() / graph.batch,
                ]));
            }
        })?;
    let (members, output, contrast) = (
        restore_members(&slopes, state)?,
        Output::restore(state, contrast.ncols())?,
        single(contrast),
    );
    let mut explained =
        Explained { edges: Array1::zeros(edges::count(regions)), ..Explained::default() };
    let scale = output.blend.weights[0] * f64::from(output.centre_and_spread[1])
        / (PATH.len() * members.len()) as f64;
    for point in PATH {
        let blocks = tables.cut(Some(point));
        let views = [tables.views_with(&blocks), vec![contrast.view()]].concat();
        let shares = run.map(members.len(), |member| {
            let gradients =
                slopes.run(&views, None, &members[member].0, members[member].1).into_iter();
            Ok(tables.attribute(
                &gradients
                    .map(|block| block.into_dimensionality::<Ix2>().expect("people x cells"))
                    .collect::<Vec<_>>(),
            ))
        })?;
        shares.iter().for_each(|share| explained.edges.scaled_add(scale, share));
    }
    // Derived networks differ between folds, so what is indexed by them cannot be averaged.
    if full && !state.note::<bool>("derived")? {
        let wanted = |details: Details| -> Details {
            details
                .into_iter()
                .filter(|(name, _)| loaded.network.explained_by().contains(name))
                .collect()
        };
        let each = run.map(members.len(), |member| loaded.details(&members[member]).map(wanted))?;
        let sum = each.into_iter().reduce(|sum, next| {
            sum.into_iter().zip(next).map(|((name, a), (_, b))| (name, a + b)).collect()
        });
        explained.details = sum
            .into_iter()
            .flatten()
            .map(|(name, sum)| (name, sum / members.len() as f32))
            .collect();
    }
    if let Some(layer) = loaded.network.ablated_layer().filter(|_| full) {
        let scores = super::ablate::ablate(loaded, state, layer, run)?;
        explained.ablated = scores.into_iter().map(|scores| output.apply(scores)).collect();
    }
    Ok(explained)
}
