//! Terms as clauses over named elements, with quantifiers instantiated on some of the names.
//!
//! Take any state of any size in which the required terms hold. Then the names can be given elements
//! so that every clause is true: a witness's name gets a witness, a read's name gets its value. So
//! if the clauses have no model, there is no such state, whichever instances were made.

mod instances;

use hyperreg_solvers::{Builder, Lit};
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use super::elements::Elements;
use crate::budget::{Budget, Stop};
use crate::model::rules::{Binder, Domain, Instance, Node, Side, Sort, Term, Terms, Value, Var};

/// The most constants of one domain, and the most names. Past them, nothing is proved.
const MOST_VALUES: usize = 1 << 12;
const MOST_NAMES: usize = 160;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
enum Atom {
    /// An element of a sort of fixed size is a constant too.
    Constant(Value),
    Name(usize),
}

/// A value: exactly one of the literals holds.
type Symbolic = SmallVec<[(Atom, Lit); 2]>;
/// Each binder with a place in [`Ground::values`]. The innermost is the last.
type Scope = SmallVec<[(Binder, u32); 6]>;
type Atoms = SmallVec<[Atom; 2]>;
/// Some atoms, and the literals under which some terms have them for values.
type Tuple = (Atoms, SmallVec<[Lit; 3]>);
type Key = (Term, SmallVec<[u32; 4]>);

/// Why a term was not encoded.
pub(super) enum Halt {
    Stopped(Stop),
    TooLarge,
}

impl From<Stop> for Halt {
    fn from(stop: Stop) -> Halt {
        Halt::Stopped(stop)
    }
}

/// Where `when` holds, the body has this truth value for all values of the binder, or for some.
#[derive(Clone)]
struct Quantified {
    when: Lit,
    binder: Binder,
    body: Term,
    truth: bool,
    scope: Scope,
    generation: u32,
}

pub(super) struct Ground<'a> {
    terms: &'a Terms,
    /// Gives meaning to operations on constants.
    instance: Instance,
    budget: &'a Budget,
    pub names: Elements,
    values: Vec<Symbolic>,
    atoms: FxHashMap<Atom, u32>,
    /// The constants that stand for parameters, by domain. Obligations share them.
    parameters: FxHashMap<Domain, Vec<u32>>,
    scope: Scope,
    /// That of the witnesses of the formula at hand.
    generation: u32,
    reads: FxHashMap<Var, Vec<(Atoms, Symbolic)>>,
    /// By term: whether a quantifier is in it.
    is_quantified: &'a [bool],
    literals: FxHashMap<(Key, bool), Lit>,
    tests: FxHashMap<(Key, Value), Lit>,
    symbolics: FxHashMap<Key, Symbolic>,
    /// The names on which universal formulas are instantiated.
    chosen: Vec<usize>,
    /// Each with the number of chosen names that it has seen.
    universals: Vec<(Quantified, usize)>,
    /// Those that have no witness yet.
    existentials: Vec<Quantified>,
}

impl<'a> Ground<'a> {
    pub fn new(terms: &'a Terms, names: Elements, is_quantified: &'a [bool], budget: &'a Budget) -> Ground<'a> {
        let instance = Instance::new(terms, terms.sorts.iter().map(|sort| sort.fixed.unwrap_or(0)).collect());
        let (values, atoms, parameters, scope, reads, literals, tests, symbolics, chosen, universals, existentials) =
            Default::default();
        Ground {
            terms,
            instance,
            budget,
            names,
            values,
            atoms,
            parameters,
            scope,
            generation: 0,
            reads,
            is_quantified,
            literals,
            tests,
            symbolics,
            chosen,
            universals,
            existentials,
        }
    }

    fn open_sorts<'d>(&self, domain: &'d Domain) -> impl Iterator<Item = Sort> + use<'a, 'd> {
        let terms = self.terms;
        domain.sorts.iter().copied().filter(move |sort| terms.sorts[sort.0 as usize].fixed.is_none())
    }

    fn constants(&self, domain: &Domain) -> Result<Vec<Value>, Halt> {
        let is_small = domain.count(&self.instance.sizes) <= MOST_VALUES && self.names.list.len() <= MOST_NAMES;
        if is_small { Ok(domain.values(&self.instance.sizes).collect()) } else { Err(Halt::TooLarge) }
    }

