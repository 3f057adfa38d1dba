//! The rules of the game for a problem, stated as languages. `docs/regular.md` explains them.

use std::sync::Arc;

use hyperreg_automata::StoredNfa;
use hyperreg_automata::system::{Problem, Property, System};
use hyperreg_model::advice::Condition;
use hyperreg_model::error::Error;
use hyperreg_model::logic::Formula;

use super::balance::Balance;
use super::claims::Claim;
use super::language::Language;
use super::tracks::{NEXT, NOW, Player, SPARE, THIRD, Tracks, blank, same, somewhere, var};

/// How a block of existential traces moves before later universal ones are known. Each automaton is
/// over the slots of the game, and reads that block and earlier traces only.
#[derive(Clone, Debug)]
pub struct Strategy {
    pub start: Arc<StoredNfa>,
    pub step: Arc<StoredNfa>,
    /// The states that the strategy keeps to, and in which it always has a move.
    pub domain: Arc<StoredNfa>,
}

/// The choices that turn a problem into one game. Every choice is sound.
#[derive(Clone, Debug, Default)]
pub struct Plan {
    /// The temporal subformulas that the refuter owns, by number.
    pub foreseen: Vec<usize>,
    /// Whether the refuter's eventualities have pending tracks.
    pub fairness: bool,
    pub concede: bool,
    /// Whether the tracks of subformulas without a free index are set at the first process only.
    pub sparse: bool,
    /// Whether starts that satisfy the body with no claim need no advice.
    pub skip_trivial: bool,
    pub strategies: Vec<Strategy>,
    pub balances: Vec<Balance>,
}

/// An inclusion that the rules rest on.
#[derive(Clone, Debug)]
pub struct Lemma {
    pub condition: Condition,
    /// What is wrong if it fails.
    pub fault: String,
    pub all: Language,
    pub within: Language,
}

#[derive(Clone, Debug)]
pub struct Rules {
    pub tracks: Tracks,
    /// Holds in every state of a play. The refuter has no move outside it.
    pub domain: Language,
    pub refuter_start: Language,
    pub prover_start: Language,
    pub refuter_move: Language,
    pub prover_move: Language,
    pub accepting: Language,
    pub fair: Language,
    pub lemmas: Vec<Lemma>,
    /// The slots of each trace that the refuter moves by the system's steps.
    pub universal: Vec<Vec<usize>>,
    /// For a formula: its body over the tracks, the prover's claims, and the track for conceding.
    pub body: Formula,
    pub claims: Vec<Claim>,
    pub conceded: Option<usize>,
}

/// The automata of a system, to be placed on any slots.
pub struct Placed {
    initial: Arc<StoredNfa>,
    step: Arc<StoredNfa>,
    invariant: Option<Arc<StoredNfa>>,
}

impl Placed {
    pub fn new(system: &System) -> Placed {
        let shared = |nfa: &StoredNfa| Arc::new(nfa.clone());
        Placed {
            initial: shared(&system.initial),
            step: shared(&system.step),
            invariant: system.invariant.as_ref().map(shared),
        }
    }

    pub fn initial(&self, slots: &[usize], moment: usize) -> Language {
        Language::of_system(&self.initial, slots, moment, moment)
    }

    pub fn step(&self, slots: &[usize], from: usize, to: usize) -> Language {
        Language::of_system(&self.step, slots, from, to)
    }

    pub fn invariant(&self, slots: &[usize], moment: usize) -> Language {
        self.invariant.as_ref().map_or(Language::constant(true), |nfa| Language::of_system(nfa, slots, moment, moment))
    }

    /// That the system's own invariant is inductive.
    pub fn lemmas(&self, slots: &[usize]) -> Vec<Lemma> {
        let lemma = |condition, fault: &str, all, moment| Lemma {
            condition,
            fault: fault.into(),
            all,
            within: self.invariant(slots, moment),
        };
        let start = lemma(
            Condition::Start,
            "the declared invariants miss an initial configuration",
            self.initial(slots, NOW),
            NOW,
        );
        let steps = self.invariant(slots, NOW).and(self.step(slots, NOW, NEXT));
        let step = lemma(Condition::Step, "a step leaves the declared invariants", steps, NEXT);
        if self.invariant.is_some() { vec![start, step] } else { Vec::new() }
    }
}

