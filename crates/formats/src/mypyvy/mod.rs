//! The language of mypyvy, in both of its dialects. `docs/mypyvy-ivy.md` says what is read and what it means.

mod parse;
#[cfg(test)]
mod tests;

use hyperreg_model::error::Error;
use hyperreg_model::rules::{Domain, Invariant, Term, Update, Var};
use hyperreg_model::source::Source;

use crate::first_order::{
    self, Binding, Claim, Expr, Form, Macro, Meaning, Name, Reading, Signature, Specification, States, Step, Syntax,
    in_order_of_use,
};
use crate::language::Outline;
use crate::syntax::Parser;
use parse::{File, Role, Statement, Symbol};

/// The system of a file of mypyvy, and what the file claims of it.
pub fn read(source: &Source) -> Result<Specification, Error> {
    let mut parser = first_order::parser(source)?;
    let file = File::parse(&mut parser)?;
    let signature = Signature::new(source, Syntax::Mypyvy, &file.sorts)?;
    let mut reader = Reader { signature, two_states: dialect(&parser, &file)?, derived: Vec::new() };
    let formulas = reader.declare(&file)?;
    let (mut start, mut claims) = (Vec::new(), Vec::new());
    for (statement, formula) in file.statements.iter().zip(formulas) {
        let Statement { role, name, span, .. } = statement;
        let claim = |keyword| Claim::new(source, keyword, name.as_ref().map(|it| &*it.text), *span, formula.body);
        match role {
            Role::Axiom => reader.signature.check_axiom(*span, formula.body).map(|()| start.push(formula.body))?,
            Role::Init => start.push(formula.body),
            Role::Safety => claims.push(claim("safety")),
            Role::Invariant => {
                let claim = claim("invariant");
                reader.signature.system.invariants.push(Invariant { check: claim.check.clone(), is_claimed: false });
                claims.push(claim);
            }
            Role::Definition { .. } => {}
            Role::Transition => reader.transition(statement, formula)?,
        }
    }
    let mut system = reader.signature.system;
    system.initial = system.terms.and(start.into_iter().chain(reader.derived.iter().map(|pair| pair.1)));
    let mut outline = Outline::default();
    for Statement { role, name, span, .. } in &file.statements {
        match (role, name) {
            (Role::Axiom, _) => outline.axioms.push(*span),
            (Role::Definition { .. }, Some(name)) => outline.definitions.push((name.text.to_string(), *span)),
            _ => {}
        }
    }
    Ok(Specification::new(system, claims, note(&file).into_iter().collect(), outline))
}

/// What a bare symbol of a transition means. The file shows that by marking the other state.
fn dialect(parser: &Parser, file: &File) -> Result<States, Error> {
    let texts = Vec::from_iter(parser.tokens.iter().map(|token| parser.source.slice(token.span)));
    let has = |word: &str| texts.windows(2).any(|pair| pair == [word, "("]);
    if has("old") {
        return Ok(States::NewAndOld);
    }
    match file.statements.iter().find(|statement| !statement.modifies.is_empty()) {
        Some(statement) if !has("new") && !texts.contains(&"'") => {
            let cause = "the file has no `new`, `old` or prime, so it does not say which state a bare symbol means";
            Err(parser.source.error(statement.span, cause))
        }
        _ => Ok(States::OldAndNew),
    }
}

fn note(file: &File) -> Option<String> {
    let counted = |kind: &str| match file.skipped.iter().filter(|&&skipped| skipped == kind).count() {
        0 => None,
        1 => Some(format!("1 `{kind}`")),
        count => Some(format!("{count} of `{kind}`")),
    };
    let counts = Vec::from_iter(["theorem", "trace", "fbii"].into_iter().filter_map(counted));
    (!counts.is_empty()).then(|| format!("theorems and traces were not checked: the file has {}", counts.join(", ")))
}

/// The parameters and the body of a derived relation whose formula is `r(X, …) <-> body`, and so defines it.
fn as_definition(symbol: &Symbol, file: &File) -> Option<(Vec<Binding>, Expr)> {
    let (mut formula, mut bound) = (symbol.derivation.as_ref()?, Vec::new());
    while let Form::Forall(bindings) = &formula.form {
        bound.extend(bindings);
        formula = &formula.operands[0];
    }
    let (Form::Iff | Form::Equal, [left, right]) = (&formula.form, &formula.operands[..]) else { return None };
    let is_own = |side: &Expr| side.head().is_some_and(|head| head.text == symbol.name.text);
    let (head, body) = if is_own(left) { (left, right) } else { (right, left) };
    let declared = file.symbols.iter().map(|it| &it.name).chain(file.statements.iter().flat_map(|it| &it.name));
    let is_variable = |name: &str| {
        bound.iter().any(|binding| binding.name.text == name)
            || Syntax::Mypyvy.is_variable(name) && declared.clone().all(|it| it.text != name)
    };
    let mut parameters: Vec<Binding> = Vec::new();
    for (argument, sort) in head.operands.iter().zip(&symbol.arguments) {
        let name = argument.as_name().filter(|&name| is_variable(name))?;
        let is_other_sort =
            |it: &&Binding| it.name.text == name && it.sort.as_ref().is_some_and(|own| own.text != sort.text);
        if parameters.iter().any(|earlier| earlier.name.text == name) || bound.iter().any(is_other_sort) {
            return None;
        }
        parameters.push(Binding { name: argument.head()?.clone(), sort: Some(sort.clone()) });
    }
    let is_closed = body.free_names(&parameters).iter().all(|it| !is_variable(&it.text) && it.text != symbol.name.text);
    (is_own(head) && head.operands.len() == symbol.arguments.len() && is_closed).then(|| (parameters, body.clone()))
}

