//! The automata against the direct interpreter of random protocols.

use std::collections::BTreeSet;

use super::Encoding;
use crate::automata::{Bdd, Bdds, Nfa, Var};
use crate::budget::Budget;
use crate::error::Failure;
use crate::formats::language::random::{Env, Generator, Sizes, Sort, State, slots};
use crate::formats::language::read;
use crate::model::Configuration;
use crate::source::Source;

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
    // A larger number in this variable makes a longer run.
    let seeds = std::env::var("HYPERREG_SEEDS").map_or(150, |count| count.parse().unwrap());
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

// TEMPORARY
#[test]
#[ignore]
fn old_versus_new() {
    use crate::automata::inclusion::Method;
    use crate::model::Property;
    for path in std::env::var("FILES").unwrap().split_whitespace() {
        let source = Source::read(path).unwrap();
        let new = match read(&source) {
            Ok(it) => it,
            Err(e) => {
                eprintln!("{path}: NEW REFUSES {e}");
                continue;
            }
        };
        let (g, h) = (&within(60 * WORK), &within(60 * WORK));
        let t0 = std::time::Instant::now();
        let old = crate::formats::protocol::Protocol::read(g, &source)
            .and_then(|it| if new.properties.is_empty() { Ok(vec![]) } else { it.properties(None) });
        let t1 = t0.elapsed();
        let mine = Encoding::new(h, &new.system)
            .and_then(|it| new.properties.iter().map(|p| it.problem(p)).collect::<Result<Vec<_>, _>>());
        let t2 = t0.elapsed() - t1;
        let (Ok(old), Ok(mine)) = (&old, &mine) else {
            eprintln!("{path}: old {:?} new {:?}", old.err().map(|e| e.to_string()), mine.err().map(|e| e.to_string()));
            continue;
        };
        let mut notes = format!("{:?}", new.warnings);
        for (o, (n, _)) in old.iter().zip(mine) {
            let (name, o, k) = (&o.name, &o.problem.0, &within(100 * WORK));
            if o.system.vocabulary.bit_names() != n.system.vocabulary.bit_names() {
                notes += &format!(" {name}:BITS");
                continue;
            }
            let l = |s: &crate::automata::StoredNfa| s.load(k, |v| v);
            let inv = o.system.invariant.as_ref().map_or(Nfa::universal(), l);
            let same = |a: &Nfa, b: &Nfa| {
                [(a, b), (b, a)].iter().all(|(a, b)| {
                    a.intersect(k, &inv)
                        .and_then(|a| {
                            Method::Antichain.counterexample(k, &a, b).map_err(|_| crate::budget::Stop::Yielded)
                        })
                        .map_or(true, |w| w.is_none())
                })
            };
            if !same(&l(&o.system.initial), &l(&n.system.initial)) {
                notes += &format!(" {name}:INIT")
            }
            if !same(&l(&o.system.step), &l(&n.system.step)) {
                notes += &format!(" {name}:STEP")
            }
            let (a, b) = (l(&o.system.step).len(), l(&n.system.step).len());
            if a != b && !notes.contains(&format!(" {a}>{b}")) {
                notes += &format!(" {a}>{b}")
            }
            match (&o.property, &n.property) {
                (Property::Safety { bad: a }, Property::Safety { bad: b }) => {
                    if !same(&l(a), &l(b)) {
                        notes += &format!(" {name}:BAD")
                    }
                }
                (Property::Formula(a), Property::Formula(b)) => {
                    fn shape(f: &crate::logic::Formula, out: &mut Vec<(usize, usize, bool)>) {
                        f.operands().into_iter().for_each(|x| shape(x, out));
                        if f.is_temporal() {
                            out.push((
                                f.free_indices().len(),
                                f.count(&crate::logic::Formula::is_temporal),
                                f.reads_only_before(1),
                            ))
                        }
                    }
                    let (mut x, mut y) = (vec![], vec![]);
                    shape(&a.body, &mut x);
                    shape(&b.body, &mut y);
                    if x != y {
                        notes += &format!(" {name}:SHAPE")
                    }
                }
                _ => notes += &format!(" {name}:KIND"),
            }
        }
        eprintln!("{} {}ms>{}ms {notes}", path.rsplit('/').next().unwrap(), t1.as_millis(), t2.as_millis());
    }
}
