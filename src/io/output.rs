//! Output appears whole or not at all, and replaces nothing unless asked.

use std::fs::{self, File};
use std::io::{self, BufWriter, Seek, Write};
use std::path::{Component, Path};

use tempfile::{TempDir, TempPath};

use super::inputs;
use crate::base::{Error, NamedFile, Result, bad_usage};

/// Lists the files of an output folder, so that replacing it removes nobody else's.
const MANIFEST: &str = ".bnkit-files";
/// The ending of the command line's checkpoints, one of which may lie in an output folder.
pub const CHECKPOINT_ENDING: &str = ".partial";
/// How the name of that one starts.
pub const CHECKPOINT_STEM: &str = "bnkit";
const BUFFER_BYTES: usize = 1 << 16;

fn exists_already(path: &Path) -> Error {
    bad_usage!(
        "{} exists already. Choose another name, or replace it with force (--force).",
        path.display()
    )
}

/// The error for an output that could not be created, perhaps because another run came first.
fn not_created(path: &Path, error: io::Error) -> Error {
    if error.kind() == io::ErrorKind::AlreadyExists {
        exists_already(path)
    } else {
        Error::file("write", path)(error)
    }
}

/// Makes something temporary on the file system of `path`, so that a rename completes the output.
/// It lies inside `path` if that is a folder, and otherwise beside it.
fn near<T>(path: &Path, make_in: impl FnOnce(&Path) -> io::Result<T>) -> Result<T> {
    let failed = Error::file("write", path);
    let absolute = std::path::absolute(path).map_err(&failed)?;
    let folder = if path.is_dir() { &absolute } else { absolute.parent().unwrap_or(&absolute) };
    fs::create_dir_all(folder).and_then(|()| make_in(folder)).map_err(&failed)
}

fn staging_folder(path: &Path) -> Result<TempDir> {
    near(path, |folder| tempfile::Builder::new().prefix(".bnkit-").tempdir_in(folder))
}

pub(super) fn is_result_folder(folder: &Path) -> bool {
    folder.join(MANIFEST).exists() && folder.join("result.json").exists()
}

/// Whether there is nothing at `path`, or a folder with at most what a killed run left.
fn is_vacant(path: &Path) -> bool {
    let is_checkpoint = |entry: io::Result<fs::DirEntry>| {
        let name = entry.map(|entry| entry.file_name()).unwrap_or_default();
        let name = name.to_string_lossy();
        name.starts_with(CHECKPOINT_STEM) && name.ends_with(CHECKPOINT_ENDING)
    };
    path.symlink_metadata().is_err()
        || path.read_dir().is_ok_and(|mut entries| entries.all(is_checkpoint))
}

/// Fails at once if writing to `path` would fail later, so that no long run is wasted.
pub fn check_file(path: &Path, force: bool) -> Result<()> {
    check(path, force, Output::File)
}

/// The same for a folder.
pub fn check_folder(path: &Path, force: bool) -> Result<()> {
    check(path, force, Output::Folder)
}

#[derive(PartialEq)]
enum Output {
    File,
    Folder,
}

fn check(path: &Path, force: bool, output: Output) -> Result<()> {
    let wants_folder = output == Output::Folder;
    if path.exists() && path.is_dir() != wants_folder {
        let existing = if wants_folder { "file" } else { "folder" };
        let wanted = if wants_folder { "folder" } else { "file" };
        return Err(bad_usage!(
            "{} is a {existing}, and the output is a {wanted}. Choose another name.",
            path.display()
        ));
    }
    inputs::check_none_is_input([path.into()])?;
    if !force && !is_vacant(path) {
        return Err(exists_already(path));
    }
    // A file without a name shows that the place can be written to, and no signal can leave it.
    near(path, |folder| tempfile::tempfile_in(folder)).map(drop)
}

fn create_parent(path: &Path) -> io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)
}

