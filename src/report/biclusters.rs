//! The report's sections for biclusters.

use ndarray::{ArrayView2, Ix2};

use super::brain::Brain;
use super::page::Page;
use super::sections::{connections, network_map};
use super::{charts, figure};
use crate::base::Node;
use crate::cohort::edges;
use crate::stats::{pick, ranking, rows_where};

const ASSOCIATIONS_DRAWN: usize = 4;

fn matrix<'a>(result: &'a Node, path: &str) -> Option<ArrayView2<'a, f64>> {
    result.array(path)?.view().into_dimensionality::<Ix2>().ok()
}

/// Each class's name and rows, or everyone.
fn groups(result: &Node) -> Vec<(&str, Vec<usize>)> {
    let of = |(class, name)| {
        (name, rows_where(result.values("subjects.class_index"), |&own| own == class as f64))
    };
    let classes: Vec<_> = result.texts("classes").into_iter().enumerate().map(of).collect();
    if classes.is_empty() {
        vec![("all", (0..result.items("subjects.ids").len()).collect())]
    } else {
        classes
    }
}

pub fn sections(page: &mut Page, result: &Node, brain: &Brain) {
    overview(page, result);
    differences(page, result);
    associations(page, result);
    let ends: Vec<_> = edges::pairs(brain.names.len()).collect();
    let Some((members, pattern)) =
        matrix(result, "biclusters.edges").zip(matrix(result, "biclusters.pattern"))
    else {
        return;
    };
    for (at, (members, pattern)) in members.outer_iter().zip(pattern.outer_iter()).enumerate() {
        let (number, values): (_, Vec<f64>) = (
            at + 1,
            members
                .iter()
                .zip(pattern)
                .take(ends.len())
                .map(|(member, value)| member * value)
                .collect(),
        );
        let name = format!("bicluster_{number}");
        let order = ranking(&values.iter().map(|value| value.abs()).collect::<Vec<_>>())
            .into_iter()
            .take_while(|&edge| values[edge] != 0.0);
        let links: Vec<_> = order.map(|edge| (ends[edge].0, ends[edge].1, values[edge])).collect();
        page.heading(&format!("Bicluster {number}"));
        if result.values("stability.stable").get(at) == Some(&0.0) {
            page.caution(
                "This bicluster is not stable, so it is not drawn, and should not be interpreted.",
            );
            page.attachments.extend(brain.brainnet(&name, &links));
            continue;
        }
        connections(
            page,
            brain,
            (&name, "The connections in which members differ most from other people."),
            &links,
            ["Stronger in members", "Weaker in members"],
        );
        network_map(
            page,
            brain,
            (
                &format!("{name}_networks"),
                "How members differ, averaged over the edges between each pair of networks.",
            ),
            &pattern.to_vec(),
            "Standard deviations",
        );
        let own = |line: &&Node| line.number("bicluster") == number as f64;
        let hubs = |group: &str, role: &str| {
            result
                .items("hubs")
                .iter()
                .filter(own)
                .filter(|hub| hub.text("group") == group && hub.text("role") == role)
                .map(|hub| hub.text("region"))
                .collect::<Vec<_>>()
                .join(", ")
        };
        let rows = groups(result)
            .into_iter()
            .map(|(group, _)| vec![group.into(), hubs(group, "central"), hubs(group, "peripheral")])
            .collect();
        page.table("Hubs: the regions whose edges in the bicluster are strongest and weakest among its members.", ["Group", "Central", "Peripheral"].map(String::from).into(), rows);
        let differing = result
            .items("groups.edges")
            .iter()
            .filter(own)
            .filter(|line| line.number("q_value") <= 0.05)
            .take(8);
        page.records(
            "Edges that differ between the groups among members; edge_tests.tsv has all.",
            differing,
            &["from", "to", "mean_positive", "mean_other", "t", "q_value"],
        );
    }
}

