//! From a result tree to what people read: plain words, a page with figures, tables, MAT and BrainNet files.

mod biclusters;
mod brain;
mod charts;
mod methods;
mod page;
mod sections;
mod summary;
mod svg;
mod tables;

use crate::results::{Answer, Findings};

use crate::base::Node;

pub fn summary(findings: &Findings) -> Vec<String> {
    if matches!(findings, Findings::Connectivity(_) | Findings::Forward(_)) {
        return Vec::new();
    }
    summary::with_summary(Node::of(findings))
        .texts("summary")
        .into_iter()
        .map(String::from)
        .collect()
}

pub fn is_wanted(findings: &Findings) -> crate::base::Result<bool> {
    let result = Node::of(findings);
    Ok(result.text("kind") != "shard" && !result.flag("options.scores_only"))
}

/// The files of a result's folder, by name.
pub fn files(answer: &Answer) -> crate::base::Result<Vec<(String, Vec<u8>)>> {
    let result = &Node::of(answer);
    let mut files = tables::all(result).expect("in memory");
    let page = sections::page(result);
    files.extend(
        page.attachments.iter().map(|(name, text)| (name.clone(), text.clone().into_bytes())),
    );
    files.push(("report.html".into(), page.render().expect("a valid template").into_bytes()));
    Ok(files)
}

/// A class as it reads in a sentence: a bare number gets the name of its column.
fn class_name(result: &Node, class: &str) -> String {
    let column = ["label", "training.label"].into_iter().find(|key| result.has(key));
    match crate::cohort::column::number(class) {
        Some(_) => format!("{}={class}", column.map_or("class", |key| result.text(key))),
        None => class.into(),
    }
}

fn class_names(result: &Node) -> Vec<String> {
    result.texts("classes").into_iter().map(|class| class_name(result, class)).collect()
}

/// Whom a difference is said of.
fn whom(result: &Node) -> String {
    match result.has("positive") {
        true => format!("in {}", class_name(result, result.text("positive"))),
        false => format!("with higher {}", result.text("label")),
    }
}

/// A number with three decimals, or three digits if it is small or large; a dash if it is missing.
fn figure(value: f64) -> String {
    match value.abs() {
        size if size.is_nan() => "\u{2013}".into(),
        size if size.fract() == 0.0 || size >= 100.0 => format!("{value:.0}"),
        size if size < 0.001 => format!("{value:.1e}"),
        size if size < 0.01 => format!("{value:.4}"),
        size if size < 10.0 => format!("{value:.3}"),
        _ => format!("{value:.1}"),
    }
}

/// A key as a heading, such as `Balanced accuracy` or `AUC`.
fn heading(key: &str) -> String {
    match key {
        "auc" | "mae" | "msr" | "apcc" | "pc" | "ei" | "aei" | "f1" | "f" | "id" => {
            key.to_uppercase()
        }
        "r" | "t" => key.into(),
        "r2" => "R\u{b2}".into(),
        "p_value" => "p".into(),
        "q_value" => "q (FDR)".into(),
        "p_fwe" => "p (FWE)".into(),
        _ => key
            .chars()
            .take(1)
            .flat_map(char::to_uppercase)
            .chain(key.replace('_', " ").chars().skip(1))
            .collect(),
    }
}
