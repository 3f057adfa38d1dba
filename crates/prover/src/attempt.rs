//! The loop of one solver: find a candidate, and add the lines that its youngest flaws call for.

use hyperreg_budget::Budget;
use hyperreg_check::quantified::logic::{Expr, Function, Name, Op, Type};
use hyperreg_check::quantified::{Halt, Line, Round, Session};
use hyperreg_model::rules::Sort;

use crate::Finding;
use crate::candidate::{Candidate, Tuple, UNKNOWN};
use crate::counting::Census;
use crate::facts::Facts;
use crate::seeds::Seeds;
use crate::tuning::{self, Effort};

pub(crate) struct Attempt<'a> {
    pub round: Round<'a>,
    pub facts: Facts,
    pub budget: &'a Budget,
    /// A constant of each sort.
    any: Vec<Expr>,
    seeds: Seeds,
    /// The case distinctions on integers so far.
    pub branches: usize,
}

/// The instances and witnesses that a candidate lacks, as far as they are of the youngest generation.
struct Flaws {
    generation: u32,
    instances: Vec<Line>,
    witnesses: Vec<Expr>,
}

impl Flaws {
    fn of(candidate: &mut Candidate, budget: &Budget) -> Result<Flaws, Halt> {
        let mut flaws = Flaws { generation: u32::MAX, instances: Vec::new(), witnesses: Vec::new() };
        for formula in candidate.unwitnessed.clone() {
            let generation = candidate.facts.generation(formula) + 2;
            if generation <= flaws.generation && candidate.evaluate(formula, &[]) != 0 {
                flaws.note(generation).witnesses.push(formula);
            }
        }
        for formula in candidate.universals.clone() {
            let (mut sorts, mut matrix) = (Vec::new(), formula);
            while let (&Op::Forall(sort), &[body], false) = with_sign(candidate, matrix) {
                sorts.push(sort);
                matrix = body;
            }
            let tuple = sorts.iter().map(|_| UNKNOWN).collect();
            let mut search = Search { formula, matrix, sorts, tuple, found: (0, 0), budget };
            search.extend(candidate, &mut flaws, 0, candidate.facts.generation(formula))?;
        }
        Ok(flaws)
    }

    /// Makes room for a flaw of this generation, which is not older than the others.
    fn note(&mut self, generation: u32) -> &mut Flaws {
        if generation < self.generation {
            *self = Flaws { generation, instances: Vec::new(), witnesses: Vec::new() };
        }
        self
    }
}

fn with_sign<'a>(candidate: &Candidate<'a>, formula: Expr) -> (&'a Op, &'a [Expr], bool) {
    let (op, operands) = candidate.logic.node(formula);
    (op, operands, formula.is_negated())
}

/// The search for elements at which a universal formula is not true.
struct Search<'a> {
    formula: Expr,
    /// What it says of the variables of its leading quantifiers, which have these sorts.
    matrix: Expr,
    sorts: Vec<Sort>,
    tuple: Tuple,
    /// A generation, and how many instances of it have been found.
    found: (u32, usize),
    budget: &'a Budget,
}

impl Search<'_> {
    /// Tries each element for the variable at this place, unless the earlier ones already make the matrix true.
    fn extend(&mut self, candidate: &mut Candidate, flaws: &mut Flaws, at: usize, generation: u32) -> Result<(), Halt> {
        let has_enough = self.found == (generation, tuning::INSTANCES_PER_ROUND);
        if generation > flaws.generation || has_enough || candidate.evaluate(self.matrix, &self.tuple) == 1 {
            return Ok(());
        }
        if candidate.work > 1000 {
            self.budget.spend(std::mem::take(&mut candidate.work) / 4)?;
        }
        let Some(&sort) = self.sorts.get(at) else {
            if !candidate.made.contains(&(self.formula, self.tuple.clone())) {
                let term = |(sort, &at): (&Sort, &u32)| candidate.elements[sort.0 as usize][at as usize].term;
                let terms = self.sorts.iter().zip(&self.tuple).map(term).collect();
                flaws.note(generation).instances.push(Line::Instance { formula: self.formula, terms });
                self.found = (generation, if self.found.0 == generation { self.found.1 + 1 } else { 1 });
            }
            return Ok(());
        };
        for element in 0..candidate.elements[sort.0 as usize].len() {
            self.tuple[at] = element as u32;
            let own = candidate.elements[sort.0 as usize][element].generation;
            self.extend(candidate, flaws, at + 1, generation.max(own))?;
        }
        self.tuple[at] = UNKNOWN;
        Ok(())
    }
}

