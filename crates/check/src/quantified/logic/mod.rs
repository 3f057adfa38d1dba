//! The logic of evidence: first-order formulas over sorts, with counts, sums and linear arithmetic.
//!
//! It is much smaller than the language of rule systems. Nothing is missing in it, no term is conditional, and
//! every function is total. Expressions are stored once each, and a bound variable is the number of binders
//! between it and its own (a de Bruijn index). So formulas that differ only in their names are one expression.
//!
//! The integers are the last sort, which is ordered and infinite. So functions and quantifiers can range over them.

mod linear;
mod make;

use std::ops::Not;

use hyperreg_budget::Budget;
use hyperreg_model::rules::{Side, Sort};
use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxBuildHasher;
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

pub use linear::Linear;

/// A formula or a term of a [`Logic`]. Its lowest bit negates a formula.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Expr(u32);

impl Expr {
    pub const TRUE: Expr = Expr(0);
    pub const FALSE: Expr = Expr(1);

    /// The expression with this [`Expr::index`].
    pub fn at(index: usize) -> Expr {
        Expr(2 * index as u32)
    }

    /// The place of its node. Operands come before the nodes that use them.
    pub fn index(self) -> usize {
        self.0 as usize / 2
    }

    pub fn is_negated(self) -> bool {
        self.0 & 1 == 1
    }

    /// Itself without its negation, if it has one.
    pub fn positive(self) -> Expr {
        Expr(self.0 & !1)
    }

    pub fn negated_if(self, is_negated: bool) -> Expr {
        Expr(self.0 ^ u32::from(is_negated))
    }
}

impl Not for Expr {
    type Output = Expr;

