//! Random walks through an instance, hundreds at once.
//!
//! All walks try the same rule at the same time, each with its own liking for it. They choose its parameters one by
//! one. Those not yet chosen count as unknown, and a value is kept only while the guard can still be true. A start is
//! drawn in the same way, slot by slot.

use fastrand::Rng;
use hyperreg_budget::{Budget, Stop};
use hyperreg_circuit::Circuit;
use hyperreg_model::rules::{Sort, Value};
use rustc_hash::FxHashMap;

use super::block::{self, Block, LANES, Row};
use super::gates::{Bit, FALSE, Gate, Gates, TRUE};
use super::tuning;

/// Some gates in the order of their evaluation, and some bits among them that must all hold.
#[derive(Default)]
struct Test {
    gates: Vec<Bit>,
    roots: Vec<Bit>,
}

/// How to draw some fields so that a condition holds, and what then changes.
pub(super) struct Plan {
    whole: Test,
    /// Each field, with the part of the test that depends on it.
    draws: Vec<(usize, Test)>,
    effects: Vec<Bit>,
    /// Inputs of the state, each with its new value.
    pub changes: Vec<(Bit, Bit)>,
}

impl Plan {
    /// For the initial condition. It draws the whole state.
    pub fn of_start(gates: &mut Gates, initial: Bit) -> Plan {
        let fields = (0..gates.state_fields).collect();
        Plan::new(gates, initial, fields, Vec::new())
    }

    /// For a guard. It draws the parameters and the choices.
    pub fn of_step(gates: &mut Gates, guard: Bit, changes: Vec<(Bit, Bit)>) -> Plan {
        let read = gates.cone(changes.iter().map(|change| change.1).chain([guard]));
        let field = |bit: Bit| if let Gate::Input(field, _) = *gates.gate(bit) { Some(field) } else { None };
        let mut fields: Vec<usize> =
            read.into_iter().filter_map(field).filter(|&it| it >= gates.state_fields).collect();
        fields.dedup();
        Plan::new(gates, guard, fields, changes)
    }

    fn new(gates: &mut Gates, condition: Bit, fields: Vec<usize>, changes: Vec<(Bit, Bit)>) -> Plan {
        let condition =
            gates.and(&fields.iter().map(|&it| gates.fields[it].valid).chain([condition]).collect::<Vec<_>>());
        let (gates, mut roots) = (&*gates, gates.conjuncts(condition));
        roots.sort_unstable();
        let is_gate = |bit: &Bit| matches!(gates.gate(*bit), Gate::And(_));
        let whole = Test { gates: gates.cone(roots.iter().copied()).into_iter().filter(is_gate).collect(), roots };
        let mut users: FxHashMap<Bit, Vec<Bit>> = FxHashMap::default();
        for &gate in whole.gates.iter().filter(|_| !fields.is_empty()) {
            gates.operands(gate).iter().for_each(|operand| users.entry(operand & !1).or_default().push(gate));
        }
        let dependent = |field: usize| {
            let mut found: Vec<Bit> =
                gates.fields[field].cases.iter().map(|case| case.1).filter(|it| it & 1 == 0).collect();
            let (mut seen, mut next) = (rustc_hash::FxHashSet::default(), 0);
            while let Some(bit) = found.get(next) {
                found.extend(users.get(bit).into_iter().flatten().filter(|&&user| seen.insert(user)));
                next += 1;
            }
            found.sort_unstable();
            let roots = found.iter().flat_map(|&bit| [bit, bit ^ 1]).filter(|it| whole.roots.binary_search(it).is_ok());
            (field, Test { roots: roots.collect(), gates: found.into_iter().filter(is_gate).collect() })
        };
        let draws =
            fields.iter().copied().filter(|&field| gates.fields[field].cases.len() > 1).map(dependent).collect();
        let mut effects = gates.cone(changes.iter().map(|change| change.1));
        effects.retain(|gate| is_gate(gate) && whole.gates.binary_search(gate).is_err());
        Plan { whole, draws, effects, changes }
    }
}

pub(super) struct Walks {
    /// By bit: the lanes in which it can be true. Where its negation can be too, it is unknown.
    can: Vec<Block>,
    pub rng: Rng,
    /// By rule: the share of its recent tries in which it has fired.
    success: Vec<f32>,
    /// By process: the lanes in which no rule may choose it.
    asleep: Vec<Block>,
    budget: Budget,
    /// The operands that have been evaluated since the budget was last charged.
    work: u64,
}

