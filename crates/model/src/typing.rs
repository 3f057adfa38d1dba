//! Type checks for finite models and for the atoms of their formulas.

use petgraph::graphmap::DiGraphMap;

use super::finite::{Model, Term, TermKind, When};
use super::word::WordType;
use super::{Domain, Operator, Value};
use crate::error::Error;
use crate::limits;
use crate::source::Source;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Sort {
    Bool,
    /// The constants 0 and 1, which older files use as Booleans.
    Bit,
    Number,
    /// Symbols, perhaps among numbers.
    Symbol,
    Word(WordType),
}

#[derive(Clone, Copy)]
struct Type {
    sort: Sort,
    is_set: bool,
    reads_next: bool,
    depth: usize,
}

impl Sort {
    fn of(domain: &Domain) -> Sort {
        match domain {
            Domain::Bool => Sort::Bool,
            Domain::Values(values) if values.iter().all(|value| matches!(value, Value::Bool(_))) => Sort::Bool,
            Domain::Values(values) if values.iter().any(|value| value.number().is_none()) => Sort::Symbol,
            _ => Sort::Number,
        }
    }

    fn join(self, other: Sort) -> Option<Sort> {
        match (self, other) {
            _ if self == other => Some(self),
            (Sort::Word(_), _) | (_, Sort::Word(_)) => None,
            (Sort::Bit, sort) | (sort, Sort::Bit) => Some(sort),
            (Sort::Bool, _) | (_, Sort::Bool) => None,
            _ => Some(Sort::Symbol),
        }
    }

    fn is_word(self) -> bool {
        matches!(self, Sort::Word(_))
    }

    /// What a word counts as where it meets a number.
    fn numeric(self) -> Sort {
        if self.is_word() { Sort::Number } else { self }
    }

    fn name(self) -> String {
        match self {
            Sort::Bool => "a Boolean".to_owned(),
            Sort::Bit | Sort::Number => "a number".to_owned(),
            Sort::Symbol => "a symbol".to_owned(),
            Sort::Word(word) => format!("a{} {word}", if word.signed { "" } else { "n" }),
        }
    }
}

#[derive(Clone, Copy)]
enum Progress {
    Open,
    Started,
    Done(Type),
}

pub struct Typing<'a> {
    models: Vec<&'a Model>,
    definitions: Vec<Vec<Progress>>,
    depth: usize,
}

