//! Bounded model checking: a SAT solver looks for a run of one instance that fails a check.
//!
//! The instance is unrolled in *sweeps*. A sweep goes through all firings in a fixed order, and the
//! solver decides for each whether it happens. That takes no more clauses than one step that picks
//! a firing, but covers many steps, so a deep violation needs few sweeps. The search proves nothing.

use hyperreg_budget::Budget;
use hyperreg_circuit::{Cases, Circuit, Clauses, Compiler};
use hyperreg_model::error::{Outcome, ensured};
use hyperreg_model::rules::{Firing, Instance, RuleSystem, State, Step, Term, Value};
use hyperreg_solvers::{Builder, Lit, Model};

use super::explicit::{Run, Schedule};
use crate::config::Context;
use crate::tuning;

const STEP: &str = "bounded search";

/// A firing that may happen at one place of the run.
struct Candidate {
    step: Step,
    happens: Lit,
    choices: Vec<(usize, Cases<Lit>)>,
}

/// The slots of the compiler's trace 0 are those of the state after the last candidate.
struct Unrolling<'a> {
    system: &'a RuleSystem,
    compiler: Compiler<Clauses>,
    start: Vec<Cases<Lit>>,
    candidates: Vec<Candidate>,
    /// The values of slots that the candidates may change, which is about the number of gates.
    size: usize,
}

fn value(model: &Model, cases: &Cases<Lit>) -> Value {
    cases.iter().find(|(_, has)| model.value(*has)).map_or(Value::MISSING, |(value, _)| *value)
}

fn condition(cases: &Cases<Lit>, value: Value) -> Lit {
    cases.iter().find(|(own, _)| *own == value).map_or(Builder::FALSE, |(_, has)| *has)
}

