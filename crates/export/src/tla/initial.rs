//! The initial condition, in the form from which TLC computes states: each variable first gets a
//! value or a set to range over, and what is left of the condition then filters those.

use std::collections::BTreeMap;

use hyperreg_model::error::Outcome;
use hyperreg_model::rules::{Binder, Node, Term, Terms, Value, Var};

use super::terms::Printer;

/// A conjunct under universal quantifiers.
struct Clause {
    binders: Vec<Binder>,
    body: Term,
}

fn clauses(terms: &Terms, term: Term, binders: &[Binder], found: &mut Vec<Clause>) {
    for body in terms.conjuncts(term) {
        match *terms.node(body) {
            Node::Forall(binder, inner) => clauses(terms, inner, &[binders, &[binder]].concat(), found),
            _ => {
                let binders = binders.iter().copied().filter(|binder| terms.free(body).contains(binder)).collect();
                found.push(Clause { binders, body });
            }
        }
    }
}

impl Clause {
    /// The variable that the clause fixes at all its indices, the binders that stand for those, and the value.
    fn assignment(&self, terms: &Terms) -> Option<(Var, Vec<Binder>, Term)> {
        let sides = match *terms.node(self.body) {
            Node::Equal(left, right) => vec![(left, right), (right, left)],
            Node::Not(operand) => vec![(operand, Term::FALSE)],
            _ => vec![(self.body, Term::TRUE)],
        };
        sides.into_iter().find_map(|(place, value)| {
            let Node::Read { variable, arguments, .. } = terms.node(place) else { return None };
            let declared = terms.variable(*variable);
            let index = |(&argument, &index): (&Term, &Binder)| match *terms.node(argument) {
                Node::Bound(binder) if terms.binder_domain(binder) == terms.binder_domain(index) => Some(binder),
                _ => None,
            };
            let indices: Vec<Binder> = arguments.iter().zip(&declared.indices).map(index).collect::<Option<_>>()?;
            let is_everywhere =
                indices.len() == self.binders.len() && self.binders.iter().all(|it| indices.contains(it));
            let fits = |value: Value| declared.domain.contains(value);
            let is_closed = terms.reads([value]).is_empty()
                && terms.value(value).map_or_else(|| terms.domain(value).is_within(&declared.domain), fits);
            (is_everywhere && is_closed).then_some((*variable, indices, value))
        })
    }
}

/// A bulleted list whose first line starts at column `indent`.
pub(super) fn bullets(bullet: &str, items: &[String], indent: usize) -> String {
    let lines: Vec<String> = items.iter().map(|item| format!("{bullet} {item}")).collect();
    lines.join(&format!("\n{:indent$}", ""))
}

pub(super) fn text(printer: &mut Printer, variables: &[Var], condition: Term, indent: usize) -> Outcome<String> {
    let terms = printer.terms;
    match *terms.node(condition) {
        Node::Or(ref starts) => {
            let starts = starts.iter().map(|&start| text(printer, variables, start, indent + 3));
            return Ok(bullets("\\/", &starts.collect::<Outcome<Vec<_>>>()?, indent));
        }
        Node::Exists(binder, start) => {
            return printer.binding(&[binder], |printer, bound| {
                let inner = text(printer, variables, start, indent + 2)?;
                Ok(format!("\\E {} :\n{:indent$}  {inner}", bound[0], ""))
            });
        }
        _ => {}
    }
    let (mut found, mut values, mut filters) = (Vec::new(), BTreeMap::new(), Vec::new());
    clauses(terms, condition, &[], &mut found);
    for clause in found.iter().filter(|clause| clause.body != Term::TRUE) {
        match clause.assignment(terms).filter(|(variable, ..)| !values.contains_key(variable)) {
            Some((variable, indices, value)) => _ = values.insert(variable, printer.function(&indices, value)?),
            None => filters.push(printer.binding(&clause.binders, |printer, bounds| {
                let body = printer.term(clause.body)?;
                Outcome::Ok(if bounds.is_empty() { body } else { format!("\\A {} : {body}", bounds.join(", ")) })
            })?),
        }
    }
    let start = |variable: &Var| match values.get(variable) {
        Some(value) => format!("{} = {value}", printer.variables[variable.0 as usize]),
        None => format!("{} \\in {}", printer.variables[variable.0 as usize], printer.variable_type(*variable)),
    };
    Ok(bullets("/\\", &variables.iter().map(start).chain(filters).collect::<Vec<_>>(), indent))
}
