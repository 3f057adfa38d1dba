//! The folder that `check --out` writes. It appears whole or not at all, and holds one run's results.

use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use hyperreg::report::Report;
use hyperreg::{Certificate, Error, Input, Options};

use super::files::{ensure_writable, failed};

/// The report of the run.
pub const RESULT: &str = "result.json";

/// Refuses, before any work is done, a folder that holds something.
pub fn ensure_free(folder: &Path, force: bool) -> Result<(), Error> {
    ensure_writable(folder)?;
    match std::fs::read_dir(folder).map(|mut entries| entries.next().is_some()) {
        Ok(true) if !force => Err(failed(folder, "the folder is not empty; --force overwrites its files")),
        Err(cause) if cause.kind() != ErrorKind::NotFound => Err(failed(folder, cause)),
        _ => Ok(()),
    }
}

fn create(path: &Path, text: &str) -> std::io::Result<()> {
    path.parent().map_or(Ok(()), std::fs::create_dir_all)?;
    let mut file = std::fs::File::create_new(path)?;
    // Some file systems report a full disk only when the data reaches it.
    file.write_all(text.as_bytes()).and_then(|()| file.sync_all())
}

/// Writes a draft, and renames it. A folder that exists may hold other files, so there each file is
/// renamed by itself, in order, once the `stale` ones are gone.
fn publish(folder: &Path, files: &[(PathBuf, String)], stale: &[PathBuf]) -> std::io::Result<()> {
    let exists = folder.is_dir();
    let beside = if exists { folder } else { folder.parent().unwrap_or(folder) };
    std::fs::create_dir_all(beside)?;
    let scratch = tempfile::Builder::new().prefix(".hyperreg").tempdir_in(Path::new(".").join(beside))?;
    let draft = scratch.path().join("draft");
    files.iter().try_for_each(|(name, text)| create(&draft.join(name), text))?;
    if !exists {
        return std::fs::rename(draft, folder);
    }
    for path in stale.iter().filter(|path| path.exists()) {
        std::fs::remove_file(path)?;
        if let Some(inner) = path.parent().filter(|&inner| inner != folder) {
            // It stays for as long as it holds something.
            let _ = std::fs::remove_dir(inner);
        }
    }
    files.iter().try_for_each(|(name, _)| {
        folder.join(name).parent().map_or(Ok(()), std::fs::create_dir_all)?;
        std::fs::rename(draft.join(name), folder.join(name))
    })
}

/// The folders directly inside this one that hold the certificate of one of its properties, by name.
/// One with a result of its own belongs to another run.
pub fn property_folders(folder: &Path) -> std::io::Result<Vec<PathBuf>> {
    let mut found = std::fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<std::io::Result<Vec<_>>>()?;
    let is_one_run = folder.join(RESULT).exists();
    found.retain(|inner| inner.join(Certificate::MANIFEST).exists() && !(is_one_run && inner.join(RESULT).exists()));
    found.sort();
    Ok(found)
}

/// The files of the certificates that an earlier run left, each manifest first. Files that were just
/// read as inputs are the user's, and stay.
fn stale(folder: &Path, input: &Input) -> Vec<PathBuf> {
    let inputs: Vec<PathBuf> =
        input.sources().filter_map(|(_, source)| Path::new(source.name()).canonicalize().ok()).collect();
    let inner = property_folders(folder).unwrap_or_default();
    let inner = inner.into_iter().filter(|inner| !inner.is_symlink() && !inner.join(RESULT).exists());
    let files = inner.chain([folder.to_owned()]).flat_map(|own| {
        let listed = Certificate::read(&own).map(|certificate| certificate.files()).unwrap_or_default();
        let names = [Certificate::MANIFEST.to_owned()].into_iter().chain(listed.into_iter().map(|file| file.name));
        names.map(move |name| own.join(name))
    });
    files.filter(|path| path.canonicalize().is_ok_and(|path| !inputs.contains(&path))).collect()
}

/// With several properties, each certificate gets a folder of its property's name.
pub fn write(folder: &Path, input: &Input, options: &Options, report: &Report) -> Result<(), Error> {
    let mut files = vec![(RESULT.into(), report.to_json())];
    for answer in &report.properties {
        let own = Path::new(answer.name.as_deref().filter(|_| report.properties.len() > 1).unwrap_or_default());
        let certificate = Certificate::new(input, options, answer);
        files.extend(certificate.iter().flat_map(Certificate::files).map(|file| (own.join(file.name), file.text)));
    }
    publish(folder, &files, &stale(folder, input)).map_err(|cause| failed(folder, cause))
}
