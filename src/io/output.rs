//! Output appears whole or not at all, and replaces nothing unless asked.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::Path;

use crate::base::{Error, Kind, Result};

/// Lists the files of an output folder, so that replacing it removes nobody else's.
const MANIFEST: &str = ".bnkit-files";

fn taken(path: &Path) -> Error {
    Error::new(
        Kind::Usage,
        format!(
            "{} exists already. Choose another name, or replace it with force (--force).",
            path.display()
        ),
    )
}

/// A hidden place beside `path`, on the same file system, so that a rename completes the output.
fn staging(path: &Path) -> Result<tempfile::TempDir> {
    let whole = std::path::absolute(path).map_err(Error::file("write", path))?;
    let parent = whole.parent().unwrap_or(&whole);
    let made = fs::create_dir_all(parent)
        .and_then(|()| tempfile::Builder::new().prefix(".bnkit-").tempdir_in(parent));
    made.map_err(Error::file("write", path))
}

fn is_vacant(path: &Path) -> bool {
    path.symlink_metadata().is_err()
        || path.read_dir().is_ok_and(|mut entries| entries.next().is_none())
}

/// Fails now if writing to `path` would fail later, so that no long run is wasted.
pub fn check(path: &Path, force: bool, folder: bool) -> Result<()> {
    if path.exists() && path.is_dir() != folder {
        let (is, wanted) = if folder { ("file", "folder") } else { ("folder", "file") };
        return Err(Error::new(
            Kind::Usage,
            format!(
                "{} is a {is}, and the output is a {wanted}. Choose another name.",
                path.display()
            ),
        ));
    }
    if !force && !is_vacant(path) {
        return Err(taken(path));
    }
    staging(&if path.is_dir() { path.join(MANIFEST) } else { path.to_owned() }).map(drop)
}

fn fill(
    path: &Path,
    write: impl FnOnce(&mut dyn Write) -> std::io::Result<()>,
) -> std::io::Result<File> {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    let mut out = BufWriter::with_capacity(1 << 16, File::create_new(path)?);
    write(&mut out)?;
    out.into_inner().map_err(std::io::IntoInnerError::into_error)
}

pub fn write_file(
    path: &Path,
    force: bool,
    write: impl FnOnce(&mut dyn Write) -> std::io::Result<()>,
) -> Result<()> {
    check(path, force, false)?;
    let (stage, failed) = (staging(path)?, Error::file("write", path));
    let staged = stage.path().join("file");
    let file = fill(&staged, write).map_err(&failed)?;
    // Old data must not give way to new data that a power cut could still lose.
    if force && path.exists() {
        file.sync_all().map_err(&failed)?;
    }
    let staged = tempfile::TempPath::try_from_path(staged).map_err(&failed)?;
    let placed = if force { staged.persist(path) } else { staged.persist_noclobber(path) };
    placed.map_err(|fault| {
        if fault.error.kind() == std::io::ErrorKind::AlreadyExists {
            taken(path)
        } else {
            failed(fault.error)
        }
    })
}

/// Writes named files as a folder. Replacing one keeps whatever else the user put into it.
pub fn write_folder(path: &Path, force: bool, files: &[(String, Vec<u8>)]) -> Result<()> {
    check(path, force, true)?;
    let (replacing, failed) = (path.is_dir(), Error::file("write", path));
    let stage = staging(&if replacing { path.join(MANIFEST) } else { path.to_owned() })?;
    let staged = stage.path().join("new");
    fs::create_dir(&staged).map_err(&failed)?;
    let manifest = (
        MANIFEST.to_owned(),
        files.iter().flat_map(|(name, _)| format!("{name}\n").into_bytes()).collect::<Vec<u8>>(),
    );
    for (name, bytes) in files.iter().chain([&manifest]) {
        let file = fill(&staged.join(name), |out| out.write_all(bytes)).map_err(&failed)?;
        if replacing {
            file.sync_all().map_err(&failed)?;
        }
    }
    if !replacing {
        return fs::rename(&staged, path)
            .map_err(|fault| if path.exists() { taken(path) } else { failed(fault) });
    }
    // The manifest is also the lock that keeps two runs from mixing their files.
    let mut lock = File::options()
        .read(true)
        .write(true)
        .create(force)
        .create_new(!force)
        .truncate(false)
        .open(path.join(MANIFEST))
        .map_err(|fault| {
            if fault.kind() == std::io::ErrorKind::AlreadyExists {
                taken(path)
            } else {
                failed(fault)
            }
        })?;
    // Some network file systems have no locks; the files are still replaced one by one.
    let _ = lock.lock();
    let old = std::io::read_to_string(&lock).map_err(&failed)?;
    let place = |name: &str| {
        path.join(name)
            .parent()
            .map_or(Ok(()), fs::create_dir_all)
            .and_then(|()| fs::rename(staged.join(name), path.join(name)))
    };
    files.iter().try_for_each(|(name, _)| place(name)).map_err(&failed)?;
    let outdated = old.lines().filter(|line| {
        files.iter().all(|(name, _)| name != line)
            && Path::new(line)
                .components()
                .all(|part| matches!(part, std::path::Component::Normal(_)))
    });
    outdated.for_each(|name| drop(fs::remove_file(path.join(name))));
    std::io::Seek::rewind(&mut lock)
        .and_then(|()| lock.write_all(&manifest.1))
        .and_then(|()| lock.set_len(manifest.1.len() as u64))
        .map_err(&failed)
}
