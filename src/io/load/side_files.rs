//! The files that go with the data: tables, atlas and motion.

use std::path::Path;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::base::Result;
use crate::base::options::Texts;
use crate::cohort::{CohortOptions, Parts, Reading};
use crate::io::{atlas, table};

#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct SideFiles {
    /// The participants table (CSV, TSV or a workbook), or several; a participants.tsv in the
    /// data's folder is found unasked.
    participants: Option<Texts>,
    /// The one sheet of a workbook to read; otherwise all are stacked.
    sheet: Option<String>,
    /// aal116, neuromark53 or an atlas file.
    pub atlas: Option<String>,
    /// DPABI's RealignParameter folder, which gives the column mean_fd_jenkinson; found unasked in
    /// a DPABI working folder.
    pub motion: Option<String>,
}

impl SideFiles {
    pub fn table_paths(&self) -> &[String] {
        self.participants.as_ref().map_or(&[], |paths| &paths.0)
    }

    /// The parts of a cohort that has no scans yet, and how to read its arrays. The atlas and the
    /// tables come before the data, so that a fault in them is found at once.
    pub fn read(&self, options: &CohortOptions) -> Result<(Parts, Reading)> {
        let atlas = self.atlas.as_deref().map(atlas::read).transpose()?;
        let reading = Reading::new(options, atlas.as_ref())?;
        let mut tables = Vec::new();
        for path in self.table_paths() {
            tables.push(table::read(
                Path::new(path),
                options.id.as_deref(),
                self.sheet.as_deref(),
            )?);
        }
        let selection = reading.selection.clone();
        Ok((Parts { atlas, tables, selection, ..Parts::default() }, reading))
    }
}
