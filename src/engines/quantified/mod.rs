//! The search for quantified proofs. Nothing here is trusted: every proof goes through
//! [`crate::proof::quantified`].
//!
//! For each strategy of the existential traces (`witnesses.rs`), each case of the property is argued
//! (`argue.rs`). A case about infinite runs first gets its deductions (`limit.rs`). Their
//! obligations, or the case's own, are then the goals of the search for lemmas (`lemmas/`).

mod argue;
mod columns;
mod cube;
mod describe;
mod features;
mod frame;
mod generalise;
mod graphs;
mod guesses;
mod implicant;
mod inductions;
mod lemmas;
mod limit;
mod roles;
mod samples;
mod views;
mod vocabulary;
mod weights;
mod witnesses;

use std::sync::Mutex;

use argue::{Advice, Setback, argue, is_hopeless};
pub(crate) use describe::describe;
use limit::Ranking;

use crate::budget::{Budget, Cancel};
use crate::context::Context;
use crate::error::{Error, Outcome, ensured};
use crate::logic::{Formula, Hyper};
use crate::model::rules::{Goal, Hint, Node, Property, RuleSystem, Term, Terms, Var};
use crate::portfolio::lock;
use crate::proof::quantified::{
    Argument, Case, Cases, Deduction, Open, Parts, Product, Proof, Stored, Strategy, VERSION, check, exchange,
};
use crate::tuning;

pub(crate) enum Attempt {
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
pub(crate) enum Missing {
    Invariant,
    Rank,
    Witness,
}

/// How far the best attempt came.
#[derive(Clone, Debug)]
pub(crate) struct Failure {
    pub missing: Missing,
    /// Invariants that hold at every size.
    pub proved: Vec<String>,
    pub step: Option<String>,
}

/// What the proofs of other properties of the system have shown. It gives candidates for lemmas.
#[derive(Clone, Default)]
pub(crate) struct Known {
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
    /// Candidate lemmas, and then the parts of the hinted ranks, in the terms of the product.
    lemmas: Vec<Term>,
    ranks: Vec<Term>,
    /// Those of them that the user wrote.
    hinted: Vec<Term>,
    context: &'a Context<'a>,
    budget: &'a Budget,
}

impl Prover<'_> {
    /// The term, and the term for each way to read one of its binders as a frozen variable of the case.
    fn readings(&self, terms: &mut Terms, term: Term) -> Vec<Term> {
        let mut readings = vec![term];
        for variable in terms.state_variables().filter(|&it| self.product.origin(it).is_none()).collect::<Vec<_>>() {
            let declared = terms.variable(variable).clone();
            for reading in readings.clone().into_iter().filter(|_| declared.indices.is_empty()) {
                for binder in terms.free(reading).to_vec() {
                    if *terms.binder_domain(binder) == declared.domain {
                        let map = [(binder, terms.read(variable, 0, &[]))];
                        readings.push(terms.substitute(reading, &map));
                    }
                }
            }
        }
        readings
    }

