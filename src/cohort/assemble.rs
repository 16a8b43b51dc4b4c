//! From measured scans, tables and an atlas to a cohort, whether they came from files or memory.

use std::collections::HashMap;
use std::sync::Arc;

use super::atlas::DataRegions;
use super::column::normalised;
use super::scan_name::Occasion;
use super::sheet::Sheet;
use super::{
    Atlas, Cohort, CohortOptions, Parts, RawScan, Record, Roles, Scan, ScanName, Source, pooling,
    scale,
};
use crate::base::{Result, bad_data, list};

pub fn assemble(mut parts: Parts, options: CohortOptions) -> Result<Cohort> {
    let mut record = Record { simulated: parts.simulated, ..Record::default() };
    for source in &parts.sources {
        if source.scans.is_empty() {
            return Err(bad_data!("The data holds nobody."));
        }
        check_ambiguous_squares(source)?;
    }
    scale::convert(&mut parts.sources, options.values, &mut record)?;
    for source in &mut parts.sources {
        record.layouts.push(source.layout.clone());
        record.assumptions.append(&mut source.assumptions);
        record.warnings.append(&mut source.warnings);
        record.passed_over.append(&mut source.passed_over);
    }
    name_occasions(&mut parts.sources);
    let atlas = common_atlas(&parts)?;
    // Only to refuse a wrong choice now, and not in the middle of a study.
    atlas.networks(options.networks.as_ref())?;

    let mut sheet = Sheet::gather(&parts, &options, &mut record)?;
    sheet.add_lengths(parts.sources.iter().flat_map(|source| &source.scans));
    let roles = Roles::find(&sheet, &options, &mut record)?;
    let raw_scans = parts.sources.into_iter().flat_map(|source| source.scans);
    let mut scans = Vec::new();
    for (row, raw) in sheet.rows.into_iter().zip(raw_scans) {
        scans.push(Scan {
            id: row.id,
            person: row.person,
            known_as: row.known_as,
            cells: row.cells,
            data: raw.data.into(),
        });
    }
    unite_copies(&mut scans, &mut record);
    record.add_step("read", scans.len());

    let mut cohort = Cohort {
        scans: scans.into_iter().map(Arc::new).collect(),
        atlas: atlas.into(),
        columns: sheet.columns.into(),
        roles,
        options: options.into(),
        record: record.into(),
    };
    let Roles { label, site, family, covariates, .. } = cohort.roles.clone();
    for &column in label.iter().chain(&site).chain(&family).chain(&covariates) {
        cohort.column(column).check_text()?;
    }
    cohort.apply_selection()?;
    for covariate in covariates {
        cohort.warn_of_gaps(covariate);
    }
    warn_of_missing_edges(&mut cohort);
    Ok(cohort)
}

/// Where scans differ in session or task, adds it to each ID that does not name it.
fn name_occasions(sources: &mut [Source]) {
    let mut scans: Vec<&mut RawScan> =
        sources.iter_mut().flat_map(|source| &mut source.scans).collect();
    for (key, occasion) in [("ses", Occasion::Session), ("task", Occasion::Task)] {
        if !occasion.varies(scans.iter().map(|scan| &scan.name)) {
            continue;
        }
        for scan in &mut scans {
            if let Some(value) = occasion.of(&scan.name)
                && occasion.of(&ScanName::parse(&scan.id)) != Some(value)
            {
                scan.id += &format!("_{key}-{value}");
            }
        }
    }
}

/// An asymmetric square passes for a time series only among scans that plainly are time series.
fn check_ambiguous_squares(source: &Source) -> Result<()> {
    let is_plainly_series = |scan: &RawScan| !scan.is_matrix() && scan.ambiguity.is_none();
    match source.scans.iter().find_map(|scan| scan.ambiguity.as_ref()) {
        Some(error) if !source.scans.iter().any(is_plainly_series) => Err(error.clone()),
        _ => Ok(()),
    }
}

fn warn_of_missing_edges(cohort: &mut Cohort) {
    let lack = |scan: &Arc<Scan>| {
        let regions = scan.data.missing_regions();
        let missing_count = scan.data.edges.iter().filter(|value| value.is_nan()).count();
        let names = &cohort.atlas.names;
        match regions[..] {
            [] => format!("{} ({missing_count} edges)", scan.id),
            [only] => format!("{} ({})", scan.id, names[only]),
            [first, ..] => format!("{} ({} and {} more)", scan.id, names[first], regions.len() - 1),
        }
    };
    let incomplete = cohort.scans.iter().filter(|scan| !scan.data.is_complete());
    let lacks: Vec<String> = incomplete.map(lack).collect();
    if !lacks.is_empty() {
        cohort.warn(format!(
            "Scans with no signal in some regions, or missing edges ({}): {}. Models fill those \
             edges from the training people, and compare tests them on those who have them.",
            lacks.len(),
            list(lacks)
        ));
    }
}