impl<'a> Unrolling<'a> {
    fn new(system: &'a RuleSystem, instance: Instance, context: &Context, budget: &Budget) -> Outcome<Unrolling<'a>> {
        let builder = Builder::new(context.config.solver.open(budget.interrupt()));
        let mut compiler = Compiler::new(Clauses::new(builder, &system.terms, &instance), instance, budget);
        let initial = compiler.bit(&system.terms, system.initial)?;
        compiler.circuit.builder.clause([initial]);
        let start = (0..compiler.instance.state_slots).map(|slot| compiler.circuit.slot(0, slot)).collect();
        Ok(Unrolling { system, compiler, start, candidates: Vec::new(), size: 0 })
    }

    /// Adds a sweep. Returns false if that makes the unrolling too large.
    fn sweep(&mut self, budget: &Budget) -> Outcome<bool> {
        for (at, rule) in self.system.rules.iter().enumerate() {
            for arguments in self.compiler.instance.tuples(&self.system.terms, &rule.parameters) {
                self.add(Step { rule: at, arguments }, budget)?;
                if self.size > tuning::LARGEST_UNROLLING {
                    return Ok(false);
                }
            }
        }
        Ok(true)
    }

    fn add(&mut self, step: Step, budget: &Budget) -> Outcome<()> {
        let rule = &self.system.rules[step.rule];
        let Some(firing) = self.compiler.firing(&self.system.terms, rule, &step.arguments)? else { return Ok(()) };
        let Compiler { circuit, instance, .. } = &mut self.compiler;
        let happens = circuit.builder.fresh();
        circuit.builder.clause([!happens, firing.guard]);
        for (slot, after) in firing.changes {
            let (before, values) = (circuit.slot(0, slot), circuit.values(slot).to_vec());
            budget.spend(8 * values.len() as u64)?;
            self.size += values.len();
            let builder = &mut circuit.builder;
            let mut case = |value| (value, builder.ite(happens, condition(&after, value), condition(&before, value)));
            let cases = match values[..] {
                [first, second] => [case(first)].into_iter().flat_map(|it| [it, (second, !it.1)]).collect(),
                _ => values.into_iter().map(case).collect::<Cases<Lit>>(),
            };
            circuit.set(0, slot, cases.into_iter().filter(|&(_, has)| has != Builder::FALSE).collect());
        }
        let slots = rule.choices.iter().flat_map(|&choice| instance.slots(choice));
        let choices = slots.map(|slot| (slot, circuit.take(0, slot))).collect();
        self.candidates.push(Candidate { step, happens, choices });
        self.compiler.forget();
        Ok(())
    }

    /// Whether the last state can fail a check. Any candidate may be left out, so that covers the earlier states.
    fn solve(&mut self, checks: &[Term], budget: &Budget) -> Outcome<Option<Run>> {
        let holds = checks.iter().map(|&check| self.compiler.bit(&self.system.terms, check));
        let holds = holds.collect::<Result<Vec<Lit>, _>>()?;
        let Compiler { circuit, instance, .. } = &mut self.compiler;
        // These clauses are implied, but the solver would have to learn them through the whole sweep.
        for slot in 0..instance.state_slots {
            let cases: Vec<Lit> = circuit.slot(0, slot).into_iter().map(|(_, has)| has).collect();
            circuit.builder.at_most_one(&cases);
            circuit.builder.clause(cases);
        }
        let fails = !circuit.and(&holds);
        let Some(model) = circuit.builder.solve(&[fails])? else { return Ok(None) };
        let start: State = self.start.iter().map(|cases| value(&model, cases)).collect();
        let chosen = |candidate: &Candidate| {
            let choices = candidate.choices.iter().map(|(slot, cases)| (*slot, value(&model, cases)));
            Firing { step: candidate.step.clone(), chosen: choices.collect() }
        };
        let firings: Vec<_> = self.candidates.iter().filter(|it| model.value(it.happens)).map(chosen).collect();
        let schedule = Schedule::new(self.system, instance, start, &firings, budget)?;
        ensured(schedule.into_violation(checks, budget)?, "violation in the solver's run").map(Some)
    }
}

/// A run at these sizes that ends in a state that fails a check. `None` means that the search gave up, which it does once it is not `wanted`.
pub fn refute(
    system: &RuleSystem,
    checks: &[Term],
    sizes: &[usize],
    wanted: impl Fn() -> bool,
    context: &Context,
    budget: &Budget,
) -> Outcome<Option<Run>> {
    let instance = Instance::new(&system.terms, sizes.to_vec());
    let ways = |binders: &[_]| {
        let counts = binders.iter().map(|&binder| system.terms.binder_domain(binder).count(sizes));
        counts.fold(1, usize::saturating_mul)
    };
    let firings = system.rules.iter().map(|rule| ways(&rule.parameters));
    let values = system.terms.variables.iter().map(|it| ways(&it.indices).saturating_mul(it.domain.count(sizes)));
    if firings.chain(values).fold(0, usize::saturating_add) > tuning::LARGEST_UNROLLING / 8 {
        return Ok(None);
    }
    context.timed(STEP, || {
        let mut unrolling = Unrolling::new(system, instance, context, budget)?;
        for sweeps in 1..=tuning::MOST_SWEEPS {
            if !wanted() || !unrolling.sweep(budget)? {
                break;
            }
            context.size(STEP, "sweeps", sweeps);
            if let Some(violation) = unrolling.solve(checks, budget)? {
                return Ok(Some(violation));
            }
        }
        Ok(None)
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::config::Config;
    use crate::explicit::tests::cases;

    #[test]
    fn it_finds_the_violations_of_brute_force_and_no_others() {
        let (config, budget, mut deep) = (Config::default(), Budget::unlimited(), 0);
        for case in cases(3000..3800) {
            let distance = case.distance_to_failure();
            // A sweep covers any one step.
            let sweeps = std::cell::Cell::new(distance.map_or(3, |distance| distance.max(1)));
            let wanted = || sweeps.replace(sweeps.get().saturating_sub(1)) > 0;
            let (context, sizes) = (Context::new(config.clone()), &case.instance.sizes);
            let found = refute(&case.system, &case.checks, sizes, wanted, &context, &budget).unwrap();
            assert_eq!(found.is_some(), distance.is_some(), "seed {}", case.seed);
            if let Some(run) = found {
                assert!(case.fails(case.end_of(&run)), "seed {}", case.seed);
                deep += usize::from(distance > Some(1));
            }
        }
        assert!(deep > 10, "{deep} deep violations");
    }
}
