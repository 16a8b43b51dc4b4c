//! How far other runs find the reported biclusters again. A cell is one edge of one person, so a
//! bicluster's cells are all its edges of all its people.

use ndarray::{Array1, Array2, Axis};

use super::pieces::RunOutcome;
use crate::base::Result;
use crate::stats::cluster::best_pairing;
use crate::study::shards::damaged;

pub struct Agreement {
    /// The mean Jaccard index of each bicluster's cells with those of its match.
    pub stability: Vec<f64>,
    /// Biclusters x people in the order of IDs, and x edges: the share of runs in which each is a
    /// member of the match.
    pub subjects: Array2<f64>,
    pub edges: Array2<f64>,
}

/// One run's biclusters x people and x edges, of 0s and 1s.
struct Memberships {
    subjects: Array2<f64>,
    edges: Array2<f64>,
}

impl Memberships {
    fn of(outcome: &RunOutcome) -> Result<Self> {
        match (outcome.subjects.to_matrix(), outcome.edges.to_matrix()) {
            (Some(subjects), Some(edges)) if subjects.nrows() == edges.nrows() => {
                Ok(Self { subjects, edges })
            }
            _ => Err(damaged()),
        }
    }

    /// Each bicluster's number of cells: its people times its edges.
    fn cell_counts(&self) -> Array1<f64> {
        self.subjects.sum_axis(Axis(1)) * self.edges.sum_axis(Axis(1))
    }

    /// These biclusters x the other's: the cells in both, over the cells in either.
    fn jaccard(&self, other: &Self) -> Array2<f64> {
        let shared = self.subjects.dot(&other.subjects.t()) * self.edges.dot(&other.edges.t());
        let in_either = self.cell_counts().insert_axis(Axis(1)) + other.cell_counts() - &shared;
        shared / in_either.mapv(|cells| cells.max(1.0))
    }
}

impl Agreement {
    /// Each other run's biclusters are paired one to one with the reported ones.
    pub fn new(reported: &RunOutcome, others: &[&RunOutcome]) -> Result<Self> {
        let reported = Memberships::of(reported)?;
        let mut stability = Array1::zeros(reported.subjects.nrows());
        let mut subjects = Array2::zeros(reported.subjects.dim());
        let mut edges = Array2::zeros(reported.edges.dim());
        for other in others {
            let other = Memberships::of(other)?;
            if other.subjects.dim() != subjects.dim() || other.edges.dim() != edges.dim() {
                return Err(damaged());
            }
            let similarity = reported.jaccard(&other);
            let partners = best_pairing(similarity.view()).into_iter().flatten();
            for (bicluster, partner) in partners.enumerate() {
                stability[bicluster] += similarity[[bicluster, partner]];
                subjects.row_mut(bicluster).scaled_add(1.0, &other.subjects.row(partner));
                edges.row_mut(bicluster).scaled_add(1.0, &other.edges.row(partner));
            }
        }
        let run_count = others.len() as f64;
        Ok(Self {
            stability: (stability / run_count).to_vec(),
            subjects: subjects / run_count,
            edges: edges / run_count,
        })
    }
}
