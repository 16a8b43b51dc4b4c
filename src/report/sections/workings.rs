//! What goes on inside a deep model: which subgraphs vote, and how subnetworks attend.

use ndarray::{ArrayView4, Axis};

use super::explanation::BARS_DRAWN;
use crate::base::tree::Numbers;
use crate::report::charts::{self, Bar};
use crate::report::page::Page;
use crate::report::words::Participants;
use crate::results::{EVERYONE, Explanation};

pub fn section(page: &mut Page, people: &Participants, explanation: &Explanation) {
    let networks: Vec<&str> = explanation.networks.iter().flatten().map(String::as_str).collect();
    if let Some(shares) = &explanation.workings.kept_networks {
        kept_subgraphs(page, &networks, shares);
    }
    let Some(attention) = &explanation.workings.attention else { return };
    let Ok(attention) = attention.view().into_dimensionality() else { return };
    page.heading("How subnetworks attend to each other");
    if explanation.uniform_attention == Some(true) {
        page.caution(
            "Attention is everywhere within 10% of uniform, so the order of the pathways means \
             nothing.",
        );
    }
    attention_maps(page, people, &networks, attention);
    let rounds = attention.len_of(Axis(1));
    let uniform_score = (networks.len() as f64).powi(-(rounds as i32));
    strongest_pathways(page, people, explanation, uniform_score);
}

/// `shares` is classes x networks.
fn kept_subgraphs(page: &mut Page, networks: &[&str], shares: &Numbers) {
    let means = shares.mean_axis(Axis(0)).unwrap_or_default();
    let bars: Vec<_> =
        networks.iter().zip(means).map(|(name, mean)| Bar::new(name, mean)).collect();
    let caption = "How often each network's subgraphs are kept to vote.";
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

/// Those of the positive class, or for a continuous target everyone's.
fn strongest_pathways(
    page: &mut Page,
    people: &Participants,
    explanation: &Explanation,
    uniform: f64,
) {
    let group = people.header.positive.as_deref().unwrap_or(EVERYONE);
    let pathways = explanation.pathways.iter().flatten().filter(|pathway| pathway.group == group);
    let top = pathways.take(BARS_DRAWN);
    let bars: Vec<_> = top.map(|pathway| Bar::new(&pathway.path, pathway.score)).collect();
    let caption = format!(
        "The strongest pathways for {}. The dashed line is what uniform attention gives.",
        people.class_name(group)
    );
    page.figure("pathways", &caption, charts::bars(&bars, uniform, "Product of attention"));
}
