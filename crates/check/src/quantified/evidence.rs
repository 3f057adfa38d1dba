//! Evidence in a form that can be stored: lines over a table of expressions. Reading the table checks its types.

use indexmap::IndexSet;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::logic::{Expr, Function, Logic, Op, Operands};
use super::{Checked, Line};

/// Goals, and the lines with which their negations are unsatisfiable.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Part {
    /// Places in [`super::Goals::list`].
    pub goals: Vec<usize>,
    pub lines: Vec<Line>,
    /// Integers that get a name. A name for `x + 1` tells more about `x`, even if no goal or line has that term.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub integers: Vec<Expr>,
}

/// Why the goals of one argument hold. In it, an expression is twice the place of its row, plus 1 for a negation.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Evidence {
    functions: Vec<Function>,
    /// Each operand is an earlier row.
    rows: Vec<(Op, Vec<Expr>)>,
    pub parts: Vec<Part>,
    /// The goals that automata decide.
    pub by_automata: Vec<usize>,
    /// Whether the goals treat a wide finite range as integers. Otherwise they list its values.
    #[serde(default)]
    pub(super) has_wide_ranges: bool,
}

fn expressions(parts: &mut [Part]) -> impl Iterator<Item = &mut Expr> {
    parts.iter_mut().flat_map(|part| part.lines.iter_mut().flat_map(Line::expressions).chain(&mut part.integers))
}

impl Evidence {
    pub(super) fn new(logic: &Logic, mut parts: Vec<Part>, by_automata: Vec<usize>, has_wide_ranges: bool) -> Evidence {
        let all = logic.closure(expressions(&mut parts).map(|expr| *expr));
        let places: FxHashMap<Expr, Expr> = all.iter().enumerate().map(|(at, &expr)| (expr, Expr::at(at))).collect();
        let stored = |expr: &Expr| places[&expr.positive()].negated_if(expr.is_negated());
        expressions(&mut parts).for_each(|expr| *expr = stored(expr));
        let mut functions = IndexSet::new();
        let mut row = |&expr: &Expr| match logic.node(expr) {
            (&Op::Apply(function), operands) => (Op::Apply(functions.insert_full(function).0), operands),
            (op, operands) => (op.clone(), operands),
        };
        let rows = all.iter().map(&mut row).map(|(op, operands)| (op, operands.iter().map(stored).collect())).collect();
        let functions = functions.into_iter().map(|function| logic.function(function).clone()).collect();
        Evidence { functions, rows, parts, by_automata, has_wide_ranges }
    }

    /// The parts, with their expressions in this logic.
    pub(super) fn import(&self, logic: &mut Logic) -> Checked<Vec<Part>> {
        let functions: Vec<usize> =
            self.functions.iter().map(|it| logic.declare(it.clone())).collect::<Checked<_>>()?;
        let mut made: Vec<Expr> = Vec::new();
        let find = |made: &[Expr], expr: Expr| match made.get(expr.index()) {
            Some(found) => Ok(found.negated_if(expr.is_negated())),
            None => Err(format!("row {} of the evidence is used before it is given", expr.index())),
        };
        for (row, (op, operands)) in self.rows.iter().enumerate() {
            let operands: Operands = operands.iter().map(|&operand| find(&made, operand)).collect::<Checked<_>>()?;
            let op = match *op {
                Op::Apply(place) => Op::Apply(*functions.get(place).ok_or("the evidence lacks a function")?),
                _ => op.clone(),
            };
            made.push(logic.make(op, &operands).map_err(|flaw| format!("in row {row} of the evidence, {flaw}"))?);
        }
        let mut parts = self.parts.clone();
        expressions(&mut parts).try_for_each(|expr| find(&made, *expr).map(|found| *expr = found))?;
        Ok(parts)
    }
}