fn overview(page: &mut Page, result: &Node) {
    page.heading("The biclusters");
    if let Some(picture) = matrix(result, "picture.matrix") {
        let caption = "Z-scored connectivity, with people and edges sorted by their first bicluster and averaged in bins. Edges are signed so that members are high. Sorting alone makes faint blocks even in noise.";
        page.figure(
            "matrix",
            caption,
            charts::reordered(
                picture,
                result.values("picture.people_bounds"),
                result.values("picture.edge_bounds"),
            ),
        );
    }
    if result.has("stability.null") {
        let lines: Vec<_> = (1..)
            .zip(result.values("stability.biclusters"))
            .map(|(number, &own)| (format!("Bicluster {number}"), own))
            .collect();
        page.figure("stability", "Agreement with fits on resampled people. The dashed line is the most that shuffled edges reach.", charts::bars(&lines, result.number("stability.null"), "Jaccard index"));
    }
    let keys = ["biclusters", "stable", "stability", "null_stability", "reconstruction"];
    page.records("Numbers of biclusters compared. Reconstruction is the share of held-out variance explained.", result.items("comparison"), &keys);
    let sets = [
        ("BrainBiC", "quality"),
        ("Random blocks of the same size", "quality.random"),
        ("k-means", "quality.k_means"),
    ];
    let rows = sets.into_iter().filter_map(|(name, path)| Some((name, result.find(path)?))).map(
        |(name, own)| {
            [name.into()]
                .into_iter()
                .chain(["mean_msr", "mean_apcc", "aei"].map(|key| figure(own.number(key))))
                .collect()
        },
    );
    page.table(
        "Quality: lower MSR, and higher APCC and AEI, are better.",
        ["", "MSR", "APCC", "AEI"].map(String::from).into(),
        rows.collect(),
    );
    let columns =
        result.items("columns").iter().map(|column| format!("Mean {}", column.text("name")));
    let profile = |own: &Node| {
        let name = if own.number("subtype") == 0.0 {
            "none".into()
        } else {
            figure(own.number("subtype"))
        };
        [name, figure(own.number("count"))]
            .into_iter()
            .chain(own.values("means").iter().map(|&mean| figure(mean)))
            .collect()
    };
    let head = ["Subtype".into(), "People".into()].into_iter().chain(columns).collect();
    page.table(
        "Each person's strongest bicluster, leaving out unstable ones.",
        head,
        result.items("subtypes.profiles").iter().map(profile).collect(),
    );
}

fn differences(page: &mut Page, result: &Node) {
    let (tested, groups) = (result.values("groups.tested"), groups(result));
    if tested.is_empty() {
        return;
    }
    page.heading("Group differences");
    for (key, title) in
        [("connectivity", "Signed mean connectivity"), ("pc", "Participation coefficient")]
    {
        let mut lines = Vec::new();
        for (number, values) in (1..).zip(
            matrix(result, &format!("biclusters.{key}")).iter().flat_map(|all| all.outer_iter()),
        ) {
            let own = |rows: &[usize]| {
                rows.iter()
                    .filter(|&&row| tested.get(row) == Some(&1.0))
                    .filter_map(|&row| values.get(row).copied())
                    .collect()
            };
            lines.extend(groups.iter().enumerate().map(|(at, (_, rows))| {
                (if at == 0 { format!("Bicluster {number}") } else { String::new() }, at, own(rows))
            }));
        }
        let names: Vec<&str> = groups.iter().map(|(name, _)| *name).collect();
        page.figure(&format!("groups_{key}"), "Median, quartiles and 5th to 95th percentile, for people whose labels the fit did not see.", charts::boxes(&lines, &names, title));
    }
    let caption = format!(
        "{} against the rest. One correction covers these tests and those of single edges.",
        super::class_name(result, result.text("positive"))
    );
    page.records(
        &caption,
        result.items("groups.tests"),
        &[
            "bicluster",
            "measure",
            "mean_positive",
            "mean_other",
            "effect_size",
            "p_value",
            "q_value",
        ],
    );
}

fn associations(page: &mut Page, result: &Node) {
    let (lines @ [_, ..], Some(connectivity)) =
        (result.items("associations"), matrix(result, "biclusters.connectivity"))
    else {
        return;
    };
    page.heading("Associations");
    let order = pick(
        lines,
        &ranking(&lines.iter().map(|line| -line.number("p_value")).collect::<Vec<_>>()),
    );
    let mut drawn = Vec::new();
    for line in &order {
        let (name, number) = (line.text("column"), line.number("bicluster") as usize);
        if drawn.len() < ASSOCIATIONS_DRAWN && !drawn.contains(&(name, number)) {
            drawn.push((name, number));
            let scores = result
                .items("columns")
                .iter()
                .find(|column| column.text("name") == name)
                .map_or(&[][..], |column| column.values("values"));
            let point = |&row: &usize| {
                Some([*connectivity.get([number.checked_sub(1)?, row])?, *scores.get(row)?])
            };
            let points: Vec<_> = groups(result)
                .into_iter()
                .map(|(group, rows)| (group, rows.iter().filter_map(point).collect()))
                .collect();
            let caption = format!(
                "Unadjusted values. Adjusted, in {}: r = {}, q = {}.",
                super::class_name(result, line.text("group")),
                figure(line.number("r")),
                figure(line.number("q_value"))
            );
            page.figure(
                &format!("association_{}", drawn.len()),
                &caption,
                charts::scatter(&points, [&format!("Connectivity of bicluster {number}"), name]),
            );
        }
    }
    page.records(
        "The strongest partial correlations; associations.tsv has all.",
        order.iter().take(10),
        &["bicluster", "column", "group", "count", "r", "p_value", "q_value"],
    );
}
