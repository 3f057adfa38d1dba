//! Conditions in the syntax of mypyvy or Ivy, so that those tools can check a lemma.

use hyperreg_model::rules::{Arithmetic, Binder, Domain, Kind, Node, Notation, RuleSystem, Term, Terms, Value};

/// A term is a graph, whose text could be exponentially long. One with more nodes is not written.
const MOST_NODES: u32 = 100_000;

/// How tightly a text holds together. The versions of the languages disagree about all that is looser than a
/// disjunction, so such a text always gets parentheses when it is an operand.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Level {
    Loose,
    Or,
    And,
    Literal,
    Sum,
    Product,
    Atom,
}

type Text = (String, Level);

/// A condition, and whether it is meant to hold.
type Literal = (Term, bool);

fn at_least(level: Level, (text, own): Text) -> String {
    if own < level { format!("({text})") } else { text }
}

/// A closed condition on one state, in the language of the system's file. `None` if that is neither mypyvy nor Ivy,
/// or cannot express the condition.
pub fn show(system: &RuleSystem, condition: Term) -> Option<String> {
    let (terms, is_ivy) = (&system.terms, system.notation != Notation::Mypyvy);
    if system.notation == Notation::Protocol || terms.size(condition) > MOST_NODES {
        return None;
    }
    Printer { terms, is_ivy, names: Vec::new() }.literal((condition, true)).map(|text| text.0)
}

/// The line that declares a condition as an invariant in a file of mypyvy or Ivy.
pub fn declaration(notation: Notation, label: &str, condition: &str) -> Option<String> {
    match notation {
        Notation::Protocol => None,
        Notation::Mypyvy | Notation::Ivy => Some(format!("invariant [{label}] {condition}")),
        Notation::EarlyIvy => Some(format!("conjecture [{label}] {condition}")),
    }
}

struct Printer<'a> {
    terms: &'a Terms,
    is_ivy: bool,
    /// The innermost is the last.
    names: Vec<(Binder, String)>,
}

impl<'a> Printer<'a> {
    /// Names the binder after its sort, and gives that name and the sort's.
    fn bind(&mut self, binder: Binder) -> Option<(String, &'a str)> {
        let (terms, domain) = (self.terms, self.terms.binder_domain(binder));
        let sort = match domain.as_sort() {
            Some(sort) => &terms.sorts[sort.0 as usize].name,
            None if domain.is_boolean() => "bool",
            None => (*domain == Domain::int()).then_some("int")?,
        };
        let initial = sort.rsplit('.').next()?.chars().find(char::is_ascii_alphabetic).unwrap_or('X');
        let is_free = |name: &String| {
            self.names.iter().all(|(_, other)| other != name) && terms.variables.iter().all(|it| it.name != *name)
        };
        let name = (1..).map(|number| format!("{}{number}", initial.to_ascii_uppercase())).find(is_free)?;
        self.names.push((binder, name.clone()));
        Some((name, sort))
    }

    fn value(&mut self, term: Term) -> Option<Text> {
        let terms = self.terms;
        let text = match *terms.node(term) {
            Node::Constant(Value::Bool(truth)) => truth.to_string(),
            Node::Constant(value @ Value::Symbol(symbol)) if value != Value::MISSING && value != Value::NONE => {
                terms.symbol_name(symbol).to_owned()
            }
            Node::Constant(Value::Number(number)) if number < 0 => {
                return Some((format!("0 - {}", number.unsigned_abs()), Level::Sum));
            }
            Node::Constant(Value::Number(number)) => number.to_string(),
            Node::Arithmetic(op, left, right) => {
                let (sign, level, tighter) = match op {
                    Arithmetic::Add => ('+', Level::Sum, Level::Product),
                    Arithmetic::Subtract => ('-', Level::Sum, Level::Product),
                    Arithmetic::Multiply => ('*', Level::Product, Level::Atom),
                    Arithmetic::Divide | Arithmetic::Remainder => return None,
                };
                let (left, right) = (at_least(level, self.value(left)?), at_least(tighter, self.value(right)?));
                return Some((format!("{left} {sign} {right}"), level));
            }
            Node::Bound(binder) => self.names.iter().rfind(|(known, _)| *known == binder)?.1.clone(),
            Node::Read { variable, trace: 0, ref arguments } if terms.variable(variable).kind == Kind::State => {
                let arguments = arguments.iter().map(|&argument| self.operand(argument)).collect::<Option<Vec<_>>>()?;
                let name = &terms.variable(variable).name;
                if arguments.is_empty() { name.clone() } else { format!("{name}({})", arguments.join(", ")) }
            }
            Node::If(test, then, otherwise) => {
                let (test, then, otherwise) = (self.operand(test)?, self.operand(then)?, self.operand(otherwise)?);
                let text = match self.is_ivy {
                    true => format!("{then} if {test} else {otherwise}"),
                    false => format!("if {test} then {then} else {otherwise}"),
                };
                return Some((text, Level::Loose));
            }
            Node::Not(_) | Node::And(_) | Node::Or(_) | Node::Equal(..) | Node::Forall(..) | Node::Exists(..) => {
                return self.literal((term, true));
            }
            Node::Less(..) => return self.literal((term, true)),
            _ => return None,
        };
        Some((text, Level::Atom))
    }

