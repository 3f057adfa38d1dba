//! Hand-written advice: used as given, completed where a half is missing, and never replaced in silence.

use std::sync::Mutex;

use hyperreg_automata::system::Problem;
use hyperreg_automata::{Bdd, Bdds, Nfa};
use hyperreg_budget::Budget;
use hyperreg_check::regular::check::{Advice, check, check_closed, lemmas, reject_start};
use hyperreg_check::regular::describe::state;
use hyperreg_check::regular::game::Game;
use hyperreg_check::regular::rules::{Plan, Rules};
use hyperreg_check::regular::tracks::{NOW, Player, THIRD};
use hyperreg_formats::mata::Mata;
use hyperreg_model::advice::{Condition, Rejection, Word};
use hyperreg_model::error::{Error, Outcome};
use hyperreg_model::limits;
use hyperreg_model::source::Source;
use hyperreg_race::portfolio::{Task, lock, race};

use super::arena::Arena;
use super::oracle::{Found, Oracle, Region, Search};
use super::restriction::Frame;
use super::{Conclusion, Supplied, ranking, schedule};
use crate::config::Context;
use crate::{Proof, files, tuning};

/// What the advice comes to without any search.
pub(super) enum Review {
    Proved(Box<Proof>),
    Rejected(Rejection),
    Open(Box<Completion>),
}

/// The search that is left.
pub(super) struct Completion {
    plan: Plan,
    /// Its game is what remains to be won.
    oracle: Oracle,
    frame: Frame,
    invariant: Option<Nfa>,
    relation: Option<Nfa>,
}

/// The game in which the refuter takes any step that needs the relation, and must not go on for ever.
fn needed_steps(g: &Bdds, game: &Game, invariant: &Nfa, relation: &Nfa) -> Outcome<Game> {
    let inside = ranking::confined(g, game, invariant)?;
    let needy = inside.refuter_move.difference(g, &inside.answered(g, &game.accepting, &Nfa::universal())?)?;
    let steps = needy.intersect(g, &inside.prover_move)?.intersect(g, &game.progress(g, relation)?)?;
    let mut tracks = game.tracks.clone();
    let refuter_move = steps.project(g, g.vars(std::mem::take(&mut tracks.passing))).reduce(g)?;
    tracks.list.iter_mut().for_each(|track| track.owner = Player::Refuter);
    Ok(Game { tracks, refuter_move, prover_move: Nfa::universal(), accepting: Nfa::empty(), ..inside })
}

pub(super) fn review(problem: &Problem, supplied: Supplied, context: &Context, budget: &Budget) -> Outcome<Review> {
    Bdds::scope(budget, |g| {
        let method = context.config.inclusion.clone();
        let (invariant, relation) =
            (supplied.invariant.map(Mata::parse).transpose()?, supplied.relation.map(Mata::parse).transpose()?);
        let named = [&invariant, &relation].into_iter().flatten().min_by_key(|file| file.values("Tracks").is_none());
        let mut plan = named.map_or(Ok(Plan::default()), |file| files::read_plan(file, problem))?;
        let beside = named.map(|file| std::path::Path::new(file.source.name()).to_owned()).unwrap_or_default();
        plan.strategies = files::read_strategies(g, problem, |name| {
            let cause = |error| {
                Error::input(format!(
                    "an existential trace comes before a universal one, so the advice needs its strategy beside it: {error}"
                ))
            };
            Source::read_stored(beside.with_file_name(name)).map_err(cause)
        })?;
        let rules = Rules::new(problem, &plan)?;
        let invariant = invariant.map(|file| files::read(g, &file, &rules.tracks, false)).transpose()?;
        let relation = relation.map(|file| files::read(g, &file, &rules.tracks, true)).transpose()?;
        let verdict = |invariant: &Nfa, relation: &Nfa| -> Outcome<Review> {
            let advice = Advice { plan: plan.clone(), invariant: invariant.store(g), relation: relation.store(g) };
            Ok(match context.timed("checker", || check(g, &method, problem, advice))? {
                Ok(accepted) => Review::Proved(Proof::new(g, accepted, problem)?),
                Err(rejection) => Review::Rejected(rejection),
            })
        };
        if let Some(invariant) = &invariant {
            // A relation that no step needs is ignored.
            match (verdict(invariant, &Nfa::empty())?, &relation) {
                (Review::Rejected(Rejection { condition: Condition::Descent, .. }), Some(relation)) => {
                    match verdict(invariant, relation)? {
                        Review::Rejected(Rejection { condition: Condition::Order, .. }) => {}
                        done => return Ok(done),
                    }
                }
                (Review::Rejected(Rejection { condition: Condition::Descent, .. }), None) => {}
                (done, _) => return Ok(done),
            }
        } else if let Some(rejection) = lemmas(g, &method, problem, &plan, &rules)? {
            return Ok(Review::Rejected(rejection));
        }
        let game = Game::new(g, &rules)?;
        let left = match (&invariant, &relation) {
            (Some(invariant), Some(relation)) => needed_steps(g, &game, invariant, relation)?,
            (Some(invariant), None) => ranking::confined(g, &game, invariant)?,
            (None, Some(relation)) => {
                Game { prover_move: game.prover_move.intersect(g, &game.progress(g, relation)?)?.reduce(g)?, ..game }
            }
            (None, None) => game,
        };
        let frame = Frame::new(g, &rules)?;
        Ok(Review::Open(Box::new(Completion { plan, oracle: Oracle::new(g, left)?, frame, invariant, relation })))
    })
}

