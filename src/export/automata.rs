//! The automata of a parameterized problem, as Mata files and as pictures.

use hyperreg_automata::system::{Property, System, Vocabulary};
use hyperreg_automata::{Bdd, Bdds, Cube, StoredNfa, Var};
use hyperreg_budget::Budget;
use hyperreg_export::signature;
use hyperreg_export::syntax::{Identifiers, owner, values_where};
use hyperreg_formats::mata;
use hyperreg_model::error::{Error, Outcome};
use hyperreg_model::logic::Hyper;
use hyperreg_model::{Domain, Value};

use super::parahyper;
use crate::report::{Automaton, File};

/// The most paths of a guard that a label spells out, and that the edges of a Mata file list.
const LABEL_PATHS: u64 = 1000;
const EDGE_PATHS: u64 = 1 << 20;
/// Up to so many letters of an edge are listed bit by bit, as ParaHyper needs them.
const EXPLICIT_LETTERS: usize = 1024;

pub(crate) struct Parts<'a> {
    pub system: &'a System,
    pub property: Option<&'a Property>,
    pub formula: Option<&'a Hyper>,
}

/// What a cube says of each variable; `None` if it fits no value.
fn conjunction(vocabulary: &Vocabulary, cube: &Cube) -> Option<String> {
    let mut places: Vec<(Var, usize)> =
        cube.iter().map(|&(var, _)| (var % 2, owner(vocabulary, var as usize / 2))).collect();
    places.sort_unstable();
    places.dedup();
    let mut parts = Vec::new();
    for (next, number) in places {
        let variable = &vocabulary.variables[number];
        let own = cube.iter().filter(|(var, _)| var % 2 == next && variable.bits.contains(&(*var as usize / 2)));
        let values =
            values_where(variable, |is_set| own.clone().all(|&(var, value)| is_set(var as usize / 2) == value));
        let name = variable.name.clone() + ["", "'"][next as usize];
        parts.push(match (&variable.domain, &values[..]) {
            (_, []) => return None,
            (domain, _) if values.len() as u64 == domain.len() => continue,
            (Domain::Bool, [Value::Bool(set)]) => format!("{}{name}", if *set { "" } else { "!" }),
            (_, [value]) => format!("{name} = {value}"),
            _ => format!("{name} in {}", Domain::Values(values)),
        });
    }
    Some(if parts.is_empty() { "true".to_owned() } else { parts.join(" & ") })
}

/// A guard in the user's names. The variables that it keeps as they are stand apart.
fn label(g: &Bdds, vocabulary: &Vocabulary, mut guard: Bdd) -> String {
    let (mut kept, mut changing) = (Vec::new(), 0);
    for variable in vocabulary.variables.iter().filter(|variable| !variable.bits.is_empty()) {
        let pairs = variable.bits.clone().map(|bit| (2 * bit as Var, 2 * bit as Var + 1));
        if g.entails(guard, g.equal(pairs.clone())) {
            guard = g.exists(g.vars(pairs.map(|pair| pair.1)), guard);
            kept.push(variable.name.as_str());
        } else {
            changing += 1;
        }
    }
    let cubes = (g.paths(guard) <= LABEL_PATHS).then(|| g.cover(guard));
    let alternatives =
        cubes.map(|cubes| cubes.iter().filter_map(|cube| conjunction(vocabulary, cube)).collect::<Vec<_>>());
    let text = alternatives.map_or("…".to_owned(), |alternatives| alternatives.join(" | "));
    match (changing, text.as_str()) {
        _ if kept.is_empty() => text,
        (0, "true") => "unchanged".to_owned(),
        (0, _) => format!("{text}; unchanged"),
        _ => format!("{text}; keeps {}", kept.join(", ")),
    }
}

fn letters(g: &Bdds, guard: Bdd, width: usize, transducer: bool) -> Outcome<Vec<String>> {
    if g.paths(guard) > EDGE_PATHS {
        return Err(
            Error::input(format!("an edge is past the limit of {EDGE_PATHS} letters that a Mata file lists")).into()
        );
    }
    let vars: Vec<Var> = (0..2 * width as Var).filter(|var| transducer || var % 2 == 0).collect();
    let explicit = g.assignments(guard, &vars, EXPLICIT_LETTERS + 1);
    let cubes: Vec<Cube> = match explicit.len() > EXPLICIT_LETTERS {
        true => g.cover(guard),
        false => explicit.into_iter().map(|values| vars.iter().copied().zip(values).collect()).collect(),
    };
    let letter = |cube: &Cube| {
        let mut halves = vec![vec!["-"; width]; 1 + usize::from(transducer)];
        cube.iter().for_each(|&(var, set)| halves[var as usize % 2][var as usize / 2] = if set { "1" } else { "0" });
        halves.iter().map(|half| half.concat()).collect::<Vec<_>>().join("#")
    };
    Ok(cubes.iter().map(letter).collect())
}

