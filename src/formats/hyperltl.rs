//! HyperLTL over finite models, in the dialects of HyperLasso, HyperQB and AutoHyper.

use super::syntax::{Expr, Grammar, Kind, Lexicon, Parser, TokenKind};
use super::terms::{Names, term};
use crate::error::{Error, nearest};
use crate::limits;
use crate::logic::{Formula, Hyper, Trace};
use crate::model::finite::{Model, Term, TermKind};
use crate::model::typing::Typing;
use crate::source::Source;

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

    fn special(&self, expr: &Expr) -> Result<Option<Term>, Error> {
        let name = match (&expr.kind, expr.operands.get(1).and_then(Expr::name)) {
            (Kind::OnTrace(name), _) => name.as_str(),
            (Kind::Index, Some(name)) if self.trace.is_none() || self.find(name).is_some() => name,
            _ => return Ok(None),
        };
        let trace = self.find(name).ok_or_else(|| {
            let hint = nearest(name, self.prefix.iter().map(|trace| trace.name.as_str()));
            self.source.error(expr.span, format!("the trace `{name}` is not bound by a quantifier{hint}"))
        })?;
        let inner = term(&Scope { trace: Some(trace), ..*self }, &expr.operands[0])?;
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

/// The formula, over one model for all traces or one for each.
pub(crate) fn read(source: &Source, models: &[Model]) -> Result<Hyper<Term>, Error> {
    let mut parser = Parser::new(source, Lexicon::HYPERLTL)?;
    let grammar = dialect(&parser);
    let expr = parser.expression(grammar)?.with_past_operators(&|_| false);
    parser.expect_end()?;
    let (mut prefix, mut body) = (Vec::<Trace>::new(), &expr);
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
    let (scope, mut typing) =
        (Scope { source, prefix: &prefix, models: &models, trace: None }, Typing::new(models.clone()));
    let body = body.formula(source, &mut |leaf| {
        let atom = term(&scope, leaf)?;
        typing.condition(source, &atom).map(|()| Formula::Atom(atom))
    });
    let body = body.map_err(|mut error| {
        if grammar == Grammar::HyperQb && error.message.contains("a Boolean") {
            error.message += "; in HyperQB's dialect `=` binds loosest, so put each comparison in parentheses";
        }
        error
    })?;
    Ok(Hyper { prefix, body, index_names: Vec::new() })
}
