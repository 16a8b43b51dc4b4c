//! A grouping of regions for data whose atlas has none.

use ndarray::{Array1, Axis, s};

use crate::base::linalg::{double, eigen};
use crate::base::{Key, Result};
use crate::cohort::{Cohort, Network, edges};
use crate::stats::{cluster::k_means, rows_where};

/// Each edge's mean over the people who have it.
pub fn mean_edges(train: &Cohort) -> Array1<f32> {
    let rows = train.scans.iter().map(|scan| ndarray::aview1(&scan.data.edges));
    crate::base::linalg::moments(rows, train.edge_count()).0
}

/// Spectral clustering of the training people's mean connectivity, into at most nine networks.
pub fn derive(train: &Cohort) -> Result<Vec<Network>> {
    let regions = train.regions();
    let count = (regions / 6).clamp(2, 9);
    let matrix = edges::to_matrix(regions, &double(&mean_edges(train)).to_vec(), 0.0);
    let mut points = eigen(matrix.view())?.1.slice(s![.., regions - count..]).to_owned();
    points /= &points.map_axis(Axis(1), |row| row.dot(&row).sqrt().max(1e-12)).insert_axis(Axis(1));
    let clusters = k_means(points.view(), count, Key(0));
    let mut groups: Vec<_> = (0..count)
        .map(|group| rows_where(&clusters, |&own| own == group))
        .filter(|rows| !rows.is_empty())
        .collect();
    groups.sort();
    Ok((1..)
        .zip(groups)
        .map(|(number, regions)| Network { name: format!("derived{number}"), regions })
        .collect())
}
