//! The roles in which a protocol uses processes, such as voter and counter.
//!
//! Two places for a process have the same role if some term takes a process from one to the other, or
//! compares them. A witness may exchange two processes in one role and leave them alone in the others.

use petgraph::unionfind::UnionFind;

use crate::model::rules::{Binder, Node, RuleSystem, Sort, Term, Terms, Var};

/// A place is a binder, which may be a parameter or the index of a variable, or else the value of a variable.
pub(super) struct Roles {
    classes: UnionFind<usize>,
    binders: usize,
}

impl Roles {
    pub fn new(system: &RuleSystem) -> Roles {
        let (terms, binders) = (&system.terms, system.terms.binder_count());
        let mut roles = Roles { classes: UnionFind::new(binders + terms.variables.len()), binders };
        for term in terms.subterms(system.roots()) {
            match terms.node(term) {
                Node::Read { variable, arguments, .. } => {
                    for (index, &argument) in terms.variable(*variable).indices.iter().zip(arguments) {
                        roles.join(Some(index.0 as usize), roles.place(terms, argument));
                    }
                }
                &(Node::Equal(left, right) | Node::Less(left, right) | Node::If(_, left, right)) => {
                    roles.join(roles.place(terms, left), roles.place(terms, right));
                }
                _ => {}
            }
        }
        for update in system.rules.iter().flat_map(|rule| &rule.updates) {
            roles.join(Some(binders + update.variable.0 as usize), roles.place(terms, update.value));
        }
        roles
    }

    /// Where the process that a term names comes from.
    fn place(&self, terms: &Terms, term: Term) -> Option<usize> {
        match *terms.node(term) {
            _ if !terms.domain(term).sorts.contains(&Sort::PROCESS) => None,
            Node::Bound(binder) => Some(binder.0 as usize),
            Node::Read { variable, .. } => Some(self.binders + variable.0 as usize),
            Node::Neighbour { of, .. } => self.place(terms, of),
            Node::If(_, then, otherwise) => self.place(terms, then).or_else(|| self.place(terms, otherwise)),
            _ => None,
        }
    }

    fn join(&mut self, one: Option<usize>, other: Option<usize>) {
        if let Some((one, other)) = one.zip(other) {
            self.classes.union(one, other);
        }
    }

    pub fn of_binder(&self, binder: Binder) -> usize {
        self.classes.find(binder.0 as usize)
    }

    pub fn of_value(&self, variable: Var) -> usize {
        self.classes.find(self.binders + variable.0 as usize)
    }

    /// The roles by which these variables are indexed.
    pub fn of_indices(&self, terms: &Terms, variables: &[Var]) -> Vec<usize> {
        let indices = variables.iter().flat_map(|&variable| terms.variable(variable).indices.iter().copied());
        let processes = indices.filter(|&index| terms.binder_domain(index).sorts.contains(&Sort::PROCESS));
        let mut roles: Vec<usize> = processes.map(|index| self.of_binder(index)).collect();
        roles.sort_unstable();
        roles.dedup();
        roles
    }
}
