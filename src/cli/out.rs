//! The folder that `check --out` writes.

use std::path::Path;

use hyperreg::Error;
use hyperreg::report::Report;

fn failed(path: &Path, cause: impl std::fmt::Display) -> Error {
    Error::input(format!("{}: {cause}", path.display()))
}

/// Refuses, before any work is done, a folder that holds something.
pub fn ensure_free(folder: &Path, force: bool) -> Result<(), Error> {
    match std::fs::read_dir(folder).map(|mut entries| entries.next().is_some()) {
        Ok(true) if !force => Err(failed(folder, "the folder is not empty; --force overwrites its files")),
        Err(cause) if cause.kind() != std::io::ErrorKind::NotFound => Err(failed(folder, cause)),
        _ => Ok(()),
    }
}

/// With several properties, each gets a folder of its own name.
pub fn write(folder: &Path, report: &Report) -> Result<(), Error> {
    let save = |folder: &Path, name: &str, text: &str| {
        let path = folder.join(name);
        std::fs::create_dir_all(folder).and_then(|()| std::fs::write(&path, text)).map_err(|cause| failed(&path, cause))
    };
    save(folder, "result.json", &report.to_json())?;
    for answer in &report.properties {
        let folder = folder.join(answer.name.as_deref().filter(|_| report.properties.len() > 1).unwrap_or_default());
        answer
            .proof
            .iter()
            .flat_map(|proof| &proof.files)
            .try_for_each(|file| save(&folder, &file.name, &file.text))?;
    }
    Ok(())
}
