//! The loop of one solver: find a candidate, and add the lines that its youngest flaws call for.

use hyperreg_budget::Budget;
use hyperreg_check::quantified::logic::{Expr, Function, Logic, Name, Op, Range, Type};
use hyperreg_check::quantified::{Halt, Line, Round, Session};
use hyperreg_model::rules::Sort;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::Finding;
use crate::anchors::{Anchor, Place, Uses};
use crate::candidate::Candidate;
use crate::chains::Induction;
use crate::counting::Census;
use crate::facts::Facts;
use crate::flaws::{Flaws, Instance};
use crate::induction::fit;
use crate::integers::Conflict;
use crate::seeds::Seeds;
use crate::tuning::{self, Effort};

pub(crate) struct Attempt<'a> {
    pub round: Round<'a>,
    pub facts: Facts,
    pub budget: &'a Budget,
    /// A constant of each sort.
    any: Vec<Expr>,
    seeds: Seeds,
    /// By universal formula.
    uses: FxHashMap<Expr, Vec<Uses>>,
    /// See [`Attempt::within`].
    foreign: FxHashSet<usize>,
    /// The case distinctions on integers so far.
    pub branches: usize,
    /// If they are wanted, those that the last candidate of an open goal suggests.
    inductions: Option<Vec<Induction>>,
    /// Inductions that are not in use, each with its [`fit`] to all candidates so far.
    pub watched: Vec<(Line, i64)>,
}

fn has_integers(logic: &Logic, formulas: impl IntoIterator<Item = Expr>) -> bool {
    logic.closure(formulas).into_iter().any(|it| logic.is_integer(it))
}

fn functions(logic: &Logic, formulas: &[Expr]) -> FxHashSet<usize> {
    let applied = |it: Expr| if let Op::Apply(function) = *logic.node(it).0 { Some(function) } else { None };
    logic.closure(formulas.iter().copied()).into_iter().filter_map(applied).collect()
}

/// The lines that are still due for the greatest values and the quotients among the integers of a candidate.
fn definitions(candidate: &Candidate, is_entangled: bool) -> Vec<Line> {
    let greatest = candidate.integers.iter().filter(|&&it| matches!(candidate.logic.node(it).0, Op::Greatest(_)));
    let quotients = candidate.quotients.iter().filter(|_| is_entangled).map(|&it| Line::Quotient(it));
    let lines = greatest.map(|&it| Line::Greatest(it)).chain(quotients);
    lines.filter(|line| !candidate.facts.lines.contains(line)).collect()
}