impl Walks {
    /// For plans over the gates that there are now.
    pub fn new(gates: &Gates, budget: &Budget) -> Result<Walks, Stop> {
        if gates.len() > 1 << 16 {
            budget.reserve(2 * gates.len() * size_of::<Block>())?;
        }
        let mut can = vec![Block::NONE; 2 * gates.len()];
        (can[FALSE as usize], can[TRUE as usize]) = (Block::NONE, Block::ALL);
        let rng = Rng::with_seed(gates.len() as u64);
        Ok(Walks { can, asleep: Vec::new(), success: Vec::new(), rng, budget: budget.clone(), work: 0 })
    }

    fn set(&mut self, bit: Bit, lanes: Block) {
        (self.can[bit as usize], self.can[bit as usize ^ 1]) = (lanes, !lanes);
    }

    fn evaluate(&mut self, gates: &Gates, order: &[Bit]) {
        for &gate in order {
            let (mut can_hold, mut can_fail) = (Block::ALL, Block::NONE);
            for &operand in gates.operands(gate) {
                can_hold = can_hold & self.can[operand as usize];
                can_fail = can_fail | self.can[operand as usize ^ 1];
            }
            (self.can[gate as usize], self.can[gate as usize ^ 1]) = (can_hold, can_fail);
        }
        self.work += order.len() as u64 + 4;
    }

    /// The lanes in which the test can still succeed.
    fn passes(&mut self, gates: &Gates, test: &Test) -> Block {
        self.evaluate(gates, &test.gates);
        test.roots.iter().fold(Block::ALL, |lanes, &root| lanes & self.can[root as usize])
    }

    /// Deals the lanes out to so many values.
    fn deal(&mut self, count: usize) -> Vec<Block> {
        let mut hands = vec![Block::ALL];
        for at in 0..count - 1 {
            let (half, split) = (Block::random(&mut self.rng), at + 1 - (1 << (at + 1).ilog2()));
            hands.push(hands[split] & half);
            hands[split] = hands[split] & !half;
        }
        self.rng.shuffle(&mut hands);
        hands
    }

    /// Draws the fields of a plan, and returns those of the lanes in which its condition then holds.
    pub fn draw(&mut self, gates: &Gates, plan: &Plan, lanes: Block) -> Result<Block, Stop> {
        self.draw_like(gates, plan, lanes, &[])
    }

    /// The same, but most fields first try the value that they have in these columns of the state.
    pub fn draw_like(&mut self, gates: &Gates, plan: &Plan, mut lanes: Block, like: &[Block]) -> Result<Block, Stop> {
        // Most walks are in the largest instance, where the most can happen.
        let is_smaller = Block::random(&mut self.rng) & Block::random(&mut self.rng);
        for &(_, bit) in plan.draws.iter().flat_map(|(field, _)| &gates.fields[*field].cases) {
            (self.can[bit as usize], self.can[bit as usize ^ 1]) = (Block::ALL, Block::ALL);
        }
        lanes = lanes & self.passes(gates, &plan.whole);
        for (field, test) in &plan.draws {
            if lanes.is_empty() {
                break;
            }
            let cases = &gates.fields[*field].cases;
            let (mut hands, mut failed) = (self.deal(cases.len()), Block::NONE);
            if *field < gates.sorts() {
                hands.iter_mut().for_each(|hand| *hand = *hand & is_smaller);
                hands[0] = hands[0] | !is_smaller;
            }
            if !like.is_empty() {
                let is_kept =
                    (0..tuning::MUTATION_BITS).fold(Block::NONE, |lanes, _| lanes | Block::random(&mut self.rng));
                let old = |bit: Bit| like[bit as usize / 2 - 1].negated_if(bit & 1 == 1);
                // A slot at an index that does not exist may have no value.
                let is_kept = is_kept & cases.iter().fold(Block::NONE, |lanes, case| lanes | old(case.1));
                hands.iter_mut().zip(cases).for_each(|(hand, case)| *hand = hand.with(is_kept, old(case.1)));
            }
            for _ in 0..cases.len() {
                // A lane whose value has failed goes on to the next one.
                let mut carried = hands[hands.len() - 1];
                for (hand, case) in hands.iter_mut().zip(cases) {
                    (*hand, carried) = (hand.with(failed, carried), *hand);
                    self.set(case.1, *hand);
                }
                self.work += cases.len() as u64;
                let sleeps = |(hand, case): (&Block, &(Value, Bit))| match case.0 {
                    Value::Element(Sort::PROCESS, at) => Some(*hand & *self.asleep.get(at as usize)?),
                    _ => None,
                };
                let sleeping = hands.iter().zip(cases).filter_map(sleeps).fold(Block::NONE, |all, lanes| all | lanes);
                failed = lanes & (sleeping | !self.passes(gates, test));
                if failed.is_empty() {
                    break;
                }
            }
            lanes = lanes & !failed;
        }
        self.budget.spend(std::mem::take(&mut self.work) / 2)?;
        Ok(lanes)
    }

