//! The explorer against brute force on the interpreter.

use std::collections::BTreeSet;

use fastrand::Rng;
use hyperreg_budget::Budget;
use hyperreg_model::rules::{
    Domain, Firing, Instance, Kind, Rule, RuleSystem, Sort, State, Step, Term, Terms, Update, Value,
};
use hyperreg_model::source::Span;
use hyperreg_testkit::systems::{self as random, holds};

use super::decide::Exploration;
use super::*;
use crate::config::{Config, Context};

/// An instance of a random system, with its reachable states and their distances.
pub(crate) struct Case {
    pub seed: u64,
    pub system: RuleSystem,
    pub checks: Vec<Term>,
    pub instance: Instance,
    pub states: Vec<(State, usize)>,
}

pub(crate) fn cases(seeds: std::ops::Range<u64>) -> impl Iterator<Item = Case> {
    seeds.filter_map(|seed| {
        let ((system, checks), sizes) = (random::system(seed), [[1, 2, 3, 3, 2, 3, 4][seed as usize % 7], 2]);
        let (states, instance) = (random::reachable(&system, &sizes, 600)?, Instance::new(&system.terms, sizes.into()));
        Some(Case { seed, system, checks: checks.iter().map(|check| check.holds).collect(), instance, states })
    })
}

impl Case {
    pub fn holds(&self, term: Term, state: &[Value]) -> bool {
        holds(&self.system, &self.instance, term, state)
    }

    fn steps(&self, state: &[Value]) -> Vec<(Step, State)> {
        random::successors(&self.system, &self.instance, state)
    }

    pub fn fails(&self, state: &[Value]) -> bool {
        self.checks.iter().any(|&check| !self.holds(check, state))
    }

    pub fn distance_to_failure(&self) -> Option<usize> {
        self.states.iter().find(|(state, _)| self.fails(state)).map(|&(_, distance)| distance)
    }

    /// Asserts that it is a run, and returns its last state.
    pub fn end_of<'a>(&self, run: &'a Run) -> &'a State {
        assert!(self.holds(self.system.initial, &run.states[0]), "seed {}", self.seed);
        assert_eq!(run.states.len(), run.steps.len() + 1);
        for (pair, step) in run.states.windows(2).zip(&run.steps) {
            assert!(self.steps(&pair[0]).contains(&(step.clone(), pair[1].clone())), "seed {}", self.seed);
        }
        run.states.last().unwrap()
    }

    /// The least renaming of a state, by trying them all.
    fn least_renaming(&self, symmetric: &[bool], state: &[Value]) -> State {
        let orders = |sort: usize| {
            let size = self.instance.sizes[sort] as u32;
            let all = (0..size.pow(size)).map(|n| (0..size).map(|at| n / size.pow(at) % size).collect::<Vec<_>>());
            let is_permutation = |order: &Vec<u32>| order.iter().collect::<BTreeSet<_>>().len() == order.len();
            all.filter(|order| is_permutation(order) && (symmetric[sort] || order.is_sorted())).collect::<Vec<_>>()
        };
        let rename = |orders: [&[u32]; 2]| {
            let image = |value| match value {
                Value::Element(sort, at) => Value::Element(sort, orders[sort.0 as usize][at as usize]),
                other => other,
            };
            let (terms, mut renamed) = (&self.system.terms, state.to_vec());
            for variable in terms.state_variables() {
                let tuples = self.instance.tuples(terms, &terms.variable(variable).indices);
                for (slot, tuple) in self.instance.slots(variable).zip(tuples) {
                    let tuple: Vec<Value> = tuple.into_iter().map(image).collect();
                    renamed[self.instance.slot(variable, &tuple).unwrap()] = image(state[slot]);
                }
            }
            renamed
        };
        let (processes, data) = (orders(0), orders(1));
        processes.iter().flat_map(|first| data.iter().map(|second| rename([first, second]))).min().unwrap()
    }
}

fn explored(system: &RuleSystem, checks: &[Term], sizes: &[usize], settings: Settings, jobs: usize) -> Exploration {
    let config = Config { jobs, ..Config::default() };
    explore(system, checks, sizes, &settings, &Context::new(config.clone()), &Budget::unlimited()).unwrap()
}

