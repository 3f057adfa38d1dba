//! The assignments, constraints and fairness conditions of all instances.

use hyperreg_model::error::Error;
use hyperreg_model::finite::{Role, Term, TermKind, When};
use hyperreg_model::logic::Formula;
use rustc_hash::FxHashMap;

use super::declarations::Flattener;
use crate::syntax::Expr;
use crate::terms::term;

/// For each variable that is assigned, when that happens and in which process.
type Assigned = FxHashMap<usize, Vec<(When, usize)>>;

impl Flattener<'_> {
    /// The variable on the left of an assignment. Each process may give it a next value of its own.
    fn target(&mut self, instance: usize, when: When, target: &Expr, assigned: &mut Assigned) -> Result<usize, Error> {
        let TermKind::Variable(variable) = term(&mut self.scope(instance), target)?.kind else {
            return Err(self.error(target.span, "only a variable can be assigned, and its indices must be constant"));
        };
        let (process, earlier) = (self.instances[instance].process, assigned.entry(variable).or_default());
        let clashes = |&(other, by): &(When, usize)| match (when, other) {
            (When::EachStep, When::EachStep) => by == process,
            _ => when == other || [when, other].contains(&When::Always),
        };
        let cause = match self.model.variables[variable].role {
            _ if earlier.iter().any(clashes) => "this variable is assigned twice",
            Role::Frozen if when == When::EachStep => "a frozen variable has no next value to assign",
            Role::Input => "an input variable cannot be assigned",
            _ => {
                earlier.push((when, process));
                return Ok(variable);
            }
        };
        Err(self.error(target.span, cause))
    }

    /// With processes, a next value counts only in the steps of its own process, and a variable that has one
    /// stays as it is in all other steps. `TRANS` binds every step, and a variable without a next value is free.
    pub fn read_constraints(&mut self) -> Result<(), Error> {
        let (mut assigned, mut interleaved) = (Assigned::default(), FxHashMap::<usize, usize>::default());
        for instance in 0..self.instances.len() {
            let parts = self.instances[instance].parts.clone();
            for (when, target, expr) in parts.iter().flat_map(|part| &part.constraints) {
                let value = term(&mut self.scope(instance), expr)?;
                let Some(target) = target else {
                    self.model.require(*when, value);
                    continue;
                };
                let variable = self.target(instance, *when, target, &mut assigned)?;
                let Some(running) = self.running(self.instances[instance].process).filter(|_| *when == When::EachStep)
                else {
                    self.model.assign(*when, variable, value);
                    continue;
                };
                let constraint = *interleaved.entry(variable).or_insert_with(|| {
                    let stays = vec![Term::truth(true), Term::variable(variable).at(value.span)];
                    self.model.assign(When::EachStep, variable, Term::new(TermKind::Case, stays).at(value.span));
                    self.model.constraints.len() - 1
                });
                self.model.constraints[constraint].term.operands.splice(0..0, [running, value]);
            }
            for (premise, goal) in parts.iter().flat_map(|part| &part.fairness) {
                let mut recurs =
                    |expr| Ok::<_, Error>(Formula::Atom(term(&mut self.scope(instance), expr)?).eventually().always());
                let condition = match premise {
                    Some(premise) => recurs(premise)?.implies(recurs(goal)?),
                    None => recurs(goal)?,
                };
                self.model.assumptions.push(condition);
            }
        }
        Ok(())
    }
}
