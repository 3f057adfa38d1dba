//! The game that the engines search: the prover gives up moves that can never help it.
//!
//! It claims only what it needs, and keeps its pending tracks deterministic. Steps that make progress
//! by those tracks alone count as accepting, and [`Frame::relation`] puts them back into the relation.

use hyperreg_automata::{Bdds, Nfa};
use hyperreg_check::regular::claims::{Claim, all_pending, deterministic_pending, each, next};
use hyperreg_check::regular::game::Game;
use hyperreg_check::regular::language::Language;
use hyperreg_check::regular::rules::Rules;
use hyperreg_check::regular::tracks::{HERE, NEXT, NOW, OTHER, Player, blank, same, somewhere};
use hyperreg_model::error::Outcome;
use hyperreg_model::logic::{Atom, Formula};

/// The formula holds, and would not without this claim for the process `HERE`.
fn needs(formula: &Formula, claim: &Claim) -> Formula {
    let reads = |atom: &Atom| matches!(atom, Atom::Bit { bit, .. } if *bit == claim.slot);
    if !formula.contains(&|part| matches!(part, Formula::Atom(atom) if reads(atom))) {
        return Formula::Constant(false);
    }
    let without = formula.map_atoms(&|atom| match *atom {
        Atom::Bit { at, .. } if reads(atom) && !claim.uniform => {
            Formula::Atom(*atom).and(!Formula::Atom(Atom::Equal(at, HERE)))
        }
        _ if reads(atom) => Formula::Constant(false),
        _ => Formula::Atom(*atom),
    });
    formula.clone().and(!without)
}

/// The claim around this one needs it at this moment.
fn wanted(rules: &Rules, claim: &Claim, moment: usize) -> Formula {
    let Some(parent) = rules.claims.iter().find(|parent| Some(parent.slot) == claim.parent) else {
        return if moment == NOW { needs(&rules.body, claim) } else { Formula::Constant(false) };
    };
    let set = match (&parent.done, moment) {
        (None, NOW) => return Formula::Constant(false),
        (None, _) => parent.set(NOW),
        _ => parent.set(moment),
    };
    let reasons = parent.done.iter().chain([&parent.holds]).map(|part| needs(&part.substitute(HERE, OTHER), claim));
    set.substitute(HERE, OTHER).and(Formula::any(reasons).map_traces(&|_| moment)).exists(OTHER)
}

fn restrictions(rules: &Rules) -> (Formula, Formula) {
    let claims = &rules.claims;
    let plausible = each(claims, |claim| claim.done.as_ref().map(|_| claim.set(NOW).implies(claim.holds.clone())));
    let first = each(claims, |claim| Some(claim.set(NOW).implies(wanted(rules, claim, NOW))));
    let later = each(claims, |claim| {
        let carried = claim.done.clone().map_or(Formula::Constant(false), |done| claim.set(NOW).and(!done));
        Some(claim.set(NEXT).implies(carried.or(wanted(rules, claim, NEXT))))
    });
    let conceded = |moment| rules.conceded.map_or(Formula::Constant(false), |slot| somewhere(slot, moment));
    let step = Formula::all([later, next(&plausible), deterministic_pending(claims)]);
    (Formula::all([first, plausible, all_pending(claims, NOW)]), step.or(conceded(NEXT)))
}

/// The order that comes before any relation: first conceding, then fewer pending eventualities.
#[derive(Clone)]
pub(super) struct Frame {
    lower: Nfa,
    level: Nfa,
}

impl Frame {
    pub fn none() -> Frame {
        Frame { lower: Nfa::empty(), level: Nfa::universal() }
    }

    pub fn new(g: &Bdds, rules: &Rules) -> Outcome<Frame> {
        let pending = || rules.claims.iter().filter_map(|claim| claim.pending);
        let shrinks =
            Formula::all(pending().map(|slot| Formula::bit(NEXT, slot, HERE).implies(Formula::bit(NOW, slot, HERE))));
        let fewer = Formula::all([same(rules.conceded, NOW, NEXT), shrinks.forall(HERE), !same(pending(), NOW, NEXT)]);
        let concedes = blank(rules.conceded, NOW).and(!blank(rules.conceded, NEXT));
        let level = same(pending().chain(rules.conceded), NOW, NEXT);
        Ok(Frame {
            lower: Language::from(fewer.or(concedes)).automaton(g)?,
            level: Language::from(level).automaton(g)?,
        })
    }

    /// The game in which a step down the frame is accepting.
    pub fn apply(&self, g: &Bdds, game: Game) -> Outcome<Game> {
        Ok(if self.lower.is_empty() {
            game
        } else {
            Game { accepting: game.accepting.union(&self.lower).minimize(g)?, ..game }
        })
    }

    /// The same for a game without the restriction, where other steps must be held to the level.
    pub fn impose(&self, g: &Bdds, game: Game) -> Outcome<Game> {
        let game = self.apply(g, game)?;
        Ok(Game { prover_move: game.prover_move.intersect(g, &game.accepting.union(&self.level))?.reduce(g)?, ..game })
    }

    /// The relation for the real game, from one for the framed game.
    pub fn relation(&self, g: &Bdds, inner: &Nfa) -> Outcome<Nfa> {
        Ok(if self.lower.is_empty() {
            inner.clone()
        } else {
            self.lower.union(&self.level.intersect(g, inner)?).minimize(g)?
        })
    }

    /// What that relation ranks by.
    pub fn describe(&self, inner: Option<String>) -> Option<String> {
        let own = (!self.lower.is_empty()).then(|| "the eventualities that are still pending".to_owned());
        own.into_iter().chain(inner).reduce(|first, second| format!("{first}, then {second}"))
    }
}

/// If the prover's traces depend on the refuter's at the start alone, lets the refuter move as it likes.
/// The letters then no longer differ by the refuter's tracks.
fn detached(g: &Bdds, game: Game) -> Outcome<Game> {
    let theirs = g.vars([NOW, NEXT].into_iter().flat_map(|moment| game.tracks.owned(Player::Refuter, moment)));
    let blind = |nfa: &Nfa| nfa.guards().all(|guard| g.exists(theirs, guard) == guard);
    if !blind(&game.prover_move) || !blind(&game.accepting) || game.fair != Nfa::universal() {
        return Ok(game);
    }
    let domain = game.domain.project(g, theirs).minimize(g)?;
    Ok(Game { refuter_move: domain.clone(), domain, ..game })
}

pub(super) fn game(g: &Bdds, rules: &Rules, prophetic: bool) -> Outcome<(Game, Frame)> {
    if rules.claims.is_empty() && rules.conceded.is_none() {
        return Ok((Game::new(g, rules)?, Frame::none()));
    }
    let ((start, step), mut strict, frame) = (restrictions(rules), rules.clone(), Frame::new(g, rules)?);
    (strict.prover_start, strict.prover_move) = (strict.prover_start.and(start), strict.prover_move.and(step));
    let game = frame.apply(g, Game::new(g, &strict)?)?;
    Ok((if rules.conceded.is_none() && !prophetic { detached(g, game)? } else { game }, frame))
}
