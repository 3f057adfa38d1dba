//! A finite run as its states and the firings between them, computed by the interpreter.

use hyperreg_budget::{Budget, Stop};

use super::{Instance, Interpreter, RuleSystem, State, Step, Value};

/// A step with all that determines its outcome.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Firing {
    pub step: Step,
    /// A value for each slot of the rule's choices.
    pub chosen: Vec<(usize, Value)>,
}

impl Firing {
    /// The state to which it leads, if it is enabled.
    pub fn after(
        &self,
        system: &RuleSystem,
        instance: &Instance,
        from: &State,
        budget: &Budget,
    ) -> Result<Option<State>, Stop> {
        budget.spend(10 + from.len() as u64 / 4)?;
        let Step { rule, arguments } = &self.step;
        Interpreter::new(&system.terms, instance, &[from], budget).fire(&system.rules[*rule], arguments, &self.chosen)
    }
}

/// There is one state more than there are firings.
pub struct Path {
    pub states: Vec<State>,
    pub firings: Vec<Firing>,
}

impl Path {
    pub fn new(start: State) -> Path {
        Path { states: vec![start], firings: Vec::new() }
    }

    /// Takes the firings in turn, and leaves out each that is not enabled.
    pub fn follow(
        system: &RuleSystem,
        instance: &Instance,
        start: State,
        firings: &[Firing],
        budget: &Budget,
    ) -> Result<Path, Stop> {
        let mut path = Path::new(start);
        for firing in firings {
            if let Some(next) = firing.after(system, instance, path.end(), budget)? {
                path.push(firing, next);
            }
        }
        Ok(path)
    }

    pub fn end(&self) -> &State {
        &self.states[self.firings.len()]
    }

    pub fn push(&mut self, firing: &Firing, state: State) {
        self.firings.push(firing.clone());
        self.states.push(state);
    }
}
