//! The check of a witness over all numbers.
//!
//! A run of a twin is only a candidate: the twin's quantifiers miss the numbers beyond its bound. So each fact that
//! makes it a witness is decided anew, on the terms of the system itself. What cannot be decided is a flaw.

use hyperreg_budget::{Budget, Stop};
use hyperreg_model::Runs;
use hyperreg_model::logic::evaluate::{Bindings, Evaluator};
use hyperreg_model::logic::{Formula, Index, Quantifier};
use hyperreg_model::rules::{
    Binder, Duty, Exact, Firing, Goal, Known, Property, RuleSystem, State, Term, Value, duties,
};

use super::formula::{size_of, value_of};
use super::{Checker, Execution, Flaw, closed_formula};

/// The same formula with each atom marked by whether its truth makes the whole more true, or else less.
fn with_signs(formula: &Formula<Term>, sign: bool, budget: &Budget) -> Result<Formula<(Term, bool)>, Stop> {
    budget.spend(20)?;
    let same = |operand| with_signs(operand, sign, budget);
    let opposite = |operand| with_signs(operand, !sign, budget).map(|signed| !signed);
    Ok(match formula {
        Formula::Constant(value) => Formula::Constant(*value),
        Formula::Atom(atom) => Formula::Atom((*atom, sign)),
        Formula::Not(operand) => opposite(operand)?,
        Formula::And(operands) => Formula::And(operands.iter().map(same).collect::<Result<_, _>>()?),
        Formula::Or(operands) => Formula::Or(operands.iter().map(same).collect::<Result<_, _>>()?),
        Formula::Iff(left, right) => same(left)?.and(same(right)?).or(opposite(left)?.and(opposite(right)?)),
        Formula::Next(operand) => same(operand)?.next(),
        Formula::Always(operand) => same(operand)?.always(),
        Formula::Eventually(operand) => same(operand)?.eventually(),
        Formula::Binary(op, left, right) => Formula::Binary(*op, Box::new(same(left)?), Box::new(same(right)?)),
        Formula::Previously(operand) => same(operand)?.previously(),
        Formula::Since(left, right) => same(left)?.since(same(right)?),
        Formula::Quantified(quantifier, index, body) => Formula::Quantified(*quantifier, *index, Box::new(same(body)?)),
        Formula::Written(_, operand) => same(operand)?,
    })
}

