//! The bounded twin of a system with unbounded numbers: a finite system in which a search can look for runs.
//!
//! A twin proves nothing, and refutes nothing by itself. Its quantifiers see only the numbers within the bound, and
//! a table has no entry beyond it. So a run of a twin is a candidate, which must be replayed over all numbers.

use std::sync::Arc;

use super::values::can_overflow;
use super::{Binder, Demand, Domain, Node, Rule, RuleSystem, Term, Terms, for_all, satisfiable};

/// Where a twin cuts the numbers off.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Bound {
    /// No variable, parameter or choice of an unbounded type is further from 0.
    pub greatest: i64,
    /// Whether tables and quantifiers reach one number further. No step singles out that last entry of a table, so
    /// it can stand for all entries beyond the bound.
    pub has_margin: bool,
}

impl Bound {
    pub fn with_margin(greatest: i64) -> Bound {
        Bound { greatest, has_margin: true }
    }
}

impl Domain {
    /// The domain with each side that has no bound cut off at this distance from 0. It keeps at least one number.
    pub fn cut_at(&self, reach: i64) -> Domain {
        let numbers = self.bounds().map(|bounds| match bounds {
            (Some(least), Some(greatest)) => (least, greatest),
            (Some(least), None) => (least, reach.max(least)),
            (None, Some(greatest)) => (greatest.min(-reach), greatest),
            (None, None) => (-reach, reach),
        });
        Domain { numbers, is_open_ended: false, ..self.clone() }
    }
}

impl Terms {
    /// Whether any variable or binder has unbounded numbers, even one that nothing uses.
    pub fn declares_unbounded_numbers(&self) -> bool {
        (0..self.binder_count() as u32).any(|binder| self.binder_domain(Binder(binder)).is_unbounded())
            || self.variables.iter().any(|variable| variable.domain.is_unbounded())
    }

    /// Whether, in the terms of a twin, a number can be too large for the 64 bits in which engines compute.
    pub fn may_overflow(&self) -> bool {
        (0..self.term_count() as u32).map(Term).any(|term| match *self.node(term) {
            Node::Arithmetic(op, left, right) if can_overflow(op, self.domain(left), self.domain(right)) => true,
            _ => self.domain(term).is_unbounded(),
        })
    }

    /// Whether one of the terms names a variable or a binder with unbounded numbers.
    pub fn has_unbounded_numbers(&self, roots: impl IntoIterator<Item = Term>) -> bool {
        let is_unbounded = |binder: &Binder| self.binder_domain(*binder).is_unbounded();
        self.subterms(roots).into_iter().any(|term| match self.node(term) {
            Node::Bound(binder) => is_unbounded(binder),
            Node::Read { variable, .. } => self.is_unbounded(*variable),
            node => node.binds().iter().any(is_unbounded),
        })
    }

    /// Whether the values or an index of the variable have no bound.
    pub fn is_unbounded(&self, variable: super::Var) -> bool {
        let variable = self.variable(variable);
        variable.domain.is_unbounded() || variable.indices.iter().any(|&it| self.binder_domain(it).is_unbounded())
    }
}

/// That a firing of the rule stores no number beyond the bound, and singles out no entry there.
fn stays_within(terms: &mut Terms, rule: &Rule, reach: i64, longest: i64) -> Term {
    let mut demands = Vec::new();
    for update in rule.updates.iter().filter(|update| terms.is_unbounded(update.variable)).collect::<Vec<_>>() {
        let variable = terms.variable(update.variable).clone();
        // An entry that is read beyond the bound is missing, so this must not be folded for any type.
        let values = variable.domain.cut_at(if variable.is_length() { longest } else { reach });
        let mut each = vec![terms.store(Node::In(update.value, Box::new(values)))];
        let before = terms.unchanged(update.variable, 0);
        let is_kept = terms.equal(update.value, before);
        for term in terms.subterms([update.value]) {
            let Node::Equal(left, right) = *terms.node(term) else { continue };
            for (index, place) in [(left, right), (right, left)] {
                let Node::Bound(index) = *terms.node(index) else { continue };
                let domain = terms.binder_domain(index).clone();
                let is_known =
                    |it: &Binder| *it != index && (variable.indices.contains(it) || rule.parameters.contains(it));
                if domain.is_unbounded() && variable.indices.contains(&index) && terms.free(place).iter().all(is_known)
                {
                    let ways =
                        [terms.within(place, &domain.cut_at(reach)), terms.substitute(is_kept, &[(index, place)])];
                    each.push(terms.or(ways));
                }
            }
        }
        let each = terms.and(each);
        demands.push(for_all(terms, &variable.indices, each));
    }
    // A finite variable gets a missing value only from such a read.
    for update in &rule.updates {
        let variable = terms.variable(update.variable).clone();
        let reads_table = terms
            .reads([update.value])
            .into_iter()
            .any(|read| terms.variable(read).indices.iter().any(|&index| terms.binder_domain(index).is_unbounded()));
        if reads_table && !terms.is_unbounded(update.variable) && !variable.domain.is_boolean() {
            let fits = terms.store(Node::In(update.value, Box::new(variable.domain)));
            demands.push(for_all(terms, &variable.indices, fits));
        }
    }
    terms.and(demands)
}

