//! The adapter, against a search that calls the process's own code.

use std::collections::BTreeSet;

use fastrand::Rng;
use hyperreg::adapter::{Adapter, Process, Topology};
use hyperreg::{Options, Verdict};

/// A process whose every answer is a seeded random function of the question.
#[derive(Clone, Copy)]
struct Dice {
    seed: u64,
    states: u8,
}

impl Dice {
    fn at(&self, question: [u8; 3]) -> Rng {
        Rng::with_seed(
            question.iter().fold(self.seed, |seed, &part| Rng::with_seed(seed + u64::from(part)).u64(..1 << 60)),
        )
    }
}

impl Process for Dice {
    type State = u8;

    fn states(&self) -> Vec<u8> {
        (0..self.states).collect()
    }

    fn initial(&self, is_first: bool) -> Vec<u8> {
        vec![u8::from(is_first)]
    }

    fn step(&self, &state: &u8) -> Vec<(&'static str, u8)> {
        let mut dice = self.at([0, state, 0]);
        ["a", "b"].into_iter().map(|action| (action, dice.u8(..20))).filter(|step| step.1 < 5).collect()
    }

    fn meet(&self, &state: &u8, &partner: &u8) -> Vec<(&'static str, u8, u8)> {
        let mut dice = self.at([1, state, partner]);
        ["b", "c"].into_iter().map(|action| (action, dice.u8(..25), dice.u8(..5))).filter(|step| step.1 < 5).collect()
    }

    fn react(&self, action: &str, &state: &u8) -> Option<u8> {
        let mut dice = self.at([2, action.as_bytes()[0], state]);
        (dice.u8(..8) > 0).then(|| if dice.u8(..4) == 0 { dice.u8(..5) } else { state })
    }

    fn labels(&self, &state: &u8) -> Vec<&'static str> {
        if state == 4 { vec!["bad"] } else { vec![] }
    }

    fn topology(&self) -> Topology {
        [Topology::Line, Topology::Ring, Topology::Clique][self.seed as usize % 3]
    }
}

type Test<'a> = &'a dyn Fn(&Vec<u8>) -> bool;

#[test]
fn verdicts_agree_with_a_search_and_witnesses_replay() {
    let mut violations = 0;
    for (seed, size) in (0..60).zip([1, 2, 3, 4].into_iter().cycle()) {
        let adapter = Adapter::new(Dice { seed, states: 5 }).unwrap();
        let (mut reached, mut pending) =
            (BTreeSet::new(), vec![(0..size).map(|i| u8::from(i == 0)).collect::<Vec<_>>()]);
        while let Some(states) = pending.pop() {
            if reached.insert(states.clone()) {
                pending.extend(adapter.successors(&states).into_iter().map(|(_, next)| next));
            }
        }
        let mut options = Options::default();
        options.size = Some(size);
        let is_bad = |states: &Vec<u8>| states.contains(&4);
        let is_stuck = |states: &Vec<u8>| adapter.successors(states).is_empty();
        let questions: [(_, Test); 3] = [
            ("always(!bad)", &is_bad),
            ("forall a. !F (exists i. bad_a[i])", &is_bad),
            ("deadlock_freedom()", &is_stuck),
        ];
        for (property, violates) in questions {
            let report = adapter.check(property, &options).unwrap();
            let expected = if reached.iter().any(violates) { Verdict::Violated } else { Verdict::Holds };
            assert_eq!(report.verdict(), expected, "{property} at size {size}:\n{}", adapter.protocol().text());
            if let Some(witness) = &report.properties[0].witness {
                assert!(adapter.replay(witness).unwrap()[0].iter().any(|frame| violates(&frame.states)));
                violations += 1;
            }
        }
        let run = hyperreg::simulate(&adapter.input("true"), &options, 20, seed).unwrap().run;
        assert!(adapter.replay(&run).unwrap()[0].iter().all(|frame| reached.contains(&frame.states)));
    }
    assert!((30..150).contains(&violations), "{violations}");
}

/// A lamp that is switched on, unless it is broken.
#[derive(Clone, Copy, Default)]
struct Lamp {
    broken: bool,
    fair: bool,
    label: &'static str,
}

impl Process for Lamp {
    type State = Option<bool>;

    fn states(&self) -> Vec<Option<bool>> {
        vec![None, Some(true)]
    }

    fn initial(&self, _: bool) -> Vec<Option<bool>> {
        vec![None]
    }

    fn step(&self, state: &Option<bool>) -> Vec<(&'static str, Option<bool>)> {
        [("wait", *state)]
            .into_iter()
            .chain((state.is_none() && !self.broken).then_some(("switch", Some(true))))
            .collect()
    }

    fn labels(&self, state: &Option<bool>) -> Vec<&'static str> {
        state.iter().map(|_| self.label).collect()
    }

    fn fair_actions(&self) -> Vec<&'static str> {
        if self.fair { vec!["switch"] } else { vec![] }
    }
}

#[test]
fn fair_actions_count_and_a_witness_fails_on_changed_code() {
    let (lamp, options) = (Lamp { label: "on", ..Lamp::default() }, Options::default());
    let check = |lamp, property| Adapter::new(lamp).unwrap().check(property, &options).unwrap();
    assert_eq!(check(lamp, "termination(on)").verdict(), Verdict::Violated);
    assert_eq!(check(Lamp { fair: true, ..lamp }, "termination(on)").verdict(), Verdict::Holds);
    let witness = check(lamp, "always(!on)").properties.remove(0).witness.unwrap();
    let error = Adapter::new(Lamp { broken: true, ..lamp }).unwrap().replay(&witness).unwrap_err();
    assert!(
        error.message.contains("step 0") && error.message.contains("[None] to [Some(true)] by switch(p0)"),
        "{error}"
    );
}

#[test]
fn a_process_that_breaks_the_contract_is_refused() {
    for label in ["", "two words", "state", "forall", "x) = true //"] {
        assert!(Adapter::new(Lamp { label, ..Lamp::default() }).is_err_and(|error| error.message.contains("label")));
    }
    let refusal = |states| Adapter::new(Dice { seed: 0, states }).err().unwrap().message;
    assert!(refusal(1).contains("between 2 and 256"));
    assert!(refusal(4).contains("does not list"));
}
