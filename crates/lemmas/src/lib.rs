//! The search for quantified proofs. Nothing here is trusted: every proof goes through
//! [`crate::proof::quantified`].
//!
//! For each strategy of the existential traces (`witnesses.rs`), each case of the property is argued
//! (`argue.rs`). A case about infinite runs first gets its deductions (`limit.rs`). Their
//! obligations, or the case's own, are then the goals of the search for lemmas (`lemmas/`), which starts
//! from hints and guesses (`advice.rs`) and goes through ever larger instances (`stages.rs`).

mod advice;
mod argue;
mod columns;
pub mod config;
mod cube;
pub mod describe;
mod equations;
mod features;
mod frame;
mod generalise;
mod graphs;
mod guesses;
mod implicant;
mod inductions;
mod lemmas;
mod limit;
mod one_run;
mod roles;
mod samples;
mod stages;
pub mod tuning;
mod views;
mod vocabulary;
mod weights;
mod witnesses;

use hyperreg_automata as automata;
use hyperreg_budget as budget;
use hyperreg_check as proof;
use hyperreg_circuit as circuit;
use hyperreg_formats as formats;
use hyperreg_instance::explicit;
use hyperreg_model as model;
use hyperreg_model::{error, logic};
use hyperreg_race::portfolio;

use std::sync::Mutex;

use advice::{Advice, Suggestions};
use argue::{Judge, Setback, argue, is_hopeless};
pub use describe::describe;
use frame::Frame;
use samples::small_sizes;

use crate::budget::{Budget, Cancel};
use crate::config::Context;
use crate::error::Outcome;
use crate::model::rules::{Goal, Hint, Property, RuleSystem, Term, Var};
use crate::portfolio::{attempt, lock};
use crate::proof::quantified::{Argument, Case, Cases, Open, Product, Proof, Stored, Strategy, VERSION, check};

pub enum Attempt {
    /// The trusted checker has accepted it.
    Proved(Box<Proof>),
    /// A sampled state of an instance with these sizes breaks a safety property of one run.
    Violated {
        sizes: Vec<usize>,
    },
    Failed,
    /// Why the property has no proof of this kind.
    Unfit(String),
}

#[derive(Clone, Copy, Debug)]
pub enum Missing {
    Invariant,
    Rank,
    Witness,
}

/// How far the best attempt came.
#[derive(Clone, Debug)]
pub struct Failure {
    pub missing: Missing,
    /// Invariants that hold at every size.
    pub proved: Vec<String>,
    pub step: Option<String>,
    /// The hints that were given up, each with the reason.
    pub hints: Vec<String>,
}

/// What the proofs of other properties of the system have shown. It gives candidates for lemmas.
#[derive(Clone, Default)]
pub struct Known {
    /// Conditions that hold in every reachable state.
    pub invariants: Vec<Term>,
    pub arguments: Vec<Stored<Argument>>,
}

impl Known {
    /// Those that speak of one run of the system, and of nothing else.
    fn lemmas(&self, product: &mut Product) -> Vec<Term> {
        let arguments = self.arguments.iter().filter_map(|it| it.import(&mut product.system.terms, 0).ok());
        let mut lemmas: Vec<Term> = arguments.flat_map(|argument| argument.lemmas).map(|lemma| lemma.body).collect();
        let is_own = |variable: &Var| product.origin(*variable).is_some_and(|(_, trace)| trace == 0);
        lemmas.retain(|&lemma| product.system.terms.reads([lemma]).iter().all(is_own));
        [&self.invariants[..], &lemmas].concat()
    }
}

struct Prover<'a> {
    system: &'a RuleSystem,
    property: &'a Property,
    product: Product,
    suggestions: Suggestions,
    context: &'a Context,
    budget: &'a Budget,
}

