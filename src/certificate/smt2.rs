//! The obligations of a quantified proof in SMT-LIB, with real quantifiers over uninterpreted sorts.
//!
//! Each `check-sat` asks for a state that breaks one obligation, so the proof stands if every answer
//! is `unsat`. The solver makes its own instances. It takes the facts about thresholds on trust.

mod terms;

use crate::model::rules::{Node, Sort, Term, Var};
use crate::proof::quantified::{Checked, Queries};
use crate::tuning;
use terms::{Writer, all};

const HEADER: &str = "\
; hyperreg obligations, version 1. The proof stands if every `check-sat` answers `unsat`.
; Run `z3 FILE` or `cvc5 --incremental --full-saturate-quant FILE`.
(set-logic ALL)
";

/// A comment of one line, whatever the text.
fn comment(text: &str) -> String {
    let plain = |character: char| if character.is_ascii_graphic() { character } else { ' ' };
    format!("; {}\n", text.chars().map(plain).collect::<String>())
}

/// The declaration of an open sort, with what is true of it at every size that the system allows.
fn sort_axioms(writer: &Writer, sort: Sort, used: &[Term]) -> String {
    let (terms, s) = (writer.terms, writer.sort(sort));
    let mut text = format!("(declare-sort {s} 0)\n(declare-const {s}.some {s})\n");
    let least = terms.sorts[sort.0 as usize].least.min(tuning::CHECKER_LEAST_SIZE);
    if least > 1 {
        let names: Vec<String> = (1..=least).map(|at| format!("{s}.least{at}")).collect();
        text.extend(names.iter().map(|name| format!("(declare-const {name} {s})\n")));
        text += &format!("(assert (distinct {}))\n", names.join(" "));
    }
    let uses = |is_kind: fn(&Node) -> bool| {
        let has_sort = |term: Term| terms.domain(term).sorts.contains(&sort);
        let touches = |term: Term| has_sort(term) || terms.node(term).operands().into_iter().any(has_sort);
        used.iter().any(|&term| is_kind(terms.node(term)) && touches(term))
    };
    let has_neighbours = uses(|node| matches!(node, Node::Neighbour { .. }));
    let has_ends = has_neighbours || uses(|node| matches!(node, Node::End(..)));
    if has_ends || uses(|node| matches!(node, Node::Less(..))) {
        text += &format!(
            "(declare-fun {s}.less ({s} {s}) Bool)
(assert (forall ((x {s})) (not ({s}.less x x))))
(assert (forall ((x {s}) (y {s})) (or ({s}.less x y) (= x y) ({s}.less y x))))
(assert (forall ((x {s}) (y {s}) (z {s})) (=> (and ({s}.less x y) ({s}.less y z)) ({s}.less x z))))\n"
        );
    }
    if has_ends {
        text += &format!(
            "(declare-const {s}.first {s})\n(declare-const {s}.last {s})
(assert (forall ((x {s})) (not (or ({s}.less x {s}.first) ({s}.less {s}.last x)))))\n"
        );
    }
    if has_neighbours {
        // The functions turn as on a ring. A line does not use them at its ends.
        for (side, end, other) in [("left", "first", "last"), ("right", "last", "first")] {
            let next = format!("({s}.{side} x)");
            let (low, high) = if side == "left" { (&next[..], "x") } else { ("x", &next[..]) };
            text += &format!(
                "(declare-fun {s}.{side} ({s}) {s})\n(assert (= ({s}.{side} {s}.{end}) {s}.{other}))
(assert (forall ((x {s})) (! (or (= x {s}.{end}) ({s}.less {low} {high})) :pattern ({next}))))
(assert (forall ((x {s}) (y {s})) (or (= x {s}.{end}) (not ({s}.less {low} y)) (not ({s}.less y {high})))))\n"
            );
        }
        text += &format!(
            "(assert (forall ((x {s})) (! (= ({s}.left ({s}.right x)) x) :pattern (({s}.right x)))))
(assert (forall ((x {s})) (! (= ({s}.right ({s}.left x)) x) :pattern (({s}.left x)))))\n"
        );
    }
    text
}

