//! The part of a system that can affect a property: its cone of influence.
//!
//! A slice keeps the numbers of all terms and variables. A variable that it leaves out becomes a
//! choice that no rule makes, and so has no slot in a state. A slice lists no run-time errors.
//!
//! The runs of the whole system, seen through the kept variables, are runs of the slice. The converse
//! holds at all sizes at which the whole system has an initial state, since no part of the initial
//! condition ties a kept variable to another, and no guard of a kept rule reads another.

use super::{Binder, Goal, Kind, Node, Property, Rule, RuleSystem, Term, Terms, Var};

impl Property {
    /// The terms that it reads.
    pub fn atoms(&self) -> Vec<Term> {
        let mut atoms = Vec::new();
        match &self.goal {
            Goal::Safety(checks) => atoms.extend(checks.iter().map(|check| check.holds)),
            Goal::Formula(formula) => formula.body.visit_atoms(&mut |&atom| atoms.push(atom)),
        }
        atoms
    }
}

/// The conjuncts of a condition, with universal quantifiers moved in front of each.
fn parts(terms: &mut Terms, condition: Term) -> Vec<Term> {
    let mut found = Vec::new();
    for conjunct in terms.conjuncts(condition) {
        match *terms.node(conjunct) {
            Node::Forall(binder, body) => {
                let inner = parts(terms, body);
                found.extend(inner.into_iter().map(|part| terms.forall(&[binder], part)));
            }
            _ => found.push(conjunct),
        }
    }
    found
}

impl RuleSystem {
    /// For each variable, whether the roots depend on it. With `every_guard`, so do the guards of all rules.
    fn cone(&self, roots: Vec<Term>, start: &[Term], every_guard: bool) -> Vec<bool> {
        let terms = &self.terms;
        let mut needs: Vec<Vec<Term>> = vec![Vec::new(); terms.variables.len()];
        for rule in &self.rules {
            for update in &rule.updates {
                needs[update.variable.0 as usize].extend([update.value, rule.guard, rule.enabled]);
            }
        }
        for &part in start {
            terms.reads([part]).into_iter().for_each(|variable| needs[variable.0 as usize].push(part));
        }
        let mut open = roots;
        open.extend(self.rules.iter().filter(|_| every_guard).flat_map(|rule| [rule.guard, rule.enabled]));
        let (mut kept, mut seen) = (vec![false; needs.len()], vec![false; terms.term_count()]);
        while let Some(term) = open.pop() {
            if !std::mem::replace(&mut seen[term.0 as usize], true) {
                open.extend(terms.node(term).operands());
                if let Node::Read { variable, .. } = terms.node(term) {
                    kept[variable.0 as usize] = true;
                    open.append(&mut needs[variable.0 as usize]);
                }
            }
        }
        kept
    }

    /// Leaves out the variables that are not kept. `start` holds the parts of the initial condition.
    fn keep(&mut self, kept: &[bool], start: Vec<Term>) {
        let is_kept = |variable: &Var| kept[variable.0 as usize];
        let stays = |terms: &Terms, term: Term| terms.reads([term]).iter().all(is_kept);
        let start: Vec<Term> = start.into_iter().filter(|&part| stays(&self.terms, part)).collect();
        (self.initial, self.origin) = (self.terms.and(start), None);
        self.invariants.retain(|invariant| stays(&self.terms, invariant.check.holds));
        self.finished = if stays(&self.terms, self.finished) { self.finished } else { Term::FALSE };
        for rule in &mut self.rules {
            rule.updates.retain(|update| is_kept(&update.variable));
            rule.choices.retain(is_kept);
            rule.condition = if stays(&self.terms, rule.condition) { rule.condition } else { rule.enabled };
        }
        for (variable, _) in self.terms.variables.iter_mut().zip(kept).filter(|(_, is_kept)| !**is_kept) {
            variable.kind = Kind::Choice;
        }
    }

