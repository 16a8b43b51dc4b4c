//! Which of DPABI's columns are which atlas's, and where they lie.
//!
//! DPABI joins all the atlases that it was given, side by side. `ROI_OrderKey_<ID>.tsv` names each
//! column's mask, and `ROI_CenterOfMass_<ID>.mat` has its centre. DPABISurf writes one of each for
//! everyone, and puts the left and right surfaces before any volume.

use std::collections::HashSet;
use std::ops::Range;
use std::path::{Path, PathBuf};

use ndarray::Ix2;

use super::folders::split_session;
use crate::base::{Result, bad_data, list};
use crate::cohort::atlas::is_joined_width;
use crate::cohort::column::normalised;
use crate::cohort::{GivenAtlas, Reading, Source};
use crate::io::archive::Archive;
use crate::io::files::{file_name, read_text, stem};
use crate::io::layouts::names::id_in;
use crate::io::layouts::variables::read_numbers;

/// Words by which the masks of well-known atlases are told.
const ATLAS_FAMILIES: [&str; 9] = [
    "schaefer",
    "aal",
    "harvardoxford",
    "cc200",
    "zalesky",
    "dosenbach",
    "power",
    "tian",
    "brodmann",
];
/// Centres that differ by more between two people are in each one's own space.
const CENTRE_TOLERANCE: f64 = 3.0;

/// The file `<kind>_<ID>` beside a scan's, or else the one for everyone.
fn side_file(scan: &Path, kind: &str, extension: &str) -> Option<PathBuf> {
    let id = id_in(split_session(&stem(scan)).1);
    let names = [format!("{kind}_{id}.{extension}"), format!("{kind}.{extension}")];
    names.map(|name| scan.with_file_name(name)).into_iter().find(|path| path.is_file())
}

/// Neighbouring columns that come from one mask.
struct Block {
    /// The mask's file name.
    mask: String,
    columns: Range<usize>,
}

pub struct OrderKey {
    path: PathBuf,
    blocks: Vec<Block>,
    /// Each column's value in its mask.
    labels: Vec<Option<usize>>,
}

impl OrderKey {
    pub fn beside(scan: &Path) -> Result<Option<Self>> {
        let Some(path) = side_file(scan, "ROI_OrderKey", "tsv") else { return Ok(None) };
        let text = read_text(&path)?;
        let mut key = Self { path, blocks: Vec::new(), labels: Vec::new() };
        for line in text.lines().filter(|line| line.contains('\t')) {
            let cells: Vec<&str> = line.split('\t').map(str::trim).collect();
            // DPABISurf appends the whole key again whenever it is run.
            if cells[0] == "Order" {
                key.blocks.clear();
                key.labels.clear();
                continue;
            }
            let definition = cells[cells.len() - 1];
            let is_sphere = definition.starts_with("Sphere");
            let mask = if is_sphere {
                "spheres"
            } else {
                definition.rsplit(['/', '\\']).next().unwrap_or_default()
            };
            let column = key.labels.len();
            key.labels.push(cells[1].parse().ok());
            match key.blocks.last_mut() {
                Some(block) if block.mask == mask => block.columns.end += 1,
                _ => key.blocks.push(Block { mask: mask.into(), columns: column..column + 1 }),
            }
        }
        Ok(Some(key))
    }

    /// The columns of the masks that are named like the atlas: one of its size, or else all that
    /// fit in it together, as two hemispheres do.
    fn columns_of(&self, atlas: &GivenAtlas) -> Option<Vec<usize>> {
        let mut named: Vec<&Block> = self.blocks.iter().collect();
        named.retain(|block| {
            !atlas.mask.is_empty() && normalised(&block.mask).contains(&atlas.mask)
        });
        if let Some(&whole) = named.iter().find(|block| atlas.may_have(block.columns.len())) {
            return Some(whole.columns.clone().collect());
        }
        let columns: Vec<usize> = named.iter().flat_map(|block| block.columns.clone()).collect();
        // A few regions may be lost to coarse voxels; a mask with other labels is another version.
        let is_part = named.len() == 1 && self.rows_in(atlas, &columns).is_some();
        (atlas.may_have(columns.len()) || is_part).then_some(columns)
    }

    /// The atlas's rows with the labels of these columns.
    fn rows_in(&self, atlas: &GivenAtlas, columns: &[usize]) -> Option<Vec<usize>> {
        let row = |&column: &usize| {
            let label = self.labels[column]?;
            atlas.labels.iter().position(|&known| known == label)
        };
        columns.iter().map(row).collect()
    }

    fn description(&self) -> String {
        let describe = |Block { mask, columns }: &Block| {
            format!("{mask} ({}-{})", columns.start + 1, columns.end)
        };
        format!("{} lists: {}", file_name(&self.path), list(self.blocks.iter().map(describe)))
    }
}

