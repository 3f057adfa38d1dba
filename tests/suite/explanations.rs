//! What the text says beside a verdict: what is to blame, what was proved and why, and how much was seen.

use serde_json::{Value, json};

use crate::support::{Sandbox, hyperreg};

fn check(name: &str, text: &str, flags: &str) -> String {
    let ran = Sandbox::with(&[(name, text)]).run(&format!("check {name} {flags}"));
    assert!([0, 1, 3].contains(&ran.code), "{ran:?}");
    ran.stdout
}

fn answer(name: &str, text: &str, flags: &str) -> Value {
    serde_json::from_str::<Value>(&check(name, text, &format!("{flags} --json"))).unwrap()["properties"][0].take()
}

#[track_caller]
fn assert_has(text: &str, parts: &[&str]) {
    parts.iter().for_each(|part| assert!(text.contains(part), "no `{part}` in\n{text}"));
}

const QUEUE: &str = "var pc: {idle, waiting, critical} = idle\nshared open: bool = false\n\
    rule ask(i) when pc[i] = idle { pc[i] := waiting }\nrule spin(i) when pc[i] = waiting { }\n\
    rule enter(i) when pc[i] = waiting { pc[i] := critical }\nrule leave(i) when pc[i] = critical { pc[i] := idle }\n";

#[test]
fn leads_to_fails_where_the_wait_begins() {
    let text = check("q.protocol", &format!("{QUEUE}property p: forall i. pc[i] = waiting ~> pc[i] = critical"), "");
    let blame = "At step 1, `pc[i] = waiting` is true, for i = p0, and `pc[i] = critical` never follows.";
    assert_has(
        &text,
        &[
            blame,
            "What was refuted:\n  It is false that, with 1 process, the formula",
            "To blame at step 1:\n  pc[p0] = waiting\n",
        ],
    );
}

#[test]
fn a_quantified_process_is_named_also_where_the_failing_part_does_not_show_it() {
    let protocol = |property| format!("{QUEUE}define calm = forall j. pc[j] != critical\nproperty p: {property}");
    let text = check("q.protocol", &protocol("forall i. G (pc[i] = critical -> open)"), "");
    assert_has(&text, &["`open` is false, for i = p0.", "To blame at step 2:\n  open = false, pc[p0] = critical\n"]);
    let found = answer("q.protocol", &protocol("G calm"), "--size 2");
    let process = &found["witness"]["traces"][0]["steps"][1]["action"]["processes"][0];
    assert_eq!(found["explanation"]["bindings"], json!([{ "index": "j", "processes": [process] }]));
    assert_eq!(found["explanation"]["places"], json!([{ "trace": "a", "variable": "pc", "process": process }]));
    // Every process fails an `exists`, so none is singled out.
    let found = answer("q.protocol", &protocol("G (exists j. pc[j] = idle)"), "--size 2")["explanation"].take();
    assert_eq!((&found["bindings"], found["places"].as_array().unwrap().len()), (&json!([]), 2));
    // Nor is one below `F`, where each step may have another.
    let found = answer("q.protocol", &protocol("F (forall j. pc[j] = critical)"), "--size 2")["explanation"].take();
    assert_eq!(found["summary"], "At step 0, `F (forall j. pc[j] = critical)` is false.");
    let swap = hyperreg("check examples/ballot/early_count.protocol --property private").exits(1).stdout;
    assert_has(&swap, &["no choice of b satisfies the formula, for j = p0 and k = p1."]);
}

#[test]
fn same_enabled_names_the_rule() {
    let protocol = "var secret: bool\nrule rest { }\nrule peek(i) when secret[i] { }\n\
        property p: forall a, b. G same_enabled(a, b)";
    let found = answer("s.protocol", protocol, "");
    let is_set = found["witness"]["traces"][0]["steps"][0]["values"]["secret"][0] == true;
    let (able, unable) = if is_set { ("a", "b") } else { ("b", "a") };
    let sentence = format!("The rule `peek(p0)` can fire in {able}, but not in {unable}.");
    assert_has(found["explanation"]["summary"].as_str().unwrap(), &[&sentence]);
    assert_eq!(found["explanation"]["places"].as_array().unwrap().len(), 2);
}

#[test]
fn a_failing_define_has_a_column_and_its_witness_replays() {
    let model = "MODULE main VAR n : 0..2; c : boolean;\nDEFINE low := n < 2; both := c & !c; other := n = 1;\n\
        ASSIGN init(n) := 0; next(n) := n < 2 ? n + 1 : n; c := TRUE;\nFAIRNESS c\nINVARSPEC !both & low\nLTLSPEC G low\n";
    let sandbox = Sandbox::with(&[("m.smv", model)]);
    for property in ["1", "2"] {
        let text = sandbox.run(&format!("check m.smv --property {property} --out {property}")).exits(1).stdout;
        assert_has(&text, &["  step  n  c     low", "To blame at step 2:\n  low = false, n = 2\n", "  low := n < 2\n"]);
        assert!(!text.contains("other"), "{text}");
        assert_eq!(text.contains("Fairness:\n  `c` holds again and again."), property == "2", "{text}");
        sandbox.run(&format!("replay {property}/witness.itf.json --model m.smv --property {property}")).exits(1);
    }
}

