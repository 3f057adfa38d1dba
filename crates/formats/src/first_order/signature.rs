//! The sorts and symbols of a file, and the system that grows over them.

use hyperreg_model::error::{Error, nearest};
use hyperreg_model::limits;
use hyperreg_model::rules::{Binder, Domain, Kind, Notation, RuleSystem, Sort, SortInfo, Term, Terms, Value, Var};
use hyperreg_model::source::{Source, Span};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Name, Syntax};

/// Names that say that a sort is that of the nodes, the most telling first.
const NODES: [&str; 8] = ["node", "process", "proc", "host", "thread", "acceptor", "replica", "core"];

/// A name for a term.
#[derive(Clone)]
pub(crate) struct Macro {
    pub parameters: Vec<Binder>,
    pub body: Term,
    pub result: Domain,
    /// Whether the body relates two states, as traces 0 and 1. Otherwise it is about whichever state uses it.
    pub is_two_state: bool,
}

#[derive(Clone)]
pub(crate) enum Meaning {
    Variable(Var),
    Macro(Macro),
    /// A name that no formula may use, and what to say of it.
    Unusable(&'static str),
}

pub(crate) struct Signature<'a> {
    pub source: &'a Source,
    pub syntax: Syntax,
    pub system: RuleSystem,
    sorts: FxHashMap<String, Domain>,
    pub symbols: FxHashMap<String, Meaning>,
    /// The macros that the file declares as symbols of the state.
    pub derived: FxHashSet<String>,
}

impl<'a> Signature<'a> {
    /// With these open sorts. The sort of the nodes, or else the first, is that of the processes.
    pub fn new(source: &'a Source, syntax: Syntax, open: &[Name]) -> Result<Self, Error> {
        let sorts = [("bool".to_owned(), Domain::boolean())].into_iter().collect();
        let notation = match syntax {
            Syntax::Mypyvy => Notation::Mypyvy,
            Syntax::EarlyIvy => Notation::EarlyIvy,
            Syntax::Ivy => Notation::Ivy,
        };
        let system = RuleSystem { notation, ..RuleSystem::new(Terms::default()) };
        let (symbols, derived) = Default::default();
        let mut signature = Signature { source, syntax, system, sorts, symbols, derived };
        let nodes = NODES.iter().find_map(|&word| open.iter().position(|name| name.text == word)).unwrap_or(0);
        for (place, name) in open.iter().enumerate() {
            let (terms, info) =
                (&mut signature.system.terms, SortInfo { is_finite: false, ..SortInfo::open(&name.text) });
            if place >= limits::PARAMETERS {
                return Err(source.error(name.span, format!("past the limit of {} sorts", limits::PARAMETERS)));
            }
            let sort = if place == nodes {
                terms.sorts[0] = info;
                Sort::PROCESS
            } else {
                terms.add_sort(info)
            };
            signature.add_sort(name, Domain::sort(sort))?;
        }
        Ok(signature)
    }

    fn add_sort(&mut self, name: &Name, domain: Domain) -> Result<(), Error> {
        match self.sorts.insert(name.text.clone(), domain) {
            Some(_) => Err(self.source.error(name.span, format!("the sort `{}` is declared twice", name.text))),
            None => Ok(()),
        }
    }

    pub fn add_enumeration(&mut self, name: &Name, members: &[Name]) -> Result<(), Error> {
        let domain = Domain::enumeration(members.iter().map(|member| self.system.terms.symbol(&member.text)));
        for (member, &symbol) in members.iter().zip(&domain.symbols) {
            let (body, result) = (self.system.terms.constant(Value::Symbol(symbol)), domain.clone());
            self.declare(member, Meaning::Macro(Macro { parameters: Vec::new(), body, result, is_two_state: false }))?;
        }
        self.add_sort(name, domain)
    }

