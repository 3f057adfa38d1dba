//! Random questions and settings.

use std::time::Duration;

use clap::ValueEnum;
use fastrand::Rng;
use hyperreg::{Backend, Deadlock, Engine, Inclusion, OmegaBackend, Options, Role, Step};

use super::brute_force;
use super::formulas::Formula;
use super::systems::{Instance, Machine, Words};

#[derive(Clone)]
pub enum Question {
    Formula(Formula, Deadlock),
    Safety { bad: Machine },
    Game { answer: Machine, goal: Machine, everywhere: bool },
}

#[derive(Clone)]
pub struct Case {
    letters: usize,
    initial: Machine,
    steps: Machine,
    pub question: Question,
}

impl Case {
    pub fn random(rng: &mut Rng) -> Case {
        let (kind, traces) = (rng.u8(..10), [1, 2, 2, 2, 3, 3][rng.usize(..6)]);
        let width = if rng.usize(..=traces) == 0 { 2 } else { 1 };
        let letters = if kind < 2 { rng.usize(2..=4) } else { 1 << width };
        let question = match kind {
            0 => Question::Safety { bad: Machine::set(rng, letters) },
            1 => Question::Game {
                answer: Machine::steps(rng, letters),
                goal: Machine::set(rng, letters),
                everywhere: rng.bool(),
            },
            _ => {
                let deadlock = if rng.bool() { Deadlock::Drop } else { Deadlock::Stutter };
                Question::Formula(Formula::random(rng, traces, width), deadlock)
            }
        };
        Case { letters, initial: Machine::set(rng, letters), steps: Machine::steps(rng, letters), question }
    }

    /// A case that is true because swaps conserve a count, or one near it.
    pub fn counting(rng: &mut Rng) -> Case {
        let deadlock = if rng.bool() { Deadlock::Drop } else { Deadlock::Stutter };
        let question = Question::Formula(Formula::same_count(), deadlock);
        let case = Case { letters: 2, initial: Machine::set(rng, 2), steps: Machine::swaps(rng, 2), question };
        (0..rng.u8(..3)).fold(case, |case, _| case.neighbour(rng))
    }

    /// A case that differs in one place.
    pub fn neighbour(&self, rng: &mut Rng) -> Case {
        let mut case = self.clone();
        match (rng.u8(..5), &mut case.question) {
            (0, _) => case.initial.mutate(rng, self.letters),
            (1 | 2, _) => case.steps.mutate(rng, self.letters),
            (_, Question::Formula(formula, _)) => formula.body.mutate(rng),
            (3, Question::Game { answer: machine, .. })
            | (_, Question::Game { goal: machine, .. } | Question::Safety { bad: machine }) => {
                machine.mutate(rng, self.letters)
            }
        }
        case
    }

    /// The formula's prefix, or else the kind of problem.
    pub fn kind(&self) -> String {
        match &self.question {
            Question::Formula(formula, _) => formula.prefix.iter().map(|&all| if all { 'A' } else { 'E' }).collect(),
            Question::Safety { .. } => "safety".into(),
            Question::Game { .. } => "game".into(),
        }
    }

    pub fn files(&self) -> Vec<(Role, String)> {
        let system = |initial, steps| self.initial.block(initial, false) + &self.steps.block(steps, true);
        let problem = match &self.question {
            Question::Formula(formula, _) => {
                let width = self.letters.ilog2() as usize;
                return vec![
                    (Role::Formula, formula.text()),
                    (Role::InitialConfig, self.initial.mata(width, false)),
                    (Role::SystemTransducer, self.steps.mata(width, true)),
                ];
            }
            Question::Safety { bad } => system("Initial", "Transition") + &bad.block("Bad", false),
            Question::Game { answer, goal, everywhere } => {
                let option = if *everywhere { "closedUnderTransitions;\n" } else { "" };
                system("I0", "P1") + &answer.block("P2", true) + &goal.block("F", false) + option
            }
        };
        vec![(Role::Problem, problem)]
    }

    pub fn instance(&self, size: usize) -> Instance {
        let words = Words { letters: self.letters, size };
        let mut successors = words.successors(&self.steps);
        if let Question::Formula(_, Deadlock::Stutter) = self.question {
            successors
                .iter_mut()
                .enumerate()
                .filter(|(_, next)| next.is_empty())
                .for_each(|(own, next)| next.push(own));
        }
        Instance { words, initial: words.members(&self.initial), successors }
    }

    /// The answer at one size by brute force; `None` if that takes too long.
    pub fn holds(&self, size: usize) -> Option<bool> {
        let instance @ Instance { words, .. } = &self.instance(size);
        match &self.question {
            _ if instance.initial.is_empty() => Some(true),
            Question::Formula(formula, _) => brute_force::holds(instance, formula),
            Question::Safety { .. } => Some(self.distance_to_bad(size).is_none()),
            Question::Game { answer, goal, everywhere } => {
                Some(brute_force::wins(instance, &words.successors(answer), &words.members(goal), *everywhere))
            }
        }
    }

    pub fn distance_to_bad(&self, size: usize) -> Option<usize> {
        let (Question::Safety { bad }, instance) = (&self.question, self.instance(size)) else { return None };
        let distances = brute_force::reachable(&instance.initial, |word| instance.successors[word].clone());
        instance.words.members(bad).iter().filter_map(|word| distances.get(word).copied()).min()
    }
}

/// Options, and the flags that mean the same.
pub fn settings(rng: &mut Rng, case: &Case, outside: bool, timeout: Duration) -> (Options, String) {
    fn name(value: impl ValueEnum) -> String {
        value.to_possible_value().unwrap().get_name().to_owned()
    }
    let mut options = Options::default();
    options.engine = *rng.choice(Engine::value_variants()).unwrap();
    // These cases are automata, and lemmas need rules.
    if options.engine == Engine::Lemmas {
        options.engine = Engine::Auto;
    }
    options.inclusion = *rng.choice(Inclusion::value_variants()).unwrap();
    let solver = match rng.u8(..40) {
        0 if outside => rng.choice(["cadical", "picosat", "minisat", "cryptominisat5"]).unwrap(),
        1..=3 => "splr",
        4..=11 => "varisat",
        _ => "batsat",
    };
    options.solver = Backend::named(solver).unwrap();
    if outside && rng.u8(..40) == 0 {
        options.omega_backend = OmegaBackend::Spot;
    }
    if let Question::Formula(_, deadlock) = case.question {
        options.deadlock = deadlock;
    }
    let share = rng.u8(..5);
    options.disabled = Step::value_variants().iter().copied().filter(|_| rng.u8(..4) < share).collect();
    options.jobs = if rng.u8(..8) == 0 { 2 } else { 1 };
    (options.max_states, options.timeout, options.advice_files) = (Some(4), Some(timeout), true);
    let mut flags =
        format!("--engine {} --inclusion {} --solver {solver}", name(options.engine), name(options.inclusion));
    flags += &format!(" --omega-backend {} --deadlock {}", name(options.omega_backend), name(options.deadlock));
    flags.extend(options.disabled.iter().map(|&step| format!(" --disable {}", name(step))));
    flags += &format!(" --jobs {} --max-states 4", options.jobs);
    (options, flags)
}
