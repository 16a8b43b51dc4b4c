//! A section for each bicluster: its connections, its hubs, and the edges in which groups differ.

use ndarray::ArrayView1;

use super::Group;
use crate::base::tree::Matrix;
use crate::cohort::edges;
use crate::report::brain::{Brain, Link};
use crate::report::page::{Page, Table};
use crate::report::sections::connections::{Connections, LINKS_DRAWN, NetworkMap};
use crate::results::{Biclustering, EdgeTest, Hub, HubRole, SIGNIFICANCE};
use crate::stats::largest_first;

const DIFFERING_EDGES_SHOWN: usize = 8;

/// `patterns` is biclusters x edges.
pub(super) fn sections(
    page: &mut Page,
    groups: &[Group],
    patterns: &Matrix,
    result: &Biclustering,
) {
    let brain = Brain::of(&result.header.regions);
    let region_count = result.header.regions.names.len();
    let analysis = &result.analysis;
    let biclusters = analysis.biclusters.edges.outer_iter().zip(patterns.outer_iter());
    for (position, (membership, pattern)) in biclusters.enumerate() {
        let number = position + 1;
        let name = format!("bicluster_{number}");
        let links = strongest_first(membership, pattern, region_count);
        page.heading(&format!("Bicluster {number}"));
        if result.known_unstable().contains(&number) {
            page.caution(
                "This bicluster is not stable, so it is not drawn, and should not be interpreted.",
            );
            page.attach(brain.brainnet_files(&name, &links));
            continue;
        }
        figures(page, &brain, &name, &links, &pattern.to_vec());
        hubs(page, groups, analysis.hubs.as_deref().unwrap_or_default(), number);
        if let Some(tests) = &analysis.groups {
            differing_edges(page, &tests.edges, number);
        }
    }
}

/// The member edges, each weighted by the pattern.
fn strongest_first(
    membership: ArrayView1<f64>,
    pattern: ArrayView1<f64>,
    region_count: usize,
) -> Vec<Link> {
    let weights = membership.iter().zip(pattern).map(|(is_member, value)| is_member * value);
    let links: Vec<Link> = edges::pairs(region_count)
        .zip(weights)
        .map(|((from, to), weight)| Link { from, to, weight })
        .collect();
    let sizes: Vec<f64> = links.iter().map(|link| link.weight.abs()).collect();
    let ranked = largest_first(&sizes).into_iter().map(|edge| links[edge]);
    ranked.take_while(|link| link.weight != 0.0).collect()
}

fn figures(page: &mut Page, brain: &Brain, name: &str, links: &[Link], pattern: &[f64]) {
    let caption = "The connections in which members differ most from other people.";
    Connections { name, caption, links, most_drawn: LINKS_DRAWN, whom: Some("in members") }
        .add_to(page, brain);
    let map = NetworkMap {
        name: &format!("{name}_networks"),
        caption: "How members differ, averaged over the edges between each pair of networks.",
        edge_values: pattern,
        unit: "Standard deviations",
    };
    map.add_to(page, brain);
}

fn hubs(page: &mut Page, groups: &[Group], hubs: &[Hub], bicluster: usize) {
    let regions = |group: &Group, role: HubRole| {
        let names: Vec<&str> = hubs
            .iter()
            .filter(|hub| hub.bicluster == bicluster && hub.group == group.name && hub.role == role)
            .map(|hub| hub.region.as_str())
            .collect();
        names.join(", ")
    };
    let table = Table::of(groups)
        .column("Group", |group| group.name)
        .column("Central", |group| regions(group, HubRole::Central))
        .column("Peripheral", |group| regions(group, HubRole::Peripheral));
    page.table(
        "Hubs: the regions whose edges in the bicluster are strongest and weakest among its \
         members.",
        table,
    );
}

fn differing_edges(page: &mut Page, tests: &[EdgeTest], bicluster: usize) {
    let significant = tests
        .iter()
        .filter(|edge| edge.bicluster == bicluster && edge.test.q_value <= SIGNIFICANCE);
    let table = Table::of(significant.take(DIFFERING_EDGES_SHOWN))
        .column("From", |edge| &edge.from)
        .column("To", |edge| &edge.to)
        .figures("Mean positive", |edge| edge.test.mean_positive)
        .figures("Mean other", |edge| edge.test.mean_other)
        .figures("t", |edge| edge.test.t)
        .figures("q (FDR)", |edge| edge.test.q_value);
    page.table(
        "Edges that differ between the groups among members; edge_tests.tsv has all.",
        table,
    );
}
