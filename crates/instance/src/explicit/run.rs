//! From a stored state back to a real run.
//!
//! Stored states are representatives, and may have unset slots. The run is built from its end. Each
//! step is found again among the successors of the parent and renamed to fit what follows, and a slot
//! that the step does not read takes the value that it has afterwards.

use hyperreg_budget::{Budget, Stop};
use hyperreg_model::rules::{Firing, RuleSystem, State, Step, Value};

use super::evaluate::Scratch;
use super::machine::Machine;
use super::schedule::Schedule;
use super::store::Store;
use super::symmetry::Sorter;

/// A finite run from an initial state.
#[derive(Clone, Debug, Default)]
pub struct Run {
    pub states: Vec<State>,
    /// Each leads from the state at its place to the next.
    pub steps: Vec<Step>,
}

/// A run of a machine, in which the variables that it ignores have no meaning after the first state.
pub(super) struct Path {
    pub run: Run,
    /// By step: the values of all slots of choices.
    choices: Vec<Vec<Value>>,
}

/// The run through these states, up to one renaming and the order of their multisets. The first is `renaming` of the
/// stored state `root`. A step decides the places of what it adds, so the run is found from its start.
fn from_its_start(
    machine: &Machine,
    states: &[State],
    (root, renaming): (&[u64], &[u32]),
    budget: &Budget,
) -> Result<Run, Stop> {
    let (layout, symmetry) = (&*machine.layout, &machine.symmetry);
    let (mut scratch, mut sorter, mut now) = (Scratch::default(), Sorter::default(), Vec::new());
    machine.initial_states(budget, |state| {
        state.clone_into(&mut now);
        symmetry.representative(layout, state, &mut sorter) != root
    })?;
    let (mut back, mut wanted) = (symmetry.identity(), Vec::new());
    sorter.renaming.iter().enumerate().for_each(|(own, &stored)| back[renaming[stored as usize] as usize] = own as u32);
    let mut run = Run { states: vec![layout.decode(&now)], steps: Vec::new() };
    for state in &states[1..] {
        symmetry.rename(layout, &back, &layout.encode(state), &mut wanted);
        let (wanted, mut found) = (symmetry.sorted(&wanted, &mut sorter).to_vec(), None);
        machine.successors(&now, &mut scratch, budget, |firing, next| {
            if found.is_none() && symmetry.sorted(next, &mut sorter) == wanted {
                found = Some((firing, next.to_vec()));
            }
        })?;
        let (firing, next) = found.expect("no step depends on the order of a multiset");
        run.steps.push(machine.step(firing).clone());
        run.states.push(layout.decode(&next));
        now = next;
    }
    Ok(run)
}

impl Path {
    /// The path to a stored state. `last` is that state with values in any of its unset slots.
    pub fn new(machine: &Machine, store: &Store, number: usize, last: &[u64], budget: &Budget) -> Result<Path, Stop> {
        let (layout, symmetry) = (&*machine.layout, &machine.symmetry);
        let (mut scratch, mut sorter) = (Scratch::default(), Sorter::default());
        let (mut later, mut child, mut renaming) = (last.to_vec(), number, symmetry.identity());
        layout.complete(&mut later, |_| 0);
        let mut path =
            Path { run: Run { states: vec![layout.decode(&later)], steps: Vec::new() }, choices: Vec::new() };
        while let Some(parent) = store.parent(child) {
            let mut found = None;
            machine.transitions(store.state(parent), &[], &mut scratch, budget, |firing, before, after| {
                if found.is_none() && symmetry.representative(layout, after, &mut sorter) == store.state(child) {
                    found = Some((firing, before.to_vec()));
                }
            })?;
            let (firing, before) = found.expect("a stored state is a successor of its parent");
            renaming = sorter.renaming.iter().map(|&element| renaming[element as usize]).collect();
            let mut earlier = Vec::new();
            symmetry.rename(layout, &renaming, &before, &mut earlier);
            layout.complete(
                &mut earlier,
                |field| if (field.word as usize) < layout.words { field.get(&later) } else { 0 },
            );
            let Step { rule, arguments } = machine.step(firing);
            let arguments = arguments.iter().map(|&argument| symmetry.rename_value(&renaming, argument)).collect();
            let choices = layout.instance.state_slots..layout.instance.all_slots;
            path.choices.push(choices.map(|slot| layout.value(&earlier, slot)).collect());
            path.run.steps.push(Step { rule: *rule, arguments });
            path.run.states.push(layout.decode(&earlier));
            (later, child) = (earlier, parent);
        }
        path.choices.reverse();
        path.run.steps.reverse();
        path.run.states.reverse();
        if !symmetry.multisets.is_empty() {
            path.run = from_its_start(machine, &path.run.states, (store.state(child), &renaming), budget)?;
        }
        Ok(path)
    }

    /// The path to a stored state that fails a check, with values that make it fail.
    pub fn to_failure(machine: &Machine, store: &Store, number: usize, budget: &Budget) -> Result<Path, Stop> {
        let mut scratch = Scratch::default();
        machine.fails(store.state(number), &mut scratch, budget)?;
        Path::new(machine, store, number, &scratch.memory.state[..machine.layout.words], budget)
    }

    /// The run of the whole system that takes the same steps and choices from the first state.
    pub fn replay<'a>(
        self,
        system: &'a RuleSystem,
        machine: &'a Machine,
        budget: &Budget,
    ) -> Result<Schedule<'a>, Stop> {
        let instance = &machine.layout.instance;
        let chosen = self.choices.into_iter().map(|values| (instance.state_slots..).zip(values).collect());
        let firings: Vec<_> =
            self.run.steps.into_iter().zip(chosen).map(|(step, chosen)| Firing { step, chosen }).collect();
        Schedule::new(system, instance, self.run.states[0].clone(), &firings, budget)
    }
}
