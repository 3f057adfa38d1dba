//! Decides obligations, with few instances first. A built-in solver answers every query.

use hyperreg_solvers::{Backend, Builder};

use super::elements::Elements;
use super::ground::{Ground, Halt};
use super::thresholds::{Thresholds, is_open_count};
use super::{Checked, NO_SETS, Obligation, Renaming, Words};
use crate::automata::Bdds;
use crate::budget::{Budget, Stop};
use crate::error::{ErrorKind, Failure, Outcome};
use crate::model::rules::{Binder, Node, Sort, Term, Terms};
use crate::tuning;

/// A larger conclusion is not split, since its parts could repeat a shared term many times.
const MOST_SPLIT: u32 = 1 << 16;

/// The place of an obligation, and of one of its conclusions.
pub(crate) type Place = (usize, usize);

/// First-order obligations about one state.
pub struct Queries {
    pub terms: Terms,
    pub lemmas: Vec<Term>,
    pub obligations: Vec<Obligation>,
    /// Groups of facts that are true in every state.
    pub inductions: Vec<Vec<Term>>,
    /// By obligation and conclusion: facts about thresholds that are true in every reachable state.
    pub facts: Vec<Vec<Vec<Term>>>,
    /// See [`super::Argument::uses_automata`].
    pub uses_automata: bool,
    /// By sort.
    is_ordered: Vec<bool>,
    /// By term.
    is_quantified: Vec<bool>,
}

/// How far one query may go in making instances and witnesses.
#[derive(Clone, Copy)]
struct Effort {
    last_generation: u32,
    witnesses_per_round: usize,
    most_names: usize,
    /// For a formula with a further quantifier inside.
    most_nested: usize,
}

impl Queries {
    pub fn new(
        mut terms: Terms,
        mut lemmas: Vec<Term>,
        mut obligations: Vec<Obligation>,
        mut inductions: Vec<Vec<Term>>,
        renamings: &[Renaming],
    ) -> Checked<Queries> {
        let asked = obligations.iter().flat_map(|it| it.conclusions.iter().map(|it| it.1).chain([it.premise]));
        if terms.has_sets(lemmas.iter().chain(inductions.iter().flatten()).copied().chain(asked)) {
            return Err(NO_SETS.to_owned());
        }
        for obligation in &mut obligations {
            let mut split = |&(lemma, whole): &(Option<usize>, Term)| {
                let mut all = parts(&mut terms, whole);
                for &parameter in &obligation.parameters {
                    all = all.into_iter().flat_map(|part| at_and_beside(&mut terms, part, parameter)).collect();
                }
                all.into_iter().map(move |part| (lemma, part))
            };
            obligation.conclusions = obligation.conclusions.iter().flat_map(&mut split).collect();
        }
        let all = |terms: &Terms| (0..terms.term_count() as u32).map(Term);
        let mut facts: Vec<Vec<Vec<Term>>> =
            obligations.iter().map(|it| vec![Vec::new(); it.conclusions.len()]).collect();
        if all(&terms).any(|term| is_open_count(&terms, term)) {
            let mut thresholds = Thresholds::default();
            obligations.iter_mut().filter(|it| it.conclusions.is_empty()).for_each(|it| it.premise = Term::TRUE);
            let parts = obligations
                .iter_mut()
                .flat_map(|it| it.conclusions.iter_mut().map(|(_, term)| term).chain([&mut it.premise]));
            for term in lemmas.iter_mut().chain(inductions.iter_mut().flatten()).chain(parts) {
                *term = thresholds.eliminate(&mut terms, *term)?;
            }
            for (obligation, facts) in obligations.iter().zip(&mut facts) {
                for (&(_, conclusion), facts) in obligation.conclusions.iter().zip(facts) {
                    let assumed = lemmas.iter().copied().filter(|_| obligation.has_lemmas);
                    *facts = thresholds.facts(
                        &mut terms,
                        &assumed.chain([obligation.premise, conclusion]).collect::<Vec<_>>(),
                        renamings,
                    );
                }
            }
        }
        let (mut is_ordered, mut is_quantified) = (vec![false; terms.sorts.len()], Vec::new());
        for term in all(&terms) {
            let node = terms.node(term);
            let is_quantifier = matches!(node, Node::Forall(..) | Node::Exists(..));
            is_quantified
                .push(is_quantifier || node.operands().iter().any(|operand| is_quantified[operand.0 as usize]));
            let ordered = match *node {
                Node::Less(left, _) => left,
                Node::End(..) | Node::Neighbour { .. } => term,
                _ => continue,
            };
            terms.domain(ordered).sorts.iter().for_each(|sort| is_ordered[sort.0 as usize] = true);
        }
        Ok(Queries { terms, lemmas, obligations, inductions, facts, uses_automata: false, is_ordered, is_quantified })
    }

