//! Subtypes: each person's strongest bicluster.

use ndarray::{ArrayView1, Axis};

use crate::results::{Members, MixtureTest, Profile, ScoreColumn, Stability, Subtypes};
use crate::stats::{largest_first, mean, pick, rows_where};

/// Biclusters that are known to be unstable make no subtype. With a `test`, there is also a verdict
/// on whether the subtypes are distinct. None if the arrays lack measures, or do not fit each
/// other.
pub fn subtypes(
    members: &Members,
    columns: &[ScoreColumn],
    stability: Option<&Stability>,
    test: Option<MixtureTest>,
) -> Option<Subtypes> {
    let strength = &members.strength;
    let connectivity = &members.measures.as_ref()?.connectivity;
    let columns_fit = columns.iter().all(|column| column.values.len() == strength.ncols());
    if strength.dim() != connectivity.dim() || !columns_fit {
        return None;
    }
    let counts = |bicluster: usize| stability.is_none_or(|judged| !judged.is_unstable(bicluster));
    let spreads = strength.std_axis(Axis(1), 0.0);
    let label = |margins: ArrayView1<f64>| {
        let mut strongest_first = largest_first(&(&margins / &spreads).to_vec()).into_iter();
        let home = strongest_first.find(|&bicluster| margins[bicluster] > 0.0 && counts(bicluster));
        home.map_or(0, |bicluster| bicluster + 1)
    };
    let labels: Vec<usize> = strength.columns().into_iter().map(label).collect();

    let mut profiles = Vec::new();
    for subtype in 0..=strength.nrows() {
        let rows = rows_where(&labels, |&label| label == subtype);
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
    let distinct = test.as_ref().map(|test| test.apart.positions().into_iter().any(counts));
    Some(Subtypes { test, distinct, labels, profiles })
}
