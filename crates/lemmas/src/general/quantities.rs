//! The numbers, sums and counts between which an equation is looked for, and the conditions under which it may hold.

use hyperreg_model::rules::{Binder, Node, Side, Term, Terms, Value, Var};
use itertools::Itertools;

use super::tuning;
use super::world::Action;
use crate::entries;

/// What an equation about one element may speak of.
#[derive(Default)]
pub(super) struct Vocabulary {
    /// The number 1, then single numbers, and then sums and counts.
    pub quantities: Vec<Term>,
    /// Under which it may hold.
    pub conditions: Vec<Term>,
}

/// That a value is each of its symbols but the first, or not its first. The rest follows from those.
fn tests(terms: &mut Terms, read: Term) -> Vec<Term> {
    let domain = terms.domain(read).clone();
    if domain.is_boolean() {
        return vec![read];
    }
    let symbols =
        domain.symbols.iter().filter(|&&it| Value::Symbol(it) != Value::MISSING).take(tuning::MOST_SPELT_VALUES);
    let mut tests = symbols.map(|&symbol| terms.is(read, Value::Symbol(symbol))).collect_vec();
    tests.first_mut().into_iter().for_each(|first| *first = terms.not(*first));
    tests
}

/// Each total over just the processes on one side of a divide, such as those that have taken a snapshot.
pub(super) fn divided(terms: &mut Terms, totals: &[Term], divides: &[Term]) -> Vec<Term> {
    let (zero, mut parts) = (terms.number(0), Vec::new());
    for (&divide, &total) in divides.iter().cartesian_product(totals) {
        parts.extend(match *terms.node(total) {
            Node::Count(binder, body) => Some(terms.and([divide, body])).map(|body| terms.count(binder, body)),
            Node::Sum(binder, body) => Some(terms.ite(divide, body, zero)).map(|body| terms.sum(binder, body)),
            _ => None,
        });
    }
    parts
}

/// The comparisons of the guards between a number of one process and a shared one, as conditions on this process.
pub(super) fn standings(terms: &mut Terms, actions: &[Action], process: Binder) -> Vec<Term> {
    let (there, mut found) = (terms.bound(process), Vec::new());
    for comparison in terms.subterms(actions.iter().map(|action| action.rule.guard)) {
        let (Node::Less(left, right) | Node::Equal(left, right)) = *terms.node(comparison) else { continue };
        let is_number =
            |side: Term| matches!(terms.node(side), Node::Read { .. }) && terms.domain(side).numbers.is_some();
        if let (&[own], &[]) | (&[], &[own]) = (terms.free(left), terms.free(right))
            && terms.binder_domain(own) == terms.domain(there)
            && is_number(left)
            && is_number(right)
        {
            found.push(terms.substitute(comparison, &[(own, there)]));
        }
    }
    found.into_iter().unique().collect()
}

impl Vocabulary {
    /// A wide one also divides the totals, by flags and by [`standings`], and has conditions on all processes.
    pub fn new(
        terms: &mut Terms,
        [own, other]: [Binder; 2],
        neighbour: Option<bool>,
        wide: Option<Vec<Term>>,
    ) -> Vocabulary {
        let (here, there) = (terms.bound(own), terms.bound(other));
        let next = neighbour.map(|wraps| terms.neighbour(Side::Right, wraps, here));
        let (mut numbers, mut totals, mut conditions) = (vec![terms.number(1)], Vec::new(), vec![Term::TRUE]);
        let (mut flags, mut divides, mut nowhere, mut whole) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        totals.push(terms.count(other, Term::TRUE));
        // In a small instance, the length of a queue of processes says who is in it, which the prover cannot follow.
        for variable in terms.state_variables().filter(|&it| !entries::holds_processes(terms, it)).collect::<Vec<Var>>()
        {
            let declared = terms.variable(variable).clone();
            let fitting = |&index: &Binder| {
                [here, there].into_iter().filter(|&it| terms.domain(it) == terms.binder_domain(index)).collect_vec()
            };
            let places = declared.indices.iter().map(fitting).collect_vec().into_iter().multi_cartesian_product();
            // The entry that each process has about itself counts too, as in a vector clock, and so does a whole table.
            let is_table = declared.domain.as_range().is_some() && declared.indices.len() == 2;
            if is_table
                && wide.is_some()
                && declared.indices.iter().all(|&it| terms.binder_domain(it) == terms.domain(there))
            {
                let inner = terms.binder_like(other);
                let column = terms.bound(inner);
                let [diagonal, entry] = [there, column].map(|column| terms.read(variable, 0, &[there, column]));
                let row = terms.sum(inner, entry);
                whole.extend([diagonal, row].map(|part| terms.sum(other, part)));
            }
            for arguments in &places.filter(|it| it.iter().all_unique()).collect_vec() {
                let (read, is_number) = (terms.read(variable, 0, arguments), declared.domain.as_range().is_some());
                match (arguments.contains(&there), is_number) {
                    (true, true) => totals.push(terms.sum(other, read)),
                    (true, false) => {
                        let (tests, is_own) = (tests(terms, read), arguments.len() == 1);
                        totals.extend(tests.iter().map(|&it| terms.count(other, it)));
                        // Those that point at the element, as a reference count has them.
                        if is_own && declared.domain.sorts == terms.domain(here).sorts {
                            let points = terms.equal(read, here);
                            totals.push(terms.count(other, points));
                        }
                        divides.extend((is_own && declared.domain.is_boolean()).then_some(read));
                        nowhere.extend(tests.into_iter().filter(|_| is_own).map(|it| terms.exists(&[other], it)));
                    }
                    (false, true) => {
                        numbers.push(read);
                        let beside = next.filter(|_| !arguments.is_empty());
                        numbers.extend(beside.map(|next| terms.read(variable, 0, &[next])));
                    }
                    (false, false) => {
                        flags.extend((arguments.is_empty() && declared.domain.is_boolean()).then_some(read));
                        conditions.extend(tests(terms, read));
                    }
                }
            }
        }
        conditions.extend(flags.iter().tuple_combinations().map(|(&one, &other)| terms.equal(one, other)));
        conditions.truncate(tuning::MOST_CONDITIONS);
        let opposites = conditions[1..].iter().map(|&condition| terms.not(condition)).collect_vec();
        let mut conditions = [conditions, opposites].concat();
        if let Some(standings) = wide {
            let agreements = divides.iter().cartesian_product(&flags).map(|(&one, &flag)| terms.equal(one, flag));
            let divides = [agreements.collect_vec(), divides, standings].concat();
            totals.extend([whole, divided(terms, &totals, &divides)].concat());
            conditions.extend(nowhere.into_iter().take(tuning::MOST_CONDITIONS).map(|it| terms.not(it)));
        }
        numbers.extend(totals.into_iter().unique());
        numbers.truncate(tuning::MOST_QUANTITIES);
        Vocabulary { quantities: numbers, conditions }
    }
}
