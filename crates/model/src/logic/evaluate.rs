//! The meaning of a formula on lassos, straight from the definitions and with no automata.

use hyperreg_budget::{Budget, Stop};

use super::{Atom, Binary, Formula, Index, Quantifier};

/// The value of each index variable: one flag per process, of which a process variable sets one.
pub type Bindings = Vec<(Index, Vec<bool>)>;

pub struct Evaluator<'a, A> {
    pub steps: usize,
    /// The step that follows the last.
    pub loop_start: usize,
    /// How many values an index has, or how many members if it is a set.
    pub size: &'a dyn Fn(Index) -> usize,
    pub atom: &'a dyn Fn(&A, usize, &Bindings) -> bool,
    pub budget: &'a Budget,
}

/// `bit(trace, process, bit)` reads the configurations of one step.
pub fn atom_holds(atom: &Atom, bindings: &Bindings, bit: impl Fn(usize, usize, usize) -> bool) -> bool {
    let members =
        |index: Index| bindings.iter().rfind(|(bound, _)| *bound == index).map_or(&[][..], |(_, value)| value);
    let process = |index: Index| members(index).iter().position(|&member| member).unwrap_or(0);
    match *atom {
        Atom::Bit { trace, bit: number, at } => bit(trace, process(at), number),
        Atom::Equal(i, j) => members(i) == members(j),
        Atom::Less(i, j) => process(i) < process(j),
        Atom::Successor(i, j) => process(i) == process(j) + 1,
        Atom::First(i) => process(i) == 0,
        Atom::Last(i) => process(i) + 1 == members(i).len(),
        Atom::Within(i, j) => members(i).iter().zip(members(j)).all(|(&small, &large)| large || !small),
    }
}

/// Every value of an index variable at this size.
pub fn values_of(index: Index, size: usize) -> impl Iterator<Item = Vec<bool>> {
    let first: Vec<bool> = (0..size).map(|process| process == 0 && !index.is_set).collect();
    std::iter::successors(Some(first), move |value| {
        let mut next = value.clone();
        if index.is_set {
            let clear = value.iter().position(|&member| !member)?;
            next[..clear].fill(false);
            next[clear] = true;
        } else {
            next.rotate_right(1);
        }
        (index.is_set || !next[0]).then_some(next)
    })
}

/// How deeply past operators nest.
fn past_depth<A>(formula: &Formula<A>) -> usize {
    usize::from(formula.is_past()) + formula.operands().into_iter().map(past_depth).max().unwrap_or(0)
}

impl<A> Evaluator<'_, A> {
    pub fn after(&self, step: usize) -> usize {
        if step + 1 == self.steps { self.loop_start } else { step + 1 }
    }

    /// The fixpoint, starting from `start`, of `value[step] = rule(step, value[after(step)])`.
    fn fixpoint(&self, start: bool, rule: impl Fn(usize, bool) -> bool) -> Vec<bool> {
        let mut values = vec![start; self.steps];
        // The second pass carries the loop's first value round to its end.
        for step in (0..self.steps).rev().chain((0..self.steps).rev()) {
            values[step] = rule(step, values[self.after(step)]);
        }
        values
    }

    /// The formula's value at each step. In the loop, that is its value in the first round.
    pub fn values(&self, formula: &Formula<A>, bindings: &mut Bindings) -> Result<Vec<bool>, Stop> {
        // Each level of past operators may need one more round of the loop before its values repeat.
        let period = self.steps - self.loop_start;
        let added = period * past_depth(formula);
        if added == 0 {
            return self.periodic_values(formula, bindings);
        }
        let folded = |step: usize| step.checked_sub(self.loop_start).map_or(step, |far| self.loop_start + far % period);
        let atom = |atom: &A, step: usize, bindings: &Bindings| (self.atom)(atom, folded(step), bindings);
        let (steps, loop_start) = (self.steps + added, self.loop_start + added);
        let unrolled = Evaluator { steps, loop_start, size: self.size, atom: &atom, budget: self.budget };
        let mut values = unrolled.periodic_values(formula, bindings)?;
        values.truncate(self.steps);
        Ok(values)
    }

    /// The same, if every subformula has the same values in all rounds of the loop.
    fn periodic_values(&self, formula: &Formula<A>, bindings: &mut Bindings) -> Result<Vec<bool>, Stop> {
        self.budget.spend(self.steps as u64)?;
        if let Formula::Quantified(quantifier, index, body) = formula {
            let neutral = *quantifier == Quantifier::Forall;
            let mut result = vec![neutral; self.steps];
            for value in values_of(*index, (self.size)(*index)) {
                bindings.push((*index, value));
                let values = self.periodic_values(body, bindings)?;
                bindings.pop();
                result
                    .iter_mut()
                    .zip(values)
                    .filter(|(_, value)| *value != neutral)
                    .for_each(|(all, _)| *all = !neutral);
                if !result.contains(&neutral) {
                    break;
                }
            }
            return Ok(result);
        }
        let operands = formula.operands().into_iter().map(|operand| self.periodic_values(operand, bindings));
        let v = operands.collect::<Result<Vec<_>, _>>()?;
        let each = |rule: &dyn Fn(usize) -> bool| (0..self.steps).map(rule).collect();
        Ok(match formula {
            Formula::Constant(value) => each(&|_| *value),
            Formula::Atom(atom) => each(&|step| (self.atom)(atom, step, bindings)),
            Formula::Written(..) | Formula::Quantified(..) => each(&|step| v[0][step]),
            Formula::Not(_) => each(&|step| !v[0][step]),
            Formula::And(_) => each(&|step| v.iter().all(|operand| operand[step])),
            Formula::Or(_) => each(&|step| v.iter().any(|operand| operand[step])),
            Formula::Iff(..) => each(&|step| v[0][step] == v[1][step]),
            Formula::Next(_) => each(&|step| v[0][self.after(step)]),
            Formula::Previously(_) => each(&|step| step > 0 && v[0][step - 1]),
            Formula::Since(..) => (0..self.steps)
                .scan(false, |held, step| {
                    *held = v[1][step] || v[0][step] && *held;
                    Some(*held)
                })
                .collect(),
            Formula::Always(_) => self.fixpoint(true, |step, later| v[0][step] && later),
            Formula::Eventually(_) => self.fixpoint(false, |step, later| v[0][step] || later),
            Formula::Binary(Binary::Release, ..) => {
                self.fixpoint(true, |step, later| v[1][step] && (v[0][step] || later))
            }
            Formula::Binary(op, ..) => {
                self.fixpoint(*op == Binary::WeakUntil, |step, later| v[1][step] || v[0][step] && later)
            }
        })
    }
}