#[test]
fn the_graph_is_that_of_the_interpreter() {
    let budget = Budget::unlimited();
    for case in cases(0..500) {
        let machine = Machine::new(&case.system, &case.instance.sizes, &budget).unwrap();
        let initial: BTreeSet<State> = case.states.iter().filter(|it| it.1 == 0).map(|it| it.0.clone()).collect();
        let mut listed = BTreeSet::new();
        assert!(machine.initial_states(&budget, |state| listed.insert(machine.layout.decode(state))).unwrap());
        assert_eq!(listed, initial, "seed {}", case.seed);
        for (source, _) in &case.states {
            let coded = machine.layout.encode(source);
            let graph = Graph::around(&machine, [&coded[..]].into_iter(), usize::MAX, &budget).unwrap();
            let step = |edge: &Edge| {
                (machine.step(edge.firing as usize).clone(), machine.layout.decode(graph.state(edge.to as usize)))
            };
            let steps: rustc_hash::FxHashSet<_> = graph.edges.iter().map(step).collect();
            assert_eq!(steps, case.steps(source).into_iter().collect(), "seed {}", case.seed);
        }
        let (sizes, mut rng) = (&case.instance.sizes, Rng::with_seed(case.seed));
        let random = initial_with(&case.system, sizes, &[], &mut rng, &budget).unwrap();
        assert!(random.map_or(initial.is_empty(), |state| initial.contains(&state)), "seed {}", case.seed);
        if let Some((last, distance)) = case.states.last() {
            let given: Vec<(usize, Value)> = last.iter().copied().enumerate().collect();
            assert_eq!(initial_with(&case.system, sizes, &given, &mut rng, &budget).unwrap().is_some(), *distance == 0);
        }
    }
}

#[test]
fn decision_trees_give_the_successors_and_failures_that_gates_give() {
    let budget = Budget::unlimited();
    for case in cases(4000..4300) {
        let plan = machine::Plan { checks: &case.checks, ..machine::Plan::default() };
        let machine = Machine::planned(&case.system, &case.instance.sizes, &plan, &budget).unwrap();
        let results = |state: &[u64], scratch: &mut Scratch| {
            let mut found = Vec::new();
            machine.successors(state, scratch, &budget, |firing, after| found.push((firing, after.to_vec()))).unwrap();
            (found, machine.fails(state, scratch, &budget).unwrap())
        };
        // Trees grow slowly, so a few states come again and again, with one slot changed now and then.
        let (mut plain, mut remembering, mut rng) = (Scratch::default(), machine.scratch(), Rng::with_seed(case.seed));
        for (state, _) in case.states.iter().rev().take(8).cycle().take(800) {
            let mut state = machine.layout.encode(state);
            let field = &machine.layout.fields[rng.usize(..case.instance.state_slots)];
            field.set(&mut state, rng.u64(..field.count));
            assert_eq!(results(&state, &mut remembering), results(&state, &mut plain), "seed {}", case.seed);
        }
    }
}

#[test]
fn every_setting_gives_the_verdict_of_brute_force() {
    let (mut deep, mut safe) = (0, 0);
    for case in cases(500..2000) {
        let distance = case.distance_to_failure();
        let ignored =
            super::reduce::irrelevant(&case.system, case.checks.iter().copied().chain([case.system.finished]));
        for flags in 0..8 {
            let settings = Settings { symmetry: flags & 1 > 0, deadlocks: flags & 2 > 0, shortcuts: flags & 4 > 0 };
            let found = explored(&case.system, &case.checks, &case.instance.sizes, settings, 1);
            let length = found.violation.as_ref().map(|run| run.steps.len());
            assert_eq!(length, distance, "seed {} {settings:?}", case.seed);
            let followed =
                case.system.terms.state_variables().filter(|it| !settings.shortcuts || !ignored.contains(it));
            let slots: Vec<usize> = followed.flat_map(|variable| case.instance.slots(variable)).collect();
            let stays =
                |state: &State| case.steps(state).iter().all(|(_, to)| slots.iter().all(|&at| to[at] == state[at]));
            let is_stuck = settings.deadlocks && case.states.iter().any(|(state, _)| stays(state));
            match &found.violation {
                Some(run) => assert!(case.fails(case.end_of(run)), "seed {}", case.seed),
                None => assert_eq!(found.deadlock.is_some(), is_stuck, "seed {}", case.seed),
            }
            assert!(found.deadlock.is_none_or(|run| stays(case.end_of(&run))));
        }
        let (sizes, budget) = (&case.instance.sizes, Budget::unlimited());
        let seen = |&check: &Term| Some(case.states.iter().any(|(state, _)| case.holds(check, state)));
        let expected: Vec<_> = case.checks.iter().map(seen).collect();
        assert_eq!(reachable(&case.system, &case.checks, sizes, usize::MAX, &budget).unwrap(), expected);
        deep += usize::from(distance > Some(1));
        safe += usize::from(distance.is_none() && case.states.len() > 10);
    }
    assert!(deep > 30 && safe > 100, "{deep} deep violations and {safe} safe systems");
}

