//! What a file's name tells: whose scan it holds, and in which form.

use std::path::Path;

use crate::cohort::Content;
use crate::cohort::column::normalised;
use crate::io::files::file_name;

/// C-PAC's time series are named `<ID>_rois_<atlas>`.
const CPAC_MARKER: &str = "_rois_";
const SERIES_WORDS: [&str; 3] = ["roisignals", "timeseries", "timecourse"];

/// One kind of DPABI's files, which are named `<prefix><ID>`.
pub struct DpabiKind {
    pub prefix: &'static str,
    pub content: Content,
    /// Whether the files hold Fisher's z.
    pub fisher: bool,
}

/// In order of preference. The Fisher prefix stands before the shorter one that it begins with.
pub const DPABI_KINDS: &[DpabiKind] = &[
    DpabiKind { prefix: "ROISignals_", content: Content::Series, fisher: false },
    DpabiKind { prefix: "ROICorrelation_FisherZ_", content: Content::Matrices, fisher: true },
    DpabiKind { prefix: "ROICorrelation_", content: Content::Matrices, fisher: false },
    DpabiKind { prefix: "NetworkMatrix_", content: Content::Matrices, fisher: false },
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

pub fn is_fisher_by_name(path: &Path) -> bool {
    file_name(path).to_lowercase().contains("fisher")
}
