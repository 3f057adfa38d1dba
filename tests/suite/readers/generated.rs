//! Random NuSMV models, against NuSMV and against themselves in another order.

use fastrand::Rng;
use hyperreg::report::{Answer, Cause};
use hyperreg::{Deadlock, Input, Options, Role, Source, Verdict};

use super::random_models::Model;
use crate::support::{Sandbox, has_tool, judge};

fn scale() -> u64 {
    std::env::var("HYPERREG_TEST_SCALE").map_or(1, |scale| scale.parse().unwrap())
}

/// Whether each specification holds, in the order of their names. It is read as NuSMV does, which drops stuck
/// runs and calls every specification of a model without runs true.
fn verdicts(text: &str) -> Vec<bool> {
    let mut options = Options::default();
    (options.jobs, options.deadlock) = (1, Deadlock::Drop);
    let input = Input::new().with(Role::Model, Source::new("model", text));
    let mut answers = hyperreg::check(&input, &options).unwrap_or_else(|error| panic!("{error}\n{text}")).properties;
    answers.sort_by(|a, b| a.name.cmp(&b.name));
    let holds = |answer: &Answer| {
        assert!(answer.doubt.iter().all(|doubt| doubt.cause == Cause::Vacuous), "{text}");
        answer.verdict != Verdict::Violated
    };
    answers.iter().map(holds).collect()
}

#[test]
fn the_order_of_declarations_never_matters() {
    for seed in 0..10 * scale() {
        let mut rng = Rng::with_seed(seed);
        let mut model = Model::random(&mut rng);
        let expected = verdicts(&model.text());
        for _ in 0..2 {
            rng.shuffle(&mut model.modules);
            model.modules.iter_mut().for_each(|(_, sections)| rng.shuffle(sections));
            assert_eq!(verdicts(&model.text()), expected, "seed {seed}:\n{}", model.text());
        }
    }
}

/// A model as hyperreg gets it and as NuSMV does, and the kind of each of its specifications `p0`, `p1` and so on.
type Trial = (String, String, Vec<&'static str>);

fn compare_with_nusmv(seeds: std::ops::Range<u64>, trial: impl Fn(Model) -> Trial) {
    if !has_tool("nusmv-python") {
        return;
    }
    let (sandbox, mut seen) = (Sandbox::with(&[]), [0, 0]);
    let trials: Vec<Trial> = seeds.map(|seed| trial(Model::random(&mut Rng::with_seed(seed)))).collect();
    let mut arguments = vec![judge("nusmv.py")];
    for (number, (_, text, kinds)) in trials.iter().enumerate() {
        sandbox.write(&format!("{number}.smv"), text);
        let asked = kinds.iter().enumerate().map(|(at, kind)| format!("{kind}:p{at}"));
        arguments.push(format!("{number}.smv:{}", asked.collect::<Vec<_>>().join(",")));
    }
    let said = sandbox.tool("nusmv-python", &arguments.iter().map(String::as_str).collect::<Vec<_>>()).exits(0).stdout;
    assert_eq!(said.lines().count(), trials.len());
    for ((text, ..), line) in trials.iter().zip(said.lines()) {
        let (ours, theirs) = (verdicts(text), serde_json::from_str::<serde_json::Value>(line).unwrap());
        // That happens now and then. The count below sees to it that it stays rare.
        if theirs["said"] == "NuSMV crashed or took too long" {
            continue;
        }
        assert_eq!(serde_json::json!(ours), theirs["holds"], "{text}\n{}", theirs["said"].as_str().unwrap());
        ours.iter().for_each(|&holds| seen[usize::from(holds)] += 1);
    }
    assert!(seen.iter().all(|&count| count >= 2 * trials.len()), "too few of one verdict: {seen:?}");
}

#[test]
fn nusmv_gives_the_same_verdicts() {
    compare_with_nusmv(1000..1000 + 25 * scale(), |model| {
        let kinds = model.invariants.iter().map(|&is| if is { "invar" } else { "ltl" }).collect();
        (model.text(), model.text_without_compassion(), kinds)
    });
}

#[test]
fn nusmv_agrees_on_ctl_and_on_bounded_operators() {
    compare_with_nusmv(2000..2000 + 20 * scale(), |model| {
        let [ours, theirs] = [0, 1].map(|form| {
            let branching = model.branching.iter().map(|formula| ("CTLSPEC", formula));
            let all = branching.chain(model.bounded.iter().map(|forms| ("LTLSPEC", &forms[form]))).enumerate();
            model.asking(&all.map(|(at, (kind, body))| format!("{kind} NAME p{at} := {body}\n")).collect::<String>())
        });
        (ours, theirs, [vec!["ctl"; model.branching.len()], vec!["ltl"; model.bounded.len()]].concat())
    });
}
