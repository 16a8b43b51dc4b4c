//! A new cohort's labels, in the terms of a saved model.

use std::collections::HashSet;

use crate::base::{Error, Result, bad_data, list};
use crate::cohort::column::canonical;
use crate::cohort::{Cohort, Column, Outcome, is_control};
use crate::stats::{pick, positions_where};
use crate::study::Saved;
use crate::study::saved::Accepted;

/// Each scan's class number or value. It is NaN for a scan with no label, for one that shaped
/// the model, and for one that lacks a covariate. This also settles the cohort's column of labels,
/// and adds to its warnings.
pub fn truth(saved: &Saved, accepted: &mut Accepted) -> Result<Vec<f64>> {
    let is_adjusted = accepted.are_adjusted();
    let Accepted { cohort, seen, shared_ids, .. } = accepted;
    // Unless the user names a column, the one that the model was fitted on comes first.
    if cohort.options.label.is_none()
        && let Some(name) = &saved.about.label
        && let Ok(column) = cohort.find_column(name)
    {
        cohort.roles.set_label(column);
    }
    let mut truth = vec![f64::NAN; cohort.size()];
    let Some(label) = cohort.roles.label else { return Ok(truth) };
    let labelled = positions_where(&cohort.column(label).cells, |cell| !cell.is_empty());
    let values = values_of(&labelled, cohort, label, &saved.about.classes)?;

    let shared_ids: HashSet<&String> = shared_ids.iter().collect();
    let mut seen_count = 0;
    for (&row, value) in labelled.iter().zip(values) {
        if seen[row] {
            // The summary tells of those whom only their ID gives away.
            seen_count += usize::from(!shared_ids.contains(&cohort.scans[row].id));
        } else if is_adjusted[row] {
            truth[row] = value;
        }
    }
    if seen_count > 0 {
        cohort.warn(format!(
            "{seen_count} scans are of the people or families that the model was fitted on. They \
             are predicted, but never scored."
        ));
    }
    Ok(truth)
}

/// The labels of some rows as positions among the model's `classes`, or as values if it has none.
/// `label` is the position of their column.
fn values_of(
    rows: &[usize],
    cohort: &mut Cohort,
    label: usize,
    classes: &[String],
) -> Result<Vec<f64>> {
    let column = cohort.column(label);
    let names_its_positive_class = cohort.options.positive.is_some() && classes.len() == 2;
    if !names_its_positive_class && let Some(values) = by_name(&pick(&column.cells, rows), classes)
    {
        return Ok(values);
    }
    if classes.is_empty() {
        return Ok(pick(&column.numbers()?.ok_or_else(|| mismatch(&column, classes))?, rows));
    }
    if let ([_, _], [only]) = (classes, &cohort.select(rows).column(label).levels().names[..]) {
        return Ok(vec![class_of_everyone(only, cohort, classes); rows.len()]);
    }
    // Two classes under other names are matched by which is the positive one.
    let Ok(Outcome { classes: names, values }) = cohort.select(rows).outcome() else {
        return Err(mismatch(&column, classes));
    };
    let ([_, positive], [_, model_positive]) = (&names[..], classes) else {
        return Err(mismatch(&column, classes));
    };
    if canonical(positive) != canonical(model_positive) {
        cohort.warn(format!("'{positive}' was scored as the model's '{model_positive}'."));
    }
    Ok(values)
}

/// Which of the model's two classes a cohort with the one label `only` is; NaN if that is in doubt.
fn class_of_everyone(only: &str, cohort: &mut Cohort, classes: &[String]) -> f64 {
    let class = match &cohort.options.positive {
        Some(positive) => usize::from(canonical(positive) == canonical(only)),
        None if is_control(only) && !is_control(&classes[1]) => 0,
        None => {
            cohort.warn(format!(
                "Everyone is '{only}', which is not one of the model's classes ({}), so nobody is \
                 scored. Name the patients' label with 'positive'.",
                list(classes)
            ));
            return f64::NAN;
        }
    };
    if canonical(only) != canonical(&classes[class]) {
        cohort.warn(format!("'{only}' was scored as the model's '{}'.", classes[class]));
    }
    class as f64
}

/// Each cell's position among the classes, if every cell names one.
fn by_name(cells: &[&str], classes: &[String]) -> Option<Vec<f64>> {
    let position =
        |cell: &&str| classes.iter().position(|class| canonical(class) == canonical(cell));
    cells.iter().map(|cell| Some(position(cell)? as f64)).collect()
}

fn mismatch(column: &Column, classes: &[String]) -> Error {
    let levels = column.levels().names;
    let predicted = if classes.is_empty() { "a measure".into() } else { list(classes) };
    bad_data!(
        "Column '{}' ({}) does not fit what the model predicts ({predicted}). Set 'label' and \
         'positive', or label=none.",
        column.name,
        list(levels)
    )
}
