//! Variables and parameters as functions of the logic.
//!
//! A value of a domain is a choice among the domain's constants and open sorts, together with one element of each of
//! those sorts. A variable has such functions for each way to choose among the alternatives of its indices.

use hyperreg_model::rules::{Domain, Sort, Terms, Value, Var};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::{Cases, Lowering, Plain, constant};
use crate::quantified::Halt;
use crate::quantified::logic::{Expr, Function, Name, Op, Operands, Type};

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
        let mut declare =
            |result| self.logic.declare(Function { name: name(result), arguments: arguments.to_vec(), result });
        let alternatives = (constants.len() + sorts.len()) as u32;
        let choice = (alternatives != 1).then(|| declare(Type::Choice(alternatives))).transpose()?;
        let elements = sorts.into_iter().map(|sort| declare(Type::Element(sort))).collect::<Result<_, _>>()?;
        Ok(Parts { constants, choice, elements })
    }

    fn apply(&mut self, parts: &Parts, arguments: Operands) -> Result<Cases, Halt> {
        let mut cases: Cases = parts.constants.iter().map(|&value| (Plain::Constant(value), Expr::TRUE)).collect();
        for &function in &parts.elements {
            cases.push((Plain::Element(self.logic.build(Op::Apply(function), arguments.clone())?), Expr::TRUE));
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

    pub(super) fn read(&mut self, terms: &Terms, variable: Var, arguments: &[Plain]) -> Result<Cases, Halt> {
        let (declared, sizes) = (terms.variable(variable), &self.instance.sizes);
        let (mut places, mut elements) = (SmallVec::new(), Operands::new());
        for (argument, &index) in arguments.iter().zip(&declared.indices) {
            let domain = terms.binder_domain(index);
            let place = match *argument {
                Plain::Constant(value) => domain.position(value, sizes),
                Plain::Element(term) => {
                    elements.push(term);
                    let place = domain.sorts.iter().position(|&sort| Some(sort) == self.logic.sort_of(term));
                    place.map(|place| domain.count(sizes).saturating_add(place))
                }
                Plain::Number(_) => return Err("a count is used as an index".into()),
            };
            let Some(place) = place else {
                return Ok(constant(if declared.domain.is_boolean() { Value::Bool(false) } else { Value::MISSING }));
            };
            places.push(place);
        }
        let key = (variable, places);
        if !self.variables.parts.contains_key(&key) {
            let name = Name::Variable(self.variables.names[variable.0 as usize].clone(), key.1.to_vec());
            let sorts: Vec<Sort> = elements.iter().filter_map(|&term| self.logic.sort_of(term)).collect();
            let parts = self.parts(&declared.domain, &sorts, |_| name.clone())?;
            self.variables.parts.insert(key.clone(), parts.into());
        }
        self.apply(&self.variables.parts[&key].clone(), elements)
    }
}
