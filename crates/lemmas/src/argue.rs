//! Finds the argument for one case: deductions where it needs them, then lemmas, and then whatever
//! more the trusted checker turns out to need.

use super::advice::{Advice, Fate};
use super::guesses;
use super::inductions::add_inductions;
use super::lemmas::{Obstacle, Search};
use super::limit::{Endless, Ranking};
use super::samples::{Samples, small_sizes};
use super::stages::{Stage, stages};
use crate::automata::compile::Conditions;
use crate::budget::Budget;
use crate::config::Context;
use crate::error::{Error, Outcome};
use crate::model::rules::{Kind, Term, Terms, Var};
use crate::portfolio::attempt;
use crate::proof::quantified::{Argument, Case, Deduction, Limit, Obligation, Open, Stored};
use crate::tuning;

/// How far the search for an argument came.
pub(super) struct Setback {
    pub terms: Terms,
    /// The rule that no rank stops, if that is the trouble.
    pub endless: Option<String>,
    /// Whether the goals are those of a rank.
    pub has_rank: bool,
    pub obstacle: Option<Obstacle>,
    /// Lemmas that are inductive in the small instances.
    pub settled: Vec<Term>,
    /// The hints that were of no use, with the reason.
    pub hints: Vec<(Term, Fate)>,
}

impl Setback {
    /// The processes of a sample in which the rank fails.
    pub fn rank_fails_with(&self) -> Option<usize> {
        Some(self.obstacle.as_ref().filter(|_| self.has_rank)?.violated.as_ref()?[0])
    }
}

/// Whether the trusted checker accepts an argument.
pub(super) type Judge<'a> = &'a dyn Fn(&Stored<Argument>, &Budget) -> Outcome<bool>;

/// Whether a quick sample shows that a goal of the case fails.
pub(super) fn is_hopeless(case: &Case, context: &Context, budget: &Budget) -> Outcome<bool> {
    let mut search = Search::new(case.system.clone(), &case.goals, &[], Vec::new(), context, budget);
    search.sample(2, 2)?;
    Ok(!search.test_samples()?)
}

/// Leaves out the variables that cannot matter to a case, which would only swell its graphs and its samples.
fn focus(case: &mut Case, advice: &mut Advice, budget: &Budget) -> Outcome<()> {
    let goals = case.goals.iter().flat_map(|goal| goal.conclusions.iter().map(|it| it.1).chain([goal.premise]));
    let conditions = case.conditions.iter().flat_map(|it| it.fires.iter().copied().chain([it.enabled]));
    let Some(slice) =
        case.system.focused(goals.chain(conditions).chain(case.lasting.clone()).chain(advice.kept.clone()).collect())
    else {
        return Ok(());
    };
    // If the case has no start, the reason may lie among those variables.
    let mut samples = Samples::new(budget);
    for processes in 2..=3 {
        if samples.len() == 0 {
            samples.include(&case.system, &small_sizes(&case.system.terms, processes, tuning::FEW_VALUES))?;
        }
    }
    if samples.len() > 0 {
        case.system = slice;
        let terms = &case.system.terms;
        let is_kept = |variable: Var| terms.variable(variable).kind != Kind::Choice;
        let stays = |term: Term| terms.reads([term]).into_iter().all(is_kept);
        advice.lemmas.retain(|&lemma| stays(lemma));
        advice.ranks.retain(|rank| stays(rank.body));
        advice
            .deductions
            .retain(|(Deduction::Settles { rank: it, .. } | Deduction::Neglects { region: it, .. })| stays(it.body));
        advice.twins.retain(|&(one, other)| is_kept(one) && is_kept(other));
    }
    Ok(())
}

