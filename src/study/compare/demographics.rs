//! The table that describes the groups.

use ndarray::Array2;

use crate::base::{Node, Result, tree};
use crate::cohort::folds::Kinship;
use crate::cohort::{Cohort, Outcome};
use crate::stats::hypothesis::{Regression, anova, chi_squared};
use crate::stats::{mean, pick, rows_where, variance};

/// One line for each column: its values in each class, and a test of their difference.
pub fn demographics(cohort: &Cohort, outcome: &Outcome, more: &[&str]) -> Result<Node> {
    let roles = &cohort.roles;
    let named: Vec<usize> =
        more.iter().map(|name| cohort.find_column(name)).collect::<Result<_>>()?;
    let (mut seen, mut lines) = (Vec::new(), Vec::new());
    let people =
        Kinship::of(cohort).families.iter().flatten().map(|scans| scans[0]).collect::<Vec<_>>();
    let (cohort, labels) = (cohort.select(&people), pick(&outcome.values, &people));
    let groups: Vec<_> = (0..outcome.width())
        .map(|class| rows_where(&labels, |&own| outcome.classes.is_empty() || own == class as f64))
        .collect();
    for number in [roles.age, roles.sex, roles.motion, roles.site]
        .into_iter()
        .flatten()
        .chain(roles.covariates.clone())
        .chain(named)
    {
        if seen.contains(&number) {
            continue;
        }
        seen.push(number);
        let column = cohort.column(number);
        let (levels, codes) = column.groups();
        let values = if [roles.sex, roles.site].contains(&Some(number)) {
            None
        } else {
            column.numbers()?
        };
        let present = |rows: &Vec<usize>| {
            rows.iter().copied().filter(|&row| !column.cells[row].is_empty()).collect::<Vec<_>>()
        };
        let at_level = |rows: &[usize], level| {
            rows.iter().copied().filter(|&row| codes[row] == level).collect::<Vec<_>>()
        };
        let (groups, filled): (Vec<_>, _) =
            (groups.iter().map(present).collect(), rows_where(&levels, |level| !level.is_empty()));
        let (test, (statistic, p)) = match (&values, outcome.classes.is_empty()) {
            (Some(values), false) => (
                "ANOVA F",
                anova(&groups.iter().map(|rows| pick(values, rows)).collect::<Vec<_>>()),
            ),
            (Some(values), true) => {
                let effect = Regression::new(
                    &pick(values, &groups[0]),
                    Array2::zeros((groups[0].len(), 0)).view(),
                )
                .effect(&pick(&labels, &groups[0]));
                ("Pearson r", (effect.r, effect.p))
            }
            (None, false) => (
                "chi squared",
                chi_squared(
                    Array2::from_shape_fn((groups.len(), filled.len()), |(g, l)| {
                        at_level(&groups[g], filled[l]).len() as f64
                    })
                    .view(),
                ),
            ),
            (None, true) => (
                "ANOVA F",
                anova(
                    &filled
                        .iter()
                        .map(|&level| pick(&labels, &at_level(&groups[0], level)))
                        .collect::<Vec<_>>(),
                ),
            ),
        };
        let cell = |rows: &Vec<usize>| match &values {
            Some(values) => format!(
                "{:.2} \u{b1} {:.2}",
                mean(pick(values, rows)),
                variance(&pick(values, rows)).sqrt()
            ),
            None if filled.len() > 4 => format!(
                "{} different",
                filled.iter().filter(|&&level| !at_level(rows, level).is_empty()).count()
            ),
            None => filled
                .iter()
                .map(|&level| format!("{}: {}", levels[level], at_level(rows, level).len()))
                .collect::<Vec<_>>()
                .join(", "),
        };
        let missing = cohort.size() - groups.iter().map(Vec::len).sum::<usize>();
        lines.push(tree! { "column": column.name, "groups": Node::list(groups.iter().map(cell)), "missing": missing, "test": test, "statistic": statistic, "p_value": p });
    }
    Ok(Node::List(lines))
}
