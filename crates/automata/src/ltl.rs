//! LTL over guards, in negation normal form, with equal subformulas shared.

use hyperreg_model::logic::{Binary, Formula};
use rustc_hash::FxHashMap;

use crate::{Bdd, Bdds, Numbering, tuning};

/// A formula of one [`Ltl`] table. Its operands have smaller numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct LtlId(usize);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Node {
    Bdd(Bdd),
    And(Vec<LtlId>),
    Or(Vec<LtlId>),
    Next(LtlId),
    Until(LtlId, LtlId),
    Release(LtlId, LtlId),
    /// The operand one step ago. At the first step this has the value of the flag.
    Previously(LtlId, bool),
    Since(LtlId, LtlId),
    /// The dual of `Since`.
    Triggered(LtlId, LtlId),
}

impl Node {
    pub fn operands(&self) -> Vec<LtlId> {
        match self {
            Node::Bdd(_) => Vec::new(),
            Node::And(operands) | Node::Or(operands) => operands.clone(),
            Node::Next(operand) | Node::Previously(operand, _) => vec![*operand],
            Node::Until(left, right)
            | Node::Release(left, right)
            | Node::Since(left, right)
            | Node::Triggered(left, right) => vec![*left, *right],
        }
    }
}

#[derive(Clone)]
pub struct Ltl {
    nodes: Numbering<Node>,
    negations: FxHashMap<LtlId, LtlId>,
}

impl Default for Ltl {
    fn default() -> Ltl {
        Ltl::new()
    }
}

impl Ltl {
    pub const TRUE: LtlId = LtlId(0);
    pub const FALSE: LtlId = LtlId(1);

    pub fn new() -> Ltl {
        let mut ltl = Ltl { nodes: Numbering::default(), negations: FxHashMap::default() };
        ltl.guard(Bdd::TRUE);
        ltl.guard(Bdd::FALSE);
        ltl
    }

    pub fn node(&self, id: LtlId) -> &Node {
        &self.nodes[id.0]
    }

    fn add(&mut self, node: Node) -> LtlId {
        LtlId(self.nodes.number(node))
    }

    pub fn guard(&mut self, guard: Bdd) -> LtlId {
        self.add(Node::Bdd(guard))
    }

    /// The formula and all its subformulas, operands first.
    pub(crate) fn subformulas(&self, root: LtlId) -> Vec<LtlId> {
        let (mut found, mut pending) = (std::collections::BTreeSet::new(), vec![root]);
        while let Some(id) = pending.pop() {
            if found.insert(id) {
                pending.extend(self.node(id).operands());
            }
        }
        found.into_iter().collect()
    }

    /// The guards that the formula is made of.
    pub fn guards(&self, root: LtlId) -> impl Iterator<Item = Bdd> {
        self.subformulas(root)
            .into_iter()
            .filter_map(|id| if let Node::Bdd(guard) = self.node(id) { Some(*guard) } else { None })
    }

    /// The conjunction if `conjunction`, else the disjunction.
    pub fn junction(&mut self, g: &Bdds, conjunction: bool, operands: Vec<LtlId>) -> LtlId {
        let (mut flat, mut guards, mut pending) = (Vec::new(), Vec::new(), operands);
        while let Some(id) = pending.pop() {
            match (self.node(id), conjunction) {
                (Node::And(inner), true) | (Node::Or(inner), false) => pending.extend(inner),
                (Node::Bdd(guard), _) => guards.push(guard.signed(conjunction)),
                _ => flat.push(id),
            }
        }
        let (mut joined, mut full, mut built) = (Bdd::TRUE, Vec::new(), g.node_count());
        for guard in guards {
            match g.within(8 * tuning::JOINED_ATOM_NODES as u64, || Ok(g.and(joined, guard))) {
                Ok(Some(both)) => joined = both,
                _ => full.push(std::mem::replace(&mut joined, guard)),
            }
            // A guard cannot have grown by more nodes than were built.
            if g.node_count() - built > tuning::JOINED_ATOM_NODES {
                built = g.node_count();
                if g.size(joined) > tuning::JOINED_ATOM_NODES {
                    full.push(std::mem::replace(&mut joined, Bdd::TRUE));
                }
            }
        }
        if joined.is_false() {
            return self.guard(joined.signed(conjunction));
        }
        full.extend((joined != Bdd::TRUE).then_some(joined));
        flat.extend(full.into_iter().map(|guard| self.guard(guard.signed(conjunction))));
        flat.sort_unstable();
        flat.dedup();
        match flat[..] {
            [] => self.guard(Bdd::constant(conjunction)),
            [only] => only,
            _ => self.add(if conjunction { Node::And(flat) } else { Node::Or(flat) }),
        }
    }

    fn next(&mut self, operand: LtlId) -> LtlId {
        if operand <= Ltl::FALSE { operand } else { self.add(Node::Next(operand)) }
    }

    fn until(&mut self, left: LtlId, right: LtlId) -> LtlId {
        let repeats = matches!(self.node(right), Node::Until(inner, _) if *inner == left);
        if right <= Ltl::FALSE || left == Ltl::FALSE || left == right || repeats {
            return right;
        }
        self.add(Node::Until(left, right))
    }

