//! The steps of an instance, rule by rule, and the machines that they make.
//!
//! Fairness speaks of steps, and an automaton's acceptance of states. So a fair machine has a *label*
//! in its state, which says which conditions of fairness a step serves.

use std::collections::BTreeMap;

use hyperreg_automata::omega::{Symbolic, conjoin_and_hide};
use hyperreg_automata::{Bdd, Bdds, Move, Moves, Numbering, Var, bits_for};
use hyperreg_budget::Stop;
use hyperreg_circuit::Compiler;
use hyperreg_model::rules::{Duty, Instance, RuleSystem, Value, duties};
use rustc_hash::FxHashMap;

use super::coding::{Coding, Diagrams};
use crate::finite::systems::TraceSystem;

/// What fairness asks for one group of rules and one process.
struct Condition {
    is_strong: bool,
    /// The labels of the firings that count for it.
    labels: Vec<usize>,
}

/// Every rule with every choice of arguments, and the conditions of fairness that each serves.
pub(super) struct Firings {
    /// The rule, its arguments and its label. Label 0 serves no condition.
    firings: Vec<(usize, Vec<Value>, usize)>,
    labels: usize,
    conditions: Vec<Condition>,
}

/// What one rule owes to one group of fairness.
struct Owed {
    /// The parameters for each of whose values the rule is fair.
    places: Vec<usize>,
    /// The conditions that a firing serves, by those values.
    conditions: FxHashMap<Vec<Value>, Vec<usize>>,
}

impl Firings {
    pub fn new(system: &RuleSystem, instance: &Instance, is_fair: bool) -> Firings {
        let (terms, duties) = (&system.terms, if is_fair { duties(system, instance) } else { Vec::new() });
        let condition =
            |duty: &Duty| Condition { is_strong: system.fairness[duty.group].is_strong, labels: Vec::new() };
        let mut conditions: Vec<Condition> = duties.iter().map(condition).collect();
        let (mut firings, mut labels) = (Vec::new(), Numbering::<Vec<usize>>::default());
        labels.number(Vec::new());
        for (number, rule) in system.rules.iter().enumerate() {
            let first = rule.processes(terms).next();
            let owner_at = rule.parameters.iter().position(|&parameter| Some(parameter) == first);
            let mut groups: BTreeMap<usize, Owed> = BTreeMap::new();
            for (at, duty) in duties.iter().enumerate().filter(|it| system.fairness[it.1.group].rules.contains(&number))
            {
                let (places, values) = duty.arguments(system, number).into_iter().unzip();
                let owed = groups.entry(duty.group).or_insert(Owed { places, conditions: FxHashMap::default() });
                owed.conditions.entry(values).or_default().push(at);
            }
            for arguments in instance.tuples(terms, &rule.parameters) {
                let owners = |places: &[usize]| places.iter().map(|&at| arguments[at]).collect::<Vec<_>>();
                let served = groups.values().filter_map(|owed| owed.conditions.get(&owners(&owed.places)));
                let label = labels.number(served.flatten().copied().collect());
                firings.push((owner_at.map(|at| arguments[at]), (number, arguments, label)));
            }
        }
        for (label, served) in labels.iter().enumerate() {
            served.iter().for_each(|&condition| conditions[condition].labels.push(label));
        }
        // The firings of one process change the same variables, so they are cheap to join.
        firings.sort_by_key(|firing| firing.0);
        Firings { firings: firings.into_iter().map(|firing| firing.1).collect(), labels: labels.len(), conditions }
    }

    pub fn label_bits(&self) -> usize {
        bits_for(self.labels)
    }
}

/// Which step the label of a state describes.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Labelled {
    /// The next. The label is then a free input, and does not enlarge the sets of reached states.
    Leaving,
    /// The last. A trace that answers another then need not announce its move a step ahead.
    Entering,
}

/// The instance on the first trace.
pub(super) struct Steps<'a> {
    g: &'a Bdds,
    coding: &'a Coding<'a>,
    conditions: &'a [Condition],
    pub initial: Bdd,
    /// Each firing that is ever enabled, with its label.
    moves: Vec<(Move, usize)>,
    /// By label: where each of its firings is enabled.
    guards: Vec<Vec<Bdd>>,
}

