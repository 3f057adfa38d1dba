//! Finite-state models through the command line.

use crate::support::{Ran, Sandbox, hyperreg};

fn check(formula: &str, models: &[&str], flags: &str) -> Ran {
    let (sandbox, mut line) = (Sandbox::with(&[("formula", formula)]), format!("check --formula formula {flags}"));
    for (number, model) in models.iter().enumerate() {
        sandbox.write(&format!("model{number}"), model);
        line += &format!(" --model model{number}");
    }
    sandbox.run(&line)
}

#[test]
fn the_examples_have_the_verdicts_that_the_docs_state() {
    let rows =
        include_str!("../../docs/finite.md").lines().filter(|line| line.starts_with("| `") && line.contains(".hq`"));
    let rows: Vec<Vec<&str>> =
        rows.map(|row| row.split(['|', '`', ' ']).filter(|word| !word.is_empty()).collect()).collect();
    assert_eq!(rows.len(), 5);
    for row in rows {
        let models: String =
            row[1..row.len() - 1].iter().map(|model| format!(" --model examples/finite/{model}")).collect();
        let ran = hyperreg(&format!("check --formula examples/finite/{}{models}", row[0]));
        assert_eq!(ran.first_line(), row[row.len() - 1], "{row:?}: {ran:?}");
    }
}

#[test]
fn a_reachable_fault_is_an_input_error_with_its_path() {
    let counter = |rest: &str| format!("MODULE main\nVAR x : 0..3;\nASSIGN init(x) := 0;\n{rest}");
    let faults = [
        ("next(x) := x + 1;", "outside its domain 0..3", 3),
        ("next(x) := case x < 2 : x + 1; esac;", "no branch", 2),
        ("next(x) := x = 0 ? 1 : 2 / (x - 1);", "divides by zero", 1),
        ("next(x) := x = 1 ? {2, 7} : 1;", "outside its domain", 1),
        ("next(x) := 1; VAR y : {0, 2}; ASSIGN y := x;", "`y` a value outside", 1),
        ("next(x) := x; VAR y : 1..2; ASSIGN init(y) := x;", "`y` a value outside", 0),
    ];
    for (rest, cause, step) in faults {
        let said = check("forall A. TRUE", &[&counter(rest)], "").exits(2).stderr;
        assert!(said.contains("model0:4:") && said.contains(cause), "{said}");
        assert!(
            said.contains(&format!("step {step}: x = {step}")) && !said.contains(&format!("step {}", step + 1)),
            "{said}"
        );
    }
    check("forall A. G x[A] != 3", &[&counter("next(x) := x = 2 ? 0 : x + 1;")], "").exits(0);
    let observed = counter("next(x) := 1; DEFINE low := case x = 0 : TRUE; esac;");
    assert!(check("forall A. F low[A]", &[&observed], "").exits(2).stderr.contains("no branch"));
}

#[test]
fn a_stuck_run_is_dropped_or_repeats() {
    let model = "MODULE main VAR x : 0..2; INIT x = 0 TRANS x = 0 & next(x) < 2 | x = 2";
    assert!(check("forall A. G x[A] = 0", &[model], "--deadlock drop").exits(0).stderr.contains("deadlock"));
    check("exists A. F G x[A] = 1", &[model], "--deadlock stutter").exits(0);
    check("exists A. F (x[A] = 1 & X x[A] != 1)", &[model], "--deadlock stutter").exits(1);
}

#[test]
fn an_input_that_allows_no_step_is_no_deadlock() {
    let model = |section: &str| format!("MODULE main {section} go : boolean; VAR x : boolean; TRANS go & next(x) = !x");
    let ran = check("forall A. G F x[A]", &[&model("IVAR")], "--deadlock stutter").exits(0);
    assert_eq!(ran.stderr, "");
    check("forall A. G F x[A]", &[&model("VAR")], "--deadlock stutter").exits(1);
}

#[test]
fn a_quantifier_over_no_trace_is_vacuous() {
    let (some, none) = ("MODULE main VAR p : boolean;", "MODULE main VAR p : boolean; FAIRNESS FALSE");
    for (prefix, models, code) in [
        ("forall A. exists B.", [some, none], 1),
        ("forall A. exists B.", [none, some], 3),
        ("exists A. forall B.", [some, none], 3),
        ("exists A. exists B.", [some, none], 1),
        ("forall A. forall B.", [some, none], 3),
    ] {
        check(&format!("{prefix} p[A]"), &models, "").exits(code);
    }
}

#[test]
fn specifications_restrict_the_traces_on_request() {
    let model = "MODULE main VAR p : boolean; LTLSPEC G (p -> X !p)";
    assert!(check("forall A. G F !p[A]", &[model], "").exits(1).stderr.contains("--assume-specs"));
    check("forall A. G F !p[A]", &[model], "--assume-specs").exits(0);
}

#[test]
fn wide_frozen_variables_and_inputs_are_never_listed() {
    let model = "MODULE main FROZENVAR key : 0..4294967295; VAR data : 0..4294967295; sent : 0..4294967295;
        ASSIGN sent := (data + key) mod 4294967296;";
    check("forall A. exists B. key[A] != key[B] & G sent[A] = sent[B]", &[model], "").exits(0);
    check("forall A. exists B. key[A] < key[B] & G sent[A] = sent[B]", &[model], "").exits(1);
}

#[test]
fn one_job_gives_the_same_witness_in_every_run() {
    let line = "check --formula examples/finite/timing.hq --model examples/finite/checker.smv --inclusion sat --jobs 1";
    let first = hyperreg(line).exits(1).stdout;
    assert!((0..5).all(|_| hyperreg(line).stdout == first));
}

#[test]
fn a_missing_backend_is_named() {
    let line = "check --formula examples/finite/mirror.hq --model examples/finite/arbiter.smv --omega-backend spot";
    let mut command = crate::support::command(env!("CARGO_MANIFEST_DIR").as_ref(), line);
    let ran = Ran::from(command.env("PATH", "").output().unwrap()).exits(2);
    assert!(ran.stderr.contains("`autfilt` is not installed"), "{ran:?}");
}
