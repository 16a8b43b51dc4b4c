//! From measured scans, tables and an atlas to a cohort, whether they came from files or memory.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::column::plain;
use super::measure::{Connectivity, Diagonal};
use super::sheet::Sheet;
use super::{Atlas, Cohort, Record, Roles, Scan, Table, ids};
use crate::base::{Opt, Options, Result, Type, bad_data, list};

pub const OPTIONS: &[Opt] = &[
    Opt::new(
        "id",
        Type::Text,
        "",
        "The table's column of IDs; participant_id, subject and the like are found unasked",
    ),
    Opt::new(
        "label",
        Type::Text,
        "",
        "The column to predict; group and diagnosis are found unasked",
    ),
    Opt::new(
        "positive",
        Type::Text,
        "",
        "The label that means a patient; not needed for 0 and 1, or beside a control word such as HC",
    ),
    Opt::new(
        "target",
        Type::Choice(&["auto", "classes", "continuous"]),
        "auto",
        "Whether labels are classes or a measure; auto takes many different numbers for a measure",
    ),
    Opt::new(
        "site",
        Type::Text,
        "",
        "The column of sites, which shapes folds, permutations and harmonisation; site is found unasked, and none turns that off",
    ),
    Opt::new(
        "family",
        Type::Text,
        "",
        "A column whose members stay in one fold; family and family_id are found unasked",
    ),
    Opt::new(
        "covariates",
        Type::List(&Type::Text),
        "",
        "Columns whose effect is removed from connectivity, inside each training fold",
    ),
    Opt::new(
        "networks",
        Type::Structure,
        "",
        "The atlas's grouping to use, derived, or named sets of regions such as {\"A\": \"1-9\", \"B\": [10, 12]}",
    ),
    Opt::new("regions", Type::Structure, "", "The columns to keep, counted from 1, such as 1-116"),
    Opt::new(
        "content",
        Type::Choice(&["auto", "timeseries", "matrices", "edges"]),
        "auto",
        "What the arrays are, where their shape leaves doubt; edges is a table of people x edges",
    ),
    Opt::new(
        "transpose",
        Type::Flag,
        "false",
        "Rows are regions (or edges), and columns time points (or people)",
    ),
    Opt::new(
        "values",
        Type::Choice(&["auto", "r", "z", "raw"]),
        "auto",
        "What matrices hold: correlations, Fisher's z, or anything else to be used as it is",
    ),
    Opt::new(
        "by_position",
        Type::Flag,
        "false",
        "Join the table by row, for data that carries no IDs",
    ),
    Opt::new(
        "where",
        Type::Texts,
        "",
        "Conditions that people must meet, such as age>=18 or site=NYU|UCLA",
    ),
    Opt::new("min_length", Type::Int(1, 1_000_000), "", "Leave out scans with fewer time points"),
    Opt::new(
        "min_per_site",
        Type::Int(1, 1_000_000),
        "",
        "Leave out sites with fewer scans in any class",
    ),
];

/// One scan as it was read.
#[derive(Clone, Debug)]
pub struct RawScan {
    pub id: String,
    pub person: String,
    /// The file, for messages.
    pub origin: String,
    pub data: Connectivity,
    pub diagonal: Diagonal,
    /// The number of regions before any were chosen.
    pub width: usize,
    pub header: Vec<String>,
    /// A square array that was taken for a time series only because it is asymmetric.
    pub ambiguity: Option<crate::base::Error>,
}

impl RawScan {
    pub fn new(id: &str, data: Connectivity) -> Self {
        let (width, diagonal) = (data.regions, Diagonal::Uninformative);
        Self {
            id: id.into(),
            person: ids::person_of(id),
            origin: id.into(),
            data,
            diagonal,
            width,
            header: Vec::new(),
            ambiguity: None,
        }
    }
}

/// The scans of one folder, file or array.
#[derive(Debug, Default)]
pub struct Source {
    pub name: String,
    pub layout: String,
    pub scans: Vec<RawScan>,
    /// Whether the IDs are only positions.
    pub anonymous: bool,
    /// Whether the tool that wrote this layout always writes Fisher's z.
    pub fisher: bool,
    pub assumptions: Vec<String>,
    pub warnings: Vec<String>,
}

