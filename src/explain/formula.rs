//! Which part of a formula a witness breaks, at which step and for which processes.

use hyperreg_budget::{Budget, Stop};
use hyperreg_check::witness::runs::Semantics;
use hyperreg_model::Runs;
use hyperreg_model::error::Outcome;
use hyperreg_model::logic::evaluate::{Bindings, Evaluator, values_of};
use hyperreg_model::logic::{Binary, Formula, Hyper, Quantifier, Trace};

use crate::report::{Binding, Difference, Entry, Explanation, Witness};

/// A part of the formula whose value at one step accounts for the value of the whole.
#[derive(Clone)]
struct Blame<'a, A> {
    formula: &'a Formula<A>,
    step: usize,
    value: bool,
    bindings: Bindings,
}

impl<'a, A> Blame<'a, A> {
    /// The operand that accounts for this part, if a single one does.
    fn culprit(&self, on: &Evaluator<A>) -> Result<Option<Blame<'a, A>>, Stop> {
        let here = |formula| Blame { formula, bindings: self.bindings.clone(), ..*self };
        let first = |formula: &'a Formula<A>| {
            let values = on.values(formula, &mut self.bindings.clone())?;
            let mut later = std::iter::successors(Some(self.step), |&step| Some(on.after(step))).take(on.steps);
            Ok(later.find(|&step| values[step] == self.value).map(|step| Blame { step, ..here(formula) }))
        };
        let among = |candidates: &mut dyn Iterator<Item = Blame<'a, A>>| {
            for mut candidate in candidates {
                if on.values(candidate.formula, &mut candidate.bindings)?[self.step] == self.value {
                    return Ok(Some(candidate));
                }
            }
            Ok(None)
        };
        let is_deep = |part: &Formula<A>| part.is_temporal() || matches!(part, Formula::Quantified(..));
        match (self.formula, self.value) {
            (Formula::Written(_, operand), _) => Ok(Some(here(operand))),
            (Formula::Not(operand), _) if operand.contains(&is_deep) => {
                Ok(Some(Blame { value: !self.value, ..here(operand) }))
            }
            // In a later round of the loop, a past operator may have another value than the step shows.
            (Formula::Next(operand), _) if self.step + 1 < on.steps || !operand.has_past() => {
                Ok(Some(Blame { step: on.after(self.step), ..here(operand) }))
            }
            (Formula::And(operands), false) | (Formula::Or(operands), true) => among(&mut operands.iter().map(here)),
            // A negation that the user did not write is the premise of an implication.
            (Formula::Or(operands), false) if matches!(operands.first(), Some(Formula::Not(_))) => {
                Ok(operands.last().map(here))
            }
            (Formula::Always(operand) | Formula::Binary(Binary::Release, _, operand), false)
            | (Formula::Binary(Binary::Until | Binary::WeakUntil, operand, _), false)
            | (Formula::Eventually(operand) | Formula::Binary(Binary::Until, _, operand), true) => first(operand),
            (Formula::Quantified(quantifier, index, body), value) if value == (*quantifier == Quantifier::Exists) => {
                among(&mut values_of(*index, (on.size)(*index)).map(|chosen| {
                    let mut candidate = here(body);
                    candidate.bindings.push((*index, chosen));
                    candidate
                }))
            }
            _ => Ok(None),
        }
    }
}

fn names(traces: &[Trace]) -> String {
    traces.iter().map(|trace| trace.name.as_str()).collect::<Vec<_>>().join(", ")
}

fn brief(text: &str) -> String {
    if text.chars().count() > 200 { format!("{text:.200}…") } else { text.to_owned() }
}

/// An explanation, and whether the steps up to its step suffice for the failure.
pub(super) type Finding = (Explanation, bool);

/// The innermost part, of those that the user wrote and that read a trace, which makes the body false.
fn blame<M: Semantics>(semantics: &M, on: &Evaluator<M::Atom>) -> Result<Option<Finding>, Stop> {
    let formula = semantics.formula();
    let (mut next, mut written) =
        (Some(Blame { formula: &formula.body, step: 0, value: false, bindings: Vec::new() }), None);
    while let Some(blame) = next {
        next = blame.culprit(on)?;
        if let Formula::Written(quote, _) = blame.formula
            && blame.formula.contains(&|part| matches!(part, Formula::Atom(atom) if semantics.reads_trace(atom)))
        {
            written = Some((quote.text(), blame));
        }
    }
    let Some((part, Blame { formula: blamed, step, value, bindings })) = written else { return Ok(None) };
    let mut named: Vec<Binding> = Vec::new();
    let mut values = Vec::new();
    for (index, flags) in bindings.iter().rev() {
        let name = formula.index_names.get(index.id).cloned().unwrap_or_default();
        let is_read = part.split(|c: char| !c.is_alphanumeric() && c != '_').any(|word| word == name);
        if is_read && !name.is_empty() && named.iter().all(|inner| inner.index != name) {
            if let Some(value) = semantics.value_name(*index, flags) {
                values.insert(0, format!("{name} = {value}"));
                continue;
            }
            let processes: Vec<usize> = (0..flags.len()).filter(|&process| flags[process]).collect();
            let list = processes.iter().map(|process| format!("p{process}")).collect::<Vec<_>>().join(", ");
            values.insert(0, if index.is_set { format!("{name} = {{{list}}}") } else { format!("{name} = {list}") });
            named.insert(0, Binding { index: name, processes });
        }
    }
    let values = if values.is_empty() { String::new() } else { format!(", for {}", values.join(" and ")) };
    let summary = format!("At step {step}, `{}` is {value}{values}.", brief(&part));
    let explanation = Explanation { summary, part: Some(part), step: Some(step), bindings: named, difference: None };
    Ok(Some((explanation, !blamed.has_temporal())))
}

