//! The checker's guards against a faulty search. No file can state such advice.

use std::sync::Arc;

use hyperreg_automata::Nfa;
use hyperreg_check::regular::tracks::{THIRD, var};

use super::*;

/// Why the stored proof with a strategy is refused once it reads one more variable.
fn error(spoil: impl Fn(&mut Advice, hyperreg_automata::StoredNfa) + Sync, reads: u32) -> String {
    let certificate = Certificate::read(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/certificates/strategy")).unwrap();
    let (input, options) = certificate.request(&Options::default()).unwrap();
    let outcome = with_question(&input, &options, |question, budget| {
        let g = Bdds::new(budget.clone());
        let (problem, mut advice) = certificate.advice(&g, question)?;
        spoil(&mut advice, Nfa::everywhere(g.var(reads)).store(&g));
        check(&g, &Method::Antichain, problem, advice)
    });
    outcome.unwrap_err().message
}

#[test]
fn advice_reads_only_the_states_of_the_game() {
    for reads in [var(0, NEXT), var(9, NOW)] {
        assert!(error(|advice, nfa| advice.invariant = nfa, reads).contains("more than the states"));
    }
    assert!(error(|advice, nfa| advice.relation = nfa, var(0, THIRD)).contains("more than the states"));
}

#[test]
fn a_strategy_reads_neither_a_later_trace_nor_the_future() {
    for reads in [var(1, NOW), var(0, NEXT)] {
        assert!(error(|advice, nfa| advice.plan.strategies[0].start = Arc::new(nfa), reads).contains("a later trace"));
    }
}