    pub fn describe(&self, (obligation, conclusion): Place) -> String {
        let Obligation { name, conclusions, .. } = &self.obligations[obligation];
        conclusions[conclusion].0.map_or(name.clone(), |lemma| format!("{name}: lemma {}", lemma + 1))
    }

    /// The places of all conclusions that are not plainly true.
    pub fn places(&self) -> impl Iterator<Item = Place> {
        self.obligations.iter().enumerate().flat_map(|(at, obligation)| {
            let conclusions = obligation.conclusions.iter().enumerate();
            conclusions.filter(|(_, (_, conclusion))| *conclusion != Term::TRUE).map(move |(place, _)| (at, place))
        })
    }

    fn solver<'a>(&'a self, has_lemmas: bool, facts: &[Term], budget: &'a Budget) -> Result<Ground<'a>, Halt> {
        let mut names =
            Elements::new(Builder::new(Backend::default().open(budget.interrupt())), self.is_ordered.clone());
        for (info, sort) in self.terms.sorts.iter().zip(0..).filter(|(info, _)| info.fixed.is_none() && info.least > 1)
        {
            let count = info.least.min(tuning::CHECKER_LEAST_SIZE);
            let some: Vec<usize> =
                (0..count).map(|_| names.add(Sort(sort), tuning::CHECKER_GENERATIONS, Builder::TRUE)).collect();
            for (at, &name) in some.iter().enumerate() {
                some[..at].iter().for_each(|&other| names.builder.clause([!names.equal(name, other)]));
            }
        }
        let mut ground = Ground::new(&self.terms, names, &self.is_quantified, budget);
        let assumed = self.lemmas.iter().filter(|_| has_lemmas).chain(facts);
        assumed.into_iter().try_for_each(|&fact| ground.require(Builder::TRUE, fact, true))?;
        Ok(ground)
    }

    /// Whether the premise and the negation of the conclusion have no model.
    fn refute(
        &self,
        ground: &mut Ground,
        (at, conclusion): Place,
        effort: Option<Effort>,
        budget: &Budget,
    ) -> Result<bool, Halt> {
        let obligation = &self.obligations[at];
        let (mut binders, mut conclusion) = (obligation.parameters.clone(), obligation.conclusions[conclusion].1);
        while let &Node::Forall(binder, body) = self.terms.node(conclusion)
            && !binders.contains(&binder)
            && !self.terms.is_set(binder)
        {
            binders.push(binder);
            conclusion = body;
        }
        let mut assumptions = Vec::new();
        ground.bind_parameters(&binders)?;
        ground.spread(obligation.premise, true, true, &mut assumptions)?;
        ground.spread(conclusion, false, true, &mut assumptions)?;
        if assumptions.contains(&Builder::FALSE) {
            return Ok(true);
        }
        loop {
            ground.saturate(effort.map_or(tuning::CHECKER_INSTANCES, |it| it.most_nested))?;
            let answer = ground.names.builder.solve(&assumptions);
            let Some(model) = answer.map_err(|_| budget.status().err().map_or(Halt::TooLarge, Halt::Stopped))? else {
                return Ok(true);
            };
            let Some(Effort { last_generation, witnesses_per_round, most_names, .. }) = effort else {
                return Ok(false);
            };
            if !ground.refine(&model, last_generation, witnesses_per_round, most_names)? {
                return Ok(false);
            }
        }
    }

