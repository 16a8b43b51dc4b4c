//! One file for each scan or run: the last step of most layouts.

use std::path::{Path, PathBuf};

use ndarray::{Array2, Axis, Ix2};

use super::censoring;
use super::loader::Loader;
use super::names::{EXTENSIONS, stated_by_name};
use super::recordings::{self, Recording};
use super::variables::{data_name, numbers, squeezed};
use crate::base::{Result, bad_data, memory};
use crate::cohort::{Content, RawScan, Reading, ScanName, Source, Stated, ids};
use crate::io::archive::{Archive, is_archive};
use crate::io::files::{extension, file_name};
use crate::io::grid::Grid;

#[derive(Clone)]
pub struct ScanFile {
    pub id: String,
    pub name: ScanName,
    pub path: PathBuf,
    /// The file that marks the frames to leave out.
    pub outliers: Option<PathBuf>,
}

impl ScanFile {
    pub fn new(id: impl Into<String>, path: &Path) -> Self {
        let id = id.into();
        Self { name: ScanName::parse(&id), id, path: path.into(), outliers: None }
    }
}

impl Recording for ScanFile {
    fn name(&self) -> &ScanName {
        &self.name
    }

    fn into_files(self) -> Vec<PathBuf> {
        vec![self.path]
    }

    fn is_censored(&self) -> bool {
        self.outliers.is_some()
    }
}

/// What a tool's files are like.
#[derive(Clone, Copy)]
pub struct FileKind {
    /// Names the tool for the user.
    pub layout: &'static str,
    pub content: Content,
    /// If nothing, each file's name may tell.
    pub stated: Stated,
    /// The names that the tool gives the array.
    pub variables: &'static [&'static str],
}

impl FileKind {
    pub const fn new(layout: &'static str, content: Content) -> Self {
        Self { layout, content, stated: Stated::Nothing, variables: &[] }
    }
}

/// The data files in the natural order of their IDs, each scan only in its preferred format.
pub fn in_preferred_formats(files: impl IntoIterator<Item = ScanFile>) -> Vec<ScanFile> {
    let mut ranked = Vec::new();
    for file in files {
        let extension = extension(&file.path);
        if let Some(rank) = EXTENSIONS.iter().position(|known| *known == extension) {
            let session = file.name.session.as_deref().map(ids::natural);
            ranked.push(((ids::natural(&file.id), session), rank, file));
        }
    }
    ranked.sort_by(|(a, a_rank, _), (b, b_rank, _)| (a, a_rank).cmp(&(b, b_rank)));
    ranked.dedup_by(|(scan, rank, _), (kept, kept_rank, _)| scan == kept && rank != kept_rank);
    ranked.into_iter().map(|(_, _, file)| file).collect()
}

/// Reads those of the files that are wanted. There must be one at least.
pub fn choose_and_read(loader: &Loader, kind: FileKind, files: Vec<ScanFile>) -> Result<Source> {
    let mut source = Source::default();
    let files = recordings::choose(loader, files, &mut source)?;
    read(loader, kind, &files, source)
}

/// Reads the files into `source`, in parallel.
pub fn read(
    loader: &Loader,
    kind: FileKind,
    files: &[ScanFile],
    mut source: Source,
) -> Result<Source> {
    let reader = FileReader { reading: loader.reading.assuming(kind.content), kind, loader };
    let first = reader.array(&files[0])?;
    if first.is_vector() && reader.reading.content != Content::Series {
        return reader.vectors(files, first.values.len(), source);
    }
    // The first scan tells how much memory all of them need.
    let first = reader.scan(&files[0], first)?;
    let bytes_each = size_of::<f32>() * first.data.edges.len();
    memory::require(files.len() as f64 * bytes_each as f64, "This cohort")?;
    if let Some(signal) = &first.data.signal {
        source.assumptions.push(format!(
            "{} was taken as {} time points of {} regions.",
            first.origin, signal.length, first.data.regions
        ));
    }
    if files.iter().any(ScanFile::is_censored) {
        source.assumptions.push("The frames that *_outliers.tsv marks were left out.".into());
        source.files.extend(files.iter().filter_map(|file| file.outliers.clone()));
    }
    let form = if first.data.signal.is_some() { "time series" } else { "matrices" };
    let read_file = |file| reader.scan(file, reader.array(file)?);
    let mut scans = vec![first];
    scans.extend(loader.run.each(files.len() - 1, |index, _| read_file(&files[index + 1]))?);
    Ok(Source { layout: format!("{}: {form}", kind.layout), scans, ..source })
}

