//! Offers the lemmas that hold in the instance to the prover. A goal that it cannot close says how to go on.

use std::cell::LazyCell;

use hyperreg_budget::Budget;
use hyperreg_check::quantified::{Case, Obligation, Session};
use hyperreg_model::error::Outcome;
use hyperreg_model::rules::{Sort, Term, Terms, Var};
use hyperreg_prover::{Finding, STATED_GOAL_WORK, close_all_with, close_apart, close_stated};
use hyperreg_race::portfolio::attempt;
use itertools::Itertools;

use super::{Search, tuning};
use crate::advice::Advice;
use crate::argue::{Closer, Setback, fits_automata};
use crate::config::Context;
use crate::inductions::{self, close_by_induction};

/// Says whether the trusted checker accepts these lemmas, once the closer has worked on their goals.
pub(crate) type Offer<'a> = &'a dyn Fn(&Terms, &[Term], Closer) -> Outcome<bool>;

/// Lemmas that were not accepted.
struct Rejection {
    lemmas: Vec<Term>,
    /// What became of the first goal that stayed open, and the lemma that it is about.
    finding: Finding,
    blamed: Option<Term>,
    /// Whether the prover has done all it can.
    is_final: bool,
}

/// Whether lemmas for the goals are found and accepted. If not, `setback` gets the state of the search.
pub(crate) fn argue(
    case: &Case,
    goals: &[Obligation],
    advice: &Advice,
    offer: Offer,
    setback: &mut Option<Setback>,
    context: &Context,
    budget: &Budget,
) -> Outcome<bool> {
    let mut search = Search::new(case, goals, advice, context, budget)?;
    let outcome = match are_enough(&mut search, case, advice, offer) {
        Ok(false) => strengthen(&mut search, case, offer),
        outcome => outcome,
    };
    if !matches!(outcome, Ok(true)) {
        let (settled, hints) = (search.settled(), advice.useless_hints(&search.fates));
        let sources = if case.needs_limit { search.sources(&case.system.terms) } else { Vec::new() };
        let (terms, obstacle) = (search.problem.terms, search.obstacle);
        *setback =
            Some(Setback { terms, endless: None, has_rank: case.needs_limit, obstacle, settled, hints, sources });
    }
    outcome
}

/// Whether what the user has stated is enough, with the [plain guesses](Advice::plain) or with the goals themselves.
/// Arithmetic costs the prover less than it costs the solver of an instance, and the cut does not hinder it.
fn are_enough(search: &mut Search, case: &Case, advice: &Advice, offer: Offer) -> Outcome<bool> {
    if search.problem.atoms.numbers.is_none()
        && advice.ranks.is_empty()
        && !(case.needs_limit && advice.has_statements())
    {
        return Ok(false);
    }
    search.keep_sampling()?;
    let (terms, budget) = (&search.problem.terms, search.budget);
    let stands = |lemma: &Term| !search.fates.contains_key(lemma);
    let stated = advice.lemmas.iter().copied().filter(|&it| advice.is_stated(it)).filter(stands).collect_vec();
    let axioms = search.claims.iter().filter(|claim| claim.is_stable).filter_map(|claim| claim.suggestion);
    let plain = advice.plain.iter().copied().filter(stands).collect_vec();
    let mut lists = vec![[&stated[..], &plain].concat(), [&stated[..], &advice.goals].concat()];
    lists.retain(|lemmas| !lemmas.is_empty() && search.violation().is_none());
    for lemmas in lists.into_iter().dedup() {
        let mut lemmas = lemmas.into_iter().chain(axioms.clone()).unique().collect_vec();
        loop {
            let (work, mut blamed) = (tuning::HARD_GOAL_WORK * lemmas.len() as u64, None);
            let mut closer = |session: &mut Session| {
                let more = if stated.is_empty() { 0 } else { work };
                let groups = unrelated(terms, &lemmas, &stated);
                attempt(budget, work + 4 * more, |share| {
                    groups.iter().try_for_each(|group| close_apart(session, group, STATED_GOAL_WORK, &share))?;
                    close_stated(session, more, &share)
                })?;
                blamed = session.open_goals().first().and_then(|&goal| session.goals().list[goal].lemma);
                Ok(())
            };
            if offer(terms, &lemmas, &mut closer)? {
                return Ok(true);
            }
            let Some(guess) = blamed.filter(|&at| plain.contains(&lemmas[at])) else { break };
            lemmas.remove(guess);
        }
    }
    Ok(false)
}

