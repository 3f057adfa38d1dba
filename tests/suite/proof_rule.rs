//! Each part of the proof rule: a true formula that needs it, and a false one that it must not prove.

use std::time::Duration;

use hyperreg::report::{Cause, Condition, File};
use hyperreg::{Certificate, Deadlock, Input, Options, Role, Source, Verdict};

use crate::certificates::{reread, stands};
use crate::support::mata;

/// Initial configurations and steps, as final states and edges.
type System = [(&'static str, &'static str); 2];

const ANY: (&str, &str) = ("a", "a - a");
const FIRST: (&str, &str) = ("b", "a 1 b; b 0 b");
const FREE: System = [ANY, ("a", "a -#- a")];
const RISE: System = [ANY, ("a", "a 0#- a; a 1#1 a")];
const BLINK: System = [ANY, ("a", "a 0#1 a; a 1#0 a")];
/// A token moves right, and stays at the end or gets stuck there.
const PASS: System = [FIRST, ("c d", "a 0#0 a; a 1#0 b; b 0#1 c; c 0#0 c; a 1#1 d")];
const STUCK: System = [FIRST, ("c", "a 0#0 a; a 1#0 b; b 0#1 c; c 0#0 c")];
/// It may also stay at the start, so that there is one infinite run.
const SLIDE: System = [FIRST, ("c", "a 1#1 c; a 1#0 b; a 0#0 d; d 0#0 d; d 1#0 b; b 0#1 c; c 0#0 c")];

/// The searches must end by themselves, since a time limit could hide a wrong proof. `max_states` bounds their work.
fn verdict(system: System, formula: &str, max_size: usize, max_states: Option<usize>) -> Verdict {
    let texts = [
        (Role::InitialConfig, mata("a", system[0])),
        (Role::SystemTransducer, mata("a", system[1])),
        (Role::Formula, formula.into()),
    ];
    let input =
        texts.iter().fold(Input::new(), |input, (role, text)| input.with(*role, Source::new(role.flag(), text)));
    let mut options = Options::default();
    (options.max_size, options.jobs, options.timeout) = (Some(max_size), 1, Some(Duration::from_secs(120)));
    (options.advice_files, options.deadlock, options.max_states) = (true, Deadlock::Drop, max_states);
    let answer = hyperreg::check(&input, &options).unwrap().properties.remove(0);
    assert!(answer.proof.is_none() || stands(&Certificate::new(&input, &options, &answer).unwrap()), "{formula}");
    assert!(answer.doubt.iter().all(|doubt| matches!(doubt.cause, Cause::Exhausted | Cause::Unfit)), "{formula}");
    answer.verdict
}

#[test]
fn true_formulas_are_proved() {
    for (system, formula) in [
        (PASS, "forall t. F G (exists i. last(i) & a_t[i])"),
        (SLIDE, "forall t. G (exists i. first(i) & a_t[i])"),
        (BLINK, "forall t. forall i. a_t[i] | X (a_t[i] & X !a_t[i])"),
        (BLINK, "forall t. forall i. a_t[i] -> (!a_t[i] R (a_t[i] | X a_t[i]))"),
        (FREE, "forall t. forall i. (G a_t[i]) | F !a_t[i]"),
        (FREE, "forall t. forall i. (X a_t[i]) | X !a_t[i]"),
        (FREE, "forall s. exists t. forall i. a_t[i] <-> X !a_s[i]"),
        (FREE, "forall s. exists t. forall i. a_t[i] <-> (a_s[i] W (first(i) & X a_s[i]))"),
        (FREE, "forall s. exists t. (exists i. a_t[i]) <-> ((exists i. a_s[i]) R (exists i. last(i) & a_s[i]))"),
        (FREE, "forall s. exists t. forall i. (F a_s[i]) -> F (a_s[i] & a_t[i])"),
        (RISE, "exists s. forall t. G (forall i. a_s[i] -> a_t[i])"),
        (RISE, "forall r. exists s. forall t. G (forall i. (a_s[i] & a_t[i]) -> a_r[i])"),
        // Quantifiers move inward or to the front.
        (RISE, "forall t. forall i, j. G ((a_t[i] & a_t[j]) -> G (a_t[i] & a_t[j]))"),
        (RISE, "forall t. G (forall I. (forall i. i in I -> a_t[i]) -> X (forall i. i in I -> a_t[i]))"),
        (RISE, "forall t. exists I. (forall i. i in I <-> a_t[i]) & G (forall i. i in I -> a_t[i])"),
        (RISE, "forall t. G (exists I. (forall i. i in I <-> a_t[i]) & X (forall i. i in I -> a_t[i]))"),
        (BLINK, "forall t. forall i. exists j. G (i = j & (a_t[i] <-> a_t[j]))"),
        (BLINK, "forall t. forall i. exists j, k. G (i = j & j = k & (a_t[i] <-> a_t[k]))"),
        (BLINK, "forall t. G (exists i, j. F (a_t[i] & i = j))"),
    ] {
        assert_eq!(verdict(system, formula, 0, None), Verdict::Holds, "{formula}");
    }
}

