//! Finite models as machines.

use hyperreg_automata::ltl::{Ltl, LtlId};
use hyperreg_automata::omega::{Graph, Lasso, Symbolic, support};
use hyperreg_automata::{Bdd, Bdds, Var, tableau};
use hyperreg_model::error::{Outcome, ensured};
use hyperreg_model::finite::{FiniteProblem, Model, Role, Term, TermKind, When};
use hyperreg_model::interpret::State;
use hyperreg_model::logic::Formula;
use hyperreg_model::source::Span;
use hyperreg_model::{Operator, Value};

use super::TraceSystem;
use super::terms::{Encoder, Place, Placed};
use crate::config::Deadlock;
use crate::finite::layout::Layout;

/// With the path comes the trace whose model it is of.
pub(in crate::finite) type Stuck = crate::finite::Stuck<(usize, Vec<State>)>;

/// Of a longer path to a fault, only the end is shown.
const SHOWN_STEPS: usize = 50;

fn conjuncts<'a>(term: &'a Term, found: &mut Vec<&'a Term>) {
    match term.kind {
        TermKind::And => term.operands.iter().for_each(|operand| conjuncts(operand, found)),
        _ => found.push(term),
    }
}

/// The two conditions of an assumption `G F request -> G F response`.
fn compassion(assumption: &Formula<Term>) -> Option<[&Term; 2]> {
    fn recurring(formula: &Formula<Term>) -> Option<&Term> {
        let Formula::Always(inner) = formula else { return None };
        let Formula::Eventually(inner) = &**inner else { return None };
        if let Formula::Atom(term) = &**inner { Some(term) } else { None }
    }
    let Formula::Or(sides) = assumption else { return None };
    let [Formula::Not(request), response] = &sides[..] else { return None };
    Some([recurring(request)?, recurring(response)?])
}

/// Whether the term is this variable, whatever happens.
fn is_variable(term: &Term, variable: usize) -> bool {
    match (&term.kind, &term.operands[..]) {
        (TermKind::Variable(read), _) => *read == variable,
        (TermKind::Case, [.., last, _]) => {
            matches!(last.kind, TermKind::Constant(Value::Bool(true) | Value::Number(1)))
                && term.operands.chunks(2).all(|branch| is_variable(&branch[1], variable))
        }
        _ => false,
    }
}

/// The variables that are declared frozen, or plainly keep their value in every step.
pub(super) fn frozen(model: &Model) -> Vec<bool> {
    let mut frozen: Vec<bool> = model.variables.iter().map(|variable| variable.role == Role::Frozen).collect();
    let mut required = Vec::new();
    for constraint in model.constraints.iter().filter(|constraint| constraint.when == When::EachStep) {
        match constraint.assigns {
            Some(variable) => frozen[variable] |= is_variable(&constraint.term, variable),
            None => conjuncts(&constraint.term, &mut required),
        }
    }
    for term in required {
        if let (TermKind::Apply(Operator::Equal), [next, Term { kind: TermKind::Variable(variable), .. }]) =
            (&term.kind, &term.operands[..])
        {
            frozen[*variable] |= matches!(next.kind, TermKind::Next) && is_variable(&next.operands[0], *variable);
        }
    }
    frozen
}

impl Placed<'_> {
    pub fn states(&self, lasso: &Lasso) -> Outcome<Vec<State>> {
        let state = |step: usize| {
            let values = self.model.variables.iter().zip(&self.bits).map(|(variable, bits)| {
                variable.domain.decode(&bits.iter().map(|&var| lasso.value(step, var)).collect::<Vec<_>>())
            });
            ensured(values.collect(), "value of a variable")
        };
        (0..lasso.steps.len()).map(state).collect()
    }

    /// The variables and their values in a state.
    pub fn literals(&self, state: &State) -> Outcome<Vec<(Var, bool)>> {
        let codes = self.model.variables.iter().zip(state).map(|(variable, value)| variable.domain.encode(value));
        let codes: Vec<Vec<bool>> = ensured(codes.collect(), "code of a value")?;
        Ok(self.bits.iter().flatten().copied().zip(codes.into_iter().flatten()).collect())
    }

    /// The lines of a path, each with what changes.
    fn describe(&self, path: &Lasso) -> Outcome<String> {
        let (states, mut text) = (self.states(path)?, String::new());
        let first = states.len().saturating_sub(SHOWN_STEPS);
        for step in first..states.len() {
            let changed =
                (0..states[step].len()).filter(|&at| step == first || states[step][at] != states[step - 1][at]);
            let values: Vec<String> =
                changed.map(|at| format!("{} = {}", self.model.variables[at].name, states[step][at])).collect();
            text += &format!("\n  step {step}: {}", values.join(", "));
        }
        Ok(text)
    }
}

