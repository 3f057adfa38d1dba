//! Rule systems in NuSMV's language and in TLA+.

use serde_json::{Value, json};

use crate::support::{Sandbox, has_python_module, has_tool, judge};

/// Between them they have every kind of term. Each has a safety property `bad` that is violated.
pub const FEATURES: [&str; 5] = [
    "type Value
     type Cell = record { full: bool, data: Value? }
     shared tail: process? = none
     var next: process? = none
     var cell: Cell = {full: false, data: none}
     rule join(i, v: Value) when !cell[i].full {
       cell[i] := {full: true, data: v}; tail := i
       if tail != none { next[tail] := i }
     }
     rule copy(i) when cell[next[i]].full { either { cell[i].data := cell[next[i]].data } or { next[i] := none } }
     fair join
     property bad: forall a. G (forall i, j. cell_a[i].full & cell_a[j].full -> cell_a[i].data = cell_a[j].data)
     property linked: always(next[i] != none -> cell[i].full)
     property filled: termination(cell[i].full)
     property settled: forall a. forall i. F G next_a[i] = none",
    "var heard: process -> bool = false
     var level: -2..2 = 0
     shared mode: {calm, loud} = calm
     rule hear(i, j) when !heard[i][j] { heard[i][j] := true; level[i] := {level[i] - 1, level[i] * -1} }
     rule halve(i) when 2 * count(j. heard[i][j]) >= count(j. true) { level[i] := (level[i] - 1) / 2; mode := any }
     rule share(i, k: 1..2) { level[i] := level[i] mod k }
     rule rest { }
     strongly fair hear
     property bad: always(level[i] > -2)
     property all_hear: forall a. forall i, j. i != j -> F heard_a[i][j]
     unfair property unfairly: forall a. forall i, j. i != j -> F heard_a[i][j]
     property both: forall a. (F mode_a = loud) <-> (G F mode_a = loud)",
    "ring
     var token: bool = first(i)
     var coin: bool
     rule pass(i) when token[i] { token[i] := false; token[right(i)] := true }
     rule toss when exists S. (forall j. j in S <-> coin[j]) & !(last in S) { for j where j < last { coin[j] := any } }
     fair pass
     property bad: always(token[i] -> first(i))
     property round: forall a. forall i. G F token_a[i]
     property hidden: forall a. exists b. G (forall i. token_a[i] = token_b[i] & !coin_b[i])
     property swapped: forall a. forall j. exists b. coin_b[j] != coin_a[j] & F token_b[j]
     property in_step: forall a, b. (G same_step(a, b)) -> G (forall i. token_a[i] = token_b[i])",
    "var pc: {idle, waiting, inside} = idle
     shared locked: bool = false
     rule ask(i) when pc[i] = idle & pc[left(i)] != waiting { pc[i] := waiting }
     rule enter(i) when pc[i] = waiting & !locked { pc[i] := inside; locked := true }
     rule leave(i) when pc[i] = inside & !last(i) { pc[i] := idle; locked := false }
     rule leave(i) when pc[i] = inside & first(i) { pc[i] := idle; locked := false }
     fair leave
     strongly fair enter
     property bad: deadlock_freedom()
     property served: response(pc[i] = waiting, pc[i] = inside)
     property exclusive: mutual_exclusion(pc[i] = inside)",
    "const Slots = 2
     type Slot = 0..Slots - 1
     shared owner: Slot -> process? = none
     shared hand: Slot = 0
     var wants: bool = false
     define held(s: Slot) = owner[s] != none
     rule ask(i) when !wants[i] { wants[i] := true }
     rule take(i) when wants[i] & !held(hand) { let s = hand; owner[s] := i; wants[i] := false }
     rule turn { owner[hand] := none; hand := (hand + 1) mod Slots }
     fair {take, turn}
     property bad: always(wants[i] -> owner[1] != i)
     property one: always(held(0) -> !held(1))
     property served: forall a. forall i. wants_a[i] ~> owner_a[hand_a] = i
     property freed: forall a. owner_a[0] != none ~> owner_a[0] = none",
];

/// Keywords of NuSMV, TLA+ and C, names of their libraries, the exports' own, and names that mangle alike.
pub const ODD_NAMES: &str = "
    type int
    var typeof, errno, fired: bool = false
    shared free: {NULL, EOF, self, IF, vars} = NULL
    shared Next: int
    shared a: record { b: bool } = {b: false}
    shared a_b, a_b_2: bool = true
    rule main(while) when !typeof[while] { typeof[while] := true; free := any }
    rule Init(i, typeof_: int) { errno[i] := !fired[i]; fired[i] := typeof[i]; Next := typeof_ }
    rule main(n) when a_b { a.b := true; a_b := false }
    rule main_2 { a_b_2 := !a.b }
    property Spec: always(fired[i] -> typeof[i])
    property bad: always(free != IF)";

