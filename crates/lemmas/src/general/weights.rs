//! Which literals make good lemmas.
//!
//! Short ones do. And each rule that can make a cube true calls for a further lemma, as does each further variable of
//! the state. So among cubes of one length, the search prefers literals that few rules make true, and variables that
//! other cubes read already.

use hyperreg_model::rules::{Binder, Domain, Node, Sort, Term, Terms, Value, Var};
use itertools::Itertools;
use petgraph::algo::has_path_connecting;
use petgraph::graphmap::DiGraphMap;
use rustc_hash::FxHashSet;

use super::cube::{BOUND, Cube, Literal, Plain};
use super::tuning;
use super::world::Problem;
use crate::entries;
use crate::numbers::is_cut;

/// What does not change about an atom.
struct Traits {
    reads: Vec<Var>,
    /// By whether it is negated: its weight by itself, and what of that it also weighs within a clause.
    weights: [(u32, u32); 2],
    /// Whether it has no quantifier and no connective.
    is_simple: bool,
    has_sum: bool,
    /// Whether it is about a [scan](crate::scans).
    is_favoured: bool,
    /// Whether it is one Boolean variable.
    is_relation: bool,
}

pub(super) struct Weights {
    /// By variable: whether a cube reads it.
    is_read: Vec<bool>,
    /// The variables that the rules and the goals read.
    used: FxHashSet<Var>,
    /// By variable: each value that a rule gives it, or `None` for one that is no constant.
    written: Vec<Vec<Option<Value>>>,
    /// There is an edge where a function or an `exists` of the start gives an element of one sort for one of another.
    functions: DiGraphMap<Sort, ()>,
    /// By atom.
    traits: Vec<Traits>,
}

/// Adds the values that an update may give to a variable, other than its old one.
fn add_values(terms: &Terms, variable: Var, update: Term, values: &mut Vec<Option<Value>>) {
    match *terms.node(update) {
        _ if terms.size(update) > 1 << 8 => values.push(None),
        Node::Read { variable: read, .. } if read == variable => {}
        Node::If(_, then, otherwise) => {
            [then, otherwise].into_iter().for_each(|branch| add_values(terms, variable, branch, values));
        }
        // These are what a conditional on Booleans folds to.
        Node::Or(_) => values.push(Some(Value::Bool(true))),
        Node::And(_) => values.push(Some(Value::Bool(false))),
        _ => values.push(terms.value(update)),
    }
}

/// What a term adds by spelling out a place in a table over numbers. A lemma about the second entry calls for one about
/// the third, and one about two entries next to each other calls for an induction.
fn weight_of_places(terms: &Terms, term: Term) -> u32 {
    let is_name = |term: Term| matches!(terms.node(term), Node::Bound(_)) && is_cut(terms.domain(term));
    let weight = |place: Term| match *terms.node(place) {
        Node::Constant(Value::Number(0)) => tuning::WEIGHT_OF_SPELT_PLACE[0],
        Node::Constant(Value::Number(_)) => tuning::WEIGHT_OF_SPELT_PLACE[1],
        Node::Arithmetic(_, name, by) if is_name(name) && terms.value(by).is_some() => tuning::WEIGHT_OF_SPELT_PLACE[1],
        _ => 0,
    };
    match *terms.node(term) {
        Node::Read { variable, ref arguments, .. } => {
            let places = arguments.iter().zip(&terms.variable(variable).indices);
            places.filter(|(_, index)| is_cut(terms.binder_domain(**index))).map(|(&place, _)| weight(place)).sum()
        }
        Node::Equal(name, place) | Node::Equal(place, name) if is_name(name) => weight(place),
        _ => 0,
    }
}

