//! Random protocols at one size, against their graphs as the interpreter lists them.
//!
//! The reference shares the pipeline, which has tests of its own, but nothing of the encoding: it
//! numbers states and firings, expands every quantifier in full, and states fairness in LTL.

use fastrand::Rng;
use hyperreg_automata::ltl::{Ltl, LtlId};
use hyperreg_automata::omega::Symbolic;
use hyperreg_automata::{Bdd, Bdds, Numbering, Var, tableau};
use hyperreg_formats::language;
use hyperreg_model::Runs;
use hyperreg_model::logic::{Formula, Quantifier};
use hyperreg_model::rules::{
    Binder, Goal, Instance, Interpreter, Property, RuleSystem, Sort, State, Step, Term, Value,
};
use hyperreg_model::source::Source;
use hyperreg_race::portfolio::attempt;

use super::{budget, combinations, one_of, seeds};
use crate::config::{Config, Context};
use crate::finite::layout::Layout;
use crate::finite::pipeline::Pipeline;
use crate::finite::systems::TraceSystem;
use crate::finite::{check_rules, word};

const MOST_STATES: usize = 40;
/// For the number of a state, and again for that of a firing.
const BITS: usize = 6;

fn body(rng: &mut Rng, traces: &[&str], indices: &[&str], depth: usize) -> String {
    let (a, b) = (one_of(rng, traces), one_of(rng, traces));
    if indices.is_empty() || (indices.len() < 3 && rng.usize(..5) == 0) {
        let inner = &["i", "j", "k"][..=indices.len()];
        let quantifier = one_of(rng, &["forall", "forall", "exists"]);
        return format!("({quantifier} {}. {})", inner[indices.len()], body(rng, traces, inner, depth));
    }
    let (i, j) = (one_of(rng, indices), one_of(rng, indices));
    match if depth == 0 { rng.usize(..5) } else { rng.usize(4..14) } {
        0 => format!("s_{a}"),
        1 => format!("(owner_{a} = {i})"),
        2 => format!("(x_{a}[{i}] = x_{b}[{j}])"),
        3 | 4 => format!("(x_{a}[{i}] = {})", rng.usize(..3)),
        5..10 => {
            let operator = one_of(rng, &["!", "G", "G", "F", "F", "X", "G F", "F G"]);
            format!("({operator} {})", body(rng, traces, indices, depth - 1))
        }
        _ => {
            let operator = one_of(rng, &["&", "|", "->", "->", "U"]);
            format!("({} {operator} {})", body(rng, traces, indices, depth - 1), body(rng, traces, indices, depth - 1))
        }
    }
}

fn protocol(rng: &mut Rng) -> String {
    let mut text = format!("var x: 0..2 = 0\nshared s: bool{}\n", one_of(rng, &["", " = false"]));
    text += &format!("shared owner: process? = none\nrule idle when {} {{ }}\n", one_of(rng, &["s", "true", "true"]));
    for name in ["p", "q", "r"] {
        let guards = ["true", "x[i] = 0", "x[i] != 0", "s", "!s", "owner = i", "owner = none", "forall j. x[j] < 2"];
        let effects = [
            "x[i] := x[i] + 1",
            "x[i] := (x[i] + 1) mod 3",
            "x[i] := 0; owner := none",
            "x[i] := 1; owner := i",
            "x[i] := {0, 2}",
            "s := !s",
            "x[owner] := 2; s := false",
            "for j where x[j] = 1 { x[j] := 0 }",
            "x[right(i)] := 1",
        ];
        text += &format!("rule {name}(i) when {} {{ {} }}\n", one_of(rng, &guards), one_of(rng, &effects));
    }
    for _ in 0..rng.usize(..5) {
        let group = one_of(rng, &["p", "q", "r", "idle", "{p, q}", "{r, idle}"]);
        text += &format!("{} {group}\n", one_of(rng, &["fair", "strongly fair"]));
    }
    let (prefix, traces, indices): (_, &[&str], &[&str]) = match rng.usize(..10) {
        0 => return text + "property it: deadlock_freedom()",
        1..4 => ("forall a.", &["a"], &[]),
        4 => ("exists a.", &["a"], &[]),
        5 => ("forall a. forall b.", &["a", "b"], &[]),
        6 | 7 => ("forall a. exists b.", &["a", "b"], &[]),
        8 => ("exists a. forall b.", &["a", "b"], &[]),
        _ => ("forall a. forall i. exists b.", &["a", "b"], &["i"]),
    };
    let (outermost, depth) = [("", 2), ("G", 2), ("F", 0), ("G F", 0), ("F G", 0), ("G F", 1)][rng.usize(..6)];
    format!("{text}property it: {prefix} {outermost} {}", body(rng, traces, indices, depth))
}

