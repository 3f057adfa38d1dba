//! The grammar of lemmas. A lemma says that no state is in a *cube*.
//!
//! A cube has variables for elements, and literals about them. A literal is an atom, which is any condition, or it
//! says that each element of a sort satisfies one of a few atoms. A lemma with such a literal has an `exists`.

use hyperreg_model::rules::{Binder, Domain, Node, Sort, SortInfo, Term, Terms, Value};
use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;

use super::tuning;
use crate::numbers::{self, is_cut};

/// The place of a variable in its cube.
pub(super) type Variable = u8;
/// Stands for the element that a [`Literal::All`] binds.
pub(super) const BOUND: Variable = 63;
/// By variable: the place of an element in its sort.
pub(super) type Tuple = [u8; BOUND as usize + 1];

/// An atom or its negation, with a variable for each of its binders.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct Plain {
    /// A place in [`Atoms`].
    pub atom: usize,
    pub is_negated: bool,
    pub arguments: SmallVec<[Variable; 8]>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) enum Literal {
    Plain(Plain),
    All(Sort, Vec<Plain>),
}

impl Literal {
    pub fn parts(&self) -> &[Plain] {
        match self {
            Literal::Plain(only) => std::slice::from_ref(only),
            Literal::All(_, clause) => clause,
        }
    }

    /// Its variables, as a bit for each.
    pub fn support(&self) -> u64 {
        self.parts().iter().flat_map(|part| &part.arguments).fold(0, |bits, at| bits | 1 << at) & !(1 << BOUND)
    }

    pub fn rename(&mut self, mut new: impl FnMut(Variable) -> Variable) {
        let parts = match self {
            Literal::Plain(only) => std::slice::from_mut(only),
            Literal::All(_, clause) => clause,
        };
        parts.iter_mut().flat_map(|part| &mut part.arguments).filter(|at| **at != BOUND).for_each(|at| *at = new(*at));
    }
}

/// The states in which, for some elements, all the literals hold. Two variables may be the same element.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Cube {
    /// By variable.
    pub sorts: Vec<Sort>,
    pub literals: Vec<Literal>,
}

impl Cube {
    /// The cube of these literals over variables of these sorts. It keeps the variables that occur, in the order in
    /// which they do, so that cubes which differ only in their names are mostly equal.
    pub fn new(sorts: &[Sort], mut literals: Vec<Literal>) -> Cube {
        let shape = |it: &Literal| it.parts().iter().map(|part| (part.atom, part.is_negated)).collect::<Vec<_>>();
        literals.sort_by_cached_key(|it| (matches!(it, Literal::All(..)), shape(it)));
        let mut order = indexmap::IndexSet::<Variable, FxBuildHasher>::default();
        literals.iter_mut().for_each(|literal| literal.rename(|old| order.insert_full(old).0 as Variable));
        literals.sort();
        literals.dedup();
        Cube { sorts: order.into_iter().map(|old| sorts[old as usize]).collect(), literals }
    }
}

/// The conditions that cubes are made of. Conditions that differ only in their binders are one atom.
#[derive(Default)]
pub(super) struct Atoms {
    /// Each with its free binders, which are the first placeholders of their sorts.
    list: IndexMap<Term, Vec<(Binder, Sort)>, FxBuildHasher>,
    /// A term, with its atom and its binders in the atom's order.
    known: FxHashMap<Term, (usize, SmallVec<[Binder; 4]>)>,
    /// The binders that all cubes share, by sort and number.
    placeholders: IndexMap<(Sort, u32), Binder, FxBuildHasher>,
    elements: FxHashMap<Binder, Value>,
    pub numbers: Option<Numbers>,
}

/// A sort that stands for the numbers without a bound, so that a cube can have variables for them. No term has this
/// sort: the placeholder of one of its elements is a number.
#[derive(Clone, Copy)]
pub(super) struct Numbers {
    pub sort: Sort,
    /// The number that its first element stands for.
    pub least: i64,
}