    fn operand(&mut self, term: Term) -> Option<String> {
        self.value(term).map(|text| at_least(Level::Sum, text))
    }

    fn plain(&self, (term, holds): Literal) -> Literal {
        if let Node::Not(inner) = self.terms.node(term) { (*inner, !holds) } else { (term, holds) }
    }

    /// The operands of a conjunction or a disjunction, with negations moved inward.
    fn flatten(&self, literal: Literal, is_and: bool, found: &mut Vec<Literal>) {
        let (term, holds) = self.plain(literal);
        match self.terms.node(term) {
            node @ (Node::And(operands) | Node::Or(operands)) if (matches!(node, Node::And(_)) == holds) == is_and => {
                operands.iter().for_each(|&operand| self.flatten((operand, holds), is_and, found));
            }
            _ => found.push((term, holds)),
        }
    }

    fn joined(&mut self, literals: &[Literal], is_and: bool) -> Option<Text> {
        let (sign, level) = if is_and { (" & ", Level::And) } else { (" | ", Level::Or) };
        let parts = literals.iter().map(|&literal| Some(at_least(level, self.literal(literal)?)));
        Some((parts.collect::<Option<Vec<_>>>()?.join(sign), level))
    }

    /// A disjunction with a negated atom reads better as an implication.
    fn disjunction(&mut self, literals: Vec<Literal>) -> Option<Text> {
        let is_atom = |term: Term| matches!(self.terms.node(term), Node::Read { .. } | Node::Equal(..));
        let (mut premises, mut conclusions): (Vec<_>, Vec<_>) =
            literals.into_iter().partition(|it| !it.1 && is_atom(it.0));
        if conclusions.is_empty() {
            conclusions.extend(premises.pop());
        }
        if premises.is_empty() {
            return self.joined(&conclusions, false);
        }
        premises.iter_mut().for_each(|premise| premise.1 = true);
        Some((format!("{} -> {}", self.joined(&premises, true)?.0, self.joined(&conclusions, false)?.0), Level::Loose))
    }

    fn quantifier(&mut self, mut literal: Literal, is_universal: bool) -> Option<Text> {
        let (outer, mut declared, mut has_dots) = (self.names.len(), Vec::new(), false);
        while let node @ (Node::Forall(binder, body) | Node::Exists(binder, body)) = self.terms.node(literal.0)
            && (matches!(node, Node::Forall(..)) == literal.1) == is_universal
        {
            let (name, sort) = self.bind(*binder)?;
            declared.push(format!("{name}:{sort}"));
            has_dots |= sort.contains('.');
            literal = self.plain((*body, literal.1));
        }
        let (body, declared) = (self.literal(literal)?, declared.join(", "));
        self.names.truncate(outer);
        let keyword = if is_universal { "forall" } else { "exists" };
        let text = match has_dots {
            true => format!("{keyword} ({declared}) ({})", body.0),
            false => format!("{keyword} {declared}. {}", body.0),
        };
        Some((text, Level::Loose))
    }

    fn literal(&mut self, literal: Literal) -> Option<Text> {
        let (terms, (term, holds), not) = (self.terms, self.plain(literal), if self.is_ivy { "~" } else { "!" });
        let positive = match *terms.node(term) {
            ref node @ (Node::And(_) | Node::Or(_)) => {
                let (is_and, mut operands) = (matches!(node, Node::And(_)) == holds, Vec::new());
                self.flatten((term, holds), is_and, &mut operands);
                return if is_and { self.joined(&operands, true) } else { self.disjunction(operands) };
            }
            Node::Forall(..) => return self.quantifier((term, holds), holds),
            Node::Exists(..) => return self.quantifier((term, holds), !holds),
            Node::Equal(left, right) if terms.is_boolean(left) => {
                (format!("{} <-> {}", self.operand(left)?, self.operand(right)?), Level::Loose)
            }
            Node::Equal(left, right) => {
                let (left, right) = (self.operand(left)?, self.operand(right)?);
                return Some((format!("{left} {}= {right}", if holds { "" } else { not }), Level::Literal));
            }
            Node::Less(left, right) => {
                terms.domain(left).as_range()?;
                let (left, right) = (self.operand(left)?, self.operand(right)?);
                return Some((format!("{left} {} {right}", if holds { "<" } else { ">=" }), Level::Literal));
            }
            _ => self.value(term)?,
        };
        Some(if holds { positive } else { (format!("{not}{}", at_least(Level::Atom, positive)), Level::Literal) })
    }
}
