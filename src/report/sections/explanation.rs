//! Which connections and regions carry a model's predictions.

use super::connections::{Connections, LINKS_DRAWN};
use super::{ROWS_SHOWN, interactions, workings};
use crate::report::brain::Brain;
use crate::report::charts::{self, Bar};
use crate::report::page::{Page, Table};
use crate::report::words::{Participants, metric_title};
use crate::results::{AblatedRegion, Explanation, RankedEdge, RankedRegion, RankedScale};
use crate::stats::metrics::Metric;

pub const BARS_DRAWN: usize = 12;

pub fn section(page: &mut Page, people: &Participants, explanation: &Explanation) {
    let brain = Brain::of(&people.header.regions);
    page.heading("Which connections carry it");
    if let Some(note) = &explanation.note {
        page.caution(note);
    }
    page.paragraph(
        "A score is an edge's part in the model's separation of held-out people. Stability is the \
         share of folds in which the edge is among the top 1%. Folds share most of their people, \
         so it means something only above what noise reaches at the same rank. The difference is \
         in Pearson's r. This is a ranking, not a test of each edge.",
    );
    top_edges(page, &brain, &people.whom(), &explanation.edges);
    top_regions(page, &explanation.regions);
    if let Some(scales) = &explanation.scales {
        scale_scores(page, scales);
    }
    if let Some(regions) = &explanation.ablation {
        ablation(page, regions, Metric::headline(people.header.width()));
    }
    if let Some(pairs) = &explanation.interactions {
        interactions::section(page, pairs, explanation.derived_networks.is_some());
    }
    workings::section(page, people, explanation);
}

fn top_edges(page: &mut Page, brain: &Brain, whom: &str, edges: &[RankedEdge]) {
    // An edge that works against the separation has a negative score, and is not drawn.
    let link = |edge: &RankedEdge| {
        brain.link(&edge.from, &edge.to, edge.score.max(0.0).copysign(edge.difference))
    };
    let links: Vec<_> = edges.iter().filter_map(link).collect();
    let caption = "The highest-ranked connections; width shows the score.";
    Connections {
        name: "top_edges",
        caption,
        links: &links,
        most_drawn: LINKS_DRAWN,
        whom: Some(whom),
    }
    .add_to(page, brain);

    let table = Table::of(edges.iter().take(ROWS_SHOWN))
        .column("From", |edge| &edge.from)
        .column("To", |edge| &edge.to)
        .figures("Score", |edge| edge.score)
        .column("Direction", |edge| edge.direction.word())
        .figures("Difference", |edge| edge.difference)
        .figures("Stability", |edge| edge.stability)
        .figures("On noise", |edge| edge.null_stability.unwrap_or(f64::NAN));
    page.table("The ten highest-ranked connections; edges.tsv has more.", table);
}

fn top_regions(page: &mut Page, regions: &[RankedRegion]) {
    let top = regions.iter().take(BARS_DRAWN);
    let bars: Vec<_> = top.map(|region| Bar::new(&region.name, region.score)).collect();
    let caption = "The regions with the highest total score.";
    page.figure("regions", caption, charts::bars(&bars, 0.0, "Score"));
}

fn scale_scores(page: &mut Page, scales: &[RankedScale]) {
    let bars: Vec<_> = scales.iter().map(|own| Bar::new(own.scale.subject(), own.score)).collect();
    let caption = "What the members at each scale add to the separation. A scale that earned no \
                   weight in any fold is not shown.";
    page.figure("scales", caption, charts::bars(&bars, 0.0, "Score"));
}

fn ablation(page: &mut Page, regions: &[AblatedRegion], metric: Metric) {
    let top = regions.iter().take(BARS_DRAWN);
    let bars: Vec<_> = top.map(|region| Bar::new(&region.name, region.drop)).collect();
    page.figure(
        "ablation",
        "The drop in held-out performance when a region's connections are set to the training \
         mean.",
        charts::bars(&bars, 0.0, &format!("Drop in {}", metric_title(metric))),
    );
}
