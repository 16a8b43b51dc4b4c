//! Where groups differ: by edge, by pair of networks and by connected set of edges.

use super::ROWS_SHOWN;
use super::connections::{Connections, LINKS_DRAWN, NetworkMap};
use crate::cohort::edges;
use crate::report::brain::{Brain, Link};
use crate::report::page::{Page, Table};
use crate::report::words::{Participants, counted, figure, numbered};
use crate::results::{Comparison, Component, Difference, Glm, SIGNIFICANCE, TermTest, TestFamily};

/// A component is a finding as a whole, so far more of it is drawn than of single edges.
const COMPONENT_LINKS_DRAWN: usize = 400;
const COMPONENTS_DRAWN: usize = 4;

/// What the parts of one test's section share.
struct Section<'a> {
    test: &'a TermTest,
    /// Its row of `tests.tsv`, from 1.
    number: usize,
    brain: &'a Brain<'a>,
    /// None for an F, which has no direction.
    whom: Option<String>,
}

pub fn sections(page: &mut Page, people: &Participants, result: &Comparison) {
    let brain = Brain::of(&people.header.regions);
    let mut number = 0;
    for term in result.terms() {
        let makes_claims = term.design.as_ref().is_none_or(|design| design.inseparable.is_empty());
        for test in term.with_pairs() {
            number += 1;
            let whom = test.edges.t.is_some().then(|| people.tested_for(test).whom());
            let section = Section { test, number, brain: &brain, whom };
            page.heading(&section.title());
            if !makes_claims {
                page.caution(
                    "What is tested cannot be told from a confound, and these figures may be its.",
                );
            }
            if test.glm.as_ref().is_some_and(|glm| glm.test_freedom == 0) {
                page.paragraph("These groups cannot be told from what is adjusted for.");
                continue;
            }
            section.single_edges(page, makes_claims);
            section.components(page, people.header.regions.names.len());
            section.networks(page);
        }
    }
}

impl Section<'_> {
    fn title(&self) -> String {
        match &self.test.glm {
            Some(Glm { contrast: Some(contrast), .. }) => format!("Differences: {contrast}"),
            Some(Glm { test, .. }) => format!("Differences: {test}"),
            None => "Differences".into(),
        }
    }

    fn single_edges(&self, page: &mut Page, makes_claims: bool) {
        let edges = &self.test.edges;
        let statistic = edges.statistic_name();
        let significant =
            edges.family.top.iter().filter(|edge| makes_claims && edge.q_value <= SIGNIFICANCE);
        let link = |edge: &Difference| self.brain.link(&edge.from, &edge.to, edge.statistic());
        let connections = Connections {
            name: &numbered("differences", self.number),
            caption: &format!(
                "The strongest differences among those with q \u{2264} 0.05; width shows \
                 {statistic}."
            ),
            links: &significant.filter_map(link).collect::<Vec<_>>(),
            most_drawn: LINKS_DRAWN,
            whom: self.whom.as_deref(),
        };
        connections.add_to(page, self.brain);
        let size = if edges.t.is_some() {
            "For two groups the effect size is Cohen's d"
        } else {
            "The effect size is Cohen's f"
        };
        let file = numbered("edges", self.number);
        page.table(
            &format!("The ten edges with the largest {statistic}; {file}.tsv has all. {size}."),
            self.largest_differences(&edges.family),
        );
    }

    fn components(&self, page: &mut Page, region_count: usize) {
        let (Some(all), Some(threshold)) = (&self.test.components, self.test.threshold) else {
            return;
        };
        let statistic = self.test.edges.statistic_name();
        let ends: Vec<(usize, usize)> = edges::pairs(region_count).collect();
        for (number, component) in (1..=COMPONENTS_DRAWN).zip(self.test.claimed_components()) {
            let link = |&edge: &usize| {
                let &(from, to) = ends.get(edge)?;
                Some(Link { from, to, weight: *self.test.edges.statistics().get(edge)? })
            };
            let mut links: Vec<Link> = component.edge_index.iter().filter_map(link).collect();
            links.sort_by(|a, b| b.weight.abs().total_cmp(&a.weight.abs()));
            let drawn = match links.len() {
                0..=COMPONENT_LINKS_DRAWN => String::new(),
                _ => format!(", of which the strongest {COMPONENT_LINKS_DRAWN} are drawn"),
            };
            let connections = Connections {
                name: &format!("{}_component_{number}", numbered("differences", self.number)),
                caption: &format!(
                    "Component {number} (p = {}): {}{drawn}; width shows {statistic}.",
                    figure(component.p_fwe),
                    counted(component.size, "edge")
                ),
                links: &links,
                most_drawn: COMPONENT_LINKS_DRAWN,
                whom: self.whom.as_deref(),
            };
            connections.add_to(page, self.brain);
        }
        let table = Table::of(all.iter().take(ROWS_SHOWN))
            .column("Edges", |component| component.size)
            .column("Regions", |component| component.regions.len())
            .column("Direction", |component| self.direction(component))
            .figures("p (FWE)", |component| component.p_fwe);
        let caption = format!(
            "The largest connected sets of edges beyond {statistic} = {threshold:.1}. A p-value is \
             of the set, and of no single edge in it."
        );
        page.table(&caption, table);
    }

    fn direction(&self, component: &Component) -> String {
        let word = component.direction.word();
        self.whom.as_ref().map_or(word.into(), |whom| format!("{word} {whom}"))
    }

    fn networks(&self, page: &mut Page) {
        let statistic = self.test.edges.statistic_name();
        let map = NetworkMap {
            name: &numbered("networks", self.number),
            caption: &format!("The mean {statistic} of the edges between each pair of networks."),
            edge_values: self.test.edges.statistics(),
            unit: statistic,
        };
        map.add_to(page, self.brain);
        if let Some(networks) = &self.test.networks {
            let caption = format!(
                "The ten pairs of networks with the largest {statistic}, from each person's mean \
                 over their edges."
            );
            page.table(&caption, self.largest_differences(&networks.family));
        }
    }

    fn largest_differences<'f>(&self, family: &'f TestFamily) -> Table<'f, Difference> {
        let mut table = Table::of(family.top.iter().take(ROWS_SHOWN))
            .column("From", |test| &test.from)
            .column("To", |test| &test.to);
        if self.test.edges.t.is_some() {
            table = table.figures("Difference", |test| test.difference.unwrap_or(f64::NAN));
        }
        table
            .figures("Effect size", |test| test.effect_size)
            .figures(self.test.edges.statistic_name(), Difference::statistic)
            .figures("p", |test| test.p_value)
            .figures("q (FDR)", |test| test.q_value)
            .figures("p (FWE)", |test| test.p_fwe)
    }
}
