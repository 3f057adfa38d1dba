//! The file as a whole: rules, start states and invariants, and the rulesets and aliases around them.

use std::rc::Rc;

use hyperreg_model::error::Error;
use hyperreg_model::limits;
use hyperreg_model::source::Span;

use super::Reader;
use crate::murphi::tree::{Body, Expr, Header, Item};
use crate::syntax::TokenKind;

impl Reader<'_> {
    pub(super) fn file(&mut self) -> Result<(), Error> {
        while !self.parser.at(TokenKind::End) {
            match self.word() {
                "const" | "type" | "var" => drop(self.declarations()?),
                "procedure" | "function" => self.routine()?,
                _ => self.item("a declaration, a rule, a start state or an invariant")?,
            }
            self.skip_semicolons();
        }
        if let Some(&span) = self.complements.first().filter(|_| !self.program.types.has_negative_range()) {
            let cause = "in a file without negative numbers, the value of `~` depends on the width that Rumur picks";
            return Err(self.error(span, format!("{cause}; mask it with `&`")));
        }
        if self.program.starts.is_empty() { Err(self.parser.error("the file has no `startstate`")) } else { Ok(()) }
    }

    fn item(&mut self, what: &str) -> Result<(), Error> {
        let (span, word) = (self.parser.span(), self.any_word());
        if !matches!(word, "rule" | "startstate" | "ruleset" | "alias" | "choose")
            && !matches!(word, "invariant" | "assert" | "assume" | "cover" | "liveness")
        {
            return Err(self.expected(what));
        }
        self.parser.take();
        match word {
            "ruleset" | "alias" | "choose" => self.scoped(|it| it.group(word))?,
            "rule" => self.rule(span)?,
            "startstate" => {
                let name = self.string().unwrap_or_else(|| format!("startstate_{}", self.program.starts.len() + 1));
                let body = self.body("endstartstate")?;
                self.program.starts.push(self.enclosed(name, span, None, body));
            }
            _ => {
                let (condition, name) = self.named_condition()?;
                let span = self.parser.since(span);
                let mut item = self.enclosed(String::new(), span, Some(condition), Body::default());
                let (kind, items) = match word {
                    "assume" => (word, &mut self.program.assumptions),
                    "cover" => (word, &mut self.program.covers),
                    "liveness" => (word, &mut self.program.liveness),
                    _ => ("invariant", &mut self.program.invariants),
                };
                item.name = name.unwrap_or_else(|| format!("{kind}_{}", items.len() + 1));
                items.push(item);
            }
        }
        Ok(())
    }

    fn enclosed(&self, name: String, span: Span, condition: Option<Expr>, body: Body) -> Item {
        Item { name, span, headers: self.headers.clone(), condition, body }
    }

    fn group(&mut self, word: &str) -> Result<(), Error> {
        let outer = self.headers.len();
        let headers: Vec<Header> = match word {
            "ruleset" => self.counters()?.into_iter().map(Header::Ruleset).collect(),
            "alias" => self.aliases()?.into_iter().map(Header::Alias).collect(),
            _ => {
                let mut chosen = Vec::new();
                while chosen.is_empty() || self.skip_semicolons() && self.word() != "do" {
                    chosen.push(Header::Choose(self.elements(false)?));
                }
                self.expect_do().map(|()| chosen)?
            }
        };
        self.headers.extend(headers.into_iter().map(Rc::new));
        if self.headers.len() > limits::NESTING {
            return Err(self.parser.too_deep());
        }
        while !self.is_at_end_of_block() {
            self.item("a rule, a start state or an invariant")?;
            self.skip_semicolons();
        }
        self.headers.truncate(outer);
        self.end(&format!("end{word}"))
    }

    fn rule(&mut self, span: Span) -> Result<(), Error> {
        if self.parser.at(TokenKind::Number) && self.parser.ahead(1).kind != TokenKind::Symbol {
            return Err(self.parser.error("priorities of rules are not supported"));
        }
        let name = self.string().filter(|name| !name.is_empty());
        let name = name.unwrap_or_else(|| format!("rule_{}", self.program.rules.len() + 1));
        let mut guard = None;
        if self.is_at_guard() {
            guard = Some(self.condition()?);
            self.expect("==>")?;
        }
        let body = self.body("endrule")?;
        self.program.rules.push(self.enclosed(name, span, guard, body));
        Ok(())
    }

    /// A rule needs neither a guard nor `begin`, so a name may start its guard or its first statement.
    fn is_at_guard(&self) -> bool {
        if self.is_at_statement_keyword() || self.is_at_end_of_block() {
            return false;
        }
        if !self.parser.at(TokenKind::Name) {
            return !matches!(self.word(), "begin" | "const" | "type" | "var" | ";");
        }
        let mut depth = 0;
        let follows = self.words[self.parser.position..].iter().find(|&&word| {
            depth += i32::from(matches!(word, "[" | "(")) - i32::from(matches!(word, "]" | ")"));
            depth <= 0 && !matches!(word, "" | "." | "]" | ")")
        });
        !follows.is_some_and(|word| matches!(*word, ":=" | ";" | "end" | "endrule"))
    }
}