#[derive(Debug, Default)]
pub struct Parts {
    pub sources: Vec<Source>,
    pub tables: Vec<Table>,
    /// Columns that came with the scans, one row a scan.
    pub own_columns: Table,
    pub atlas: Option<Atlas>,
    pub selection: Vec<usize>,
    pub simulated: bool,
}

pub fn assemble(mut parts: Parts, options: Options) -> Result<Cohort> {
    let mut record = Record { simulated: parts.simulated, ..Record::default() };
    for source in &mut parts.sources {
        let certain = |raw: &RawScan| raw.data.signal.is_some() && raw.ambiguity.is_none();
        if let Some(ambiguity) = source.scans.iter().find_map(|raw| raw.ambiguity.clone()) {
            source.scans.iter().find(|raw| certain(raw)).ok_or(ambiguity)?;
        }
        record.layouts.push(source.layout.clone());
        record.assumptions.append(&mut source.assumptions);
        record.warnings.append(&mut source.warnings);
        convert_scale(source, options.text("values").unwrap_or("auto"), &mut record)?;
    }
    let atlas = common_atlas(&mut parts)?;
    atlas.networks(options.value("networks"))?;
    let sheet = Sheet::new(&parts, &options, &mut record)?;
    let roles = sheet.roles(&options, &mut record)?;
    let data =
        parts.sources.into_iter().flat_map(|source| source.scans).map(|raw| Arc::new(raw.data));
    let mut scans: Vec<Scan> = sheet
        .rows
        .into_iter()
        .zip(data)
        .map(|((id, person, cells), data)| Scan { id, person, data, cells })
        .collect();
    unite_copies(&mut scans, &mut record);
    record.flow.push(("read".into(), scans.len()));
    let (scans, columns) = (scans.into_iter().map(Arc::new).collect(), sheet.columns.into());
    let mut cohort = Cohort {
        scans,
        atlas: atlas.into(),
        columns,
        roles,
        options: options.into(),
        record: record.into(),
    };
    let Roles { label, site, family, covariates, .. } = &cohort.roles;
    [label, site, family]
        .into_iter()
        .flatten()
        .chain(covariates)
        .try_for_each(|&role| cohort.column(role).check_text())?;
    cohort.apply_selection()?;
    cohort.roles.covariates.clone().into_iter().for_each(|column| cohort.warn_of_gaps(column));
    for scan in cohort.scans.clone().iter().filter(|scan| !scan.data.is_complete()) {
        let regions = scan.data.missing_regions();
        let what = match regions.is_empty() {
            true => format!(
                "{} edges have no value",
                scan.data.edges.iter().filter(|v| v.is_nan()).count()
            ),
            false => format!(
                "no signal in {}",
                list(regions.iter().map(|&region| &cohort.atlas.names[region]))
            ),
        };
        cohort.warn(format!(
            "{}: {what}; models fill the missing edges from the training people.",
            scan.id
        ));
    }
    Ok(cohort)
}

