//! The terms of a rule system as expressions of C, over the helpers that `types.c` declares.

use hyperreg_budget::Budget;
use hyperreg_model::error::{Error, Outcome};
use hyperreg_model::rules::{Arithmetic, Binder, Domain, Node, Side, Term, Terms, Value, Var};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::rules::Numbering;

/// The harness keeps its symbols beyond the numbers of this size.
const HUGE: u64 = 1 << 61;
/// Compilers need not take more than 63 levels of parentheses, so deeper terms are split into functions.
const LEVELS: u32 = 24;

/// What a function computes from a term.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Measure {
    Value,
    /// How many of its conjuncts fail, which guides the search for a state that satisfies it.
    Distance,
}

/// The expression that stands for each binder.
type Scope = [(Binder, String)];

pub(super) struct Printer<'a> {
    terms: &'a Terms,
    pub numbering: Numbering,
    /// The variables of the harness, by their place in its table.
    pub variables: Vec<Var>,
    /// The types by their place in the harness's table. The Booleans come first.
    pub types: Vec<&'a Domain>,
    repeated: FxHashSet<Term>,
    names: FxHashMap<(Term, Measure), String>,
    entries: FxHashMap<String, String>,
    /// Each calls earlier ones alone.
    pub functions: String,
    budget: &'a Budget,
}

pub(super) fn number(number: i64) -> Result<String, Error> {
    match number.unsigned_abs() < HUGE {
        true => Ok(format!("{number}LL")),
        false => Err(Error::usage(format!("the number {number} is past the limit of 2^61 for C"))),
    }
}

/// `a[0], a[1]` for binders that stand for the entries of the array `a`.
pub(super) fn entries(array: &str, binders: &[Binder]) -> Vec<(Binder, String)> {
    binders.iter().enumerate().map(|(at, &binder)| (binder, format!("{array}[{at}]"))).collect()
}

fn bound(scope: &Scope, binder: Binder) -> String {
    scope.iter().rfind(|(own, _)| *own == binder).map(|(_, text)| text.clone()).unwrap_or_default()
}

impl<'a> Printer<'a> {
    pub fn new(
        terms: &'a Terms,
        variables: Vec<Var>,
        repeated: FxHashSet<Term>,
        budget: &'a Budget,
    ) -> Result<Self, Error> {
        let (numbering, types, (names, entries, functions)) =
            (Numbering::new(terms)?, vec![terms.domain(Term::TRUE)], Default::default());
        Ok(Printer { terms, numbering, variables, types, repeated, names, entries, functions, budget })
    }

    pub fn type_of(&mut self, domain: &'a Domain) -> usize {
        self.types.iter().position(|&known| known == domain).unwrap_or_else(|| {
            self.types.push(domain);
            self.types.len() - 1
        })
    }

    pub fn place(&self, variable: Var) -> usize {
        self.variables.iter().position(|&known| known == variable).unwrap_or_default()
    }

    /// The name of an `hr_term` that computes the term.
    pub fn entry(&mut self, term: Term, scope: &Scope) -> Outcome<String> {
        let (body, name) = (self.term(term, scope)?, format!("term{}", self.entries.len()));
        let define = |body: &String| {
            self.functions += &format!(
                "static hr_value {name}(const hr_value *a, const hr_value *x) {{ (void)a, (void)x; return {body}; }}\n"
            );
            name
        };
        Ok(self.entries.entry(body).or_insert_with_key(define).clone())
    }

    /// A call of the function that measures the term. Its parameters are the free binders.
    fn call(&mut self, term: Term, measure: Measure, scope: &Scope) -> Outcome<String> {
        let free = self.terms.free(term);
        if !self.names.contains_key(&(term, measure)) {
            let own: Vec<(Binder, String)> = free.iter().map(|&binder| (binder, format!("b{}", binder.0))).collect();
            let (body, name) = (self.body(term, measure, &own)?, format!("part{}", self.names.len()));
            let parameters: Vec<String> = own.iter().map(|(_, name)| format!("hr_value {name}")).collect();
            let parameters = if own.is_empty() { "void".to_owned() } else { parameters.join(", ") };
            self.functions += &format!("static hr_value {name}({parameters}) {{\n    {body}\n}}\n");
            self.names.insert((term, measure), name);
        }
        let arguments: Vec<String> = free.iter().map(|&binder| bound(scope, binder)).collect();
        Ok(format!("{}({})", self.names[&(term, measure)], arguments.join(", ")))
    }

