//! Templates and `same`. A use expands to the text of a formula, which is then read like any other, and
//! which an explanation can quote.

use std::mem::take;

use hyperreg_model::error::Error;
use hyperreg_model::logic::Quantifier;
use hyperreg_model::rules::{Binder, Domain, Sort, Value};
use hyperreg_model::source::{Source, Span};

use super::expression::EXCHANGED;
use super::formula::ABOUT_A_RULE;
use super::scope::{Binding, Scope};
use super::types::{Leaf, processes};
use crate::syntax::{Expr, Kind, Lexicon, Op, Parser};
use crate::templates::Template;

/// As an item of `same`, all variables.
const EVERYTHING: &str = "variables";
/// What the formula of a template calls its traces, in the order of its prefix.
const TRACES: [&str; 4] = ["a", "b", "c", "d"];

/// The formula of a template: universal traces, perhaps the processes `j` and `k`, existential traces, and a body.
struct Shape {
    universal: usize,
    has_pair: bool,
    existential: usize,
    body: &'static str,
}

impl Shape {
    fn of(mut body: &'static str) -> Shape {
        let mut take_block = |start: &str| {
            let Some((block, rest)) = body.split_once(". ").filter(|(block, _)| block.starts_with(start)) else {
                return 0;
            };
            body = rest;
            block.split(',').count()
        };
        let (universal, has_pair, existential) =
            (take_block("forall a"), take_block("forall j, k") > 0, take_block("exists "));
        Shape { universal, has_pair, existential, body }
    }
}

/// The prefix of a property that is made of templates, while its parts are being written.
#[derive(Default)]
struct Prefix {
    /// Numbers of traces, whose names are given by [`trace_name`].
    universal: Vec<usize>,
    existential: Vec<usize>,
    has_pair: bool,
}

fn trace_name(number: usize) -> String {
    "abcdefgh".get(number..=number).map_or_else(|| format!("t{number}"), str::to_owned)
}

fn binds(expr: &Expr, name: &str) -> bool {
    matches!(&expr.kind, Kind::Quantified(_, bound) | Kind::Count(bound) | Kind::Aggregate(_, bound) if bound == name)
}

