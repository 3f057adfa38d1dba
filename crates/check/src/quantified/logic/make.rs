//! The constructors of expressions, and substitution.
//!
//! Within the checker, constructors rely on their callers for types. All else goes through [`Logic::make`].

use hyperreg_model::limits;
use hyperreg_model::rules::Sort;
use rustc_hash::FxHashMap;
use smallvec::smallvec;

use super::{Expr, Function, Logic, Op, Operands, Range, Type};
use crate::quantified::Checked;

/// Passes over an expression recurse as deep as it is nested.
const DEEPEST: u32 = 8 * limits::NESTING as u32;

/// Says what takes the place of an expression under so many binders, unless it is to be rebuilt from its operands.
type Replacement<'a> = &'a dyn Fn(&mut Logic, Expr, u32) -> Checked<Option<Expr>>;

impl Logic {
    fn known(&self, sort: Sort) -> Checked<Sort> {
        if (sort.0 as usize) < self.sorts.len() { Ok(sort) } else { Err(format!("there is no sort {}", sort.0)) }
    }

    /// The place of a function.
    pub fn declare(&mut self, function: Function) -> Checked<usize> {
        function.arguments.iter().try_for_each(|&sort| self.known(sort).map(drop))?;
        match function.result {
            Type::Element(sort) => drop(self.known(sort)?),
            Type::Choice(alternatives) if (2..=limits::LISTED_VALUES).contains(&(alternatives as usize)) => {}
            _ => return Err("a function must give an element or a choice".to_owned()),
        }
        if matches!(function.range, Range(Some(least), Some(greatest)) if least > greatest) {
            return Err("the range of a function is empty".to_owned());
        }
        Ok(self.functions.insert_full(function).0)
    }

    pub(in crate::quantified) fn shallow(&self, expr: Expr) -> Checked<Expr> {
        if self.nodes[expr.index()].depth <= DEEPEST { Ok(expr) } else { Err("a formula is too deep".to_owned()) }
    }

    /// Whether the expression has this type. Only a formula can be negated.
    pub fn has_type(&self, expr: Expr, wanted: Type) -> bool {
        self.type_of(expr) == wanted && (wanted == Type::Formula || !expr.is_negated())
    }

    /// An operation on these operands, if their types and the traits of their sorts allow it.
    pub fn make(&mut self, op: Op, operands: &[Expr]) -> Checked<Expr> {
        let are = |wanted: Type| operands.iter().all(|&operand| self.has_type(operand, wanted));
        let sort = operands.first().and_then(|&first| self.sort_of(first)).filter(|&sort| are(Type::Element(sort)));
        let has_ends = |sort: Sort| self.traits(sort).is_ordered && self.traits(sort).is_finite;
        let is_fit = match (&op, operands) {
            (Op::And, _) => are(Type::Formula),
            (&Op::Is(at), &[of]) => matches!(self.type_of(of), Type::Choice(all) if at < all) && !of.is_negated(),
            (Op::Equal, [_, _]) => sort.is_some(),
            (Op::Less, [_, _]) => sort.is_some_and(|sort| self.traits(sort).is_ordered),
            (Op::NonNegative(numbers) | Op::Quotient(numbers, 1..) | Op::Linear(numbers), _) => {
                numbers.len() == operands.len() + 1 && operands.iter().all(|&operand| self.is_number(operand))
            }
            (&Op::Total(sort) | &Op::Greatest(sort), &[set, term]) => {
                self.traits(self.known(sort)?).is_finite && self.has_type(set, Type::Formula) && self.is_number(term)
            }
            (&Op::Forall(sort), [_]) => self.known(sort).is_ok() && are(Type::Formula),
            (&Op::Count(sort), [_]) => self.traits(self.known(sort)?).is_finite && are(Type::Formula),
            (&Op::Bound(index, sort), []) => self.known(sort).is_ok() && index <= DEEPEST,
            (&Op::Apply(place), _) => self.functions.get_index(place).is_some_and(|function| {
                function.arguments.len() == operands.len()
                    && operands.iter().zip(&function.arguments).all(|(&it, &of)| self.has_type(it, Type::Element(of)))
            }),
            (&Op::End(_, sort), []) => has_ends(self.known(sort)?),
            (Op::Next(_), [_]) => sort.is_some_and(has_ends),
            (Op::Witness, &[formula]) => self.universal(formula).is_some(),
            _ => false,
        };
        if !is_fit {
            return Err("an operation has the wrong operands".to_owned());
        }
        let made = self.build(op, operands.into())?;
        self.shallow(made)
    }

