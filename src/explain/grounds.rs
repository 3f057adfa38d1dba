//! The values of a state that account for the truth value of a condition.
//!
//! One false operand accounts for a false conjunction, and one process for a false `forall`. A true one needs them
//! all. What is left at the leaves is what a reader has to look at, and the processes that were singled out on the way
//! are those to name.

use hyperreg_budget::{Budget, Stop};
use hyperreg_check::witness::runs::Semantics;
use hyperreg_check::witness::value_of;
use hyperreg_model::Runs;
use hyperreg_model::finite::{self, Model, TermKind};
use hyperreg_model::interpret;
use hyperreg_model::logic::Atom;
use hyperreg_model::logic::evaluate::Bindings;
use hyperreg_model::rules::{Binder, Interpreter, Node, Sort, State, Step, Term, Terms, Value, Var};
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::report::{Binding, Explanation, Place};
use crate::runs::describe::definitions_read;
use crate::runs::names::{self, Names};
use crate::runs::semantics::automata::AutomataRuns;
use crate::runs::semantics::models::ModelRuns;
use crate::runs::semantics::rules::RuleRuns;

/// More values than this say nothing to a reader.
const MOST_PLACES: usize = 200;

/// The value that a quantifier has singled out.
pub(super) struct Choice {
    pub name: String,
    pub value: String,
    /// The value as processes, unless it is of another type.
    pub processes: Option<Vec<usize>>,
}

#[derive(Default)]
pub(super) struct Grounds {
    pub places: Vec<Place>,
    pub choices: Vec<Choice>,
    /// A sentence on an atom that hides what it compares.
    pub remark: Option<String>,
}

impl Grounds {
    /// As in `, for i = p0 and j = p1`.
    pub fn chosen(&self) -> String {
        let choices = self.choices.iter().unique_by(|choice| &choice.name);
        let list = choices.map(|Choice { name, value, .. }| format!("{name} = {value}")).join(" and ");
        if list.is_empty() { list } else { format!(", for {list}") }
    }

    pub fn bindings(&self) -> Vec<Binding> {
        let choices = self.choices.iter().unique_by(|choice| &choice.name);
        choices.filter_map(|it| Some(Binding { index: it.name.clone(), processes: it.processes.clone()? })).collect()
    }

    pub fn explanation(self, summary: String, part: String, step: usize) -> Explanation {
        Explanation {
            bindings: self.bindings(),
            summary: [summary].into_iter().chain(self.remark).join("\n"),
            part: Some(part),
            step: Some(step),
            places: self.places.into_iter().unique().take(MOST_PLACES).collect(),
            ..Explanation::default()
        }
    }
}

/// An atom of a formula at one step of some runs.
pub(super) struct Occurrence<'a, M: Semantics + ?Sized> {
    pub atom: &'a M::Atom,
    pub runs: &'a Runs<M::State>,
    pub step: usize,
    pub bindings: &'a Bindings,
    /// The text of the innermost part of the formula that has it.
    pub text: &'a str,
}

/// A kind of system whose atoms can be traced back to the variables of a witness.
pub(super) trait Grounded: Semantics {
    fn grounds(&self, occurrence: Occurrence<Self>, budget: &Budget) -> Result<Grounds, Stop>;

    /// The variables of a witness that the formula reads.
    fn read_by_formula(&self) -> Vec<String>;
}

fn atoms<M: Semantics>(semantics: &M) -> Vec<&M::Atom> {
    let mut atoms = Vec::new();
    semantics.formula().body.visit_atoms(&mut |atom| atoms.push(atom));
    atoms
}

impl Grounded for AutomataRuns<'_> {
    fn grounds(&self, Occurrence { atom, bindings, .. }: Occurrence<Self>, _: &Budget) -> Result<Grounds, Stop> {
        let Atom::Bit { trace, bit, at } = *atom else { return Ok(Grounds::default()) };
        let flags = bindings.iter().rfind(|(index, _)| *index == at);
        let process = flags.and_then(|(_, flags)| flags.iter().position(|&is_it| is_it)).unwrap_or(0);
        let places = self.system.vocabulary.visible().filter(|it| it.bits.contains(&bit)).map(|variable| Place {
            trace: self.formula.prefix[trace].name.clone(),
            variable: variable.name.clone(),
            process: (!variable.shared).then_some(process),
        });
        Ok(Grounds { places: places.collect(), ..Grounds::default() })
    }

    fn read_by_formula(&self) -> Vec<String> {
        let bit = |atom: &Atom| if let Atom::Bit { bit, .. } = atom { Some(*bit) } else { None };
        let bits: FxHashSet<usize> = atoms(self).into_iter().filter_map(bit).collect();
        let read = self.system.vocabulary.visible().filter(|it| it.bits.clone().any(|bit| bits.contains(&bit)));
        read.map(|variable| variable.name.clone()).collect()
    }
}

