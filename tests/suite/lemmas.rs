//! Quantified proofs from the command line: what they prove, their certificates, and the outside judges.

use crate::support::{Ran, Sandbox, has_tool};

const LOCK: &str = "
    shared owner: process? = none
    var inside: bool = false
    rule enter(i) when owner = none { owner := i; inside[i] := true }
    rule leave(i) when inside[i] { owner := none; inside[i] := false }
    property exclusion: mutual_exclusion(inside[i])";

/// That everyone is told follows only by induction round the ring.
const RUMOUR: &str = "
    ring
    var source: bool
    var told: bool = source[i]
    var telling: bool = source[i]
    init exists i. source[i]
    rule tell(i) when telling[i] {
        telling[i] := false
        if !told[right(i)] { told[right(i)] := true; telling[right(i)] := true }
    }
    property spreads: G ((forall i. !telling[i]) -> forall i. told[i])";

/// Nobody is left standing, since there are as many free seats as people without one.
const SEATS: &str = "
    var seated, taken: bool = false
    rule sit(i) when !seated[i] & !taken[i] { seated[i] := true; taken[i] := true }
    rule sit(i, j) when !seated[i] & !taken[j] { seated[i] := true; taken[j] := true }
    property all_sit: termination(seated)";

/// Checks with lemmas alone, and writes a certificate to `proof`.
pub fn prove(text: &str) -> (Sandbox, Ran) {
    let sandbox = Sandbox::with(&[("p.protocol", text)]);
    let ran = sandbox.run("check --protocol p.protocol --engine lemmas --max-size 0 --out proof");
    assert_eq!(ran.first_line(), "HOLDS for every size", "{ran:?}");
    (sandbox, ran)
}

/// Z3 and cvc5 answer `unsat` to every question of the certificate in this folder.
#[track_caller]
pub fn assert_solvers_accept(sandbox: &Sandbox, folder: &str) {
    let script = sandbox.run(&format!("certify {folder} --emit smt2")).exits(0).stdout;
    sandbox.write("it.smt2", &script);
    let cvc5 = ["--tlimit=120000", "--incremental", "--full-saturate-quant", "--enum-inst-interleave", "it.smt2"];
    for (judge, arguments) in [("z3", &["-T:120", "it.smt2"][..]), ("cvc5", &cvc5)] {
        if has_tool(judge) {
            let said = sandbox.tool(judge, arguments).exits(0).stdout;
            assert!(
                !said.is_empty() && said == "unsat\n".repeat(script.matches("(check-sat)").count()),
                "{judge}: {said}"
            );
        }
    }
}

#[test]
fn z3_and_cvc5_accept_a_proof_and_refuse_it_for_another_protocol() {
    let (sandbox, _) = prove(LOCK);
    let judges = [("z3", &["it.smt2"][..]), ("cvc5", &["--incremental", "--finite-model-find", "it.smt2"])];
    for stands in [true, false] {
        sandbox.run("certify proof").exits(i32::from(!stands));
        sandbox.write("it.smt2", &sandbox.run("certify proof --emit smt2").exits(0).stdout);
        for (judge, arguments) in judges.into_iter().filter(|(judge, _)| has_tool(judge)) {
            let said = sandbox.tool(judge, arguments).exits(0).stdout;
            assert!(said.contains("unsat") && said.lines().all(|line| line == "unsat") == stands, "{judge}: {said}");
        }
        sandbox.write("proof/protocol.protocol", &LOCK.replace("when inside[i]", ""));
    }
}

#[test]
fn a_proof_by_induction_round_a_ring_goes_to_mona() {
    let (sandbox, _) = prove(RUMOUR);
    assert!(sandbox.run("certify proof --emit smt2").exits(2).stderr.contains("--emit mona"));
    for stands in [true, false] {
        sandbox.run("certify proof").exits(i32::from(!stands));
        sandbox.write("it.mona", &sandbox.run("certify proof --emit mona").exits(0).stdout);
        if has_tool("mona") {
            assert_eq!(sandbox.tool("mona", &["-q", "it.mona"]).stdout.contains("Formula is valid"), stands);
        }
        sandbox.write(
            "proof/protocol.protocol",
            &RUMOUR.replace("ring", "line").replace("if !told", "if !last(i) & !told"),
        );
    }
}