    /// Fires a rule in those of the lanes in which a way to do so is found, and returns them.
    pub fn fire(&mut self, gates: &Gates, rule: &Plan, lanes: Block) -> Result<Block, Stop> {
        let fired = self.draw(gates, rule, lanes)?;
        if !fired.is_empty() {
            // Nothing is unknown any more.
            for &gate in &rule.effects {
                let holds = gates.operands(gate).iter().fold(Block::ALL, |all, &it| all & self.can[it as usize]);
                self.set(gate, holds);
            }
            self.work += rule.effects.len() as u64 + 4;
            let new = |&(input, new): &(Bit, Bit)| self.can[input as usize].with(fired, self.can[new as usize]);
            let values: Vec<Block> = rule.changes.iter().map(new).collect();
            rule.changes.iter().zip(values).for_each(|(&(input, _), value)| self.set(input, value));
        }
        Ok(fired)
    }

    pub fn load(&mut self, columns: &[Block]) {
        columns.iter().zip(1..).for_each(|(&column, input)| self.set(2 * input, column));
    }

    pub fn states(&mut self, gates: &Gates, lanes: Block) -> Vec<Row> {
        self.work += (gates.state_inputs + LANES) as u64;
        block::rows(&(1..=gates.state_inputs).map(|input| self.can[2 * input]).collect::<Vec<_>>(), lanes)
    }

    /// Lets the walks that are stuck go on from the states of others. A clock that moves in large steps soon meets its
    /// end, so this spreads the constants with which most can happen.
    fn replace(&mut self, gates: &Gates, stuck: Block) {
        let turn = self.rng.u32(1..LANES as u32);
        let replaced = stuck & !stuck.rotated(turn);
        for input in (1..=gates.state_inputs as Bit).map(|input| 2 * input) {
            let own = self.can[input as usize];
            self.set(input, own.with(replaced, own.rotated(turn)));
        }
    }

    /// Walks from some of these states, trying each rule so many times. Returns some of the states on the way.
    pub fn walk(&mut self, gates: &Gates, rules: &[&Plan], from: &[&Row], sweeps: usize) -> Result<Vec<Row>, Stop> {
        let starts: Vec<&Row> = (0..LANES).map(|_| from[self.rng.usize(..from.len())]).collect();
        self.load(&block::columns(&starts, gates.state_inputs));
        let liking = |at| (at, [(); 2].map(|()| Block::random(&mut self.rng)));
        let (mut liked, mut found) = ((0..rules.len()).map(liking).collect::<Vec<_>>(), Vec::new());
        self.success.resize(rules.len(), 0.0);
        for sweep in 0..sweeps {
            // Left alone, all processes keep abreast. So in half of the walks, one is asleep for a while.
            if sweep % tuning::SWEEPS_ASLEEP == 0 {
                let has_sleeper = Block::random(&mut self.rng);
                self.asleep = self.deal(gates.presence(0).len()).into_iter().map(|lanes| lanes & has_sleeper).collect();
            }
            self.rng.shuffle(&mut liked);
            let mut moved = Block::NONE;
            for &(at, [likes, loves]) in &liked {
                // A walk tries a rule with a chance between 3/4 and 3/32, but one that can seldom fire more often. One that
                // nearly always can, such as a crash, would undo what the others do, so some walks never try it.
                let [a, b, c, d, e] = [(); 5].map(|()| Block::random(&mut self.rng));
                let usual = (a | b) & (likes | c) & (loves | (d & e));
                let tried = match self.success[at] {
                    ..tuning::RARE_RULE => likes | a,
                    tuning::COMMON_RULE.. => usual & (likes | loves),
                    _ => usual,
                };
                let fired = self.fire(gates, rules[at], tried)?;
                self.success[at] = 0.8 * self.success[at] + 0.2 * fired.len() as f32 / tried.len().max(1) as f32;
                moved = moved | fired;
            }
            if moved.is_empty() {
                break;
            }
            let stuck = !moved;
            while moved.len() > LANES / 4 {
                moved = moved & Block::random(&mut self.rng);
            }
            found.extend(self.states(gates, moved));
            if !gates.beyond.is_empty() {
                self.replace(gates, stuck);
            }
        }
        self.asleep.clear();
        Ok(found)
    }
}
