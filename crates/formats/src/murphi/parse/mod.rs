//! Tokens to a [`Program`]. Every name is declared before it is used, so one pass resolves and checks all.

mod declaration;
mod expression;
mod item;
mod multiset;
mod statement;

use std::rc::Rc;

use hyperreg_model::error::{Error, nearest};
use hyperreg_model::limits;
use hyperreg_model::rules::{Sort, SortInfo, Terms, Value};
use hyperreg_model::source::{Source, Span};
use rustc_hash::FxHashMap;

use super::sizes::Sizes;
use super::tree::{Counted, Header, Program, Root, Slot};
use super::types::{Leaf, TypeId, Types};
use crate::syntax::{Parser, TokenKind};

#[derive(Clone, Copy)]
enum Meaning {
    /// With its place among the named constants, unless it is a member of an enumeration.
    Constant(Value, TypeId, Option<usize>),
    Type(TypeId),
    Variable {
        root: Root,
        of: TypeId,
        is_writable: bool,
    },
    Routine(usize),
    /// The name of an element of a multiset.
    Element(Slot),
}

/// A range whose upper bound follows a constant that varies, and which is therefore a sort.
struct Varied {
    constant: usize,
    bounds: (i64, i64),
    of: TypeId,
}

/// What to make of the file's constants.
#[derive(Clone, Copy, Default)]
pub(super) struct Constants<'a> {
    pub varied: &'a [String],
    pub changed: &'a [Changed<'a>],
    /// Those that give a sort its size, and are numbers elsewhere.
    pub counted: &'a [String],
    /// With such constants, only a range with these bounds varies. Any other up to one of them is a counter.
    pub nodes: &'a [(i64, i64)],
}

/// A global constant, and the value that it has in place of the file's.
pub(super) struct Changed<'a> {
    pub name: &'a str,
    pub value: i64,
}

struct Reader<'a> {
    parser: Parser<'a>,
    /// By token: see [`super::lexer::tokens`].
    words: Vec<&'static str>,
    constants: Constants<'a>,
    program: Program,
    sizes: Sizes,
    varied: Vec<Varied>,
    global_leaves: usize,
    /// The meanings of each name, the innermost last, each with the depth of its scope.
    names: FxHashMap<&'a str, Vec<(usize, Meaning)>>,
    /// The names of the open scopes, in order.
    declared: Vec<&'a str>,
    scope: usize,
    slots: Slot,
    depth: usize,
    headers: Vec<Rc<Header>>,
    /// The type that `return` takes here.
    result: Option<TypeId>,
    /// The routine whose body this is.
    routine: Option<usize>,
    /// Each `~` whose value depends on how many bits a number has.
    complements: Vec<Span>,
}

/// The sort that indexes the most arrays comes first in both results.
pub(super) fn parse(source: &Source, constants: Constants) -> Result<(Program, Sizes), Error> {
    let (tokens, words) = super::lexer::tokens(source)?;
    let mut terms = Terms::default();
    terms.sorts.clear();
    let (globals, routines, rules, starts, invariants) = Default::default();
    let (counted, bounds, assumptions, covers, liveness, cover_statements) = Default::default();
    let mut reader = Reader {
        parser: Parser::over(source, tokens),
        words,
        constants,
        program: Program {
            terms,
            types: Types::new(),
            counted,
            bounds,
            globals,
            routines,
            rules,
            starts,
            invariants,
            assumptions,
            covers,
            liveness,
            cover_statements,
        },
        sizes: Sizes::default(),
        varied: Vec::new(),
        global_leaves: 0,
        names: FxHashMap::default(),
        declared: Vec::new(),
        scope: 0,
        slots: 0,
        depth: 0,
        headers: Vec::new(),
        result: None,
        routine: None,
        complements: Vec::new(),
    };
    reader.file()?;
    let (mut program, mut sizes) = (reader.program, reader.sizes);
    match most_indexing(&program) {
        Some(sort) => {
            program.types.exchange_sorts(Sort::PROCESS, Sort(sort as u32));
            program.terms.sorts.swap(0, sort);
            sizes.sorts.swap(0, sort);
        }
        None => program.terms.sorts.push(SortInfo { declared: Some(1), ..SortInfo::open("process") }),
    }
    for (sort, size) in sizes.sorts.iter().enumerate() {
        if let Some(constant) =
            size.follows.filter(|&constant| constants.counted.contains(&sizes.constants[constant].name))
            && let (Value::Number(value), Some(count)) =
                (sizes.constants[constant].value, program.terms.sorts[sort].declared)
        {
            program.counted.insert(constant, Counted::Size(Sort(sort as u32), value.saturating_sub(count as i64)));
        }
    }
    Ok((program, sizes))
}

fn most_indexing(program: &Program) -> Option<usize> {
    let mut counts = vec![0; program.terms.sorts.len()];
    for global in &program.globals {
        program.types.visit_leaves(global.of, &mut Leaf::default(), &mut |leaf, _| {
            let sorts = leaf.indices.iter().flat_map(|&index| &program.types[index].domain.sorts);
            sorts.for_each(|sort| counts[sort.0 as usize] += 1);
        });
    }
    (0..counts.len()).rev().max_by_key(|&sort| counts[sort])
}

