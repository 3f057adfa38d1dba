//! Strategies for existential traces that come before universal ones.
//!
//! A strategy first keeps to the states where its block can move for ever and keep the formula's own
//! invariants. Among the moves that remain it follows a *preference*. Small sizes then show which preferences lose.

use std::ops::Range;
use std::sync::Arc;

use hyperreg_automata::{Bdd, Bdds, Nfa, Var};
use hyperreg_check::regular::formula::Movers;
use hyperreg_check::regular::game::Game;
use hyperreg_check::regular::language::Language;
use hyperreg_check::regular::rules::Strategy;
use hyperreg_check::regular::tracks::{HERE, NEXT, NOW, Player, THIRD, Tracks, same, var};
use hyperreg_model::error::Outcome;
use hyperreg_model::logic::{Atom, Formula};
use hyperreg_race::portfolio::attempt;

use super::oracle::Oracle;
use super::searches::{fixpoint, learn};
use crate::config::Context;
use crate::tuning;

/// What a block prefers where it can, and how it breaks ties.
#[derive(Clone, Debug, Default)]
pub(super) struct Preference {
    /// A state to be in, over `NOW`.
    state: Option<Formula>,
    /// A step to take.
    step: Option<Formula>,
    /// Whether the last process is the most significant, and whether the greatest word wins.
    extreme: Option<(bool, bool)>,
}

fn on_slots(movers: &Movers, formula: &Formula) -> Formula {
    formula.map_atoms(&|&atom| match atom {
        Atom::Bit { trace, bit, at } => Formula::bit(NOW, movers.slots[trace][bit], at),
        atom => Formula::Atom(atom),
    })
}

/// Whether a formula is about one state of the block and earlier movers.
fn is_own(formula: &Formula, block: &Range<usize>) -> bool {
    let closed = !formula.has_temporal() && formula.free_indices().is_empty();
    closed && formula.reads_only_before(block.end) && !formula.reads_only_before(block.start)
}

fn own_parts<'a>(formula: &'a Formula, block: &Range<usize>, found: &mut Vec<&'a Formula>) {
    match is_own(formula, block) {
        true => found.push(formula),
        false => formula.operands().into_iter().for_each(|operand| own_parts(operand, block, found)),
    }
}

/// The conjuncts that every model has at its first step, or at every step.
fn demands(formula: &Formula, block: &Range<usize>, always: bool, found: &mut [Vec<Formula>; 2]) {
    match formula {
        _ if is_own(formula, block) => found[usize::from(always)].push(formula.clone()),
        Formula::And(operands) => operands.iter().for_each(|operand| demands(operand, block, always, found)),
        Formula::Always(operand) => demands(operand, block, true, found),
        _ => {}
    }
}

pub(super) fn preferences(movers: &Movers, block: &Range<usize>) -> Vec<Preference> {
    let extremes = [(false, false), (false, true), (true, false), (true, true)].map(Some);
    let mut preferences: Vec<Preference> =
        [None].into_iter().chain(extremes).map(|extreme| Preference { extreme, ..Preference::default() }).collect();
    let stays = same(movers.slots_of(block.clone()), NOW, NEXT);
    let mut biases = vec![(None, Some(stays.clone())), (None, Some(!stays))];
    for earlier in (0..block.start).filter(|&earlier| movers.slots[earlier].len() == movers.slots[block.start].len()) {
        let here = HERE;
        let pairs = movers.slots[earlier].iter().zip(&movers.slots[block.start]);
        let copies =
            Formula::all(pairs.map(|(&from, &to)| Formula::bit(NOW, from, here).iff(Formula::bit(NOW, to, here))));
        biases.push((Some(copies.forall(here)), None));
    }
    let mut goals = Vec::new();
    own_parts(&movers.miniscoped.body, block, &mut goals);
    biases.extend(goals.into_iter().take(4).map(|goal| (Some(on_slots(movers, goal)), None)));
    for (state, step) in biases {
        preferences.extend(extremes.map(|extreme| Preference { state: state.clone(), step: step.clone(), extreme }));
    }
    preferences
}

