//! Certificates: an input and the evidence for its verdict, which can be checked without a search.

mod folder;
mod manifest;
mod migrate;
mod mona;
mod premises;
pub(crate) mod smt2;
#[cfg(test)]
mod tests;
mod ws1s;

use std::collections::BTreeMap;
use std::path::Path;

use hyperreg_automata::Bdds;
use hyperreg_automata::inclusion::Method;
use hyperreg_automata::system::{Problem, Property, Rule};
use hyperreg_budget::Budget;
use hyperreg_check::quantified::{self, Checked, Halt, Session};
use hyperreg_check::regular::check::{Advice, check};
use hyperreg_check::regular::rules::Placed;
use hyperreg_check::regular::tracks::{NEXT, NOW};
use hyperreg_model::error::{Error, ErrorKind, Failure, Outcome};
use hyperreg_model::logic::Formula;
use hyperreg_model::source::Source;
use hyperreg_regular::files::read_all;

use crate::context::Context;
use crate::explain::proof::PROOF_FILE;
use crate::inquiry::Inquiry;
use crate::load::input::{Input, Role};
use crate::load::question::{Question, Subject};
use crate::load::rules::{Asked, Language};
use crate::load::{with_budget, with_question};
use crate::options::{Deadlock, Inclusion, Options};
use crate::replay::replay;
use crate::report::{Answer, Cause, Doubt, File, ProofKind, Report, Verdict, Warning, WarningKind, Witness};
use crate::schedule::report;
use crate::schedule::rules::holds_for_all;
use manifest::{Evidence, Listed, Manifest};

const WITNESS: &str = "witness.itf.json";

/// A verdict with its input, and the advice or the witness that shows it.
#[derive(Clone, Debug)]
pub struct Certificate {
    manifest: Manifest,
    sources: BTreeMap<String, Source>,
}

fn refused(reason: String, parameterized: bool) -> Answer {
    let doubt = Doubt::new(Cause::Rejected, reason);
    Answer { doubt: Some(doubt), ..Answer::new(Verdict::Unknown, parameterized) }
}

fn unwritable(flaw: String) -> Error {
    Error::input(format!("the obligations cannot be written: {flaw}"))
}

/// Whether a file of lemmas proves what is asked.
fn replay_lemmas(source: &Source, asked: &Asked, budget: &Budget) -> Outcome<Checked<()>> {
    match migrate::read_proof(source, asked, budget)? {
        Ok(proof) => quantified::check(asked.system(), &asked.property, &proof, budget),
        Err(flaw) => Ok(Err(flaw)),
    }
}

/// The name of an input in a certificate: its role, and the extension that it had.
fn file_name(role: Role, number: usize, source: &Source) -> String {
    let extension = Path::new(source.name()).extension().and_then(|extension| extension.to_str());
    let extension = extension.filter(|text| text.len() <= 10 && text.chars().all(|c| c.is_ascii_alphanumeric()));
    let number = if role == Role::Model { number.to_string() } else { String::new() };
    format!("{}{number}.{}", role.flag(), extension.filter(|text| !text.is_empty()).unwrap_or("txt"))
}

fn evidence(answer: &Answer) -> Option<(Evidence, Vec<File>)> {
    match (&answer.proof, &answer.witness) {
        (Some(proof), _) if !proof.files.is_empty() => {
            let evidence = match proof.kind {
                ProofKind::Regular(_) => Evidence::Advice,
                ProofKind::Quantified(_) => Evidence::Lemmas,
            };
            Some((evidence, proof.files.clone()))
        }
        (_, Some(witness)) => Some((Evidence::Witness, vec![File::new(WITNESS, witness.to_itf())])),
        _ => None,
    }
}

/// The rules of a protocol, or the transducer of a file to which repetitions were added.
fn written(g: &Bdds, input: &Input, options: &Options, problem: &Problem) -> Outcome<Option<mona::Written>> {
    let (system, stutters) = (&problem.system, matches!(problem.property, Property::Formula(_)));
    let steps = if input.get(Role::Protocol).is_some() {
        let fires = |rule: &Rule| rule.processes.iter().copied().fold(rule.relation.clone(), Formula::exists);
        Formula::any(system.rules.iter().map(fires)).into()
    } else if stutters && options.deadlock == Deadlock::Stutter {
        Placed::new(&input.system(g)?).step(&(0..system.width()).collect::<Vec<_>>(), NOW, NEXT)
    } else {
        return Ok(None);
    };
    Ok(Some(mona::Written { steps, stutters }))
}

