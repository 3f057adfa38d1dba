//! Terms in SMT-LIB.
//!
//! A value is written as its fields: a tag that says which symbol or which kind of value it is, a
//! number, and an element of each sort. A field that the type decides is left out, so a plain
//! Boolean, number or process is one expression. Quantifiers over few values are expanded, which
//! leaves the solver to find instances in the open sorts alone.

use std::cell::RefCell;
use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use crate::model::rules::{Arithmetic, Binder, Domain, Node, Side, Sort, Term, Terms, Value, Var};
use crate::proof::quantified::Checked;

/// A longer expression gets a name, so that shared terms are written once.
const INLINED: usize = 160;
/// The most constants for which a quantifier is expanded.
const EXPANDED: usize = 1 << 12;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Field {
    /// Whether the value is `true`.
    Truth,
    Tag,
    /// Like an element, it means nothing unless the tag says so.
    Number,
    /// In a sort of fixed size, its place.
    Element(Sort),
}

pub(super) fn apply(function: &str, arguments: &[String]) -> String {
    if arguments.is_empty() { function.to_owned() } else { format!("({function} {})", arguments.join(" ")) }
}

fn junction(function: &str, [neutral, absorbing]: [&str; 2], parts: impl IntoIterator<Item = String>) -> String {
    let mut parts: Vec<String> = parts.into_iter().filter(|part| part != neutral).collect();
    match parts.len() {
        _ if parts.iter().any(|part| part == absorbing) => absorbing.to_owned(),
        0 | 1 => parts.pop().unwrap_or_else(|| neutral.to_owned()),
        _ => apply(function, &parts),
    }
}

pub(super) fn all(parts: impl IntoIterator<Item = String>) -> String {
    junction("and", ["true", "false"], parts)
}

fn any(parts: impl IntoIterator<Item = String>) -> String {
    junction("or", ["false", "true"], parts)
}

fn ite(test: &str, then: String, otherwise: String) -> String {
    match test {
        "false" => otherwise,
        _ if test == "true" || then == otherwise => then,
        _ => format!("(ite {test} {then} {otherwise})"),
    }
}

fn equal(left: &str, right: &str) -> String {
    if left == right { "true".to_owned() } else { format!("(= {left} {right})") }
}

fn pairs(pairs: &[(String, String)]) -> String {
    pairs.iter().map(|(name, other)| format!("({name} {other})")).collect::<Vec<_>>().join(" ")
}

pub(super) fn quantify(quantifier: &str, constants: &[(String, String)], body: String) -> String {
    if constants.is_empty() { body } else { format!("({quantifier} ({}) {body})", pairs(constants)) }
}

fn numeral(number: i64) -> String {
    if number < 0 { format!("(- {})", number.unsigned_abs()) } else { number.to_string() }
}

fn between(number: &str, (least, greatest): (i64, i64)) -> String {
    format!("(<= {} {number} {})", numeral(least), numeral(greatest))
}

/// A user's name as the start of a symbol. What follows it, such as `.v3`, makes the symbol unique.
fn plain(name: &str) -> String {
    let kept = name.trim_start_matches(|character: char| !character.is_ascii_alphabetic()).chars().take(40);
    let text: String = kept.map(|character| if character.is_ascii_alphanumeric() { character } else { '_' }).collect();
    if text.is_empty() { "x".to_owned() } else { text }
}

/// One value for each tag of the domain.
fn kinds(domain: &Domain) -> Vec<Value> {
    let number = domain.numbers.map(|(least, _)| (least, least));
    let few = Domain { numbers: number, ..domain.clone() };
    few.constants().chain(domain.sorts.iter().map(|&sort| Value::Element(sort, 0))).collect()
}

pub(super) struct Writer<'a> {
    pub terms: &'a Terms,
    pub definitions: String,
    texts: FxHashMap<(Term, Field), String>,
    tags: RefCell<BTreeSet<String>>,
}

