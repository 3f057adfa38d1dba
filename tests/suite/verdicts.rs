//! What a rule system needs besides its property before it HOLDS: no run-time error, a start, and for Murphi no deadlock.

use crate::support::{Ran, Sandbox, has_python_module, judge};

/// Only the overflow of its counter keeps a second process out.
const UNGUARDED_LOCK: &str = "var inside: bool = false
shared users: 0..1 = 0
rule enter(i) when !inside[i] { inside[i] := true; users := users + 1 }
rule leave(i) when inside[i] { inside[i] := false; users := users - 1 }
property mutex: mutual_exclusion(inside)
";

/// Its counter stays in range, which takes a lemma.
const LOCK: &str = "var inside: bool = false
shared users: 0..1 = 0
rule enter(i) when users = 0 { inside[i] := true; users := users + 1 }
rule leave(i) when inside[i] { inside[i] := false; users := users - 1 }
property trivial: G users <= 1
";

const MURPHI_HEAD: &str = "const N: 2;\ntype P: scalarset(N);\n";

fn check(name: &str, text: &str, flags: &str) -> Ran {
    Sandbox::with(&[(name, text)]).run(&format!("check --protocol {name} {flags}"))
}

fn protocol(text: &str, flags: &str) -> Ran {
    check("p.protocol", text, flags)
}

/// Checks with a certificate, which must be accepted with the same first line.
#[track_caller]
fn certified(name: &str, text: &str, flags: &str, code: i32) -> String {
    let sandbox = Sandbox::with(&[(name, text)]);
    let ran = sandbox.run(&format!("check --protocol {name} --out o {flags}")).exits(code);
    assert_eq!(sandbox.run("certify o").exits(0).first_line(), format!("CERTIFIED: {}", ran.first_line()));
    ran.stdout
}

/// Takes files out of the certificate in the folder `o`, as a release that did not write them would have.
fn forget(sandbox: &Sandbox, is_unknown: impl Fn(&str) -> bool) {
    let mut manifest: serde_json::Value = serde_json::from_str(&sandbox.read("o/certificate.json")).unwrap();
    let files = manifest["files"].as_array_mut().unwrap();
    let before = files.len();
    files.retain(|name| !is_unknown(name.as_str().unwrap()));
    assert!(files.len() < before);
    sandbox.write("o/certificate.json", &manifest.to_string());
}

#[test]
fn an_assignment_that_fails_violates_the_property() {
    let shown = certified("p.protocol", UNGUARDED_LOCK, "", 1);
    assert!(shown.starts_with("VIOLATED at size 2; the rule `enter` (line 3) has a run-time error\n"), "{shown}");
    assert!(shown.contains("the value for `users` is outside its type") && shown.contains("Path:"), "{shown}");
    assert_eq!(protocol(UNGUARDED_LOCK, "--size 1").exits(0).first_line(), "HOLDS at size 1");
    assert!(protocol(UNGUARDED_LOCK, "--size 3").exits(1).first_line().starts_with("VIOLATED at size 3; the rule"));
    let late =
        protocol(&UNGUARDED_LOCK.replace("0..1", "0..5").replace("mutual_exclusion(inside)", "G users < 6"), "--json");
    let answer = &late.exits(1).json()["properties"][0];
    assert_eq!((&answer["size"], &answer["run_time_error"]["line"]), (&6.into(), &3.into()));

    let head =
        "shared owner: process? = none shared k: 0..3 = 3 var n: 0..1 = 0 shared a: 0..2 -> bool property p: G true";
    for statement in ["n[owner] := 1", "a[k] := true", "n[i] := n[owner]", "k := {0, k + 1}", "for j { n[j] := k }"] {
        let ran = protocol(&format!("{head}\nrule r(i) {{ {statement} }}"), "").exits(1);
        assert_eq!(ran.first_line(), "VIOLATED at size 1; the rule `r` (line 2) has a run-time error", "{statement}");
    }
    for harmless in ["n[right(i)] := 1", "n[i] := n[left(i)]", "if n[owner] = 1 { k := k + 1 }"] {
        protocol(&format!("line {head}\nrule r(i) {{ {harmless} }}"), "").exits(0);
    }
}

