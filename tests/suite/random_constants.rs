//! Random protocols with constants, axioms, an ordered sort and aggregates, against a brute force that shares no code
//! with hyperreg. Each piece of text is made together with a function that computes it.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;
use std::time::Duration;

use hyperreg::report::Cause;
use hyperreg::{Input, Options, Role, Source, Verdict};

const DECLARATIONS: &str = "ordered type Ballot
const Key: bool
const Limit: Ballot?
const good: process -> bool
var held: Ballot? = none
var n: -1..1 = 0
shared on: bool
";

/// Ballots are counted from 0, and this is below them all.
const NONE: i32 = -1;

#[derive(Clone, Copy, Debug)]
struct Sizes {
    processes: usize,
    ballots: i32,
}

#[derive(Clone, Copy)]
struct Constants {
    key: bool,
    limit: i32,
    /// A bit for each process.
    good: i32,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct State {
    held: [i32; 2],
    n: [i32; 2],
    on: bool,
}

#[derive(Clone, Copy)]
struct World {
    sizes: Sizes,
    constants: Constants,
    /// By trace.
    states: [State; 2],
    /// The processes that are bound, the outermost first.
    processes: [usize; 8],
    ballot: i32,
}

impl World {
    fn at(self, one: State, other: State) -> World {
        World { states: [one, other], ..self }
    }

    /// With each process as the bound one at this place.
    fn each(self, place: usize) -> impl Iterator<Item = World> {
        (0..self.sizes.processes).map(move |process| {
            let mut inner = self;
            inner.processes[place] = process;
            inner
        })
    }
}

/// An expression. Truth is 1.
#[derive(Clone)]
struct Piece {
    text: String,
    value: Rc<dyn Fn(World) -> i32>,
}

fn piece<T: Into<i32>>(text: impl ToString, value: impl Fn(World) -> T + 'static) -> Piece {
    Piece { text: text.to_string(), value: Rc::new(move |world| value(world).into()) }
}

impl Piece {
    fn holds(&self, world: World) -> bool {
        (self.value)(world) == 1
    }
}

struct Maker {
    dice: fastrand::Rng,
    /// The suffixes of the traces that may be read. An axiom has none.
    traces: &'static [&'static str],
    processes: usize,
    has_ballot: bool,
    /// Whether a `min` or `max` over ballots may stand here.
    is_in_condition: bool,
}

impl Maker {
    /// Makes something under a new name for a process, whose place it also returns.
    fn under(&mut self, make: impl FnOnce(&mut Maker) -> Piece) -> (usize, Piece) {
        self.processes += 1;
        let body = make(self);
        self.processes -= 1;
        (self.processes, body)
    }

    /// A trace with its suffix and a bound process, if there are such.
    fn place(&mut self) -> Option<(usize, &'static str, usize)> {
        let (trace, process) = (self.dice.choice(0..self.traces.len())?, self.dice.choice(0..self.processes)?);
        Some((trace, self.traces[trace], process))
    }

    fn extreme(&mut self, make: impl FnOnce(&mut Maker) -> Piece) -> Piece {
        let (is_max, (at, body)) = (self.dice.bool(), self.under(make));
        piece(format!("{}(p{at}. {})", if is_max { "max" } else { "min" }, body.text), move |world| {
            let values = world.each(at).map(&*body.value);
            if is_max { values.max() } else { values.min() }.unwrap()
        })
    }

    fn choice(&mut self, depth: u32, make: fn(&mut Maker, u32) -> Piece) -> Piece {
        let (test, then, otherwise) = (self.condition(depth), make(self, depth), make(self, depth));
        let text = format!("({} ? {} : {})", test.text, then.text, otherwise.text);
        piece(text, move |world| (if test.holds(world) { &then } else { &otherwise }.value)(world))
    }

