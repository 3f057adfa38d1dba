//! What a check says about rule systems: sizes, witnesses in the file's names, slices and warnings.

use crate::support::{Ran, Sandbox};

fn check(name: &str, text: &str, flags: &str) -> Ran {
    Sandbox::with(&[(name, text)]).run(&format!("check --protocol {name} {flags}"))
}

/// Two processes can hold different values only if there are two of each.
const COPIES: &str = "
    type Value
    shared memory: Value
    shared owner: process? = none
    var copy: Value = memory
    var heard: process -> bool = false
    rule store(i, v: Value) { memory := v; copy[i] := v; owner := i }
    rule listen(i, j) when owner = j { heard[i][j] := true }
    property agree: forall a. G (forall i, j. copy_a[i] = copy_a[j])
    property deaf: forall a. G (forall i, j. !heard_a[i][j])
    property owned: forall a. G (forall i. owner_a = i -> copy_a[i] = memory_a)";

#[test]
fn a_verdict_names_the_sizes_that_it_is_for() {
    for (flags, verdict) in [
        ("--property agree", "VIOLATED at size 2 (Value = 2)"),
        ("--property agree --size 1", "HOLDS at size 1 (Value = 2)"),
        ("--property agree --size 3 --sort Value=1", "HOLDS at size 3 (Value = 1)"),
        ("--property agree --sort Value=3", "VIOLATED at size 2 (Value = 3)"),
        ("--property owned", "HOLDS for every size"),
        ("--property owned --sort Value=3", "HOLDS for every size (Value = 3)"),
    ] {
        assert_eq!(check("c.protocol", COPIES, flags).first_line(), verdict, "{flags}");
    }
    for (flags, cause) in
        [("--sort Valeu=2", "did you mean `Value`"), ("--sort Value=0", "from 1"), ("--vary N", "Murphi")]
    {
        assert!(check("c.protocol", COPIES, flags).exits(2).stderr.contains(cause), "{flags}");
    }
}

#[test]
fn fewer_processes_with_more_values_are_the_smaller_violation() {
    let text = "
        type Value
        shared bad: bool = false
        rule pair(i, j) { bad := true }
        rule many(u: Value, v: Value, w: Value) when u != v & v != w & u != w { bad := true }
        property p: forall a. G !bad_a";
    assert_eq!(check("c.protocol", text, "").first_line(), "VIOLATED at size 1 (Value = 3)");
}

#[test]
fn witnesses_with_pointers_data_and_tables_are_stored_and_replayed() {
    let sandbox = Sandbox::with(&[("c.protocol", COPIES)]);
    let report = sandbox.run("check --protocol c.protocol --json --out out").exits(1).json();
    let steps = &report["properties"][0]["witness"]["traces"][0]["steps"];
    let (action, after) = (&steps[0]["action"], &steps[1]["values"]);
    assert_eq!((&action["rule"], &action["arguments"][0]["name"]), (&"store".into(), &"v".into()));
    assert_eq!(after["memory"], action["arguments"][0]["value"]);
    assert_eq!(after["owner"], format!("p{}", action["processes"][0]));
    let steps = &report["properties"][1]["witness"]["traces"][0]["steps"];
    let [listener, speaker] = [0, 1].map(|at| steps[1]["action"]["processes"][at].as_u64().unwrap());
    assert_eq!(steps[2]["values"][format!("heard[p{speaker}]")][listener as usize], true);

    sandbox.run("certify out").exits(0);
    sandbox.run("replay out/deaf/witness.itf.json --protocol c.protocol --property deaf").exits(1);
    sandbox.write("fixed.protocol", &COPIES.replace("copy[i] := v;", ""));
    let replayed = sandbox.run("replay out/result.json --protocol fixed.protocol --property agree").exits(3);
    assert!(replayed.stdout.contains("cannot move from step 0"), "{replayed:?}");
}

