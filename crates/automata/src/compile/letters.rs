//! Where a letter holds each variable. A word has one letter for each process, and each letter has a copy
//! of the shared variables.

use hyperreg_model::limits;
use hyperreg_model::logic::{Formula, Index};
use hyperreg_model::rules::{Binder, Domain, Instance, Kind, Node, RuleSystem, Sort, State, Term, Terms, Value, Var};
use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::system::{self, Configuration, Vocabulary};

/// The fields of a letter that hold one variable: one for each tuple of its indices other than the process.
#[derive(Clone)]
pub(super) struct Fields {
    /// The number of the first in the vocabulary.
    first: usize,
    /// Which index is the process, unless the variable is shared.
    pub process: Option<usize>,
}

#[derive(Clone)]
pub(super) struct Letters {
    pub vocabulary: Vocabulary,
    pub fields: FxHashMap<Var, Fields>,
}

pub(super) fn is_process(terms: &Terms, binder: Binder) -> bool {
    terms.binder_domain(binder).as_sort() == Some(Sort::PROCESS)
}

/// The tuples of values of binders over finite types, in the order of slots.
pub(super) fn tuples(terms: &Terms, binders: &[Binder]) -> Vec<Vec<Value>> {
    let values = |&binder: &Binder| terms.binder_domain(binder).constants().collect_vec();
    binders.iter().map(values).multi_cartesian_product().collect()
}

/// Why automata cannot hold the values of a binder, if they cannot.
pub(super) fn unfit_binder(terms: &Terms, binder: Binder) -> Option<String> {
    let sort = terms.binder_domain(binder).sorts.first().filter(|_| !is_process(terms, binder))?;
    let name = terms.binder_name(binder);
    Some(match *sort {
        Sort::PROCESS => format!("`{name}` ranges over processes and other values"),
        sort => format!("`{name}` ranges over the open sort `{}`", terms.sorts[sort.0 as usize].name),
    })
}

/// Why automata cannot express one of these terms, if they cannot.
pub(super) fn unfit_terms(terms: &Terms, roots: impl IntoIterator<Item = Term>) -> Option<String> {
    terms.subterms(roots).into_iter().find_map(|term| match *terms.node(term) {
        Node::Count(binder, _) if is_process(terms, binder) => Some("it counts processes".to_owned()),
        Node::Sum(..) | Node::Extreme(..) => Some("it has a `sum`, `min` or `max` of many values".to_owned()),
        Node::Constant(Value::Element(..)) => Some("it names one element of a sort".to_owned()),
        Node::End(_, sort) if sort != Sort::PROCESS => {
            Some(format!("it names an end of the open sort `{}`", terms.sorts[sort.0 as usize].name))
        }
        ref node => unfit_binder(terms, node.binds()?),
    })
}

fn value(terms: &Terms, value: Value) -> Option<hyperreg_model::Value> {
    match value {
        Value::Bool(value) => Some(hyperreg_model::Value::Bool(value)),
        Value::Number(number) => Some(hyperreg_model::Value::Number(number.into())),
        Value::Symbol(symbol) => Some(hyperreg_model::Value::Symbol(terms.symbol_name(symbol).into())),
        Value::Element(..) => None,
    }
}

impl Letters {
    /// The error says why no letter can hold the variables.
    pub fn new(system: &RuleSystem) -> Result<Letters, String> {
        if system.terms.declares_unbounded_numbers() {
            return Err("it has numbers without a bound".to_owned());
        }
        if system.fairness.iter().any(|group| !group.each.is_empty()) {
            return Err("it is fair to each value of a parameter".to_owned());
        }
        if system.history.is_some() {
            return Err("it speaks of the rules that fire".to_owned());
        }
        let mut letters = Letters::over(&system.terms, system.terms.state_variables())?;
        letters.vocabulary.ring = system.is_ring;
        Ok(letters)
    }