impl Weights {
    pub fn new(problem: &Problem) -> Weights {
        let mut written = vec![Vec::new(); problem.terms.variables.len()];
        for update in problem.actions.iter().flat_map(|action| &action.rule.updates) {
            add_values(&problem.terms, update.variable, update.value, &mut written[update.variable.0 as usize]);
        }
        let mut is_read = vec![false; written.len()];
        let goals = problem.actions[problem.rules..].iter().map(|goal| goal.rule.guard);
        problem.terms.reads(goals).into_iter().for_each(|variable| is_read[variable.0 as usize] = true);
        let (terms, mut functions) = (&problem.terms, DiGraphMap::new());
        let mut add = |arguments: &[Binder], result: &Domain| {
            for (&argument, &to) in arguments.iter().cartesian_product(&result.sorts) {
                terms.binder_domain(argument).sorts.iter().for_each(|&from| _ = functions.add_edge(from, to, ()));
            }
        };
        terms.state_variables().for_each(|it| add(&terms.variable(it).indices, &terms.variable(it).domain));
        for term in terms.subterms([problem.initial]) {
            if let Node::Exists(binder, _) = *terms.node(term) {
                add(terms.free(term), terms.binder_domain(binder));
            }
        }
        let rules = problem.actions.iter().map(|action| &action.rule);
        let used = terms.reads(rules.flat_map(|it| it.updates.iter().map(|it| it.value).chain([it.guard])));
        Weights { is_read, used: used.into_iter().collect(), written, functions, traits: Vec::new() }
    }

    fn leads(&self, from: Sort, to: Sort) -> bool {
        from == to || (self.functions.contains_node(from) && has_path_connecting(&self.functions, from, to, None))
    }