    /// Any value of the domain, with new names.
    fn fresh(&mut self, domain: &Domain, generation: u32) -> Result<Symbolic, Halt> {
        let (constants, sorts) = (self.constants(domain)?, self.open_sorts(domain).collect::<Vec<_>>());
        let bits = self.names.builder.one_hot(constants.len() + sorts.len());
        let mut value: Symbolic = constants.into_iter().map(Atom::Constant).zip(bits.iter().copied()).collect();
        for (sort, &bit) in sorts.into_iter().zip(&bits[value.len()..]) {
            value.push((Atom::Name(self.names.add(sort, generation, bit)), bit));
        }
        Ok(value)
    }

    fn keep(&mut self, value: Symbolic) -> u32 {
        let next = self.values.len() as u32;
        let place = if let [(atom, _)] = value[..] { *self.atoms.entry(atom).or_insert(next) } else { next };
        self.values.extend((place == next).then_some(value));
        place
    }

    fn with<T>(&mut self, binder: Binder, value: Symbolic, work: impl FnOnce(&mut Self) -> T) -> T {
        let place = self.keep(value);
        self.scope.push((binder, place));
        let result = work(self);
        self.scope.pop();
        result
    }

    /// Gives each binder any value, and forgets the earlier ones.
    pub fn bind_parameters(&mut self, binders: &[Binder]) -> Result<(), Halt> {
        self.scope.clear();
        for (at, &binder) in binders.iter().enumerate() {
            let domain = self.terms.binder_domain(binder);
            let place = binders[..at].iter().filter(|&&earlier| self.terms.binder_domain(earlier) == domain).count();
            if self.parameters.get(domain).is_none_or(|known| known.len() <= place) {
                let (before, value) = (self.names.list.len(), self.fresh(domain, 0)?);
                self.chosen.extend(before..self.names.list.len());
                let kept = self.keep(value);
                self.parameters.entry(domain.clone()).or_default().push(kept);
            }
            self.scope.push((binder, self.parameters[domain][place]));
        }
        Ok(())
    }

    fn key(&self, term: Term) -> Result<Key, Halt> {
        let place =
            |binder: &Binder| self.scope.iter().rev().find(|(bound, _)| bound == binder).map(|(_, place)| *place);
        Ok((term, self.terms.free(term).iter().map(place).collect::<Option<_>>().ok_or(Halt::TooLarge)?))
    }

    /// Literals that imply that the term has this truth value: all of them together, or each alone.
    pub fn spread(&mut self, term: Term, truth: bool, is_all: bool, into: &mut Vec<Lit>) -> Result<(), Halt> {
        match self.terms.node(term) {
            Node::Not(operand) => self.spread(*operand, !truth, is_all, into),
            node @ (Node::And(operands) | Node::Or(operands))
                if (matches!(node, Node::And(_)) == truth) == is_all && self.terms.size(term) < 1 << 10 =>
            {
                operands.iter().try_for_each(|&operand| self.spread(operand, truth, is_all, into))
            }
            _ => self.literal(term, truth).map(|lit| into.push(lit)),
        }
    }

    /// Where `when` holds, the term must have this truth value.
    pub fn require(&mut self, when: Lit, term: Term, truth: bool) -> Result<(), Halt> {
        match self.terms.node(term) {
            Node::Not(operand) => self.require(when, *operand, !truth),
            &Node::Forall(binder, body) if truth => self.for_all(when, binder, body, truth),
            &Node::Exists(binder, body) if !truth => self.for_all(when, binder, body, truth),
            _ => {
                let mut clause = vec![!when];
                self.spread(term, truth, false, &mut clause)?;
                self.names.builder.clause(clause);
                Ok(())
            }
        }
    }

    fn quantified(&self, when: Lit, binder: Binder, body: Term, truth: bool) -> Result<Quantified, Halt> {
        let (scope, generation) = (self.scope.clone(), self.generation);
        if self.terms.is_set(binder) {
            Err(Halt::TooLarge)
        } else {
            Ok(Quantified { when, binder, body, truth, scope, generation })
        }
    }

    fn for_all(&mut self, when: Lit, binder: Binder, body: Term, truth: bool) -> Result<(), Halt> {
        self.universals.push((self.quantified(when, binder, body, truth)?, 0));
        for value in self.constants(self.terms.binder_domain(binder))? {
            self.with(binder, constant(value), |this| this.require(when, body, truth))?;
        }
        Ok(())
    }

