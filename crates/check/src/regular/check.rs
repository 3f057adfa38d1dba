//! The checker: the only place where advice becomes a proof.

use hyperreg_automata::inclusion::Method;
use hyperreg_automata::system::Problem;
use hyperreg_automata::{Bdd, Bdds, Nfa, StoredNfa};
use hyperreg_model::advice::{Condition, Rejection, Word};
use hyperreg_model::error::{Error, Outcome};

use super::describe::{state, word};
use super::game::Game;
use super::rules::{Plan, Rules};
use super::tracks::{NEXT, NOW, Player, THIRD, Tracks};

/// An invariant and a relation, over the slots of the game that the plan gives.
#[derive(Clone, Debug)]
pub struct Advice {
    pub plan: Plan,
    pub invariant: StoredNfa,
    pub relation: StoredNfa,
}

/// Advice that has passed. Only [`check`] makes one.
#[derive(Clone, Debug)]
pub struct Accepted {
    advice: Advice,
    tracks: Tracks,
}

impl Accepted {
    pub fn advice(&self) -> &Advice {
        &self.advice
    }

    pub fn tracks(&self) -> &Tracks {
        &self.tracks
    }
}

/// What the refuter chose, in the user's names; nothing if it moves no track.
fn refuters_part(g: &Bdds, tracks: &Tracks, letters: &[Bdd], moment: usize, caption: &str) -> Option<Word> {
    let (owner, moment) = if tracks.passing.is_empty() { (Player::Refuter, moment) } else { (Player::Prover, THIRD) };
    let slots: Vec<usize> = tracks.slots_of(owner).collect();
    (!slots.is_empty()).then(|| Word::new(caption.to_owned(), word(g, tracks, letters, moment, &slots)))
}

pub fn reject_start(g: &Bdds, tracks: &Tracks, letters: &[Bdd]) -> Rejection {
    let message =
        format!("at size {}, no initial state that satisfies the property is in the invariant", letters.len());
    Rejection::new(Condition::Start, message, refuters_part(g, tracks, letters, NOW, "start").into_iter().collect())
}

pub(crate) fn reject_step(g: &Bdds, tracks: &Tracks, letters: &[Bdd], condition: Condition) -> Rejection {
    let cause = match condition {
        Condition::Step => "has no answer that keeps its claims and stays in the invariant",
        _ => "has no answer that is accepting or descends in the relation",
    };
    let from = Word::new("state".to_owned(), state(g, tracks, letters, NOW));
    let words = [from].into_iter().chain(refuters_part(g, tracks, letters, NEXT, "move")).collect();
    let message = format!("at size {}, a step from a state of the invariant {cause}", letters.len());
    Rejection::new(condition, message, words)
}

/// The first of the conditions Start and Step that fails even with the best relation.
pub fn check_closed(g: &Bdds, method: &Method, game: &Game, invariant: &Nfa) -> Outcome<Option<Rejection>> {
    if let Some(letters) = game.missed_start(g, method, invariant)? {
        return Ok(Some(reject_start(g, &game.tracks, &letters)));
    }
    let missed = game.missed_step(g, method, invariant, &Nfa::universal())?;
    Ok(missed.map(|letters| reject_step(g, &game.tracks, &letters, Condition::Step)))
}

fn conditions(g: &Bdds, method: &Method, game: &Game, invariant: &Nfa, relation: &Nfa) -> Outcome<Option<Rejection>> {
    if let Some(letters) = game.missed_start(g, method, invariant)? {
        return Ok(Some(reject_start(g, &game.tracks, &letters)));
    }
    if let Some(letters) = game.missed_step(g, method, invariant, &game.progress(g, relation)?)? {
        let open = check_closed(g, method, game, invariant)?;
        return Ok(open.or_else(|| Some(reject_step(g, &game.tracks, &letters, Condition::Descent))));
    }
    Ok(game.missed_chain(g, method, invariant, relation)?.map(|letters| {
        let states = [("first", NOW), ("second", NEXT), ("third", THIRD)];
        let message = "the relation leads from the first state to the second and on to the third, \
                       but not from the first to the third";
        let words =
            states.map(|(caption, moment)| Word::new(caption.to_owned(), state(g, &game.tracks, &letters, moment)));
        Rejection::new(Condition::Order, message.into(), words.into())
    }))
}

/// The first fault of the plan itself: of a strategy, a declared invariant or a conserved count.
pub fn lemmas(g: &Bdds, method: &Method, problem: &Problem, plan: &Plan, rules: &Rules) -> Outcome<Option<Rejection>> {
    for lemma in &rules.lemmas {
        if let Some(letters) = method.counterexample(g, &lemma.all.automaton(g)?, &lemma.within.automaton(g)?)? {
            let words = vec![Word::new("state".to_owned(), state(g, &rules.tracks, &letters, NOW))];
            return Ok(Some(Rejection::new(lemma.condition, lemma.fault.clone(), words)));
        }
    }
    for balance in &plan.balances {
        if let Some(message) = balance.fault(g, &problem.system)? {
            return Ok(Some(Rejection::new(Condition::Balance, message, Vec::new())));
        }
    }
    Ok(None)
}

/// Builds the game anew from the problem and the plan, and checks the advice against it.
pub fn check(g: &Bdds, method: &Method, problem: &Problem, advice: Advice) -> Outcome<Result<Accepted, Rejection>> {
    let rules = Rules::new(problem, &advice.plan)?;
    let owned = |var: u32| rules.tracks.list.iter().any(|track| track.slot == var as usize / 4);
    let over_tracks = |nfa: &StoredNfa, last: usize| nfa.reads().all(|var| owned(var) && var as usize % 4 <= last);
    if !over_tracks(&advice.invariant, NOW) || !over_tracks(&advice.relation, NEXT) {
        return Err(Error::internal("the advice reads more than the states of the game").into());
    }
    let (invariant, relation) = (advice.invariant.load(g, |var| var), advice.relation.load(g, |var| var));
    let rejection = match lemmas(g, method, problem, &advice.plan, &rules)? {
        None => conditions(g, method, &Game::new(g, &rules)?, &invariant, &relation)?,
        found => found,
    };
    g.check()?;
    Ok(rejection.map_or(Ok(Accepted { advice, tracks: rules.tracks }), Err))
}

#[cfg(test)]
mod tests {
    use super::*;
    use hyperreg_automata::compile::Encoding;
    use hyperreg_budget::Budget;
    use hyperreg_formats::language;
    use hyperreg_model::source::Source;

    /// The encoding of protocols drops such invariants, so no file brings one this far.
    #[test]
    fn a_false_invariant_of_the_system_is_not_assumed() {
        let g = Bdds::new(Budget::unlimited());
        let text = "var a: bool = false\nrule set(i) { a[i] := true }\nproperty p: forall t. X (forall i. !a_t[i])";
        let source = Source::new("protocol", text);
        let protocol = language::read(&source).unwrap();
        let mut problem = Encoding::new(&g, &protocol.system).unwrap().problem(&protocol.properties[0]).unwrap().0;
        let (nothing, everything) = (Nfa::empty().store(&g), Nfa::universal().store(&g));
        let start = problem.system.initial.clone();
        for (invariant, condition) in [(nothing.clone(), Condition::Start), (start, Condition::Step)] {
            problem.system.invariant = Some(invariant);
            let advice = Advice { plan: Plan::default(), invariant: everything.clone(), relation: nothing.clone() };
            let rejection = check(&g, &Method::Antichain, &problem, advice).unwrap().unwrap_err();
            assert!(rejection.condition == condition && rejection.message.contains("declared"), "{rejection:?}");
        }
    }
}
