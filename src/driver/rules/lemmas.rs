//! The search for quantified lemmas, as one task of a race.

use std::sync::Mutex;

use hyperreg_budget::Budget;
use hyperreg_check::quantified::Proof;
use hyperreg_formats::first_order;
use hyperreg_lemmas::{Attempt, Failure};
use hyperreg_model::error::Outcome;
use hyperreg_model::rules::{Property, RuleSystem};
use hyperreg_race::portfolio::{Task, lock, race};
use serde::{Deserialize, Serialize};

use super::Conclusion;
use super::sizes::Instances;
use crate::context::Context;
use crate::report::{self, Automaton, File, Lemma, Missing, to_stored};
use crate::tuning;

/// The file of a certificate that holds a quantified proof.
pub(crate) const PROOF_FILE: &str = "lemmas.json";
pub(crate) const PROOF_FORMAT: &str = "hyperreg-lemmas";

#[derive(Serialize, Deserialize)]
pub(crate) struct ProofFile<P> {
    pub proof: P,
}

pub(super) struct Lemmas<'a> {
    instances: &'a Instances<'a>,
    context: &'a Context<'a>,
    /// How far the search came.
    best: Mutex<Option<Failure>>,
    /// Why the property does not fit the proof rules.
    unfit: Mutex<Option<String>>,
}

impl<'a> Lemmas<'a> {
    pub fn new(instances: &'a Instances<'a>, context: &'a Context<'a>) -> Lemmas<'a> {
        Lemmas { instances, context, best: Mutex::default(), unfit: Mutex::default() }
    }

    fn prove(&self, budget: &Budget) -> Outcome<Attempt> {
        let asked = self.instances.asked;
        let known = lock(&asked.file.proved).clone();
        let prove = |property: &Property, best: &Mutex<Option<Failure>>, budget: &Budget| {
            self.context.timed("lemmas", || {
                hyperreg_lemmas::prove(asked.system(), property, &known, best, &self.context.for_lemmas(), budget)
            })
        };
        if asked.property.hints.is_empty() {
            return prove(&asked.property, &self.best, budget);
        }
        // A true hint can still lead the search astray.
        let plain = Property { hints: Vec::new(), ..asked.property.clone() };
        let (delay, cost) = tuning::WITHOUT_HINTS;
        let tasks = vec![
            Task::new(0, 1, |budget| match prove(&asked.property, &self.best, &budget)? {
                Attempt::Failed => Ok(None),
                attempt => Ok(Some(attempt)),
            }),
            Task::new(delay, cost, |budget| {
                Ok(Some(prove(&plain, &Mutex::default(), &budget)?).filter(|it| matches!(it, Attempt::Proved(_))))
            }),
        ];
        Ok(race(tasks, 1, budget)?.unwrap_or(Attempt::Failed))
    }

    pub fn proves(&self, budget: &Budget) -> Outcome<bool> {
        Ok(matches!(self.prove(budget)?, Attempt::Proved(_)))
    }

    fn shown(&self, proof: &Proof) -> Outcome<report::Proof> {
        let asked = self.instances.asked;
        let mut hints = hyperreg_lemmas::describe(asked.system(), &asked.property, proof)?;
        let condition = |line: &String| Some(line.strip_prefix("invariant ")?.split_once(": ")?.1.to_owned());
        let lemmas = self.named(hints.iter().filter_map(condition).collect());
        hints.retain(|line| condition(line).is_none());
        let file = self
            .context
            .options
            .advice_files
            .then(|| File::new(PROOF_FILE, to_stored(&ProofFile { proof }, PROOF_FORMAT)));
        Ok(report::Proof {
            tracks: Vec::new(),
            invariant: Automaton { name: "Invariant".to_owned(), initial: vec![], accepting: vec![], edges: vec![] },
            relation: None,
            strategies: Vec::new(),
            formula: None,
            expression: None,
            ranking: None,
            conserved: Vec::new(),
            lemmas,
            hints,
            files: file.into_iter().collect(),
        })
    }

    pub fn search(&self, budget: &Budget) -> Outcome<Option<Conclusion>> {
        Ok(match self.prove(budget)? {
            Attempt::Proved(proof) => {
                let shown = self.shown(&proof)?;
                lock(&self.instances.asked.file.proved).arguments.extend(proof.arguments);
                Some(Conclusion::Proved(Box::new(shown)))
            }
            Attempt::Violated { sizes } if self.context.options.max_size.is_none_or(|most| sizes[0] <= most) => {
                let finding = self.instances.at(&sizes, 1, budget)?;
                (!finding.holds).then_some(Conclusion::Violated(finding))
            }
            Attempt::Unfit(reason) => {
                *lock(&self.unfit) = Some(reason);
                None
            }
            Attempt::Violated { .. } | Attempt::Failed => None,
        })
    }

    pub fn attempt(&self) -> Option<report::Attempt> {
        let Failure { missing, proved, step, hints } = lock(&self.best).clone()?;
        let missing = match missing {
            hyperreg_lemmas::Missing::Invariant => Missing::Invariant,
            hyperreg_lemmas::Missing::Rank => Missing::Rank,
            hyperreg_lemmas::Missing::Witness => Missing::Witness,
        };
        Some(report::Attempt { missing, lemmas: self.named(proved), step, useless_hints: hints })
    }

    /// Gives each condition a name that no invariant of the file has.
    fn named(&self, conditions: Vec<String>) -> Vec<Lemma> {
        let RuleSystem { invariants: declared, notation, .. } = self.instances.asked.system();
        let names = (1..).map(|number| format!("lemma{number}"));
        let names = names.filter(|name| declared.iter().all(|invariant| invariant.check.name != *name));
        let lemma = |(condition, name): (String, String)| Lemma {
            declaration: first_order::declaration(*notation, &name, &condition),
            name,
            condition,
        };
        conditions.into_iter().zip(names).map(lemma).collect()
    }

    pub fn unfit(&self) -> Option<String> {
        lock(&self.unfit).clone()
    }
}
