//! A result's tables as TSV files.

use crate::base::Node;

const TABLES: &[(&str, &str)] = &[
    ("excluded", "excluded"),
    ("sites", "sites"),
    ("demographics", "demographics"),
    ("edges", "explanation.edges"),
    ("regions", "explanation.regions"),
    ("ablation", "explanation.ablation"),
    ("pathways", "explanation.pathways"),
    ("group_tests", "groups.tests"),
    ("edge_tests", "groups.edges"),
    ("associations", "associations"),
    ("hubs", "hubs"),
    ("comparison", "comparison"),
    ("matches", "matches"),
    ("network_pairs", "networks.top"),
];

type Column = (String, Vec<String>);

/// A spreadsheet would run text that starts like a formula; a leading apostrophe keeps it text.
pub fn as_text(text: &str) -> String {
    let is_formula = text.trim_start().starts_with(['=', '+', '-', '@'])
        && !text.parse().is_ok_and(f64::is_finite);
    format!("{}{}", if is_formula { "'" } else { "" }, text.replace(char::is_control, " "))
}

fn number(value: &f64) -> String {
    if value.is_nan() { "n/a".into() } else { Node::Number(*value).to_json() }
}

fn cell(node: &Node) -> String {
    match node {
        Node::Text(text) => as_text(text),
        Node::Number(value) => number(value),
        Node::List(items) => {
            as_text(&items.iter().map(Node::as_text).collect::<Vec<_>>().join(" | "))
        }
        other => other.to_json(),
    }
}

/// A list or a vector as a column.
fn column(result: &Node, name: &str, path: &str) -> Option<Column> {
    Some((
        name.into(),
        match result.find(path)? {
            Node::List(items) => items.iter().map(cell).collect(),
            _ => result.values(path).iter().map(number).collect(),
        },
    ))
}

/// A matrix as one column for each of its rows (`axis` 0) or columns.
fn columns(result: &Node, path: &str, axis: usize, name: impl Fn(usize) -> String) -> Vec<Column> {
    let lanes = result
        .array(path)
        .filter(|values| values.ndim() == 2)
        .into_iter()
        .flat_map(|values| values.axis_iter(ndarray::Axis(axis)));
    lanes.enumerate().map(|(at, lane)| (name(at), lane.iter().map(number).collect())).collect()
}

fn people(result: &Node) -> Vec<Column> {
    let plain = [
        ("id", "subjects.ids"),
        ("label", "subjects.labels"),
        ("site", "subjects.sites"),
        ("predicted", "predictions.labels"),
        ("predicted", "predictions.value"),
        ("probability", "predictions.probability"),
        ("subtype", "subtypes.labels"),
    ];
    let (classes, pairs) = (result.texts("classes"), result.texts("networks.pairs"));
    let mut all: Vec<Column> =
        plain.into_iter().filter_map(|(name, path)| column(result, name, path)).collect();
    all.extend(
        columns(result, "predictions.probabilities", 1, |class| {
            format!("probability_{}", classes.get(class).unwrap_or(&""))
        })
        .into_iter()
        .filter(|_| classes.len() > 2),
    );
    for (name, path) in [
        ("bicluster", "biclusters.subjects"),
        ("stability", "stability.subjects"),
        ("connectivity", "biclusters.connectivity"),
        ("pc", "biclusters.pc"),
    ] {
        all.extend(columns(result, path, 0, |at| format!("{name}_{}", at + 1)));
    }
    all.extend(columns(result, "networks.means", 1, |pair| {
        pairs.get(pair).copied().unwrap_or_default().into()
    }));
    all
}

/// One line for every edge, where the result has something to say of each.
fn edges(result: &Node) -> Vec<Column> {
    let statistics = ["difference", "effect_size", "t", "p_value", "q_value", "p_fwe"]
        .into_iter()
        .filter_map(|key| column(result, key, &format!("edges.{key}")));
    let numbered = [("bicluster", "biclusters.edges"), ("stability", "stability.edges")]
        .into_iter()
        .flat_map(|(name, path)| columns(result, path, 0, |at| format!("{name}_{}", at + 1)));
    let (values, names): (Vec<Column>, _) =
        (statistics.chain(numbered).collect(), result.texts("regions.names"));
    if values.is_empty() {
        return values;
    }
    let (from, to) = crate::cohort::edges::pairs(names.len())
        .map(|(from, to)| (as_text(names[from]), as_text(names[to])))
        .unzip();
    [vec![("from".into(), from), ("to".into(), to)], values].concat()
}

fn metrics(result: &Node) -> Vec<Column> {
    let Some(Node::Map(entries)) = result.find("metrics") else { return Vec::new() };
    let end = |side: usize| {
        entries
            .iter()
            .map(|(key, _)| {
                number(result.values(&format!("intervals.{key}")).get(side).unwrap_or(&f64::NAN))
            })
            .collect()
    };
    let (names, values) = entries.iter().map(|(key, value)| (as_text(key), cell(value))).unzip();
    vec![
        ("metric".into(), names),
        ("value".into(), values),
        ("low".into(), end(0)),
        ("high".into(), end(1)),
    ]
}

pub fn all(result: &Node) -> std::io::Result<Vec<(String, Vec<u8>)>> {
    let records = TABLES.iter().filter_map(|&(name, path)| {
        let lines = result.find(path)?.records()?;
        Some((
            name,
            lines[0]
                .iter()
                .enumerate()
                .map(|(at, (key, _))| {
                    (key.clone(), lines.iter().map(|line| cell(&line[at].1)).collect())
                })
                .collect(),
        ))
    });
    let write = |(name, columns): (&str, Vec<Column>)| {
        let mut out = csv::WriterBuilder::new().delimiter(b'\t').from_writer(Vec::new());
        out.write_record(columns.iter().map(|(name, _)| as_text(name)))?;
        (0..columns[0].1.len()).try_for_each(|row| {
            out.write_record(
                columns.iter().map(|(_, cells)| cells.get(row).map_or("", String::as_str)),
            )
        })?;
        Ok((format!("{name}.tsv"), out.into_inner().map_err(csv::IntoInnerError::into_error)?))
    };
    let made =
        [("subjects", people(result)), ("metrics", metrics(result)), ("edges", edges(result))];
    made.into_iter()
        .chain(records)
        .filter(|(_, columns): &(_, Vec<Column>)| !columns.is_empty())
        .map(write)
        .collect()
}
