//! A result's answer in plain words, for the terminal and the top of the report.

use super::{class_name, figure, heading, whom};
use crate::base::{Node, list};
use crate::models::Model;

const PREDICTIONS_SHOWN: usize = 5;

/// Adds `summary`, a list of sentences.
pub fn with_summary(result: Node) -> Node {
    let mut lines =
        Vec::from_iter(result.flag("simulated").then(|| "These data are simulated.".to_owned()));
    match result.text("kind") {
        "cohort" => cohort(&result, &mut lines),
        "evaluation" => evaluation(&result, &mut lines),
        "prediction" => prediction(&result, &mut lines),
        "biclusters" | "assignment" => biclusters(&result, &mut lines),
        "comparison" => comparison(&result, &mut lines),
        "match" => lines.extend(result.items("matches").iter().map(|pair| {
            let [first, second, jaccard, chance, r] = ["first", "second", "jaccard", "chance", "r"].map(|key| figure(pair.number(key)));
            format!("Bicluster {first} matches bicluster {second}: Jaccard index of edges {jaccard} (chance {chance}), patterns r = {r}.")
        })),
        _ => lines.push(format!("Shard {} of {} is done.", result.number("shard.number"), result.number("shard.count"))),
    }
    result.with("summary", Node::list(lines))
}

pub fn model_title(result: &Node) -> &'static str {
    Model::named(result.text("model")).map_or("BrainBiC", |model| model.title)
}

/// The key of the metric that tests use.
pub fn headline(result: &Node) -> &'static str {
    if result.has("metrics.auc") { "auc" } else { "r" }
}

/// Such as `AUC 0.712 (95% interval 0.650 to 0.774)`, from a node with metrics and intervals.
fn score(of: &Node, key: &str) -> String {
    let interval = match of.values(&format!("intervals.{key}")) {
        [low, high] if !low.is_nan() => format!(" (95% interval {low:.3} to {high:.3})"),
        _ => String::new(),
    };
    format!("{} {:.3}{interval}", heading(key), of.number(&format!("metrics.{key}")))
}

fn people(result: &Node) -> String {
    let (labels, left_out) = (result.texts("subjects.labels"), result.items("excluded").len());
    let classes = result.texts("classes").into_iter().rev().map(|class| {
        format!(
            "{} {}",
            labels.iter().filter(|own| **own == class).count(),
            class_name(result, class)
        )
    });
    let classes = result.has("subjects.class_index").then(|| list(classes));
    let left_out = (left_out > 0).then(|| format!("{left_out} more were left out"));
    let notes = classes.into_iter().chain(left_out).collect::<Vec<_>>().join("; ");
    let (scans, regions) =
        (result.items("subjects.ids").len(), result.items("regions.names").len());
    format!(
        "{scans} scan{}{} of {regions} regions",
        if scans == 1 { "" } else { "s" },
        if notes.is_empty() { notes } else { format!(" ({notes})") }
    )
}

fn cohort(result: &Node, lines: &mut Vec<String>) {
    lines.push(format!("Read {}, as {}.", people(result), list(result.texts("data.layouts"))));
    if result.has("site_counts") {
        lines.push(format!(
            "Sites: {}.",
            list(result.items("site_counts").iter().map(|site| format!(
                "{} ({})",
                site.text("name"),
                site.number("count")
            )))
        ));
    }
    lines.extend(result.has("positive").then(|| {
        format!("The positive class is {}.", class_name(result, result.text("positive")))
    }));
    lines.extend(result.texts("data.assumptions").into_iter().map(String::from));
    if !result.items("excluded").is_empty() {
        lines.push(format!(
            "Left out: {}.",
            list(result.items("excluded").iter().map(|one| format!(
                "{} ({})",
                one.text("id"),
                one.text("reason")
            )))
        ));
    }
}

fn main_scores(result: &Node) -> String {
    match headline(result) {
        "auc" => format!(
            "{}, accuracy {:.1}%",
            score(result, "auc"),
            100.0 * result.number("metrics.accuracy")
        ),
        _ => format!(
            "{}, MAE {}, R\u{b2} {:.3}",
            score(result, "r"),
            figure(result.number("metrics.mae")),
            result.number("metrics.r2")
        ),
    }
}

