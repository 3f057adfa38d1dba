//! Each kind of suggestion, with a near miss that must not give it.

use serde_json::Value;

use crate::fixtures::{HASTY, LINE, endless, sandbox};
use crate::support::{Ran, Sandbox};

fn find(sandbox: &Sandbox, kind: &str, arguments: &str) -> Option<Value> {
    let ran = sandbox.run(&format!("check --json {arguments}"));
    let all = ran.json()["properties"][0]["suggestions"].take();
    all.as_array().unwrap_or_else(|| panic!("{ran:?}")).iter().find(|suggestion| suggestion["kind"] == kind).cloned()
}

#[track_caller]
fn suggested(sandbox: &Sandbox, kind: &str, hit: &str, near_miss: &str) -> Value {
    assert_eq!(find(sandbox, kind, near_miss), None);
    find(sandbox, kind, hit).unwrap_or_else(|| panic!("no {kind}: {:?}", sandbox.run(&format!("check {hit}"))))
}

fn follow(sandbox: &Sandbox, suggestion: &Value) -> Ran {
    let words = suggestion["command"].as_array().unwrap().iter().skip(1).map(|word| word.as_str().unwrap());
    sandbox.run(&shlex::try_join(words).unwrap())
}

fn line(formula: &str) -> String {
    format!("{LINE} --formula {formula}.hltl")
}

#[test]
fn no_action_or_a_fix() {
    let sandbox = sandbox();
    suggested(&sandbox, "no_action", &line("unique"), &format!("{HASTY} --formula unique.hltl"));
    let fix = suggested(&sandbox, "fix_or_weaken", &line("stays"), &(line("stays") + " --size 1"));
    assert_eq!(fix["part"], "t_t1[i] -> first(i)");
}

#[test]
fn fairness() {
    let sandbox = sandbox();
    let weak = suggested(&sandbox, "assume_fairness", &line("arrives"), &line("returns"));
    assert!(weak["size"] == 2 && weak["assumption"].as_str().unwrap().contains("weak"), "{weak}");
    // The first process can finish only while the last one's lamp is on, and the lamp blinks.
    let blinking = "line of at least 2 processes\nvar on: bool = false\n\
        rule blink(i) when last(i) { on[i] := !on[i] }\n\
        rule finish(i) when first(i) & (exists j. last(j) & on[j]) { on[i] := true }\n\
        property done: forall a. F (exists i. first(i) & on_a[i])\n";
    sandbox.write("blinking.protocol", blinking);
    let strong = find(&sandbox, "assume_fairness", "--protocol blinking.protocol").unwrap();
    assert!(strong["assumption"].as_str().unwrap().contains("strong"), "{strong}");
}

#[test]
fn a_least_size() {
    let sandbox = sandbox();
    let found = suggested(&sandbox, "require_size", &line("far"), &line("stays"));
    assert_eq!((found["least"].as_u64(), found["checked_up_to"].as_u64()), (Some(2), Some(4)));
    assert_eq!(follow(&sandbox, &found).first_line(), "HOLDS at size 2");
}

#[test]
fn mending_an_invariant() {
    let sandbox = sandbox();
    let advised = |name: &str, edges: &str| {
        sandbox.write(name, &format!("@NFA-explicit\n%Initial a\n%Final b\n{edges}"));
        format!("{} --invariant {name}", line("unique"))
    };
    let (late, first) = (advised("late", "a 01 c\nc 11 b\nb 01 b\n"), advised("first", "a 11 b\nb 01 b\n"));
    let right = advised("right", "a 01 a\na 11 b\nb 01 b\n");
    assert_eq!(
        suggested(&sandbox, "weaken_invariant", &late, &first)["missed"][0]["letters"].as_array().unwrap().len(),
        1
    );
    assert_eq!(
        suggested(&sandbox, "strengthen_invariant", &first, &right)["step"][0]["letters"].as_array().unwrap().len(),
        2
    );
}

#[test]
fn mending_a_relation() {
    let sandbox = sandbox();
    let check = format!("{HASTY} --formula arrives.hltl --deadlock stutter");
    sandbox.run(&format!("check {check} --out found")).exits(0);
    let relation = sandbox.read("found/relation.mata");
    let keys: Vec<&str> = relation.lines().filter(|line| line.starts_with(['@', '%'])).collect();
    sandbox.write("empty.mata", &keys.join("\n"));
    let advised = format!("{check} --invariant found/invariant.mata --relation");
    let found = suggested(
        &sandbox,
        "fix_relation",
        &format!("{advised} empty.mata"),
        &format!("{advised} found/relation.mata"),
    );
    assert!(!found["words"].as_array().unwrap().is_empty());
}

