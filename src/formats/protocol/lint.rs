//! Warnings of likely slips. Some come from the reachable configurations of the smallest sizes.

use std::collections::BTreeMap;

use super::{Protocol, for_some};
use crate::automata::{Bdd, Bdds, Nfa, StoredNfa, Var};
use crate::budget::Stop;
use crate::error::Outcome;
use crate::source::Span;

/// How many sizes are explored, and with how much work at most.
const SIZES: usize = 4;
const WORK: u64 = 1_000_000;

/// The smallest size at which each set of configurations is reached, among those explored.
struct Reached {
    sizes: Vec<Option<usize>>,
    explored: Vec<usize>,
}

impl Protocol<'_> {
    fn place(&self, span: Span) -> String {
        let at = self.source.error(span, "").location;
        at.map_or_else(String::new, |at| format!("{}:{}:{}: ", at.file, at.line, at.column))
    }

    fn reach(&self, targets: &[Nfa]) -> Reached {
        let g = &Bdds::new(self.g.budget().share(WORK));
        let load = |stored: &StoredNfa| stored.load(g, |var| var);
        let (initial, step, stride) = (load(&self.system.initial), load(&self.system.step), 2 * self.system.width());
        let targets: Vec<Nfa> = targets.iter().map(|target| load(&target.store(self.g))).collect();
        let mut reached = Reached { sizes: vec![None; targets.len()], explored: Vec::new() };
        let mut explore = |size: usize| -> Result<bool, Stop> {
            let unroll = |nfa: &Nfa| nfa.unroll(g, size, |at, guard| g.shift(guard, (at * stride) as i32));
            let (mut new, mut all) = (unroll(&initial), Bdd::FALSE);
            if new.is_false() {
                return g.check().map(|()| true);
            }
            let (step, now) = (unroll(&step), g.vars((0..(size * stride) as Var).step_by(2)));
            while !new.is_false() {
                all = g.or(all, new);
                new = g.and(g.unprime(g.and_exists(now, new, step)), !all);
                g.check()?;
            }
            let met: Vec<bool> = targets.iter().map(|target| g.meets(all, unroll(target))).collect();
            g.check()?;
            reached.sizes.iter_mut().zip(met).for_each(|(first, met)| *first = first.or(met.then_some(size)));
            reached.explored.push(size);
            Ok(reached.explored.len() < SIZES)
        };
        let least = self.text.least_size.max(1);
        (least..least + 2 * SIZES).take_while(|&size| size * stride <= 1 << 12).all(|size| explore(size) == Ok(true));
        reached
    }

    pub fn warnings(&self) -> Outcome<Vec<String>> {
        let mut targets = vec![self.deadlocks.clone()];
        for rule in &self.rules {
            for condition in [rule.enabled.clone(), rule.guard.clone().and(!rule.enabled.clone())] {
                targets.push(self.language(&for_some(&rule.rule.processes, condition))?);
            }
        }
        let Reached { sizes, explored } = self.reach(&targets);
        let mut warnings = Vec::new();
        // Rules of one name are the alternatives of one rule.
        let mut by_name = BTreeMap::<_, Vec<_>>::new();
        self.rules
            .iter()
            .enumerate()
            .for_each(|(number, rule)| by_name.entry(&rule.rule.name).or_default().push(number));
        let mut groups: Vec<Vec<usize>> = by_name.into_values().collect();
        groups.sort();
        for group in groups {
            let least = |kind: usize| group.iter().filter_map(|number| sizes[2 * number + kind]).min();
            let (rule, fires, blocks) = (&self.rules[group[0]], least(1), least(2));
            let enabled = group.iter().fold(Nfa::empty(), |union, number| union.union(&targets[2 * number + 1]));
            let mut warn =
                |text| warnings.push(format!("{}the rule `{}` {text}", self.place(rule.span), rule.rule.name));
            if !self.is_possible(&enabled)? {
                warn("can never fire".to_owned());
            } else if let (None, Some(size)) = (fires, explored.last().filter(|_| explored.len() > 1)) {
                warn(format!("never fires with up to {size} processes"));
            }
            if let Some(size) = blocks {
                let cause = "a value is outside its variable's type, or is read from a missing process";
                warn(format!("is blocked at size {size} although its guard holds: {cause}"));
            }
        }
        warnings.extend(sizes[0].map(|size| {
            let remedy = "`deadlock_freedom()` shows the path, and `final` declares a stop that is meant";
            format!("{}: a deadlock is reachable at size {size}; {remedy}", self.source.name())
        }));
        Ok(warnings)
    }
}
