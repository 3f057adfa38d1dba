//! `hyperreg certify`.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum};
use hyperreg::report::{Answer, Cause, Doubt, File, WarningKind};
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
  0  it stands      1  it is refused      2  it cannot be read
  3  a property has no certificate, or a limit was reached";

const LIMITS: [Cause; 3] = [Cause::Timeout, Cause::Memory, Cause::Interrupted];

#[derive(Clone, Copy, ValueEnum)]
enum Emit {
    /// A formula of WS1S, which MONA calls valid if the proof stands; not for lemmas that count processes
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

/// What one `check --out` wrote.
struct Run {
    /// The folder of each certificate.
    certificates: Vec<PathBuf>,
    /// The answers of its result. A certificate must show each.
    claims: Vec<Answer>,
}

fn has_certificate(folder: &Path) -> bool {
    folder.join(Certificate::MANIFEST).exists()
}

fn has_result(folder: &Path) -> bool {
    folder.join(out::RESULT).is_file()
}

fn entries(folder: &Path) -> Result<Vec<PathBuf>, Error> {
    let listed = folder.read_dir().and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    listed.map(|paths: BTreeSet<PathBuf>| Vec::from_iter(paths)).map_err(|cause| failed(folder, cause))
}

impl Run {
    fn read(folder: &Path) -> Result<Run, Error> {
        // A certificate needs no result, so beside one a file of that name may be anything.
        let stored =
            out::stored(folder).or_else(|error| if has_certificate(folder) { Ok(None) } else { Err(error) })?;
        let claims = stored.map(|report| report.properties).unwrap_or_default();
        let mut certificates = vec![folder.to_owned()];
        if claims.len() > 1 || !has_certificate(folder) {
            // A folder with a result of its own belongs to another run.
            certificates = entries(folder)?;
            certificates.retain(|inner| has_certificate(inner) && !has_result(inner));
        }
        Ok(Run { certificates, claims })
    }

    /// The run in this folder, or else those directly inside it.
    fn find(folder: &Path) -> Result<Vec<Run>, Error> {
        let is_run = |folder: &Path| has_certificate(folder) || has_result(folder);
        let folders = if is_run(folder) { vec![folder.to_owned()] } else { entries(folder)? };
        let runs = folders.iter().filter(|inner| is_run(inner)).map(|inner| Run::read(inner));
        let runs = runs.collect::<Result<Vec<_>, _>>()?;
        if runs.iter().all(|run| run.certificates.is_empty()) {
            let cause = format!("there is no {}: only a proof or a witness gives one", Certificate::MANIFEST);
            return Err(failed(folder, cause));
        }
        Ok(runs)
    }

    /// An answer for each certificate, and for each claim that none shows. The first to meet a limit is the last
    /// that is checked, and `stop` keeps its doubt for all that follow.
    fn check(self, watchdog: &Watchdog, limits: &Options, stop: &mut Option<Doubt>) -> Result<Vec<Answer>, Error> {
        let mut answers = Vec::new();
        for folder in self.certificates {
            if stop.is_some() {
                break;
            }
            let report = watchdog.run(move |limits| Certificate::read(folder)?.check(limits));
            let report = report.unwrap_or_else(|overrun| Ok(watched::without_input(overrun, limits)))?;
            let mut doubts = report.properties.iter().flat_map(|answer| &answer.doubt);
            *stop = doubts.find(|doubt| LIMITS.contains(&doubt.cause)).cloned();
            answers.extend(report.properties);
        }
        let is_shown = |claim: &&Answer| {
            let agrees = |answer: &Answer| (answer.verdict, answer.size) == (claim.verdict, claim.size);
            answers.iter().any(|answer| answer.name == claim.name && (answer.doubt.is_some() || agrees(answer)))
        };
        let mut open: Vec<Answer> =
            self.claims.iter().filter(|claim| !is_shown(claim)).map(Answer::uncertified).collect();
        open.iter_mut().filter(|_| stop.is_some()).for_each(|answer| answer.doubt.clone_from(stop));
        Ok([answers, open].concat())
    }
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
    let settings = answer.warnings.iter().filter(|warning| warning.kind == WarningKind::Input);
    let settings: String = settings.map(|warning| format!("  {}\n", warning.message)).collect();
    format!("{name}{outcome}\n{settings}{}", rejection.map_or(String::new(), |rejection| format!("\n{rejection}")))
}

impl Certify {
    pub fn run(self, console: &Console) -> Result<u8, Error> {
        let limits = self.limits.options(console);
        console.catch_interrupts();
        let (watchdog, folder) = (Watchdog::start(&limits), self.folder.clone());
        let (runs, mut all) = match watchdog.run(move |_| Run::find(&folder)) {
            Ok(runs) => (runs?, Report::default()),
            Err(overrun) if self.emit.is_some() => return Err(overrun.into()),
            Err(overrun) => (Vec::new(), watched::without_input(overrun, &limits)),
        };
        if let Some(emit) = self.emit {
            let folder = match &runs[..] {
                [run] if run.certificates.len() == 1 && run.claims.len() <= 1 => run.certificates[0].clone(),
                _ => return Err(Error::usage("--emit takes one certificate: name the folder of one property")),
            };
            let file = [watchdog.run(move |limits| emit.obligations(&Certificate::read(folder)?, limits))??];
            return console.show_files(&file, &file[0].text).map(|()| 0);
        }
        let (is_named, mut stop) = (runs.iter().flat_map(|run| &run.certificates).any(|it| *it != self.folder), None);
        for run in runs {
            all.properties.extend(run.check(&watchdog, &limits, &mut stop)?);
        }
        let lines = all.properties.iter().map(|answer| text(answer, is_named, console.quiet));
        console.show(&Document::Report(&all), || lines.collect())?;
        let undecided = all.properties.iter().any(|answer| answer.doubt.is_some());
        Ok(if all.properties.iter().any(is_refused) { 1 } else { 3 * u8::from(undecided) })
    }
}
