//! The report's sections for data, scores, explanations and group comparisons.

use ndarray::{Ix2, Ix4};

use super::brain::{Brain, Link};
use super::page::Page;
use super::summary::{headline, model_title};
use super::{biclusters, charts, class_name, class_names, figure, heading, methods};
use crate::base::Node;
use crate::stats::{metrics, pick, rows_where};

/// More edges than this make a picture unreadable.
pub const DRAWN_EDGES: usize = 30;

pub fn page(result: &Node) -> Page {
    let title = match result.text("kind") {
        "evaluation" => format!("Cross-validation of {}", model_title(result)),
        "prediction" => format!("Predictions of {}", model_title(result)),
        "biclusters" | "assignment" | "match" => "Biclusters of people and connections".into(),
        "comparison" => "Group comparison".into(),
        _ => "The cohort".into(),
    };
    let (mut page, brain) = (Page::new(title, result.texts("summary")), Brain::of(result));
    type Section = fn(&mut Page, &Node, &Brain);
    let parts: [(&str, Section); 6] = [
        ("data", data),
        ("metrics", scores),
        ("explanation", explanation),
        ("edges", comparison),
        ("biclusters.pattern", biclusters::sections),
        ("options", methods::section),
    ];
    parts
        .into_iter()
        .filter(|(key, _)| result.has(key))
        .for_each(|(_, section)| section(&mut page, result, &brain));
    page.records(
        "Each bicluster of the first fit with its match in the second.",
        result.items("matches"),
        &["first", "second", "jaccard", "chance", "r"],
    );
    page
}

fn data(page: &mut Page, result: &Node, _: &Brain) {
    page.heading("Data");
    page.paragraph(format!(
        "Read as {}. {}",
        result.texts("data.layouts").join("; "),
        result.texts("data.assumptions").join(" ")
    ));
    let flow = result.items("data.flow");
    page.records(
        "Scans that remain after each step.",
        flow.iter().filter(|_| flow.len() > 1),
        &["step", "remaining"],
    );
    let groups = if result.has("classes") { class_names(result) } else { vec!["Everyone".into()] };
    let line = |line: &Node| {
        let test = [
            figure(line.number("missing")),
            format!("{} = {}", line.text("test"), figure(line.number("statistic"))),
            figure(line.number("p_value")),
        ];
        [line.text("column")]
            .into_iter()
            .chain(line.texts("groups"))
            .map(String::from)
            .chain(test)
            .collect()
    };
    let head =
        [vec![String::new()], groups, ["Missing", "Test", "p"].map(String::from).into()].concat();
    page.table(
        "Demographics: mean \u{b1} standard deviation, or counts.",
        head,
        result.items("demographics").iter().map(line).collect(),
    );
    page.items(result.texts("warnings").into_iter().map(String::from).collect(), 5);
    page.items(
        result
            .items("excluded")
            .iter()
            .map(|one| format!("Left out: {} ({}).", one.text("id"), one.text("reason")))
            .collect(),
        5,
    );
}

fn interval(of: &Node, key: &str) -> [f64; 2] {
    of.values(&format!("intervals.{key}")).try_into().unwrap_or([f64::NAN; 2])
}

fn scores(page: &mut Page, result: &Node, _: &Brain) {
    page.heading("Scores on held-out people");
    let (key, Some(Node::Map(names))) = (headline(result), result.find("metrics")) else { return };
    let (title, chance) = (heading(key), if key == "auc" { 0.5 } else { 0.0 });
    let others = [
        ("Linear baseline", "baselines.linear"),
        ("Confounds alone", "confounds"),
        (if key == "auc" { "Largest class" } else { "Training mean" }, "baselines.majority"),
    ];
    let others = others
        .into_iter()
        .filter(|(_, path)| *path != "baselines.linear" || result.text("model") != "linear");
    let others = others.filter_map(|(name, path)| {
        Some((name.to_owned(), result.find(path).filter(|own| own.has("metrics"))?))
    });
    let models: Vec<(String, &Node)> =
        [(heading(model_title(result).trim_start_matches("a ")), result)]
            .into_iter()
            .chain(others)
            .collect();
    let cell = |of: &Node, key: &str| match (
        figure(of.number(&format!("metrics.{key}"))),
        interval(of, key),
    ) {
        (value, [low, high]) if low < high => {
            format!("{value} ({} to {})", figure(low), figure(high))
        }
        (value, _) => value,
    };
    let rows = names
        .iter()
        .map(|(key, _)| {
            [heading(key)].into_iter().chain(models.iter().map(|(_, own)| cell(own, key))).collect()
        })
        .collect();
    page.table(
        "With 95% intervals.",
        [String::new()].into_iter().chain(models.iter().map(|(name, _)| name.clone())).collect(),
        rows,
    );
    curves(page, result);
    if let null @ [_, ..] = result.values("permutation.null") {
        page.figure(
            "permutations",
            "The score with permuted labels, on the first repeat's folds.",
            charts::histogram(null, result.number("permutation.observed"), &title),
        );
    }
    if result.has("sites") {
        let lines = result.items("sites").iter().map(|site| {
            (
                format!("{} (n = {})", site.text("name"), site.number("count")),
                site.number(key),
                [f64::NAN; 2],
            )
        });
        page.figure(
            "sites",
            "Each site's score, comparing only people of that site. Small sites vary widely.",
            charts::dots(&lines.collect::<Vec<_>>(), chance, &title),
        );
    }
    if models.len() > 2 {
        let lines = models[..models.len() - 1].iter().map(|(name, own)| {
            (name.clone(), own.number(&format!("metrics.{key}")), interval(own, key))
        });
        page.figure(
            "models",
            "Scores on the same folds, with 95% intervals. The dashed line is chance.",
            charts::dots(&lines.collect::<Vec<_>>(), chance, &title),
        );
    }
}

