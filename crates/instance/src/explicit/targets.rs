//! Whether a condition stays within reach of every reachable state.

use hyperreg_budget::{Budget, Stop};
use hyperreg_model::rules::{Binder, RuleSystem, Term};

use super::machine::{Machine, Plan};
use super::reduce::irrelevant;
use super::run::{Path, Run};
use super::search::Search;

/// A run to a state from which, for some values of the parameters, no run leads to the target.
pub fn trap(
    system: &RuleSystem,
    target: Term,
    parameters: &[Binder],
    sizes: &[usize],
    budget: &Budget,
) -> Result<Option<Run>, Stop> {
    let (terms, mut symmetric) = (&system.terms, system.symmetric_sorts([target]));
    let named = parameters.iter().flat_map(|&parameter| &terms.binder_domain(parameter).sorts);
    named.for_each(|sort| symmetric[sort.0 as usize] = false);
    let plan = Plan { symmetric, sorts_multisets: true, ignored: irrelevant(system, [target]), ..Plan::default() };
    let mut machine = Machine::planned(system, sizes, &plan, budget)?;
    let (mut search, mut scratch) = (Search::new(&machine), machine.scratch());
    search.start(&machine, usize::MAX, budget)?;
    // The steps backward, each as its end and its start.
    let (mut steps, mut successors, mut from) = (Vec::<(u32, u32)>::new(), Vec::new(), 0);
    while from < search.store.len() {
        successors.clear();
        machine.successors(search.store.state(from), &mut scratch, budget, |_, it| successors.extend_from_slice(it))?;
        for next in successors.chunks(machine.layout.words) {
            if steps.len() == steps.capacity() {
                budget.reserve(size_of_val(&steps[..]))?;
            }
            steps.push((search.add(&machine, next, Some(from), budget)? as u32, from as u32));
        }
        from += 1;
    }
    steps.sort_unstable();
    for arguments in machine.layout.instance.tuples(terms, parameters) {
        let bindings: Vec<_> = parameters.iter().copied().zip(arguments.iter().copied()).collect();
        let test = machine.test(terms, target, &bindings, budget)?;
        budget.spend(steps.len() as u64)?;
        let holds = |state: usize| machine.holds(test, search.store.state(state), &mut scratch);
        let mut reaches: Vec<bool> = (0..search.store.len()).map(holds).collect();
        let mut open: Vec<u32> = (0..reaches.len() as u32).filter(|&state| reaches[state as usize]).collect();
        while let Some(state) = open.pop() {
            let entering =
                steps[steps.partition_point(|step| step.0 < state)..].iter().take_while(|step| step.0 == state);
            open.extend(
                entering.map(|step| step.1).filter(|&from| !std::mem::replace(&mut reaches[from as usize], true)),
            );
        }
        if let Some(state) = reaches.iter().position(|reaches| !reaches) {
            let path = Path::new(&machine, &search.store, state, search.store.state(state), budget)?;
            return Ok(Some(path.replay(system, &machine, budget)?.into_run()));
        }
    }
    Ok(None)
}
