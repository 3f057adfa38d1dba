//! LTL to symbolic Büchi automata.
//!
//! Each temporal subformula gets a state variable, its *claim*. A set claim obliges the run to
//! satisfy the subformula from that step on; a clear one obliges nothing. Invariants and
//! recurrences at the top of the formula need no variable. A claim may be set only while a formula
//! around it has a use for it, which keeps the sets of reachable states small.
//!
//! A past operator gets a claim about the step before, which only that step can grant.
//!
//! A bounded operator arrives as a chain `X (p & X (p & … X p))`, or the same with `|`. Of two links one implies the
//! other, so a counter stands for all their claims.

use rustc_hash::FxHashMap;

use crate::ltl::{Ltl, LtlId, Node};
use crate::omega::{Supply, Symbolic};
use crate::{Bdd, Bdds, bits_for, tuning};

struct Tableau<'a> {
    g: &'a Bdds,
    ltl: &'a Ltl,
    fresh: &'a mut dyn Supply,
    automaton: Symbolic,
    /// Each subformula as a guard over the letter and the claims.
    read: FxHashMap<LtlId, Bdd>,
    /// Claims for what `X` promised one step earlier.
    promised: FxHashMap<LtlId, Bdd>,
    /// The formulas that are required at every step.
    lasting: Vec<LtlId>,
    /// For the first link of each chain: its operand, that its counter runs, and that a step counts it down.
    counted: FxHashMap<LtlId, (LtlId, Bdd, Bdd)>,
}

/// That the operand holds at each of the next steps, or at one of them.
struct Chain {
    operand: LtlId,
    is_always: bool,
    steps: usize,
}

/// The chain that starts with `X body`.
fn chain(ltl: &Ltl, mut body: LtlId) -> Option<Chain> {
    let is_always = matches!(ltl.node(body), Node::And(_));
    let parts = |id: LtlId| match (ltl.node(id), is_always) {
        (Node::And(operands), true) | (Node::Or(operands), false) => operands.clone(),
        _ => vec![id],
    };
    let link = |mut parts: Vec<LtlId>| {
        let at = parts.iter().rposition(|&part| matches!(ltl.node(part), Node::Next(_)))?;
        Some((ltl.node(parts.remove(at)).operands()[0], parts))
    };
    let (repeated, mut steps) = (link(parts(body))?.1, 1);
    while parts(body) != repeated {
        (body, steps) = (link(parts(body)).filter(|(_, own)| *own == repeated)?.0, steps + 1);
    }
    Some(Chain { operand: body, is_always, steps })
}

/// The automaton of the words that satisfy the formula.
pub fn translate(g: &Bdds, ltl: &Ltl, formula: LtlId, fresh: &mut dyn Supply) -> Symbolic {
    let (read, promised, lasting, counted) = Default::default();
    let mut tableau = Tableau { g, ltl, fresh, automaton: Symbolic::universal(), read, promised, lasting, counted };
    tableau.require(formula, false);
    tableau.forbid_idle_claims(formula);
    let mut automaton = tableau.automaton;
    // If no eventuality can be raised again and again, an accepted run ends with none claimed.
    let recurs = |id: &LtlId| match ltl.node(*id) {
        Node::Release(_, right) => ltl.subformulas(*right).iter().any(|&id| matches!(ltl.node(id), Node::Until(..))),
        _ => false,
    };
    if ltl.subformulas(formula).iter().any(recurs) {
        automaton.settled = None;
    }
    automaton
}

