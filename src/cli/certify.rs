//! `hyperreg certify`.

use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum};
use hyperreg::report::{Answer, Cause, File};
use hyperreg::{Certificate, Error, Report};

use super::arguments::Limits;
use super::files::failed;
use super::{Console, Document};

const AFTER_HELP: &str = "\
Examples:
  hyperreg check --protocol ring.protocol --out ring && hyperreg certify ring
  hyperreg certify ring/mutex --emit mona > mutex.mona && mona -q mutex.mona

Exit codes:
  0  it stands      1  it is refused      2  it cannot be read      3  a limit was reached";

#[derive(Clone, Copy, ValueEnum)]
enum Emit {
    /// A formula of WS1S, which MONA calls valid if the proof stands
    Mona,
}

#[derive(Args)]
#[command(after_help = AFTER_HELP)]
pub struct Certify {
    /// What `check --out` wrote: a certificate, or a folder with one for each property
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// Check nothing, and print the obligations of a proof for another checker
    #[arg(long, value_enum, value_name = "FORMAT")]
    emit: Option<Emit>,
    #[command(flatten)]
    limits: Limits,
}

fn certificates(folder: &Path) -> Result<Vec<Certificate>, Error> {
    let holds_one = |folder: &PathBuf| folder.join(Certificate::MANIFEST).exists();
    let mut found = vec![folder.to_owned()];
    if !holds_one(&found[0]) {
        let entries = std::fs::read_dir(folder).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
        found = entries.map_err(|cause| failed(folder, cause))?;
        found.retain(holds_one);
        found.sort();
    }
    if found.is_empty() {
        return Err(failed(
            folder,
            format!("there is no {}: only a proof or a witness gives one", Certificate::MANIFEST),
        ));
    }
    found.iter().map(Certificate::read).collect()
}

fn is_refused(answer: &Answer) -> bool {
    answer.doubt.as_ref().is_some_and(|doubt| doubt.cause == Cause::Rejected)
}

fn text(answer: &Answer, named: bool, quiet: bool) -> String {
    let name = answer.name.as_ref().filter(|_| named).map_or(String::new(), |name| format!("{name}: "));
    let outcome = match &answer.doubt {
        None => format!("CERTIFIED: {}", answer.headline()),
        Some(doubt) if is_refused(answer) => format!("REFUSED: {}", doubt.reason),
        Some(_) => answer.headline(),
    };
    let rejection = answer.rejection.as_ref().filter(|_| is_refused(answer) && !quiet);
    format!("{name}{outcome}\n{}", rejection.map_or(String::new(), |rejection| format!("\n{rejection}")))
}

impl Certify {
    pub fn run(self, console: &Console) -> Result<u8, Error> {
        let (certificates, limits) = (certificates(&self.folder)?, self.limits.options(console));
        console.catch_interrupts();
        if let Some(Emit::Mona) = self.emit {
            let [certificate] = &certificates[..] else {
                return Err(Error::usage("--emit takes one certificate: name the folder of one property"));
            };
            let file = [File::new("obligations.mona", certificate.to_mona(&limits)?)];
            return console.show_files(&file, &file[0].text).map(|()| 0);
        }
        let mut all = Report::default();
        for certificate in &certificates {
            all.properties.append(&mut certificate.check(&limits)?.properties);
        }
        let lines = all.properties.iter().map(|answer| text(answer, certificates.len() > 1, console.quiet));
        console.show(&Document::Report(&all), || lines.collect())?;
        let undecided = all.properties.iter().any(|answer| answer.doubt.is_some());
        Ok(if all.properties.iter().any(is_refused) { 1 } else { 3 * u8::from(undecided) })
    }
}
