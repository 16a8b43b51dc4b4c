//! One fit of BrainBiC, from its ingredients to biclusters.

use ndarray::Array2;

use super::biclusters::{Biclusters, Input};
use super::locality::Locality;
use super::network::Autoencoder;
use super::options::BrainBicOptions;
use super::patterns::{
    Cutoff, Patterns, above, heavy_edges, membership_effects, strengths, thresholds,
};
use super::refine::{Solution, refine};
use super::training::{Encoder, Training};
use crate::base::{Key, Result, Run, bad_data};
use crate::cohort::Cohort;
use crate::cohort::folds::Kinship;
use crate::engine::Device;
use crate::stats::mean;

pub struct Problem<'a> {
    pub options: &'a BrainBicOptions,
    /// The people of `input`, in its order.
    pub cohort: &'a Cohort,
    pub input: &'a Input,
    pub locality: Option<&'a Locality>,
    /// Edges x biclusters: where training starts.
    pub loadings: &'a Array2<f64>,
    /// People x classes, with zeros for those whose label is withheld.
    pub labels: Option<Array2<f32>>,
}

/// The autoencoder's weights, and the biclusters that were derived from them.
pub struct Trained {
    pub biclusters: Biclusters,
    /// How many epochs were run, or with early stopping the number of the best one.
    pub epochs: usize,
    weights: Vec<f32>,
    class_count: Option<usize>,
}

impl Problem<'_> {
    pub fn solve(&self, key: Key, device: &Device, run: &Run) -> Result<Trained> {
        let Self { options, input, loadings, locality, .. } = *self;
        let (edge_count, bicluster_count) = loadings.dim();
        let class_count = self.labels.as_ref().map(Array2::ncols);
        let training = Training {
            network: Autoencoder { options, bicluster_count, edge_count, class_count, locality },
            scaled: &input.scaled,
            labels: self.labels.as_ref(),
            validation: Kinship::of(self.cohort)
                .sample_families(options.validation, key.of("validation")),
        };
        let (snapshot, encoder) = training.train(loadings, key, device, run)?;
        if !snapshot.weights.iter().all(|weight| weight.is_finite()) {
            return Err(bad_data!("Training diverged. Lower 'rate'."));
        }
        let solution = self.solution_from_encoder(encoder, run)?;
        let mut patterns = if options.refines() {
            refine(&input.scaled, solution, run)?
        } else {
            solution.patterns
        };
        patterns.move_thresholds_into_gaps(&patterns.strengths(&input.scaled, run)?);
        Ok(Trained {
            biclusters: Biclusters::new(input, patterns),
            epochs: snapshot.epochs,
            weights: snapshot.weights,
            class_count,
        })
    }

    /// A bicluster's people are those who activate its unit, and its edges those that feed it most.
    fn solution_from_encoder(
        &self,
        Encoder { projection, offset }: Encoder,
        run: &Run,
    ) -> Result<Solution> {
        let scaled = &self.input.scaled;
        let activations =
            strengths(&projection, &offset, scaled, run)?.mapv_into(|sum| sum.max(0.0));
        let thresholds =
            thresholds(activations.view(), Cutoff::share_or_otsu(self.options.subject_threshold));
        let members = above(activations.view(), &thresholds);
        let edges = heavy_edges(&projection, Cutoff::share_or_otsu(self.options.edge_threshold));
        // A bicluster's pattern is how its members differ from others on each edge.
        let pattern = membership_effects(scaled, &members, run)?;
        Ok(Solution {
            members,
            patterns: Patterns { projection, offset, thresholds, pattern, edges },
        })
    }
}

impl Trained {
    /// How much the autoencoder reproduces of these people's variance about the training mean.
    /// `options` must be those that it was trained with.
    pub fn explained_variance(
        &self,
        options: &BrainBicOptions,
        cohort: &Cohort,
        run: &Run,
    ) -> Result<f64> {
        let scaled = self.biclusters.scaled(cohort, run)?;
        let (bicluster_count, edge_count) = self.biclusters.patterns.edges.dim();
        let network = Autoencoder {
            options,
            bicluster_count,
            edge_count,
            class_count: self.class_count,
            // It enters only the loss of training.
            locality: None,
        };
        let error = network.mean_squared_error(&scaled, &self.weights)?;
        Ok(1.0 - error / mean(scaled.iter().map(|&value| f64::from(value * value))))
    }
}