#[test]
fn the_rules_of_a_loop_are_a_fair_choice() {
    // Both rules lead from the one state to itself, for each process.
    let text = "
        shared done: bool = false
        rule ping(i) { done := false }
        rule pong(i) { done := false }
        fair ping
        fair pong
        property p: forall a. F done_a";
    let report = check("f.protocol", text, "--size 2 --json").exits(1).json();
    let witness = &report["properties"][0]["witness"];
    let cycle = &witness["traces"][0]["steps"].as_array().unwrap()[witness["loop_start"].as_u64().unwrap() as usize..];
    let mut actions: Vec<String> =
        cycle.iter().map(|step| format!("{}{}", step["action"]["rule"], step["action"]["processes"])).collect();
    actions.sort();
    assert_eq!(actions, ["\"ping\"[0]", "\"ping\"[1]", "\"pong\"[0]", "\"pong\"[1]"]);
}

#[test]
fn an_unfair_lasso_is_rejected() {
    let text = "shared done: bool = false\nrule wait { done := done }\nrule end { done := true }\nproperty p: forall a. F done_a\n";
    let sandbox = Sandbox::with(&[("lax.protocol", text), ("fair.protocol", &format!("{text}fair end"))]);
    sandbox.run("check --protocol lax.protocol --out out").exits(1);
    let replayed = sandbox.run("replay out/result.json --protocol fair.protocol").exits(3);
    assert!(replayed.stdout.contains("fairness"), "{replayed:?}");
}

#[test]
fn a_witness_of_a_slice_is_a_run_of_the_whole_system() {
    // Nothing reads the clock, so its loop of three closes only after the slice's loop of two has been gone through thrice.
    let text = "
        shared clock: 0..2 = 0
        shared on, done: bool = false
        rule flip { on := !on; clock := case clock = 0: 1; clock = 1: 2; true: 0; esac }
        property p: forall a. G F on_a -> F done_a";
    let sandbox = Sandbox::with(&[("s.protocol", text)]);
    let report = sandbox.run("check --protocol s.protocol --json --out out").exits(1).json();
    let witness = &report["properties"][0]["witness"];
    let length = witness["traces"][0]["steps"].as_array().unwrap().len() as u64;
    assert_eq!(length - witness["loop_start"].as_u64().unwrap(), 6);
    sandbox.run("certify out").exits(0);
}

#[test]
fn a_size_without_a_start_violates_nothing_even_in_a_slice() {
    let text = "
        shared bad: bool = true
        var mark: bool
        init exists i, j. mark[i] & !mark[j]
        rule idle(i) { mark[i] := mark[i] }
        property p: forall a. G !bad_a";
    assert_eq!(check("s.protocol", text, "").first_line(), "VIOLATED at size 2");
    assert!(check("s.protocol", text, "--size 1").exits(3).stdout.contains("no initial configuration of this size"));
}

#[test]
fn many_free_choices_are_recovered_and_simulated() {
    let text = "
        var x: 0..15 = 0
        rule scramble { for j { x[j] := any } }
        property p: forall a. G (exists i. x_a[i] != 9)";
    let report = check("x.protocol", text, "--size 3 --json").exits(1).json();
    assert_eq!(
        report["properties"][0]["witness"]["traces"][0]["steps"][1]["values"]["x"],
        serde_json::json!([9, 9, 9])
    );
    let sandbox = Sandbox::with(&[("x.protocol", text)]);
    let run = sandbox.run("simulate --protocol x.protocol --size 40 --steps 3 --json").exits(0).json();
    assert_eq!(run["run"]["traces"][0]["steps"].as_array().unwrap().len(), 4);
}

