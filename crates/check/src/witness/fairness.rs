//! Fairness, as a condition on the loop of a lasso.

use hyperreg_budget::Stop;
use hyperreg_model::rules::{Duty, Firing, State, duties};

use super::Checker;

impl Checker<'_> {
    /// Whether a loop through these states is fair only if one of its steps meets the duty.
    pub fn is_due(&self, duty: &Duty, cycle: &[State]) -> Result<bool, Stop> {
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
            if !is_met && self.is_due(&duty, cycle)? {
                return Ok(Some(duty));
            }
        }
        Ok(None)
    }
}