impl Grounded for ModelRuns<'_> {
    fn grounds(&self, Occurrence { atom, runs, step, .. }: Occurrence<Self>, budget: &Budget) -> Result<Grounds, Stop> {
        let (problem, next) = (self.problem, runs.after(step).unwrap_or(step));
        let states = runs.traces.iter().enumerate().map(|(at, run)| (problem.model(at), [&run[step], &run[next]]));
        let interpreter = interpret::Interpreter::new(states.collect());
        let named: Vec<FxHashMap<usize, &str>> = (0..runs.traces.len())
            .map(|trace| definitions_read(problem, trace).into_iter().map(|(name, number)| (number, name)).collect())
            .collect();
        let (mut pending, mut seen, mut places) = (vec![(atom, 0)], FxHashSet::default(), Vec::new());
        while let Some((term, trace)) = pending.pop() {
            let (model, name): (&Model, _) = (problem.model(trace), &problem.formula.prefix[trace].name);
            let mut blame = |variable: &str| {
                places.push(Place { trace: name.clone(), variable: variable.to_owned(), process: None })
            };
            let holds = |term: &finite::Term| interpreter.holds(&term.clone().wrap(TermKind::On(trace)));
            budget.spend(term.size() as u64)?;
            match term.kind {
                TermKind::Variable(variable) => blame(&model.variables[variable].name),
                TermKind::Definition(number) if seen.insert((number, trace)) => {
                    named[trace].get(&number).copied().into_iter().for_each(blame);
                    pending.push((&model.definitions[number], trace));
                }
                TermKind::On(trace) => pending.extend(term.operands.iter().map(|operand| (operand, trace))),
                TermKind::And | TermKind::Or
                    if let decisive = matches!(term.kind, TermKind::Or)
                        && let Some(operand) = term.operands.iter().find(|it| holds(it) == decisive) =>
                {
                    pending.push((operand, trace));
                }
                _ => pending.extend(term.operands.iter().rev().map(|operand| (operand, trace))),
            }
        }
        Ok(Grounds { places, ..Grounds::default() })
    }

    fn read_by_formula(&self) -> Vec<String> {
        let (mut pending, mut read) = (atoms(self), Vec::new());
        while let Some(term) = pending.pop() {
            let TermKind::On(trace) = term.kind else {
                pending.extend(&term.operands);
                continue;
            };
            let model = self.problem.model(trace);
            read.extend(model.reads(term).into_iter().map(|(variable, _)| model.variables[variable].name.as_str()));
        }
        let traces = 0..self.problem.formula.prefix.len();
        read.extend(traces.flat_map(|trace| definitions_read(self.problem, trace)).map(|(name, _)| name));
        read.into_iter().unique().map(str::to_owned).collect()
    }
}

/// Follows a term of a rule system down to the values that it reads.
struct Descent<'a> {
    runs: &'a RuleRuns<'a>,
    budget: &'a Budget,
    bindings: Vec<(Binder, Value)>,
    /// Each term with the values of its free binders.
    seen: FxHashSet<(Term, Vec<Value>)>,
    reads: Vec<(usize, Var, Vec<Value>)>,
    choices: Vec<Choice>,
}

pub(super) fn choice(terms: &Terms, binder: Binder, value: Value) -> Choice {
    let processes =
        if let Value::Element(Sort::PROCESS, process) = value { Some(vec![process as usize]) } else { None };
    Choice { name: terms.binder_name(binder).to_owned(), value: names::datum(terms, value).to_string(), processes }
}

impl Descent<'_> {
    /// `is_single` says that no enclosing quantifier needs all its values, so that a choice is worth naming.
    fn follow(&mut self, on: &mut Interpreter, term: Term, is_single: bool) -> Result<(), Stop> {
        let (terms, instance) = (&self.runs.system.terms, &self.runs.instance);
        let bound = |binder: &Binder| self.bindings.iter().rfind(|(own, _)| own == binder).map(|&(_, value)| value);
        self.budget.spend(u64::from(terms.size(term).min(8)))?;
        if !self.seen.insert((term, terms.free(term).iter().filter_map(bound).collect())) {
            return Ok(());
        }
        let node = terms.node(term);
        let decisive = match node {
            Node::And(_) | Node::Forall(..) => Some(false),
            Node::Or(_) | Node::Exists(..) => Some(true),
            _ => None,
        };
        let one_suffices = decisive.is_some() && Some(on.holds(term)?) == decisive;
        let mut operands = node.operands();
        match *node {
            Node::Read { variable, trace, ref arguments } => {
                let tuple = arguments.iter().map(|&argument| on.value(argument)).collect::<Result<_, _>>()?;
                self.reads.push((trace, variable, tuple));
            }
            Node::If(test, ..) => _ = operands.remove(if on.holds(test)? { 2 } else { 1 }),
            _ => {}
        }
        let Some(binder) = node.binds() else {
            for operand in operands {
                if !one_suffices {
                    self.follow(on, operand, is_single)?;
                } else if Some(on.holds(operand)?) == decisive {
                    return self.follow(on, operand, is_single);
                }
            }
            return Ok(());
        };
        for value in instance.values(terms, binder).take_while(|_| !terms.is_set(binder)) {
            if one_suffices && Some(on.with(&[binder], &[value], |on| on.holds(operands[0]))?) != decisive {
                continue;
            }
            self.choices.extend((one_suffices && is_single).then(|| choice(terms, binder, value)));
            self.bindings.push((binder, value));
            on.with(&[binder], &[value], |on| self.follow(on, operands[0], one_suffices && is_single))?;
            self.bindings.pop();
            if one_suffices {
                break;
            }
        }
        Ok(())
    }
}

