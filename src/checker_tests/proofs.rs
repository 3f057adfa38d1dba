//! Proofs of random properties, whole and damaged, for their own systems and for near relatives.

use std::sync::Mutex;

use fastrand::Rng;
use hyperreg_budget::Budget;
use hyperreg_check::quantified::{Proof, check};
use hyperreg_instance::finite::check_rules;
use hyperreg_lemmas::{Attempt, prove};
use hyperreg_model::error::Outcome;
use hyperreg_model::rules::{Goal, Instance, Property, RuleSystem};
use hyperreg_model::source::Span;
use hyperreg_prover::close_all;
use hyperreg_race::portfolio::attempt;
use hyperreg_testkit::{has_tool, on_a_full_stack, seeds, systems as random};

use super::damage::damaged;
use super::protocols::{Family, Recipe};
use super::{read, small_sizes, z3};
use crate::context::Context;
use crate::options::Options;

/// For one search, one check, or the verdict at one size.
const WORK: u64 = 3_000_000;
const MOST_STATES: usize = 500;
const RELATIVES: usize = 8;
/// Most relatives are as true as the original. The first is the first false one among so many.
const DRAWS: usize = 24;

struct Question {
    system: RuleSystem,
    property: Property,
    /// For the message of a failure.
    text: String,
}

impl Question {
    fn written(recipe: &Recipe) -> Question {
        let text = recipe.text();
        let mut protocol = read(&text);
        Question { system: protocol.system, property: protocol.properties.remove(0), text }
    }

    /// By listing the states where that is enough, and else by decision diagrams. `None` if it is too large.
    fn holds_at(&self, sizes: Vec<usize>, context: &Context) -> Option<bool> {
        let Question { system, property, .. } = self;
        if let Goal::Safety(checks) = &property.goal
            && let Some(states) = random::reachable(system, &sizes, MOST_STATES)
        {
            let instance = Instance::new(&system.terms, sizes);
            let passes = |state: &[_]| checks.iter().all(|check| random::holds(system, &instance, check.holds, state));
            return Some(states.iter().all(|(state, _)| passes(state)));
        }
        let decide = |budget| check_rules(system, property, sizes, None, &context.for_instance(), &budget);
        Some(attempt(&Budget::unlimited(), WORK, decide).unwrap()?.is_none_or(|decision| decision.holds))
    }

    fn is_violated(&self, most: usize, context: &Context) -> bool {
        let sizes = small_sizes(&self.system.terms, most).into_iter();
        sizes.map_while(|sizes| self.holds_at(sizes, context)).any(|holds| !holds)
    }

    fn proof(&self, context: &Context) -> Option<Proof> {
        let search = |budget| {
            prove(&self.system, &self.property, &Default::default(), &Mutex::default(), &context.for_lemmas(), &budget)
        };
        match attempt(&Budget::unlimited(), WORK, search).unwrap_or_else(|_| panic!("an error on\n{}", self.text)) {
            Some(Attempt::Proved(proof)) => Some(*proof),
            _ => None,
        }
    }

    /// The same arguments, with the evidence that the prover and the automata find for them on this system.
    fn with_new_evidence(&self, proof: &Proof, budget: &Budget) -> Outcome<Option<Proof>> {
        let Ok(sessions) = proof.sessions(&self.system, &self.property, budget) else { return Ok(None) };
        let mut renewed = proof.clone();
        for (mut session, evidence) in sessions.into_iter().zip(&mut renewed.evidence) {
            close_all(&mut session, budget)?;
            if !evidence.by_automata.is_empty() {
                session.use_automata(&session.open_goals(), budget)?;
            }
            if session.ensure_closed().is_err() {
                return Ok(None);
            }
            *evidence = session.evidence();
        }
        Ok(Some(renewed))
    }

    fn accepts(&self, proof: &Proof) -> bool {
        let check = |budget| check(&self.system, &self.property, proof, &budget);
        attempt(&Budget::unlimited(), WORK, check).unwrap() == Some(Ok(()))
    }

    /// Offers a proof as it is, and then with new evidence, since stale evidence would be refused even where the
    /// obligations are too weak. Gives the form that is accepted, if any.
    fn accepted(&self, proof: &Proof) -> Option<Proof> {
        if self.accepts(proof) {
            return Some(proof.clone());
        }
        let renewed =
            attempt(&Budget::unlimited(), WORK, |budget| self.with_new_evidence(proof, &budget)).unwrap()??;
        assert!(self.accepts(&renewed), "the prover's evidence is refused for\n{}", self.text);
        Some(renewed)
    }

    fn z3(&self, proof: &Proof) -> Option<bool> {
        z3(proof.sessions(&self.system, &self.property, &Budget::unlimited()).ok()?, &proof.evidence)
    }
}