#[test]
fn an_idle_premise_and_a_system_without_starts_are_vacuous() {
    let text = "
        var on: bool
        shared word: 0..2 = 0
        rule flip(i) { on[i] := !on[i]; word := 1 }
        property never: forall a, b. word_a = 2 & G (word_a = word_b) -> G (forall i. on_a[i] = on_b[i])
        property inner: forall a. G (forall i. word_a = 2 -> on_a[i])
        property sound: forall a. G (word_a = 1 -> X word_a = 1)";
    for (property, is_vacuous) in [("never", true), ("inner", true), ("sound", false)] {
        let ran = check("v.protocol", text, &format!("--property {property}")).exits(0);
        assert_eq!(ran.stderr.contains("is never true"), is_vacuous, "{ran:?}");
    }
    let cub = "var X : bool\narray A[proc] : bool\ninit (z) { A[z] = True && X = False && X = A[z] }\nunsafe (z) { A[z] = True }
        transition t (i) requires { X = True } { A[i] := False; }";
    assert!(check("e.cub", cub, "").exits(3).stdout.contains("no initial configuration at any size"));
}

#[test]
fn a_safety_proof_by_automata_uses_the_declared_invariants() {
    let text = "
        ring
        var token: bool = first(i)
        var critical: bool = false
        rule enter(i) when token[i] & !critical[i] { critical[i] := true }
        rule leave(i) when critical[i] { critical[i] := false }
        rule pass(i) when token[i] & !critical[i] { token[i] := false; token[right(i)] := true }
        invariant one_token: forall i, j. token[i] & token[j] -> i = j
        invariant entitled: forall i. critical[i] -> token[i]
        property now: mutual_exclusion(critical[i])";
    let flags = "--engine sat --max-states 1 --max-size 4";
    check("r.protocol", text, flags).exits(0);
    check("r.protocol", &text.replace("invariant", "//"), flags).gives_up();
}

#[test]
fn claimed_invariants_over_pointers_are_rejected_with_their_step() {
    let ran = check("c.protocol", &format!("{COPIES}\ninvariant free: owner = none"), "--property owned").gives_up();
    assert!(ran.stdout.contains("the rule `store` breaks the invariant `free`"), "{ran:?}");
}

#[test]
fn printed_lemmas_can_be_pasted() {
    let text = "
        shared owner: process? = none
        var critical: bool = false
        rule enter(i) when owner = none { owner := i; critical[i] := true }
        rule leave(i) when critical[i] { owner := none; critical[i] := false }
        property p: mutual_exclusion(critical[i])\n";
    let proved = check("l.protocol", text, "").exits(0);
    let lemmas: Vec<&str> = proved.stdout.lines().filter(|line| line.starts_with("  invariant ")).collect();
    assert!(!lemmas.is_empty(), "{proved:?}");
    let again = check("l.protocol", &format!("{text}{}", lemmas.join("\n")), "").exits(0);
    assert!(!again.stdout.contains("rejected"), "{again:?}");
}

#[test]
fn a_cubicle_witness_names_what_is_reached_and_by_whom() {
    let cub = "type state = Idle | Crit\narray S[proc] : state\ninit (z) { S[z] = Idle }
        unsafe (x y) { S[x] = Crit && S[y] = Crit }
        transition enter (i) requires { S[i] = Idle } { S[i] := Crit; }";
    let ran = check("m.cub", cub, "").exits(1);
    assert_eq!(ran.first_line(), "VIOLATED at size 2");
    for part in ["`unsafe 1 (line 4)` is reached, for x = p0 and y = p1", "enter(p0)", "enter(p1)"] {
        assert!(ran.stdout.contains(part), "{ran:?}");
    }
}

const MURPHI: &str = "
    const N: 3;
    type NODE: scalarset(N);
    var Cache: array [NODE] of record Valid: boolean; end;
    startstate for i: NODE do Cache[i].Valid := false; end; end;
    ruleset i: NODE do rule \"load\" !Cache[i].Valid ==> begin Cache[i].Valid := true; end; end;
    invariant \"defined\" forall i: NODE do Cache[i].Valid | !Cache[i].Valid end;
    invariant \"single\" forall i: NODE do forall j: NODE do Cache[i].Valid & Cache[j].Valid -> i = j end end;";

