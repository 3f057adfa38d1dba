//! What an [`Argument`] must satisfy, as formulas about one state.

use rustc_hash::FxHashMap;

use super::{Argument, Case, Checked, Deduction, Direction, Extreme, Open, Queries};
use crate::model::rules::{Binder, Node, Rule, Term, Terms};

/// For all values of the parameters and the choices, the premise implies each conclusion.
#[derive(Clone, Debug)]
pub(crate) struct Obligation {
    pub name: String,
    pub parameters: Vec<Binder>,
    pub premise: Term,
    /// Each with the place of the lemma that it is about, if any.
    pub conclusions: Vec<(Option<usize>, Term)>,
    /// Whether the lemmas may be assumed.
    pub has_lemmas: bool,
}

impl Obligation {
    pub fn new(name: String, parameters: Vec<Binder>, premise: Term, conclusion: Term) -> Obligation {
        Obligation { name, parameters, premise, conclusions: vec![(None, conclusion)], has_lemmas: true }
    }
}

/// The value of a term after a step of the rule, in terms of the state before it. The term must not
/// bind a parameter of the rule. `done` may be kept between calls for one rule.
pub(crate) fn after(terms: &mut Terms, rule: &Rule, term: Term, done: &mut FxHashMap<Term, Term>) -> Term {
    terms.rewrite(term, done, &mut |terms, term, operands| {
        if let Node::Read { variable, .. } = *terms.node(term)
            && let Some(value) = rule.update(variable)
        {
            return terms.select(variable, value, operands);
        }
        terms.with_operands(term, operands)
    })
}

/// That one rank is below another. False is below true.
fn lower(terms: &mut Terms, left: Term, right: Term) -> Term {
    if !terms.is_boolean(left) || !terms.is_boolean(right) {
        return terms.less(left, right);
    }
    let is_off = terms.not(left);
    terms.and([is_off, right])
}

/// That the body holds for an element that precedes that of its one binder.
fn holds_earlier(terms: &mut Terms, part: &Open, direction: Direction) -> Checked<Term> {
    let (&[binder], true) = (&part.binders[..], terms.is_boolean(part.body)) else {
        return Err("a direction needs a condition on one process".to_owned());
    };
    terms.binder_domain(binder).as_sort().ok_or("a direction needs a sort")?;
    let other = terms.binder_like(binder);
    let (here, there, body) = (terms.bound(binder), terms.bound(other), part.at(terms, &[other])?);
    let precedes = if direction == Direction::FromLeft { terms.less(there, here) } else { terms.less(here, there) };
    let both = terms.and([precedes, body]);
    Ok(terms.exists(&[other], both))
}

impl Extreme {
    /// The fact that it stands for, which is true because every sort is finite.
    fn fact(&self, terms: &mut Terms) -> Checked<Term> {
        let has_earlier = holds_earlier(terms, &self.set, self.direction)?;
        let is_first = terms.not(has_earlier);
        let extreme = terms.and([self.set.body, is_first]);
        let (some, first) = (terms.exists(&self.set.binders, self.set.body), terms.exists(&self.set.binders, extreme));
        Ok(terms.implies(some, first))
    }
}

/// What is known about the steps of an infinite run of a case from some time on.
#[derive(Clone)]
pub(crate) struct Limit {
    /// By rule: what each of its firings satisfies.
    pub live: Vec<Term>,
}

impl Limit {
    pub fn new(case: &mut Case) -> Limit {
        let rules = case.system.rules.iter().zip(&case.lasting);
        Limit { live: rules.map(|(rule, &lasts)| case.system.terms.and([rule.guard, lasts])).collect() }
    }

