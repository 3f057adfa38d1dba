//! The compiler against a direct interpreter.

mod random;

use std::collections::BTreeSet;

use super::{Protocol, for_some, marked_transducer};
use crate::automata::{Bdd, Bdds, Nfa, Var};
use crate::budget::Budget;
use crate::error::Failure;
use crate::model::Configuration;
use crate::source::Source;
use random::{Env, Generator, State, VARIABLES};

const WIDTH: usize = 8;
const WORK: u64 = 1_000_000;

fn encode(state: &State) -> Configuration {
    let code = |((_, values), value): (&(&str, &[i32]), &i32)| {
        let code = values.iter().position(|other| other == value).unwrap();
        (0..values.len() - 1).rev().map(move |bit| code >> bit & 1 == 1)
    };
    state.iter().map(|letter| VARIABLES.iter().zip(letter).flat_map(code).collect()).collect()
}

/// The words that the transducer writes for this one, as one guard. `marked` fixes further variables.
fn image(g: &Bdds, transducer: &Nfa, from: &Configuration, marked: &[(Var, usize)]) -> Bdd {
    transducer.unroll(g, from.len(), |at, guard| {
        let marks = marked.iter().map(|&(mark, process)| (mark, process == at));
        let rest = g.cofactor(guard, g.cube((0..).step_by(2).zip(from[at].clone()).chain(marks)));
        g.shift(rest, (2 * WIDTH * at) as i32)
    })
}

fn words(g: &Bdds, states: &BTreeSet<State>) -> Bdd {
    g.any(states.iter().map(|state| g.cube((1..).step_by(2).zip(encode(state).concat()))))
}

#[test]
fn the_work_for_a_neighbours_value_is_not_exponential_in_its_type() {
    let text = "line var v: 0..31 rule r(i) when v[i] < v[right(i)] { v[i] := v[right(i)] }";
    let g = Bdds::new(Budget::unlimited().share(200 * WORK));
    assert!(Protocol::read(&g, &Source::new("maximum", text)).is_ok());
}

#[test]
fn the_automata_agree_with_an_interpreter_at_sizes_1_to_4() {
    // A larger number in this variable makes a longer run.
    let seeds = std::env::var("HYPERREG_SEEDS").map_or(150, |count| count.parse().unwrap());
    let (mut texts, mut compared, mut counts) = (String::new(), 0, [0; 4]);
    for seed in 0..seeds {
        let (random, mut dice) = (Generator::protocol(seed), fastrand::Rng::with_seed(seed));
        // A rule that relates many far-off values has a huge transducer, and would take all the time.
        let source = Source::new("random", &random.text);
        match Protocol::read(&Bdds::new(Budget::unlimited().share(WORK)), &source) {
            Err(Failure::Stopped(_)) => continue,
            Err(error) => panic!("{error}\n{}", random.text),
            Ok(_) => compared += 1,
        }
        let g = &Bdds::new(Budget::unlimited());
        let protocol = Protocol::read(g, &source).unwrap();
        let (system, step) = (&protocol.system, protocol.system.step.load(g, |var| var));
        let rules = protocol.rules.iter().map(|compiled| {
            let enabled = protocol.language(&for_some(&compiled.rule.processes, compiled.enabled.clone()));
            (marked_transducer(g, &system.vocabulary, &compiled.rule).unwrap(), enabled.unwrap().store(g))
        });
        let (rules, deadlocks) = (rules.collect::<Vec<_>>(), protocol.deadlocks.store(g));
        for size in (1..=4usize).flat_map(|size| [size; 8]) {
            let mut letter = || VARIABLES.map(|(_, values)| values[dice.usize(..values.len())]);
            let [.., flag, count] = letter();
            let state: State = (0..size).map(|_| letter()).map(|[b, e, n, ..]| [b, e, n, flag, count]).collect();
            let (from, case) = (encode(&state), format!("seed {seed} at {state:?}:\n{}", random.text));
            let is_initial = (random.is_initial)(&Env { state: &state, bound: Vec::new() });
            assert_eq!(system.initial.has(&from), is_initial, "{case}");
            assert!(system.invariant.as_ref().unwrap().has(&from), "{case}");
            let mut all = BTreeSet::new();
            for (rule, ((transducer, marks), enabled)) in random.rules.iter().zip(&rules) {
                let mut fires = false;
                for choice in 0..size.pow(rule.arity as u32) {
                    let bound = [choice % size, choice / size][..rule.arity].to_vec();
                    let marked: Vec<_> = marks.iter().copied().zip(bound.clone()).collect();
                    let successors = rule.successors(&Env { state: &state, bound });
                    assert!(image(g, transducer, &from, &marked) == words(g, &successors), "{marked:?}, {case}");
                    fires |= !successors.is_empty();
                    all.extend(successors);
                }
                assert_eq!(enabled.has(&from), fires, "{case}");
            }
            assert!(image(g, &step, &from, &[]) == words(g, &all), "{case}");
            assert_eq!(deadlocks.has(&from), all.is_empty(), "{case}");
            counts[usize::from(is_initial)] += 1;
            counts[2 + usize::from(all.len() > 1)] += 1;
        }
        texts += &random.text;
    }
    eprintln!("compared {compared} of {seeds} protocols");
    assert!(compared > seeds / 2, "only {compared} protocols were small enough");
    assert!(counts.iter().all(|&count| count > seeds), "the cases are lopsided: {counts:?}");
    let constructs = "ring|line|either|for p|where|if |any|:= {|case| ? |left(left|right(|[first]|good(last|succ|mod|min(|\
        forall|exists| in |xor|flag :=|count :=";
    for construct in constructs.split('|') {
        assert!(texts.contains(construct), "no protocol uses `{construct}`");
    }
}
