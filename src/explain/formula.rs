//! Which part of a formula a witness breaks, at which step and for which processes.

use hyperreg_budget::{Budget, Stop};
use hyperreg_check::witness::runs::Semantics;
use hyperreg_model::Runs;
use hyperreg_model::error::Outcome;
use hyperreg_model::logic::evaluate::{Bindings, Evaluator, values_of};
use hyperreg_model::logic::{Binary, Formula, Hyper, Index, Quantifier, Trace};

use super::grounds::{Choice, Grounded, Grounds, Occurrence};
use crate::report::{Difference, Entry, Explanation, Witness};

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
            (Formula::Or(operands), false) if premise(self.formula).is_some() => Ok(operands.last().map(here)),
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

fn choice<M: Semantics>(semantics: &M, index: Index, flags: &[bool]) -> Option<Choice> {
    let name = semantics.formula().index_names.get(index.id).filter(|name| !name.is_empty())?.clone();
    if let Some(value) = semantics.value_name(index, flags) {
        return Some(Choice { name, value, processes: None });
    }
    let processes: Vec<usize> = (0..flags.len()).filter(|&process| flags[process]).collect();
    let list = processes.iter().map(|process| format!("p{process}")).collect::<Vec<_>>().join(", ");
    Some(Choice { name, value: if index.is_set { format!("{{{list}}}") } else { list }, processes: Some(processes) })
}

/// Collects the grounds of parts of a formula at one step.
struct Collector<'a, M: Grounded> {
    semantics: &'a M,
    runs: &'a Runs<M::State>,
    on: &'a Evaluator<'a, M::Atom>,
    step: usize,
    bindings: Bindings,
    found: Grounds,
}

impl<M: Grounded> Collector<'_, M> {
    fn holds(&mut self, formula: &Formula<M::Atom>) -> Result<bool, Stop> {
        Ok(self.on.values(formula, &mut self.bindings)?[self.step])
    }

    /// `is_single` says that no enclosing quantifier needs all its values, so that a choice is worth naming.
    fn collect(&mut self, formula: &Formula<M::Atom>, text: &str, is_single: bool) -> Result<(), Stop> {
        match formula {
            Formula::Atom(atom) => {
                let occurrence = Occurrence { atom, runs: self.runs, step: self.step, bindings: &self.bindings, text };
                let Grounds { places, choices, remark } = self.semantics.grounds(occurrence, self.on.budget)?;
                self.found.places.extend(places);
                self.found.choices.extend(choices.into_iter().filter(|_| is_single));
                self.found.remark = self.found.remark.take().or(remark);
                Ok(())
            }
            Formula::Written(quote, operand) if matches!(**operand, Formula::Atom(_)) => {
                self.collect(operand, &quote.text(), is_single)
            }
            Formula::And(operands) | Formula::Or(operands) => {
                let decisive = matches!(formula, Formula::Or(_));
                for operand in operands {
                    if self.holds(operand)? == decisive {
                        return self.collect(operand, "", is_single);
                    }
                }
                operands.iter().try_for_each(|operand| self.collect(operand, "", is_single))
            }
            Formula::Quantified(quantifier, index, body) => {
                let decisive = *quantifier == Quantifier::Exists;
                let one_suffices = self.holds(formula)? == decisive;
                for flags in values_of(*index, (self.on.size)(*index)) {
                    let chosen = choice(self.semantics, *index, &flags).filter(|_| one_suffices && is_single);
                    self.bindings.push((*index, flags));
                    let counts = !one_suffices || self.holds(body)? == decisive;
                    if counts {
                        self.found.choices.extend(chosen);
                        self.collect(body, "", one_suffices && is_single)?;
                    }
                    self.bindings.pop();
                    if counts && (one_suffices || index.is_set) {
                        break;
                    }
                }
                Ok(())
            }
            // These read another step.
            Formula::Next(_) | Formula::Previously(_) => Ok(()),
            // Below a temporal operator, another step may have another culprit.
            _ => {
                let is_single = is_single && !formula.is_temporal();
                formula.operands().into_iter().try_for_each(|operand| self.collect(operand, "", is_single))
            }
        }
    }
}

fn has_word(text: &str, wanted: &str) -> bool {
    text.split(|letter: char| !letter.is_alphanumeric() && letter != '_').any(|word| word == wanted)
}

fn quoted<A>(formula: &Formula<A>) -> Option<String> {
    if let Formula::Written(quote, _) = formula { Some(quote.text()) } else { None }
}

