//! Letters and automata of the game in the user's names.

use hyperreg_automata::system::{Problem, Vocabulary};
use hyperreg_automata::{Bdd, Bdds, Cube, Nfa, StoredNfa};
use hyperreg_model::Domain;
use hyperreg_model::advice::{Automaton, RegularProof};
use hyperreg_model::error::Outcome;

use super::balance::Balance;
use super::check::Accepted;
use super::tracks::{Field, NEXT, NOW, Tracks, var};

/// A guard with more paths than this is not spelt out.
const MOST_PATHS: u64 = 200;

/// The letters at one moment of the least word that the guards allow, on these slots.
pub(super) fn word(g: &Bdds, tracks: &Tracks, letters: &[Bdd], moment: usize, slots: &[usize]) -> Vec<String> {
    let letter = |&guard: &Bdd| {
        let fields = tracks.fields.iter().filter(|field| field.slots.iter().all(|slot| slots.contains(slot)));
        let parts = fields.filter_map(|field| {
            let bits = g.pick(guard, &field.slots.iter().map(|&slot| var(slot, moment)).collect::<Vec<_>>());
            match (&field.domain, field.domain.decode(&bits)) {
                (Domain::Bool, _) => bits[0].then(|| field.name.clone()),
                (_, Some(value)) => Some(format!("{}={value}", field.name)),
                (_, None) => Some(format!("{}=?", field.name)),
            }
        });
        format!("{{{}}}", parts.collect::<Vec<_>>().join(" "))
    };
    letters.iter().map(letter).collect()
}

pub fn state(g: &Bdds, tracks: &Tracks, letters: &[Bdd], moment: usize) -> Vec<String> {
    word(g, tracks, letters, moment, &(0..tracks.slots).collect::<Vec<_>>())
}

/// What a cube says of a field: `None` if no value fits, and an empty text if it fixes no bit.
fn constraint(field: &Field, name: &str, cube: &Cube, place: &impl Fn(usize) -> u32) -> Option<String> {
    let fixed: Vec<Option<bool>> = field
        .slots
        .iter()
        .map(|&slot| cube.iter().find(|literal| literal.0 == place(slot)).map(|literal| literal.1))
        .collect();
    if fixed.iter().all(Option::is_none) {
        return Some(String::new());
    }
    if field.domain == Domain::Bool {
        return Some(format!("{}{name}", if fixed[0] == Some(true) { "" } else { "!" }));
    }
    let fits = |code: u64| {
        fixed.iter().rev().enumerate().all(|(bit, value)| value.is_none_or(|value| value == (code >> bit & 1 == 1)))
    };
    let values: Vec<String> = (0..field.domain.len())
        .filter(|&code| fits(code))
        .filter_map(|code| Some(field.domain.value(code)?.to_string()))
        .collect();
    match &values[..] {
        [] => None,
        [only] => Some(format!("{name} = {only}")),
        _ => Some(format!("{name} in {{{}}}", values.join(", "))),
    }
}

/// A guard as alternatives. Each of the `readings` gives the suffix for names and the variable of a slot.
pub fn alternatives<P: Fn(usize) -> u32>(
    g: &Bdds,
    tracks: &Tracks,
    guard: Bdd,
    readings: &[(&str, P)],
) -> Option<Vec<String>> {
    let conjunction = |cube: &Cube| {
        let fields = readings.iter().flat_map(|reading| tracks.fields.iter().map(move |field| (field, reading)));
        let parts =
            fields.map(|(field, (suffix, place))| constraint(field, &format!("{}{suffix}", field.name), cube, place));
        let parts: Vec<String> =
            parts.collect::<Option<Vec<_>>>()?.into_iter().filter(|part| !part.is_empty()).collect();
        Some(if parts.is_empty() { "true".to_owned() } else { parts.join(" & ") })
    };
    (g.paths(guard) <= MOST_PATHS).then(|| g.cover(guard).iter().filter_map(conjunction).collect())
}

fn automaton(g: &Bdds, tracks: &Tracks, name: String, nfa: &Nfa) -> Automaton {
    let readings = [("", NOW), ("'", NEXT)].map(|(suffix, moment)| (suffix, move |slot| var(slot, moment)));
    let (mut labels, mut edges) = (rustc_hash::FxHashMap::default(), Vec::new());
    for (from, own) in nfa.edges.iter().enumerate() {
        for &(guard, to) in own {
            // Nobody reads the labels of a large automaton.
            let spelt = || (nfa.len() <= 64).then(|| alternatives(g, tracks, guard, &readings)).flatten();
            let label: &String =
                labels.entry(guard).or_insert_with(|| spelt().map_or("…".to_owned(), |parts| parts.join(" | ")));
            edges.extend((!label.is_empty()).then(|| (from, label.clone(), to)));
        }
    }
    Automaton::new(name, nfa.initial.clone(), nfa.accepting.clone(), edges)
}

/// The automata and the conserved counts of accepted advice.
pub fn proof(g: &Bdds, accepted: &Accepted, problem: &Problem) -> Outcome<RegularProof> {
    let (advice, tracks, mut proof) = (accepted.advice(), accepted.tracks(), RegularProof::default());
    let draw = |name: &str, nfa: &StoredNfa| automaton(g, tracks, name.to_owned(), &nfa.load(g, |var| var));
    let strategies = advice.plan.strategies.iter().zip(1..);
    proof.tracks = tracks.legend();
    proof.invariant = draw("Invariant", &advice.invariant);
    proof.relation = Some(draw("Relation", &advice.relation)).filter(|relation| !relation.edges.is_empty());
    proof.strategies = strategies.map(|(strategy, block)| draw(&format!("Strategy {block}"), &strategy.step)).collect();
    proof.conserved = advice.plan.balances.iter().map(|balance| count(balance, &problem.system.vocabulary)).collect();
    Ok(g.check().map(|()| proof)?)
}

fn count(balance: &Balance, vocabulary: &Vocabulary) -> String {
    let term = |(letter, weight): &(Vec<bool>, i32)| {
        let values =
            vocabulary.visible().filter_map(|variable| Some(format!("{}={}", variable.name, variable.value(letter)?)));
        format!("{weight:+} #({})", values.collect::<Vec<_>>().join(" "))
    };
    let sum = balance.weights.iter().map(term).collect::<Vec<_>>().join(" ");
    format!("{sum} {}", if balance.between.is_some() { "never changes" } else { "is always 0" })
}