/// The two sides of an equation between the items of a template.
#[derive(Clone, Copy)]
struct Sides<'a> {
    /// For each side, a trace and a process.
    places: [[&'a str; 2]; 2],
    /// Two processes that have each other's names on the right side.
    exchanged: Option<[&'a str; 2]>,
}

impl Scope<'_> {
    fn template(&self, expr: &Expr) -> Option<&'static Template> {
        let Kind::Call(name) = &expr.kind else { return None };
        Template::named(name).ok().filter(|_| !self.vocabulary.definitions.contains_key(name))
    }

    /// Names for a template's `i`, `j` and `k` that capture nothing in the expression.
    fn process_names(&self, expr: &Expr) -> [String; 3] {
        ["i", "j", "k"].map(|letter| {
            let is_free =
                |name: &String| !self.is_taken(name) && (name == "i" || !expr.contains(&|part| binds(part, name)));
            (1..).map(|length| letter.repeat(length)).find(is_free).unwrap_or_default()
        })
    }

    /// The formula that a property stands for if it is made of templates.
    pub fn expand_templates(&mut self, expr: &Expr) -> Result<Option<String>, Error> {
        self.expand_for(expr, "")
    }

    /// The same under the quantifiers of some observers, such as `forall d. `. They follow the universal traces.
    fn expand_for(&mut self, expr: &Expr, observers: &str) -> Result<Option<String>, Error> {
        let lacks_traces =
            |part: &Expr| self.template(part).is_some_and(|it| it.parameters.len() == part.operands.len());
        // Under a temporal operator, the quantifier is over a trace that the template fails to name.
        let is_misplaced = |part: &Expr| part.is_temporal() && part.contains(&lacks_traces);
        let whole = match &expr.kind {
            Kind::Quantified(Quantifier::Forall, name)
                if expr.contains(&lacks_traces) && !expr.contains(&is_misplaced) =>
            {
                self.bind(name, expr.span, expr.operands.get(1))?;
                let of_type =
                    expr.operands.get(1).map_or(String::new(), |it| format!(": {}", self.source.slice(it.span)));
                let text = self.expand_for(&expr.operands[0], &format!("{observers}forall {name}{of_type}. "));
                self.bound.pop();
                return text;
            }
            Kind::Quantified(..) => return Ok(None),
            Kind::Name(name) | Kind::Call(name)
                if !expr.contains(&Expr::is_temporal) || self.template(expr).is_some() =>
            {
                Some(Template::named(name).map_err(|error| self.error(expr, error.message))?)
            }
            _ if expr.contains(&|part| self.template(part).is_some()) => None,
            _ => return Ok(None),
        };
        let (mut prefix, names) = (Prefix::default(), self.process_names(expr));
        let body = match whole {
            Some(template) => self.closed(template, expr, &names, &[], &mut prefix, &mut 0)?,
            None => self.combination(expr, &names, &mut Vec::new(), &mut prefix, &mut 0)?,
        };
        let traces = (0..prefix.universal.len() + prefix.existential.len()).map(trace_name);
        if let Some(name) = traces.into_iter().find(|name| self.binding(name).is_some()) {
            return Err(
                self.error(expr, format!("the template calls a trace `{name}`, so give the observer another name"))
            );
        }
        let block = |quantifier: &str, traces: &[usize]| {
            let names: Vec<String> = traces.iter().copied().map(trace_name).collect();
            if names.is_empty() { String::new() } else { format!("{quantifier} {}. ", names.join(", ")) }
        };
        let pair = if prefix.has_pair { format!("forall {}, {}. ", names[1], names[2]) } else { String::new() };
        Ok(Some(block("forall", &prefix.universal) + observers + &pair + &block("exists", &prefix.existential) + &body))
    }

    /// Templates joined by `&` and `|`, under premises. `used` counts the universal traces that other
    /// disjuncts have taken; conjuncts share theirs.
    fn combination<'e>(
        &mut self,
        expr: &'e Expr,
        names: &[String; 3],
        premises: &mut Vec<&'e Expr>,
        prefix: &mut Prefix,
        used: &mut usize,
    ) -> Result<String, Error> {
        if let Some(template) = self.template(expr) {
            return self.closed(template, expr, names, premises, prefix, used);
        }
        match (&expr.kind, &expr.operands[..]) {
            (Kind::Op(Op::Implies), [premise, rest]) if !premise.contains(&|part| self.template(part).is_some()) => {
                self.formula(premise)?;
                premises.push(premise);
                let text = self.combination(rest, names, premises, prefix, used);
                premises.pop();
                text
            }
            (Kind::Op(op @ (Op::And | Op::Or)), operands) => {
                // The traces of the other templates would range over the runs of the specification too.
                if expr.contains(&|part| self.template(part).is_some_and(|it| it.name == "refinement")) {
                    return Err(
                        self.error(expr, "`refinement` cannot be joined with others; give it a property of its own")
                    );
                }
                let (start, mut parts) = (*used, Vec::new());
                for operand in operands {
                    let (mut own, had_pair) = (if *op == Op::And { start } else { *used }, prefix.has_pair);
                    prefix.has_pair = false;
                    parts.push(format!("({})", self.combination(operand, names, premises, prefix, &mut own)?));
                    if *op == Op::Or && had_pair && prefix.has_pair {
                        return Err(self.error(operand, "two templates that choose processes cannot be joined by `|`"));
                    }
                    (*used, prefix.has_pair) = (own.max(*used), had_pair || prefix.has_pair);
                }
                Ok(parts.join(if *op == Op::And { " & " } else { " | " }))
            }
            _ => {
                Err(self
                    .error(expr, "expected a template: templates are joined by `&` and `|`, and follow `condition ->`"))
            }
        }
    }

    /// The body of a template on traces of its own, all of which are runs that satisfy the premises.
    fn closed(
        &mut self,
        template: &Template,
        expr: &Expr,
        names: &[String; 3],
        premises: &[&Expr],
        prefix: &mut Prefix,
        used: &mut usize,
    ) -> Result<String, Error> {
        if expr.operands.len() != template.parameters.len() {
            let cause = format!("expected `{}`; braces make several items one argument", template.signature());
            return Err(self.error(expr, cause));
        }
        let shape = self.shape(template, expr)?;
        let mut traces = Vec::new();
        for place in 0..shape.universal + shape.existential {
            let new = prefix.universal.len() + prefix.existential.len();
            if place >= shape.universal {
                prefix.existential.push(new);
            } else if *used + place == prefix.universal.len() {
                prefix.universal.push(new);
            }
            traces.push(trace_name(if place < shape.universal { prefix.universal[*used + place] } else { new }));
        }
        (*used, prefix.has_pair) = (*used + shape.universal, prefix.has_pair || shape.has_pair);
        let body = self.instantiate(template, shape.body, expr, &traces, names)?;
        if premises.is_empty() {
            return Ok(body);
        }
        let assumed = |traces: &[String]| -> Vec<String> {
            traces.iter().flat_map(|trace| premises.iter().map(|premise| self.written(premise, trace, "i"))).collect()
        };
        let (universal, existential) = traces.split_at(shape.universal);
        let conclusions = [assumed(existential), vec![format!("({body})")]].concat();
        Ok(format!("{} -> {}", assumed(universal).join(" & "), conclusions.join(" & ")))
    }

    fn shape(&self, template: &Template, expr: &Expr) -> Result<Shape, Error> {
        let alone = || self.error(expr, "this template has no formula, so it is a whole property");
        template.formula.map(Shape::of).ok_or_else(alone)
    }

    /// The text of `same(items, a, b)`, or of a template whose last arguments are the formula's traces.
    pub fn expand_on_traces(&mut self, name: &str, expr: &Expr) -> Result<String, Error> {
        let names = self.process_names(expr);
        let Some(template) = self.template(expr) else {
            let pair = self.trace_arguments(expr, [1, 2], "same({x, y}, a, b)")?;
            self.observed(&expr.operands[0])?;
            let [left, right] = [0, 1].map(|side| self.traces[pair[side]].clone());
            return self.same(Some(&expr.operands[0]), &left, &right, &names[0]);
        };
        let shape = self.shape(template, expr)?;
        if shape.has_pair {
            return Err(self.error(expr, format!("`{name}` chooses processes before a trace, so it takes no traces")));
        }
        let count = shape.universal + shape.existential;
        let form = format!("{name}({})", [template.parameters, &TRACES[..count]].concat().join(", "));
        let traces = self.trace_arguments(expr, [template.parameters.len(), count], &form)?;
        let traces: Vec<String> = traces.into_iter().map(|trace| self.traces[trace].clone()).collect();
        self.instantiate(template, shape.body, expr, &traces, &names)
    }

    fn instantiate(
        &mut self,
        template: &Template,
        body: &str,
        expr: &Expr,
        traces: &[String],
        names: &[String; 3],
    ) -> Result<String, Error> {
        for (parameter, argument) in template.parameters.iter().zip(&expr.operands) {
            if body.contains(&format!("({parameter}, a"))
                || body.contains(&format!("({parameter}, b"))
                || body.contains(&format!("= {parameter}_"))
            {
                self.observed(argument)?;
            } else {
                self.as_argument(argument, |scope| scope.formula(argument))?;
            }
        }
        let argument = |name: &str| template.parameters.iter().position(|&it| it == name).map(|at| &expr.operands[at]);
        let trace = |letter: &str| TRACES.iter().position(|&it| it == letter).map(|at| &traces[at]);
        let process = |letter: &str| ["i", "j", "k"].iter().position(|&it| it == letter).map(|at| &names[at]);
        let exchanged = self.shape(template, expr)?.has_pair.then_some([names[1].as_str(), names[2].as_str()]);
        let source = Source::new("template", body);
        let (mut parser, mut text) = (Parser::new(&source, Lexicon::PLAIN)?, String::new());
        while !parser.peek().is_empty() {
            let words: [&str; 8] = std::array::from_fn(|at| parser.text_ahead(at));
            // The argument, the trace and the process of `p_a[i]`, if that starts at this word.
            let applied = |at: usize| {
                let (name, letter) = words[at].rsplit_once('_')?;
                Some((argument(name)?, trace(letter)?, process(words[at + 2])?))
            };
            let (word, compared) = (words[0], trace(words[4]).zip(trace(words[6])));
            let (piece, tokens) = match (applied(0), applied(5).filter(|_| words[4] == "="), compared) {
                (Some((list, left, i)), Some((_, right, j)), _) => {
                    (self.equations(Some(list), Sides { places: [[left, i], [right, j]], exchanged })?, 9)
                }
                (Some((argument, trace, process)), ..) => (self.written(argument, trace, process), 4),
                (.., Some((left, right))) if word == "same" => {
                    (self.same(argument(words[2]), left, right, &names[0])?, 8)
                }
                _ => match argument(word) {
                    Some(argument) => (self.source.slice(argument.span).to_owned(), 1),
                    None => (trace(word).or(process(word)).map_or(word, String::as_str).to_owned(), 1),
                },
            };
            let end = parser.ahead(tokens - 1).span.end;
            (0..tokens).for_each(|_| _ = parser.take());
            text = text + &piece + source.slice(Span { start: end, end: parser.span().start });
        }
        Ok(text)
    }

    /// Reads an argument where it stands, so that its mistakes have a place in the user's file. Also returns
    /// the binder of its process.
    fn as_argument<T>(
        &mut self,
        argument: &Expr,
        read: impl FnOnce(&mut Self) -> Result<T, Error>,
    ) -> Result<(Binder, T), Error> {
        if argument.contains(&Expr::is_temporal) {
            return Err(self.error(argument, "temporal operators are not allowed here"));
        }
        let (outer, binder) = (self.bound.len(), self.system.terms.binder("i", processes()));
        let each = self.bound_value(binder);
        if !self.is_taken("i") {
            self.bound.push(("i".to_owned(), Binding::Value(each.clone().leaves())));
        }
        let saved = (take(&mut self.traces), self.unsuffixed.replace(0), self.implicit.replace(each));
        let result = read(self)?;
        (self.traces, self.unsuffixed, self.implicit) = saved;
        self.bound.truncate(outer);
        Ok((binder, result))
    }

    /// The leaves of an item or a list in braces, on trace 0.
    pub fn observed(&mut self, list: &Expr) -> Result<(Binder, Vec<Leaf>), Error> {
        self.observed_items(list).map(|(each, items)| (each, items.concat()))
    }

    /// The same, item by item.
    pub fn observed_items(&mut self, list: &Expr) -> Result<(Binder, Vec<Vec<Leaf>>), Error> {
        self.as_argument(list, |scope| {
            let mut leaves = Vec::new();
            for item in scope.items(list) {
                match scope.is_everything(item) {
                    true => scope.variable_names().iter().for_each(|name| leaves.push(scope.read(name, 0))),
                    false => leaves.push(scope.value(item)?),
                }
            }
            Ok(leaves)
        })
    }

    fn items<'e>(&self, list: &'e Expr) -> &'e [Expr] {
        if list.kind == Kind::Set { &list.operands } else { std::slice::from_ref(list) }
    }

    fn is_everything(&self, item: &Expr) -> bool {
        item.name() == Some(EVERYTHING) && !self.is_taken(EVERYTHING)
    }

    fn same(&mut self, list: Option<&Expr>, left: &str, right: &str, process: &str) -> Result<String, Error> {
        let sides = Sides { places: [[left, process], [right, process]], exchanged: None };
        Ok(format!("(forall {process}. {})", self.equations(list, sides)?))
    }

    /// That each item, or without a list each variable, is the same on both sides.
    fn equations(&mut self, list: Option<&Expr>, sides: Sides) -> Result<String, Error> {
        let items = list.map(|list| self.items(list)).filter(|items| !items.iter().any(|it| self.is_everything(it)));
        let mut equations = Vec::new();
        for item in items.unwrap_or_default() {
            equations.push(self.equation(item, sides)?);
        }
        for name in self.variable_names().iter().filter(|_| items.is_none()) {
            let [left, right] = sides.places.map(|[trace, process]| {
                let index = if self.is_of_process(name) { format!("[{process}]") } else { String::new() };
                format!("{}_{trace}{index}", super::show::spelled(name))
            });
            let mut leaves = self.read(name, 0);
            if self.is_of_process(name) {
                leaves.iter_mut().for_each(|leaf| _ = leaf.path.remove(0));
            }
            equations.push(format!("{left} = {}", self.renamed(right, &leaves, sides, list)?));
        }
        Ok(equations.join(" & "))
    }

    /// The right side of an equation, with the exchanged processes renamed if its leaves can name a process.
    fn renamed(&self, right: String, leaves: &[Leaf], sides: Sides, at: Option<&Expr>) -> Result<String, Error> {
        let has_processes = |values: &Domain| values.sorts.contains(&Sort::PROCESS);
        let names_processes = leaves.iter().any(|leaf| {
            has_processes(&leaf.scalar.values)
                || leaf.indices().into_iter().any(|index| has_processes(self.system.terms.binder_domain(index)))
        });
        match (sides.exchanged.filter(|_| names_processes), at) {
            (None, _) => Ok(right),
            (_, Some(at)) if self.vocabulary.definitions.contains_key(EXCHANGED) => {
                Err(self
                    .error(at, format!("this needs the built-in `{EXCHANGED}`, so rename the definition of that name")))
            }
            (Some([one, other]), _) => Ok(format!("{EXCHANGED}({right}, {one}, {other})")),
        }
    }

    /// Unlike `=`, this holds for an item that is missing on both sides, or else a run would differ from itself.
    fn equation(&mut self, item: &Expr, sides: Sides) -> Result<String, Error> {
        let (_, leaves) = self.observed(item)?;
        let [left, right] = sides.places.map(|[trace, process]| self.written(item, trace, process));
        let right = self.renamed(right, &leaves, sides, Some(item))?;
        if !leaves.iter().any(|leaf| self.system.terms.domain(leaf.scalar.term).contains(Value::MISSING)) {
            return Ok(format!("{left} = {right}"));
        }
        // What is read from a variable is missing as a whole, and only then unequal to itself.
        let mut root = item;
        while matches!(root.kind, Kind::Index | Kind::Field(_)) {
            root = &root.operands[0];
        }
        let is_read = root.name().is_some_and(|name| self.binding(name).is_none() && self.is_variable(name));
        if leaves.len() > 1 && !is_read {
            return Err(self.error(item, "a part of this item can be missing, so list its parts as items"));
        }
        Ok(format!("({left} = {right} | {left} != {left} & {right} != {right})"))
    }

    /// An argument speaks of process `i` on no trace, and a variable without a process means that of `i`.
    /// This is its text for a given trace and process.
    fn written(&self, item: &Expr, trace: &str, process: &str) -> String {
        let text = self.rewritten(item, trace, [process; 2], false);
        if matches!(item.kind, Kind::Name(_) | Kind::Index | Kind::Field(_) | Kind::Call(_)) {
            text
        } else {
            format!("({text})")
        }
    }

    /// `own` stands for the argument's `i`, and `implicit` for the process that it leaves out.
    fn rewritten(&self, expr: &Expr, trace: &str, [own, implicit]: [&str; 2], is_indexed: bool) -> String {
        let (mut text, mut span, mut operands) = (String::new(), expr.span, &expr.operands[..]);
        match &expr.kind {
            Kind::Name(name) if name == "i" && !self.is_taken("i") => return own.to_owned(),
            Kind::Name(name) if self.has(name) && self.binding(name).is_none() => {
                let index =
                    if self.is_of_process(name) && !is_indexed { format!("[{implicit}]") } else { String::new() };
                return format!("{}_{trace}{index}", self.source.slice(span));
            }
            Kind::Call(name) if self.has(name) || ABOUT_A_RULE.contains(&name.as_str()) => {
                if operands.is_empty() && self.is_of_process(name) {
                    return format!("{name}_{trace}({implicit})");
                }
                text = format!("{name}_{trace}");
                span.start += name.len() as u32;
                if !self.vocabulary.definitions.contains_key(name) {
                    operands = operands.first().map_or(operands, |rule| &rule.operands);
                }
            }
            _ => {}
        }
        let processes = if binds(expr, "i") { ["i"; 2] } else { [own, implicit] };
        let operands = if matches!(expr.kind, Kind::Quantified(..) | Kind::Count(_) | Kind::Aggregate(..)) {
            &operands[..1]
        } else {
            operands
        };
        // The `true` that stands for the last branch of `?:` has no text of its own.
        for (number, operand) in operands.iter().enumerate().filter(|(_, it)| !matches!(it.kind, Kind::Bool(_))) {
            text += self.source.slice(Span { end: operand.span.start, ..span });
            text += &self.rewritten(operand, trace, processes, number == 0 && expr.kind == Kind::Index);
            span.start = operand.span.end;
        }
        text + self.source.slice(span)
    }
}
