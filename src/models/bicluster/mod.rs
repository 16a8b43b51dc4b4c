//! BrainBiC: an autoencoder whose units are biclusters of people and edges.

mod locality;
mod network;
mod refine;
pub mod start;
#[cfg(test)]
mod tests;

use ndarray::{Array1, Array2, ArrayView2, Axis};

pub use locality::Locality;

use super::{PRESET, SEED, neural};
use crate::base::linalg::{double, product, reciprocal, rescale, single};
use crate::base::{Key, Opt, Options, Result, Run, State, Type, bad_data};
use crate::cohort::Cohort;
use crate::engine::Device;
use crate::features::{self, Features, Spec};
use crate::stats::cluster::otsu;

pub const NAME: &str = "bicluster";
pub const CITATION: &str =
    "BrainBiC: Semantic locality-aware biclustering for brain functional network connectivity.";
pub const MOST_BICLUSTERS: usize = 50;

const FEATURES: [Opt; 5] = {
    let mut options = features::options("pearson", "pearson");
    options[4].default = "true";
    options
};

pub const OPTIONS: &[&[Opt]] =
    &[&[PRESET, SEED], &FEATURES, &neural::schedule(["60", "60"], ["0.01", "0.01"]), OWN];

const OWN: &[Opt] = &[
    Opt::new(
        "biclusters",
        Type::Structure,
        "5",
        "How many biclusters, or several numbers such as 2-10 to compare",
    ),
    Opt::new(
        "supervision",
        Type::Real(0.0, 100.0),
        "0.01",
        "The weight of the classifier's loss; 0 removes it, and then no label shapes the fit",
    ),
    Opt::new(
        "label_share",
        Type::Real(0.05, 0.9),
        "0.3",
        "The share of people whose labels the classifier sees; groups are tested on the rest",
    ),
    Opt::new(
        "pretraining",
        Type::Real(0.0, 1.0),
        "0.4",
        "The share of epochs with reconstruction and classification alone",
    ),
    Opt::new(
        "mu",
        Type::Real(0.0, 1.0),
        "0.5",
        "After that, the weight of those two against the structural terms",
    ),
    Opt::new(
        "locality",
        Type::Real(0.0, 1000.0),
        "0.3",
        "The weight that gives similar edges similar weights; 0 removes it",
    ),
    Opt::new(
        "neighbours",
        Type::Structure,
        "15",
        "How many similar edges each edge is tied to, or all (up to 2,000 edges)",
    ),
    Opt::new(
        "distance",
        Type::Choice(&["euclidean", "emd"]),
        "euclidean",
        "How edges are compared across people",
    ),
    Opt::new(
        "graph",
        Type::Structure,
        "",
        "Your own locality graph, as rows of [edge, edge, similarity] with edges counted from 1",
    ),
    Opt::new(
        "gamma",
        Type::Real(0.0, 1000.0),
        "0.05",
        "The weight of the encoder's sparsity; 0 removes it",
    ),
    Opt::new("decoder_sparsity", Type::Flag, "false", "Make the decoder sparse too"),
    Opt::new(
        "delta",
        Type::Real(0.0, 1000.0),
        "0.01",
        "The weight of the terms that sharpen the assignments",
    ),
    Opt::new(
        "decoder_layers",
        Type::List(&Type::Int(1, 256)),
        "",
        "The widths of hidden layers in the decoder",
    ),
    Opt::new(
        "validation",
        Type::Real(0.0, 0.5),
        "0",
        "The share of people set aside to stop early on their reconstruction error",
    ),
    Opt::new("patience", Type::Int(1, 1000), "10", "Epochs without improvement before that stop"),
    Opt::new(
        "refine",
        Type::Flag,
        "true",
        "Afterwards refit edges from members and members from edges in turn, by least squares",
    )
    .reference("false"),
    Opt::new(
        "subject_threshold",
        Type::Real(0.0, 1.0),
        "",
        "A fixed threshold on activation as a share of the largest, in place of Otsu's; turns refinement off",
    ),
    Opt::new("edge_threshold", Type::Real(0.0, 1.0), "", "The same for an edge's absolute weight"),
];

