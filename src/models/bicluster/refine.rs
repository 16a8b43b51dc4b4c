//! Sharpens biclusters: edges are refitted from the members and members from the edges, in turn.
//! Each step sees only the other's members, so it is spared the noise of everything else.

use ndarray::{Array1, Array2, Axis};

use super::{Biclusters, above, thresholds, unmixing};
use crate::base::linalg::double;
use crate::base::{Result, Run};

const MOST_ROUNDS: usize = 20;

/// By least squares on all biclusters at once: what membership adds to each edge, and each
/// bicluster's share of the people.
pub fn contrasts(x: &Array2<f32>, members: &Array2<f32>) -> Result<(Array2<f32>, Array1<f32>)> {
    let shares = members.sum_axis(Axis(1)) / members.ncols() as f32;
    Ok((unmixing(&double(&(members - &shares.view().insert_axis(Axis(1)))))?.dot(x), shares))
}

pub fn refine(
    x: &Array2<f32>,
    mut members: Array2<f32>,
    mut found: Biclusters,
    run: &Run,
) -> Result<Biclusters> {
    for _ in 0..MOST_ROUNDS {
        run.check()?;
        (found.pattern, found.offset) = contrasts(x, &members)?;
        let size = found.pattern.mapv(f32::abs);
        found.edges = above(size.view(), &thresholds(size.view(), None));
        found.projection = unmixing(&double(&(&found.pattern * &found.edges)))?;
        let strength = found.strength_of(x);
        found.thresholds = thresholds(strength.view(), None);
        if std::mem::replace(&mut members, above(strength.view(), &found.thresholds)) == members {
            break;
        }
    }
    Ok(found)
}
