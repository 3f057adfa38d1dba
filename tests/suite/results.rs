//! Witnesses, explanations, warnings and JSON.

use hyperreg::{Input, Options, Report, Role, Source, Verdict};
use serde_json::{Value, json};

use crate::fixtures::{HASTY, LINE, sandbox};
use crate::support::{has_python_module, judge};

fn answer(arguments: &str) -> Value {
    sandbox().run(&format!("check --json {arguments}")).json()["properties"][0].take()
}

#[test]
fn a_violation_is_a_table_with_the_part_the_step_and_the_process() {
    let ran = sandbox().run(&format!("check {LINE} --formula stays.hltl")).exits(1);
    let wanted = "VIOLATED at size 2\n\nAt step 1, `t_t1[i] -> first(i)` is false, for i = p1.\n\n\
                  Trace t1:\n  step  p0  p1\n  0     t   -\n  1 >   -   t\nStep 1 repeats for ever.\n";
    assert!(ran.stdout.starts_with(wanted), "{}", ran.stdout);
}

#[test]
fn two_traces_say_where_they_first_differ() {
    let found = answer(&format!("{LINE} --formula same.hltl"));
    assert_eq!(
        found["explanation"]["difference"],
        json!({ "traces": ["a", "b"], "step": 1, "variable": "t", "process": 0 })
    );
    assert_eq!(found["witness"]["traces"][0]["steps"].as_array().unwrap().len(), 2);
    let found = answer("--model leak.smv --formula quiet.hltl")["explanation"].take();
    assert_eq!((&found["part"], &found["step"]), (&json!("out[A] = out[B]"), &json!(3)));
    assert_eq!((&found["difference"]["variable"], &found["difference"]["step"]), (&json!("secret"), &json!(0)));
}

#[test]
fn an_alternation_names_the_conjunct_that_cannot_be_met() {
    let found = answer(&format!("{LINE} --formula avoids.hltl"))["explanation"].take();
    assert!(found["part"].as_str().unwrap().starts_with("G (forall i. t_a[i] -> first(i)"), "{found}");
    assert!(
        found["summary"].as_str().unwrap().contains("no choice of b") && found["step"].as_u64() >= Some(1),
        "{found}"
    );
}

#[test]
fn a_formula_that_starts_with_exists_has_an_example_or_no_trace() {
    assert_eq!(answer("--model leak.smv --formula shows.hltl")["witness"]["kind"], "example");
    let found = answer(&format!("{LINE} --formula jumps.hltl"));
    assert!(
        found["witness"].is_null() && found["explanation"]["summary"].as_str().unwrap().starts_with("No trace will do")
    );
}

#[test]
fn a_protocol_is_answered_in_its_own_words() {
    let ran = sandbox().run("check --protocol lock.protocol").exits(1);
    let lines: Vec<&str> = ran.stdout.lines().take(3).collect();
    let violated = "VIOLATED at size 2 (as expected)";
    assert_eq!(
        lines,
        ["counted: HOLDS for every size", &format!("exclusive: {violated}"), &format!("served: {violated}")]
    );
    let found = answer("--protocol lock.protocol --property exclusive");
    let steps = found["witness"]["traces"][0]["steps"].as_array().unwrap();
    assert_eq!(steps[4]["values"], json!({ "pc": ["inside", "inside"], "entries": 2 }));
    for (pair, rule) in steps.windows(2).zip(["look", "look", "enter", "enter"]) {
        let moved = (0..2).find(|&process| pair[0]["values"]["pc"][process] != pair[1]["values"]["pc"][process]);
        assert_eq!(pair[0]["action"], json!({ "rule": rule, "processes": [moved] }));
    }
    assert_eq!(
        found["explanation"]["bindings"],
        json!([{ "index": "i", "processes": [0] }, { "index": "j", "processes": [1] }])
    );
}

#[test]
fn a_safety_problem_shows_a_path_and_a_game_a_play() {
    let sandbox = sandbox();
    let path = sandbox.run("check --problem third.txt").exits(1).stdout;
    assert!(path.contains("  0     t   n   n\n  1     n   t   n\n  2     n   n   t\n"), "{path}");
    let play = sandbox.run("check --problem game.txt").exits(1).stdout;
    assert!(play.starts_with("VIOLATED at size 2") && play.contains("ends where P2 cannot move"), "{play}");
}

#[test]
fn a_proof_shows_its_invariant() {
    let found = answer("--problem kept.txt --engine sat");
    assert!(found["proof"]["expression"].as_str().unwrap().contains("letter = t"), "{found}");
}

#[test]
fn a_deadlock_is_warned_of() {
    let sandbox = sandbox();
    let check = |arguments: String| sandbox.run(&format!("check --formula unique.hltl {arguments}"));
    assert!(check(format!("{HASTY} --size 2")).exits(3).stderr.contains("deadlock after 1 step"));
    assert!(check(format!("{HASTY} --deadlock drop")).exits(3).stderr.contains("are not checked"));
    assert_eq!(check(format!("{HASTY} --deadlock stutter")).exits(0).stderr + &check(LINE.into()).exits(0).stderr, "");
}