    /// A literal that implies that the term has this truth value. Without quantifiers it is equivalent.
    fn literal(&mut self, term: Term, truth: bool) -> Result<Lit, Halt> {
        let node = self.terms.node(term);
        match node {
            Node::Constant(value) => return Ok(Builder::constant(value.is_true() == truth)),
            Node::Not(operand) => return self.literal(*operand, !truth),
            _ if !truth && !self.is_quantified[term.0 as usize] => return self.literal(term, true).map(|lit| !lit),
            _ => {}
        }
        let key = (self.key(term)?, truth);
        if let Some(&lit) = self.literals.get(&key) {
            return Ok(lit);
        }
        self.budget.spend(8)?;
        let lit = match *node {
            Node::And(ref operands) | Node::Or(ref operands) => {
                let lits: SmallVec<[Lit; 8]> =
                    operands.iter().map(|&it| self.literal(it, truth)).collect::<Result<_, _>>()?;
                if matches!(node, Node::And(_)) == truth { self.names.and(lits) } else { self.names.or(lits) }
            }
            Node::Forall(binder, body) | Node::Exists(binder, body) => {
                let when = self.names.builder.fresh();
                if matches!(node, Node::Forall(..)) == truth {
                    self.for_all(when, binder, body, truth)?;
                } else if self.open_sorts(self.terms.binder_domain(binder)).next().is_some() {
                    self.existentials.push(self.quantified(when, binder, body, truth)?);
                } else {
                    self.witness(self.quantified(when, binder, body, truth)?)?;
                }
                when
            }
            _ => {
                let holds = self.atom(term)?;
                if truth { holds } else { !holds }
            }
        };
        self.literals.insert(key, lit);
        Ok(lit)
    }

    /// A literal for both truth values of a term. In a real state one of the two implying literals
    /// can be taken to hold.
    fn exact(&mut self, term: Term) -> Result<Lit, Halt> {
        let holds = self.literal(term, true)?;
        if self.is_quantified[term.0 as usize] {
            let fails = self.literal(term, false)?;
            self.names.builder.clause([holds, fails]);
            self.names.builder.clause([!holds, !fails]);
        }
        Ok(holds)
    }

    fn ite(&mut self, test: Lit, then: Lit, otherwise: Lit) -> Lit {
        let ways = [self.names.and([test, then]), self.names.and([!test, otherwise])];
        if then == otherwise { then } else { self.names.or(ways) }
    }

    /// That a term has a constant value. It spares the other values of a conditional.
    fn has_value(&mut self, term: Term, value: Value) -> Result<Lit, Halt> {
        let &Node::If(test, then, otherwise) = self.terms.node(term) else {
            let cases = self.value(term)?;
            return Ok(cases
                .iter()
                .find(|(atom, _)| *atom == Atom::Constant(value))
                .map_or(Builder::FALSE, |(_, lit)| *lit));
        };
        let key = (self.key(term)?, value);
        if !self.tests.contains_key(&key) {
            let parts = (self.exact(test)?, self.has_value(then, value)?, self.has_value(otherwise, value)?);
            let lit = self.ite(parts.0, parts.1, parts.2);
            self.tests.insert(key.clone(), lit);
        }
        Ok(self.tests[&key])
    }

    fn same(&self, left: Atom, right: Atom) -> Lit {
        if let (Atom::Name(left), Atom::Name(right)) = (left, right) {
            self.names.equal(left, right)
        } else {
            Builder::constant(left == right)
        }
    }

    /// The tuples of atoms that the terms can be, each with its condition.
    fn tuples(&mut self, operands: &[Term]) -> Result<Vec<Tuple>, Halt> {
        let mut tuples = vec![(SmallVec::new(), SmallVec::new())];
        for &operand in operands {
            let cases = self.value(operand)?;
            self.budget.spend((tuples.len() * cases.len()) as u64)?;
            if tuples.len() * cases.len() > MOST_VALUES << 6 {
                return Err(Halt::TooLarge);
            }
            let longer = |(atoms, lits): &Tuple, &(atom, lit): &(Atom, Lit)| {
                (atoms.iter().copied().chain([atom]).collect(), lits.iter().copied().chain([lit]).collect())
            };
            tuples = tuples.iter().flat_map(|tuple| cases.iter().map(move |case| longer(tuple, case))).collect();
        }
        Ok(tuples)
    }

    fn contains(&self, domain: &Domain, atom: Atom) -> bool {
        match atom {
            Atom::Constant(value) => domain.contains(value),
            Atom::Name(name) => domain.sorts.contains(&self.names.list[name].sort),
        }
    }

