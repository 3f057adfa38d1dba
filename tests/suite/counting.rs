//! Proofs that add up counts of processes, each with a twin that is false, and with the outside judges.

use crate::lemmas::{assert_solvers_accept, prove};
use crate::support::has_tool;

/// The property is proved, and certified by all judges. With the edit it is violated, no proof is found for it, and
/// neither the checker nor Z3 accepts the old certificate.
fn proves(text: &str, (right, wrong): (&str, &str)) {
    assert!(text.contains(right));
    let ((sandbox, _), twin) = (prove(text), text.replace(right, wrong));
    sandbox.run("certify proof").exits(0);
    assert_solvers_accept(&sandbox, "proof");
    assert!(sandbox.run("certify proof --emit mona").exits(2).stderr.contains("--emit smt2"));
    sandbox.write("p.protocol", &twin);
    sandbox.run("check --protocol p.protocol").exits(1);
    sandbox.run("check --protocol p.protocol --engine lemmas --max-size 0").gives_up();
    sandbox.write("proof/protocol.protocol", &twin);
    sandbox.run("certify proof").exits(1);
    if has_tool("z3") {
        sandbox.write("it.smt2", &sandbox.run("certify proof --emit smt2").exits(0).stdout);
        let said = sandbox.tool("z3", &["-T:120", "it.smt2"]).exits(0).stdout;
        assert!(said.lines().any(|line| line == "sat"), "{said}");
    }
}

#[test]
fn two_byzantine_quorums_share_a_correct_process() {
    let text = "
        var faulty, x, y: bool
        rule tick { }
        define n = count(j. true)
        define f = count(j. faulty[j])
        init 2 * count(j. x[j]) > n + f & 2 * count(j. y[j]) > n + f
        property p: always(exists j. x[j] & y[j] & !faulty[j])";
    proves(text, ("> n + f", ">= n + f"));
    proves(text, ("count(j. y[j]) > n + f", "count(j. y[j]) > n"));
}

#[test]
fn more_than_twice_the_faulty_include_a_correct_process() {
    let text = "
        var faulty, ready: bool
        rule tick { }
        init count(j. ready[j]) > 2 * count(j. faulty[j])
        property p: always(exists j. ready[j] & !faulty[j])";
    proves(text, ("> 2 *", ">= 2 *"));
}

#[test]
fn a_set_and_its_complement_add_up_to_all() {
    let text = "
        var busy: bool
        rule tick when count(j. busy[j]) + count(j. !busy[j]) = count(j. true) { for j { busy[j] := any } }
        property p: deadlock_freedom()";
    proves(text, ("count(j. !busy[j])", "count(j. busy[j])"));
}

#[test]
fn one_process_below_its_limit_keeps_the_sum_below_its_own() {
    let text = "
        var running: 0..2
        rule tick { for j { running[j] := any } }
        define total = count(j. running[j] >= 1) + count(j. running[j] >= 2)
        property p: always(running[i] < 2 -> total < 2 * count(j. true))";
    proves(text, ("total <", "total + 1 <"));
}
