//! Decides one size by listing configurations. It uses nothing of hyperreg.
//!
//! Trace quantifiers are eliminated from the inside on explicit Büchi automata, each of whose states
//! is labelled with a configuration for every trace that is still free.

use std::collections::BTreeMap;
use std::hash::Hash;

use rustc_hash::FxHashMap;

use super::formulas::{Formula, Ground, Node};
use super::systems::Instance;

/// An automaton with more edges than this is given up.
const MOST_EDGES: usize = 200_000;

type Label = Vec<usize>;

#[derive(Default)]
struct Buchi {
    initial: Vec<usize>,
    labels: Vec<Label>,
    accepting: Vec<bool>,
    edges: Vec<Vec<usize>>,
}

/// `step` says whether a state accepts, and gives its successors.
fn explore<S: Clone + Eq + Hash>(
    initial: Vec<(Label, S)>,
    mut step: impl FnMut(&Label, &S) -> Option<(bool, Vec<(Label, S)>)>,
) -> Option<Buchi> {
    let (mut numbers, mut states, mut edges) = (FxHashMap::default(), Vec::new(), 0);
    let mut number = |found: Vec<(Label, S)>, states: &mut Vec<(Label, S)>| -> Vec<usize> {
        let one = |state: (Label, S)| {
            *numbers.entry(state).or_insert_with_key(|state| {
                states.push(state.clone());
                states.len() - 1
            })
        };
        found.into_iter().map(one).collect()
    };
    let mut automaton = Buchi { initial: number(initial, &mut states), ..Buchi::default() };
    while let Some((label, state)) = states.get(automaton.labels.len()).cloned() {
        let (accepting, successors) = step(&label, &state)?;
        edges += successors.len();
        (edges <= MOST_EDGES).then_some(())?;
        automaton.edges.push(number(successors, &mut states));
        automaton.accepting.push(accepting);
        automaton.labels.push(label);
    }
    Some(automaton)
}

fn tuples<'a>(choices: impl Iterator<Item = &'a Vec<usize>>) -> Vec<Label> {
    choices.fold(vec![Vec::new()], |tuples, words| {
        tuples.iter().flat_map(|tuple| words.iter().map(|&word| [tuple, &[word][..]].concat())).collect()
    })
}

impl Instance {
    fn starts(&self, traces: usize) -> Vec<Label> {
        tuples((0..traces).map(|_| &self.initial))
    }

    fn after(&self, label: &Label) -> Vec<Label> {
        tuples(label.iter().map(|&word| &self.successors[word]))
    }
}

/// The ways to satisfy a formula now: what must hold next, and which of that is a postponed `U`.
type Ways = Vec<(u128, u128)>;

fn least(mut ways: Ways) -> Ways {
    ways.sort_by_key(|way| way.0.count_ones() + way.1.count_ones());
    ways.into_iter().fold(Vec::new(), |mut kept: Ways, way| {
        if !kept.iter().any(|other| other.0 & !way.0 == 0 && other.1 & !way.1 == 0) {
            kept.push(way);
        }
        kept
    })
}

fn both(left: &Ways, right: &Ways) -> Option<Ways> {
    let pairs = left.iter().flat_map(|a| right.iter().map(|b| (a.0 | b.0, a.1 | b.1)));
    (left.len() * right.len() <= 1000).then(|| least(pairs.collect()))
}

