//! HyperLTL over finite models, in the dialects of HyperLasso, HyperQB and AutoHyper.

use hyperreg_model::error::{Error, nearest};
use hyperreg_model::finite::{Model, Term, TermKind};
use hyperreg_model::logic::{Formula, Hyper, Trace};
use hyperreg_model::source::{Source, Span};
use hyperreg_model::typing::Typing;
use hyperreg_model::word::WordType;
use hyperreg_model::{Operator, limits};
use rustc_hash::FxHashSet;

use super::syntax::{Expr, Grammar, Kind, Lexicon, Op, Parser, TokenKind, Unary};
use super::terms::{Names, is_path, term};
use super::{Regrouped, foreign};

type Readings = (Hyper<Term>, Option<Regrouped<Hyper<Term>>>);

#[derive(Clone, Copy)]
struct Scope<'a> {
    source: &'a Source,
    prefix: &'a [Trace],
    models: &'a [&'a Model],
    trace: Option<usize>,
}

impl Scope<'_> {
    fn find(&self, name: &str) -> Option<usize> {
        self.prefix.iter().position(|trace| trace.name == name)
    }

    /// Refuses a path such as `a[A][0]`, in which the trace does not come last.
    fn ensure_trace_is_last(&self, path: &Expr) -> Result<(), Error> {
        let mut bases =
            std::iter::successors(Some(path), |part| part.operands.first().filter(|_| is_path(part))).skip(1);
        let trace =
            |part: &Expr| part.operands.get(1)?.name().filter(|name| self.find(name).is_some()).map(str::to_owned);
        let Some((inner, trace)) = bases.find_map(|part| Some((part, trace(part).filter(|_| is_path(part))?))) else {
            return Ok(());
        };
        let rest = self.source.slice(Span { start: inner.span.end, end: path.span.end });
        let start = self.source.slice(inner.operands[0].span);
        Err(self.source.error(path.span, format!("the trace comes last: write `{start:.100}{rest:.100}[{trace}]`")))
    }
}

impl Names for Scope<'_> {
    fn source(&self) -> &Source {
        self.source
    }

    fn model(&self) -> Option<&Model> {
        self.trace.map(|trace| self.models[trace])
    }

    fn is_symbol(&self, name: &str) -> bool {
        self.models.iter().any(|model| model.symbols.contains(name))
    }

    fn word_type(&self, term: &Term) -> Option<WordType> {
        let value = term.first_value();
        match value.kind {
            TermKind::On(trace) => Scope { trace: Some(trace), ..*self }.word_type(&value.operands[0]),
            _ => self.models[self.trace.unwrap_or(0)].word_type(value),
        }
    }

    fn special(&mut self, expr: &Expr) -> Result<Option<Term>, Error> {
        self.ensure_trace_is_last(expr)?;
        let name = match (&expr.kind, expr.operands.get(1).and_then(Expr::name)) {
            (Kind::OnTrace(name), _) => name.as_str(),
            (Kind::Index, Some(name)) if self.trace.is_none() || self.find(name).is_some() => name,
            _ => return Ok(None),
        };
        let trace = self.find(name).ok_or_else(|| {
            let hint = nearest(name, self.prefix.iter().map(|trace| trace.name.as_str()));
            self.source.error(expr.span, format!("the trace `{name}` is not bound by a quantifier{hint}"))
        })?;
        let inner = term(&mut Scope { trace: Some(trace), ..*self }, &expr.operands[0])?;
        Ok(Some(inner.wrap(TermKind::On(trace)).at(expr.span)))
    }
}

fn dialect(parser: &Parser) -> Grammar {
    let marks_trace = |ahead: usize| parser.text_ahead(ahead) == "}" && parser.text_ahead(ahead + 1).starts_with('_');
    if (0..parser.tokens.len()).any(|ahead| parser.ahead(ahead).kind == TokenKind::Quoted || marks_trace(ahead)) {
        Grammar::AutoHyper
    } else if matches!(parser.peek(), "Forall" | "Exists") {
        Grammar::HyperQb
    } else {
        Grammar::Finite
    }
}

/// The smallest parts in which two readings of one text differ.
fn difference<'a>(loose: &'a Expr, tight: &'a Expr) -> Option<(&'a Expr, &'a Expr)> {
    let (own, other) = (&loose.operands, &tight.operands);
    let is_equality = |expr: &Expr| matches!(expr.kind, Kind::Op(Op::Value(Operator::Equal | Operator::Unequal)));
    let is_not = |expr: &Expr| expr.kind == Kind::Unary(Unary::Not);
    // `(~a) = b` and `~(a = b)` say the same.
    if is_equality(loose)
        && is_not(&own[0])
        && is_not(tight)
        && is_equality(&other[0])
        && own[1].span == other[0].operands[1].span
    {
        return difference(&own[0].operands[0], &other[0].operands[0])
            .or_else(|| difference(&own[1], &other[0].operands[1]));
    }
    if loose.kind != tight.kind || !own.iter().map(|part| part.span).eq(other.iter().map(|part| part.span)) {
        return Some((loose, tight));
    }
    own.iter().zip(other).find_map(|(loose, tight)| difference(loose, tight))
}