    fn measure(&self, terms: &Terms, atom: Term) -> Traits {
        let (atom, is_turned) = entries::without_bounds(terms, atom);
        let (reads, all, node) = (terms.reads([atom]), terms.subterms([atom]), terms.node(atom));
        let count = |is_kind: &dyn Fn(&Node) -> bool| all.iter().filter(|&&it| is_kind(terms.node(it))).count() as u32;
        let is_name = |term: &Term| matches!(terms.node(*term), Node::Bound(_));
        let is_simple = count(&|it| it.binds().is_some() || matches!(it, Node::And(_) | Node::Or(_))) == 0;
        let (accesses, links) =
            (count(&|it| matches!(it, Node::Read { .. })), count(&|it| matches!(it, Node::Neighbour { .. })));
        // What an update leaves behind in a quantified formula.
        let cases = count(&|it| {
            matches!(it, Node::If(..)) || matches!(it, Node::Equal(left, right) if is_name(left) && is_name(right))
        });
        let cases = cases.saturating_sub(1) * 2;
        let is_end_of_key = matches!(reads[..], [key] if self.is_constant(key))
            && accesses == 2
            && count(&|it| matches!(it, Node::Less(..))) == 1;
        let has_numbers = all.iter().any(|&it| is_cut(terms.domain(it)));
        let sums = if is_simple && has_numbers { count(&|it| matches!(it, Node::Arithmetic(..))) } else { 0 };
        let is_read = |term: &Term| matches!(terms.node(*term), Node::Read { .. });
        let plain_sums = count(&|it| matches!(it, Node::Arithmetic(_, left, right) if is_read(left) && is_read(right)));
        let places: u32 = all.iter().map(|&it| weight_of_places(terms, it)).sum();
        let is_numeric = has_numbers
            && matches!(node, Node::Less(..) | Node::Equal(..))
            && node.operands().iter().all(|&side| terms.domain(side).numbers.is_some())
            && reads.iter().any(|&it| !terms.variable(it).is_length());
        let weight = |is_negated: bool| {
            let (wanted, base) = match node {
                Node::Forall(..) if is_end_of_key => (None, tuning::WEIGHT_OF_END_OF_KEY),
                _ if !is_simple => (
                    None,
                    tuning::WEIGHT_OF_LITERAL
                        + tuning::WEIGHT_IN_CLAUSE
                            * (accesses + cases + count(&|it| it.binds().is_some())).saturating_sub(1).max(1),
                ),
                Node::Equal(left, right) if is_name(left) && is_name(right) => (None, tuning::WEIGHT_OF_DIFFERENCE),
                Node::Less(left, right) if is_name(left) && is_name(right) => (None, tuning::WEIGHT_OF_ORDER),
                // The weaker a comparison of numbers is, the more its cube rules out.
                Node::Less(left, right) if is_cut(terms.domain(*left)) || is_cut(terms.domain(*right)) => {
                    (None, tuning::WEIGHT_OF_COMPARISON[usize::from(is_negated)])
                }
                Node::Equal(left, right) if is_cut(terms.domain(*left)) => {
                    let is_weak = is_negated && terms.value(*right).is_none();
                    (
                        terms.value(*right),
                        if is_weak { tuning::WEIGHT_OF_COMPARISON[2] } else { tuning::WEIGHT_OF_LITERAL },
                    )
                }
                Node::Equal(_, right) if is_name(right) && !is_negated => (None, tuning::WEIGHT_OF_POINTER),
                Node::Equal(_, right) => (terms.value(*right), tuning::WEIGHT_OF_LITERAL),
                Node::Read { variable, .. } if self.is_constant(*variable) => (None, tuning::WEIGHT_OF_CONSTANT),
                Node::Read { .. } => (Some(Value::Bool(true)), tuning::WEIGHT_OF_LITERAL),
                _ => (None, tuning::WEIGHT_OF_LITERAL),
            };
            let can_cause =
                |value: &&Option<Value>| value.zip(wanted).is_none_or(|(it, wanted)| (it == wanted) != is_negated);
            let causes = reads.iter().map(|it| self.written[it.0 as usize].iter().filter(can_cause).count() as u32);
            let (each, most) = tuning::WEIGHT_OF_CAUSE;
            let nested = if is_simple {
                let is_number =
                    |side: &Term| matches!(terms.node(*side), Node::Read { .. }) && is_cut(terms.domain(*side));
                let is_comparison =
                    matches!(node, Node::Less(..) | Node::Equal(..)) && node.operands().iter().all(is_number);
                (accesses + count(&|it| matches!(it, Node::Arithmetic(..))))
                    .saturating_sub(1 + u32::from(is_comparison) + 2 * plain_sums)
            } else {
                0
            };
            let extra = (each * causes.sum::<u32>()).min(most)
                + tuning::WEIGHT_OF_NESTING * nested
                + tuning::WEIGHT_OF_LINK * links
                + tuning::WEIGHT_OF_ARITHMETIC * sums
                + tuning::WEIGHT_OF_NUMBER * u32::from(is_numeric && is_simple)
                + places;
            (base + extra, extra)
        };
        let is_relation = matches!(node, Node::Read { .. });
        let has_sum = count(&|it| matches!(it, Node::Sum(..))) > 0;
        Traits {
            weights: [weight(is_turned), weight(!is_turned)],
            reads,
            has_sum,
            is_simple,
            is_favoured: false,
            is_relation,
        }
    }

    fn traits(&mut self, problem: &Problem, plain: &Plain) -> &Traits {
        while self.traits.len() <= plain.atom {
            self.traits.push(self.measure(&problem.terms, problem.atoms.get(self.traits.len()).0));
        }
        &self.traits[plain.atom]
    }

    pub fn is_simple(&mut self, problem: &Problem, plain: &Plain) -> bool {
        self.traits(problem, plain).is_simple
    }

    pub fn has_sum(&mut self, problem: &Problem, plain: &Plain) -> bool {
        self.traits(problem, plain).has_sum
    }

    /// Makes the atom of a literal light, since it stands for a whole chain of cubes.
    pub fn favour(&mut self, problem: &Problem, plain: &Plain) {
        self.traits(problem, plain);
        let traits = &mut self.traits[plain.atom];
        (traits.is_favoured, traits.weights) = (true, tuning::WEIGHT_OF_SCAN.map(|weight| (weight, 0)));
    }

