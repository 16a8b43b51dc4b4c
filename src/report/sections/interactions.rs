//! The pairs of networks whose coupling goes with the label.

use super::explanation::BARS_DRAWN;
use crate::report::charts::{self, Bar};
use crate::report::page::{Page, Table};
use crate::report::words::counted;
use crate::results::{Interaction, is_finding};

pub fn section(page: &mut Page, interactions: &[Interaction], are_derived: bool) {
    page.heading("Which networks differ in their coupling");
    page.paragraph(
        "A pair's coupling is the mean connectivity of its edges. It is tested on everyone, with \
         no model, and q is corrected over all pairs. The score is what the pair's edges add to \
         the model's separation.",
    );
    if are_derived {
        page.paragraph(
            "No atlas gave networks, so these come from everyone's mean connectivity. The result \
             lists their regions under 'derived_networks'.",
        );
    }
    let found: Vec<_> = interactions.iter().filter(|pair| is_finding(pair.q_value)).collect();
    if found.is_empty() {
        page.paragraph("No pair of networks passes the test. interactions.tsv lists them all.");
        return;
    }
    let shown = &found[..found.len().min(BARS_DRAWN)];
    let caption = format!(
        "The highest-scoring {} of {} with q of 0.05 or less; interactions.tsv lists all {}.",
        shown.len(),
        counted(found.len(), "pair"),
        interactions.len()
    );
    let names: Vec<String> = shown.iter().map(|pair| pair.name()).collect();
    let bars: Vec<_> =
        names.iter().zip(shown).map(|(name, pair)| Bar::new(name, pair.score)).collect();
    page.figure("networks", &caption, charts::bars(&bars, 0.0, "Score"));
    let table = Table::of(shown.iter().copied())
        .column("Networks", |pair| match &pair.group {
            Some(class) => format!("{}, in {class}", pair.name()),
            None => pair.name(),
        })
        .figures("Score", |pair| pair.score)
        .figures("Difference", |pair| pair.difference)
        .figures("q", |pair| pair.q_value);
    page.table("The same pairs, with their tests.", table);
}
