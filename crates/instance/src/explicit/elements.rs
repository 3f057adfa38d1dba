//! Compiles what is said of each element of a multiset only once.
//!
//! A rule that takes a message from a network has a firing for each place, and they differ only in the slots that they
//! read. So only that of the first place is compiled, and each element in turn is moved there. The same goes for a
//! check of every element. The successors are the true ones up to the order of the places, and the steps are not.

use std::collections::BTreeMap;

use hyperreg_budget::Stop;
use hyperreg_model::rules::{Binder, Multiset, Node, Term, Terms, Value, Var};
use rustc_hash::FxHashMap;

use super::gates::{Gate, Gates};
use super::ground::Grounder;
use super::guards::Guards;
use super::multisets::Places;

/// The multiset, among those of the instance, at whose first place a firing or a check looks. `None` for any other.
pub(super) type Focus = Option<usize>;

/// Lists the instances of rules and checks, with one for all the places of a multiset.
pub(super) struct Focuser<'a> {
    terms: &'a Terms,
    multisets: &'a [Multiset],
    /// By the slot that says whether its first place is held.
    numbers: FxHashMap<usize, usize>,
}

/// A binder that stands for an element.
struct Chosen<'a> {
    place: Binder,
    held: Var,
    /// The indices of the multiset, and last the place. Each is a constant or a binder.
    arguments: &'a [Term],
}

impl<'a> Focuser<'a> {
    /// Without `multisets`, nothing has a focus.
    pub fn new(terms: &'a Terms, multisets: &'a [Multiset], all: &[Places]) -> Focuser<'a> {
        Focuser { terms, multisets, numbers: all.iter().enumerate().map(|(at, it)| (it.slots[0], at)).collect() }
    }

    /// One of the binders that must be a held place for the condition to be true.
    fn chosen(&self, binders: &[Binder], condition: Term) -> Option<Chosen<'a>> {
        let terms = self.terms;
        let chosen = |conjunct: Term| {
            let Node::Equal(read, one) = *terms.node(conjunct) else { return None };
            let Node::Read { variable: held, ref arguments, .. } = *terms.node(read) else { return None };
            let (&last, outer) = arguments.split_last()?;
            let Node::Bound(place) = *terms.node(last) else { return None };
            let is_plain = |&it: &Term| it != last && matches!(terms.node(it), Node::Bound(_) | Node::Constant(_));
            let is_element = terms.value(one) == Some(Value::Number(1))
                && self.multisets.iter().any(|multiset| multiset.held == held)
                && terms.binder_domain(place) == terms.binder_domain(terms.variable(held).indices[outer.len()]);
            (is_element && binders.contains(&place) && outer.iter().all(is_plain)).then_some(Chosen {
                place,
                held,
                arguments,
            })
        };
        if self.multisets.is_empty() { None } else { terms.conjuncts(condition).into_iter().find_map(chosen) }
    }

    fn for_each(
        &self,
        grounder: &mut Grounder,
        binders: &[Binder],
        chosen: Option<Chosen>,
        mut visit: impl FnMut(&mut Grounder, Focus) -> Result<(), Stop>,
    ) -> Result<(), Stop> {
        let (place, mut others) = (chosen.as_ref().map(|it| it.place), binders.to_vec());
        others.retain(|&binder| Some(binder) != place);
        // The first place comes first, and is the only one if it is that of a multiset.
        let mut at_place = |grounder: &mut Grounder| {
            let focus = chosen.as_ref().and_then(|Chosen { held, arguments, .. }| {
                let arguments: Option<Vec<Value>> = arguments.iter().map(|&it| grounder.plain(it)).collect();
                self.numbers.get(&grounder.gates.layout.instance.slot(*held, &arguments?)?).copied()
            });
            visit(grounder, focus).map(|()| focus.is_none())
        };
        grounder.for_each(&others, &mut |it| it.for_each(place.as_slice(), &mut at_place).map(|_| true)).map(drop)
    }

    /// Visits the firings of a rule, with its parameters bound.
    pub fn firings(
        &self,
        grounder: &mut Grounder,
        parameters: &[Binder],
        guard: Term,
        visit: impl FnMut(&mut Grounder, Focus) -> Result<(), Stop>,
    ) -> Result<(), Stop> {
        self.for_each(grounder, parameters, self.chosen(parameters, guard), visit)
    }

    /// The ways in which a check can fail.
    pub fn failures(&self, grounder: &mut Grounder, check: Term) -> Result<Vec<(Focus, Gate)>, Stop> {
        let (mut binders, mut body) = (Vec::new(), check);
        while let Node::Forall(binder, inner) = *self.terms.node(body) {
            binders.push(binder);
            body = inner;
        }
        let disjuncts = if let Node::Or(parts) = self.terms.node(body) { &parts[..] } else { &[body] };
        let chosen = disjuncts.iter().find_map(|&disjunct| match *self.terms.node(disjunct) {
            Node::Not(premise) => self.chosen(&binders, premise),
            _ => None,
        });
        let ((binders, body), mut failures) =
            (if chosen.is_some() { (&binders[..], body) } else { (&[][..], check) }, Vec::new());
        self.for_each(grounder, binders, chosen, |grounder, focus| {
            let holds = grounder.gate(body)?;
            failures.extend(grounder.gates.conjuncts(holds).into_iter().map(|part| (focus, !part)));
            Ok(())
        })?;
        Ok(failures)
    }
}