fn evaluation(result: &Node, lines: &mut Vec<String>) {
    let (key, title) = (headline(result), model_title(result));
    lines.push(format!(
        "Cross-validation of {title} on {}: {}.",
        people(result),
        main_scores(result)
    ));
    let verdict = if result.flag("above_chance") {
        "This is better than chance"
    } else {
        "This is not shown to be better than chance"
    };
    lines.push(match result.values("permutation.null").len() {
        0 => format!("{verdict}, judging by the interval; set 'permutations' for a test."),
        count @ ..19 => format!("{verdict}, judging by the interval; {count} permutations are too few for a test, so use 99 or more."),
        count => format!(
            "{verdict}: p = {} from {count} permutations.",
            figure(result.number("permutation.p_value"))
        ),
    });
    let scores = result.values(&format!("folds.scores.{key}"));
    if let count @ 1.. = scores.iter().filter(|score| score.is_nan()).count() {
        lines.push(format!(
            "{count} of {} folds hold people of one label only, and give no {}.",
            scores.len(),
            heading(key)
        ));
    }
    if let Some(linear) =
        result.find("baselines.linear").filter(|_| result.text("model") != "linear")
    {
        let (gain, p) = (linear.number("difference"), linear.number("p_value"));
        let verdict = match (p < 0.05, gain > 0.0) {
            (true, true) => "does better",
            (true, false) => "does worse",
            _ => "is not shown to differ",
        };
        lines.push(format!("A linear model on the same folds gives {}; {title} {verdict} (difference {gain:+.3}, p = {}).", score(linear, key), figure(p)));
    }
    if result.has("baselines.majority.metrics.accuracy") {
        lines.push(format!(
            "Always naming the training people's largest class gives an accuracy of {:.1}%.",
            100.0 * result.number("baselines.majority.metrics.accuracy")
        ));
    }
    lines.extend(result.has("within_site").then(|| {
        format!(
            "Among people of the same site, {} is {:.3}.",
            heading(key),
            result.number(&format!("within_site.{key}"))
        )
    }));
    if let Some(check) = result.find("confounds").filter(|check| check.has("metrics")) {
        let start =
            if check.flag("confounded") { "The study is confounded" } else { "Confound check" };
        let adds = if check.flag("model_adds") { "adds" } else { "is not shown to add anything" };
        let (r, p) = (figure(check.number("added_r")), figure(check.number("added_p_value")));
        let added = match check.number("added_r").is_nan() {
            true => "The folds are too small to tell whether the model adds to that".into(),
            false => format!("The model {adds} to that (partial r = {r}, p = {p})"),
        };
        lines.push(format!(
            "{start}: {} alone give {}. {added}.",
            list(check.texts("columns")),
            score(check, key)
        ));
    }
    if result.number("motion.p_value") < 0.05 {
        lines.push(format!(
            "Predictions are related to head motion (partial r = {}, p = {}). See whether the score holds with motion among the covariates.",
            figure(result.number("motion.r")),
            figure(result.number("motion.p_value"))
        ));
    }
    lines.extend(result.has("folds.fits.0.derived_networks").then(|| "The subnetworks were derived from each training fold's mean connectivity, not from an atlas.".into()));
    explanation(result, lines);
}

fn explanation(result: &Node, lines: &mut Vec<String>) {
    let edges = result.items("explanation.edges").iter().take(3).map(|edge| {
        format!("{} to {} ({})", edge.text("from"), edge.text("to"), edge.text("direction"))
    });
    if result.has("explanation.note") {
        lines.push(result.text("explanation.note").into());
    } else if result.has("explanation.edges.0") {
        lines.push(format!("The connections that carry most, {}: {}.", whom(result), list(edges)));
        let unnamed = crate::cohort::column::number(result.text("regions.names.0")).is_some();
        lines.extend(unnamed.then(|| "Set 'atlas' to see the regions' names.".into()));
    }
}

fn prediction(result: &Node, lines: &mut Vec<String>) {
    lines.push(format!(
        "Predicted {} with {} that was fitted on {} scans.",
        people(result),
        model_title(result),
        result.number("training.people")
    ));
    let one = |(at, id): (usize, &str)| {
        let number = |key| figure(result.values(key).get(at).copied().unwrap_or(f64::NAN));
        match result.texts("predictions.labels").get(at) {
            Some(class) => format!(
                "{id}: {} (the probability of {} is {}).",
                class_name(result, class),
                class_name(result, result.text("positive")),
                number("predictions.probability")
            ),
            None => format!("{id}: {}.", number("predictions.value")),
        }
    };
    match result.texts("subjects.ids") {
        ids if ids.len() <= PREDICTIONS_SHOWN => lines.extend(ids.into_iter().enumerate().map(one)),
        _ => lines.push(
            "Each scan's prediction is under 'predictions' in the result, and in subjects.tsv."
                .into(),
        ),
    }
    if result.has("metrics") {
        let verdict = if result.flag("above_chance") { "better" } else { "not shown to be better" };
        lines.push(format!(
            "On the {} labelled scans that it has not seen: {}. This is {verdict} than chance.",
            result.number("scored"),
            main_scores(result)
        ));
    }
    explanation(result, lines);
}

