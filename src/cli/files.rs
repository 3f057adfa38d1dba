//! Writing files. Nothing is overwritten without `--force`, and a file appears whole or not at all.

use std::io::Write;
use std::path::Path;

use hyperreg::Error;

pub fn failed(path: &Path, cause: impl std::fmt::Display) -> Error {
    Error::input(format!("{}: {cause}", path.display()))
}

/// Refuses, before any work is done, a file that exists.
pub fn ensure_new(path: &Path, force: bool) -> Result<(), Error> {
    match path.metadata() {
        Ok(found) if found.is_dir() => Err(failed(path, "this is a folder")),
        Ok(found) if found.is_file() && !force => Err(failed(path, "the file exists; --force overwrites it")),
        _ => Ok(()),
    }
}

pub fn save(path: &Path, text: &str, force: bool) -> Result<(), Error> {
    ensure_new(path, force)?;
    let write = || -> std::io::Result<()> {
        // Renaming would replace a device, a pipe or a link, where the user means what is behind it.
        if path.symlink_metadata().is_ok_and(|found| !found.is_file()) {
            return std::fs::write(path, text);
        }
        let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
        std::fs::create_dir_all(folder)?;
        let mut draft = tempfile::Builder::new().make_in(folder, |path| std::fs::File::create_new(path))?;
        draft.write_all(text.as_bytes())?;
        draft.persist(path).map(drop).map_err(|cause| cause.error)
    };
    write().map_err(|cause| failed(path, cause))
}
