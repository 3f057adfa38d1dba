//! Which files of a folder are hyperreg's, and how a certificate fits in among the others.
//!
//! A manifest has the digest of each file that was written with it. Its own is that of its text while that
//! entry is empty.

use std::path::{Path, PathBuf};

use hyperreg_model::error::Error;
use hyperreg_model::source::{Source, read_bytes};
use sha2::{Digest, Sha256};

use super::manifest::Manifest;
use super::{Certificate, evidence};
use crate::report::{Answer, File};

fn digest(bytes: impl AsRef<[u8]>) -> String {
    format!("{:x}", Sha256::digest(bytes))
}

/// The content of a plain file. hyperreg writes no links, and reading a pipe could block.
fn content(path: &Path) -> Option<Vec<u8>> {
    path.symlink_metadata().ok().filter(|found| found.is_file()).and_then(|_| read_bytes(path, true).ok())
}

/// The files, and after them the manifest with their digests.
pub(super) fn sealed(mut manifest: Manifest, mut files: Vec<File>) -> Vec<File> {
    manifest.written = files.iter().map(|file| (file.name.clone(), digest(&file.text))).collect();
    manifest.written.insert(Certificate::MANIFEST.to_owned(), String::new());
    manifest.written.insert(Certificate::MANIFEST.to_owned(), digest(manifest.to_json()));
    files.push(File::new(Certificate::MANIFEST, manifest.to_json()));
    files
}

/// The manifest of the folder, unless somebody has changed it.
fn unchanged_manifest(folder: &Path) -> Option<Manifest> {
    let path = folder.join(Certificate::MANIFEST);
    let source = Source::decode(&path, &content(&path)?);
    let manifest = Manifest::parse(&source).ok()?;
    let own = manifest.written.get(Certificate::MANIFEST);
    own.is_none_or(|own| digest(source.text().replacen(own, "", 1)) == *own).then_some(manifest)
}

impl Certificate {
    /// The files of the certificate in this folder that hyperreg wrote and nobody has changed since, with the
    /// manifest first. Where the manifest has no digests, the `stored` answer of its run vouches for the evidence.
    pub fn unchanged_files(folder: &Path, stored: Option<&Answer>) -> Vec<PathBuf> {
        let Some(mut manifest) = unchanged_manifest(folder) else { return Vec::new() };
        if manifest.written.is_empty() {
            let files = stored.and_then(evidence).into_iter().flat_map(|(_, files)| files);
            manifest.written = files.map(|file| (file.name, digest(file.text))).collect();
        }
        let is_unchanged = |name: &&String| {
            manifest.written.get(*name).is_some_and(|own| content(&folder.join(name)).map(digest).as_ref() == Some(own))
        };
        let names = manifest.names().filter(is_unchanged).map(String::as_str);
        [Certificate::MANIFEST].into_iter().chain(names).map(|name| folder.join(name)).collect()
    }

    /// What to write into a folder that may hold other files, with the manifest last. `own` are its
    /// [`Certificate::unchanged_files`], which give way unless `must_stay` says otherwise. Every other file stays.
    ///
    /// A file that stays and has the wanted text is used as it is. Where it has another, the copy of an input
    /// takes a new name. The evidence and the manifest cannot, so that is an error.
    pub fn files_for(
        &self,
        folder: &Path,
        own: &[PathBuf],
        must_stay: impl Fn(&Path) -> bool,
    ) -> Result<Vec<File>, Error> {
        let is_free = |path: &PathBuf| path.symlink_metadata().is_err() || own.contains(path) && !must_stay(path);
        let in_the_way = |path: &Path| match must_stay(path) {
            true => Error::io(path, "this is an input of the command, so it is not overwritten"),
            false => Error::io(path, "hyperreg did not write this, or it has been changed since; move it away"),
        };
        let (mut manifest, mut files) = (self.manifest.clone(), Vec::new());
        for (wanted, source) in &self.sources {
            let has_text = |path: &Path| content(path).is_some_and(|bytes| bytes == source.text().as_bytes());
            let mut name = wanted.clone();
            for number in 2.. {
                let path = folder.join(&name);
                if is_free(&path) || has_text(&path) {
                    files.extend(
                        (is_free(&path) || own.contains(&path)).then(|| File::new(&name, source.text().into())),
                    );
                    break;
                }
                let listed = manifest.inputs.iter_mut().find(|listed| listed.file == name);
                let listed = listed.ok_or_else(|| in_the_way(&path))?;
                name = wanted.replacen('.', &format!("-{number}."), 1);
                listed.file.clone_from(&name);
            }
        }
        let path = folder.join(Certificate::MANIFEST);
        if is_free(&path) { Ok(sealed(manifest, files)) } else { Err(in_the_way(&path)) }
    }
}
