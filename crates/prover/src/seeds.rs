//! The instances that nearly every proof needs: those of the plain lemmas at the parameters of the goals.
//!
//! Candidates would ask for them a few at a time, each time at the cost of a whole model.

use hyperreg_check::quantified::Line;
use hyperreg_check::quantified::logic::{Expr, Logic, Name, Op, Type};
use hyperreg_model::rules::Sort;
use itertools::Itertools;
use rustc_hash::FxHashSet;

use crate::flaws::prefix;
use crate::tuning;

#[derive(Default)]
pub(crate) struct Seeds {
    /// The lemmas whose instances bring no further element, each with the sorts of its leading quantifiers.
    lemmas: Vec<(Expr, Vec<Sort>)>,
    parameters: Vec<Expr>,
    seen: FxHashSet<Expr>,
}

/// Visits the parts of an expression that have not been seen.
fn visit(logic: &Logic, expr: Expr, seen: &mut FxHashSet<Expr>, each: &mut impl FnMut(Expr)) {
    if seen.insert(expr.positive()) {
        each(expr.positive());
        logic.node(expr).1.iter().for_each(|&operand| visit(logic, operand, seen, each));
    }
}

impl Seeds {
    pub fn new(logic: &Logic, lemmas: &[Expr]) -> Seeds {
        let plain = |&lemma: &Expr| {
            let ((sorts, matrix), mut is_plain) = (prefix(logic, lemma), true);
            visit(logic, matrix, &mut FxHashSet::default(), &mut |part| {
                let (op, operands) = logic.node(part);
                is_plain &= !matches!(op, Op::Forall(_))
                    && logic.type_of(part) != Type::Integer
                    && (operands.is_empty() || logic.sort_of(part).is_none());
            });
            (is_plain && !sorts.is_empty() && !sorts.contains(&logic.integers())).then_some((lemma, sorts))
        };
        Seeds { lemmas: lemmas.iter().filter_map(plain).collect(), ..Seeds::default() }
    }

    /// The instances at different parameters, of which one is in no earlier goal.
    pub fn for_goal(&mut self, logic: &Logic, negation: Expr) -> Vec<Line> {
        let known = self.parameters.len();
        visit(logic, negation, &mut self.seen, &mut |part| {
            if let (&Op::Apply(function), []) = logic.node(part)
                && matches!(logic.function(function).name, Name::Constant(_))
                && logic.sort_of(part).is_some()
            {
                self.parameters.push(part);
            }
        });
        let (new, mut lines) = (&self.parameters[known..], Vec::new());
        for (formula, sorts) in self.lemmas.iter().filter(|_| !new.is_empty()) {
            let of_sort = |&sort| self.parameters.iter().copied().filter(move |&it| logic.sort_of(it) == Some(sort));
            let tuples = sorts.iter().fold(1usize, |all, sort| all.saturating_mul(of_sort(sort).count()));
            if tuples <= tuning::MOST_SEEDS {
                let tuples = sorts.iter().map(of_sort).multi_cartesian_product();
                let tuples =
                    tuples.filter(|terms| terms.iter().any(|it| new.contains(it)) && terms.iter().all_unique());
                lines.extend(tuples.map(|terms| Line::Instance { formula: *formula, terms }));
            }
        }
        lines
    }
}
