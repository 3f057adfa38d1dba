//! Finite-state models. Every format of them is read into this one flat form.

use rustc_hash::{FxHashMap, FxHashSet};

use super::word::{WordOperator, WordType};
use super::{Domain, Operator, Value};
use crate::error::Error;
use crate::logic::{Formula, Hyper};
use crate::source::{Source, Span};

#[derive(Clone, Debug)]
pub enum TermKind {
    Constant(Value),
    Variable(usize),
    Definition(usize),
    /// The operand in the next state.
    Next,
    /// In a formula: the operand, which belongs to the model of this trace.
    On(usize),
    Not,
    And,
    Or,
    Apply(Operator),
    /// An operation on numbers or words whose result is a word of this type.
    Word(WordOperator, WordType),
    /// Conditions and values in turn. The first true condition counts.
    Case,
    /// Any of the operands.
    Choice,
    /// Any number in the range, both ends included.
    Range(i128, i128),
    /// Every value of the first operand is one of the second.
    In,
    /// From a Boolean or a word to a number, and from a number or a word to a Boolean.
    ToNumber,
    ToBool,
}

#[derive(Clone, Debug)]
pub struct Term {
    pub kind: TermKind,
    pub operands: Vec<Term>,
    pub span: Span,
}

impl Term {
    pub fn new(kind: TermKind, operands: Vec<Term>) -> Term {
        Term { kind, operands, span: Span::default() }
    }

    pub fn at(self, span: Span) -> Term {
        Term { span, ..self }
    }

    pub fn constant(value: Value) -> Term {
        Term::new(TermKind::Constant(value), Vec::new())
    }

    pub fn truth(value: bool) -> Term {
        Term::constant(Value::Bool(value))
    }

    pub fn number(number: usize) -> Term {
        Term::constant(Value::Number(number as i128))
    }

    pub fn variable(variable: usize) -> Term {
        Term::new(TermKind::Variable(variable), Vec::new())
    }

    pub fn wrap(self, kind: TermKind) -> Term {
        let span = self.span;
        Term::new(kind, vec![self]).at(span)
    }

    pub fn equals(self, other: Term) -> Term {
        let span = self.span;
        Term::new(TermKind::Apply(Operator::Equal), vec![self, other]).at(span)
    }

    /// The first of the values that this term chooses among, which has the type of them all.
    pub fn first_value(&self) -> &Term {
        match (&self.kind, &self.operands[..]) {
            (TermKind::Case, [_, value, ..])
            | (
                TermKind::Next | TermKind::Choice | TermKind::Apply(Operator::Minimum | Operator::Maximum),
                [value, ..],
            ) => value.first_value(),
            _ => self,
        }
    }

    pub fn size(&self) -> usize {
        1 + self.operands.iter().map(Term::size).sum::<usize>()
    }