/// Joins the failures of an element that test single slots alike. They are mostly the errors of one rule, which read
/// the same, so one evaluation serves them all.
pub(super) fn joined(gates: &mut Gates, failures: Vec<(Focus, Gate)>) -> Vec<(Focus, Gate)> {
    let (mut joined, mut alike) = (Vec::new(), BTreeMap::<_, Vec<Gate>>::new());
    for (focus, fails) in failures {
        if focus.is_none() {
            joined.push((focus, fails));
            continue;
        }
        let (tests, rest): (Vec<Gate>, Vec<Gate>) =
            gates.conjuncts(fails).into_iter().partition(|&part| gates.as_among(part).is_some());
        alike.entry((focus, gates.and(&tests))).or_default().push(!gates.and(&rest));
    }
    for ((focus, tests), passes) in alike {
        let some_fails = !gates.and(&passes);
        joined.push((focus, gates.and(&[tests, some_fails])));
    }
    joined
}

/// The conditions with one focus.
#[derive(Debug)]
pub(super) struct Group {
    focus: Focus,
    /// The number of its first condition.
    first: usize,
    pub guards: Guards,
}

impl Group {
    /// The numbers of the conditions that may hold in the state.
    #[inline]
    pub fn candidates<'a>(&'a self, state: &'a [u64]) -> impl Iterator<Item = usize> + 'a {
        self.guards.candidates(state).map(|at| self.first + at)
    }
}

/// The guards of a machine, or its ways to fail.
#[derive(Debug)]
pub(super) struct Conditions {
    groups: Vec<Group>,
    /// By condition: what is left to evaluate once the tables of its group let it pass.
    pub rests: Vec<Gate>,
}

impl Conditions {
    /// Those with the same focus must be next to each other.
    pub fn new(gates: &mut Gates, conditions: &[(Focus, Gate)]) -> Conditions {
        let (mut groups, mut rests) = (Vec::new(), Vec::new());
        for same in conditions.chunk_by(|left, right| left.0 == right.0) {
            let (own, first): (Vec<Gate>, _) = (same.iter().map(|it| it.1).collect(), rests.len());
            groups.push(Group { focus: same[0].0, first, guards: Guards::new(gates, &own, &mut rests) });
        }
        Conditions { groups, rests }
    }

    /// Visits each group with the state, or with each element of its multiset at the first place, until `visit` says
    /// yes.
    #[inline]
    pub fn any(
        &self,
        multisets: &[Places],
        (state, moved): (&[u64], &mut Vec<u64>),
        mut visit: impl FnMut(&Group, &[u64]) -> Result<bool, Stop>,
    ) -> Result<bool, Stop> {
        for group in &self.groups {
            let mut found = Ok(false);
            match group.focus {
                None => found = visit(group, state),
                Some(at) => multisets[at].with_each_first(state, moved, |moved| {
                    if found == Ok(false) {
                        found = visit(group, moved);
                    }
                }),
            }
            if found? {
                return Ok(true);
            }
        }
        Ok(false)
    }
}