#[test]
fn an_error_violates_every_kind_of_property_and_meets_no_expectation() {
    let text = format!(
        "{UNGUARDED_LOCK}property premise: forall a. G users_a = 0 -> G true
         property pair: forall a. exists b. G users_a = users_b
         property some: exists a. F users_a = 1
         property steps: forall a, b. G same_step(a, b) -> G users_a = users_b
         property wrong: mutual_exclusion(inside) expect violated
         property early: G users = 0 expect violated"
    );
    let sandbox = Sandbox::with(&[("p.protocol", &text)]);
    let ran = sandbox.run("check --protocol p.protocol --quiet --out o").exits(1);
    let lines: Vec<&str> = ran.stdout.lines().collect();
    assert!(lines[..6].iter().all(|line| line.contains("VIOLATED at size 2; the rule `enter` (line 3)")), "{lines:?}");
    assert!(lines[6].starts_with("early: VIOLATED at size 1; with 2 processes, the rule `enter`"), "{lines:?}");
    assert!(lines[5..].iter().all(|line| line.ends_with("(not the expected violation)")), "{lines:?}");
    assert_eq!(sandbox.run("certify o").exits(0).stdout.matches("CERTIFIED: VIOLATED").count(), 7);
    assert_eq!(sandbox.run("suite p.protocol").exits(1).stdout.lines().filter(|it| it.starts_with("ok")).count(), 0);
}

#[test]
fn an_example_does_not_hold_beside_an_error() {
    let asks = |lock: &str| lock.replace("mutual_exclusion(inside)", "exists a. F users_a = 1");
    let sandbox = Sandbox::with(&[("p.protocol", &asks(&UNGUARDED_LOCK.replace("!inside[i]", "users = 0")))]);
    sandbox.run("check --protocol p.protocol --size 2 --out o").exits(0);
    sandbox.run("certify o").exits(0);
    sandbox.write("o/protocol.protocol", &asks(UNGUARDED_LOCK));
    assert!(sandbox.run("certify o").exits(1).stdout.contains("has a run-time error"));
}

#[test]
fn a_property_is_unknown_while_an_error_is_not_ruled_out() {
    let text = UNGUARDED_LOCK.replace("0..1", "0..5").replace("mutual_exclusion(inside)", "G users < 6");
    let ran = protocol(&text, "--max-size 3 --timeout 3").exits(3);
    assert!(ran.first_line().contains("unless a run-time error occurs"), "{ran:?}");
}

#[test]
fn a_certificate_shows_a_start_and_that_no_error_occurs() {
    for engine in ["lemmas", "fixpoint"] {
        let sandbox = Sandbox::with(&[("p.protocol", LOCK)]);
        sandbox.run(&format!("check --protocol p.protocol --engine {engine} --out o")).exits(0);
        let certify = |text: &str| {
            sandbox.write("o/protocol.protocol", text);
            sandbox.run("certify o")
        };
        let (overflows, void) = (LOCK.replace("when users = 0", ""), format!("{LOCK}init users = 1"));
        certify(LOCK).exits(0);
        assert!(certify(&overflows).exits(1).stdout.contains("the proof that no run-time error occurs is rejected"));
        assert!(certify(&void).exits(1).stdout.contains("the stored start is no initial state"));

        forget(&sandbox, |name| name.starts_with("errors.") || name == "start.itf.json");
        assert_eq!(certify(LOCK).exits(0).first_line(), "CERTIFIED: HOLDS for every size");
        assert!(certify(&overflows).exits(1).stdout.contains("the rule `enter` (line 3) has a run-time error"));
        assert!(certify(&void).exits(3).stdout.contains("no initial configuration"));
    }
}

#[test]
fn the_export_to_tla_states_that_no_error_occurs() {
    let sandbox = Sandbox::with(&[("p.protocol", UNGUARDED_LOCK)]);
    sandbox.run("export --to tla --protocol p.protocol --size 2 --out o").exits(0);
    if has_python_module("tree_sitter_tlaplus") {
        let judged = sandbox.tool("python3", &[&judge("tla_runs.py"), "o"]).exits(0).json();
        assert_eq!(judged["holds"], serde_json::json!({"mutex": true, "no_run_time_error": false}));
    }
}

#[test]
fn nothing_holds_without_a_start() {
    let void = "var on: bool = false init exists i. on[i] rule set(i) { on[i] := true } property absurd: G false";
    let cubicle = "var X : bool init () { X = True && X = False } unsafe () { X = True }";
    for ran in [protocol(void, "--json"), protocol(void, "--json --size 2"), check("c.cub", cubicle, "--json")] {
        assert_eq!(ran.exits(3).json()["properties"][0]["doubt"]["cause"], "vacuous");
    }
    Sandbox::with(&[("p.protocol", void)]).run("suite p.protocol").exits(1);
}

