//! Each template tells a system that has its property from one that does not.

use hyperreg::Template;

use crate::language::verdict;
use crate::support::{Sandbox, hyperreg};

const TOKEN: &str = "ring var t: bool = first(i)";
const SECRET: &str = "var high, low: bool var out: bool = false";

/// A use, the start of a protocol, a rest with which the property holds, and one with which it does not.
const CASES: &[[&str; 4]] = &[
    ["always(n[i] < 2)", "var n: 0..2 = 0", "rule r(i) { n[i] := 1 }", "rule r(i) { n[i] := min(n[i] + 1, 2) }"],
    ["mutual_exclusion(t)", TOKEN, "rule r(i) { t[i] := false }", "rule r(i) when t[i] { t[right(i)] := true }"],
    [
        "uniqueness(t)",
        TOKEN,
        "rule r(i) when t[i] { t[i] := false; t[right(i)] := true }",
        "rule r(i) { t[i] := false }",
    ],
    [
        "agreement(done, v[i] + 1)",
        "var done: bool = false var v: 0..2",
        "rule r(i) { done[i] := true; v[i] := v[first] }",
        "rule r(i) { done[i] := true }",
    ],
    ["stability(t)", TOKEN, "rule r(i) { t[i] := true }", "rule r(i) { t[i] := any }"],
    [
        "response(asks, !asks)",
        "var asks: bool rule ask(i) { asks[i] := true } rule serve(i) when asks[i] { asks[i] := false }",
        "fair serve",
        "fair ask",
    ],
    ["termination(t)", TOKEN, "rule r(i) when !t[i] { t[i] := true }", "rule r(i) { t[i] := true }"],
    ["deadlock_freedom()", TOKEN, "rule r(i) { t[i] := true }", "rule r(i) when !t[i] { t[i] := true }"],
    ["determinism()", "var t: bool shared s: bool", "rule r { s := t[last] }", "rule r { s := any }"],
    [
        "observational_determinism(low, out)",
        SECRET,
        "rule r { for j { out[j] := low[j] } }",
        "rule r { for j { out[j] := low[j]; low[j] := any } }",
    ],
    [
        "noninterference(low, {out, low})",
        SECRET,
        "rule r { for j { out[j] := low[j]; low[j] := any } }",
        "rule r { for j { out[j] := low[j] & high[j]; low[j] := any } }",
    ],
    [
        "generalized_noninterference(high, out)",
        SECRET,
        "rule r { for j { out[j] := any; high[j] := any } }",
        "rule r { for j { out[j] := {false, high[j]}; high[j] := any } }",
    ],
    [
        "noninference(high, out)",
        SECRET,
        "rule r { for j { out[j] := {false, !high[j]} } }",
        "rule r { for j { out[j] := {false, high[j]} } }",
    ],
    [
        "opacity(high, out)",
        SECRET,
        "rule r { for j { out[j] := high[j] & !first(j) } }",
        "rule r { for j { out[j] := high[j] } }",
    ],
    [
        "anonymity(high, out)",
        SECRET,
        "rule r { for j { out[j] := high[j] xor low[j] } }",
        "rule r { for j { out[j] := high[j] & !first(j) } }",
    ],
    [
        "constant_time({low, out}, out)",
        SECRET,
        "rule r(i) when low[i] { out[i] := true; high[i] := any }",
        "rule r(i) when high[i] { }",
    ],
    [
        "declassification(low, high[first], out)",
        SECRET,
        "rule r { for j { out[j] := low[j] & high[first]; high[j] := any } }",
        "rule r { for j { out[j] := low[j] & high[last]; high[j] := any } }",
    ],
    [
        "stuttering_determinism(low, out)",
        "shared high, low: bool shared out: bool = false rule wait when high { high := false }",
        "rule r when !high & low & !out { out := true }",
        "rule r when high & low { out := true }",
    ],
    [
        "refinement(rising, n)",
        "shared n: 0..2 = 0 specification rising { rule up(m: 0..2) when m > n { n := m } }",
        "rule r when n < 2 { n := n + 1 }",
        "rule r { n := (n + 1) mod 3 }",
    ],
    [
        "vote_swapping(high, out)",
        SECRET,
        "rule r { for j { out[j] := exists k. high[k] } }",
        "rule r { for j { out[j] := high[first] } }",
    ],
    [
        "symmetry({high, out})",
        SECRET,
        "rule r(i) { out[i] := high[i] }",
        "rule r(i) when first(i) { out[i] := high[i] }",
    ],
];

#[test]
fn each_holds_of_one_system_and_not_of_another() {
    assert_eq!(CASES.len(), Template::all().len());
    for ([property, start, good, bad], template) in CASES.iter().zip(Template::all()) {
        assert!(property.starts_with(template.name));
        assert_eq!(verdict(&format!("{start} {good} property p: {property}")), "HOLDS for every size", "{property}");
        assert!(verdict(&format!("{start} {bad} property p: {property}")).starts_with("VIOLATED"), "{property}");
    }
}

#[test]
fn arguments_keep_their_meaning() {
    let holds = |property: &str| {
        let start = "var t: bool = first(i) var j: 0..1 = 0 define own(k) = t[k] rule r { } property p:";
        verdict(&format!("{start} {property}")).starts_with("HOLDS")
    };
    // Their own quantifiers capture neither of the template's indices, and operators do not leak out.
    assert!(holds("mutual_exclusion(forall jj. jj >= i)"));
    assert!(!holds("mutual_exclusion(exists i. t[i])"));
    assert!(holds("mutual_exclusion(own | j = 1)"));
    assert!(!holds("mutual_exclusion(t ? false : true)"));
    assert!(holds("mutual_exclusion((own(left(i))) // a comment\n & true)"));
}

#[test]
fn they_work_in_a_formula_file_for_automata() {
    let sandbox = Sandbox::with(&[
        ("i", "@NFA-explicit\n%Propositions t\n%Initial p\n%Final q\np 1 q\nq 0 q"),
        ("s", "@NFA-explicit\n%Initial p\n%Final r\np 0#0 p\np 1#0 q\nq 0#1 r\nr 0#0 r"),
        ("unique", "uniqueness(t)"),
        ("stuck", "deadlock_freedom()"),
    ]);
    let check = |rest: &str| sandbox.run(&format!("check --initial-config i --system-transducer s --formula {rest}"));
    check("unique --deadlock stutter").exits(0);
    for mode in ["drop", "stutter"] {
        assert_eq!(check(&format!("stuck --deadlock {mode}")).first_line(), "VIOLATED at size 1");
    }
}

#[test]
fn the_command_and_the_page_show_each() {
    let (list, page) = (hyperreg("templates").exits(0).stdout, include_str!("../../docs/templates.md"));
    for template in Template::all() {
        let (signature, formula) = (template.signature(), template.formula.unwrap_or("No formula"));
        assert!(list.contains(&signature));
        assert!(page.lines().any(|line| line.contains(&signature) && line.contains(formula)), "{signature}");
    }
    assert!(hyperreg("templates response").exits(0).stdout.contains("G (request_a[i] -> F grant_a[i])"));
    assert_eq!(hyperreg("templates opacity --json").json()["templates"][0]["parameters"][0], "secrets");
    assert!(hyperreg("templates respons").exits(2).stderr.contains("did you mean `response`"));
}