/// What one file holds.
struct FileArray {
    values: Array2<f64>,
    header: Vec<String>,
    /// The file's number of columns, of which `values` may have only the first.
    width: usize,
}

impl FileArray {
    fn is_vector(&self) -> bool {
        self.values.nrows() == 1 || self.width == 1
    }
}

struct FileReader<'a> {
    loader: &'a Loader<'a>,
    reading: Reading,
    kind: FileKind,
}

impl FileReader<'_> {
    fn array(&self, ScanFile { path, outliers, .. }: &ScanFile) -> Result<FileArray> {
        let read = || {
            if is_archive(path) {
                return self.array_in_archive(path);
            }
            let Grid { mut values, header, .. } = Grid::read(path)?;
            if let Some(outliers) = outliers {
                values = censoring::without_outliers(values, outliers)?;
            }
            Ok(FileArray { width: values.ncols(), values, header })
        };
        read().map_err(|error| error.at(path.display()))
    }

    fn array_in_archive(&self, path: &Path) -> Result<FileArray> {
        let mut archive = Archive::open(path)?;
        let usual_name = self.kind.variables.iter().copied().find(|name| archive.has(name));
        let name = data_name(&archive, self.loader.variable.or(usual_name))?;
        let stored_width = match archive.entry(&name).map(|entry| &entry.shape[..]) {
            Some(&[height, width]) if height > 1 => Some(width),
            _ => None,
        };
        let limit = stored_width.map(|width| self.reading.columns_needed(width)).transpose()?;
        let values = squeezed(numbers(archive.read_columns(&name, limit.flatten())?, &name)?);
        let values = if values.ndim() == 1 { values.insert_axis(Axis(0)) } else { values };
        let shape = values.shape().to_vec();
        let values = values.into_dimensionality::<Ix2>().map_err(|_| {
            bad_data!(
                "'{name}' has the shape {shape:?}; each file of a folder must hold one matrix or \
                 time series. Give stacks as DATA of their own."
            )
        })?;
        let width = limit.flatten().and(stored_width).unwrap_or(values.ncols());
        Ok(FileArray { values, header: Vec::new(), width })
    }

    fn stated(&self, path: &Path) -> Stated {
        if self.kind.stated == Stated::Nothing { stated_by_name(path) } else { self.kind.stated }
    }

    fn scan(&self, file: &ScanFile, array: FileArray) -> Result<RawScan> {
        let FileArray { values, header, width } = array;
        let at_file = |error: crate::base::Error| error.at(file.path.display());
        let mut reading = self.reading.stating(self.stated(&file.path));
        let is_cut = width != values.ncols();
        if is_cut {
            reading = reading.selecting(reading.kept(width)?);
        }
        let scan = reading.scan(&file.id, values.view(), &header).map_err(at_file)?;
        let width = if is_cut { width } else { scan.width };
        let ambiguity = scan.ambiguity.map(at_file);
        Ok(from_file(RawScan { ambiguity, width, ..scan }, file))
    }

    /// Files of one person's edges each. They are one table, so that all show the edges' order.
    fn vectors(&self, files: &[ScanFile], length: usize, mut source: Source) -> Result<Source> {
        let mut table = memory::zeros::<f32, _>((files.len(), length), "This cohort")?;
        self.loader.run.map_owned(table.rows_mut(), |number, mut row| {
            let array = self.array(&files[number])?;
            if !array.is_vector() || array.values.len() != length {
                let (height, width) = array.values.dim();
                return Err(bad_data!(
                    "{} is {height} x {width}, but {} is a list of {length} values. Move the file \
                     that is no scan, or set 'pattern'.",
                    files[number].path.display(),
                    files[0].path.display()
                ));
            }
            row.iter_mut().zip(&array.values).for_each(|(cell, &value)| *cell = value as f32);
            Ok(())
        })?;
        let ids: Vec<String> = files.iter().map(|file| file.id.clone()).collect();
        let mut reading = self.reading.stating(self.stated(&files[0].path));
        reading.transpose = false;
        let (scans, note) = (reading.scans_of_edge_table(table.view(), &ids, self.loader.run))
            .map_err(|error| error.at(files[0].path.display()))?;
        source.assumptions.push(note);
        let scans =
            scans.into_iter().zip(files).map(|(scan, file)| from_file(scan, file)).collect();
        Ok(Source { layout: format!("{}: edges", self.kind.layout), scans, ..source })
    }
}

fn from_file(scan: RawScan, ScanFile { name, path, .. }: &ScanFile) -> RawScan {
    RawScan { name: name.clone(), origin: file_name(path), files: vec![path.clone()], ..scan }
}
