//! Passes over terms: substitution, rewriting and searches. Each visits a shared subterm once.

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::values::can_overflow;
use super::{Binder, Domain, Node, Term, Terms, Value, Var};
use crate::logic::{Formula, Index, Quantifier};

impl From<Index> for Binder {
    /// In a formula over terms, the number of an index is that of a binder.
    fn from(index: Index) -> Binder {
        Binder(index.id as u32)
    }
}

impl Terms {
    /// The same operation on other operands, given in the order of [`Node::operands`].
    pub fn with_operands(&mut self, term: Term, new: &[Term]) -> Term {
        match *self.node(term) {
            ref node if node.operands()[..] == *new => term,
            Node::Constant(_) | Node::Bound(_) | Node::End(..) => term,
            Node::Read { variable, trace, .. } => self.read(variable, trace, new),
            Node::Not(_) => self.not(new[0]),
            Node::And(_) => self.and(new.iter().copied()),
            Node::Or(_) => self.or(new.iter().copied()),
            Node::If(..) => self.ite(new[0], new[1], new[2]),
            Node::Equal(..) => self.equal(new[0], new[1]),
            Node::Less(..) => self.less(new[0], new[1]),
            Node::Arithmetic(op, ..) if self.domain(term).is_unbounded() => self.exact_arithmetic(op, new[0], new[1]),
            Node::Arithmetic(op, left, right) if can_overflow(op, self.domain(left), self.domain(right)) => {
                self.narrow_arithmetic(op, new[0], new[1])
            }
            Node::Arithmetic(op, ..) => self.arithmetic(op, new[0], new[1]),
            Node::In(_, ref domain) => self.within(new[0], &Domain::clone(domain)),
            Node::Forall(binder, _) => self.forall(&[binder], new[0]),
            Node::Exists(binder, _) => self.exists(&[binder], new[0]),
            Node::Count(binder, _) => self.count(binder, new[0]),
            Node::Sum(binder, _) => self.sum(binder, new[0]),
            Node::Extreme(side, binder, _) => self.extreme(side, binder, new[0]),
            Node::Neighbour { side, wraps, .. } => self.neighbour(side, wraps, new[0]),
            Node::Member(_, set) => self.member(new[0], set),
        }
    }

    /// Replaces the free binders, all at once, and renames the bound ones that would capture. The
    /// values of each new term must be values of its binder, since folding has relied on those.
    /// A binder of a set is replaced only by another.
    pub fn substitute(&mut self, term: Term, map: &[(Binder, Term)]) -> Term {
        self.substitute_with(term, map, &mut FxHashMap::default())
    }

    fn substitute_with(&mut self, term: Term, map: &[(Binder, Term)], done: &mut FxHashMap<Term, Term>) -> Term {
        let is_free = |terms: &Terms, binder: Binder| terms.free(term).contains(&binder);
        if !map.iter().any(|&(binder, _)| is_free(self, binder)) {
            return term;
        }
        if let Some(&result) = done.get(&term) {
            return result;
        }
        let image = |binder: Binder| map.iter().find(|(old, _)| *old == binder).map(|&(_, new)| new);
        let node = self.node(term);
        let clashes = |binder: Binder| map.iter().any(|&(old, new)| old == binder || self.free(new).contains(&binder));
        let result = match *node {
            Node::Bound(binder) => image(binder).unwrap_or(term),
            Node::Member(process, set) => {
                let process = self.substitute_with(process, map, done);
                self.member(process, image(set).map_or(set, |new| self.free(new)[0]))
            }
            _ if let Some(binder) = node.binds().filter(|&binder| clashes(binder)) => {
                let node = node.clone();
                let (fresh, body) = (self.binder_like(binder), node.operands()[0]);
                let mut inner: Vec<(Binder, Term)> = map.iter().copied().filter(|(old, _)| *old != binder).collect();
                inner.push((binder, self.bound(fresh)));
                let body = self.substitute(body, &inner);
                match node {
                    Node::Forall(..) => self.forall(&[fresh], body),
                    Node::Exists(..) => self.exists(&[fresh], body),
                    Node::Sum(..) => self.sum(fresh, body),
                    Node::Extreme(side, ..) => self.extreme(side, fresh, body),
                    _ => self.count(fresh, body),
                }
            }
            _ => {
                let mut operands = node.operands();
                operands.iter_mut().for_each(|operand| *operand = self.substitute_with(*operand, map, done));
                self.with_operands(term, &operands)
            }
        };
        done.insert(term, result);
        result
    }

