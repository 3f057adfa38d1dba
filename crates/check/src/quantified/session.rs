//! Keeps the account of which goals have been shown, and by which lines.
//!
//! A prover works through a [`Session`], and so does the replay of stored evidence. Either can only add lines that
//! follow their rules, and a goal is closed only when the solver finds its negation unsatisfiable. So what a prover
//! has found need not be checked a second time.

use hyperreg_automata::Bdds;
use hyperreg_budget::Budget;
use hyperreg_model::error::{ErrorKind, Failure};
use hyperreg_solvers::{Backend, Model};

use super::clauses::Clauses;
use super::evidence::{Evidence, Part};
use super::lines::Line;
use super::logic::{Expr, Logic};
use super::lower::Lowering;
use super::{Checked, Goals, Halt, Open, Parts, Stored, Words};

pub struct Session {
    goals: Goals,
    lowering: Lowering,
    budget: Budget,
    /// By goal.
    is_closed: Vec<bool>,
    parts: Vec<Part>,
    by_automata: Vec<usize>,
}

/// One solver, in which some goals share their lines.
pub struct Round<'a> {
    session: &'a mut Session,
    clauses: Clauses,
    budget: Budget,
    has_lemmas: bool,
    part: Part,
}

impl Session {
    pub fn new(goals: Goals, budget: &Budget) -> Session {
        let lowering = Lowering::new(&goals.terms, Logic::new(goals.traits(), budget), budget);
        let is_closed = vec![false; goals.list.len()];
        Session { goals, lowering, budget: budget.clone(), is_closed, parts: Vec::new(), by_automata: Vec::new() }
    }

    pub fn goals(&self) -> &Goals {
        &self.goals
    }

    pub fn open_goals(&self) -> Vec<usize> {
        (0..self.is_closed.len()).filter(|&goal| !self.is_closed[goal]).collect()
    }

    pub fn logic(&self) -> &Logic {
        &self.lowering.logic
    }

    /// Outside the checker, this can only add expressions that have a type.
    pub fn logic_mut(&mut self) -> &mut Logic {
        &mut self.lowering.logic
    }

    /// Reads terms that may help a prover. They assert nothing.
    pub fn import<T: Parts>(&mut self, stored: &Stored<T>) -> Checked<T> {
        stored.import(&mut self.goals.terms, 0)
    }

    /// Such a term in the logic, with a variable for each of its binders.
    pub fn lower(&mut self, open: &Open) -> Result<Expr, Halt> {
        self.lowering.open(&self.goals.terms, open)
    }

    pub fn lemmas(&mut self) -> Result<Vec<Expr>, Halt> {
        self.lowering.for_some(&self.goals.terms, &[], &self.goals.lemmas)
    }

    /// What holds in a state that breaks a goal: its premise, and the negation of its conclusion.
    pub fn negation(&mut self, goal: usize) -> Result<Expr, Halt> {
        let ((binders, conclusion), premise) = (self.goals.matrix(goal), self.goals.obligation(goal).premise);
        let lowered = self.lowering.for_some(&self.goals.terms, &binders, &[premise, conclusion])?;
        Ok(self.lowering.logic.and([lowered[0], !lowered[1]]))
    }

