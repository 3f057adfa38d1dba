//! The shortcuts that only large inputs take, against small inputs with the same verdicts.

use crate::support::Sandbox;

const LOCK: &str = "var pc: {idle, wait, crit} = idle
    var asked: bool = false
    shared lock: bool = false
    rule ask(i) when pc[i] = idle { pc[i] := wait; asked[i] := true }
    rule enter(i) when pc[i] = wait & !lock { pc[i] := crit; lock := true }
    rule hand(i, j) when pc[i] = crit & pc[j] = wait { pc[i] := idle; asked[i] := false; pc[j] := crit }\n";

/// Conditions on two processes, each with whether it always holds.
const PAIRS: [(&str, bool); 7] = [
    ("pc[i] = crit & pc[j] = crit -> i = j", true),
    ("pc[i] = wait & pc[j] = wait -> i = j", false),
    ("i != j -> !(pc[i] = crit & pc[j] = wait)", false),
    ("i != j & pc[i] = crit & !lock -> pc[j] = idle", true),
    ("i != j & pc[i] = crit & asked[j] -> pc[j] = wait", true),
    ("pc[i] = crit & pc[j] = crit -> i != j", false),
    ("pc[i] != idle -> asked[i] | i = j", true),
];

#[test]
fn a_condition_on_pairs_has_its_verdict_among_many_processes_and_in_their_export() {
    for (condition, holds) in PAIRS {
        let sandbox = Sandbox::with(&[("f.protocol", &format!("{LOCK}property p: always(forall i, j. {condition})"))]);
        let code = i32::from(!holds);
        for size in [3, 25] {
            sandbox.run(&format!("check f.protocol --size {size}")).exits(code);
        }
        // Without `hand`, whose firings are many, each verdict is the same.
        let text = sandbox.read("f.protocol");
        sandbox.write("f.protocol", &text.lines().filter(|line| !line.contains("hand")).collect::<Vec<_>>().join("\n"));
        sandbox.run("export f.protocol --to smv --size 25 --out smv").exits(0);
        sandbox.run("check --model smv/model.smv --formula smv/formula.hltl").exits(code);
    }
}

#[test]
fn processes_that_are_alike_fire_once_and_lose_no_state() {
    let text = "type P: scalarset(30); var pc: array [P] of 0..2; last: P;
        ruleset s: P do startstate clear pc; last := s end end;
        ruleset i: P; j: P do rule i != j & pc[i] = 0 & pc[j] = 0 ==> pc[i] := 1; pc[j] := 2; last := j end end;
        ruleset i: P do rule last := i end; rule pc[last] = 1 & pc[i] = 1 & i != last ==> pc[i] := 2; pc[last] := 1 end end;
        invariant forall i: P do forall j: P do pc[i] = 1 & pc[j] = 1 & i = last & j = last -> i = j end end;";
    let ran = Sandbox::with(&[("f.m", text)]).run("check f.m --size 30 --stats").exits(0);
    // With 2k processes away from 0, from 1 to k of them are at 1. `last` is at any value that some process has.
    let states = 1 + (1..=15).map(|k| k * if k < 15 { 3 } else { 2 }).sum::<usize>();
    assert!(ran.stdout.contains(&format!(" {states} states")), "{ran:?}");
}

#[test]
fn the_first_row_of_a_long_table_counts() {
    let rows: String =
        (0..40).chain([6]).enumerate().map(|(at, row)| format!("x = {}: {};", row * 2, at * 2 + 2)).collect();
    for (avoided, code) in [(80, 1), (82, 0), (1, 1), (3, 0)] {
        let text = format!(
            "shared x: 0..90 = 0\nrule step {{ x := case {rows} true: 1; esac }}\nproperty p: always(x != {avoided})"
        );
        let sandbox = Sandbox::with(&[("f.protocol", &text)]);
        sandbox.run("check f.protocol --size 1").exits(code);
        sandbox.run("export f.protocol --to smv --size 1 --out smv").exits(0);
        sandbox.run("check --model smv/model.smv --formula smv/formula.hltl").exits(code);
    }
}

#[test]
fn proofs_among_many_variables_and_properties_are_certified() {
    let unread: String =
        (0..40).map(|at| format!("var x{at}: bool = false\nrule t{at}(i) {{ x{at}[i] := !x{at}[i] }}\n")).collect();
    let property = |at: usize| format!("property p{at}: always(forall i, j. {})\n", PAIRS[at % PAIRS.len()].0);
    let sandbox =
        Sandbox::with(&[("f.protocol", &format!("{LOCK}{unread}{}", (0..16).map(property).collect::<String>()))]);
    let ran = sandbox.run("check f.protocol --out out").exits(1);
    for (at, line) in ran.stdout.lines().take(16).enumerate() {
        assert_eq!(line.contains("HOLDS for every size"), PAIRS[at % PAIRS.len()].1, "{line}");
    }
    assert_eq!(sandbox.run("certify out").exits(0).stdout.matches("CERTIFIED").count(), 16);
}
