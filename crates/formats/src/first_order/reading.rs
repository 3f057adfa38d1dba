//! Turns one written formula into a term.

use std::collections::BTreeMap;

use hyperreg_model::error::Error;
use hyperreg_model::limits;
use hyperreg_model::rules::{Arithmetic, Binder, Domain, Term, Terms, Var};
use hyperreg_model::source::Span;
use rustc_hash::FxHashMap;

use super::{Binding, Expr, Form, Macro, Meaning, Name, Signature, sorts};

#[derive(Clone)]
pub(crate) struct Typed {
    pub term: Term,
    pub sort: Domain,
}

/// The states that a formula speaks of. Terms read the old one as trace 0, and the new one as trace 1.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum States {
    One,
    /// A bare symbol has its old value.
    OldAndNew,
    /// A bare symbol has its new value.
    NewAndOld,
}

pub(crate) struct Reading<'r, 'a> {
    pub signature: &'r mut Signature<'a>,
    pub states: States,
    /// The full name of a symbol or a sort that is written so in this place.
    pub resolve: &'r dyn Fn(&str) -> String,
    /// The innermost is the last.
    pub locals: Vec<(String, Typed)>,
    /// What earlier statements have assigned, in terms of the indices of each variable.
    pub assigned: Option<&'r BTreeMap<Var, Term>>,
    /// Whether this part is inside `new` or `old`.
    is_shifted: bool,
    sorts: FxHashMap<Span, Domain>,
}

/// The variables around a formula.
pub(crate) struct Opened {
    pub parameters: Vec<Binder>,
    /// The variables that nothing introduces, with their first uses.
    pub free: Vec<(Binder, Name)>,
    pub result: Domain,
}

impl<'r, 'a> Reading<'r, 'a> {
    pub fn new(signature: &'r mut Signature<'a>, states: States) -> Self {
        let (locals, sorts) = Default::default();
        Reading { signature, states, resolve: &str::to_owned, locals, assigned: None, is_shifted: false, sorts }
    }

    pub fn local(&self, name: &str) -> Option<&Typed> {
        self.locals.iter().rev().find(|local| local.0 == name).map(|local| &local.1)
    }

    pub fn symbol(&self, name: &Name) -> Option<&Meaning> {
        self.signature.symbols.get(&(self.resolve)(&name.text))
    }

    pub fn sort(&self, name: &Name) -> Result<Domain, Error> {
        self.signature.sort(&Name { text: (self.resolve)(&name.text), span: name.span })
    }

    fn terms(&mut self) -> &mut Terms {
        &mut self.signature.system.terms
    }

    fn bind(&mut self, name: &Name) -> Binder {
        let sort = self.sorts[&name.span].clone();
        let binder = self.terms().binder(&name.text, sort.clone());
        let term = self.terms().bound(binder);
        self.locals.push((name.text.clone(), Typed { term, sort }));
        binder
    }

    /// Checks the sorts of an expression, and binds the parameters and its free variables. After that,
    /// [`Reading::term`] takes it or a part of it.
    pub fn open(&mut self, parameters: &[Binding], expr: &Expr, expected: Option<Domain>) -> Result<Opened, Error> {
        if let Some(extra) = parameters.get(limits::PARAMETERS) {
            let cause = format!("past the limit of {} parameters", limits::PARAMETERS);
            return Err(self.signature.source.error(extra.name.span, cause));
        }
        let sorts::Sorts { variables, free, result } = sorts::infer(self, parameters, expr, expected)?;
        self.sorts = variables;
        let parameters = parameters.iter().map(|parameter| self.bind(&parameter.name)).collect();
        Ok(Opened { parameters, free: free.into_iter().map(|name| (self.bind(&name), name)).collect(), result })
    }

    /// A formula with parameters. Its free variables are universal, inside those.
    pub fn closed(mut self, parameters: &[Binding], formula: &Expr) -> Result<Macro, Error> {
        let Opened { parameters, free, result } = self.open(parameters, formula, Some(Domain::boolean()))?;
        let (body, free) = (self.term(formula)?, Vec::from_iter(free.iter().map(|it| it.0)));
        let body = self.terms().forall(&free, body);
        let body = self.signature.within_limits(formula.span, body)?;
        Ok(Macro { parameters, body, result, is_two_state: self.states != States::One })
    }

    /// An expression of any sort with parameters, in a place that allows no free variable.
    pub fn value(mut self, parameters: &[Binding], expr: &Expr, expected: Option<Domain>) -> Result<Macro, Error> {
        let Opened { parameters, free, result } = self.open(parameters, expr, expected)?;
        if let Some((_, name)) = free.first() {
            let cause = format!("the variable `{}` is free, which it may not be here: quantify it", name.text);
            return Err(self.signature.source.error(name.span, cause));
        }
        Ok(Macro { parameters, body: self.term(expr)?, result, is_two_state: false })
    }