/// Something that a model must not reach.
pub(super) struct Fault {
    when: When,
    guard: Bdd,
    span: Span,
    cause: String,
}

const UNDEFINED: &str =
    "this has no value: no branch of a `case` is true, an index or a shift is out of range, or it divides by zero";

impl Encoder<'_> {
    /// The machine, which lets anything happen at a fault, and the faults.
    pub(super) fn machine(&mut self, g: &Bdds, trace: usize) -> (TraceSystem, Vec<Fault>) {
        let (Placed { model, bits, frozen }, now) = (&self.traces[trace], Place { trace, next: false });
        let part = |variable: usize| {
            let mut part = Symbolic { always: vec![self.legal(variable, now)], ..Symbolic::universal() };
            if frozen[variable] { &mut part.frozen } else { &mut part.vars }.extend(&bits[variable]);
            part
        };
        let inputs = model.variables.iter().zip(bits).filter(|(variable, _)| variable.role == Role::Input);
        let inputs = inputs.flat_map(|(_, bits)| bits).copied().collect();
        let mut machine = TraceSystem {
            assignments: (0..bits.len()).map(part).collect(),
            constraints: Symbolic::universal(),
            inputs,
        };
        let mut faults = Vec::new();
        for constraint in &model.constraints {
            let (when, term, mut guards) = (constraint.when, &constraint.term, Vec::new());
            let mut part = &mut machine.constraints;
            if let Some(variable) = constraint.assigns {
                let (declared, set) = (&model.variables[variable], self.set(term, now));
                let (undefined, outside) = (set.undefined(g), self.outside(&set, &declared.domain));
                let value = self.variable(variable, Place { trace, next: when == When::EachStep });
                guards.push(g.or(set.contains(g, &value), g.or(undefined, outside)));
                let cause = format!("this gives `{}` a value outside its domain {}", declared.name, declared.domain);
                faults.push(Fault { when, guard: outside, span: term.span, cause });
                faults.push(Fault { when, guard: undefined, span: term.span, cause: UNDEFINED.to_owned() });
                // An assignment that goes against freezing rules runs out.
                if !frozen[variable] || when == When::Initially || is_variable(term, variable) {
                    part = &mut machine.assignments[variable];
                }
            } else {
                let mut required = Vec::new();
                conjuncts(term, &mut required);
                for term in required {
                    let truth = self.truth(term, now);
                    guards.push(!truth.no);
                    let guard = !g.or(truth.yes, truth.no);
                    faults.extend((!guard.is_false()).then(|| Fault {
                        when,
                        guard,
                        span: term.span,
                        cause: UNDEFINED.to_owned(),
                    }));
                }
            }
            match when {
                When::Initially => part.initial.extend(guards),
                When::EachStep => part.steps.extend(guards),
                When::Always => part.always.extend(guards),
            }
        }
        (machine, faults)
    }

    /// The faults of the definitions that a formula reads from the traces of one model.
    fn observed_faults(&mut self, problem: &FiniteProblem, trace: usize) -> Vec<Fault> {
        let mut used = Vec::new();
        problem.formula.body.visit_atoms(&mut |atom| {
            atom.visit(&mut |term| {
                if let (TermKind::On(on), [Term { kind: TermKind::Definition(number), .. }]) =
                    (&term.kind, &term.operands[..])
                {
                    used.extend((on % problem.models.len() == trace).then_some(*number));
                }
            });
        });
        used.sort_unstable();
        used.dedup();
        let (model, now) = (problem.model(trace), Place { trace, next: false });
        let faults = used.into_iter().filter_map(|number| {
            let term = Term::new(TermKind::Definition(number), Vec::new());
            let guard = (!self.is_set(&term, now)).then(|| !self.scalar(&term, now).defined)?;
            Some(Fault { when: When::Always, guard, span: model.definitions[number].span, cause: UNDEFINED.to_owned() })
        });
        faults.collect()
    }

    /// Fails with the path to the first fault that can be reached.
    fn refuse_faults(&self, g: &Bdds, trace: usize, machine: &TraceSystem, mut faults: Vec<Fault>) -> Outcome<()> {
        faults.retain(|fault| !fault.guard.is_false());
        if faults.is_empty() {
            return Ok(());
        }
        let at_start = |fault: &Fault| fault.when == When::Initially;
        // A path to a fault, and the states in which each fault happens.
        let search = |automaton: &Symbolic| {
            let graph = Graph::new(g, automaton);
            let states = faults.iter().map(|fault| match fault.when {
                When::Initially => g.and(fault.guard, graph.initial),
                When::EachStep => graph.enabling(fault.guard),
                When::Always => graph.legal(fault.guard),
            });
            let states: Vec<Bdd> = states.collect();
            graph.path(g.any(states.iter().copied())).map(|path| path.zip(Some(states)))
        };
        if search(&machine.cone(g, &support(g, faults.iter().map(|fault| fault.guard))))?.is_none() {
            return Ok(());
        }
        let (placed, (path, states)) = (&self.traces[trace], ensured(search(&machine.whole(g))?, "path to a fault")?);
        let last = path.steps.len() - 1;
        let happens = |(fault, guard): &(&Fault, Bdd)| {
            (last == 0 || !at_start(fault)) && g.holds(*guard, |var| path.value(last, var))
        };
        let (fault, _) = ensured(faults.iter().zip(states).find(happens), "fault at the end of its path")?;
        let message = format!("{}, on this path:{}", fault.cause, placed.describe(&path)?);
        Err(placed.model.source.error(fault.span, message).into())
    }

    /// `name` may replace the guard of each atom.
    pub fn formula(
        &mut self,
        g: &Bdds,
        ltl: &mut Ltl,
        formula: &Formula<Term>,
        trace: usize,
        mut name: impl FnMut(Bdd) -> Bdd,
    ) -> Outcome<LtlId> {
        ltl.translate(g, formula, &mut |ltl, part| {
            g.check()?;
            Ok(if let Formula::Atom(term) = part { Some(ltl.guard(name(self.holds(term, trace)))) } else { None })
        })
    }

    /// The machine of each trace, and whether a run can get stuck.
    pub fn machines(
        &mut self,
        g: &Bdds,
        problem: &FiniteProblem,
        layout: &mut Layout,
        deadlock: Deadlock,
    ) -> Outcome<(Vec<TraceSystem>, Stuck)> {
        let (mut machines, mut stuck) = (Vec::<TraceSystem>::new(), Stuck::Never);
        for trace in 0..self.traces.len() {
            if trace >= problem.models.len() {
                machines.push(machines[0].shift(g, 2 * trace as Var));
                continue;
            }
            let (mut machine, mut faults) = self.machine(g, trace);
            faults.extend(self.observed_faults(problem, trace));
            self.refuse_faults(g, trace, &machine, faults)?;
            if !problem.model(trace).is_automaton && !problem.model(trace).counts_every_path {
                if deadlock == Deadlock::Stutter {
                    machine.stutter(g);
                } else if !matches!(stuck, Stuck::After(_)) {
                    stuck.add(machine.deadlock(g)?.try_map(|path| Ok((trace, self.traces[trace].states(&path)?)))?);
                }
            }
            machines.push(machine);
        }
        for (trace, machine) in machines.iter_mut().enumerate() {
            let mut others = Vec::new();
            for assumption in &problem.model(trace).assumptions {
                match compassion(assumption) {
                    Some([request, response]) => {
                        machine.constraints.add_compassion(self.holds(request, trace), self.holds(response, trace))
                    }
                    None => others.push(assumption.clone()),
                }
            }
            let (mut ltl, assumed) = (Ltl::new(), Formula::all(others));
            let assumed = self.formula(g, &mut ltl, &assumed, trace, |guard| guard)?;
            if assumed != Ltl::TRUE {
                machine.constraints = tableau::translate(g, &ltl, assumed, layout).and(g, &machine.constraints);
            }
        }
        Ok((machines, stuck))
    }
}
