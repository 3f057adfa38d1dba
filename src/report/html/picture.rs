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
/// Longer labels would pull the picture apart.
const LABEL: usize = 20;

/// A picture, and the rows of the legend for its labels if they are abbreviated.
pub(super) struct Picture {
    pub svg: String,
    pub legend: Vec<Vec<String>>,
}

/// `None` for an automaton that is too large to read, or that names a state which it does not have.
pub(super) fn draw(automaton: &Automaton) -> Option<Picture> {
    if !(1..=STATES).contains(&automaton.accepting.len()) || automaton.edges.len() + automaton.initial.len() > EDGES {
        return None;
    }
    // On a few graphs in a hundred, layout-rs fails an assertion of its own while it straightens edges.
    std::panic::catch_unwind(|| place(automaton, true)).unwrap_or_else(|_| place(automaton, false))
}

fn place(automaton: &Automaton, straighten: bool) -> Option<Picture> {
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
    let is_long = automaton.edges.iter().any(|edge| edge.1.chars().count() > LABEL);
    let mut legend: Vec<Vec<String>> = Vec::new();
    for (from, letters, to) in &automaton.edges {
        let number = legend.iter().position(|row| row[1] == *letters).unwrap_or(legend.len());
        if is_long && number == legend.len() {
            legend.push(vec![format!("L{}", number + 1), letters.clone()]);
        }
        let label = legend.get(number).map_or(letters, |row| &row[0]);
        graph.add_edge(Arrow::simple(label), *states.get(*from)?, *states.get(*to)?);
    }
    let mut writer = SVGWriter::new();
    graph.do_it(false, false, !straighten, &mut writer);
    let document = writer.finalize();
    Some(Picture { svg: document[document.find("<svg")?..].to_owned(), legend })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_small_automaton_is_drawn() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..100 {
            let states = random.usize(1..=STATES);
            let edges = (0..random.usize(..EDGES))
                .map(|_| (random.usize(..states), "a".repeat(random.usize(..3)), random.usize(..states)));
            let automaton = Automaton::new(String::new(), vec![0], vec![true; states], edges.collect());
            assert!(draw(&automaton).unwrap().svg.contains(&format!(">q{}<", states - 1)));
        }
    }
}
