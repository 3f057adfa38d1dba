//! What an [`Argument`] must satisfy, as formulas about one state.

use hyperreg_model::rules::{Arithmetic, Binder, Domain, Node, Rule, Term, Terms, Var};
use rustc_hash::FxHashMap;

use super::{Argument, Case, Checked, Deduction, Direction, Goals, Open};

/// For all values of the parameters and the choices, the premise implies each conclusion.
#[derive(Clone, Debug)]
pub struct Obligation {
    pub name: String,
    pub parameters: Vec<Binder>,
    pub premise: Term,
    /// Each with the place of the lemma that it is about, if any.
    pub conclusions: Vec<(Option<usize>, Term)>,
    /// Whether the lemmas may be assumed.
    pub has_lemmas: bool,
    /// For its description: the places of the rule and of the deduction that it is about, if any.
    pub rule: Option<usize>,
    pub deduction: Option<usize>,
}

impl Obligation {
    pub fn new(name: String, parameters: Vec<Binder>, premise: Term, conclusion: Term) -> Obligation {
        let conclusions = vec![(None, conclusion)];
        Obligation { name, parameters, premise, conclusions, has_lemmas: true, rule: None, deduction: None }
    }
}

/// The value of a term after a step of the rule, in terms of the state before it. The term must not
/// bind a parameter of the rule. `done` may be kept between calls for one rule.
pub fn after(terms: &mut Terms, rule: &Rule, term: Term, done: &mut FxHashMap<Term, Term>) -> Term {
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

/// That a rank cannot fall for ever. Where its type has no least number, it must not fall from below 0.
fn has_floor(terms: &mut Terms, rank: Term, falls: Term) -> Term {
    if terms.domain(rank).bounds().is_none_or(|(least, _)| least.is_some()) {
        return Term::TRUE;
    }
    let zero = terms.number(0);
    let sinks = [falls, terms.less(rank, zero)];
    let sinks = terms.and(sinks);
    terms.not(sinks)
}

/// Whether all but finitely many entries of a rank are false, in every state. That is so for a binder of type `nat` if
/// the rank says that it is below a number, as in `k < len(queue) & …`. A rank with a direction may rise, and so gains
/// nothing by that.
fn has_finite_support(terms: &Terms, rank: &Open, may_rise: bool) -> bool {
    let parts = if terms.is_boolean(rank.body) && !may_rise { terms.conjuncts(rank.body) } else { Vec::new() };
    let is_bounded = |binder: Binder| {
        let bounds = |&part: &Term| match *terms.node(part) {
            Node::Less(low, high) => *terms.node(low) == Node::Bound(binder) && terms.are_finite(terms.free(high)),
            _ => false,
        };
        *terms.binder_domain(binder) == Domain::nat() && parts.iter().any(bounds)
    };
    rank.binders.iter().all(|&binder| terms.are_finite(&[binder]) || is_bounded(binder))
}

/// That the body holds for an element that precedes that of its one binder.
fn holds_earlier(terms: &mut Terms, part: &Open, direction: Direction) -> Checked<Term> {
    let &[binder] = &part.binders[..] else { return Err("a direction needs a rank of one process".to_owned()) };
    terms.binder_domain(binder).as_sort().ok_or("a direction needs a sort")?;
    let other = terms.binder_like(binder);
    let [there, here] = [other, binder].map(|binder| terms.bound(binder));
    let precedes = if direction == Direction::FromLeft { terms.less(there, here) } else { terms.less(here, there) };
    let both = [part.at(terms, &[other])?, precedes];
    let both = terms.and(both);
    Ok(terms.exists(&[other], both))
}

/// The variable of which the rank tells every value, if there is one. Once the rank settles, so does the variable.
fn told_by(terms: &Terms, rank: &Open) -> Option<Var> {
    let read = match *terms.node(rank.body) {
        Node::Not(read) => read,
        Node::Arithmetic(Arithmetic::Subtract, top, read) if terms.value(top).is_some() => read,
        _ => rank.body,
    };
    let Node::Read { variable, trace: 0, arguments } = terms.node(read) else { return None };
    let indices = &terms.variable(*variable).indices;
    let is_own = |((&argument, &binder), &index): ((&Term, &Binder), &Binder)| {
        *terms.node(argument) == Node::Bound(binder) && terms.binder_domain(binder) == terms.binder_domain(index)
    };
    let are_distinct = (0..rank.binders.len()).all(|at| !rank.binders[..at].contains(&rank.binders[at]));
    let is_whole = rank.binders.len() == indices.len() && arguments.iter().zip(&rank.binders).zip(indices).all(is_own);
    (is_whole && are_distinct).then_some(*variable)
}

/// What is known about the steps of an infinite run of a case from some time on.
pub struct Limit {
    /// By rule: what each of its firings satisfies.
    live: Vec<Term>,
    /// The rules, without those updates that then change nothing.
    rules: Vec<Rule>,
}

impl Limit {
    pub fn new(case: &mut Case) -> Limit {
        let rules = case.system.rules.clone();
        let live = rules.iter().zip(&case.lasting).map(|(rule, &lasts)| case.system.terms.and([rule.guard, lasts]));
        Limit { live: live.collect(), rules }
    }

    /// For one rule: what a firing must satisfy for the deduction to be right, and what it satisfies
    /// from some later time on if the deduction is.
    pub fn meaning(&self, case: &mut Case, deduction: &Deduction, rule: usize) -> Checked<(Term, Term)> {
        let (terms, fired) = (&mut case.system.terms, &self.rules[rule]);
        let done = &mut FxHashMap::default();
        match deduction {
            // Each element gets there in its own time. With infinitely many, no time is late enough for all.
            Deduction::Settles { rank, direction } if !has_finite_support(terms, rank, direction.is_some()) => {
                Ok((Term::TRUE, Term::TRUE))
            }
            Deduction::Settles { rank, direction } => {
                if !terms.is_boolean(rank.body) && terms.domain(rank.body).as_range().is_none() {
                    return Err("a rank must be a number or a condition".to_owned());
                }
                let next = after(terms, fired, rank.body, done);
                let (rises, falls) = (lower(terms, rank.body, next), lower(terms, next, rank.body));
                let falls = Open { binders: rank.binders.clone(), body: falls };
                let excuse = direction.map_or(Ok(Term::FALSE), |direction| holds_earlier(terms, &falls, direction))?;
                let (is_fine, stays) = (terms.implies(rises, excuse), terms.equal(next, rank.body));
                let is_fine = [is_fine, has_floor(terms, rank.body, falls.body)];
                let is_fine = terms.and(is_fine);
                Ok((terms.forall(&rank.binders, is_fine), terms.forall(&rank.binders, stays)))
            }
            Deduction::Neglects { condition, region } => {
                let condition = case.conditions.get(*condition).ok_or("there is no such fairness condition")?;
                // In its region, each element is enabled for the last time at a time of its own. Under weak fairness
                // no element can enter its region at all, so one time serves all numbers.
                let has_own_times = |&binder: &Binder| {
                    let domain = terms.binder_domain(binder);
                    terms.infinite_open_sort(domain).is_some() || (condition.is_strong && domain.is_unbounded())
                };
                if region.binders.iter().any(has_own_times) {
                    return Ok((Term::TRUE, Term::TRUE));
                }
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
            for rule in 0..limit.live.len() {
                let live = limit.live[rule];
                if live == Term::FALSE {
                    continue;
                }
                let (needed, gained) =
                    deduction.map_or(Ok((Term::FALSE, Term::TRUE)), |it| limit.meaning(case, it, rule))?;
                let Rule { name, parameters, .. } = &case.system.rules[rule];
                let name = match deduction {
                    Some(_) => format!("`{name}` agrees with part {number} of the ranking"),
                    None => format!("`{name}` does not fire for ever"),
                };
                let plain = Obligation::new(name, parameters.clone(), live, needed);
                let obligation = Obligation { rule: Some(rule), deduction: deduction.map(|_| number - 1), ..plain };
                obligations.extend((needed != Term::TRUE).then_some(obligation));
                limit.live[rule] = case.system.terms.and([live, gained]);
            }
            if let Some(Deduction::Settles { rank, .. }) = deduction
                && case.system.terms.are_finite(&rank.binders)
                && let Some(settled) = told_by(&case.system.terms, rank)
            {
                limit.rules.iter_mut().for_each(|rule| rule.updates.retain(|update| update.variable != settled));
            }
        }
        Ok(obligations)
    }
}

impl Case {
    /// All obligations of an argument, whose terms must have binders of their own.
    pub fn goals(mut self, argument: &Argument) -> Checked<Goals> {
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
            rule: None,
            deduction: None,
        }];
        for (place, rule) in self.system.rules.iter().enumerate() {
            let mut done = FxHashMap::default();
            let next = lemmas.iter().map(|&lemma| after(&mut self.system.terms, rule, lemma, &mut done)).enumerate();
            obligations.push(Obligation {
                name: format!("`{}` keeps the lemmas", rule.name),
                parameters: rule.parameters.clone(),
                premise: rule.guard,
                conclusions: next.filter(|&(at, next)| next != lemmas[at]).map(|(at, next)| (Some(at), next)).collect(),
                has_lemmas: true,
                rule: Some(place),
                deduction: None,
            });
        }
        obligations.append(&mut self.goals);
        if self.needs_limit {
            obligations.extend(Limit::obligations(&mut self, argument.limit.as_deref().unwrap_or_default())?);
        }
        Goals::new(self.system.terms, lemmas, obligations)
    }
}