const CUBICLE: &str = "
    type state = Idle | Want | Crit
    var Turn : proc
    array S[proc] : state
    init (z) { S[z] = Idle }
    unsafe (x y) { S[x] = Crit && S[y] = Crit }
    transition want (i) requires { S[i] = Idle } { S[j] := case | j = i : Want | _ : S[j] }
    transition enter (i) requires { S[i] = Want && Turn = i } { S[j] := case | j = i : Crit | _ : S[j] }
    transition move (i) requires { S[i] = Crit } { Turn := . }";

const MURPHI: &str = "
    const N: 2;
    type node: scalarset(N); state: enum {I, C};
    var cache: array [node] of record s: state; n: 0..2; end; owner: node;
    ruleset h: node do startstate begin for i: node do cache[i].s := I; undefine cache[i].n; end; owner := h; end; end;
    ruleset i: node do
      rule \"take */ it\" cache[i].s = I & owner = i ==> begin cache[i].s := C; cache[i].n := 1; end;
      rule \"give\" cache[owner].s = I ==> begin owner := i; end;
    end;
    invariant \"owned\" forall i: node do cache[i].s = C -> owner = i end;";

/// Each file's name and text.
pub fn files() -> Vec<(String, &'static str)> {
    let protocols =
        FEATURES.into_iter().chain([ODD_NAMES]).enumerate().map(|(at, text)| (format!("{at}.protocol"), text));
    protocols.chain([("it.cub".to_owned(), CUBICLE), ("it.m".to_owned(), MURPHI)]).collect()
}

/// The flags for each file at each of the sizes, with the name and the verdict of each property there.
fn verdicts(sandbox: &Sandbox, sizes: &[usize]) -> Vec<(String, Vec<(String, bool)>)> {
    let mut found = Vec::new();
    for (name, text) in files() {
        sandbox.write(&name, text);
        let sorts = ["Value", "int"].iter().filter(|sort| text.contains(&format!("type {sort}\n")));
        let sorts: String = sorts.map(|sort| format!("--sort {sort}=2")).collect();
        for size in sizes {
            let input = format!("--protocol {name} --size {size} {sorts}");
            let checked = sandbox.run(&format!("check {input} --deadlock stutter --json")).json();
            let answers = checked["properties"].as_array().unwrap_or_else(|| panic!("{name}: {checked}"));
            assert!(answers.iter().all(|answer| answer["verdict"] != "unknown"), "{checked}");
            let verdict = |answer: &Value| (answer["name"].as_str().unwrap().to_owned(), answer["verdict"] == "holds");
            found.push((input, answers.iter().map(verdict).collect()));
        }
    }
    found
}

#[test]
fn the_smv_model_of_a_size_has_the_verdict_of_that_size_here_and_in_nusmv() {
    let (sandbox, mut counts) = (Sandbox::with(&[]), [0, 0]);
    let (mut jobs, mut expected) = (vec![judge("nusmv.py")], Vec::new());
    for (input, properties) in verdicts(&sandbox, &[1, 2, 3]) {
        for (property, holds) in properties {
            sandbox.run(&format!("export --to smv {input} --property {property} --out out --force")).exits(0);
            let ran = sandbox.run("check --model out/model.smv --formula out/formula.hltl -q");
            assert_eq!(ran.code, i32::from(!holds), "{input} {property}: {ran:?}");
            counts[usize::from(holds)] += 1;
            let formula = sandbox.read("out/formula.hltl").replace("[T1]", "");
            if let Some(body) = formula.strip_prefix("forall T1.").filter(|body| !body.contains("T2")) {
                let model = format!("{}.smv", jobs.len());
                sandbox.write(&model, &format!("{}LTLSPEC NAME claim := {body}", sandbox.read("out/model.smv")));
                jobs.push(format!("{model}:ltl:claim"));
                expected.push((format!("{input} {property}"), holds));
            }
        }
    }
    assert!(counts.iter().all(|&count| count > 15), "{counts:?}");
    if has_tool("nusmv-python") {
        let said = sandbox.tool("nusmv-python", &jobs.iter().map(String::as_str).collect::<Vec<_>>()).exits(0).stdout;
        assert_eq!(said.lines().count(), expected.len());
        for (line, (case, holds)) in said.lines().zip(expected) {
            assert_eq!(serde_json::from_str::<Value>(line).unwrap()["holds"], json!([holds]), "{case}: {line}");
        }
    }
}

#[test]
fn no_name_is_a_keyword_of_nusmv() {
    let model = Sandbox::with(&[("it.protocol", "shared typeof: bool rule r { } property p: always(typeof)")])
        .run("export --to smv --protocol it.protocol --size 1")
        .exits(0);
    assert!(model.stdout.contains("  typeof_2 : boolean;"), "{model:?}");
}

