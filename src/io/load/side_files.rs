//! The files that go with the data: tables, atlas and motion.

use std::path::Path;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::base::options::Texts;
use crate::base::{Result, list};
use crate::cohort::column::{ID_NAMES, find_heading, normalised};
use crate::cohort::{Cohort, CohortOptions, GivenAtlas, Parts, Reading, Source, Table, assemble};
use crate::io::delimited::{lines, split, table_separator};
use crate::io::files::read_text;
use crate::io::sheets::Sheets;
use crate::io::{atlas, table};

#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct SideFiles {
    /// The participants table (CSV, TSV or a workbook), or several; a participants.tsv in the
    /// data's folder is found unasked.
    participants: Option<Texts>,
    /// The one sheet of a workbook to read; otherwise all that have the data's IDs are stacked.
    sheet: Option<String>,
    /// aal116, dosenbach160, power264, neuromark53, schaefer100 to schaefer1000 (with _17 for the
    /// order of 17 networks), or an atlas file.
    pub atlas: Option<String>,
    /// DPABI's RealignParameter folder, which gives the column mean_fd_jenkinson; found unasked in
    /// a DPABI working folder.
    pub motion: Option<String>,
}

/// The atlas and the tables. They are read before the data, so that a fault is found at once.
pub struct Sides {
    atlas: Option<GivenAtlas>,
    tables: Vec<Sheets>,
    pub reading: Reading,
}

impl SideFiles {
    pub fn table_paths(&self) -> &[String] {
        self.participants.as_ref().map_or(&[], |paths| &paths.0)
    }

    /// Also puts the IDs of a file that `include` names in that file's place.
    pub fn read(&self, options: &mut CohortOptions) -> Result<Sides> {
        if let Some([path]) = options.include.as_deref()
            && Path::new(path).is_file()
        {
            options.include = Some(listed_ids(Path::new(path), options.id.as_deref())?);
        }
        let atlas = self.atlas.as_deref().map(atlas::read).transpose()?;
        let reading = Reading::new(options, atlas.as_ref())?;
        let read_table = |path: &String| {
            table::read_sheets(Path::new(path), options.id.as_deref(), self.sheet.as_deref())
        };
        let tables = self.table_paths().iter().map(read_table).collect::<Result<_>>()?;
        Ok(Sides { atlas, tables, reading })
    }
}

/// A file's IDs: those of its one line, or else of its ID column or its first.
fn listed_ids(path: &Path, id_heading: Option<&str>) -> Result<Vec<String>> {
    let text = read_text(path)?;
    let lines: Vec<&str> =
        lines(&text).map(|line| line.text).filter(|line| !line.trim().is_empty()).collect();
    let separator = table_separator(&lines);
    let mut rows: Vec<Vec<String>> = lines.iter().map(|line| split(line, separator)).collect();
    if rows.len() < 2 {
        return Ok(rows.concat());
    }
    let own_heading = id_heading.map(normalised);
    let headings = [&Vec::from_iter(own_heading.as_deref()), ID_NAMES].concat();
    let id_column = find_heading(&rows[0], &headings);
    if id_column.is_some() {
        rows.remove(0);
    }
    let cells = rows.into_iter().filter_map(|row| row.into_iter().nth(id_column.unwrap_or(0)));
    Ok(cells.filter(|id| !id.is_empty()).collect())
}

impl Sides {
    /// The cohort of some sources, with the columns that came with their scans.
    pub fn assemble(
        self,
        mut sources: Vec<Source>,
        scan_columns: Table,
        options: CohortOptions,
    ) -> Result<Cohort> {
        let mut tables = Vec::new();
        for sheets in self.tables {
            let has_people = |table: &Table, id_column| {
                !options.by_position
                    && sources.iter().any(|source| table.has_any_of(id_column, source))
            };
            let (table, notes) = sheets.combine(options.id.as_deref(), has_people)?;
            if !notes.is_empty() {
                sources[0].assumptions.push(format!(
                    "Sheets of {} with no ID column or none of the data's IDs were passed over: \
                     {}.",
                    table.name,
                    list(notes)
                ));
            }
            tables.push(table);
        }
        let parts = Parts { sources, tables, scan_columns, atlas: self.atlas, simulated: false };
        assemble(parts, options)
    }
}
