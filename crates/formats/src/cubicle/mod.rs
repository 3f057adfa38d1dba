//! The language of Cubicle. `docs/murphi-cubicle.md` says what is read and what it means.
//!
//! Everything is declared before it is used, so one pass over the tokens makes the terms.

mod formula;
mod lexer;
mod numbers;
mod polarity;
#[cfg(test)]
mod tests;
mod transition;

use hyperreg_model::error::{Error, nearest};
use hyperreg_model::limits;
use hyperreg_model::rules::{
    Binder, Check, Domain, Goal, Invariant, Kind, Node, Property, RuleSystem, Sort, SortInfo, Term, Terms, Value, Var,
};
use hyperreg_model::source::{Source, Span};
use rustc_hash::{FxHashMap, FxHashSet};

use super::syntax::{Parser, TokenKind};
use numbers::Scale;

/// A file of Cubicle.
#[derive(Debug)]
pub struct Model {
    pub system: RuleSystem,
    /// One, unless the file has no `unsafe` formula.
    pub properties: Vec<Property>,
    pub warnings: Vec<String>,
    /// Why no other property may be asked of the system, if it has only the finite runs of the file.
    pub bar_to_formulas: Option<Error>,
}

/// A place in [`Reader::types`].
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Type(usize);

impl Type {
    const PROC: Type = Type(0);
    const BOOL: Type = Type(1);
    const INT: Type = Type(2);
    const REAL: Type = Type(3);