    /// Starts a solver for goals that may assume the lemmas, or for those that may not.
    pub fn round(&mut self, has_lemmas: bool, budget: &Budget) -> Result<Round<'_>, Halt> {
        self.round_with(&Backend::default(), has_lemmas, budget)
    }

    fn round_with(&mut self, backend: &Backend, has_lemmas: bool, budget: &Budget) -> Result<Round<'_>, Halt> {
        let mut clauses = Clauses::new(backend.open(budget.interrupt()), self.logic(), budget);
        if has_lemmas {
            self.lemmas()?.into_iter().try_for_each(|lemma| clauses.require(self.logic(), &[lemma]))?;
        }
        Ok(Round { session: self, clauses, budget: budget.clone(), has_lemmas, part: Part::default() })
    }

    /// Closes the goals if automata show them all, and says whether they do.
    pub fn use_automata(&mut self, goals: &[usize], budget: &Budget) -> Result<bool, Failure> {
        let decide = |g: &Bdds| {
            let mut words = Words::new(g, &self.goals)?;
            goals.iter().try_fold(true, |so_far, &goal| Ok(so_far && words.refutation(goal)?.is_some()))
        };
        match Bdds::scope(budget, decide) {
            Ok(true) => {
                goals.iter().for_each(|&goal| self.is_closed[goal] = true);
                self.by_automata.extend(goals);
                Ok(true)
            }
            Err(Failure::Error(error)) if error.kind != ErrorKind::Internal => Ok(false),
            outcome => outcome,
        }
    }

    /// Names the first goal that is still open, if there is one.
    pub fn ensure_closed(&self) -> Checked<()> {
        self.open_goals().first().map_or(Ok(()), |&goal| Err(self.unshown(goal)))
    }

    /// The evidence for the goals that are closed.
    pub fn evidence(&self) -> Evidence {
        Evidence::new(self.logic(), self.parts.clone(), self.by_automata.clone(), self.lowering.has_wide_ranges)
    }

    /// The parts of stored evidence, in the logic of this session. It comes before any other use of that logic.
    pub fn read(&mut self, evidence: &Evidence) -> Checked<Vec<Part>> {
        let named = evidence.parts.iter().flat_map(|part| &part.goals).chain(&evidence.by_automata);
        if named.into_iter().any(|&goal| goal >= self.is_closed.len()) {
            return Err("the evidence names a goal that the argument does not have".to_owned());
        }
        if evidence.has_wide_ranges != self.lowering.has_wide_ranges {
            self.lowering =
                Lowering::new(&self.goals.terms, Logic::new(self.goals.traits(), &self.budget), &self.budget);
            self.lowering.has_wide_ranges = evidence.has_wide_ranges;
        }
        evidence.import(&mut self.lowering.logic)
    }

    /// Checks stored evidence. A proof checker confirms each answer of the solver.
    pub fn replay(&mut self, evidence: &Evidence) -> Result<(), Halt> {
        let budget = &self.budget.clone();
        for part in self.read(evidence)? {
            budget.check()?;
            let has_lemmas = part.goals.iter().all(|&goal| self.goals.obligation(goal).has_lemmas);
            let mut round = self.round_with(&Backend::proof_checked(), has_lemmas, budget)?;
            part.integers.into_iter().try_for_each(|integer| round.mention(integer))?;
            for line in part.lines {
                budget.check()?;
                round.add(line)?;
            }
            for goal in part.goals {
                if round.refute(goal)?.is_some() {
                    return Err(round.session.unshown(goal).into());
                }
            }
        }
        if !evidence.by_automata.is_empty() {
            self.use_automata(&evidence.by_automata, budget)?;
        }
        Ok(self.ensure_closed()?)
    }

    fn unshown(&self, goal: usize) -> String {
        format!("it is not shown that {}", self.goals.describe(goal))
    }
}

impl Round<'_> {
    pub fn logic(&self) -> &Logic {
        self.session.logic()
    }

    pub fn logic_mut(&mut self) -> &mut Logic {
        self.session.logic_mut()
    }

    pub fn clauses(&self) -> &Clauses {
        &self.clauses
    }

    pub fn negation(&mut self, goal: usize) -> Result<Expr, Halt> {
        self.session.negation(goal)
    }

    /// Adds the clause of a line, and returns it.
    pub fn add(&mut self, line: Line) -> Result<Vec<Expr>, Halt> {
        let clause = line.clause(&mut self.session.lowering.logic, &self.budget);
        // A substitution that was stopped is no flaw of the line.
        self.session.budget.status()?;
        let clause = clause?;
        self.clauses.require(self.session.logic(), &clause)?;
        self.part.lines.push(line);
        Ok(clause)
    }

    /// Gives a closed formula a literal, or a closed term a name, so that every later model decides it.
    pub fn mention(&mut self, expr: Expr) -> Result<(), Halt> {
        if !self.logic().is_closed(expr) || !self.logic().has_type(expr, self.logic().type_of(expr)) {
            return Err("a closed expression is expected".into());
        }
        Ok(self.clauses.encode(self.session.logic(), expr).map(drop)?)
    }

    /// Closes the goal if the lines so far show it. Otherwise gives a model of its negation.
    pub fn refute(&mut self, goal: usize) -> Result<Option<Model>, Halt> {
        if self.has_lemmas && !self.session.goals.obligation(goal).has_lemmas {
            return Err("this goal may not assume the lemmas".into());
        }
        let negation = self.session.negation(goal)?;
        let is_broken = self.clauses.encode(self.session.logic(), negation)?;
        let model = self.clauses.solve(is_broken).map_err(Failure::from)?;
        self.part.goals.extend(model.is_none().then_some(goal));
        Ok(model)
    }
}

/// A round hands in the goals that it has closed, however it ends.
impl Drop for Round<'_> {
    fn drop(&mut self) {
        if !self.part.goals.is_empty() {
            self.part.goals.iter().for_each(|&goal| self.session.is_closed[goal] = true);
            self.part.integers.extend(self.clauses.integers().filter(|_| self.clauses.integers().len() > 1));
            self.session.parts.push(std::mem::take(&mut self.part));
        }
    }
}
