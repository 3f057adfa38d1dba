//! Random protocols with numbers and sequences, against a brute force that shares no code with the library.
//!
//! Each protocol stops after a few steps and has small parameters, so the brute force lists all its states.

use std::collections::BTreeSet;
use std::rc::Rc;
use std::time::Duration;

use fastrand::Rng;
use hyperreg::report::Answer;
use hyperreg::{Engine, Input, Options, Role, Source, Verdict};

use crate::proof_ideas::z3_agrees;
use crate::support::Sandbox;

const STEPS: usize = 3;
const PROCESSES: usize = 2;

#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
struct State {
    x: i64,
    z: i64,
    m: Option<i64>,
    n: [i64; PROCESSES],
    q: [Vec<i64>; 2],
    t: BTreeSet<i64>,
}

/// A state, the process `i` and the parameter `v`.
type World<'a> = (&'a State, usize, i64);
/// `None` is missing.
type Number = Option<i64>;
type Sequence = Option<Vec<Number>>;

/// Changes the next state, or fails with a run-time error.
type Effect = Rc<dyn Fn(World, &mut State) -> Option<()>>;

/// A text and its meaning.
struct Piece<T>(String, Rc<dyn Fn(World) -> T>);

fn piece<T>(text: impl ToString, meaning: impl Fn(World) -> T + 'static) -> Piece<T> {
    Piece(text.to_string(), Rc::new(meaning))
}

fn entry(sequence: Sequence, place: Number) -> Number {
    *sequence?.get(usize::try_from(place?).ok()?)?
}

fn begins(short: Sequence, long: Sequence) -> bool {
    short.zip(long).is_some_and(|(short, long)| !short.contains(&None) && long.starts_with(&short))
}

struct Generator {
    random: Rng,
    has_parameter: bool,
}

impl Generator {
    fn number(&mut self, depth: usize) -> Piece<Number> {
        let literal = self.random.i64(1..4);
        if depth == 0 {
            return match self.random.u8(0..5) {
                0 => piece("z", |(state, ..)| Some(state.z)),
                1 => piece("n[i]", |(state, i, _)| Some(state.n[i])),
                2 | 3 if self.has_parameter => piece("v", |(.., v)| Some(v)),
                _ => piece("x", |(state, ..)| Some(state.x)),
            };
        }
        let (Piece(a, left), Piece(b, right)) = (self.number(depth - 1), self.number(depth - 1));
        let Piece(s, sequence) = self.sequence(depth - 1);
        match self.random.u8(0..16) {
            0..3 => piece(format!("({a} + {literal})"), move |at| Some(left(at)? + literal)),
            3 => piece(format!("({a} + {b})"), move |at| Some(left(at)? + right(at)?)),
            4 => piece(format!("({a} - {b})"), move |at| Some(left(at)? - right(at)?)),
            5 => piece(format!("(({a} - 2) / {literal})"), move |at| Some((left(at)? - 2) / literal)),
            6 => piece(format!("(({a} - 1) mod {literal})"), move |at| Some((left(at)? - 1) % literal)),
            7 => piece(format!("max({a}, {b})"), move |at| Some(left(at)?.max(right(at)?))),
            8 | 9 => piece(format!("len({s})"), move |at| Some(sequence(at)?.len() as i64)),
            10 => piece(format!("{s}[{a}]"), move |at| entry(sequence(at), left(at))),
            11 => piece(format!("head({s})"), move |at| entry(sequence(at), Some(0))),
            12 => piece("sum(j. n[j])", |(state, ..)| Some(state.n.iter().sum())),
            13 => piece("max(j. n[j])", |(state, ..)| state.n.into_iter().max()),
            _ => Piece(a, left),
        }
    }

    fn sequence(&mut self, depth: usize) -> Piece<Sequence> {
        if depth == 0 {
            let which = self.random.usize(0..2);
            return piece(["q", "r"][which], move |(state, ..)| {
                Some(state.q[which].iter().copied().map(Some).collect())
            });
        }
        let (Piece(s, inner), Piece(a, first), Piece(b, last)) =
            (self.sequence(depth - 1), self.number(depth - 1), self.number(0));
        match self.random.u8(0..7) {
            0..4 => piece(format!("append({s}, {a})"), move |at| Some([inner(at)?, vec![first(at)]].concat())),
            4 => piece(format!("tail({s})"), move |at| Some(inner(at)?.get(1..)?.to_vec())),
            5 => piece(format!("{s}[{a}..{b} - 1]"), move |at| {
                Some(inner(at)?.get(usize::try_from(first(at)?).ok()?..usize::try_from(last(at)?).ok()?)?.to_vec())
            }),
            _ => Piece(s, inner),
        }
    }