impl Numbers {
    /// Adds the sort, if any type has been cut. It has negative numbers only if a variable has.
    pub fn new(terms: &mut Terms) -> Option<Numbers> {
        let greatest = numbers::reach(terms)?;
        let cut = terms.state_variables().map(|it| &terms.variable(it).domain).filter(|domain| is_cut(domain));
        let least = cut.filter_map(|domain| domain.numbers).map(|range| range.0).fold(0, i64::min);
        let fixed = Some((greatest - least + 1) as usize);
        Some(Numbers { sort: terms.add_sort(SortInfo { fixed, is_ordered: true, ..SortInfo::open("#number") }), least })
    }

    pub fn greatest(self, terms: &Terms) -> i64 {
        self.least + terms.sorts[self.sort.0 as usize].fixed.unwrap_or(1) as i64 - 1
    }

    fn domain(self, terms: &Terms) -> Domain {
        Domain { is_open_ended: true, ..Domain::range(self.least, self.greatest(terms)) }
    }

    /// The value that a term has where its binder stands for this one.
    pub fn meaning(numbers: Option<Numbers>, value: Value) -> Value {
        match (numbers, value) {
            (Some(it), Value::Element(sort, at)) if sort == it.sort => Value::Number(it.least + i64::from(at)),
            _ => value,
        }
    }
}

/// The number of the placeholder that a [`Literal::All`] binds.
const ANYONE: u32 = u32::MAX - 1;

/// Adds conditions that together say that the term has this truth value.
pub(super) fn add_conjuncts(terms: &mut Terms, term: Term, truth: bool, found: &mut Vec<Term>) {
    match terms.node(term).clone() {
        Node::Not(operand) => add_conjuncts(terms, operand, !truth, found),
        Node::And(operands) | Node::Or(operands)
            if matches!(terms.node(term), Node::And(_)) == truth && terms.size(term) < 1 << 10 =>
        {
            operands.into_iter().for_each(|operand| add_conjuncts(terms, operand, truth, found));
        }
        _ => found.extend(Some(terms.signed(term, truth)).filter(|it| *it != Term::TRUE && !found.contains(it))),
    }
}

/// The same, with a new binder for the witness of each `exists` over a sort among those conditions.
pub(super) fn add_witnessed(
    terms: &mut Terms,
    atoms: &Atoms,
    term: Term,
    truth: bool,
    binders: &mut Vec<Binder>,
    found: &mut Vec<Term>,
) {
    let mut conjuncts = Vec::new();
    add_conjuncts(terms, term, truth, &mut conjuncts);
    for conjunct in conjuncts {
        let (atom, truth) = if let Node::Not(it) = *terms.node(conjunct) { (it, false) } else { (conjunct, true) };
        match (terms.node(atom), truth) {
            (&Node::Exists(binder, body), true) | (&Node::Forall(binder, body), false)
                if atoms.sort_of(terms, binder).is_some() && binders.len() < tuning::MOST_VARIABLES =>
            {
                let witness = terms.binder_like(binder);
                let map = [(binder, terms.bound(witness))];
                let body = terms.substitute(body, &map);
                binders.push(witness);
                add_witnessed(terms, atoms, body, truth, binders, found);
            }
            _ => found.push(conjunct),
        }
    }
}

impl Atoms {
    pub fn len(&self) -> usize {
        self.list.len()
    }

    pub fn get(&self, atom: usize) -> (Term, &[(Binder, Sort)]) {
        let (term, binders) = self.list.get_index(atom).expect("a literal has an atom");
        (*term, binders)
    }

    /// The binder that stands for the element at this place of a sort.
    pub fn placeholder(&mut self, terms: &mut Terms, sort: Sort, at: u32) -> Binder {
        *self.placeholders.entry((sort, at)).or_insert_with(|| {
            let names = if sort == Sort::PROCESS { ["i", "j", "k", "l"] } else { ["u", "v", "w", "z"] };
            let numbers = self.numbers.filter(|numbers| numbers.sort == sort);
            let (names, domain) =
                numbers.map_or((names, Domain::sort(sort)), |it| (["m", "n", "r", "s"], it.domain(terms)));
            let binder = terms.binder(if at >= ANYONE { "p" } else { names[at as usize % 4] }, domain);
            self.elements.extend((at < ANYONE).then_some((binder, Value::Element(sort, at))));
            binder
        })
    }

