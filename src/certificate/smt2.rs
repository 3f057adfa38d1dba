//! The goals of a quantified proof in SMT-LIB, with real quantifiers over uninterpreted sorts.
//!
//! Each `check-sat` asks for a state that breaks one goal, so the proof stands if every answer is `unsat`. The solver
//! makes its own instances and does its own arithmetic. It is told only what first-order logic cannot say, because it
//! rests on a sort being finite: the ends of an order, least members, and what the evidence says about counts,
//! sums and greatest values.

mod formulas;

use hyperreg_budget::Budget;
use hyperreg_check::quantified::logic::{Expr, Logic, Op};
use hyperreg_check::quantified::{Halt, Line, Part, Session};

use formulas::Writer;

const HEADER: &str = "\
; hyperreg obligations, version 2. The proof stands if every `check-sat` answers `unsat`.
; Run `z3 FILE` or `cvc5 --incremental --full-saturate-quant --enum-inst-interleave FILE`.
(set-logic ALL)
";

enum Command {
    Comment(String),
    /// That one of the formulas holds.
    Assert(Vec<Expr>),
    Plain(&'static str),
}

/// Why the solver must be told the clause of a line, if it must.
fn reason(logic: &Logic, line: &Line, is_counted: bool) -> Option<&'static str> {
    let has_count = |formula| {
        logic
            .closure([formula])
            .iter()
            .any(|&it| matches!(logic.node(it).0, Op::Count(_) | Op::Total(_) | Op::Greatest(_)))
    };
    match *line {
        Line::Arithmetic(_) | Line::Quotient(_) => None,
        Line::Instance { formula, .. } => has_count(formula).then_some("assumed: an instance of a count"),
        Line::Witness(_) => is_counted.then_some("the definition of a witness"),
        Line::Size(_) => Some("assumed: the least size of a sort"),
        Line::Greatest(_) => Some("assumed: a finite set of numbers with a member has a greatest one"),
        Line::Sum { .. } | Line::Total { .. } => {
            Some("assumed: a sum is at least the sum of lower bounds of its parts")
        }
        Line::Renaming { .. } => Some("assumed: renaming the elements keeps a count"),
        Line::Least { sort, .. } if sort == logic.integers() => {
            Some("assumed: a set of natural numbers with a member has a least one")
        }
        Line::Least { .. } => Some("assumed: a finite set with a member has a first one"),
    }
}

/// The commands for some goals that share their lines.
fn questions(session: &mut Session, part: &Part, budget: &Budget) -> Result<Vec<Command>, Halt> {
    let mut commands = vec![Command::Plain("(push 1)")];
    if part.goals.iter().all(|&goal| session.goals().obligation(goal).has_lemmas) {
        for (lemma, number) in session.lemmas()?.into_iter().zip(1..) {
            commands.extend([Command::Comment(format!("lemma {number}")), Command::Assert(vec![lemma])]);
        }
    }
    let is_about_counts =
        |line: &Line| !matches!(line, Line::Least { .. }) && reason(session.logic(), line, false).is_some();
    let is_counted = part.lines.iter().any(is_about_counts);
    for line in &part.lines {
        if let Some(reason) = reason(session.logic(), line, is_counted) {
            let clause = line.clause(session.logic_mut(), budget)?;
            commands.extend([Command::Comment(reason.to_owned()), Command::Assert(clause)]);
        }
    }
    for &goal in &part.goals {
        commands.extend([Command::Comment(session.goals().describe(goal)), Command::Plain("(push 1)")]);
        commands.extend([Command::Assert(vec![session.negation(goal)?]), Command::Plain("(check-sat)\n(pop 1)")]);
    }
    commands.push(Command::Plain("(pop 1)"));
    Ok(commands)
}

fn case(session: &mut Session, mut parts: Vec<Part>, budget: &Budget) -> Result<String, Halt> {
    // A goal that the evidence passes over is asked all the same.
    let mut is_listed = vec![false; session.goals().list.len()];
    parts.iter().flat_map(|part| &part.goals).for_each(|&goal| is_listed[goal] = true);
    let unlisted = (0..is_listed.len()).filter(|&goal| !is_listed[goal]);
    parts.extend(unlisted.map(|goal| Part { goals: vec![goal], ..Part::default() }));

    let mut commands = Vec::new();
    for part in &parts {
        commands.extend(questions(session, part, budget)?);
    }
    let asserted = commands.iter().filter_map(|it| if let Command::Assert(clause) = it { Some(clause) } else { None });
    let writer = Writer::new(session.logic(), asserted.flatten().copied().collect());
    let mut text = writer.declarations();
    for command in &commands {
        text += &match command {
            Command::Comment(comment) => format!("; {}", comment.replace(|it: char| !it.is_ascii_graphic(), " ")),
            Command::Assert(clause) => format!("(assert {})", writer.clause(clause)),
            Command::Plain(plain) => (*plain).to_owned(),
        };
        text.push('\n');
    }
    Ok(text)
}

/// One script for all the cases of a proof, each with the parts of its evidence.
pub(crate) fn obligations(cases: Vec<(Session, Vec<Part>)>, budget: &Budget) -> Result<String, Halt> {
    let (mut text, count) = (HEADER.to_owned(), cases.len());
    for ((mut session, parts), number) in cases.into_iter().zip(1..) {
        text += &format!("\n; case {number} of {count}\n(push 1)\n{}(pop 1)\n", case(&mut session, parts, budget)?);
    }
    Ok(text)
}
