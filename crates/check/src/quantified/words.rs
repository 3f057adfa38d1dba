//! Decides obligations with automata, where each process has finitely many states.
//!
//! Instances of lemmas cannot follow an argument by induction along the processes, such as that a
//! message has gone round a ring. Automata can, and they decide an obligation exactly.

use std::rc::Rc;

use hyperreg_automata::compile::{Conditions, at_least};
use hyperreg_automata::inclusion::Method;
use hyperreg_automata::{Bdds, Nfa, Var};
use hyperreg_model::error::{Error, Outcome};
use hyperreg_model::logic::{Formula, Index};
use hyperreg_model::rules::{Binder, Domain, Term};
use rustc_hash::FxHashMap;

use super::Goals;

/// One of the conditions that a state must satisfy to break an obligation.
struct Conjunct {
    formula: Formula,
    free: Vec<Index>,
    words: Nfa,
}

pub struct Words<'a> {
    g: &'a Bdds,
    goals: &'a Goals,
    pub conditions: Conditions,
    well_formed: Vec<Rc<Conjunct>>,
    /// By term and truth value.
    known: FxHashMap<(Term, bool), Rc<Conjunct>>,
}

impl<'a> Words<'a> {
    /// The error says why automata cannot express the obligations.
    pub fn new(g: &'a Bdds, goals: &'a Goals) -> Outcome<Words<'a>> {
        let (mut roots, mut parameters) = (goals.lemmas.clone(), Vec::<Binder>::new());
        for obligation in &goals.obligations {
            roots.extend(obligation.conclusions.iter().map(|&(_, conclusion)| conclusion).chain([obligation.premise]));
            parameters.extend(&obligation.parameters);
        }
        parameters.sort_unstable();
        parameters.dedup();
        let terms = &goals.terms;
        let is_endless = |&term: &Term| {
            let bound = terms.node(term).binds().map(|binder| terms.binder_domain(binder));
            terms.domain(term).is_unbounded() || bound.is_some_and(Domain::is_unbounded)
        };
        if terms.subterms(roots.iter().copied()).iter().any(is_endless)
            || parameters.iter().any(|&parameter| terms.binder_domain(parameter).is_unbounded())
        {
            return Err(Error::usage("automata cannot hold numbers without a bound").into());
        }
        let conditions = Conditions::new(&goals.terms, &parameters, &roots)?;
        let closed = |formula: Formula| {
            Ok(Rc::new(Conjunct { words: conditions.automaton(g, &formula, &[])?, formula, free: Vec::new() }))
        };
        let well_formed = conditions.well_formed().into_iter().map(closed).collect::<Outcome<_>>()?;
        Ok(Words { g, goals, conditions, well_formed, known: FxHashMap::default() })
    }

    /// The fewest processes that refutations speak of.
    pub fn least_size(&self) -> usize {
        self.goals.terms.sorts[0].least
    }

    fn conjunct(&mut self, term: Term, truth: bool) -> Outcome<Rc<Conjunct>> {
        if !self.known.contains_key(&(term, truth)) {
            let (formula, free) = self.conditions.formula(term, self.g.budget())?;
            let formula = if truth { formula } else { !formula };
            let words = self.conditions.automaton(self.g, &formula, &free)?;
            self.known.insert((term, truth), Rc::new(Conjunct { formula, free, words }));
        }
        Ok(self.known[&(term, truth)].clone())
    }

    /// If the conclusion follows: a closed formula that no word satisfies, although the word of any
    /// state that broke the obligation would.
    ///
    /// The automaton of all the lemmas together can be huge. So they join one at a time, each because
    /// it rejects a word that is left.
    pub fn refutation(&mut self, goal: usize) -> Outcome<Option<Formula>> {
        let (g, goals) = (self.g, self.goals);
        let obligation = goals.obligation(goal);
        let mut assumed = goals.terms.conjuncts(obligation.premise);
        assumed.extend(goals.lemmas.iter().filter(|_| obligation.has_lemmas));
        let mut spare = self.well_formed.clone();
        for term in assumed {
            spare.push(self.conjunct(term, true)?);
        }
        spare.sort_by_key(|conjunct| conjunct.words.len());
        let mut used = vec![self.conjunct(goals.list[goal].conclusion, false)?];
        let mut left = used[0].words.intersect(g, &at_least(self.least_size()))?;
        let variables: Vec<Var> = (0..self.conditions.variables() as Var).collect();
        while let Some(word) = Method::Antichain.counterexample(g, &left, &Nfa::empty())? {
            let letters: Vec<Vec<bool>> = word.into_iter().map(|guard| g.pick(guard, &variables)).collect();
            let holds = |position: usize, guard| g.holds(guard, |variable| letters[position][variable as usize]);
            let Some(at) = spare.iter().position(|conjunct| !conjunct.words.accepts(letters.len(), holds)) else {
                return Ok(None);
            };
            left = left.intersect(g, &spare[at].words)?.reduce(g)?;
            used.push(spare.remove(at));
        }
        let mut free: Vec<Index> = used.iter().flat_map(|conjunct| conjunct.free.iter().copied()).collect();
        free.sort_unstable();
        free.dedup();
        Ok(Some(free.into_iter().fold(Formula::all(used.iter().map(|it| it.formula.clone())), Formula::exists)))
    }
}
