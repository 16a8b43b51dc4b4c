//! What the columns of the table are for: as the options say, or else by their usual names.

use super::column::find_heading;
use super::outcome::is_control;
use super::sheet::Sheet;
use super::{CohortOptions, Record, find_column};
use crate::base::{Result, bad_usage};

/// The usual headings, in lower case with no punctuation, and the likeliest first.
const LABELS: &[&str] = &["group", "diagnosis", "dx", "dxgroup", "label", "class"];
const SITES: &[&str] = &["site", "siteid"];
const FAMILIES: &[&str] = &["family", "familyid"];
const AGES: &[&str] = &["age", "ageatscan", "ageyears"];
const SEXES: &[&str] = &["sex", "gender"];
const MOTION: &[&str] = &[
    "meanfd",
    "funcmeanfd",
    "fdmean",
    "fd",
    "motion",
    "meanfdjenkinson",
    "meanfdpower",
    "headmotion",
];
/// The column that says which sheet of a workbook a row came from.
const SHEET: &str = "sheet";

/// Each role's position among the cohort's columns.
#[derive(Clone, Debug, Default)]
pub struct Roles {
    pub label: Option<usize>,
    pub site: Option<usize>,
    pub family: Option<usize>,
    pub covariates: Vec<usize>,
    pub age: Option<usize>,
    pub sex: Option<usize>,
    pub motion: Option<usize>,
}

impl Roles {
    pub(super) fn find(
        sheet: &Sheet,
        options: &CohortOptions,
        record: &mut Record,
    ) -> Result<Self> {
        let columns = &sheet.columns;
        let mut column_for = |role: &str, given: &Option<String>, headings: &[&str]| {
            choose_column(columns, role, given.as_deref(), headings, record)
        };
        let label = column_for("label", &options.label, &label_headings(sheet))?;
        let site = column_for("site", &options.site, SITES)?;
        let family = column_for("family", &options.family, FAMILIES)?;

        let covariates = options.covariates.iter().flatten();
        let covariates: Vec<usize> =
            covariates.map(|name| find_column(columns, name)).collect::<Result<_>>()?;
        if label.is_some_and(|label| covariates.contains(&label)) {
            return Err(bad_usage!(
                "The label cannot also be a covariate; take it out of 'covariates'."
            ));
        }
        let unless_label = |column: Option<usize>| column.filter(|_| column != label);
        Ok(Self {
            label,
            site: unless_label(site),
            family,
            covariates,
            age: unless_label(find_heading(columns, AGES)),
            sex: unless_label(find_heading(columns, SEXES)),
            motion: unless_label(find_heading(columns, MOTION)),
        })
    }
}

/// The column that the user gave, or one with a usual heading, which is recorded as an assumption.
/// The name `none` turns the role off.
fn choose_column(
    columns: &[String],
    role: &str,
    given: Option<&str>,
    headings: &[&str],
    record: &mut Record,
) -> Result<Option<usize>> {
    match given {
        Some("none") => Ok(None),
        Some(name) => find_column(columns, name).map(Some),
        None => {
            let column = find_heading(columns, headings);
            if let Some(column) = column {
                record.assumptions.push(format!("Column '{}' is the {role}.", columns[column]));
            }
            Ok(column)
        }
    }
}

/// The headings that a label column may have. In a workbook with a sheet named like healthy
/// controls, the column of the sheets' names is one of them.
fn label_headings(sheet: &Sheet) -> Vec<&'static str> {
    let mut headings = LABELS.to_vec();
    if let Some(column) = find_heading(&sheet.columns, &[SHEET])
        && sheet.rows.iter().any(|row| is_control(&row.cells[column]))
    {
        headings.push(SHEET);
    }
    headings
}
