//! Automata and finite-state models without a start or a run get no HOLDS.

use crate::fixtures::{HASTY, LINE, sandbox};
use crate::support::{Ran, Sandbox, mata};

#[track_caller]
fn is_vacuous(ran: Ran, cause: &str) {
    let ran = ran.exits(3);
    assert!(ran.first_line().contains("only vacuously") && ran.first_line().contains(cause), "{ran:?}");
}

#[test]
fn a_model_needs_a_start_and_a_fair_run() {
    let check =
        |rest: &str| Sandbox::with(&[("m", &format!("MODULE main VAR x : boolean; {rest}"))]).run("check --model m");
    is_vacuous(check("ASSIGN x := FALSE; FAIRNESS x LTLSPEC G x"), "no fair or infinite run");
    is_vacuous(check("INIT FALSE LTLSPEC G x"), "no start");
    is_vacuous(check("INIT FALSE INVARSPEC x"), "no initial state");
    check("INVAR x FAIRNESS FALSE INVARSPEC x").exits(0);
}

#[test]
fn automata_need_a_start_and_an_infinite_run() {
    let sandbox = sandbox();
    let check = |flags: &str| sandbox.run(&format!("check --formula unique.hltl {flags}"));
    is_vacuous(check("--initial-config none.mata --system-transducer lazy.mata"), "no initial configuration");
    is_vacuous(check(&format!("{HASTY} --deadlock drop")), "has an infinite run");
    is_vacuous(check(&format!("{HASTY} --deadlock drop --max-size 0")), "has an infinite run");
    is_vacuous(check(&format!("{HASTY} --deadlock drop --size 2")), "no infinite run of size 2");
    check(&format!("{HASTY} --deadlock stutter")).exits(0);
    check(&format!("{LINE} --max-size 0")).exits(0);
    sandbox.write("empty.txt", &sandbox.read("third.txt").replacen("a -> b t; ", "", 1));
    is_vacuous(sandbox.run("check --problem empty.txt"), "no initial configuration");
}

#[test]
fn a_run_at_a_late_size_is_enough() {
    let count: String = (1..8).map(|at| format!(";q{at} 0#0 q{}", at + 1)).collect();
    let steps = mata("c", ("q8", &format!("a 0#0 q1{count}")));
    let sandbox = Sandbox::with(&[("i", &mata("c", ("a", "a 0 a"))), ("s", &steps), ("f", "always(!c[i])")]);
    sandbox.run("check --initial-config i --system-transducer s --formula f --deadlock drop").exits(0);
}

#[test]
fn a_size_without_a_start_has_no_verdict() {
    let sandbox = sandbox();
    sandbox.write("even.mata", &mata("t", ("c", "a 1 b;b 0 c;c 0 b")));
    sandbox.write("ring", "ring of at least 3 processes var on: bool = false rule r { } property p: always(!on[i])");
    let even = "check --initial-config even.mata --system-transducer lazy.mata --formula unique.hltl";
    for (line, least) in [(even, 2), ("check --protocol ring", 3)] {
        let ran = sandbox.run(&format!("{line} --size {}", least - 1)).exits(2);
        assert!(ran.stderr.contains("below the least size") && ran.stderr.contains(&format!("is {least}")), "{ran:?}");
        sandbox.run(&format!("{line} --size {least}")).exits(0);
    }
    let proved = sandbox.run(&format!("{even} --out out")).exits(0);
    assert_eq!(proved.first_line(), "HOLDS for every size; sizes 1 and 3 have no initial configuration");
    assert!(sandbox.run("certify out").exits(0).first_line().ends_with(proved.first_line()));
    is_vacuous(sandbox.run(&format!("{even} --size 3")), "no initial configuration of size 3");
}

#[test]
fn suite_and_certify_agree() {
    let sandbox = sandbox();
    let case = "initial-config = 'none.mata', system-transducer = 'lazy.mata', formula = 'unique.hltl'";
    sandbox.write("cases.toml", &format!("case = [{{ {case}, expect = 'holds' }}]"));
    assert!(sandbox.run("suite cases.toml").exits(1).stdout.contains("only vacuously"));

    // A proof stays valid when starts or steps are taken away.
    for (copy, other, cause) in
        [("initial-config", "none", "no initial"), ("system-transducer", "hasty", "infinite run")]
    {
        sandbox.run(&format!("check {LINE} --formula unique.hltl --deadlock drop --out {other}")).exits(0);
        sandbox.write(&format!("{other}/{copy}.mata"), &sandbox.read(&format!("{other}.mata")));
        is_vacuous(sandbox.run(&format!("certify {other}")), cause);
    }

    sandbox.write("f", "exists A. forall B. F out[A] | out[B]");
    sandbox.run("check --model leak.smv --model leak.smv --formula f --out example").exits(0);
    sandbox.write("example/model2.smv", &(sandbox.read("leak.smv") + "FAIRNESS FALSE"));
    is_vacuous(sandbox.run("certify example"), "no fair or infinite run");
}