#[test]
fn a_protocol_reads_like_tla() {
    let sandbox = Sandbox::with(&[("queue.protocol", FEATURES[0]), ("table.protocol", FEATURES[1])]);
    let module = sandbox.run("export --to tla --protocol queue.protocol --size 4 --sort Value=3").exits(0).stdout;
    for line in [
        "/\\ next = [i \\in Proc |-> none]",
        "join(i, v) ==",
        "/\\ cell_data' = [cell_data EXCEPT ![i] = v]",
        "\\/ (\\E i \\in Proc, v \\in All_Value : join(i, v))",
        "\\A _p \\in Proc : WF_vars((\\E v \\in All_Value : join(_p, v)))",
        "CONSTANT N = 4",
        "CONSTANT N_Value = 3",
        "CONSTANT none = none",
        "INVARIANT linked",
        "PROPERTY filled",
    ] {
        assert!(module.contains(line), "{line}\n{module}");
    }
    let module = sandbox.run("export --to tla --protocol table.protocol").exits(0).stdout;
    assert!(
        module.contains("SF_vars") && module.contains("all_hear ==\n  Fairness => ") && !module.contains("<=>"),
        "{module}"
    );
}

/// The judge evaluates a module as TLC would. It checks the invariants, checks that a behaviour is a run, and
/// takes a run of its own.
#[test]
fn the_tla_module_has_the_same_invariants_and_the_same_runs() {
    if !has_python_module("tree_sitter_tlaplus") {
        return;
    }
    let (sandbox, mut behaviours) = (Sandbox::with(&[]), 0);
    for (number, (input, properties)) in verdicts(&sandbox, &[2]).into_iter().enumerate() {
        sandbox.run(&format!("export --to tla {input} --out {number}")).exits(0);
        let (first, holds) = properties.iter().find(|it| it.0 == "bad").unwrap_or(&properties[0]);
        if !holds {
            sandbox.run(&format!("check {input} --property {first} --out out --force")).exits(1);
            sandbox.run(&format!("convert out/result.json {input} --to tla --out {number}/Behaviour.tla")).exits(0);
            behaviours += 1;
        }
        let judged = sandbox.tool("python3", &[&judge("tla_runs.py"), &number.to_string()]).exits(0).json();
        assert_eq!(judged["holds"][first], *holds, "{input}");
        for (name, holds) in &properties {
            assert!(judged["holds"].get(name).is_none_or(|found| found == holds), "{input} {name}");
        }
        sandbox.write("run.json", &judged["run"].to_string());
        sandbox.run(&format!("convert run.json {input} --to ktest --out run.ktest --force")).exits(0);
        let back = sandbox.run(&format!("convert run.ktest {input} --to itf")).exits(0).json();
        assert_eq!(back["states"].as_array().map(Vec::len), judged["run"]["states"].as_array().map(Vec::len));
    }
    assert!(behaviours >= FEATURES.len());
}

#[test]
fn a_trace_of_the_tla_module_replays() {
    let protocol = "type Value  shared Tail: process? = none  var box: record { data: Value? } = {data: none}
        rule put(i, v: Value) { Tail := i; box[i].data := v }  property empty: always(box[i].data = none)";
    let sandbox = Sandbox::with(&[("it.protocol", protocol)]);
    let (none, int) = (json!("ModelValue_none"), |number: usize| json!({ "#bigint": number.to_string() }));
    let state = |tail: &Value, data: &Value| json!({ "N_Value": int(4), "v_Tail": tail, "box_data": { "#map": [[int(2), data], [int(1), none]] } });
    let trace = json!({ "vars": ["v_Tail", "box_data"], "states": [state(&none, &none), state(&int(2), &int(3))] });
    sandbox.write("trace.json", &trace.to_string());
    let ran = sandbox.run("replay trace.json --protocol it.protocol --json").exits(1).json();
    let witness = &ran["properties"][0]["witness"];
    assert_eq!((&witness["size"], &witness["sorts"][0]["size"]), (&json!(2), &json!(4)));
    assert_eq!(witness["traces"][0]["steps"][1]["values"], json!({ "Tail": "p1", "box.data": ["none", "Value_2"] }));
}

#[test]
fn what_a_format_cannot_hold_is_named() {
    let protocol = "ring of at least 3 processes  var up: bool  rule flip(i) { up[i] := !up[i] }
        property next: forall a. forall i. X up_a[i]  property before: forall a. forall i. G (up_a[i] -> once(up_a[i]))";
    let sandbox = Sandbox::with(&[("it.protocol", protocol)]);
    for (arguments, cause) in [
        ("tla --size 2", "at least 3 processes"),
        ("smv --size 2 --property next", "at least 3 processes"),
        ("smv --size 3 --property before", "past operators"),
    ] {
        let ran = sandbox.run(&format!("export --protocol it.protocol --to {arguments}")).exits(2);
        assert!(ran.stderr.contains(cause), "{ran:?}");
    }
    let module = sandbox.run("export --protocol it.protocol --to tla").exits(0).stdout;
    assert!(module.contains("next is left out") && module.contains("before is left out"), "{module}");
}