    fn advice(&self, case: &mut Case, strategies: &[Strategy]) -> Advice {
        let mut advice =
            Advice { lemmas: guesses::lasting_start(&case.system), hinted: self.hinted.clone(), ..Advice::default() };
        let (terms, copies) = (&mut case.system.terms, &self.product.copies);
        for reading in self.lemmas.iter().flat_map(|&lemma| self.readings(terms, lemma)).collect::<Vec<_>>() {
            let free = terms.free(reading).to_vec();
            advice.lemmas.push(terms.forall(&free, reading));
        }
        for part in self.ranks.iter().flat_map(|&part| self.readings(terms, part)).collect::<Vec<_>>() {
            let set = if let Node::Count(_, body) = *terms.node(part) { Some(body) } else { None };
            advice
                .ranks
                .extend(set.into_iter().chain([part]).map(|body| Open { binders: terms.free(body).to_vec(), body }));
        }
        // Each variable may be the same on two traces, perhaps with two processes exchanged.
        let mut weaker = Vec::new();
        let variables: Vec<Var> = terms.state_variables().filter(|it| (it.0 as usize) < copies[0].len()).collect();
        for (first, second) in (0..copies.len()).flat_map(|second| (0..second).map(move |first| (first, second))) {
            let strategy = second.checked_sub(self.product.universal).map(|at| &strategies[at]);
            let pair = strategy.and_then(|it| it.exchanged.as_ref()).map(|[first, second]| [first.body, second.body]);
            for (variable, pair) in
                variables.iter().flat_map(|it| [(it, None)].into_iter().chain(pair.map(|_| (it, pair))))
            {
                let (left, right) = (copies[first][variable.0 as usize], copies[second][variable.0 as usize]);
                let indices = terms.variable(left).indices.clone();
                let arguments: Vec<Term> = indices.iter().map(|&index| terms.bound(index)).collect();
                let arguments: Vec<Term> = arguments.into_iter().map(|index| exchange(terms, pair, index)).collect();
                let (copied, own) = (terms.read(left, 0, &arguments), terms.unchanged(right, 0));
                let copied = exchange(terms, pair, copied);
                let same = terms.equal(copied, own);
                advice.lemmas.push(terms.forall(&indices, same));
                let values = terms.domain(own).clone();
                let is_small = values.sorts.is_empty() && (3..=tuning::MOST_SPELT_VALUES).contains(&values.count(&[]));
                for value in values.constants().filter(|_| is_small) {
                    let (there, here) = (terms.is(copied, value), terms.is(own, value));
                    let same = terms.equal(there, here);
                    weaker.push(terms.forall(&indices, same));
                }
                advice.twins.extend(pair.is_none().then_some((left, right)));
            }
        }
        // Or a variable of a witness stays as it starts.
        for (strategy, copies) in strategies.iter().zip(&copies[self.product.universal..]) {
            for (name, value) in strategy.start.iter().filter(|_| !strategy.unexchanged.is_empty()) {
                let Some(variable) = variables.iter().find(|&&it| terms.variable(it).name == *name) else { continue };
                let own = terms.unchanged(copies[variable.0 as usize], 0);
                let same = terms.equal(own, value.body);
                advice.lemmas.push(terms.forall(&value.binders, same));
            }
        }
        // Or the traces agree on where it has one value.
        advice.lemmas.extend(weaker);
        advice
    }

