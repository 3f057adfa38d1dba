//! The folder that `check --out` writes. It appears whole or not at all, and holds one run's results.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use hyperreg::report::{Answer, Report};
use hyperreg::{Certificate, Error, Input, Options, Source};
use tempfile::TempPath;

use super::files::{Guard, ensure_writable, failed};

/// The report of the run.
pub const RESULT: &str = "result.json";
/// Common file systems take no longer name.
const LONGEST_NAME: usize = 255;
const OCCUPIED: &str = "the folder is not empty; --force replaces what hyperreg wrote there";

/// Refuses a folder that holds something. It is asked before any work is done, and again before writing.
pub fn ensure_free(folder: &Path, guard: &Guard) -> Result<(), Error> {
    ensure_writable(folder)?;
    match std::fs::read_dir(folder).map(|mut entries| entries.next().is_some()) {
        Ok(true) if !guard.force => Err(failed(folder, OCCUPIED)),
        Ok(true) => guard.ensure_new(&folder.join(RESULT)),
        Err(cause) if cause.kind() != ErrorKind::NotFound => Err(failed(folder, cause)),
        _ => Ok(()),
    }
}

/// The report that a run left in this folder, if there is one.
pub fn stored(folder: &Path) -> Result<Option<Report>, Error> {
    let path = folder.join(RESULT);
    path.is_file().then(|| Report::from_json(&Source::read_stored(&path)?)).transpose()
}

/// The place of each property's certificate. One alone is at the top. Of several, each gets a folder of its name,
/// or of its number where the name will not do.
fn places(report: &Report) -> Vec<(PathBuf, &Answer)> {
    if let [only] = &report.properties[..] {
        return vec![(PathBuf::new(), only)];
    }
    let names = || report.properties.iter().map(|answer| answer.name.as_deref().unwrap_or_default());
    let (all, mut taken): (BTreeSet<&str>, _) = (names().collect(), BTreeSet::new());
    let place = |(number, name): (usize, _)| {
        let is_plain = Path::new(name).file_name() == Some(OsStr::new(name)) && str::len(name) <= LONGEST_NAME;
        let is_reserved = [RESULT, Certificate::MANIFEST].iter().any(|file| file.eq_ignore_ascii_case(name));
        if is_plain && !is_reserved && taken.insert(name) {
            return PathBuf::from(name);
        }
        let mut other = format!("property-{number}");
        while all.contains(other.as_str()) {
            other.push('_');
        }
        other.into()
    };
    (1..).zip(names()).map(place).zip(&report.properties).collect()
}

/// The files at this place that hyperreg wrote for the run in the folder, and that nobody has changed.
/// What is behind a link, or beside a result of its own, belongs to another run.
fn own_files(folder: &Path, place: &Path, stored: Option<&Answer>) -> Vec<PathBuf> {
    let inner = folder.join(place);
    let is_foreign = place != Path::new("") && (inner.is_symlink() || inner.join(RESULT).exists());
    if is_foreign { Vec::new() } else { Certificate::unchanged_files(&inner, stored) }
}

/// What a run does to its folder.
struct Change {
    /// The files of the earlier run, each manifest before the others.
    stale: Vec<PathBuf>,
    /// Paths from the folder on, with their texts. The result is the first, and each manifest follows its files.
    files: Vec<(PathBuf, String)>,
}

impl Change {
    fn new(folder: &Path, input: &Input, options: &Options, report: &Report, guard: &Guard) -> Result<Change, Error> {
        let (earlier, now) = (stored(folder).ok().flatten().unwrap_or_default(), places(report));
        let mut all: BTreeMap<_, _> = now.iter().map(|(place, _)| (place.clone(), None)).collect();
        all.insert(PathBuf::new(), None);
        all.extend(places(&earlier).into_iter().map(|(place, answer)| (place, Some(answer))));
        let own: BTreeMap<_, _> =
            all.iter().map(|(place, stored)| (place, own_files(folder, place, *stored))).collect();
        let stale: Vec<PathBuf> = own.values().flatten().filter(|path| !guard.is_input(path)).cloned().collect();
        let mut files = vec![(RESULT.into(), report.to_json())];
        for (place, answer) in &now {
            let Some(certificate) = Certificate::new(input, options, answer) else { continue };
            let inner = folder.join(place);
            if inner.symlink_metadata().is_ok() && !inner.is_dir() && !stale.contains(&inner) {
                return Err(failed(&inner, "this is not a folder, so no certificate can be written into it"));
            }
            let new = certificate.files_for(&inner, &own[place], |path| guard.is_input(path))?;
            // An input is among them only if it has the wanted text already.
            let new = new.into_iter().filter(|file| !guard.is_input(&inner.join(&file.name)));
            files.extend(new.map(|file| (place.join(file.name), file.text)));
        }
        Ok(Change { stale, files })
    }

    /// Writes a draft, and renames it. A folder that exists may hold other files, so there each file is renamed by
    /// itself, once the stale ones are gone. No rename replaces what another run has written meanwhile.
    fn apply(&self, folder: &Path, force: bool) -> std::io::Result<()> {
        let exists = folder.is_dir();
        let beside = if exists { folder } else { folder.parent().unwrap_or(folder) };
        let scratch = tempfile::Builder::new().prefix(".hyperreg").tempdir_in(Path::new(".").join(beside))?;
        let draft = scratch.path().join("draft");
        self.files.iter().try_for_each(|(name, text)| create(&draft.join(name), text))?;
        if !exists {
            return std::fs::rename(draft, folder);
        }
        for path in &self.stale {
            std::fs::remove_file(path)?;
            if let Some(inner) = path.parent().filter(|&inner| inner != folder) {
                // It stays for as long as it holds something.
                let _ = std::fs::remove_dir(inner);
            }
        }
        self.files.iter().try_for_each(|(name, _)| {
            let (file, path) = (TempPath::try_from_path(draft.join(name))?, folder.join(name));
            path.parent().map_or(Ok(()), std::fs::create_dir_all)?;
            let placed =
                if force && name == Path::new(RESULT) { file.persist(path) } else { file.persist_noclobber(path) };
            placed.map_err(|cause| cause.error)
        })
    }
}

fn create(path: &Path, text: &str) -> std::io::Result<()> {
    path.parent().map_or(Ok(()), std::fs::create_dir_all)?;
    let mut file = std::fs::File::create_new(path)?;
    // Some file systems report a full disk only when the data reaches it.
    file.write_all(text.as_bytes()).and_then(|()| file.sync_all())
}

/// Returns the paths of the new files. A refusal leaves the folder as it is.
pub fn write(
    folder: &Path,
    input: &Input,
    options: &Options,
    report: &Report,
    guard: &Guard,
) -> Result<Vec<PathBuf>, Error> {
    // A path such as `new/../old` shows what it names only once its parent exists.
    folder.parent().map_or(Ok(()), std::fs::create_dir_all).map_err(|cause| failed(folder, cause))?;
    ensure_free(folder, guard)?;
    let change = Change::new(folder, input, options, report, guard)?;
    change.apply(folder, guard.force).map_err(|cause| match cause.kind() {
        ErrorKind::AlreadyExists | ErrorKind::DirectoryNotEmpty => {
            failed(folder, "another run has written here meanwhile")
        }
        _ => failed(folder, cause),
    })?;
    Ok(change.files.into_iter().map(|(name, _)| folder.join(name)).collect())
}
