//! What a quantified proof consists of, how one is put together, and how a stored one is checked.

use std::rc::Rc;

use hyperreg_budget::Budget;
use hyperreg_model::error::Outcome;
use hyperreg_model::rules::{Property, RuleSystem};
use serde::{Deserialize, Serialize};

use super::{Case, Cases, Checked, Evidence, Halt, Open, Parts, Product, Prophecy, Session, Stored};

/// The version of the stored form of a [`Proof`].
pub const VERSION: u32 = 2;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Proof {
    pub version: u32,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub prophecies: Option<Stored<Vec<Prophecy>>>,
    /// One for each existential trace.
    pub strategies: Stored<Vec<Strategy>>,
    /// One for each case.
    pub arguments: Vec<Stored<Argument>>,
    /// One for each argument.
    pub evidence: Vec<Evidence>,
}

/// How an existential trace starts, and how it answers each step of the traces before it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Strategy {
    /// The earlier trace that it follows.
    pub copies: usize,
    /// Two processes that take each other's parts.
    pub exchanged: Option<[Open; 2]>,
    /// Whether each process takes the part of the one that is as far from the other end, in place of an exchange.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_mirrored: bool,
    /// The parameters that take no part in that exchange, each as the place of its rule and its own.
    pub unexchanged: Vec<(usize, usize)>,
    /// By name, the first values of the variables that are not copied.
    pub start: Vec<(String, Open)>,
    /// By name, the free choices that are not copied. They may read the next state of earlier traces.
    pub choices: Vec<(String, Open)>,
    /// What each answer must achieve. Trace 1 in it is the next state.
    pub keeps: Open,
    /// The first of these that is possible is taken.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub replies: Vec<Reply>,
    /// Or else any step after which the first possible one of these conditions holds.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub aims: Vec<Open>,
    /// Or else the first possible kind of answer.
    pub answers: Vec<Answer>,
}

/// An answer to one rule, given by the places of both.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Reply {
    pub asked: usize,
    pub rule: usize,
    /// What the arguments must satisfy. Its binders stand for the parameters of the one rule, and then of the other.
    pub when: Open,
    /// By name, the choices of the answer that it fixes. The binders are those of `when`, and then the indices.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub choices: Vec<(String, Open)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Answer {
    /// No step is made: the witness is the copied run itself, renamed. As the only answer of every strategy, and with
    /// an exchange only where the system treats all processes alike, so that this is a run, and as fair.
    Image,
    /// The same rule, with the same parameters and choices.
    Same,
    /// A rule of the same name for the same processes, with any other parameters and choices.
    SameProcesses,
    /// A rule of the same name, with any parameters and choices.
    SameRule,
    /// Another rule for the same processes, with any other parameters and choices.
    OtherRule,
    /// A rule that changes nothing.
    Idle,
    Any,
}

/// Why one case cannot happen.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Argument {
    /// By name, the pointers whose [closures](Case::add_closure) its terms may read.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub closures: Vec<String>,
    /// They are inductive together.
    pub lemmas: Vec<Open>,
    /// Why no run is infinite and fair. Without it, the lemmas exclude the state that the case awaits.
    pub limit: Option<Vec<Deduction>>,
}

