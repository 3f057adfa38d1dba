//! Named expressions, which are expanded where they are used.

use std::mem::{replace, take};

use super::{Cases, Process, Scope};
use crate::error::Error;
use crate::formats::syntax::{Expr, Kind};
use crate::limits;
use crate::source::{Source, Span};

/// The uses of definitions in one rule or formula, those inside definitions included.
const MOST_EXPANSIONS: usize = 1 << 13;

/// Its body sees only its parameters and the definitions before it, so expansion ends.
pub(crate) struct Definition {
    pub name: String,
    pub parameters: Vec<(String, Span)>,
    pub body: Expr,
    pub source: Source,
}

impl Scope<'_> {
    /// The number of the definition that the expression uses, and the trace that it is read on.
    pub(super) fn definition(&self, expr: &Expr) -> Result<Option<(usize, usize)>, Error> {
        let base = if matches!(expr.kind, Kind::Index) { &expr.operands[0] } else { expr };
        let (Kind::Name(name) | Kind::Call(name)) = &base.kind else { return Ok(None) };
        let find = |name: &str| self.names.definitions.iter().position(|definition| definition.name == name);
        if find(name).or_else(|| find(name.rsplit_once('_')?.0)).is_none() {
            return Ok(None);
        }
        let (own, trace) = self.on_trace(name, base.span)?;
        Ok(find(own).map(|number| (number, trace)))
    }

    pub(super) fn expand(&mut self, number: usize, trace: usize, expr: &Expr) -> Result<Cases, Error> {
        let all = self.names.definitions;
        let Definition { name, parameters, body, source } = &all[number];
        let written = &expr.operands[usize::from(matches!(expr.kind, Kind::Index))..];
        let mut arguments = written.iter().map(|argument| self.process(argument)).collect::<Result<Vec<_>, _>>()?;
        if arguments.is_empty() && parameters.len() == 1 {
            arguments.extend(self.implicit.map(Process::from));
        }
        if arguments.len() != parameters.len() {
            let cause = format!("`{name}` takes {} process(es), not {}", parameters.len(), arguments.len());
            return Err(self.source.error(expr.span, cause));
        }
        (self.depth, self.expansions) = (self.depth + body.depth + 1, self.expansions + 1);
        if self.depth > limits::NESTING || self.expansions > MOST_EXPANSIONS {
            let limit = format!("{} levels or {MOST_EXPANSIONS} uses", limits::NESTING);
            return Err(self.source.error(expr.span, format!("the definitions expand past the limit of {limit}")));
        }
        let bound = parameters.iter().zip(&arguments).map(|((name, _), at)| (name.clone(), at.index)).collect();
        let outer = (
            replace(&mut self.source, source),
            replace(&mut self.bound, bound),
            take(&mut self.traces),
            replace(&mut self.trace, trace),
            take(&mut self.implicit),
        );
        self.names.definitions = &all[..number];
        let cases = self.cases(body);
        (self.source, self.bound, self.traces, self.trace, self.implicit) = outer;
        (self.names.definitions, self.depth) = (all, self.depth - body.depth - 1);
        let placed = |when| arguments.iter().fold(when, |when, at| at.satisfies(when));
        Ok(cases?.into_iter().map(|(value, when)| (value, placed(when))).collect())
    }
}
