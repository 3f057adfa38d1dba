//! Checks a process that is written in Rust.
//!
//! [`Adapter::new`] calls the methods of a [`Process`] on all its states and writes the answers down as
//! a protocol. All that works for a protocol file works for it.

mod text;

use std::fmt::Debug;
use std::hash::Hash;

use hyperreg_model::error::Error;
use hyperreg_model::source::Source;

use crate::load::input::{Input, Role};
use crate::options::Options;
use crate::report::{Action, Datum, Entry, Report, Run, Witness};

/// Who can [`Process::meet`] whom.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Topology {
    /// A process meets its right neighbour, if it has one.
    #[default]
    Line,
    /// The same, and the first process is the right neighbour of the last.
    Ring,
    /// A process meets any other.
    Clique,
}

/// The code that each of any number of processes runs. Every method must depend on its arguments alone.
///
/// A step of the system is a [`step`](Process::step) of one process or a [`meet`](Process::meet)ing of
/// two, to which all others [`react`](Process::react). Names of actions and labels are identifiers.
pub trait Process {
    /// What one process remembers. Witnesses show its `Debug` text.
    type State: Clone + Eq + Hash + Debug;

    /// Every state: at least 2 and at most 256.
    fn states(&self) -> Vec<Self::State>;

    /// The states that a process may start in.
    fn initial(&self, is_first: bool) -> Vec<Self::State>;

    /// What a process can do alone: each action with its next state.
    fn step(&self, state: &Self::State) -> Vec<(&'static str, Self::State)>;

    /// The labels that hold in a state. A property speaks of them: `critical[i]`.
    fn labels(&self, state: &Self::State) -> Vec<&'static str>;

    /// What a process can do with a partner: each action with the next states of both.
    fn meet(&self, _state: &Self::State, _partner: &Self::State) -> Vec<(&'static str, Self::State, Self::State)> {
        Vec::new()
    }

    /// The next state of a process that takes no part in an action; `None` if it forbids the action.
    fn react(&self, _action: &str, state: &Self::State) -> Option<Self::State> {
        Some(state.clone())
    }

    /// Who the partners are.
    fn topology(&self) -> Topology {
        Topology::default()
    }

    /// The actions that a process takes in the end if it can take them for ever.
    fn fair_actions(&self) -> Vec<&'static str> {
        Vec::new()
    }
}

/// A [`Process`] as a system that can be checked.
#[derive(Debug)]
pub struct Adapter<P: Process> {
    process: P,
    /// Each state with its name in the protocol.
    states: Vec<(P::State, String)>,
    protocol: Source,
}

/// One step of a run, in the states of a [`Process`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Frame<S> {
    /// The state of each process.
    pub states: Vec<S>,
    /// What leads to the next frame; `None` at the end of a path, and where no process can move.
    pub action: Option<Action>,
}

impl<P: Process> Adapter<P> {
    /// Fails if a method returns a state that [`Process::states`] does not list, or a bad name.
    pub fn new(process: P) -> Result<Adapter<P>, Error> {
        let states = text::name_states(&process)?;
        let protocol = Source::new("adapter.protocol", &text::protocol(&process, &states)?);
        Ok(Adapter { process, states, protocol })
    }

    /// The protocol that stands for the process.
    pub fn protocol(&self) -> &Source {
        &self.protocol
    }

    /// The input for a formula or a template over the labels.
    pub fn input(&self, property: &str) -> Input {
        Input::new().with(Role::Protocol, self.protocol.clone()).with(Role::Formula, Source::new("property", property))
    }

    /// Decides a formula or a template over the labels.
    pub fn check(&self, property: &str, options: &Options) -> Result<Report, Error> {
        crate::check(&self.input(property), options)
    }

    /// Every step that the process's own code allows from a configuration.
    pub fn successors(&self, states: &[P::State]) -> Vec<(Action, Vec<P::State>)> {
        let (process, size, mut found) = (&self.process, states.len(), Vec::new());
        let mut add = |rule: &str, changes: &[(usize, P::State)]| {
            let next =
                states.iter().enumerate().map(|(at, state)| match changes.iter().find(|change| change.0 == at) {
                    Some((_, next)) => Some(next.clone()),
                    None => process.react(rule, state),
                });
            let action = Action::new(rule, changes.iter().map(|change| change.0).collect());
            found.extend(next.collect::<Option<_>>().map(|next| (action, next)));
        };
        for (i, state) in states.iter().enumerate() {
            process.step(state).into_iter().for_each(|(rule, next)| add(rule, &[(i, next)]));
            let is_partner = |&j: &usize| match process.topology() {
                Topology::Line => j == i + 1,
                Topology::Ring => j == (i + 1) % size,
                Topology::Clique => true,
            };
            for j in (0..size).filter(|&j| j != i).filter(is_partner) {
                process.meet(state, &states[j]).into_iter().for_each(|(rule, a, b)| add(rule, &[(i, a), (j, b)]));
            }
        }
        found
    }

    /// Takes each step of each trace with the process's own code, the step back into the loop included.
    ///
    /// Fails at the first step that the code does not take. So a stored counterexample is a test that
    /// the bug is gone.
    pub fn replay(&self, witness: &Witness) -> Result<Vec<Vec<Frame<P::State>>>, Error> {
        witness.traces.iter().map(|run| self.replay_run(run, witness.loop_start)).collect()
    }

    fn configuration(&self, run: &Run, step: usize) -> Option<Vec<P::State>> {
        let Entry::Each(data) = run.steps.get(step)?.values.get(text::VARIABLE)? else { return None };
        let state =
            |datum: &Datum| self.states.iter().find(|(_, name)| matches!(datum, Datum::Text(text) if text == name));
        data.iter().map(|datum| state(datum).map(|(state, _)| state.clone())).collect()
    }

    fn replay_run(&self, run: &Run, loop_start: Option<usize>) -> Result<Vec<Frame<P::State>>, Error> {
        let fail = |step: usize, cause: String| Error::input(format!("step {step} of trace {}: {cause}", run.name));
        let at =
            |step| self.configuration(run, step).ok_or_else(|| fail(step, "these are no states of the process".into()));
        let start = at(0)?;
        if !start.iter().enumerate().all(|(i, state)| self.process.initial(i == 0).contains(state)) {
            return Err(fail(0, format!("{start:?} is not initial")));
        }
        let frame = |step: usize| {
            let states = at(step)?;
            let Some(next) = (step + 1 < run.steps.len()).then_some(step + 1).or(loop_start) else {
                return Ok(Frame { states, action: None });
            };
            let (next, mut successors, named) = (at(next)?, self.successors(&states), &run.steps[step].action);
            if successors.is_empty() && next == states {
                return Ok(Frame { states, action: None });
            }
            successors.retain(|(action, to)| *to == next && named.as_ref().is_none_or(|named| named == action));
            let how = named.as_ref().map(|named| format!(" by {named}")).unwrap_or_default();
            match successors.into_iter().next() {
                Some((action, _)) => Ok(Frame { states, action: Some(action) }),
                None => Err(fail(step, format!("the code does not lead from {states:?} to {next:?}{how}"))),
            }
        };
        (0..run.steps.len()).map(frame).collect()
    }
}
