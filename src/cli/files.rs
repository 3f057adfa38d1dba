//! Writing files. Nothing is overwritten without `--force`, and a file appears whole or not at all.

use std::io::Write;
use std::path::Path;

use hyperreg::Error;

pub fn failed(path: &Path, cause: impl std::fmt::Display) -> Error {
    Error::input(format!("{}: {cause}", path.display()))
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// Refuses, before any work is done, a folder that can neither be written to nor made.
pub fn ensure_writable(folder: &Path) -> Result<(), Error> {
    let nearest = folder.ancestors().find(|path| path.symlink_metadata().is_ok()).unwrap_or(Path::new("."));
    if !nearest.is_dir() {
        return Err(failed(nearest, "this is not a folder, so nothing can be written into it"));
    }
    match tempfile::tempfile_in(nearest) {
        Ok(_) => Ok(()),
        Err(cause) => Err(failed(nearest, format!("nothing can be written into this folder: {}", cause.kind()))),
    }
}

/// Refuses, before any work is done, a file that exists or cannot be written.
pub fn ensure_new(path: &Path, force: bool) -> Result<(), Error> {
    match path.metadata() {
        Ok(found) if found.is_dir() => Err(failed(path, "this is a folder")),
        _ if path.to_string_lossy().ends_with(std::path::is_separator) => Err(failed(path, "this names a folder")),
        Ok(found) if found.is_file() && !force => Err(failed(path, "the file exists; --force overwrites it")),
        _ if is_written_in_place(path) => Ok(()),
        _ => ensure_writable(folder_of(path)),
    }
}

/// Renaming would replace a device, a pipe or a link, where the user means what is behind it.
fn is_written_in_place(path: &Path) -> bool {
    path.symlink_metadata().is_ok_and(|found| !found.is_file())
}

pub fn save(path: &Path, bytes: impl AsRef<[u8]>, force: bool) -> Result<(), Error> {
    ensure_new(path, force)?;
    let write = || -> std::io::Result<()> {
        if is_written_in_place(path) {
            return std::fs::write(path, &bytes);
        }
        let folder = folder_of(path);
        std::fs::create_dir_all(folder)?;
        let mut draft = tempfile::Builder::new().make_in(folder, |path| std::fs::File::create_new(path))?;
        draft.write_all(bytes.as_ref())?;
        draft.persist(path).map(drop).map_err(|cause| cause.error)
    };
    write().map_err(|cause| failed(path, cause))
}