    fn ballot(&mut self, depth: u32) -> Piece {
        match (self.dice.u32(if depth == 0 { 0..4 } else { 0..8 }), self.place()) {
            (0 | 1, Some((trace, suffix, at))) => {
                piece(format!("held{suffix}[p{at}]"), move |it| it.states[trace].held[it.processes[at]])
            }
            (2, _) if self.has_ballot => piece("b", |world| world.ballot),
            (4, _) => {
                let (is_max, x, y) = (self.dice.bool(), self.ballot(depth - 1), self.ballot(0));
                let (name, join): (_, fn(i32, i32) -> i32) = if is_max { ("max", i32::max) } else { ("min", i32::min) };
                piece(format!("{name}({}, {})", x.text, y.text), move |it| join((x.value)(it), (y.value)(it)))
            }
            (5, _) => self.choice(depth - 1, Maker::ballot),
            (6, _) if self.is_in_condition => self.extreme(|maker| maker.ballot(0)),
            (7, _) if self.is_in_condition => piece("max(c: Ballot. c)", |world| world.sizes.ballots - 1),
            _ => piece("Limit", |world| world.constants.limit),
        }
    }

    /// A number from -1 to 1.
    fn small(&mut self, depth: u32) -> Piece {
        match (self.dice.u32(if depth == 0 { 0..3 } else { 0..5 }), self.place()) {
            (0 | 1, Some((trace, suffix, at))) => {
                piece(format!("n{suffix}[p{at}]"), move |it| it.states[trace].n[it.processes[at]])
            }
            (3, _) => self.choice(depth - 1, Maker::small),
            (4, _) => self.extreme(|maker| maker.small(depth - 1)),
            _ => {
                let number = self.dice.i32(-1..=1);
                piece(number, move |_| number)
            }
        }
    }

    fn comparison(&mut self, left: Piece, right: Piece) -> Piece {
        type Test = fn(&i32, &i32) -> bool;
        let tests: [(&str, Test); 6] =
            [("<", i32::lt), ("<=", i32::le), (">", i32::gt), (">=", i32::ge), ("=", i32::eq), ("!=", i32::ne)];
        // It is a type error to ask whether a `Ballot` equals `none`.
        let (sign, test) = tests[self.dice.usize(..if right.text == "none" { 4 } else { 6 })];
        piece(format!("({} {sign} {})", left.text, right.text), move |it| test(&(left.value)(it), &(right.value)(it)))
    }

    fn condition(&mut self, depth: u32) -> Piece {
        match self.dice.u32(if depth == 0 { 0..6 } else { 2..11 }) {
            0 | 1 if !self.traces.is_empty() => {
                let trace = self.dice.usize(..self.traces.len());
                piece(format!("on{}", self.traces[trace]), move |world| world.states[trace].on)
            }
            2 if self.processes > 0 => {
                let at = self.dice.usize(..self.processes);
                piece(format!("good[p{at}]"), move |it| it.constants.good >> it.processes[at] & 1)
            }
            3 | 4 => {
                let outer = std::mem::replace(&mut self.is_in_condition, true);
                let left = self.ballot(depth.max(1));
                let right = if self.dice.u32(..4) == 0 { piece("none", |_| NONE) } else { self.ballot(depth) };
                self.is_in_condition = outer;
                self.comparison(left, right)
            }
            5 => {
                let (at, body) = self.under(|maker| maker.small(depth));
                let text = format!("sum(p{at}. {})", body.text);
                let (sum, other) =
                    (piece(text, move |it| it.each(at).map(&*body.value).sum::<i32>()), self.small(depth));
                self.comparison(sum, other)
            }
            6 => {
                let inner = self.condition(depth - 1);
                piece(format!("!{}", inner.text), move |world| !inner.holds(world))
            }
            7 | 8 => {
                let (x, y) = (self.condition(depth - 1), self.condition(depth - 1));
                piece(format!("({} | {})", x.text, y.text), move |world| x.holds(world) || y.holds(world))
            }
            9 | 10 => {
                let (at, body) = self.under(|maker| maker.condition(depth - 1));
                piece(format!("(exists p{at}. {})", body.text), move |world| world.each(at).any(|it| body.holds(it)))
            }
            _ => piece("Key", |world| world.constants.key),
        }
    }
}

struct Rule {
    may_equal: bool,
    guard: Piece,
    /// For `held[p0]`, `n[p1]` and `on`.
    values: [Piece; 3],
}

struct Protocol {
    text: String,
    axiom: Piece,
    init: Piece,
    rules: Vec<Rule>,
    /// Of one trace, of one trace, of two and of two.
    conditions: [Piece; 4],
}

