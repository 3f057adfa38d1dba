//! Files of Cubicle and Murphi through the command line.

use crate::support::{Ran, Sandbox};

const LOCK_SERVER: &str = include_str!("../../examples/cubicle/lock_server.cub");
const MIGRATORY: &str = include_str!("../../examples/murphi/migratory.m");

fn check(name: &str, text: &str, flags: &str) -> Ran {
    Sandbox::with(&[(name, text)]).run(&format!("check --protocol {name} {flags}"))
}

#[track_caller]
fn assert_says(text: &str, parts: &[&str]) {
    parts.iter().for_each(|part| assert!(text.contains(part), "no `{part}` in\n{text}"));
}

#[test]
fn a_witness_has_the_names_of_the_file_and_can_be_replayed() {
    let (eager, forgetful) = (
        LOCK_SERVER.replace("requires { Holder = Server && ", "requires { "),
        MIGRATORY.replace("memory := message.data;", ""),
    );
    for (name, sound, faulty, parts) in [
        ("f.cub", LOCK_SERVER, eager, ["VIOLATED at size 2", "`unsafe 1 (line 14)`", "grant(p1)", "Channel=Grant"]),
        ("f.m", MIGRATORY, forgetful, ["VIOLATED at size 1", "\"fresh data\"", "write back(p0)", "cache.data=Value_1"]),
    ] {
        let sandbox = Sandbox::with(&[(name, &faulty)]);
        let run = |line: &str| sandbox.run(&format!("{line} --protocol {name}"));
        assert_says(&run("check --html page.html").exits(1).stdout, &parts);
        assert_says(&sandbox.read("page.html"), &[parts[2]]);
        sandbox.write("result.json", &run("check --json").exits(1).stdout);
        assert_says(&run("replay result.json").exits(1).stdout, &parts);
        assert_says(&run("simulate --steps 3").exits(0).stdout, &["Path", "p2"]);
        sandbox.write(name, sound);
        run("replay result.json").exits(3);
        assert_eq!(run("check").first_line().split(';').next(), Some("HOLDS for every size"));
    }
}

#[test]
fn a_formula_uses_the_names_of_the_file() {
    let sandbox = Sandbox::with(&[("f.cub", LOCK_SERVER), ("f.m", MIGRATORY)]);
    for (file, formula, verdict) in [
        ("f.cub", "forall a. G (forall i. Phase_a[i] = Holding -> Holder_a = i)", "HOLDS for every size"),
        ("f.cub", "forall a. forall i. G (Phase_a[i] = Waiting -> F Phase_a[i] = Holding)", "VIOLATED at size 2"),
        ("f.cub", "forall a, b. G (Holder_a = Holder_b)", "VIOLATED at size 2"),
        ("f.m", "forall a. G (forall i. cache_a[i].valid -> owner_a = i)", "HOLDS for every size"),
        ("f.m", "forall a, b. G (memory_a = memory_b)", "VIOLATED at size 1 (Value = 2)"),
    ] {
        sandbox.write("f.hltl", formula);
        assert_eq!(sandbox.run(&format!("check --protocol {file} --formula f.hltl")).first_line(), verdict);
    }
}

#[test]
fn a_file_without_an_initial_state_has_no_verdict() {
    let text = LOCK_SERVER.replace("Holder = Server && Phase", "Holder = Server && Holder <> Server && Phase");
    assert_says(&check("f.cub", &text, "").exits(3).stdout, &["no initial configuration at any size"]);
}

#[test]
fn a_range_is_open_unless_the_declared_sizes_are_asked() {
    let text = "const N: 2;
        type Node: 1..N;
        var on: array [Node] of boolean;
        startstate for i: Node do on[i] := false end end;
        ruleset i: Node do rule \"switch\" true ==> on[i] := !on[i] end end;
        invariant \"at most two\" forall i: Node do forall j: Node do forall k: Node do
            on[i] & on[j] & on[k] -> i = j | j = k | i = k end end end;";
    assert_eq!(check("f.m", text, "--declared-sizes").first_line(), "HOLDS");
    assert_eq!(check("f.m", text, "--vary N").first_line(), "VIOLATED at size 3");
    assert_eq!(check("f.m", text, "--vary N --size 2").first_line(), "HOLDS at size 2");
    assert_says(&check("f.m", text, "--vary M").exits(2).stderr, &["no integer constant `M`"]);
}