/// The argument for a case. `setback` always holds the state of the search, also when it is stopped.
pub(super) fn argue(
    mut case: Case,
    advice: &Advice,
    judge: Judge,
    setback: &mut Option<Setback>,
    context: &Context,
    budget: &Budget,
) -> Outcome<Option<Stored<Argument>>> {
    let mut advice = advice.clone();
    advice.lemmas.extend(guesses::rich_goals(&case.system.terms, &case.goals));
    if !case.is_whole {
        focus(&mut case, &mut advice, budget)?;
    }
    let mut attempt =
        Attempt { case, goals: Vec::new(), advice: &advice, argument: Argument::default(), judge, context };
    if !attempt.case.needs_limit {
        attempt.goals = attempt.case.goals.clone();
        return attempt.finish(setback, budget);
    }
    for graphs in tuning::GRAPHS {
        let ranking = context.timed("graphs", || Ranking::new(&mut attempt.case, graphs, budget))?;
        let found = context.timed("ranks", || ranking.search(&advice.deductions, &advice.ranks))?;
        let deductions = match found {
            Ok(deductions) => deductions,
            Err(Endless { rule, raised }) => {
                let (terms, hints) = (attempt.case.system.terms, advice.useless_hints(&raised));
                *setback = Some(Setback {
                    terms,
                    endless: Some(rule),
                    has_rank: false,
                    obstacle: None,
                    settled: vec![],
                    hints,
                });
                return Ok(None);
            }
        };
        attempt.goals = Limit::obligations(&mut attempt.case, &deductions).map_err(Error::internal)?;
        attempt.argument.limit = Some(deductions);
        let found = attempt.finish(setback, budget)?;
        // Larger graphs can only help if the rank is at fault.
        if found.is_some() || setback.as_ref().and_then(Setback::rank_fails_with).is_none() {
            return Ok(found);
        }
    }
    Ok(None)
}

/// The search for the lemmas of an argument.
struct Attempt<'a> {
    case: Case,
    goals: Vec<Obligation>,
    advice: &'a Advice,
    /// All of it but the lemmas.
    argument: Argument,
    judge: Judge<'a>,
    context: &'a Context,
}