/// Brings a source's matrices to Pearson's r, deciding once for all of them.
fn convert_scale(source: &mut Source, given: &str, record: &mut Record) -> Result<()> {
    let matrices = || source.scans.iter().filter(|raw| raw.data.signal.is_none());
    let peak = |raw: &RawScan| {
        raw.data.edges.iter().filter(|v| v.is_finite()).fold(0f32, |most, v| most.max(v.abs()))
    };
    let Some((largest, origin)) =
        matrices().map(|a| (peak(a), &a.origin)).max_by(|a, b| a.0.total_cmp(&b.0))
    else {
        record.scale = "time series";
        return Ok(());
    };
    let diagonal = |kind| matrices().any(|raw| raw.diagonal == kind);
    let (scale, reason) = match given {
        "r" => ("r", "'values' says so".into()),
        "z" => ("z", "'values' says so".into()),
        "raw" => ("raw", "'values' says so".into()),
        _ if source.fisher => ("z", "this tool writes z".into()),
        _ if diagonal(Diagonal::Infinite) => ("z", "the diagonal is infinite".into()),
        _ if diagonal(Diagonal::Variances) => {
            ("r", "they were covariances, which have been scaled".into())
        }
        _ if largest > 1.001 => ("z", format!("{origin} holds {largest}")),
        _ => ("r", "no value lies beyond 1".into()),
    };
    if largest
        > match scale {
            "r" => 1.001,
            "z" => 20.0,
            _ => 1e12,
        }
    {
        return Err(bad_data!(
            "{origin} holds {largest}, which is too large for {scale} values. Set values to z or raw, as fits the data."
        ));
    }
    let name = match scale {
        "r" => "correlations (r)",
        "z" => "Fisher's z, and converted to r",
        _ => "they are",
    };
    record.assumptions.push(format!("Matrices were taken as {name}: {reason}."));
    record.scale = scale;
    for value in
        source.scans.iter_mut().filter(|a| a.data.signal.is_none()).flat_map(|a| &mut a.data.edges)
    {
        *value = if scale == "z" {
            value.tanh()
        } else if value.is_finite() {
            *value
        } else {
            f32::NAN
        };
    }
    Ok(())
}

fn common_atlas(parts: &mut Parts) -> Result<Atlas> {
    let all: Vec<&RawScan> = parts.sources.iter().flat_map(|source| &source.scans).collect();
    let mut counts: HashMap<usize, usize> = HashMap::new();
    all.iter().for_each(|raw| *counts.entry(raw.data.regions).or_default() += 1);
    let typical = all.iter().rev().max_by_key(|raw| counts[&raw.data.regions]);
    let typical = typical.ok_or_else(|| bad_data!("The data holds nobody."))?;
    if let Some(odd) = all.iter().find(|raw| raw.data.regions != typical.data.regions) {
        return Err(bad_data!(
            "{} has {} regions, but {} has {}. Remove the odd file, keep the shared columns with 'regions', or set transpose=true if rows are regions.",
            odd.origin,
            odd.data.regions,
            typical.origin,
            typical.data.regions
        ));
    }
    let mut named = all.iter().filter(|raw| !raw.header.is_empty());
    let first = named.next().unwrap_or(typical);
    for other in named.filter(|other| other.header != first.header) {
        if let Some((a, b)) =
            other.header.iter().zip(&first.header).find(|(a, b)| plain(a) != plain(b))
        {
            return Err(bad_data!(
                "{} has region '{a}' where {} has '{b}'. Everyone needs the same regions in the same order.",
                other.origin,
                first.origin
            ));
        }
    }
    Atlas::fitted(
        parts.atlas.take(),
        (typical.data.regions, typical.width),
        first.header.clone(),
        parts.selection.clone(),
    )
}

/// Gives identical data one person, so that it cannot straddle folds.
fn unite_copies(scans: &mut [Scan], record: &mut Record) {
    let bits = |row: usize| bytemuck::cast_slice::<f32, u32>(&scans[row].data.edges);
    let mut order: Vec<usize> =
        (0..scans.len()).filter(|&row| scans[row].data.edges.iter().any(|v| !v.is_nan())).collect();
    order.sort_by(|&a, &b| bits(a).cmp(bits(b)).then_with(|| scans[a].id.cmp(&scans[b].id)));
    let copies: Vec<Vec<usize>> = order
        .chunk_by(|&a, &b| bits(a) == bits(b))
        .filter(|rows| rows.len() > 1)
        .map(<[_]>::to_vec)
        .collect();
    for rows in copies {
        record.warnings.push(format!(
            "{} hold the same data; they are kept in one fold.",
            list(rows.iter().map(|&row| &scans[row].id))
        ));
        let (people, first): (HashSet<_>, _) = (
            rows.iter().map(|&row| scans[row].person.clone()).collect(),
            scans[rows[0]].person.clone(),
        );
        scans
            .iter_mut()
            .filter(|scan| people.contains(&scan.person))
            .for_each(|scan| scan.person.clone_from(&first));
    }
}
