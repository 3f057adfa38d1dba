//! What can be said of a *scan*: a pointer that visits the processes in their order, and adds something of each to a
//! total.
//!
//! A lemma about the next visit calls for one about the visit after that, and so on. The atoms here stand for any number
//! of visits: the total is what the visited processes would add now, or it will end above a bound if nothing changes.

use hyperreg_model::rules::{Arithmetic, Binder, Domain, Node, Rule, Side, Sort, Term, Terms, Update};
use itertools::Itertools;
use rustc_hash::FxHashMap;

/// A step of a pointer to a neighbour of the process that it names. The terms read the parameters of the rule.
struct Visit {
    pointer: Term,
    /// How the rule refers to that process.
    visited: Term,
    side: Side,
    /// The process whose pointer it is, unless it is shared.
    owner: Option<Term>,
}

fn replace(terms: &mut Terms, term: Term, old: Term, new: Term) -> Term {
    terms.rewrite(term, &mut FxHashMap::from_iter([(old, new)]), &mut Terms::with_operands)
}

/// The old value and the new one, of a shared variable or of the owner's entry.
fn change(terms: &mut Terms, update: &Update, owner: Option<Term>) -> Option<(Term, Term)> {
    match (&terms.variable(update.variable).indices[..], owner) {
        ([], _) => Some((terms.read(update.variable, 0, &[]), update.value)),
        (&[index], Some(owner)) if terms.binder_domain(index) == terms.domain(owner) => {
            Some((terms.read(update.variable, 0, &[owner]), terms.substitute(update.value, &[(index, owner)])))
        }
        _ => None,
    }
}

/// The neighbour that a pointer moves to, perhaps only until it has reached an end.
fn step(terms: &Terms, next: Term) -> Option<(Side, Term)> {
    match *terms.node(next) {
        Node::Neighbour { side, of, .. } => Some((side, of)),
        Node::If(_, then, otherwise) if terms.size(next) < 1 << 8 => {
            step(terms, then).or_else(|| step(terms, otherwise))
        }
        _ => None,
    }
}

fn visit(terms: &mut Terms, rule: &Rule, update: &Update, owner: Option<Term>) -> Option<Visit> {
    let (pointer, next) = change(terms, update, owner).filter(|it| terms.free(it.0).is_empty() == owner.is_none())?;
    let (side, visited) = step(terms, next)?;
    let is_named = terms.equal(pointer, visited);
    (visited == pointer || terms.conjuncts(rule.guard).contains(&is_named)).then_some(Visit {
        pointer,
        visited,
        side,
        owner,
    })
}

/// What a new value adds to the old one, if that does not depend on the old one.
fn increment(terms: &mut Terms, old: Term, new: Term) -> Option<Term> {
    let is_apart = |terms: &Terms, term: Term| !terms.subterms([term]).contains(&old);
    match *terms.node(new) {
        _ if new == old => Some(terms.number(0)),
        Node::Arithmetic(Arithmetic::Add, own, added) | Node::Arithmetic(Arithmetic::Add, added, own)
            if own == old && is_apart(terms, added) =>
        {
            Some(added)
        }
        Node::If(test, then, otherwise) if is_apart(terms, test) => {
            let (then, otherwise) = (increment(terms, old, then)?, increment(terms, old, otherwise)?);
            Some(terms.ite(test, then, otherwise))
        }
        _ => None,
    }
}

/// What the guards compare a total with.
fn bounds(terms: &Terms, total: Term, guards: &[Term]) -> Vec<Term> {
    let reads_it = |side: Term| terms.reads([side]).iter().any(|it| terms.reads([total]).contains(it));
    let bound = |comparison: Term| {
        let (Node::Equal(left, right) | Node::Less(left, right)) = *terms.node(comparison) else { return None };
        let other = [left, right].into_iter().filter(|&side| !reads_it(side)).exactly_one().ok()?;
        Some(other).filter(|&it| terms.free(it).is_empty() && terms.domain(it).as_range().is_some())
    };
    terms.subterms(guards.iter().copied()).into_iter().filter_map(bound).unique().collect()
}

