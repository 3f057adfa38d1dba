//! Parameterized systems: an automaton for the initial configurations and a transducer for the steps.
//!
//! In their guards, bit `b` of a letter is variable `2b`, and its next value is `2b + 1`.

use std::ops::Range;

use hyperreg_budget::Stop;
use hyperreg_model::logic::{Formula, Hyper, Index};
use hyperreg_model::{Domain, Value};
use rustc_hash::FxHashMap;

use crate::{Bdd, Bdds, Nfa, StoredNfa, Var};

/// The bits of each process.
pub type Configuration = Vec<Vec<bool>>;

#[derive(Clone, Debug)]
pub struct Variable {
    pub name: String,
    pub domain: Domain,
    /// Where a letter holds the code of the value, most significant bit first.
    pub bits: Range<usize>,
    /// Every letter of a configuration holds the same value.
    pub shared: bool,
    /// Bookkeeping that users do not see.
    pub hidden: bool,
}

impl Variable {
    /// The process holds this value on the trace.
    pub fn holds(&self, value: &Value, trace: usize, at: Index) -> Formula {
        let Some(code) = self.domain.encode(value) else { return Formula::Constant(false) };
        Formula::all(self.bits.clone().zip(code).map(|(bit, set)| Formula::bit(trace, bit, at).signed(set)))
    }

    pub fn value(&self, letter: &[bool]) -> Option<Value> {
        self.domain.decode(letter.get(self.bits.clone())?)
    }
}

/// What the bits of a letter mean.
#[derive(Clone, Debug, Default)]
pub struct Vocabulary {
    pub variables: Vec<Variable>,
    by_name: FxHashMap<String, usize>,
    /// Whether the first process is the right neighbour of the last.
    pub ring: bool,
}

impl Vocabulary {
    pub fn declare(&mut self, name: &str, domain: Domain) -> &mut Variable {
        let (number, bits) = (self.variables.len(), self.width()..self.width() + domain.bits());
        self.by_name.insert(name.to_owned(), number);
        self.variables.push(Variable { name: name.to_owned(), domain, bits, shared: false, hidden: false });
        &mut self.variables[number]
    }

    pub fn width(&self) -> usize {
        self.variables.last().map_or(0, |variable| variable.bits.end)
    }

    pub fn find(&self, name: &str) -> Option<&Variable> {
        self.by_name.get(name).map(|&number| &self.variables[number])
    }

    pub fn visible(&self) -> impl Iterator<Item = &Variable> {
        self.variables.iter().filter(|variable| !variable.hidden)
    }

    /// A name for each bit: a Boolean's own, and `name.k` for bit `k` of a code.
    pub fn bit_names(&self) -> Vec<String> {
        let names = self.variables.iter().flat_map(|variable| {
            (0..variable.bits.len()).rev().map(|bit| match variable.domain {
                Domain::Bool => variable.name.clone(),
                _ => format!("{}.{bit}", variable.name),
            })
        });
        names.collect()
    }
}

/// A part of the step relation. In `relation`, trace 0 is the configuration before the step
/// and trace 1 the one after.
#[derive(Clone, Debug)]
pub struct Rule {
    pub processes: Vec<Index>,
    pub relation: Formula,
}

#[derive(Clone, Debug)]
pub struct System {
    pub vocabulary: Vocabulary,
    pub initial: StoredNfa,
    pub step: StoredNfa,
    pub rules: Vec<Rule>,
    /// Checked invariants, as words that every reachable configuration is among.
    pub invariant: Option<StoredNfa>,
}

impl System {
    pub fn new(vocabulary: Vocabulary, initial: StoredNfa, step: StoredNfa) -> System {
        System { vocabulary, initial, step, rules: Vec::new(), invariant: None }
    }

    pub fn width(&self) -> usize {
        self.vocabulary.width()
    }

    /// The configurations that have no step.
    pub fn deadlocks(&self, g: &Bdds) -> Result<Nfa, Stop> {
        let next = g.vars((0..self.width() as Var).map(|bit| 2 * bit + 1));
        self.step.load(g, |var| var).project(g, next).complement(g)
    }

    pub fn unchanged(&self, g: &Bdds) -> Bdd {
        g.equal((0..self.width() as Var).map(|bit| (2 * bit, 2 * bit + 1)))
    }

    /// The system in which a deadlocked configuration repeats.
    pub fn stuttering(&self, g: &Bdds) -> Result<System, Stop> {
        let repeats = self.deadlocks(g)?.restrict(g, self.unchanged(g));
        let step = self.step.load(g, |var| var).union(&repeats).reduce(g)?.store(g);
        g.check().map(|()| System { step, ..self.clone() })
    }
}

impl StoredNfa {
    pub fn has(&self, configuration: &Configuration) -> bool {
        self.relates(configuration, configuration)
    }

    pub fn relates(&self, from: &Configuration, to: &Configuration) -> bool {
        let value = |position: usize, var: Var| if var & 1 == 0 { from } else { to }[position].get(var as usize / 2);
        from.len() == to.len() && self.accepts(from.len(), |position, var| value(position, var) == Some(&true))
    }
}

/// What is asked of a parameterized system.
#[derive(Clone, Debug)]
pub enum Property {
    Formula(Hyper),
    /// No bad configuration is reachable, whether or not the run can go on.
    Safety {
        bad: StoredNfa,
    },
    /// The system's step is the opponent's move. The player answers each, and can force the goal.
    Game {
        answer: StoredNfa,
        goal: StoredNfa,
        /// From every reachable configuration, and not only from the initial ones.
        everywhere: bool,
    },
}

#[derive(Clone, Debug)]
pub struct Problem {
    pub system: System,
    pub property: Property,
}
