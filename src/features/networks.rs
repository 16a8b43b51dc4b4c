//! A grouping of regions for data whose atlas has none.

use ndarray::{Array1, Axis, s};

use crate::base::linalg::{eigen, moments, to_f64};
use crate::base::state::damaged;
use crate::base::{Key, Result};
use crate::cohort::atlas::MOST_NETWORKS;
use crate::cohort::{Cohort, Network, edges};
use crate::stats::{cluster::k_means, positions_where};

/// As many as the `nine` grouping has.
const MOST_DERIVED: usize = 9;
/// A small atlas gets fewer networks, so that they average this many regions or more.
const REGIONS_PER_NETWORK: usize = 6;
/// Guards the division for a region that no leading eigenvector touches.
const LEAST_LENGTH: f64 = 1e-12;

/// Each edge's mean over the people who have it.
pub fn mean_edges(train: &Cohort) -> Array1<f32> {
    let rows = train.scans.iter().map(|scan| ndarray::aview1(&scan.data.edges));
    moments(rows, train.edge_count()).mean
}

/// Fails unless networks from a file are sets of these regions.
pub fn check_stored(networks: &[Network], region_count: usize) -> Result<()> {
    let is_valid = |network: &Network| {
        (1..=region_count).contains(&network.regions.len())
            && network.regions.iter().all(|&region| region < region_count)
    };
    if (1..=MOST_NETWORKS).contains(&networks.len()) && networks.iter().all(is_valid) {
        Ok(())
    } else {
        Err(damaged("networks"))
    }
}

/// Spectral clustering of the training people's mean connectivity: k-means on the regions'
/// entries in the leading eigenvectors, scaled to unit length.
pub fn derive(train: &Cohort) -> Result<Vec<Network>> {
    let region_count = train.regions();
    let count = (region_count / REGIONS_PER_NETWORK).clamp(2, MOST_DERIVED);
    let matrix = edges::to_matrix(region_count, &to_f64(&mean_edges(train)).to_vec(), 0.0);
    let (_, vectors) = eigen(matrix.view())?;
    let mut points = vectors.slice(s![.., region_count - count..]).to_owned();
    let lengths = points.map_axis(Axis(1), |row| row.dot(&row).sqrt().max(LEAST_LENGTH));
    points /= &lengths.insert_axis(Axis(1));
    let clusters = k_means(points.view(), count, Key(0));
    let mut groups: Vec<_> = (0..count)
        .map(|group| positions_where(&clusters, |&cluster| cluster == group))
        .filter(|regions| !regions.is_empty())
        .collect();
    // Networks are numbered by their first region, since the numbers of k-means mean nothing.
    groups.sort();
    Ok((1..)
        .zip(groups)
        .map(|(number, regions)| Network { name: format!("derived{number}"), regions })
        .collect())
}