    fn not(self) -> Expr {
        self.negated_if(true)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Type {
    Formula,
    /// A count, a sum or a quotient. [`Op::Linear`] makes it an element of [`Logic::integers`].
    Integer,
    /// One of so many alternatives, which are numbered from 0.
    Choice(u32),
    Element(Sort),
}

/// What is known of a sort. Each line of evidence names what it needs.
#[derive(Clone, Debug)]
pub struct Traits {
    pub name: String,
    pub is_finite: bool,
    /// Whether it has a total order. If it is finite too, it has ends and neighbours.
    pub is_ordered: bool,
    /// It has at least so many elements, and never none.
    pub least: usize,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Name {
    /// A part of a variable: for each index, the place of a constant or of a sort among the index's alternatives.
    Variable(String, Vec<usize>),
    /// Stands for any value, such as that of a parameter.
    Constant(usize),
}

/// A function of which nothing is known but what formulas say of it.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Function {
    pub name: Name,
    pub arguments: Vec<Sort>,
    pub result: Type,
    /// If it gives integers, all lie in this range.
    #[serde(default, skip_serializing_if = "Range::is_whole")]
    pub range: Range,
}

/// The integers between two bounds, which are included. Either may be absent.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Range(pub Option<i64>, pub Option<i64>);

impl Range {
    fn is_whole(&self) -> bool {
        *self == Range::default()
    }

    /// Combinations that are all at least 0 exactly where the number is in the range.
    pub fn margins(self, number: &Linear) -> super::Checked<Vec<Linear>> {
        let sides = [(self.0, 1), (self.1, -1)].into_iter().filter_map(|(bound, sign)| Some((bound?, sign)));
        sides.map(|(bound, sign)| number.times(sign)?.plus(-sign, &Linear::number(bound))).collect()
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Op {
    And,
    /// The operand is this alternative of its choice.
    Is(u32),
    Equal,
    Less,
    /// A [`Linear`] is at least 0. The numbers are the factors of the operands, and then the constant.
    NonNegative(Box<[i64]>),
    Forall(Sort),
    /// A variable. Forged evidence may give it another sort than its binder has. It then stands for one fixed element,
    /// and substitution refuses to give it a value.
    Bound(u32, Sort),
    /// The function at this place of [`Logic::functions`].
    Apply(usize),
    End(Side, Sort),
    /// The neighbour on a ring: beyond one end comes the other.
    Next(Side),
    /// An element at which the operand, a closed [`Op::Forall`], fails. If there is none, it is any element.
    Witness,
    /// How many elements satisfy the operand. It binds a variable.
    Count(Sort),
    /// A [`Linear`], written as for [`Op::NonNegative`], divided by a positive number and rounded down.
    Quotient(Box<[i64]>, i64),
    /// A [`Linear`], written in the same way, as an element of [`Logic::integers`].
    Linear(Box<[i64]>),
    /// The sum of the second operand over the elements that satisfy the first. It binds a variable in both.
    Total(Sort),
    /// The same with the greatest value in place of the sum. It is 0 if no element satisfies the first operand.
    Greatest(Sort),
}

impl Op {
    pub fn binds(&self) -> bool {
        matches!(self, Op::Forall(_) | Op::Count(_) | Op::Total(_) | Op::Greatest(_))
    }
}

pub type Operands = SmallVec<[Expr; 3]>;

#[derive(Clone, Copy)]
struct Facts {
    of: Type,
    /// One more than the greatest index of a variable that it does not bind, or 0.
    loose: u32,
    depth: u32,
}

/// A store of expressions, all of which have a type.
pub struct Logic {
    sorts: Vec<Traits>,
    functions: IndexSet<Function, FxBuildHasher>,
    nodes: IndexMap<(Op, Operands), Facts, FxBuildHasher>,
    /// Substitution draws on it, since one short line of evidence can copy a large formula many times.
    budget: Budget,
    /// The nodes that have been rebuilt since the budget was last charged.
    uncharged: u64,
}

impl Logic {
    pub(super) fn new(mut sorts: Vec<Traits>, budget: &Budget) -> Logic {
        sorts.push(Traits { name: "int".to_owned(), is_finite: false, is_ordered: true, least: 1 });
        let (functions, nodes, uncharged) = Default::default();
        let mut logic = Logic { sorts, functions, nodes, budget: budget.clone(), uncharged };
        logic.store(Op::And, Operands::new(), Type::Formula);
        logic
    }

    fn store(&mut self, op: Op, operands: Operands, of: Type) -> Expr {
        let mut facts = Facts { of, loose: 0, depth: 1 };
        for operand in &operands {
            let inner = self.nodes[operand.index()];
            (facts.loose, facts.depth) = (facts.loose.max(inner.loose), facts.depth.max(inner.depth + 1));
        }
        facts.loose = match op {
            Op::Bound(index, _) => index.saturating_add(1),
            _ => facts.loose.saturating_sub(op.binds().into()),
        };
        Expr::at(self.nodes.insert_full((op, operands), facts).0)
    }

    /// By [`Sort`].
    pub fn sorts(&self) -> &[Traits] {
        &self.sorts
    }

    pub fn integers(&self) -> Sort {
        Sort(self.sorts.len() as u32 - 1)
    }

    /// Whether the expression is an element of [`Logic::integers`].
    pub fn is_integer(&self, expr: Expr) -> bool {
        self.has_type(expr, Type::Element(self.integers()))
    }

    /// Whether the expression can be a term of a [`Linear`].
    pub fn is_number(&self, expr: Expr) -> bool {
        self.has_type(expr, Type::Integer) || self.is_integer(expr)
    }

    pub fn traits(&self, sort: Sort) -> &Traits {
        &self.sorts[sort.0 as usize]
    }

    pub fn function(&self, place: usize) -> &Function {
        &self.functions[place]
    }

    /// Every [`Expr::index`] is below this.
    pub fn node_count(&self) -> usize {
        self.nodes.len()
    }

    /// The outermost operation and its operands. A negation is not part of it.
    pub fn node(&self, expr: Expr) -> (&Op, &[Expr]) {
        let ((op, operands), _) = self.nodes.get_index(expr.index()).expect("an expression has a node");
        (op, operands)
    }

    pub fn type_of(&self, expr: Expr) -> Type {
        self.nodes[expr.index()].of
    }

    pub fn sort_of(&self, expr: Expr) -> Option<Sort> {
        if let Type::Element(sort) = self.type_of(expr) { Some(sort) } else { None }
    }

    /// How many binders around it are needed to bind all its variables.
    pub fn loose(&self, expr: Expr) -> u32 {
        self.nodes[expr.index()].loose
    }

    pub fn is_closed(&self, expr: Expr) -> bool {
        self.loose(expr) == 0
    }

    /// The sort and the body of a closed formula that starts with `forall`.
    pub fn universal(&self, formula: Expr) -> Option<(Sort, Expr)> {
        match self.node(formula) {
            (&Op::Forall(sort), &[body]) if !formula.is_negated() && self.is_closed(formula) => Some((sort, body)),
            _ => None,
        }
    }

    /// The sort and the condition of a closed count.
    pub fn counted(&self, count: Expr) -> Option<(Sort, Expr)> {
        match self.node(count) {
            (&Op::Count(sort), &[body]) if self.is_closed(count) => Some((sort, body)),
            _ => None,
        }
    }

    /// The sort, the condition and the summand of a closed count or sum. A count has no summand.
    pub fn summed(&self, sum: Expr) -> Option<(Sort, Expr, Option<Expr>)> {
        match self.node(sum) {
            (&Op::Total(sort), &[set, summand]) if self.is_closed(sum) => Some((sort, set, Some(summand))),
            _ => self.counted(sum).map(|(sort, set)| (sort, set, None)),
        }
    }

    /// The expressions and all that is inside them, once each, without negations, operands first.
    pub fn closure(&self, roots: impl IntoIterator<Item = Expr>) -> Vec<Expr> {
        let mut found: IndexSet<Expr, FxBuildHasher> = roots.into_iter().map(Expr::positive).collect();
        let mut next = 0;
        while let Some(&expr) = found.get_index(next) {
            found.extend(self.node(expr).1.iter().map(|operand| operand.positive()));
            next += 1;
        }
        found.sort_unstable();
        found.into_iter().collect()
    }
}
