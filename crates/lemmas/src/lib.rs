//! The search for quantified proofs. Nothing here is trusted: every proof goes through
//! [`crate::proof::quantified`].
//!
//! For each strategy of the existential traces (`witnesses.rs`), each case of the property is argued
//! (`argue.rs`). A case about infinite runs first gets its deductions (`limit.rs`). Their
//! obligations, or the case's own, are then the goals of a search for lemmas, which starts from hints and guesses
//! (`advice.rs`). There are two such searches (`methods.rs`).

mod advice;
mod agreements;
mod aims;
mod argue;
mod closures;
mod columns;
pub mod config;
mod cube;
pub mod describe;
mod dictated;
mod distances;
mod entries;
mod equations;
mod features;
mod foresight;
mod frame;
mod general;
mod generalise;
mod graphs;
mod guesses;
mod implicant;
mod inductions;
mod kinds;
mod lemmas;
mod limit;
mod literals;
mod methods;
mod numbers;
mod one_run;
mod pads;
mod prophecies;
mod ranks;
mod replies;
mod roles;
mod samples;
mod scans;
mod stages;
pub mod stated;
pub mod tuning;
mod views;
mod vocabulary;
mod weights;
mod wishes;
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

use std::cell::RefCell;
use std::sync::Mutex;

pub use advice::monitor_word;
use advice::{Advice, Step, StepKind, Suggestions};
use argue::{Closer, Judge, Setback, argue, is_hopeless};
use closures::Closure;
pub use describe::describe;
use foresight::Foresight;
use frame::Frame;
use methods::Method;
use samples::small_sizes;
use wishes::Wishes;

use crate::budget::{Budget, Cancel};
use crate::config::Context;
use crate::error::{Error, Outcome};
use crate::logic::Formula;
use crate::model::rules::{Binder, Goal, Hint, Property, RuleSystem, Side, Term, Var};
use crate::portfolio::{Task, attempt, lock, race};
use crate::proof::quantified::{
    Answer, Argument, Case, Cases, Direction, Draft, Open, Product, Proof, Stored, Strategy,
};
use hyperreg_prover::{STATED_GOAL_WORK, close_all, close_all_with};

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

/// What the start says of the constants alone. It holds in every state, and declared invariants may assume it.
pub fn axioms(system: &RuleSystem) -> Vec<Term> {
    let is_of_constants = |part: &Term| system.terms.reads([*part]).iter().all(|it| system.constants.contains(it));
    system.terms.conjuncts(system.initial).into_iter().filter(is_of_constants).collect()
}

/// Where the last attempt stopped.
#[derive(Default)]
struct Blame {
    setback: Option<Setback>,
    /// Whether that case is about the strategy, and not about the formula.
    is_witness: bool,
}

/// The search for the proof of one property.
struct Proving<'a> {
    system: &'a RuleSystem,
    property: &'a Property,
    product: Product,
    suggestions: Suggestions,
    method: Method,
    context: &'a Context,
    budget: &'a Budget,
}