impl<'a> Typing<'a> {
    /// With the model of each trace.
    pub fn new(models: Vec<&'a Model>) -> Typing<'a> {
        let definitions = models.iter().map(|model| vec![Progress::Open; model.definitions.len()]).collect();
        Typing { models, definitions, depth: 0 }
    }

    fn variable(&self, trace: usize, variable: usize) -> Sort {
        let variable = &self.models[trace].variables[variable];
        variable.word.map_or_else(|| Sort::of(&variable.domain), Sort::Word)
    }

    /// Checks a condition that may read the next state.
    pub fn step_condition(&mut self, source: &Source, term: &Term) -> Result<(), Error> {
        expect(source, term, self.term(source, 0, term)?, Sort::Bool)
    }

    /// Checks a condition on one state.
    pub fn condition(&mut self, source: &Source, term: &Term) -> Result<(), Error> {
        let found = self.term(source, 0, term)?;
        expect(source, term, found, Sort::Bool)?;
        forbid_next(source, term, found)
    }

    fn definition(&mut self, source: &Source, trace: usize, number: usize, used: &Term) -> Result<Type, Error> {
        let model = self.models[trace];
        match std::mem::replace(&mut self.definitions[trace][number], Progress::Started) {
            Progress::Started => Err(source.error(used.span, "this definition depends on itself")),
            Progress::Done(found) => Ok(found),
            Progress::Open => self.term(&model.source, trace, &model.definitions[number]),
        }
        .inspect(|&found| self.definitions[trace][number] = Progress::Done(found))
    }

    fn term(&mut self, source: &Source, trace: usize, term: &Term) -> Result<Type, Error> {
        let too_deep = || {
            source.error(term.span, format!("definitions nest past the limit of {} levels", limits::DEFINITION_NESTING))
        };
        if self.depth > limits::DEFINITION_NESTING {
            return Err(too_deep());
        }
        self.depth += 1;
        let found = self.operator(source, trace, term);
        self.depth -= 1;
        let found = found?;
        if found.depth > limits::DEFINITION_NESTING {
            Err(too_deep())
        } else {
            Ok(Type { depth: found.depth + 1, ..found })
        }
    }

    fn operator(&mut self, source: &Source, trace: usize, term: &Term) -> Result<Type, Error> {
        let inner = if let TermKind::On(trace) = term.kind { trace } else { trace };
        let types =
            term.operands.iter().map(|operand| self.term(source, inner, operand)).collect::<Result<Vec<_>, _>>()?;
        let operands = || term.operands.iter().zip(types.iter().copied());
        let all = |sort| operands().try_for_each(|(operand, found)| expect(source, operand, found, sort));
        let joined = |skip: usize, stride: usize| {
            operands().skip(skip).step_by(stride).try_fold(types[skip].sort, |sort, (operand, found)| {
                let clash = || format!("this is {}, but what it goes with is {}", found.sort.name(), sort.name());
                sort.join(found.sort).ok_or_else(|| source.error(operand.span, clash()))
            })
        };
        let numbers = || {
            let numeric = |found: Type| Type { sort: found.sort.numeric(), ..found };
            operands().try_for_each(|(operand, found)| expect(source, operand, numeric(found), Sort::Number))
        };
        let words = types.iter().filter(|found| found.sort.is_word()).count();
        let mut found = Type {
            sort: Sort::Bool,
            is_set: false,
            reads_next: types.iter().any(|found| found.reads_next),
            depth: types.iter().map(|found| found.depth).max().unwrap_or(0),
        };
        match &term.kind {
            TermKind::Constant(Value::Number(0 | 1)) => found.sort = Sort::Bit,
            TermKind::Constant(value) => found.sort = Sort::of(&Domain::Values(vec![value.clone()])),
            TermKind::Variable(variable) => found.sort = self.variable(trace, *variable),
            TermKind::Definition(number) => found = self.definition(source, trace, *number, term)?,
            TermKind::On(_) => found = types[0],
            TermKind::Next => {
                found = forbid_next(source, term, found).map(|()| Type { reads_next: true, ..types[0] })?
            }
            TermKind::Not | TermKind::And | TermKind::Or => all(Sort::Bool)?,
            TermKind::Word(_, word) => found.sort = numbers().map(|()| Sort::Word(*word))?,
            TermKind::Apply(op) if op.is_comparison() && words == 1 => numbers()?,
            TermKind::Apply(op) if op.is_comparison() && words == 2 => all(types[0].sort)?,
            TermKind::Apply(Operator::Minimum | Operator::Maximum) if words == 2 => {
                found.sort = all(types[0].sort).map(|()| types[0].sort)?
            }
            TermKind::Apply(op) if op.is_equality() => all(joined(0, 1)?)?,
            TermKind::Apply(op) if op.is_comparison() => all(Sort::Number)?,
            TermKind::Apply(_) => {
                operands().try_for_each(|(operand, found)| {
                    expect(source, operand, Type { is_set: false, ..found }, Sort::Number)
                })?;
                found = Type { sort: Sort::Number, is_set: types.iter().any(|found| found.is_set), ..found };
            }
            TermKind::Case => {
                operands().step_by(2).try_for_each(|(operand, found)| expect(source, operand, found, Sort::Bool))?;
                found = Type { sort: joined(1, 2)?, is_set: types.iter().any(|found| found.is_set), ..found };
            }
            TermKind::Choice => {
                found = Type { sort: joined(0, 1)?, is_set: types.len() > 1 || types[0].is_set, ..found }
            }
            TermKind::Range(..) => found = Type { sort: Sort::Number, is_set: true, ..found },
            TermKind::In => _ = joined(0, 1)?,
            TermKind::ToNumber | TermKind::ToBool => {
                if types[0].sort == Sort::Bool { all(Sort::Bool) } else { numbers() }?;
                found.sort = if matches!(term.kind, TermKind::ToNumber) { Sort::Number } else { Sort::Bool };
            }
        }
        Ok(found)
    }
}

fn expect(source: &Source, term: &Term, found: Type, sort: Sort) -> Result<(), Error> {
    if found.is_set {
        return Err(source.error(term.span, "a set of values may only be assigned or follow `in`"));
    }
    if found.sort.join(sort) != Some(sort) {
        return Err(source.error(term.span, format!("expected {}, but this is {}", sort.name(), found.sort.name())));
    }
    Ok(())
}

fn forbid_next(source: &Source, term: &Term, found: Type) -> Result<(), Error> {
    if found.reads_next { Err(source.error(term.span, "`next` is not allowed here")) } else { Ok(()) }
}

/// Checks the types of a whole model, and that no assignment depends on itself.
pub fn check_model(model: &Model) -> Result<(), Error> {
    let (source, mut typing) = (&model.source, Typing::new(vec![model]));
    for (number, term) in model.definitions.iter().enumerate() {
        typing.definition(source, 0, number, term)?;
    }
    for constraint in &model.constraints {
        let (term, found) = (&constraint.term, typing.term(source, 0, &constraint.term)?);
        match constraint.assigns.map(|variable| typing.variable(0, variable)) {
            Some(sort) => expect(source, term, Type { is_set: false, ..found }, sort)?,
            None => expect(source, term, found, Sort::Bool)?,
        }
        if constraint.when != When::EachStep {
            forbid_next(source, term, found)?;
        }
    }
    let mut atoms = Vec::new();
    model.assumptions.iter().for_each(|formula| formula.visit_atoms(&mut |atom| atoms.push(atom)));
    atoms.into_iter().try_for_each(|atom| typing.condition(source, atom))?;
    [When::Initially, When::EachStep].into_iter().try_for_each(|when| check_acyclic(model, when))
}

fn check_acyclic(model: &Model, when: When) -> Result<(), Error> {
    let applies =
        model.constraints.iter().filter(|constraint| constraint.when == when || constraint.when == When::Always);
    let assignments: Vec<_> = applies.filter_map(|constraint| Some((constraint.assigns?, constraint))).collect();
    let mut graph = DiGraphMap::<usize, ()>::new();
    for &(variable, constraint) in &assignments {
        let same_state =
            model.reads(&constraint.term).into_iter().filter(|read| read.1 == (constraint.when == When::EachStep));
        same_state.for_each(|(read, _)| _ = graph.add_edge(read, variable, ()));
    }
    let Err(cycle) = petgraph::algo::toposort(&graph, None) else { return Ok(()) };
    let span = assignments.iter().find(|(variable, _)| *variable == cycle.node_id()).map(|found| found.1.term.span);
    let name = &model.variables[cycle.node_id()].name;
    Err(model
        .source
        .error(span.unwrap_or_default(), format!("the assignment to `{name}` is part of a circular definition")))
}
