//! What goes on inside a deep model: which subgraphs vote, and how subnetworks attend.

use ndarray::ArrayView4;

use super::explanation::BARS_DRAWN;
use crate::report::charts::{self, Bar};
use crate::report::page::{Page, Table};
use crate::report::words::{Participants, counted};
use crate::results::{EVERYONE, Explanation, KeptSubgraphs, MOST_PATHWAYS, Pathway, is_finding};

pub fn section(page: &mut Page, people: &Participants, explanation: &Explanation) {
    let networks: Vec<&str> = explanation.networks.iter().flatten().map(String::as_str).collect();
    if let Some(subgraphs) = &explanation.subgraphs {
        kept_subgraphs(page, subgraphs);
    }
    let Some(attention) = &explanation.workings.attention else { return };
    let Ok(attention) = attention.view().into_dimensionality() else { return };
    page.heading("Pathways between subnetworks");
    page.paragraph(
        "Attention mostly follows its prior, whatever the labels. So a pathway counts only if the \
         coupling differs at each of its steps, and its q is that of its least certain step.",
    );
    // Of two classes, both have the same tests.
    let is_shown = |group: &str| {
        people.header.classes.len() != 2 || people.header.positive.as_deref() == Some(group)
    };
    let passes =
        |pathway: &&Pathway| is_shown(&pathway.group) && pathway.q_value.is_some_and(is_finding);
    let found: Vec<_> = explanation.pathways.iter().flatten().filter(passes).collect();
    if found.is_empty() {
        page.paragraph(format!(
            "No pathway passes the test. pathways.tsv lists up to {MOST_PATHWAYS} for each group."
        ));
        return;
    }
    if explanation.uniform_attention == Some(true) {
        page.caution(
            "Attention is everywhere within 10% of uniform, so its product along the pathways \
             means nothing.",
        );
    }
    for (number, of_group) in found.chunk_by(|a, b| a.group == b.group).enumerate() {
        let name = if number == 0 { "pathways".into() } else { format!("pathways_{}", number + 1) };
        pathways(page, &name, of_group, &people.class_name(&of_group[0].group));
    }
    attention_maps(page, people, &networks, attention);
}

fn kept_subgraphs(page: &mut Page, subgraphs: &[KeptSubgraphs]) {
    page.heading("Subgraphs");
    let found = subgraphs.iter().filter(|own| is_finding(own.q_value));
    let bars: Vec<_> = found.map(|own| Bar::new(&own.network, own.kept)).collect();
    if bars.is_empty() {
        page.paragraph("No network's subgraphs pass the test. subgraphs.tsv lists them all.");
        return;
    }
    let caption = "How often a network's subgraphs are kept to vote, for each network whose own \
                   coupling differs with q of 0.05 or less.";
    page.figure("subgraphs", caption, charts::bars(&bars, 0.0, "Share kept"));
}

/// `attention` is classes x rounds x networks x networks.
fn attention_maps(
    page: &mut Page,
    people: &Participants,
    networks: &[&str],
    attention: ArrayView4<f64>,
) {
    let uniform = 1.0 / networks.len() as f64;
    let mut groups = people.class_names();
    if groups.is_empty() {
        groups.push(EVERYONE.into());
    }
    for ((number, group), rounds) in (1..).zip(groups).zip(attention.outer_iter()) {
        for (round, matrix) in (1..).zip(rounds.outer_iter()) {
            let caption = format!(
                "Mean attention of each row's network to each column's in round {round}, for \
                 {group}. White is uniform attention."
            );
            let chart = charts::heat_map(matrix, networks, uniform, "Attention");
            page.figure(&format!("attention_{number}_{round}"), &caption, chart);
        }
    }
}

fn pathways(page: &mut Page, name: &str, found: &[&Pathway], class_name: &str) {
    let shown = &found[..found.len().min(BARS_DRAWN)];
    let bars: Vec<_> = shown.iter().map(|pathway| Bar::new(&pathway.path, pathway.score)).collect();
    let caption = format!(
        "Attention in {class_name} along the surest {} of {} with q of 0.05 or less.",
        shown.len(),
        counted(found.len(), "pathway")
    );
    page.figure(name, &caption, charts::bars(&bars, 0.0, "Product of attention"));
    let table = Table::of(shown.iter().copied())
        .column("Pathway", |pathway| &pathway.path)
        .figures("Learned", |pathway| pathway.score)
        .figures("Prior", |pathway| pathway.prior.unwrap_or(f64::NAN))
        .figures("Difference", |pathway| pathway.difference.unwrap_or(f64::NAN))
        .figures("q", |pathway| pathway.q_value.unwrap_or(f64::NAN));
    page.table("The same pathways. The difference is that of the least certain step.", table);
}