/// The atlas of the regions that all scans share. It fails unless they do share them.
fn common_atlas(parts: &Parts) -> Result<Atlas> {
    let scans: Vec<&RawScan> = parts.sources.iter().flat_map(|source| &source.scans).collect();
    check_equal_sizes(&scans)?;
    let header = common_header(&scans)?;
    let mut common: Option<Atlas> = None;
    for source in &parts.sources {
        let first = &source.scans[0];
        let data = DataRegions {
            count: first.data.regions,
            width: first.width,
            header: header.clone(),
            selection: first.selection.to_vec(),
            origin: first.origin.clone(),
            atlas_rows: source.atlas_rows.clone(),
            centres: source.centres.clone(),
        };
        let atlas = Atlas::for_data(parts.atlas.clone(), data)?;
        match &common {
            Some(common) => common.check_same(&atlas).map_err(|error| error.at(&source.name))?,
            None => common = Some(atlas),
        }
    }
    Ok(common.expect("a source"))
}

/// Fails if a scan has not the commonest number of regions.
fn check_equal_sizes(scans: &[&RawScan]) -> Result<()> {
    let mut counts: HashMap<usize, usize> = HashMap::new();
    for scan in scans {
        *counts.entry(scan.data.regions).or_default() += 1;
    }
    let typical = scans.iter().rev().max_by_key(|scan| counts[&scan.data.regions]);
    let typical = typical.expect("a scan");
    match scans.iter().find(|scan| scan.data.regions != typical.data.regions) {
        None => Ok(()),
        Some(odd) => Err(bad_data!(
            "{} has {} regions, but {} has {}. Remove the odd file, keep the shared columns with \
             'regions', or set transpose=true if rows are regions.",
            odd.origin,
            odd.data.regions,
            typical.origin,
            typical.data.regions
        )),
    }
}

/// The names that the files give their regions; empty if none does.
fn common_header(scans: &[&RawScan]) -> Result<Vec<String>> {
    let mut named = scans.iter().filter(|scan| !scan.header.is_empty());
    let Some(first) = named.next() else { return Ok(Vec::new()) };
    for other in named.filter(|other| other.header != first.header) {
        let mut names = other.header.iter().zip(&first.header);
        if let Some((name, expected)) = names.find(|(a, b)| normalised(a) != normalised(b)) {
            return Err(bad_data!(
                "{} has region '{name}' where {} has '{expected}'. Everyone needs the same \
                 regions in the same order.",
                other.origin,
                first.origin
            ));
        }
    }
    Ok(first.header.clone())
}

/// Gives identical data one person, so that it cannot straddle folds.
fn unite_copies(scans: &mut [Scan], record: &mut Record) {
    let sets = sets_of_copies(scans);
    if !sets.is_empty() {
        let ids = |rows: &Vec<usize>| {
            rows.iter().map(|&row| scans[row].id.as_str()).collect::<Vec<_>>().join(" = ")
        };
        let sets = list(sets.iter().map(ids));
        record
            .warnings
            .push(format!("Scans that hold the same data are kept in one fold: {sets}."));
    }
    pooling::unite(scans.iter_mut().map(|scan| &mut scan.person).collect(), &sets);
}

/// Each set of rows whose edges are equal to the bit, in the order of their IDs.
fn sets_of_copies(scans: &[Scan]) -> Vec<Vec<usize>> {
    let bits = |row: usize| bytemuck::cast_slice::<f32, u32>(&scans[row].data.edges);
    let has_values = |&row: &usize| scans[row].data.edges.iter().any(|value| !value.is_nan());
    let mut order: Vec<usize> = (0..scans.len()).filter(has_values).collect();
    order.sort_by(|&a, &b| bits(a).cmp(bits(b)).then_with(|| scans[a].id.cmp(&scans[b].id)));
    let equal = order.chunk_by(|&a, &b| bits(a) == bits(b));
    equal.filter(|rows| rows.len() > 1).map(<[usize]>::to_vec).collect()
}
