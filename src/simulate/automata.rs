//! Random runs of a system that is given as automata.

use fastrand::Rng;
use hyperreg_automata::system::{Configuration, Property};
use hyperreg_automata::{Bdd, Bdds, Nfa, Var};
use hyperreg_budget::Budget;
use hyperreg_formats::blocks;
use hyperreg_model::error::Outcome;
use hyperreg_model::{Runs, limits};

use super::within_limit;
use crate::load::input::{Input, Role};
use crate::report::{Witness, WitnessKind};
use crate::runs::describe;

struct Sampler<'a> {
    g: &'a Bdds,
    random: Rng,
    width: usize,
}

impl Sampler<'_> {
    /// The guards on a random accepting path, among those that fit the given letters. All such paths
    /// are equally likely, so no place in the word is preferred.
    fn path(&mut self, nfa: &Nfa, letters: &[Bdd]) -> Outcome<Option<Vec<Bdd>>> {
        let g = self.g;
        let mut weights =
            vec![nfa.accepting.iter().map(|&accepting| f64::from(u8::from(accepting))).collect::<Vec<_>>()];
        let weight = |later: &[f64], letter, &(guard, to): &(Bdd, usize)| {
            if later[to] > 0.0 && g.meets(guard, letter) { later[to] } else { 0.0 }
        };
        for (done, &letter) in letters.iter().rev().enumerate() {
            g.budget().spend(nfa.len() as u64)?;
            let sum = |edges: &Vec<_>| edges.iter().map(|edge| weight(&weights[done], letter, edge)).sum::<f64>();
            let sums: Vec<f64> = nfa.edges.iter().map(sum).collect();
            // Scaled so that counts neither overflow nor vanish.
            let most = sums.iter().copied().fold(0.0, f64::max);
            weights.push(sums.iter().map(|&sum| if sum > 0.0 { (sum / most).max(1e-200) } else { 0.0 }).collect());
        }
        weights.reverse();
        let Some(&(mut state)) = self.choose(&nfa.initial, |&state| weights[0][state]) else { return Ok(None) };
        let mut path = Vec::new();
        for (&letter, later) in letters.iter().zip(&weights[1..]) {
            let Some(&(guard, to)) = self.choose(&nfa.edges[state], |edge| weight(later, letter, edge)) else { break };
            path.push(g.and(guard, letter));
            state = to;
        }
        g.check()?;
        Ok(Some(path))
    }

    fn choose<'i, T>(&mut self, items: &'i [T], weight: impl Fn(&T) -> f64) -> Option<&'i T> {
        let (mut total, mut chosen) = (0.0, None);
        for (item, weight) in items.iter().map(|item| (item, weight(item))).filter(|(_, weight)| *weight > 0.0) {
            total += weight;
            if chosen.is_none() || self.random.f64() * total < weight {
                chosen = Some(item);
            }
        }
        chosen
    }

    /// Random current values that satisfy the guards, or next values if `side` is 1.
    fn configuration(&mut self, path: &[Bdd], side: Var) -> Configuration {
        let letter = |&(mut guard): &Bdd| {
            let bit = |bit: Var| {
                let (var, wish) = (self.g.var(2 * bit + side), self.random.bool());
                let value = wish == self.g.meets(guard, var.signed(wish));
                guard = self.g.and(guard, var.signed(value));
                value
            };
            (0..self.width as Var).map(bit).collect()
        };
        path.iter().map(letter).collect()
    }

    fn step(&mut self, transducer: &Nfa, from: &Configuration) -> Outcome<Option<Configuration>> {
        let letters: Vec<Bdd> = from.iter().map(|letter| self.g.cube((0..).step_by(2).zip(letter.clone()))).collect();
        Ok(self.path(transducer, &letters)?.map(|path| self.configuration(&path, 1)))
    }
}

/// A run of a system that is given as automata. In a game, the players take turns.
pub(super) fn of_automata(
    input: &Input,
    size: Option<usize>,
    steps: usize,
    seed: u64,
    budget: &Budget,
) -> Outcome<Witness> {
    let g = &Bdds::new(budget.clone());
    let system = input.system(g)?;
    let mut players = vec![system.step.load(g, |var| var)];
    let problem = input.get(Role::Problem).map(|source| blocks::read(g, source)).transpose()?.map(|read| read.0);
    if let Some(Property::Game { answer, .. }) = problem.map(|problem| problem.property) {
        players.push(answer.load(g, |var| var));
    }
    let (initial, mut sampler) =
        (system.initial.load(g, |var| var), Sampler { g, random: Rng::with_seed(seed), width: system.width() });
    let mut start = None;
    for size in size.map_or_else(|| (3..=limits::SIZE).chain([2, 1]).collect(), |size| vec![size]) {
        start = sampler.path(&initial, &vec![Bdd::TRUE; size])?;
        if start.is_some() {
            break;
        }
    }
    let start = start.ok_or_else(|| super::no_start(size))?;
    within_limit(steps, start.len())?;
    let mut trace = vec![sampler.configuration(&start, 0)];
    for (step, player) in (0..steps).zip(players.iter().cycle()) {
        let Some(next) = sampler.step(player, &trace[step])? else { break };
        trace.push(next);
    }
    g.check()?;
    let kind = if players.len() > 1 { WitnessKind::Play } else { WitnessKind::Path };
    let run = describe::configurations(&system, &Runs { traces: vec![trace], loop_start: None }, &["run"], kind);
    Ok(Witness { kind: WitnessKind::Path, ..run })
}