    /// For one rule: what a firing must satisfy for the deduction to be right, and what it satisfies
    /// from some later time on if the deduction is.
    pub fn meaning(case: &mut Case, deduction: &Deduction, rule: usize) -> Checked<(Term, Term)> {
        let (terms, fired) = (&mut case.system.terms, &case.system.rules[rule]);
        let done = &mut FxHashMap::default();
        match deduction {
            Deduction::Settles { rank, direction } => {
                if !terms.is_boolean(rank.body) && terms.domain(rank.body).as_range().is_none() {
                    return Err("a rank must be a number or a condition".to_owned());
                }
                let next = after(terms, fired, rank.body, done);
                let (rises, falls) = (lower(terms, rank.body, next), lower(terms, next, rank.body));
                let falls = Open { binders: rank.binders.clone(), body: falls };
                let excuse = direction.map_or(Ok(Term::FALSE), |direction| holds_earlier(terms, &falls, direction))?;
                let (is_fine, stays) = (terms.implies(rises, excuse), terms.equal(next, rank.body));
                Ok((terms.forall(&rank.binders, is_fine), terms.forall(&rank.binders, stays)))
            }
            Deduction::Neglects { condition, region } => {
                let condition = case.conditions.get(*condition).ok_or("there is no such fairness condition")?;
                let own = region.binders.get(..condition.binders.len()).filter(|_| terms.is_boolean(region.body));
                let own = own.ok_or("a region must be a condition on the processes of its fairness condition")?;
                let mut rename = |body: Term| Open { binders: condition.binders.clone(), body }.at(terms, own);
                let (enabled, fires) = (rename(condition.enabled)?, rename(condition.fires[rule])?);
                let (stays, rests) = (after(terms, fired, region.body, done), terms.not(fires));
                let neglected = terms.and([stays, rests, if condition.is_strong { Term::TRUE } else { enabled }]);
                let is_fine = terms.implies(region.body, neglected);
                let unfair = terms.and([region.body, if condition.is_strong { enabled } else { Term::TRUE }]);
                let fair = terms.not(unfair);
                let now = terms.forall(&region.binders, fair);
                let next = after(terms, fired, now, done);
                Ok((terms.forall(&region.binders, is_fine), terms.and([now, next])))
            }
        }
    }

    /// The obligations of all deductions, and then that no step is left.
    pub fn obligations(case: &mut Case, deductions: &[Deduction]) -> Checked<Vec<Obligation>> {
        let (mut limit, mut obligations) = (Limit::new(case), Vec::new());
        for (deduction, number) in deductions.iter().map(Some).chain([None]).zip(1..) {
            for (rule, live) in limit.live.iter_mut().enumerate().filter(|(_, live)| **live != Term::FALSE) {
                let (needed, gained) =
                    deduction.map_or(Ok((Term::FALSE, Term::TRUE)), |it| Limit::meaning(case, it, rule))?;
                let Rule { name, parameters, .. } = &case.system.rules[rule];
                let name = match deduction {
                    Some(_) => format!("`{name}` agrees with part {number} of the ranking"),
                    None => format!("`{name}` does not fire for ever"),
                };
                obligations
                    .extend((needed != Term::TRUE).then(|| Obligation::new(name, parameters.clone(), *live, needed)));
                *live = case.system.terms.and([*live, gained]);
            }
        }
        Ok(obligations)
    }
}

impl Case {
    /// All obligations of an argument, whose terms must have binders of their own.
    pub fn queries(mut self, argument: &Argument) -> Checked<Queries> {
        let lemmas = argument.lemmas.iter().map(|lemma| lemma.condition(&self.system.terms));
        let lemmas: Vec<Term> = lemmas.collect::<Checked<_>>()?;
        let mut obligations = vec![Obligation {
            name: "the start is right".to_owned(),
            parameters: Vec::new(),
            premise: self.system.initial,
            conclusions: lemmas
                .iter()
                .enumerate()
                .map(|(at, &lemma)| (Some(at), lemma))
                .chain([(None, self.start)])
                .collect(),
            has_lemmas: false,
        }];
        for rule in &self.system.rules {
            let mut done = FxHashMap::default();
            let next = lemmas.iter().map(|&lemma| after(&mut self.system.terms, rule, lemma, &mut done)).enumerate();
            obligations.push(Obligation {
                name: format!("`{}` keeps the lemmas", rule.name),
                parameters: rule.parameters.clone(),
                premise: rule.guard,
                conclusions: next.filter(|&(at, next)| next != lemmas[at]).map(|(at, next)| (Some(at), next)).collect(),
                has_lemmas: true,
            });
        }
        obligations.append(&mut self.goals);
        if self.needs_limit {
            obligations.extend(Limit::obligations(&mut self, argument.limit.as_deref().unwrap_or_default())?);
        }
        let terms = &mut self.system.terms;
        let mut facts =
            |group: &Vec<Extreme>| group.iter().map(|extreme| extreme.fact(terms)).collect::<Checked<Vec<_>>>();
        let inductions = argument.inductions.iter().map(&mut facts).collect::<Checked<_>>()?;
        let mut queries = Queries::new(self.system.terms, lemmas, obligations, inductions)?;
        queries.uses_automata = argument.uses_automata;
        Ok(queries)
    }
}