    pub fn term(&mut self, expr: &Expr) -> Result<Term, Error> {
        let outer = self.locals.len();
        let term = match &expr.form {
            Form::Apply { name, is_primed } => self.application(expr, name, *is_primed)?,
            Form::New | Form::Old => {
                self.check_shift(expr.span, matches!(expr.form, Form::New))?;
                self.is_shifted = true;
                let term = self.term(&expr.operands[0])?;
                self.is_shifted = false;
                term
            }
            Form::Forall(bindings) | Form::Exists(bindings) => {
                let binders: Vec<Binder> = bindings.iter().map(|binding| self.bind(&binding.name)).collect();
                let body = self.term(&expr.operands[0])?;
                let quantify = if matches!(expr.form, Form::Forall(_)) { Terms::forall } else { Terms::exists };
                quantify(self.terms(), &binders, body)
            }
            Form::Let(Binding { name, .. }) => {
                let value = Typed { term: self.term(&expr.operands[0])?, sort: self.sorts[&name.span].clone() };
                self.locals.push((name.text.clone(), value));
                self.term(&expr.operands[1])?
            }
            form => {
                let operands = self.operands(expr)?;
                if matches!(form, Form::Distinct) && operands.len() > limits::NESTING {
                    let cause = format!("past the limit of {} operands of `distinct`", limits::NESTING);
                    return Err(self.signature.source.error(expr.span, cause));
                }
                let is_fixed = |&operand: &Term| self.signature.system.terms.value(operand).is_some();
                if matches!(form, Form::Arithmetic(Arithmetic::Multiply)) && !operands.iter().any(is_fixed) {
                    let cause = "only linear arithmetic is supported: one side of `*` must be a number";
                    return Err(self.signature.source.error(expr.span, cause));
                }
                operation(self.terms(), form, &operands)
            }
        };
        self.locals.truncate(outer);
        self.signature.within_limits(expr.span, term)
    }

    pub fn operands(&mut self, expr: &Expr) -> Result<Vec<Term>, Error> {
        expr.operands.iter().map(|operand| self.term(operand)).collect()
    }

    fn check_shift(&self, span: Span, is_new: bool) -> Result<(), Error> {
        let what = if is_new { "`new` or a prime" } else { "`old`" };
        let cause = match self.states {
            States::One => format!("{what} needs two states, but this formula is about one"),
            states if is_new != (states == States::OldAndNew) => {
                "the file mixes the two dialects: it has `old`, and also `new` or a prime".to_owned()
            }
            _ if self.is_shifted => format!("{what} cannot stand inside another"),
            _ => return Ok(()),
        };
        Err(self.signature.source.error(span, cause))
    }

    fn application(&mut self, expr: &Expr, name: &Name, is_primed: bool) -> Result<Term, Error> {
        let (source, arguments) = (self.signature.source, self.operands(expr)?);
        let (local, meaning) = (self.local(&name.text).map(|local| local.term), self.symbol(name).cloned());
        if is_primed {
            self.check_shift(expr.span, true)?;
            if local.is_some() || !matches!(meaning, Some(Meaning::Variable(_))) && !self.is_derived(name) {
                let cause = format!("`{}` is no symbol of the state, so it takes no prime: write `new(…)`", name.text);
                return Err(source.error(name.span, cause));
            }
        }
        if let Some(term) = local {
            return Ok(term);
        }
        let is_new = is_primed || self.is_shifted != (self.states == States::NewAndOld);
        let (system, assigned) = (&mut self.signature.system, self.assigned);
        let constants = &system.constants;
        let mut read = |terms: &mut Terms, variable: Var, _: usize, arguments: &[Term]| match assigned
            .and_then(|assigned| assigned.get(&variable))
        {
            Some(&value) => terms.select(variable, value, arguments),
            None => terms.read(variable, usize::from(is_new && !constants.contains(&variable)), arguments),
        };
        match meaning {
            Some(Meaning::Variable(variable)) => Ok(read(&mut system.terms, variable, 0, &arguments)),
            Some(Meaning::Macro(Macro { is_two_state: true, .. })) if self.states == States::One || self.is_shifted => {
                Err(source
                    .error(name.span, format!("`{}` is about two states, but this place is about one", name.text)))
            }
            Some(Meaning::Macro(Macro { parameters, body, is_two_state, .. })) => {
                let body = if is_two_state { body } else { system.terms.map_reads(body, &mut read) };
                Ok(system.terms.substitute(body, &Vec::from_iter(parameters.into_iter().zip(arguments))))
            }
            _ => Err(self.signature.unknown(name)),
        }
    }

    fn is_derived(&self, name: &Name) -> bool {
        self.signature.derived.contains(&name.text)
    }
}

/// The forms that bind nothing and name nothing.
fn operation(terms: &mut Terms, form: &Form, operands: &[Term]) -> Term {
    match form {
        Form::Truth(value) => Terms::truth(*value),
        Form::Number(number) => terms.number(*number),
        Form::Less => terms.less(operands[0], operands[1]),
        Form::Arithmetic(op) => terms.exact_arithmetic(*op, operands[0], operands[1]),
        Form::Not => terms.not(operands[0]),
        Form::And => terms.and(operands.iter().copied()),
        Form::Or => terms.or(operands.iter().copied()),
        Form::Implies => terms.implies(operands[0], operands[1]),
        Form::Iff | Form::Equal => terms.equal(operands[0], operands[1]),
        Form::If => terms.ite(operands[0], operands[1], operands[2]),
        Form::Distinct => {
            let pairs = (0..operands.len()).flat_map(|second| (0..second).map(move |first| (first, second)));
            let differences =
                Vec::from_iter(pairs.map(|(first, second)| terms.differ(operands[first], operands[second])));
            terms.and(differences)
        }
        _ => operands[0],
    }
}