/// The 1-based numbers of the flags that are set.
fn numbers(flags: &[f64]) -> Vec<usize> {
    crate::stats::rows_where(flags, |&flag| flag == 1.0).into_iter().map(|at| at + 1).collect()
}

fn biclusters(result: &Node, lines: &mut Vec<String>) {
    let sizes = |key| {
        result
            .array(key)
            .into_iter()
            .flat_map(|all| all.outer_iter().map(|own| own.sum()).collect::<Vec<_>>())
    };
    let each = sizes("biclusters.subjects")
        .zip(sizes("biclusters.edges"))
        .map(|(people, edges)| format!("{people} x {edges}"));
    lines.push(format!(
        "{} biclusters in {}. Their people x edges: {}.",
        result.number("biclusters.count"),
        people(result),
        list(each)
    ));
    lines.extend(result.has("comparison").then(|| "That number is the largest at which all are stable, or else the one with the steadiest biclusters.".into()));
    if result.has("stability.stable") {
        let (stable, own) = (
            numbers(result.values("stability.stable")),
            list(result.values("stability.biclusters").iter().map(|own| format!("{own:.2}"))),
        );
        let verdict = if stable.is_empty() {
            "No bicluster is stable, so none should be interpreted".into()
        } else {
            format!("Stable biclusters: {}", list(stable))
        };
        lines.push(format!(
            "{verdict}. Their agreement under resampling is {own}; shuffled edges reach {:.2}.",
            result.number("stability.null")
        ));
    } else if result.text("kind") == "biclusters" {
        lines.push("Stability was not judged; that needs resampled runs.".into());
    }
    if result.has("subtypes.distinct") {
        lines.push(match result.flag("subtypes.distinct") {
            true => format!("There are distinct subtypes: people fall into separate groups more than in a Gaussian with the same covariance (p = {}).", figure(result.number("subtypes.p_value"))),
            false if result.values("subtypes.apart").contains(&1.0) => "There are no distinct subtypes: what sets some people apart is not found again in resampled fits.".into(),
            false => "There are no distinct subtypes: the biclusters cut a continuum, as they would in a Gaussian with the same covariance.".into(),
        });
    }
    if result.has("groups") {
        let mut differing: Vec<_> = result
            .items("groups.tests")
            .iter()
            .filter(|test| test.number("q_value") <= 0.05)
            .map(|test| test.number("bicluster"))
            .collect();
        differing.dedup();
        let (tested, edges) = (
            numbers(result.values("groups.tested")).len(),
            result
                .items("groups.edges")
                .iter()
                .filter(|test| test.number("q_value") <= 0.05)
                .count(),
        );
        lines.push(format!("On the {tested} scans whose labels the fit did not see, at a false discovery rate of 5%: biclusters in which {} differs: {}; single edges: {edges}.", class_name(result, result.text("positive")), list(differing)));
    }
    if result.has("associations") {
        let found =
            result.items("associations").iter().filter(|line| line.number("q_value") <= 0.05);
        let named = found.map(|line| {
            format!(
                "{} with bicluster {} in {} (r = {:.2})",
                line.text("column"),
                line.number("bicluster"),
                class_name(result, line.text("group")),
                line.number("r")
            )
        });
        lines.push(format!("Associations at a false discovery rate of 5%: {}.", list(named)));
    }
}

fn comparison(result: &Node, lines: &mut Vec<String>) {
    lines.push(format!(
        "Compared {} by {}, adjusted for: {}.",
        people(result),
        result.text("label"),
        list(result.texts("adjusted_for"))
    ));
    for (family, what) in [("edges", "edges"), ("networks", "pairs of networks")]
        .into_iter()
        .filter_map(|(key, what)| Some((result.find(key)?, what)))
    {
        let strict = if family.has("significant_fwe") {
            format!(", and {} at a family-wise error of 5%", family.number("significant_fwe"))
        } else {
            String::new()
        };
        lines.push(format!(
            "Of {} {what}, {} differ at a false discovery rate of 5%{strict}.",
            family.number("tests"),
            family.number("significant_fdr")
        ));
    }
}