/// People's edges, cleaned and z-scored.
pub struct Input {
    pub state: State,
    pub scaled: Array2<f32>,
}

fn scaled(Features { mut values, mean, spread, .. }: Features) -> Array2<f32> {
    rescale(&mut values, &mean, &reciprocal(&spread));
    values
}

impl Input {
    pub fn fit(options: &Options, cohort: &Cohort, run: &Run) -> Result<Self> {
        let features = Spec::single(options)?.fit(cohort, run)?;
        Ok(Self { state: features.state.clone(), scaled: scaled(features) })
    }
}

/// One fit's ingredients.
pub struct Problem<'a> {
    pub options: &'a Options,
    pub input: &'a Input,
    pub locality: Option<&'a Locality>,
    /// Edges x biclusters.
    pub loadings: &'a Array2<f64>,
    /// People x classes, with zeros for those whose label is withheld.
    pub labels: Option<Array2<f32>>,
    /// The rows that stop training early.
    pub validation: &'a [usize],
}

/// Fitted biclusters. A person's strength in each is linear in their z-scored edges.
#[derive(Clone)]
pub struct Biclusters {
    features: State,
    /// Biclusters x edges.
    projection: Array2<f32>,
    offset: Array1<f32>,
    thresholds: Array1<f32>,
    /// Biclusters x edges: how members differ from others, in standard deviations.
    pub pattern: Array2<f32>,
    /// Biclusters x edges, 0 or 1.
    pub edges: Array2<f32>,
}

/// The autoencoder's weights beside what was made of them.
pub struct Trained {
    pub biclusters: Biclusters,
    weights: Vec<f32>,
    classes: Option<usize>,
    pub epochs: usize,
}

/// For each row, the threshold between its members and the rest.
fn thresholds(strength: ArrayView2<f32>, fixed: Option<f64>) -> Array1<f32> {
    strength.map_axis(Axis(1), |row| match fixed {
        Some(share) => share as f32 * row.fold(0.0, |most, &value| value.max(most)),
        None => otsu(row.iter().map(|&value| value.into())).0 as f32,
    })
}

fn above(strength: ArrayView2<f32>, thresholds: &Array1<f32>) -> Array2<f32> {
    Array2::from_shape_fn(strength.dim(), |(row, at)| {
        f32::from(strength[[row, at]] > thresholds[row])
    })
}

/// Biclusters x people.
fn strength(
    projection: &Array2<f32>,
    offset: &Array1<f32>,
    x: &Array2<f32>,
    run: &Run,
) -> Result<Array2<f32>> {
    Ok((product(x.view(), projection.t(), run)? + offset).reversed_axes())
}

impl Problem<'_> {
    pub fn solve(&self, key: Key, device: &Device, run: &Run) -> Result<Trained> {
        let (x, options) = (&self.input.scaled, self.options);
        let (weights, encoder, epochs) = network::train(self, key, device, run)?;
        if !weights.iter().all(|weight| weight.is_finite()) {
            return Err(bad_data!("Training diverged. Lower 'rate'."));
        }
        let (projection, offset) = encoder;
        let strength = strength(&projection, &offset, x, run)?.mapv_into(|value| value.max(0.0));
        let (fixed, size) = (
            ["subject_threshold", "edge_threshold"].map(|name| options.number(name)),
            projection.mapv(f32::abs),
        );
        let (cuts, edges) = (
            thresholds(strength.view(), fixed[0]),
            above(size.view(), &thresholds(size.view(), fixed[1])),
        );
        let members = above(strength.view(), &cuts);
        let pattern = refine::contrasts(x, &members, run)?.0;
        let mut found = Biclusters {
            features: self.input.state.clone(),
            projection,
            offset,
            thresholds: cuts,
            pattern,
            edges,
        };
        if options.flag("refine") && fixed == [None, None] {
            found = refine::refine(x, members, found, run)?;
        }
        found.centre_thresholds(&found.strength_of(x, run)?);
        Ok(Trained {
            biclusters: found,
            weights,
            classes: self.labels.as_ref().map(Array2::ncols),
            epochs,
        })
    }
}

