//! A result's tables as TSV files.

mod comparison;
mod sheet;
mod wide;

use serde::Serialize;
pub use sheet::as_text;

use self::sheet::Sheet;
use crate::base::NamedFile;
use crate::results::{Biclustering, Evaluation, Explanation, Findings, Performance, Prediction};
use crate::stats::metrics::Metric;

/// A table without rows gives no file.
pub fn all(findings: &Findings) -> Vec<NamedFile> {
    let mut sheets = match findings {
        Findings::Evaluation(result) => of_evaluation(result),
        Findings::Prediction(result) => of_prediction(result),
        Findings::Comparison(result) => comparison::sheets(result),
        Findings::Biclusters(result) | Findings::Assignment(result) => of_biclusters(result),
        Findings::Match(result) => vec![Sheet::of_rows("matches", &result.matches)],
        _ => Vec::from_iter(findings.header().map(wide::scans)),
    };
    if let Some(header) = findings.header() {
        sheets.push(Sheet::of_rows("excluded", &header.excluded));
        sheets.extend(header.matching.iter().map(|own| Sheet::of_rows("matching", &own.balance)));
    }
    sheets.into_iter().filter_map(Sheet::into_file).collect()
}

/// The rows of a part that a result may lack.
fn rows<T>(part: &Option<Vec<T>>) -> &[T] {
    part.as_deref().unwrap_or_default()
}

fn of_evaluation(result: &Evaluation) -> Vec<Sheet> {
    let mut sheets = vec![
        wide::scans_with_predictions(&result.header, &result.predictions),
        metrics(&result.performance),
        Sheet::of_rows("sites", rows(&result.checks.sites)),
        Sheet::of_rows("demographics", rows(&result.demographics)),
    ];
    sheets.extend(result.explanation.iter().flat_map(of_explanation));
    sheets
}

fn of_prediction(result: &Prediction) -> Vec<Sheet> {
    let mut sheets = vec![wide::scans_with_predictions(&result.header, &result.predictions)];
    if let Some(validation) = &result.validation {
        sheets.push(metrics(&validation.performance));
        sheets.push(Sheet::of_rows("sites", rows(&validation.checks.sites)));
    }
    sheets.extend(result.explanation.iter().flat_map(of_explanation));
    sheets
}

fn of_explanation(explanation: &Explanation) -> Vec<Sheet> {
    vec![
        Sheet::of_rows("edges", &explanation.edges),
        Sheet::of_rows("regions", &explanation.regions),
        Sheet::of_rows("interactions", rows(&explanation.interactions)),
        Sheet::of_rows("scales", rows(&explanation.scales)),
        Sheet::of_rows("subgraphs", rows(&explanation.subgraphs)),
        Sheet::of_rows("ablation", rows(&explanation.ablation)),
        Sheet::of_rows("pathways", rows(&explanation.pathways)),
    ]
}

fn of_biclusters(result: &Biclustering) -> Vec<Sheet> {
    let analysis = &result.analysis;
    let mut sheets = vec![
        wide::scans_with_biclusters(result),
        wide::edges_with_biclusters(result),
        Sheet::of_rows("associations", rows(&analysis.associations)),
        Sheet::of_rows("nuisances", rows(&analysis.nuisances)),
        Sheet::of_rows("hubs", rows(&analysis.hubs)),
        Sheet::of_rows("comparison", rows(&result.comparison)),
    ];
    if let Some(subtypes) = &result.subtypes {
        sheets.push(Sheet::of_rows("subtype_traits", rows(&subtypes.traits)));
        sheets.push(Sheet::of_rows("subtype_tests", rows(&subtypes.trait_tests)));
    }
    sheets.extend(
        result.replication.iter().map(|own| Sheet::of_rows("replication", &own.biclusters)),
    );
    sheets.extend(result.controls.iter().map(|own| Sheet::of_rows("controls", &own.biclusters)));
    if let Some(groups) = &analysis.groups {
        sheets.push(Sheet::of_rows("group_tests", &groups.tests));
        sheets.push(Sheet::of_rows("edge_tests", &groups.edges));
    }
    sheets
}

fn metrics(performance: &Performance) -> Sheet {
    #[derive(Serialize)]
    struct Row {
        metric: Metric,
        value: f64,
        low: f64,
        high: f64,
    }
    let mut rows = Vec::new();
    for (&metric, &value) in &performance.metrics {
        let [low, high] = performance.interval(metric);
        rows.push(Row { metric, value, low, high });
    }
    Sheet::of_rows("metrics", &rows)
}
