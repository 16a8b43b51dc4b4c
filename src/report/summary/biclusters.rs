//! Biclusters, in words.

use super::design;
use crate::base::list;
use crate::report::words::{Participants, figure};
use crate::results::{
    Association, Biclustering, Controls, GroupTests, Match, Members, NuisanceTie, Recurrence,
    Replication, SIGNIFICANCE, Subtypes,
};

pub fn summary(result: &Biclustering) -> Vec<String> {
    let people = Participants::with_training(&result.header, result.training.as_ref());
    let analysis = &result.analysis;
    let mut lines = vec![sizes(&analysis.biclusters, &people)];
    if result.comparison.is_some() {
        lines.push(
            "That number is the largest at which all are stable, or else the one with the \
             steadiest biclusters."
                .into(),
        );
    }
    if let Some(removed) = analysis.removed.as_ref().filter(|columns| !columns.is_empty()) {
        lines.push(format!("Connectivity was adjusted for: {}.", list(removed)));
    }
    lines.extend(stability(result));
    lines.extend(result.subtypes.as_ref().and_then(subtypes));
    lines.extend(result.subtypes.as_ref().and_then(traits));
    lines.extend(result.replication.as_ref().map(replication));
    lines.extend(result.controls.as_ref().map(|found| controls(found, &people)));
    lines.extend(analysis.nuisances.as_deref().and_then(ties));
    let inseparable = analysis.design.as_ref().map_or(&[][..], |design| &design.inseparable);
    match design::inseparable(inseparable, &people) {
        Some(sentence) => lines.push(sentence),
        None => lines.extend(analysis.groups.iter().map(|tests| group_differences(tests, &people))),
    }
    if analysis.groups.is_some() || analysis.associations.is_some() {
        let adjusted_for = list(analysis.adjusted_for.iter().flatten());
        lines.push(format!("Tests are adjusted for: {adjusted_for}."));
    }
    if let Some(tests) = &analysis.associations {
        lines.push(associations(tests, &people));
    }
    lines
}

/// One bicluster of a fit with its match in another.
pub fn pairing(pair: &Match) -> String {
    let Match { first, second, .. } = pair;
    let opening = match pair.matched {
        Some(true) => format!("Bicluster {first} matches bicluster {second}"),
        Some(false) => format!("Bicluster {first} has no match, and is paired with {second}"),
        None => format!("Bicluster {first} is paired with bicluster {second}"),
    };
    let test = pair.p_value.map(|p| format!(", p = {}", figure(p))).unwrap_or_default();
    format!(
        "{opening}: Jaccard index of edges {} (chance {}{test}), patterns r = {}.",
        figure(pair.jaccard),
        figure(pair.chance),
        figure(pair.r)
    )
}

fn sizes(members: &Members, people: &Participants) -> String {
    let biclusters = members.subjects.outer_iter().zip(members.edges.outer_iter());
    let sizes = biclusters.map(|(scans, edges)| format!("{} x {}", scans.sum(), edges.sum()));
    format!(
        "{} biclusters in {}. Their people x edges: {}.",
        members.count,
        people.description(),
        list(sizes)
    )
}

fn stability(result: &Biclustering) -> Option<String> {
    let Some((agreement, verdict)) = result.judged_stability() else {
        if result.training.is_none() {
            return Some("Stability was not judged; that needs resampled runs.".into());
        }
        let unstable = result.unstable.as_ref().filter(|numbers| !numbers.is_empty())?;
        return Some(format!(
            "These biclusters were unstable when they were fitted, so they make no subtype and \
             should not be interpreted: {}.",
            list(unstable)
        ));
    };
    let stable = verdict.stable.positions();
    let opening = if stable.is_empty() {
        "No bicluster is stable, so none should be interpreted".into()
    } else {
        format!("Stable biclusters: {}", list(stable.iter().map(|position| position + 1)))
    };
    Some(format!(
        "{opening}. Their agreement under resampling is {}; shuffled edges reach {:.2}.",
        list(agreement.iter().map(|jaccard| format!("{jaccard:.2}"))),
        verdict.null
    ))
}