impl Certificate {
    /// The file that makes a folder a certificate, and names the others.
    pub const MANIFEST: &str = "certificate.json";

    /// The certificate of an answer that [`check`](crate::check) gave for this input and these options.
    /// `None` if it has neither a witness nor, by [`Options::advice_files`], the files of a proof.
    pub fn new(input: &Input, options: &Options, answer: &Answer) -> Option<Certificate> {
        let (evidence, files) = evidence(answer)?;
        let named = |name: &str, text: &str| (name.to_owned(), Source::new(name, text));
        let mut sources: BTreeMap<_, _> = files.iter().map(|file| named(&file.name, &file.text)).collect();
        let mut inputs: Vec<Listed> = Vec::new();
        for (role, source) in input.sources().filter(|(role, _)| manifest::ROLES.contains(role)) {
            let file = file_name(role, inputs.iter().filter(|other| other.role == role.flag()).count() + 1, source);
            sources.extend([named(&file, source.text())]);
            inputs.push(Listed { role: role.flag().to_owned(), file });
        }
        let manifest = Manifest {
            verdict: answer.verdict,
            size: answer.size,
            sorts: answer.sorts.clone(),
            constants: options.constants.iter().cloned().collect(),
            vary: options.vary.iter().chain(&answer.varied).cloned().collect(),
            declared_sizes: options.declared_sizes,
            property: answer.name.clone(),
            stutter: options.deadlock == Deadlock::Stutter,
            both_readings: options.deadlock == Deadlock::Both && input.get(Role::Protocol).is_none(),
            both_groupings: input.get(Role::Formula).is_some() && input.get(Role::Protocol).is_none(),
            assume_specs: options.assume_specs,
            inputs,
            evidence,
            files: files.into_iter().map(|file| file.name).collect(),
            tracks: match answer.proof.as_ref().map(|proof| &proof.kind) {
                Some(ProofKind::Regular(proof)) => proof.tracks.clone(),
                _ => Vec::new(),
            },
            written: BTreeMap::new(),
        };
        Some(Certificate { manifest, sources })
    }

    /// Reads a folder that holds the [`Certificate::files`].
    pub fn read(folder: impl AsRef<Path>) -> Result<Certificate, Error> {
        let open = |name: &str| Source::read_stored(folder.as_ref().join(name));
        let manifest = Manifest::parse(&open(Certificate::MANIFEST)?)?;
        let sources = manifest.names().map(|name| Ok((name.clone(), open(name)?))).collect::<Result<_, Error>>()?;
        Ok(Certificate { manifest, sources })
    }

    /// Every file of the folder. The manifest is the last.
    pub fn files(&self) -> Vec<File> {
        let files = self.sources.iter().map(|(name, source)| File::new(name, source.text().to_owned()));
        folder::sealed(self.manifest.clone(), files.collect())
    }

    fn open(&self, name: &str) -> Result<Source, Error> {
        self.sources.get(name).cloned().ok_or_else(|| Error::input(format!("the certificate lists no file `{name}`")))
    }

    /// What was asked. Of the caller's options, only the limits count.
    fn request(&self, limits: &Options) -> Result<(Input, Options), Error> {
        let manifest = &self.manifest;
        let mut input = manifest.property.as_ref().map_or_else(Input::new, |name| Input::new().only(name));
        input.has_one_grouping = !manifest.both_groupings;
        input.keeps_ranges = true;
        input.counts = manifest.evidence == Evidence::Lemmas;
        for listed in &manifest.inputs {
            input = input.with(listed.role()?, self.open(&listed.file)?);
        }
        let options = Options {
            size: manifest.size,
            sorts: manifest.sorts.iter().map(|sort| (sort.name.clone(), sort.size)).collect(),
            constants: manifest.constants.clone().into_iter().collect(),
            vary: manifest.vary.clone(),
            declared_sizes: manifest.declared_sizes,
            deadlock: match (manifest.stutter, manifest.both_readings) {
                (true, _) => Deadlock::Stutter,
                (false, true) => Deadlock::Both,
                (false, false) => Deadlock::Drop,
            },
            assume_specs: manifest.assume_specs,
            inclusion: Inclusion::Antichain,
            timeout: limits.timeout,
            memory_limit: limits.memory_limit,
            cancel: limits.cancel.clone(),
            progress: limits.progress.clone(),
            watch: limits.watch.clone(),
            ..Options::default()
        };
        Ok((input, options))
    }

