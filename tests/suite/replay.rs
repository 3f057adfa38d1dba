//! Stored witnesses: ours travel both ways, and damaged ones are rejected.

use serde_json::{Value, json};

use crate::fixtures::{HASTY, LINE, sandbox};

#[test]
fn every_kind_of_witness_replays_from_json_and_from_itf() {
    for arguments in [
        format!("{LINE} --formula same.hltl"),
        format!("{LINE} --formula avoids.hltl"),
        "--protocol lock.protocol --property exclusive".into(),
        "--protocol lock.protocol --property served".into(),
        "--problem third.txt".into(),
        "--problem game.txt".into(),
        "--model leak.smv --formula quiet.hltl".into(),
        "--model leak.smv --formula deniable.hltl".into(),
        "--model leak.smv --formula shows.hltl".into(),
    ] {
        let sandbox = sandbox();
        let checked = sandbox.run(&format!("check {arguments} --json"));
        let witness = checked.json()["properties"][0]["witness"].take();
        sandbox.write("result.json", &checked.stdout);
        sandbox.write(
            "trace.json",
            &serde_json::from_value::<hyperreg::report::Witness>(witness.clone()).unwrap().to_itf(),
        );
        for file in ["result.json", "trace.json"] {
            let replayed = sandbox.run(&format!("replay {file} {arguments} --json")).exits(checked.code).json();
            assert_eq!(replayed["properties"][0]["witness"], witness, "{arguments}");
        }
    }
}

fn tokens(positions: &[usize], size: usize, loop_start: Option<usize>) -> Value {
    let states = positions.iter().map(|&at| json!({ "t": (0..size).map(|process| process == at).collect::<Vec<_>>() }));
    json!({ "vars": ["t"], "states": states.collect::<Vec<_>>(), "loop": loop_start })
}

fn letters(words: &[&str], loop_start: Option<usize>) -> Value {
    let states = words.iter().map(|word| json!({ "letter": word.chars().map(String::from).collect::<Vec<_>>() }));
    json!({ "vars": ["letter"], "states": states.collect::<Vec<_>>(), "loop": loop_start })
}

#[test]
fn what_is_no_witness_is_rejected_with_the_reason() {
    let sandbox = sandbox();
    let stays = format!("{LINE} --formula stays.hltl");
    let leak = |secret: bool, last: bool| {
        let states = [0, 1, 2, 3, 3]
            .iter()
            .enumerate()
            .map(|(step, tick)| json!({ "secret": secret, "tick": tick, "out": step == 3 && last }));
        json!({ "vars": ["secret", "tick", "out"], "states": states.collect::<Vec<_>>(), "loop": 4 })
    };
    sandbox.write("fair.smv", &(sandbox.read("leak.smv") + "FAIRNESS !secret"));
    sandbox.write("equal.hltl", "forall A. exists B. G (out[A] = out[B])");
    for (trace, arguments, reason) in [
        (tokens(&[1], 2, Some(0)), stays.as_str(), "does not start in an initial state"),
        (tokens(&[0, 2], 3, Some(1)), &stays, "cannot move from step 0 to step 1"),
        (tokens(&[0, 1], 2, Some(0)), &stays, "cannot move from step 1 to step 0"),
        (tokens(&[0], 2, Some(0)), &stays, "the formula is true"),
        (tokens(&[0, 1], 2, Some(2)), &stays, "loop starts after"),
        (tokens(&[0, 1], 2, Some(1)), &format!("{stays} --size 3"), "its size is 2"),
        (tokens(&[0, 1], 2, Some(1)), &format!("{LINE} --formula same.hltl"), "needs 2 traces"),
        (tokens(&[0], 2, Some(0)), &format!("{LINE} --formula avoids.hltl"), "the formula is true"),
        (tokens(&[0, 1], 2, None), &format!("{HASTY} --formula stays.hltl"), "cannot go on for ever"),
        (letters(&["tnn", "ntn"], None), "--problem third.txt", "does not end in a bad"),
        (letters(&["tnn", "nnt"], None), "--problem third.txt", "no move leads"),
        (letters(&["ntn", "nnt"], None), "--problem third.txt", "does not start"),
        (letters(&["tn", "un"], None), "--problem game.txt", "ends where P2 can move"),
        (letters(&["tn", "un", "nt"], None), "--problem game.txt", "do not alternate"),
        (
            letters(&["tnn", "unn", "ntn", "nun", "nnt", "nnu"], None),
            "--problem game.txt",
            "reaches the goal at step 4",
        ),
        (leak(false, true), "--model leak.smv --formula shows.hltl", "cannot move from step 2 to step 3"),
        (leak(false, false), "--model leak.smv --formula shows.hltl", "the formula is false"),
        (leak(true, true), "--model fair.smv --formula shows.hltl", "fairness"),
        (leak(true, true), "--model leak.smv --formula equal.hltl", "the formula is true"),
    ] {
        sandbox.write("trace.json", &trace.to_string());
        let ran = sandbox.run(&format!("replay trace.json {arguments}")).exits(3);
        assert!(ran.first_line().contains("rejected") && ran.first_line().contains(reason), "{reason}: {ran:?}");
    }
}

