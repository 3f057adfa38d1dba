//! Attempts to make the checker of quantified proofs accept something false. The judges are the small sizes and Z3.
//!
//! A search proposes only what is true in its samples, so it would hardly ever expose a fault of the
//! checker. These tests therefore look at the border: the first premise at which a conjunction is
//! refuted, and a real proof that is damaged or offered for a slightly different system.

mod conditions;
mod damage;
mod evidence;
mod numbers;
mod proofs;
mod protocols;

use std::process::Command;

use hyperreg_budget::Budget;
use hyperreg_check::quantified::{Evidence, Session};
use hyperreg_formats::language::{self, Protocol};
use hyperreg_model::rules::Terms;
use hyperreg_model::source::Source;

use crate::certificate::smt2;

/// Z3's limit on the work for one question. Unlike a time, it gives the same answers on every run.
const Z3_WORK: u32 = 200_000;

fn read(text: &str) -> Protocol {
    language::read(&Source::new("protocol", text)).unwrap_or_else(|error| panic!("{error}\n{text}"))
}

/// The sizes with up to so many processes. The other sorts have one element, two and three in turn.
fn small_sizes(terms: &Terms, most: usize) -> Vec<Vec<usize>> {
    let sizes = |processes: usize| {
        let others = terms.sorts[1..].iter().map(|sort| sort.fixed.unwrap_or([2, 2, 3, 1][(processes - 1) % 4]));
        std::iter::once(processes).chain(others).collect()
    };
    terms.sorts[0].fixed.map_or(terms.sorts[0].least..=most, |fixed| fixed..=fixed).map(sizes).collect()
}

/// Whether Z3 finds all obligations valid, or one invalid; `None` if it can tell neither.
fn z3(sessions: Vec<Session>, evidence: &[Evidence]) -> Option<bool> {
    // What automata decide need not follow in first-order logic.
    if evidence.iter().any(|case| !case.by_automata.is_empty()) {
        return None;
    }
    let read = |(mut session, evidence): (Session, _)| session.read(evidence).ok().map(|parts| (session, parts));
    let cases = sessions.into_iter().zip(evidence).map(read).collect::<Option<_>>()?;
    let (script, file) =
        (smt2::obligations(cases, &Budget::unlimited()).ok()?, tempfile::NamedTempFile::new().unwrap());
    let limited = format!("(set-option :rlimit {Z3_WORK})\n(check-sat)\n(set-option :rlimit 0)");
    std::fs::write(&file, script.replace("(check-sat)", &limited)).unwrap();
    let output = Command::new("z3").args(["-smt2", "-T:10"]).arg(file.path()).output().unwrap();
    let said = String::from_utf8(output.stdout).unwrap();
    let is_answer = |line: &str| ["sat", "unsat", "unknown", "timeout"].contains(&line);
    assert!(said.lines().all(is_answer), "{said}\n{script}");
    match said.lines().filter(|&line| line == "unsat").count() == script.matches("(check-sat)").count() {
        true => Some(true),
        false => said.lines().any(|line| line == "sat").then_some(false),
    }
}