impl Prover<'_> {
    /// The argument for a case that has no initial state, as when the formula only asks how a witness starts.
    fn without_start(&self, case: &Case, judge: Judge) -> Outcome<Option<Stored<Argument>>> {
        let mut frame = Frame::new(
            &case.system.terms,
            small_sizes(&case.system.terms, 2, 2),
            &self.context.config.solver,
            self.budget,
        );
        if let Some(start) = frame.literals(&case.system.terms, &[case.system.initial], &[], &[])?
            && frame.exclude(&start)?.is_none()
        {
            return Ok(None);
        }
        let argument =
            Argument { lemmas: vec![Open::closed(Term::FALSE)], limit: Some(Vec::new()), ..Argument::default() };
        let stored = Stored::export(&case.system.terms, argument);
        Ok(judge(&stored, self.budget)?.then_some(stored))
    }

    /// The argument for a case. One about the infinite runs of several traces gets a short try by itself, and then
    /// the help of what holds of one run.
    fn argue(
        &self,
        mut case: Case,
        (strategies, moving): (&[Strategy], &[usize]),
        judge: Judge,
        setback: &mut Option<Setback>,
    ) -> Outcome<Option<Stored<Argument>>> {
        let (advice, context) = (Advice::new(&mut case, &self.product, strategies, &self.suggestions), self.context);
        if case.needs_limit
            && !strategies.is_empty()
            && let Some(argument) = self.without_start(&case, judge)?
        {
            return Ok(Some(argument));
        }
        if !case.needs_limit || moving.len() == 1 {
            return argue(case, &advice, judge, setback, context, self.budget);
        }
        let alone = |share: Budget| argue(case.clone(), &advice, judge, setback, context, &share);
        let first = attempt(self.budget, tuning::WORK_BEFORE_ONE_RUN, alone)?;
        if let Some(Some(argument)) = first {
            return Ok(Some(argument));
        }
        let (mut helped, mut lifted) = (case.clone(), advice.clone());
        if one_run::lift(self, moving, &mut helped, &mut lifted)?
            && let Some(argument) = argue(helped, &lifted, judge, setback, context, self.budget)?
        {
            return Ok(Some(argument));
        }
        if first.is_some() { Ok(None) } else { argue(case, &advice, judge, setback, context, self.budget) }
    }

    fn accepts(&self, proof: &Proof) -> Outcome<bool> {
        Ok(check(self.system, self.property, proof, self.budget)?.is_ok())
    }

    /// Tries one strategy for each existential trace. `setback` gets the case that fails, and whether
    /// the strategy is to blame.
    fn attempt(&self, strategies: &[Strategy], setback: &mut (Option<Setback>, bool)) -> Outcome<Attempt> {
        let stored = Stored::export(&self.product.system.terms, strategies.to_vec());
        let cases = match Cases::new(self.product.clone(), &stored) {
            Ok(cases) => cases,
            Err(reason) => return Ok(Attempt::Unfit(reason)),
        };
        let proof = |arguments| Proof { version: VERSION, strategies: stored.clone(), arguments };
        for at in (0..cases.len()).filter(|&at| !strategies.is_empty() && cases.ways(at)[0]) {
            if cases.case(at, false).map_or(Ok(true), |case| is_hopeless(&case, self.context, self.budget))? {
                return Ok(Attempt::Failed);
            }
        }
        let mut arguments = Vec::new();
        for at in 0..cases.len() {
            for needs_limit in [false, true].into_iter().filter(|&way| cases.ways(at)[usize::from(way)]) {
                let case = match cases.case(at, needs_limit) {
                    Ok(case) => case,
                    Err(reason) => return Ok(Attempt::Unfit(reason)),
                };
                // With one case, the check of the whole proof is the only one.
                let judge = |argument: &Stored<Argument>, budget: &Budget| match cases.len() {
                    1 => Ok(check(self.system, self.property, &proof(vec![argument.clone()]), budget)?.is_ok()),
                    _ => cases.accepts(at, argument, budget),
                };
                let is_whole = case.is_whole;
                setback.1 = cases.is_about_witness(at);
                // What became of the hints without a limit is still worth telling.
                let earlier = setback.0.as_ref().filter(|_| needs_limit && cases.ways(at)[0]);
                let earlier = earlier.map_or(Vec::new(), |it| it.hints.clone());
                let argument = self.argue(case, (strategies, &cases.moving), &judge, &mut setback.0);
                if let Some(Setback { hints, .. }) = &mut setback.0 {
                    hints.retain(|(hint, _)| earlier.iter().all(|(known, _)| known != hint));
                    hints.extend(earlier);
                }
                arguments.extend(argument?);
                if arguments.len() > at {
                    break;
                }
                if is_whole {
                    let violated = setback.0.as_ref().and_then(|it| it.obstacle.as_ref()?.violated.clone());
                    return Ok(violated.map_or(Attempt::Failed, |sizes| Attempt::Violated { sizes }));
                }
            }
            if arguments.len() <= at {
                return Ok(Attempt::Failed);
            }
        }
        let proof = proof(arguments);
        Ok(if cases.len() == 1 || self.accepts(&proof)? { Attempt::Proved(Box::new(proof)) } else { Attempt::Failed })
    }

    /// Tries the strategies in turn.
    fn attempt_all(&mut self, setback: &mut (Option<Setback>, bool)) -> Outcome<Attempt> {
        let mut outcome = Attempt::Failed;
        for strategies in witnesses::candidates(&mut self.product, &self.property.hints) {
            outcome = self.attempt(&strategies, setback)?;
            if !matches!(outcome, Attempt::Failed | Attempt::Unfit(_)) {
                break;
            }
        }
        Ok(outcome)
    }

    /// The proof whose lemmas are the declared invariants, if they are enough.
    fn pasted(&self) -> Outcome<Option<Proof>> {
        let claimed = self.system.invariants.iter().filter(|invariant| invariant.is_claimed);
        let lemmas: Vec<Open> = claimed.map(|invariant| Open::closed(invariant.check.holds)).collect();
        if lemmas.is_empty() || self.product.copies.len() > 1 {
            return Ok(None);
        }
        let arguments = vec![Stored::export(&self.system.terms, Argument { lemmas, ..Argument::default() })];
        let proof = Proof { version: VERSION, strategies: Stored::export(&self.system.terms, Vec::new()), arguments };
        Ok(self.accepts(&proof)?.then_some(proof))
    }
}