#[test]
fn a_failing_declaration_of_another_language_is_spelt_out() {
    let cubicle = "type s = I | C\narray S[proc] : s\ninit (z) { S[z] = I }\nunsafe (x y) { S[x] = C && S[y] = C }\n\
        transition go (x) requires { S[x] = I } { S[x] := C; }";
    let spelt = "is reached, for x = p0 and y = p1.\n  unsafe (x y) { S[x] = C && S[y] = C }\n";
    assert_has(&check("c.cub", cubicle, ""), &[spelt, "  S[p0] = C, S[p1] = C\n"]);
    let murphi = "type P: scalarset(2); var on: array[P] of boolean; armed: boolean;\n\
        startstate begin for i: P do on[i] := false end; armed := true end;\n\
        ruleset i: P do rule \"flip\" true ==> begin on[i] := !on[i] end end;\n\
        invariant \"off\"\n  armed -> forall k: P do !on[k] end;";
    let spelt = "fails, for k = p0.\n  invariant \"off\"\n    armed -> forall k: P do !on[k] end\n";
    assert_has(
        &check("m.m", murphi, ""),
        &[spelt, "no error occurs and no deadlock is reachable.", "Start from `flip(p0)`, which leads to step 1"],
    );
}

#[test]
fn a_wide_run_leaves_out_what_nothing_touches() {
    let spare: String = (0..20).map(|k| format!("shared spare_number_{k}: bool = false\n")).collect();
    let text = check("q.protocol", &format!("{spare}{QUEUE}property p: always(pc[i] != critical)"), "");
    assert_has(&text, &["  0     pc[p0]=idle\n        then ask(p0)\n", "Left out: 21 untouched variables"]);
}

#[test]
fn a_proof_says_what_it_proves_and_assumes() {
    let text = |arguments: &str| hyperreg(&format!("check examples/{arguments}")).exits(0).stdout;
    let fair =
        "Fairness:\n  Weak, for each process: if one of `link`, `enter`, `leave` and `release` is always enabled";
    let live = text("mcs_lock/mcs_lock.protocol --property no_starvation");
    assert_has(
        &live,
        &["With any number of processes, and assuming fairness, the formula `forall i.", fair, "A rank cannot fall"],
    );
    let safe = text("mcs_lock/mcs_lock.protocol --property exclusion");
    let meaning =
        "without assuming fairness, two processes are never critical together (critical: `pc[i] = critical`).";
    assert_has(&safe, &[meaning, "It was expected to hold."]);
    assert!(!safe.contains("Fairness:") && !safe.contains("define"), "{safe}");
    let sorts = "any number of values of each of `Value`, `Quorum` and `Ballot`";
    let reason = "The lemmas hold at the start, and every rule keeps them.\n  Together they imply the property.";
    assert_has(&text("paxos/paxos.protocol"), &[sorts, "Axioms:\n  axiom forall q: Quorum, r: Quorum.", reason]);
    let first_order = ["`node` and `quorum` may also be infinite.", "  safety [one_leader]", "  axiom forall Q1, Q2."];
    assert_has(&text("mypyvy/election.pyv"), &first_order);
    let nested = "ring of at least 3 processes\nconst N = 1\nvar on: bool = false\nrule r(i) { }\ndefine off(i) = !on[i]\n\
        define unused = true\ndefine dark(i) = off(i)\nproperty p: always(dark) & stability(dark)";
    let parts = [
        "With 3 or more processes in a ring, the formula `always(dark) & stability(dark)` holds.",
        "`stability` says that a process that is settled stays so (settled: `dark`).",
        "Definitions:\n  define off(i) = !on[i]\n  define dark(i) = off(i)\nAxioms:\n  --const N=2\n",
    ];
    assert_has(&check("n.protocol", nested, "--const N=2"), &parts);
}

#[test]
fn a_proof_is_grouped_by_case_and_a_case_without_a_start_has_no_hint() {
    let protocol = "var vote: bool\nvar signed: bool = false\nrule cast(i) { signed[i] := true }\n\
        property p: forall a, b. exists c. (forall i. vote_c[i] = vote_b[i]) & G (forall i. signed_a[i] = signed_c[i])";
    let text = check("b.protocol", protocol, "--engine lemmas");
    let parts = [
        "Strategy:\n  hint witness c = a\n",
        "Case 1, in which the strategy cannot start or follow a step:\n",
        "Case 2, in which `exists i. vote_c[i] != vote_b[i]` is true:\n  // No initial state fits this case.\n\n",
        "Case 3, in which `F (exists i. signed_a[i] != signed_c[i])` is true:\n",
        "would show.\n  hint invariant forall i. signed_a[i] = signed_c[i]\n",
    ];
    assert_has(&text, &parts);
    let json = check("b.protocol", protocol, "--engine lemmas --json");
    assert!(!text.contains("invariant false") && !json.contains("invariant false"), "{text}");
    assert_eq!(Sandbox::with(&[("r.json", &json)]).run("explain r.json").stdout, text);
}

