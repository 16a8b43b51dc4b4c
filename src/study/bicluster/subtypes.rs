//! Subtypes: each person's strongest bicluster, numbered from 1, or 0 for someone in none.
//!
//! A person's strength, or margin, is how far they lie above a bicluster's threshold. Biclusters
//! are compared on it in units of its standard deviation.

use ndarray::{ArrayView1, Axis};

use super::traits::{Trait, describe};
use crate::base::Result;
use crate::results::{Members, MixtureTest, Profile, ScoreColumn, Subtypes};
use crate::stats::{largest_first, mean, pick, positions_where};
use crate::study::shards::damaged;

/// The `unstable` biclusters, numbered from 1, make no subtype. Whether subtypes are distinct is
/// left open. It fails if the arrays lack measures, or do not fit each other.
pub fn subtypes(
    members: &Members,
    columns: &[ScoreColumn],
    traits: &[Trait],
    unstable: &[usize],
    test: Option<MixtureTest>,
) -> Result<Subtypes> {
    let strength = &members.strength;
    let connectivity = &members.measures.as_ref().ok_or_else(damaged)?.connectivity;
    let columns_fit = columns.iter().all(|column| column.values.len() == strength.ncols());
    let traits_fit = traits.iter().all(|own| own.is_sound(strength.ncols()));
    if strength.dim() != connectivity.dim() || !columns_fit || !traits_fit {
        return Err(damaged());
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
    let described = (!traits.is_empty()).then(|| describe(traits, &labels)).transpose()?;
    let (traits, trait_tests) = described.unzip();
    Ok(Subtypes { test, distinct: None, labels, profiles, traits, trait_tests })
}