impl Proving<'_> {
    /// Argues a case that has no initial state, as when the formula only asks how a witness starts.
    fn without_start(&self, case: &Case, judge: Judge) -> Outcome<bool> {
        let mut case = case.clone();
        numbers::cut(&mut case, &mut Advice::default());
        let mut frame = Frame::new(
            &case.system.terms,
            small_sizes(&case.system.terms, 2, 2),
            &self.context.config.solver,
            self.budget,
        );
        if let Some(start) = frame.literals(&case.system.terms, &[case.system.initial], &[], &[])?
            && frame.exclude(&start)?.is_none()
        {
            return Ok(false);
        }
        let argument =
            Argument { closures: Vec::new(), lemmas: vec![Open::closed(Term::FALSE)], limit: Some(Vec::new()) };
        let stored = Stored::export(&case.system.terms, argument);
        judge(stored, self.budget, &mut |session| close_all(session, self.budget).map(drop))
    }

    /// Argues a case. One about the infinite runs of several traces gets a short try by itself, and then
    /// the help of what holds of one run.
    fn argue(
        &self,
        mut case: Case,
        (strategies, moving): (&[Strategy], &[usize]),
        judge: Judge,
        setback: &mut Option<Setback>,
    ) -> Outcome<bool> {
        let advice = Advice::new(&mut case, &self.product, strategies, &self.suggestions).map_err(Error::internal)?;
        let context = self.context;
        let is_guessed = self.suggestions.closures.iter().any(|it| it.declared.is_none());
        if is_guessed && closures::are_refuted(&case, &advice, context, self.budget)? {
            return Ok(false);
        }
        if case.needs_limit && !strategies.is_empty() && self.without_start(&case, judge)? {
            return Ok(true);
        }
        if !case.needs_limit || moving.len() == 1 {
            return argue(case, &advice, judge, setback, (self.method, context), self.budget);
        }
        let alone = |share: Budget| argue(case.clone(), &advice, judge, setback, (self.method, context), &share);
        let first = attempt(self.budget, tuning::WORK_BEFORE_ONE_RUN, alone)?;
        if first == Some(true) {
            return Ok(true);
        }
        let (mut helped, mut lifted) = (case.clone(), advice.clone());
        if one_run::lift(self, moving, &mut helped, &mut lifted)?
            && argue(helped, &lifted, judge, setback, (self.method, context), self.budget)?
        {
            return Ok(true);
        }
        if first.is_some() {
            Ok(false)
        } else {
            argue(case, &advice, judge, setback, (self.method, context), self.budget)
        }
    }

    /// Whether a sample reaches what a case awaits. That is no failure yet if the case also supposes something of the
    /// witness for ever, since it may catch up.
    fn fails_at_once(&self, case: Case, supposed: &[Formula<Term>]) -> Outcome<bool> {
        let mut lasting = Vec::new();
        for formula in supposed.iter().filter(|it| matches!(it, Formula::Always(_))) {
            formula.visit_atoms(&mut |&atom| lasting.push(atom));
        }
        let mut origins = case.system.terms.reads(lasting).into_iter().filter_map(|it| self.product.origin(it));
        Ok(origins.all(|(_, trace)| trace < self.product.universal) && is_hopeless(case, self.context, self.budget)?)
    }

    /// Tries one strategy for each existential trace.
    fn attempt(&self, strategies: &[Strategy], blame: &mut Blame) -> Outcome<Attempt> {
        let stored = Stored::export(&self.product.system.terms, strategies.to_vec());
        let draft = match Draft::new(self.product.clone(), stored) {
            Ok(draft) => RefCell::new(draft),
            Err(reason) => return Ok(Attempt::Unfit(reason)),
        };
        let cases = draft.borrow().cases();
        for at in (0..cases.len()).filter(|&at| !strategies.is_empty() && cases.ways(at)[0]) {
            if cases.case(at, false).map_or(Ok(true), |case| self.fails_at_once(case, cases.supposition(at).1))? {
                return Ok(Attempt::Failed);
            }
        }
        'cases: for at in 0..cases.len() {
            let judge = |argument, budget: &Budget, closer: Closer| {
                Ok(draft.borrow_mut().argue(at, argument, budget, closer)?.is_ok())
            };
            for needs_limit in [false, true].into_iter().filter(|&way| cases.ways(at)[usize::from(way)]) {
                let case = match cases.case(at, needs_limit) {
                    Ok(case) => case,
                    Err(reason) => return Ok(Attempt::Unfit(reason)),
                };
                let is_whole = case.is_whole;
                blame.is_witness = cases.is_about_witness(at);
                // A case may be tried twice, without a limit and with one. The user hears of the hints that were
                // given up in either try.
                let earlier = blame.setback.as_ref().filter(|_| needs_limit && cases.ways(at)[0]);
                let earlier = earlier.map_or(Vec::new(), |it| it.hints.clone());
                let is_accepted = self.argue(case, (strategies, &cases.moving), &judge, &mut blame.setback);
                if let Some(Setback { hints, .. }) = &mut blame.setback {
                    hints.retain(|(hint, _)| earlier.iter().all(|(known, _)| known != hint));
                    hints.extend(earlier);
                }
                if is_accepted? {
                    continue 'cases;
                }
                if is_whole {
                    let violated = blame.setback.as_ref().and_then(|it| it.obstacle.as_ref()?.violated.clone());
                    return Ok(violated.map_or(Attempt::Failed, |sizes| Attempt::Violated { sizes }));
                }
            }
            return Ok(Attempt::Failed);
        }
        Ok(draft.into_inner().finish().map_or(Attempt::Failed, |proof| Attempt::Proved(Box::new(proof))))
    }

    /// Tries the strategies in turn.
    fn attempt_all(&mut self, blame: &mut Blame) -> Outcome<Attempt> {
        if let Some((_, proof)) = dictated::search(&mut self.product, self.property, &self.suggestions, self.budget)? {
            return Ok(Attempt::Proved(Box::new(proof)));
        }
        // That a strategy is unfit is worth telling only if all are.
        let mut outcome = None;
        for strategies in witnesses::candidates(&mut self.product, &self.property.hints) {
            match self.attempt(&strategies, blame)? {
                Attempt::Failed => outcome = Some(Attempt::Failed),
                unfit @ Attempt::Unfit(_) => _ = outcome.get_or_insert(unfit),
                decided => return Ok(decided),
            }
        }
        let has_one_witness = self.product.copies.len() == self.product.universal + 1 && self.product.mirror.is_none();
        for copies in (0..self.product.universal).filter(|_| has_one_witness) {
            if let Some(strategy) = self.played_strategy(copies)?
                && let found @ Attempt::Proved(_) = self.attempt(&[strategy], blame)?
            {
                return Ok(found);
            }
        }
        let may_guess = has_one_witness && self.product.foretold.is_empty();
        let proof = if may_guess { self.attempt_with_foresight()? } else { None };
        Ok(proof.map(Attempt::Proved).or(outcome).unwrap_or(Attempt::Failed))
    }

    /// Tries each guess at a prophecy, with a witness that keeps to it.
    fn attempt_with_foresight(&mut self) -> Outcome<Option<Box<Proof>>> {
        let wishes = Wishes::new(&mut self.product);
        for copies in 0..self.product.universal {
            for Foresight { mut product, kept } in foresight::guessed(&mut self.product, &wishes, copies) {
                let (mut wishes, mut suggestions) = (wishes.clone(), self.suggestions.clone());
                wishes.always.insert(0, kept);
                suggestions.lemmas.push(kept);
                let strategy = witnesses::free(&mut product, &wishes, copies);
                if let Attempt::Proved(proof) =
                    (Proving { product, suggestions, ..*self }).attempt(&[strategy], &mut Blame::default())?
                {
                    return Ok(Some(proof));
                }
            }
        }
        Ok(None)
    }

    /// The strategy that keeps all the equalities with one universal trace which last in a small game. They become
    /// candidates for lemmas.
    fn played_strategy(&mut self, copies: usize) -> Outcome<Option<Strategy>> {
        let (mut strategy, equalities) = witnesses::with_equalities(&mut self.product, copies);
        let free = vec![Strategy { answers: vec![Answer::Any], ..strategy.clone() }];
        let cases = Cases::new(self.product.clone(), &Stored::export(&self.product.system.terms, free));
        let (Ok(mut case), 2..) = (cases.and_then(|cases| cases.case(0, false)), strategy.answers.len()) else {
            return Ok(None);
        };
        numbers::cut(&mut case, &mut Advice::default());
        let play = |share: Budget| Ok(agreements::lasting(&self.product, &case, equalities, &share)?);
        let Some(lasting) = attempt(self.budget, tuning::WORK_OF_PLAYS, play)? else { return Ok(None) };
        let terms = &mut self.product.system.terms;
        let kept = terms.and(lasting.clone());
        let kept = [strategy.keeps.body, terms.on_trace(kept, 1)];
        strategy.keeps.body = terms.and(kept);
        self.suggestions.lemmas.extend(lasting);
        Ok(Some(strategy))
    }

    /// The proof whose lemmas are the declared invariants, if they are enough.
    fn pasted(&self) -> Outcome<Option<Proof>> {
        let claimed = self.system.invariants.iter().filter(|invariant| invariant.is_claimed);
        let mut lemmas: Vec<Open> = claimed.map(|invariant| Open::closed(invariant.check.holds)).collect();
        if lemmas.is_empty() || self.product.copies.len() > 1 {
            return Ok(None);
        }
        lemmas.extend(axioms(self.system).into_iter().map(Open::closed));
        let Ok(mut draft) = Draft::new(self.product.clone(), Stored::export(&self.system.terms, Vec::new())) else {
            return Ok(None);
        };
        let argument = Stored::export(&self.system.terms, Argument { closures: Vec::new(), lemmas, limit: None });
        let closer = |session: &mut _| close_all_with(session, STATED_GOAL_WORK, self.budget).map(drop);
        let is_enough = draft.cases().len() == 1 && draft.argue(0, argument, self.budget, closer)?.is_ok();
        Ok(draft.finish().filter(|_| is_enough))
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
    let mut closures = Vec::new();
    for hint in property.hints.iter().filter(|_| matches!(property.goal, Goal::Formula(_))) {
        let mut step = |binders: &[Binder], body: Term, kind: StepKind| {
            ranks.push(Step {
                binders: binders.to_vec(),
                body: prophecies::flatten(product, &property.hints, body),
                kind,
            });
        };
        match hint {
            Hint::Invariant(condition) | Hint::Keep(condition) => {
                hinted.push(prophecies::flatten(product, &property.hints, *condition))
            }
            Hint::Rank(parts) => parts.iter().for_each(|&part| step(&[], part, StepKind::Rank(None))),
            Hint::RankOfEach { binders, rank, from } => {
                let direction =
                    from.map(|side| if side == Side::Left { Direction::FromLeft } else { Direction::FromRight });
                step(binders, *rank, StepKind::Rank(direction));
            }
            Hint::Helpful { groups, binders, when } => step(binders, *when, StepKind::Helpful(groups.clone())),
            &Hint::Closure { variable, pointer } => {
                let pointer = product.flatten(pointer);
                let pointers = product.system.terms.reads([pointer]).into_iter();
                closures.extend(pointers.map(|pointer| Closure { pointer, declared: Some(variable) }));
            }
            Hint::Witness { .. }
            | Hint::Start(_)
            | Hint::Answer { .. }
            | Hint::Aim { .. }
            | Hint::Prophecy { .. }
            | Hint::Pick { .. } => {}
        }
    }
    let guesses = [guesses::remembered, guesses::quorums, guesses::outcomes].map(|guess| guess(&mut product.system));
    let guesses = [known.lemmas(product), guesses.concat()].concat();
    let mut guesses = [on_each(product, guesses), equations::masked_equalities(product)].concat();
    for list in [&mut declared, &mut hinted, &mut guesses] {
        list.retain(|&it| !product.system.terms.has_sets([it]));
    }
    let lemmas = [&declared[..], &hinted, &guesses].concat();
    ranks.retain(|step| !product.system.terms.has_sets([step.body]));
    hinted.extend(ranks.iter().map(|step| step.body));
    Suggestions { lemmas, hinted, ranks, declared, closures }
}