/// ROC curves, or predicted against true values.
fn curves(page: &mut Page, result: &Node) {
    let truth = ["truth", "subjects.class_index", "subjects.labels"]
        .into_iter()
        .map(|key| result.values(key))
        .find(|values| !values.is_empty())
        .unwrap_or_default();
    let (classes, rows) = (class_names(result), rows_where(truth, |value| !value.is_nan()));
    let probabilities = result
        .array("predictions.probabilities")
        .and_then(|all| all.view().into_dimensionality::<Ix2>().ok());
    if let Some(all) = probabilities.filter(|all| all.dim() == (truth.len(), classes.len())) {
        let curve = |class: usize| {
            (
                classes[class].as_str(),
                metrics::roc(
                    &pick(&all.column(class).to_vec(), &rows),
                    &rows.iter().map(|&row| truth[row] == class as f64).collect::<Vec<_>>(),
                ),
            )
        };
        let curves: Vec<_> = (usize::from(classes.len() == 2)..classes.len()).map(curve).collect();
        page.figure(
            "roc",
            "The ROC curve of everyone's held-out probability.",
            charts::roc(&curves),
        );
    } else {
        let points = truth
            .iter()
            .zip(result.values("predictions.value"))
            .map(|(&value, &guess)| [value, guess])
            .collect();
        page.figure(
            "predictions",
            "Each person's held-out prediction.",
            charts::scatter(&[("", points)], [result.text("label"), "Predicted"]),
        );
    }
}

/// A connectogram, brain views and BrainNet files of the same links.
pub fn connections(
    page: &mut Page,
    brain: &Brain,
    (name, caption): (&str, &str),
    links: &[Link],
    signs: [&str; 2],
) {
    let drawn = &links[..links.len().min(DRAWN_EDGES)];
    if drawn.is_empty() {
        return;
    }
    page.figure(&format!("{name}_connectogram"), caption, brain.connectogram(drawn, signs));
    if let Some(views) = brain.views(drawn, signs) {
        page.figure(
            &format!("{name}_brain"),
            "The same connections at their regions' centres. The outlines are schematic.",
            views,
        );
    }
    page.attachments.extend(brain.brainnet(name, links));
}

pub fn network_map(
    page: &mut Page,
    brain: &Brain,
    (name, caption): (&str, &str),
    values: &[f64],
    title: &str,
) {
    if let Some(means) = brain.by_network(values) {
        let labels: Vec<&str> =
            brain.networks.iter().map(|network| network.name.as_str()).collect();
        page.figure(name, caption, charts::heat_map(means.view(), &labels, 0.0, title));
    }
}

fn signs(result: &Node) -> [String; 2] {
    let whom = super::whom(result);
    [format!("Stronger {whom}"), format!("Weaker {whom}")]
}

fn top_bars(lines: &[Node], (name, value): (&str, &str)) -> Vec<(String, f64)> {
    lines.iter().take(12).map(|line| (line.text(name).to_owned(), line.number(value))).collect()
}

