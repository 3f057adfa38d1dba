//! Moves the trace quantifiers inward, so that each complement is of an automaton as small as can be.

use hyperreg_automata::ltl::{Ltl, LtlId, Node};

use super::layout::Traces;
use super::pipeline::Pipeline;
use crate::config::Step;
use crate::tuning;

/// There are `bound` traces on which the formula holds and none of the refuted claims does.
#[derive(Clone)]
pub(super) struct Claim {
    pub bound: Traces,
    pub formula: LtlId,
    pub refuted: Vec<Claim>,
    /// The traces that it reads and does not bind.
    pub free: Traces,
}

/// Conjuncts that share traces of the block being bound.
#[derive(Default)]
struct Group {
    reads: Traces,
    formulas: Vec<LtlId>,
    refuted: Vec<Claim>,
}

impl Group {
    fn absorb(&mut self, other: Group) {
        self.reads |= other.reads;
        self.formulas.extend(other.formulas);
        self.refuted.extend(other.refuted);
    }
}

impl Pipeline<'_> {
    fn reads(&self, formula: LtlId) -> Traces {
        self.ltl.guards(formula).fold(0, |traces, guard| traces | self.layout.traces_in(self.g, guard))
    }

    fn plain(&self, formula: LtlId) -> Claim {
        Claim { bound: 0, formula, refuted: Vec::new(), free: self.reads(formula) }
    }

    /// The claim that there are no traces of the block for the group.
    fn denial(&mut self, group: Group, block: Traces) -> Claim {
        let formula = self.ltl.junction(self.g, true, group.formulas);
        if group.reads & block == 0 && group.refuted.is_empty() && self.uses(Step::Premises) {
            let premise = self.ltl.not(formula);
            return self.plain(premise);
        }
        let claim = Claim { bound: group.reads & block, formula, refuted: group.refuted, free: group.reads & !block };
        Claim { bound: 0, formula: Ltl::TRUE, free: claim.free, refuted: vec![claim] }
    }

    /// Splits a case into parts for which the block's traces can be found independently.
    fn groups(&self, case: Claim, block: Traces) -> Vec<Group> {
        let conjuncts = match self.ltl.node(case.formula) {
            Node::And(conjuncts) => conjuncts.clone(),
            _ => Vec::from_iter((case.formula != Ltl::TRUE).then_some(case.formula)),
        };
        let formulas =
            conjuncts.into_iter().map(|id| Group { reads: self.reads(id), formulas: vec![id], refuted: Vec::new() });
        let claims = case.refuted.into_iter().map(|claim| Group {
            reads: claim.free,
            formulas: Vec::new(),
            refuted: vec![claim],
        });
        let is_premise =
            |group: &Group| group.reads & block == 0 && group.refuted.is_empty() && self.uses(Step::Premises);
        let apart = |a: &Group, b: &Group| match (is_premise(a), is_premise(b)) {
            (false, false) => {
                self.uses(Step::Decomposition)
                    && a.reads & b.reads & block == 0
                    && a.reads & block != 0
                    && b.reads & block != 0
            }
            (a, b) => a != b,
        };
        let mut groups: Vec<Group> = Vec::new();
        for mut group in formulas.chain(claims) {
            groups
                .extract_if(.., |other| !apart(&group, other))
                .collect::<Vec<_>>()
                .into_iter()
                .for_each(|other| group.absorb(other));
            groups.push(group);
        }
        groups
    }

    /// The cases in which there are no traces of the block for any of the given cases.
    fn deny(&mut self, cases: Vec<Claim>, block: Traces) -> Vec<Claim> {
        let mut denials = vec![self.plain(Ltl::TRUE)];
        for case in cases {
            let mut groups = self.groups(case, block);
            if groups.len() * denials.len() > tuning::MOST_CASES {
                let mut whole = Group::default();
                groups.drain(..).for_each(|group| whole.absorb(group));
                groups.push(whole);
            }
            let ways: Vec<Claim> = groups.into_iter().map(|group| self.denial(group, block)).collect();
            let pairs = denials.iter().flat_map(|denial| ways.iter().map(move |way| (denial, way)));
            let both = pairs.map(|(denial, way)| Claim {
                bound: 0,
                formula: self.ltl.junction(self.g, true, vec![denial.formula, way.formula]),
                refuted: [&denial.refuted[..], &way.refuted].concat(),
                free: denial.free | way.free,
            });
            denials = both.filter(|denial| denial.formula != Ltl::FALSE).collect();
        }
        denials
    }

    /// Formulas whose disjunction this is. A conjunction is multiplied out if only one operand is a
    /// disjunction that reads the block.
    fn disjuncts(&mut self, formula: LtlId, block: Traces) -> Vec<LtlId> {
        match self.ltl.node(formula).clone() {
            Node::Or(parts) => parts,
            Node::And(conjuncts) => {
                let splits = |&id: &LtlId| matches!(self.ltl.node(id), Node::Or(_)) && self.reads(id) & block != 0;
                let (disjunctions, shared): (Vec<LtlId>, _) = conjuncts.into_iter().partition(splits);
                let [disjunction] = disjunctions[..] else { return vec![formula] };
                let parts = self.ltl.node(disjunction).operands().into_iter();
                parts.map(|part| self.ltl.junction(self.g, true, [&shared[..], &[part]].concat())).collect()
            }
            _ => vec![formula],
        }
    }

    /// `∃ blocks[0]. ¬∃ blocks[1]. ¬∃ … body` as the cases that the outermost traces can satisfy, the
    /// easiest first. Their formulas are the premises on those traces.
    pub(super) fn decompose(&mut self, blocks: &[Traces], body: LtlId) -> Vec<Claim> {
        let mut cases = vec![self.plain(body)];
        if let [_, .., innermost] = blocks
            && self.uses(Step::Decomposition)
        {
            let parts = self.disjuncts(body, *innermost);
            let (inner, outer): (Vec<LtlId>, _) =
                parts.into_iter().partition(|&part| self.reads(part) & innermost != 0);
            let parts =
                inner.chunks(inner.len().div_ceil(tuning::MOST_DISJUNCTS).max(1)).map(<[LtlId]>::to_vec).chain([outer]);
            let parts: Vec<LtlId> = parts.map(|parts| self.ltl.junction(self.g, false, parts)).collect();
            cases = parts.into_iter().filter(|&part| part != Ltl::FALSE).map(|part| self.plain(part)).collect();
        }
        for &block in blocks[1..].iter().rev() {
            cases = self.deny(cases, block);
        }
        cases.sort_by_key(|case| case.refuted.len());
        cases
    }
}