    pub fn visit(&self, visit: &mut impl FnMut(&Term)) {
        visit(self);
        self.operands.iter().for_each(|operand| operand.visit(visit));
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    State,
    Frozen,
    /// It labels the step that leaves a state: the state is stuck only if no value of it allows one.
    Input,
}

#[derive(Clone, Debug)]
pub struct Variable {
    pub name: String,
    pub domain: Domain,
    pub role: Role,
    pub word: Option<WordType>,
}

/// One of the things that a path such as `grid[i]` can mean.
#[derive(Clone, Debug)]
pub struct Place {
    /// The flat name, such as `grid[2]`.
    pub name: String,
    /// The path means this name where all of these hold.
    pub conditions: Vec<Term>,
    /// Whether the name is read in the next state.
    pub next: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SpecificationKind {
    Ltl,
    Invariant,
    /// In its formula, a [`Formula::Quantified`] around each temporal operator speaks of paths.
    Ctl,
    /// One in the named language, which hyperreg does not check.
    Skipped(&'static str),
}

/// A question that a model asks about itself.
#[derive(Clone, Debug)]
pub struct Specification {
    pub kind: SpecificationKind,
    pub name: Option<String>,
    /// As it was written, on one line.
    pub text: String,
    pub span: Span,
    /// Its atoms may read the next state. The error says why it cannot be checked.
    pub formula: Result<Formula<Term>, Error>,
}

/// Where a constraint applies.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum When {
    Initially,
    EachStep,
    Always,
}

#[derive(Clone, Debug)]
pub struct Constraint {
    pub when: When,
    /// With a variable, the term gives its values (in a step, its next ones); without, it must hold.
    pub assigns: Option<usize>,
    pub term: Term,
}

#[derive(Clone, Debug)]
pub struct Model {
    pub source: Source,
    pub variables: Vec<Variable>,
    pub definitions: Vec<Term>,
    /// A variable or a definition for each name.
    pub names: FxHashMap<String, TermKind>,
    /// For each array, its indices.
    pub arrays: FxHashMap<String, Vec<i64>>,
    /// What each parameter, and each definition of an array or an instance, stands for.
    pub aliases: FxHashMap<String, Vec<Place>>,
    pub symbols: FxHashSet<String>,
    pub constraints: Vec<Constraint>,
    /// Every trace satisfies these: fairness and acceptance conditions.
    pub assumptions: Vec<Formula<Term>>,
    pub specifications: Vec<Specification>,
    /// Definitions that a witness shows beside the variables.
    pub shown: Vec<(String, usize)>,
    /// A state includes the letter to be read, so one without a successor is no deadlock.
    pub is_automaton: bool,
    /// Whether a path counts that is unfair or cannot go on, as it does for an `INVARSPEC`. The formula is
    /// then `forall A. G condition`, and its witness a path.
    pub counts_every_path: bool,
    /// What the reader found doubtful.
    pub warnings: Vec<String>,
}

impl Model {
    pub fn new(source: &Source) -> Model {
        Model {
            source: source.clone(),
            variables: Vec::new(),
            definitions: Vec::new(),
            names: FxHashMap::default(),
            arrays: FxHashMap::default(),
            aliases: FxHashMap::default(),
            symbols: FxHashSet::default(),
            constraints: Vec::new(),
            assumptions: Vec::new(),
            specifications: Vec::new(),
            shown: Vec::new(),
            is_automaton: false,
            counts_every_path: false,
            warnings: Vec::new(),
        }
    }

    pub fn declare(&mut self, name: &str, domain: Domain) -> usize {
        if let Domain::Values(values) = &domain {
            self.symbols.extend(values.iter().filter(|value| value.number().is_none()).map(Value::to_string));
        }
        self.names.insert(name.to_owned(), TermKind::Variable(self.variables.len()));
        self.variables.push(Variable { name: name.to_owned(), domain, role: Role::State, word: None });
        self.variables.len() - 1
    }

    pub fn define(&mut self, name: &str, term: Term) -> usize {
        self.names.insert(name.to_owned(), TermKind::Definition(self.definitions.len()));
        self.definitions.push(term);
        self.definitions.len() - 1
    }

    pub fn require(&mut self, when: When, term: Term) {
        self.constraints.push(Constraint { when, assigns: None, term });
    }

    pub fn assign(&mut self, when: When, variable: usize, term: Term) {
        self.constraints.push(Constraint { when, assigns: Some(variable), term });
    }

    /// A name for bookkeeping that no name of the user's can clash with.
    pub fn unused_name(wanted: &str, taken: &[String]) -> String {
        let mut name = wanted.to_owned();
        while taken.contains(&name) {
            name.push('_');
        }
        name
    }

    /// The type of a term of this model, if it is a word.
    pub fn word_type(&self, term: &Term) -> Option<WordType> {
        match &term.first_value().kind {
            TermKind::Word(_, word) => Some(*word),
            TermKind::Variable(variable) => self.variables[*variable].word,
            TermKind::Definition(number) => self.word_type(&self.definitions[*number]),
            _ => None,
        }
    }

    /// The variables that a term reads, through definitions, each with whether it reads the next value.
    pub fn reads(&self, term: &Term) -> Vec<(usize, bool)> {
        let (mut found, mut seen, mut pending) = (Vec::new(), FxHashSet::default(), vec![(term, false)]);
        while let Some((term, next)) = pending.pop() {
            match term.kind {
                TermKind::Variable(variable) => found.push((variable, next)),
                TermKind::Definition(number) if seen.insert((number, next)) => {
                    pending.push((&self.definitions[number], next));
                }
                _ => pending
                    .extend(term.operands.iter().map(|operand| (operand, next || matches!(term.kind, TermKind::Next)))),
            }
        }
        found.sort_unstable();
        found.dedup();
        found
    }
}

/// A formula, with one model for all its traces or one for each.
#[derive(Clone, Debug)]
pub struct FiniteProblem {
    pub models: Vec<Model>,
    pub formula: Hyper<Term>,
    /// The text that the formula's spans point into.
    pub source: Source,
}

impl FiniteProblem {
    pub fn model(&self, trace: usize) -> &Model {
        &self.models[trace % self.models.len()]
    }
}