#[test]
fn every_verdict_has_a_next_step() {
    let next = |name: &str, text: &str, flags: &str| answer(name, text, flags)["suggestions"][0].take();
    let expecting = |formula| format!("{QUEUE}property p: {formula} expect violated");
    let exclusive = expecting("mutual_exclusion(pc[i] = critical)");
    assert_eq!(next("q.protocol", &expecting("G !open"), "")["kind"], "review_expectation");
    assert_eq!(next("q.protocol", &exclusive, "--size 2")["kind"], "no_action");
    let wider = next("q.protocol", &exclusive, "--size 1");
    assert_eq!(wider["kind"], "check_every_size");
    assert_eq!(wider["command"], json!(["hyperreg", "check", "--protocol", "q.protocol", "--property", "p"]));
    assert_eq!(next("m.smv", "MODULE main VAR x : boolean; PSLSPEC always x", "")["kind"], "rewrite");
    // Among several properties, one that should have failed still gets its details.
    let text = check("q.protocol", &(expecting("G !open") + "\nproperty q: G !open"), "");
    assert_has(&text, &["== p ==", "A violation was expected, but there is none.", "remove `expect violated`"]);
}

#[test]
fn one_size_says_how_many_states_were_seen_and_which_rules_never_fire() {
    let protocol =
        format!("{QUEUE}rule meet(i, j) {{ }}\nrule shut when open {{ open := false }}\nproperty p: G !open");
    let census = |flags: &str| answer("q.protocol", &protocol, flags)["census"].take();
    let exact = |states: usize, idle: &[&str]| json!({ "states": states, "is_exact": true, "never_fired": idle, "undecided": [] });
    assert_eq!((census("--size 1"), census("--size 4")), (exact(3, &["meet", "shut"]), exact(81, &["shut"])));
    assert_eq!(census(""), Value::Null);
    let text = check("q.protocol", &protocol, "--size 2");
    assert_has(
        &text,
        &["States seen: 9, which is all that are reachable.\nRules that never fire at this size: `shut`.\n"],
    );
    let counter = "shared n: 0..300000 = 0\nrule up when n < 300000 { n := n + 1 }\nrule last when n = 300000 { n := 0 }\n\
        rule odd when n > 0 & n - 1 = 300000 { n := 1 }\nproperty p: G n != 7";
    let short = answer("c.protocol", counter, "--size 1")["census"].take();
    assert_eq!((&short["is_exact"], &short["undecided"]), (&json!(false), &json!(["last", "odd"])));
    let long = answer("c.protocol", counter, "--size 1 --coverage")["census"].take();
    assert_eq!((&long["never_fired"], &long["undecided"]), (&json!(["odd"]), &json!([])));
}

#[test]
fn the_times_of_the_statistics_add_up() {
    for arguments in
        ["paxos/paxos.protocol --jobs 1", "token_ring/token_ring.protocol --jobs 3", "arbiter/leaky.protocol"]
    {
        let report = hyperreg(&format!("check examples/{arguments} --stats --json")).json();
        for statistics in report["properties"].as_array().unwrap().iter().map(|answer| &answer["statistics"]) {
            let steps = statistics["steps"].as_array().unwrap();
            let sum: f64 = steps.iter().map(|step| step["seconds"].as_f64().unwrap()).sum();
            assert!(steps.len() > 2 && (sum - statistics["seconds"].as_f64().unwrap()).abs() < 1e-6, "{statistics}");
        }
    }
}

#[test]
fn a_path_shows_each_value_of_an_optional_boolean() {
    let protocol = "var v: bool? = none var w: bool = false
        rule a(i) when v[i] = none { v[i] := false }
        rule b(i) when v[i] = false { v[i] := true; w[i] := true }
        property p: always(!w[i])";
    assert_has(&check("b.protocol", protocol, "--size 1"), &["0     v=none ", "1     v=false ", "2     v=true w"]);
}

#[test]
fn a_suggested_command_keeps_the_number_of_jobs() {
    let jobs = hyperreg::Options::default().jobs + 1;
    let text = check("q.protocol", &format!("{QUEUE}property p: G !open"), &format!("--size 1 --jobs {jobs}"));
    assert_has(&text, &[&format!("hyperreg check --protocol q.protocol --property p --jobs {jobs}\n")]);
}
