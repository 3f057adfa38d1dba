//! Justice and compassion on random graphs, against a search through all sets of states.

use fastrand::Rng;
use hyperreg_solvers::Backend;

use super::{Complement, Graph, Lasso, Savings, Supply, Symbolic, search_lassos, simulates};
use crate::{Bdd, Bdds, Var};

const LETTER: Var = 1000;

#[derive(Clone)]
struct Fresh(Var);

impl Supply for Fresh {
    fn near(&mut self, _: Option<Var>) -> Var {
        self.0 += 2;
        self.0
    }
}

/// A graph on eight states that starts in state 0. Each set of states is a byte.
struct Listed {
    vars: [Var; 3],
    successors: [u8; 8],
    justice: Vec<u8>,
    compassion: Vec<(u8, u8)>,
}

fn members(set: u8) -> impl Iterator<Item = usize> {
    (0..8).filter(move |state| set >> state & 1 == 1)
}

impl Listed {
    fn random(random: &mut Rng, first: Var) -> Listed {
        let (justice, compassion) = (random.usize(..2), random.usize(1..4));
        let mut sparse = || random.u8(..) & random.u8(..);
        Listed {
            vars: [first, first + 2, first + 4],
            successors: [(); 8].map(|()| sparse() | sparse() & sparse()),
            justice: (0..justice).map(|_| sparse()).collect(),
            compassion: (0..compassion).map(|_| (sparse() | sparse(), sparse() & sparse())).collect(),
        }
    }

    /// The states that one or more steps within a set lead to.
    fn reach(&self, from: usize, within: u8) -> u8 {
        (0..8).fold(self.successors[from] & within, |set, _| {
            members(set).fold(set, |set, state| set | self.successors[state] & within)
        })
    }

    fn is_fair(&self, cycle: u8) -> bool {
        self.justice.iter().all(|set| set & cycle != 0)
            && self.compassion.iter().all(|(request, response)| request & cycle == 0 || response & cycle != 0)
    }

    fn live(&self) -> u8 {
        let connected = |set: u8| members(set).all(|state| self.reach(state, set) == set);
        let cycles = (1..=255).filter(|&set| self.is_fair(set) && connected(set)).fold(0, |all, set| all | set);
        (0..8).filter(|&state| self.reach(state, 255) & cycles != 0).fold(0, |set, state| set | 1 << state)
    }

    fn set(&self, g: &Bdds, set: u8) -> Bdd {
        g.any(members(set).map(|state| g.number(&self.vars, state as u64)))
    }

    /// The letter is the last bit of the state.
    fn automaton(&self, g: &Bdds) -> Symbolic {
        let step = |from: usize| g.and(self.set(g, 1 << from), g.shift(self.set(g, self.successors[from]), 1));
        let mut automaton = Symbolic {
            vars: self.vars.to_vec(),
            steps: vec![g.any((0..8).map(step))],
            always: vec![g.equal([(LETTER, self.vars[2])])],
            ..Symbolic::starting(self.set(g, 1))
        };
        self.justice.iter().for_each(|&set| automaton.add_justice(self.set(g, set)));
        for &(request, response) in &self.compassion {
            automaton.add_compassion(self.set(g, request), self.set(g, response));
        }
        automaton
    }

    fn is_fair_run(&self, run: &Lasso) -> bool {
        let state = |time| self.vars.iter().fold(0, |state, &var| 2 * state + usize::from(run.value(time, var)));
        state(0) == 0
            && (0..run.steps.len()).all(|time| self.successors[state(time)] >> state(time + 1) & 1 == 1)
            && self.is_fair((run.loop_start..run.steps.len()).fold(0, |set, time| set | 1 << state(time)))
    }
}

#[test]
fn fair_cycles_are_those_of_the_definition() {
    let (g, mut random, mut found) = (&Bdds::unlimited(), Rng::with_seed(1), 0);
    for _ in 0..1000 {
        let listed = Listed::random(&mut random, 2000);
        let (automaton, live) = (listed.automaton(g).guessing(g), listed.live());
        let graph = Graph::new(g, &automaton);
        assert_eq!(graph.live(graph.legal(Bdd::TRUE)).unwrap(), graph.legal(listed.set(g, live)));
        for automaton in [automaton.without_compassion(g, &mut Fresh(0)), automaton] {
            let run = Graph::new(g, &automaton).accepting_run().unwrap();
            assert_eq!(run.is_some(), live & 1 == 1);
            assert!(run.is_none_or(|run| listed.is_fair_run(&run)));
        }
        found += usize::from(live & 1);
    }
    assert!((200..800).contains(&found), "{found} of 1000 had a fair run");
}

#[test]
fn every_method_of_inclusion_respects_compassion() {
    let (mut random, mut outcomes) = (Rng::with_seed(2), [0; 3]);
    for _ in 0..300 {
        let (g, fresh) = (&Bdds::unlimited(), &mut Fresh(0));
        let (smaller, mut larger) = (Listed::random(&mut random, 2000), Listed::random(&mut random, 3000));
        if random.bool() {
            larger.successors = smaller.successors;
        }
        if smaller.live() & 1 == 0 {
            continue;
        }
        let (left, right) = (smaller.automaton(g).guessing(g), larger.automaton(g));
        let (guide, savings) = (Graph::new(g, &left), Savings { merge_letters: true, reduce: true });
        let mut complement = Complement::new(&right, &guide, fresh, savings);
        while !complement.is_finished() {
            complement.extend(1_000_000).unwrap();
        }
        let outside = complement.automaton(fresh).map(|complement| complement.and(g, &left));
        let by_sets = outside.and_then(|outside| Graph::new(g, &outside).accepting_run().unwrap());
        let rights = [right.clone()];
        let search = || Ok(search_lassos(g, &left, &rights, &fresh.clone(), &Backend::default()));
        let by_sat = g.within(if by_sets.is_some() { 5_000_000 } else { 20_000 }, search).unwrap();
        assert_eq!(
            by_sat.is_some_and(|found| found.unwrap().flatten().is_some_and(|run| smaller.is_fair_run(&run))),
            by_sets.is_some()
        );
        let simulated = simulates(g, &left, &right, fresh).unwrap();
        if let Some(run) = &by_sets {
            assert!(smaller.is_fair_run(run) && !simulated);
            assert!(run.project(|var| var == LETTER).run_of(g, &right, fresh).unwrap().is_none());
        }
        outcomes[usize::from(by_sets.is_none()) + usize::from(simulated)] += 1;
    }
    assert!(outcomes[0] > 20 && outcomes[2] > 5, "refuted, included, simulated: {outcomes:?}");
}
