//! A rule as one term over two states: trace 0 before the step, and trace 1 after it.

use std::collections::BTreeMap;

use hyperreg_model::rules::{Binder, Demand, Kind, Node, Rule, Term, Terms, Value, Var, satisfiable};
use rustc_hash::FxHashMap;

use super::letters::{Letters, is_process, tuples};

/// Gives a choice a variable of its own for each tuple of its constant indices.
#[derive(Default)]
struct Choices {
    entries: BTreeMap<(Var, Vec<Option<Value>>), Var>,
}

impl Choices {
    fn split(&mut self, terms: &mut Terms, term: Term) -> Term {
        terms.map_reads(term, &mut |terms, variable, trace, arguments| {
            if terms.variable(variable).kind != Kind::Choice {
                return terms.read(variable, trace, arguments);
            }
            let (whole, constants) =
                (terms.variable(variable).clone(), arguments.iter().map(|&it| terms.value(it)).collect());
            let open = whole.indices.iter().zip(arguments).filter(|(_, argument)| terms.value(**argument).is_none());
            let (indices, arguments): (Vec<_>, Vec<_>) =
                open.map(|(&index, &it)| (terms.binder_domain(index).clone(), it)).unzip();
            let name = format!("#choice{}", terms.variables.len());
            let entry = self.entries.entry((variable, constants));
            let entry =
                *entry.or_insert_with(|| terms.add_variable(&name, &indices, whole.domain, Kind::Choice, whole.span));
            terms.read(entry, trace, &arguments)
        })
    }
}

/// Describes the next value of one field at one process.
struct Field<'a> {
    terms: &'a mut Terms,
    /// The process.
    each: Binder,
    next: Term,
    known: FxHashMap<Term, Term>,
}

impl Field<'_> {
    /// The process that a test equates with this one, if it does.
    fn pinned_by(&self, test: Term) -> Option<(Term, Term)> {
        self.terms.conjuncts(test).into_iter().find_map(|part| match *self.terms.node(part) {
            Node::Equal(left, right) if *self.terms.node(left) == Node::Bound(self.each) => {
                (!self.terms.free(right).contains(&self.each)).then_some((part, right))
            }
            _ => None,
        })
    }

    /// That the field takes the value. Nothing but the value reads the choices of `own`. Once a test has
    /// singled out one process, each is made where it is read, and needs no automaton for each of its values.
    fn takes(&mut self, value: Term, own: &[Var], is_pinned: bool) -> Term {
        if let Some(&known) = self.known.get(&value).filter(|_| own.is_empty()) {
            return known;
        }
        let reads = |terms: &Terms, term| if own.is_empty() { Vec::new() } else { terms.reads([term]) };
        let (result, here): (Term, Vec<Var>) = match *self.terms.node(value) {
            Node::If(mut test, mut then, otherwise) => {
                let pinned = self.pinned_by(test);
                // Where `k = i` holds, reading `k` for `i` keeps the condition within one letter.
                if let Some((equation, other)) = pinned
                    && let Node::Bound(other) = *self.terms.node(other)
                {
                    let map = [(other, self.terms.bound(self.each))];
                    let rest = self.terms.substitute(test, &map);
                    (test, then) = (self.terms.and([equation, rest]), self.terms.substitute(then, &map));
                }
                let [in_test, in_then, in_otherwise] = [test, then, otherwise].map(|part| reads(self.terms, part));
                let is_in_both = |choice: &Var| in_then.contains(choice) && in_otherwise.contains(choice);
                let (here, deeper): (Vec<Var>, Vec<Var>) =
                    own.iter().partition(|it| in_test.contains(it) || is_in_both(it));
                let among = |read: &[Var]| deeper.iter().copied().filter(|it| read.contains(it)).collect::<Vec<_>>();
                let then = self.takes(then, &among(&in_then), is_pinned || pinned.is_some());
                let otherwise = self.takes(otherwise, &among(&in_otherwise), is_pinned);
                (self.terms.ite(test, then, otherwise), here)
            }
            _ => (self.terms.equal(self.next, value), own.to_vec()),
        };
        if own.is_empty() {
            self.known.insert(value, result);
        }
        here.into_iter().filter(|_| is_pinned).fold(result, |body, choice| {
            let value = self.terms.binder("c", self.terms.variable(choice).domain.clone());
            let body = self.terms.map_reads(body, &mut |terms, variable, trace, arguments| match variable == choice {
                true => terms.bound(value),
                false => terms.read(variable, trace, arguments),
            });
            self.terms.exists(&[value], body)
        })
    }
}

/// The steps of a rule, with its processes free; `None` if its choices cannot be made process by process.
/// `copies` maps each state variable to one that has a process among its indices.
pub(super) fn relation(terms: &mut Terms, letters: &Letters, copies: &[(Var, Var)], rule: &Rule) -> Option<Term> {
    let (mut demands, mut choices) = (Vec::new(), Choices::default());
    for mut body in terms.conjuncts(rule.guard) {
        let mut binders = Vec::new();
        while let Node::Forall(binder, inner) = *terms.node(body) {
            binders.push(binder);
            body = inner;
        }
        let (binders, finite): (Vec<Binder>, Vec<Binder>) = binders.into_iter().partition(|&it| is_process(terms, it));
        for tuple in tuples(terms, &finite) {
            let map: Vec<_> =
                finite.iter().zip(tuple).map(|(&binder, value)| (binder, terms.constant(value))).collect();
            let body = terms.substitute(body, &map);
            demands.push(Demand { binders: binders.clone(), body: choices.split(terms, body) });
        }
    }
    let mut values = Vec::new();
    for &(variable, copy) in copies {
        let (indices, own) = (terms.variable(variable).indices.clone(), terms.variable(copy).indices.clone());
        let place = letters.fields[&copy].process?;
        let others: Vec<Binder> = indices.into_iter().filter(|&index| !is_process(terms, index)).collect();
        for tuple in tuples(terms, &others) {
            let mut arguments: Vec<Term> = tuple.into_iter().map(|value| terms.constant(value)).collect();
            let map: Vec<_> = others.iter().copied().zip(arguments.iter().copied()).collect();
            arguments.insert(place, terms.bound(own[place]));
            let value = match rule.update(variable) {
                Some(value) => terms.substitute(value, &map),
                None => terms.read(copy, 0, &arguments),
            };
            values.push((own[place], terms.read(copy, 1, &arguments), choices.split(terms, value)));
        }
    }
    let readers: Vec<Vec<Var>> = match rule.choices.is_empty() {
        true => Vec::new(),
        false => values
            .iter()
            .map(|part| part.2)
            .chain(demands.iter().map(|demand| demand.body))
            .map(|term| terms.reads([term]))
            .collect(),
    };
    for (at, (each, next, value)) in values.into_iter().enumerate() {
        let is_own = |choice: &Var| {
            terms.variable(*choice).indices.is_empty()
                && readers.iter().enumerate().all(|(reader, read)| read.contains(choice) == (reader == at))
        };
        let own: Vec<Var> = choices.entries.values().copied().filter(is_own).collect();
        let body = Field { terms, each, next, known: FxHashMap::default() }.takes(value, &own, false);
        demands.push(Demand { binders: vec![each], body });
    }
    let relation = satisfiable(terms, &demands)?;
    let data: Vec<Binder> = rule.parameters.iter().copied().filter(|&it| !is_process(terms, it)).collect();
    Some(terms.exists(&data, relation))
}