/// The reachable states of an instance, of which the first are the initial ones.
struct Listed<'a> {
    system: &'a RuleSystem,
    instance: Instance,
    states: Numbering<State>,
    initial: usize,
    firings: Vec<Step>,
    /// By state: the number of a firing and the target. A stuck state has a loop with the next number.
    edges: Vec<Vec<(usize, usize)>>,
}

impl<'a> Listed<'a> {
    fn new(system: &'a RuleSystem, size: usize) -> Option<Listed<'a>> {
        let (terms, budget) = (&system.terms, &budget());
        let (instance, mut states) = (Instance::new(terms, vec![size]), Numbering::default());
        let slots = terms.state_variables().flat_map(|variable| instance.slots(variable).map(move |_| variable));
        for state in combinations(slots.map(|it| terms.variable(it).domain.values(&[size]).collect())) {
            if Interpreter::new(terms, &instance, &[&state], budget).holds(system.initial).unwrap() {
                states.number(state);
            }
        }
        let mut firings = Vec::new();
        for (rule, declared) in system.rules.iter().enumerate() {
            firings.extend(
                instance.tuples(terms, &declared.parameters).into_iter().map(|arguments| Step { rule, arguments }),
            );
        }
        let (initial, mut edges) = (states.len(), Vec::new());
        while edges.len() < states.len() {
            let (state, mut own): (State, _) = (states[edges.len()].clone(), Vec::new());
            for (number, Step { rule, arguments }) in firings.iter().enumerate() {
                let mut interpreter = Interpreter::new(terms, &instance, &[&state], budget);
                let targets = interpreter.successors(&system.rules[*rule], arguments).unwrap();
                own.extend(targets.into_iter().map(|target| (number, states.number(target))));
            }
            edges.push(if own.is_empty() { vec![(firings.len(), edges.len())] } else { own });
        }
        (states.len() <= MOST_STATES).then_some(Listed { system, instance, states, initial, firings, edges })
    }

    /// The variables for the number of the state (part 1), or of the firing that leaves it (part 0).
    fn vars(layout: &Layout, part: usize, trace: usize) -> Vec<Var> {
        (0..BITS).map(|bit| layout.var(part * BITS + bit, trace)).collect()
    }

    fn machine(&self, g: &Bdds, layout: &mut Layout, trace: usize) -> TraceSystem {
        let [firing, state] = [0, 1].map(|part| Listed::vars(layout, part, trace));
        let (at, fires) = (|number| g.number(&state, number as u64), |number| g.number(&firing, number as u64));
        let edges =
            || self.edges.iter().enumerate().flat_map(|(from, own)| own.iter().map(move |it| (from, it.0, it.1)));
        let mut conditions = Vec::new();
        for (group, process) in self.system.fairness.iter().flat_map(|group| {
            (0..self.instance.size(Sort::PROCESS)).map(move |process| (group, Value::process(process)))
        }) {
            let counts =
                |step: &Step| group.rules.contains(&step.rule) && step.arguments.iter().all(|&it| it == process);
            let own = || edges().filter(|edge| self.firings.get(edge.1).is_some_and(counts));
            let disabled = Formula::Atom(!g.any(own().map(|edge| at(edge.0))));
            let excused = if group.is_strong { disabled.always().eventually() } else { disabled.eventually().always() };
            conditions.push(excused.or(Formula::Atom(g.any(own().map(|edge| fires(edge.1)))).eventually().always()));
        }
        let mut ltl = Ltl::new();
        let fair = ltl.translate(g, &Formula::all(conditions), &mut |ltl, part| {
            Ok::<_, ()>(if let Formula::Atom(guard) = part { Some(ltl.guard(*guard)) } else { None })
        });
        let graph = Symbolic {
            vars: [&firing[..], &state].concat(),
            steps: vec![g.any(edges().map(|(from, number, to)| g.all([at(from), fires(number), g.shift(at(to), 1)])))],
            ..Symbolic::starting(g.any((0..self.initial).map(at)))
        };
        let constraints = tableau::translate(g, &ltl, fair.unwrap(), layout).and(g, &graph);
        TraceSystem { assignments: Vec::new(), constraints, inputs: Vec::new() }
    }

    fn holds(&self, term: Term, states: &[&State], bound: &[(Binder, Value)]) -> bool {
        let (traces, budget): (Vec<&[Value]>, _) = (states.iter().map(|state| &state[..]).collect(), budget());
        let (binders, values): (Vec<_>, Vec<_>) = bound.iter().copied().unzip();
        Interpreter::new(&self.system.terms, &self.instance, &traces, &budget)
            .with(&binders, &values, |interpreter| interpreter.holds(term).unwrap())
    }

    fn expand(
        &self,
        on: (&Bdds, &Layout, usize),
        ltl: &mut Ltl,
        formula: &Formula<Term>,
        bound: &[(Binder, Value)],
    ) -> LtlId {
        let (g, layout, traces) = on;
        let mut leaf = |ltl: &mut Ltl, part: &Formula<Term>| match part {
            Formula::Atom(term) => {
                let tuples = combinations(vec![Vec::from_iter(0..self.states.len()); traces]).into_iter();
                let holds = |tuple: &Vec<usize>| {
                    self.holds(*term, &Vec::from_iter(tuple.iter().map(|&it| &self.states[it])), bound)
                };
                let cube = |tuple: Vec<usize>| -> Bdd {
                    g.all((0..traces).map(|trace| g.number(&Listed::vars(layout, 1, trace), tuple[trace] as u64)))
                };
                Ok::<_, ()>(Some(ltl.guard(g.any(tuples.filter(holds).map(cube)))))
            }
            Formula::Quantified(quantifier, index, body) => {
                let values = self.instance.values(&self.system.terms, (*index).into());
                let cases =
                    values.map(|value| self.expand(on, ltl, body, &[bound, &[((*index).into(), value)]].concat()));
                let cases = cases.collect();
                Ok(Some(ltl.junction(g, *quantifier == Quantifier::Forall, cases)))
            }
            _ => Ok(None),
        };
        ltl.translate(g, formula, &mut leaf).unwrap()
    }

    /// `None` if fairness as a formula makes it too hard.
    fn verdict(&self, property: &Property, fixed: Option<&Runs<State>>, context: &Context) -> Option<bool> {
        let formula = property.formula();
        let decide = |g: &Bdds| {
            let (mut layout, traces) = (Layout::new(2 * BITS, formula.prefix.len()), formula.prefix.len());
            let machines: Vec<TraceSystem> = (0..traces).map(|trace| self.machine(g, &mut layout, trace)).collect();
            let literals = |state: &State, trace| {
                let number = self.states.iter().position(|other| other == state).unwrap();
                Ok(Listed::vars(&layout, 1, trace)
                    .into_iter()
                    .rev()
                    .zip((0..).map(|bit| number >> bit & 1 == 1))
                    .collect())
            };
            let fixed = fixed.map(|runs| word(runs, literals).unwrap());
            for values in self.instance.tuples(&self.system.terms, &property.frozen) {
                let (mut ltl, bound) = (Ltl::new(), Vec::from_iter(property.frozen.iter().copied().zip(values)));
                let body = self.expand((g, &layout, traces), &mut ltl, &formula.body, &bound);
                let (layout, machines) = (layout.clone(), machines.clone());
                let pipeline = Pipeline {
                    g,
                    context,
                    jobs: 1,
                    layout,
                    ltl,
                    machines,
                    alike: false,
                    systems: Vec::new(),
                    confirms: false,
                };
                if !pipeline.decide(&formula.prefix, body, fixed.as_ref())?.holds {
                    return Ok(false);
                }
            }
            Ok(true)
        };
        attempt(&budget(), 3_000_000, |budget| Bdds::scope(&budget, decide)).unwrap()
    }

    /// The number of states on a shortest path to one that fails a check.
    fn distance(&self, checks: &[Term]) -> Option<usize> {
        let mut ring = Vec::from_iter(0..self.initial);
        (1..=self.states.len()).find(|_| {
            let fails = ring.iter().any(|&at| checks.iter().any(|&check| !self.holds(check, &[&self.states[at]], &[])));
            let leads_to = |to: &usize| ring.iter().any(|&from| self.edges[from].iter().any(|edge| edge.1 == *to));
            ring = (0..self.states.len()).filter(leads_to).collect();
            fails
        })
    }

    fn is_path(&self, path: &[State]) -> bool {
        let numbers = path.iter().map(|state| self.states.iter().position(|other| other == state));
        numbers.collect::<Option<Vec<usize>>>().is_some_and(|numbers| {
            let is_step = |step: &[usize]| self.edges[step[0]].iter().any(|edge| edge.1 == step[1]);
            numbers[0] < self.initial && numbers.windows(2).all(is_step)
        })
    }
}

#[test]
fn random_protocols_have_the_verdicts_of_their_graphs() {
    let config = Config { jobs: 1, ..Config::default() };
    let (context, mut verdicts, mut changed_by_fairness) = (&Context::new(config.clone()), [0; 2], 0);
    for seed in seeds(800) {
        let text = protocol(&mut Rng::with_seed(seed));
        let read = language::read(&Source::new("protocol", &text)).unwrap_or_else(|error| panic!("{error}\n{text}"));
        let (system, property, size) = (&read.system, &read.properties[0], [1, 2, 2, 3][seed as usize % 4]);
        let name = format!("seed {seed}, size {size}:\n{text}");
        let Some(listed) = Listed::new(system, size) else { continue };
        let Some(holds) = listed.verdict(property, None, context) else { continue };
        let decide =
            |property, fixed| check_rules(system, property, vec![size], fixed, context, &budget()).unwrap().unwrap();
        let (decision, formula) = (decide(property, None), property.formula());
        assert_eq!(decision.holds, holds, "{name}");
        assert_eq!(decision.witness.is_some(), holds == (formula.prefix[0].quantifier == Quantifier::Exists), "{name}");
        match (&decision.witness, &property.goal) {
            (None, _) => {}
            (Some(runs), Goal::Safety(checks)) => {
                let (path, checks) = (&runs.traces[0], Vec::from_iter(checks.iter().map(|check| check.holds)));
                assert!(listed.is_path(path) && Some(path.len()) == listed.distance(&checks), "{name}");
                assert!(checks.iter().any(|&check| !listed.holds(check, &[&path[path.len() - 1]], &[])), "{name}");
            }
            (Some(runs), Goal::Formula(_)) => {
                let closed = |run: &Vec<State>| [&run[..], &run[runs.loop_start.unwrap()..][..1]].concat();
                assert!(runs.traces.iter().all(|run| listed.is_path(&closed(run))), "{name}");
                assert_eq!(decide(property, Some(runs)).holds, holds, "{name}");
                if formula.fair_traces() > 0 {
                    assert_ne!(listed.verdict(property, Some(runs), context), Some(!holds), "{name}");
                }
            }
        }
        let unfair = Property { is_fair: false, ..property.clone() };
        changed_by_fairness += usize::from(decide(&unfair, None).holds != holds);
        verdicts[usize::from(holds)] += 1;
    }
    assert!(verdicts[0] > 80 && verdicts[1] > 80 && changed_by_fairness > 15, "{verdicts:?}, {changed_by_fairness}");
}

#[test]
fn wide_numbers_are_added_and_subtracted_exactly() {
    let config = Config::default();
    for (op, result) in [("+", 7), ("+", -45), ("+", 108), ("-", -118), ("-", 34), ("-", 0)] {
        // The property lists all states with this result.
        let value = |x: i32, y: i32| if op == "+" { x + 2 * y } else { x - 2 * y };
        let pairs = (-37..=26).flat_map(|x| (-4..=41).map(move |y| (x, y))).filter(|&(x, y)| value(x, y) == result);
        let listed: Vec<String> = pairs.map(|(x, y)| format!("x = {x} & y = {y}")).collect();
        let text = format!(
            "shared x: -37..26\nshared y: -4..41\nproperty it: always((x {op} 2 * y = {result}) <-> (false | {}))",
            listed.join(" | ")
        );
        let read = language::read(&Source::new("protocol", &text)).unwrap();
        let decision =
            check_rules(&read.system, &read.properties[0], vec![1], None, &Context::new(config.clone()), &budget());
        assert!(decision.unwrap().unwrap().holds, "{text}");
    }
}