impl Tableau<'_> {
    /// Requires the formula at the first step, or at every step.
    fn require(&mut self, id: LtlId, always: bool) {
        match *self.ltl.node(id) {
            Node::And(ref operands) => operands.iter().for_each(|&operand| self.require(operand, always)),
            Node::Release(Ltl::FALSE, operand) => self.require(operand, true),
            Node::Until(Ltl::TRUE, goal) if always => {
                self.lasting.push(goal);
                let goal = self.read(goal);
                self.automaton.fair.push(goal);
            }
            _ => {
                self.lasting.extend(always.then_some(id));
                let guard = self.read(id);
                if always { &mut self.automaton.always } else { &mut self.automaton.initial }.push(guard);
            }
        }
    }

    fn forbid_idle_claims(&mut self, root: LtlId) {
        let (g, never) = (self.g, (Bdd::FALSE, Bdd::FALSE));
        // When each formula is of use: at the first step, and after a step.
        let mut uses: FxHashMap<LtlId, (Bdd, Bdd)> = [(root, (Bdd::TRUE, Bdd::FALSE))].into_iter().collect();
        uses.extend(self.lasting.iter().map(|&id| (id, (Bdd::TRUE, Bdd::TRUE))));
        for id in self.ltl.subformulas(root).into_iter().rev() {
            let (node, (first, later)) = (self.ltl.node(id), uses.get(&id).copied().unwrap_or(never));
            let mut restrict = |claim: Bdd, kept: Bdd| {
                self.automaton.initial.extend((first != Bdd::TRUE).then(|| g.implies(claim, first)));
                self.automaton
                    .steps
                    .extend((later != Bdd::TRUE).then(|| g.implies(g.shift(claim, 1), g.or(later, kept))));
            };
            let mut operands = node.operands();
            let passed = match (node, self.read.get(&id)) {
                _ if let Some(&(operand, runs, falls)) = self.counted.get(&id) => {
                    restrict(runs, falls);
                    operands = vec![operand];
                    (Bdd::FALSE, runs)
                }
                (Node::Next(_), Some(&claim)) => {
                    restrict(claim, Bdd::FALSE);
                    (Bdd::FALSE, claim)
                }
                (Node::Until(..) | Node::Release(..), Some(&claim)) => {
                    restrict(claim, claim);
                    (claim, g.shift(claim, 1))
                }
                _ => {
                    self.promised.get(&id).inspect(|&&promise| restrict(promise, Bdd::FALSE));
                    // Nobody knows in advance which steps a past operator will ask about.
                    let is_past = matches!(node, Node::Previously(..) | Node::Since(..) | Node::Triggered(..));
                    if is_past { (Bdd::TRUE, Bdd::TRUE) } else { (first, later) }
                }
            };
            for operand in operands {
                let known = uses.entry(operand).or_insert(never);
                *known = (g.or(known.0, passed.0), g.or(known.1, passed.1));
            }
        }
    }

    /// A new claim about these guards: its value now and at the next step.
    fn claim(&mut self, about: &[Bdd]) -> (Bdd, Bdd) {
        let var = self.fresh.near(about.iter().filter_map(|&guard| Some(self.g.split(guard)?.0)).min());
        self.automaton.vars.push(var);
        (self.g.var(var), self.g.var(var + 1))
    }

    fn read(&mut self, id: LtlId) -> Bdd {
        if let Some(&guard) = self.read.get(&id) {
            return guard;
        }
        let g = self.g;
        let guard = match *self.ltl.node(id) {
            Node::Bdd(guard) => guard,
            Node::And(ref operands) => g.all(operands.iter().map(|&operand| self.read(operand))),
            Node::Or(ref operands) => g.any(operands.iter().map(|&operand| self.read(operand))),
            Node::Next(body)
                if let Some(chain) = chain(self.ltl, body).filter(|it| it.steps >= tuning::COUNTED_STEPS) =>
            {
                self.count_down(id, &chain)
            }
            Node::Next(operand) => {
                let promise = self.promise(operand);
                let (now, _) = self.claim(&[promise]);
                self.automaton.steps.push(g.implies(now, g.shift(promise, 1)));
                now
            }
            Node::Until(left, right) => {
                let (left, right) = (self.read(left), self.read(right));
                let (now, next) = self.claim(&[left, right]);
                self.automaton.steps.push(g.implies(now, g.or(right, g.and(left, next))));
                self.automaton.fair.push(g.implies(now, right));
                self.automaton.settled = self.automaton.settled.map(|settled| g.and(settled, !now));
                now
            }
            Node::Release(left, right) => {
                let (left, right) = (self.read(left), self.read(right));
                let (now, next) = self.claim(&[left, right]);
                self.automaton.always.push(g.implies(now, right));
                self.automaton.steps.push(g.implies(now, g.or(left, next)));
                now
            }
            Node::Previously(operand, at_first) => {
                let operand = self.read(operand);
                self.remember(&[operand], at_first, |_| operand)
            }
            Node::Since(left, right) => {
                let (left, right) = (self.read(left), self.read(right));
                let holds = |before| g.or(right, g.and(left, before));
                holds(self.remember(&[left, right], false, holds))
            }
            Node::Triggered(left, right) => {
                let (left, right) = (self.read(left), self.read(right));
                let holds = |before| g.and(right, g.or(left, before));
                holds(self.remember(&[left, right], true, holds))
            }
        };
        self.read.insert(id, guard);
        guard
    }

    /// A counter of the next steps of which the chain is claimed, or 0. It starts at the length of the chain and
    /// falls by one, so that a run of the system has few runs of the counter beside it.
    fn count_down(&mut self, id: LtlId, &Chain { operand, is_always, steps }: &Chain) -> Bdd {
        let (g, promise, width) = (self.g, self.promise(operand), bits_for(steps + 2));
        let (now, next): (Vec<Bdd>, Vec<Bdd>) = (0..width).map(|_| self.claim(&[promise])).unzip();
        let number =
            |value: usize| (0..width).rev().map(|bit| Bdd::constant(value >> bit & 1 == 1)).collect::<Vec<_>>();
        let (runs, kept) = (g.any(now.iter().copied()), g.shift(promise, 1));
        let same = |left: &[Bdd], right: &[Bdd]| g.all(left.iter().zip(right).map(|(&one, &other)| g.iff(one, other)));
        let one_less: Vec<Bdd> = (0..width).map(|at| g.iff(now[at], g.any(now[at + 1..].iter().copied()))).collect();
        let (falls, is_full) = (g.and(runs, same(&next, &one_less)), same(&now, &number(steps)));
        self.counted.insert(id, (operand, runs, falls));
        let (runs_on, restarts) = (g.shift(runs, 1), g.shift(is_full, 1));
        // A new claim takes the place of an old one if it asks for more, and else waits until the old one is met.
        let (step, claim) = match is_always {
            true => (g.and(kept, g.or(falls, restarts)), is_full),
            false => (g.or(kept, g.and(falls, runs_on)), runs),
        };
        self.automaton.initial.push(g.implies(runs, is_full));
        self.automaton.steps.extend([g.implies(runs, step), g.implies(runs_on, g.or(falls, restarts))]);
        claim
    }

    /// A claim that a condition held one step ago. The condition may read the claim itself.
    fn remember(&mut self, about: &[Bdd], at_first: bool, condition: impl Fn(Bdd) -> Bdd) -> Bdd {
        let (now, next) = self.claim(about);
        self.automaton.initial.extend((!at_first).then_some(!now));
        self.automaton.steps.push(self.g.implies(next, condition(now)));
        now
    }

    /// A claim that implies the formula, so that no step has to read the next letter.
    fn promise(&mut self, id: LtlId) -> Bdd {
        let guard = self.read(id);
        if matches!(self.ltl.node(id), Node::Next(_) | Node::Until(..) | Node::Release(..)) {
            return guard;
        }
        if let Some(&promise) = self.promised.get(&id) {
            return promise;
        }
        let (now, _) = self.claim(&[guard]);
        self.automaton.always.push(self.g.implies(now, guard));
        self.promised.insert(id, now);
        now
    }
}