    /// Letters that hold just these variables, in this order.
    pub fn over(terms: &Terms, variables: impl IntoIterator<Item = Var>) -> Result<Letters, String> {
        const MOST_VALUES: usize = 1 << 10;
        if let Some(sort) = terms.sorts.iter().find(|sort| !sort.is_finite) {
            return Err(format!("the sort `{}` may be infinite, and a word is finite", sort.name));
        }
        let (mut vocabulary, mut fields) = (Vocabulary::default(), FxHashMap::default());
        let too_wide = || format!("a letter would be past the limit of {} bits", limits::PROPOSITIONS);
        for variable in variables {
            let declared = terms.variable(variable);
            let (name, domain) = (&declared.name, &declared.domain);
            let (processes, others): (Vec<Binder>, Vec<Binder>) =
                declared.indices.iter().partition(|&&index| is_process(terms, index));
            let is_open = |&index: &Binder| !terms.binder_domain(index).sorts.is_empty();
            match domain.sorts.first() {
                Some(&Sort::PROCESS) => return Err(format!("`{name}` points at a process")),
                Some(sort) => {
                    return Err(format!(
                        "`{name}` holds a value of the open sort `{}`",
                        terms.sorts[sort.0 as usize].name
                    ));
                }
                None if processes.len() > 1 => return Err(format!("`{name}` is a table over pairs of processes")),
                None if others.iter().any(is_open) => return Err(format!("`{name}` is an array over an open sort")),
                None if domain.count(&[]) > MOST_VALUES || domain.booleans && domain.numbers.is_some() => {
                    return Err(format!("`{name}` has too many values, or both numbers and Booleans"));
                }
                None => {}
            }
            let count =
                others.iter().map(|&index| terms.binder_domain(index).count(&[])).fold(1, usize::saturating_mul);
            if count.saturating_add(vocabulary.variables.len()) > limits::PROPOSITIONS {
                return Err(too_wide());
            }
            let process = declared.indices.iter().position(|&index| is_process(terms, index));
            fields.insert(variable, Fields { first: vocabulary.variables.len(), process });
            let domain = match domain.as_range() {
                Some((least, greatest)) => hyperreg_model::Domain::Range(least.into(), greatest.into()),
                None if domain.is_boolean() => hyperreg_model::Domain::Bool,
                None => hyperreg_model::Domain::Values(domain.constants().filter_map(|it| value(terms, it)).collect()),
            };
            for tuple in tuples(terms, &others) {
                let entry: String =
                    tuple.into_iter().filter_map(|it| Some(format!("[{}]", value(terms, it)?))).collect();
                let field = vocabulary.declare(&format!("{name}{entry}"), domain.clone());
                (field.shared, field.hidden) = (process.is_none(), declared.kind == Kind::Hidden);
            }
        }
        match vocabulary.width() {
            0 => Err("it has no variable with two values".to_owned()),
            width if width > limits::PROPOSITIONS => Err(too_wide()),
            _ => Ok(Letters { vocabulary, fields }),
        }
    }

    /// A variable with a process as its first index, for the copies of a shared one.
    pub fn copies(&mut self, terms: &mut Terms, shared: Var) -> Var {
        let declared = terms.variable(shared).clone();
        let own = declared.indices.iter().map(|&index| terms.binder_domain(index).clone());
        let indices: Vec<Domain> = std::iter::once(Domain::sort(Sort::PROCESS)).chain(own).collect();
        let copies =
            terms.add_variable(&format!("#{}", declared.name), &indices, declared.domain, Kind::Hidden, declared.span);
        self.fields.insert(copies, Fields { process: Some(0), ..self.fields[&shared] });
        copies
    }

    /// The field of a variable, given its indices other than the process; `None` if one is outside its type.
    pub fn field(&self, terms: &Terms, variable: Var, tuple: &[Value]) -> Option<&system::Variable> {
        let indices = terms.variable(variable).indices.iter().filter(|&&index| !is_process(terms, index));
        let offset = indices.zip(tuple).try_fold(0, |offset, (&index, &value)| {
            let domain = terms.binder_domain(index);
            Some(offset * domain.count(&[]) + domain.position(value, &[])?)
        });
        Some(&self.vocabulary.variables[self.fields.get(&variable)?.first + offset?])
    }

    /// For each field, that every code is a value, and that the copies of a shared variable agree.
    pub fn well_formed(&self) -> Vec<Formula> {
        let at = Index { id: 0, is_set: false };
        let is_right = |variable: &system::Variable| {
            let values = variable.domain.values().map(|value| variable.holds(&value, 0, at));
            match variable.shared {
                true => Formula::any(values.map(|holds| holds.forall(at))),
                false => Formula::any(values).forall(at),
            }
        };
        self.vocabulary.variables.iter().map(is_right).collect()
    }

    /// The state that a word stands for; `None` if a code is no value.
    pub fn decode(&self, terms: &Terms, word: &Configuration) -> Option<State> {
        let (instance, mut state) = (Instance::new(terms, vec![word.len(); terms.sorts.len()]), State::new());
        for variable in terms.state_variables() {
            let declared = terms.variable(variable);
            for mut tuple in instance.tuples(terms, &declared.indices) {
                let process = self.fields.get(&variable)?.process.map(|at| tuple.remove(at));
                let letter = &word[if let Some(Value::Element(_, place)) = process { place as usize } else { 0 }];
                let bits = letter.get(self.field(terms, variable, &tuple)?.bits.clone())?;
                state.push(
                    declared.domain.constants().nth(bits.iter().fold(0, |code, &bit| code << 1 | usize::from(bit)))?,
                );
            }
        }
        Some(state)
    }
}