    fn is_number(self) -> bool {
        self == Type::INT || self == Type::REAL
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Typed {
    term: Term,
    of: Type,
}

#[derive(Clone, Copy)]
enum Global {
    Constructor(Typed),
    Variable { variable: Var, of: Type, is_const: bool },
}

#[derive(Clone)]
struct Predicate<'a> {
    parameters: Vec<&'a str>,
    /// The place of its `{` among the tokens. It is read afresh for each list of arguments.
    body: usize,
}

/// A pointer that `init` may keep apart from every process, as `Home <> p` does.
struct Outsider {
    name: String,
    is_array: bool,
    /// Whether it is plainly outside in every initial state.
    is_always: bool,
}

struct Reader<'a, 'p> {
    outsiders: &'p [Outsider],
    system: RuleSystem,
    types: Vec<(&'a str, Domain)>,
    type_names: FxHashMap<&'a str, Type>,
    globals: FxHashMap<&'a str, Global>,
    predicates: FxHashMap<&'a str, Predicate<'a>>,
    /// Absent if every real literal is 0.
    scale: Option<Scale>,
    /// The type of the first variable that is a `real`, as it is written.
    first_real: Option<&'a str>,
    /// The rest is about the declaration that is being read. The innermost name is the last.
    locals: Vec<(&'a str, Typed)>,
    /// What `forall_other` leaves out. `None` in `init`, where it has no meaning.
    parameters: Option<Vec<Binder>>,
    expansions: FxHashMap<(usize, Vec<Typed>), Term>,
}

pub fn read(source: &Source) -> Result<Model, Error> {
    let mut parser = Parser::over(source, lexer::tokens(source)?);
    let mut outsiders = Vec::new();
    loop {
        parser.position = 0;
        match Reader::new(&outsiders).file(&mut parser)? {
            Pass::Read(model) => return Ok(*model),
            Pass::Outsiders(found) => outsiders = found,
        }
    }
}

enum Pass {
    Read(Box<Model>),
    /// The type `proc` has more values than the processes, so the file must be read again.
    Outsiders(Vec<Outsider>),
}

impl<'a, 'p> Reader<'a, 'p> {
    fn new(outsiders: &'p [Outsider]) -> Self {
        let truth = |term| Global::Constructor(Typed { term, of: Type::BOOL });
        let mut types = vec![("proc", Domain::sort(Sort::PROCESS)), ("bool", Domain::boolean())];
        types.extend(["int", "real"].map(|name| (name, Domain::int())));
        Reader {
            outsiders,
            system: RuleSystem::new(Terms::default()),
            type_names: types.iter().enumerate().map(|(place, &(name, _))| (name, Type(place))).collect(),
            types,
            globals: [("True", truth(Term::TRUE)), ("False", truth(Term::FALSE))].into_iter().collect(),
            predicates: FxHashMap::default(),
            scale: None,
            first_real: None,
            locals: Vec::new(),
            parameters: None,
            expansions: FxHashMap::default(),
        }
    }

    fn file(mut self, parser: &mut Parser<'a>) -> Result<Pass, Error> {
        self.add_outside_values(parser);
        self.scale = Scale::of(parser, &mut self.system.terms)?;
        if parser.eat("number_procs") {
            let (span, count) = (parser.span(), numbers::whole(parser, "the number of processes")?);
            if !(1..=limits::SIZE).contains(&count) {
                return Err(parser.source.error(span, format!("`number_procs` must be 1 to {}", limits::SIZE)));
            }
            let processes = &mut self.system.terms.sorts[0];
            (processes.least, processes.fixed) = (count, Some(count));
        }
        let (mut checks, mut has_init) = (Vec::new(), false);
        let (mut line, mut counted) = (1, 0);
        while !parser.at(TokenKind::End) {
            let start = parser.span();
            line += parser.source.text()[counted..start.start as usize].matches('\n').count();
            counted = start.start as usize;
            self.locals.clear();
            self.expansions.clear();
            match parser.peek() {
                "type" => self.type_declaration(parser)?,
                "var" | "const" | "array" => self.variable_declaration(parser)?,
                "predicate" => self.predicate_declaration(parser)?,
                "transition" => self.transition(parser)?,
                "unsafe" => checks.push(self.never(parser, checks.len() + 1, line)?),
                "invariant" => {
                    let check = self.never(parser, self.system.invariants.len() + 1, line)?;
                    self.system.invariants.push(Invariant { check, is_claimed: false });
                }
                "init" if has_init => return Err(parser.error("a file has only one `init`")),
                "init" => {
                    let outsiders = self.init(parser)?;
                    if self.outsiders.is_empty() && !outsiders.is_empty() {
                        return Ok(Pass::Outsiders(outsiders));
                    }
                    has_init = true;
                }
                _ => {
                    let keywords = "`type`, `var`, `const`, `array`, `init`, `invariant`, `unsafe`, `predicate`";
                    return Err(parser.expected(&format!("{keywords} or `transition`")));
                }
            }
        }
        if !has_init {
            return Err(parser.error("the file has no `init`"));
        }
        let span = checks.first().map(|check| check.span);
        let properties = span.map(|span| Property::new("safety", span, Goal::Safety(checks)));
        let bar_to_formulas = self.first_real.map(|written| parser.source.error_at(written, numbers::ONLY_SAFETY));
        let warnings = self.scale.iter().map(Scale::note).collect();
        let properties = properties.into_iter().collect();
        Ok(Pass::Read(Box::new(Model { system: self.system, properties, warnings, bar_to_formulas })))
    }

    /// Gives `proc` one more value for each outsider, and for an array any number of them. A single outsider that
    /// is always outside and that nothing assigns is a constant, and its value bears its name.
    fn add_outside_values(&mut self, parser: &Parser) {
        if self.outsiders.iter().any(|outsider| outsider.is_array) {
            let is_free = |name: &String| parser.tokens.iter().all(|token| parser.source.slice(token.span) != name);
            let name = (0..).map(|length| format!("outside{}", "_".repeat(length))).find(is_free);
            return self.types[0].1.sorts.push(self.system.terms.add_sort(SortInfo::open(&name.unwrap_or_default())));
        }
        let is_assigned = |name: &str| {
            let text = |at: usize| parser.source.slice(parser.tokens[at].span);
            (1..parser.tokens.len()).any(|at| text(at) == ":=" && text(at - 1) == name)
        };
        let names = match self.outsiders {
            [only] if only.is_always && !is_assigned(&only.name) => vec![only.name.clone()],
            all => (1..=all.len()).map(|number| format!("outside_{number}")).collect(),
        };
        self.types[0].1.symbols = names.iter().map(|name| self.system.terms.symbol(name)).collect();
    }

    /// The value of a variable that is a constant outside the processes.
    fn outside_value(&self, name: &str) -> Option<Value> {
        let symbol = *self.types[0].1.symbols.first()?;
        (self.system.terms.symbol_name(symbol) == name).then_some(Value::Symbol(symbol))
    }

    fn new_global(&self, parser: &mut Parser<'a>, what: &str) -> Result<&'a str, Error> {
        if !parser.peek().starts_with(|first: char| first.is_ascii_uppercase()) {
            return Err(parser.expected(&format!("the name of {what}, which starts with a capital")));
        }
        if self.globals.contains_key(parser.peek()) {
            return Err(parser.error(format!("`{}` is declared twice", parser.peek())));
        }
        Ok(parser.take())
    }

    fn type_declaration(&mut self, parser: &mut Parser<'a>) -> Result<(), Error> {
        parser.take();
        let (name, of) = (parser.name("the name of a type")?, Type(self.types.len()));
        if self.type_names.insert(name, of).is_some() {
            return Err(parser.source.error_at(name, format!("the type `{name}` is declared twice")));
        }
        let mut domain = Domain::default();
        if parser.eat("=") {
            parser.eat("|");
            while domain.symbols.is_empty() || parser.eat("|") {
                let constructor = self.new_global(parser, "a constructor")?;
                let symbol = self.system.terms.symbol(constructor);
                let term = self.system.terms.constant(Value::Symbol(symbol));
                self.globals.insert(constructor, Global::Constructor(Typed { term, of }));
                domain.symbols.push(symbol);
            }
        } else {
            domain.sorts.push(self.system.terms.add_sort(SortInfo::open(name)));
        }
        self.types.push((name, domain));
        Ok(())
    }

    fn variable_declaration(&mut self, parser: &mut Parser<'a>) -> Result<(), Error> {
        let keyword = parser.take();
        let (span, name) = (parser.span(), self.new_global(parser, "a variable")?);
        let mut indices = Vec::new();
        if keyword == "array" {
            parser.expect("[")?;
            indices = parser.list("]", |parser| parser.expect("proc").map(|()| Domain::sort(Sort::PROCESS)))?;
            if !(1..=limits::PARAMETERS).contains(&indices.len()) {
                return Err(parser.source.error(span, format!("an array has 1 to {} indices", limits::PARAMETERS)));
            }
        }
        parser.expect(":")?;
        let written = parser.name("a type")?;
        let Some(&of) = self.type_names.get(written) else {
            let cause = format!("unknown type `{written}`{}", nearest(written, self.type_names.keys().copied()));
            return Err(parser.source.error_at(written, cause));
        };
        self.first_real = self.first_real.or((of == Type::REAL).then_some(written));
        if self.system.terms.variables.len() >= limits::VARIABLES {
            return Err(parser.source.error(span, format!("past the limit of {} variables", limits::VARIABLES)));
        }
        let domain = self.outside_value(name).map_or_else(|| self.types[of.0].1.clone(), Domain::around);
        let variable = self.system.terms.add_variable(name, &indices, domain, Kind::State, span);
        self.globals.insert(name, Global::Variable { variable, of, is_const: keyword == "const" });
        Ok(())
    }

    fn predicate_declaration(&mut self, parser: &mut Parser<'a>) -> Result<(), Error> {
        parser.take();
        let name = parser.name("the name of a predicate")?;
        parser.expect("(")?;
        let parameters = parser.list(")", |parser| parser.name("a parameter"))?;
        let mut seen = FxHashSet::default();
        if let Some(twice) = parameters.iter().find(|parameter| !seen.insert(**parameter)) {
            return Err(parser.source.error_at(twice, format!("`{twice}` is declared twice")));
        }
        let body = parser.position;
        parser.expect("{")?;
        while !matches!(parser.peek(), "{" | "}" | "") {
            parser.take();
        }
        parser.expect("}")?;
        match self.predicates.insert(name, Predicate { parameters, body }) {
            Some(_) => Err(parser.source.error_at(name, format!("the predicate `{name}` is declared twice"))),
            None => Ok(()),
        }
    }

    /// Declares a variable for a process. It must differ from the names `among` which it stands.
    fn bind(&mut self, parser: &mut Parser<'a>, among: &[Binder]) -> Result<Binder, Error> {
        let (terms, name) = (&mut self.system.terms, parser.peek());
        if !name.starts_with(|first: char| first.is_ascii_lowercase()) {
            return Err(parser.expected("the name of a process, which starts with a small letter"));
        }
        if among.iter().any(|&other| terms.binder_name(other) == name) {
            return Err(parser.error(format!("`{name}` is declared twice")));
        }
        if among.len() >= limits::PARAMETERS {
            return Err(parser.error(format!("past the limit of {} parameters", limits::PARAMETERS)));
        }
        let binder = terms.binder(name, Domain::sort(Sort::PROCESS));
        self.locals.push((parser.take(), Typed { term: terms.bound(binder), of: Type::PROC }));
        Ok(binder)
    }

    fn parameter_list(&mut self, parser: &mut Parser<'a>) -> Result<Vec<Binder>, Error> {
        let mut parameters = Vec::new();
        if parser.eat("(") {
            while !parser.eat(")") {
                parameters.push(self.bind(parser, &parameters)?);
            }
        }
        Ok(parameters)
    }

    fn within_limit(&self, source: &Source, span: Span, term: Term) -> Result<Term, Error> {
        if self.system.terms.depth(term) as usize > limits::NESTING {
            return Err(source.error(span, format!("the nesting is past the limit of {} levels", limits::NESTING)));
        }
        Ok(term)
    }

    fn braced(&mut self, parser: &mut Parser<'a>) -> Result<Term, Error> {
        let start = parser.span();
        parser.expect("{")?;
        let formula = self.formula(parser)?;
        parser.expect("}")?;
        self.within_limit(parser.source, start, formula)
    }

    /// An `unsafe` or an `invariant`. Both describe states that must not occur, for distinct processes.
    fn never(&mut self, parser: &mut Parser<'a>, number: usize, line: usize) -> Result<Check, Error> {
        let (start, keyword) = (parser.span(), parser.take());
        let parameters = self.parameter_list(parser)?;
        self.parameters = Some(parameters.clone());
        let body = self.braced(parser)?;
        let terms = &mut self.system.terms;
        let (distinct, body) = (terms.distinct(&parameters), polarity::with_witnesses_apart(terms, body, &parameters));
        let bad = terms.and([distinct, body]);
        let good = terms.not(bad);
        let name = format!("{keyword} {number} (line {line})");
        Ok(Check { name, holds: terms.forall(&parameters, good), span: parser.since(start) })
    }

    fn init(&mut self, parser: &mut Parser<'a>) -> Result<Vec<Outsider>, Error> {
        parser.take();
        let processes = self.parameter_list(parser)?;
        self.parameters = None;
        let body = self.braced(parser)?;
        let terms = &mut self.system.terms;
        let mut parts = Vec::from_iter(self.scale.as_ref().map(|scale| scale.is_positive(terms)));
        for part in terms.conjuncts(body) {
            parts.push(terms.forall(&processes, part));
        }
        self.system.initial = terms.and(parts);
        let mut outsiders = Vec::new();
        for variable in polarity::pointers_kept_apart(terms, self.system.initial) {
            let (name, is_array) =
                (terms.variable(variable).name.clone(), !terms.variable(variable).indices.is_empty());
            let read = (!is_array).then(|| terms.read(variable, 0, &[]));
            let is_always = read.is_some_and(|read| excludes(terms, self.system.initial, read));
            outsiders.push(Outsider { name, is_array, is_always });
        }
        Ok(outsiders)
    }
}

/// Whether the formula plainly fails if the pointer is a process: a universal part of it is false
/// for the process that the pointer names.
fn excludes(terms: &mut Terms, formula: Term, pointer: Term) -> bool {
    terms.conjuncts(formula).into_iter().any(|part| {
        let Node::Forall(binder, body) = *terms.node(part) else { return false };
        terms.substitute(body, &[(binder, pointer)]) == Term::FALSE || excludes(terms, body, pointer)
    })
}