/// The places of the stated lemmas, in groups that share no variable, as the invariants of two traces do. If they are
/// all of one group, there is none.
fn unrelated(terms: &Terms, lemmas: &[Term], stated: &[Term]) -> Vec<Vec<usize>> {
    let mut groups: Vec<(Vec<usize>, Vec<Var>)> = Vec::new();
    for (at, &lemma) in lemmas.iter().enumerate().filter(|it| stated.contains(it.1)) {
        let (mut places, mut read) = (vec![at], terms.reads([lemma]).into_iter().collect_vec());
        let related = groups.extract_if(.., |group| group.1.iter().any(|it| read.contains(it))).collect_vec();
        for (more, theirs) in related {
            places.extend(more);
            read.extend(theirs);
        }
        groups.push((places.into_iter().sorted().collect(), read));
    }
    groups.retain(|group| group.0.len() > 1);
    if groups.len() > 1 { groups.into_iter().map(|group| group.0).collect() } else { Vec::new() }
}

/// Offers the lemmas that the goals need. `is_believed` says that no small instance breaks them, so that the prover
/// should try harder.
fn rejection(search: &mut Search, case: &Case, offer: Offer, is_believed: bool) -> Outcome<Option<Rejection>> {
    let (lemmas, is_ordered, budget) = (search.lemmas(), !search.shape.is_symmetric[0], search.budget);
    let (mut finding, mut blamed, terms) = (Finding::Open, None, &search.problem.terms);
    let may_induce = (is_believed || is_ordered) && search.inductions < tuning::OFFERS_WITH_INDUCTIONS;
    search.inductions += usize::from(may_induce);
    // Along an order, a goal that resists is more likely to need an induction than further instances.
    let more = if is_ordered { 0 } else { tuning::HARD_GOAL_WORK + if is_believed { budget.spent() / 2 } else { 0 } };
    let groups = LazyCell::new(|| inductions::suggested(case, is_ordered, terms));
    let is_accepted = offer(terms, &lemmas, &mut |session| {
        // That nobody waits for ever nearly always takes an induction, and a long try without one is wasted.
        if case.needs_limit && !fits_automata(case) {
            inductions::close_briefly(session, &groups, budget)?;
        }
        finding = close_all_with(session, more, budget)?;
        let goals = session.open_goals();
        blamed = goals.first().and_then(|&goal| session.goals().list[goal].lemma).map(|at| lemmas[at]);
        if finding != Finding::Open || terms.sorts.iter().any(|sort| !sort.is_finite) {
            return Ok(());
        }
        if fits_automata(case) {
            attempt(budget, tuning::AUTOMATA_CHECK_WORK, |share| session.use_automata(&goals, &share))?;
        } else if may_induce {
            close_by_induction(session, &groups, budget)?;
        }
        Ok(())
    })?;
    Ok((!is_accepted).then_some(Rejection { lemmas, finding, blamed, is_final: is_believed || is_ordered }))
}

fn strengthen(search: &mut Search, case: &Case, offer: Offer) -> Outcome<bool> {
    let mut rejected: Option<Rejection> = None;
    for _ in 0..tuning::MOST_OFFERS {
        if !search.run()? {
            break;
        }
        if rejected.as_ref().is_none_or(|known| known.lemmas != search.lemmas()) {
            rejected = rejection(search, case, offer, false)?;
        }
        let Some(Rejection { ref finding, blamed, is_final, .. }) = rejected else { return Ok(true) };

        if search.end_haste() || *finding == Finding::Open && search.doubt_counts() {
            search.deadline = search.budget.spent() + search.allowance;
            continue;
        }

        // The goal may fail in a smaller instance, or in a larger one. If it fails in neither, the lemma must go.
        let sizes = search.sizes().to_vec();
        let is_short = |&sort: &usize| !matches!(finding, Finding::Countermodel(wanted) if wanted.get(sort).is_some_and(|&it| it <= sizes[sort]));
        let short: Vec<Sort> = (0..sizes.len()).filter(is_short).map(|sort| Sort(sort as u32)).collect();
        let goes_on = match search.sizes_that_break(blamed, &short)? {
            Some(sizes) => search.grow_to(sizes)? || search.retry_in_all_sizes(blamed),
            None if *finding == Finding::Open && !is_final => {
                rejected = rejection(search, case, offer, true)?;
                if rejected.is_none() {
                    return Ok(true);
                }
                true
            }
            None => {
                blamed.filter(|_| *finding != Finding::Open).into_iter().for_each(|it| search.ban_chain_of_sums(it));
                search.ban_equations() || search.grow_numbers_for(blamed)? || search.grow(short)?
            }
        };
        search.deadline = search.deadline.max(search.budget.spent() + search.allowance);
        if !goes_on && !blamed.is_some_and(|it| search.ban(it)) && !search.try_anew() {
            break;
        }
    }
    Ok(false)
}
