//! The terms of a rule system as expressions of TLA+.
//!
//! The elements of a sort are integers from 1. TLC refuses to compare an integer with a string, so a
//! symbol that shares a type with other values, such as `none`, is a model value. The others are strings.

use std::collections::BTreeMap;

use hyperreg_budget::Budget;
use hyperreg_model::error::{Error, Outcome};
use hyperreg_model::logic::{Formula, Quantifier};
use hyperreg_model::rules::{Arithmetic, Binder, Domain, Kind, Node, Side, Sort, Term, Terms, Value, Var};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{TEMPORAL, TLA, equivalence, set, string};
use crate::rules::{Numbering, domains};
use crate::syntax::{Identifiers, Syntax, Writer};

/// Each is written only if it is used. It may use earlier ones.
const OPERATORS: [&str; 16] = [
    "At(_f, _k, _else) == IF _k \\in DOMAIN _f THEN _f[_k] ELSE _else",
    "Less(_a, _b) == _a \\in Int /\\ _b \\in Int /\\ _a < _b",
    "Beside(_p, _by, _s) == IF _p \\in _s /\\ _p + _by \\in _s THEN _p + _by ELSE missing",
    "Around(_p, _by, _low, _n) == IF _p \\in Int THEN _low + ((_p + _by - _low) % _n) ELSE missing",
    "Size(_a) == IF _a < 0 THEN -_a ELSE _a",
    "Defined(_a, _b, _result) == IF _a \\in Int /\\ _b \\in Int THEN _result ELSE missing",
    "Plus(_a, _b) == Defined(_a, _b, _a + _b)",
    "Minus(_a, _b) == Defined(_a, _b, _a - _b)",
    "Times(_a, _b) == Defined(_a, _b, _a * _b)",
    "Truncated(_a, _b) == (IF (_a < 0) = (_b < 0) THEN 1 ELSE -1) * (Size(_a) \\div Size(_b))",
    "Quotient(_a, _b) == Defined(_a, _b, IF _b = 0 THEN missing ELSE Truncated(_a, _b))",
    "Remainder(_a, _b) == Defined(_a, _b, IF _b = 0 THEN missing ELSE _a - _b * Truncated(_a, _b))",
    "Total(_f) == LET _t[_s \\in SUBSET DOMAIN _f] == IF _s = {} THEN 0 ELSE \
     LET _k == CHOOSE _m \\in _s : TRUE IN (IF _f[_k] \\in Int THEN _f[_k] ELSE 0) + _t[_s \\ {_k}] IN _t[DOMAIN _f]",
    "Outermost(_s, _by) == LET _n == {_a \\in _s : _a \\in Int} IN \
     IF _n = {} THEN missing ELSE CHOOSE _a \\in _n : \\A _b \\in _n : _by * _b <= _by * _a",
    "Least(_s) == Outermost(_s, -1)",
    "Greatest(_s) == Outermost(_s, 1)",
];

pub struct Printer<'a> {
    pub terms: &'a Terms,
    pub numbering: Numbering,
    pub(super) identifiers: Identifiers,
    /// By [`Var`].
    pub variables: Vec<String>,
    pub model_values: BTreeMap<Value, String>,
    /// The terms that get a definition, and for those that have one, its name and the choices that it takes.
    pub repeated: FxHashSet<Term>,
    defined: FxHashMap<Term, (String, Vec<Var>)>,
    definitions: String,
    /// The names of the enclosing binders, the innermost last.
    scope: Vec<(Binder, String)>,
    budget: &'a Budget,
}

/// TLC takes a model value whose second character is `_` for a typed one, which it refuses to compare with
/// other values. Such a name gets this in front.
pub const UNTYPED: &str = "m";

fn model_value(identifiers: &mut Identifiers, wanted: &str) -> String {
    let name = identifiers.fresh(wanted);
    if name.get(1..2) == Some("_") { identifiers.fresh(&format!("{UNTYPED}{name}")) } else { name }
}

