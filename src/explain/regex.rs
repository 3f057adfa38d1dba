//! A small automaton as a regular expression, by eliminating one state after another.

use std::collections::BTreeMap;

use crate::report::Automaton;

const STATES: usize = 8;
const LENGTH: usize = 200;

#[derive(Clone, PartialEq)]
enum Regex {
    Letter(String),
    /// With no factor, the empty word.
    Sequence(Vec<Regex>),
    Choice(Vec<Regex>),
    Star(Box<Regex>),
}

impl Regex {
    fn sequence(factors: impl IntoIterator<Item = Regex>) -> Regex {
        let flat = factors
            .into_iter()
            .flat_map(|factor| if let Regex::Sequence(inner) = factor { inner } else { vec![factor] });
        let mut flat: Vec<Regex> = flat.collect();
        if flat.len() == 1 { flat.remove(0) } else { Regex::Sequence(flat) }
    }

    fn or(self, other: Regex) -> Regex {
        let options = |regex| if let Regex::Choice(options) = regex { options } else { vec![regex] };
        Regex::Choice([options(self), options(other)].concat())
    }

    /// `tight` asks for a text that a postfix operator can follow.
    fn text(&self, tight: bool) -> String {
        let (empty, mut words) = (Regex::Sequence(Vec::new()), Vec::new());
        let text = match self {
            Regex::Letter(letters) => return format!("[{letters}]"),
            Regex::Star(inner) => inner.text(true) + "*",
            Regex::Choice(options) if options.contains(&empty) => {
                let rest = options.iter().filter(|option| **option != empty).cloned().reduce(Regex::or);
                rest.unwrap_or(empty).text(true) + "?"
            }
            Regex::Choice(options) => options.iter().map(|option| option.text(false)).collect::<Vec<_>>().join(" | "),
            Regex::Sequence(factors) if factors.is_empty() => return "()".to_owned(),
            Regex::Sequence(factors) => {
                for factor in factors {
                    words.push(factor.text(matches!(factor, Regex::Choice(options) if !options.contains(&empty))));
                }
                words.join(" ")
            }
        };
        if tight { format!("({text})") } else { text }
    }
}

fn add(edges: &mut BTreeMap<(usize, usize), Regex>, ends: (usize, usize), label: Regex) {
    let label = match edges.remove(&ends) {
        Some(old) => old.or(label),
        None => label,
    };
    edges.insert(ends, label);
}

/// `None` if the language is empty, or the expression too long to help a reader.
pub(super) fn expression(automaton: &Automaton) -> Option<String> {
    let states = automaton.accepting.len();
    if states > STATES || automaton.edges.iter().map(|edge| edge.1.len()).sum::<usize>() > LENGTH {
        return None;
    }
    let (start, end, mut edges) = (states, states + 1, BTreeMap::new());
    automaton
        .edges
        .iter()
        .for_each(|(from, letters, to)| add(&mut edges, (*from, *to), Regex::Letter(letters.clone())));
    let ends = (0..states).filter(|&state| automaton.accepting[state]).map(|state| (state, end));
    for ends in automaton.initial.iter().map(|&state| (start, state)).chain(ends) {
        add(&mut edges, ends, Regex::sequence([]));
    }
    for state in (0..states).rev() {
        let again = edges.remove(&(state, state)).map(|label| Regex::Star(Box::new(label)));
        let into: Vec<_> = edges.extract_if(.., |ends, _| ends.1 == state).collect();
        let out: Vec<_> = edges.extract_if(.., |ends, _| ends.0 == state).collect();
        for (((from, _), first), ((_, to), last)) in into.iter().flat_map(|a| out.iter().map(move |b| (a, b))) {
            add(&mut edges, (*from, *to), Regex::sequence([first].into_iter().chain(&again).chain([last]).cloned()));
        }
        if edges.values().any(|label| label.text(false).len() > LENGTH) {
            return None;
        }
    }
    Some(edges.get(&(start, end))?.text(false))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn of(accepting: &[bool], edges: &[(usize, &str, usize)]) -> Option<String> {
        let edges = edges.iter().map(|&(from, letter, to)| (from, letter.to_owned(), to)).collect();
        expression(&Automaton::new(String::new(), vec![0], accepting.to_vec(), edges))
    }

    #[test]
    fn an_expression_matches_the_words_that_its_automaton_accepts() {
        let (mut random, mut compared) = (fastrand::Rng::with_seed(1), 0);
        for _ in 0..300 {
            let accepting: Vec<bool> = (0..random.usize(1..5)).map(|_| random.bool()).collect();
            let states = ..accepting.len();
            let edges: Vec<_> = (0..random.usize(..7))
                .map(|_| (random.usize(states), ["a", "b"][random.usize(..2)], random.usize(states)))
                .collect();
            let Some(text) = of(&accepting, &edges) else { continue };
            let judge = ::regex::Regex::new(&format!("^({})$", text.replace(' ', ""))).unwrap();
            for number in 1..64 {
                let word = format!("{number:b}")[1..].replace('0', "a").replace('1', "b");
                let ends = word.chars().fold(vec![0], |here, letter| {
                    edges
                        .iter()
                        .filter(|edge| here.contains(&edge.0) && edge.1.starts_with(letter))
                        .map(|edge| edge.2)
                        .collect()
                });
                assert_eq!(judge.is_match(&word), ends.iter().any(|&state| accepting[state]), "{text} on {word}");
            }
            compared += 1;
        }
        assert!(compared > 100);
    }

    #[test]
    fn known_languages() {
        let one_token = [(0, "!t", 0), (0, "t", 1), (1, "!t", 1)];
        assert_eq!(of(&[false, true], &one_token).unwrap(), "[!t]* [t] [!t]*");
        assert_eq!(of(&[true, true], &one_token).unwrap(), "[!t]* ([t] [!t]*)?");
        let parity = [(0, "a", 0), (0, "b", 1), (1, "a", 1), (1, "b", 0)];
        assert_eq!(of(&[true, false], &parity).unwrap(), "([a] | [b] [a]* [b])*");
        assert_eq!(of(&[false, false], &parity), None);
    }
}