impl Visit {
    /// What the rule says of the visited process, said of this one. `None` if it depends on anything else of the step.
    fn of_process(&self, terms: &mut Terms, rule: &Rule, term: Term, process: Binder) -> Option<Term> {
        let there = terms.bound(process);
        let term = [self.visited, self.pointer].into_iter().fold(term, |term, old| replace(terms, term, old, there));
        let is_known = |it: &Binder| *it == process || self.owner.is_some_and(|owner| terms.free(owner).contains(it));
        let is_fixed = terms.reads([term]).iter().all(|it| !rule.choices.contains(it));
        (is_fixed && terms.free(term).contains(&process) && terms.free(term).iter().all(is_known)).then_some(term)
    }

    fn atoms(&self, terms: &mut Terms, rule: &Rule, guards: &[Term]) -> Vec<Term> {
        let process = terms.binder("j", Domain::sort(Sort::PROCESS));
        let (there, zero) = (terms.bound(process), terms.number(0));
        let [lower, upper] = if self.side == Side::Left { [self.pointer, there] } else { [there, self.pointer] };
        let is_behind = terms.less(lower, upper);
        let is_ahead = terms.not(is_behind);
        let (mut of_totals, mut of_flags) = (Vec::new(), Vec::new());
        for (old, new) in rule.updates.iter().filter_map(|it| change(terms, it, self.owner)).collect_vec() {
            if terms.is_boolean(old) {
                // A flag that a visit can only set, or only clear, gathers a disjunction in the same way.
                for (sign, last, first) in [(true, Term::TRUE, Term::FALSE), (false, Term::FALSE, Term::TRUE)] {
                    let (stays, turns) = (replace(terms, new, old, last) == last, replace(terms, new, old, first));
                    let Some(turns) = self.of_process(terms, rule, turns, process).filter(|_| stays) else { continue };
                    let will_turn = [is_ahead, terms.signed(turns, sign)];
                    let will_turn = terms.and(will_turn);
                    let ways = [terms.signed(old, sign), terms.exists(&[process], will_turn)];
                    of_flags.push(terms.or(ways));
                }
            } else if terms.domain(old).as_range().is_some()
                && let Some(added) = increment(terms, old, new)
                && let Some(added) = self.of_process(terms, rule, added, process)
            {
                let [behind, ahead] = [is_behind, is_ahead].map(|is_part| {
                    let part = terms.ite(is_part, added, zero);
                    terms.sum(process, part)
                });
                let last = terms.arithmetic(Arithmetic::Add, old, ahead);
                let ends = bounds(terms, old, guards).into_iter().map(|bound| (last, bound));
                for (one, other) in [(old, behind)].into_iter().chain(ends) {
                    of_totals.extend([terms.equal(one, other), terms.less(one, other), terms.less(other, one)]);
                }
            }
        }
        // Plain literals do for flags alone.
        if of_totals.is_empty() { of_totals } else { [of_totals, of_flags, vec![is_behind]].concat() }
    }
}

/// The atoms about all scans of the rules. Their free binders are processes: the one whose scan it is, and one that
/// it has visited.
pub(crate) fn atoms<'a>(terms: &mut Terms, rules: impl Iterator<Item = &'a Rule> + Clone) -> Vec<Term> {
    let (guards, mut atoms) = (rules.clone().map(|rule| rule.guard).collect_vec(), Vec::new());
    for rule in rules {
        let is_pointer = |update: &&Update| terms.variable(update.variable).domain.as_sort() == Some(Sort::PROCESS);
        let (pointers, processes) =
            (rule.updates.iter().filter(is_pointer).collect_vec(), rule.processes(terms).collect_vec());
        for update in pointers {
            for owner in [None].into_iter().chain(processes.iter().map(Some)) {
                let owner = owner.map(|&it| terms.bound(it));
                atoms.extend(visit(terms, rule, update, owner).iter().flat_map(|it| it.atoms(terms, rule, &guards)));
            }
        }
    }
    atoms.into_iter().filter(|&it| terms.value(it).is_none()).unique().collect()
}