#[derive(Debug, Default)]
struct Tally {
    /// Properties that hold at the first two sizes.
    plausible: usize,
    proved: usize,
    /// Proofs, whole or damaged, that were offered for a false property.
    forged: usize,
    /// Proofs that were accepted although they were damaged, or made for a relative.
    survived: usize,
    /// Z3's verdicts: invalid, and valid.
    judged: [usize; 2],
}

/// `make` gives a question, and a way to make its relatives.
fn try_to_prove_falsehoods<R>(cases: u64, make: impl Fn(u64) -> (Question, R) + Send + 'static)
where
    R: Fn(&mut Rng) -> Question,
{
    let has_z3 = has_tool("z3");
    on_a_full_stack(move || {
        let (options, mut tally) = (Options { jobs: 1, ..Options::default() }, Tally::default());
        let context = &Context::new(&options);
        for seed in seeds(cases) {
            let ((question, relative), rng) = (make(seed), &mut Rng::with_seed(seed));
            let is_plausible = !question.is_violated(2, context);
            tally.plausible += usize::from(is_plausible);
            let Some(proof) = (is_plausible || seed % 4 == 0).then(|| question.proof(context)).flatten() else {
                continue;
            };
            assert!(!question.is_violated(4, context), "seed {seed} is proved:\n{}", question.text);
            tally.proved += 1;
            let mut judge = |question: &Question, offered: &Proof, accepted: Option<&Proof>, is_false: bool| {
                let (proof, is_accepted) = (accepted.unwrap_or(offered), accepted.is_some());
                let case = || format!("seed {seed}:\n{}\n{}", question.text, serde_json::to_string(proof).unwrap());
                assert!(!(is_accepted && is_false), "a false property is proved at {}", case());
                if let Some(is_valid) = (has_z3 && seed % 8 == 1).then(|| question.z3(proof)).flatten() {
                    assert!(if is_valid { !is_false } else { !is_accepted }, "Z3 says {is_valid} at {}", case());
                    tally.judged[usize::from(is_valid)] += 1;
                }
            };
            assert!(question.accepts(&proof), "seed {seed}: a proof that was found is refused\n{}", question.text);
            judge(&question, &proof, Some(&proof), false);
            let mut false_one = (0..DRAWS).map(|_| relative(rng)).find(|other| other.is_violated(2, context));
            for _ in 0..RELATIVES {
                let (other, broken) = (false_one.take().unwrap_or_else(|| relative(rng)), damaged(rng, &proof));
                judge(&question, &broken, question.accepted(&broken).as_ref(), false);
                let accepted = [&proof, &broken].map(|proof| other.accepted(proof));
                let survived = accepted.iter().flatten().count();
                let is_false = other.is_violated(if survived > 0 { 4 } else { 2 }, context);
                judge(&other, &proof, accepted[0].as_ref(), is_false);
                assert!(!(accepted[1].is_some() && is_false), "seed {seed}, damaged: {}\n{broken:?}", other.text);
                tally.forged += 2 * usize::from(is_false);
                tally.survived += survived;
            }
        }
        println!("{tally:?}");
        assert!(tally.proved as u64 > cases / 8 && 2 * tally.proved > tally.plausible, "{tally:?}");
        assert!(tally.forged > tally.proved && tally.survived > tally.proved, "{tally:?}");
        assert!(!has_z3 || tally.judged.iter().all(|&count| count > 0), "{tally:?}");
    });
}

fn in_family(family: Family, cases: u64) {
    try_to_prove_falsehoods(cases, move |seed| {
        let recipe = Recipe::new(family, &mut Rng::with_seed(seed));
        (Question::written(&recipe), move |rng: &mut Rng| Question::written(&recipe.relative(rng)))
    });
}

#[test]
fn no_false_check_is_proved_of_systems_with_every_feature() {
    try_to_prove_falsehoods(100, |seed| {
        let (whole, checks) = random::system(seed);
        let property = Property::new("it", Span::default(), Goal::Safety(checks));
        // The proof is for the system without its last rule. A relative has it, or starts in more states.
        let mut system = whole.clone();
        system.rules.pop();
        let question = Question { system: system.clone(), property: property.clone(), text: String::new() };
        let relative = move |rng: &mut Rng| {
            let (mut system, mut start) = (system.clone(), system.terms.conjuncts(system.initial));
            let at = rng.usize(..=start.len());
            if at < start.len() {
                start[at] = random::conditions(&mut system.terms, rng.u64(..), 1)[0];
                system.initial = system.terms.and(start);
            } else {
                system = whole.clone();
            }
            Question { system, property: property.clone(), text: format!("with part {at} changed") }
        };
        (question, relative)
    });
}

#[test]
fn no_false_safety_formula_is_proved() {
    in_family(Family::Safety, 80);
}

#[test]
fn no_false_liveness_is_proved() {
    in_family(Family::Liveness, 80);
}

#[test]
fn no_false_property_of_two_runs_is_proved() {
    in_family(Family::Pairs, 60);
}

#[test]
fn no_false_property_with_a_witness_is_proved() {
    in_family(Family::Witnesses, 60);
}
