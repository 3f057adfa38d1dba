//! Cubes that grow by one process with each pre-image, and the one cube that stands for them all.
//!
//! Going back from "the token is at the last process" gives "it is one before the last", then two, without end.
//! The lemma that is wanted says `i < j` where those cubes have a chain of neighbours, and says of all
//! processes on one side what they say of each link. Likewise, a cube that says the same of several processes is
//! often true in small samples only because it says that of all.

use super::{Query, Search};
use crate::budget::Stop;
use crate::cube::Cube;
use crate::generalise::Generalised;
use crate::implicant::Implicant;
use crate::model::rules::{Binder, Node, Sort, Term, Terms, Value};
use crate::tuning;

fn processes(terms: &Terms, cube: &Cube) -> Vec<Binder> {
    let is_process = |binder: &Binder| terms.binder_domain(*binder).as_sort() == Some(Sort::PROCESS);
    cube.binders.iter().copied().filter(is_process).collect()
}

fn has_link(terms: &Terms, literals: impl IntoIterator<Item = Term>) -> bool {
    terms.subterms(literals).into_iter().any(|term| matches!(terms.node(term), Node::Neighbour { .. }))
}

/// What the cube says of each of several processes, as conditions on `anyone`.
fn repeated(terms: &mut Terms, cube: &Cube, anyone: Binder) -> Vec<Term> {
    let (own, there, mut said) = (processes(terms, cube), terms.bound(anyone), Vec::new());
    for &literal in &cube.literals {
        if let &[binder] = terms.free(literal)
            && own.contains(&binder)
            && !terms.reads([literal]).is_empty()
        {
            said.push(terms.substitute(literal, &[(binder, there)]));
        }
    }
    let is_second = |&at: &usize| said[..at].iter().filter(|&&earlier| earlier == said[at]).count() == 1;
    (0..said.len()).filter(is_second).map(|at| said[at]).collect()
}

impl Search<'_> {
    /// The processes of a cube that has several, and says the same of two.
    pub(super) fn crowd(&mut self, cube: &Cube) -> Option<usize> {
        let terms = &mut self.system.terms;
        let (count, anyone) = (processes(terms, cube).len(), self.placeholders.anyone(terms));
        (count > 2 && !repeated(terms, cube, anyone).is_empty()).then_some(count)
    }

    /// A cube with fewer processes in place of such a one. `weighted` and `elements` are those of the pre-image.
    pub(super) fn shortcut(
        &mut self,
        cube: &Cube,
        query: &Query,
        weighted: &[(Term, u32)],
        elements: &[Value],
    ) -> Result<Option<Cube>, Stop> {
        let terms = &self.system.terms;
        let count = processes(terms, cube).len();
        let has_grown = query.rule.is_some() && count > processes(terms, &self.claims[query.claim].cube).len();
        let is_chain = (has_grown || count > 2) && has_link(terms, cube.literals.iter().copied());
        if !(is_chain || (has_grown && count >= self.largest_sample().max(3))) {
            return Ok(None);
        }
        let terms = &mut self.system.terms;
        let anyone = self.placeholders.anyone(terms);
        let (there, conditions) = (terms.bound(anyone), repeated(terms, cube, anyone));
        let everyone = |&condition: &Term| (terms.forall(&[anyone], condition), tuning::WEIGHT_OF_QUANTIFIED_LITERAL);
        let mut more: Vec<(Term, u32)> = conditions.iter().map(everyone).collect();
        let named = elements.iter().filter(|it| matches!(it, Value::Element(Sort::PROCESS, _)));
        let named: Vec<Term> = named.map(|&it| self.placeholders.term(terms, it)).collect();
        // A place in the chain may also be told by a pointer, such as the index of a loop.
        let mut pointers = terms.subterms(weighted.iter().map(|it| it.0));
        pointers.retain(|&it| {
            matches!(terms.node(it), Node::Read { .. }) && terms.domain(it).as_sort() == Some(Sort::PROCESS)
        });
        for &one in named.iter().filter(|_| is_chain) {
            more.extend(named.iter().map(|&other| (terms.less(one, other), tuning::WEIGHT_OF_LITERAL)));
            for &pointer in &pointers {
                more.extend(
                    [terms.less(one, pointer), terms.less(pointer, one)]
                        .map(|it| (it, tuning::WEIGHT_OF_STATE_LITERAL)),
                );
            }
            let (before, behind) = (terms.less(there, one), terms.less(one, there));
            for range in [before, behind, terms.not(before), terms.not(behind)] {
                for &condition in &conditions {
                    let body = terms.implies(range, condition);
                    more.push((terms.forall(&[anyone], body), tuning::WEIGHT_OF_QUANTIFIED_LITERAL));
                }
            }
        }
        if more.is_empty() {
            return Ok(None);
        }
        let mut pool = weighted.to_vec();
        pool.retain(|&(literal, _)| !has_link(terms, [literal]));
        let mut state = Implicant::new(terms, &mut self.placeholders, &mut self.frames[query.frame].point);
        for (literal, weight) in more {
            pool.extend(state.evaluate(literal)?.is_true().then_some((literal, weight)));
        }
        Ok(match self.generalise(&pool, usize::MAX, count - 1)?.0 {
            Generalised::Cube(short) => Some(short),
            Generalised::Reachable(_) => None,
        })
    }
}