    /// The same for operands that are known to fit.
    pub(in crate::quantified) fn build(&mut self, op: Op, operands: Operands) -> Checked<Expr> {
        let of = match (&op, &operands[..]) {
            (Op::And, _) => return Ok(self.and(operands)),
            (Op::Is(0), &[of]) if self.type_of(of) == Type::Choice(2) => return Ok(!self.build(Op::Is(1), operands)?),
            (Op::Equal, &[left, right]) => return Ok(self.equal(left, right)),
            (Op::Less, &[left, right]) => return Ok(self.less(left, right)),
            (&Op::Forall(sort), &[body]) => return Ok(self.forall(sort, body)),
            (Op::NonNegative(numbers), _) => return self.non_negative(&self.combination(numbers, &operands)?),
            (Op::Linear(numbers), _) => return Ok(self.integer(&self.combination(numbers, &operands)?)),
            (&Op::Quotient(ref numbers, divisor), terms) if terms.iter().any(|&term| self.is_integer(term)) => {
                let (numbers, operands) = self.combination(numbers, terms)?.parts();
                return Ok(self.store(Op::Quotient(numbers, divisor), operands, Type::Integer));
            }
            (Op::Greatest(_), _) => Type::Element(self.integers()),
            (Op::Is(_), _) => Type::Formula,
            (Op::Count(_) | Op::Total(_) | Op::Quotient(..), _) => Type::Integer,
            (&Op::Bound(_, sort) | &Op::End(_, sort), _) => Type::Element(sort),
            (&Op::Apply(place), _) => self.functions[place].result,
            (Op::Next(_), &[of]) => self.type_of(of),
            (Op::Witness, &[formula]) if let Some((sort, _)) = self.universal(formula) => Type::Element(sort),
            _ => return Err("an operation has the wrong operands".to_owned()),
        };
        Ok(self.store(op, operands, of))
    }

    pub(in crate::quantified) fn and(&mut self, operands: impl IntoIterator<Item = Expr>) -> Expr {
        let mut operands: Operands = operands.into_iter().filter(|&operand| operand != Expr::TRUE).collect();
        operands.sort_unstable();
        operands.dedup();
        match operands[..] {
            [only] => only,
            [Expr::FALSE, ..] => Expr::FALSE,
            _ if operands.windows(2).any(|pair| pair[0] == !pair[1]) => Expr::FALSE,
            _ => self.store(Op::And, operands, Type::Formula),
        }
    }

    pub(in crate::quantified) fn or(&mut self, operands: impl IntoIterator<Item = Expr>) -> Expr {
        !self.and(operands.into_iter().map(|operand| !operand))
    }

    pub(in crate::quantified) fn ite(&mut self, test: Expr, then: Expr, otherwise: Expr) -> Expr {
        if then == otherwise {
            return then;
        }
        let ways = [self.and([test, then]), self.and([!test, otherwise])];
        self.or(ways)
    }

    /// False for elements of two sorts.
    pub(in crate::quantified) fn equal(&mut self, left: Expr, right: Expr) -> Expr {
        if left == right || self.type_of(left) != self.type_of(right) {
            return Expr::TRUE.negated_if(left != right);
        }
        self.store(Op::Equal, smallvec![left.min(right), left.max(right)], Type::Formula)
    }