fn subtypes(subtypes: &Subtypes) -> Option<String> {
    let test = subtypes.test.as_ref()?;
    Some(match (subtypes.distinct?, test.apart.positions()) {
        (false, _) => "There are no distinct subtypes: people are not shown to fall into separate \
                       groups, so the biclusters may cut a continuum."
            .into(),
        (true, apart) if apart.is_empty() => {
            "There are distinct subtypes, though only with another of the numbers of biclusters."
                .into()
        }
        (true, _) => format!(
            "There are distinct subtypes: people fall into separate groups (p = {}).",
            figure(test.p_value)
        ),
    })
}

/// Nothing unless some column could be tested.
fn traits(subtypes: &Subtypes) -> Option<String> {
    let tests = subtypes.trait_tests.as_ref()?;
    let differing = tests.iter().filter(|test| test.q_value <= SIGNIFICANCE);
    tests.iter().any(|test| !test.p_value.is_nan()).then(|| {
        format!(
            "Columns that differ by people's strongest bicluster, at a false discovery rate of \
             5%: {}.",
            list(differing.map(|test| &test.column))
        )
    })
}

fn found(rows: &[Recurrence]) -> String {
    list(rows.iter().filter(|row| row.found).map(|row| row.bicluster))
}

fn replication(halves: &Replication) -> String {
    let subtypes = match (halves.replicated, halves.distinct) {
        (false, _) => "",
        (true, false) => " Distinct subtypes do not replicate.",
        (true, true) => " Distinct subtypes replicate too.",
    };
    format!(
        "Split by {} into {} scans for discovery and {} for replication, these biclusters \
         replicate: {}.{subtypes}",
        halves.column,
        halves.discovery.count,
        halves.replication.count,
        found(&halves.biclusters)
    )
}

fn controls(Controls { sample, biclusters }: &Controls, people: &Participants) -> String {
    format!(
        "Biclusters that {} scans of {} show too, and that are thus not one group's own: {}. \
         Those scans {} distinct subtypes.",
        sample.count,
        list(sample.levels.iter().map(|level| people.class_name(level))),
        found(biclusters),
        if sample.distinct { "have" } else { "show no" }
    )
}

/// Nothing if the table has no nuisance.
fn ties(ties: &[NuisanceTie]) -> Option<String> {
    let significant = ties.iter().filter(|tie| tie.q_value <= SIGNIFICANCE);
    let named = significant.map(|NuisanceTie { bicluster, column, r, .. }| {
        format!("{bicluster} with {column} (r = {r:.2})")
    });
    (!ties.is_empty())
        .then(|| format!("Biclusters whose membership goes with a nuisance: {}.", list(named)))
}

fn group_differences(groups: &GroupTests, people: &Participants) -> String {
    let significant = groups.tests.iter().filter(|measure| measure.test.q_value <= SIGNIFICANCE);
    let mut biclusters: Vec<usize> = significant.map(|measure| measure.bicluster).collect();
    biclusters.dedup();
    let edges = groups.edges.iter().filter(|edge| edge.test.q_value <= SIGNIFICANCE).count();
    let any_was_tested = groups.edges.iter().any(|edge| !edge.test.p_value.is_nan());
    let edges = if any_was_tested { edges.to_string() } else { "too few members to test".into() };
    format!(
        "On the {} scans whose labels the fit did not see, at a false discovery rate of 5%: \
         biclusters in which {} differs: {}; single edges: {edges}.",
        groups.tested.positions().len(),
        people.positive_class(),
        list(biclusters)
    )
}

fn associations(tests: &[Association], people: &Participants) -> String {
    let significant = tests.iter().filter(|test| test.q_value <= SIGNIFICANCE);
    let named = significant.map(|Association { column, bicluster, group, r, .. }| {
        format!("{column} with bicluster {bicluster} in {} (r = {r:.2})", people.class_name(group))
    });
    format!("Associations at a false discovery rate of 5%: {}.", list(named))
}
