//! Statements.

use hyperreg_model::error::Error;

use super::{Meaning, Reader};
use crate::murphi::tree::{Alias, Expr, Kind, Statement};
use crate::syntax::TokenKind;

impl Reader<'_> {
    pub(super) fn is_at_end_of_block(&self) -> bool {
        self.word().starts_with("end")
            || matches!(self.word(), "else" | "elsif" | "case")
            || self.parser.at(TokenKind::End)
    }

    pub(super) fn statements(&mut self) -> Result<Vec<Statement>, Error> {
        let mut statements = Vec::new();
        self.skip_semicolons();
        while !self.is_at_end_of_block() {
            statements.extend(self.statement()?);
            if !self.skip_semicolons() && !self.is_at_end_of_block() {
                return Err(self.expected("`;`"));
            }
        }
        Ok(statements)
    }

    pub(super) fn is_at_statement_keyword(&self) -> bool {
        matches!(self.word(), "if" | "switch" | "for" | "while" | "alias" | "clear" | "undefine" | "return" | "put")
            || matches!(self.word(), "assert" | "invariant" | "error")
            || matches!(self.any_word(), "assume" | "cover" | "multisetadd" | "multisetremove" | "multisetremovepred")
    }

    /// `None` for one that does nothing.
    fn statement(&mut self) -> Result<Option<Statement>, Error> {
        let (span, word) = (self.parser.span(), self.any_word());
        if !self.is_at_statement_keyword() {
            return self.assignment_or_call().map(Some);
        }
        self.parser.take();
        Ok(Some(match word {
            "if" => self.nested(Self::if_statement)?,
            "switch" => self.nested(Self::switch)?,
            "for" => self.scoped(Self::for_loop)?,
            "while" => self.nested(Self::while_loop)?,
            "alias" => self.scoped(Self::alias_statement)?,
            "put" if self.string().is_some() => return Ok(None),
            "error" => {
                let message = self.string().ok_or_else(|| self.expected("a message in quotation marks"))?;
                Statement::Assert { condition: None, message: Some(message), span }
            }
            "assert" | "invariant" => {
                let (condition, message) = self.named_condition()?;
                Statement::Assert { condition: Some(condition), message, span }
            }
            "assume" => Statement::Assume(self.named_condition()?.0),
            "cover" => {
                let (condition, message) = self.named_condition()?;
                self.program.cover_statements.push((message, span));
                Statement::Cover(condition, span)
            }
            "multisetadd" | "multisetremove" | "multisetremovepred" => self.multiset_statement(word)?,
            _ => self.simple_statement(word)?,
        }))
    }

    fn simple_statement(&mut self, word: &str) -> Result<Statement, Error> {
        Ok(match word {
            "put" => Statement::Put(self.expression()?),
            "clear" => Statement::Clear(self.target("a variable")?),
            "undefine" => {
                let target = self.target("a variable")?;
                let undefined = Expr { kind: Kind::Undefined, of: target.of, span: target.span };
                Statement::Assign(target, undefined)
            }
            _ => match self.result {
                Some(of) => Statement::Return(Some(self.value_for(of)?)),
                None if self.word() == ";" || self.is_at_end_of_block() => Statement::Return(None),
                None => return Err(self.parser.error("only a function returns a value")),
            },
        })
    }

    /// Rumur takes the name on either side.
    pub(super) fn named_condition(&mut self) -> Result<(Expr, Option<String>), Error> {
        let (name, condition) = (self.string(), self.condition()?);
        Ok((condition, name.or_else(|| self.string())))
    }

    fn assignment_or_call(&mut self) -> Result<Statement, Error> {
        if let Some(Meaning::Routine(routine)) = self.meaning() {
            return self.call(routine).map(Statement::Call);
        }
        let target = self.target("a statement")?;
        self.expect(":=")?;
        self.value_for(target.of).map(|value| Statement::Assign(target, value))
    }

    fn otherwise(&mut self, end: &str) -> Result<Vec<Statement>, Error> {
        let statements = if self.eat("else") { self.statements()? } else { Vec::new() };
        self.end(end).map(|()| statements)
    }

    fn if_statement(&mut self) -> Result<Statement, Error> {
        let mut arms = Vec::new();
        while arms.is_empty() || self.eat("elsif") {
            arms.push((self.condition()?, self.expect("then").and_then(|()| self.statements())?));
        }
        Ok(Statement::If(arms, self.otherwise("endif")?))
    }

    fn switch(&mut self) -> Result<Statement, Error> {
        let (value, mut cases) = (self.expression()?, Vec::new());
        if !self.program.types[value.of].is_simple() {
            return Err(self.error(value.span, "expected a value of a simple type, not an array or a record"));
        }
        while self.eat("case") {
            let mut labels = Vec::new();
            while labels.is_empty() || self.eat(",") {
                let label = self.expression()?;
                labels.push(self.fitted(label, value.of)?);
            }
            cases.push((labels, self.expect(":").and_then(|()| self.statements())?));
        }
        Ok(Statement::Switch(value, cases, self.otherwise("endswitch")?))
    }

    fn for_loop(&mut self) -> Result<Statement, Error> {
        let (mut counters, statements) = (self.counters()?, self.statements()?);
        self.end("endfor")?;
        let outermost = counters.remove(0);
        let body = counters.into_iter().rev().fold(statements, |body, counter| vec![Statement::For(counter, body)]);
        Ok(Statement::For(outermost, body))
    }

    fn while_loop(&mut self) -> Result<Statement, Error> {
        let (condition, body) = (self.condition()?, self.expect_do().and_then(|()| self.statements())?);
        self.end("endwhile").map(|()| Statement::While(condition, body))
    }

    fn alias_statement(&mut self) -> Result<Statement, Error> {
        let (aliases, body) = (self.aliases()?, self.statements()?);
        self.end("endalias").map(|()| Statement::Alias(aliases, body))
    }

    /// Up to and with `do`. It declares them.
    pub(super) fn aliases(&mut self) -> Result<Vec<Alias>, Error> {
        let (mut aliases, start) = (Vec::new(), self.parser.position);
        while self.parser.position == start || self.parser.at(TokenKind::Name) {
            let name = self.parser.name("a name")?;
            self.expect(":")?;
            let (starts_writable, expr) = (self.is_at_writable(), self.expression()?);
            let is_writable = starts_writable && matches!(expr.kind, Kind::Designator(..));
            match expr.constant() {
                Some(value) => self.declare(name, Meaning::Constant(value, expr.of, None))?,
                None => {
                    aliases.push(Alias { slot: self.declare_local(name, expr.of, is_writable)?, expr, is_writable })
                }
            }
            self.skip_semicolons();
        }
        self.expect_do().map(|()| aliases)
    }
}
