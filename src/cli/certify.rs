//! `hyperreg certify`.

use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum};
use hyperreg::report::{Answer, Cause, File};
use hyperreg::{Certificate, Error, Options, Report, Watchdog};

use super::arguments::Limits;
use super::files::failed;
use super::{Console, Document, out, watched};

const AFTER_HELP: &str = "\
Examples:
  hyperreg check --protocol ring.protocol --out ring && hyperreg certify ring
  hyperreg certify ring/mutex --emit mona > mutex.mona && mona -q mutex.mona
  hyperreg certify lock/mutex --emit smt2 > mutex.smt2 && z3 mutex.smt2

Exit codes:
  0  it stands      1  it is refused      2  it cannot be read      3  a limit was reached";

#[derive(Clone, Copy, ValueEnum)]
enum Emit {
    /// A formula of WS1S, which MONA calls valid if the proof stands
    Mona,
    /// A script of SMT-LIB for a proof by lemmas, which stands if Z3 or cvc5 answers only `unsat`
    Smt2,
}

impl Emit {
    fn obligations(self, certificate: &Certificate, limits: &Options) -> Result<File, Error> {
        Ok(match self {
            Emit::Mona => File::new("obligations.mona", certificate.to_mona(limits)?),
            Emit::Smt2 => File::new("obligations.smt2", certificate.to_smt2(limits)?),
        })
    }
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

/// The folder of each certificate.
fn certificates(folder: &Path) -> Result<Vec<PathBuf>, Error> {
    if folder.join(Certificate::MANIFEST).exists() {
        return Ok(vec![folder.to_owned()]);
    }
    let found = out::property_folders(folder).map_err(|cause| failed(folder, cause))?;
    if found.is_empty() {
        return Err(failed(
            folder,
            format!("there is no {}: only a proof or a witness gives one", Certificate::MANIFEST),
        ));
    }
    Ok(found)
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
        let (folders, limits) = (certificates(&self.folder)?, self.limits.options(console));
        console.catch_interrupts();
        let watchdog = Watchdog::start(&limits);
        if let Some(emit) = self.emit {
            let Ok([folder]) = <[PathBuf; 1]>::try_from(folders) else {
                return Err(Error::usage("--emit takes one certificate: name the folder of one property"));
            };
            let file = [watchdog.run(move |limits| emit.obligations(&Certificate::read(folder)?, limits))??];
            return console.show_files(&file, &file[0].text).map(|()| 0);
        }
        let (mut all, is_named) = (Report::default(), folders[0] != self.folder);
        for folder in folders {
            match watchdog.run(move |limits| Certificate::read(folder)?.check(limits)) {
                Ok(report) => all.properties.append(&mut report?.properties),
                Err(overrun) => {
                    all.properties.append(&mut watched::without_input(overrun, &limits).properties);
                    break;
                }
            }
        }
        let lines = all.properties.iter().map(|answer| text(answer, is_named, console.quiet));
        console.show(&Document::Report(&all), || lines.collect())?;
        let undecided = all.properties.iter().any(|answer| answer.doubt.is_some());
        Ok(if all.properties.iter().any(is_refused) { 1 } else { 3 * u8::from(undecided) })
    }
}
