//! Each person's inputs: their edges in each channel, and then each region's uniqueness.

use std::sync::Arc;

use ndarray::{Array1, Array2, ArrayView1, Axis, concatenate, s};

use crate::base::Result;
use crate::base::linalg::{reciprocal, rescale};
use crate::base::state::check_shape;
use crate::cohort::edges;
use crate::features::{FeatureOptions, Features, Spec};
use crate::models::Explained;

/// The kinds of feature that the inputs hold, in their order.
pub fn specs(options: &FeatureOptions) -> Result<Vec<Spec>> {
    let mut specs = Spec::on_edges(options)?;
    specs.push(Spec::uniqueness(options.harmonise));
    Ok(specs)
}

/// For each input, the factor that gives the training people unit variance.
pub fn input_scale(train: &[Arc<Features>]) -> Array1<f32> {
    train.iter().flat_map(|features| reciprocal(&features.state.spread)).collect()
}

/// People x inputs. An input whose `scale` is 0 is hidden.
pub fn standardised(kinds: &[Arc<Features>], scale: &Array1<f32>) -> Result<Array2<f32>> {
    let means: Vec<_> = kinds.iter().map(|features| features.state.mean.view()).collect();
    let means = concatenate(Axis(0), &means).expect("vectors");
    check_shape("input_scale", scale, &[means.len()])?;
    let person_count = kinds[0].values.nrows();
    let mut values = Vec::with_capacity(person_count * means.len());
    for person in 0..person_count {
        for features in kinds {
            values.extend_from_slice(features.values.row(person).to_slice().expect("row-major"));
        }
    }
    let mut values = Array2::from_shape_vec((person_count, means.len()), values).expect("its size");
    rescale(&mut values, &means, scale);
    Ok(values)
}

/// Where each input lies.
#[derive(Clone, Copy)]
pub struct InputShape {
    pub region_count: usize,
    pub channel_count: usize,
}

impl InputShape {
    /// For the features that [`specs`] names.
    pub fn of(kinds: &[Arc<Features>]) -> Self {
        let (uniqueness, channels) = kinds.split_last().expect("uniqueness at least");
        Self { region_count: uniqueness.values.ncols(), channel_count: channels.len() }
    }

    pub fn edge_count(self) -> usize {
        edges::count(self.region_count)
    }

    /// The number of inputs that are edges, which come first.
    pub fn edge_inputs(self) -> usize {
        self.channel_count * self.edge_count()
    }

    pub fn input_count(self) -> usize {
        self.edge_inputs() + self.region_count
    }

    /// The inputs that hold one edge.
    pub fn of_edge(self, edge: usize) -> impl Iterator<Item = usize> {
        (edge..self.edge_inputs()).step_by(self.edge_count())
    }

    /// The inputs that join two regions; none for a region with itself.
    pub fn between(self, region: usize, other: usize) -> impl Iterator<Item = usize> {
        let edge = edges::index(self.region_count, region, other);
        edge.into_iter().flat_map(move |edge| self.of_edge(edge))
    }

    pub fn of_uniqueness(self, region: usize) -> usize {
        self.edge_inputs() + region
    }

    /// From each input's part in the separation to those of the edges and regions.
    pub fn explained(self, by_input: ArrayView1<f64>) -> Explained {
        let of_edge = |edge| self.of_edge(edge).map(|input| by_input[input]).sum();
        Explained {
            edges: Some((0..self.edge_count()).map(of_edge).collect()),
            regions: Some(by_input.slice(s![self.edge_inputs()..]).to_owned()),
            ..Explained::default()
        }
    }
}