    /// The slice for a property; `None` if that would be the whole system.
    ///
    /// Checks on states cannot tell whether a step is idle, so a rule that changes no kept variable is
    /// left out. A formula can, and fairness asks which rules are enabled, so there every rule stays.
    pub fn slice(&self, property: &Property) -> Option<RuleSystem> {
        let (mut slice, is_safety) = (self.clone(), matches!(property.goal, Goal::Safety(_)));
        let start = parts(&mut slice.terms, self.initial);
        let kept = slice.cone(property.atoms(), &start, !is_safety);
        if self.terms.state_variables().all(|variable| kept[variable.0 as usize]) {
            return None;
        }
        slice.keep(&kept, start);
        slice.errors.clear();
        if is_safety {
            slice.rules.retain(|rule| !rule.updates.is_empty());
            (slice.fairness, slice.history) = (Vec::new(), None);
        }
        for rule in &mut slice.rules {
            let read: Vec<Term> = [rule.guard, rule.enabled, rule.condition].into_iter().chain(values(rule)).collect();
            let processes: Vec<_> = rule.processes(&slice.terms).collect();
            let is_read = |parameter: &_| read.iter().any(|&term| slice.terms.free(term).contains(parameter));
            let is_owner = |it: Binder| {
                slice.fairness.iter().flat_map(|group| &group.each).any(|name| name == slice.terms.binder_name(it))
            };
            rule.parameters
                .retain(|parameter| processes.contains(parameter) || is_read(parameter) || is_owner(*parameter));
        }
        Some(slice)
    }

    /// All rules, without the variables on which no guard and none of the roots depends. `None` if there are none.
    pub fn focused(&self, roots: Vec<Term>) -> Option<RuleSystem> {
        let mut slice = self.clone();
        let start = parts(&mut slice.terms, self.initial);
        let kept = slice.cone(roots, &start, true);
        let is_whole = self.terms.state_variables().all(|variable| kept[variable.0 as usize]);
        slice.keep(&kept, start);
        slice.errors.clear();
        (!is_whole).then_some(slice)
    }

    /// The system without the record of steps, or without that of their arguments, as far as no atom reads it. `None` if
    /// that is this system.
    pub fn without_history(&self, atoms: &[Term]) -> Option<RuleSystem> {
        let (history, read) = (self.history.as_ref()?, self.terms.reads(atoms.iter().copied()));
        let (mut unread, mut plain) = (history.arguments.clone(), self.clone());
        let steps = history.processes.iter().chain([&history.rule]);
        if unread.iter().any(|variable| read.contains(variable)) {
            return None;
        } else if steps.clone().all(|variable| !read.contains(variable)) {
            unread.extend(steps);
            plain.rules.truncate(history.stutter);
            plain.history = None;
        }
        plain.history.iter_mut().for_each(|history| history.arguments.clear());
        let kept: Vec<bool> = (0..self.terms.variables.len() as u32).map(|at| !unread.contains(&Var(at))).collect();
        plain.keep(&kept, self.terms.conjuncts(self.initial));
        (!unread.is_empty()).then_some(plain)
    }

    /// For each sort, whether its size can matter to the system or to the other terms.
    pub fn used_sorts(&self, others: impl IntoIterator<Item = Term>) -> Vec<bool> {
        let (terms, mut used) = (&self.terms, vec![false; self.terms.sorts.len()]);
        let subterms = terms.subterms(self.roots().chain(others));
        let variables = terms.variables.iter().filter(|variable| variable.kind != Kind::Choice);
        let binders = (subterms.iter().filter_map(|&term| terms.node(term).binds()))
            .chain(self.rules.iter().flat_map(|rule| rule.parameters.iter().copied()))
            .chain(variables.clone().flat_map(|variable| variable.indices.iter().copied()));
        let domains = (binders.map(|binder| terms.binder_domain(binder)))
            .chain(variables.map(|variable| &variable.domain))
            .chain(subterms.iter().map(|&term| terms.domain(term)));
        domains.flat_map(|domain| &domain.sorts).for_each(|sort| used[sort.0 as usize] = true);
        used
    }
}

fn values(rule: &Rule) -> impl Iterator<Item = Term> + '_ {
    rule.updates.iter().map(|update| update.value)
}
