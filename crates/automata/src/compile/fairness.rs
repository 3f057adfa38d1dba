//! Fairness, as premises on universal traces and conjuncts on existential ones.
//!
//! Each condition only asks that enabled rules fire, so every finite run extends to a fair one. Hence
//! every size has a fair trace, which lets the conditions move inside the prefix, and a safety property
//! of the fair runs is one of all runs.

use hyperreg_model::Domain;
use hyperreg_model::error::Outcome;
use hyperreg_model::logic::{Atom, Formula, Hyper, Index, Quantifier};
use hyperreg_model::rules::{Binder, Fairness, Rule};

use super::letters::is_process;
use super::{Encoding, for_some, transducers, union};
use crate::Var;
use crate::system::System;

/// The formula with so much added to the number of each index.
fn shifted(formula: &Formula, by: usize) -> Formula {
    let shift = |index: Index| Index { id: index.id + by, ..index };
    match formula {
        Formula::Atom(atom) => Formula::Atom(atom.map_indices(shift)),
        Formula::Quantified(quantifier, index, body) => {
            Formula::Quantified(*quantifier, shift(*index), Box::new(shifted(body, by)))
        }
        _ => formula.map_operands(|operand| shifted(operand, by)),
    }
}

/// One fairness condition, on trace 0.
struct Condition {
    strong: bool,
    rules: Vec<usize>,
    /// The process that the rules are fair to, if they have one.
    process: Option<Index>,
    enabled: Formula,
    /// Of the indices in `enabled`.
    index_names: Vec<String>,
    /// The hidden bit that marks the process which has just taken one of the rules. It is not needed
    /// where taking one disables all, since then it is enough that they are disabled again and again.
    taken: Option<usize>,
}

const PROCESS: Index = Index { id: 0, is_set: false };

impl Condition {
    fn formula(&self) -> Formula {
        let taken = self.taken.map_or(Formula::Constant(false), |bit| match self.process {
            Some(process) => Formula::bit(0, bit, process),
            None => Formula::bit(0, bit, PROCESS).exists(PROCESS),
        });
        let disabled = !self.enabled.clone();
        let formula = match self.strong {
            true => disabled.always().eventually().or(taken.eventually().always()),
            false => disabled.or(taken).eventually().always(),
        };
        self.process.into_iter().fold(formula, Formula::forall)
    }
}

impl Encoding<'_> {
    /// Whether the rule's written condition can hold while it cannot fire.
    fn can_block(&self, rule: &Rule) -> Outcome<bool> {
        let blocked = || {
            self.words(|terms| {
                let disabled = terms.not(rule.enabled);
                terms.and([rule.condition, disabled])
            })
        };
        Ok(rule.enabled != rule.condition && self.meets_known(&blocked()?)?)
    }

    /// That a rule of the group can fire for [`PROCESS`], and the names of the indices.
    fn enabled(&self, group: &Fairness) -> Outcome<(Formula, Vec<String>)> {
        let rules = || group.rules.iter().map(|&rule| &self.rules.rules[rule]);
        let exact = rules().map(|rule| Ok(if self.can_block(rule)? { rule.enabled } else { rule.condition }));
        let exact = exact.collect::<Outcome<Vec<_>>>()?;
        self.translate(|translator| {
            translator.fresh("p");
            let mut ways = Vec::new();
            for (rule, enabled) in rules().zip(exact) {
                let (processes, data): (Vec<Binder>, Vec<Binder>) =
                    rule.parameters.iter().partition(|&&parameter| is_process(translator.terms, parameter));
                translator.bound = processes.first().map(|&own| (own, PROCESS)).into_iter().collect();
                let others: Vec<Index> = processes.iter().skip(1).map(|&other| translator.bind(other)).collect();
                let enabled = translator.terms.exists(&data, enabled);
                ways.push(for_some(&others, translator.formula(enabled)?));
            }
            Ok((Formula::any(ways), std::mem::take(&mut translator.index_names)))
        })
    }

    fn condition(&self, group: &Fairness, system: &mut System) -> Outcome<Condition> {
        let ((enabled, index_names), mut needs_bit) = (self.enabled(group)?, group.is_strong);
        for rule in group.rules.iter().map(|&rule| &self.system.rules[rule]) {
            let (offset, others) = (index_names.len(), rule.processes.get(1..).unwrap_or_default());
            let step = shifted(&for_some(others, rule.relation.clone()), offset);
            let own = rule.processes.first().map_or(PROCESS, |&own| Index { id: own.id + offset, ..own });
            let stays_enabled = step.substitute(own, PROCESS).and(enabled.map_traces(&|_| 1)).exists(PROCESS);
            needs_bit = needs_bit || self.meets_known(&self.language(&stays_enabled)?)?;
        }
        let taken = needs_bit.then(|| {
            let number = system.vocabulary.variables.len() - self.system.vocabulary.variables.len() + 1;
            // No name of the user's starts with an underscore.
            let variable = system.vocabulary.declare(&format!("_fired{number}"), Domain::Bool);
            variable.hidden = true;
            variable.bits.start
        });
        let process = self.rules.owner_domains(group).first().map(|_| PROCESS);
        Ok(Condition { strong: group.is_strong, rules: group.rules.clone(), process, enabled, index_names, taken })
    }

    /// Makes each rule set the hidden bits, which are clear at the start.
    fn record_steps(&self, system: &mut System, conditions: &[Condition]) -> Outcome<()> {
        let g = self.g;
        let recorded: Vec<_> = conditions.iter().filter_map(|condition| Some((condition.taken?, condition))).collect();
        if recorded.is_empty() {
            return Ok(());
        }
        for (number, rule) in system.rules.iter_mut().enumerate() {
            let each = Index { id: self.indices[number], is_set: false };
            let marks = recorded.iter().map(|(bit, condition)| {
                let fires = Formula::Constant(condition.rules.contains(&number));
                let marked =
                    Formula::all(rule.processes.first().map(|&own| Formula::Atom(Atom::Equal(each, own)))).and(fires);
                Formula::bit(1, *bit, each).iff(marked).forall(each)
            });
            rule.relation = rule.relation.clone().and(Formula::all(marks));
        }
        system.step = union(g, &transducers(g, &system.vocabulary, &system.rules)?)?.store(g);
        let clear = g.cube(recorded.iter().map(|&(bit, _)| (2 * bit as Var, false)));
        system.initial = self.initial.restrict(g, clear).store(g);
        Ok(())
    }

    /// The formula over fair traces alone, and the system that it needs.
    pub(super) fn with_fairness(&self, mut formula: Hyper) -> Outcome<(System, Hyper)> {
        let mut system = self.system.clone();
        let count = formula.fair_traces();
        if count == 0 {
            return Ok((system, formula));
        }
        let conditions = self.rules.fairness.iter().map(|group| self.condition(group, &mut system));
        let conditions = conditions.collect::<Outcome<Vec<_>>>()?;
        self.record_steps(&mut system, &conditions)?;
        for trace in (0..count).rev() {
            let fair = Formula::all(conditions.iter().map(|condition| {
                let offset = formula.index_names.len();
                formula.index_names.extend(condition.index_names.iter().cloned());
                shifted(&condition.formula(), offset).map_traces(&|_| trace)
            }));
            formula.body = match formula.prefix[trace].quantifier {
                Quantifier::Forall => fair.implies(formula.body),
                Quantifier::Exists => fair.and(formula.body),
            };
        }
        Ok((system, formula))
    }
}
