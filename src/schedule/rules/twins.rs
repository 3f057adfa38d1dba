//! Refutation for a system with numbers that have no bound: its twins are searched, the cheapest first.
//!
//! A twin cuts the numbers off, so it settles nothing. One without a violation only leads on to larger ones, and a
//! violation counts once it has been replayed over all numbers.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::Mutex;

use hyperreg_budget::{Budget, Stop};
use hyperreg_model::error::{Failure, Outcome};
use hyperreg_model::limits;
use hyperreg_model::logic::Quantifier;
use hyperreg_model::rules::{Bound, Variable};
use hyperreg_race::portfolio::{attempt, lock};
use rustc_hash::FxHashSet;

use super::cheapest::weight;
use super::instances::Instances;
use crate::inquiry::Inquiry;
use crate::report::Answer;
use crate::runs::sizes::breadth;
use crate::tuning;

/// An instance of a twin.
#[derive(Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
struct Shape {
    sizes: Vec<usize>,
    greatest: i64,
    /// Of a sequence.
    longest: i64,
}

impl Shape {
    /// How many times less work it gets than the smallest.
    fn weight(&self, least: &Shape) -> u64 {
        let digits = |number: i64| u64::from(number.ilog2()) + 1;
        let numbers = if self.greatest <= tuning::NUMBERS_OF_A_TWIN { 1 } else { 2 * digits(self.greatest).pow(2) };
        weight(&self.sizes, &least.sizes).saturating_mul(numbers).saturating_mul(digits(self.longest).pow(2))
    }
}

/// An instance that waits for its turn. The fields are in the order in which they decide it.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Trial {
    cost: u64,
    /// The work that it gets.
    work: u64,
    shape: Shape,
}

enum Ending {
    Refuted(Box<Answer>),
    /// It has no violation that stands, or is too large for the engines.
    Spent,
    OutOfWork,
}

/// The bound after this one: 1, 2, 3, 4, 6, 8, 12 and so on.
fn next_bound(greatest: i64) -> i64 {
    greatest + ((1 << greatest.ilog2()) / 2).max(1)
}

pub(super) struct Twins<'a> {
    instances: &'a Instances<'a>,
    /// Why the last violation of a twin was none of the system.
    flaw: Mutex<Option<String>>,
}

