//! Random cases under random settings, against brute force and Spot. `docs/soundness.md` has the method.
//!
//! `HYPERREG_CASES` and `HYPERREG_SEED` choose the seeds, `HYPERREG_MILLISECONDS` is the time for each
//! check, and `HYPERREG_KEEP` is a folder for the files of the cases that fail.

mod brute_force;
mod cases;
mod formulas;
mod spot;
mod systems;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use fastrand::Rng;
use hyperreg::report::{Answer, Cause, File, ProofKind};
use hyperreg::{Certificate, ErrorKind, Input, Options, Role, Source, Verdict};

use crate::certificates::{damaged, mona, stands};
use crate::damage;
use crate::support::{Sandbox, has_tool};
use cases::{Case, Question};

const SIZES: usize = 3;

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |text| text.parse().expect("a number"))
}

struct Run {
    seed: u64,
    rng: Rng,
    outside: bool,
    counts: BTreeMap<String, usize>,
    faults: Vec<String>,
}

/// A case, and whether it holds at each size from 1.
struct Judged(Case, Vec<Option<bool>>);

impl Judged {
    fn new(case: Case) -> Judged {
        let truth = (1..=SIZES).map(|size| case.holds(size)).collect();
        Judged(case, truth)
    }

    fn is_false(&self) -> bool {
        self.1.contains(&Some(false))
    }

    fn is_below_least(&self, size: usize) -> bool {
        (1..=size).all(|size| self.0.instance(size).initial.is_empty())
    }

    fn contradiction(&self, answer: &Answer, asked: Option<usize>) -> Option<String> {
        let holding = match (answer.verdict, asked, answer.size) {
            (Verdict::Holds, Some(size), _) => size..=size,
            (Verdict::Holds, ..) => 1..=SIZES,
            (Verdict::Violated, None, Some(size)) => 1..=size - 1,
            _ => 1..=answer.doubt.as_ref().map_or(0, |doubt| doubt.holds_up_to),
        };
        let violated = answer.size.filter(|_| answer.verdict == Verdict::Violated);
        let is = |size: usize, truth| self.1.get(size - 1) == Some(&Some(truth));
        let distance = violated.filter(|&size| size <= SIZES).and_then(|size| self.0.distance_to_bad(size));
        let steps = answer.witness.as_ref().map(|witness| witness.traces[0].steps.len() - 1);
        if holding.into_iter().any(|size| is(size, false)) || violated.is_some_and(|size| is(size, true)) {
            Some(format!("{:?} at {:?}, but brute force says {:?}", answer.verdict, answer.size, self.1))
        } else {
            (distance.is_some() && distance != steps).then(|| format!("a path of {steps:?} steps, not {distance:?}"))
        }
    }
}

impl Run {
    fn count(&mut self, what: impl ToString) {
        *self.counts.entry(what.to_string()).or_default() += 1;
    }

    fn fault(&mut self, files: &[File], flags: &str, what: &str) {
        let keep = std::env::var_os("HYPERREG_KEEP").map_or(env!("CARGO_TARGET_TMPDIR").into(), PathBuf::from);
        let folder = keep.join(format!("seed-{}", self.seed));
        std::fs::create_dir_all(&folder).unwrap();
        files.iter().for_each(|file| std::fs::write(folder.join(&file.name), &file.text).unwrap());
        let fault = format!("seed {}: {what}\n    cd {}; hyperreg check {flags}", self.seed, folder.display());
        println!("{fault}");
        self.faults.push(fault);
    }

