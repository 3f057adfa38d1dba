//! Finds the argument for one case: deductions where it needs them, then lemmas, and then whatever
//! more the trusted checker turns out to need.

use std::borrow::Cow;

use super::advice::{Advice, Fate, part};
use super::inductions::{self, close_by_induction};
use super::lemmas::{Obstacle, Search};
use super::limit::{Endless, Ranking};
use super::methods::Method;
use super::samples::{Samples, small_sizes};
use super::stages::{Stage, stages};
use super::{general, guesses, numbers};
use crate::automata::compile::Conditions;
use crate::budget::Budget;
use crate::config::Context;
use crate::error::{Error, Outcome};
use crate::model::rules::{Kind, State, Term, Terms, Var};
use crate::portfolio::attempt;
use crate::proof::quantified::{Argument, Case, Deduction, Limit, Obligation, Open, Session, Stored};
use crate::tuning;
use hyperreg_prover::{Effort, Finding, close_all, close_easy_goals, close_goal};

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
    /// If a rank fails, reachable states with their sizes. The first is one in which it does.
    pub sources: Vec<(Vec<usize>, State)>,
}

impl Setback {
    /// Gives its terms their real types and literals.
    pub fn uncut(&mut self) {
        let in_obstacle =
            self.obstacle.iter_mut().flat_map(|it| it.step.iter_mut().map(|it| &mut it.1).chain(&mut it.state));
        numbers::uncut(&mut self.terms, in_obstacle.chain(&mut self.settled));
    }

    /// The processes of a sample in which the rank fails.
    pub fn rank_fails_with(&self) -> Option<usize> {
        Some(self.obstacle.as_ref().filter(|_| self.has_rank)?.violated.as_ref()?[0])
    }
}

/// Looks for the evidence for the goals of an argument.
pub(super) type Closer<'a> = &'a mut dyn FnMut(&mut Session) -> Outcome<()>;

/// Offers an argument for the case at hand to the trusted checker, which says whether all its goals get closed.
pub(super) type Judge<'a> = &'a dyn Fn(Stored<Argument>, &Budget, Closer) -> Outcome<bool>;

/// Whether a quick sample shows that a goal of the case fails.
pub(super) fn is_hopeless(mut case: Case, context: &Context, budget: &Budget) -> Outcome<bool> {
    numbers::cut(&mut case, &mut Advice::default());
    let mut search = Search::new(case.system, &case.goals, &[], Vec::new(), context, budget);
    search.sample(2, 2)?;
    Ok(!search.test_samples()?)
}

/// Whether automata can express the case.
pub(super) fn fits_automata(Case { system, .. }: &Case) -> bool {
    let parameters: Vec<_> = system.rules.iter().flat_map(|rule| rule.parameters.iter().copied()).collect();
    numbers::reach(&system.terms).is_none()
        && Conditions::new(&system.terms, &parameters, &system.roots().collect::<Vec<_>>()).is_ok()
}

/// Leaves out the variables that cannot matter to a case, which would only swell its graphs and its samples.
fn focus(case: &mut Case, advice: &mut Advice, method: Method, budget: &Budget) -> Outcome<()> {
    let goals = case.goals.iter().flat_map(|goal| goal.conclusions.iter().map(|it| it.1).chain([goal.premise]));
    let conditions = case.conditions.iter().flat_map(|it| it.fires.iter().copied().chain([it.enabled]));
    let Some(slice) =
        case.system.focused(goals.chain(conditions).chain(case.lasting.clone()).chain(advice.kept.clone()).collect())
    else {
        return Ok(());
    };
    // If the case has no start, the reason may lie among those variables.
    let (mut samples, mut whole) = (Samples::new(budget), Cow::Borrowed(&*case));
    if method == Method::General && numbers::are_many(&case.system.terms) {
        numbers::cut(whole.to_mut(), &mut Advice::default());
    }
    for processes in 2..=3 {
        if samples.len() == 0 {
            samples.include(&whole.system, &small_sizes(&whole.system.terms, processes, tuning::FEW_VALUES))?;
        }
    }
    if samples.len() > 0 {
        case.system = slice;
        let terms = &case.system.terms;
        let is_kept = |variable: Var| terms.variable(variable).kind != Kind::Choice;
        let stays = |term: Term| terms.reads([term]).into_iter().all(is_kept);
        advice.lemmas.retain(|&lemma| stays(lemma));
        advice.plain.retain(|&lemma| stays(lemma));
        advice.ranks.retain(|deduction| stays(part(deduction).body));
        advice.deductions.retain(|deduction| stays(part(deduction).body));
        advice.twins.retain(|&(one, other)| is_kept(one) && is_kept(other));
    }
    Ok(())
}

