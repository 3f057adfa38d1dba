//! The C adapter, `conform` and KLEE's files. `.ci/conform` runs the examples with sanitizers.
#![cfg(unix)]

use std::process::Command;

use serde_json::json;

use crate::rule_exports::{FEATURES, files};
use crate::support::{Ran, Sandbox, has_tool};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");
const LATCH: &str = "var up: bool = false rule raise(i) when !up[i] { up[i] := true }";

/// Exports `it.protocol`, and builds `./harness` from these arguments of the compiler.
fn build(sandbox: &Sandbox, arguments: &[&str]) {
    sandbox.run("export --to c --protocol it.protocol --out c --force").exits(0);
    compile(sandbox, arguments);
}

fn compile(sandbox: &Sandbox, arguments: &[&str]) {
    let flags = ["-std=c99", "-pedantic", "-Wall", "-Wextra", "-Werror", "-Ic", "-o", "harness"];
    sandbox.tool("cc", &[&flags, &["-I", &format!("{ROOT}/tests/c")][..], arguments].concat()).exits(0);
}

/// A folder with the example's files as `it.protocol` and `it.c`.
fn example(name: &str) -> Sandbox {
    let text = |extension| std::fs::read_to_string(format!("{ROOT}/examples/c/{name}.{extension}")).unwrap();
    Sandbox::with(&[("it.protocol", &text("protocol")), ("it.c", &text("c"))])
}

/// Builds an implementation from the harness's own tables.
fn mirror(protocol: &str, more: &[&str]) -> Sandbox {
    mirror_file("it.protocol", protocol, more)
}

fn mirror_file(name: &str, protocol: &str, more: &[&str]) -> Sandbox {
    let sandbox = Sandbox::with(&[(name, protocol)]);
    sandbox.run(&format!("export --to c --protocol {name} --out c")).exits(0);
    let (mut text, mut table) = (String::from("#include \"mirror.c\"\n"), String::new());
    for (result, kind) in [("bool", "fire"), ("hr_value", "read")] {
        let skeleton = sandbox.read("c/skeleton.c");
        for (number, head) in
            skeleton.lines().filter(|line| line.starts_with(&format!("static {result} {kind}_"))).enumerate()
        {
            let words: Vec<&str> = head.split([' ', '(', ')', ',']).collect();
            let arguments: String =
                words.iter().filter(|word| word.starts_with("arg_")).map(|word| format!("{word}, ")).collect();
            text += &format!("{head} return mirror_{kind}(nodes, {number}, HR_TUPLE({arguments}0)); }}\n")
                .replace("nodes", "own");
            table += &format!(", .{0} = {0}", words[2]);
        }
    }
    text += &format!(
        "const struct hr_adapter hr_adapter = {{.create = create, .initialize = initialize, .destroy = free{table}}};\n"
    );
    sandbox.write("it.c", &text);
    compile(&sandbox, &[&["it.c"], more].concat());
    sandbox
}

fn harness(sandbox: &Sandbox, arguments: &[&str]) -> Ran {
    let mut command = Command::new(sandbox.path("harness"));
    command
        .args(arguments)
        .env("KTEST_FILE", sandbox.path("it.ktest"))
        .current_dir(sandbox.path(""))
        .output()
        .unwrap()
        .into()
}

#[test]
fn the_protocol_in_c_means_what_it_means_here() {
    if !has_tool("cc") {
        return;
    }
    let bare = ["var on: bool  rule rest { }", "shared on: bool"].map(|text| ("it.protocol".to_owned(), text));
    for (name, protocol) in files().into_iter().chain(bare) {
        let sandbox = mirror_file(&name, protocol, &[]);
        let ran = sandbox.run(&format!("conform --protocol {name} --runs 20 -- ./harness"));
        assert!(ran.code == 0 && !ran.stdout.contains("Never fired"), "{protocol}\n{ran:?}");
        compile(&sandbox, &["-c", "c/skeleton.c"]);
    }
}