impl Attempt<'_> {
    /// The argument, or else a setback.
    fn finish(&self, setback: &mut Option<Setback>, budget: &Budget) -> Outcome<Option<Stored<Argument>>> {
        let Attempt { case, goals, advice, context, .. } = self;
        let mut search = Search::new(case.system.clone(), goals, &advice.lemmas, advice.twins.clone(), context, budget);
        let outcome = self.strengthen(&mut search, budget);
        if !matches!(outcome, Ok(Some(_))) {
            let (settled, obstacle, hints) =
                (search.settled(), search.obstacle.take(), advice.useless_hints(&search.fates));
            *setback = Some(Setback {
                terms: search.system.terms,
                endless: None,
                has_rank: case.needs_limit,
                obstacle,
                settled,
                hints,
            });
        }
        outcome
    }

    fn with(&self, lemmas: &[Term]) -> Argument {
        Argument { lemmas: lemmas.iter().copied().map(Open::closed).collect(), ..self.argument.clone() }
    }

    /// Whether automata can express the case.
    fn is_finite(&self) -> bool {
        let system = &self.case.system;
        let parameters: Vec<_> = system.rules.iter().flat_map(|rule| rule.parameters.iter().copied()).collect();
        Conditions::new(&system.terms, &parameters, &system.roots().collect::<Vec<_>>()).is_ok()
    }

    /// The argument with these lemmas, if the checker accepts it: by instances, or else by automata.
    fn accepted(&self, terms: &Terms, lemmas: &[Term], budget: &Budget) -> Outcome<Option<Stored<Argument>>> {
        let mut stored = Stored::export(terms, self.with(lemmas));
        if self.context.timed("checker", || (self.judge)(&stored, budget))? {
            return Ok(Some(stored));
        }
        stored.content.uses_automata = true;
        let accepts = |share: Budget| self.context.timed("checker with automata", || (self.judge)(&stored, &share));
        let is_accepted = self.is_finite() && attempt(budget, tuning::AUTOMATA_CHECK_WORK, accepts)? == Some(true);
        Ok(is_accepted.then_some(stored))
    }

    fn by_induction(&self, search: &mut Search, lemmas: &[Term], budget: &Budget) -> Outcome<Option<Stored<Argument>>> {
        let (mut argument, is_ordered, terms) = (self.with(lemmas), search.is_ordered(), &mut search.system.terms);
        if !self.context.timed("inductions", || add_inductions(&self.case, is_ordered, terms, &mut argument, budget))? {
            return Ok(None);
        }
        let stored = Stored::export(terms, argument);
        Ok((self.judge)(&stored, budget)?.then_some(stored))
    }

    /// Starts anew with the equations between counts that the samples suggest. Without them, a search that
    /// needs one lists the ways to have one, two and three members, and never ends.
    fn by_counting(&self, search: &mut Search, stage: &Stage, budget: &Budget) -> Outcome<Option<Stored<Argument>>> {
        let mut case = Case { system: search.system.clone(), ..self.case.clone() };
        let balances = guesses::balances(&mut case, &mut search.samples)?;
        search.system.terms = case.system.terms.clone();
        if balances.is_empty() {
            return Ok(None);
        }
        let candidates = [&balances[..], &self.advice.lemmas].concat();
        let prove = |share: Budget| {
            let mut search =
                Search::new(case.system, &self.goals, &candidates, self.advice.twins.clone(), self.context, &share);
            let Some(lemmas) = stage.lemmas(&mut search, self.context)? else { return Ok(None) };
            self.accepted(&search.system.terms, &lemmas, &share)
        };
        Ok(attempt(budget, tuning::COUNTING_WORK, prove)?.flatten())
    }

    /// Searches stage by stage, until the checker accepts the lemmas.
    fn strengthen(&self, search: &mut Search, budget: &Budget) -> Outcome<Option<Stored<Argument>>> {
        // The last lemmas that were not accepted, and the last that inductions did not help.
        let (mut rejected, mut hopeless) = (None, None);
        for (at, stage) in stages(search).iter().enumerate() {
            let (lemmas, mut found) = (stage.lemmas(search, self.context)?, None);
            if let Some(own) = lemmas.as_ref().filter(|_| lemmas != rejected) {
                found = self.accepted(&search.system.terms, own, budget)?;
            }
            if found.is_none() && at == 0 && search.obstacle.as_ref().is_none_or(|it| it.violated.is_none()) {
                found = self.by_counting(search, stage, budget)?;
            }
            if let Some(own) = lemmas.as_ref().filter(|_| found.is_none() && at > 0 && lemmas != hopeless)
                && !self.is_finite()
            {
                found = self.by_induction(search, own, budget)?;
                hopeless.clone_from(&lemmas);
            }
            if found.is_some() || lemmas.is_none() {
                return Ok(found);
            }
            rejected = lemmas;
        }
        self.by_weakening(search, budget)
    }

    /// The last resort, for a true candidate that calls for ever more processes, such as one about the length of
    /// a chain of pointers. Candidates stay small, and those that the checker cannot prove give way to others.
    fn by_weakening(&self, search: &mut Search, budget: &Budget) -> Outcome<Option<Stored<Argument>>> {
        let stage = Stage::confined(tuning::CONFINED_ELEMENTS);
        search.confine(tuning::CONFINED_ELEMENTS);
        for _ in 0..tuning::WEAKENING_ROUNDS {
            let Some(lemmas) = stage.lemmas(search, self.context)? else { break };
            let stored = Stored::export(&search.system.terms, self.with(&lemmas));
            let mut case = self.case.clone();
            let Ok(queries) = stored.import(&mut case.system.terms, 0).and_then(|it| case.queries(&it)) else { break };
            let mut unproved = Vec::new();
            for place in queries.hard_places(budget)? {
                let lemma = queries.obligations[place.0].conclusions[place.1].0.map(|at| lemmas[at]);
                if let Some(lemma) = lemma.filter(|it| !unproved.contains(it))
                    && !queries.follows(place, None, budget)?
                {
                    unproved.push(lemma);
                }
            }
            if unproved.is_empty() {
                return Ok((self.judge)(&stored, budget)?.then_some(stored));
            }
            search.ban(&unproved);
        }
        Ok(None)
    }
}
