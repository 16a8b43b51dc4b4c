//! All biclusters at a glance: their picture, stability, quality and nuisances.

use crate::report::charts::{self, Bar};
use crate::report::page::{Page, Table};
use crate::results::{Biclustering, CountTried, NuisanceTie, Picture, Quality};

pub fn section(page: &mut Page, result: &Biclustering) {
    page.heading("The biclusters");
    if let Some(picture) = &result.analysis.picture {
        sorted_matrix(page, picture);
    }
    if let Some((agreement, verdict)) = result.judged_stability() {
        stability(page, agreement, verdict.null);
    }
    if let Some(counts) = &result.comparison {
        counts_tried(page, counts);
    }
    if let Some(figures) = &result.analysis.quality {
        quality(page, figures);
    }
    if let Some(ties) = &result.analysis.nuisances {
        nuisance_ties(page, ties);
    }
}

fn sorted_matrix(page: &mut Page, picture: &Picture) {
    page.figure(
        "matrix",
        "Z-scored connectivity, with people and edges sorted by their first bicluster and \
         averaged in bins. Edges are signed so that members are high. Sorting alone makes faint \
         blocks even in noise.",
        charts::reordered(picture.matrix.view(), &picture.people_bounds, &picture.edge_bounds),
    );
}

fn stability(page: &mut Page, agreement: &[f64], of_shuffled_edges: f64) {
    let bars: Vec<_> = (1..)
        .zip(agreement)
        .map(|(number, &jaccard)| Bar::new(&format!("Bicluster {number}"), jaccard))
        .collect();
    page.figure(
        "stability",
        "Agreement with fits on resampled people. The dashed line is the most that shuffled edges \
         reach.",
        charts::bars(&bars, of_shuffled_edges, "Jaccard index"),
    );
}

fn counts_tried(page: &mut Page, counts: &[CountTried]) {
    let table = Table::of(counts)
        .column("Biclusters", |tried| tried.biclusters)
        .figures("Stable", |tried| tried.stable)
        .figures("Stability", |tried| tried.stability)
        .figures("Null stability", |tried| tried.null_stability)
        .figures("Reconstruction", |tried| tried.reconstruction);
    page.table(
        "Numbers of biclusters compared. Reconstruction is the share of held-out variance \
         explained.",
        table,
    );
}

fn quality(page: &mut Page, quality: &Quality) {
    let methods = [
        ("BrainBiC", &quality.biclusters),
        ("Random blocks of the same size", &quality.random),
        ("k-means", &quality.k_means),
    ];
    let table = Table::of(&methods)
        .column("", |(name, _)| name)
        .figures("MSR", |(_, blocks)| blocks.mean_msr)
        .figures("APCC", |(_, blocks)| blocks.mean_apcc)
        .figures("AEI", |(_, blocks)| blocks.aei);
    page.table("Quality: lower MSR, and higher APCC and AEI, are better.", table);
}

fn nuisance_ties(page: &mut Page, ties: &[NuisanceTie]) {
    let table = Table::of(ties)
        .column("Bicluster", |tie| tie.bicluster)
        .column("Nuisance", |tie| &tie.column)
        .figures("Membership: r", |tie| tie.r)
        .figures("q (FDR)", |tie| tie.q_value)
        .figures("Unadjusted connectivity: r", |tie| tie.unadjusted_r);
    page.table("How far each bicluster follows each nuisance, by multiple correlations.", table);
}
