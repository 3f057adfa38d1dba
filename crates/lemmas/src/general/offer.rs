//! Offers the lemmas that hold in the instance to the prover. A goal that it cannot close says how to go on.

use hyperreg_budget::Budget;
use hyperreg_check::quantified::{Case, Obligation, Session};
use hyperreg_model::error::Outcome;
use hyperreg_model::rules::{Sort, Term, Terms};
use hyperreg_prover::{Effort, Finding, close_all, close_goal};
use hyperreg_race::portfolio::attempt;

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
    let outcome = strengthen(&mut search, case, offer);
    if !matches!(outcome, Ok(true)) {
        let (settled, hints) = (search.settled(), advice.useless_hints(&search.fates));
        let (terms, obstacle) = (search.problem.terms, search.obstacle);
        *setback = Some(Setback { terms, endless: None, has_rank: case.needs_limit, obstacle, settled, hints });
    }
    outcome
}

/// Closes the goals with instances alone. Without an order there is no induction, so it is worth trying harder.
fn close(session: &mut Session, is_ordered: bool, budget: &Budget) -> Outcome<Finding> {
    loop {
        let finding = close_all(session, budget)?;
        let (Finding::Open, false, Some(&goal)) = (&finding, is_ordered, session.open_goals().first()) else {
            return Ok(finding);
        };
        let harder = |share: Budget| close_goal(session, goal, &[], &Effort::UTMOST, &share);
        match attempt(budget, tuning::HARD_GOAL_WORK + budget.spent() / 2, harder)? {
            Some(Finding::Proved) => {}
            finding => return Ok(finding.unwrap_or(Finding::Open)),
        }
    }
}

fn strengthen(search: &mut Search, case: &Case, offer: Offer) -> Outcome<bool> {
    let (mut rejected, budget): (Option<Rejection>, _) = (None, search.budget);
    for round in 0..tuning::MOST_OFFERS {
        if !search.run()? {
            break;
        }
        let (lemmas, is_ordered) = (search.lemmas(), !search.shape.is_symmetric[0]);
        let Rejection { finding, blamed, .. } = match rejected.take().filter(|known| known.lemmas == lemmas) {
            Some(known) => rejected.insert(known),
            None => {
                let (mut finding, mut blamed, terms) = (Finding::Open, None, &search.problem.terms);
                let is_accepted = offer(terms, &lemmas, &mut |session| {
                    finding = close(session, is_ordered, budget)?;
                    let goals = session.open_goals();
                    blamed = goals.first().and_then(|&goal| session.goals().list[goal].lemma).map(|at| lemmas[at]);
                    if finding != Finding::Open || terms.sorts.iter().any(|sort| !sort.is_finite) {
                        return Ok(());
                    }
                    if fits_automata(case) {
                        attempt(budget, tuning::AUTOMATA_CHECK_WORK, |share| session.use_automata(&goals, &share))?;
                    } else if round < tuning::OFFERS_WITH_INDUCTIONS {
                        close_by_induction(session, &inductions::suggested(case, is_ordered, terms), budget)?;
                    }
                    Ok(())
                })?;
                if is_accepted {
                    return Ok(true);
                }
                rejected.insert(Rejection { lemmas, finding, blamed })
            }
        };

        // The goal may fail in a smaller instance, or in a larger one. If it fails in neither, the lemma must go.
        let sizes = search.sizes().to_vec();
        let is_short = |&sort: &usize| !matches!(finding, Finding::Countermodel(wanted) if wanted[sort] <= sizes[sort]);
        let short = (0..sizes.len()).filter(is_short).map(|sort| Sort(sort as u32));
        let goes_on =
            search.retry_in_all_sizes(*blamed) || search.grow(short)? || blamed.is_some_and(|it| search.ban(it));
        if !goes_on && !search.try_anew() {
            break;
        }
    }
    Ok(false)
}
