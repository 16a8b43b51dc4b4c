//! What an ensemble's members are trained on, and what each of them leaves.

use ndarray::Array2;

use super::network::Wiring;
use super::weights::{MemberWeights, as_matrix};
use crate::base::linalg::to_f64;
use crate::base::{Key, Result, Run};
use crate::engine::{Case, Device, Inference, Table};
use crate::models::FitNotes;

/// One set of labels, for which every member is trained.
pub struct Job<'a> {
    /// Each training person's class number or value.
    pub values: &'a [f64],
    pub key: Key,
    /// Whether the weights are wanted, and not only the scores.
    pub keep: bool,
    pub own_blocks: OwnBlocks<'a>,
}

/// A job's blocks, if its labels shaped them.
#[derive(Default)]
pub struct OwnBlocks<'a> {
    pub to_learn: &'a [Array2<f32>],
    /// To score the training people with, and the test people.
    pub training: &'a [Array2<f32>],
    pub test: &'a [Array2<f32>],
}

/// One member, trained on one job.
pub struct TrainedMember {
    pub test_scores: Array2<f64>,
    /// For all training people, if the member left some out.
    pub training_scores: Array2<f64>,
    /// Only if the model is to be kept.
    pub weights: Option<MemberWeights>,
    pub notes: FitNotes,
}

/// Gives some people their scores.
pub struct Scorer<'a> {
    plan: Inference,
    /// Those that no label shaped.
    tables: Vec<Table<'a>>,
}

impl<'a> Scorer<'a> {
    pub fn new(wiring: Wiring, tables: Vec<Table<'a>>) -> Result<Self> {
        Ok(Self { plan: wiring.scoring_plan()?, tables })
    }

    /// People x outputs, for each member with the own blocks that go with it.
    pub fn scores<'b>(
        &self,
        members: impl Iterator<Item = (&'b MemberWeights, &'b [Array2<f32>])>,
        device: &Device,
        run: &Run,
    ) -> Result<Vec<Array2<f64>>> {
        let mut cases = Vec::new();
        for (&MemberWeights { ref flat, control }, own_tables) in members {
            cases.push(Case { weights: flat, control, own_tables });
        }
        let outputs = self.plan.run_each((device, run), &self.tables, &cases)?;
        Ok(outputs.into_iter().map(|output| to_f64(&as_matrix(output))).collect())
    }
}
