//! Gathers all tables into one row for each scan, and finds what their columns are for.

use std::collections::{HashMap, HashSet};

use super::column::{is_missing_in_table, usual};
use super::{Parts, RawScan, Record, Roles, Source, Table, find_column, ids};
use crate::base::{Options, Result, bad_data, bad_usage, list};

const LABELS: &[&str] = &["group", "diagnosis", "dx", "dxgroup", "label", "class"];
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

/// Everything that the tables say, as one row for each scan: ID, person and cells.
pub struct Sheet {
    pub columns: Vec<String>,
    pub rows: Vec<(String, String, Vec<String>)>,
}

impl Sheet {
    pub fn new(parts: &Parts, options: &Options, record: &mut Record) -> Result<Self> {
        let Parts { sources, tables, .. } = parts;
        let origins: Vec<_> = sources
            .iter()
            .enumerate()
            .flat_map(|(n, source)| source.scans.iter().map(move |a| (n, a)))
            .collect();
        let rows =
            origins.iter().map(|(_, a)| (a.id.clone(), a.person.clone(), Vec::new())).collect();
        let mut sheet = Self { columns: Vec::new(), rows };
        let everyone: Vec<usize> = (0..origins.len()).collect();
        let own_rows = (0..parts.own_columns.rows.len()).map(Some).collect::<Vec<_>>();
        sheet.fill(&parts.own_columns, None, &everyone, &own_rows)?;
        let mut homes = HashMap::new();
        let colliding = origins
            .iter()
            .any(|(source, a)| *homes.entry(ids::tokens(&a.person)).or_insert(source) != source);
        let paired = tables.len() == sources.len() && (colliding || options.flag("by_position"));
        if colliding && !paired && !tables.is_empty() && !options.flag("by_position") {
            return Err(bad_data!(
                "The same IDs occur in several data sources. Give one table for each source, in the same order."
            ));
        }
        let mut matched = vec![tables.is_empty(); origins.len()];
        for (number, table) in tables.iter().enumerate() {
            let scans: Vec<usize> = everyone
                .iter()
                .copied()
                .filter(|&scan| !paired || origins[scan].0 == number)
                .collect();
            let named: Vec<_> =
                scans.iter().map(|&scan| (&sources[origins[scan].0], origins[scan].1)).collect();
            let rows = sheet
                .join(table, &scans, &named, options, record)
                .map_err(|error| error.at(&table.name))?;
            scans.iter().zip(rows).for_each(|(&scan, row)| matched[scan] |= row.is_some());
        }
        let consortium: Option<Vec<_>> =
            origins.iter().map(|(_, a)| ids::rest_meta_mdd(&a.person)).collect();
        if let Some(coded) = consortium {
            record.assumptions.push(
                "The IDs are REST-meta-MDD's: S<site>-<group>-<number>, group 1 being depression."
                    .into(),
            );
            sheet.supply(&["site"], coded.iter().map(|(site, _)| *site));
            sheet.supply(
                &["diagnosis", "group"],
                coded.iter().map(|(_, ill)| if *ill { "MDD" } else { "HC" }),
            );
        }
        if sources.len() > 1 {
            sheet.supply(
                &["source"],
                origins.iter().map(|(source, _)| sources[*source].name.as_str()),
            );
            if !options.is("label", "source") {
                sheet.supply(
                    &["site", "siteid"],
                    origins.iter().map(|(source, _)| sources[*source].name.as_str()),
                );
            }
        }
        for ((id, person, _), (source, _)) in
            sheet.rows.iter_mut().zip(&origins).filter(|_| colliding)
        {
            (*id, *person) = (
                format!("{}/{id}", sources[*source].name),
                format!("{}/{person}", sources[*source].name),
            );
        }
        let mut seen = HashMap::new();
        for ((id, ..), (_, raw)) in sheet.rows.iter().zip(&origins) {
            if let Some(other) = seen.insert(id, &raw.origin) {
                return Err(bad_data!(
                    "{other} and {} both have the ID '{id}'. Give each scan its own, such as sub-1_ses-2.",
                    raw.origin
                ));
            }
        }
        record.data_without_rows = sheet
            .rows
            .iter()
            .zip(matched)
            .filter(|(_, matched)| !matched)
            .map(|(row, _)| row.0.clone())
            .collect();
        record.rows_without_data.sort_by_cached_key(|id| ids::natural(id));
        for (ids, what) in [
            (&record.data_without_rows, "Scans with no row in the table"),
            (&record.rows_without_data, "Rows of the table with no data"),
        ] {
            if !ids.is_empty() {
                record.warnings.push(format!("{what} ({}): {}.", ids.len(), list(ids)));
            }
        }
        Ok(sheet)
    }