#[test]
fn quantifiers_pass_each_operator_that_they_commute_with() {
    let all = "(forall i, j. i = j -> F (a_t[i] | !a_t[j]))";
    let some = "(exists i, j. i = j & G (a_t[i] | !a_t[j]))";
    let inward = "F (forall i, j. a_t[j] | G (i = j | i != j))";
    for body in ["G ALL", "F SOME", "ALL U true", "false U SOME", "false R ALL", "SOME R true", inward] {
        let formula = format!("forall t. {}", body.replace("ALL", all).replace("SOME", some));
        assert_eq!(verdict(FREE, &formula, 0, None), Verdict::Holds, "{formula}");
    }
}

#[test]
fn false_formulas_are_not_proved_without_refutation() {
    for (system, formula) in [
        (FREE, "exists t. (G (forall i. !a_t[i])) & F (exists i. a_t[i])"),
        (FREE, "forall t. forall i. a_t[i] U !a_t[i]"),
        (FREE, "forall t. forall i. (X a_t[i]) | X a_t[i]"),
        (FREE, "forall t. forall i. (X a_t[i]) <-> X !a_t[i]"),
        (FREE, "forall t. forall i. (G F a_t[i]) -> F G a_t[i]"),
        (FREE, "forall t. forall i. (F a_t[i]) -> G a_t[i]"),
        (FREE, "forall t. forall i. true R a_t[i]"),
        (FREE, "forall t. G (exists I. (forall i. i in I <-> a_t[i]) & X (forall i. i in I -> a_t[i]))"),
        (STUCK, "exists t. true"),
        (STUCK, "exists s. forall t. false"),
        // A trace must not see what is quantified after it.
        (FREE, "exists s. forall t. forall i. a_t[i] <-> X a_s[i]"),
        (FREE, "exists t. forall i, j. G (a_t[i] & (i != j -> !a_t[j]))"),
        (FREE, "forall s. exists t. forall i. ((F a_t[i]) & G !a_t[i]) | a_s[i]"),
        // Quantifiers must not pass these operators, or each other.
        (PASS, "forall t. exists i, j. G (i = j & a_t[i])"),
        (BLINK, "forall t. F (forall i, j. (i < j & j < i) U (a_t[i] | i != j))"),
        (BLINK, "forall t. F (forall i, j. X (a_t[i] & i <= j | j < i))"),
        (BLINK, "forall t. true U (forall i, j. (G (i = j -> true)) & (a_t[i] | !F (i = j)))"),
        (BLINK, "forall t. ((forall i, j. a_t[i] | !F (i = j & a_t[j])) R X (exists i. a_t[i])) & (forall i. a_t[i])"),
        (RISE, "forall t. exists i. forall j. G (i = j | a_t[j] & !a_t[i] & false)"),
    ] {
        assert_eq!(verdict(system, formula, 3, None), Verdict::Violated, "{formula}");
        assert_eq!(verdict(system, formula, 0, Some(4)), Verdict::Unknown, "{formula}");
    }
}

