//! The folder that `check --out` writes. It appears whole or not at all.

use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use hyperreg::report::Report;
use hyperreg::{Certificate, Error, Input, Options};

use super::files::failed;

/// Refuses, before any work is done, a folder that holds something.
pub fn ensure_free(folder: &Path, force: bool) -> Result<(), Error> {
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
    for path in stale.iter().map(|name| folder.join(name)).filter(|path| path.exists()) {
        std::fs::remove_file(path)?;
    }
    files.iter().try_for_each(|(name, _)| {
        folder.join(name).parent().map_or(Ok(()), std::fs::create_dir_all)?;
        std::fs::rename(draft.join(name), folder.join(name))
    })
}

/// With several properties, each certificate gets a folder of its property's name.
pub fn write(folder: &Path, input: &Input, options: &Options, report: &Report) -> Result<(), Error> {
    let (mut files, mut manifests) =
        (vec![("result.json".into(), report.to_json())], vec![Certificate::MANIFEST.into()]);
    for answer in &report.properties {
        let own = Path::new(answer.name.as_deref().filter(|_| report.properties.len() > 1).unwrap_or_default());
        let certificate = Certificate::new(input, options, answer);
        files.extend(certificate.iter().flat_map(Certificate::files).map(|file| (own.join(file.name), file.text)));
        manifests.push(own.join(Certificate::MANIFEST));
    }
    publish(folder, &files, &manifests).map_err(|cause| failed(folder, cause))
}
