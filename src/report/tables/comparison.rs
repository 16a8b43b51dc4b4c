//! A comparison's tables. `tests` numbers its tests, and the files of all but the first end in
//! that number.

use serde::Serialize;

use super::sheet::Sheet;
use super::wide;
use crate::report::words::numbered;
use crate::results::{Comparison, Component, Direction, Header, TermTest};

pub fn sheets(result: &Comparison) -> Vec<Sheet> {
    let mut sheets = vec![
        scans_with_network_means(result),
        Sheet::of_rows("demographics", &result.demographics),
        overview(result),
    ];
    for (number, test) in (1..).zip(result.all_tests()) {
        let mut edges = edges_with_tests(&numbered("edges", number), &result.header, test);
        if let Some(check) = result.qc_fc.as_ref().filter(|_| number == 1) {
            edges.numbers("qc_fc", &check.r);
        }
        sheets.push(edges);
        sheets.push(components(&numbered("components", number), test));
        if let Some(networks) = &test.networks {
            sheets.push(Sheet::of_rows(&numbered("network_pairs", number), &networks.family.top));
        }
    }
    sheets
}

fn scans_with_network_means(result: &Comparison) -> Sheet {
    let mut sheet = wide::scans(&result.header);
    if let Some(networks) = &result.first.networks {
        let columns = networks.means.iter().flat_map(|means| means.columns());
        for (pair, means) in networks.pairs.iter().zip(columns) {
            sheet.numbers(pair, means);
        }
    }
    sheet
}

fn overview(result: &Comparison) -> Sheet {
    #[derive(Serialize)]
    struct Row<'a> {
        number: usize,
        formula: &'a str,
        test: &'a str,
        contrast: &'a str,
        scans: usize,
        test_freedom: usize,
        freedom: f64,
        edges_fdr: usize,
        edges_fwe: f64,
        components_fwe: f64,
    }
    let if_counted = |count: Option<usize>| count.map_or(f64::NAN, |count| count as f64);
    let mut rows = Vec::new();
    for (number, test) in (1..).zip(result.all_tests()) {
        let Some(glm) = &test.glm else { continue };
        rows.push(Row {
            number,
            formula: &glm.formula,
            test: &glm.test,
            contrast: glm.contrast.as_deref().unwrap_or_default(),
            scans: test.tested,
            test_freedom: glm.test_freedom,
            freedom: glm.freedom,
            edges_fdr: test.edges.family.significant_fdr,
            edges_fwe: if_counted(test.edges.family.significant_fwe),
            components_fwe: if_counted(test.significant_components),
        });
    }
    Sheet::of_rows("tests", &rows)
}

fn edges_with_tests(name: &str, header: &Header, test: &TermTest) -> Sheet {
    let tests = &test.edges;
    let mut sheet = wide::edges(name, header);
    for (heading, values) in [
        ("difference", tests.difference.as_ref()),
        ("effect_size", Some(&tests.effect_size)),
        ("t", tests.t.as_ref()),
        ("f", tests.f.as_ref()),
        ("p_value", Some(&tests.p_value)),
        ("q_value", Some(&tests.q_value)),
        ("p_fwe", Some(&tests.p_fwe)),
        ("test_freedom", tests.test_freedom.as_ref()),
        ("freedom", tests.freedom.as_ref()),
        ("tfnbs", tests.tfnbs.as_ref()),
        ("p_tfnbs", tests.p_tfnbs.as_ref()),
    ] {
        if let Some(values) = values {
            sheet.numbers(heading, values);
        }
    }
    if let Some(components) = &test.components {
        sheet.numbers("component", &component_numbers(components, tests.p_value.len()));
    }
    sheet
}

/// For each edge, its component from 1, or 0.
fn component_numbers(components: &[Component], edge_count: usize) -> Vec<f64> {
    let mut numbers = vec![0.0; edge_count];
    for (number, component) in (1_u32..).zip(components) {
        for &edge in component.edge_index.iter().filter(|&&edge| edge < edge_count) {
            numbers[edge] = number.into();
        }
    }
    numbers
}

fn components(name: &str, test: &TermTest) -> Sheet {
    #[derive(Serialize)]
    struct Row<'a> {
        component: usize,
        size: usize,
        direction: Direction,
        p_fwe: f64,
        regions: &'a [String],
    }
    let mut rows = Vec::new();
    for (component, found) in (1..).zip(test.components.iter().flatten()) {
        let Component { size, direction, p_fwe, ref regions, .. } = *found;
        rows.push(Row { component, size, direction, p_fwe, regions });
    }
    Sheet::of_rows(name, &rows)
}