    pub fn sort(&self, name: &Name) -> Result<Domain, Error> {
        let built_in = || (self.syntax == Syntax::Mypyvy && name.text == "int").then(Domain::int);
        self.sorts.get(&name.text).cloned().or_else(built_in).ok_or_else(|| {
            let cause = match name.text.as_str() {
                sort @ ("int" | "nat") if self.syntax != Syntax::Mypyvy => {
                    format!("the unbounded sort `{sort}` is not supported")
                }
                sort => format!("unknown sort `{sort}`{}", nearest(sort, self.sorts.keys().map(String::as_str))),
            };
            self.source.error(name.span, cause)
        })
    }

    pub fn sort_name(&self, domain: &Domain) -> &str {
        self.sorts.iter().find(|(_, own)| *own == domain).map_or("int", |(name, _)| name)
    }

    pub fn declare(&mut self, name: &Name, meaning: Meaning) -> Result<(), Error> {
        match self.symbols.insert(name.text.clone(), meaning) {
            Some(_) => Err(self.source.error(name.span, format!("`{}` is declared twice", name.text))),
            None => Ok(()),
        }
    }

    pub fn add_variable(&mut self, name: &Name, indices: &[Domain], domain: Domain) -> Result<Var, Error> {
        if self.system.terms.variables.len() >= limits::VARIABLES {
            return Err(self.source.error(name.span, format!("past the limit of {} symbols", limits::VARIABLES)));
        }
        if indices.len() > limits::PARAMETERS {
            return Err(self.source.error(name.span, format!("past the limit of {} arguments", limits::PARAMETERS)));
        }
        let variable = self.system.terms.add_variable(&name.text, indices, domain, Kind::State, name.span);
        self.declare(name, Meaning::Variable(variable)).map(|()| variable)
    }

    pub fn unknown(&self, name: &Name) -> Error {
        let hint = nearest(&name.text, self.symbols.keys().map(String::as_str));
        self.source.error(name.span, format!("unknown name `{}`{hint}", name.text))
    }

    /// Refuses a term that is too deep, or one too many, once definitions and statements are expanded.
    pub fn within_limits(&self, span: Span, term: Term) -> Result<Term, Error> {
        let terms = &self.system.terms;
        if terms.depth(term) as usize > limits::NESTING {
            Err(self.source.error(span, format!("the nesting is past the limit of {} levels", limits::NESTING)))
        } else if terms.term_count() > limits::TERMS {
            Err(self
                .source
                .error(span, format!("once expanded, the file is past the limit of {} terms", limits::TERMS)))
        } else {
            Ok(term)
        }
    }

    /// Refuses an axiom that reads anything but constants.
    pub fn check_axiom(&self, span: Span, axiom: Term) -> Result<(), Error> {
        let RuleSystem { terms, constants, .. } = &self.system;
        let Some(changing) = terms.reads([axiom]).into_iter().find(|it| !constants.contains(it)) else { return Ok(()) };
        let name = &terms.variable(changing).name;
        Err(self.source.error(span, format!("an axiom reads only symbols that never change, but `{name}` can change")))
    }
}

/// The places of some definitions, each after those that it uses. Each comes with the names in its body.
pub(crate) fn in_order_of_use(source: &Source, definitions: &[(Name, Vec<String>)]) -> Result<Vec<usize>, Error> {
    let places: FxHashMap<&str, usize> = definitions.iter().enumerate().map(|(at, it)| (&*it.0.text, at)).collect();
    let (mut order, mut entered, mut done) = (Vec::new(), FxHashSet::default(), FxHashSet::default());
    let mut open: Vec<(usize, bool)> = (0..definitions.len()).rev().map(|place| (place, false)).collect();
    while let Some((place, is_ready)) = open.pop() {
        let (name, used) = &definitions[place];
        if is_ready {
            done.insert(place);
            order.push(place);
        } else if entered.insert(place) {
            open.push((place, true));
            open.extend(used.iter().filter_map(|used| Some((*places.get(used.as_str())?, false))));
        } else if !done.contains(&place) {
            return Err(source.error(name.span, format!("the definition of `{}` is recursive", name.text)));
        }
    }
    Ok(order)
}
