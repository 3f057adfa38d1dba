//! Instances of parameterized systems whose verdicts are known by construction.

use hyperreg_automata::Bdds;
use hyperreg_automata::system::Configuration;
use hyperreg_formats::mata::{self, read_formula};
use hyperreg_model::source::Source;

use super::budget;
use crate::config::{Config, Context};
use crate::finite::{Decision, check_size};

/// A token starts on the left, of at least two processes. It stays or moves right, and is stuck at the end.
fn token_line(formula: &str, size: usize) -> Option<Decision<Configuration>> {
    let initial = "@NFA-explicit\n%Propositions t\n%Initial a\n%Final c\na 1 b\nb 0 c\nc 0 c\n";
    let step =
        "@NFA-explicit\n%Propositions t\n%Initial a\n%Final d\na 0#0 a\na 1#0 b\nb 0#1 d\na 1#1 c\nc 0#0 d\nd 0#0 d\n";
    let g = Bdds::unlimited();
    let system = mata::read_system(&g, &Source::new("initial", initial), &Source::new("step", step), None).unwrap();
    let formula = read_formula(&Source::new("formula", formula), &system.vocabulary, &budget()).unwrap().unwrap();
    check_size(&system, &formula, size, None, &Context::new(Config::default()), &budget()).unwrap()
}

#[test]
fn a_size_without_initial_configuration_is_no_instance() {
    assert!(token_line("forall t1. true", 1).is_none());
}

#[test]
fn stuck_runs_are_dropped_and_reported() {
    let decision = token_line("forall t1. G (forall i. last(i) -> !t_t1[i])", 5).unwrap();
    assert!(decision.holds && !decision.traceless);
    let (_, path) = decision.deadlock.path().unwrap();
    assert_eq!((path.len(), &path[4][4][..]), (5, &[true][..]));
}

#[test]
fn a_fault_is_found_at_the_size_where_it_first_shows() {
    // The token moves in each of the first 18 steps, which takes 19 places and one to spare.
    let moves = (0..18).fold("true".to_owned(), |rest, _| format!("(exists i. t_t1[i] & X !t_t1[i]) & X ({rest})"));
    let formula = format!("forall t1. !({moves})");
    assert!(token_line(&formula, 19).unwrap().holds);
    let witness = token_line(&formula, 20).unwrap().witness.unwrap();
    assert_eq!(witness.traces[0][18][18], [true]);
}

/// At the larger sizes the set quantifier goes through an automaton, and at the smaller it is expanded.
#[test]
fn a_set_quantifier_means_the_same_at_every_size() {
    let even = "exists I. (forall j. first(j) -> j in I) & (forall j. forall k. k = succ(j) -> (j in I <-> !(k in I))) & i in I";
    let formula = format!("exists t1. exists i. ({even}) & F G (t_t1[i] & exists j. j = succ(i) & last(j))");
    for size in [2, 3, 4, 5, 24, 25] {
        assert_eq!(token_line(&formula, size).unwrap().holds, size % 2 == 0, "size {size}");
    }
}

#[test]
fn an_inner_trace_may_look_ahead_but_not_run_ahead() {
    let shifted = |from: &str, to: &str| format!("forall t1. exists t2. G (forall i. t_{from}[i] <-> X t_{to}[i])");
    assert!(token_line(&shifted("t1", "t2"), 13).unwrap().holds);
    assert!(!token_line(&shifted("t2", "t1"), 13).unwrap().holds);
}