#[test]
fn a_path_of_another_tool_is_extended_to_a_lasso() {
    let sandbox = sandbox();
    let state = |at: usize| {
        let pairs = [3, 1, 2].map(|process| json!([{ "#bigint": process.to_string() }, process == at]));
        json!({ "#meta": { "index": at - 1 }, "t": { "#map": pairs }, "seen": { "#set": [] } })
    };
    sandbox.write(
        "trace.json",
        &json!({ "#meta": {}, "vars": ["t", "seen"], "states": [state(1), state(2)] }).to_string(),
    );
    let ran = sandbox.run(&format!("replay trace.json {LINE} --formula stays.hltl")).exits(1);
    assert!(
        ran.stdout.starts_with("VIOLATED at size 3\n\nAt step 1, `t_t1[i] -> first(i)` is false, for i = p1."),
        "{ran:?}"
    );
}

#[test]
fn a_file_that_does_not_fit_the_system_is_bad_input() {
    let sandbox = sandbox();
    for (text, cause) in [
        (r#"{"vars": ["t"], "states": []}"#, "no states"),
        (r#"{"vars": ["t"], "states": [{"t": []}]}"#, "from 1 to"),
        (r#"{"vars": ["u"], "states": [{"u": [true]}]}"#, "does not tell its size"),
        (r#"{"vars": ["t"], "states": [{"t": [true]}, {"u": [true]}]}"#, "`t` has no value"),
        (r#"{"vars": ["a::t", "b::t"], "states": [{"a::t": [true], "b::t": [true]}]}"#, "`a::t` or `b::t`"),
        (r#"{"vars": ["t"], "states": [{"t": ["on"]}]}"#, "not in boolean"),
        (r#"{"vars": ["t"], "states": [{"t": [true]}, {"t": [true, false]}]}"#, "step 1"),
        ("{\"vars\":\n 3}", "trace.json:2:"),
    ] {
        sandbox.write("trace.json", text);
        let ran = sandbox.run(&format!("replay trace.json {LINE} --formula stays.hltl")).exits(2);
        assert!(ran.stderr.contains(cause), "{ran:?}");
    }
}

#[test]
fn other_tools_lists_and_qualified_names_do_not_confuse_it() {
    let sandbox = sandbox();
    sandbox.write(
        "latch.protocol",
        "var tag: bool = false rule raise(i) when !tag[i] { tag[i] := true } property alone: mutual_exclusion(tag[i])",
    );
    for name in ["tag", "main::latch::tag"] {
        let states = [[false, false], [true, false], [true, true]].into_iter().enumerate();
        let states = states.map(|(step, tags)| json!({ "history": vec!["raise"; step], name: tags }));
        let trace = json!({ "vars": ["history", name], "states": states.collect::<Vec<_>>() });
        sandbox.write("trace.json", &trace.to_string());
        let ran = sandbox.run("replay trace.json --protocol latch.protocol").exits(1);
        assert_eq!(ran.first_line(), "VIOLATED at size 2");
    }
}

#[test]
fn a_trace_with_the_fields_of_a_variant_is_still_a_trace() {
    for variables in ["shared tag: bool", "shared tag: {on, off}", "shared tag: {on, off} shared value: bool"] {
        let sandbox = sandbox();
        sandbox.write(
            "it.protocol",
            &format!("{variables} rule idle {{ }} property alike: forall a, b. G (tag_a = tag_b)"),
        );
        sandbox.run("check --protocol it.protocol --out out").exits(1);
        sandbox.run("replay out/witness.itf.json --protocol it.protocol").exits(1);
        sandbox.run("certify out").exits(0);
    }
}

#[test]
fn names_are_identifiers_and_have_types() {
    let sandbox = sandbox();
    sandbox.write(
        "it.smv",
        "MODULE main VAR v : array 0..0 of boolean; v_0 : 0..3; LET : {1, off};
         ASSIGN init(LET) := 1; next(LET) := off; INVAR v[0]",
    );
    sandbox.write("one.hq", "forall A. G (LET[A] = 1)");
    sandbox.write("two.hq", "forall A. forall B. G (v_0[A] = v_0[B])");
    let record = "{ v_0_: Bool, v_0: Int, v_LET: Str }";
    for (formula, types) in
        [("one", json!({ "v_0_": "Bool", "v_0": "Int", "v_LET": "Str" })), ("two", json!({ "A": record, "B": record }))]
    {
        let arguments = format!("--model it.smv --formula {formula}.hq");
        sandbox.run(&format!("check {arguments} --out {formula}")).exits(1);
        let trace: Value = serde_json::from_str(&sandbox.read(&format!("{formula}/witness.itf.json"))).unwrap();
        assert_eq!(trace["#meta"]["varTypes"], types);
        assert!(trace["vars"].as_array().unwrap().iter().all(|name| types.get(name.as_str().unwrap()).is_some()));
        sandbox.run(&format!("replay {formula}/witness.itf.json {arguments}")).exits(1);
    }
}