    /// A Boolean term that is no connective and no quantifier.
    fn atom(&mut self, term: Term) -> Result<Lit, Halt> {
        let node = self.terms.node(term);
        match *node {
            Node::Equal(left, right) if let Some(value) = self.terms.value(right) => self.has_value(left, value),
            Node::Equal(left, right) if let Some(holds) = self.link(left, right)?.or(self.link(right, left)?) => {
                Ok(holds)
            }
            Node::If(test, then, otherwise) => {
                let parts = (self.exact(test)?, self.exact(then)?, self.exact(otherwise)?);
                Ok(self.ite(parts.0, parts.1, parts.2))
            }
            Node::Equal(..) | Node::Less(..) | Node::In(..) => {
                let mut ways = Vec::new();
                for (atoms, lits) in self.tuples(&node.operands())? {
                    let holds = match (node, &atoms[..]) {
                        (Node::Equal(..), &[left, right]) => self.same(left, right),
                        (Node::In(_, domain), &[atom]) => Builder::constant(self.contains(domain, atom)),
                        (_, &[Atom::Name(left), Atom::Name(right)]) => self.names.less(left, right),
                        (_, &[Atom::Constant(left), Atom::Constant(right)]) => {
                            Builder::constant(self.instance.apply(node, &[left, right]).is_true())
                        }
                        _ => Builder::FALSE,
                    };
                    ways.extend((holds != Builder::FALSE).then(|| self.names.and(lits.into_iter().chain([holds]))));
                }
                Ok(self.names.or(ways))
            }
            _ => {
                let cases = self.compute(term)?;
                Ok(cases
                    .iter()
                    .find(|(atom, _)| *atom == Atom::Constant(Value::Bool(true)))
                    .map_or(Builder::FALSE, |case| case.1))
            }
        }
    }

    /// That the neighbour of one bound element is another. `None` if the terms have another form.
    fn link(&mut self, neighbour: Term, other: Term) -> Result<Option<Lit>, Halt> {
        let &Node::Neighbour { side, wraps, of } = self.terms.node(neighbour) else { return Ok(None) };
        if [of, other].into_iter().any(|term| !matches!(self.terms.node(term), Node::Bound(_))) {
            return Ok(None);
        }
        let (&[(Atom::Name(of), _)], &[(Atom::Name(other), _)]) = (&self.value(of)?[..], &self.value(other)?[..])
        else {
            return Ok(None);
        };
        let (lower, upper) = if side == Side::Right { (of, other) } else { (other, of) };
        let touch = self.names.adjacent(lower, upper);
        if !wraps {
            return Ok(Some(touch));
        }
        let sort = self.names.list[of].sort;
        let (first, last) = (self.names.end(Side::Left, sort), self.names.end(Side::Right, sort));
        let closes = self.names.and([self.names.equal(lower, last), self.names.equal(upper, first)]);
        Ok(Some(self.names.or([touch, closes])))
    }

    fn value(&mut self, term: Term) -> Result<Symbolic, Halt> {
        if let Some(value) = self.terms.value(term) {
            return Ok(constant(value));
        }
        if self.terms.is_boolean(term) {
            let holds = self.exact(term)?;
            return Ok(smallvec![
                (Atom::Constant(Value::Bool(false)), !holds),
                (Atom::Constant(Value::Bool(true)), holds)
            ]);
        }
        let key = self.key(term)?;
        if let Some(value) = self.symbolics.get(&key) {
            return Ok(value.clone());
        }
        self.budget.spend(8)?;
        let value = self.compute(term)?;
        self.symbolics.insert(key, value.clone());
        Ok(value)
    }

    /// The value that is each of the ways where its condition holds.
    fn merge(&mut self, ways: Vec<(Lit, Symbolic)>) -> Symbolic {
        let mut cases = Vec::new();
        for (condition, value) in ways {
            cases.extend(value.into_iter().map(|(atom, lit)| (atom, self.names.and([condition, lit]))));
        }
        cases.retain(|(_, lit)| *lit != Builder::FALSE);
        cases.sort_by_key(|(atom, _)| *atom);
        cases
            .chunk_by(|left, right| left.0 == right.0)
            .map(|same| (same[0].0, self.names.or(same.iter().map(|case| case.1))))
            .collect()
    }

