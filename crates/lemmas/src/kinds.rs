//! Which variables hold numbers of one kind, such as ballots: those that the system compares or assigns to each other.

use hyperreg_model::rules::{Binder, Node, Rule, Term, Terms, Update, Var};
use itertools::Itertools;
use petgraph::unionfind::UnionFind;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::distances::Distances;
use crate::entries::length;
use crate::numbers::{is_cut, reach};

/// The reads and the names that a number is computed from.
pub(crate) fn add_leaves(terms: &Terms, term: Term, leaves: &mut Vec<Term>) {
    match terms.node(term) {
        Node::Read { .. } | Node::Bound(_) if is_cut(terms.domain(term)) && !leaves.contains(&term) => {
            leaves.push(term)
        }
        Node::Arithmetic(_, left, right) | Node::If(_, left, right) if terms.size(term) < 1 << 10 => {
            [left, right].into_iter().for_each(|&operand| add_leaves(terms, operand, leaves));
        }
        Node::Extreme(_, _, body) | Node::Sum(_, body) => add_leaves(terms, *body, leaves),
        _ => {}
    }
}

/// The kinds of the names in some literals, as pairs. A name may have several, and one that has none may be of any.
pub(crate) type Names = Vec<(Binder, usize)>;

pub(crate) struct Kinds {
    /// Of the variables, and then of the binders.
    classes: UnionFind<usize>,
    variables: usize,
    /// The lengths of sequences that the system compares with the length of another.
    compared: Vec<Var>,
    /// By variable with such numbers: the places of the rules that add to it.
    movers: FxHashMap<Var, Vec<usize>>,
    /// See [`Distances::margins`].
    margins: Vec<(Term, Term)>,
}

/// The lists of numbers that meet in some terms: in a comparison, or as the argument of an index.
fn meetings(terms: &Terms, roots: impl IntoIterator<Item = Term>) -> Vec<(Option<Binder>, Vec<Term>)> {
    let mut meetings = Vec::new();
    let mut meet = |index: Option<Binder>, sides: &[Term]| {
        let mut leaves = Vec::new();
        sides.iter().for_each(|&side| add_leaves(terms, side, &mut leaves));
        meetings.extend((!leaves.is_empty()).then_some((index, leaves)));
    };
    for term in terms.subterms(roots) {
        match *terms.node(term) {
            Node::Equal(left, right) | Node::Less(left, right) => meet(None, &[left, right]),
            Node::Read { variable, ref arguments, .. } => {
                let indices = terms.variable(variable).indices.iter();
                indices.zip(arguments).for_each(|(&index, &argument)| meet(Some(index), &[argument]));
            }
            _ => {}
        }
    }
    meetings
}

/// Whether an update adds to its variable, or subtracts from it.
fn counts(terms: &Terms, update: &Update) -> bool {
    let is_old = |term: Term| matches!(*terms.node(term), Node::Read { variable, .. } if variable == update.variable);
    terms
        .subterms([update.value])
        .into_iter()
        .any(|it| matches!(*terms.node(it), Node::Arithmetic(_, old, _) if is_old(old)))
}