#[test]
fn the_harness_watches_invariants_steps_and_goals() {
    if !has_tool("cc") {
        return;
    }
    for (declaration, failure) in [
        ("property p: termination(up[i]) property q: stability(up[i]) invariant fine: forall i. up[i] | !up[i]", None),
        ("property p: mutual_exclusion(up[i])", Some("step 2: the property \"p\" is violated")),
        ("invariant down: forall i. !up[i]", Some("step 1: the property \"down\" is violated")),
        ("property p: stability(!up[i])", Some("step 1: the property \"p\" is violated")),
        ("property p: response(up[i], !up[i])", Some("the goal of \"p\" is not reached")),
    ] {
        let ran = harness(&mirror(&format!("{LATCH} {declaration}"), &[]), &["--check"]);
        assert!(
            ran.code == i32::from(failure.is_some()) && ran.stdout.contains(failure.unwrap_or("200 runs passed")),
            "{ran:?}"
        );
    }
}

#[test]
fn the_planted_bug_is_found_and_shortened() {
    if !has_tool("cc") {
        return;
    }
    let sandbox = example("lock_server");
    build(&sandbox, &["c/harness.c", "it.c"]);
    let line = "conform --protocol it.protocol --junit it.xml --force --json";
    assert_eq!(sandbox.run(&format!("{line} -- ./harness")).exits(0).json()["outcome"], "conforms");
    assert_eq!(sandbox.read("it.xml").matches("<testcase").count(), 6);
    build(&sandbox, &["c/harness.c", "it.c", "-DPLANTED_BUG"]);
    for flags in ["", "--size 3 --seed 1", "--size 4 --seed 2"] {
        let found = sandbox.run(&format!("{line} {flags} -- ./harness")).exits(1).json();
        let steps = found["witness"]["traces"][0]["steps"].as_array().unwrap();
        let rules: Vec<&str> = steps.iter().filter_map(|step| step["action"]["rule"].as_str()).collect();
        assert_eq!(rules, ["ask", "serve", "receive", "unlock", "ask", "serve"]);
        assert_eq!((&found["departure"]["step"], &found["departure"]["rule"]), (&json!(6), &json!("serve")));
        assert!(sandbox.read("it.xml").contains("<failure"));
    }
}

#[test]
fn a_rule_that_random_runs_miss_is_searched_for() {
    if has_tool("cc") {
        let protocol = "shared n: 0..40 = 0 rule up when n < 40 { n := n + 1 } rule reset { n := 0 }
            rule top when n = 40 { } rule never when n > 20 & n < 10 { }";
        let ran = mirror(protocol, &[]).run("conform --protocol it.protocol --runs 4 --steps 5 -- ./harness").exits(0);
        assert!(ran.stdout.contains("3 of 4 rules fired") && ran.stdout.contains("Never fired: never."), "{ran:?}");
    }
}

#[test]
fn a_leak_is_shown_in_the_code_that_has_it() {
    if !has_tool("cc") {
        return;
    }
    let (sandbox, line) =
        (example("password"), "conform --protocol it.protocol --witness out/result.json -- ./harness");
    sandbox.run("check --protocol it.protocol --out out").exits(1);
    build(&sandbox, &["c/harness.c", "it.c"]);
    let shown = sandbox.run(line).exits(1).stdout;
    assert!(shown.starts_with("REPRODUCED") && shown.contains("Trace a") && shown.contains("Trace b"), "{shown}");
    build(&sandbox, &["c/harness.c", "it.c", "-DCONSTANT_TIME"]);
    let shown = sandbox.run(line).exits(0).stdout;
    assert!(
        shown.starts_with("NOT REPRODUCED") && shown.contains("`status` is busy in the code and denied"),
        "{shown}"
    );
}

