//! Terms as a user would write them. The text reads back to a term with the same meaning.

use hyperreg_model::rules::{Arithmetic, Binder, Domain, Node, Part, RuleSystem, Side, Sort, Term, Terms, Value, Var};

use super::parse::is_usable_name;
use super::types::{none, processes};

/// A term is a graph, whose text could be exponentially long. It is cut off after so many nodes.
const MOST_NODES: usize = 100_000;
const VALUE_NAMES: [&str; 4] = ["v", "w", "u", "z"];

/// How tightly a text holds together, from loosest to tightest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Level {
    Quantifier,
    Iff,
    Implies,
    Choice,
    Or,
    And,
    Not,
    Comparison,
    Sum,
    Product,
    Atom,
}

type Text = (String, Level);
/// The variable, the trace and the arguments of a read.
type Entry<'a> = (Var, usize, &'a [Term]);
/// A condition, and whether it is meant to hold.
type Literal = (Term, bool);

fn at_least(level: Level, (text, own): Text) -> String {
    if own < level { format!("({text})") } else { text }
}

/// A declared name, in quotation marks if it could be read as something else.
pub(super) fn spelled(name: &str) -> String {
    if is_usable_name(name) {
        name.to_owned()
    } else {
        format!("\"{}\"", name.replace('\\', "\\\\").replace('"', "\\\""))
    }
}

fn show_value(terms: &Terms, value: Value) -> String {
    match value {
        Value::Bool(value) => value.to_string(),
        Value::Number(number) => number.to_string(),
        Value::Symbol(symbol) => spelled(terms.symbol_name(symbol)),
        Value::Element(_, place) => format!("{}first{}", "right(".repeat(place as usize), ")".repeat(place as usize)),
    }
}

/// A domain as a type.
pub fn show_domain(terms: &Terms, domain: &Domain) -> String {
    let mut parts: Vec<String> = domain.sorts.iter().map(|sort| spelled(&terms.sorts[sort.0 as usize].name)).collect();
    parts.extend(domain.booleans.then(|| "bool".to_owned()));
    parts.extend(domain.bounds().map(|bounds| match bounds {
        (Some(least), Some(greatest)) => format!("{least}..{greatest}"),
        (Some(0..), None) => "nat".to_owned(),
        _ => "int".to_owned(),
    }));
    let symbols = domain.symbols.iter().map(|&symbol| Value::Symbol(symbol)).filter(|&value| value != Value::NONE);
    let symbols: Vec<String> = symbols.map(|value| show_value(terms, value)).collect();
    parts.extend((!symbols.is_empty()).then(|| format!("{{{}}}", symbols.join(", "))));
    parts.join(" | ") + if domain.contains(Value::NONE) { "?" } else { "" }
}

/// The text of a term. Without names of traces, variables get no suffix. Free binders keep their names.
pub fn show(system: &RuleSystem, term: Term, traces: &[&str]) -> String {
    let terms = &system.terms;
    let names = terms.free(term).iter().map(|&binder| (binder, terms.binder_name(binder).to_owned())).collect();
    let sides = |part| if let Node::Less(low, high) = *terms.node(part) { Some((low, high)) } else { None };
    let compared = terms.subterms([term]).into_iter().filter_map(sides).collect();
    Printer { terms, is_ring: system.is_ring, traces, names, compared, nodes: 0 }.text(term).0
}

struct Printer<'a> {
    terms: &'a Terms,
    is_ring: bool,
    traces: &'a [&'a str],
    /// The innermost is the last.
    names: Vec<(Binder, String)>,
    /// The sides of each `<` in the whole term. An entry whose place is compared with the length is taken to exist.
    compared: Vec<(Term, Term)>,
    nodes: usize,
}

