//! Trains the autoencoder in its two phases: without the structural terms, and then with them.
//!
//! The structural terms are those of the loss that make units into biclusters: sharp assignments,
//! sparsity and locality.

use ndarray::{Array1, Array2, Axis};

use super::network::{
    Autoencoder, DECODER_BIAS, DECODER_WEIGHT, ENCODER_BIAS, ENCODER_WEIGHT, NO_CONTROL, POSITION,
};
use super::patterns::unmixing;
use crate::base::linalg::to_f32;
use crate::base::{Key, Result, Run};
use crate::engine::{Device, Fit, Parameter, Session, Trainer};

/// The numbers of the phases.
const PRETRAINING: usize = 0;
const STRUCTURED: usize = 1;
const PHASE_COUNT: usize = 2;

pub struct Training<'a> {
    pub network: Autoencoder<'a>,
    /// People x z-scored edges.
    pub scaled: &'a Array2<f32>,
    pub labels: Option<&'a Array2<f32>>,
    /// The rows that are set aside to stop training early.
    pub validation: Vec<usize>,
}

/// The weights after so many epochs.
pub struct Snapshot {
    pub weights: Vec<f32>,
    pub epochs: usize,
}

/// The encoder before its ReLU, as `projection x + offset`.
pub struct Encoder {
    pub projection: Array2<f32>,
    pub offset: Array1<f32>,
}

impl Training<'_> {
    /// Trains from `loadings`, which are edges x biclusters.
    pub fn train(
        &self,
        loadings: &Array2<f64>,
        key: Key,
        device: &Device,
        run: &Run,
    ) -> Result<(Snapshot, Encoder)> {
        let schedule = &self.network.options.schedule;
        let people = self.scaled.nrows();
        let (validation_rows, rows): (Vec<u32>, Vec<u32>) =
            (0..people as u32).partition(|&row| self.validation.contains(&(row as usize)));
        let tables = [self.scaled.view()];
        let trainer = Trainer::new(
            &tables,
            (rows.len(), schedule.batch),
            schedule.optimiser(),
            PHASE_COUNT,
            |graph, phase| self.network.loss(graph, phase == STRUCTURED),
        )?;
        let weights = self.starting_weights(&trainer, loadings, key)?;
        let targets = self.labels.cloned().unwrap_or_else(|| Array2::zeros((people, 1)));
        let start = |_| Fit {
            key,
            rows: rows.clone(),
            targets: targets.clone(),
            weights: weights.clone(),
            own_tables: &[],
        };
        let fit_count = 1;
        let mut snapshots =
            trainer.train((device, run), fit_count, start, |mut session, _, run| {
                Ok(vec![self.run_epochs(&mut *session, &validation_rows, run)?])
            })?;
        let snapshot = snapshots.swap_remove(0);
        let encoder = self.encoder(trainer.parameters(), &snapshot.weights);
        Ok((snapshot, encoder))
    }

    /// Weights with which the encoder gives each person's factor scores, and a decoder with no
    /// hidden layer turns those back into edges.
    fn starting_weights(
        &self,
        trainer: &Trainer,
        loadings: &Array2<f64>,
        key: Key,
    ) -> Result<Vec<f32>> {
        let edge_count = self.network.edge_count;
        let mut weights = trainer.initial_weights(key);
        let mut set = |name: &str, values: Array2<f32>| {
            let range = parameter(trainer.parameters(), name).range.clone();
            for (weight, &value) in weights[range].iter_mut().zip(&values) {
                *weight = value;
            }
        };
        set(ENCODER_WEIGHT, unmixing(&loadings.t().to_owned())? * (edge_count as f32).sqrt());
        set(DECODER_BIAS, Array2::zeros((1, edge_count)));
        if self.network.options.hidden_widths().is_empty() {
            set(DECODER_WEIGHT, to_f32(&loadings.t()));
        }
        Ok(weights)
    }

    /// The last weights, or with validation rows the best of the second phase.
    fn run_epochs(
        &self,
        session: &mut dyn Session,
        validation_rows: &[u32],
        run: &Run,
    ) -> Result<Snapshot> {
        let options = self.network.options;
        let all_epochs = options.epochs;
        let pretraining_epochs = (options.pretraining * all_epochs as f64).round() as usize;
        let mut best: Option<(f64, Snapshot)> = None;
        for done in 0..all_epochs {
            let _progress = run.part(1.0 / (all_epochs - done) as f64);
            let phase = if done < pretraining_epochs { PRETRAINING } else { STRUCTURED };
            session.epoch(phase, &[NO_CONTROL])?;
            if phase == PRETRAINING || validation_rows.is_empty() {
                continue;
            }
            let latest = Snapshot { weights: session.weights()?.swap_remove(0), epochs: done + 1 };
            let error =
                self.network.error_on_rows(self.scaled, validation_rows, &latest.weights)?;
            match &best {
                Some((least_error, earlier)) if error >= *least_error => {
                    if latest.epochs - earlier.epochs >= options.patience {
                        break;
                    }
                }
                _ => best = Some((error, latest)),
            }
        }
        match best {
            Some((_, snapshot)) => Ok(snapshot),
            None => Ok(Snapshot { weights: session.weights()?.swap_remove(0), epochs: all_epochs }),
        }
    }

    /// Folds the encoder's scale and the position vector, a learned shift of each edge, into one
    /// projection and offset.
    fn encoder(&self, parameters: &[Parameter], weights: &[f32]) -> Encoder {
        let Autoencoder { bicluster_count, edge_count, .. } = self.network;
        let values =
            |name| Array1::from(weights[parameter(parameters, name).range.clone()].to_vec());
        let matrix = values(ENCODER_WEIGHT).into_shape_with_order((bicluster_count, edge_count));
        let projection = matrix.expect("its size") / (edge_count as f32).sqrt();
        let of_position = projection.dot(&values(POSITION).insert_axis(Axis(1)));
        Encoder { offset: of_position.remove_axis(Axis(1)) + values(ENCODER_BIAS), projection }
    }
}

fn parameter<'a>(parameters: &'a [Parameter], name: &str) -> &'a Parameter {
    parameters.iter().find(|parameter| parameter.name == name).expect("the graph declares it")
}