/// Searches for a proof for every size. Unless a proof is found, `best` gets what the search can tell, also when it
/// is stopped.
pub fn prove(
    system: &RuleSystem,
    property: &Property,
    known: &Known,
    best: &Mutex<Option<Failure>>,
    context: &Context,
    budget: &Budget,
) -> Outcome<Attempt> {
    let with_prophecies = |mut product| prophecies::add(&mut product, &property.hints).map(|()| product);
    let mut product = match Product::new(system, property).and_then(with_prophecies) {
        Ok(product) => product,
        Err(reason) => return Ok(Attempt::Unfit(reason)),
    };
    let suggestions = suggestions(&mut product, property, known);
    let pointers =
        if product.copies.len() == 1 && suggestions.closures.is_empty() { closures::pointers(system) } else { vec![] };
    let entries = methods::entries(system, &pointers, &context.config);
    let run = |at: usize, budget: &Budget| {
        let (product, mut suggestions, entry) = (product.clone(), suggestions.clone(), entries[at]);
        suggestions.closures.extend(entry.closure.map(|pointer| Closure { pointer, declared: None }));
        let proving = Proving { system, property, product, suggestions, method: entry.method, context, budget };
        // Only the first method pastes the declared invariants, and tells how far it came.
        let attempt = match (at == 0).then(|| proving.pasted()).transpose()?.flatten() {
            Some(proof) => Attempt::Proved(Box::new(proof)),
            None => search(proving, Some(best).filter(|_| at == 0))?,
        };
        Ok(Some(attempt).filter(|it| entry.is_last_word || !matches!(it, Attempt::Failed)))
    };
    // A method that cannot start beside the first needs no thread, which would add a tenth to an easy check.
    let found = if entries[1..].iter().all(|entry| budget.ends_before(entry.pace.0)) {
        (0..entries.len()).find_map(|at| run(at, budget).transpose()).transpose()?
    } else {
        let (run, paces) = (&run, entries.iter().map(|entry| entry.pace).enumerate());
        race(paces.map(|(at, (delay, cost))| Task::new(delay, cost, move |own| run(at, &own))).collect(), 1, budget)?
    };
    Ok(found.unwrap_or(Attempt::Failed))
}

