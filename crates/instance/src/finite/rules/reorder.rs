//! Looks for a better order of the bits of an instance, by exploring it in a few orders and sifting.

use hyperreg_automata::ltl::Ltl;
use hyperreg_automata::{Bdds, Var};
use hyperreg_budget::Budget;
use hyperreg_model::error::Outcome;
use hyperreg_race::portfolio::attempt;

use super::Question;
use super::order::Order;
use super::steps::Steps;
use crate::tuning;

/// How an order fares.
struct Trial {
    /// How far the exploration got, as [`hyperreg_automata::Moves::explore`] says.
    progress: usize,
    /// The nodes before and after sifting, and the sifted order.
    before: usize,
    after: usize,
    order: Order,
}

impl Question<'_> {
    /// Explores the instance for about so much work, and sifts the diagrams that this gives.
    fn trial(&self, order: &Order, work: u64, budget: &Budget) -> Outcome<Trial> {
        Bdds::scope(budget, |g| {
            let (coding, mut ltl) = (self.coding(order), Ltl::new());
            let mut compiler = self.compiler(g, &coding);
            let steps = Steps::new(g, self.system, &coding, &self.firings, false, &mut compiler)?;
            let bodies = self.bodies(g, &mut compiler, &mut ltl)?;
            let moves = steps.moves();
            let (reached, progress) = moves.explore(steps.initial, work)?;
            let atoms = bodies.iter().flat_map(|&body| ltl.guards(body));
            let functions = moves.relations().chain(atoms).chain([reached]);
            let starts: Vec<Var> = order.iter().map(|block| coding.first_var(block)).collect();
            let block_of = |var: Var| starts.partition_point(|&start| start <= var) - 1;
            let sifted = g.sift(functions, order.len(), block_of, work)?;
            let order = sifted.order.iter().map(|&block| order[block].clone()).collect();
            Ok(Trial { progress, before: sifted.before, after: sifted.after, order })
        })
    }

    /// An order that is much better than the first of these, after trials of growing `work`.
    pub(super) fn better_order(&self, orders: &[Order], work: &mut u64, budget: &Budget) -> Outcome<Option<Order>> {
        loop {
            let (share, mut trials) = (*work, Vec::new());
            *work = work.saturating_mul(3);
            for order in orders {
                trials.push(attempt(budget, share.saturating_mul(4), |budget| self.trial(order, share, &budget))?);
            }
            let present = trials[0].as_ref().map(|trial| (trial.progress, trial.before));
            let best = trials.into_iter().flatten().min_by_key(|it| (std::cmp::Reverse(it.progress), it.after));
            match (best, present) {
                (Some(best), None) if best.order != orders[0] => return Ok(Some(best.order)),
                (Some(best), Some((_, nodes))) if tuning::ORDER_GAIN * best.after <= nodes => {
                    return Ok(Some(best.order));
                }
                (Some(best), Some((progress, _))) if best.progress / tuning::ORDER_GAIN > progress => {
                    return Ok(Some(best.order));
                }
                (_, Some((usize::MAX, _))) => return Ok(None),
                _ => {}
            }
        }
    }
}