/// The choices that satisfy the filter, and all choices where none does.
fn prefer(g: &Bdds, tracks: &Tracks, choices: &Nfa, filter: Formula, moment: usize) -> Outcome<Nfa> {
    let liked = choices.intersect(g, &Language::from(filter).automaton(g)?)?;
    let rest = choices.difference(g, &liked.project(g, tracks.choice(g, Player::Prover, moment)))?;
    Ok(liked.union(&rest).reduce(g)?)
}

/// The lexicographically least or greatest choice.
fn extreme(
    g: &Bdds,
    tracks: &Tracks,
    choices: &Nfa,
    (last_first, greatest): (bool, bool),
    moment: usize,
) -> Outcome<Nfa> {
    let mut slots: Vec<usize> = tracks.slots_of(Player::Prover).collect();
    slots.sort_unstable();
    let (own, rival) = (|slot| g.var(var(slot, moment)), |slot| g.var(var(slot, THIRD)));
    let equal = g.all(slots.iter().map(|&slot| g.iff(own(slot), rival(slot))));
    let better = slots
        .iter()
        .rev()
        .fold(Bdd::FALSE, |later, &slot| g.ite(g.iff(own(slot), rival(slot)), later, rival(slot).signed(greatest)));
    let beats = Nfa {
        initial: vec![0],
        accepting: vec![false, true],
        edges: vec![vec![(equal, 0), (better, 1)], vec![(Bdd::TRUE, 1)]],
    };
    let owned = tracks.owned(Player::Prover, moment);
    let rivals = choices.rename(g, |var| if owned.contains(&var) { var + (THIRD - moment) as Var } else { var });
    let beaten = rivals.intersect(g, &if last_first { beats.reverse() } else { beats })?;
    Ok(choices.difference(g, &beaten.project(g, g.vars(tracks.owned(Player::Prover, THIRD))).reduce(g)?)?.reduce(g)?)
}

/// `None` if no states were found in which the block can always move.
pub(super) fn build(
    g: &Bdds,
    movers: &Movers,
    block: Range<usize>,
    earlier: &[Strategy],
    preference: &Preference,
    context: &Context,
) -> Outcome<Option<Strategy>> {
    let mut found = [Vec::new(), Vec::new()];
    demands(&movers.miniscoped.body, &block, false, &mut found);
    let [first, always] = found.map(|parts| on_slots(movers, &Formula::all(parts)));
    let mut rules = movers.survival(block, earlier);
    rules.prover_start = rules.prover_start.and(first.and(always.clone()));
    rules.prover_move = rules.prover_move.and(always.map_traces(&|_| NEXT));
    let oracle = Oracle::new(g, Game::new(g, &rules)?)?;
    let (game, tracks) = (&oracle.game, &oracle.game.tracks);
    let domain = attempt(g.budget(), tuning::STRATEGY_DOMAIN_WORK, |budget| {
        oracle.open(&budget, |g| {
            let exact = fixpoint::greatest(g, game, game.domain.clone(), context)?;
            Ok(if exact.is_some() { exact } else { learn::closed_set(&oracle, g, context)? }
                .map(|domain| domain.store(g)))
        })
    })?;
    let Some(domain) = domain.flatten() else { return Ok(None) };
    let mut choices = Vec::new();
    for (options, moment) in [(&game.prover_start, NOW), (&game.prover_move, NEXT)] {
        let mut own = options.intersect(g, &domain.load(g, |var| var + moment as Var))?.reduce(g)?;
        let state = preference.state.as_ref().map(|state| state.map_traces(&|_| moment));
        for filter in state.into_iter().chain(preference.step.clone().filter(|_| moment == NEXT)) {
            own = prefer(g, tracks, &own, filter, moment)?;
        }
        if let Some(which) = preference.extreme {
            own = extreme(g, tracks, &own, which, moment)?;
        }
        choices.push(Arc::new(own.store(g)));
    }
    Ok(Some(Strategy { start: choices[0].clone(), step: choices[1].clone(), domain: Arc::new(domain) }))
}