fn protocol(seed: u64) -> Protocol {
    let dice = fastrand::Rng::with_seed(seed);
    let mut maker = Maker { dice, traces: &[], processes: 0, has_ballot: false, is_in_condition: false };
    let axiom = maker.condition(2);
    maker.traces = &[""];
    let init = if maker.dice.bool() { maker.condition(1) } else { piece("true", |_| true) };
    let mut text = format!("{DECLARATIONS}axiom {}\ninit {}\n", axiom.text, init.text);
    (maker.processes, maker.has_ballot) = (2, true);
    let rules = Vec::from_iter((0..2).map(|number| {
        let (may_equal, guard) = (maker.dice.bool(), maker.condition(1));
        let values = [maker.ballot(1), maker.small(1), maker.condition(0)];
        let (any, [held, n, on]) = (if may_equal { "any " } else { "" }, values.each_ref().map(|it| &it.text));
        text += &format!("rule r{number}(p0, {any}p1, b: Ballot) when {}\n", guard.text);
        text += &format!("  {{ held[p0] := {held}; n[p1] := {n}; on := {on} }}\n");
        Rule { may_equal, guard, values }
    }));
    (maker.processes, maker.has_ballot) = (0, false);
    let conditions = [&["_a"][..], &["_a"], &["_a", "_z"], &["_a", "_z"]].map(|traces| {
        maker.traces = traces;
        maker.condition(2)
    });
    let [safe, reached, paired, matched] = conditions.each_ref().map(|it| &it.text);
    // `on_a | !on_a` and the like tell the names of traces from those of processes.
    text += &format!(
        "property safe: forall a. G (({safe}) & (on_a | !on_a))
         property reached: exists a. F (({reached}) & (on_a | !on_a))
         property paired: forall a, z. on_a = on_z -> G {paired}
         property matched: forall a. exists z. G (on_a = on_z & {matched})"
    );
    Protocol { text, axiom, init, rules, conditions }
}

/// Whether something that is reachable from the starts passes the test.
fn reaches<T: Ord + Clone>(mut open: Vec<T>, next: impl Fn(&T) -> Vec<T>, test: impl Fn(&T) -> bool) -> bool {
    let mut seen: BTreeSet<T> = open.iter().cloned().collect();
    while let Some(node) = open.pop() {
        if test(&node) {
            return true;
        }
        open.extend(next(&node).into_iter().filter(|after| seen.insert(after.clone())));
    }
    false
}

impl Protocol {
    fn successors(&self, world: World, state: State) -> Vec<State> {
        let mut found = BTreeSet::new();
        let pairs = world.at(state, state).each(0).flat_map(|world| world.each(1));
        for world in pairs.flat_map(|world| (0..world.sizes.ballots).map(move |ballot| World { ballot, ..world })) {
            let [first, second, ..] = world.processes;
            for rule in self.rules.iter().filter(|rule| (rule.may_equal || first != second) && rule.guard.holds(world))
            {
                let (mut after, [held, n, on]) = (state, rule.values.each_ref().map(|it| (it.value)(world)));
                (after.held[first], after.n[second], after.on) = (held, n, on == 1);
                found.insert(after);
            }
        }
        if found.is_empty() { vec![state] } else { Vec::from_iter(found) }
    }

    /// Whether each property holds for these constants.
    fn decide(&self, world: World, starts: &[State]) -> [bool; 4] {
        let (mut graph, mut open) = (BTreeMap::new(), starts.to_vec());
        while let Some(state) = open.pop() {
            graph.entry(state).or_insert_with(|| {
                let next = self.successors(world, state);
                open.extend(&next);
                next
            });
        }
        let [safe, reached, paired, matched] = &self.conditions;
        let pairs = |ones: &[State], others: &[State]| -> Vec<(State, State)> {
            ones.iter().flat_map(|&one| others.iter().map(move |&other| (one, other))).collect()
        };
        // A state of the first trace, with all states in which a second one can be that has matched it so far.
        let with_matches = |ones: &[State], others: &[State]| -> Vec<(State, BTreeSet<State>)> {
            let fits = |one: State, other: State| one.on == other.on && matched.holds(world.at(one, other));
            ones.iter().map(|&one| (one, others.iter().copied().filter(|&other| fits(one, other)).collect())).collect()
        };
        [
            graph.keys().all(|&state| safe.holds(world.at(state, state))),
            graph.keys().any(|&state| reached.holds(world.at(state, state))),
            !reaches(
                starts.iter().map(|&start| (start, start)).collect(),
                |(one, other)| pairs(&graph[one], &graph[other]),
                |&(one, other)| !paired.holds(world.at(one, other)),
            ),
            !reaches(
                with_matches(starts, starts),
                |(one, others)| {
                    with_matches(&graph[one], &Vec::from_iter(others.iter().flat_map(|it| graph[it].clone())))
                },
                |(_, others)| others.is_empty(),
            ),
        ]
    }