impl Trained {
    /// The share of these people's variance that the autoencoder reproduces.
    pub fn reconstruction(&self, options: &Options, cohort: &Cohort, run: &Run) -> Result<f64> {
        let x = scaled(Spec::single(options)?.apply(&self.biclusters.features, cohort, run)?);
        let error =
            network::Autoencoder::new(options, self.biclusters.edges.dim(), self.classes, None)
                .error(&x, None, &self.weights)?;
        Ok(1.0 - error / crate::stats::mean(x.iter().map(|&value| f64::from(value * value))))
    }
}

impl Biclusters {
    fn strength_of(&self, x: &Array2<f32>, run: &Run) -> Result<Array2<f32>> {
        strength(&self.projection, &self.offset, x, run)
    }

    /// Moves each threshold from the last non-member into the gap, so that rounding moves nobody.
    fn centre_thresholds(&mut self, strength: &Array2<f32>) {
        for (row, threshold) in strength.rows().into_iter().zip(&mut self.thresholds) {
            let next = row.iter().copied().filter(|value| value > threshold).reduce(f32::min);
            *threshold = (*threshold + next.unwrap_or(*threshold + 1.0)) / 2.0;
        }
    }

    /// Biclusters x people: how far above the threshold each person is. Members are above zero.
    pub fn margins(&self, options: &Options, cohort: &Cohort, run: &Run) -> Result<Array2<f64>> {
        let (rows, mut margins): (Vec<usize>, _) =
            ((0..cohort.size()).collect(), Array2::zeros((self.edges.nrows(), 0)));
        for rows in rows.chunks(128) {
            let x =
                scaled(Spec::single(options)?.apply(&self.features, &cohort.select(rows), run)?);
            let strength = self.strength_of(&x, run)?;
            margins
                .append(
                    Axis(1),
                    double(&(strength - self.thresholds.view().insert_axis(Axis(1)))).view(),
                )
                .expect("equal sizes");
        }
        Ok(margins)
    }

    /// People x edges, with sites and covariates removed as in the fit.
    pub fn connectivity(
        &self,
        options: &Options,
        cohort: &Cohort,
        run: &Run,
    ) -> Result<Array2<f32>> {
        Ok(Spec::single(options)?.apply(&self.features, cohort, run)?.values)
    }

    pub fn store(&self) -> State {
        let Self { features, projection, offset, thresholds, pattern, edges } = self.clone();
        let state =
            State::default().holding("features", &features).noting("biclusters", edges.nrows());
        state
            .with("projection", projection)
            .with("offset", offset)
            .with("thresholds", thresholds)
            .with("pattern", pattern)
            .with("edges", edges)
    }

    pub fn restore(state: &State, edges: usize) -> Result<Self> {
        let count = state.note::<usize>("biclusters")?.max(1);
        let (matrix, vector) =
            (|name| state.matrix(name, count, edges), |name| state.vector(name, count));
        let (projection, pattern, edges) =
            (matrix("projection")?, matrix("pattern")?, matrix("edges")?);
        Ok(Self {
            features: state.part("features"),
            projection,
            offset: vector("offset")?,
            thresholds: vector("thresholds")?,
            pattern,
            edges,
        })
    }
}

/// The least-squares map from data to the amounts of each row of `patterns`.
fn unmixing(patterns: &Array2<f64>) -> Result<Array2<f32>> {
    Ok(single(&crate::base::linalg::inverse(patterns.dot(&patterns.t()).view())?.dot(patterns)))
}