    fn body(&mut self, term: Term, measure: Measure, scope: &Scope) -> Outcome<String> {
        let (terms, node) = (self.terms, self.terms.node(term));
        let least = "if (next < result) result = next;";
        let Some(binder) = node.binds() else {
            if measure == Measure::Value {
                return Ok(format!("return {};", self.spelt(term, scope)?));
            }
            let parts =
                node.operands().into_iter().map(|part| self.distance(part, scope)).collect::<Outcome<Vec<_>>>()?;
            let fold = if matches!(node, Node::And(_)) { "result += next;" } else { least };
            let rest: String = parts[1..].iter().map(|part| format!("next = {part};\n    {fold}\n    ")).collect();
            return Ok(format!("hr_value next, result = {};\n    {rest}return result;", parts[0]));
        };
        if matches!(node, Node::Sum(..) | Node::Extreme(..)) {
            return Err(Error::usage("C cannot hold a `sum`, `min` or `max` of a term with this many values").into());
        }
        let (inner, kind) = (node.operands()[0], self.type_of(terms.binder_domain(binder)));
        let (count, value) = match terms.is_set(binder) {
            true => ("1LL << (hr_size(0) < 62 ? hr_size(0) : 62)".to_owned(), "at".to_owned()),
            false => (format!("hr_count({kind})"), format!("hr_nth({kind}, at)")),
        };
        let scope = [scope, &[(binder, value)]].concat();
        let next = if measure == Measure::Value { self.term(inner, &scope)? } else { self.distance(inner, &scope)? };
        let (first, fold) = match (node, measure) {
            (Node::Forall(..), Measure::Value) => ("1", "if (!next) return 0;"),
            (Node::Exists(..), Measure::Value) => ("0", "if (next) return 1;"),
            (Node::Exists(..), Measure::Distance) => ("INT32_MAX", least),
            _ => ("0", "result += next;"),
        };
        Ok(format!(
            "hr_value result = {first};\n    for (hr_value at = 0; at < {count}; at++) {{\n        \
             hr_value next = {next};\n        {fold}\n    }}\n    return result;"
        ))
    }

    /// A number that is 0 exactly where the condition holds, and smaller where more of it does.
    pub(crate) fn distance(&mut self, term: Term, scope: &Scope) -> Outcome<String> {
        match self.terms.node(term) {
            Node::And(_) | Node::Or(_) | Node::Forall(..) | Node::Exists(..) => {
                self.call(term, Measure::Distance, scope)
            }
            _ => Ok(format!("!{}", self.term(term, scope)?)),
        }
    }

    fn term(&mut self, term: Term, scope: &Scope) -> Outcome<String> {
        let is_deep = self.terms.depth(term).is_multiple_of(LEVELS);
        match is_deep || self.repeated.contains(&term) || self.terms.node(term).binds().is_some() {
            true => self.call(term, Measure::Value, scope),
            false => self.spelt(term, scope),
        }
    }

    fn spelt(&mut self, term: Term, scope: &Scope) -> Outcome<String> {
        let (terms, node) = (self.terms, self.terms.node(term));
        let texts =
            node.operands().into_iter().map(|operand| self.term(operand, scope)).collect::<Outcome<Vec<_>>>()?;
        self.budget.spend(4 + texts.iter().map(|text| text.len() as u64).sum::<u64>())?;
        Ok(match *node {
            Node::Constant(Value::Bool(truth)) => u8::from(truth).to_string(),
            Node::Constant(Value::Number(value)) => number(value)?,
            Node::Constant(Value::Symbol(symbol)) => format!("HR_SYMBOL({})", symbol.0),
            Node::Constant(Value::Element(sort, at)) => number(self.numbering.first(sort) + i64::from(at))?,
            Node::Bound(binder) => bound(scope, binder),
            Node::Read { variable, .. } if texts.is_empty() => format!("hr_get({}, NULL)", self.place(variable)),
            Node::Read { variable, .. } => format!("hr_get({}, HR_TUPLE({}))", self.place(variable), texts.join(", ")),
            Node::Not(_) => format!("(!{})", texts[0]),
            Node::And(_) => format!("({})", texts.join(" && ")),
            Node::Or(_) => format!("({})", texts.join(" || ")),
            Node::If(..) => format!("({} ? {} : {})", texts[0], texts[1], texts[2]),
            // As a call, so that no compiler warns of a comparison whose outcome it can tell.
            Node::Equal(..) => format!("hr_equal({}, {})", texts[0], texts[1]),
            Node::Less(..) => format!("hr_less({}, {})", texts[0], texts[1]),
            Node::Arithmetic(op, ..) => {
                let sign = match op {
                    Arithmetic::Add => '+',
                    Arithmetic::Subtract => '-',
                    Arithmetic::Multiply => '*',
                    Arithmetic::Divide => '/',
                    Arithmetic::Remainder => '%',
                };
                format!("hr_arithmetic('{sign}', {}, {})", texts[0], texts[1])
            }
            Node::In(_, ref domain) => format!("(hr_place({}, {}) >= 0)", self.type_of(domain), texts[0]),
            Node::End(Side::Left, sort) => number(self.numbering.first(sort))?,
            Node::End(Side::Right, sort) => format!("({} + hr_size({}))", self.numbering.first(sort) - 1, sort.0),
            Node::Neighbour { side, wraps, of } => match terms.domain(of).sorts[..] {
                [] => "HR_MISSING".to_owned(),
                [sort] => format!(
                    "hr_neighbour({}, {}, {}, {wraps})",
                    sort.0,
                    texts[0],
                    if side == Side::Left { -1 } else { 1 }
                ),
                _ => {
                    return Err(
                        Error::usage("C cannot hold the neighbour of a value that may be of several sorts").into()
                    );
                }
            },
            Node::Member(_, set) => format!("hr_member({}, {})", texts[0], bound(scope, set)),
            Node::Forall(..) | Node::Exists(..) | Node::Count(..) | Node::Sum(..) | Node::Extreme(..) => {
                self.call(term, Measure::Value, scope)?
            }
        })
    }
}