/// A stored proof with the final states and edges of some files replaced. A part may start with a key line.
fn forged(name: &str, parts: &[(&str, &str)]) -> Certificate {
    let stored = Certificate::read(format!("{}/tests/certificates/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap();
    let forge = |file: File| {
        let Some((_, part)) = parts.iter().find(|part| file.name.starts_with(part.0)) else { return file };
        let kept = file.text.lines().filter(|line| ["@", "%Tracks", "%Propos"].iter().any(|key| line.starts_with(key)));
        File::new(
            &file.name,
            format!("{}\n%Initial q\n{}", kept.collect::<Vec<_>>().join("\n"), part.replace(';', "\n")),
        )
    };
    reread(&stored.files().into_iter().map(forge).collect::<Vec<_>>())
}

#[test]
fn each_condition_refuses_what_breaks_it() {
    let zero = |weights| format!("%Balance zero {weights}; %Final q; q -1 q");
    for (name, parts, condition, cause) in [
        ("liveness", &[("invariant", "%Final")][..], Condition::Start, "no initial state"),
        ("liveness", &[("invariant", "%Final r; q 1-- r; r 0-- r")], Condition::Step, "stays in the invariant"),
        ("liveness", &[("relation", "%Final")], Condition::Descent, "descends"),
        ("liveness", &[("relation", "%Final q; q ---#--- q")], Condition::Descent, "descends"),
        (
            "liveness",
            &[("relation", "%Final q t; q 0--#0-- q; q 1--#0-- s; s 0--#1-- t; t 0--#0-- t; q 1-1#1-0 t")],
            Condition::Order,
            "not from the first to the third",
        ),
        ("strategy", &[("strategy1_domain", "%Final")], Condition::Strategy, "cannot start"),
        ("strategy", &[("strategy1_step", "%Final")], Condition::Strategy, "cannot move"),
        (
            "strategy",
            &[
                ("strategy1_start", "%Final q; q - q"),
                ("strategy1_domain", "%Final q; q - q"),
                ("strategy1_step", "%Final q; q -#0 q"),
            ],
            Condition::Strategy,
            "cannot move",
        ),
        ("count_zero", &[("invariant", &zero("1:1 0:-2"))], Condition::Balance, "start at zero"),
        ("count_zero", &[("invariant", &zero("1:0 0:0"))], Condition::Step, "stays in the invariant"),
        ("count_zero", &[("system", "%Final q; q -#- q")], Condition::Balance, "a step changes"),
        ("count_equal", &[("system", "%Final q r; q 0#0 q; q 1#1 q; q 1#0 r")], Condition::Balance, "a step changes"),
        ("count_equal", &[("invariant", "%Balance 1=1 1:1; %Final q; q --11 q")], Condition::Step, "stays in"),
        ("count_equal", &[("invariant", "%Balance 1=2 1:1; %Final q; q --10 q")], Condition::Start, "no initial"),
    ] {
        let rejection = forged(name, parts).check(&Options::default()).unwrap().properties.remove(0).rejection;
        let fits =
            rejection.as_ref().is_some_and(|found| found.condition == condition && found.message.contains(cause));
        assert!(fits, "{name} with {parts:?}: {rejection:?}");
    }
}

#[test]
fn a_plan_that_the_rule_does_not_cover_is_an_error() {
    for (name, key, cause) in [
        ("count_zero", "%Balance zero 1:1 1:-1", "distinct letters"),
        ("count_zero", "%Tracks x1", "listed twice"),
        ("count_zero", "%Tracks x9", "unknown track"),
        ("count_zero", "%Balance zero 11:1", "letters of the system"),
        ("count_equal", "%Balance 1=3 1:1", "traces of the refuter"),
        ("count_equal", "%Balance 3=1 1:1", "traces of the refuter"),
        ("count_zero", "%Balance 1:1", "expected `zero`"),
        ("next_prophecy", "%Prophecy 3", "only the refuter's traces"),
    ] {
        let error = forged(name, &[("invariant", &format!("{key}; %Final"))]).check(&Options::default()).unwrap_err();
        assert!(error.message.contains(cause), "{key}: {error}");
    }
}

#[test]
fn a_rejected_step_shows_the_state_and_the_move() {
    let certificate = forged("liveness", &[("invariant", "%Final r; q 1-- r; r 0-- r")]);
    let words = certificate.check(&Options::default()).unwrap().properties.remove(0).rejection.unwrap().words;
    assert_eq!(words.iter().map(|word| &word.caption).collect::<Vec<_>>(), ["state", "move"]);
    assert!(words[0].letters[0].starts_with("{a_t") && !words[0].letters[1].contains("a_t"), "{words:?}");
    assert_eq!(words[1].letters, ["{}", "{a_t}"]);
}

#[test]
fn a_state_in_which_an_index_marks_no_process_needs_no_answer() {
    let with = |letter| format!("%Final r s; q -00 q; q 10- q; q 111 r; r -00 r; r 10- r; q {letter} s");
    assert!(stands(&forged("two_indices", &[("invariant", &with("001"))])));
    assert!(!stands(&forged("two_indices", &[("invariant", &with("011"))])));
}

#[test]
fn a_relation_may_be_reflexive() {
    let mut files = forged("liveness", &[]).files();
    let equal = (0..8).map(|letter| format!("same {letter:03b}#{letter:03b} same\n")).collect::<String>();
    let relation = files.iter_mut().find(|file| file.name == "relation.mata").unwrap();
    relation.text += &format!("%Initial same\n%Final same\n{equal}");
    assert!(stands(&reread(&files)));
}
