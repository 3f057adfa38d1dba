//! Writing files. Nothing is overwritten without `--force`, no input even with it, and a file
//! appears whole or not at all.

use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use hyperreg::Error;

const EXISTS: &str = "the file exists; --force overwrites it";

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

/// Renaming would replace a device, a pipe or a link, where the user means what is behind it.
fn is_written_in_place(path: &Path) -> bool {
    path.symlink_metadata().is_ok_and(|found| !found.is_file())
}

/// What a command may overwrite.
#[derive(Default)]
pub struct Guard {
    pub force: bool,
    /// The files that the command reads or runs.
    pub inputs: Vec<PathBuf>,
}

impl Guard {
    /// Whether this is one of the inputs, by whatever name or link. A device or a pipe has no content to lose.
    pub fn is_input(&self, path: &Path) -> bool {
        let is_same = |input: &PathBuf| input.is_file() && same_file::is_same_file(input, path).unwrap_or(false);
        path.is_file() && self.inputs.iter().any(is_same)
    }

    /// Refuses a file that must stay or cannot be written. Call it before any work is done.
    pub fn ensure_new(&self, path: &Path) -> Result<(), Error> {
        match path.metadata() {
            Ok(found) if found.is_dir() => Err(failed(path, "this is a folder")),
            _ if path.to_string_lossy().ends_with(std::path::is_separator) => Err(failed(path, "this names a folder")),
            _ if self.is_input(path) => Err(failed(path, "this is an input of the command, so it is not overwritten")),
            Ok(found) if found.is_file() && !self.force => Err(failed(path, EXISTS)),
            _ if is_written_in_place(path) => Ok(()),
            _ => ensure_writable(folder_of(path)),
        }
    }

    pub fn save(&self, path: &Path, bytes: impl AsRef<[u8]>) -> Result<(), Error> {
        // A path such as `new/../old` shows what it names only once its folder exists.
        let folder = folder_of(path);
        std::fs::create_dir_all(folder).map_err(|cause| failed(path, cause))?;
        self.ensure_new(path)?;
        let write = || -> std::io::Result<()> {
            if is_written_in_place(path) {
                return std::fs::write(path, &bytes);
            }
            let mut draft = tempfile::Builder::new().make_in(folder, |path| std::fs::File::create_new(path))?;
            draft.write_all(bytes.as_ref())?;
            let placed = if self.force { draft.persist(path) } else { draft.persist_noclobber(path) };
            placed.map(drop).map_err(|cause| cause.error)
        };
        write().map_err(|cause| match cause.kind() {
            ErrorKind::AlreadyExists => failed(path, EXISTS),
            _ => failed(path, cause),
        })
    }
}