#[test]
fn symmetry_leaves_one_state_of_each_orbit() {
    for case in cases(2000..2400) {
        let symmetric = case.system.symmetric_sorts([]);
        let orbits: BTreeSet<State> = case.states.iter().map(|it| case.least_renaming(&symmetric, &it.0)).collect();
        let found = explored(&case.system, &[], &case.instance.sizes, Settings::default(), 1);
        assert_eq!(found.states as usize, orbits.len(), "seed {}", case.seed);
    }
}

/// A random system without choices, in which every other rule is for one process that it names.
fn with_names(seed: u64) -> Option<Case> {
    let ((mut system, checks), sizes) = (random::system(seed), [2 + seed as usize % 3, 2]);
    let (terms, mut rng) = (&mut system.terms, Rng::with_seed(seed));
    system.rules.retain(|rule| rule.choices.is_empty());
    for rule in system.rules.iter_mut().step_by(2) {
        let own: Vec<_> = rule.processes(terms).collect();
        let map: Vec<_> = own.iter().map(|&it| (it, terms.constant(Value::process(rng.usize(..sizes[0]))))).collect();
        rule.parameters.retain(|parameter| !own.contains(parameter));
        rule.guard = terms.substitute(rule.guard, &map);
        rule.enabled = rule.guard;
        rule.updates.iter_mut().for_each(|update| update.value = terms.substitute(update.value, &map));
    }
    let (states, instance) = (random::reachable(&system, &sizes, 300)?, Instance::new(&system.terms, sizes.into()));
    Some(Case { seed, system, checks: checks.iter().map(|check| check.holds).collect(), instance, states })
}

#[test]
fn a_search_in_any_order_misses_no_state_and_no_deadlock() {
    let (context, budget, mut seen) = (Context::new(Config::default()), Budget::unlimited(), [0; 4]);
    for mut case in (5000..6500).filter_map(with_names) {
        let (seed, sizes) = (case.seed, case.instance.sizes.clone());
        let holds = |system: &RuleSystem, checks: &[Term], deadlocks| {
            AnyOrder::new(system, checks, &sizes)
                .map(|any| holds_in_any_order(&any, deadlocks, &context, &budget).unwrap().is_some())
        };
        let Some(can_leave) = holds(&case.system, &[], true) else { continue };
        let is_stuck = case.states.iter().any(|(state, _)| case.steps(state).iter().all(|(_, to)| to == state));
        assert!(!(can_leave && is_stuck), "seed {seed}");
        let passes = holds(&case.system, &case.checks, false) == Some(true);
        assert!(!passes || case.distance_to_failure().is_none(), "seed {seed}");
        // That a state is never reached is false of each that brute force reaches.
        for (state, _) in case.states.iter().rev().step_by(7).take(6) {
            let (terms, mut parts) = (&mut case.system.terms, Vec::new());
            for variable in terms.state_variables().collect::<Vec<_>>() {
                let tuples = case.instance.tuples(terms, &terms.variable(variable).indices);
                for (slot, tuple) in case.instance.slots(variable).zip(tuples) {
                    let arguments: Vec<Term> = tuple.into_iter().map(|value| terms.constant(value)).collect();
                    let read = terms.read(variable, 0, &arguments);
                    parts.push(terms.is(read, state[slot]));
                }
            }
            let is_it = terms.and(parts);
            let never = terms.not(is_it);
            assert_eq!(holds(&case.system, &[never], false), Some(false), "seed {seed}");
        }
        let kinds = [can_leave, is_stuck, passes, case.states.len() > 20];
        seen.iter_mut().zip(kinds).for_each(|(count, is)| *count += usize::from(is));
    }
    assert!(seen.iter().all(|&count| count >= 30), "too few that move on, get stuck, pass or are large: {seen:?}");
}

