//! The obligations of an argument, cut into goals that can be shown one by one.

use hyperreg_model::rules::{Binder, Node, Term, Terms};

use super::logic::Traits;
use super::{Checked, NO_SETS, Obligation};

/// A larger conclusion is not split, since its parts could repeat a shared term many times.
const LARGEST_SPLIT: u32 = 1 << 16;

/// One part of a conclusion.
pub struct Goal {
    /// A place in [`Goals::obligations`].
    pub obligation: usize,
    /// The place of the lemma that it is about, if any.
    pub lemma: Option<usize>,
    pub conclusion: Term,
}

/// First-order claims about one state.
pub struct Goals {
    pub terms: Terms,
    pub lemmas: Vec<Term>,
    pub obligations: Vec<Obligation>,
    /// None is plainly true.
    pub list: Vec<Goal>,
}

impl Goals {
    pub fn new(mut terms: Terms, lemmas: Vec<Term>, obligations: Vec<Obligation>) -> Checked<Goals> {
        let asked = obligations.iter().flat_map(|it| it.conclusions.iter().map(|it| it.1).chain([it.premise]));
        if terms.has_sets(lemmas.iter().copied().chain(asked)) {
            return Err(NO_SETS.to_owned());
        }
        let has_arithmetic =
            (0..terms.term_count() as u32).any(|it| matches!(terms.node(Term(it)), Node::Arithmetic(..)));
        let mut list = Vec::new();
        for (obligation, Obligation { parameters, conclusions, .. }) in obligations.iter().enumerate() {
            for &(lemma, whole) in conclusions {
                let mut parts = parts(&mut terms, whole);
                for &parameter in parameters.iter().filter(|_| has_arithmetic) {
                    parts = parts.into_iter().flat_map(|part| at_and_beside(&mut terms, part, parameter)).collect();
                }
                parts.retain(|&part| part != Term::TRUE);
                list.extend(parts.into_iter().map(|conclusion| Goal { obligation, lemma, conclusion }));
            }
        }
        Ok(Goals { terms, lemmas, obligations, list })
    }

    pub fn obligation(&self, goal: usize) -> &Obligation {
        &self.obligations[self.list[goal].obligation]
    }

    pub fn describe(&self, goal: usize) -> String {
        let name = &self.obligation(goal).name;
        self.list[goal].lemma.map_or(name.clone(), |lemma| format!("{name}: lemma {}", lemma + 1))
    }

    /// The parameters and the outermost quantifiers of a goal, and what it says of them.
    pub(super) fn matrix(&self, goal: usize) -> (Vec<Binder>, Term) {
        let (mut binders, mut conclusion) = (self.obligation(goal).parameters.clone(), self.list[goal].conclusion);
        while let &Node::Forall(binder, body) = self.terms.node(conclusion)
            && !binders.contains(&binder)
        {
            binders.push(binder);
            conclusion = body;
        }
        (binders, conclusion)
    }

    /// By sort. The order of a sort counts as known once a term speaks of it.
    pub(super) fn traits(&self) -> Vec<Traits> {
        let terms = &self.terms;
        let mut traits: Vec<Traits> = (terms.sorts.iter())
            .map(|sort| Traits {
                name: sort.name.clone(),
                is_finite: sort.is_finite,
                is_ordered: false,
                least: sort.least,
            })
            .collect();
        for term in (0..terms.term_count() as u32).map(Term) {
            let ordered = match *terms.node(term) {
                Node::Less(left, _) => left,
                Node::End(..) | Node::Neighbour { .. } => term,
                _ => continue,
            };
            terms.domain(ordered).sorts.iter().for_each(|sort| traits[sort.0 as usize].is_ordered = true);
        }
        traits
    }
}

/// Conditions that together are equivalent to this one. Apart, they need fewer witnesses.
fn parts(terms: &mut Terms, whole: Term) -> Vec<Term> {
    let is_quantifier = |terms: &Terms, term| matches!(terms.node(term), Node::Forall(..) | Node::Exists(..));
    let (negated, node) = match *terms.node(whole) {
        _ if terms.size(whole) > LARGEST_SPLIT => return vec![whole],
        Node::Not(operand) => (true, terms.node(operand).clone()),
        ref node => (false, node.clone()),
    };
    match (negated, node) {
        (false, Node::And(operands)) | (true, Node::Or(operands)) => {
            let signed: Vec<Term> = operands.into_iter().map(|it| terms.signed(it, !negated)).collect();
            signed.into_iter().flat_map(|operand| parts(terms, operand)).collect()
        }
        (false, Node::Forall(binder, body)) | (true, Node::Exists(binder, body)) => {
            let body = terms.signed(body, !negated);
            parts(terms, body).into_iter().map(|part| terms.forall(&[binder], part)).collect()
        }
        (false, Node::Equal(left, right))
            if terms.is_boolean(left)
                && terms.is_boolean(right)
                && terms.subterms([whole]).into_iter().any(|it| is_quantifier(terms, it)) =>
        {
            vec![terms.implies(left, right), terms.implies(right, left)]
        }
        _ => vec![whole],
    }
}

/// A universal condition with arithmetic as two: at a parameter, and everywhere else. Where a step changes
/// only that element, the second part is the lemma itself, and the solver need not compare two adders.
fn at_and_beside(terms: &mut Terms, whole: Term, parameter: Binder) -> Vec<Term> {
    let &Node::Forall(binder, body) = terms.node(whole) else { return vec![whole] };
    if binder == parameter || terms.binder_domain(binder) != terms.binder_domain(parameter) {
        return vec![whole];
    }
    let has_arithmetic = terms.subterms([body]).iter().any(|&term| matches!(terms.node(term), Node::Arithmetic(..)));
    if !has_arithmetic || terms.binds_any(body, &[binder, parameter]) {
        return vec![whole];
    }
    let (here, there) = (terms.bound(binder), terms.bound(parameter));
    let tests = [terms.equal(here, there), terms.equal(there, here)];
    let beside =
        terms.rewrite(body, &mut tests.into_iter().map(|it| (it, Term::FALSE)).collect(), &mut Terms::with_operands);
    let beside = terms.or([tests[0], beside]);
    vec![terms.substitute(body, &[(binder, there)]), terms.forall(&[binder], beside)]
}