    /// What can be deduced of any one fair run, said of each universal trace. The graphs of one run
    /// reach larger sizes than those of several, where a rank can work by accident.
    fn on_each_trace(&self, case: &mut Case) -> Outcome<Vec<Deduction>> {
        let prefix = self.property.formula().prefix[..1].to_vec();
        let goal = Goal::Formula(Hyper { prefix, body: Formula::Constant(false), index_names: Vec::new() });
        let any_run = Property { goal, frozen: Vec::new(), hints: Vec::new(), ..self.property.clone() };
        let no_strategies = Stored::export(&self.system.terms, Vec::new());
        let alone = Product::new(self.system, &any_run).and_then(|it| Cases::new(it, &no_strategies)?.case(0, true));
        let mut alone = alone.map_err(Error::internal)?;
        let limit = Some(Ranking::new(&mut alone, self.budget)?.partial()?);
        let (stored, mut deductions) =
            (Stored::export(&alone.system.terms, Argument { limit, ..Argument::default() }), Vec::new());
        for (trace, copies) in self.product.copies[..self.product.universal].iter().enumerate() {
            let mut own = stored.import(&mut case.system.terms, 0).map_err(Error::internal)?;
            for part in own.parts() {
                part.body = case.system.terms.map_reads(part.body, &mut |terms, variable, _, arguments| {
                    terms.read(copies[variable.0 as usize], 0, arguments)
                });
            }
            for mut deduction in own.limit.into_iter().flatten() {
                if let Deduction::Neglects { condition, .. } = &mut deduction {
                    let first = case.conditions.iter().position(|it| it.name == alone.conditions[0].name);
                    *condition += ensured(first, "fairness condition")? + trace * alone.conditions.len();
                }
                deductions.push(deduction);
            }
        }
        Ok(deductions)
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
                let mut case = match cases.case(at, needs_limit) {
                    Ok(case) => case,
                    Err(reason) => return Ok(Attempt::Unfit(reason)),
                };
                // With one case, the check of the whole proof is the only one.
                let judge = |argument: &Stored<Argument>, budget: &Budget| match cases.len() {
                    1 => Ok(check(self.system, self.property, &proof(vec![argument.clone()]), budget)?.is_ok()),
                    _ => cases.accepts(at, argument, budget),
                };
                let (advice, is_whole) = (self.advice(&mut case, strategies), case.is_whole);
                setback.1 = cases.is_about_witness(at);
                let spare = (needs_limit && self.product.universal > 1).then(|| case.clone());
                arguments.extend(argue(case, &advice, &judge, &mut setback.0, self.context, self.budget)?);
                if let Some(mut case) = spare.filter(|_| arguments.len() == at) {
                    let advice = Advice { deductions: self.on_each_trace(&mut case)?, ..advice };
                    if !advice.deductions.is_empty() {
                        arguments.extend(argue(case, &advice, &judge, &mut setback.0, self.context, self.budget)?);
                    }
                }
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

/// Searches for a proof for every size. Unless a proof is
/// found, `best` gets what the search can tell, also when it is stopped.
pub(crate) fn prove(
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
    let has_sets = |terms: &Terms, roots: Vec<Term>| {
        terms.subterms(roots).into_iter().any(|term| matches!(terms.node(term), Node::Member(..)))
    };
    if has_sets(&system.terms, system.roots().chain(property.atoms()).collect()) {
        return Ok(Attempt::Unfit("quantified lemmas do not cover sets of processes".to_owned()));
    }
    let (mut lemmas, mut ranks) = (Vec::new(), Vec::new());
    for invariant in &system.invariants {
        lemmas.extend((0..product.copies.len()).map(|trace| product.on(trace, invariant.check.holds)));
    }
    for hint in property.hints.iter().filter(|_| matches!(property.goal, Goal::Formula(_))) {
        match hint {
            Hint::Invariant(condition) => lemmas.push(product.flatten(*condition)),
            Hint::Rank(parts) => ranks.extend(parts.iter().map(|&part| product.flatten(part))),
            Hint::Witness { .. } => {}
        }
    }
    [&mut lemmas, &mut ranks]
        .into_iter()
        .for_each(|list| list.retain(|&it| !has_sets(&product.system.terms, vec![it])));
    let hinted = [&lemmas[..], &ranks].concat();
    let guesses = [guesses::remembered(&mut product.system), guesses::quorums(&mut product.system)];
    for guess in known.lemmas(&mut product).into_iter().chain(guesses.concat()) {
        if !has_sets(&product.system.terms, vec![guess]) {
            lemmas.extend((0..product.copies.len()).map(|trace| product.on(trace, guess)));
        }
    }
    let candidates = witnesses::candidates(&mut product, &property.hints);
    let prover = Prover { system, property, product, lemmas, ranks, hinted, context, budget };
    if let Some(proof) = prover.pasted()? {
        return Ok(Attempt::Proved(Box::new(proof)));
    }
    let (mut setback, mut outcome) = ((None, false), Ok(Attempt::Failed));
    for strategies in &candidates {
        outcome = prover.attempt(strategies, &mut setback);
        if !matches!(outcome, Ok(Attempt::Failed | Attempt::Unfit(_))) {
            break;
        }
    }
    let is_open =
        matches!(outcome, Ok(Attempt::Failed) | Err(crate::error::Failure::Stopped(crate::budget::Stop::Timeout)));
    if is_open {
        let grace = Budget::new(Some(tuning::TIME_TO_EXPLAIN), None, Cancel::default());
        let missing = if candidates[0].is_empty() { Missing::Invariant } else { Missing::Witness };
        *lock(best) = Some(match setback {
            (Some(setback), is_witness) => describe::failure(&prover.product, property, setback, is_witness, &grace),
            (None, _) => Failure { missing, proved: Vec::new(), step: None },
        });
    }
    outcome
}