/// The automaton of a body on tuples of traces. A state also has the `U`s that are owed since the
/// last accepting one.
fn tableau(instance: &Instance, formula: &Formula, positive: bool) -> Option<Buchi> {
    let mut ground = Ground::default();
    let root = ground.expand(&formula.body, positive, instance.words.size, &[]);
    let mut duties = vec![root];
    duties.extend(ground.nodes.iter().enumerate().filter_map(|(own, node)| match node {
        Node::Next(operand) => Some(*operand),
        Node::Until(..) | Node::Release(..) => Some(own),
        _ => None,
    }));
    (duties.len() <= 128).then_some(())?;
    let duty = |node: usize| 1u128 << duties.iter().position(|&own| own == node).unwrap();
    let table = |label: &Label| {
        let mut ways: Vec<Ways> = Vec::new();
        for (own, node) in ground.nodes.iter().enumerate() {
            ways.push(match *node {
                Node::Literal { value, bit, trace, at } => {
                    vec![(0, 0); usize::from(value == (instance.words.letter(label[trace], at) >> bit & 1 == 1))]
                }
                Node::All(ref parts) => parts.iter().try_fold(vec![(0, 0)], |all, &part| both(&all, &ways[part]))?,
                Node::Any(ref parts) => least(parts.iter().flat_map(|&part| ways[part].clone()).collect()),
                Node::Next(operand) => vec![(duty(operand), 0)],
                Node::Until(a, b) => least([ways[b].clone(), both(&ways[a], &vec![(duty(own), duty(own))])?].concat()),
                Node::Release(a, b) => both(&ways[b], &[&ways[a][..], &[(duty(own), 0)]].concat())?,
            });
        }
        Some(duties.iter().map(|&node| ways[node].clone()).collect::<Vec<_>>())
    };
    let mut tables = FxHashMap::default();
    let initial = instance.starts(formula.prefix.len()).into_iter().map(|label| (label, (1, 0))).collect();
    explore(initial, |label, &(due, owed): &(u128, u128)| {
        let table = tables.entry(label.clone()).or_insert_with(|| table(label)).as_ref()?;
        let mut open = (0..duties.len()).filter(|duty| due >> duty & 1 == 1);
        let ways = open.try_fold(vec![(0, 0)], |all, duty| both(&all, &table[duty]))?;
        // Only edges count towards giving up, so a state without any must cost nothing.
        let labels = if ways.is_empty() { Vec::new() } else { instance.after(label) };
        let states = ways.iter().map(|&(due, postponed)| (due, if owed == 0 { postponed } else { owed & postponed }));
        Some((owed == 0, states.flat_map(|state| labels.iter().map(move |label| (label.clone(), state))).collect()))
    })
}

impl Buchi {
    /// The states from which accepting ones can be visited for ever.
    fn live(&self) -> Vec<bool> {
        let mut sources = vec![Vec::new(); self.edges.len()];
        self.edges.iter().enumerate().for_each(|(from, edges)| edges.iter().for_each(|&to| sources[to].push(from)));
        let mut live = vec![true; self.edges.len()];
        loop {
            let mut reaches = vec![false; live.len()];
            let mut pending: Vec<usize> =
                (0..live.len()).filter(|&state| live[state] && self.accepting[state]).collect();
            while let Some(state) = pending.pop() {
                pending.extend(sources[state].iter().filter(|&&from| !std::mem::replace(&mut reaches[from], true)));
            }
            if std::mem::replace(&mut live, reaches) == live {
                return live;
            }
        }
    }

    /// Drops the last trace and the dead states, and merges bisimilar ones.
    fn project(mut self) -> Option<Buchi> {
        self.labels.iter_mut().for_each(|label| _ = label.pop());
        let (live, mut class, mut count) = (self.live(), vec![0; self.labels.len()], 0);
        let classes = |states: &[usize], class: &[usize]| {
            let mut found: Vec<usize> = states.iter().filter(|&&to| live[to]).map(|&to| class[to]).collect();
            found.sort_unstable();
            found.dedup();
            found
        };
        loop {
            let mut first = FxHashMap::default();
            let key =
                |own: usize| (&self.labels[own], self.accepting[own], class[own], classes(&self.edges[own], &class));
            class = (0..class.len()).map(|own| *first.entry(key(own)).or_insert(own)).collect();
            if std::mem::replace(&mut count, first.len()) == count {
                break;
            }
        }
        let states =
            |states: &[usize]| classes(states, &class).into_iter().map(|own| (self.labels[own].clone(), own)).collect();
        explore(states(&self.initial), |_, &own| Some((self.accepting[own], states(&self.edges[own]))))
    }