impl Printer<'_> {
    fn name(&self, binder: Binder) -> String {
        self.names.iter().rfind(|(known, _)| *known == binder).map_or_else(String::new, |(_, name)| name.clone())
    }

    /// A short name that means nothing else.
    fn free_name(&self, letters: [&str; 4]) -> String {
        let terms = self.terms;
        let is_free = |name: &String| {
            let is_variable = |path: &[Part]| matches!(path.first(), Some(Part::Name(first)) if first == name);
            self.names.iter().all(|(_, other)| other != name)
                && !self.traces.contains(&name.as_str())
                && terms.find_symbol(name).is_none()
                && !terms.variables.iter().any(|variable| is_variable(&variable.path))
        };
        let numbered = (1..).map(|number| format!("{}{number}", letters[0]));
        letters.map(str::to_owned).into_iter().chain(numbered).find(is_free).unwrap_or_default()
    }

    /// Gives the binder a name, and returns its declaration.
    fn bind(&mut self, binder: Binder) -> String {
        let (terms, domain) = (self.terms, self.terms.binder_domain(binder));
        let name = self.free_name(match () {
            _ if terms.is_set(binder) => ["S", "T", "P", "Q"],
            _ if *domain == processes() => ["i", "j", "k", "l"],
            _ => VALUE_NAMES,
        });
        self.names.push((binder, name.clone()));
        if *domain == processes() { name } else { format!("{name}: {}", show_domain(terms, domain)) }
    }

    fn operand(&mut self, level: Level, term: Term) -> String {
        at_least(level, self.text(term))
    }

    fn text(&mut self, term: Term) -> Text {
        self.nodes += 1;
        let text = match *self.terms.node(term) {
            _ if self.nodes > MOST_NODES => "…".to_owned(),
            Node::Constant(value) => show_value(self.terms, value),
            Node::Bound(binder) => self.name(binder),
            Node::Read { variable, trace, ref arguments } => return self.entry(variable, trace, arguments),
            Node::End(side, sort) if sort != Sort::PROCESS => {
                let (name, of_type) = (self.free_name(VALUE_NAMES), show_domain(self.terms, &Domain::sort(sort)));
                format!("{}({name}: {of_type}. {name})", if side == Side::Left { "min" } else { "max" })
            }
            Node::End(side, _) => if side == Side::Left { "first" } else { "last" }.to_owned(),
            Node::Neighbour { side, wraps, of } => return self.neighbour(side, wraps, of),
            Node::If(test, then, otherwise)
                if let Node::Read { variable, trace, ref arguments } = *self.terms.node(then)
                    && self.terms.value(otherwise) == Some(Value::MISSING)
                    && self.is_existence(test, (variable, trace, arguments)) =>
            {
                self.read(variable, trace, arguments)
            }
            Node::If(test, then, otherwise) => {
                let (test, then) = (self.operand(Level::Or, test), self.operand(Level::Or, then));
                return (format!("{test} ? {then} : {}", self.operand(Level::Choice, otherwise)), Level::Choice);
            }
            Node::Arithmetic(op, left, right) => {
                let (sign, level, tighter) = match op {
                    Arithmetic::Add => ("+", Level::Sum, Level::Product),
                    Arithmetic::Subtract => ("-", Level::Sum, Level::Product),
                    Arithmetic::Multiply => ("*", Level::Product, Level::Atom),
                    Arithmetic::Divide => ("/", Level::Product, Level::Atom),
                    Arithmetic::Remainder => ("mod", Level::Product, Level::Atom),
                };
                return (format!("{} {sign} {}", self.operand(level, left), self.operand(tighter, right)), level);
            }
            Node::Count(binder, body) => {
                let text = format!("count({}. {})", self.bind(binder), self.text(body).0);
                self.names.pop();
                text
            }
            Node::Sum(binder, body) => {
                let text = format!("sum({}. {})", self.bind(binder), self.text(body).0);
                self.names.pop();
                text
            }
            Node::Extreme(side, binder, body) => return self.extreme(side, binder, body),
            _ => return self.literal((term, true)),
        };
        (text, Level::Atom)
    }

    /// Where the body can be no number, the language has `none` in mind, and the term has not.
    fn extreme(&mut self, side: Side, binder: Binder, body: Term) -> Text {
        let (name, declared) = (if side == Side::Left { "min" } else { "max" }, self.bind(binder));
        let text = if self.terms.domain(body).as_range().is_some() {
            (format!("{name}({declared}. {})", self.text(body).0), Level::Atom)
        } else {
            let value = self.operand(Level::Sum, body);
            let number = format!("{value} + 0");
            (
                format!("(exists {declared}. {number} != missing) ? {name}({declared}. {number}) : missing"),
                Level::Choice,
            )
        };
        self.names.pop();
        text
    }

    /// For each sequence on the way to an entry, its place there and the length of the sequence if a term reads that.
    fn places(&self, (variable, trace, arguments): Entry) -> Vec<(Term, Option<Term>)> {
        let terms = self.terms;
        let path = terms.variable(variable).path.iter().enumerate();
        let indices = path.filter(|(_, part)| matches!(part, Part::Index | Part::Entry)).enumerate();
        let place = |(number, (at, _)): (usize, (usize, &Part))| {
            let is_length = |length: &Term| {
                matches!(terms.node(*length), Node::Read { variable: own, trace: on, arguments: before }
                    if (Some(*own), *on, &before[..]) == (terms.length_of(variable, at), trace, &arguments[..number]))
            };
            (arguments[number], self.compared.iter().map(|sides| sides.1).find(is_length))
        };
        indices.filter(|it| *it.1.1 == Part::Entry).map(place).collect()
    }

    /// Whether a condition says just that an entry exists, as the language does when it reads one.
    fn is_existence(&self, test: Term, entry: Entry) -> bool {
        let (terms, places, parts) = (self.terms, self.places(entry), self.terms.conjuncts(test));
        let is_bound = |part: Term, &(place, length): &(Term, Option<Term>)| {
            length.is_some_and(|length| *terms.node(part) == Node::Less(place, length))
        };
        let is_natural = |part: Term, place: Term| *terms.node(part) == Node::In(place, Domain::nat().into());
        places.iter().all(|place| parts.iter().any(|&part| is_bound(part, place)))
            && parts.iter().all(|&part| places.iter().any(|place| is_bound(part, place) || is_natural(part, place.0)))
    }

    /// A read. Beyond the length of a sequence the language has no entry, whereas the term has the padding.
    fn entry(&mut self, variable: Var, trace: usize, arguments: &[Term]) -> Text {
        let (terms, text) = (self.terms, self.read(variable, trace, arguments));
        let padding =
            terms.variable(variable).domain.padding().filter(|_| !terms.variable(variable).domain.is_boolean());
        let is_guarded =
            |(place, length): (Term, Option<Term>)| length.is_some_and(|it| self.compared.contains(&(place, it)));
        match padding.filter(|_| !self.places((variable, trace, arguments)).into_iter().all(is_guarded)) {
            Some(padding) => (format!("{text} = missing ? {} : {text}", show_value(terms, padding)), Level::Choice),
            None => (text, Level::Atom),
        }
    }

    fn read(&mut self, variable: Var, trace: usize, arguments: &[Term]) -> String {
        let (mut text, mut arguments) = (String::new(), arguments.iter());
        for part in &self.terms.variable(variable).path {
            text += &match part {
                Part::Name(name) if text.is_empty() => {
                    spelled(name) + &self.traces.get(trace).map(|trace| format!("_{trace}")).unwrap_or_default()
                }
                Part::Name(field) => format!(".{field}"),
                Part::Index | Part::Entry => {
                    arguments.next().map(|&index| format!("[{}]", self.text(index).0)).unwrap_or_default()
                }
                Part::Length => return format!("len({text})"),
            };
        }
        text
    }

    fn neighbour(&mut self, side: Side, wraps: bool, of: Term) -> Text {
        let (of, [name, end, other_end]) =
            (self.text(of).0, if side == Side::Left { ["left", "first", "last"] } else { ["right", "last", "first"] });
        match () {
            _ if wraps == self.is_ring => (format!("{name}({of})"), Level::Atom),
            _ if !wraps && side == Side::Right => (format!("succ({of})"), Level::Atom),
            _ => (format!("{end}({of}) ? {} : {name}({of})", if wraps { other_end } else { "missing" }), Level::Choice),
        }
    }

    fn plain(&self, (term, holds): Literal) -> Literal {
        if let Node::Not(inner) = self.terms.node(term) { (*inner, !holds) } else { (term, holds) }
    }

    /// The operands of a conjunction or a disjunction, with negations moved inward.
    fn flatten(&self, literal: Literal, is_and: bool, found: &mut Vec<Literal>) {
        let (term, holds) = self.plain(literal);
        match self.terms.node(term) {
            node @ (Node::And(operands) | Node::Or(operands))
                if (matches!(node, Node::And(_)) == holds) == is_and && found.len() < MOST_NODES =>
            {
                operands.iter().for_each(|&operand| self.flatten((operand, holds), is_and, found));
            }
            _ => found.push((term, holds)),
        }
    }

    fn joined(&mut self, literals: &[Literal], is_and: bool) -> Text {
        let (sign, level) = if is_and { (" & ", Level::And) } else { (" | ", Level::Or) };
        let terms = self.terms;
        // In a disjunction, the tests of one term for several symbols read better as one.
        let test = |&(term, holds): &Literal| match *terms.node(term) {
            Node::Equal(left, right) if holds && !is_and => terms
                .value(right)
                .filter(|&it| matches!(it, Value::Symbol(_)) && it != Value::MISSING)
                .map(|it| (left, it)),
            _ => None,
        };
        let mut parts: Vec<Text> = Vec::new();
        for group in
            literals.chunk_by(|one, other| test(one).zip(test(other)).is_some_and(|(one, other)| one.0 == other.0))
        {
            parts.push(match test(&group[0]).filter(|_| group.len() > 1) {
                Some((tested, _)) => {
                    let values: Vec<String> = group.iter().filter_map(test).map(|it| show_value(terms, it.1)).collect();
                    (format!("{} in {{{}}}", self.operand(Level::Sum, tested), values.join(", ")), Level::Comparison)
                }
                None => self.literal(group[0]),
            });
        }
        match <[Text; 1]>::try_from(parts) {
            Ok([only]) => only,
            Err(parts) => (parts.into_iter().map(|part| at_least(level, part)).collect::<Vec<_>>().join(sign), level),
        }
    }

    /// A disjunction with a negated operand reads better as an implication.
    fn disjunction(&mut self, literals: Vec<Literal>) -> Text {
        let is_premise = |&(term, holds): &Literal| match self.terms.node(term) {
            Node::And(_) | Node::Or(_) | Node::Forall(..) | Node::Exists(..) => false,
            _ => !holds,
        };
        let (mut premises, mut conclusions): (Vec<_>, Vec<_>) = literals.into_iter().partition(is_premise);
        if conclusions.is_empty() {
            conclusions.extend(premises.pop());
        }
        if premises.is_empty() {
            return self.joined(&conclusions, false);
        }
        premises.iter_mut().for_each(|premise| premise.1 = true);
        let premise = at_least(Level::Or, self.joined(&premises, true));
        (format!("{premise} -> {}", at_least(Level::Implies, self.joined(&conclusions, false))), Level::Implies)
    }

    fn quantifier(&mut self, mut literal: Literal, is_universal: bool) -> Text {
        let (outer, mut declared) = (self.names.len(), Vec::new());
        while let node @ (Node::Forall(binder, body) | Node::Exists(binder, body)) = self.terms.node(literal.0)
            && (matches!(node, Node::Forall(..)) == literal.1) == is_universal
        {
            declared.push(self.bind(*binder));
            literal = self.plain((*body, literal.1));
        }
        let body = self.literal(literal).0;
        self.names.truncate(outer);
        (
            format!("{} {}. {body}", if is_universal { "forall" } else { "exists" }, declared.join(", ")),
            Level::Quantifier,
        )
    }

    fn compared(&mut self, left: Term, sign: &str, right: Term) -> Text {
        (format!("{} {sign} {}", self.operand(Level::Sum, left), self.operand(Level::Sum, right)), Level::Comparison)
    }

    /// Whether these are the sides of a [`Node::Less`] that the language would read in another way: for it, `none` is
    /// below each value of an ordered sort, and in `nat?` and `int?` below each number.
    fn can_be_least(&self, left: Term, right: Term) -> bool {
        let terms = self.terms;
        terms.domain(left).contains(none(terms))
            && (terms.domain(right).sorts.iter().any(|sort| terms.sorts[sort.0 as usize].is_ordered)
                || terms.domain(left).union(terms.domain(right)).is_unbounded())
    }

    fn literal(&mut self, literal: Literal) -> Text {
        let (terms, (term, holds)) = (self.terms, self.plain(literal));
        let can_miss = |side: Term| terms.value(side).is_none() && terms.domain(side).contains(Value::MISSING);
        self.nodes += 1;
        let positive = match *terms.node(term) {
            _ if self.nodes > MOST_NODES => return ("…".to_owned(), Level::Atom),
            ref node @ (Node::And(_) | Node::Or(_)) => {
                let (is_and, mut operands) = (matches!(node, Node::And(_)) == holds, Vec::new());
                self.flatten((term, holds), is_and, &mut operands);
                return if is_and { self.joined(&operands, true) } else { self.disjunction(operands) };
            }
            Node::Forall(..) => return self.quantifier((term, holds), holds),
            Node::Exists(..) => return self.quantifier((term, holds), !holds),
            Node::Equal(left, right) if can_miss(left) && can_miss(right) => {
                let (left, right) = (self.operand(Level::Sum, left), self.operand(Level::Sum, right));
                (format!("{left} = {right} | {left} = missing & {right} = missing"), Level::Or)
            }
            Node::Equal(left, right) if holds && terms.is_boolean(left) && terms.is_boolean(right) => {
                let sides = [left, right].map(|side| self.text(side));
                let is_plain = sides.iter().all(|side| side.1 == Level::Atom);
                let [left, right] = sides.map(|side| at_least(Level::Or, side));
                if is_plain {
                    (format!("{left} = {right}"), Level::Comparison)
                } else {
                    (format!("{left} <-> {right}"), Level::Iff)
                }
            }
            Node::Equal(left, right) => return self.compared(left, if holds { "=" } else { "!=" }, right),
            Node::Less(left, right) if self.can_be_least(left, right) => {
                let (low, high) = (self.operand(Level::Sum, left), self.operand(Level::Sum, right));
                (format!("{low} != none & {low} < {high}"), Level::And)
            }
            Node::Less(left, right) => {
                let is_total = [left, right].iter().all(|&side| terms.domain(side).symbols.is_empty());
                let is_turned = terms.value(left).is_some();
                match (holds || !is_total, is_turned) {
                    (true, false) => self.compared(left, "<", right),
                    (true, true) => self.compared(right, ">", left),
                    (false, false) => return self.compared(left, ">=", right),
                    (false, true) => return self.compared(right, "<=", left),
                }
            }
            Node::In(value, ref domain) => self.membership(value, domain),
            Node::Member(process, set) => {
                (format!("{} in {}", self.operand(Level::Sum, process), self.name(set)), Level::Comparison)
            }
            _ => self.text(term),
        };
        if holds { positive } else { (format!("!{}", at_least(Level::Atom, positive)), Level::Not) }
    }

    fn membership(&mut self, term: Term, domain: &Domain) -> Text {
        let (terms, own, value) = (self.terms, self.terms.domain(term), self.operand(Level::Sum, term));
        let symbols = |inside: bool| -> Vec<String> {
            let values = own.symbols.iter().map(|&symbol| Value::Symbol(symbol));
            values.filter(|&it| domain.contains(it) == inside).map(|it| show_value(terms, it)).collect()
        };
        let others = Domain { symbols: Default::default(), ..own.clone() };
        let (mut parts, mut sign) = (Vec::new(), (" | ", Level::Or));
        if others != Domain::default() && others.is_within(domain) && !symbols(false).is_empty() {
            parts.extend(symbols(false).iter().map(|symbol| format!("{value} != {symbol}")));
            sign = (" & ", Level::And);
        } else {
            parts.extend(domain.bounds().filter(|_| own.numbers.is_some()).map(|bounds| match bounds {
                (Some(least), Some(greatest)) => format!("{value} in {least}..{greatest}"),
                (Some(least), None) => format!("{value} >= {least}"),
                (None, Some(greatest)) => format!("{value} + 0 <= {greatest}"),
                (None, None) => format!("{value} + 0 != missing"),
            }));
            let booleans = ["false", "true"].into_iter().filter(|_| own.booleans && domain.booleans);
            let listed: Vec<String> = booleans.map(str::to_owned).chain(symbols(true)).collect();
            parts.extend((!listed.is_empty()).then(|| format!("{value} in {{{}}}", listed.join(", "))));
            for &sort in own.sorts.iter().filter(|sort| domain.sorts.contains(sort)) {
                parts.push(format!("(exists v_: {}. v_ = {value})", show_domain(terms, &Domain::sort(sort))));
            }
        }
        match parts.len() {
            0 => ("false".to_owned(), Level::Atom),
            count => (parts.join(sign.0), if count == 1 { Level::Comparison } else { sign.1 }),
        }
    }
}