/// A step from what holds on an infinite fair run from some time on, to more of the same.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "snake_case")]
pub enum Deduction {
    /// For each value of its binders, this number or condition never rises, so in the end it stays
    /// as it is. With a direction, it may rise at one process if it falls at an earlier one.
    Settles { rank: Open, direction: Option<Direction> },
    /// Once `region` holds, it holds for ever and the fairness condition at this place is neglected.
    /// Its first binders stand for those of the condition.
    Neglects { condition: usize, region: Open },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Direction {
    FromLeft,
    FromRight,
}

impl Parts for Strategy {
    fn parts(&mut self) -> Vec<&mut Open> {
        let values = self.start.iter_mut().chain(&mut self.choices).map(|(_, value)| value);
        let replies =
            self.replies.iter_mut().flat_map(|it| it.choices.iter_mut().map(|it| &mut it.1).chain([&mut it.when]));
        let conditions = self.aims.iter_mut().chain([&mut self.keeps]);
        self.exchanged.iter_mut().flatten().chain(values).chain(replies).chain(conditions).collect()
    }
}

impl Parts for Argument {
    fn parts(&mut self) -> Vec<&mut Open> {
        let deductions = self.limit.iter_mut().flatten().map(|deduction| match deduction {
            Deduction::Settles { rank: part, .. } | Deduction::Neglects { region: part, .. } => part,
        });
        self.lemmas.iter_mut().chain(deductions).collect()
    }
}

impl Cases {
    /// A case with its argument in the case's own terms.
    pub fn open(&self, at: usize, stored: &Stored<Argument>) -> Checked<(Case, Argument)> {
        let mut case = self.case(at, stored.content.limit.is_some())?;
        stored.content.closures.iter().try_for_each(|pointer| case.add_closure(pointer).map(drop))?;
        let argument = stored.import(&mut case.system.terms, 0)?;
        Ok((case, argument))
    }
}

/// A proof in the making. It takes an argument only with evidence that closes all its goals.
pub struct Draft {
    cases: Rc<Cases>,
    strategies: Stored<Vec<Strategy>>,
    /// By case.
    accepted: Vec<Option<(Stored<Argument>, Evidence)>>,
}

impl Draft {
    pub fn new(product: Product, strategies: Stored<Vec<Strategy>>) -> Checked<Draft> {
        let cases = Cases::new(product, &strategies)?;
        Ok(Draft { accepted: vec![None; cases.len()], cases: Rc::new(cases), strategies })
    }

    pub fn cases(&self) -> Rc<Cases> {
        self.cases.clone()
    }

    /// Lends a prover the goals of an argument for the case at this place. The argument is taken if it closes them all.
    pub fn argue(
        &mut self,
        at: usize,
        stored: Stored<Argument>,
        budget: &Budget,
        prover: impl FnOnce(&mut Session) -> Outcome<()>,
    ) -> Outcome<Checked<()>> {
        let mut session = match self.cases.open(at, &stored).and_then(|(case, argument)| case.goals(&argument)) {
            Ok(goals) => Session::new(goals, budget),
            Err(flaw) => return Ok(Err(flaw)),
        };
        prover(&mut session)?;
        Ok(session.ensure_closed().map(|()| self.accepted[at] = Some((stored, session.evidence()))))
    }

    /// The proof, once every case has its argument.
    pub fn finish(self) -> Option<Proof> {
        let (arguments, evidence) = self.accepted.into_iter().collect::<Option<(Vec<_>, Vec<_>)>>()?;
        let prophecies = self.cases.product.prophecies.clone();
        Some(Proof { version: VERSION, prophecies, strategies: self.strategies, arguments, evidence })
    }
}

impl Proof {
    /// The product in whose terms the strategies are.
    pub fn product(&self, system: &RuleSystem, property: &Property) -> Checked<Product> {
        let mut product = Product::new(system, property)?;
        self.prophecies.iter().try_for_each(|prophecies| product.add_prophecies(prophecies.clone()))?;
        Ok(product)
    }

    /// The cases of the property, each with its argument in the case's own terms.
    pub fn open(&self, system: &RuleSystem, property: &Property) -> Checked<Vec<(Case, Argument)>> {
        if self.version != VERSION {
            return Err(format!("the proof has version {}, and this release reads version {VERSION}", self.version));
        }
        let cases = Cases::new(self.product(system, property)?, &self.strategies)?;
        if let Some(found) = [self.arguments.len(), self.evidence.len()].into_iter().find(|&it| it != cases.len()) {
            return Err(format!("the property has {} cases, and the proof {found}", cases.len()));
        }
        self.arguments.iter().enumerate().map(|(at, stored)| cases.open(at, stored)).collect()
    }

    /// All that must be valid for the proof to be one, by case.
    pub fn sessions(&self, system: &RuleSystem, property: &Property, budget: &Budget) -> Checked<Vec<Session>> {
        let start = |(case, argument): (Case, Argument)| Ok(Session::new(case.goals(&argument)?, budget));
        self.open(system, property)?.into_iter().map(start).collect()
    }
}

/// Whether the proof shows the property for every size of each open sort.
pub fn check(system: &RuleSystem, property: &Property, proof: &Proof, budget: &Budget) -> Outcome<Checked<()>> {
    let replay = |sessions: Vec<Session>| {
        sessions.into_iter().zip(&proof.evidence).try_for_each(|(mut session, evidence)| session.replay(evidence))
    };
    Halt::split(proof.sessions(system, property, budget).map_err(Halt::Flaw).and_then(replay))
}
