//! A temporal formula as hidden variables and conditions on a rule system.
//!
//! Every run that satisfies the formula can be given values for the hidden variables and choices
//! with which it meets all the conditions. So if no run meets them, none satisfies the formula.
//! A hidden bit says that a subformula is owed from the present step on. Formulas are in negation
//! normal form, and in a term about a step, trace 1 is the next state.

use hyperreg_model::logic::{Binary, Formula, Quantifier};
use hyperreg_model::rules::{Binder, Domain, Kind, Term, Terms, Update, Value, Var};
use hyperreg_model::source::Span;

use super::Checked;

/// A formula about one step as a term: it has no temporal operator but `X`, and none inside that.
pub fn step_term(terms: &mut Terms, formula: &Formula<Term>) -> Option<Term> {
    fn shift(terms: &mut Terms, formula: &Formula<Term>) -> Formula<Term> {
        match formula {
            Formula::Next(operand) => match terms.of_formula(operand) {
                Some(term) => Formula::Atom(terms.on_trace(term, 1)),
                None => formula.clone(),
            },
            _ if formula.is_temporal() => formula.clone(),
            _ => formula.map_operands(|operand| shift(terms, operand)),
        }
    }
    let shifted = shift(terms, formula);
    terms.of_formula(&shifted)
}

#[derive(Default)]
pub(super) struct Monitor {
    pub initial: Vec<Term>,
    /// What every step satisfies.
    pub guards: Vec<Term>,
    pub updates: Vec<Update>,
    pub choices: Vec<Var>,
    /// What infinitely many steps satisfy, for each value of the binders.
    pub recurring: Vec<(Vec<Binder>, Term)>,
    /// What all but finitely many steps satisfy.
    pub lasting: Vec<Term>,
    /// The binders around the subformula at hand. Each hidden variable is indexed by them.
    scope: Vec<Binder>,
}

impl Monitor {
    fn add(&mut self, terms: &mut Terms, name: &str, domain: Domain, kind: Kind) -> (Var, Term) {
        let indices: Vec<Domain> = self.scope.iter().map(|&binder| terms.binder_domain(binder).clone()).collect();
        let variable =
            terms.add_variable(&format!("#{name}{}", terms.variables.len()), &indices, domain, kind, Span::default());
        let arguments: Vec<Term> = self.scope.iter().map(|&binder| terms.bound(binder)).collect();
        (variable, terms.read(variable, 0, &arguments))
    }

    fn choice(&mut self, terms: &mut Terms, domain: Domain) -> Term {
        let (variable, read) = self.add(terms, "guess", domain, Kind::Choice);
        self.choices.push(variable);
        read
    }

    fn bit(&mut self, terms: &mut Terms, name: &str, initial: bool) -> (Var, Term) {
        let (variable, read) = self.add(terms, name, Domain::boolean(), Kind::Hidden);
        let start = terms.signed(read, initial);
        self.initial.push(terms.forall(&self.scope, start));
        (variable, read)
    }

    fn set(&mut self, terms: &mut Terms, variable: Var, value: Term) {
        let indices = terms.variable(variable).indices.clone();
        let map: Vec<_> = self.scope.iter().zip(indices).map(|(&binder, index)| (binder, terms.bound(index))).collect();
        self.updates.push(Update { variable, value: terms.substitute(value, &map) });
    }

    fn within<T>(&mut self, binder: Binder, work: impl FnOnce(&mut Self) -> T) -> T {
        self.scope.push(binder);
        let result = work(self);
        self.scope.pop();
        result
    }

    /// The formula holds at the start.
    pub fn start(&mut self, terms: &mut Terms, formula: &Formula<Term>) -> Checked<()> {
        if let Some(term) = terms.of_formula(formula) {
            self.initial.push(terms.forall(&self.scope, term));
            return Ok(());
        }
        // Where each element has its own time from which a condition lasts, only finitely many have a common one.
        if let Formula::Eventually(inner) = formula
            && terms.are_finite(&self.scope)
            && let Formula::Always(body) = &**inner
            && let Some(term) = step_term(terms, body)
        {
            self.lasting.push(terms.forall(&self.scope, term));
            return Ok(());
        }
        match formula {
            Formula::And(operands) => operands.iter().try_for_each(|operand| self.start(terms, operand)),
            Formula::Quantified(Quantifier::Forall, index, body) => {
                self.within((*index).into(), |this| this.start(terms, body))
            }
            Formula::Always(body) => self.always(terms, body),
            Formula::Eventually(_) | Formula::Binary(..) => self.temporal(terms, formula, Term::FALSE, true),
            _ => {
                let (variable, is_first) = self.bit(terms, "start", true);
                self.set(terms, variable, Term::FALSE);
                self.require(terms, formula, is_first)
            }
        }
    }