    /// Whether each property holds for all constants. `None` if there is no start.
    fn brute_force(&self, sizes: Sizes) -> Option<[bool; 4]> {
        let states = [false, true].map(|on| State { held: [NONE; 2], n: [0; 2], on });
        let mut verdicts = Vec::new();
        for (key, limit) in [false, true].into_iter().flat_map(|key| (NONE..sizes.ballots).map(move |it| (key, it))) {
            for good in 0..1 << sizes.processes {
                let constants = Constants { key, limit, good };
                let world = World { sizes, constants, states, processes: [0; 8], ballot: 0 };
                let starts = Vec::from_iter(states.into_iter().filter(|&it| self.init.holds(world.at(it, it))));
                verdicts.extend((self.axiom.holds(world) && !starts.is_empty()).then(|| self.decide(world, &starts)));
            }
        }
        verdicts.into_iter().reduce(|all, own| std::array::from_fn(|at| all[at] && own[at]))
    }

    fn check(&self, options: &Options) -> Vec<hyperreg::report::Answer> {
        let report = hyperreg::check(&Input::new().with(Role::Protocol, Source::new("p", &self.text)), options);
        report.unwrap_or_else(|error| panic!("{}\n{}", error.render(), self.text)).properties
    }
}

#[test]
fn verdicts_at_one_size_are_those_of_a_brute_force() {
    let (seeds, mut counts) = (hyperreg_testkit::seeds(60), [[0; 3]; 4]);
    for seed in seeds.clone() {
        let protocol = protocol(seed);
        for sizes in [Sizes { processes: 1, ballots: 3 }, Sizes { processes: 2, ballots: 2 }] {
            let (mut options, expected) = (Options::default(), protocol.brute_force(sizes));
            (options.size, options.jobs) = (Some(sizes.processes), 1);
            options.sorts = vec![("Ballot".to_owned(), sizes.ballots as usize)];
            for (at, answer) in protocol.check(&options).iter().enumerate() {
                let found = (answer.verdict, answer.doubt.as_ref().map(|doubt| doubt.cause));
                let wanted = match expected {
                    Some(holds) => (if holds[at] { Verdict::Holds } else { Verdict::Violated }, None),
                    None => (Verdict::Unknown, Some(Cause::Vacuous)),
                };
                assert_eq!(found, wanted, "{:?} of seed {seed} at {sizes:?}:\n{}", answer.name, protocol.text);
                counts[at][expected.map_or(2, |holds| usize::from(holds[at]))] += 1;
            }
        }
    }
    assert!(counts.iter().flatten().all(|&count| count > seeds.end / 10), "the cases are lopsided: {counts:?}");
}

#[test]
fn verdicts_for_every_size_agree_with_a_brute_force_at_small_ones() {
    let (mut options, mut counts) = (Options::default(), [0; 2]);
    options.timeout = Some(Duration::from_secs(1));
    for seed in hyperreg_testkit::seeds(12) {
        let protocol = protocol(seed);
        let small = (1..=2).flat_map(|processes| (1..=3).map(move |ballots| Sizes { processes, ballots }));
        let known = Vec::from_iter(small.map(|sizes| (sizes, protocol.brute_force(sizes))));
        for (at, answer) in protocol.check(&options).iter().enumerate() {
            for (sizes, expected) in &known {
                let is_named = answer.size == Some(sizes.processes) && answer.sorts[0].size == sizes.ballots as usize;
                let is_right = match (answer.verdict, expected.map(|holds| holds[at])) {
                    (Verdict::Holds, holds) => holds != Some(false),
                    (Verdict::Violated, holds) => !is_named || holds == Some(false),
                    _ => true,
                };
                assert!(is_right, "{:?} of seed {seed} at {sizes:?}:\n{}", answer.name, protocol.text);
            }
            counts[0] += usize::from(answer.verdict == Verdict::Holds);
            counts[1] += usize::from(answer.verdict == Verdict::Violated);
        }
    }
    assert!(counts.iter().all(|&count| count >= 3), "too few verdicts: {counts:?}");
}