impl<'a> Writer<'a> {
    pub fn new(terms: &'a Terms) -> Writer<'a> {
        Writer { terms, definitions: String::new(), texts: FxHashMap::default(), tags: RefCell::default() }
    }

    /// The terms that were written, with their subterms.
    pub fn written(&self) -> Vec<Term> {
        self.terms.subterms(self.texts.keys().map(|(term, _)| *term))
    }

    /// The declarations of the tags of the written terms and of the variables that they read.
    pub fn tags(&self) -> String {
        for variable in self.terms.reads(self.written()) {
            self.fits(&self.terms.variable(variable).domain, |_| String::new());
        }
        let tags: Vec<String> = self.tags.borrow().iter().cloned().collect();
        let constants: String = tags.iter().map(|tag| format!("(declare-const {tag} Tag)\n")).collect();
        let differ = if tags.len() > 1 { format!("(assert {})\n", apply("distinct", &tags)) } else { String::new() };
        format!("(declare-sort Tag 0)\n{constants}{differ}")
    }

    pub fn sort(&self, sort: Sort) -> String {
        format!("{}.s{}", plain(&self.terms.sorts[sort.0 as usize].name), sort.0)
    }

    fn size(&self, sort: Sort) -> Option<i64> {
        self.terms.sorts[sort.0 as usize].fixed.map(|size| size as i64)
    }

    pub fn element_type(&self, sort: Sort) -> String {
        if self.size(sort).is_some() { "Int".to_owned() } else { self.sort(sort) }
    }

    pub fn type_of(&self, field: Field) -> String {
        match field {
            Field::Truth => "Bool".to_owned(),
            Field::Tag => "Tag".to_owned(),
            Field::Number => "Int".to_owned(),
            Field::Element(sort) => self.element_type(sort),
        }
    }

    /// The fields in which the values of a domain differ.
    pub fn fields(&self, domain: &Domain) -> Vec<Field> {
        if domain.is_boolean() {
            return vec![Field::Truth];
        }
        let (tag, number) = ((kinds(domain).len() > 1).then_some(Field::Tag), domain.numbers.map(|_| Field::Number));
        tag.into_iter().chain(number).chain(domain.sorts.iter().map(|&sort| Field::Element(sort))).collect()
    }

    fn suffix(domain: &Domain, field: Field) -> String {
        match field {
            Field::Number if kinds(domain).len() > 1 => ".number".to_owned(),
            Field::Element(sort) if kinds(domain).len() > 1 => format!(".element{}", sort.0),
            _ => String::new(),
        }
    }

    pub fn function(&self, variable: Var, field: Field) -> String {
        let declared = self.terms.variable(variable);
        format!("{}.v{}{}", plain(&declared.name), variable.0, Writer::suffix(&declared.domain, field))
    }

    fn bound(&self, binder: Binder, field: Field) -> String {
        let suffix = Writer::suffix(self.terms.binder_domain(binder), field);
        format!("{}.b{}{suffix}", plain(self.terms.binder_name(binder)), binder.0)
    }

    /// The names and types that stand for a binder.
    pub fn constants(&self, binder: Binder) -> Vec<(String, String)> {
        let kind = |field| if self.terms.is_set(binder) { "Processes".to_owned() } else { self.type_of(field) };
        let fields = self.fields(self.terms.binder_domain(binder)).into_iter();
        fields.map(|field| (self.bound(binder, field), kind(field))).collect()
    }

    /// A field of a constant. One that means nothing is the same for all constants.
    fn constant(&self, value: Value, field: Field) -> String {
        match (field, value) {
            (Field::Truth, _) => value.is_true().to_string(),
            (Field::Tag, _) => {
                let tag = match value {
                    Value::Bool(truth) => format!("{truth}.tag"),
                    Value::Number(_) => "number.tag".to_owned(),
                    Value::Symbol(symbol) => format!("{}.c{}", plain(self.terms.symbol_name(symbol)), symbol.0),
                    Value::Element(sort, _) => format!("{}.tag", self.sort(sort)),
                };
                self.tags.borrow_mut().insert(tag.clone());
                tag
            }
            (Field::Number, Value::Number(number)) => numeral(number),
            (Field::Element(sort), _) if self.size(sort).is_none() => format!("{}.some", self.sort(sort)),
            (Field::Element(sort), Value::Element(own, place)) if own == sort => place.to_string(),
            _ => "0".to_owned(),
        }
    }

    /// That the fields of a domain make up one of its values.
    pub fn fits(&self, domain: &Domain, field: impl Fn(Field) -> String) -> String {
        all(self.fields(domain).into_iter().filter_map(|own| match own {
            Field::Truth => None,
            Field::Tag => Some(any(kinds(domain).into_iter().map(|it| equal(&field(own), &self.constant(it, own))))),
            Field::Number => domain.numbers.map(|range| between(&field(own), range)),
            Field::Element(sort) => self.size(sort).map(|size| between(&field(own), (0, size - 1))),
        }))
    }

    pub fn binder_fits(&self, binder: Binder) -> String {
        let fits = self.fits(self.terms.binder_domain(binder), |field| self.bound(binder, field));
        if self.terms.is_set(binder) { "true".to_owned() } else { fits }
    }

    pub fn truth(&mut self, term: Term) -> Checked<String> {
        self.field(term, Field::Truth)
    }

    /// That the term has the same tag as the value.
    fn is_like(&mut self, term: Term, value: Value) -> Checked<String> {
        let like = |other: &Value| match (*other, value) {
            (Value::Number(_), Value::Number(_)) => true,
            (Value::Element(own, _), Value::Element(sort, _)) => own == sort,
            _ => *other == value,
        };
        if !kinds(self.terms.domain(term)).iter().any(like) {
            return Ok("false".to_owned());
        }
        Ok(equal(&self.field(term, Field::Tag)?, &self.constant(value, Field::Tag)))
    }

    fn field(&mut self, term: Term, field: Field) -> Checked<String> {
        if let Some(text) = self.texts.get(&(term, field)) {
            return Ok(text.clone());
        }
        let domain = self.terms.domain(term);
        let mut text = match (self.terms.value(term), field) {
            (Some(value), _) => self.constant(value, field),
            _ if self.fields(domain).contains(&field) => self.compute(term, field)?,
            (_, Field::Truth) => self.is_like(term, Value::Bool(true))?,
            (_, Field::Tag) if domain.is_boolean() => {
                let [no, yes] = [false, true].map(|truth| self.constant(Value::Bool(truth), field));
                ite(&self.truth(term)?, yes, no)
            }
            _ => self.constant(kinds(domain).first().copied().unwrap_or(Value::MISSING), field),
        };
        if text.len() > INLINED {
            let free: Vec<_> = self.terms.free(term).iter().flat_map(|&binder| self.constants(binder)).collect();
            let name = format!("term{}", self.texts.len());
            self.definitions += &format!("(define-fun {name} ({}) {} {text})\n", pairs(&free), self.type_of(field));
            text = apply(&name, &free.into_iter().map(|(name, _)| name).collect::<Vec<_>>());
        }
        self.texts.insert((term, field), text.clone());
        Ok(text)
    }

    fn within(&mut self, term: Term, domain: &Domain) -> Checked<String> {
        if self.terms.domain(term).is_within(domain) {
            return Ok("true".to_owned());
        }
        let mut ways = Vec::new();
        for kind in kinds(domain) {
            let range = domain.numbers.filter(|_| matches!(kind, Value::Number(_)));
            let number = range.map(|range| self.field(term, Field::Number).map(|it| between(&it, range)));
            ways.push(all([self.is_like(term, kind)?].into_iter().chain(number.transpose()?)));
        }
        Ok(any(ways))
    }

    /// The fields that both terms have besides the tag, each with that it is the one that `left` uses.
    fn shared_fields(&mut self, left: Term, right: Term) -> Checked<Vec<(Field, String)>> {
        let (theirs, mut shared) = (self.fields(self.terms.domain(right)), Vec::new());
        for field in self.fields(self.terms.domain(left)).into_iter().filter(|field| theirs.contains(field)) {
            shared.extend(sample(field).map(|kind| self.is_like(left, kind).map(|it| (field, it))).transpose()?);
        }
        Ok(shared)
    }

    /// The body once for each constant of the binder, and once for each open sort with `close` around it.
    fn instances(&mut self, binder: Binder, body: Term, close: Option<&str>) -> Checked<Vec<String>> {
        let (domain, body) = (self.terms.binder_domain(binder), self.truth(body)?);
        let sizes: Vec<usize> = self.terms.sorts.iter().map(|sort| sort.fixed.unwrap_or(0)).collect();
        let open: Vec<Sort> = domain.sorts.iter().copied().filter(|&sort| self.size(sort).is_none()).collect();
        if let (true, Some(quantifier)) = (self.terms.is_set(binder), close) {
            return Ok(vec![quantify(quantifier, &self.constants(binder), body)]);
        }
        if domain.count(&sizes) > EXPANDED || (close.is_none() && !open.is_empty()) {
            return Err("a quantifier or a count has too many values to be written out".to_owned());
        }
        let instance = |value: Value, free: Option<Field>| {
            let (free, fixed): (Vec<Field>, _) = self.fields(domain).into_iter().partition(|it| Some(*it) == free);
            let fixed: Vec<_> =
                fixed.into_iter().map(|it| (self.bound(binder, it), self.constant(value, it))).collect();
            let free: Vec<_> = free.into_iter().map(|it| (self.bound(binder, it), self.type_of(it))).collect();
            quantify(close.unwrap_or_default(), &free, quantify("let", &fixed, body.clone()))
        };
        let elements = open.iter().map(|&sort| instance(Value::Element(sort, 0), Some(Field::Element(sort))));
        Ok(domain.values(&sizes).map(|value| instance(value, None)).chain(elements).collect())
    }

    fn end(&self, side: Side, sort: Sort) -> String {
        match (self.size(sort), side) {
            (Some(_), Side::Left) => "0".to_owned(),
            (Some(size), Side::Right) => numeral(size - 1),
            (None, _) => format!("{}.{}", self.sort(sort), if side == Side::Left { "first" } else { "last" }),
        }
    }

    fn read(&mut self, variable: Var, arguments: &[Term], field: Field) -> Checked<String> {
        let (declared, mut fits, mut given) = (self.terms.variable(variable), Vec::new(), Vec::new());
        for (&argument, &index) in arguments.iter().zip(&declared.indices) {
            let domain = self.terms.binder_domain(index);
            fits.push(self.within(argument, domain)?);
            for own in self.fields(domain) {
                // Equal arguments must be equal in every field, also in those that mean nothing.
                let kind = sample(own).filter(|_| kinds(domain).len() > 1);
                let is_meant = kind.map_or(Ok("true".to_owned()), |kind| self.is_like(argument, kind))?;
                given.push(ite(&is_meant, self.field(argument, own)?, self.constant(Value::MISSING, own)));
            }
        }
        let inside = match self.fields(&declared.domain).contains(&field) {
            true => apply(&self.function(variable, field), &given),
            false if declared.domain.is_boolean() => return Err("a Boolean variable has no such field".to_owned()),
            false => self.constant(kinds(&declared.domain)[0], field),
        };
        Ok(match field {
            Field::Truth => all(fits.into_iter().chain([inside])),
            Field::Tag => ite(&all(fits), inside, self.constant(Value::MISSING, field)),
            Field::Number | Field::Element(_) => inside,
        })
    }

    fn arithmetic(&mut self, term: Term, op: Arithmetic, [left, right]: [Term; 2], field: Field) -> Checked<String> {
        let (a, b) = (self.field(left, Field::Number)?, self.field(right, Field::Number)?);
        let toward_zero = |op: &str| format!("(ite (< {a} 0) (- ({op} (- {a}) {b})) ({op} {a} {b}))");
        let (result, divides) = match op {
            Arithmetic::Add => (format!("(+ {a} {b})"), false),
            Arithmetic::Subtract => (format!("(- {a} {b})"), false),
            Arithmetic::Multiply => (format!("(* {a} {b})"), false),
            Arithmetic::Divide => (toward_zero("div"), true),
            Arithmetic::Remainder => (toward_zero("mod"), true),
        };
        if field == Field::Number {
            return Ok(result);
        }
        let number = Value::Number(0);
        let mut needs = vec![self.is_like(left, number)?, self.is_like(right, number)?];
        needs.extend(divides.then(|| format!("(not (= {b} 0))")));
        // Only a result whose type reaches the limits of 64 bits can overflow.
        let widest = self.terms.domain(term).numbers.filter(|range| range.0 == i64::MIN || range.1 == i64::MAX);
        needs.extend(widest.map(|range| between(&result, range)));
        Ok(ite(&all(needs), self.constant(number, field), self.constant(Value::MISSING, field)))
    }

    fn neighbour(&mut self, side: Side, wraps: bool, of: Term, field: Field) -> Checked<String> {
        if let Field::Element(sort) = field {
            let (place, is_left) = (self.field(of, field)?, side == Side::Left);
            return Ok(match self.size(sort) {
                Some(size) => format!("(mod ({} {place} 1) {size})", if is_left { "-" } else { "+" }),
                None => format!("({}.{} {place})", self.sort(sort), if is_left { "left" } else { "right" }),
            });
        }
        let mut tag = self.constant(Value::MISSING, field);
        for &sort in &self.terms.domain(of).sorts {
            let (kind, place) = (Value::Element(sort, 0), self.field(of, Field::Element(sort))?);
            let is_inside = (!wraps).then(|| format!("(not (= {place} {}))", self.end(side, sort)));
            let exists = all([self.is_like(of, kind)?].into_iter().chain(is_inside));
            tag = ite(&exists, self.constant(kind, field), tag);
        }
        Ok(tag)
    }

    /// One of the [`Writer::fields`] of the term's domain.
    fn compute(&mut self, term: Term, field: Field) -> Checked<String> {
        let node = self.terms.node(term);
        Ok(match *node {
            Node::Constant(value) => self.constant(value, field),
            Node::Bound(binder) => self.bound(binder, field),
            Node::Read { variable, trace: 0, ref arguments } => self.read(variable, arguments, field)?,
            Node::Read { .. } => return Err("an obligation reads a second state".to_owned()),
            Node::Not(operand) => format!("(not {})", self.truth(operand)?),
            Node::And(ref operands) | Node::Or(ref operands) => {
                let parts: Vec<String> = operands.iter().map(|&it| self.truth(it)).collect::<Checked<_>>()?;
                if matches!(node, Node::And(_)) { all(parts) } else { any(parts) }
            }
            Node::If(test, then, other) => ite(&self.truth(test)?, self.field(then, field)?, self.field(other, field)?),
            Node::Equal(left, right) => {
                let main = if self.terms.is_boolean(left) && self.terms.is_boolean(right) { field } else { Field::Tag };
                let mut parts = vec![equal(&self.field(left, main)?, &self.field(right, main)?)];
                for (own, is_meant) in self.shared_fields(left, right)? {
                    let same = equal(&self.field(left, own)?, &self.field(right, own)?);
                    parts.push(if is_meant == "true" { same } else { format!("(=> {is_meant} {same})") });
                }
                all(parts)
            }
            Node::Less(left, right) => {
                let mut ways = vec![];
                for (own, is_meant) in self.shared_fields(left, right)? {
                    let less = match own {
                        Field::Element(sort) if self.size(sort).is_none() => format!("{}.less", self.sort(sort)),
                        _ => "<".to_owned(),
                    };
                    let alike = equal(&self.field(left, Field::Tag)?, &self.field(right, Field::Tag)?);
                    ways.push(all([is_meant, alike, apply(&less, &[self.field(left, own)?, self.field(right, own)?])]));
                }
                any(ways)
            }
            Node::Arithmetic(op, left, right) => self.arithmetic(term, op, [left, right], field)?,
            Node::In(operand, ref domain) => self.within(operand, domain)?,
            Node::Forall(binder, body) => all(self.instances(binder, body, Some("forall"))?),
            Node::Exists(binder, body) => any(self.instances(binder, body, Some("exists"))?),
            Node::Count(binder, body) => {
                let ones = self.instances(binder, body, None)?.into_iter().map(|it| format!("(ite {it} 1 0)"));
                format!("(+ 0 {})", ones.collect::<Vec<_>>().join(" "))
            }
            Node::End(side, sort) => self.end(side, sort),
            Node::Neighbour { side, wraps, of } => self.neighbour(side, wraps, of, field)?,
            Node::Member(process, set) => {
                let element = Field::Element(Sort::PROCESS);
                let member = apply("has", &[self.bound(set, element), self.field(process, element)?]);
                all([self.is_like(process, Value::process(0))?, member])
            }
        })
    }
}

/// A value that uses this field, if it is a number or an element.
fn sample(field: Field) -> Option<Value> {
    match field {
        Field::Number => Some(Value::Number(0)),
        Field::Element(sort) => Some(Value::Element(sort, 0)),
        Field::Truth | Field::Tag => None,
    }
}