/// The words that only one of CMurphi and Rumur reserves.
const UNRESERVED: [&str; 9] = [
    "assume",
    "choose",
    "cover",
    "liveness",
    "multiset",
    "multisetadd",
    "multisetcount",
    "multisetremove",
    "multisetremovepred",
];

/// Why a word of CMurphi or Rumur, which the file has not declared as a name, is refused.
fn unsupported(word: &str) -> Option<&'static str> {
    Some(match word.to_ascii_lowercase().as_str() {
        "real" | "log" | "log10" | "exp" | "sin" | "cos" | "tan" | "fabs" | "floor" | "ceil" | "sqrt" | "fmod"
        | "pow" | "asin" | "acos" | "atan" | "sinh" | "cosh" | "tanh" => "reals are not supported",
        "pctl" => "probabilities are not supported",
        "externfun" | "externproc" => "external functions and procedures are not supported",
        _ => return None,
    })
}

impl<'a> Reader<'a> {
    fn word(&self) -> &'static str {
        self.words[self.parser.position]
    }

    /// The next word, or else the one of [`UNRESERVED`] that is next and that the file has not declared as a name.
    fn any_word(&self) -> &'static str {
        let is_next = |word: &&str| self.parser.peek().eq_ignore_ascii_case(word) && self.meaning().is_none();
        UNRESERVED.into_iter().find(is_next).unwrap_or(self.word())
    }

    fn eat(&mut self, word: &str) -> bool {
        let found = self.word() == word;
        self.parser.position += usize::from(found);
        found
    }

    fn expected(&self, what: &str) -> Error {
        unsupported(self.parser.peek()).map_or_else(|| self.parser.expected(what), |it| self.parser.error(it))
    }

    fn expect(&mut self, word: &str) -> Result<(), Error> {
        if self.eat(word) { Ok(()) } else { Err(self.expected(&format!("`{word}`"))) }
    }

    /// `end`, or its long form such as `endif`.
    fn end(&mut self, long: &str) -> Result<(), Error> {
        if self.eat(long) { Ok(()) } else { self.expect("end") }
    }

    /// CMurphi takes a colon for `do`.
    fn expect_do(&mut self) -> Result<(), Error> {
        if self.eat(":") { Ok(()) } else { self.expect("do") }
    }

    fn skip_semicolons(&mut self) -> bool {
        let before = self.parser.position;
        while self.eat(";") {}
        self.parser.position > before
    }

    /// The text of a string on one line, if one is next.
    fn string(&mut self) -> Option<String> {
        let mut characters = self.parser.at(TokenKind::Quoted).then(|| self.parser.take())?.chars();
        characters.next();
        characters.next_back();
        Some(characters.as_str().replace("\\\"", "\"").split_whitespace().collect::<Vec<_>>().join(" "))
    }

    fn error(&self, span: Span, cause: impl ToString) -> Error {
        self.parser.source.error(span, cause)
    }

    /// Goes one level deeper. Whoever calls it restores the depth.
    fn descend(&mut self) -> Result<(), Error> {
        self.depth += 1;
        if self.depth > limits::NESTING { Err(self.parser.too_deep()) } else { Ok(()) }
    }

    fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T, Error>) -> Result<T, Error> {
        let depth = self.depth;
        self.descend()?;
        let result = read(self);
        self.depth = depth;
        result
    }

    fn scoped<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T, Error>) -> Result<T, Error> {
        let (declared, slots) = (self.declared.len(), self.slots);
        self.scope += 1;
        let result = self.nested(read);
        for name in self.declared.drain(declared..) {
            self.names.get_mut(name).and_then(Vec::pop);
        }
        (self.scope, self.slots) = (self.scope - 1, slots);
        result
    }

    fn declare(&mut self, name: &'a str, meaning: Meaning) -> Result<(), Error> {
        let meanings = self.names.entry(name).or_default();
        if meanings.last().is_some_and(|&(scope, _)| scope == self.scope) {
            return Err(self.parser.source.error_at(name, format!("`{name}` is declared twice")));
        }
        meanings.push((self.scope, meaning));
        self.declared.push(name);
        Ok(())
    }

    fn declare_local(&mut self, name: &'a str, of: TypeId, is_writable: bool) -> Result<Slot, Error> {
        self.declare(name, Meaning::Variable { root: Root::Local(self.slots), of, is_writable })?;
        self.slots += 1;
        Ok(self.slots - 1)
    }

    /// What the next token means, if it is a declared name.
    fn meaning(&self) -> Option<Meaning> {
        self.names.get(self.parser.peek())?.last().map(|&(_, meaning)| meaning)
    }

    /// The error for a next token that is not `what`.
    fn unknown(&self, what: &str) -> Error {
        let name = self.parser.peek();
        if !self.parser.at(TokenKind::Name) || self.meaning().is_some() || unsupported(name).is_some() {
            return self.expected(what);
        }
        self.parser.error(format!("unknown name `{name}`{}", nearest(name, self.declared.iter().copied())))
    }
}