    /// Checks a case under random settings, and compares. `size` is decided alone; else refutation
    /// stops at `max_size`, so that with 0 it cannot hide a wrong proof.
    fn ask(
        &mut self,
        mode: &str,
        judged: &Judged,
        size: Option<usize>,
        max_size: usize,
        advice: &[File],
    ) -> Option<Answer> {
        let timeout = Duration::from_millis(setting("HYPERREG_MILLISECONDS", 150));
        let (mut options, mut flags) = cases::settings(&mut self.rng, &judged.0, self.outside, timeout);
        (options.size, options.max_size) = (size, size.is_none().then_some(max_size));
        flags += &size.map_or(format!(" --max-size {max_size}"), |size| format!(" --size {size}"));
        let (mut input, mut files) = (Input::new(), advice.to_vec());
        for (role, text) in judged.0.files() {
            input = input.with(role, Source::new(role.flag(), &text));
            files.push(File::new(role.flag(), text));
            flags += &format!(" --{0} {0}", role.flag());
        }
        // Strategies are looked for beside the invariant.
        let sandbox = (!advice.is_empty()).then(|| Sandbox::with(&[]));
        for (file, sandbox) in advice.iter().zip(sandbox.iter().cycle()) {
            sandbox.write(&file.name, &file.text);
            let role = [Role::Invariant, Role::Relation]
                .into_iter()
                .find(|role| Path::new(&file.name).file_stem().unwrap() == role.flag());
            if let Some(role) = role {
                input = input.with(role, Source::read(sandbox.path(&file.name)).unwrap());
                flags += &format!(" --{} {}", role.flag(), file.name);
            }
        }
        let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| hyperreg::check(&input, &options)));
        let fault = match outcome {
            Err(_) => "a panic".to_owned(),
            // Advice for a neighbour may have other tracks.
            Ok(Err(error)) if !advice.is_empty() && matches!(error.kind, ErrorKind::Input | ErrorKind::Usage) => {
                self.count(format!("{mode}: unreadable"));
                return None;
            }
            Ok(Err(error))
                if error.kind == ErrorKind::Usage && size.is_some_and(|size| judged.is_below_least(size)) =>
            {
                self.count(format!("{mode}: below the least size"));
                return None;
            }
            Ok(Err(error)) => error.to_string(),
            Ok(Ok(mut report)) => {
                let answer = report.properties.remove(0);
                // A search that the clock has stopped shows nothing, so it helps to meet no floor.
                let is_late = answer.doubt.as_ref().is_some_and(|doubt| doubt.cause == Cause::Timeout);
                self.count(if is_late {
                    format!("{mode}: out of time")
                } else {
                    format!("{mode}: {:?}", answer.verdict)
                });
                match judged.contradiction(&answer, size).or_else(|| self.certified(&input, &options, &answer)) {
                    Some(fault) => fault,
                    None => return Some(answer),
                }
            }
        };
        self.fault(&files, &flags, &fault);
        None
    }

    /// What is wrong with the answer's certificate. MONA sees some of the proofs.
    fn certified(&mut self, input: &Input, options: &Options, answer: &Answer) -> Option<String> {
        let certificate = Certificate::new(input, options, answer)?;
        match certificate.check(options).map(|mut report| report.properties.remove(0).doubt) {
            Ok(None) => self.count("certified"),
            Ok(Some(doubt)) if doubt.cause == Cause::Timeout => self.count("certify gave up"),
            other => return Some(format!("the certificate does not stand: {other:?}")),
        }
        if self.outside && answer.proof.is_some() && self.seed.is_multiple_of(3) {
            for (what, certificate) in [("damaged", damaged(&mut self.rng, &certificate)), ("whole", certificate)] {
                match mona(&certificate.to_mona(&Options::default()).unwrap(), 1) {
                    None => self.count("MONA gave up"),
                    Some(valid) if valid == stands(&certificate) => self.count(format!("MONA agrees, {what}: {valid}")),
                    Some(valid) => return Some(format!("only MONA says {valid} of {:?}", certificate.files())),
                }
            }
        }
        None
    }

    /// The proof of a true case is offered for a false one nearby, as it is and damaged.
    fn misuse(&mut self, case: &Case, proof: &[File]) {
        let mut neighbours = (0..3).map(|_| Judged::new(case.neighbour(&mut self.rng)));
        let Some(wrong) = neighbours.find(Judged::is_false) else { return };
        let mut advice = proof.to_vec();
        for _ in 0..2 {
            self.ask("wrong advice", &wrong, None, 0, &advice);
            let at = self.rng.usize(..advice.len());
            advice[at].text = damage::automaton(&mut self.rng, &advice[at].text);
            if advice.len() > 1 && self.rng.u8(..3) == 0 {
                advice.remove(self.rng.usize(..2));
            }
        }
    }

    /// Advice from nowhere for a false case: the file that `tracks` prints, damaged a few times.
    fn invent(&mut self, judged: &Judged) {
        let input = |input: Input, (role, text): (Role, String)| input.with(role, Source::new(role.flag(), &text));
        let Ok(tracks) = hyperreg::tracks(&judged.0.files().into_iter().fold(Input::new(), input), &Options::default())
        else {
            return;
        };
        let text = (0..self.rng.u8(..4)).fold(tracks.skeleton, |text, _| damage::automaton(&mut self.rng, &text));
        self.ask("wrong advice", judged, None, 0, &[File::new("invariant.mata", text)]);
    }

    fn second_opinion(&mut self, judged: &Judged, size: usize) {
        let (Question::Formula(formula, _), instance) = (&judged.0.question, judged.0.instance(size)) else { return };
        let Some(truth) = judged.1[size - 1].filter(|_| !instance.initial.is_empty()) else { return };
        match spot::holds(&instance, formula) {
            None => self.count("Spot gave up"),
            Some(holds) if holds == truth => self.count("Spot agrees"),
            Some(_) => self.fault(&[], &formula.text(), &format!("Spot contradicts brute force at size {size}")),
        }
    }

    /// A search assumes counts too late for these short checks, so the count comes as advice, with random weights.
    fn counting_case(&mut self) {
        let judged = Judged::new(Case::counting(&mut self.rng));
        let [zero, one] = [(); 2].map(|()| self.rng.i8(-2..=2));
        let head = format!("@NFA-explicit\n%Tracks p_t1 p_t2 x1 balanced1\n%Balance 1=2 0:{zero} 1:{one}\n");
        let mut text = head + "%Initial q\n%Final q\nq --11 q\n";
        if self.rng.u8(..4) == 0 {
            text = damage::automaton(&mut self.rng, &text);
        }
        let mode = if judged.is_false() { "count, false" } else { "count" };
        self.ask(mode, &judged, None, 0, &[File::new("invariant.mata", text)]);
    }

    fn random_case(&mut self) {
        let judged = Judged::new(Case::random(&mut self.rng));
        let (size, mode) = (self.rng.usize(1..=SIZES), self.rng.u8(..4));
        judged.1.iter().for_each(|truth| self.count(format!("brute force: {truth:?}")));
        let answer = match mode {
            0 => self.ask("one size", &judged, Some(size), 0, &[]),
            1 => self.ask("all sizes", &judged, None, SIZES + 1, &[]),
            _ if judged.is_false() && mode == 2 => self.ask("all sizes", &judged, None, SIZES, &[]),
            _ if judged.is_false() => self.ask("no refutation, false", &judged, None, 0, &[]),
            _ => self.ask("no refutation", &judged, None, 0, &[]),
        };
        if let Some(proof) = answer.and_then(|answer| answer.proof) {
            self.count(format!("proved {}", judged.0.kind()));
            let ProofKind::Regular(advice) = &proof.kind else { panic!("automata have no proof by lemmas") };
            let uses = [("a relation", advice.relation.is_some()), ("a strategy", !advice.strategies.is_empty())];
            let keys = ["%Prophecy", "%Balance", "conceded"].map(|key| (key, proof.files[0].text.contains(key)));
            uses.iter()
                .chain(&keys)
                .filter(|used| used.1)
                .for_each(|used| self.count(format!("proved with {}", used.0)));
            self.misuse(&judged.0, &proof.files);
        } else if judged.is_false() && self.rng.u8(..4) == 0 {
            self.invent(&judged);
        }
        if self.outside && self.seed.is_multiple_of(25) {
            self.second_opinion(&judged, size);
        }
    }
}