    fn condition(&mut self) -> Piece<bool> {
        let (Piece(a, left), Piece(b, right)) = (self.number(1), self.number(1));
        let (Piece(s, one), Piece(u, other)) = (self.sequence(1), self.sequence(0));
        let (literal, far) = (self.random.i64(1..4), self.random.i64(0..9));
        let Piece(text, holds) = match self.random.u8(0..13) {
            0 => piece(format!("{a} = {b}"), move |at| left(at).is_some() && left(at) == right(at)),
            1 => piece(format!("{a} <= {b}"), move |at| left(at).zip(right(at)).is_some_and(|(a, b)| a <= b)),
            2 | 3 => piece(format!("{a} > {literal}"), move |at| left(at) > Some(literal)),
            4 => piece(format!("m < {a}"), move |at| at.0.m < left(at)),
            5 => piece(format!("t[{a}]"), move |at| left(at).is_some_and(|a| at.0.t.contains(&a))),
            6 => piece(format!("prefix({u}, {s})"), move |at| begins(other(at), one(at))),
            7 => piece(format!("{s} = {u}"), move |at| begins(one(at), other(at)) && begins(other(at), one(at))),
            8 => piece(format!("exists k: nat. t[k] & k > {a}"), move |at| {
                left(at).is_some_and(|a| at.0.t.last() > Some(&a))
            }),
            9 => piece(format!("exists k: nat. k < len({s}) & {s}[k] > {a}"), move |at| {
                left(at).is_some_and(|a| one(at).into_iter().flatten().any(|entry| entry > Some(a)))
            }),
            // A twin gets the next three wrong, since their witnesses are beyond its bound.
            10 => piece(format!("exists k: nat. k > {a} + {far} & !t[k]"), move |at| left(at).is_some()),
            11 => piece(format!("exists k: int. 2 * k = {a} - {far}"), move |at| {
                left(at).is_some_and(|a| (a - far) % 2 == 0)
            }),
            _ => piece(format!("forall k: nat. k >= {a} + {far} -> t[k] | k < 6"), move |at| left(at).is_none()),
        };
        let is_positive = self.random.bool();
        piece(format!("{}({text})", if is_positive { "" } else { "!" }), move |at| holds(at) == is_positive)
    }

    /// An assignment to the variable of this number.
    fn assignment(&mut self, variable: usize) -> (String, Effect) {
        let (Piece(a, value), Piece(b, place)) = (self.number(1), self.number(0));
        let (Piece(s, sequence), natural) = (self.sequence(1), |number: Number| number.filter(|&it| it >= 0));
        match variable {
            0 => (format!("x := {a}"), Rc::new(move |at, next| natural(value(at)).map(|it| next.x = it))),
            1 => (format!("z := {a}"), Rc::new(move |at, next| value(at).map(|it| next.z = it))),
            2 => (format!("m := {a}"), Rc::new(move |at, next| natural(value(at)).map(|it| next.m = Some(it)))),
            3 => (format!("n[i] := {a}"), Rc::new(move |at, next| natural(value(at)).map(|it| next.n[at.1] = it))),
            4 => {
                (format!("t[{a}] := true"), Rc::new(move |at, next| natural(value(at)).map(|it| _ = next.t.insert(it))))
            }
            5 if self.random.u8(0..4) == 0 => (
                format!("q[{b}] := {a}"),
                Rc::new(move |at, next| {
                    *next.q[0].get_mut(natural(place(at))? as usize)? = natural(value(at))?;
                    Some(())
                }),
            ),
            _ => (
                format!("{} := {s}", ["q", "r"][variable - 5]),
                Rc::new(move |at, next| {
                    next.q[variable - 5] = sequence(at)?.into_iter().map(natural).collect::<Option<_>>()?;
                    Some(())
                }),
            ),
        }
    }
}