    /// What a read of `variable[arguments]` gives once the variable has taken the update `value`.
    pub fn select(&mut self, variable: Var, value: Term, arguments: &[Term]) -> Term {
        let indices = self.variable(variable).indices.clone();
        let (mut fits, mut map) = (Vec::new(), SmallVec::<[(Binder, Term); 2]>::new());
        for (&index, &argument) in indices.iter().zip(arguments) {
            let domain = self.binder_domain(index).clone();
            fits.push(self.within(argument, &domain));
            map.push((index, if domain.is_boolean() { self.as_condition(argument) } else { argument }));
        }
        let (fits, inside) = (self.and(fits), self.substitute(value, &map));
        let (inside, outside) = match self.variable(variable).domain.is_boolean() {
            true => (self.as_condition(inside), Term::FALSE),
            false => (inside, self.constant(Value::MISSING)),
        };
        self.ite(fits, inside, outside)
    }

    /// The same value wherever that is Boolean. A term may have a wider type than the place where it
    /// goes, if a guard sees to the rest, but what takes the place of a condition must be one.
    fn as_condition(&mut self, term: Term) -> Term {
        if self.is_boolean(term) { term } else { self.is(term, Value::Bool(true)) }
    }

    /// Replaces each read by what `map` makes of its variable, trace and rewritten arguments. The
    /// new terms must not have a free binder that `term` binds, beyond those of the arguments.
    pub fn map_reads(&mut self, term: Term, map: &mut impl FnMut(&mut Terms, Var, usize, &[Term]) -> Term) -> Term {
        self.rewrite(term, &mut FxHashMap::default(), &mut |terms, term, operands| match *terms.node(term) {
            Node::Read { variable, trace, .. } => map(terms, variable, trace, operands),
            _ => terms.with_operands(term, operands),
        })
    }

    /// Rebuilds a term from the leaves up. `map` gets each subterm and its rewritten operands.
    pub fn rewrite(
        &mut self,
        term: Term,
        done: &mut FxHashMap<Term, Term>,
        map: &mut impl FnMut(&mut Terms, Term, &[Term]) -> Term,
    ) -> Term {
        if let Some(&result) = done.get(&term) {
            return result;
        }
        let operands: SmallVec<[Term; 4]> =
            self.node(term).operands().into_iter().map(|operand| self.rewrite(operand, done, map)).collect();
        let result = map(self, term, &operands);
        done.insert(term, result);
        result
    }

    /// The same term, with every read on this trace.
    pub fn on_trace(&mut self, term: Term, trace: usize) -> Term {
        self.map_reads(term, &mut |terms, variable, _, arguments| terms.read(variable, trace, arguments))
    }

    /// The terms and all their subterms, once each, operands first.
    pub fn subterms(&self, roots: impl IntoIterator<Item = Term>) -> Vec<Term> {
        let mut found: Vec<Term> = roots.into_iter().collect();
        let words = found.iter().max().map_or(0, |last| last.0 as usize / 64 + 1);
        if found.iter().map(|&root| self.size(root) as usize).sum::<usize>() >= words {
            return self.subterms_by_marks(found, words);
        }
        // As trees they are small, so a subterm may come several times.
        let mut next = 0;
        while let Some(&term) = found.get(next) {
            found.extend(self.node(term).operands());
            next += 1;
        }
        found.sort_unstable();
        found.dedup();
        found
    }