/// Each outcome in `expected` must be seen often, so that the run cannot pass by deciding nothing.
fn run(case: fn(&mut Run), cases: u64, expected: &[&str]) {
    let outside = ["autfilt", "ltl2tgba", "timeout", "mona", "cadical", "picosat", "minisat", "cryptominisat5"]
        .into_iter()
        .all(has_tool);
    let (first, cases) = (setting("HYPERREG_SEED", 0), setting("HYPERREG_CASES", cases));
    let mut run = Run { seed: first, rng: Rng::with_seed(first), outside, counts: BTreeMap::new(), faults: Vec::new() };
    for (done, seed) in (first..first + cases).enumerate() {
        (run.seed, run.rng) = (seed, Rng::with_seed(seed));
        case(&mut run);
        if (done + 1) % 1000 == 0 {
            println!("{} cases, {} faults", done + 1, run.faults.len());
        }
    }
    run.counts.iter().for_each(|(what, count)| println!("{count:8} {what}"));
    assert!(run.faults.is_empty(), "{}", run.faults.join("\n"));
    for what in expected {
        assert!(run.counts.get(*what).map_or(0, |&count| count as u64) >= cases / 50, "too few of `{what}`");
    }
}

#[test]
fn no_verdict_contradicts_brute_force() {
    run(
        Run::random_case,
        400,
        &["no refutation: Holds", "all sizes: Violated", "one size: Holds", "wrong advice: Unknown"],
    );
}

#[test]
fn conserved_counts_prove_nothing_false() {
    run(Run::counting_case, 200, &["count: Holds", "count, false: Unknown"]);
}