    fn advice<'a>(&self, g: &Bdds, question: &'a Question) -> Outcome<(&'a Problem, Advice)> {
        let Subject::Parameterized(problem) = &question.subject else {
            return Err(Error::input("the certificate has advice, but finite-state models take none").into());
        };
        Ok((problem, read_all(g, problem, |name| self.open(name))?))
    }

    fn check_advice(&self, case: &Inquiry) -> Outcome<Answer> {
        let (g, question) = (&Bdds::new(case.budget.clone()), case.question);
        let (problem, advice) = self.advice(g, question)?;
        let answer = match check(g, &Method::Antichain, problem, advice)? {
            Ok(_) if case.input.get(Role::Protocol).is_some() => Answer::new(Verdict::Holds, true),
            Ok(_) => case.confirm_proof(Answer::new(Verdict::Holds, true), problem)?,
            Err(rejection) => {
                Answer { rejection: Some(rejection), ..refused("the advice is rejected".to_owned(), true) }
            }
        };
        Ok(Answer { name: question.name.clone(), property: question.text.clone(), ..answer })
    }

    fn lemmas<'a>(&self, question: &'a Question) -> Result<(&'a Asked, Source), Error> {
        let Subject::Rules(asked) = &question.subject else {
            return Err(Error::input("the certificate has lemmas, but its system has no rules"));
        };
        Ok((asked, self.open(PROOF_FILE)?))
    }

    /// The goals of each case of a proof by lemmas, and the evidence for them.
    fn sessions(
        &self,
        input: &Input,
        options: &Options,
        budget: &Budget,
    ) -> Outcome<(Vec<Session>, Vec<quantified::Evidence>)> {
        let loaded = input.load(options, budget)?;
        let (asked, source) = self.lemmas(loaded.only()?)?;
        let proof = migrate::read_proof(&source, asked, budget)?.map_err(unwritable)?;
        Ok((proof.sessions(asked.system(), &asked.property, budget).map_err(unwritable)?, proof.evidence))
    }

    fn check_lemmas(&self, question: &Question, budget: &Budget) -> Outcome<Answer> {
        let (asked, source) = self.lemmas(question)?;
        let answer = match replay_lemmas(&source, asked, budget)? {
            Ok(()) => holds_for_all(asked.system()),
            Err(flaw) => refused(format!("the proof is rejected: {flaw}"), true),
        };
        Ok(Answer { name: question.name.clone(), property: question.text.clone(), ..answer })
    }

    /// Checks the evidence against the input, within the time and memory of `limits`. The one answer
    /// of the report has the stated verdict if the certificate stands. Else it is unknown, with the
    /// cause [`Cause::Rejected`] or a limit. A certificate that cannot be read is an error.
    pub fn check(&self, limits: &Options) -> Result<Report, Error> {
        let (input, mut options) = self.request(limits)?;
        if input.get(Role::Protocol).map(Language::of) != Some(Language::Protocol) {
            return self.check_on(&input, &options);
        }
        options.watch.deadline = options.deadline();
        // The other properties of a protocol seldom matter, but they can add hidden variables that a proof names.
        let is_refused = |answer: &Answer| answer.doubt.as_ref().is_some_and(|doubt| doubt.cause == Cause::Rejected);
        match self.check_on(&input.clone().skipping_others(), &options) {
            Ok(found) if !found.properties.iter().any(is_refused) => Ok(found),
            _ => self.check_on(&input, &options),
        }
    }

    fn check_on(&self, input: &Input, options: &Options) -> Result<Report, Error> {
        let mut found = match self.manifest.evidence {
            Evidence::Witness => replay(input, options, &Witness::from_itf(&self.open(WITNESS)?)?)?,
            evidence => report(input, options, |loaded, budget| {
                let asked =
                    if let Subject::Rules(asked) = &loaded.only()?.subject { Some(asked.clone()) } else { None };
                if evidence == Evidence::Advice {
                    loaded.use_automata(budget)?;
                }
                // A proof is for every size, whatever the manifest states.
                let options = Options { size: None, ..options.clone() };
                let case = Inquiry { question: loaded.only()?, input, context: &Context::new(&options), budget };
                let answer = match evidence {
                    Evidence::Advice => self.check_advice(&case)?,
                    _ => self.check_lemmas(case.question, budget)?,
                };
                Ok(vec![asked.map_or(Ok(answer.clone()), |asked| self.with_premises(answer, &asked, &case))?])
            })?,
        };
        for answer in &mut found.properties {
            if answer.doubt.is_none() && (answer.verdict, answer.size) != (self.manifest.verdict, self.manifest.size) {
                let reason = format!("the stated verdict is rejected: the evidence shows {}", answer.headline());
                *answer = Answer { property: answer.property.clone(), ..refused(reason, answer.parameterized) };
            }
            answer.name.clone_from(&self.manifest.property);
            answer.suggestions.clear();
        }
        if !options.constants.is_empty() {
            let flags: String =
                options.constants.iter().map(|(name, value)| format!(" --const {name}={value}")).collect();
            let message = format!("the certificate is for the protocol with{flags}");
            let warning = Warning { kind: WarningKind::Input, message, path: None };
            found.properties.iter_mut().for_each(|answer| answer.warnings.push(warning.clone()));
        }
        Ok(found)
    }

    fn has_no_obligations(&self, checker: &str) -> Error {
        Error::usage(match self.manifest.evidence {
            Evidence::Witness => {
                format!("only a proof has obligations for {checker}, and this certificate holds a witness")
            }
            Evidence::Advice => "this proof is made of automata: use --emit mona, or check with --engine lemmas".into(),
            Evidence::Lemmas => "this proof needs induction along the processes: use --emit mona".into(),
        })
    }

    /// The obligations of a proof as a formula of WS1S, which MONA calls valid exactly if the proof stands.
    /// A proof by lemmas has such a formula if each process has finitely many states, and nothing counts processes.
    pub fn to_mona(&self, limits: &Options) -> Result<String, Error> {
        if self.manifest.evidence == Evidence::Witness {
            return Err(self.has_no_obligations("MONA"));
        }
        let (input, options) = self.request(limits)?;
        if self.manifest.evidence == Evidence::Lemmas {
            return with_budget(&input, &options, |budget| {
                let (cases, _) = self.sessions(&input, &options, budget)?;
                Bdds::scope(budget, |g| mona::of_lemmas(g, &cases)).map_err(|failure| match failure {
                    Failure::Error(error) if error.kind != ErrorKind::Internal => {
                        Error::usage(format!("{}; use --emit smt2", error.message)).into()
                    }
                    other => other,
                })
            });
        }
        with_question(&input, &options, |question, budget| {
            Bdds::scope(budget, |g| {
                let (problem, advice) = self.advice(g, question)?;
                mona::obligations(g, problem, &advice, written(g, &input, &options, problem)?)
            })
        })
    }

    /// The obligations of a proof by lemmas as a script of SMT-LIB, with quantifiers over uninterpreted
    /// sorts. The proof stands if a solver answers `unsat` to each of its questions.
    pub fn to_smt2(&self, limits: &Options) -> Result<String, Error> {
        if self.manifest.evidence != Evidence::Lemmas {
            return Err(self.has_no_obligations("an SMT solver"));
        }
        let (input, options) = self.request(limits)?;
        with_budget(&input, &options, |budget| {
            let (sessions, evidence) = self.sessions(&input, &options, budget)?;
            if evidence.iter().any(|case| !case.by_automata.is_empty()) {
                return Err(self.has_no_obligations("an SMT solver").into());
            }
            let read = |(mut session, evidence): (Session, _)| session.read(evidence).map(|parts| (session, parts));
            let cases = sessions.into_iter().zip(&evidence).map(read).collect::<Checked<_>>().map_err(unwritable)?;
            Ok(Halt::split(smt2::obligations(cases, budget))?.map_err(unwritable)?)
        })
    }
}