impl<'a> Attempt<'a> {
    pub fn new(session: &'a mut Session, has_lemmas: bool, budget: &'a Budget) -> Result<Attempt<'a>, Halt> {
        let (mut facts, lemmas) = (Facts::default(), if has_lemmas { session.lemmas()? } else { Vec::new() });
        facts.clauses.extend(lemmas.iter().map(|&lemma| vec![lemma]));
        let seeds = Seeds::new(session.logic(), &lemmas);
        let (logic, mut any) = (session.logic_mut(), Vec::new());
        for sort in (0..logic.sorts().len() as u32).map(Sort) {
            let constant = Function { name: Name::Constant(0), arguments: Vec::new(), result: Type::Element(sort) };
            let constant = logic.declare(constant)?;
            any.push(logic.make(Op::Apply(constant), &[])?);
        }
        Ok(Attempt { round: session.round(has_lemmas, budget)?, facts, budget, any, seeds, branches: 0 })
    }

    /// Adds a line unless it is there already, and says whether it is new.
    pub fn add(&mut self, line: Line) -> Result<bool, Halt> {
        if self.facts.lines.contains(&line) {
            return Ok(false);
        }
        let clause = self.round.add(line.clone())?;
        self.facts.record(line, clause);
        Ok(true)
    }

    /// Names a witness for each of the formula's leading quantifiers.
    fn add_witnesses(&mut self, mut formula: Expr) -> Result<(), Halt> {
        while self.round.logic().universal(formula).is_some() && self.add(Line::Witness(formula))? {
            formula = !self.facts.witnesses[&formula];
        }
        Ok(())
    }

    pub fn prove(&mut self, goal: usize, effort: &Effort) -> Result<Finding, Halt> {
        for _ in 0..effort.most_rounds {
            let Some(model) = self.round.refute(goal)? else { return Ok(Finding::Proved) };
            let negation = self.round.negation(goal)?;
            let seeds = self.seeds.for_goal(self.round.logic(), negation);
            if !seeds.is_empty() {
                seeds.into_iter().try_for_each(|line| self.add(line).map(drop))?;
                continue;
            }
            self.facts.update(self.round.logic());
            let known = (self.round.logic(), self.round.clauses(), &self.facts);
            let mut candidate = Candidate::new(known, &model, negation, &self.any);
            let (flaws, sizes) = (Flaws::of(&mut candidate, self.budget)?, candidate.sizes());
            if sizes.iter().any(|&size| size > effort.most_elements) {
                break;
            }

            // Counts wait for the younger quantifiers, since those decide which elements there can be.
            let due =
                tuning::COUNTING_GENERATIONS.iter().filter(|&&it| it <= flaws.generation.min(effort.last_generation));
            let census = Census::new(&mut candidate, flaws.generation == u32::MAX)?;
            self.budget.spend(candidate.work / 4)?;
            let has_counted = self.count(&census, due.count())?;
            if flaws.generation <= effort.last_generation {
                flaws.instances.into_iter().try_for_each(|line| self.add(line).map(drop))?;
                let mut witnesses = flaws.witnesses.into_iter().take(tuning::WITNESSES_PER_ROUND);
                witnesses.try_for_each(|formula| self.add_witnesses(formula))?;
            } else if !has_counted {
                let is_whole = flaws.generation == u32::MAX && census.is_exact;
                return Ok(if is_whole { Finding::Countermodel(sizes) } else { Finding::Open });
            }
        }
        Ok(Finding::Open)
    }
}