fn conjuncts<A>(formula: &Formula<A>) -> Vec<&Formula<A>> {
    match formula.unquoted() {
        Formula::And(operands) => operands.iter().flat_map(conjuncts).collect(),
        _ => vec![formula],
    }
}

/// `G φ` as `φ` in the steps up to this one; `None` for any other formula.
fn up_to<A: Clone>(formula: &Formula<A>, step: usize) -> Option<Formula<A>> {
    match formula.unquoted() {
        Formula::Always(operand) if !operand.has_temporal() => {
            Some((0..step).fold((**operand).clone(), |later, _| later.next().and((**operand).clone())))
        }
        Formula::Quantified(Quantifier::Forall, index, body) => Some(up_to(body, step)?.forall(*index)),
        _ => None,
    }
}

/// For a violated formula with an alternation: conjuncts that cannot be met together, none of them
/// needless, and the step by which that shows.
pub(super) fn conflict<M: Semantics>(semantics: &M, runs: &Runs<M::State>, budget: &Budget) -> Outcome<Explanation> {
    let mut parts = conjuncts(&semantics.formula().body);
    for number in (0..parts.len()).rev() {
        let rest: Vec<_> = [&parts[..number], &parts[number + 1..]].concat();
        if !rest.is_empty() && !semantics.decide(&Formula::all(rest.iter().copied().cloned()), runs, budget)? {
            parts = rest;
        }
    }
    let mut step = None;
    if parts.iter().all(|part| !part.has_temporal() || up_to(part, 0).is_some()) {
        for last in 0..runs.traces[0].len() {
            let bounded = parts.iter().map(|&part| up_to(part, last).unwrap_or_else(|| part.clone()));
            if !semantics.decide(&Formula::all(bounded), runs, budget)? {
                step = Some(last);
                break;
            }
        }
    }
    let quote =
        |part: &&Formula<M::Atom>| if let Formula::Written(quote, _) = part { Some(quote.text()) } else { None };
    // What has no text is the fairness that a protocol adds.
    let part = match &parts.iter().filter_map(quote).collect::<Vec<_>>()[..] {
        [] => None,
        [only] => Some(only.clone()),
        quotes => Some(format!("({})", quotes.join(") & ("))),
    };
    let mut summary = inner(semantics.formula(), false).summary;
    summary.extend(part.iter().map(|part| format!("\nThe part that cannot be met is `{}`.", brief(part))));
    summary.extend(step.iter().map(|step| format!("\nEvery choice has failed by step {step}.")));
    Ok(Explanation { summary, part, step, ..Explanation::default() })
}

/// What the lassos of the outermost block leave to the inner traces.
fn inner<A>(formula: &Hyper<A>, holds: bool) -> Explanation {
    let (outer, rest) = formula.prefix.split_at(formula.outer_block());
    let next = &rest[..rest.iter().take_while(|trace| trace.quantifier != outer[0].quantifier).count()];
    let choice = if holds { "every" } else { "no" };
    let summary = format!("With {} as below, {choice} choice of {} satisfies the formula.", names(outer), names(next));
    Explanation { summary, ..Explanation::default() }
}

pub(super) fn lassos<M: Semantics>(
    semantics: &M,
    runs: &Runs<M::State>,
    holds: bool,
    budget: &Budget,
) -> Outcome<Finding> {
    let formula = semantics.formula();
    if semantics.alternates() {
        return Ok((inner(formula, holds), false));
    }
    let found = if holds { None } else { semantics.evaluate(runs, budget, |on| blame(semantics, on))? };
    Ok(found.unwrap_or_else(|| {
        (plain(format!("With {} as below, the formula is {holds}.", names(&formula.prefix))), false)
    }))
}

pub(crate) fn plain(summary: String) -> Explanation {
    Explanation { summary, ..Explanation::default() }
}

/// For a violated formula that starts with ∃.
pub(crate) fn no_trace<A>(formula: &Hyper<A>) -> Explanation {
    let outer = names(&formula.prefix[..formula.outer_block()]);
    plain(format!("No trace will do: the formula is false for every choice of {outer}."))
}

/// Adds the first place at which a later trace differs from the first one.
pub(super) fn add_difference(explanation: &mut Explanation, witness: &Witness) {
    let Some((first, others)) = witness.traces.split_first() else { return };
    let places = (0..first.steps.len()).flat_map(|step| others.iter().map(move |other| (step, other)));
    let mut differences = places.flat_map(|(step, other)| {
        first.visible().filter_map(move |variable| {
            let process = match (first.steps[step].values.get(variable)?, other.steps[step].values.get(variable)?) {
                (Entry::Each(left), Entry::Each(right)) => Some(left.iter().zip(right).position(|(a, b)| a != b)?),
                (left, right) => (left != right).then_some(None)?,
            };
            Some(Difference {
                traces: [first.name.clone(), other.name.clone()],
                step,
                variable: variable.to_owned(),
                process,
            })
        })
    });
    explanation.difference = differences.next();
    if let Some(Difference { traces: [left, right], step, variable, process }) = &explanation.difference {
        let owner = process.map_or(String::new(), |process| format!(" of p{process}"));
        explanation.summary += &format!("\n{left} and {right} first differ at step {step}, in `{variable}`{owner}.");
    }
}