impl Kinds {
    pub fn new<'a>(terms: &Terms, rules: impl Iterator<Item = &'a Rule> + Clone, initial: Term) -> Kinds {
        let (variables, mut compared) = (terms.variables.len(), Vec::new());
        let mut movers = FxHashMap::<Var, Vec<usize>>::default();
        for (at, rule) in rules.clone().enumerate() {
            let counted =
                rule.updates.iter().filter(|it| is_cut(&terms.variable(it.variable).domain) && counts(terms, it));
            counted.for_each(|it| movers.entry(it.variable).or_default().push(at));
        }
        let mut classes = UnionFind::new(variables + terms.binder_count());
        let of_binder = |binder: Binder| variables + binder.0 as usize;
        let has_numbers = reach(terms).is_some();
        let Distances { strides, margins } =
            if has_numbers { Distances::new(terms, rules.clone()) } else { Distances::default() };
        let mut join = |own: Option<usize>, mut leaves: Vec<Term>| {
            leaves.retain(|it| !strides.contains(it));
            let places = leaves.into_iter().filter_map(|leaf| match *terms.node(leaf) {
                Node::Read { variable, .. } => Some(variable.0 as usize),
                Node::Bound(binder) => Some(of_binder(binder)),
                _ => None,
            });
            places.chain(own).tuple_windows().for_each(|(one, other)| _ = classes.union(one, other));
        };
        if has_numbers {
            let updates = rules.clone().flat_map(|rule| &rule.updates);
            for update in updates.clone() {
                let mut leaves = Vec::new();
                add_leaves(terms, update.value, &mut leaves);
                join(Some(update.variable.0 as usize), leaves);
            }
            let roots = rules.map(|rule| rule.guard).chain(updates.map(|update| update.value)).chain([initial]);
            for (index, leaves) in meetings(terms, roots) {
                let lengths = leaves.iter().filter_map(|&it| length(terms, it)).collect_vec();
                compared.extend(lengths.iter().filter(|_| lengths.len() > 1));
                join(index.map(of_binder), leaves);
            }
        }
        Kinds { classes, variables, compared, movers, margins }
    }

    fn of_index(&self, index: Binder) -> usize {
        self.classes.find(self.variables + index.0 as usize)
    }

    /// None if it may be of any.
    fn of(&self, terms: &Terms, number: Term, names: &Names) -> Vec<usize> {
        match *terms.node(number) {
            Node::Read { variable, .. } => vec![self.classes.find(variable.0 as usize)],
            Node::Bound(name) => names.iter().filter(|it| it.0 == name).map(|it| it.1).collect(),
            _ => Vec::new(),
        }
    }

    /// The variables with numbers that meet no index, parameter or quantifier, such as clocks.
    pub fn unbound(&self, terms: &Terms) -> Vec<Var> {
        let bound = (self.variables..self.classes.len()).map(|it| self.classes.find(it)).collect::<FxHashSet<_>>();
        let is_unbound = |it: &Var| !bound.contains(&self.classes.find(it.0 as usize));
        terms
            .state_variables()
            .filter(|&it| is_cut(&terms.variable(it).domain) && !terms.variable(it).is_length())
            .filter(is_unbound)
            .collect()
    }

    /// A name is of the kind of each variable that it meets in the literals.
    pub fn of_names(&self, terms: &Terms, literals: impl IntoIterator<Item = Term>) -> Names {
        let mut names = Names::new();
        for (index, leaves) in meetings(terms, literals) {
            let met = leaves
                .iter()
                .flat_map(|&it| self.of(terms, it, &Names::new()))
                .chain(index.map(|it| self.of_index(it)));
            let own =
                leaves.iter().filter_map(|&it| if let Node::Bound(name) = *terms.node(it) { Some(name) } else { None });
            names.extend(own.cartesian_product(met.collect_vec()));
        }
        names
    }

    /// These names, as places in any table over numbers.
    pub fn of_places(&self, terms: &Terms, names: impl Iterator<Item = Binder>) -> Names {
        let indices = terms.state_variables().flat_map(|it| terms.variable(it).indices.iter().copied());
        let kinds = indices.filter(|&it| is_cut(terms.binder_domain(it))).map(|it| self.of_index(it)).unique();
        names.cartesian_product(kinds.collect_vec()).collect()
    }

    /// Whether to compare two numbers could mean something. Two channels that the system never compares have lengths
    /// in some order only by chance, and two counters that the same rules move may well be equal.
    pub fn are_alike(&self, terms: &Terms, [one, other]: [Term; 2], names: &Names) -> bool {
        if length(terms, one).is_some_and(|it| length(terms, other) == Some(it) && !self.compared.contains(&it)) {
            return false;
        }
        if let (Node::Read { variable: own, .. }, Node::Read { variable: theirs, .. }) =
            (terms.node(one), terms.node(other))
            && self.movers.get(own).is_some_and(|rules| self.movers.get(theirs) == Some(rules))
        {
            return true;
        }
        let [one, other] = [one, other].map(|it| self.of(terms, it, names));
        one.is_empty() || other.is_empty() || one.iter().any(|it| other.contains(it))
    }

    /// The [margins](Distances::margins) of the numbers of its kind.
    pub fn margins_of(&self, terms: &Terms, number: Term, names: &Names) -> Vec<Term> {
        let own = self.margins.iter().filter(|it| self.are_alike(terms, [it.1, number], names));
        own.map(|it| it.0).unique().collect()
    }

    /// Whether a name could be the argument for an index.
    pub fn fits(&self, terms: &Terms, name: Term, index: Binder, names: &Names) -> bool {
        let own = self.of(terms, name, names);
        own.is_empty() || own.contains(&self.of_index(index))
    }
}
