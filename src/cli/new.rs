//! `hyperreg new`.

use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use hyperreg::Error;

use super::{Console, Document};

const STARTER: &str = include_str!("starter.protocol");

pub fn run(name: &Path, console: &Console) -> Result<u8, Error> {
    if name.file_name().is_none() || name.to_string_lossy().ends_with(std::path::is_separator) {
        return Err(Error::usage(format!("{}: expected the name of a file", name.display())));
    }
    let mut path = name.as_os_str().to_owned();
    if name.extension().is_none_or(|extension| extension != "protocol") {
        path.push(".protocol");
    }
    let path = PathBuf::from(path);
    let file = path.display().to_string();
    let failed = |cause: std::io::Error| match cause.kind() {
        ErrorKind::AlreadyExists => Error::input(format!("{file} exists already, and was left as it is")),
        _ => Error::input(format!("{file}: {cause}")),
    };
    if let Err(cause) = std::fs::File::create_new(&path).map_err(failed)?.write_all(STARTER.as_bytes()) {
        // Half a file would only stand in the way of the next try.
        let _ = std::fs::remove_file(&path);
        return Err(failed(cause));
    }
    let argument = if file.starts_with('-') { format!("./{file}") } else { file.clone() };
    let next = shlex::try_join(["hyperreg", "check", "--protocol", &argument]).unwrap_or_default();
    console.show(&Document::New { file: &file }, || format!("Wrote {file}. Check it with:\n  {next}\n")).map(|()| 0)
}