#[test]
fn a_file_that_cannot_be_opened_says_why() {
    let text = MIGRATORY.replace("  memory: Value;", "  memory: Value; spare: array [0..NODE_COUNT] of boolean;");
    let ran = check("f.m", &text, "--max-size 4").exits(3);
    assert_says(ran.first_line(), &["f.m:19:", "`NODE_COUNT` gives a type its size", "--declared-sizes"]);
    assert_eq!(check("f.m", &text, "--declared-sizes").first_line(), "HOLDS at size 3 (Value = 2)");
}

#[test]
fn a_deadlock_is_found_however_deep_it_is() {
    for last in [3, 40_000] {
        let text = format!("var n: 0..{last}; startstate n := 0 end; rule n < {last} ==> n := n + 1 end;");
        assert_says(&check("f.m", &text, "").exits(1).stdout, &[&format!("After {last} steps, there is a deadlock")]);
    }
    assert_eq!(check("f.m", MIGRATORY, "--declared-sizes").exits(0).stderr, "");
}

/// Each process can advance the stage once, so the last stage takes five. A shift register with a period
/// of 2^31 - 1 runs beside them, so that no smaller size can be exhausted.
fn stages_beside_a_shift_register() -> String {
    let each = |part: &dyn Fn(usize) -> String| (1..31).map(part).collect::<String>();
    let shift = each(&|bit| format!("B{bit} := B{}; ", bit - 1));
    let mut text = format!(
        "type stage = S0 | S1 | S2 | S3 | S4 | S5\nvar Stage : stage\nvar B0 : bool\n{}array Used[proc] : bool
        init (p) {{ Stage = S0 && Used[p] = False && B0 = True {} }}
        unsafe () {{ Stage = S5 }}
        transition same () requires {{ B30 = B27 }} {{ {shift} B0 := False }}
        transition differ () requires {{ B30 <> B27 }} {{ {shift} B0 := True }}\n",
        each(&|bit| format!("var B{bit} : bool\n")),
        each(&|bit| format!("&& B{bit} = False ")),
    );
    // Only a very long count could tell whether this fires.
    text += &format!(
        "transition jump () requires {{ B0 = True {} }} {{ Stage := S5 }}\n",
        each(&|bit| { format!("&& B{bit} = {} ", if bit * bit % 7 < 2 { "True" } else { "False" }) })
    );
    for stage in 0..5 {
        let guard = format!("Stage = S{stage} && Used[p] = False && B{stage} = True");
        let updates = format!("Stage := S{}; Used[p] := True", stage + 1);
        text += &format!("transition advance{stage} (p) requires {{ {guard} }} {{ {updates} }}\n");
    }
    text
}

#[test]
fn a_violation_beyond_undecided_sizes_is_not_called_the_smallest() {
    let sandbox = Sandbox::with(&[("f.cub", &stages_beside_a_shift_register())]);
    // Without the search for lemmas, only bounded search can get past size 1.
    let ran = sandbox.run("check --protocol f.cub --engine views --timeout 0 --out out").exits(1);
    assert!(ran.first_line().starts_with("VIOLATED with "), "{ran:?}");
    assert_says(&ran.stdout, &["After 9 steps"]);
    assert_says(&sandbox.read("out/result.json"), &["\"smaller_undecided\": true"]);
}

#[test]
fn an_entry_for_which_no_case_holds_takes_any_value() {
    let text = "array On[proc] : bool\ninit (p) { On[p] = False }\nunsafe (p q) { On[p] = True && On[q] = True }
        transition give (p) { On[k] := case | k = p : True | k <> p : False }";
    assert_eq!(check("f.cub", text, "").first_line(), "HOLDS for every size");
    assert_eq!(check("f.cub", &text.replace("| k <> p : False", ""), "").first_line(), "VIOLATED at size 2");
}