/// The premise of an implication, whose negation the user did not write.
fn premise<A>(formula: &Formula<A>) -> Option<&Formula<A>> {
    let Formula::Or(operands) = formula else { return None };
    if let Formula::Not(premise) = operands.first()? { Some(premise) } else { None }
}

/// The texts of `p` and `q`, if this is what `p ~> q` stands for. A `G` of the user's has a text for its operand.
fn leads_to<A>(formula: &Formula<A>) -> Option<[String; 2]> {
    let Formula::Always(step) = formula.unquoted() else { return None };
    let Formula::Eventually(goal) = *step.operands().last()? else { return None };
    Some([quoted(premise(step)?)?, quoted(goal)?])
}

/// The innermost part, of those that the user wrote and that read a trace, which makes the body false.
fn blame<M: Grounded>(semantics: &M, runs: &Runs<M::State>, on: &Evaluator<M::Atom>) -> Result<Option<Finding>, Stop> {
    let mut chain = vec![Blame { formula: &semantics.formula().body, step: 0, value: false, bindings: Vec::new() }];
    while let Some(next) = chain[chain.len() - 1].culprit(on)? {
        chain.push(next);
    }
    let reads_trace = |part: &Formula<M::Atom>| matches!(part, Formula::Atom(atom) if semantics.reads_trace(atom));
    let is_written =
        |it: &Blame<M::Atom>| matches!(it.formula, Formula::Written(..)) && it.formula.contains(&reads_trace);
    let Some(at) = chain.iter().rposition(is_written) else { return Ok(None) };
    let Blame { formula: blamed, value, .. } = chain[at];
    let part = quoted(blamed).unwrap_or_default();
    // `p ~> q` fails where `p` is left waiting, and no text of the user's stands for just that.
    let awaited = leads_to(blamed).filter(|_| !value);
    let at = if awaited.is_some() { chain.len() - 1 } else { at };
    let Blame { formula, step, ref bindings, .. } = chain[at];
    let mut choices: Vec<Choice> = Vec::new();
    for (depth, (index, flags)) in bindings.iter().enumerate() {
        // A process is worth naming if the part reads it, or a premise in its scope does.
        let scope = chain[..at].iter().filter(|it| !it.value && it.bindings.len() > depth);
        let texts: Vec<String> = scope.filter_map(|it| quoted(premise(it.formula)?)).chain([part.clone()]).collect();
        let is_read = |chosen: &Choice| texts.iter().any(|text| has_word(text, &chosen.name));
        if let Some(chosen) = choice(semantics, *index, flags).filter(is_read) {
            choices.retain(|outer| outer.name != chosen.name);
            choices.push(chosen);
        }
    }
    let found = Grounds { choices, ..Grounds::default() };
    let mut collector = Collector { semantics, runs, on, step, bindings: bindings.clone(), found };
    collector.collect(formula, "", true)?;
    let own = collector.found.choices.len();
    let here = chain[..at].iter().rev().take_while(|it| !it.formula.is_temporal()).filter(|it| !it.value);
    for premise in here.filter_map(|it| premise(it.formula)).filter(|premise| !premise.has_temporal()) {
        collector.collect(premise, "", true)?;
    }
    // A name that a premise binds must not be taken for the same name in the part.
    let of_premises = collector.found.choices.split_off(own);
    collector.found.choices.extend(of_premises.into_iter().filter(|chosen| !has_word(&part, &chosen.name)));
    let chosen = collector.found.chosen();
    let summary = match awaited {
        Some([p, q]) => format!("At step {step}, `{}` is true{chosen}, and `{}` never follows.", brief(&p), brief(&q)),
        None => format!("At step {step}, `{}` is {value}{chosen}.", brief(&part)),
    };
    Ok(Some((collector.found.explanation(summary, part, step), !blamed.has_temporal())))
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
    // What has no text is the fairness that a protocol adds.
    let part = match &parts.iter().copied().filter_map(quoted).collect::<Vec<_>>()[..] {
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

pub(super) fn lassos<M: Grounded>(
    semantics: &M,
    runs: &Runs<M::State>,
    holds: bool,
    budget: &Budget,
) -> Outcome<Finding> {
    let formula = semantics.formula();
    if semantics.alternates() {
        return Ok((inner(formula, holds), false));
    }
    let found = if holds { None } else { semantics.evaluate(runs, budget, |on| blame(semantics, runs, on))? };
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
