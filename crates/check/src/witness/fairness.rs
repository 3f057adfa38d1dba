//! Fairness, as a condition on the loop of a lasso.

use hyperreg_budget::Stop;
use hyperreg_model::rules::{Firing, Instance, RuleSystem, Sort, State, Step, Value};

use super::Checker;

/// What one fairness group asks for one process, or for all if none of its rules has a process.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Duty {
    pub group: usize,
    pub process: Option<Value>,
}

pub fn duties(system: &RuleSystem, instance: &Instance) -> Vec<Duty> {
    let mut duties = Vec::new();
    for (group, fairness) in system.fairness.iter().enumerate() {
        if system.is_per_process(fairness) {
            let processes = (0..instance.size(Sort::PROCESS)).map(Value::process);
            duties.extend(processes.map(|process| Duty { group, process: Some(process) }));
        } else {
            duties.push(Duty { group, process: None });
        }
    }
    duties
}

impl Duty {
    /// Whether the step is a firing of the group that counts for the process.
    pub fn is_met_by(self, system: &RuleSystem, step: &Step) -> bool {
        let rule = &system.rules[step.rule];
        let first = rule.processes(&system.terms).next();
        let owner = rule.parameters.iter().position(|&parameter| Some(parameter) == first);
        system.fairness[self.group].rules.contains(&step.rule)
            && owner.is_none_or(|owner| Some(step.arguments[owner]) == self.process)
    }
}

impl Checker<'_> {
    /// Whether a loop through these states is fair only if one of its steps meets the duty.
    pub fn is_due(&self, duty: Duty, cycle: &[State]) -> Result<bool, Stop> {
        let group = &self.system.fairness[duty.group];
        for state in cycle {
            let is_enabled =
                self.can_fire(state, group.rules.iter().copied(), |step| duty.is_met_by(self.system, step))?;
            // Compassion is owed once the group is enabled anywhere, and justice is not once it is disabled anywhere.
            if is_enabled == group.is_strong {
                return Ok(is_enabled);
            }
        }
        Ok(!group.is_strong)
    }

    /// A duty that is due on the loop, and that none of its firings meets.
    pub(super) fn neglected(&self, cycle: &[State], firings: &[Option<Firing>]) -> Result<Option<Duty>, Stop> {
        for duty in duties(self.system, self.instance) {
            let is_met = firings.iter().flatten().any(|firing| duty.is_met_by(self.system, &firing.step));
            if !is_met && self.is_due(duty, cycle)? {
                return Ok(Some(duty));
            }
        }
        Ok(None)
    }
}
