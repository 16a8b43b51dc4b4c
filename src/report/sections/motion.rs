//! How far connectivity goes with head motion.

use crate::base::list;
use crate::cohort::edges;
use crate::report::charts;
use crate::report::page::{Page, Table};
use crate::results::{QcFc, Regions};

/// More would only make the page large.
const MOST_POINTS: usize = 2000;

pub fn section(page: &mut Page, regions: &Regions, check: &QcFc) {
    page.heading("Head motion");
    let percentage = |share: f64| format!("{:.1}%", 100.0 * share);
    let table = Table::of([check])
        .figures("Median |r|", |check| check.median)
        .figures("By chance", |check| check.median_by_chance)
        .column("p \u{2264} 0.05", |check| percentage(check.share_uncorrected))
        .column("q \u{2264} 0.05", |check| percentage(check.share_fdr))
        .figures("Distance dependence", |check| check.distance_dependence.unwrap_or(f64::NAN));
    let caption = format!(
        "QC-FC: each edge's correlation with {} over {} scans, adjusted for: {}.",
        check.column,
        check.tested,
        list(&check.adjusted_for)
    );
    page.table(&caption, table);

    let lengths = edges::lengths(&regions.centres);
    let every = lengths.len().div_ceil(MOST_POINTS).max(1);
    let points = lengths.into_iter().zip(&check.r).step_by(every).map(|(length, &r)| [length, r]);
    let points: Vec<_> = points.collect();
    if !points.is_empty() {
        let caption = format!(
            "QC-FC against length, for {} of {} edges. Motion tends to strengthen short edges, \
             which gives a falling line.",
            points.len(),
            check.r.len()
        );
        let chart = charts::scatter(&[("Edges", points)], ["Distance, mm", "QC-FC, r"]);
        page.figure("qc_fc", &caption, chart);
    }
}
