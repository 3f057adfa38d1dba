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
fn verdicts(model: &Model) -> Vec<bool> {
    let (text, mut options) = (model.text(), Options::default());
    (options.jobs, options.deadlock) = (1, Deadlock::Drop);
    let input = Input::new().with(Role::Model, Source::new("model", &text));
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
        let expected = verdicts(&model);
        for _ in 0..2 {
            rng.shuffle(&mut model.modules);
            model.modules.iter_mut().for_each(|(_, sections)| rng.shuffle(sections));
            assert_eq!(verdicts(&model), expected, "seed {seed}:\n{}", model.text());
        }
    }
}

#[test]
fn nusmv_gives_the_same_verdicts() {
    if !has_tool("nusmv-python") {
        return;
    }
    let (sandbox, mut seen) = (Sandbox::with(&[]), [0, 0]);
    let models: Vec<Model> = (0..25 * scale()).map(|seed| Model::random(&mut Rng::with_seed(1000 + seed))).collect();
    let mut arguments = vec![judge("nusmv.py")];
    for (number, model) in models.iter().enumerate() {
        sandbox.write(&format!("{number}.smv"), &model.text_without_compassion());
        let asked =
            model.invariants.iter().enumerate().map(|(at, &is)| format!("{}:p{at}", if is { "invar" } else { "ltl" }));
        arguments.push(format!("{number}.smv:{}", asked.collect::<Vec<_>>().join(",")));
    }
    let said = sandbox.tool("nusmv-python", &arguments.iter().map(String::as_str).collect::<Vec<_>>()).exits(0).stdout;
    assert_eq!(said.lines().count(), models.len());
    for (model, line) in models.iter().zip(said.lines()) {
        let (ours, theirs) = (verdicts(model), serde_json::from_str::<serde_json::Value>(line).unwrap());
        // That happens now and then. The count below sees to it that it stays rare.
        if theirs["said"] == "NuSMV crashed or took too long" {
            continue;
        }
        assert_eq!(serde_json::json!(ours), theirs["holds"], "{}\n{}", model.text(), theirs["said"].as_str().unwrap());
        ours.iter().for_each(|&holds| seen[usize::from(holds)] += 1);
    }
    assert!(seen.iter().all(|&count| count >= 2 * models.len()), "too few of one verdict: {seen:?}");
}
