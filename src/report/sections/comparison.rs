//! Where groups differ, edge by edge and by pair of networks.

use super::ROWS_SHOWN;
use super::connections::{Connections, NetworkMap};
use crate::report::brain::Brain;
use crate::report::page::{Page, Table};
use crate::report::words::Participants;
use crate::results::{Comparison, Difference, SIGNIFICANCE, TestFamily};

pub fn section(
    page: &mut Page,
    people: &Participants,
    Comparison { edges, networks, design, .. }: &Comparison,
) {
    let brain = Brain::of(&people.header.regions);
    page.heading("Differences");
    let makes_claims = design.as_ref().is_none_or(|design| design.inseparable.is_empty());
    if !makes_claims {
        page.caution("The label cannot be told from a confound, and these figures may be its.");
    }

    let significant =
        edges.family.top.iter().filter(|edge| makes_claims && edge.q_value <= SIGNIFICANCE);
    let links: Vec<_> =
        significant.filter_map(|edge| brain.link(&edge.from, &edge.to, edge.t)).collect();
    let connections = Connections {
        name: "differences",
        caption: "The strongest differences among those with q \u{2264} 0.05; width shows t.",
        links: &links,
        whom: &people.whom(),
    };
    connections.add_to(page, &brain);
    page.table(
        "The ten edges with the largest t; edges.tsv has all. For two groups the effect size is \
         Cohen's d.",
        largest_differences(&edges.family),
    );

    let map = NetworkMap {
        name: "networks",
        caption: "The mean t of the edges between each pair of networks.",
        edge_values: &edges.t,
        unit: "t",
    };
    map.add_to(page, &brain);
    if let Some(networks) = networks {
        page.table(
            "The ten pairs of networks with the largest t, from each person's mean over their \
             edges.",
            largest_differences(&networks.family),
        );
    }
}

fn largest_differences(family: &TestFamily) -> Table<'_, Difference> {
    Table::of(family.top.iter().take(ROWS_SHOWN))
        .column("From", |test| &test.from)
        .column("To", |test| &test.to)
        .figures("Difference", |test| test.difference)
        .figures("Effect size", |test| test.effect_size)
        .figures("t", |test| test.t)
        .figures("p", |test| test.p_value)
        .figures("q (FDR)", |test| test.q_value)
        .figures("p (FWE)", |test| test.p_fwe)
}