impl<'a> Steps<'a> {
    /// With `has_dead_ends`, a firing that a twin cuts off is enabled, although it is no step.
    pub fn new(
        g: &'a Bdds,
        system: &RuleSystem,
        coding: &'a Coding<'a>,
        firings: &'a Firings,
        has_dead_ends: bool,
        compiler: &mut Compiler<Diagrams>,
    ) -> Result<Steps<'a>, Stop> {
        let initial = g.and(compiler.bit(&system.terms, system.initial)?, coding.is_legal(g));
        let (mut moves, mut guards) = (Vec::new(), vec![Vec::new(); firings.labels]);
        for (rule, arguments, label) in firings.firings.iter().filter(|_| !initial.is_false()) {
            let rule = &system.rules[*rule];
            if has_dead_ends {
                guards[*label]
                    .push(compiler.with(&rule.parameters, arguments, |it| it.bit(&system.terms, rule.enabled))?);
            }
            let Some(firing) = compiler.firing(&system.terms, rule, arguments)? else { continue };
            let choices = coding.vars(rule.choices.iter().flat_map(|&choice| coding.instance.slots(choice)));
            let mut conjuncts = vec![firing.guard];
            conjuncts.extend(firing.changes.iter().map(|(slot, cases)| coding.becomes(g, *slot, cases)));
            let relation =
                if choices.is_empty() { g.all(conjuncts) } else { conjoin_and_hide(g, &conjuncts, &choices) };
            moves.push((Move { relation, changed: coding.vars(firing.changes.iter().map(|change| change.0)) }, *label));
            guards[*label].push(g.exists(g.vars(choices), firing.guard));
            g.check()?;
        }
        Ok(Steps { g, coding, conditions: &firings.conditions, initial, moves, guards })
    }

    /// The steps that change something. They reach all that the instance reaches.
    pub fn moves(&self) -> Moves<'a> {
        let changing: Vec<&Move> = self.moves.iter().map(|it| &it.0).filter(|it| !it.changed.is_empty()).collect();
        Moves::new(self.g, Move::cluster(self.g, &changing))
    }

    /// The machine of each trace, in which a stuck run repeats its state. A trace without labels
    /// need not be fair.
    pub fn machines(&self, traces: impl IntoIterator<Item = Option<Labelled>>) -> Vec<TraceSystem> {
        let (g, label) = (self.g, &self.coding.label);
        let mut moving: Vec<Var> = self.moves.iter().flat_map(|it| &it.0.changed).copied().collect();
        moving.sort_unstable();
        moving.dedup();
        let mut frozen = self.coding.state_vars();
        frozen.retain(|var| moving.binary_search(var).is_err());

        let enabled: Vec<Bdd> = self.guards.iter().map(|guards| g.any(guards.iter().copied())).collect();
        let stutter = Move { relation: !g.any(enabled.iter().copied()), changed: Vec::new() };
        let mut by_label = vec![Vec::new(); enabled.len()];
        self.moves.iter().for_each(|(firing, label)| by_label[*label].push(firing));
        by_label[0].push(&stutter);
        let relations: Vec<Bdd> = by_label.iter().map(|moves| Move::any(g, moves).framed(g, &moving)).collect();

        let is = |number: usize| g.number(label, number as u64);
        let plain = Symbolic { vars: moving, frozen, ..Symbolic::starting(self.initial) };
        let mut fair = Symbolic { vars: [&label[..], &plain.vars].concat(), ..plain.clone() };
        for Condition { is_strong, labels } in self.conditions {
            let can_fire = g.any(labels.iter().map(|&number| enabled[number]));
            let fires = g.any(labels.iter().map(|&number| is(number)));
            match is_strong {
                _ if can_fire.is_false() => {}
                true => fair.add_compassion(can_fire, fires),
                false => fair.add_justice(g.implies(can_fire, fires)),
            }
        }
        let step =
            |ahead: i32| g.any(relations.iter().enumerate().map(|(number, &it)| g.and(g.shift(is(number), ahead), it)));
        let machine = |(trace, labelled): (usize, Option<Labelled>)| {
            let constraints = match labelled {
                None => Symbolic { steps: vec![g.any(relations.iter().copied())], ..plain.clone() },
                Some(Labelled::Leaving) => Symbolic { steps: vec![step(0)], ..fair.clone() },
                Some(Labelled::Entering) => {
                    Symbolic { steps: vec![step(1)], ..fair.clone() }.and(g, &Symbolic::starting(is(0)))
                }
            };
            TraceSystem {
                assignments: Vec::new(),
                constraints: constraints.shift(g, 2 * trace as Var),
                inputs: Vec::new(),
            }
        };
        traces.into_iter().enumerate().map(machine).collect()
    }
}