impl Rules {
    /// A game in which nobody is bound to anything, and every step is accepting.
    pub fn free(tracks: Tracks) -> Rules {
        let anything = || Language::constant(true);
        Rules {
            tracks,
            domain: anything(),
            refuter_start: anything(),
            prover_start: anything(),
            refuter_move: anything(),
            prover_move: anything(),
            accepting: anything(),
            fair: anything(),
            lemmas: Vec::new(),
            universal: Vec::new(),
            body: Formula::Constant(true),
            claims: Vec::new(),
            conceded: None,
        }
    }

    pub fn new(problem: &Problem, plan: &Plan) -> Result<Rules, Error> {
        let mut rules = match &problem.property {
            Property::Formula(formula) => super::formula::rules(&problem.system, formula, plan)?,
            Property::Safety { bad } => safety(&problem.system, bad),
            Property::Game { answer, goal, everywhere } => game(&problem.system, answer, goal, *everywhere),
        };
        plan.balances.iter().enumerate().try_for_each(|(number, balance)| balance.restrict(number + 1, &mut rules))?;
        Ok(rules)
    }
}

fn one_system(system: &System, owner: Player) -> (Tracks, Vec<usize>) {
    let (mut tracks, slots) = (Tracks::default(), (0..system.width()).collect::<Vec<_>>());
    tracks.add_system(&system.vocabulary, None, &slots, owner);
    (tracks, slots)
}

/// The prover moves nothing, and has an answer as long as the configuration is not bad.
fn safety(system: &System, bad: &StoredNfa) -> Rules {
    let ((tracks, slots), placed, bad) =
        (one_system(system, Player::Refuter), Placed::new(system), Arc::new(bad.clone()));
    Rules {
        refuter_start: placed.initial(&slots, NOW),
        prover_start: !Language::of_system(&bad, &slots, NOW, NOW),
        refuter_move: placed.invariant(&slots, NOW).and(placed.step(&slots, NOW, NEXT)),
        prover_move: !Language::of_system(&bad, &slots, NEXT, NEXT),
        domain: placed.invariant(&slots, NOW),
        lemmas: placed.lemmas(&slots),
        universal: vec![slots],
        ..Rules::free(tracks)
    }
}

/// A state is a configuration before P1's move, and P1's result is the refuter's passing choice. To
/// reach every reachable configuration, the refuter may also *walk*: make the moves of both players.
fn game(system: &System, answer: &StoredNfa, goal: &StoredNfa, everywhere: bool) -> Rules {
    let ((mut tracks, slots), placed) = (one_system(system, Player::Prover), Placed::new(system));
    let (answer, goal, walk) = (Arc::new(answer.clone()), Arc::new(goal.clone()), tracks.slots);
    tracks.slots += 1;
    tracks.passing = (0..tracks.slots).map(|slot| var(slot, THIRD)).collect();
    let goal = |moment| Language::of_system(&goal, &slots, moment, moment);
    let answer = |from, to| Language::of_system(&answer, &slots, from, to);
    let (walks, plays) = (|| somewhere(walk, THIRD), || blank([walk], THIRD));
    let play = Language::All(vec![plays().into(), !goal(NOW), placed.step(&slots, NOW, THIRD), !goal(THIRD)]);
    let both = placed.step(&slots, NOW, SPARE).and(answer(SPARE, THIRD)).hide(&slots, SPARE);
    let everyone = |formula: Formula| formula.and(super::tracks::uniform(walk, THIRD));
    Rules {
        refuter_start: placed.initial(&slots, THIRD),
        prover_start: same(slots.clone(), NOW, THIRD).into(),
        refuter_move: if everywhere { play.or(both.and(everyone(walks()))) } else { play },
        prover_move: answer(THIRD, NEXT).and(plays()).or(everyone(walks()).and(same(slots.clone(), THIRD, NEXT))),
        accepting: goal(NEXT).or(walks()),
        ..Rules::free(tracks)
    }
}