#[test]
fn a_deadlock_is_reproduced_only_by_code_that_is_stuck() {
    if !has_tool("cc") {
        return;
    }
    let line = "conform --protocol stuck.protocol --witness out/result.json -- ./harness";
    let stuck = |guard| format!("{LATCH} rule rest(i) when {guard} {{ }} property free: deadlock_freedom()");
    for (guard, code, words) in [("!up[i]", 1, "REPRODUCED"), ("true", 0, "is stuck and the code fires `rest(p0)`")] {
        let sandbox = mirror(&stuck(guard), &[]);
        sandbox.write("stuck.protocol", &stuck("!up[i]"));
        sandbox.run("check --protocol stuck.protocol --out out").exits(1);
        let ran = sandbox.run(line).exits(code);
        assert!(ran.stdout.contains(words), "{ran:?}");
    }
}

#[test]
fn the_code_is_asked_for_the_rule_that_the_witness_names() {
    let protocol = "shared up: bool = false rule one { up := true } rule other { up := true }
        property down: always(!up)";
    let sandbox = Sandbox::with(&[("it.protocol", protocol)]);
    let mut result = sandbox.run("check --protocol it.protocol --json").exits(1).json();
    result["properties"][0]["witness"]["traces"][0]["steps"][0]["action"]["rule"] = json!("other");
    sandbox.write("result.json", &result.to_string());
    sandbox.write("it.sh", r#"read -r line; echo '{"state":{"up":false}}'; read -r line; echo "$line" >&2"#);
    let ran = sandbox.run("conform --protocol it.protocol --witness result.json -- sh it.sh").exits(2);
    assert!(ran.stderr.contains(r#"{"op":"fire","rule":"other","arguments":[],"choices":[]}"#), "{ran:?}");
}

#[test]
fn an_adapter_that_lags_behind_its_protocol_is_told_so() {
    if !has_tool("cc") {
        return;
    }
    let (sandbox, line) = (example("lock_server"), "conform --protocol it.protocol -- ./harness");
    build(&sandbox, &["c/harness.c", "it.c"]);
    let protocol = sandbox.read("it.protocol");
    for changed in [
        protocol
            .replace("rule collect(i) when release[i]", "rule collect when exists i. release[i]")
            .replace("release[i] := false;", ""),
        protocol.replace("collect(i)", "collect(i, hard: bool)"),
        protocol.clone() + "rule rest { }",
    ] {
        sandbox.write("it.protocol", &changed);
        let ran = sandbox.run(line).exits(2);
        assert!(ran.stderr.contains("does not fit the protocol from which this harness was exported"), "{ran:?}");
    }
    build(&sandbox, &["c/harness.c", "it.c"]);
    assert!(sandbox.run(line).exits(2).stderr.contains("hr_adapter has no fire_rest"));
}

#[test]
fn any_language_can_speak_the_lines() {
    // It replies to the start and to each of two firings, whatever they are.
    let script =
        |replies: [&str; 3]| replies.map(|reply| format!("read -r line || exit 0; echo '{reply}'\n")).concat() + "cat";
    let (down, up) = (r#"{"state":{"up":[false]}}"#, r#"{"fired":true,"state":{"up":[true],"other":1}}"#);
    let sandbox = Sandbox::with(&[("it.protocol", LATCH)]);
    sandbox.write("run.json", &json!({ "vars": ["up"], "states": [{ "up": [false] }, { "up": [true] }] }).to_string());
    for (replies, code, headline) in [
        ([down, up, up], 0, "CONFORMS: 1 run, 1 step, 1 of 1 rule fired"),
        ([up, up, up], 1, "DEPARTS at step 0: at the start, `up[p0]` is true in the code and false in the model"),
        (
            [down, r#"{"fired":false,"state":{"up":[false]}}"#, up],
            1,
            "the code refuses `raise(p0)`, which the model allows",
        ),
        (
            [down, r#"{"fired":true,"state":{"up":[false]}}"#, up],
            1,
            "`up[p0]` is false in the code and true in the model",
        ),
        ([down, r#"{"fired":true,"state":{"up":[7]}}"#, up], 1, "`up[p0]` is 7, which is outside its type"),
    ] {
        sandbox.write("it.sh", &script(replies));
        let ran = sandbox.run("conform --protocol it.protocol --witness run.json -- sh it.sh").exits(code);
        assert!(ran.first_line().ends_with(headline), "{ran:?}");
    }
}

#[test]
fn a_program_that_crashes_hangs_or_prints_nonsense_is_an_error_and_leaves_no_child() {
    let sandbox = Sandbox::with(&[("it.protocol", LATCH)]);
    let starts = r#"read -r line; echo '{"state":{"up":[false]}}'"#;
    for (script, patience, cause) in [
        (
            "echo broken >&2; kill -SEGV $$".to_owned(),
            20,
            "SIGSEGV)) when it was asked to start. Its stderr ends with:\nbroken",
        ),
        ("wait".to_owned(), 1, "gave no answer within 1 s when it was asked to start"),
        ("echo hello; wait".to_owned(), 20, "printed `hello` when it was asked to start. That is no reply"),
        (r#"echo '{"state":{"up":[]}}'; wait"#.to_owned(), 20, "`up` does not have one value for each"),
        (format!("{starts}; {starts}; wait"), 20, "it lacks `fired`"),
        (format!("{starts}; exit 0"), 20, "when it was asked to fire `raise(p0)` in step 1 at size 1"),
        (
            format!(r#"{starts}; read -r line; echo '{{"fired":true,"state":{{"up":[true]}}}}'; exit 7"#),
            20,
            "ended (exit status: 7)",
        ),
        (r"printf '\033[2J\377\n'; wait".to_owned(), 20, "printed `\u{fffd}[2J\u{fffd}`"),
        ("yes ''".to_owned(), 1, "gave no answer within 1 s"),
        (r#"yes '{"fired":false,"state":{"up":[false]}}'"#.to_owned(), 20, "printed more lines than it was sent"),
    ] {
        sandbox.write("it.sh", &format!("sleep 600 & echo $$ $! > ids\n{script}"));
        let ran =
            sandbox.run(&format!("conform --protocol it.protocol --reply-timeout {patience} -- sh it.sh")).exits(2);
        assert!(ran.stderr.contains(cause), "{script}: {ran:?}");
        sandbox.assert_ended("ids");
    }
    assert!(sandbox.run("conform --protocol it.protocol -- ./absent").exits(2).stderr.contains("absent"));
}

#[test]
fn a_counterexample_survives_the_trip_to_ktest_and_back() {
    let password = std::fs::read_to_string(format!("{ROOT}/examples/c/password.protocol")).unwrap();
    let unfair = format!("{LATCH} rule rest {{ }} property bad: termination(up[i])");
    for (protocol, property) in
        [(FEATURES[0], "bad"), (FEATURES[1], "bad"), (&unfair, "bad"), (&password, "constant_time")]
    {
        let (sandbox, input) =
            (Sandbox::with(&[("it.protocol", protocol)]), format!("--protocol it.protocol --property {property}"));
        let found = sandbox.run(&format!("check {input} --out out --json")).exits(1).json();
        for stored in ["out/result.json", "out/witness.itf.json"] {
            sandbox.run(&format!("convert {stored} {input} --to ktest --out it.ktest --force")).exits(0);
            let again = sandbox.run(&format!("replay it.ktest {input} --json")).exits(1).json();
            assert_eq!(again["properties"][0]["witness"], found["properties"][0]["witness"], "{protocol}");
        }
    }
}

/// A file as KLEE lays it out.
fn ktest(objects: &[(&str, u32)]) -> Vec<u8> {
    let mut bytes = b"KTEST\0\0\0\x03\0\0\0\x01\0\0\0\x04a.bc\0\0\0\0\0\0\0\0".to_vec();
    bytes.extend((objects.len() as u32).to_be_bytes());
    for (name, value) in objects {
        bytes.extend(
            [&(name.len() as u32).to_be_bytes(), name.as_bytes(), &[0, 0, 0, 4], &value.to_le_bytes()].concat(),
        );
    }
    bytes
}

#[test]
fn the_harness_and_hyperreg_read_a_ktest_file_alike() {
    if !has_tool("cc") {
        return;
    }
    let (sandbox, library) = (example("lock_server"), format!("{ROOT}/tests/c/replay.c"));
    let mut objects = vec![("hr_version", 1), ("hr_size", 1)];
    objects.extend([0, 0, 0, 0, 1].map(|place| ("hr_start", place)));
    // The first firing and the last are not allowed, and the planted bug takes the last.
    objects.extend([4, 0, 3, 1, 2, 0, 3].into_iter().flat_map(|rule| [("hr_rule", rule), ("hr_argument", 0)]));
    std::fs::write(sandbox.path("it.ktest"), ktest(&objects)).unwrap();
    build(&sandbox, &["c/harness.c", "it.c", "-DPLANTED_BUG", "-DHR_KLEE", &library]);
    assert!(
        harness(&sandbox, &[])
            .stdout
            .starts_with("FAILED at size 1, step 6: the code leaves the model: \"serve\" fires")
    );
    build(&sandbox, &["c/harness.c", "it.c", "-DPLANTED_BUG"]);
    let ran = sandbox.run("conform --protocol it.protocol --witness it.ktest -- ./harness").exits(1);
    assert!(ran.first_line().starts_with("DEPARTS at step 6: the code fires `serve(p0)`"), "{ran:?}");
    std::fs::rename(sandbox.path("it.ktest"), sandbox.path("found.ktest")).unwrap();
    sandbox.run("convert found.ktest --protocol it.protocol --to ktest --out it.ktest").exits(0);
    build(&sandbox, &["c/harness.c", "it.c", "-DHR_KLEE", &library]);
    harness(&sandbox, &[]).exits(0);

    let sandbox = mirror(FEATURES[0], &["-DHR_KLEE", &library]);
    sandbox.run("check --protocol it.protocol --property bad --out out").exits(1);
    sandbox.run("convert out/result.json --protocol it.protocol --to ktest --out it.ktest").exits(0);
    assert!(harness(&sandbox, &[]).stdout.contains("the property \"bad\" is violated"));
}

#[test]
fn a_ktest_file_that_does_not_fit_is_refused() {
    let sandbox = Sandbox::with(&[("it.protocol", &format!("{LATCH} property p: always(!up[i])"))]);
    let head = [("model_version", 1), ("hr_version", 1), ("hr_size", 1)];
    let good = ktest(&[&head[..], &[("hr_start", 0), ("hr_rule", 0), ("hr_argument", 0)]].concat());
    for (bytes, code, cause) in [
        (good.clone(), 1, ""),
        (good[..good.len() - 1].to_vec(), 2, "cut off"),
        ([b"KTEST\0\0\0\x04", &good[9..]].concat(), 2, "version 4"),
        (ktest(&[("hr_version", 2)]), 2, "2 for `hr_version`"),
        (ktest(&head), 2, "no `hr_start`"),
        (ktest(&[&head[..], &[("hr_start", 1)]].concat()), 2, "does not start in an initial state"),
        (
            ktest(&[&head[..], &[("hr_start", 0), ("hr_rule", 0), ("hr_argument", 1)]].concat()),
            2,
            "1 for `hr_argument`",
        ),
    ] {
        std::fs::write(sandbox.path("it.ktest"), bytes).unwrap();
        let ran = sandbox.run("replay it.ktest --protocol it.protocol").exits(code);
        assert!(ran.stderr.contains(cause), "{ran:?}");
    }
}

#[test]
fn each_domain_has_a_protocol_that_passes_its_suite() {
    let sandbox = Sandbox::with(&[]);
    let listed = sandbox.run("new --domain").exits(0).stdout;
    let kinds: Vec<&str> = listed.lines().filter_map(|line| line.split(' ').next()).collect();
    assert_eq!(kinds, ["distributed", "concurrent", "network", "security"]);
    for kind in kinds {
        sandbox.run(&format!("new {kind} --domain {kind}")).exits(0);
        sandbox.run(&format!("suite {kind}.protocol")).exits(0);
    }
    sandbox.run("new --domain network").exits(2);
}