impl<'a> Checker<'a> {
    /// The system with all its numbers.
    fn whole(&self) -> &'a RuleSystem {
        self.system.origin.as_deref().unwrap_or(self.system)
    }

    fn exact<'s>(&self, states: &[&'s [Value]]) -> Exact<'s>
    where
        'a: 's,
    {
        Exact::new(&self.whole().terms, self.instance, states, self.budget)
    }

    /// Whether a condition that has this truth value in a state of the system, which may be a twin, surely has it over
    /// all numbers too.
    pub fn confirms(&self, state: &[Value], condition: Term, truth: bool) -> Result<bool, Stop> {
        Ok(self.system.origin.is_none() || self.exact(&[state]).decide(condition)? == Some(truth))
    }

    /// The same for a step. `None` is that of a run which is stuck.
    pub fn confirms_step(&self, from: &State, firing: Option<&Firing>, to: &State) -> Result<bool, Stop> {
        match firing {
            _ if self.system.origin.is_none() => Ok(true),
            Some(firing) => Ok(self.exact(&[from]).after(self.whole(), firing)?.as_ref() == Some(to)),
            None => self.is_surely_disabled(from, 0..self.system.rules.len(), None),
        }
    }

    fn is_surely_disabled(
        &self,
        state: &[Value],
        rules: impl IntoIterator<Item = usize>,
        duty: Option<&Duty>,
    ) -> Result<bool, Stop> {
        let mut exact = self.exact(&[state]);
        for rule in rules {
            let given = duty.map_or(Vec::new(), |duty| duty.arguments(self.system, rule));
            if exact.can_fire(&self.whole().rules[rule], &given)? != Some(false) {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// The name of a group to which the loop may be unfair.
    fn maybe_neglected(&self, cycle: &[State], firings: &[Option<Firing>]) -> Result<Option<&'a str>, Stop> {
        for duty in duties(self.system, self.instance) {
            if firings.iter().flatten().any(|firing| duty.is_met_by(self.system, &firing.step)) {
                continue;
            }
            let group = &self.system.fairness[duty.group];
            let mut disabled = 0;
            for state in cycle {
                disabled += usize::from(self.is_surely_disabled(state, group.rules.iter().copied(), Some(&duty))?);
            }
            if disabled < if group.is_strong { cycle.len() } else { 1 } {
                return Ok(Some(&group.name));
            }
        }
        Ok(None)
    }

    /// Whether a formula over `forall` traces alone is surely false on these lassos, or on all runs that begin with
    /// these paths.
    ///
    /// An atom that is not known gets the value that favours the formula. That covers the future of a path, and the
    /// outermost value of a quantifier over numbers, which stands for all beyond it.
    pub fn surely_violate(&self, property: &Property, runs: &Runs<State>) -> Result<bool, Stop> {
        let (terms, length) = (&self.whole().terms, runs.traces[0].len());
        let body = with_signs(&closed_formula(terms, property).body, true, self.budget)?;
        let atom = |&(term, sign): &(Term, bool), step: usize, bindings: &Bindings| {
            let states: Option<Vec<&[Value]>> = runs.traces.iter().map(|run| Some(&run.get(step)?[..])).collect();
            let sets = bindings.iter().map(|(index, flags)| {
                let (binder, value) = (Binder::from(*index), value_of(self, *index, flags));
                let cut = self.system.terms.binder_domain(binder);
                (binder, Known::represented(value, cut, terms.binder_domain(binder)))
            });
            let truth = states.and_then(|states| self.exact(&states).with(sets, |it| it.decide(term)).ok()?);
            truth.unwrap_or(sign)
        };
        let (steps, loop_start) = runs.loop_start.map_or((length + 1, length), |start| (length, start));
        let size = |index: Index| size_of(self, index);
        let evaluator = Evaluator { steps, loop_start, size: &size, atom: &atom, budget: self.budget };
        let may_hold = evaluator.values(&body, &mut Bindings::new())?[0];
        self.budget.status().map(|()| !may_hold)
    }

    /// [`Checker::check`] for a twin, on an execution that moves as the twin does. Only a violation can pass.
    pub(super) fn check_over_all_numbers(&self, property: &Property, execution: &Execution) -> Result<Flaw, Stop> {
        let (Execution { runs, firings }, formula) = (execution, property.formula());
        require!(
            formula.prefix.iter().all(|trace| trace.quantifier == Quantifier::Forall),
            "with numbers that have no bound, runs settle no formula with an `exists` trace"
        );
        require!(runs.traces.len() == formula.prefix.len(), "it does not have a run for each trace");
        for ((run, firings), trace) in runs.traces.iter().zip(firings).zip(&formula.prefix) {
            let (starts, name) = (self.confirms(&run[0], self.whole().initial, true)?, &trace.name);
            require!(starts, "over all numbers, trace {name} is not shown to start in an initial state");
            for (step, next) in (0..run.len()).filter_map(|step| Some((step, runs.after(step)?))) {
                let moves = self.confirms_step(&run[step], firings[step].as_ref(), &run[next])?;
                require!(moves, "over all numbers, trace {name} is not shown to move from step {step} to {next}");
            }
            // Every path goes on to a fair run, since there are finitely many duties.
            if let Some(start) = runs.loop_start.filter(|_| property.is_fair && formula.fair_traces() > 0)
                && let Some(group) = self.maybe_neglected(&run[start..], &firings[start..])?
            {
                return Ok(Some(format!("over all numbers, trace {name} is not shown to be fair to `{group}`")));
            }
        }
        if let Goal::Safety(checks) = &property.goal {
            for check in checks {
                if self.confirms(&runs.traces[0][runs.traces[0].len() - 1], check.holds, false)? {
                    return Ok(None);
                }
            }
            return Ok(Some("over all numbers, its last state is not shown to fail a check".to_owned()));
        }
        require!(self.surely_violate(property, runs)?, "over all numbers, the formula is not shown to be false on it");
        Ok(None)
    }
}