    /// The sort whose elements are among the values of a domain, if there is one.
    pub fn sort_in(&self, domain: &Domain) -> Option<Sort> {
        domain.sorts.first().copied().or(self.numbers.filter(|_| is_cut(domain)).map(|numbers| numbers.sort))
    }

    /// The sort whose elements are all the values of a binder, if there is one.
    pub fn sort_of(&self, terms: &Terms, binder: Binder) -> Option<Sort> {
        let domain = terms.binder_domain(binder);
        domain.as_sort().or(self.numbers.filter(|numbers| *domain == numbers.domain(terms)).map(|it| it.sort))
    }

    /// A value of this domain as an element, if it is a number that one stands for.
    pub fn as_element(&self, terms: &Terms, domain: &Domain, value: Value) -> Value {
        match (self.numbers, value) {
            (Some(it), Value::Number(number)) if is_cut(domain) && it.domain(terms).contains(value) => {
                Value::Element(it.sort, (number - it.least) as u32)
            }
            _ => value,
        }
    }

    pub fn anyone(&mut self, terms: &mut Terms, sort: Sort) -> Binder {
        self.placeholder(terms, sort, ANYONE)
    }

    pub fn anyone_else(&mut self, terms: &mut Terms, sort: Sort) -> Binder {
        self.placeholder(terms, sort, ANYONE + 1)
    }

    /// One of many further binders of a sort, none of which stands for an element of an instance.
    pub fn spare(&mut self, terms: &mut Terms, sort: Sort, at: usize) -> Binder {
        self.placeholder(terms, sort, ANYONE - 1 - at as u32)
    }

    /// The element for which a placeholder stands.
    pub fn element(&self, binder: Binder) -> Option<Value> {
        self.elements.get(&binder).copied()
    }

    /// A placeholder for each of the sorts, no two the same.
    pub fn binders(&mut self, terms: &mut Terms, sorts: &[Sort]) -> Vec<Binder> {
        let number = |at: usize| sorts[..at].iter().filter(|&&earlier| earlier == sorts[at]).count() as u32;
        (0..sorts.len()).map(|at| self.placeholder(terms, sorts[at], number(at))).collect()
    }

    /// A condition whose free binders range over sorts, given the variable for each of those.
    pub fn plain(&mut self, terms: &mut Terms, condition: Term, variable: impl Fn(Binder) -> Variable) -> Plain {
        let (term, is_negated) =
            if let Node::Not(it) = *terms.node(condition) { (it, true) } else { (condition, false) };
        if !self.known.contains_key(&term) {
            let mut order = SmallVec::new();
            in_reading_order(terms, term, terms.free(term), &mut order);
            let sorts: Vec<Sort> = order.iter().filter_map(|&it| self.sort_in(terms.binder_domain(it))).collect();
            let own = self.binders(terms, &sorts);
            let map: Vec<(Binder, Term)> = order.iter().zip(&own).map(|(&old, &new)| (old, terms.bound(new))).collect();
            let atom = terms.substitute(term, &map);
            self.known.insert(term, (self.list.insert_full(atom, own.into_iter().zip(sorts).collect()).0, order));
        }
        let (atom, order) = &self.known[&term];
        Plain { atom: *atom, is_negated, arguments: order.iter().map(|&binder| variable(binder)).collect() }
    }

    /// A literal as a condition on these binders, one for each variable. `bound` stands for [`BOUND`].
    pub fn plain_term(&self, terms: &mut Terms, plain: &Plain, binders: &[Binder], bound: Option<Binder>) -> Term {
        let (term, own) = self.get(plain.atom);
        let given = plain.arguments.iter().filter_map(|&at| binders.get(at as usize).copied().or(bound));
        let map: Vec<(Binder, Term)> = own.iter().zip(given).map(|(&(old, _), new)| (old, terms.bound(new))).collect();
        let term = terms.substitute(term, &map);
        terms.signed(term, !plain.is_negated)
    }