/// The text of an expression, with parentheses round each operand that has an operator.
fn grouped(source: &Source, expr: &Expr) -> String {
    let (mut text, mut done) = (String::new(), expr.span.start);
    let between = |start, end| source.slice(Span { start, end }).replace(['(', ')'], "");
    for operand in expr.operands.iter().filter(|_| matches!(expr.kind, Kind::Op(_) | Kind::Unary(_) | Kind::Past(_))) {
        let (inner, is_compound) =
            (grouped(source, operand), matches!(operand.kind, Kind::Op(_) | Kind::Unary(_) | Kind::Past(_)));
        text += &between(done, operand.span.start);
        text += &if is_compound { format!("({inner})") } else { inner };
        done = operand.span.end;
    }
    let text = if text.is_empty() { source.slice(expr.span) } else { &text };
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// The formula, over one model for all traces or one for each, and its other reading if it has one.
///
/// A capital `Forall` is HyperQB's, where `=` binds loosest. People write it with a tight `=` as well, so
/// the types decide which is meant. Where both have the right types, HyperQB's comes first.
pub fn read(source: &Source, models: &[Model]) -> Result<Readings, Error> {
    let names = models.iter().flat_map(|model| model.names.keys().chain(model.aliases.keys()).chain(&model.symbols));
    let words: FxHashSet<&str> =
        names.filter(|name| name.contains('-')).flat_map(|name| name.split(['.', '['])).collect();
    let mut parser = Parser::with_odd_names(source, Lexicon::HYPERLTL, &|word| words.contains(word))?;
    foreign::ensure_hyperltl(&parser)?;
    let grammar = dialect(&parser);
    let mut reading = |grammar| -> Result<(Hyper<Term>, Expr), Error> {
        parser.position = 0;
        let expr = parser.expression(grammar)?.with_past_operators(&|_| false);
        parser.expect_end()?;
        Ok((elaborate(source, &expr, models)?, expr))
    };
    if grammar != Grammar::HyperQb {
        return Ok((reading(grammar)?.0, None));
    }
    match (reading(Grammar::HyperQb), reading(Grammar::Finite)) {
        (Ok((formula, loose)), Ok((other, tight))) => {
            let regrouped = difference(&loose, &tight).map(|(loose, tight)| {
                let parts = [loose, tight].map(|part| format!("{:.200}", grouped(source, part)));
                let doubt = format!(
                    "after a capital quantifier `=` may bind loosest, as in HyperQB, so this is read both as `{}` and as `{}`; add parentheses",
                    parts[0], parts[1]
                );
                Regrouped { formula: other, parts, warnings: vec![source.error(loose.span, doubt).to_string()] }
            });
            Ok((formula, regrouped))
        }
        (Ok((formula, _)), Err(_)) | (Err(_), Ok((formula, _))) => Ok((formula, None)),
        (Err(_), Err(error)) => Err(error),
    }
}

fn elaborate(source: &Source, expr: &Expr, models: &[Model]) -> Result<Hyper<Term>, Error> {
    let (mut prefix, mut body) = (Vec::<Trace>::new(), expr);
    while let Kind::Quantified(quantifier, name) = &body.kind {
        if prefix.iter().any(|trace| trace.name == *name) {
            return Err(source.error(body.span, format!("the trace `{name}` is bound twice")));
        }
        if prefix.len() == limits::TRACES {
            return Err(source.error(body.span, format!("the formula is past the limit of {} traces", limits::TRACES)));
        }
        prefix.push(Trace { quantifier: *quantifier, name: name.clone() });
        body = &body.operands[0];
    }
    if prefix.is_empty() {
        return Err(source.error(expr.span, "a formula starts with the quantifiers of its traces, such as `forall A.`"));
    }
    if models.len() != 1 && models.len() != prefix.len() {
        let (traces, given) = (prefix.len(), models.len());
        return Err(
            source.error(expr.span, format!("give one model, or one for each of the {traces} traces, not {given}"))
        );
    }
    let models: Vec<&Model> = models.iter().cycle().take(prefix.len()).collect();
    let (mut scope, mut typing) =
        (Scope { source, prefix: &prefix, models: &models, trace: None }, Typing::new(models.clone()));
    let body = body.formula(source, &mut |leaf| {
        let atom = term(&mut scope, leaf)?;
        typing.condition(source, &atom).map(|()| Formula::Atom(atom))
    })?;
    Ok(Hyper { prefix, body, index_names: Vec::new() })
}