#[test]
fn the_first_line_names_the_first_sizes_without_a_start() {
    let with = |start: &str| {
        format!("type A type B shared a, b: A shared c, d: B var on: bool init {start} property p: G true")
    };
    let first_line = |start: &str| certified("p.protocol", &with(start), "", 0).lines().next().unwrap().to_owned();
    assert_eq!(first_line("a != b & c != d"), "HOLDS for every size");
    assert_eq!(first_line("first != last"), "HOLDS for every size; size 1 has no initial configuration");
    assert_eq!(first_line("first = last"), "HOLDS for every size; sizes 2, 3 and 4 have no initial configuration");
    assert!(first_line("count(i. on[i]) = 7").ends_with("sizes 1, 2, 3 and 4 have no initial configuration"));
}

#[test]
fn an_initial_value_must_fit_at_every_size_that_is_claimed() {
    let text = "var on: bool = true\nshared n: 0..8 = count(i. on[i])\nrule idle { } property p: G n <= 8";
    for flags in ["", "--size 9"] {
        assert!(protocol(text, flags).exits(2).stderr.contains("p.protocol:2:18: this initial value can be outside"));
    }
    protocol(text, "--size 8").exits(0);
}

#[test]
fn optional_values_of_two_sorts_cannot_be_compared_or_assigned() {
    let head = "type A type B var x: A? var y: B? var z: A?";
    protocol(&format!("{head} property p: always(x[i] != none -> x[i] != y[i])"), "").exits(2);
    protocol(&format!("{head} rule r(i) {{ x[i] := y[i] }} property p: G true"), "").exits(2);
    protocol(&format!("{head} rule r(i) when x[i] != z[i] {{ x[i] := z[i]; y[i] := none }} property p: G true"), "")
        .exits(0);
}

#[test]
fn one_size_tries_more_values() {
    let text = "type Value shared a, b, c: Value rule set(v: Value) { a := v } property p: G (a = b | b = c | a = c)";
    assert!(certified("p.protocol", text, "--size 1", 1).starts_with("VIOLATED at size 1 (Value = 3)"));
    assert_eq!(protocol(text, "--size 1 --sort Value=2").exits(0).first_line(), "HOLDS at size 1 (Value = 2)");
}

#[test]
fn an_exchange_renames_the_processes_in_values_and_indices() {
    let text = "shared owner: process? = none
        rule take(i) when first(i) & owner = none { owner := i }
        var next: process? = none
        rule link(i, j) when next[i] = none { next[i] := j }
        var heard: process -> bool = false
        rule hear(i, j) { heard[i][j] := true }
        property privileged: symmetry(owner)
        property pointer: symmetry(next)
        property table: symmetry(heard)";
    let verdicts = protocol(text, "--size 2 --quiet").exits(1).stdout;
    assert_eq!(verdicts, "privileged: VIOLATED at size 2\npointer: HOLDS at size 2\ntable: HOLDS at size 2\n");
    // Nobody votes for themselves, which only a swap that renames the votes keeps true.
    let ballot = "var vote: process shared over: bool = false init forall i. vote[i] != i
        rule close { over := true } property p: vote_swapping(vote, over)";
    protocol(ballot, "--size 3").exits(0);
}

#[test]
fn the_errors_of_a_murphi_file_count_under_every_question() {
    let text = format!(
        "{MURPHI_HEAD}var inside: array[P] of boolean;
        startstate for i: P do inside[i] := false end end;
        ruleset i: P do
          rule \"enter\" !inside[i] ==> assert forall j: P do !inside[j] end \"alone\"; inside[i] := true end;
          rule \"leave\" inside[i] ==> inside[i] := false end;
        end;
        invariant \"mutex\" forall i: P do forall j: P do i = j | !(inside[i] & inside[j]) end end;"
    );
    let expected = "VIOLATED at size 2; the rule `enter` (line 6) has a run-time error";
    assert!(certified("m.m", &text, "--property mutex", 1).starts_with(expected));
    let sandbox = Sandbox::with(&[("m.m", &text), ("f.hltl", "mutual_exclusion(inside)")]);
    assert_eq!(sandbox.run("check --protocol m.m --formula f.hltl").exits(1).first_line(), expected);
    let start = "var x: 0..1;\nstartstate x := 1; x := x + 1 end; rule x := 1 - x end; invariant \"i\" x < 2";
    assert_eq!(
        check("m.m", start, "--property i").exits(1).first_line(),
        "VIOLATED; a start state (line 2) has a run-time error"
    );
}