impl Parts<'_> {
    /// The name of each file, the title of its picture, its automaton, and whether that is a transducer.
    fn list(&self) -> Vec<(&str, &str, &StoredNfa, bool)> {
        let System { initial, step, .. } = self.system;
        let mut list = vec![("initial", "Initial configurations", initial, false), ("step", "Steps", step, true)];
        match self.property {
            Some(Property::Safety { bad }) => list.push(("bad", "Bad configurations", bad, false)),
            Some(Property::Game { answer, goal, .. }) => {
                list.extend([("answer", "Moves of P2", answer, true), ("goal", "Goal", goal, false)])
            }
            Some(Property::Formula(_)) | None => {}
        }
        list
    }

    /// An automaton of more than `most_states` comes without its edges.
    pub fn sketches(&self, most_states: usize, budget: &Budget) -> Outcome<Vec<Automaton>> {
        let g = Bdds::new(budget.clone());
        let sketches = self.list().into_iter().map(|(_, title, stored, _)| {
            let nfa = stored.load(&g, |var| var);
            let states = nfa.edges.iter().enumerate().filter(|_| nfa.len() <= most_states);
            let edges = states.flat_map(|(from, edges)| edges.iter().map(move |&(guard, to)| (from, guard, to)));
            let edges = edges.map(|(from, guard, to)| (from, label(&g, &self.system.vocabulary, guard), to)).collect();
            Automaton::new(title.to_owned(), nfa.initial, nfa.accepting, edges)
        });
        let sketches = sketches.collect();
        Ok(g.check().map(|()| sketches)?)
    }

    pub fn dot(&self, budget: &Budget) -> Outcome<Vec<File>> {
        // Graphviz reads backslash escapes and HTML entities in a label.
        let quoted = |text: &str| {
            format!(
                "\"{}\"",
                text.replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;").replace(" | ", "\\n")
            )
        };
        let file = |(automaton, (name, ..)): (Automaton, (&str, _, _, _))| {
            let mut text = format!(
                "// {}\ndigraph {name} {{\n  label={}; labelloc=t; rankdir=LR;\n",
                signature(),
                quoted(&automaton.name)
            );
            let shape = |accepting: bool| if accepting { "doublecircle" } else { "circle" };
            text.extend(
                automaton
                    .accepting
                    .iter()
                    .enumerate()
                    .map(|(state, &end)| format!("  q{state} [shape={}];\n", shape(end))),
            );
            text.extend(
                automaton
                    .initial
                    .iter()
                    .map(|state| format!("  start{state} [shape=point]; start{state} -> q{state};\n")),
            );
            text.extend(
                automaton
                    .edges
                    .iter()
                    .map(|(from, letters, to)| format!("  q{from} -> q{to} [label={}];\n", quoted(letters))),
            );
            File::new(&format!("{name}.dot"), text + "}\n")
        };
        Ok(self.sketches(usize::MAX, budget)?.into_iter().zip(self.list()).map(file).collect())
    }

    pub fn mata(&self, budget: &Budget) -> Outcome<Vec<File>> {
        let (g, mut identifiers, mut files) = (Bdds::new(budget.clone()), Identifiers::new(""), Vec::new());
        let mut propositions: Vec<String> =
            self.system.vocabulary.bit_names().iter().map(|name| identifiers.fresh(name)).collect();
        // A letter of no bits cannot be written.
        propositions.extend(propositions.is_empty().then(|| "unused".to_owned()));
        for (name, _, stored, transducer) in self.list() {
            let (nfa, mut edges) = (stored.load(&g, |var| var), Vec::new());
            for (from, &(guard, to)) in
                nfa.edges.iter().enumerate().flat_map(|(from, own)| own.iter().map(move |edge| (from, edge)))
            {
                edges.extend(
                    letters(&g, guard, propositions.len(), transducer)?.into_iter().map(|letter| (from, letter, to)),
                );
            }
            let accepting: Vec<usize> = (0..nfa.len()).filter(|&state| nfa.accepting[state]).collect();
            let edges = edges.iter().map(|(from, letter, to)| (*from, letter.as_str(), *to));
            let mut keys = vec![("States-enum", (0..nfa.len()).map(|state| format!("q{state}")).collect())];
            // ParaHyper takes any other line of a transducer for an edge. It has Mata read the automata.
            if !transducer {
                keys.extend([("Alphabet-auto", Vec::new()), mata::version(), ("Propositions", propositions.clone())]);
            }
            files.push(File::new(&format!("{name}.mata"), mata::write(&keys, &nfa.initial, &accepting, edges)));
        }
        files.push(File::new("mapping.txt", propositions.join("\n") + "\n"));
        if let Some(formula) = self.formula {
            files.push(File::new("formula.hltl", parahyper::formula(formula, &propositions, budget)? + "\n"));
        }
        Ok(g.check().map(|()| files)?)
    }
}
