//! Subtypes: each person's strongest bicluster, numbered from 1, or 0 for someone in none.
//!
//! A person's strength, or margin, is how far they lie above a bicluster's threshold. Biclusters
//! are compared on it in units of its standard deviation.

use ndarray::{ArrayView1, Axis};

use crate::results::{Members, MixtureTest, Profile, ScoreColumn, Subtypes};
use crate::stats::{largest_first, mean, pick, positions_where};

/// The `unstable` biclusters, numbered from 1, make no subtype. Whether subtypes are distinct is
/// left open. None if the arrays lack measures, or do not fit each other.
pub fn subtypes(
    members: &Members,
    columns: &[ScoreColumn],
    unstable: &[usize],
    test: Option<MixtureTest>,
) -> Option<Subtypes> {
    let strength = &members.strength;
    let connectivity = &members.measures.as_ref()?.connectivity;
    let columns_fit = columns.iter().all(|column| column.values.len() == strength.ncols());
    if strength.dim() != connectivity.dim() || !columns_fit {
        return None;
    }
    let is_eligible = |bicluster: usize| !unstable.contains(&(bicluster + 1));
    let spreads = strength.std_axis(Axis(1), 0.0);
    let subtype_of = |margins: ArrayView1<f64>| {
        let mut strongest_first = largest_first(&(&margins / &spreads).to_vec()).into_iter();
        let strongest =
            strongest_first.find(|&bicluster| margins[bicluster] > 0.0 && is_eligible(bicluster));
        strongest.map_or(0, |bicluster| bicluster + 1)
    };
    let labels: Vec<usize> = strength.columns().into_iter().map(subtype_of).collect();

    let mut profiles = Vec::new();
    for subtype in 0..=strength.nrows() {
        let rows = positions_where(&labels, |&label| label == subtype);
        // A subtype with nobody in it has no mean.
        if let Some(means) = connectivity.select(Axis(1), &rows).mean_axis(Axis(1)) {
            profiles.push(Profile {
                subtype,
                count: rows.len(),
                connectivity: means.to_vec(),
                means: columns.iter().map(|column| mean(pick(&column.values, &rows))).collect(),
            });
        }
    }
    Some(Subtypes { test, distinct: None, labels, profiles })
}
