//! An automaton as SVG.

use layout::backends::svg::SVGWriter;
use layout::core::base::Orientation;
use layout::core::geometry::Point;
use layout::core::style::StyleAttr;
use layout::std_shapes::shapes::{Arrow, Element, ShapeKind};
use layout::topo::layout::VisualGraph;

use crate::report::Automaton;

const STATES: usize = 24;
const EDGES: usize = 60;
const LINES: usize = 4;
const LINE_LENGTH: usize = 44;

/// One alternative on each line, cut short where there are many or long ones.
fn label(letters: &str) -> String {
    let cut =
        |line: &str| if line.chars().count() > LINE_LENGTH { format!("{line:.LINE_LENGTH$}…") } else { line.into() };
    let mut lines: Vec<String> = letters.split(" | ").map(cut).collect();
    if lines.len() > LINES {
        let rest = lines.drain(LINES - 1..).count();
        lines.push(format!("or {rest} more"));
    }
    lines.join("\n")
}

/// `None` for an automaton that is too large to read, or that names a state which it does not have.
pub(super) fn svg(automaton: &Automaton) -> Option<String> {
    if !(1..=STATES).contains(&automaton.accepting.len()) || automaton.edges.len() + automaton.initial.len() > EDGES {
        return None;
    }
    let mut graph = VisualGraph::new(Orientation::LeftToRight);
    let mut node = |shape, size| {
        graph.add_node(Element::create(shape, StyleAttr::simple(), Orientation::LeftToRight, Point::splat(size)))
    };
    let states = automaton.accepting.iter().enumerate().map(|(state, &accepting)| {
        let name = format!("q{state}");
        node(if accepting { ShapeKind::new_double_circle(&name) } else { ShapeKind::new_circle(&name) }, 44.0)
    });
    let states: Vec<_> = states.collect();
    let entries: Vec<_> = automaton.initial.iter().map(|_| node(ShapeKind::new_circle(""), 4.0)).collect();
    for (entry, &state) in entries.into_iter().zip(&automaton.initial) {
        graph.add_edge(Arrow::simple(""), entry, *states.get(state)?);
    }
    for (from, letters, to) in &automaton.edges {
        graph.add_edge(Arrow::simple(&label(letters)), *states.get(*from)?, *states.get(*to)?);
    }
    let mut writer = SVGWriter::new();
    graph.do_it(false, false, false, &mut writer);
    let document = writer.finalize();
    Some(document[document.find("<svg")?..].to_owned())
}