/// Whether the judge has accepted an argument for a case. `setback` always holds the state of the search, also when it is stopped.
pub(super) fn argue(
    mut case: Case,
    advice: &Advice,
    judge: Judge,
    setback: &mut Option<Setback>,
    (method, context): (Method, &Context),
    budget: &Budget,
) -> Outcome<bool> {
    let mut advice = advice.clone();
    advice.goals = guesses::rich_goals(&case.system.terms, &case.goals);
    advice.lemmas.extend(&advice.goals);
    // The cut makes guards read every number that a rule changes, so it comes second.
    if !case.is_whole {
        focus(&mut case, &mut advice, method, budget)?;
    }
    let guards = if method == Method::General { numbers::cut(&mut case, &mut advice) } else { None };
    let mut attempt = Attempt { case, guards, goals: Vec::new(), advice: &advice, limit: None, judge, method, context };
    if !attempt.case.needs_limit {
        attempt.goals = attempt.case.goals.clone();
        return attempt.finish(setback, budget);
    }
    let (mut sources, mut round) = (Vec::new(), 0);
    while let Some(&graphs) = tuning::GRAPHS.get(round / tuning::ROUNDS_WITH_SOURCES) {
        let mut ranking = context.timed("graphs", || Ranking::new(&mut attempt.case, graphs, &sources, budget))?;
        (ranking.ranks_first, ranking.guards) = (method == Method::General, attempt.guards.as_deref());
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
                    sources: Vec::new(),
                });
                return Ok(false);
            }
        };
        attempt.goals = Limit::obligations(&mut attempt.case, &deductions).map_err(Error::internal)?;
        attempt.limit = Some(deductions);
        let found = attempt.finish(setback, budget)?;
        // Larger graphs can only help if the rank is at fault.
        if found || setback.as_ref().and_then(Setback::rank_fails_with).is_none() {
            return Ok(found);
        }
        let more = setback.as_mut().map_or(Vec::new(), |it| std::mem::take(&mut it.sources));
        round += if more.is_empty() { tuning::ROUNDS_WITH_SOURCES } else { 1 };
        sources.splice(0..0, more);
    }
    Ok(false)
}

/// The search for the lemmas of an argument.
struct Attempt<'a> {
    case: Case,
    /// If the numbers of the case have been cut, its guards without the cut.
    guards: Option<Vec<Term>>,
    goals: Vec<Obligation>,
    advice: &'a Advice,
    limit: Option<Vec<Deduction>>,
    judge: Judge<'a>,
    method: Method,
    context: &'a Context,
}

