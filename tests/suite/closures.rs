//! Proofs about chains of pointers, whose lemmas read the transitive closure of a pointer.

use crate::proof_ideas::{LEMMAS_ALONE, proves};
use crate::support::Sandbox;

const CLIMBING: &str = "
    shared root: process
    shared at: process? = none
    var parent: process? = none
    define is_member(i) = root = i | parent[i] != none
    rule join(i, j) when at = none & is_member(j) & !is_member(i) { parent[i] := j }
    rule call(i) when at = none & is_member(i) { at := i }
    rule climb(i) when at = i & parent[i] != none { at := parent[i] }
    fair climb
    property arrives: at != none ~> at = root";

#[test]
fn a_walk_along_a_tree_ends() {
    let cycle = ("& !is_member(i) {", "& root != i {");
    proves(CLIMBING, "hint closure reaches[i] of parent[i]", cycle);
}

#[test]
fn a_printed_proof_with_a_closure_can_be_pasted_back() {
    let sandbox = Sandbox::with(&[("p.protocol", CLIMBING)]);
    sandbox.run(&format!("{LEMMAS_ALONE} --disable closures")).gives_up();
    let printed = sandbox.run(LEMMAS_ALONE).exits(0).stdout;
    let hints: Vec<&str> = printed.lines().filter(|line| line.trim_start().starts_with("hint ")).collect();
    sandbox.write("p.protocol", &format!("{CLIMBING}\n{}", hints.join("\n")));
    sandbox.run("stated p.protocol").exits(0);
    sandbox.run(&format!("{LEMMAS_ALONE} --disable closures")).exits(0);
}

#[test]
fn a_closure_is_not_assumed_to_have_no_cycle() {
    let text = "
        var next: process? = none
        rule link(i, j) { next[i] := j }
        property no_pair: forall i, j. G (next[i] = j -> next[j] != i)
          hint closure reaches[x] of next[x]
          hint invariant forall x. !reaches[x][x]";
    let sandbox = Sandbox::with(&[("p.protocol", text)]);
    sandbox.run(LEMMAS_ALONE).gives_up();
    let stated = sandbox.run("stated p.protocol").exits(1).stdout;
    assert!(stated.contains("the closure of `next` follows") && stated.contains("!reaches[i][i]"), "{stated}");
}

#[test]
fn a_closure_needs_a_pointer() {
    for pointer in ["on[x]", "next[next[x]]", "next[first]", "x"] {
        let text = format!(
            "var on: bool  var next: process  rule r {{ }}  property p: always(on[i])  hint closure c[x] of {pointer}"
        );
        let ran = Sandbox::with(&[("p.protocol", &text)]).run("check p.protocol").exits(2);
        assert!(ran.stderr.contains("such as `next[x]`"), "{}", ran.stderr);
    }
}

#[test]
fn a_closure_follows_neither_a_witness_nor_a_prophecy() {
    for pointer in ["next_b[x]", "later[x]"] {
        let text = format!(
            "var next: process  rule r {{ }}  property p: forall a. exists b. G same(next, a, b)
             hint prophecy later[j]: process = next_a[j] when true  hint closure c[x] of {pointer}"
        );
        let ran = Sandbox::with(&[("p.protocol", &text)]).run("check p.protocol").exits(2);
        assert!(ran.stderr.contains("a variable of a universal trace"), "{}", ran.stderr);
    }
}
