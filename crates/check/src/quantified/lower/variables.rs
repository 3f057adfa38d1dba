//! Variables and parameters as functions of the logic.
//!
//! A value of a domain is a choice among the domain's constants and open sorts, together with one element of each of
//! those sorts. A variable has such functions for each way to choose among the alternatives of its indices.

use hyperreg_model::rules::{Domain, Sort, Term, Terms, Value, Var};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::{Cases, Lowering, Plain, constant};
use crate::quantified::Halt;
use crate::quantified::logic::{Expr, Function, Linear, Name, Op, Operands, Range, Type};

/// The functions that make up one value.
#[derive(Clone)]
struct Parts {
    constants: Vec<Value>,
    /// Absent if there is one alternative.
    choice: Option<usize>,
    elements: Vec<usize>,
}

pub(super) struct Variables {
    /// By [`Var`]. No two are the same.
    names: Vec<String>,
    parts: FxHashMap<(Var, SmallVec<[usize; 2]>), std::rc::Rc<Parts>>,
}

impl Variables {
    pub fn new(terms: &Terms) -> Variables {
        let mut taken = FxHashSet::default();
        let mut unique = |mut name: String| {
            while !taken.insert(name.clone()) {
                name.push('\'');
            }
            name
        };
        Variables { names: terms.variables.iter().map(|it| unique(it.name.clone())).collect(), parts: <_>::default() }
    }
}

impl Lowering {
    /// `name` is asked once for each function, with the type of its result.
    fn parts(
        &mut self,
        domain: &Domain,
        arguments: &[Sort],
        mut name: impl FnMut(Type) -> Name,
    ) -> Result<Parts, Halt> {
        let (constants, sorts) = self.alternatives(domain)?;
        let (integer, range) = (Type::Element(self.logic.integers()), self.integers_of(domain));
        let mut declare = |result| {
            let range = range.filter(|_| result == integer).unwrap_or_default();
            self.logic.declare(Function { name: name(result), arguments: arguments.to_vec(), result, range })
        };
        let alternatives = (constants.len() + sorts.len()) as u32;
        let choice = (alternatives != 1).then(|| declare(Type::Choice(alternatives))).transpose()?;
        let elements = sorts.into_iter().map(|sort| declare(Type::Element(sort))).collect::<Result<_, _>>()?;
        Ok(Parts { constants, choice, elements })
    }

    fn apply(&mut self, parts: &Parts, arguments: Operands) -> Result<Cases, Halt> {
        let mut cases: Cases = parts.constants.iter().map(|&value| (Plain::Constant(value), Expr::TRUE)).collect();
        for &function in &parts.elements {
            let element = self.logic.build(Op::Apply(function), arguments.clone())?;
            cases.push((self.plain(element), Expr::TRUE));
        }
        if let Some(function) = parts.choice {
            let choice = self.logic.build(Op::Apply(function), arguments)?;
            for ((_, when), at) in cases.iter_mut().zip(0..) {
                *when = self.logic.build(Op::Is(at), Operands::from_slice(&[choice]))?;
            }
        }
        self.charge(cases.len() / 4)?;
        Ok(cases)
    }

    /// Any value of the domain, as a place in [`Lowering::parameters`]. `taken` has the type of each constant that
    /// already stands for something else.
    pub(super) fn parameter(&mut self, domain: &Domain, taken: &mut Vec<Type>) -> Result<usize, Halt> {
        let mut numbers = Vec::new();
        let parts = self.parts(domain, &[], |result| {
            numbers.push(taken.iter().filter(|&&other| other == result).count());
            taken.push(result);
            Name::Constant(numbers[numbers.len() - 1])
        })?;
        let value = self.apply(&parts, Operands::new())?;
        Ok(self.parameters.insert_full((domain.clone(), numbers), value).0)
    }

    /// The value of a variable at plain arguments, which are values of the `written` terms.
    pub(super) fn read(
        &mut self,
        terms: &Terms,
        variable: Var,
        written: &[Term],
        arguments: &[Plain],
    ) -> Result<Cases, Halt> {
        let declared = terms.variable(variable);
        let outside = || constant(if declared.domain.is_boolean() { Value::Bool(false) } else { Value::MISSING });
        let (mut places, mut elements, mut fits) = (SmallVec::new(), Operands::new(), Expr::TRUE);
        for (at, (argument, &index)) in arguments.iter().zip(&declared.indices).enumerate() {
            let (whole, sizes) = (terms.binder_domain(index), &self.instance.sizes);
            let range = self.integers_of(whole);
            let unlisted = range.map(|_| whole.without_numbers());
            let domain = unlisted.as_ref().unwrap_or(whole);
            let place = match *argument {
                _ if let Some((range, number)) = range.and_then(|range| Some((range, argument.as_linear()?))) => {
                    let place = domain.count(sizes).saturating_add(domain.sorts.len());
                    let is_inside = self.logic.in_range(&number, unsure_part(range, terms.domain(written[at])))?;
                    fits = self.logic.and([fits, is_inside]);
                    elements.push(self.logic.integer(&number));
                    Some(place)
                }
                Plain::Constant(value) => domain.position(value, sizes),
                Plain::Element(term) => {
                    elements.push(term);
                    let place = domain.sorts.iter().position(|&sort| Some(sort) == self.logic.sort_of(term));
                    place.map(|place| domain.count(sizes).saturating_add(place))
                }
                Plain::Number(ref number) => {
                    let (mut ways, mut arguments) = (Vec::new(), arguments.to_vec());
                    for (value, when) in self.listed_cases(number, domain)? {
                        arguments[at] = Plain::Constant(value);
                        ways.push((when, self.read(terms, variable, written, &arguments)?));
                    }
                    ways.push((!self.logic.or(ways.iter().map(|way| way.0)), outside()));
                    return Ok(self.merge(ways));
                }
            };
            let Some(place) = place else { return Ok(outside()) };
            places.push(place);
        }
        let key = (variable, places);
        if !self.variables.parts.contains_key(&key) {
            let name = Name::Variable(self.variables.names[variable.0 as usize].clone(), key.1.to_vec());
            let sorts: Vec<Sort> = elements.iter().filter_map(|&term| self.logic.sort_of(term)).collect();
            let parts = self.parts(&declared.domain, &sorts, |_| name.clone())?;
            self.variables.parts.insert(key.clone(), parts.into());
        }
        let inside = self.apply(&self.variables.parts[&key].clone(), elements)?;
        Ok(if fits == Expr::TRUE { inside } else { self.merge(vec![(fits, inside), (!fits, outside())]) })
    }

    /// Each number of the domain, with the condition that this one is equal to it.
    fn listed_cases(&mut self, number: &Linear, domain: &Domain) -> Result<Vec<(Value, Expr)>, Halt> {
        let mut cases = Vec::new();
        for value in self.listed(domain)?.0 {
            if let Value::Number(own) = value {
                cases.push((value, self.logic.in_range(number, Range(Some(own), Some(own)))?));
            }
        }
        Ok(cases)
    }
}

/// The range without the bounds that every number of the domain keeps. A large bound of a domain is not relied on,
/// since it may only stand for the size of a count.
fn unsure_part(Range(least, greatest): Range, domain: &Domain) -> Range {
    let (lower, upper) = domain.bounds().unwrap_or_default();
    let [lower, upper] = [lower, upper].map(|bound| bound.filter(|&bound| i32::try_from(bound).is_ok()));
    Range(
        least.filter(|&least| lower.is_none_or(|lower| lower < least)),
        greatest.filter(|&greatest| upper.is_none_or(|upper| upper > greatest)),
    )
}
