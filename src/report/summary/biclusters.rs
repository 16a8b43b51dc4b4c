//! Biclusters, in words.

use crate::base::list;
use crate::report::words::{Participants, figure};
use crate::results::{
    Association, Biclustering, GroupTests, Match, Members, SIGNIFICANCE, Subtypes,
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
    lines.extend(stability(result));
    lines.extend(result.subtypes.as_ref().and_then(subtypes));
    if let Some(tests) = &analysis.groups {
        lines.push(group_differences(tests, &people));
    }
    if let Some(tests) = &analysis.associations {
        lines.push(associations(tests, &people));
    }
    lines
}

/// One bicluster of a fit with its match in another.
pub fn pairing(pair: &Match) -> String {
    format!(
        "Bicluster {} matches bicluster {}: Jaccard index of edges {} (chance {}), \
         patterns r = {}.",
        pair.first,
        pair.second,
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

/// Saved biclusters were judged when they were fitted, so nothing is said of them.
fn stability(result: &Biclustering) -> Option<String> {
    let Some((agreement, verdict)) = result.judged_stability() else {
        let was_fitted_here = result.training.is_none();
        return was_fitted_here
            .then(|| "Stability was not judged; that needs resampled runs.".into());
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
    Some(if subtypes.distinct? {
        format!(
            "There are distinct subtypes: people fall into separate groups more than in a \
             Gaussian with the same covariance (p = {}).",
            figure(test.p_value)
        )
    } else if test.apart.contains(&true) {
        "There are no distinct subtypes: what sets some people apart is not found again in \
         resampled fits."
            .into()
    } else {
        "There are no distinct subtypes: the biclusters cut a continuum, as they would in a \
         Gaussian with the same covariance."
            .into()
    })
}

fn group_differences(groups: &GroupTests, people: &Participants) -> String {
    let significant = groups.tests.iter().filter(|measure| measure.test.q_value <= SIGNIFICANCE);
    let mut biclusters: Vec<usize> = significant.map(|measure| measure.bicluster).collect();
    biclusters.dedup();
    let edges = groups.edges.iter().filter(|edge| edge.test.q_value <= SIGNIFICANCE).count();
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