    fn release(&mut self, left: LtlId, right: LtlId) -> LtlId {
        let repeats = matches!(self.node(right), Node::Release(inner, _) if *inner == left);
        if right <= Ltl::FALSE || left == Ltl::TRUE || left == right || repeats {
            return right;
        }
        self.add(Node::Release(left, right))
    }

    /// The same formula over other guards.
    pub fn map_guards(&mut self, g: &Bdds, root: LtlId, map: impl Fn(Bdd) -> Bdd) -> LtlId {
        let mut mapped = FxHashMap::default();
        for id in self.subformulas(root) {
            let image = match self.node(id).clone() {
                Node::Bdd(guard) => self.guard(map(guard)),
                Node::And(operands) => self.junction(g, true, operands.iter().map(|id| mapped[id]).collect()),
                Node::Or(operands) => self.junction(g, false, operands.iter().map(|id| mapped[id]).collect()),
                Node::Next(operand) => self.next(mapped[&operand]),
                Node::Until(left, right) => self.until(mapped[&left], mapped[&right]),
                Node::Release(left, right) => self.release(mapped[&left], mapped[&right]),
                Node::Previously(operand, at_first) => self.add(Node::Previously(mapped[&operand], at_first)),
                Node::Since(left, right) => self.add(Node::Since(mapped[&left], mapped[&right])),
                Node::Triggered(left, right) => self.add(Node::Triggered(mapped[&left], mapped[&right])),
            };
            mapped.insert(id, image);
        }
        mapped[&root]
    }

    pub fn not(&mut self, id: LtlId) -> LtlId {
        if let Some(&negation) = self.negations.get(&id) {
            return negation;
        }
        let node = self.node(id).clone();
        let mut negated: Vec<LtlId> = node.operands().into_iter().map(|operand| self.not(operand)).collect();
        let dual = match node {
            Node::Bdd(guard) => Node::Bdd(!guard),
            Node::And(_) | Node::Or(_) => {
                negated.sort_unstable();
                if matches!(node, Node::And(_)) { Node::Or(negated) } else { Node::And(negated) }
            }
            Node::Next(_) => Node::Next(negated[0]),
            Node::Until(..) => Node::Release(negated[0], negated[1]),
            Node::Release(..) => Node::Until(negated[0], negated[1]),
            Node::Previously(_, at_first) => Node::Previously(negated[0], !at_first),
            Node::Since(..) => Node::Triggered(negated[0], negated[1]),
            Node::Triggered(..) => Node::Since(negated[0], negated[1]),
        };
        let negation = self.add(dual);
        self.negations.insert(id, negation);
        negation
    }

    /// Translates a formula. `leaf` must translate atoms and quantifiers; it is asked first about
    /// every subformula.
    pub fn translate<A, E>(
        &mut self,
        g: &Bdds,
        formula: &Formula<A>,
        leaf: &mut impl FnMut(&mut Ltl, &Formula<A>) -> Result<Option<LtlId>, E>,
    ) -> Result<LtlId, E> {
        if let Some(id) = leaf(self, formula)? {
            return Ok(id);
        }
        let operands = formula.operands().into_iter().map(|operand| self.translate(g, operand, leaf));
        let ids = operands.collect::<Result<Vec<_>, E>>()?;
        Ok(self.apply(g, formula, ids))
    }

    /// The outermost operator of a formula, on operands that are translated already.
    pub fn apply<A>(&mut self, g: &Bdds, formula: &Formula<A>, ids: Vec<LtlId>) -> LtlId {
        match formula {
            Formula::Constant(value) => self.guard(Bdd::constant(*value)),
            Formula::Not(_) => self.not(ids[0]),
            Formula::Or(_) => self.junction(g, false, ids),
            Formula::And(_) | Formula::Written(..) | Formula::Atom(_) | Formula::Quantified(..) => {
                self.junction(g, true, ids)
            }
            Formula::Iff(..) => {
                let (not_left, not_right) = (self.not(ids[0]), self.not(ids[1]));
                let forward = self.junction(g, false, vec![not_left, ids[1]]);
                let backward = self.junction(g, false, vec![ids[0], not_right]);
                self.junction(g, true, vec![forward, backward])
            }
            Formula::Next(_) => self.next(ids[0]),
            Formula::Previously(_) => self.add(Node::Previously(ids[0], false)),
            Formula::Since(..) => self.add(Node::Since(ids[0], ids[1])),
            Formula::Always(_) => self.release(Ltl::FALSE, ids[0]),
            Formula::Eventually(_) => self.until(Ltl::TRUE, ids[0]),
            Formula::Binary(Binary::Until, ..) => self.until(ids[0], ids[1]),
            Formula::Binary(Binary::Release, ..) => self.release(ids[0], ids[1]),
            Formula::Binary(Binary::WeakUntil, ..) => {
                let either = self.junction(g, false, ids.clone());
                self.release(ids[1], either)
            }
        }
    }
}
