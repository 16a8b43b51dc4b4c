//! How numbers, metrics, models and people read in a report.

use crate::base::list;
use crate::cohort::column;
use crate::models::Model;
use crate::results::{DesignSummary, Glm, Header, Labels, TermTest, TrainingInfo};
use crate::stats::metrics::Metric;

/// A number with three decimals, or three digits if it is small or large; a dash if it is missing.
pub fn figure(value: f64) -> String {
    match value.abs() {
        size if size.is_nan() => "\u{2013}".into(),
        size if size.fract() == 0.0 || size >= 100.0 => format!("{value:.0}"),
        size if size < 0.001 => format!("{value:.1e}"),
        size if size < 0.01 => format!("{value:.4}"),
        size if size < 10.0 => format!("{value:.3}"),
        _ => format!("{value:.1}"),
    }
}

/// Such as `1 scan` or `60 scans`.
pub fn counted(count: usize, thing: &str) -> String {
    format!("{count} {thing}{}", if count == 1 { "" } else { "s" })
}

/// The name of a file of which each test has one: `edges`, `edges_2` and so on.
pub fn numbered(stem: &str, number: usize) -> String {
    if number == 1 { stem.into() } else { format!("{stem}_{number}") }
}

pub fn metric_title(metric: Metric) -> &'static str {
    match metric {
        Metric::Auc => "AUC",
        Metric::Accuracy => "Accuracy",
        Metric::BalancedAccuracy => "Balanced accuracy",
        Metric::Sensitivity => "Sensitivity",
        Metric::Specificity => "Specificity",
        Metric::Precision => "Precision",
        Metric::F1 => "F1",
        Metric::Brier => "Brier",
        Metric::R => "r",
        Metric::Mae => "MAE",
        Metric::R2 => "R\u{b2}",
    }
}

/// A predictive model as it reads in a sentence, such as `a linear model`.
pub fn model_title(name: &str) -> &str {
    Model::named(name).map_or(name, |model| model.title)
}

/// The same as a heading, such as `Linear model`.
pub fn model_heading(name: &str) -> String {
    let mut letters = model_title(name).trim_start_matches("a ").chars();
    let capital = letters.next().into_iter().flat_map(char::to_uppercase);
    capital.chain(letters).collect()
}

/// The people of a result, and the words for them.
pub struct Participants<'a> {
    pub header: &'a Header,
    /// What stands before a class that is a bare number.
    label_column: &'a str,
    /// What a comparison tests, where that may be other than the label.
    tested: Option<&'a TermTest>,
}

impl<'a> Participants<'a> {
    pub fn of(header: &'a Header) -> Self {
        Self::with_training(header, None)
    }

    /// People on whom a saved model is used may have no labels; its column's name then serves.
    pub fn with_training(header: &'a Header, training: Option<&'a TrainingInfo>) -> Self {
        let trained_on = training.and_then(|training| training.label.as_deref());
        let label_column = header.label.as_deref().or(trained_on).unwrap_or("class");
        Self { header, label_column, tested: None }
    }

    /// The same people, spoken of by what this test is of.
    pub fn tested_for(&self, test: &'a TermTest) -> Self {
        Self { tested: Some(test), ..*self }
    }

    fn glm(&self) -> Option<&'a Glm> {
        self.tested?.glm.as_ref()
    }

    /// Whether tests adjust for a column even though it is inseparable: the user asked for it.
    pub fn is_asked_for(&self, column: &String) -> bool {
        self.header.data.covariates.contains(column)
            || self.tested.is_some_and(|test| test.adjusted_for.contains(column))
    }

    /// What is tested, or else the heading of the labels' column; empty if they have none.
    pub fn label(&self) -> &'a str {
        self.glm().map(|glm| &*glm.test).or(self.header.label.as_deref()).unwrap_or_default()
    }

    /// A class as it reads in a sentence: `ASD`, or `group=2`.
    pub fn class_name(&self, class: &str) -> String {
        match column::number(class) {
            Some(_) => format!("{}={class}", self.label_column),
            None => class.into(),
        }
    }

    pub fn class_names(&self) -> Vec<String> {
        self.header.classes.iter().map(|class| self.class_name(class)).collect()
    }

    pub fn positive_class(&self) -> String {
        self.class_name(self.header.positive.as_deref().unwrap_or_default())
    }

    /// Whom a difference is said of: `in ASD`, `with higher age`, or `by SZ - HC`.
    pub fn whom(&self) -> String {
        if let Some(Glm { test, contrast: Some(contrast), .. }) = self.glm() {
            if contrast == test {
                return format!("with higher {test}");
            } else if Some(test) != self.header.label.as_ref() || self.header.classes.len() > 2 {
                return format!("by {contrast}");
            }
        }
        match self.header.positive {
            Some(_) => format!("in {}", self.positive_class()),
            None => format!("with higher {}", self.label()),
        }
    }

    /// Such as `60 scans (30 ASD, 30 HC; 2 more were left out) of 116 regions`.
    pub fn description(&self) -> String {
        let Header { subjects, regions, excluded, .. } = self.header;
        let mut notes = Vec::from_iter(self.class_sizes(|_| true));
        if !excluded.is_empty() {
            notes.push(format!("{} more were left out", excluded.len()));
        }
        let mut text = counted(subjects.ids.len(), "scan");
        if !notes.is_empty() {
            text += &format!(" ({})", notes.join("; "));
        }
        format!("{text} of {} regions", regions.names.len())
    }

    /// The same for the scans that tests use, with their people and families if those are fewer.
    pub fn tested(&self, design: &DesignSummary) -> String {
        let scan_count = design.tested.positions().len();
        let mut text = counted(scan_count, "scan");
        if let Some(sizes) = self.class_sizes(|scan| design.tested.get(scan) == Some(&true)) {
            text += &format!(" ({sizes})");
        }
        if design.people < scan_count {
            text += &format!(" of {} people", design.people);
        }
        if design.families < design.people {
            text += &format!(" in {} families", design.families);
        }
        text
    }

    /// The positive class first; none unless the labels were used as classes.
    fn class_sizes(&self, is_counted: impl Fn(usize) -> bool) -> Option<String> {
        let subjects = &self.header.subjects;
        let (Some(_), Some(Labels::Names(labels))) = (&subjects.class_index, &subjects.labels)
        else {
            return None;
        };
        Some(list(self.header.classes.iter().rev().map(|class| {
            let is_member = |&scan: &usize| labels[scan] == *class && is_counted(scan);
            let size = (0..labels.len()).filter(is_member).count();
            format!("{size} {}", self.class_name(class))
        })))
    }
}
