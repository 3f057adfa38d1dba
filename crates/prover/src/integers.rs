//! Gives the integers of a candidate their values, or finds inequalities that contradict each other.
//!
//! Most facts about integers bound the difference of two, and longest paths settle those (Bellman and Ford). A linear
//! program runs only if some fact is of another kind. The solver has also put all integers in an order, most of which
//! is arbitrary. So a contradiction is first sought without it, where it excludes many more models.

use hyperreg_check::quantified::logic::{Expr, Linear, Logic, Op};
use hyperreg_check::quantified::{Checked, Halt, Line};
use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::attempt::Attempt;
use crate::programs;

/// Combinations that are at least 0, each with a multiplier. Their multiples add up to a negative number.
pub(crate) type Conflict = Vec<(Linear, i64)>;

/// The second node is at least the first plus the gap.
#[derive(Clone, Copy)]
struct Edge(usize, usize, i64);

/// A node, and a constant that is added to it.
type Place = (usize, i64);

/// What a candidate says about numbers.
#[derive(Default)]
pub(crate) struct Integers {
    /// Combinations without a constant. The first is 0.
    nodes: IndexSet<Linear, FxBuildHasher>,
    edges: Vec<Edge>,
    /// How many of the edges the formulas rely on. The others come from the order.
    needed: usize,
    /// The combinations that the formulas need to be at least 0, and that are no edges.
    pub others: Vec<Linear>,
    /// By node.
    values: Vec<i128>,
    /// Whether the values satisfy the other inequalities too.
    pub are_exact: bool,
}

impl Integers {
    /// `order` has the terms of each integer, from the least to the greatest. The pairs in `ties` must be equal.
    pub fn new(logic: &Logic, inequalities: &[Expr], ties: &[(Expr, Expr)], order: &[Vec<Expr>]) -> Checked<Integers> {
        let mut this = Integers::default();
        this.nodes.insert(Linear::default());
        let mut places = FxHashMap::default();
        for &term in order.iter().flatten() {
            let linear = logic.linear(term)?;
            let place = (this.nodes.insert_full(linear.base()).0, linear.constant());
            places.insert(term, place);
            if let Op::Apply(function) = *logic.node(term).0 {
                let range = logic.function(function).range;
                range.0.into_iter().for_each(|least| this.link((0, least), place, 0));
                range.1.into_iter().for_each(|greatest| this.link(place, (0, greatest), 0));
            }
        }
        for &inequality in inequalities {
            let linear = logic.inequality(inequality)?;
            let side = |sign: i64| linear.factors().find(|it| it.1 == sign).and_then(|it| places.get(&it.0).copied());
            let (lower, upper) = (side(-1), side(1));
            if lower.iter().chain(&upper).count() == linear.factors().count() {
                this.link(lower.unwrap_or_default(), upper.unwrap_or_default(), -linear.constant());
            } else {
                this.others.push(linear);
            }
        }
        ties.iter().for_each(|(one, other)| this.tie(places[one], places[other]));
        this.needed = this.edges.len();
        for terms in order {
            terms[1..].iter().for_each(|term| this.tie(places[&terms[0]], places[term]));
        }
        order.windows(2).for_each(|pair| this.link(places[&pair[0][0]], places[&pair[1][0]], 1));
        Ok(this)
    }

    fn link(&mut self, lower: Place, upper: Place, gap: i64) {
        let gap = lower.1.checked_add(gap).and_then(|gap| gap.checked_sub(upper.1));
        self.edges.extend(gap.filter(|_| lower.0 != upper.0).map(|gap| Edge(lower.0, upper.0, gap)));
    }

    fn tie(&mut self, one: Place, other: Place) {
        self.link(one, other, 0);
        self.link(other, one, 0);
    }

    fn fact(&self, Edge(lower, upper, gap): Edge) -> Checked<Linear> {
        self.nodes[upper].clone().plus(-1, &self.nodes[lower])?.plus(-1, &Linear::number(gap))
    }

