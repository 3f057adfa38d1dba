//! Why a property holds: lemmas case by case, or automata.

use super::picture::{self, Picture};
use super::{element, glossary, lines, paragraph, prose, scrolling};
use crate::report::{Automaton, Proof, ProofKind, QuantifiedProof, RegularProof};

/// The most characters of a table beside a picture that is shown unfolded.
const UNFOLDED: usize = 1000;

fn folded_if_long(title: &str, heading: [&str; 2], rows: Vec<Vec<String>>) -> String {
    let is_long = rows.iter().flatten().map(String::len).sum::<usize>() > UNFOLDED;
    let html = glossary(heading, rows);
    if is_long { format!("<details><summary>{title}</summary>{html}</details>") } else { html }
}

/// An automaton that is too large to draw.
fn edges(automaton: &Automaton) -> String {
    let list = |states: Vec<usize>| states.iter().map(|state| format!(" q{state}")).collect::<String>();
    let accepting = (0..automaton.accepting.len()).filter(|&state| automaton.accepting[state]).collect();
    let ends = [("initial", automaton.initial.clone()), ("accepting", accepting)];
    let ends = ends.map(|(name, states)| vec![name.to_owned(), list(states)]);
    let edges = automaton.edges.iter().map(|(from, letters, to)| vec![format!("q{from} → q{to}"), letters.clone()]);
    paragraph("It is too large to draw.")
        + &folded_if_long("Edges", ["edge", "letters"], ends.into_iter().chain(edges).collect())
}

pub(super) fn figures<'a>(automata: impl Iterator<Item = &'a Automaton>) -> String {
    let figure = |automaton: &Automaton| {
        let content = match picture::draw(automaton) {
            Some(Picture { svg, legend }) if legend.is_empty() => scrolling(&svg),
            Some(Picture { svg, legend }) => scrolling(&svg) + &folded_if_long("Labels", ["label", "letters"], legend),
            None => edges(automaton),
        };
        format!("<figure>{}{content}</figure>\n", element("figcaption", &automaton.heading()))
    };
    format!("<div class=row>{}</div>\n", automata.map(figure).collect::<String>())
}

fn regular(proof: &RegularProof) -> String {
    let invariants = proof.formula.iter().map(|text| ("Invariant", text));
    let words = proof.expression.iter().map(|text| ("Invariant, with one [letter] for each process", text));
    let counts = proof.conserved.iter().map(|text| ("Conserved", text));
    let ranks = proof.ranking.iter().map(|text| ("The relation ranks by", text));
    let facts = invariants.chain(words).chain(counts).chain(ranks);
    let mut html: String = facts.map(|(label, fact)| element("h4", label) + &element("pre", fact)).collect();
    html += &figures([&proof.invariant].into_iter().chain(&proof.relation).chain(&proof.strategies));
    let tracks = proof.tracks.iter().map(|track| vec![track.name.clone(), track.meaning.clone()]);
    html + &format!("<details><summary>Tracks</summary>{}</details>\n", glossary(["track", "meaning"], tracks))
}

fn quantified(proof: &QuantifiedProof) -> String {
    let sections = proof.sections().into_iter().map(|section| {
        let reason = section.reason.map(paragraph).unwrap_or_default();
        format!("<div class=case><h4>{}</h4>{reason}{}</div>\n", prose(&section.heading), lines(&section.lines))
    });
    sections.collect()
}

pub(super) fn proof(proof: &Proof) -> String {
    let content = match &proof.kind {
        ProofKind::Regular(proof) => regular(proof),
        ProofKind::Quantified(proof) => quantified(proof),
    };
    format!("<h3>Why it holds</h3>\n{}{content}", paragraph(&proof.reason()))
}