struct Reader<'a> {
    signature: Signature<'a>,
    two_states: States,
    /// The derived relations that their formulas do not define. Each is part of the state, and has its formula.
    derived: Vec<(Var, Term)>,
}

impl Reader<'_> {
    /// Declares every symbol and macro, and gives the formula of each statement.
    fn declare(&mut self, file: &File) -> Result<Vec<Macro>, Error> {
        let (mut defined, mut constrained) = (Vec::new(), Vec::new());
        for symbol in &file.symbols {
            if let Some((parameters, body)) = as_definition(symbol, file) {
                self.signature.derived.insert(symbol.name.text.clone());
                defined.push((&symbol.name, parameters, body));
            } else {
                let variable = self.variable(symbol)?;
                constrained.extend(symbol.derivation.as_ref().map(|formula| (variable, formula)));
            }
        }
        // A label gives way to a symbol of its name, and a statement without one has a name that nothing can use.
        let usable = |statement: &Statement| {
            let is_label = !matches!(statement.role, Role::Definition { .. } | Role::Transition);
            let is_taken = |name: &Name| is_label && file.symbols.iter().any(|symbol| symbol.name.text == name.text);
            statement
                .name
                .clone()
                .filter(|name| !is_taken(name))
                .unwrap_or(Name { text: String::new(), span: statement.span })
        };
        let used =
            |formula: &Expr, parameters| formula.free_names(parameters).iter().map(|it| it.text.clone()).collect();
        let is_macro = |it: &Statement| it.role != Role::Transition;
        let unnamed = |it: &Statement| Name { text: String::new(), span: it.span };
        let statements = file
            .statements
            .iter()
            .map(|it| (if is_macro(it) { usable(it) } else { unnamed(it) }, used(&it.formula, &it.parameters)));
        let all = Vec::from_iter(statements.chain(defined.iter().map(|it| (it.0.clone(), used(&it.2, &it.1)))));
        let mut formulas = vec![None; file.statements.len()];
        for place in in_order_of_use(self.signature.source, &all)? {
            let meaning = if let Some(statement) = file.statements.get(place) {
                let has_frame = !statement.modifies.is_empty();
                let is_two_state =
                    has_frame || matches!(statement.role, Role::Transition | Role::Definition { is_two_state: true });
                let states = if is_two_state { self.two_states } else { States::One };
                let formula =
                    Reading::new(&mut self.signature, states).closed(&statement.parameters, &statement.formula)?;
                formulas[place] = Some(formula.clone());
                if has_frame {
                    Meaning::Unusable("has `modifies`, which is not supported in a macro")
                } else {
                    Meaning::Macro(formula)
                }
            } else {
                let (_, parameters, body) = &defined[place - file.statements.len()];
                Meaning::Macro(Reading::new(&mut self.signature, States::One).closed(parameters, body)?)
            };
            if !all[place].0.text.is_empty() {
                self.signature.declare(&all[place].0, meaning)?;
            }
        }
        for (variable, formula) in constrained {
            self.derived.push((variable, Reading::new(&mut self.signature, States::One).closed(&[], formula)?.body));
        }
        Ok(formulas.into_iter().flatten().collect())
    }

    fn variable(&mut self, symbol: &Symbol) -> Result<Var, Error> {
        let signature = &mut self.signature;
        let indices = symbol.arguments.iter().map(|sort| signature.sort(sort)).collect::<Result<Vec<_>, _>>()?;
        let result = symbol.result.as_ref().map_or(Ok(Domain::boolean()), |sort| signature.sort(sort))?;
        let variable = signature.add_variable(&symbol.name, &indices, result)?;
        signature.system.constants.extend((!symbol.is_mutable).then_some(variable));
        Ok(variable)
    }

    fn transition(&mut self, statement: &Statement, formula: Macro) -> Result<(), Error> {
        let signature = &mut self.signature;
        let mut modified = Vec::from_iter(self.derived.iter().map(|pair| pair.0));
        for name in &statement.modifies {
            match signature.symbols.get(&name.text) {
                Some(Meaning::Variable(variable)) if !signature.system.constants.contains(variable) => {
                    modified.push(*variable)
                }
                Some(_) if signature.derived.contains(&name.text) => {}
                Some(_) => return Err(signature.source.error(name.span, format!("`{}` is not mutable", name.text))),
                None => return Err(signature.unknown(name)),
            }
        }
        modified.sort_unstable();
        modified.dedup();
        let terms = &mut signature.system.terms;
        let mut guard = vec![formula.body];
        guard.extend(self.derived.iter().map(|&(_, holds)| terms.on_trace(holds, 1)));
        for conjunct in &mut guard {
            *conjunct = terms.map_reads(*conjunct, &mut |terms, variable, trace, arguments| {
                terms.read(variable, if modified.contains(&variable) { trace } else { 0 }, arguments)
            });
        }
        let updates =
            modified.iter().map(|&variable| Update { variable, value: terms.unchanged(variable, 1) }).collect();
        let name = statement.name.as_ref().map(|name| name.text.clone()).unwrap_or_default();
        Step { name, span: statement.span, declared: formula.parameters, chosen: Vec::new(), guard, updates }
            .add_rules(signature)
    }
}