    /// Whether a literal is none of those with a quantifier, of which a cube should have only one.
    pub fn stands_alone(&mut self, problem: &Problem, plain: &Plain) -> bool {
        let traits = self.traits(problem, plain);
        traits.is_simple || traits.is_favoured
    }

    /// Whether a literal says that the bound element is not some other one. A clause with it speaks of that one alone.
    pub fn only_names(&self, problem: &Problem, plain: &Plain) -> bool {
        let (term, binders) = problem.atoms.get(plain.atom);
        let &Node::Equal(left, right) = problem.terms.node(term) else { return false };
        let is_bound =
            |binder: &Binder| binders.iter().zip(&plain.arguments).any(|(it, &at)| it.0 == *binder && at == BOUND);
        let is_name = |side: Term, other: Term| {
            matches!(problem.terms.node(side), Node::Bound(it) if is_bound(it))
                && !problem.terms.free(other).iter().any(is_bound)
        };
        plain.is_negated && (is_name(left, right) || is_name(right, left))
    }

    pub fn is_relation(&mut self, problem: &Problem, plain: &Plain) -> bool {
        self.traits(problem, plain).is_relation
    }

    /// Whether it is a constant that only the start reads. No step can depend on it.
    pub fn is_unused(&self, variable: Var) -> bool {
        self.is_constant(variable) && !self.used.contains(&variable)
    }

    pub fn is_constant(&self, variable: Var) -> bool {
        self.written[variable.0 as usize].is_empty()
    }

    pub fn can_change(&mut self, problem: &Problem, plain: &Plain) -> bool {
        self.traits(problem, plain);
        self.traits[plain.atom].reads.iter().any(|variable| !self.written[variable.0 as usize].is_empty())
    }

    pub fn reads_state(&mut self, problem: &Problem, plain: &Plain) -> bool {
        !self.traits(problem, plain).reads.is_empty()
    }

    pub fn reads_any(&mut self, problem: &Problem, plain: &Plain, variables: &[Var]) -> bool {
        self.traits(problem, plain).reads.iter().any(|it| variables.contains(it))
    }

    /// A number that two literals share if a clause should not have both.
    pub fn symbol(&mut self, problem: &Problem, plain: &Plain) -> usize {
        let traits = self.traits(problem, plain);
        if traits.is_relation { usize::MAX - traits.reads[0].0 as usize } else { plain.atom }
    }

    /// Notes that a cube has become a candidate.
    pub fn add(&mut self, problem: &Problem, cube: &Cube) {
        for plain in cube.literals.iter().flat_map(Literal::parts) {
            self.traits(problem, plain);
            self.traits[plain.atom].reads.iter().for_each(|variable| self.is_read[variable.0 as usize] = true);
        }
    }

    /// `sorts` are those of the variables.
    pub fn of(&mut self, problem: &Problem, literal: &Literal, sorts: &[Sort]) -> u32 {
        let mut total = 0;
        for plain in literal.parts() {
            let (alone, extra) = self.traits(problem, plain).weights[usize::from(plain.is_negated)];
            let is_new = self.traits[plain.atom]
                .reads
                .iter()
                .any(|variable| !self.is_read[variable.0 as usize] && !self.is_constant(*variable));
            total += if matches!(literal, Literal::Plain(_)) { alone } else { tuning::WEIGHT_IN_CLAUSE + extra };
            total += if is_new { tuning::WEIGHT_OF_NEW_VARIABLE } else { 0 };
        }
        let Literal::All(sort, clause) = literal else { return total };
        // The witness of the literal is a function into its sort. The prover may never end on a cycle of functions.
        let is_cyclic =
            clause.iter().flat_map(|it| &it.arguments).any(|&at| at != BOUND && self.leads(*sort, sorts[at as usize]));
        total + tuning::WEIGHT_OF_LITERAL + if is_cyclic { tuning::WEIGHT_OF_CYCLE } else { 0 }
    }
}