/// How to read the columns of the user's atlas, where a key says which they are.
pub fn choose_columns(
    reading: &Reading,
    key: Option<&OrderKey>,
    first_scan: &Path,
    source: &mut Source,
) -> Result<Reading> {
    let (Some(atlas), Some(key)) = (reading.atlas.as_deref(), key) else {
        return Ok(reading.clone());
    };
    source.files.push(key.path.clone());
    let name = &atlas.atlas.name;
    let Some(own) = key.columns_of(atlas) else {
        check_not_another(atlas, key, &reading.selection)?;
        return Ok(reading.clone());
    };
    let chosen =
        if reading.selection.is_empty() { own.clone() } else { reading.selection.to_vec() };
    let positions = chosen.iter().map(|column| own.iter().position(|own| own == column));
    let positions: Vec<usize> = positions.collect::<Option<_>>().ok_or_else(|| {
        bad_data!(
            "'regions' asks for columns of {} that are not atlas '{name}'. Leave it out; {}.",
            file_name(first_scan),
            key.description()
        )
    })?;
    let rows = atlas.rows_of_size(own.len()).or_else(|| key.rows_in(atlas, &own));
    source.atlas_rows = rows.map(|rows| crate::stats::pick(&rows, &positions));
    let is_everything = chosen.iter().copied().eq(0..key.labels.len());
    Ok(if is_everything { reading.clone() } else { reading.selecting(chosen) })
}

/// For an atlas that no mask is named like: fails unless its columns are known, and are not plainly
/// those of another.
fn check_not_another(atlas: &GivenAtlas, key: &OrderKey, selection: &[usize]) -> Result<()> {
    let family_of = |name: &str| ATLAS_FAMILIES.into_iter().find(|family| name.contains(family));
    let is_chosen = |block: &&Block| {
        selection.is_empty() || selection.iter().any(|column| block.columns.contains(column))
    };
    let chosen: Vec<&Block> = key.blocks.iter().filter(is_chosen).collect();
    let width = chosen.iter().map(|block| block.columns.len()).sum();
    let is_another = |block: &&Block| {
        let mask = normalised(&block.mask);
        let is_renamed_copy = family_of(&mask) == family_of(&atlas.mask)
            && atlas.may_have(width)
            && !mask.contains("networks");
        (family_of(&mask).is_some() || block.mask.ends_with(".gii")) && !is_renamed_copy
    };
    // The user's own table may describe any masks.
    let is_known = !atlas.labels.is_empty() && family_of(&atlas.mask).is_some();
    if is_known && chosen.iter().any(is_another) || selection.is_empty() && !atlas.may_have(width) {
        return Err(bad_data!(
            "No mask is named like atlas '{}'. Choose the atlas of the columns, and if need be \
             those with 'regions'; {}.",
            atlas.atlas.name,
            key.description()
        ));
    }
    Ok(())
}

/// Fails where the columns that were read may not be the atlas's.
pub fn check_columns(reading: &Reading, key: Option<&OrderKey>, source: &Source) -> Result<()> {
    let Some(atlas) = reading.atlas.as_deref() else { return Ok(()) };
    let Some(key) = key else { return check_not_start_of_surfaces(atlas, source) };
    let Some(own) = key.columns_of(atlas) else { return Ok(()) };
    let mut widths = HashSet::from([key.labels.len()]);
    for scan in source.scans.iter().filter(|scan| widths.insert(scan.width)) {
        let agrees = match OrderKey::beside(&scan.files[0])? {
            Some(other) if other.labels.len() == scan.width => {
                other.columns_of(atlas) == Some(own.clone())
            }
            _ => is_joined_width(scan.width) && is_joined_width(key.labels.len()),
        };
        if !agrees {
            return Err(bad_data!(
                "{} has {} columns, and its atlas is not where {}. Extract everyone's signals with \
                 the same masks, or remove the odd file.",
                scan.origin,
                scan.width,
                key.description()
            ));
        }
    }
    Ok(())
}

/// Without a key, only the folder's name tells that the first columns are of surfaces.
fn check_not_start_of_surfaces(atlas: &GivenAtlas, source: &Source) -> Result<()> {
    let scan = &source.scans[0];
    let folder = std::path::absolute(&scan.files[0]).unwrap_or_default().with_file_name("");
    let is_volume_atlas = atlas.joined_columns().is_some() && !atlas.mask.starts_with("schaefer");
    let starts_at_first = scan.selection.is_empty() || scan.selection.contains(&0);
    let has_surfaces = file_name(&folder).contains("SurfLH") && !atlas.may_have(scan.width);
    if is_volume_atlas && starts_at_first && has_surfaces {
        return Err(bad_data!(
            "DPABISurf's {} columns are the left surface's parcels, then the right's, and only \
             then the volume's, so the first are not atlas '{}'. Put ROI_OrderKey.tsv beside the \
             signals, or point at Results/FunVolu/ROISignals_*.",
            scan.width,
            atlas.atlas.name
        ));
    }
    Ok(())
}

/// The centres are only for figures, so a study goes on without them.
pub fn add_centres(source: &mut Source) {
    let first = &source.scans[0];
    let last = &source.scans[source.scans.len() - 1];
    let [Some(centres), others] = [first, last].map(|scan| read_centres(&scan.files[0])) else {
        return;
    };
    let is_near = |(a, b): (&f64, &f64)| (a - b).abs() <= CENTRE_TOLERANCE;
    let others = others.unwrap_or_default();
    if centres.as_flattened().iter().zip(others.as_flattened()).all(is_near) {
        source.centres = centres;
    }
}

fn read_centres(scan: &Path) -> Option<Vec<[f64; 3]>> {
    let mut archive = Archive::open(&side_file(scan, "ROI_CenterOfMass", "mat")?).ok()?;
    let rows = read_numbers(&mut archive, "ROICenter").ok()?.into_dimensionality::<Ix2>().ok()?;
    let centre = |row: ndarray::ArrayView1<f64>| Some([*row.first()?, *row.get(1)?, *row.get(2)?]);
    rows.rows().into_iter().map(centre).collect()
}