impl Completion {
    /// Why no other half can exist, if this size shows it.
    pub fn fault_at(&self, size: usize, context: &Context, budget: &Budget) -> Outcome<Option<Rejection>> {
        self.oracle.open(budget, |g| {
let game = &self.oracle.game;
        let (arena, tracks) = (Arena::new(g, game, size), &game.tracks);
        if self.invariant.is_none() {
            if self.oracle.region(Region::Kept, size, context, budget)?.is_some() {
                return Ok(None);
            }
            let lost = arena.lost_starts(arena.winning(arena.reachable(Bdd::TRUE)?)?);
            let start =
                reject_start(g, tracks, &arena.layout.sample(g, lost, &[tracks.all(NOW), tracks.all(THIRD)].concat()));
            let message = format!(
                "at size {size}, no invariant goes with this relation: from some start, it lacks a step or has a cycle"
            );
            return Ok(Some(Rejection::new(Condition::Descent, message, start.words)));
        }
        let states = arena.layout.unroll(g, &game.domain);
        let (lost, vars) = (g.and(states, !arena.winning(states)?), arena.layout.spread(&tracks.all(NOW)));
        if lost.is_false() {
            return Ok(None);
        }
        let mut path = vec![g.pick_cube(lost, &vars)];
        let cycles = self.relation.is_some() && game.fair == Nfa::universal();
        while cycles && !path[..path.len() - 1].contains(&path[path.len() - 1]) {
            path.push(g.pick_cube(g.and(arena.successors(path[path.len() - 1]), lost), &vars));
            g.check()?;
        }
        let first = path.iter().position(|state| *state == path[path.len() - 1]).unwrap_or(0);
        let show = |(step, &one): (usize, &Bdd)| {
            let letters = state(g, tracks, &arena.layout.sample(g, one, &tracks.all(NOW)), NOW);
            Word::new(format!("state {}", step + 1), letters)
        };
        let message = match self.relation {
            Some(_) => format!("at size {size}, the steps that need the relation have a cycle"),
            None => format!(
                "at size {size}, no relation goes with this invariant: from this state, a play inside it never accepts again"
            ),
        };
        let words = path[first..].iter().enumerate().map(show).collect();
        Ok(Some(Rejection::new(Condition::Order, message, words)))
        })
    }

    /// A relation for the given invariant, under the frame or without it.
    fn rank(&self, framed: bool, context: &Context, budget: &Budget) -> Outcome<Option<(Found, Frame)>> {
        self.oracle.open(budget, |g| {
            let frame = if framed { self.frame.clone() } else { Frame::none() };
            let game = if framed { frame.impose(g, self.oracle.game.clone())? } else { self.oracle.game.clone() };
            if check_closed(g, &context.config.inclusion, &game, &Nfa::universal())?.is_some() {
                return Ok(None);
            }
            let invariant = self.invariant.as_ref().map(|invariant| invariant.store(g)).unwrap_or_default();
            Ok(ranking::complete(g, &game, &Nfa::universal(), context)?
                .map(|found| (Found { invariant, ..found }, frame)))
        })
    }

    /// An invariant for the given relation. Where that is no order itself, one within it is reported.
    fn surround(
        &self,
        problem: &Problem,
        search: Search,
        context: &Context,
        budget: &Budget,
    ) -> Outcome<Option<Conclusion>> {
        let Some(found) = schedule::run(search, &self.oracle, context, budget)? else { return Ok(None) };
        self.oracle.open(budget, |g| {
            let relation = self.relation.as_ref().map(|relation| relation.store(g)).unwrap_or_default();
            let advice = Advice { plan: self.plan.clone(), invariant: found.invariant.clone(), relation };
            Ok(Some(Conclusion::Proved(match check(g, &context.config.inclusion, problem, advice)? {
                Ok(accepted) => Proof::new(g, accepted, problem)?,
                Err(_) => {
                    schedule::conclude(problem, &self.plan, &self.oracle, &Frame::none(), found, context, budget)?
                }
            })))
        })
    }

    /// Searches for the missing half beside a size that shows that there is none, which goes to `rejection`.
    pub fn search(
        &self,
        problem: &Problem,
        rejection: &Mutex<Option<Rejection>>,
        context: &Context,
        budget: &Budget,
    ) -> Outcome<Option<Conclusion>> {
        let mut tasks = vec![Task::new(0, 4, |budget| {
            for size in 1..=limits::SIZE {
                if let Some(fault) = self.fault_at(size, context, &budget)? {
                    *lock(rejection) = Some(fault);
                    return Ok(Some(Conclusion::Unknown(super::Doubt::Rejected)));
                }
            }
            Ok(None)
        })];
        if self.invariant.is_some() {
            tasks.extend([true, false].map(|framed| {
                Task::new(if framed { 0 } else { tuning::UNRESTRICTED_DELAY }, 1, move |budget| {
                    let found = self.rank(framed, context, &budget)?;
                    found
                        .map(|(found, frame)| {
                            schedule::conclude(problem, &self.plan, &self.oracle, &frame, found, context, &budget)
                                .map(Conclusion::Proved)
                        })
                        .transpose()
                })
            }));
        } else {
            let searches = schedule::searches(context).into_iter();
            tasks.extend(searches.map(|(search, delay, cost)| {
                Task::new(delay, cost, move |budget| self.surround(problem, search, context, &budget))
            }));
        }
        race(tasks, 1, budget)
    }
}