    /// Whether the edges and the other inequalities have a bearing on each other.
    pub fn are_entangled(&self, logic: &Logic) -> bool {
        let is_single =
            |node: &Linear| node.factors().enumerate().all(|(at, it)| at == 0 && it.1 == 1 && logic.is_integer(it.0));
        let is_tied = |term: Expr| logic.closure([term]).iter().any(|&it| logic.is_integer(it));
        let mut terms = self.others.iter().flat_map(Linear::factors).map(|(term, _)| term);
        self.nodes.len() > 1
            && (!self.nodes.iter().all(is_single) || terms.any(|term| logic.counted(term).is_none() && is_tied(term)))
    }

    /// The inequalities that the formulas rely on, and then those of the order.
    pub fn facts(&self) -> Checked<[Vec<Linear>; 2]> {
        let facts = |edges: &[Edge]| edges.iter().map(|&edge| self.fact(edge)).collect::<Checked<Vec<_>>>();
        Ok([[self.others.clone(), facts(&self.edges[..self.needed])?].concat(), facts(&self.edges[self.needed..])?])
    }

    /// The longest paths along the first so many edges, or a cycle of them that gains.
    fn longest_paths(&self, edges: usize) -> Result<Vec<i128>, Vec<Edge>> {
        let (mut values, mut reasons) = (vec![0; self.nodes.len()], vec![Edge(0, 0, 0); self.nodes.len()]);
        let mut raised = None;
        for _ in 0..=self.nodes.len() {
            raised = None;
            for &edge @ Edge(lower, upper, gap) in &self.edges[..edges] {
                if values[upper] < values[lower] + i128::from(gap) {
                    (values[upper], reasons[upper], raised) = (values[lower] + i128::from(gap), edge, Some(upper));
                }
            }
            if raised.is_none() {
                break;
            }
        }
        let Some(raised) = raised else { return Ok(values.iter().map(|value| value - values[0]).collect()) };
        let start = self.nodes.iter().fold(raised, |node, _| reasons[node].0);
        let before = |edge: &Edge| (edge.0 != start).then(|| reasons[edge.0]);
        Err(std::iter::successors(Some(reasons[start]), before).take(self.nodes.len()).collect())
    }

    /// Finds the values, or else a conflict.
    pub fn solve(&mut self, is_entangled: bool) -> Checked<Option<Conflict>> {
        match self.longest_paths(self.edges.len()) {
            Ok(values) => (self.values, self.are_exact) = (values, !is_entangled),
            Err(cycle) => {
                let cycle = self.longest_paths(self.needed).err().unwrap_or(cycle);
                return cycle.into_iter().map(|edge| Ok((self.fact(edge)?, 1))).collect::<Checked<_>>().map(Some);
            }
        }
        if !is_entangled {
            return Ok(None);
        }
        let [needed, order] = self.facts()?;
        let all = [&needed[..], &order].concat();
        let Some(solution) = programs::solution(&all) else {
            return Ok(programs::conflict(&needed).or_else(|| programs::conflict(&all)));
        };
        let value = |node: &Linear| {
            let value: f64 = node.factors().map(|(term, it)| it as f64 * solution.get(&term).unwrap_or(&0.0)).sum();
            programs::is_whole(value).then_some(value.round() as i128)
        };
        if let Some(values) = self.nodes.iter().map(value).collect() {
            (self.values, self.are_exact) = (values, true);
        }
        Ok(None)
    }

    /// The value of a combination that is one of the terms.
    pub fn value(&self, linear: &Linear) -> i128 {
        let node = self.nodes.get_index_of(&linear.base()).and_then(|node| self.values.get(node));
        node.unwrap_or(&0) + i128::from(linear.constant())
    }
}

impl Attempt<'_> {
    /// Adds the line of a conflict, and says whether it is new.
    pub fn refute(&mut self, conflict: Conflict) -> Result<bool, Halt> {
        let mut used = Vec::new();
        for (linear, multiplier) in conflict.into_iter().filter(|it| it.0.as_number().is_none()) {
            let (numbers, terms) = linear.parts();
            let inequality = self.round.logic_mut().make(Op::NonNegative(numbers), &terms)?;
            used.push((inequality, multiplier.saturating_mul(linear.divisor())));
        }
        // The checker refuses multipliers that rounding has spoilt. They are then of no use.
        Ok(Halt::split(self.add(Line::Arithmetic(used)))?.unwrap_or(false))
    }
}