    fn join(
        &mut self,
        table: &Table,
        scans: &[usize],
        named: &[(&Source, &RawScan)],
        options: &Options,
        record: &mut Record,
    ) -> Result<Vec<Option<usize>>> {
        let id = table.id_column(options.text("id"))?;
        let rows = if options.flag("by_position") {
            let people: Vec<String> =
                named.iter().map(|(source, a)| format!("{}/{}", source.name, a.person)).collect();
            record.assumptions.push("The table was joined by position.".into());
            table.match_by_position(&people.iter().map(String::as_str).collect::<Vec<_>>())?
        } else if named.iter().any(|(source, _)| source.anonymous) {
            return Err(bad_data!(
                "The data carries no IDs. If the table's rows are in the data's order, say so with by_position (--by-position)."
            ));
        } else {
            let id = id.ok_or_else(|| {
                bad_data!(
                    "No ID column was recognised. Set 'id' to one of: {}.",
                    list(&table.columns)
                )
            })?;
            let rows = table.match_by_id(
                id,
                &named.iter().map(|(_, a)| (a.id.as_str(), a.person.as_str())).collect::<Vec<_>>(),
            )?;
            if rows.iter().all(Option::is_none) {
                let (theirs, ours) =
                    (list(table.rows.iter().take(2).map(|row| &row[id])), &named[0].1.id);
                return Err(bad_data!(
                    "No ID in column '{}' ({theirs}) fits the data's ({ours}). Choose another column with 'id'.",
                    table.columns[id]
                ));
            }
            rows
        };
        if let Some(id) = id {
            let used: HashSet<&String> =
                rows.iter().flatten().map(|&row| &table.rows[row][id]).collect();
            record.rows_without_data.extend(
                table.rows.iter().map(|row| &row[id]).filter(|id| !used.contains(id)).cloned(),
            );
            let mut visits: HashMap<&str, usize> = HashMap::new();
            for ((&scan, (_, raw)), name) in scans
                .iter()
                .zip(named)
                .zip(&rows)
                .filter_map(|(scan, row)| Some((scan, &table.rows[(*row)?][id])))
            {
                if is_missing_in_table(name) || self.rows[scan].1 != raw.person {
                    continue;
                }
                let visit = *visits.entry(name).and_modify(|count| *count += 1).or_insert(1);
                let suffix = match raw.id.strip_prefix(&raw.person).filter(|rest| !rest.is_empty())
                {
                    Some(rest) if !name.ends_with(rest) => rest.to_owned(),
                    _ if visit > 1 => format!("_scan-{visit}"),
                    _ => String::new(),
                };
                (self.rows[scan].0, self.rows[scan].1) =
                    (format!("{name}{suffix}"), ids::person_of(name));
            }
        }
        self.fill(table, id, scans, &rows)?;
        Ok(rows)
    }

    fn fill(
        &mut self,
        table: &Table,
        id: Option<usize>,
        scans: &[usize],
        rows: &[Option<usize>],
    ) -> Result<()> {
        let earlier = self.columns.len();
        for (from, name) in table
            .columns
            .iter()
            .enumerate()
            .filter(|(from, name)| Some(*from) != id && !name.is_empty())
        {
            let known = self.columns.iter().position(|column| column.eq_ignore_ascii_case(name));
            let to = known.unwrap_or_else(|| self.add_column(name));
            for (&scan, cell) in scans
                .iter()
                .zip(rows)
                .filter_map(|(scan, row)| Some((scan, table.rows[(*row)?][from].trim())))
            {
                let (id, _, cells) = &mut self.rows[scan];
                if is_missing_in_table(cell) {
                    continue;
                }
                if !cells[to].is_empty()
                    && super::column::canonical(&cells[to]) != super::column::canonical(cell)
                {
                    let cause = if to < earlier {
                        "the tables disagree"
                    } else {
                        "two columns have that name"
                    };
                    return Err(bad_data!(
                        "'{id}' has both '{}' and '{cell}' for '{name}': {cause}. Correct or rename one.",
                        cells[to]
                    ));
                }
                cells[to] = cell.into();
            }
        }
        Ok(())
    }

    fn add_column(&mut self, name: &str) -> usize {
        self.columns.push(name.into());
        self.rows.iter_mut().for_each(|row| row.2.push(String::new()));
        self.columns.len() - 1
    }

    /// Adds a column under the first name, unless the tables have one by any of them.
    fn supply<'a>(&mut self, names: &[&str], values: impl Iterator<Item = &'a str>) {
        if usual(&self.columns, names).is_none() {
            let column = self.add_column(names[0]);
            self.rows.iter_mut().zip(values).for_each(|(row, value)| row.2[column] = value.into());
        }
    }

    pub fn roles(&self, options: &Options, record: &mut Record) -> Result<Roles> {
        let mut role = |option: &str, names: &[&str]| match options.text(option) {
            Some("none") => Ok(None),
            Some(name) => find_column(&self.columns, name).map(Some),
            None => Ok(usual(&self.columns, names).inspect(|&found| {
                record
                    .assumptions
                    .push(format!("Column '{}' is the {option}.", self.columns[found]));
            })),
        };
        let sheet = usual(&self.columns, &["sheet"])
            .filter(|&at| self.rows.iter().any(|row| super::outcome::is_control(&row.2[at])));
        let label =
            role("label", &[LABELS, if sheet.is_some() { &["sheet"] } else { &[] }].concat())?;
        let (site, family) =
            (role("site", &["site", "siteid"])?, role("family", &["family", "familyid"])?);
        let covariates: Vec<usize> = options
            .texts("covariates")
            .iter()
            .map(|name| find_column(&self.columns, name))
            .collect::<Result<_>>()?;
        if label.is_some_and(|label| covariates.contains(&label)) {
            return Err(bad_usage!(
                "The label cannot also be a covariate; take it out of 'covariates'."
            ));
        }
        let other =
            |names: &[&str]| usual(&self.columns, names).filter(|&found| Some(found) != label);
        let (age, sex, motion) =
            (other(&["age", "ageatscan", "ageyears"]), other(&["sex", "gender"]), other(MOTION));
        Ok(Roles {
            label,
            site: site.filter(|&site| Some(site) != label),
            family,
            covariates,
            age,
            sex,
            motion,
        })
    }
}