impl<'a> Twins<'a> {
    pub fn new(instances: &'a Instances<'a>) -> Twins<'a> {
        Twins { instances, flaw: Mutex::default() }
    }

    /// A twin lacks the runs that leave its bound, so it cannot show that no trace will do.
    fn can_refute(&self) -> bool {
        self.instances.asked.goal().formula().prefix.iter().all(|trace| trace.quantifier == Quantifier::Forall)
    }

    /// What an unknown verdict should say of this search.
    pub fn remark(&self) -> Option<String> {
        match lock(&self.flaw).as_ref() {
            _ if !self.can_refute() => Some("with numbers that have no bound, no `exists` trace is refuted".to_owned()),
            flaw => flaw.map(|flaw| format!("a violation within a bound on the numbers does not count: {flaw}")),
        }
    }

    /// The instances with one more element of a sort, with the next bound, or with longer sequences.
    fn larger(&self, shape: &Shape) -> Vec<Shape> {
        let (asked, options, mut larger) = (self.instances.asked, self.instances.context.options, Vec::new());
        let (terms, used) = (&asked.system().terms, asked.system().used_sorts(asked.goal().atoms()));
        for (sort, info) in terms.sorts.iter().enumerate() {
            let is_open = used[sort] && info.fixed.or(options.size.filter(|_| sort == 0)).is_none();
            if is_open && shape.sizes[sort] < options.max_size.unwrap_or(limits::SIZE) {
                let mut grown = shape.clone();
                grown.sizes[sort] += 1;
                larger.push(grown);
            }
        }
        let most = options.max_size.map_or(limits::BOUND, |most| most as i64);
        let [greatest, longest] = [shape.greatest, shape.longest].map(|bound| next_bound(bound).min(most));
        larger.extend((greatest > shape.greatest).then(|| Shape { greatest, ..shape.clone() }));
        if longest > shape.longest && terms.variables.iter().any(Variable::is_length) {
            larger.push(Shape { longest, greatest: shape.greatest.max(longest), ..shape.clone() });
        }
        larger
    }

    fn decide(&self, inquiry: &Inquiry, twin: &Instances, trial: &Trial, budget: &Budget) -> Outcome<Ending> {
        let finding = match attempt(budget, trial.work, |budget| twin.at(&trial.shape.sizes, 1, &budget)) {
            Err(Failure::Stopped(Stop::Memory)) if budget.status().is_ok() => return Ok(Ending::Spent),
            outcome => outcome?,
        };
        Ok(match finding {
            None => Ending::OutOfWork,
            Some(finding) if finding.holds => Ending::Spent,
            Some(finding) => match inquiry.on(budget).try_at_sizes(twin, finding)? {
                Ok(answer) => Ending::Refuted(Box::new(answer)),
                Err(flaw) => {
                    *lock(&self.flaw) = Some(flaw);
                    Ending::Spent
                }
            },
        })
    }

    pub fn refute(&self, inquiry: &Inquiry, budget: &Budget) -> Outcome<Option<Answer>> {
        let Instances { asked, context, .. } = *self.instances;
        let (system, options) = (asked.system(), context.options);
        let mut sizes: Vec<usize> = system.terms.sorts.iter().map(|sort| sort.fixed.unwrap_or(sort.least)).collect();
        sizes[0] = options.size.unwrap_or(sizes[0]);
        if !self.can_refute() || self.instances.only().is_none() && options.max_size.is_some_and(|it| it < sizes[0]) {
            return Ok(None);
        }
        let least = Shape { sizes, greatest: 1, longest: 1 };
        let trial =
            |shape: Shape, work: u64| Reverse(Trial { cost: work.saturating_mul(shape.weight(&least)), work, shape });
        let mut seen = FxHashSet::from_iter([least.clone()]);
        let mut waiting = BinaryHeap::from([trial(least.clone(), tuning::FIRST_TWIN_WORK)]);
        while let Some(Reverse(next)) = waiting.pop() {
            let (Shape { sizes, greatest, longest }, before) = (&next.shape, budget.spent());
            budget
                .spend(tuning::WORK_TO_MAKE_A_TWIN + system.terms.term_count() as u64 * tuning::WORK_TO_READ_A_TERM)?;
            let twin = asked.twin(Bound::with_margin(*greatest), *longest);
            let breadth = breadth(twin.system(), sizes);
            let least_work = breadth.saturating_mul(tuning::TWIN_WORK_BY_BREADTH);
            if least_work > next.work || breadth > limits::TWIN_BREADTH {
                waiting.extend((breadth <= limits::TWIN_BREADTH).then(|| trial(next.shape, least_work)));
                continue;
            }
            context.progress(|| format!("refutation: size {}, numbers up to {greatest}", sizes[0]));
            let ending = self.decide(inquiry, &Instances::new(&twin, context), &next, budget)?;
            let work = match ending {
                Ending::Refuted(answer) => {
                    let is_least = sizes[0] == least.sizes[0];
                    return Ok(Some(Answer { smaller_undecided: !is_least, ..*answer }));
                }
                Ending::Spent => (budget.spent() - before).saturating_mul(2).max(tuning::FIRST_TWIN_WORK),
                Ending::OutOfWork => {
                    waiting.push(trial(next.shape.clone(), next.work.saturating_mul(tuning::MORE_TWIN_WORK)));
                    next.work.saturating_mul(tuning::MORE_TWIN_WORK)
                }
            };
            let larger = self.larger(&next.shape).into_iter().filter(|shape| seen.insert(shape.clone()));
            waiting.extend(larger.map(|shape| trial(shape, work)));
        }
        Ok(None)
    }
}