fn search(mut proving: Proving, best: Option<&Mutex<Option<Failure>>>) -> Outcome<Attempt> {
    let property = proving.property;
    let mut blame = Blame::default();
    let mut outcome = proving.attempt_all(&mut blame);
    if matches!(outcome, Ok(Attempt::Failed)) && witnesses::suggests_mirror(&proving.product) {
        let mut product = proving.product.clone();
        product.add_mirror();
        let suggestions = proving.suggestions.clone();
        match (Proving { product, suggestions, ..proving }).attempt_all(&mut Blame::default()) {
            Ok(Attempt::Unfit(_)) => {}
            mirrored => outcome = mirrored,
        }
    }
    let is_open =
        matches!(outcome, Ok(Attempt::Failed) | Err(crate::error::Failure::Stopped(crate::budget::Stop::Timeout)));
    if let Some(best) = best.filter(|_| is_open) {
        let (grace, product) = (Budget::new(Some(tuning::TIME_TO_EXPLAIN), None, Cancel::default()), &proving.product);
        let missing = if product.universal == product.copies.len() { Missing::Invariant } else { Missing::Witness };
        *lock(best) = Some(match blame.setback {
            Some(setback) => describe::failure(product, property, setback, blame.is_witness, &grace),
            None => Failure { missing, proved: Vec::new(), step: None, hints: Vec::new() },
        });
    }
    outcome
}