impl<'a> Printer<'a> {
    pub fn new(terms: &'a Terms, budget: &'a Budget) -> Result<Printer<'a>, Error> {
        let mut identifiers = Identifiers::new("vars missing");
        let variables = terms
            .variables
            .iter()
            .map(|it| identifiers.fresh(&it.name.trim_start_matches('#').replace(".#", ".")))
            .collect();
        let mut model_values = BTreeMap::from([(Value::MISSING, "missing".to_owned())]);
        for domain in domains(terms) {
            let is_mixed = domain.booleans || domain.numbers.is_some() || !domain.sorts.is_empty();
            for &symbol in domain.symbols.iter().filter(|&&symbol| is_mixed || Value::Symbol(symbol) == Value::NONE) {
                model_values
                    .entry(Value::Symbol(symbol))
                    .or_insert_with(|| model_value(&mut identifiers, terms.symbol_name(symbol)));
            }
        }
        let (numbering, (repeated, defined, definitions, scope)) = (Numbering::new(terms)?, Default::default());
        Ok(Printer {
            terms,
            numbering,
            identifiers,
            variables,
            model_values,
            repeated,
            defined,
            definitions,
            scope,
            budget,
        })
    }

    /// The constant that is the size of a sort, and the set of its elements.
    pub fn sort(&self, sort: Sort) -> (String, String) {
        if sort == Sort::PROCESS {
            return ("N".to_owned(), "Proc".to_owned());
        }
        let plain = |sort: usize| self.terms.sorts[sort].name.replace(|c: char| !c.is_ascii_alphanumeric(), "");
        let (own, mut name) = (sort.0 as usize, plain(sort.0 as usize));
        if (1..own).any(|earlier| plain(earlier) == name) {
            name += &format!("_{own}");
        }
        (format!("N_{name}"), format!("All_{name}"))
    }

    pub fn value(&self, value: Value) -> String {
        match value {
            _ if let Some(name) = self.model_values.get(&value) => name.clone(),
            Value::Bool(truth) => TLA.constant(truth),
            Value::Number(number) if number < 0 => format!("({number})"),
            Value::Number(number) => number.to_string(),
            Value::Symbol(symbol) => string(self.terms.symbol_name(symbol)),
            Value::Element(sort, at) => (self.numbering.first(sort) + i64::from(at) + 1).to_string(),
        }
    }

    /// A set to range over. Where it has no bound, the configuration gives TLC a finite one in its place.
    pub fn domain(&self, domain: &Domain) -> String {
        self.set_of(domain, ["AllNat", "AllInt"])
    }

    /// The set, with these names for the natural numbers and the integers.
    pub(super) fn set_of(&self, domain: &Domain, [nat, int]: [&str; 2]) -> String {
        let mut parts = Vec::from_iter(domain.booleans.then(|| "BOOLEAN".to_owned()));
        let number = |number| self.value(Value::Number(number));
        parts.extend(domain.bounds().map(|bounds| match bounds {
            (Some(least), Some(greatest)) => format!("({}..{})", number(least), number(greatest)),
            (Some(0), None) => nat.to_owned(),
            (Some(least), None) => format!("{{_n \\in {int} : _n >= {}}}", number(least)),
            (None, Some(greatest)) => format!("{{_n \\in {int} : _n <= {}}}", number(greatest)),
            (None, None) => int.to_owned(),
        }));
        parts.extend(domain.sorts.iter().map(|&sort| self.sort(sort).1));
        if !domain.symbols.is_empty() || parts.is_empty() {
            parts.push(set(&domain.symbols, |&symbol| self.value(Value::Symbol(symbol))));
        }
        if parts.len() == 1 { parts.concat() } else { format!("({})", parts.join(" \\cup ")) }
    }

    /// The set of all values of a variable.
    pub(crate) fn variable_type(&self, variable: Var) -> String {
        let variable = self.terms.variable(variable);
        let function = |range, &index| format!("[{} -> {range}]", self.domain(self.terms.binder_domain(index)));
        variable.indices.iter().rev().fold(self.domain(&variable.domain), function)
    }

    /// Runs `work` with the binders in scope. It gets `name \in set` for each. TLA+ lets no name hide another.
    pub(crate) fn binding<T>(&mut self, binders: &[Binder], work: impl FnOnce(&mut Self, Vec<String>) -> T) -> T {
        let (before, mut bounds) = (self.scope.len(), Vec::new());
        for &binder in binders {
            let name = self
                .identifiers
                .unused(self.terms.binder_name(binder), |name| self.scope.iter().all(|it| it.1 != name));
            let subsets = if self.terms.is_set(binder) { "SUBSET " } else { "" };
            bounds.push(format!("{name} \\in {subsets}{}", self.domain(self.terms.binder_domain(binder))));
            self.scope.push((binder, name));
        }
        let result = work(self, bounds);
        self.scope.truncate(before);
        result
    }

    pub fn name(&self, binder: Binder) -> String {
        self.scope.iter().rfind(|(bound, _)| *bound == binder).map(|(_, name)| name.clone()).unwrap_or_default()
    }

    /// `name(arguments)`, or the name alone.
    pub(crate) fn applied(&self, name: &str, binders: &[Binder], choices: &[Var]) -> String {
        let choices = choices.iter().map(|choice| self.variables[choice.0 as usize].clone());
        let arguments: Vec<String> = binders.iter().map(|&binder| self.name(binder)).chain(choices).collect();
        if arguments.is_empty() { name.to_owned() } else { format!("{name}({})", arguments.join(", ")) }
    }

    /// The function of the indices whose value is the term.
    pub fn function(&mut self, indices: &[Binder], value: Term) -> Outcome<String> {
        self.binding(indices, |this, bounds| {
            Ok(bounds.iter().rev().fold(this.term(value)?, |body, bound| format!("[{bound} |-> {body}]")))
        })
    }

    pub(crate) fn term(&mut self, term: Term) -> Outcome<String> {
        if !self.repeated.contains(&term) {
            return self.spelt(term);
        }
        let (terms, free) = (self.terms, self.terms.free(term));
        if !self.defined.contains_key(&term) {
            let mut choices = terms.reads([term]);
            choices.retain(|&variable| terms.variable(variable).kind == Kind::Choice);
            let outer = std::mem::take(&mut self.scope);
            let name = self.binding(free, |this, _| {
                let (body, name) = (this.spelt(term)?, format!("Part{}", this.defined.len() + 1));
                this.definitions += &format!("{} == {body}\n", this.applied(&name, free, &choices));
                Outcome::Ok(name)
            })?;
            self.scope = outer;
            self.defined.insert(term, (name, choices));
        }
        let (name, choices) = &self.defined[&term];
        Ok(self.applied(name, free, choices))
    }

    fn read(&self, variable: Var, arguments: &[Term], texts: &[String]) -> String {
        let (terms, name) = (self.terms, self.variables[variable.0 as usize].clone());
        let declared = terms.variable(variable);
        // Under TLC, an array over all numbers ends at the bound.
        let is_inside = |(&it, &index)| {
            terms.domain(it).is_within(terms.binder_domain(index)) && !terms.binder_domain(index).is_unbounded()
        };
        if arguments.iter().zip(&declared.indices).all(is_inside) {
            return texts.iter().fold(name, |place, text| format!("{place}[{text}]"));
        }
        let outside = if declared.domain.is_boolean() { "FALSE" } else { "missing" };
        let at = |place, (number, text)| {
            format!("At({place}, {text}, {})", if number == texts.len() { outside } else { "<< >>" })
        };
        (1..).zip(texts).fold(name, at)
    }

    fn neighbour(&self, side: Side, wraps: bool, of: Term, text: &str) -> Result<String, Error> {
        let (by, sorts) = (if side == Side::Left { -1 } else { 1 }, &self.terms.domain(of).sorts);
        match sorts[..] {
            [] => Ok("missing".to_owned()),
            [sort] if wraps => {
                Ok(format!("Around({text}, {by}, {}, {})", self.numbering.first(sort) + 1, self.sort(sort).0))
            }
            [sort] => Ok(format!("Beside({text}, {by}, {})", self.sort(sort).1)),
            _ => Err(Error::usage("TLA+ cannot hold the neighbour of a value that may be of several sorts")),
        }
    }

    fn spelt(&mut self, term: Term) -> Outcome<String> {
        let (terms, node) = (self.terms, self.terms.node(term));
        if let Some(binder) = node.binds() {
            return self.binding(&[binder], |this, bound| {
                let body = this.term(node.operands()[0])?;
                let inner = format!("{} : {body}", bound[0]);
                Ok(match node {
                    Node::Forall(..) => format!("(\\A {inner})"),
                    Node::Exists(..) => format!("(\\E {inner})"),
                    Node::Sum(..) => format!("Total([{} |-> {body}])", bound[0]),
                    Node::Extreme(Side::Left, ..) => format!("Least({{{body} : {}}})", bound[0]),
                    Node::Extreme(Side::Right, ..) => format!("Greatest({{{body} : {}}})", bound[0]),
                    _ => format!("Cardinality({{{inner}}})"),
                })
            });
        }
        let texts = node.operands().into_iter().map(|operand| self.term(operand)).collect::<Outcome<Vec<_>>>()?;
        self.budget.spend(4 + texts.iter().map(|text| text.len() as u64).sum::<u64>())?;
        let is_total = |term: Term| terms.domain(term).symbols.is_empty();
        Ok(match *node {
            Node::Constant(value) => self.value(value),
            Node::Bound(binder) => self.name(binder),
            Node::Read { variable, ref arguments, .. } => self.read(variable, arguments, &texts),
            Node::Not(_) => TLA.negate(&texts[0]),
            Node::And(_) | Node::Or(_) => TLA.join(matches!(node, Node::And(_)), texts),
            Node::If(..) => format!("(IF {} THEN {} ELSE {})", texts[0], texts[1], texts[2]),
            // A negation binds more loosely than a comparison.
            Node::Equal(..) if texts.iter().any(|text| text.starts_with('~')) => {
                format!("(({}) = ({}))", texts[0], texts[1])
            }
            Node::Equal(..) => format!("({} = {})", texts[0], texts[1]),
            Node::Less(left, right) if is_total(left) && is_total(right) => format!("({} < {})", texts[0], texts[1]),
            Node::Less(..) => format!("Less({}, {})", texts[0], texts[1]),
            Node::Arithmetic(op, ..) => {
                let (sign, name) = match op {
                    Arithmetic::Add => (Some('+'), "Plus"),
                    Arithmetic::Subtract => (Some('-'), "Minus"),
                    Arithmetic::Multiply => (Some('*'), "Times"),
                    Arithmetic::Divide => (None, "Quotient"),
                    Arithmetic::Remainder => (None, "Remainder"),
                };
                match sign.filter(|_| is_total(term)) {
                    Some(sign) => format!("({} {sign} {})", texts[0], texts[1]),
                    None => format!("{name}({}, {})", texts[0], texts[1]),
                }
            }
            Node::In(_, ref domain) => format!("(({}) \\in {})", texts[0], self.set_of(domain, ["Nat", "Int"])),
            Node::End(Side::Left, sort) => self.value(Value::Element(sort, 0)),
            Node::End(Side::Right, sort) => match self.numbering.first(sort) {
                0 => self.sort(sort).0,
                first => format!("({first} + {})", self.sort(sort).0),
            },
            Node::Neighbour { side, wraps, of } => self.neighbour(side, wraps, of, &texts[0])?,
            Node::Member(_, set) => format!("({} \\in {})", texts[0], self.name(set)),
            Node::Forall(..) | Node::Exists(..) | Node::Count(..) | Node::Sum(..) | Node::Extreme(..) => String::new(),
        })
    }

    /// The text, after all the operators and named terms that it needs.
    pub(crate) fn with_definitions(&self, text: &str) -> String {
        let prepend = |text: String, operator: &&str| match operator.split_inclusive('(').next() {
            Some(call) if text.contains(call) => format!("{operator}\n{text}"),
            _ => text,
        };
        OPERATORS.iter().rev().fold(format!("{}\n{text}", self.definitions), prepend)
    }
}

impl Writer<Term> for Printer<'_> {
    const SYNTAX: Syntax = TLA;
    const TEMPORAL: [&'static str; 4] = TEMPORAL;

    fn budget(&self) -> &Budget {
        self.budget
    }

    fn special(&mut self, formula: &Formula<Term>) -> Outcome<Option<String>> {
        match formula {
            Formula::Atom(term) => self.term(*term).map(Some),
            Formula::Quantified(quantifier, index, body) => self.binding(&[(*index).into()], |this, bound| {
                let symbol = if *quantifier == Quantifier::Forall { 'A' } else { 'E' };
                Ok(Some(format!("(\\{symbol} {} : {})", bound[0], this.text(body)?)))
            }),
            _ => equivalence(self, formula),
        }
    }
}