    /// False for elements of two sorts.
    pub(in crate::quantified) fn less(&mut self, left: Expr, right: Expr) -> Expr {
        if left == right || self.type_of(left) != self.type_of(right) {
            return Expr::FALSE;
        }
        self.store(Op::Less, smallvec![left, right], Type::Formula)
    }

    pub(in crate::quantified) fn bound(&mut self, index: u32, sort: Sort) -> Expr {
        self.store(Op::Bound(index, sort), Operands::new(), Type::Element(sort))
    }

    pub(in crate::quantified) fn forall(&mut self, sort: Sort, body: Expr) -> Expr {
        if self.is_closed(body) { body } else { self.store(Op::Forall(sort), smallvec![body], Type::Formula) }
    }

    /// Accounts for one node. A caller that gets the error asks the budget whether it has stopped.
    fn charge(&mut self) -> Checked<()> {
        self.uncharged += 1;
        if self.uncharged < 256 {
            return Ok(());
        }
        self.budget.spend(std::mem::take(&mut self.uncharged)).map_err(|stop| stop.reason().to_owned())
    }

    /// Rebuilds the parts of an expression that have a variable which is bound outside it.
    fn rewrite(
        &mut self,
        expr: Expr,
        binders: u32,
        replacement: Replacement,
        done: &mut FxHashMap<(Expr, u32), Expr>,
    ) -> Checked<Expr> {
        let positive = expr.positive();
        if self.loose(expr) <= binders {
            return Ok(expr);
        }
        let result = if let Some(&known) = done.get(&(positive, binders)) {
            known
        } else if let Some(replaced) = replacement(self, positive, binders)? {
            replaced
        } else {
            self.charge()?;
            let (op, operands) = self.node(expr);
            let (op, mut operands) = (op.clone(), Operands::from_slice(operands));
            for operand in &mut operands {
                *operand = self.rewrite(*operand, binders + u32::from(op.binds()), replacement, done)?;
            }
            let rebuilt = self.build(op, operands)?;
            done.insert((positive, binders), rebuilt);
            rebuilt
        };
        Ok(result.negated_if(expr.is_negated()))
    }

    /// The expression as it is written under so many more binders.
    fn shifted(&mut self, expr: Expr, by: u32) -> Checked<Expr> {
        let raise = |logic: &mut Logic, expr: Expr, _| match *logic.node(expr).0 {
            Op::Bound(index, sort) => Ok(Some(logic.bound(index + by, sort))),
            _ => Ok(None),
        };
        self.rewrite(expr, 0, &raise, &mut FxHashMap::default())
    }

    /// Gives a value to each variable that the expression does not bind, the outermost first.
    pub fn substitute(&mut self, expr: Expr, values: &[Expr]) -> Checked<Expr> {
        let replace = |logic: &mut Logic, expr: Expr, binders: u32| {
            let Op::Bound(index, sort) = *logic.node(expr).0 else { return Ok(None) };
            match values.iter().rev().nth((index - binders) as usize) {
                Some(&value) if logic.has_type(value, Type::Element(sort)) => logic.shifted(value, binders).map(Some),
                _ => Err("a variable gets no value of its sort".to_owned()),
            }
        };
        let result = self.rewrite(expr, 0, &replace, &mut FxHashMap::default())?;
        self.shallow(result)
    }

    /// What a condition on one element comes to where that element is none of these closed terms.
    pub fn apart_from(&mut self, condition: Expr, points: &[Expr]) -> Checked<Expr> {
        let decide = |logic: &mut Logic, expr: Expr, binders: u32| {
            let (Op::Equal, &[left, right]) = logic.node(expr) else { return Ok(None) };
            let is_own = |side: Expr| matches!(logic.node(side).0, &Op::Bound(index, _) if index == binders);
            let is_test = [(left, right), (right, left)].iter().any(|(own, it)| is_own(*own) && points.contains(it));
            Ok(is_test.then_some(Expr::FALSE))
        };
        self.rewrite(condition, 0, &decide, &mut FxHashMap::default())
    }
}
