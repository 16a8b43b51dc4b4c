//! What a whole job needs, so that one too large is refused at its start and with its size.

use crate::base::Options;
use crate::cohort::Cohort;

/// An upper estimate of the bytes for fitting on one split, beyond the cohort itself. `held_out` is the
/// share of people that is predicted; `full` adds their explanation and the linear baseline.
pub fn for_split(cohort: &Cohort, options: &Options, deep: bool, held_out: f64, full: bool) -> f64 {
    let (people, edges) = (cohort.size() as f64, cohort.edge_count() as f64);
    // A stack has no measures of its own; its usual members have three between them.
    let measures =
        if options.has("connectivity") { options.items("connectivity").len() } else { 3 };
    // Counted in copies of everyone's edges. A deep model's input holds each edge twice.
    let copies = match (deep, full) {
        (false, _) => 3.0,
        (true, false) => 3.5,
        (true, true) => 4.5 + 10.0 * held_out,
    };
    let training = people * (1.0 - held_out);
    let basis = if full || !deep { 32.0 * training * training.min(edges) } else { 0.0 };
    // AFMDD's first layer for each region: in training, and kept for each member.
    let layers = match options.has("first_layer") && options.is("first_layer", "regional") {
        true => 2.0 * edges * options.real("width") * (10.0 + 3.0 * options.real("ensemble")),
        false => 0.0,
    };
    4.0 * measures as f64 * (copies * people * edges + layers) + basis
}