fn explanation(page: &mut Page, result: &Node, brain: &Brain) {
    let found = result.find("explanation").unwrap_or(result);
    page.heading("Which connections carry it");
    if found.has("note") {
        page.caution(found.text("note"));
    }
    page.paragraph("A score is an edge's part in the model's separation of held-out people. Stability is the share of folds in which the edge is among the top 1%. The difference is in Pearson's r. This is a ranking, not a test of each edge.");
    let (edges, signs) = (found.items("edges"), signs(result));
    let links = brain
        .links(edges, |edge| edge.number("score").max(0.0).copysign(edge.number("difference")));
    connections(
        page,
        brain,
        ("top_edges", "The highest-ranked connections; width shows the score."),
        &links,
        [&signs[0], &signs[1]],
    );
    page.records(
        "The ten highest-ranked connections; edges.tsv has more.",
        edges.iter().take(10),
        &["from", "to", "score", "direction", "difference", "stability"],
    );
    page.figure(
        "regions",
        "The regions with the highest total score.",
        charts::bars(&top_bars(found.items("regions"), ("name", "score")), 0.0, "Score"),
    );
    let scores: Vec<f64> = found.values("edge_scores").iter().map(|score| 1e3 * score).collect();
    network_map(
        page,
        brain,
        ("networks", "The mean score of the edges between each pair of networks."),
        &scores,
        "Score \u{d7} 1000",
    );
    if found.has("ablation") {
        let title = format!("Drop in {}", heading(headline(result)));
        page.figure("ablation", "The drop in held-out performance when a region's connections are set to the training mean.", charts::bars(&top_bars(found.items("ablation"), ("name", "drop")), 0.0, &title));
    }
    inner_workings(page, result, found);
}

fn inner_workings(page: &mut Page, result: &Node, found: &Node) {
    let groups = [result.texts("classes"), vec!["everyone"]].concat();
    let networks = found.texts("networks");
    if let Some(kept) = found.array("kept_networks") {
        let shares = kept.mean_axis(ndarray::Axis(0)).unwrap_or_default();
        let lines: Vec<_> = networks.iter().map(|&name| name.to_owned()).zip(shares).collect();
        page.figure(
            "subgraphs",
            "How often each network's subgraphs are kept to vote.",
            charts::bars(&lines, 0.0, "Share kept"),
        );
    }
    let Some(attention) =
        found.array("attention").and_then(|all| all.view().into_dimensionality::<Ix4>().ok())
    else {
        return;
    };
    page.heading("How subnetworks attend to each other");
    if found.flag("uniform_attention") {
        page.caution("Attention is everywhere within 10% of uniform, so the order of the pathways means nothing.");
    }
    for ((number, group), rounds) in (1..).zip(&groups).zip(attention.outer_iter()) {
        let group = class_name(result, group);
        for (order, matrix) in (1..).zip(rounds.outer_iter()) {
            let caption = format!(
                "Mean attention of each row's network to each column's in round {order}, for {group}. White is uniform attention."
            );
            page.figure(
                &format!("attention_{number}_{order}"),
                &caption,
                charts::heat_map(matrix, &networks, 1.0 / networks.len() as f64, "Attention"),
            );
        }
    }
    let group = groups[attention.dim().0.clamp(1, groups.len()) - 1];
    let own: Vec<Node> = found
        .items("pathways")
        .iter()
        .filter(|path| path.text("group") == group)
        .cloned()
        .collect();
    let uniform = (networks.len() as f64).powi(-(attention.dim().1 as i32));
    let caption = format!(
        "The strongest pathways for {}. The dashed line is what uniform attention gives.",
        class_name(result, group)
    );
    page.figure(
        "pathways",
        &caption,
        charts::bars(&top_bars(&own, ("path", "score")), uniform, "Product of attention"),
    );
}

fn comparison(page: &mut Page, result: &Node, brain: &Brain) {
    const KEYS: &[&str] =
        &["from", "to", "difference", "effect_size", "t", "p_value", "q_value", "p_fwe"];
    page.heading("Differences");
    let (edges, signs) = (result.items("edges.top"), signs(result));
    let links = brain
        .links(edges.iter().filter(|edge| edge.number("q_value") <= 0.05), |edge| edge.number("t"));
    connections(
        page,
        brain,
        (
            "differences",
            "The strongest differences among those with q \u{2264} 0.05; width shows t.",
        ),
        &links,
        [&signs[0], &signs[1]],
    );
    page.records("The ten edges with the largest t; edges.tsv has all. For two groups the effect size is Cohen's d.", edges.iter().take(10), KEYS);
    network_map(
        page,
        brain,
        ("networks", "The mean t of the edges between each pair of networks."),
        result.values("edges.t"),
        "t",
    );
    page.records(
        "The ten pairs of networks with the largest t, from each person's mean over their edges.",
        result.items("networks.top").iter().take(10),
        KEYS,
    );
}
