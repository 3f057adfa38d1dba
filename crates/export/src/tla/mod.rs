//! A TLA+ module whose constants are the sizes, with a configuration for TLC.
//!
//! The module's own names have a capital or start with `_`, which those of the user never do.

pub mod automata;
mod initial;
pub mod rules;
pub mod terms;

use hyperreg_model::error::{Error, ErrorKind, Failure, Outcome};
use hyperreg_model::logic::{Formula, Hyper, Quantifier};

use super::signature;
use super::syntax::{Syntax, Writer};
use crate::File;

const TLA: Syntax =
    Syntax { constants: ["FALSE", "TRUE"], not: "~", junctions: ["\\/", "/\\"], iff: "<=>", prefix: false };
const TEMPORAL: [&str; 4] = ["[]", "<>", "", ""];

/// The number of processes in the configuration, unless the user gives one.
pub const USUAL_SIZE: usize = 3;

fn set<T>(members: impl IntoIterator<Item = T>, text: impl FnMut(T) -> String) -> String {
    format!("{{{}}}", members.into_iter().map(text).collect::<Vec<_>>().join(", "))
}

fn string(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n"))
}

/// TLC cannot check `<=>` between temporal formulas, so that is written as two implications.
fn equivalence<A>(writer: &mut impl Writer<A>, formula: &Formula<A>) -> Outcome<Option<String>> {
    let Formula::Iff(left, right) = formula else { return Ok(None) };
    if !formula.has_temporal() {
        return Ok(None);
    }
    let (left, right) = (writer.text(left)?, writer.text(right)?);
    writer.budget().spend(2 * (left.len() + right.len()) as u64)?;
    Ok(Some(format!("(({left} => {right}) /\\ ({right} => {left}))")))
}

/// The body of a formula, unless TLA+ cannot state it.
fn statement<A>(writer: &mut impl Writer<A>, formula: &Hyper<A>) -> Outcome<Option<String>> {
    if !matches!(&formula.prefix[..], [only] if only.quantifier == Quantifier::Forall) {
        return Ok(None);
    }
    match writer.text(&formula.body) {
        Err(Failure::Error(Error { kind: ErrorKind::Usage, .. })) => Ok(None),
        text => text.map(Some),
    }
}

fn left_out(name: &str) -> String {
    format!("\\* {name} is left out: TLA+ speaks of the states of every single trace, with no operator but G and F.\n")
}

/// `constants` and `checks` are lines of the configuration.
fn files(module: &str, constants: &str, checks: &str) -> Vec<File> {
    let signature = signature();
    vec![
        File::new("System.tla", format!("---- MODULE System ----\n\\* {signature}\n{module}====\n")),
        File::new(
            "System.cfg",
            format!("\\* {signature}\n{constants}SPECIFICATION Spec\nCHECK_DEADLOCK FALSE\n{checks}"),
        ),
    ]
}