impl RuleRuns<'_> {
    /// The grounds of a term in these states, one for each trace.
    pub(super) fn grounds_of_term(
        &self,
        term: Term,
        states: &[&[Value]],
        bindings: Vec<(Binder, Value)>,
        budget: &Budget,
    ) -> Result<Grounds, Stop> {
        let (binders, values): (Vec<_>, Vec<_>) = bindings.iter().copied().unzip();
        let (seen, reads, choices) = Default::default();
        let mut descent = Descent { runs: self, budget, bindings, seen, reads, choices };
        let mut interpreter = Interpreter::new(&self.system.terms, &self.instance, states, budget);
        interpreter.with(&binders, &values, |on| descent.follow(on, term, true))?;
        let names = Names::new(self.system, &self.instance);
        let places = descent.reads.iter().unique().take(MOST_PLACES).filter_map(|(trace, variable, tuple)| {
            let (variable, process) = names.place(*variable, tuple)?;
            Some(Place { trace: self.formula().prefix[*trace].name.clone(), variable, process })
        });
        Ok(Grounds { places: places.collect(), choices: descent.choices, remark: None })
    }

    /// For a false `same_enabled`: a rule that can fire on one of the two traces alone, and the grounds of its guard.
    fn unlike_rule(&self, pair: [usize; 2], states: &[&[Value]], budget: &Budget) -> Result<Option<Grounds>, Stop> {
        let (system, terms) = (self.system, &self.system.terms);
        let own = system.history.as_ref().map_or(system.rules.len(), |history| history.stutter);
        let mut enabled = [Vec::new(), Vec::new()];
        for (steps, trace) in enabled.iter_mut().zip(pair) {
            let mut on = Interpreter::new(terms, &self.instance, &[states[trace]], budget);
            for (place, rule) in system.rules[..own].iter().enumerate() {
                for arguments in self.instance.tuples(terms, &rule.parameters) {
                    budget.spend(1)?;
                    if on.with(&rule.parameters, &arguments, |on| on.holds(rule.enabled))? {
                        let step = Step { rule: place, arguments };
                        let mut action = names::action(system, Some(&step));
                        action.arguments.clear();
                        steps.push((action.to_string(), step));
                    }
                }
            }
        }
        let alone = |side: usize| {
            let others: FxHashSet<&String> = enabled[1 - side].iter().map(|(action, _)| action).collect();
            Some((side, enabled[side].iter().find(|(action, _)| !others.contains(action))?))
        };
        let Some((side, (action, step))) = alone(0).or_else(|| alone(1)) else { return Ok(None) };
        let (rule, name) = (&system.rules[step.rule], |side: usize| &self.formula().prefix[pair[side]].name);
        let bindings = rule.parameters.iter().copied().zip(step.arguments.iter().copied()).collect();
        let blocking = self.grounds_of_term(rule.enabled, &[states[pair[1 - side]]], bindings, budget)?.places;
        // What blocks the rule on one trace is worth seeing on both.
        let on_both = |place: Place| [0, 1].map(|side| Place { trace: name(side).clone(), ..place.clone() });
        let places = blocking.into_iter().flat_map(on_both).collect();
        let remark = format!("The rule `{action}` can fire in {}, but not in {}.", name(side), name(1 - side));
        Ok(Some(Grounds { places, choices: Vec::new(), remark: Some(remark) }))
    }

    pub(super) fn names_read(&self, terms: impl IntoIterator<Item = Term>) -> Vec<String> {
        Names::new(self.system, &self.instance).of_variables(&self.system.terms.reads(terms))
    }
}

impl Grounded for RuleRuns<'_> {
    fn grounds(&self, occurrence: Occurrence<Self>, budget: &Budget) -> Result<Grounds, Stop> {
        let Occurrence { atom, runs, step, bindings, text } = occurrence;
        let (terms, checker) = (&self.system.terms, self.checker(budget));
        let states: Vec<&[Value]> = runs.traces.iter().map(|run: &Vec<State>| &run[step][..]).collect();
        if text.starts_with("same_enabled(") {
            let trace = |term| if let Node::Read { trace, .. } = *terms.node(term) { Some(trace) } else { None };
            let pair = terms.subterms([*atom]).into_iter().filter_map(trace).unique().sorted().collect_array();
            if let Some(found) = pair.map(|pair| self.unlike_rule(pair, &states, budget)).transpose()?.flatten() {
                return Ok(found);
            }
        }
        let bindings = bindings.iter().map(|(index, flags)| (Binder::from(*index), value_of(&checker, *index, flags)));
        self.grounds_of_term(*atom, &states, bindings.collect(), budget)
    }

    fn read_by_formula(&self) -> Vec<String> {
        self.names_read(atoms(self).into_iter().copied())
    }
}
