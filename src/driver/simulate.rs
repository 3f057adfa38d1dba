//! Random runs of a parameterized system.

use fastrand::Rng;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::automata::{Bdd, Bdds, Nfa, Var};
use crate::driver::describe;
use crate::driver::input::{Input, Role};
use crate::error::{Error, Outcome};
use crate::formats::{blocks, protocol};
use crate::limits;
use crate::model::{Configuration, Property, Runs, System};
use crate::options::Options;
use crate::portfolio::with_stack;
use crate::report::{Action, Witness, WitnessKind};

/// Steps times processes of one run.
const MOST_LETTERS: usize = 1_000_000;

/// A random run.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Simulation {
    /// The same input, size and seed give the same run in one release.
    pub seed: u64,
    /// The run, as a path with one trace.
    pub run: Witness,
    /// Whether it ends early, because its last configuration has no step.
    pub stuck: bool,
}

/// One way to take a step: a transducer whose letters also mark the processes that act.
struct Move {
    name: Option<String>,
    transducer: Nfa,
    marks: Vec<Var>,
}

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

    fn step(&mut self, moves: &mut [Move], from: &Configuration) -> Outcome<Option<(Option<Action>, Configuration)>> {
        let g = self.g;
        let letters: Vec<Bdd> = from.iter().map(|letter| g.cube((0..).step_by(2).zip(letter.clone()))).collect();
        self.random.shuffle(moves);
        for Move { name, transducer, marks } in moves {
            if let Some(path) = self.path(transducer, &letters)? {
                let marked = |&mark: &Var| path.iter().position(|&guard| g.entails(guard, g.var(mark)));
                let action = name.as_ref().map(|rule| Action::new(rule, marks.iter().filter_map(marked).collect()));
                return Ok(Some((action, self.configuration(&path, 1))));
            }
        }
        Ok(None)
    }
}

/// The system, and the moves of each player in turn.
fn players(input: &Input, g: &Bdds) -> Outcome<(System, Vec<Vec<Move>>)> {
    let mut system = input.system(g)?;
    let whole =
        |name: Option<&str>, step: Nfa| vec![Move { name: name.map(From::from), transducer: step, marks: Vec::new() }];
    let step = system.step.load(g, |var| var);
    let problem = input.get(Role::Problem).map(|source| blocks::read(g, source)).transpose()?.map(|read| read.0);
    if let Some(Property::Game { answer, .. }) = problem.map(|problem| problem.property) {
        return Ok((system, vec![whole(Some("P1"), step), whole(Some("P2"), answer.load(g, |var| var))]));
    }
    let mut moves = Vec::new();
    for rule in std::mem::take(&mut system.rules) {
        let (transducer, marks) = protocol::marked_transducer(g, &system.vocabulary, &rule)?;
        moves.push(Move { name: Some(rule.name), transducer, marks });
    }
    Ok((system, vec![if moves.is_empty() { whole(None, step) } else { moves }]))
}

fn run(input: &Input, options: &Options, steps: usize, seed: u64) -> Outcome<Simulation> {
    let g = &Bdds::new(options.budget());
    let (system, mut players) = players(input, g)?;
    let (initial, mut sampler) =
        (system.initial.load(g, |var| var), Sampler { g, random: Rng::with_seed(seed), width: system.width() });
    let mut start = None;
    for size in options.size.map_or_else(|| (3..=limits::SIZE).chain([2, 1]).collect(), |size| vec![size]) {
        start = sampler.path(&initial, &vec![Bdd::TRUE; size])?;
        if start.is_some() {
            break;
        }
    }
    let place = options.size.map(|size| format!(" of size {size}")).unwrap_or_default();
    let start = start.ok_or_else(|| Error::usage(format!("the system has no initial configuration{place}")))?;
    if steps.saturating_mul(start.len()) > MOST_LETTERS {
        return Err(Error::usage(format!("steps times processes are past the limit of {MOST_LETTERS}")).into());
    }
    let (mut trace, mut actions) = (vec![sampler.configuration(&start, 0)], Vec::new());
    for (step, player) in (0..steps).zip((0..players.len()).cycle()) {
        let Some((action, next)) = sampler.step(&mut players[player], &trace[step])? else { break };
        actions.push(action);
        trace.push(next);
    }
    g.check()?;
    let (stuck, runs) = (actions.len() < steps, Runs { traces: vec![trace], loop_start: None });
    let mut run = describe::configurations(&system, &runs, &["run"], WitnessKind::Path, g.budget());
    run.traces[0].steps.iter_mut().zip(actions).for_each(|(moment, action)| moment.action = action);
    Ok(Simulation { seed, run, stuck })
}

/// A random run of so many steps. Its size is [`Options::size`], or else the least from 3 on that the
/// system has. Each step takes one of the enabled rules, all equally likely, whatever fairness says.
pub fn simulate(input: &Input, options: &Options, steps: usize, seed: u64) -> Result<Simulation, Error> {
    if options.size.is_some_and(|size| !(1..=limits::SIZE).contains(&size)) {
        return Err(Error::usage(format!("--size is between 1 and the limit of {} processes", limits::SIZE)));
    }
    Ok(with_stack(|| run(input, options, steps, seed))?)
}
