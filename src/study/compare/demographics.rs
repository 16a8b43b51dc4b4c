//! The table that describes the groups, on each person's first scan in each class.

use ndarray::Array2;

use crate::base::Result;
use crate::cohort::column::Levels;
use crate::cohort::folds::Kinship;
use crate::cohort::{Cohort, Outcome, representatives};
use crate::results::Demographic;
use crate::stats::hypothesis::{TestOutcome, anova, chi_squared, pearson};
use crate::stats::{mean, pick, positions_where, variance};

/// With more levels than this, a cell only says how many there are.
const MOST_LEVELS_LISTED: usize = 4;

/// One line for each of age, sex, motion, site, the covariates, any other confound and the columns
/// named in `more`.
pub fn demographics(
    cohort: &Cohort,
    outcome: &Outcome,
    confounds: &[usize],
    more: &[String],
) -> Result<Vec<Demographic>> {
    let roles = &cohort.roles;
    let mut columns =
        Vec::from_iter([roles.age, roles.sex, roles.motion, roles.site].into_iter().flatten());
    columns.extend(&roles.covariates);
    columns.extend(confounds.iter().filter(|&&column| Some(column) != roles.label));
    for name in more {
        columns.push(cohort.find_column(name)?);
    }
    let mut first_scans = Vec::new();
    for scans in Kinship::of(cohort).families.iter().flatten() {
        first_scans.extend(representatives(&outcome.values, outcome.width(), scans));
    }
    let people = cohort.select(&first_scans);
    let labels = outcome.select(&first_scans);
    let mut lines = Vec::new();
    for (position, &column) in columns.iter().enumerate() {
        if !columns[..position].contains(&column) {
            lines.push(describe(&people, &labels, column)?);
        }
    }
    Ok(lines)
}

/// What a column says of each class, and the test of their difference.
struct Description {
    /// The table's text for each class.
    cells: Vec<String>,
    test: &'static str,
    /// The statistic and its p-value.
    outcome: TestOutcome,
}

fn describe(people: &Cohort, labels: &Outcome, position: usize) -> Result<Demographic> {
    let column = people.column(position);
    // Each class's rows that have a value. For a continuous target, everyone is one class.
    let mut groups: Vec<Vec<usize>> = if labels.is_continuous() {
        vec![(0..people.size()).collect()]
    } else {
        (0..labels.width()).map(|class| labels.rows_of(class)).collect()
    };
    for rows in &mut groups {
        rows.retain(|&row| !column.cells[row].is_empty());
    }
    let numbers = if people.roles.holds_names(position) { None } else { column.numbers()? };
    let Description { cells, test, outcome: TestOutcome { statistic, p_value } } = match numbers {
        Some(values) => describe_numbers(&values, &groups, labels),
        None => {
            let Levels { names: levels, codes } = column.levels();
            describe_levels(&levels, &codes, &groups, labels)
        }
    };
    Ok(Demographic {
        column: column.name.into(),
        groups: cells,
        missing: people.size() - groups.iter().map(Vec::len).sum::<usize>(),
        test: test.into(),
        statistic,
        p_value,
    })
}

fn describe_numbers(values: &[f64], groups: &[Vec<usize>], labels: &Outcome) -> Description {
    let by_group: Vec<Vec<f64>> = groups.iter().map(|rows| pick(values, rows)).collect();
    let cell = |of_group: &Vec<f64>| {
        format!("{:.2} \u{b1} {:.2}", mean(of_group.iter().copied()), variance(of_group).sqrt())
    };
    let cells = by_group.iter().map(cell).collect();
    if labels.is_continuous() {
        let outcome = pearson(&by_group[0], &pick(&labels.values, &groups[0]));
        Description { cells, test: "Pearson r", outcome }
    } else {
        Description { cells, test: "ANOVA F", outcome: anova(&by_group) }
    }
}

/// `codes` gives each person's position among the `names` of the levels.
fn describe_levels(
    names: &[String],
    codes: &[usize],
    groups: &[Vec<usize>],
    labels: &Outcome,
) -> Description {
    let levels = positions_where(names, |name| !name.is_empty());
    let rows_at = |group: usize, level: usize| -> Vec<usize> {
        groups[group].iter().copied().filter(|&row| codes[row] == level).collect()
    };
    let counts = Array2::from_shape_fn((groups.len(), levels.len()), |(group, position)| {
        rows_at(group, levels[position]).len() as f64
    });
    let mut cells = Vec::new();
    for of_group in counts.rows() {
        cells.push(if levels.len() > MOST_LEVELS_LISTED {
            format!("{} different", of_group.iter().filter(|&&count| count > 0.0).count())
        } else {
            let each = levels.iter().zip(of_group);
            let each = each.map(|(&level, count)| format!("{}: {count}", names[level]));
            each.collect::<Vec<_>>().join(", ")
        });
    }
    if labels.is_continuous() {
        let labels_at = |&level: &usize| pick(&labels.values, &rows_at(0, level));
        let by_level: Vec<Vec<f64>> = levels.iter().map(labels_at).collect();
        Description { cells, test: "ANOVA F", outcome: anova(&by_level) }
    } else {
        Description { cells, test: "chi squared", outcome: chi_squared(counts.view()) }
    }
}
