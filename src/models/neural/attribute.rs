//! Explains a deep model: integrated gradients from the training mean, and region ablation.

use ndarray::{Array1, Array2, Ix2};

use super::{Details, Loaded, Output, restore_members};
use crate::base::linalg::single;
use crate::base::{Result, Run, State};
use crate::cohort::edges;
use crate::engine::Inference;
use crate::models::Explained;

/// Gauss-Legendre points on the way from the mean to each person; the networks are nearly linear on it.
const PATH: [f32; 2] = [0.211_324_87, 0.788_675_1];
/// Taking out each region in turn costs a pass for each, so it uses only the first members.
const ABLATED_MEMBERS: usize = 2;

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
        let blocks = tables.cut(Some(Array1::from_elem(edges::count(regions), point).view()));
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
    if full && loaded.network.ablates() {
        let (scoring, members) =
            (loaded.scoring(people)?, &members[..members.len().min(ABLATED_MEMBERS)]);
        // The last is with every region, for comparison.
        explained.ablated = run.map(regions + 1, |region| {
            let kept: Array1<f32> = edges::pairs(regions)
                .map(|(from, to)| f32::from(from != region && to != region))
                .collect();
            Ok(output.apply(Loaded::scores(
                &scoring,
                &tables.views_with(&tables.cut(Some(kept.view()))),
                members,
                run,
            )?))
        })?;
    }
    Ok(explained)
}