#[test]
fn two_counts_are_found_to_be_equal() {
    let (sandbox, ran) = prove(SEATS);
    assert!(ran.stdout.contains("hint invariant count("), "{}", ran.stdout);
    sandbox.run("certify proof").exits(0);
    sandbox.write("proof/protocol.protocol", &SEATS.replace("taken[j] := true", "taken[j] := true; taken[i] := true"));
    sandbox.run("certify proof").exits(1);
}

#[test]
fn printed_hints_can_be_pasted() {
    let waiting = "
        shared owner: process? = none
        var pc: {idle, waiting, inside} = idle
        rule ask(i) when pc[i] = idle { pc[i] := waiting }
        rule enter(i) when pc[i] = waiting & owner = none { owner := i; pc[i] := inside }
        rule leave(i) when pc[i] = inside { owner := none; pc[i] := idle }
        strongly fair enter
        fair leave
        property served: forall i. pc[i] = waiting ~> pc[i] = inside";
    let secret = "
        type Data
        var data: Data
        var busy: bool = false
        rule store(i, v: Data) when !busy[i] { data[i] := v; busy[i] := true }
        property hidden: constant_time(busy, busy)";
    for text in [SEATS, waiting, secret] {
        let printed = prove(text).1.stdout;
        let hints: Vec<&str> = printed.lines().filter(|line| line.trim_start().starts_with("hint ")).collect();
        assert!(!hints.is_empty(), "{printed}");
        prove(&format!("{text}\n{}", hints.join("\n")));
    }
}

#[test]
fn a_sort_has_an_element_even_where_each_pointer_is_empty() {
    prove(
        "shared owner: process? = none
         var heard: process -> bool
         rule take(i) { owner := i }
         property p: G ((forall j. heard[owner][j]) -> owner != none)",
    );
}

#[test]
fn a_quorum_is_counted_also_through_a_pointer_that_may_be_empty() {
    let text = "
        type Value
        var choice: Value
        var heard: process -> bool = false
        var decision: Value? = none
        rule hear(i, p: process?) when p != none { heard[i][p] := true }
        rule decide(i, v: Value) when 2 * count(j. heard[i][j] & choice[j] = v) > count(j. true) { decision[i] := v }
        property agree: agreement(decision[i] != none, decision[i])";
    let (sandbox, _) = prove(text);
    sandbox.write("proof/protocol.protocol", &text.replace("heard[i][p] := true", "heard[i][p] := !heard[i][p]"));
    sandbox.run("certify proof").exits(1);
}

#[test]
fn a_rank_ignores_the_data_and_follows_a_pointer_of_a_table() {
    prove(
        "type Key
         type Value
         var table: Key -> Value?
         shared wire: Key -> process? = none
         rule put(i, k: Key, v: Value) { table[i][k] := v }
         rule send(i, k: Key) when wire[k] = none { wire[k] := i }
         rule receive(i) when exists k: Key. wire[k] = i { for k: Key where wire[k] = i { wire[k] := none } }
         fair receive
         property lands: forall k: Key. wire[k] != none ~> wire[k] = none",
    );
}

#[test]
fn a_rank_that_may_be_missing_is_no_internal_error() {
    let text = "
        type Node
        shared key: Node -> 0..3
        var at: Node?
        rule up(i, n: Node) when key[n] > key[at[i]] { at[i] := n }
        rule idle { }
        fair up
        property p: forall i. F !enabled(up(i)) hint rank 3 - key[at[i]]";
    prove(text).0.run("certify proof").exits(0);
}
