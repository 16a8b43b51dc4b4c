//! Saved biclusters on other people, and beside another cohort's.

use super::analysis::Analyst;
use super::{choose_people, summary};
use crate::base::linalg::double;
use crate::base::{Node, Opt, Options, Result, Run, Type, bad_usage, tree};
use crate::cohort::{Cohort, edges};
use crate::models::bicluster::{Biclusters, NAME};
use crate::stats::cluster::{best_pairing, jaccard};
use crate::stats::correlation;
use crate::study::Saved;

pub const ASSOCIATION: &[Opt] = &[
    Opt::new(
        "associate",
        Type::List(&Type::Text),
        "",
        "Columns, such as symptom scores, to relate to each bicluster's connectivity",
    ),
    Opt::new(
        "adjust",
        Type::List(&Type::Text),
        "",
        "Columns that tests adjust for, beside site and covariates; age and sex unless set, and none for neither",
    ),
];

fn biclusters(saved: &Saved) -> Result<Biclusters> {
    if saved.about.model != NAME {
        return Err(bad_usage!(
            "This is a {} model, and holds no biclusters. Use predict with it.",
            saved.about.model
        ));
    }
    Biclusters::restore(
        &saved.options.settings().read()?,
        &saved.state,
        edges::count(saved.about.atlas.names.len()),
    )
}

/// Places people in saved biclusters, and analyses them as the fit did.
pub fn assign(saved: &Saved, cohort: &Cohort, options: &Options, run: &Run) -> Result<Node> {
    let found = biclusters(saved)?;
    let cohort = saved.accept(cohort, &[found.feature_state()])?;
    // Nobody is left out for lack of a label; groups are then simply not tested.
    let everyone = options.with("within", ());
    let outcome = choose_people(&cohort, &everyone)
        .ok()
        .and_then(|(kept, outcome)| outcome.filter(|_| kept.size() == cohort.size()));
    let tested: Vec<bool> = saved.has_seen(&cohort).into_iter().map(|seen| !seen).collect();
    let analyst = Analyst::new(&cohort, outcome.as_ref(), &tested, options)?;
    run.stage("Assigning");
    let header = cohort
        .header("assignment", outcome.as_ref())
        .and(saved.describe())
        .with("columns", analyst.columns());
    let result = header.and(analyst.describe(&found, &saved.options, None, run)?);
    let subtypes = summary::subtypes(&result);
    Ok(result.with("subtypes", subtypes))
}

/// Like `assign`, and there must be columns to associate.
pub fn associate(saved: &Saved, cohort: &Cohort, options: &Options, run: &Run) -> Result<Node> {
    if options.items("associate").is_empty() {
        return Err(bad_usage!("Name the columns to relate to the biclusters with 'associate'."));
    }
    assign(saved, cohort, options, run)
}

/// Pairs the biclusters of two fits by their edges.
pub fn match_models(first: &Saved, second: &Saved) -> Result<Node> {
    first.about.atlas.check_same(&second.about.atlas)?;
    let (a, b) = (biclusters(first)?.patterns, biclusters(second)?.patterns);
    let overlap = jaccard(double(&a.edges).view(), double(&b.edges).view());
    let lines = best_pairing(overlap.view()).into_iter().enumerate().filter_map(|(ours, theirs)| {
        let theirs = theirs?;
        let [p, q] = [a.edges.row(ours), b.edges.row(theirs)].map(|row| f64::from(row.sum()) / row.len() as f64);
        let r = correlation(&double(&a.pattern.row(ours)).to_vec(), &double(&b.pattern.row(theirs)).to_vec());
        Some(tree! { "first": ours + 1, "second": theirs + 1, "jaccard": overlap[[ours, theirs]], "chance": p * q / (p + q - p * q), "r": r })
    });
    Ok(
        tree! { "kind": "match", "format": crate::cohort::RESULT_FORMAT, "version": env!("CARGO_PKG_VERSION"), "matches": Node::list(lines), "jaccard": overlap.clone() },
    )
}