/// The functions of a variable, and that their values are of its type.
fn variable_axioms(writer: &Writer, variable: Var) -> String {
    let declared = writer.terms.variable(variable);
    let indices: Vec<(String, String)> = declared.indices.iter().flat_map(|&it| writer.constants(it)).collect();
    let (names, types): (Vec<String>, Vec<String>) = indices.iter().cloned().unzip();
    let mut text = String::new();
    for field in writer.fields(&declared.domain) {
        let (name, result) = (writer.function(variable, field), writer.type_of(field));
        text += &format!("(declare-fun {name} ({}) {result})\n", types.join(" "));
    }
    let fits = writer.fits(&declared.domain, |field| terms::apply(&writer.function(variable, field), &names));
    if fits != "true" {
        text += &format!("(assert {})\n", terms::quantify("forall", &indices, fits));
    }
    text
}

fn assert(writer: &mut Writer, term: Term) -> Checked<String> {
    Ok(format!("(assert {})\n", writer.truth(term)?))
}

/// The commands that ask for each obligation that does or does not assume the lemmas.
fn questions(writer: &mut Writer, queries: &Queries, has_lemmas: bool) -> Checked<String> {
    let mut text = String::new();
    for (at, obligation) in queries.obligations.iter().enumerate().filter(|(_, it)| it.has_lemmas == has_lemmas) {
        let mut asked = String::new();
        for (place, &(_, conclusion)) in obligation.conclusions.iter().enumerate() {
            if conclusion != Term::TRUE {
                asked += &format!("{}(push 1)\n", comment(&queries.describe((at, place))));
                asked += &queries.facts[at][place].iter().map(|&it| assert(writer, it)).collect::<Checked<String>>()?;
                asked += &format!("(assert (not {}))\n(check-sat)\n(pop 1)\n", writer.truth(conclusion)?);
            }
        }
        if !asked.is_empty() {
            text += "(push 1)\n";
            let constants = obligation.parameters.iter().flat_map(|&it| writer.constants(it));
            text.extend(constants.map(|(name, kind)| format!("(declare-const {name} {kind})\n")));
            let fits = all(obligation.parameters.iter().map(|&it| writer.binder_fits(it)));
            text += &format!("(assert {fits})\n{}{asked}(pop 1)\n", assert(writer, obligation.premise)?);
        }
    }
    Ok(text)
}

fn case(queries: &Queries) -> Checked<String> {
    let (terms, mut writer) = (&queries.terms, Writer::new(&queries.terms));
    let mut body = String::new();
    for &fact in queries.inductions.iter().flatten() {
        body += &(comment("a set with a member has a first one") + &assert(&mut writer, fact)?);
    }
    body += &questions(&mut writer, queries, false)?;
    for (&lemma, number) in queries.lemmas.iter().zip(1..) {
        body += &(comment(&format!("lemma {number}")) + &assert(&mut writer, lemma)?);
    }
    body += &questions(&mut writer, queries, true)?;

    let used = writer.written();
    let mut text = writer.tags();
    for (info, sort) in terms.sorts.iter().zip((0..).map(Sort)) {
        text += &if info.fixed.is_none() { sort_axioms(&writer, sort, &used) } else { String::new() };
    }
    if used.iter().any(|&term| matches!(terms.node(term), Node::Member(..))) {
        // Nothing says which sets there are, so what follows is true of all sets of processes too.
        let process = writer.element_type(Sort::PROCESS);
        text += &format!("(declare-sort Processes 0)\n(declare-fun has (Processes {process}) Bool)\n");
    }
    text.extend(terms.reads(used).into_iter().map(|variable| variable_axioms(&writer, variable)));
    Ok(text + &writer.definitions + &body)
}

/// One script for all the cases of a proof.
pub(crate) fn obligations(cases: &[Queries]) -> Checked<String> {
    let mut text = HEADER.to_owned();
    for (queries, number) in cases.iter().zip(1..) {
        text += &format!("\n; case {number} of {}\n(push 1)\n{}(pop 1)\n", cases.len(), case(queries)?);
    }
    Ok(text)
}
