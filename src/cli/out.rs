//! The folder that `check --out` writes.

use std::path::Path;

use hyperreg::Error;
use hyperreg::report::Report;

use super::files::{failed, save};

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
    save(&folder.join("result.json"), &report.to_json(), true)?;
    for answer in &report.properties {
        let folder = folder.join(answer.name.as_deref().filter(|_| report.properties.len() > 1).unwrap_or_default());
        answer
            .proof
            .iter()
            .flat_map(|proof| &proof.files)
            .try_for_each(|file| save(&folder.join(&file.name), &file.text, true))?;
        answer
            .witness
            .iter()
            .try_for_each(|witness| save(&folder.join("witness.itf.json"), &witness.to_itf(), true))?;
    }
    Ok(())
}