/// A protocol, and whether it is violated with two processes.
fn protocol(seed: u64) -> (String, bool) {
    let mut generator = Generator { random: Rng::with_seed(seed), has_parameter: true };
    let mut text = format!(
        "shared x: nat = 0 shared z: int = 0 shared m: nat? = none var n: nat = 0 shared q: seq of nat = [1]\n\
         shared r: seq of nat = [] shared t: nat -> bool = false shared steps: 0..{STEPS} = 0\n"
    );
    let mut rules = Vec::new();
    for number in 0..3 {
        let (Piece(written, guard), first) = (generator.condition(), generator.random.usize(0..7));
        let second = (first + generator.random.usize(1..7)) % 7;
        let [(one, first), (other, second)] = [first, second].map(|variable| generator.assignment(variable));
        text += &format!(
            "rule r{number}(i, v: nat) when steps < {STEPS} & v <= 2 & {written} {{ {one}; {other}; steps := steps + 1 }}\n"
        );
        rules.push((guard, [first, second]));
    }
    generator.has_parameter = false;
    let (Piece(one, first), Piece(other, second)) = (generator.condition(), generator.condition());
    text += &format!("property p: G (forall i. steps < 2 | {one} | {other})\n");

    let mut states = BTreeSet::from([State { q: [vec![1], Vec::new()], ..State::default() }]);
    for step in 0..=STEPS {
        for state in std::mem::take(&mut states) {
            if step >= 2 && (0..PROCESSES).any(|i| !first((&state, i, 0)) && !second((&state, i, 0))) {
                return (text, true);
            }
            for at in (0..PROCESSES).flat_map(|i| [0, 1, 2].map(|v| (&state, i, v))).filter(|_| step < STEPS) {
                for (_, assignments) in rules.iter().filter(|(guard, _)| guard(at)) {
                    let mut next = state.clone();
                    if assignments.iter().any(|assign| assign(at, &mut next).is_none()) {
                        return (text, true);
                    }
                    states.insert(next);
                }
            }
        }
    }
    (text, false)
}

fn input(text: &str) -> Input {
    Input::new().with(Role::Protocol, Source::new("p", text))
}

fn check(text: &str, options: &Options) -> Answer {
    let report = hyperreg::check(&input(text), options);
    report.unwrap_or_else(|error| panic!("{}\n{text}", error.render())).properties.remove(0)
}

#[test]
fn twins_find_the_violations_of_a_brute_force_and_no_others() {
    let (mut options, mut counts) = (Options::default(), [[0; 2]; 2]);
    // This engine takes no numbers, so no time goes into a proof of the property.
    (options.size, options.max_size, options.engine, options.jobs) = (Some(PROCESSES), Some(4), Engine::Sat, 1);
    options.timeout = Some(Duration::from_secs(2));
    for seed in hyperreg_testkit::seeds(60) {
        let (text, is_violated) = protocol(seed);
        let answer = check(&text, &options);
        assert!(
            answer.verdict != if is_violated { Verdict::Holds } else { Verdict::Violated },
            "seed {seed}: {}\n{text}",
            answer.headline()
        );
        counts[usize::from(is_violated)][usize::from(answer.verdict == Verdict::Violated)] += 1;
        if let Some(witness) = &answer.witness {
            let stored = hyperreg::report::Witness::from_itf(&Source::new("w", &witness.to_itf())).unwrap();
            let again = hyperreg::replay(&input(&text), &options, &stored).unwrap().properties.remove(0);
            assert_eq!(again.verdict, Verdict::Violated, "seed {seed}: {}\n{text}", again.headline());
        }
    }
    let [[holding, _], [missed, found]] = counts;
    assert!(found > 6 * missed && 6 * holding > found, "the cases are lopsided: {counts:?}");
}

#[test]
fn no_proof_contradicts_a_brute_force() {
    let mut options = Options::default();
    (options.max_size, options.timeout) = (Some(0), Some(Duration::from_millis(300)));
    for (text, _) in hyperreg_testkit::seeds(16).map(protocol).filter(|(_, is_violated)| *is_violated) {
        assert_eq!(check(&text, &options).verdict, Verdict::Unknown, "{text}");
    }
}

#[test]
fn z3_accepts_the_proofs() {
    let mut proofs = 0;
    for (text, _) in hyperreg_testkit::seeds(30).map(protocol).filter(|(_, is_violated)| !is_violated) {
        let sandbox = Sandbox::with(&[("p.protocol", &text)]);
        if sandbox.run("check p.protocol --max-size 0 --timeout 1 --out proof").first_line() == "HOLDS for every size" {
            sandbox.write("it.smt2", &sandbox.run("certify proof --emit smt2").exits(0).stdout);
            z3_agrees(&sandbox);
            proofs += 1;
        }
    }
    assert!(proofs > 1, "only {proofs} proofs were found");
}

#[test]
fn a_simulation_fails_only_where_a_brute_force_does() {
    let mut options = Options::default();
    options.size = Some(PROCESSES);
    for seed in hyperreg_testkit::seeds(40) {
        let (text, is_violated) = protocol(seed);
        let run =
            hyperreg::simulate(&input(&text), &options, STEPS + 1, seed).unwrap_or_else(|it| panic!("{it}\n{text}"));
        assert!(run.stuck, "{text}");
        let answer = hyperreg::replay(&input(&text), &options, &run.run).unwrap().properties.remove(0);
        assert!(is_violated || answer.verdict == Verdict::Unknown, "{text}");
    }
}