#[test]
fn a_murphi_file_has_one_verdict_and_says_which_sizes_it_is_for() {
    for (flags, verdict) in [
        ("", "VIOLATED at size 2"),
        ("--declared-sizes", "VIOLATED at size 3"),
        ("--size 1", "VIOLATED at size 1"),
        ("--size 1 --deadlock stutter", "HOLDS at size 1"),
        ("--property defined", "HOLDS for every size"),
        ("--property defined --declared-sizes", "HOLDS at size 3"),
    ] {
        assert_eq!(check("c.m", MURPHI, flags).first_line(), verdict, "{flags}");
    }
    let sandbox = Sandbox::with(&[("c.m", MURPHI)]);
    let ran = sandbox.run("check --protocol c.m --declared-sizes --out out").exits(1);
    assert!(ran.stdout.contains("single") && ran.stdout.contains("Cache.Valid"), "{ran:?}");
    assert!(check("c.m", MURPHI, "--property defined").stderr.contains("a deadlock is reachable"));
    sandbox.run("certify out").exits(0);
}

/// The verdict of each property at size 1.
fn verdicts(text: &str) -> Vec<String> {
    let report = check("p.protocol", text, "--size 1 --json").json();
    report["properties"].as_array().unwrap().iter().map(|it| it["verdict"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn an_item_that_is_missing_on_both_runs_is_the_same() {
    let text = "
        shared owner: process? = first
        shared secret: bool
        shared out: bool = false
        var data: 0..1 = 0
        rule stay { }
        rule leave(i) when owner = i { owner := none }
        rule leak when owner = none { out := secret }
        property tight: noninterference({data[owner], owner}, out)
        property reflexive: forall a. G same(data[owner], a, a)";
    assert_eq!(verdicts(text), ["violated", "holds"]);
}

#[test]
fn a_trace_that_pauses_for_ever_is_no_run() {
    let text = "
        shared secret: bool
        shared out: 0..2 = 0
        shared alarm: bool = false
        rule show when out = 0 { out := secret ? 2 : 1 }
        rule raise when out = 2 & !alarm { alarm := true }
        property beside: forall a, b. (F out_a > 0) & same_prefix(alarm, a, b)
        property under_a_premise: forall a, b. (G !alarm_a) & (G !alarm_b) -> same_prefix(out, a, b)
        property without_it: forall a, b. (F out_a > 0) & same_prefix(out, a, b)";
    assert_eq!(verdicts(text), ["holds", "holds", "violated"]);
}

#[test]
fn no_rule_fires_for_an_empty_pointer() {
    let text = "
        var x: bool = false
        rule r(i) { }
        rule r { }
        property p: forall a. forall p: process?. G (fires_a(r(p)) -> p != none)";
    assert_eq!(verdicts(text), ["holds"]);
}

#[test]
fn a_record_with_one_missing_field_is_not_compared_as_a_whole() {
    let text = "
        var x: 0..1 = 0
        var out: bool
        define view(i) = {beside: x[left(i)], own: out[i]}
        property whole: forall a, b. G same(view[i], a, b)";
    assert!(check("p.protocol", text, "").exits(2).stderr.contains("list its parts"));
}

#[test]
fn a_violation_is_explained_with_the_variables_that_its_slice_lacks() {
    let text = "var x: bool  rule r { }  property p: G (forall j. x[last] & j != j)";
    assert_eq!(check("p.protocol", text, "").exits(1).first_line(), "VIOLATED at size 1");
}

#[test]
fn the_end_of_another_sort_is_not_the_last_process() {
    let text = r#"
        const N: 2; M: 1;
        type P: scalarset(N); Slot: 1..M;
        var a: array [P] of boolean;
        function is_last(k: Slot): boolean; begin return k = M end;
        startstate begin for p: P do a[p] := false end end;
        ruleset p: P; q: P do rule "go" is_last(1) & p != q ==> begin a[p] := true end end;
        invariant "none" forall p: P do !a[p] end;"#;
    check("f.m", text, "--vary M --max-size 0").gives_up();
    assert!(check("f.m", text, "--vary M").first_line().starts_with("VIOLATED at size 2"));
}