    /// The formula holds at every step.
    pub fn always(&mut self, terms: &mut Terms, formula: &Formula<Term>) -> Checked<()> {
        if let Some(term) = terms.of_formula(formula) {
            let now = terms.forall(&self.scope, term);
            self.initial.push(now);
            self.guards.extend([now, terms.on_trace(now, 1)]);
            return Ok(());
        }
        if let Formula::Eventually(body) = formula
            && let Some(term) = step_term(terms, body)
        {
            self.recurring.push((self.scope.clone(), term));
            return Ok(());
        }
        match formula {
            Formula::And(operands) => operands.iter().try_for_each(|operand| self.always(terms, operand)),
            Formula::Quantified(Quantifier::Forall, index, body) => {
                self.within((*index).into(), |this| this.always(terms, body))
            }
            _ => self.require(terms, formula, Term::TRUE),
        }
    }

    /// The formula holds at each step that satisfies `when`.
    fn require(&mut self, terms: &mut Terms, formula: &Formula<Term>, when: Term) -> Checked<()> {
        if let Some(term) = step_term(terms, formula) {
            let kept = terms.implies(when, term);
            self.guards.push(terms.forall(&self.scope, kept));
            return Ok(());
        }
        match formula {
            Formula::And(operands) => operands.iter().try_for_each(|operand| self.require(terms, operand, when)),
            Formula::Or(operands) => {
                let (mut when, mut open) = (when, Vec::new());
                for operand in operands {
                    match step_term(terms, operand).map(|term| terms.not(term)) {
                        Some(fails) => when = terms.and([when, fails]),
                        None => open.push(operand),
                    }
                }
                let picked = match open.len() as i64 {
                    1 => terms.number(0),
                    count => self.choice(terms, Domain::range(0, count - 1)),
                };
                open.into_iter().zip(0..).try_for_each(|(operand, at)| {
                    let is_picked = terms.is(picked, Value::Number(at));
                    let when = terms.and([when, is_picked]);
                    self.require(terms, operand, when)
                })
            }
            Formula::Quantified(quantifier, index, body) => {
                let (binder, mut when) = (Binder::from(*index), when);
                if *quantifier == Quantifier::Exists {
                    let (picked, bound) =
                        (self.choice(terms, terms.binder_domain(binder).clone()), terms.bound(binder));
                    let is_picked = terms.equal(picked, bound);
                    when = terms.and([when, is_picked]);
                }
                self.within(binder, |this| this.require(terms, body, when))
            }
            _ => self.temporal(terms, formula, when, false),
        }
    }

    /// A step at which a formula is relied on: each one where it holds, if that shows at once.
    fn relies_on(&mut self, terms: &mut Terms, formula: &Formula<Term>, owed: Term) -> Checked<Term> {
        if let Some(term) = step_term(terms, formula) {
            return Ok(term);
        }
        let guess = self.choice(terms, Domain::boolean());
        let is_needed = terms.implies(guess, owed);
        self.guards.push(terms.forall(&self.scope, is_needed));
        self.require(terms, formula, guess)?;
        Ok(guess)
    }

    /// A temporal operator holds at each step that satisfies `when`, and perhaps at the start.
    fn temporal(&mut self, terms: &mut Terms, formula: &Formula<Term>, when: Term, at_start: bool) -> Checked<()> {
        let (always, never) = (Formula::Constant(true), Formula::Constant(false));
        // `meanwhile` holds until `end` does, and also at that step if the operator is inclusive.
        let (meanwhile, end, must_end, is_inclusive) = match formula {
            Formula::Next(operand) => {
                let (variable, is_due) = self.bit(terms, "next", at_start);
                self.set(terms, variable, when);
                return self.require(terms, operand, is_due);
            }
            Formula::Always(operand) => (&**operand, &never, false, false),
            Formula::Eventually(operand) => (&always, &**operand, true, false),
            Formula::Binary(Binary::Until, left, right) => (&**left, &**right, true, false),
            Formula::Binary(Binary::WeakUntil, left, right) => (&**left, &**right, false, false),
            Formula::Binary(Binary::Release, left, right) => (&**right, &**left, false, true),
            _ => return Err("quantified lemmas do not cover this kind of formula".to_owned()),
        };
        let (variable, is_pending) = self.bit(terms, if must_end { "awaiting" } else { "keeping" }, at_start);
        let owed = terms.or([when, is_pending]);
        let ends = self.relies_on(terms, end, owed)?;
        let goes_on = terms.not(ends);
        let remains = terms.and([owed, goes_on]);
        self.set(terms, variable, remains);
        // A run on which the condition is about to fail goes no further, so its last state need not be reached.
        if let Formula::Always(operand) = formula
            && let Some(now) = terms.of_formula(operand)
        {
            let next = terms.on_trace(now, 1);
            let stays = terms.implies(owed, next);
            self.guards.push(terms.forall(&self.scope, stays));
        }
        if must_end {
            self.recurring.push((self.scope.clone(), terms.not(is_pending)));
        }
        self.require(terms, meanwhile, if is_inclusive { owed } else { remains })
    }
}