#[test]
fn the_rules_that_fire_are_those_of_brute_force() {
    let (context, budget, mut reordered) = (Context::new(Config::default()), Budget::unlimited(), 0);
    let afresh =
        cases(2800..3200).map(|case| (Compiled::new(&case.system, &case.instance.sizes, &budget).unwrap(), case));
    let handed_on = (5000..6500).filter_map(with_names).filter_map(|case| {
        let any = AnyOrder::new(&case.system, &[], &case.instance.sizes)?;
        reordered += 1;
        Some((holds_in_any_order(&any, false, &context, &budget).unwrap().unwrap(), case))
    });
    for (rules, case) in afresh.chain(handed_on) {
        let steps: Vec<_> = case.states.iter().flat_map(|(state, _)| case.steps(state)).collect();
        let groups: Vec<usize> = (0..case.system.rules.len()).map(|rule| rule * 2 / 3).collect();
        let fires = |group| Some(steps.iter().any(|(step, _)| groups[step.rule] == group));
        let found = rules.fire(&groups, usize::MAX, &Budget::unlimited()).unwrap();
        assert_eq!(found, (0..=groups[groups.len() - 1]).map(fires).collect::<Vec<_>>(), "seed {}", case.seed);
    }
    assert!(reordered > 100, "only {reordered} systems were searched in any order");
}

#[test]
fn each_sample_is_reachable() {
    let budget = Budget::unlimited();
    for case in cases(2400..2800) {
        let mut sampler = Sampler::new(&case.system, &case.instance.sizes, 1, &budget).unwrap();
        sampler.grow(3, &budget).unwrap();
        sampler.grow(1 << 12, &budget).unwrap();
        let reachable: BTreeSet<&State> = case.states.iter().map(|(state, _)| state).collect();
        for number in 0..sampler.len() {
            assert!(reachable.contains(&sampler.machine.layout.decode(sampler.state(number))), "seed {}", case.seed);
        }
    }
}

/// Each process counts from 0 to 3 by itself. The check is that not all are at 3.
fn counters() -> (RuleSystem, Term) {
    let (mut terms, process) = (Terms::default(), Domain::sort(Sort::PROCESS));
    let counter =
        terms.add_variable("n", std::slice::from_ref(&process), Domain::range(0, 3), Kind::State, Span::default());
    let (index, each) = (terms.variable(counter).indices[0], terms.unchanged(counter, 0));
    let [initial, done] = [0, 3].map(|number| {
        let has = terms.is(each, Value::Number(number));
        terms.forall(&[index], has)
    });
    let parameter = terms.binder("p", process);
    let (own, one, top) = (terms.bound(parameter), terms.number(1), terms.number(3));
    let before = terms.read(counter, 0, &[own]);
    let (guard, after) =
        (terms.less(before, top), terms.arithmetic(hyperreg_model::rules::Arithmetic::Add, before, one));
    let update = Update { variable: counter, value: terms.assign(counter, each, &[own], after) };
    let (rules, check) = (vec![Rule::new("count", vec![parameter], guard, vec![update])], terms.not(done));
    (RuleSystem { initial, rules, ..RuleSystem::new(terms) }, check)
}

#[test]
fn threads_change_nothing() {
    let ((system, check), settings) = (counters(), Settings { symmetry: false, deadlocks: true, shortcuts: false });
    let [alone, shared] = [1, 3].map(|jobs| explored(&system, &[check], &[9], settings, jobs).violation.unwrap());
    assert_eq!(alone.steps.len(), 27);
    assert_eq!(alone.steps, shared.steps);
    let whole = explored(&system, &[], &[9], settings, 3);
    assert_eq!((whole.states, whole.deadlock.unwrap().steps.len()), (4u64.pow(9), 27));
}

