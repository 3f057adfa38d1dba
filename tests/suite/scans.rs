//! Totals that a pointer gathers on its way along the processes: for each, a property and a twin that is false.

use crate::proof_ideas::proves;

#[test]
fn a_scan_has_added_up_what_lies_behind_it() {
    let text = "
        line
        var stock: nat
        shared at: process = first
        shared total: nat = 0
        shared is_done: bool = false
        shared is_spoilt: bool = false
        rule sell(i) when stock[i] > 0 & !is_done {
            stock[i] := stock[i] - 1
            if i < at { is_spoilt := true }
        }
        rule visit(i) when at = i & !last(i) { total := total + stock[i]; at := right(i) }
        rule finish(i) when at = i & last(i) & !is_done { total := total + stock[i]; is_done := true }
        property p: G (is_done & !is_spoilt -> total = sum(j. stock[j]))";
    proves(text, "< at ? stock[", ("if i < at {", "if right(i) < at {"));
}

#[test]
fn each_process_may_have_a_scan_of_its_own() {
    let text = "
        line
        const weight: process -> nat
        var cursor: process = last
        var seen: nat = 0
        rule add(i) when !first(cursor[i]) { seen[i] := seen[i] + weight[cursor[i]]; cursor[i] := left(cursor[i]) }
        property p: forall i, j. G (first(cursor[i]) & first(cursor[j]) -> seen[i] = seen[j])";
    proves(text, "? weight[", ("+ weight[cursor[i]]", "+ weight[i]"));
}

#[test]
fn a_scan_may_count_and_stop_at_the_end() {
    let text = "
        line
        var vote: bool
        shared at: process = first
        shared yes: nat = 0
        shared done: bool = false
        rule poll when !done { if vote[at] { yes := yes + 1 }; if last(at) { done := true } else { at := right(at) } }
        fair poll
        property p: G (done -> yes = count(j. vote[j]))";
    proves(text, "(vote[", ("if last(at) {", "if last(at) | yes = 2 {"));
}
