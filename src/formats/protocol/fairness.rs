//! Fairness, as premises on universal traces and conjuncts on existential ones.
//!
//! Each condition only asks that enabled rules fire, so every finite run extends to a fair one. Hence
//! every size has a fair trace, which lets the conditions move inside the prefix, and a safety property
//! of the fair runs is one of all runs.

use super::parse::{FairnessText, Text};
use super::rules::Compiled;
use super::{Protocol, equal, for_some, transducer, union};
use crate::automata::{Nfa, Var};
use crate::error::{Error, Outcome, nearest};
use crate::logic::{Binary, Formula, Hyper, Index, Quantifier};
use crate::model::{Domain, System};
use crate::source::Source;

/// Every name is that of a rule, and the rules of one group all have a process or all have none.
pub(super) fn check(source: &Source, text: &Text) -> Result<(), Error> {
    for condition in &text.fairness {
        for (name, span) in condition.rules.iter().flatten() {
            let known = || text.rules.iter().map(|rule| rule.name.0.as_str());
            if !known().any(|other| other == name) {
                return Err(source.error(*span, format!("there is no rule `{name}`{}", nearest(name, known()))));
            }
        }
        let mut kinds = members(text, condition).map(|rule| text.rules[rule].parameters.is_empty());
        let Some(first) = kinds.next() else { return Err(source.error(condition.span, "this covers no rule")) };
        if kinds.any(|other| other != first) {
            return Err(source.error(condition.span, "rules with and without a process cannot be fair as one group"));
        }
    }
    Ok(())
}

fn members(text: &Text, condition: &FairnessText) -> impl Iterator<Item = usize> {
    (0..text.rules.len()).filter(|&rule| match &condition.rules {
        Some(names) => names.iter().any(|(name, _)| *name == text.rules[rule].name.0),
        None => !text.rules[rule].parameters.is_empty(),
    })
}

/// Whether the syntax shows that each violation of the formula, or of its negation, has a finite cause.
fn is_safety(formula: &Formula, positive: bool) -> bool {
    let postpones = match formula {
        Formula::Not(operand) => return is_safety(operand, !positive),
        Formula::Iff(..) => {
            return !formula.contains(&|part| part.is_temporal() && !matches!(part, Formula::Next(_)));
        }
        Formula::Eventually(_) | Formula::Binary(Binary::Until, ..) => positive,
        Formula::Always(_) | Formula::Binary(..) => !positive,
        _ => false,
    };
    !postpones && formula.operands().into_iter().all(|operand| is_safety(operand, positive))
}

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

impl Protocol<'_> {
    /// The rule's formula for a step or a guard, for [`PROCESS`] and some others.
    fn instance(rule: &Compiled, formula: &Formula, offset: usize) -> Formula {
        let processes = &rule.rule.processes;
        let formula = shifted(&for_some(processes.get(1..).unwrap_or_default(), formula.clone()), offset);
        processes
            .first()
            .map_or(formula.clone(), |&own| formula.substitute(Index { id: own.id + offset, ..own }, PROCESS))
    }

    fn condition(&self, text: &FairnessText, system: &mut System) -> Outcome<Condition> {
        let rules: Vec<usize> = members(&self.text, text).collect();
        let (mut index_names, mut enabled, mut steps) = (vec!["p".to_owned()], Vec::new(), Vec::new());
        for rule in rules.iter().map(|&rule| &self.rules[rule]) {
            let exact = if self.can_block(rule)? { &rule.enabled } else { &rule.guard };
            enabled.push(Self::instance(rule, exact, index_names.len()));
            steps.push(Self::instance(rule, &rule.rule.relation, index_names.len()));
            index_names.extend(rule.index_names.iter().cloned());
        }
        let (enabled, mut needs_bit) = (Formula::any(enabled), text.strong);
        for step in steps {
            let stays_enabled = step.and(enabled.map_traces(&|_| 1)).exists(PROCESS);
            needs_bit = needs_bit || self.is_possible(&self.language(&stays_enabled)?)?;
        }
        let taken = needs_bit.then(|| {
            let number = system.vocabulary.variables.len() - self.text.vocabulary.variables.len() + 1;
            // No name of the user's starts with an underscore.
            let variable = system.vocabulary.declare(&format!("_fired{number}"), Domain::Bool);
            variable.hidden = true;
            variable.bits.start
        });
        let process = self.rules[rules[0]].rule.processes.first().map(|_| PROCESS);
        Ok(Condition { strong: text.strong, rules, process, enabled, index_names, taken })
    }

    /// Makes each rule set the hidden bits, which are clear at the start.
    fn record_steps(&self, system: &mut System, conditions: &[Condition]) -> Outcome<()> {
        let g = self.g;
        let recorded: Vec<_> = conditions.iter().filter_map(|condition| Some((condition.taken?, condition))).collect();
        if recorded.is_empty() {
            return Ok(());
        }
        for (number, rule) in system.rules.iter_mut().enumerate() {
            let each = Index { id: self.rules[number].index_names.len(), is_set: false };
            let marks = recorded.iter().map(|(bit, condition)| {
                let fires = Formula::Constant(condition.rules.contains(&number));
                let marked = Formula::all(rule.processes.first().map(|&own| equal(each, own))).and(fires);
                Formula::bit(1, *bit, each).iff(marked).forall(each)
            });
            rule.relation = rule.relation.clone().and(Formula::all(marks));
        }
        let steps = system.rules.iter().map(|rule| transducer(g, &system.vocabulary, rule));
        system.step = union(g, &steps.collect::<Outcome<Vec<Nfa>>>()?)?.store(g);
        let clear = g.cube(recorded.iter().map(|&(bit, _)| (2 * bit as Var, false)));
        system.initial = self.initial.restrict(g, clear).store(g);
        Ok(())
    }

    /// The formula over fair traces alone, and the system that it needs.
    pub(super) fn with_fairness(&self, mut formula: Hyper) -> Outcome<(System, Hyper)> {
        let mut system = self.system.clone();
        // Whatever the outer traces do, a finite cause lies on a fair run too.
        let indifferent = |quantifier| is_safety(&formula.body, quantifier == Quantifier::Forall);
        let innermost = formula.prefix.last().map(|trace| trace.quantifier).filter(|&kind| indifferent(kind));
        let count = formula.prefix.iter().rposition(|trace| Some(trace.quantifier) != innermost).map_or(0, |at| at + 1);
        if count == 0 || !formula.body.contains(&|part| part.is_temporal() && !matches!(part, Formula::Next(_))) {
            return Ok((system, formula));
        }
        let conditions = self.text.fairness.iter().map(|text| self.condition(text, &mut system));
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
