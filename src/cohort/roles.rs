//! What the columns of the table are for: as the options say, or else by their usual names.

use super::column::find_heading;
use super::outcome::is_control;
use super::sheet::Sheet;
use super::{CohortOptions, RawScan, Record, find_column};
use crate::base::{Result, bad_usage};

/// The usual headings, in lower case with no punctuation, and the likeliest first.
const LABELS: &[&str] = &["group", "diagnosis", "dx", "dxgroup", "label", "class"];
const SITES: &[&str] = &["site", "siteid"];
const FAMILIES: &[&str] = &["family", "familyid"];
const AGES: &[&str] = &[
    "age",
    "ageatscan",
    "ageyears",
    "ageinyears",
    "ageyrs",
    "interviewage",
    "agemonths",
    "ageinmonths",
];
const SEXES: &[&str] = &["sex", "gender", "sexatbirth"];
const MOTION: &[&str] = &[
    "meanfd",
    "funcmeanfd",
    "fdmean",
    "fd",
    "motion",
    "meanfdjenkinson",
    "meanfdpower",
    "headmotion",
    "meanframewisedisplacement",
    "framewisedisplacement",
    "fdjenkinson",
    "fdpower",
    "meanmotion",
];
/// Only for matrices: of a time series, the length is known.
const LENGTHS: &[&str] =
    &["scanlength", "timepoints", "ntimepoints", "volumes", "nvolumes", "nvols", "nframes"];
/// The column that holds each time series' number of time points.
pub const SCAN_LENGTH: &str = "scan_length";
/// The columns of each scan's session and task, where the data names them.
pub const SESSION: &str = "session";
pub const TASK: &str = "task";
/// The heading of scan lengths if the table has taken that one.
const SCAN_LENGTH_AS_READ: &str = "scan_length_as_read";
/// The column that says which sheet of a workbook a row came from.
pub const SHEET: &str = "sheet";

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
    pub length: Option<usize>,
    /// The column of groups, where something else is the label.
    pub diagnosis: Option<usize>,
    /// The columns that the user declared to hold codes, and amounts.
    categorical: Vec<usize>,
    continuous: Vec<usize>,
    /// The nuisances that are removed from connectivity beside the covariates, as for biclusters.
    pub removed: Vec<usize>,
    /// What the study's tests adjust for. An explanation looks past these too.
    pub adjusted: Vec<usize>,
    /// Those that a fitted model would remove, but must leave, as where they are in other words.
    pub withheld: Vec<usize>,
}

impl Roles {
    /// Makes a column the label, which then has no other role.
    pub fn set_label(&mut self, label: usize) {
        // What was taken for the label by its heading names groups.
        self.diagnosis = self.diagnosis.or(self.label);
        self.label = Some(label);
        let Self { site, age, sex, motion, length, diagnosis, .. } = self;
        for role in [site, age, sex, motion, length, diagnosis] {
            role.take_if(|column| *column == label);
        }
        self.covariates.retain(|&column| column != label);
    }

    /// Those of age, sex, motion and scan length that there are.
    pub fn nuisances(&self) -> impl Iterator<Item = usize> {
        [self.age, self.sex, self.motion, self.length].into_iter().flatten()
    }

    /// Whether a column holds names even if they are written as numbers.
    pub fn holds_names(&self, column: usize) -> bool {
        let by_role = [self.site, self.sex, self.diagnosis].contains(&Some(column));
        self.categorical.contains(&column) || by_role && !self.continuous.contains(&column)
    }

    /// Whether a column's numbers are known to be amounts.
    pub fn is_measure(&self, column: usize) -> bool {
        let by_role = [self.age, self.motion, self.length].contains(&Some(column));
        by_role || self.continuous.contains(&column)
    }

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

        let find_all = |names: &Option<Vec<String>>| -> Result<Vec<usize>> {
            names.iter().flatten().map(|name| find_column(columns, name)).collect()
        };
        let covariates = find_all(&options.covariates)?;
        let categorical = find_all(&options.categorical)?;
        let continuous = find_all(&options.continuous)?;
        if let Some(&both) = categorical.iter().find(|column| continuous.contains(column)) {
            return Err(bad_usage!(
                "'{}' is in both 'categorical' and 'continuous'; take it out of one.",
                columns[both]
            ));
        }
        if label.is_some_and(|label| covariates.contains(&label)) {
            return Err(bad_usage!(
                "The label cannot also be a covariate; take it out of 'covariates'."
            ));
        }
        let unless_label = |column: Option<usize>| column.filter(|_| column != label);
        let as_read = columns.iter().position(|heading| heading == SCAN_LENGTH_AS_READ);
        Ok(Self {
            label,
            site: unless_label(site),
            family,
            covariates,
            age: unless_label(find_heading(columns, AGES)),
            sex: unless_label(find_heading(columns, SEXES)),
            motion: unless_label(find_heading(columns, MOTION)),
            length: unless_label(as_read.or(find_heading(columns, LENGTHS))),
            diagnosis: unless_label(find_heading(columns, LABELS)),
            categorical,
            continuous,
            removed: Vec::new(),
            adjusted: Vec::new(),
            withheld: Vec::new(),
        })
    }
}

impl Sheet {
    /// Adds the column of scan lengths, if all scans are time series.
    pub(super) fn add_lengths<'a>(&mut self, scans: impl Iterator<Item = &'a RawScan>) {
        let lengths = scans.map(|scan| Some(scan.data.signal.as_ref()?.length));
        let Some(lengths) = lengths.collect::<Option<Vec<usize>>>() else { return };
        let is_taken = find_column(&self.columns, SCAN_LENGTH).is_ok();
        self.columns.push(if is_taken { SCAN_LENGTH_AS_READ } else { SCAN_LENGTH }.into());
        for (row, length) in self.rows.iter_mut().zip(lengths) {
            row.cells.push(length.to_string());
        }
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