fn create_file(
    path: &Path,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<File> {
    create_parent(path)?;
    let mut out = BufWriter::with_capacity(BUFFER_BYTES, File::create_new(path)?);
    write(&mut out)?;
    out.into_inner().map_err(io::IntoInnerError::into_error)
}

pub fn write_file(
    path: &Path,
    force: bool,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<()> {
    check_file(path, force)?;
    let failed = Error::file("write", path);
    let staging = staging_folder(path)?;
    let staged = staging.path().join("file");
    let file = create_file(&staged, write).map_err(&failed)?;
    // Old data must not give way to new data that a power cut could still lose.
    if force && path.exists() {
        file.sync_all().map_err(&failed)?;
    }
    let staged = TempPath::try_from_path(staged).map_err(&failed)?;
    let placed = if force { staged.persist(path) } else { staged.persist_noclobber(path) };
    placed.map_err(|failure| not_created(path, failure.error))
}

/// Writes named files as a folder. Replacing one keeps whatever else the user put into it.
pub fn write_folder(path: &Path, force: bool, files: &[NamedFile]) -> Result<()> {
    check_folder(path, force)?;
    let failed = Error::file("write", path);
    let replacing = path.is_dir();
    // The earlier output's files are replaced or removed, and one may since have become an input.
    let old_names = fs::read_to_string(path.join(MANIFEST)).unwrap_or_default();
    let touched = files.iter().map(|file| file.name.as_str()).chain(old_names.lines());
    inputs::check_none_is_input(touched.map(|name| path.join(name)))?;
    let staging = staging_folder(path)?;
    let staged = staging.path().join("new");
    fs::create_dir(&staged).map_err(&failed)?;
    let names: Vec<&str> = files.iter().map(|file| file.name.as_str()).collect();
    let manifest_file = NamedFile::new(MANIFEST, manifest_bytes(&names));
    for NamedFile { name, bytes } in files.iter().chain([&manifest_file]) {
        let file = create_file(&staged.join(name), |out| out.write_all(bytes)).map_err(&failed)?;
        if replacing {
            file.sync_all().map_err(&failed)?;
        }
    }
    if !replacing {
        return fs::rename(&staged, path)
            .map_err(|error| if path.exists() { exists_already(path) } else { failed(error) });
    }
    let manifest = lock_manifest(path, force).map_err(|error| not_created(path, error))?;
    replace_files(path, &staged, &names, manifest).map_err(&failed)
}

fn manifest_bytes(names: &[&str]) -> Vec<u8> {
    names.iter().flat_map(|name| format!("{name}\n").into_bytes()).collect()
}

/// Opens a folder's manifest, which is also the lock that keeps two runs from mixing their files.
fn lock_manifest(folder: &Path, force: bool) -> io::Result<File> {
    let manifest = File::options()
        .read(true)
        .write(true)
        .create(force)
        .create_new(!force)
        .truncate(false)
        .open(folder.join(MANIFEST))?;
    // Some network file systems have no locks; the files are still replaced one by one.
    let _ = manifest.lock();
    Ok(manifest)
}

/// Moves the staged files into `folder`, removes those that only the earlier output had, and
/// brings the manifest up to date.
fn replace_files(
    folder: &Path,
    staged: &Path,
    names: &[&str],
    mut manifest: File,
) -> io::Result<()> {
    let old_names = io::read_to_string(&manifest)?;
    for name in names {
        let target = folder.join(name);
        create_parent(&target)?;
        fs::rename(staged.join(name), target)?;
    }
    for name in old_names.lines() {
        let inside = Path::new(name).components().all(|part| matches!(part, Component::Normal(_)));
        if inside && !names.contains(&name) {
            // The user may have removed it already.
            let _ = fs::remove_file(folder.join(name));
        }
    }
    let bytes = manifest_bytes(names);
    manifest.rewind()?;
    manifest.write_all(&bytes)?;
    manifest.set_len(bytes.len() as u64)
}
