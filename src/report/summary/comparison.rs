//! A comparison of groups, in words.

use super::design;
use crate::base::list;
use crate::report::words::Participants;
use crate::results::{Comparison, SIGNIFICANCE, TestFamily};

pub fn summary(result: &Comparison) -> Vec<String> {
    let people = Participants::of(&result.header);
    let whom = result.design.as_ref().map_or(people.description(), |design| people.tested(design));
    let adjusted_for = list(&result.adjusted_for);
    let mut lines =
        vec![format!("Compared {whom} by {}, adjusted for: {adjusted_for}.", people.label())];
    if let Some(design) = &result.design {
        let untested = design.tested.len() - design.tested.positions().len();
        if untested + result.header.excluded.len() > 0 {
            lines.push(format!("{} more were left out.", untested + result.header.excluded.len()));
        }
        lines.extend(design::pairing(design, &people));
        if let Some(sentence) = design::inseparable(&design.inseparable, &people) {
            let count = result.edges.q_value.iter().filter(|&&q| q <= SIGNIFICANCE).count();
            let tests = result.edges.family.tests;
            lines.push(sentence);
            lines.push(format!("As figures only: {count} of {tests} edges have q \u{2264} 0.05."));
            return lines;
        }
    }
    lines.push(how_many_differ(&result.edges.family, "edges"));
    if let Some(networks) = &result.networks {
        lines.push(how_many_differ(&networks.family, "pairs of networks"));
    }
    lines
}

fn how_many_differ(family: &TestFamily, what: &str) -> String {
    let stricter = match family.significant_fwe {
        Some(count) => format!(", and {count} at a family-wise error of 5%"),
        None => String::new(),
    };
    format!(
        "Of {} {what}, {} differ at a false discovery rate of 5%{stricter}.",
        family.tests, family.significant_fdr
    )
}
