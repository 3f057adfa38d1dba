//! The automata against the direct interpreter of random protocols.

use std::collections::BTreeSet;

use hyperreg_budget::Budget;
use hyperreg_formats::language::read;
use hyperreg_model::error::Failure;
use hyperreg_model::source::Source;
use hyperreg_testkit::protocols::{Env, Generator, Sizes, Sort, State, slots};

use super::Encoding;
use crate::system::Configuration;
use crate::{Bdd, Bdds, Nfa, Var};

const WIDTH: usize = 10;
const WORK: u64 = 1_000_000;

/// The letters as certificates know them: the codes of `b`, `e`, `n`, `flag`, `count` and both entries of `slot`.
fn encode(state: &State, size: i32) -> Configuration {
    let letter = |at: i32| {
        let value = |variable: usize, indices: &[i32]| state[&(variable, indices.to_vec())];
        let codes = [
            (value(0, &[at]), 1),
            (value(1, &[at]), 2),
            (value(2, &[at]) + 1, 2),
            (value(3, &[]), 1),
            (value(4, &[]) - 1, 2),
        ];
        let codes = codes.into_iter().chain([0, 1].map(|entry| (value(5, &[entry]), 1)));
        codes.flat_map(|(code, bits)| (0..bits).rev().map(move |bit| code >> bit & 1 == 1)).collect()
    };
    (0..size).map(letter).collect()
}

/// The words that the transducer writes for this one, as one guard.
fn image(g: &Bdds, transducer: &Nfa, from: &Configuration) -> Bdd {
    transducer.unroll(g, from.len(), |at, guard| {
        g.shift(g.cofactor(guard, g.cube((0 as Var..).step_by(2).zip(from[at].clone()))), (2 * WIDTH * at) as i32)
    })
}

fn within(work: u64) -> Bdds {
    Bdds::new(Budget::unlimited().share(work))
}

#[test]
fn the_work_for_a_neighbours_value_is_not_exponential_in_its_type() {
    let text = "line var v: 0..31 rule r(i) when v[i] < v[right(i)] { v[i] := v[right(i)] }";
    let system = read(&Source::new("maximum", text)).unwrap().system;
    assert!(Encoding::new(&within(200 * WORK), &system).is_ok());
}

#[test]
fn the_automata_agree_with_an_interpreter_at_sizes_1_to_4() {
    let seeds = hyperreg_testkit::seeds(150).end;
    let (mut compared, mut counts) = (0, [0; 4]);
    for seed in 0..seeds {
        let (random, mut dice) = (Generator::protocol(seed, false), fastrand::Rng::with_seed(seed));
        let system = read(&Source::new("random", &random.text)).unwrap().system;
        // A rule that relates many far-off values has a huge transducer, and would take all the time.
        let limited = within(WORK);
        let encoding = match Encoding::new(&limited, &system) {
            Err(Failure::Stopped(_)) => continue,
            encoding => encoding.unwrap_or_else(|error| panic!("{error}\n{}", random.text)),
        };
        compared += 1;
        let g = &within(u64::MAX);
        let step = encoding.system.step.load(g, |var| var);
        for processes in (1..=4).flat_map(|size| [size; 8]) {
            let sizes = Sizes { processes, data: 1 };
            let state = random.random_state(sizes, &mut dice);
            let (from, case) = (encode(&state, processes), || format!("seed {seed} at {state:?}:\n{}", random.text));
            assert_eq!(encoding.decode(&from), Some(slots(&system.terms, &state)));
            let is_initial = (random.is_initial)(&Env { state: &state, sizes, bound: Vec::new() });
            assert_eq!(encoding.system.initial.has(&from), is_initial, "{}", case());
            assert!(encoding.system.invariant.as_ref().unwrap().has(&from), "{}", case());
            let mut all = BTreeSet::new();
            for rule in &random.rules {
                let parameters: &[Sort] = rule.parameters;
                all.extend(sizes.tuples(parameters).iter().flat_map(|tuple| rule.successors(&state, sizes, tuple)));
            }
            let words = g.any(all.iter().map(|after| g.cube((1..).step_by(2).zip(encode(after, processes).concat()))));
            assert!(image(g, &step, &from) == words, "{}", case());
            counts[usize::from(is_initial)] += 1;
            counts[2 + usize::from(all.len() > 1)] += 1;
        }
    }
    assert!(compared > seeds / 2, "only {compared} protocols were small enough");
    assert!(counts.iter().all(|&count| count > seeds), "the cases are lopsided: {counts:?}");
}
