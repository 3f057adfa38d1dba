//! Ordered sorts, `sum`, `min` and `max`, and processes of a rule that may be equal.

use crate::language::verdict;
use crate::support::Sandbox;

const HOLDS: &str = "HOLDS for every size";

#[test]
fn an_ordered_sort_is_total_and_finite_with_none_below_it() {
    let claim =
        |condition: &str| verdict(&format!("ordered type B shared x, y: B? shared b: B property p: G ({condition})"));
    for truth in [
        "x < y | x = y | x > y",
        "none < b & none <= x & !(x < none) & (x <= none -> x = none)",
        "max(x, y) >= x & min(x, y) <= y & min(x, none) = none",
        "x <= max(c: B. c) & min(c: B. c) <= b & min(c: B?. c) = none",
    ] {
        assert_eq!(claim(truth), HOLDS, "{truth}");
    }
    assert_eq!(claim("exists c: B. c > b"), "VIOLATED at size 1 (B = 1)");
    assert_eq!(claim("!(x < y & y < b & x != none)"), "VIOLATED at size 1 (B = 3)");
}

#[test]
fn the_greatest_ballot_bounds_each_and_can_be_an_index() {
    let text = "ordered type B var x: B? var b: B shared marked: B -> bool property p: G";
    assert_eq!(verdict(&format!("{text} forall i. min(j. x[j]) <= x[i] & x[i] <= max(j. x[j])")), HOLDS);
    assert_eq!(verdict(&format!("{text} (marked[max(j. b[j])] -> exists i. marked[b[i]])")), HOLDS);
    assert_eq!(verdict(&format!("{text} (marked[max(j. b[j])] -> marked[b[first]])")), "VIOLATED at size 2 (B = 2)");
}

#[test]
fn a_missing_or_named_value_has_no_place_in_the_order() {
    let text = "ordered type B var x: B? shared y: B | {top} shared b: B
                property p: G (!(x[left(first)] <= b) & !(none < x[left(first)]) & max(b, x[left(first)]) = missing
                  & (y = top -> !(y <= b) & !(y >= b) & !(none <= y) & max(j. y) = none))";
    assert_eq!(verdict(text), HOLDS);
}

/// If the ballots were permuted, the states that differ in the ballot alone would count as one.
#[test]
fn symmetry_reduction_keeps_the_ballots_apart() {
    let text = "ordered type B shared b: B shared n: 0..3 = 0
                rule up(c: B) when c > b & n < 3 { b := c; n := n + 1 } property p: G n < 3";
    assert_eq!(verdict(text), "VIOLATED at size 1 (B = 4)");
}

#[test]
fn the_lemmas_about_an_ordered_sort_can_be_pasted_back() {
    let text = "ordered type B var seen, old: B? = none shared top: B? = none shared bad: bool = false
                rule raise(b: B) when top < b { top := b }
                rule look(i) { old[i] := seen[i]; seen[i] := top }
                rule compare(i) when old[i] > top { bad := true }
                property p: G !bad\n";
    let sandbox = Sandbox::with(&[("p", text)]);
    let shown = sandbox.run("check --protocol p").exits(0).stdout;
    let lemmas = Vec::from_iter(shown.lines().filter(|line| line.trim().starts_with("invariant ")));
    assert!(lemmas.iter().any(|lemma| lemma.contains(['<', '>'])), "{shown}");
    sandbox.write("p", &(text.to_owned() + &lemmas.join("\n")));
    assert_eq!(sandbox.run("check --protocol p").exits(0).first_line(), HOLDS);
}

#[test]
fn a_sum_is_conserved_at_every_size() {
    let bank = |gain: u32| {
        verdict(&format!(
            "var coins: 0..3 = 1
             rule pay(i, j) when coins[i] > 0 & coins[j] < 2 {{ coins[i] := coins[i] - 1; coins[j] := coins[j] + {gain} }}
             property p: G sum(j. coins[j]) = count(j. true)"
        ))
    };
    assert_eq!((bank(1), bank(2)), (HOLDS.to_owned(), "VIOLATED at size 2".to_owned()));
}

#[test]
fn aggregates_leave_out_what_is_no_number() {
    for truth in [
        "forall i. n[i] != none -> min(j. n[j]) <= n[i] & n[i] <= max(j. n[j])",
        "(forall i. n[i] = none) <-> max(j. n[j]) = none",
        "(forall i. n[i] = none) -> sum(j. n[j]) = 0 & min(j. n[j]) = none",
        "sum(k: 1..4. k) = 10 & max(k: 1..4. -k) = -1 & sum(k: 1..4. k > 2 ? 1000 : 0) = 2000",
    ] {
        assert_eq!(verdict(&format!("var n: 1..3? property p: G ({truth})")), HOLDS, "{truth}");
    }
    assert_eq!(verdict("var n: 0..2 property p: always(n < max(j. n[j]) | n = min(i. n[i]))"), "VIOLATED at size 2");
}

#[test]
fn the_new_words_give_way_to_declarations() {
    let text = "type ordered = {axiom, other} shared m: record { low: 0..1, high: 2..3 } shared kind: ordered = axiom
                define sum(n: 0..3) = n + 1
                property p: G (kind = axiom & sum(m.low) <= max(m.low, m.high) & min(m.low, m.high) = m.low)";
    assert_eq!(verdict(text), HOLDS);
}

#[test]
fn a_process_after_any_may_equal_the_others() {
    let sends = |head: &str, claim: &str| {
        verdict(&format!(
            "shared x, y, z: process? = none rule r({head}) {{ x := i; y := j; z := k }} property p: G (x = none | {claim})"
        ))
    };
    assert_eq!(sends("i, j, k", "x != y"), HOLDS);
    assert_eq!(sends("i, any j, k", "x != z"), HOLDS);
    assert_eq!(sends("i, any j, k", "x != y"), "VIOLATED at size 2");
    assert_eq!(sends("i, any j, k", "y != z"), "VIOLATED at size 2");
    assert_eq!(sends("i, any j, any k", "false"), "VIOLATED at size 1");
}
