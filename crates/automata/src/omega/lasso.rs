//! Ultimately periodic words, and the runs of an automaton on one.

use hyperreg_budget::Stop;

use super::{Counter, Graph, Supply, Symbolic};
use crate::{Bdd, Bdds, Var};

/// Values of variables at each step. It belongs to no table of guards.
#[derive(Clone, Debug, PartialEq)]
pub struct Lasso {
    /// In order.
    pub vars: Vec<Var>,
    pub steps: Vec<Vec<bool>>,
    /// The step that follows the last.
    pub loop_start: usize,
}

impl Lasso {
    fn period(&self) -> usize {
        self.steps.len() - self.loop_start
    }

    /// The step at which the word is after so much time.
    pub fn position(&self, time: usize) -> usize {
        if time < self.loop_start { time } else { self.loop_start + (time - self.loop_start) % self.period() }
    }

    /// A variable that the lasso does not have is false.
    pub fn value(&self, time: usize, var: Var) -> bool {
        self.vars.binary_search(&var).is_ok_and(|index| self.steps[self.position(time)][index])
    }

    pub(super) fn cube(&self, g: &Bdds, step: usize) -> Bdd {
        g.cube(self.vars.iter().copied().zip(self.steps[step].iter().copied()))
    }

    /// The word on those of its variables that are wanted, as the shortest lasso.
    pub fn project(&self, wanted: impl Fn(Var) -> bool) -> Lasso {
        let kept: Vec<usize> = (0..self.vars.len()).filter(|&index| wanted(self.vars[index])).collect();
        let mut steps: Vec<Vec<bool>> =
            self.steps.iter().map(|step| kept.iter().map(|&index| step[index]).collect()).collect();
        let (mut loop_start, cycle) = (self.loop_start, &steps[self.loop_start..]);
        let repeats = |&by: &usize| cycle.len() % by == 0 && cycle[by..] == cycle[..cycle.len() - by];
        steps.truncate(loop_start + (1..cycle.len()).find(repeats).unwrap_or(cycle.len()));
        while loop_start > 0 && steps[loop_start - 1] == steps[steps.len() - 1] {
            steps.pop();
            loop_start -= 1;
        }
        Lasso { vars: kept.iter().map(|&index| self.vars[index]).collect(), steps, loop_start }
    }

    /// Both words side by side.
    pub fn zip(&self, g: &Bdds, other: &Lasso) -> Result<Lasso, Stop> {
        let mut vars = [&self.vars[..], &other.vars].concat();
        vars.sort_unstable();
        vars.dedup();
        let (mut steps, loop_start) = (Vec::new(), self.loop_start.max(other.loop_start));
        let place = |time| (self.position(time), other.position(time));
        while steps.len() <= loop_start || place(steps.len()) != place(loop_start) {
            g.budget().spend(1 + vars.len() as u64)?;
            let time = steps.len();
            steps.push(vars.iter().map(|&var| self.value(time, var) || other.value(time, var)).collect());
        }
        Ok(Lasso { vars, steps, loop_start })
    }

    /// A counter for the position, and the automaton that moves it.
    fn clock(&self, g: &Bdds, supply: &mut dyn Supply) -> (Counter, Symbolic) {
        let counter = Counter::new(supply, self.steps.len());
        let ticks = counter.select(g, (0..self.steps.len()).map(|step| counter.next_is(g, self.position(step + 1))));
        let clock = Symbolic { steps: vec![ticks], ..counter.starting(g) };
        (counter, clock)
    }

    /// The automaton of this one word.
    pub fn automaton(&self, g: &Bdds, supply: &mut dyn Supply) -> Symbolic {
        let (counter, clock) = self.clock(g, supply);
        Symbolic { always: vec![counter.select(g, (0..self.steps.len()).map(|step| self.cube(g, step)))], ..clock }
    }

    /// An accepting run of an automaton whose letters the word gives. The word is at the same position
    /// at the end of the run's loop as at its start.
    pub fn run_of(&self, g: &Bdds, automaton: &Symbolic, supply: &mut dyn Supply) -> Result<Option<Lasso>, Stop> {
        let (counter, clock) = self.clock(g, supply);
        let letters: Vec<Bdd> = (0..self.steps.len()).map(|step| self.cube(g, step)).collect();
        let mut timed = Symbolic { initial: Vec::new(), ..automaton.clone() }.map_guards(|guard| {
            let fixed: Vec<Bdd> = letters.iter().map(|&letter| g.cofactor(guard, letter)).collect();
            if fixed.iter().all(|&other| other == fixed[0]) { fixed[0] } else { counter.select(g, fixed) }
        });
        timed.initial = automaton.initial.iter().map(|&guard| g.cofactor(guard, letters[0])).collect();
        Graph::new(g, &clock.and(g, &timed)).accepting_run()
    }
}