#[test]
fn a_model_that_stutters_in_a_deadlock_has_a_witness_that_passes() {
    let sandbox = sandbox();
    sandbox.write("stuck.smv", "MODULE main VAR x : 0..2; INIT x = 0 TRANS x < 2 & next(x) = x + 1");
    sandbox.write("low.hltl", "forall A. G x[A] < 2");
    let line = "check --model stuck.smv --formula low.hltl";
    assert!(sandbox.run(line).exits(3).stderr.contains("stuck.smv can deadlock after 2 steps"));
    assert!(sandbox.run(&format!("{line} --deadlock stutter")).exits(1).stdout.contains("Step 2 repeats for ever"));
    sandbox.write("idles.json", r#"{"vars": ["x"], "states": [{"x": 0}, {"x": 1}], "loop": 1}"#);
    sandbox.write("ends.hltl", "forall A. F x[A] = 2");
    let ran = sandbox.run("replay idles.json --model stuck.smv --formula ends.hltl --deadlock stutter").exits(3);
    assert!(ran.first_line().contains("cannot move from step 1 to step 1"), "{ran:?}");
}

#[test]
fn one_slow_property_leaves_time_for_the_others() {
    let sandbox = sandbox();
    let counter = "var bit: bool = false\n\
        rule count(i) when !bit[i] & (forall j. j < i -> bit[j]) { bit[i] := true; for j { if j < i { bit[j] := false } } }\n\
        property slow: forall a. G (exists i. !bit_a[i])\nproperty quick: forall a. G (exists i. bit_a[i])\n";
    sandbox.write("counter.protocol", counter);
    let ran = sandbox.run("check --protocol counter.protocol --size 60 --timeout 2 --quiet").exits(1);
    assert_eq!(ran.stdout, "slow: UNKNOWN: the time limit was reached\nquick: VIOLATED at size 60\n");
}

#[test]
fn the_library_reads_a_result_back() {
    let sandbox = sandbox();
    let input = Input::new().with(Role::Protocol, Source::read(sandbox.path("lock.protocol")).unwrap());
    let mut report = hyperreg::check(&input, &Options::default()).unwrap();
    report.properties.iter_mut().for_each(|answer| answer.statistics = None);
    assert_eq!(Report::from_json(&Source::new("result", &report.to_json())).unwrap(), report);
    let counts = [report.valid().count(), report.falsified().count(), report.unknown().count()];
    assert_eq!((report.verdict(), counts), (Verdict::Violated, [1, 2, 0]));

    let line = "check --protocol lock.protocol --jobs 1";
    let stored = sandbox.run(&format!("{line} --json")).stdout;
    sandbox.write("result.json", &stored);
    assert_eq!(sandbox.run("explain result.json").exits(0).stdout, sandbox.run(line).stdout);
    sandbox.write("later.json", &stored.replace("\"version\": 1", "\"version\": 2"));
    assert!(sandbox.run("explain later.json").exits(2).stderr.contains("version 2"));
    sandbox.write("cut.json", &stored[..stored.find("\"verdict").unwrap()]);
    assert!(sandbox.run("explain cut.json").exits(2).stderr.contains("cut.json:7:"));
}

/// Users keep such files, so this text must never be edited to fit the code.
#[test]
fn a_result_of_the_first_format_still_opens() {
    let stored = r#"{"format": "hyperreg-report", "version": 1, "added-later": 1, "properties": [{
        "property": "forall a. G x[a]", "verdict": "violated", "parameterized": true, "size": 2,
        "witness": {"kind": "counterexample", "size": 2, "loop_start": 0, "traces": [{"name": "a",
            "variables": [{"name": "x"}, {"name": "n"}, {"name": "owed", "hidden": true}],
            "steps": [{"values": {"x": [true, false], "n": 3, "owed": [true, true]}, "action": {"rule": "r", "processes": [1]}}]}]},
        "suggestions": [{"kind": "added_later", "message": "Think."}]}]}"#;
    let text = Report::from_json(&Source::new("stored", stored)).unwrap().to_string();
    let wanted =
        "VIOLATED at size 2\n\nTrace a:\n  step  p0  p1  n  then\n  0 >   x   -   3  r(p1)\nStep 0 repeats for ever.\n";
    assert_eq!(text, format!("{wanted}\nWhat to try:\n  - Think.\n"));
}

#[test]
fn every_document_fits_the_schema() {
    if !has_python_module("jsonschema") {
        return;
    }
    let sandbox = sandbox();
    sandbox.write("schema.json", &sandbox.run("schema").exits(0).stdout);
    sandbox.write("empty.mata", "@NFA-explicit\n%Initial a\n%Final\n");
    let lines = [
        "check --protocol lock.protocol --stats --html page.html".to_owned(),
        "check --model leak.smv --formula deniable.hltl".to_owned(),
        "check --problem game.txt".to_owned(),
        format!("check {HASTY} --formula unique.hltl"),
        format!("check {LINE} --formula unique.hltl --invariant empty.mata"),
        format!("check {LINE} --formula unique.hltl --timeout 0.000000001"),
        format!("check {LINE} --formula leak.smv"),
        format!("tracks {LINE} --formula arrives.hltl"),
        format!("export --to dot {LINE}"),
    ];
    let others = [
        "explain 0.json",
        "replay 0.json --protocol lock.protocol",
        "suite lock.protocol",
        "solvers",
        "man",
        "check --no",
    ];
    let mut arguments = vec![judge("schema.py"), "schema.json".to_owned()];
    for (number, line) in lines.iter().map(String::as_str).chain(others).enumerate() {
        arguments.push(format!("{number}.json"));
        sandbox.write(&format!("{number}.json"), &sandbox.run(&format!("{line} --json")).stdout);
    }
    sandbox.write("wrong.json", &sandbox.read("0.json").replace("\"violated\"", "\"broken\""));
    let arguments: Vec<&str> = arguments.iter().map(String::as_str).chain(["wrong.json"]).collect();
    assert_eq!(sandbox.tool("python3", &arguments).exits(1).stdout, "wrong.json is not valid\n");
}