/// The processes get stuck once so many of them wait.
fn waiting_room(stuck: usize) -> String {
    format!(
        "{MURPHI_HEAD}var waits: array[P] of boolean; n: 0..{stuck};
        startstate n := 0; for i: P do waits[i] := false end end;
        ruleset i: P do
          rule !waits[i] & n < {stuck} ==> waits[i] := true; n := n + 1 end;
          rule waits[i] & n > 0 & n < {stuck} ==> waits[i] := false; n := n - 1 end;
        end;
        invariant \"bounded\" n <= {stuck};"
    )
}

#[test]
fn a_deadlock_violates_a_whole_murphi_file() {
    let text = waiting_room(3);
    let shown = certified("m.m", &text, "", 1);
    assert!(
        shown.starts_with("VIOLATED at size 3\n") && shown.contains("After 3 steps, there is a deadlock"),
        "{shown}"
    );
    assert_eq!(check("m.m", &text, "--declared-sizes").exits(0).first_line(), "HOLDS at size 2");
    assert_eq!(check("m.m", &text, "--size 4").exits(1).first_line(), "VIOLATED at size 4");
    assert_eq!(check("m.m", &text, "--max-size 2").first_line(), "HOLDS for every size; no deadlock with 2 processes");
    for flags in ["--deadlock stutter", "--property bounded"] {
        assert_eq!(check("m.m", &text, flags).exits(0).first_line(), "HOLDS for every size");
    }
    Sandbox::with(&[("m.m", &text)]).run("suite m.m").exits(1);
    // One process alone counts only where that size is asked for.
    let pairs = format!(
        "{MURPHI_HEAD}var x: boolean; a: array[P] of boolean; startstate x := true end;
        ruleset i: P; j: P do rule i != j ==> x := !x end end"
    );
    assert!(check("m.m", &pairs, "").exits(0).first_line().starts_with("HOLDS for every size; no deadlock with 2 to "));
    check("m.m", &pairs, "--size 1").exits(1);
}

#[test]
fn a_state_that_leads_only_to_itself_is_a_deadlock() {
    let with = |statement: &str| {
        format!("var x, y: boolean; startstate x := false; y := false end; rule {statement} end; invariant x | !x")
    };
    assert!(certified("m.m", &with("x := true"), "", 1).contains("After 1 step, there is a deadlock"));
    // Nothing reads `y`, but a step that changes it leads on.
    check("m.m", &with("x := true; y := !y"), "").exits(0);
    // The reader leaves `last` out, since it depends on the order of a loop.
    let with = |condition: &str| {
        format!(
            "{MURPHI_HEAD}var a: array[P] of boolean; last: P;
            ruleset i: P do
              startstate clear a; last := i end;
              rule for j: P do if {condition} then last := j end end end;
            end"
        )
    };
    check("m.m", &with("!a[j] & j != i"), "--max-size 3").exits(0);
    assert!(certified("m.m", &with("!a[j]"), "", 1).contains("there is a deadlock"));
}

