//! What a file's name tells: whose scan it holds, and in which form.

use std::path::Path;

use crate::cohort::column::normalised;
use crate::cohort::{Content, Stated};
use crate::io::files::file_name;

/// Of files that can be data, in order of preference where one scan is saved in several ways.
pub const EXTENSIONS: &[&str] =
    &["mat", "npy", "npz", "nii", "1d", "tsv", "csv", "txt", "dat", "edge"];
/// C-PAC's time series are named `<ID>_rois_<atlas>`.
const CPAC_MARKER: &str = "_rois_";
const SERIES_WORDS: [&str; 3] = ["roisignals", "timeseries", "timecourse"];

/// One kind of DPABI's files, which are named `<prefix><ID>`.
pub struct DpabiKind {
    pub prefix: &'static str,
    pub content: Content,
    pub stated: Stated,
}

/// In order of preference. The Fisher prefix stands before the shorter one that it begins with.
pub const DPABI_KINDS: &[DpabiKind] = &[
    DpabiKind { prefix: "ROISignals_", content: Content::Series, stated: Stated::Nothing },
    DpabiKind {
        prefix: "ROICorrelation_FisherZ_",
        content: Content::Matrices,
        stated: Stated::Fisher,
    },
    DpabiKind {
        prefix: "ROICorrelation_",
        content: Content::Matrices,
        stated: Stated::Correlations,
    },
    DpabiKind { prefix: "NetworkMatrix_", content: Content::Matrices, stated: Stated::Nothing },
];

/// A file's name without what C-PAC and DPABI add to the ID.
pub fn id_in(stem: &str) -> String {
    let id = DPABI_KINDS.iter().find_map(|kind| stem.strip_prefix(kind.prefix)).unwrap_or(stem);
    id.split_once(CPAC_MARKER).map_or(id, |(id, _)| id).into()
}

pub fn content_by_name(path: &Path) -> Content {
    let name = file_name(path);
    let letters = normalised(&name);
    if name.contains(CPAC_MARKER) || SERIES_WORDS.iter().any(|word| letters.contains(word)) {
        Content::Series
    } else {
        Content::Unknown
    }
}

pub fn stated_by_name(path: &Path) -> Stated {
    let name = file_name(path).to_lowercase();
    if name.contains("fisher") {
        Stated::Fisher
    } else if name.contains("covariance") {
        Stated::Covariances
    } else if name.contains("correlation") || name.contains("pearson") {
        Stated::Correlations
    } else {
        Stated::Nothing
    }
}