    /// The tuples of traces that are not accepted. A state is a level of the tree of runs, split by
    /// their visits to accepting states. From a guessed step on, each branch that makes such a visit
    /// must die: it waits (1) until those that are being watched (2) have.
    fn complement(&self, instance: &Instance, traces: usize) -> Option<Buchi> {
        type Level = Vec<(Vec<usize>, u8)>;
        let split = |level: &Level, label: &Label, guessed: bool| {
            let (watching, mut seen, mut next) = (level.iter().any(|part| part.1 == 2), Vec::new(), Level::new());
            for ((states, colour), accepting) in level.iter().flat_map(|part| [(part, true), (part, false)]) {
                let fits = |&state: &usize| self.accepting[state] == accepting && self.labels[state] == *label;
                let own: Vec<usize> =
                    states.iter().copied().filter(|state| fits(state) && !seen.contains(state)).collect();
                let doomed = guessed && (accepting || *colour > 0);
                seen.extend(&own);
                if !own.is_empty() {
                    next.push((
                        own,
                        if !doomed {
                            0
                        } else if *colour == 2 || !watching {
                            2
                        } else {
                            1
                        },
                    ));
                }
            }
            (label.clone(), (guessed, next))
        };
        let start = vec![(self.initial.clone(), 0)];
        explore(
            instance.starts(traces).iter().map(|label| split(&start, label, false)).collect(),
            |label, (guessed, level)| {
                let moved = |(states, colour): &(Vec<usize>, u8)| {
                    let targets: std::collections::BTreeSet<_> =
                        states.iter().flat_map(|&own| &self.edges[own]).collect();
                    (targets.into_iter().copied().collect(), *colour)
                };
                let (moved, labels): (Level, _) = (level.iter().map(moved).collect(), instance.after(label));
                let successors =
                    labels.iter().flat_map(|label| [*guessed, true].map(|guess| split(&moved, label, guess)));
                Some((*guessed && level.iter().all(|part| part.1 != 2), successors.collect()))
            },
        )
    }
}

/// Whether the formula holds on an instance that has initial configurations; `None` if that takes too long.
pub fn holds(instance: &Instance, formula: &Formula) -> Option<bool> {
    (instance.initial.len().pow(formula.prefix.len() as u32) <= 5000).then_some(())?;
    let mut negated = formula.prefix[formula.prefix.len() - 1];
    let mut automaton = tableau(instance, formula, !negated)?;
    for (trace, &universal) in formula.prefix.iter().enumerate().rev() {
        if std::mem::replace(&mut negated, universal) != universal {
            automaton = automaton.complement(instance, trace + 1)?;
        }
        automaton = automaton.project()?;
    }
    Some(automaton.initial.is_empty() == negated)
}

/// Each reachable configuration with its distance from the initial ones.
pub fn reachable(initial: &[usize], successors: impl Fn(usize) -> Vec<usize>) -> BTreeMap<usize, usize> {
    let mut distances = BTreeMap::new();
    let mut pending: std::collections::VecDeque<_> = initial.iter().map(|&word| (word, 0)).collect();
    while let Some((word, distance)) = pending.pop_front() {
        if let std::collections::btree_map::Entry::Vacant(entry) = distances.entry(word) {
            entry.insert(distance);
            pending.extend(successors(word).into_iter().map(|next| (next, distance + 1)));
        }
    }
    distances
}

/// Whether the second player can force a visit to the goal.
pub fn wins(first: &Instance, second: &[Vec<usize>], goal: &[usize], everywhere: bool) -> bool {
    let mut won: Vec<bool> = (0..second.len()).map(|word| goal.contains(&word)).collect();
    for word in (0..won.len()).cycle().take(won.len().pow(2)) {
        let answered = |&middle: &usize| goal.contains(&middle) || second[middle].iter().any(|&next| won[next]);
        won[word] = won[word] || first.successors[word].iter().all(answered);
    }
    let round = |word: usize| first.successors[word].iter().flat_map(|&middle| second[middle].clone()).collect();
    reachable(&first.initial, |word| if everywhere { round(word) } else { Vec::new() }).keys().all(|&word| won[word])
}