    fn compute(&mut self, term: Term) -> Result<Symbolic, Halt> {
        let (node, mut ways) = (self.terms.node(term), Vec::new());
        match *node {
            Node::Bound(_) => return Ok(self.values[self.key(term)?.1[0] as usize].clone()),
            Node::If(test, then, otherwise) => {
                let holds = self.exact(test)?;
                ways = vec![(holds, self.value(then)?), (!holds, self.value(otherwise)?)];
            }
            Node::End(side, sort) if self.terms.sorts[sort.0 as usize].fixed.is_none() => {
                return Ok(named(self.names.end(side, sort)));
            }
            Node::Count(binder, body) if !super::thresholds::is_open_count(self.terms, term) => {
                let mut count = constant(Value::Number(0));
                for value in self.constants(self.terms.binder_domain(binder))? {
                    self.budget.spend(count.len() as u64)?;
                    let holds = self.with(binder, constant(value), |this| this.exact(body))?;
                    let raise = |&(atom, lit): &(Atom, Lit)| match atom {
                        Atom::Constant(Value::Number(number)) => (Atom::Constant(Value::Number(number + 1)), lit),
                        other => (other, lit),
                    };
                    count = self.merge(vec![(holds, count.iter().map(raise).collect()), (!holds, count)]);
                }
                return Ok(count);
            }
            Node::Read { .. } | Node::Neighbour { .. } | Node::Arithmetic(..) | Node::End(..) => {
                for (atoms, lits) in self.tuples(&node.operands())? {
                    let constants: Option<SmallVec<[Value; 2]>> = atoms
                        .iter()
                        .map(|atom| if let Atom::Constant(value) = atom { Some(*value) } else { None })
                        .collect();
                    let value = match (node, &atoms[..]) {
                        (Node::Read { variable, trace: 0, .. }, _) => self.read(*variable, atoms)?,
                        (Node::Read { .. }, _) => return Err(Halt::TooLarge),
                        (&Node::Neighbour { side, wraps, .. }, &[Atom::Name(of)]) => self.neighbour(side, wraps, of)?,
                        _ => constant(constants.map_or(Value::MISSING, |values| self.instance.apply(node, &values))),
                    };
                    ways.push((self.names.and(lits), value));
                }
            }
            _ => return Err(Halt::TooLarge),
        }
        Ok(self.merge(ways))
    }

    fn neighbour(&mut self, side: Side, wraps: bool, of: usize) -> Result<Symbolic, Halt> {
        if self.names.list.len() > MOST_NAMES {
            return Err(Halt::TooLarge);
        }
        let (neighbour, exists) = self.names.neighbour(side, of);
        let opposite = if side == Side::Left { Side::Right } else { Side::Left };
        let beyond = if wraps {
            Atom::Name(self.names.end(opposite, self.names.list[of].sort))
        } else {
            Atom::Constant(Value::MISSING)
        };
        Ok(smallvec![(Atom::Name(neighbour), exists), (beyond, !exists)])
    }

    /// A variable is a function: it has equal values at equal arguments.
    fn read(&mut self, variable: Var, arguments: Atoms) -> Result<Symbolic, Halt> {
        let declared = self.terms.variable(variable);
        if !arguments
            .iter()
            .zip(&declared.indices)
            .all(|(&atom, &index)| self.contains(self.terms.binder_domain(index), atom))
        {
            return Ok(constant(if declared.domain.is_boolean() { Value::Bool(false) } else { Value::MISSING }));
        }
        if let Some((_, value)) =
            self.reads.get(&variable).and_then(|known| known.iter().find(|(other, _)| *other == arguments))
        {
            return Ok(value.clone());
        }
        let depth = |atom: &Atom| if let Atom::Name(name) = atom { self.names.list[*name].generation + 1 } else { 0 };
        let value = self.fresh(&declared.domain, 1 + arguments.iter().map(depth).max().unwrap_or(0))?;
        let mut known = self.reads.remove(&variable).unwrap_or_default();
        self.budget.spend((known.len() * value.len()) as u64)?;
        for (others, theirs) in &known {
            let differ: SmallVec<[Lit; 2]> =
                arguments.iter().zip(others).map(|(&own, &other)| !self.same(own, other)).collect();
            for (&(own, here), &(other, there)) in value.iter().zip(theirs).filter(|_| !differ.contains(&Builder::TRUE))
            {
                self.names.builder.clause(differ.iter().copied().chain([!here, there]));
                self.names.builder.clause(
                    differ.iter().copied().chain([!here, self.same(own, other)]).collect::<SmallVec<[Lit; 4]>>(),
                );
            }
        }
        known.push((arguments, value.clone()));
        self.reads.insert(variable, known);
        Ok(value)
    }
}

fn constant(value: Value) -> Symbolic {
    smallvec![(Atom::Constant(value), Builder::TRUE)]
}

fn named(name: usize) -> Symbolic {
    smallvec![(Atom::Name(name), Builder::TRUE)]
}
