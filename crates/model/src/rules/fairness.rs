//! Fairness groups, and the conditions that each stands for.

use itertools::Itertools;

use super::{Binder, Domain, Instance, RuleSystem, Step, Term, Value};

/// A group of rules that a fair run does not neglect. If a member has a process, there is one
/// condition for each process: it counts the firings that belong to that process, and those of the
/// members without a process. Otherwise there is one condition. See also [`RuleSystem::owners`].
#[derive(Clone, Debug)]
pub struct Fairness {
    /// As the user wrote it, such as `{enter, leave}`.
    pub name: String,
    /// Compassion: the group fires again and again if it is enabled again and again. Otherwise
    /// justice: it does so if, from some time on, it is always enabled.
    pub is_strong: bool,
    /// Places in [`RuleSystem::rules`].
    pub rules: Vec<usize>,
    /// If there are any, it has one condition for each value of the parameters with these names. All its members have
    /// them, with the same finite types.
    pub each: Vec<String>,
}

impl RuleSystem {
    /// The places of those parameters of a member that say which condition of the group a firing counts for. If it has
    /// none, its firings count for all.
    pub fn owners(&self, group: &Fairness, rule: usize) -> Vec<usize> {
        let rule = &self.rules[rule];
        let place = |is_it: &dyn Fn(Binder) -> bool| rule.parameters.iter().position(|&parameter| is_it(parameter));
        if group.each.is_empty() {
            return place(&|it| Some(it) == rule.processes(&self.terms).next()).into_iter().collect();
        }
        group.each.iter().filter_map(|name| place(&|it| self.terms.binder_name(it) == name)).collect()
    }

    /// The types of those parameters. The group has one condition for each tuple of their values.
    pub fn owner_domains(&self, group: &Fairness) -> Vec<Domain> {
        let domains = |&rule: &usize| {
            let parameters = self.owners(group, rule).into_iter().map(|at| self.rules[rule].parameters[at]);
            parameters.map(|parameter| self.terms.binder_domain(parameter).clone()).collect::<Vec<_>>()
        };
        group.rules.iter().map(domains).find(|domains| !domains.is_empty()).unwrap_or_default()
    }

    /// That a member of the fairness group at this place can fire for these owners.
    pub fn group_enabled(&mut self, group: usize, owners: &[Term]) -> Term {
        let mut ways = Vec::new();
        for &rule in &self.fairness[group].rules {
            let parameters =
                self.owners(&self.fairness[group], rule).into_iter().map(|at| self.rules[rule].parameters[at]);
            ways.push(
                self.rules[rule].can_fire_with(&mut self.terms, parameters.zip(owners.iter().copied()).collect()),
            );
        }
        self.terms.or(ways)
    }
}

/// What one fairness group asks for one tuple of its [owners](RuleSystem::owners).
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Duty {
    pub group: usize,
    pub owners: Vec<Value>,
}

pub fn duties(system: &RuleSystem, instance: &Instance) -> Vec<Duty> {
    let mut duties = Vec::new();
    for (group, fairness) in system.fairness.iter().enumerate() {
        let values = |domain: Domain| domain.values(&instance.sizes).collect::<Vec<_>>();
        let tuples = system.owner_domains(fairness).into_iter().map(values).multi_cartesian_product();
        duties.extend(tuples.map(|owners| Duty { group, owners }));
    }
    duties
}

impl Duty {
    /// The arguments that a firing of this member must have to count, each with its place.
    pub fn arguments(&self, system: &RuleSystem, rule: usize) -> Vec<(usize, Value)> {
        system.owners(&system.fairness[self.group], rule).into_iter().zip(self.owners.iter().copied()).collect()
    }

    /// Whether the step is a firing of the group that counts for the owners.
    pub fn is_met_by(&self, system: &RuleSystem, step: &Step) -> bool {
        system.fairness[self.group].rules.contains(&step.rule)
            && self.arguments(system, step.rule).into_iter().all(|(at, value)| step.arguments[at] == value)
    }
}