/// The term in which a read beyond the outermost entry of a table gives that entry.
fn reading_margins(terms: &mut Terms, term: Term, reach: i64) -> Term {
    terms.map_reads(term, &mut |terms, variable, trace, arguments| {
        let mut arguments = arguments.to_vec();
        for (argument, index) in arguments.iter_mut().zip(terms.variable(variable).indices.clone()) {
            let domain = terms.binder_domain(index);
            let (Some((least, greatest)), Some(cut)) = (domain.bounds(), domain.cut_at(reach).numbers) else {
                continue;
            };
            let [low, high] = [cut.0, cut.1].map(|end| terms.number(end));
            if matches!(terms.node(*argument), Node::Bound(_)) {
                continue;
            }
            let is_below = if least.is_none() { terms.less(*argument, low) } else { Term::FALSE };
            let is_above = if greatest.is_none() { terms.less(high, *argument) } else { Term::FALSE };
            let unless_below = terms.ite(is_above, high, *argument);
            *argument = terms.ite(is_below, low, unless_below);
        }
        terms.read(variable, trace, &arguments)
    })
}

impl RuleSystem {
    /// Whether it has no finite instance, because a type in its file has numbers without a bound.
    pub fn is_unbounded(&self) -> bool {
        self.terms.declares_unbounded_numbers()
    }

    /// Whether its state, its rules or the other terms, such as the atoms of a property, have unbounded numbers.
    /// Then it has no finite instance, and only its [twin](RuleSystem::twin) has.
    pub fn has_unbounded_numbers(&self, others: impl IntoIterator<Item = Term>) -> bool {
        let terms = &self.terms;
        if !terms.declares_unbounded_numbers() {
            return false;
        }
        let errors = self.errors.iter().map(|error| error.occurs);
        let invariants = self.invariants.iter().map(|invariant| invariant.check.holds);
        terms.state_variables().any(|variable| terms.is_unbounded(variable))
            || self.rules.iter().flat_map(|rule| &rule.parameters).any(|&it| terms.binder_domain(it).is_unbounded())
            || terms.has_unbounded_numbers(
                self.roots().chain(errors).chain(invariants).chain([self.finished]).chain(others),
            )
    }

    /// Two conditions on a state: that it is within the bound, and that every step from it ends there. If the first
    /// holds of all starts, and the second wherever the twin comes, the twin has all runs of the system.
    ///
    /// `None` unless only values in the state are unbounded, since a twin lacks some values of anything else.
    pub fn staying_within(&mut self, bound: Bound) -> Option<[Term; 2]> {
        let terms = &mut self.terms;
        if (0..terms.binder_count() as u32).any(|binder| terms.binder_domain(Binder(binder)).is_unbounded())
            || self.rules.iter().flat_map(|rule| &rule.choices).any(|&choice| terms.is_unbounded(choice))
        {
            return None;
        }
        let (mut inside, mut escapes) = (Vec::new(), Vec::new());
        for variable in terms.state_variables().filter(|&it| terms.is_unbounded(it)).collect::<Vec<_>>() {
            let (value, declared) = (terms.unchanged(variable, 0), terms.variable(variable).clone());
            let fits = terms.within(value, &declared.domain.cut_at(bound.greatest));
            inside.push(for_all(terms, &declared.indices, fits));
        }
        for rule in &self.rules {
            let stays = stays_within(terms, rule, bound.greatest, bound.greatest);
            let body = terms.not(stays);
            let may_leave = satisfiable(terms, &[Demand { binders: Vec::new(), body }])?;
            let leaves = terms.and([rule.enabled, may_leave]);
            escapes.push(Rule::new(&rule.name, rule.parameters.clone(), leaves, Vec::new()).can_fire(terms, &[]));
        }
        let escapes = terms.or(escapes);
        Some([terms.and(inside), terms.not(escapes)])
    }

    /// The system with finite types in place of the unbounded ones. Terms, binders, variables and rules keep their
    /// numbers, so a property of this system is one of the twin too.
    ///
    /// A step beyond the bound is cut off: [`Rule::guard`] excludes it, but [`Rule::enabled`] stays as it is. So it
    /// makes no deadlock, and excuses no unfair run.
    pub fn twin(&self, bound: Bound) -> RuleSystem {
        self.twin_with_short_sequences(bound, bound.greatest)
    }

    /// The same with no sequence longer than this, which is within the bound.
    pub fn twin_with_short_sequences(&self, bound: Bound, longest: i64) -> RuleSystem {
        let mut twin = self.clone();
        for rule in &mut twin.rules {
            let stays = stays_within(&mut twin.terms, rule, bound.greatest, longest);
            rule.guard = twin.terms.and([rule.guard, stays]);
        }
        if bound.has_margin {
            twin.initial = reading_margins(&mut twin.terms, twin.initial, bound.greatest + 1);
        }
        let parameters: Vec<Binder> = self.rules.iter().flat_map(|rule| rule.parameters.iter().copied()).collect();
        twin.terms.change_domains(
            |variable| variable.domain.cut_at(if variable.is_length() { longest } else { bound.greatest }),
            |terms, binder| {
                let has_margin = bound.has_margin && !parameters.contains(&binder);
                let reach = if terms.is_place(binder) { longest } else { bound.greatest + i64::from(has_margin) };
                terms.binder_domain(binder).cut_at(reach)
            },
        );
        (twin.bound, twin.origin) = (Some(bound), Some(Arc::new(self.clone())));
        twin
    }
}