    /// The same with a bit for each term, in so many words. Operands have lower numbers, so one pass down finds all.
    fn subterms_by_marks(&self, mut found: Vec<Term>, words: usize) -> Vec<Term> {
        let mut marks = vec![0u64; words];
        let mark = |marks: &mut [u64], term: Term| marks[term.0 as usize / 64] |= 1 << (term.0 % 64);
        found.drain(..).for_each(|root| mark(&mut marks, root));
        for word in (0..words).rev() {
            while let Some(bit) = marks[word].checked_ilog2() {
                let term = Term(word as u32 * 64 + bit);
                marks[word] ^= 1 << bit;
                found.push(term);
                self.node(term).operands().iter().for_each(|&operand| mark(&mut marks, operand));
            }
        }
        found.reverse();
        found
    }

    /// Whether some of the terms speak of a set of processes.
    pub fn has_sets(&self, roots: impl IntoIterator<Item = Term>) -> bool {
        self.subterms(roots).into_iter().any(|term| matches!(self.node(term), Node::Member(..)))
    }

    /// For each sort, whether the terms treat all its elements alike. An ordered sort never counts.
    pub fn symmetric_sorts(&self, roots: impl IntoIterator<Item = Term>) -> Vec<bool> {
        let mut symmetric: Vec<bool> = self.sorts.iter().map(|sort| !sort.is_ordered).collect();
        for term in self.subterms(roots) {
            let told_apart = match *self.node(term) {
                Node::Constant(Value::Element(..)) | Node::End(..) | Node::Neighbour { .. } => term,
                Node::Less(left, _) => left,
                _ => continue,
            };
            self.domain(told_apart).sorts.iter().for_each(|sort| symmetric[sort.0 as usize] = false);
        }
        symmetric
    }

    /// Whether a quantifier or a count within the term binds one of these.
    pub fn binds_any(&self, term: Term, binders: &[Binder]) -> bool {
        self.subterms([term]).into_iter().any(|it| self.node(it).binds().is_some_and(|bound| binders.contains(&bound)))
    }

    /// The variables that the terms read, sorted.
    pub fn reads(&self, roots: impl IntoIterator<Item = Term>) -> Vec<Var> {
        let variable = |term| if let Node::Read { variable, .. } = self.node(term) { Some(*variable) } else { None };
        let mut read: Vec<Var> = self.subterms(roots).into_iter().filter_map(variable).collect();
        read.sort_unstable();
        read.dedup();
        read
    }

    /// The operands of a conjunction, and of the conjunctions among them, once each.
    pub fn conjuncts(&self, term: Term) -> Vec<Term> {
        let (mut found, mut open, mut seen) = (Vec::new(), vec![term], FxHashSet::default());
        while let Some(term) = open.pop() {
            match self.node(term) {
                _ if term == Term::TRUE || !seen.insert(term) => {}
                Node::And(operands) => open.extend(operands.iter().rev()),
                _ => found.push(term),
            }
        }
        found
    }

    /// The index that stands for a binder in a formula.
    pub fn index(&self, binder: Binder) -> Index {
        Index { id: binder.0 as usize, is_set: self.is_set(binder) }
    }

    /// A formula without temporal operators, as one term.
    pub fn of_formula(&mut self, formula: &Formula<Term>) -> Option<Term> {
        if formula.is_temporal() {
            return None;
        }
        let operands = formula.operands().into_iter().map(|operand| self.of_formula(operand));
        let operands: Vec<Term> = operands.collect::<Option<_>>()?;
        Some(match formula {
            Formula::Constant(value) => Terms::truth(*value),
            Formula::Atom(term) => *term,
            Formula::Not(_) => self.not(operands[0]),
            Formula::And(_) => self.and(operands),
            Formula::Or(_) => self.or(operands),
            Formula::Iff(..) => self.equal(operands[0], operands[1]),
            Formula::Quantified(Quantifier::Forall, index, _) => self.forall(&[(*index).into()], operands[0]),
            Formula::Quantified(Quantifier::Exists, index, _) => self.exists(&[(*index).into()], operands[0]),
            Formula::Written(..) => operands[0],
            _ => return None,
        })
    }
}
