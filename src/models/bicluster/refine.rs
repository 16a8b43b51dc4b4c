//! Sharpens biclusters: edges are refitted from the members and members from the edges, in turn.
//! Each step sees only the other's members, so it is spared the noise of everything else.

use ndarray::{Array1, Array2, Axis};

use super::{Biclusters, above, otsu, thresholds, unmixing};
use crate::base::linalg::double;
use crate::base::{Result, Run};

const MOST_ROUNDS: usize = 20;
/// A bicluster is spare when it gains less than this share of the average.
const SPARE_SHARE: f32 = 0.1;

/// By least squares on all biclusters at once: what membership adds to each edge, and each
/// bicluster's share of the people.
pub fn contrasts(x: &Array2<f32>, members: &Array2<f32>) -> Result<(Array2<f32>, Array1<f32>)> {
    let shares = members.sum_axis(Axis(1)) / members.ncols() as f32;
    Ok((unmixing(&double(&(members - &shares.view().insert_axis(Axis(1)))))?.dot(x), shares))
}

pub fn refine(
    x: &Array2<f32>,
    members: Array2<f32>,
    found: Biclusters,
    run: &Run,
) -> Result<Biclusters> {
    let (members, found) = alternate(x, members, found, run)?;
    let gains = gains(&members, &found);
    let spare = (0..gains.len()).min_by(|&a, &b| gains[a].total_cmp(&gains[b])).unwrap_or(0);
    let (mut total, strength) = (gains.sum(), found.strength_of(x));
    if gains[spare] >= SPARE_SHARE * total / gains.len() as f32 {
        return Ok(found);
    }
    // Groups that exclude each other can end as one contrast, which leaves a bicluster with
    // nothing to explain. Offer it the people at the far end of each other bicluster.
    let mut best = found.clone();
    for other in (0..gains.len()).filter(|&other| other != spare) {
        let row = strength.row(other);
        let outside = row.iter().filter(|&&value| value <= found.thresholds[other]);
        let cut = otsu(outside.map(|&value| value.into())).0 as f32;
        let mut offered = members.clone();
        offered.row_mut(spare).assign(&row.mapv(|value| f32::from(value <= cut)));
        let (offered, trial) = alternate(x, offered, found.clone(), run)?;
        let gain = self::gains(&offered, &trial).sum();
        if gain > total {
            (total, best) = (gain, trial);
        }
    }
    Ok(best)
}

/// For each bicluster, the variance that it explains beyond what chance gives the best of the edges.
fn gains(members: &Array2<f32>, found: &Biclusters) -> Array1<f32> {
    let (people, chance) = (members.ncols() as f32, 2.0 * (found.edges.ncols() as f32).ln());
    Array1::from_shape_fn(members.nrows(), |row| {
        let size = members.row(row).sum();
        let own = &found.pattern.row(row) * &found.edges.row(row);
        own.mapv(|shift| (shift * shift * size * (1.0 - size / people) - chance).max(0.0)).sum()
    })
}

fn alternate(
    x: &Array2<f32>,
    mut members: Array2<f32>,
    mut found: Biclusters,
    run: &Run,
) -> Result<(Array2<f32>, Biclusters)> {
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
    Ok((members, found))
}