impl<'a> Attempt<'a> {
    pub fn new(session: &'a mut Session, has_lemmas: bool, budget: &'a Budget) -> Result<Attempt<'a>, Halt> {
        let lemmas = if has_lemmas { session.lemmas()? } else { Vec::new() };
        Attempt::with(session, has_lemmas, lemmas, budget)
    }

    /// An attempt that makes instances of the lemmas at these places alone, and ignores what a goal says of the
    /// functions that only the others have. Its countermodels mean nothing.
    pub fn within(session: &'a mut Session, places: &[usize], budget: &'a Budget) -> Result<Attempt<'a>, Halt> {
        let all = session.lemmas()?;
        let own: Vec<Expr> = places.iter().map(|&at| all[at]).collect();
        let foreign = &functions(session.logic(), &all) - &functions(session.logic(), &own);
        let mut attempt = Attempt::with(session, true, own, budget)?;
        attempt.foreign = foreign;
        Ok(attempt)
    }

    fn with(
        session: &'a mut Session,
        has_lemmas: bool,
        lemmas: Vec<Expr>,
        budget: &'a Budget,
    ) -> Result<Attempt<'a>, Halt> {
        let mut facts = Facts::default();
        facts.clauses.extend(lemmas.iter().map(|&lemma| vec![lemma]));
        facts.has_integers = has_integers(session.logic(), lemmas.iter().copied());
        let seeds = Seeds::new(session.logic(), &lemmas);
        let (logic, mut any) = (session.logic_mut(), Vec::new());
        for sort in (0..logic.integers().0).map(Sort) {
            let (name, arguments, range) = (Name::Constant(0), Vec::new(), Range::default());
            let constant = logic.declare(Function { name, arguments, result: Type::Element(sort), range })?;
            any.push(logic.make(Op::Apply(constant), &[])?);
        }
        let zero = logic.make(Op::Linear([0].into()), &[])?;
        any.push(zero);
        let mut round = session.round(has_lemmas, budget)?;
        round.mention(zero)?;
        let (uses, foreign, watched) = Default::default();
        Ok(Attempt { round, facts, budget, any, seeds, uses, foreign, branches: 0, inductions: None, watched })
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
            let witnessed = self.facts.witnesses[&formula];
            if self.facts.given.contains_key(&formula) {
                let witness = self.round.logic_mut().make(Op::Witness, &[formula])?;
                self.facts.give(witness, 0);
                self.facts.add_to_goal(self.round.logic(), witnessed);
            }
            formula = !witnessed;
        }
        Ok(())
    }

    /// Adds what the integers lack before they can have values, and says whether any of it is new.
    fn mend(&mut self, definitions: Vec<Line>, conflict: Option<Conflict>) -> Result<bool, Halt> {
        Ok(self.add_all(definitions)? | conflict.map_or(Ok(false), |conflict| self.refute(conflict))?)
    }

    fn add_instance(&mut self, (formula, places): Instance) -> Result<(), Halt> {
        let mut terms = Vec::new();
        for &(element, own) in &places {
            let mut term = self.term_at(if own.is_named { own.place } else { element })?;
            if let Some(side) = own.side {
                term = self.round.logic_mut().make(Op::Next(side), &[term])?;
                self.round.mention(term)?;
                self.facts.neighbours.insert(term);
            }
            terms.push(term);
        }
        for (at, &(_, Anchor { place: own, is_named, .. })) in places.iter().enumerate() {
            if !is_named {
                let term = self.round.logic_mut().substitute(own.term, &terms)?;
                self.round.mention(term)?;
                self.facts.neighbours.insert(term);
                terms[at] = self.term_at(Place { term, ..own })?;
            }
        }
        let (known, oldest) =
            (self.round.clauses().integers().len(), places.iter().map(|it| it.1.place.generation).max());
        self.add(Line::Instance { formula, terms })?;
        // The instance of `k + 1` at 5 is no younger than 5, although it is a literal too.
        for new in self.round.clauses().integers().skip(known) {
            if matches!(self.round.logic().node(new), (Op::Linear(_), [])) {
                self.facts.give(new, oldest.unwrap_or(0) + tuning::AGE_OF_A_SHIFT);
            }
        }
        Ok(())
    }

    fn term_at(&mut self, Place { generation, term, offset }: Place) -> Result<Expr, Halt> {
        if offset == 0 {
            return Ok(term);
        }
        let shifted = self.round.logic_mut().make(Op::Linear([1, offset].into()), &[term])?;
        if self.round.clauses().integers().all(|named| named != shifted) {
            self.facts.give(shifted, generation);
        }
        self.round.mention(shifted)?;
        self.facts.neighbours.insert(shifted);
        Ok(shifted)
    }

    /// Adds a [`Line::Least`]. The elements that it names count as parameters.
    pub fn add_induction(&mut self, line: Line) -> Result<(), Halt> {
        self.add(line)?;
        let (logic, clause) = (self.round.logic(), self.facts.clauses.last().cloned().unwrap_or_default());
        clause.iter().for_each(|&part| self.facts.add_to_goal(logic, part));
        for term in logic.closure(clause).into_iter().filter(|&it| logic.is_closed(it)) {
            if let (Op::Witness, &[formula]) = logic.node(term) {
                self.facts.given.insert(formula, 0);
            }
        }
        Ok(())
    }

    /// Tries a goal with these lines of [`Line::Least`], and suggests further ones. The elements that the goal
    /// names count as parameters, so that a chain has room to show.
    pub fn prove_by_induction(&mut self, goal: usize, lines: &[Line]) -> Result<(Finding, Vec<Induction>), Halt> {
        let negation = self.round.negation(goal)?;
        self.facts.add_to_goal(self.round.logic(), negation);
        for line in lines {
            self.add_induction(line.clone())?;
        }
        self.inductions = Some(Vec::new());
        Ok((self.prove(goal, &Effort::USUAL)?, self.inductions.take().unwrap_or_default()))
    }

    /// The negation of a goal, without its parts about foreign functions.
    fn negation(&mut self, goal: usize) -> Result<Expr, Halt> {
        let whole = self.round.negation(goal)?;
        if self.foreign.is_empty() {
            return Ok(whole);
        }
        let (logic, mut pending, mut kept) = (self.round.logic(), vec![whole], Vec::new());
        while let Some(part) = pending.pop() {
            match logic.node(part) {
                (Op::And, operands) if !part.is_negated() => pending.extend(operands),
                _ => kept.extend(functions(logic, &[part]).is_disjoint(&self.foreign).then_some(part)),
            }
        }
        Ok(self.round.logic_mut().make(Op::And, &kept)?)
    }

    pub fn prove(&mut self, goal: usize, effort: &Effort) -> Result<Finding, Halt> {
        let negation = self.negation(goal)?;
        self.facts.has_integers |= has_integers(self.round.logic(), [negation]);
        if effort.last_generation > Effort::SHARED.last_generation && self.facts.has_integers {
            self.facts.add_to_goal(self.round.logic(), negation);
        }
        let mut conflicts_left = effort.most_rounds * tuning::CONFLICTS_PER_ROUND;
        while conflicts_left >= tuning::CONFLICTS_PER_ROUND {
            conflicts_left -= tuning::CONFLICTS_PER_ROUND;
            let Some(model) = self.round.refute(goal)? else { return Ok(Finding::Proved) };
            let seeds = self.seeds.for_goal(self.round.logic(), negation);
            if !seeds.is_empty() {
                seeds.into_iter().try_for_each(|line| self.add(line).map(drop))?;
                continue;
            }
            self.facts.update(self.round.logic());
            let known = (self.round.logic(), self.round.clauses(), &self.facts);
            let mut candidate = Candidate::new(known, &model, negation, &self.any);
            if !candidate.unnamed.is_empty() {
                candidate.unnamed.into_iter().try_for_each(|term| self.round.mention(term))?;
                conflicts_left += tuning::CONFLICTS_PER_ROUND - 1;
                continue;
            }
            let (sizes, mut integers) = (candidate.sizes(), candidate.arithmetic()?);
            if sizes.iter().any(|&size| size > effort.most_elements)
                || candidate.named_integers().len() > effort.most_elements * tuning::INTEGERS_PER_ELEMENT
            {
                self.inductions.iter_mut().for_each(|inductions| *inductions = Induction::all(&candidate));
                break;
            }
            let is_entangled = integers.are_entangled(candidate.logic);
            self.budget.spend(u64::from(is_entangled) * tuning::WORK_OF_A_PROGRAM)?;
            let (definitions, conflict) = (definitions(&candidate, is_entangled), integers.solve(is_entangled)?);
            if !definitions.is_empty() || conflict.is_some() {
                if !self.mend(definitions, conflict)? {
                    break;
                }
                conflicts_left += tuning::CONFLICTS_PER_ROUND - 1;
                continue;
            }
            candidate.take_values(&integers)?;
            let mut flaws = Flaws::of(&mut candidate, &mut self.uses, self.budget)?;
            if flaws.generation > tuning::AGE_OF_A_NEIGHBOUR + tuning::AGE_WITHOUT_AN_ANCHOR
                && effort.last_generation >= tuning::AGE_OF_A_NEIGHBOUR
                && self.facts.has_integer_quantifier
            {
                candidate.add_neighbours();
                flaws = Flaws::of(&mut candidate, &mut self.uses, self.budget)?;
            }

            // Counts wait for the younger quantifiers, since those decide which elements there can be.
            let due =
                tuning::COUNTING_GENERATIONS.iter().filter(|&&it| it <= flaws.generation.min(effort.last_generation));
            let census = Census::new(&mut candidate, (&integers, is_entangled), flaws.generation == u32::MAX)?;
            self.watched.iter_mut().for_each(|(line, total)| *total += fit(line, &mut candidate));
            self.budget.spend(candidate.work / 4)?;
            if (effort.last_generation + 1..u32::MAX).contains(&flaws.generation) {
                self.inductions.iter_mut().for_each(|inductions| *inductions = Induction::all(&candidate));
            }
            let has_counted = self.count(&census, due.count())?;
            // There are many old instances at integers, and each may bring more counts. So they wait for the counts.
            if has_counted && self.facts.has_integer_quantifier && flaws.generation > tuning::COUNTING_GENERATIONS[2] {
                flaws.instances.clear();
            }
            if flaws.generation <= effort.last_generation {
                let known = self.facts.lines.len();
                flaws.instances.into_iter().try_for_each(|instance| self.add_instance(instance))?;
                let mut witnesses = flaws.witnesses.into_iter().take(tuning::WITNESSES_PER_ROUND);
                witnesses.try_for_each(|formula| self.add_witnesses(formula))?;
                if self.facts.lines.len() == known && !has_counted && self.facts.has_integers {
                    break;
                }
            } else if !has_counted {
                let is_whole =
                    flaws.generation == u32::MAX && census.is_whole() && self.branches < tuning::MOST_BRANCHES;
                return Ok(if is_whole { Finding::Countermodel(sizes) } else { Finding::Open });
            }
        }
        Ok(Finding::Open)
    }
}
