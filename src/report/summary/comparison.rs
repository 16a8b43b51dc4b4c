//! A comparison of groups, in words.

use super::design;
use crate::base::list;
use crate::report::words::{Participants, counted, figure};
use crate::results::{
    Comparison, Component, Direction, Glm, QcFc, SIGNIFICANCE, TermTest, TestFamily,
};

/// With more terms or pairs than this, only those with a finding get a line.
const MOST_LISTED: usize = 6;

pub fn summary(result: &Comparison) -> Vec<String> {
    let people = Participants::of(&result.header);
    let mut lines = Vec::new();
    if let Some(tests) = &result.tests {
        lines.push(format!("{} tests share each correction.", tests.len()));
    }
    for test in result.terms() {
        lines.extend(of_term(test, &people.tested_for(test)));
    }
    lines.extend(result.qc_fc.as_ref().map(motion));
    lines
}

fn of_term(test: &TermTest, people: &Participants) -> Vec<String> {
    let whom = test.design.as_ref().map_or(people.description(), |design| people.tested(design));
    let adjusted_for = list(&test.adjusted_for);
    let mut lines =
        vec![format!("Compared {whom} by {}, adjusted for: {adjusted_for}.", people.label())];
    if let Some(design) = &test.design {
        let untested = design.tested.len() - design.tested.positions().len();
        if untested + people.header.excluded.len() > 0 {
            lines.push(format!("{} more were left out.", untested + people.header.excluded.len()));
        }
        lines.extend(design::pairing(design, people));
        if let Some(sentence) = design::inseparable(&design.inseparable, people) {
            let count = test.edges.q_value.iter().filter(|&&q| q <= SIGNIFICANCE).count();
            let tests = test.edges.family.tests;
            lines.push(sentence);
            lines.push(format!("As figures only: {count} of {tests} edges have q \u{2264} 0.05."));
            return lines;
        }
    }
    lines.extend(test.glm.as_ref().map(statistic));
    lines.push(how_many_differ(&test.edges.family, "edges"));
    let untested = test.edges.p_value.iter().filter(|p| p.is_nan()).count();
    if untested > 0 {
        lines.push(format!("{untested} of them are constant, or too often missing, to be tested."));
    }
    if let Some(networks) = &test.networks {
        lines.push(how_many_differ(&networks.family, "pairs of networks"));
    }
    lines.extend(components(test, people));
    if let Some(count) = test.edges.significant_tfnbs {
        lines.push(format!(
            "By the threshold-free network-based statistic, effects are found in or around {}, at \
             a family-wise error of 5%.",
            counted(count, "edge")
        ));
    }
    lines.extend(test.pairwise.iter().flat_map(|pairs| of_pairs(pairs)));
    lines
}

fn statistic(glm: &Glm) -> String {
    match &glm.contrast {
        Some(contrast) => {
            format!(
                "The test is t for {contrast}, with about {:.0} degrees of freedom.",
                glm.freedom
            )
        }
        None => format!(
            "The test is F, with about {} and {:.0} degrees of freedom ({}).",
            glm.test_freedom,
            glm.freedom,
            glm.coding.join("; ")
        ),
    }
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

/// Nothing without permutations.
fn components(test: &TermTest, people: &Participants) -> Option<String> {
    test.significant_components?;
    let opening = format!(
        "By the network-based statistic at {} > {:.1}",
        test.edges.statistic_name(),
        test.threshold?
    );
    let describe = |component: &Component| {
        let direction = match component.direction {
            Direction::Any => String::new(),
            signed => format!(", {} {}", signed.word(), people.whom()),
        };
        let size = counted(component.size, "edge");
        format!("{size}{direction} (p = {})", figure(component.p_fwe))
    };
    let claimed: Vec<String> = test.claimed_components().iter().map(describe).collect();
    Some(match &claimed[..] {
        [] => format!("{opening}, no connected set of edges differs."),
        _ => format!(
            "{opening}, these connected sets differ: {}. That is said of each set, and of no \
             single edge in it.",
            claimed.join("; ")
        ),
    })
}

fn of_pairs(pairs: &[TermTest]) -> Vec<String> {
    let mut lines = Vec::new();
    for pair in pairs {
        let Some(Glm { contrast: Some(contrast), test_freedom, .. }) = &pair.glm else { continue };
        let edges = &pair.edges.family;
        let networks = pair.networks.as_ref().map(|networks| &networks.family);
        let claims = |family: &TestFamily| family.significant_fwe.unwrap_or(family.significant_fdr);
        let mut counts = vec![(claims(edges), "edge")];
        counts.extend(networks.map(|family| (claims(family), "network pair")));
        counts.extend(pair.significant_components.map(|count| (count, "connected set")));
        if *test_freedom == 0 {
            lines.push(format!("{contrast} cannot be tested."));
        } else if pairs.len() <= MOST_LISTED || counts.iter().any(|&(count, _)| count > 0) {
            let counts = counts.into_iter().map(|(count, thing)| counted(count, thing));
            lines.push(format!("{contrast}: {}.", list(counts)));
        }
    }
    let was_flipped = pairs.iter().any(|pair| pair.significant_components.is_some());
    let rate = if was_flipped { "family-wise error" } else { "false discovery rate" };
    let ending = if lines.is_empty() { "nothing differs." } else { "so many differ:" };
    let count = pairs.len();
    lines.insert(0, format!("Pair by pair, at a {rate} of 5% over all {count} pairs, {ending}"));
    lines
}

fn motion(check: &QcFc) -> String {
    let distance = match check.distance_dependence {
        Some(r) => format!(" Its dependence on distance is {r:.2}."),
        None => String::new(),
    };
    format!(
        "Head motion (QC-FC): {:.1}% of edges go with {} at a false discovery rate of 5%; the \
         median absolute r is {:.3}, against {:.3} by chance.{distance}",
        100.0 * check.share_fdr,
        check.column,
        check.median,
        check.median_by_chance
    )
}