#[test]
fn a_schedule_loses_the_steps_that_its_violation_does_not_need() {
    let (mut system, _) = counters();
    let (terms, budget) = (&mut system.terms, Budget::unlimited());
    let counter = terms.state_variables().next().unwrap();
    let (index, each) = (terms.variable(counter).indices[0], terms.unchanged(counter, 0));
    let is_done = terms.is(each, Value::Number(3));
    let some_done = terms.exists(&[index], is_done);
    let (check, instance) = (terms.not(some_done), Instance::new(terms, vec![9]));
    let step =
        |at: usize| Firing { step: Step { rule: 0, arguments: vec![Value::process(at % 9)] }, chosen: Vec::new() };
    let violation = |steps: usize| {
        let firings: Vec<_> = (0..steps).map(step).collect();
        let schedule = Schedule::new(&system, &instance, vec![Value::Number(0); 9], &firings, &budget).unwrap();
        schedule.into_violation(&[check], &budget).unwrap().map(|run| run.steps.len())
    };
    assert_eq!([18, 19, 40].map(violation), [None, Some(3), Some(3)]);
}

#[test]
fn slots_with_many_values_and_constraints_over_many_processes() {
    let (mut system, _) = counters();
    let (terms, process) = (&mut system.terms, Domain::sort(Sort::PROCESS));
    let token =
        terms.add_variable("token", std::slice::from_ref(&process), Domain::boolean(), Kind::State, Span::default());
    let owner = terms.add_variable("owner", &[], process, Kind::State, Span::default());
    let (index, has, pointer) =
        (terms.variable(token).indices[0], terms.unchanged(token, 0), terms.unchanged(owner, 0));
    let (tokens, pointed) = (terms.count(index, has), terms.read(token, 0, &[pointer]));
    let one_token = terms.is(tokens, Value::Number(1));
    system.initial = terms.and([system.initial, one_token, pointed]);
    let (budget, instance, mut count) = (Budget::unlimited(), Instance::new(terms, vec![100]), 0);
    let random = |seed| initial_with(&system, &[100], &[], &mut Rng::with_seed(seed), &budget).unwrap().unwrap();
    let states: BTreeSet<State> = (0..5).map(random).collect();
    assert!(states.len() > 1 && states.iter().all(|state| holds(&system, &instance, system.initial, state)));
    let counted = |_: &[u64]| {
        count += 1;
        true
    };
    assert!(Machine::new(&system, &[70], &budget).unwrap().initial_states(&budget, counted).unwrap());
    assert_eq!(count, 70);
}

#[test]
fn a_search_stops_with_its_budget() {
    let ((system, check), config) = (counters(), Config::default());
    let (settings, budget) = (Settings { symmetry: false, ..Settings::default() }, Budget::unlimited().share(100_000));
    assert!(explore(&system, &[check], &[40], &settings, &Context::new(config.clone()), &budget).is_err());
}

#[test]
fn a_long_initial_condition_has_the_solutions_of_its_parts() {
    // Stretches of bits, whose neighbours differ and whose ends agree. There are two ways, or none for an even length.
    for (lengths, solutions) in [([21, 3, 19, 25], 16), ([21, 4, 19, 25], 0), ([20, 3, 19, 25], 0)] {
        let (mut system, mut parts) = (random::system(0).0, Vec::new());
        system.terms = Default::default();
        let terms = &mut system.terms;
        for (stretch, length) in lengths.into_iter().enumerate() {
            let bit = |at: usize| {
                let name = format!("b{stretch}_{at}");
                let variable = terms.add_variable(&name, &[], Domain::boolean(), Kind::State, Span::default());
                terms.read(variable, 0, &[])
            };
            let bits: Vec<Term> = (0..length).map(bit).collect();
            parts.extend(bits.windows(2).map(|pair| terms.differ(pair[0], pair[1])));
            parts.push(terms.equal(bits[0], bits[length - 1]));
        }
        (system.initial, system.rules) = (terms.and(parts), Vec::new());
        let (budget, mut found) = (Budget::unlimited(), BTreeSet::new());
        let machine = Machine::new(&system, &[1], &budget).unwrap();
        assert!(machine.initial_states(&budget, |state| found.insert(machine.layout.decode(state))).unwrap());
        assert_eq!(found.len(), solutions);
        let instance = Instance::new(&system.terms, vec![1]);
        let case = Case { seed: 0, system, checks: Vec::new(), instance, states: Vec::new() };
        assert!(found.iter().all(|state| case.holds(case.system.initial, state)));
    }
}