    pub fn term(&mut self, terms: &mut Terms, literal: &Literal, binders: &[Binder]) -> Term {
        match literal {
            Literal::Plain(plain) => self.plain_term(terms, plain, binders, None),
            Literal::All(sort, clause) => {
                let bound = self.anyone(terms, *sort);
                let ways: Vec<Term> =
                    clause.iter().map(|it| self.plain_term(terms, it, binders, Some(bound))).collect();
                let body = terms.or(ways);
                terms.forall(&[bound], body)
            }
        }
    }

    /// The cubes whose union is the set of states in which a closed condition fails.
    pub fn cubes_against(&mut self, terms: &mut Terms, condition: Term) -> Vec<Cube> {
        let (mut cubes, mut open) = (Vec::new(), vec![(Vec::<Binder>::new(), condition)]);
        while let Some((mut binders, condition)) = open.pop() {
            match terms.node(condition).clone() {
                Node::And(operands) => open.extend(operands.into_iter().rev().map(|it| (binders.clone(), it))),
                Node::Forall(binder, body)
                    if self.sort_of(terms, binder).is_some()
                        && !binders.contains(&binder)
                        && binders.len() < tuning::MOST_VARIABLES =>
                {
                    binders.push(binder);
                    open.push((binders, body));
                }
                _ if condition == Term::TRUE => {}
                _ => {
                    let mut conjuncts = Vec::new();
                    add_witnessed(terms, self, condition, false, &mut binders, &mut conjuncts);
                    let variable = |binder| binders.iter().position(|&it| it == binder).unwrap_or(0) as Variable;
                    let sorts: Vec<Sort> = binders.iter().filter_map(|&it| self.sort_of(terms, it)).collect();
                    let literals = conjuncts.into_iter().map(|it| Literal::Plain(self.plain(terms, it, variable)));
                    cubes.push(Cube::new(&sorts, literals.collect()));
                }
            }
        }
        cubes
    }

    /// The condition that the state is outside the cube.
    pub fn lemma(&mut self, terms: &mut Terms, cube: &Cube) -> Term {
        let mut binders = self.binders(terms, &cube.sorts);
        let literals: Vec<Term> = cube.literals.iter().map(|it| self.term(terms, it, &binders)).collect();
        let mut premises: Vec<Term> = literals.into_iter().flat_map(|literal| terms.conjuncts(literal)).collect();
        // A variable that only names the value of a pointer gives way to that pointer.
        while let Some((binder, value)) = premises.iter().find_map(|&premise| named_value(terms, premise)) {
            premises.iter_mut().for_each(|premise| *premise = terms.substitute(*premise, &[(binder, value)]));
            binders.retain(|&other| other != binder);
        }
        // A negative literal comes last, where it reads as the conclusion.
        premises.sort_by_key(|&literal| matches!(terms.node(literal), Node::Not(_) | Node::Forall(..)));
        let ways: Vec<Term> = premises.into_iter().map(|literal| terms.not(literal)).collect();
        let body = terms.or(ways);
        terms.forall(&binders, body)
    }
}

/// For `pointer = x`, where the pointer always has an element: the two.
fn named_value(terms: &Terms, literal: Term) -> Option<(Binder, Term)> {
    let &Node::Equal(left, right) = terms.node(literal) else { return None };
    [(left, right), (right, left)].into_iter().find_map(|(value, name)| {
        let &Node::Bound(binder) = terms.node(name) else { return None };
        (terms.domain(value) == terms.domain(name) && !terms.free(value).contains(&binder)).then_some((binder, value))
    })
}

/// Lists the free binders of a term as a reader meets them.
fn in_reading_order(terms: &Terms, term: Term, free: &[Binder], found: &mut SmallVec<[Binder; 4]>) {
    match terms.node(term) {
        _ if terms.free(term).iter().all(|it| found.contains(it) || !free.contains(it)) => {}
        &Node::Bound(binder) => found.push(binder),
        node => node.operands().into_iter().for_each(|operand| in_reading_order(terms, operand, free, found)),
    }
}
