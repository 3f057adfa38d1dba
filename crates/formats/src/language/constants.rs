//! The values of constants: those that the file gives, those that the user sets, and the axioms about the others.

use hyperreg_model::error::{Error, nearest};
use hyperreg_model::rules::{Domain, Term, Value};

use super::parse::{Declaration, Text};
use super::scope::Scope;
use super::show::show_domain;
use super::types::{Leaf, kind_name};
use crate::syntax::Expr;

/// The text that the last of the settings gives a constant.
fn setting<'s>(settings: &'s [(String, String)], name: &str) -> Option<&'s str> {
    settings.iter().rfind(|(other, _)| other == name).map(|(_, text)| text.as_str())
}

fn refusal(name: &str, text: &str, cause: &str) -> Error {
    Error::usage(format!("--const {name}={text}: {cause}"))
}

impl Scope<'_> {
    fn set_value(&self, name: &str, text: &str) -> Result<Value, Error> {
        let value = match text {
            "true" | "false" => Some(Value::Bool(text == "true")),
            "none" => Some(self.none()),
            _ => {
                text.parse().ok().map(Value::Number).or_else(|| self.system.terms.find_symbol(text).map(Value::Symbol))
            }
        };
        value.ok_or_else(|| {
            refusal(name, text, "expected a number, `true`, `false`, `none` or a value of an enumeration")
        })
    }

    /// `const name = written`, unless a setting gives it another value of the same kind.
    pub fn name_constant(&mut self, name: &str, written: &Expr, settings: &[(String, String)]) -> Result<(), Error> {
        let scalar = self.scalar(written)?;
        let Some(mut value) = self.system.terms.value(scalar.term) else {
            return Err(self.error(written, "this is no constant with a value; `define` names any expression"));
        };
        if let Some(text) = setting(settings, name) {
            let new = self.set_value(name, text)?;
            if std::mem::discriminant(&new) != std::mem::discriminant(&value) {
                let kind = kind_name(&self.system.terms, &Domain::around(value));
                return Err(refusal(name, text, &format!("the constant is {kind}")));
            }
            value = new;
        }
        let mut constant = self.constant(value);
        if matches!(value, Value::Symbol(_)) && value != self.none() && value != Value::MISSING {
            // It may be set to any value of its enumeration, so the file may compare it with each.
            let types = self.vocabulary.types.values().flatten().map(|(_, domain)| domain);
            let domains = types.chain(self.system.terms.variables.iter().map(|variable| &variable.domain));
            let symbols = domains.filter(|domain| domain.contains(value)).flat_map(|domain| domain.symbols.clone());
            let mut symbols: Vec<_> = symbols.filter(|&symbol| Value::Symbol(symbol) != self.none()).collect();
            symbols.sort_unstable();
            symbols.dedup();
            constant.values = constant.values.union(&Domain::enumeration(symbols));
        }
        self.vocabulary.constants.insert(name.to_owned(), constant);
        Ok(())
    }

    /// That a constant without a value has the one that is set.
    fn has_set_value(&mut self, name: &str, text: &str) -> Result<Term, Error> {
        let leaves = self.read(name, 0);
        let scalar = match &leaves[..] {
            [Leaf { path, scalar }] if path.is_empty() => scalar,
            _ => return Err(refusal(name, text, &format!("{} cannot be set", self.described(&leaves)))),
        };
        let (value, terms) = (self.set_value(name, text)?, &mut self.system.terms);
        if !scalar.values.contains(value) {
            return Err(refusal(
                name,
                text,
                &format!("the type of the constant is {}", show_domain(terms, &scalar.values)),
            ));
        }
        Ok(terms.is(scalar.term, value))
    }

    fn axiom(&mut self, written: &Expr) -> Result<Term, Error> {
        let (axiom, system) = (self.whole_condition(written)?, &*self.system);
        let Some(variable) = system.terms.reads([axiom]).into_iter().find(|it| !system.constants.contains(it)) else {
            return Ok(axiom);
        };
        let name = &system.terms.variable(variable).name;
        Err(self.error(written, format!("an axiom reads only constants, but `{name}` is a variable; write `init`")))
    }

    /// All that restricts the constants without a value: the axioms of the file, and the settings.
    pub fn axioms(&mut self, text: &Text, settings: &[(String, String)]) -> Result<Vec<Term>, Error> {
        let mut axioms = text.axioms.iter().map(|axiom| self.axiom(axiom)).collect::<Result<Vec<_>, _>>()?;
        let mut declared = Vec::new();
        for declaration in &text.declarations {
            match declaration {
                Declaration::Constant(name, _) => declared.push(name.as_str()),
                Declaration::OpenConstants { names, .. } => {
                    for (name, _) in names {
                        declared.push(name.as_str());
                        axioms.extend(setting(settings, name).map(|text| self.has_set_value(name, text)).transpose()?);
                    }
                }
                _ => {}
            }
        }
        if let Some((name, _)) = settings.iter().find(|(name, _)| !declared.contains(&name.as_str())) {
            let hint = nearest(name, declared);
            return Err(Error::usage(format!("{} has no constant `{name}`{hint}", self.source.name())));
        }
        Ok(axioms)
    }
}