#[test]
fn deadlock_and_vacuity() {
    let sandbox = sandbox();
    let stuck = format!("{HASTY} --formula returns.hltl --size 2 --deadlock drop");
    let found = suggested(&sandbox, "handle_deadlock", &stuck, &format!("{stuck} --deadlock stutter"));
    assert_eq!(follow(&sandbox, &found).first_line(), "VIOLATED at size 2");
    suggested(&sandbox, "vacuous", &stuck, &(line("unique") + " --size 2"));
}

#[test]
fn larger_bounds() {
    let sandbox = sandbox();
    let bounded = |states: usize| format!("--problem kept.txt --engine sat --max-size 2 --max-states {states}");
    let found = suggested(&sandbox, "raise_max_states", &bounded(1), &bounded(4));
    assert_eq!(follow(&sandbox, &found).first_line(), "HOLDS for every size");
    let shallow = |size: usize| format!("--problem third.txt --engine sat --max-states 1 --max-size {size}");
    assert!(sandbox.run(&format!("check {}", shallow(2))).exits(3).stdout.contains("holds at every size up to 2"));
    let found = suggested(&sandbox, "raise_max_size", &shallow(2), &shallow(3));
    assert_eq!(follow(&sandbox, &found).first_line(), "VIOLATED at size 3");
}

#[test]
fn larger_limits() {
    let sandbox = sandbox();
    let (late, full) =
        (line("unique") + " --timeout 0.000000001", format!("{} --memory-limit 1MiB", endless(&sandbox)));
    assert_eq!(follow(&sandbox, &suggested(&sandbox, "raise_timeout", &late, &full)).code, 0);
    assert_eq!(suggested(&sandbox, "raise_memory_limit", &full, &late)["bytes"], 1 << 20);
}

#[test]
fn one_size_for_a_formula_that_fits_no_proof() {
    let sandbox = sandbox();
    sandbox.write(
        "nested.hltl",
        "forall a. G (exists I. (G (forall i. t_a[i] <-> i in I)) | F G (forall i. t_a[i] -> i in I))",
    );
    let nested = line("nested") + " --engine sat";
    let found = suggested(&sandbox, "check_one_size", &format!("{nested} --max-size 2"), &line("unique"));
    assert_eq!(follow(&sandbox, &found).first_line(), "HOLDS at size 3");
}

#[test]
fn a_candidate_invariant_is_a_formula_that_fails_one_step_sooner() {
    let sandbox = sandbox();
    for (system, property, step) in
        [("--protocol lock.protocol", "--property exclusive", 3), ("--model leak.smv", "--formula quiet.hltl", 2)]
    {
        let found = suggested(&sandbox, "candidate_invariant", &format!("{system} {property}"), &line("arrives"));
        sandbox.write("candidate.hltl", found["formula"].as_str().unwrap());
        let again = sandbox.run(&format!("check {system} --formula candidate.hltl --json")).exits(1).json();
        assert!(found["step"] == step && again["properties"][0]["explanation"]["step"] == step, "{found} {again}");
    }
}

#[test]
fn no_candidate_invariant_forbids_a_start() {
    let sandbox = sandbox();
    // The state before the failure differs from a start only in what the candidate leaves out.
    sandbox.write(
        "late.smv",
        "MODULE main VAR n : 0..2; x : boolean; ASSIGN init(n) := 0; init(x) := FALSE;
         next(n) := n < 2 ? n + 1 : n; next(x) := n = 2;",
    );
    sandbox.write("never.hq", "forall A. G !x[A]");
    sandbox.write(
        "late.protocol",
        "ring of at least 2 processes var b: bool = false var c: bool = false
         rule prepare(i) when !b[i] { b[i] := true }
         rule fail(i) when !b[i] & b[right(i)] { c[i] := true }
         property never: always(!c[i])",
    );
    let examples = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/finite");
    for arguments in [
        line("stays"),
        "--model late.smv --formula never.hq".into(),
        "--protocol late.protocol".into(),
        format!("--model '{examples}/checker.smv' --formula '{examples}/timing.hq'"),
    ] {
        sandbox.run(&format!("check {arguments}")).exits(1);
        assert_eq!(find(&sandbox, "candidate_invariant", &arguments), None, "{arguments}");
    }
}

#[test]
fn one_engine_that_fails_suggests_the_others() {
    let (sandbox, bounded) = (sandbox(), "--problem kept.txt --max-states 1 --max-size 2");
    let found = suggested(&sandbox, "try_other_engines", &format!("{bounded} --engine sat"), bounded);
    assert_eq!(found["tried"], "sat");
    follow(&sandbox, &found).exits(0);
}