impl Attempt<'_> {
    /// Whether an argument is accepted. If not, there is a setback.
    fn finish(&self, setback: &mut Option<Setback>, budget: &Budget) -> Outcome<bool> {
        let Attempt { case, goals, advice, context, .. } = self;
        if self.method == Method::General {
            // That search keeps within the cut by itself, and would take the cut for a part of the rule.
            let mut case = Cow::Borrowed(case);
            for (at, &guard) in self.guards.iter().flatten().enumerate() {
                case.to_mut().system.rules[at].guard = guard;
            }
            return general::argue(
                &case,
                goals,
                advice,
                &|terms, lemmas, closer| self.offer(terms, lemmas, budget, closer),
                setback,
                context,
                budget,
            );
        }
        let mut search = Search::new(case.system.clone(), goals, &advice.lemmas, advice.twins.clone(), context, budget);
        let outcome = self.strengthen(&mut search, budget);
        if !matches!(outcome, Ok(true)) {
            let (settled, obstacle, hints) =
                (search.settled(), search.obstacle.take(), advice.useless_hints(&search.fates));
            *setback = Some(Setback {
                terms: search.system.terms,
                endless: None,
                has_rank: case.needs_limit,
                obstacle,
                settled,
                hints,
                sources: Vec::new(),
            });
        }
        outcome
    }

    fn offer(&self, terms: &Terms, lemmas: &[Term], budget: &Budget, closer: Closer) -> Outcome<bool> {
        let lemmas = lemmas.iter().copied().map(Open::closed).collect();
        let argument = Argument { closures: self.case.closure_names(), lemmas, limit: self.limit.clone() };
        self.context.timed("prover", || (self.judge)(numbers::export(terms, argument), budget, closer))
    }

    /// Whether these lemmas make an argument: by instances, or else by automata.
    fn accepted(&self, terms: &Terms, lemmas: &[Term], budget: &Budget) -> Outcome<bool> {
        self.offer(terms, lemmas, budget, &mut |session| {
            if close_all(session, budget)? == Finding::Open && fits_automata(&self.case) {
                let goals = session.open_goals();
                attempt(budget, tuning::AUTOMATA_CHECK_WORK, |share| session.use_automata(&goals, &share))?;
            }
            Ok(())
        })
    }

    fn by_induction(&self, search: &Search, lemmas: &[Term], budget: &Budget) -> Outcome<bool> {
        let groups = inductions::suggested(&self.case, search.is_ordered(), &search.system.terms);
        self.offer(&search.system.terms, lemmas, budget, &mut |session| {
            close_easy_goals(session, budget)?;
            close_by_induction(session, &groups, budget)
        })
    }

    /// Starts anew with the equations between counts that the samples suggest. Without them, a search that
    /// needs one lists the ways to have one, two and three members, and never ends.
    fn by_counting(&self, search: &mut Search, stage: &Stage, budget: &Budget) -> Outcome<bool> {
        let mut case = Case { system: search.system.clone(), ..self.case.clone() };
        let balances = guesses::balances(&mut case, &mut search.samples)?;
        search.system.terms = case.system.terms.clone();
        if balances.is_empty() {
            return Ok(false);
        }
        let candidates = [&balances[..], &self.advice.lemmas].concat();
        let prove = |share: Budget| {
            let mut search =
                Search::new(case.system, &self.goals, &candidates, self.advice.twins.clone(), self.context, &share);
            let Some(lemmas) = stage.lemmas(&mut search, self.context)? else { return Ok(false) };
            self.accepted(&search.system.terms, &lemmas, &share)
        };
        Ok(attempt(budget, tuning::COUNTING_WORK, prove)? == Some(true))
    }

    /// Searches stage by stage, until the checker accepts the lemmas.
    fn strengthen(&self, search: &mut Search, budget: &Budget) -> Outcome<bool> {
        // The last lemmas that were not accepted, and the last that inductions did not help.
        let (mut rejected, mut hopeless) = (None, None);
        for (at, stage) in stages(search).iter().enumerate() {
            let (lemmas, mut found) = (stage.lemmas(search, self.context)?, false);
            if let Some(own) = lemmas.as_ref().filter(|_| lemmas != rejected) {
                found = self.accepted(&search.system.terms, own, budget)?;
            }
            if !found && at == 0 && search.obstacle.as_ref().is_none_or(|it| it.violated.is_none()) {
                found = self.by_counting(search, stage, budget)?;
            }
            if let Some(own) = lemmas.as_ref().filter(|_| !found && at > 0 && lemmas != hopeless)
                && !fits_automata(&self.case)
            {
                found = self.by_induction(search, own, budget)?;
                hopeless.clone_from(&lemmas);
            }
            if found || lemmas.is_none() {
                return Ok(found);
            }
            rejected = lemmas;
        }
        self.by_weakening(search, budget)
    }

    /// The last resort, for a true candidate that calls for ever more processes, such as one about the length of
    /// a chain of pointers. Candidates stay small, and those that the checker cannot prove give way to others.
    fn by_weakening(&self, search: &mut Search, budget: &Budget) -> Outcome<bool> {
        let stage = Stage::confined(tuning::CONFINED_ELEMENTS);
        search.confine(tuning::CONFINED_ELEMENTS);
        for _ in 0..tuning::WEAKENING_ROUNDS {
            let Some(lemmas) = stage.lemmas(search, self.context)? else { break };
            let mut unproved = Vec::new();
            let is_accepted = self.offer(&search.system.terms, &lemmas, budget, &mut |session| {
                close_easy_goals(session, budget)?;
                // The goals about no lemma come last, and matter only once all lemmas stand.
                for goal in session.open_goals() {
                    let lemma = session.goals().list[goal].lemma.map(|at| lemmas[at]);
                    if lemma.map_or(unproved.is_empty(), |it| !unproved.contains(&it))
                        && close_goal(session, goal, &[], &Effort::USUAL, budget)? != Finding::Proved
                    {
                        unproved.extend(lemma);
                    }
                }
                Ok(())
            })?;
            if unproved.is_empty() {
                return Ok(is_accepted);
            }
            search.ban(&unproved);
        }
        Ok(false)
    }
}
