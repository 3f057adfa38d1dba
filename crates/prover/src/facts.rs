//! What the lines of one attempt have said so far, arranged so that a candidate can follow it.

use hyperreg_check::quantified::Line;
use hyperreg_check::quantified::logic::{Expr, Logic, Name, Op, Type};
use rustc_hash::{FxHashMap, FxHashSet};

#[derive(Default)]
pub(crate) struct Facts {
    /// By universal formula: the terms of each instance, and what it says of them.
    pub instances: FxHashMap<Expr, Vec<(Vec<Expr>, Expr)>>,
    /// By universal formula: what holds of its witness if it is false.
    pub witnesses: FxHashMap<Expr, Expr>,
    /// The lemmas, the case distinctions, and the clauses of the other lines that a candidate must satisfy.
    pub clauses: Vec<Vec<Expr>>,
    /// The formulas whose witnesses stand for any number of like elements.
    pub regions: FxHashSet<Expr>,
    /// The counts that lines tie to a simpler count.
    pub split: FxHashSet<Expr>,
    /// The terms such as `x + 1` that only instances name. A candidate has them if it has `x`.
    pub neighbours: FxHashSet<Expr>,
    /// The generations that do not follow from the form of a term. For a quantified formula, that of its witness.
    pub given: FxHashMap<Expr, u32>,
    /// Whether a goal or a lemma has a term for an integer.
    pub has_integers: bool,
    /// Whether the logic has a quantifier over integers.
    pub has_integer_quantifier: bool,
    pub lines: FxHashSet<Line>,
    /// By [`Expr::index`]: the generation, and whether a quantifier, a count or a quotient is in it.
    ages: Vec<(u32, bool)>,
}

impl Facts {
    pub fn record(&mut self, line: Line, clause: Vec<Expr>) {
        match &line {
            Line::Instance { formula, terms } => {
                self.instances.entry(*formula).or_default().push((terms.clone(), clause[1]));
            }
            Line::Witness(formula) => drop(self.witnesses.insert(*formula, clause[1])),
            // It says nothing that the arithmetic of a candidate does not see anyway.
            Line::Arithmetic(_) => {}
            Line::Sum { .. } | Line::Total { .. } => {
                self.regions.insert(clause[clause.len() - 2].positive());
                self.clauses.push(clause);
            }
            _ => self.clauses.push(clause),
        }
        self.lines.insert(line);
    }

    /// Extends the generations to all expressions of the logic.
    pub fn update(&mut self, logic: &Logic) {
        for expr in (self.ages.len()..logic.node_count()).map(Expr::at) {
            let (op, operands) = logic.node(expr);
            let inner = operands.iter().map(|operand| self.ages[operand.index()]);
            let (oldest, is_deep) = inner.fold((0, false), |all, one| (all.0.max(one.0), all.1 || one.1));
            let step = match (op, operands) {
                _ if logic.sort_of(expr).is_none() || !logic.is_closed(expr) => 0,
                (&Op::Apply(function), []) => u32::from(!matches!(logic.function(function).name, Name::Constant(_))),
                (_, []) | (Op::Linear(_), _) => 1,
                _ => 2,
            };
            let is_own = matches!(op, Op::Forall(_)) || logic.type_of(expr) == Type::Integer;
            let is_deep = *op != Op::Witness && (is_deep || is_own);
            self.has_integer_quantifier |= *op == Op::Forall(logic.integers());
            let given = self.given.get(&expr).filter(|_| logic.sort_of(expr).is_some());
            self.ages.push((given.copied().unwrap_or(oldest + step), is_deep));
        }
    }

    /// How far the elements in an expression are from the goal. Its parameters have generation 0, the ends and the
    /// shared pointers 1, and each neighbour, pointer or witness adds 2. Young elements are tried first.
    pub fn generation(&self, expr: Expr) -> u32 {
        self.ages[expr.index()].0
    }

    /// Sets the generation of a term. It takes effect with the next update.
    pub fn give(&mut self, term: Expr, generation: u32) {
        self.given.insert(term, generation);
        self.ages.truncate(term.index());
    }

    pub fn generation_of_witness(&self, formula: Expr) -> u32 {
        self.given.get(&formula).copied().unwrap_or(self.generation(formula) + 2)
    }

    /// Makes the witnesses of the outermost quantifiers in a part of the goal as young as its parameters.
    pub fn add_to_goal(&mut self, logic: &Logic, formula: Expr) {
        let (mut open, mut seen) = (vec![formula], FxHashSet::default());
        while let Some(part) = open.pop() {
            match logic.node(part) {
                (Op::And, operands) if seen.insert(part) => {
                    open.extend(operands.iter().map(|operand| operand.negated_if(part.is_negated())));
                }
                (Op::Forall(_), _) if part.is_negated() => drop(self.given.insert(!part, 0)),
                _ => {}
            }
        }
    }

    /// The lower this is, the less a candidate has to check when it relies on the formula.
    pub fn cost(&self, formula: Expr) -> (bool, u32) {
        let (generation, is_deep) = self.ages[formula.index()];
        (is_deep, generation)
    }
}