fn suggestions(product: &mut Product, property: &Property, known: &Known) -> Suggestions {
    let on_each = |product: &mut Product, conditions: Vec<Term>| -> Vec<Term> {
        let traces = product.copies.len();
        let each = conditions.into_iter().flat_map(|condition| (0..traces).map(move |trace| (condition, trace)));
        each.map(|(condition, trace)| product.on(trace, condition)).collect()
    };
    let declared = product.system.invariants.iter().map(|invariant| invariant.check.holds).collect();
    let (mut declared, mut hinted, mut ranks) = (on_each(product, declared), Vec::new(), Vec::new());
    for hint in property.hints.iter().filter(|_| matches!(property.goal, Goal::Formula(_))) {
        match hint {
            Hint::Invariant(condition) => hinted.push(product.flatten(*condition)),
            Hint::Rank(parts) => ranks.extend(parts.iter().map(|&part| product.flatten(part))),
            Hint::Witness { .. } => {}
        }
    }
    let guesses = [guesses::remembered, guesses::quorums, guesses::outcomes].map(|guess| guess(&mut product.system));
    let guesses = [known.lemmas(product), guesses.concat()].concat();
    let mut guesses = [on_each(product, guesses), equations::masked_equalities(product)].concat();
    for list in [&mut declared, &mut hinted, &mut ranks, &mut guesses] {
        list.retain(|&it| !product.system.terms.has_sets([it]));
    }
    let lemmas = [&declared[..], &hinted, &guesses].concat();
    Suggestions { lemmas, hinted: [&hinted[..], &ranks].concat(), ranks, declared }
}

/// Searches for a proof for every size. Unless a proof is
/// found, `best` gets what the search can tell, also when it is stopped.
pub fn prove(
    system: &RuleSystem,
    property: &Property,
    known: &Known,
    best: &Mutex<Option<Failure>>,
    context: &Context,
    budget: &Budget,
) -> Outcome<Attempt> {
    let mut product = match Product::new(system, property) {
        Ok(product) => product,
        Err(reason) => return Ok(Attempt::Unfit(reason)),
    };
    let suggestions = suggestions(&mut product, property, known);
    let mut prover = Prover { system, property, product, suggestions, context, budget };
    if let Some(proof) = prover.pasted()? {
        return Ok(Attempt::Proved(Box::new(proof)));
    }
    let mut setback = (None, false);
    let mut outcome = prover.attempt_all(&mut setback);
    if matches!(outcome, Ok(Attempt::Failed)) && witnesses::suggests_mirror(&prover.product) {
        let mut product = prover.product.clone();
        product.add_mirror();
        let suggestions = prover.suggestions.clone();
        match (Prover { product, suggestions, ..prover }).attempt_all(&mut (None, false)) {
            Ok(Attempt::Unfit(_)) => {}
            mirrored => outcome = mirrored,
        }
    }
    let is_open =
        matches!(outcome, Ok(Attempt::Failed) | Err(crate::error::Failure::Stopped(crate::budget::Stop::Timeout)));
    if is_open {
        let (grace, product) = (Budget::new(Some(tuning::TIME_TO_EXPLAIN), None, Cancel::default()), &prover.product);
        let missing = if product.universal == product.copies.len() { Missing::Invariant } else { Missing::Witness };
        *lock(best) = Some(match setback {
            (Some(setback), is_witness) => describe::failure(product, property, setback, is_witness, &grace),
            (None, _) => Failure { missing, proved: Vec::new(), step: None, hints: Vec::new() },
        });
    }
    outcome
}