#[test]
fn a_murphi_file_that_is_not_read_for_every_size_is_not_proved() {
    let with = |invariant: &str| {
        format!(
            "{MURPHI_HEAD}var inside: array[P] of boolean; users: 0..N;
            startstate for i: P do inside[i] := false end; users := 0 end;
            ruleset i: P do
              rule !inside[i] ==> inside[i] := true; users := users + 1 end;
              rule inside[i] ==> inside[i] := false; users := users - 1 end;
            end;
            invariant {invariant};"
        )
    };
    assert!(certified("m.m", &with("users <= 3"), "", 1).starts_with("VIOLATED at size 4\n"));
    assert_eq!(check("m.m", &with("users <= 3"), "--declared-sizes").exits(0).first_line(), "HOLDS at size 2");
    assert!(certified("m.m", &with("users <= N"), "--deadlock stutter", 0).starts_with("HOLDS for every size"));
    let ran = check("m.m", &with("users <= N; var seen: array [0..N] of boolean"), "--max-size 5").exits(3);
    assert!(ran.first_line().starts_with("UNKNOWN: m.m:3:") && ran.stdout.contains("from 2 up to 5"), "{ran:?}");

    let larger = |invariant: &str| with(invariant).replace(MURPHI_HEAD, &MURPHI_HEAD.replace("N: 2", "N: 4"));
    assert_eq!(check("m.m", &larger("users <= 4"), "--declared-sizes").exits(0).first_line(), "HOLDS at size 4");
    assert!(certified("m.m", &larger("users <= 1"), "", 1).starts_with("VIOLATED at size 2\n"));

    let data = "const D: 2; type P: scalarset(2); V: scalarset(D); var a, b: array[P] of boolean; n: 0..D;
        startstate n := 0 end; rule n := (n + 1) % (D + 1) end; invariant n <= 2";
    assert!(certified("m.m", data, "", 1).starts_with("VIOLATED at size 2 (V = 3)"));
    let range = "const N: 3; var n: 0..N; startstate n := 0 end; rule n := (n + 1) % (N + 1) end; invariant n <= 4";
    assert_eq!(check("m.m", range, "").exits(0).first_line(), "HOLDS");
    assert!(certified("m.m", range, "--vary N", 1).starts_with("VIOLATED at size 5\n"));
}

#[test]
fn undefined_results_and_arguments_are_those_of_cmurphi() {
    let head = "type Op: enum {Load, Store}; Level: 0..3; var op, copy: Op; level: Level; tick: boolean;
        function Pending(): Op; begin return op end; function Current(): Level; begin return level end;
        procedure Own(n: Level); begin end; procedure Twin(n: 0..3); begin end;
        startstate tick := false end;";
    for (statement, code) in
        [("copy := Pending()", 0), ("Own(level)", 0), ("Twin(level)", 1), ("alias seen: Current() do end", 1)]
    {
        let ran = check("m.m", &format!("{head} rule {statement}; tick := !tick end"), "").exits(code);
        assert_eq!(ran.stdout.contains("is undefined"), code == 1, "{statement}");
    }
}

#[test]
fn a_cubicle_pointer_may_be_outside_the_processes_in_any_shape_of_init() {
    let with = |start: &str, guard: &str| {
        format!(
            "array Busy[proc] : bool array Succ[proc] : proc var Hub : proc var Remote : bool
            init (p) {{ Busy[p] = False && ({start}) }}
            unsafe (p q) {{ Busy[p] = True && Busy[q] = True }}
            transition enter (p) requires {{ {guard} }} {{ Busy[p] := True }}"
        )
    };
    for text in [
        with("Remote = True && Hub <> p || Remote = False", "Remote = True"),
        with("Succ[p] = Hub && Succ[p] <> p", "Succ[p] = Hub"),
    ] {
        assert!(certified("c.cub", &text, "", 1).starts_with("VIOLATED at size 2"));
    }
}

#[test]
fn a_process_that_a_cubicle_unsafe_says_to_exist_is_none_of_its_parameters() {
    let with = |guard: &str| {
        format!(
            "array Inside[proc] : bool var Open : bool
            init (p) {{ Inside[p] = False && Open = True }}
            unsafe (p) {{ exists q. Inside[p] = True && Inside[q] = True }}
            transition enter (p) requires {{ {guard} }} {{ Inside[p] := True; Open := False }}"
        )
    };
    check("c.cub", &with("Open = True"), "").exits(0);
    assert_eq!(check("c.cub", &with("Inside[p] = False"), "").exits(1).first_line(), "VIOLATED at size 2");
}

#[test]
fn the_maximum_with_a_missing_neighbour_disables_a_rule_in_any_type() {
    for (own, neighbour) in [("B", "B"), ("B", "B | {top}"), ("0..3", "0..3?")] {
        let start = match neighbour {
            "B" => "true",
            "0..3?" => "forall i. t[i] != none",
            _ => "forall i. t[i] != top",
        };
        let text = format!(
            "ordered type B\nvar t: {neighbour}\nvar u: {own}\ninit {start}
             rule r(i) {{ u[i] := max(u[i], t[left(i)]) }}\nproperty p: G ({start})"
        );
        protocol(&text, "").exits(0);
    }
}

#[test]
fn a_count_has_no_greatest_value() {
    let text = "shared x: bool = false\nrule r { x := !x }\nproperty p: G (count(j. true) - 1099511627776 != 1)";
    protocol(text, "--max-size 3").exits(3);
}