    /// Whether one conclusion follows, with a solver of its own and one group of inductions at most.
    pub fn follows(&self, place: Place, induction: Option<usize>, budget: &Budget) -> Result<bool, Stop> {
        let facts =
            [&self.facts[place.0][place.1][..], induction.map_or(&[], |group| &self.inductions[group])].concat();
        let has_thresholds = !self.facts[place.0][place.1].is_empty();
        let most_nested =
            if induction.is_some() { tuning::CHECKER_INDUCTION_INSTANCES } else { tuning::CHECKER_INSTANCES };
        let effort = Effort {
            last_generation: tuning::CHECKER_GENERATIONS,
            witnesses_per_round: tuning::CHECKER_WITNESSES,
            most_names: if has_thresholds { tuning::CHECKER_THRESHOLD_INSTANCES } else { most_nested },
            most_nested,
        };
        let solver = self.solver(self.obligations[place.0].has_lemmas, &facts, budget);
        is_proved(solver.and_then(|mut ground| self.refute(&mut ground, place, Some(effort), budget)))
    }

    /// The conclusions that do not follow in the solvers that all obligations share: first on the
    /// parameters alone, and then on the values of pointers too.
    pub fn hard_places(&self, budget: &Budget) -> Result<Vec<Place>, Stop> {
        let mut hard = Vec::new();
        for has_lemmas in [false, true] {
            let mut places: Vec<Place> =
                self.places().filter(|&(at, _)| self.obligations[at].has_lemmas == has_lemmas).collect();
            let mut solver = if places.is_empty() { Err(Halt::TooLarge) } else { self.solver(has_lemmas, &[], budget) };
            let most_names = tuning::CHECKER_INSTANCES;
            let pointers = Effort { last_generation: 1, witnesses_per_round: 0, most_names, most_nested: most_names };
            for effort in [None, Some(pointers)] {
                for place in std::mem::take(&mut places) {
                    let refuted =
                        solver.as_mut().map_or(Ok(false), |ground| self.refute(ground, place, effort, budget));
                    if refuted.is_err() {
                        solver = Err(Halt::TooLarge);
                    }
                    places.extend((!is_proved(refuted)?).then_some(place));
                }
            }
            hard.extend(places);
        }
        budget.status().map(|()| hard)
    }

    fn by_automata(&self, g: &Bdds, places: Vec<Place>) -> Outcome<Result<(), Place>> {
        let mut words = Words::new(g, self)?;
        for place in places {
            if words.refutation(place)?.is_none() {
                return Ok(Err(place));
            }
        }
        Ok(Ok(()))
    }

    /// The first conclusion that is not shown to follow, if any.
    pub fn decide(&self, budget: &Budget) -> Outcome<Result<(), Place>> {
        let hard = self.hard_places(budget)?;
        if let Some(&first) = hard.first().filter(|_| self.uses_automata) {
            return match Bdds::scope(budget, |g| self.by_automata(g, hard)) {
                Err(Failure::Error(error)) if error.kind != ErrorKind::Internal => Ok(Err(first)),
                outcome => outcome,
            };
        }
        'places: for place in hard {
            for induction in [None].into_iter().chain((0..self.inductions.len()).map(Some)) {
                if self.follows(place, induction, budget)? {
                    continue 'places;
                }
            }
            return Ok(Err(place));
        }
        Ok(Ok(()))
    }
}

/// Conditions that together are equivalent to this one. Apart, they need fewer witnesses.
fn parts(terms: &mut Terms, whole: Term) -> Vec<Term> {
    let is_quantifier = |terms: &Terms, term| matches!(terms.node(term), Node::Forall(..) | Node::Exists(..));
    let (negated, node) = match *terms.node(whole) {
        _ if terms.size(whole) > MOST_SPLIT => return vec![whole],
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
    if binder == parameter || terms.is_set(binder) || terms.binder_domain(binder) != terms.binder_domain(parameter) {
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

fn is_proved(refuted: Result<bool, Halt>) -> Result<bool, Stop> {
    match refuted {
        Ok(is_refuted) => Ok(is_refuted),
        Err(Halt::TooLarge) => Ok(false),
        Err(Halt::Stopped(stop)) => Err(stop),
    }
}
