//! Sharpens biclusters: edges are refitted from the members and members from the edges, in turn.
//! Each step sees only the other's members, so it is spared the noise of everything else.

use ndarray::{Array1, Array2, Axis};

use super::start::Factors;
use super::{Biclusters, above, thresholds, unmixing};
use crate::base::linalg::{double, product, single};
use crate::base::{Result, Run};

const MOST_ROUNDS: usize = 20;
/// A bicluster is spare when it gains less than this share of the average.
const SPARE_SHARE: f32 = 0.3;
/// A bicluster lies inside another that holds this share of its people.
const NESTED: f32 = 0.9;

/// Biclusters with their members, as biclusters x people.
type Solution = (Array2<f32>, Biclusters);

/// By least squares on all biclusters at once: what membership adds to each edge, and each
/// bicluster's share of the people.
pub fn contrasts(
    x: &Array2<f32>,
    members: &Array2<f32>,
    run: &Run,
) -> Result<(Array2<f32>, Array1<f32>)> {
    let shares = members.sum_axis(Axis(1)) / members.ncols() as f32;
    let weights = unmixing(&double(&(members - &shares.view().insert_axis(Axis(1)))))?;
    Ok((product(weights.view(), x.view(), run)?, shares))
}

pub fn refine(
    x: &Array2<f32>,
    members: Array2<f32>,
    found: Biclusters,
    run: &Run,
) -> Result<Biclusters> {
    let (mut members, mut found) = fill_spare(x, alternate(x, members, found, run)?, run)?;
    // A group inside another spans the same model as the two side by side. Keep the form with fewer edges.
    let count = members.nrows();
    for (inner, outer) in (0..count * count).map(|pair| (pair / count, pair % count)) {
        let (size, shared) =
            (members.row(inner).sum(), members.row(inner).dot(&members.row(outer)));
        if size > 0.0 && shared >= NESTED * size && members.row(outer).sum() > size {
            let mut apart = members.clone();
            apart
                .row_mut(outer)
                .zip_mut_with(&members.row(inner), |kept, gone| *kept *= 1.0 - gone);
            let trial = alternate(x, apart, found.clone(), run)?;
            if trial.1.edges.sum() < found.edges.sum() {
                (members, found) = trial;
            }
        }
    }
    Ok(found)
}

/// Gives a bicluster that explains next to nothing another start.
fn fill_spare(x: &Array2<f32>, (kept, found): Solution, run: &Run) -> Result<Solution> {
    let mut members = kept.clone();
    let gains = gains(&members, &found);
    let spare = (0..gains.len()).min_by(|&a, &b| gains[a].total_cmp(&gains[b])).unwrap_or(0);
    if gains[spare] >= SPARE_SHARE * gains.sum() / gains.len() as f32 {
        return Ok((kept, found));
    }
    // The last of several groups that exclude each other is largely implied by the rest, so it is
    // a weak component. Among the people whom no bicluster holds, it is the strongest.
    members.row_mut(spare).fill(0.0);
    let free: Vec<usize> = (0..x.nrows()).filter(|&at| members.column(at).sum() == 0.0).collect();
    if free.len() < 4 {
        return Ok((kept, found));
    }
    let mut rows = x.select(Axis(0), &free);
    rows -= &(rows.sum_axis(Axis(0)) / free.len() as f32);
    let Ok(main) = Factors::principal(rows.view(), 1, run) else {
        return run.check().map(|()| (kept, found));
    };
    let score = x.dot(&single(&main.loadings.column(0)));
    let score = (&score * score.mapv(|value| value.powi(3)).sum().signum()).insert_axis(Axis(0));
    members.row_mut(spare).assign(&above(score.view(), &thresholds(score.view(), None)).row(0));
    let (members, trial) = alternate(x, members, found.clone(), run)?;
    Ok(if self::gains(&members, &trial).sum() > gains.sum() {
        (members, trial)
    } else {
        (kept, found)
    })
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
) -> Result<Solution> {
    for _ in 0..MOST_ROUNDS {
        run.check()?;
        (found.pattern, found.offset) = contrasts(x, &members, run)?;
        let size = found.pattern.mapv(f32::abs);
        found.edges = above(size.view(), &thresholds(size.view(), None));
        found.projection = unmixing(&double(&(&found.pattern * &found.edges)))?;
        let strength = found.strength_of(x, run)?;
        found.thresholds = thresholds(strength.view(), None);
        if std::mem::replace(&mut members, above(strength.view(), &found.thresholds)) == members {
            break;
        }
    }
    Ok((members, found))
}
