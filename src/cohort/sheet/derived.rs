//! The columns that come from the data and not from a table.

use super::{Placed, Sheet};
use crate::cohort::column::find_heading;
use crate::cohort::roles::{SESSION, TASK};
use crate::cohort::scan_name::Occasion;
use crate::cohort::{CohortOptions, Record, Source, ids, pooling};

impl Sheet {
    pub(super) fn add_derived_columns(
        &mut self,
        sources: &[Source],
        scans: &[Placed],
        options: &CohortOptions,
        record: &mut Record,
    ) {
        self.add_columns_from_consortium_ids(scans, record);
        let names = || scans.iter().map(|placed| &placed.scan.name);
        for (heading, occasion) in [(SESSION, Occasion::Session), (TASK, Occasion::Task)] {
            if names().any(|name| occasion.of(name).is_some()) {
                let values = names().map(|name| occasion.of(name).unwrap_or_default());
                self.add_column_unless_present(&[heading], values);
            }
        }
        if sources.len() > 1 {
            let source_names = || scans.iter().map(|placed| placed.source.name.as_str());
            self.add_column_unless_present(&["source"], source_names());
            // Each source is a site, unless the sources are what is to be told apart.
            if options.label.as_deref() != Some("source") && !pooling::are_occasions(sources) {
                self.add_column_unless_present(&["site", "siteid"], source_names());
            }
        }
    }

    /// Adds a column under the first name, unless the tables have one by any of them.
    fn add_column_unless_present<'a>(
        &mut self,
        names: &[&str],
        values: impl Iterator<Item = &'a str>,
    ) {
        if find_heading(&self.columns, names).is_none() {
            let column = self.add_column(names[0]);
            for (row, value) in self.rows.iter_mut().zip(values) {
                row.cells[column] = value.into();
            }
        }
    }

    /// REST-meta-MDD's IDs hold the site and the diagnosis.
    fn add_columns_from_consortium_ids(&mut self, scans: &[Placed], record: &mut Record) {
        let decoded = scans.iter().map(|placed| ids::rest_meta_mdd(&placed.scan.name.person));
        let Some(decoded) = decoded.collect::<Option<Vec<_>>>() else { return };
        record.assumptions.push(
            "The IDs are REST-meta-MDD's: S<site>-<group>-<number>, group 1 being depression."
                .into(),
        );
        self.add_column_unless_present(&["site"], decoded.iter().map(|&(site, _)| site));
        let diagnoses =
            decoded.iter().map(|&(_, is_patient)| if is_patient { "MDD" } else { "HC" });
        self.add_column_unless_present(&["diagnosis", "group"], diagnoses);
    }
}
