//! `hyperreg new`.

use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum};
use hyperreg::report::File;
use hyperreg::{Error, Source};

use super::{Console, Document};

#[derive(Clone, Copy, ValueEnum)]
enum Domain {
    /// Two-phase commit, with agreement, validity and a decision in the end
    Distributed,
    /// A readers-writer lock, with exclusion, freedom from deadlock, and starvation
    Concurrent,
    /// Forwarding over lossy links, with acknowledgements and delivery
    Network,
    /// A store of secrets, with access control, noninterference and deniability
    Security,
}

impl Domain {
    fn protocol(self) -> &'static str {
        match self {
            Domain::Distributed => include_str!("starters/distributed.protocol"),
            Domain::Concurrent => include_str!("starters/concurrent.protocol"),
            Domain::Network => include_str!("starters/network.protocol"),
            Domain::Security => include_str!("starters/security.protocol"),
        }
    }
}

#[derive(Args)]
#[command(after_help = "Examples:\n  hyperreg new lock\n  hyperreg new commit --domain distributed")]
pub struct New {
    /// The file to write; `.protocol` is added. Nothing is overwritten
    #[arg(required_unless_present = "domain")]
    name: Option<PathBuf>,
    /// The kind of protocol. Without a value, list the kinds [default: a plain lock]
    #[arg(long, value_enum, value_name = "KIND")]
    domain: Option<Option<Domain>>,
}

impl New {
    pub fn run(self, console: &Console) -> Result<u8, Error> {
        match (self.name, self.domain) {
            (_, Some(None)) => list(console),
            (Some(name), domain) => {
                write(&name, domain.flatten().map_or(include_str!("starters/lock.protocol"), Domain::protocol), console)
            }
            (None, _) => Err(Error::usage("name the file to write, as in `hyperreg new NAME --domain KIND`")),
        }
    }
}

/// As JSON, each kind comes with its protocol.
fn list(console: &Console) -> Result<u8, Error> {
    let (mut files, mut text) = (Vec::new(), String::new());
    for (domain, kind) in Domain::value_variants().iter().filter_map(|it| Some((it, it.to_possible_value()?))) {
        files.push(File::new(&format!("{}.protocol", kind.get_name()), domain.protocol().to_owned()));
        text += &format!("{:13}{}\n", kind.get_name(), kind.get_help().map(ToString::to_string).unwrap_or_default());
    }
    console.show_files(&files, &text).map(|()| 0)
}

fn write(name: &Path, protocol: &str, console: &Console) -> Result<u8, Error> {
    if name.file_name().is_none() || name.to_string_lossy().ends_with(std::path::is_separator) {
        return Err(Error::usage(format!("{}: expected the name of a file", name.display())));
    }
    let mut path = name.as_os_str().to_owned();
    if name.extension().is_none_or(|extension| !extension.eq_ignore_ascii_case("protocol")) {
        path.push(".protocol");
    }
    let path = PathBuf::from(path);
    let file = path.display().to_string();
    let failed = |cause: std::io::Error| match cause.kind() {
        ErrorKind::AlreadyExists => Error::input(format!("{file} exists already, and was left as it is")),
        _ => Error::input(format!("{file}: {cause}")),
    };
    if let Err(cause) = std::fs::File::create_new(&path).map_err(failed)?.write_all(protocol.as_bytes()) {
        // Half a file would only stand in the way of the next try.
        let _ = std::fs::remove_file(&path);
        return Err(failed(cause));
    }
    let argument = Source::new(&file, protocol).argument();
    let next = shlex::try_join(["hyperreg", "check", "--protocol", &argument]).unwrap_or_default();
    console.show(&Document::New { file: &file }, || format!("Wrote {file}. Check it with:\n  {next}\n")).map(|()| 0)
}
