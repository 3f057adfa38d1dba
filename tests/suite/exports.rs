//! Each export, judged by reading it back or by the tool that it is for.

use crate::fixtures::{HASTY, LINE, SLIDING, sandbox};
use crate::support::{Sandbox, has_python_module, has_tool, judge};

/// Each input holds at size 1, and the flag says whether it holds at size 3.
fn cases() -> Vec<(String, bool)> {
    vec![
        (format!("{LINE} --formula unique.hltl"), true),
        (format!("{LINE} --formula stays.hltl"), false),
        (format!("{LINE} --formula same.hltl"), false),
        (format!("{SLIDING} --formula stays.hltl --deadlock drop"), true),
        (format!("{HASTY} --formula stays.hltl --deadlock stutter"), false),
        ("--protocol lock.protocol --property counted".into(), true),
        ("--protocol lock.protocol --property exclusive".into(), false),
        ("--problem third.txt".into(), false),
        ("--problem kept.txt".into(), true),
    ]
}

/// The same for formulas beyond safety.
fn formulas(sandbox: &Sandbox) -> Vec<(String, bool)> {
    sandbox.write("weak.hltl", "forall a. forall i. first(i) -> (t_a[i] W (exists j. j = succ(i) & t_a[j]))");
    sandbox.write("strong.hltl", "forall a. forall i. first(i) & !last(i) -> (t_a[i] U !t_a[i])");
    sandbox.write("release.hltl", "forall a. forall i. first(i) -> (X !t_a[i] R t_a[i])");
    sandbox.write("sets.hltl", "forall a. exists I. forall i. G (t_a[i] -> i in I) & (i in I -> first(i))");
    let names = [("weak", true), ("strong", false), ("release", true), ("sets", false), ("avoids", false)];
    let cases = names.into_iter().map(|(name, holds)| (format!("{LINE} --formula {name}.hltl"), holds));
    cases.chain([("--protocol lock.protocol --property served".into(), false)]).collect()
}

fn export(sandbox: &Sandbox, arguments: &str) {
    let _ = std::fs::remove_dir_all(sandbox.path("out"));
    sandbox.run(&format!("export --out out --to {arguments}")).exits(0);
}

#[test]
fn smv_and_mata_read_back_to_the_same_verdict() {
    let sandbox = sandbox();
    for (input, holds) in cases().into_iter().chain(formulas(&sandbox)) {
        for (size, code) in [(1, 0), (3, i32::from(!holds))] {
            export(&sandbox, &format!("smv {input} --size {size}"));
            assert_eq!(
                sandbox.run("check --model out/model.smv --formula out/formula.hltl --deadlock drop").code,
                code,
                "{input} at {size}"
            );
        }
        export(&sandbox, &format!("mata {input}"));
        if input.starts_with("--problem") {
            // The bad configurations of a safety problem come without a formula, so start in them.
            sandbox.write("some.hltl", "exists a. true");
            let from_bad = "check --initial-config out/bad.mata --system-transducer out/step.mata --formula some.hltl";
            let found = sandbox.run(&format!("{from_bad} --deadlock stutter --size 3 --json")).exits(0).json();
            let first = &found["properties"][0]["witness"]["traces"][0]["steps"][0]["values"]["letter_0"];
            assert_eq!(*first, serde_json::json!([true, true, holds]), "{input}");
        } else {
            let system =
                "--initial-config out/initial.mata --system-transducer out/step.mata --symbol-mapping out/mapping.txt";
            assert_eq!(
                sandbox.run(&format!("check {system} --formula out/formula.hltl --size 3 --deadlock drop")).code,
                i32::from(!holds),
                "{input}"
            );
        }
    }
}

#[test]
fn z3_gives_the_same_verdict_on_horn_clauses() {
    let sandbox = sandbox();
    assert!(sandbox.run(&format!("export --to horn {LINE} --formula arrives.hltl")).exits(2).stderr.contains("safety"));
    if !has_tool("z3") {
        return;
    }
    sandbox.write("moved.hltl", "forall a. (forall i. !t_a[i]) -> G (forall i. !t_a[i])");
    let sized = cases()
        .into_iter()
        .flat_map(|(input, holds)| [(format!("{input} --size 1"), true), (format!("{input} --size 3"), holds)]);
    let more = [
        ("--problem third.txt".into(), false),
        (format!("{LINE} --formula stays.hltl"), false),
        (format!("{LINE} --formula moved.hltl --size 2"), true),
    ];
    for (input, holds) in sized.chain(more) {
        export(&sandbox, &format!("horn {input}"));
        assert_eq!(
            sandbox.tool("z3", &["-T:60", "out/problem.smt2"]).stdout,
            if holds { "sat\n" } else { "unsat\n" },
            "{input}"
        );
    }
}

#[test]
fn graphviz_draws_the_automata_and_names_stay_text() {
    let sandbox = sandbox();
    sandbox.write("odd.mata", "@NFA-explicit\n%Propositions <b>&lt;\\N \"x\\\"y\"\n%Initial a\n%Final a\na 11 a\n");
    sandbox.write("odd_step.mata", "@NFA-explicit\n%Initial a\n%Final a\na 11#01 a\n");
    if has_tool("dot") {
        for (input, graphs, label) in [
            ("--initial-config odd.mata --system-transducer odd_step.mata", 2, "&lt;b&gt;&amp;lt;\\N &amp; x\\&quot;y"),
            ("--protocol lock.protocol", 2, "pc = idle"),
            ("--problem game.txt", 4, "letter = u"),
        ] {
            sandbox.write("all.dot", &sandbox.run(&format!("export --to dot {input}")).exits(0).stdout);
            let drawn = sandbox.tool("dot", &["-Tsvg", "all.dot"]).exits(0);
            assert!(drawn.stdout.matches("<svg").count() == graphs && drawn.stdout.contains(label), "{drawn:?}");
        }
    }
}

#[test]
fn tla_modules_parse() {
    let sandbox = sandbox();
    export(&sandbox, "tla --protocol lock.protocol --size 4");
    let configuration = sandbox.read("out/System.cfg");
    assert!(
        ["N = 4", "INVARIANT exclusive", "PROPERTY served"].iter().all(|line| configuration.contains(line)),
        "{configuration}"
    );
    if !has_python_module("tree_sitter_tlaplus") {
        return;
    }
    sandbox.write("wrong.tla", &sandbox.read("out/System.tla").replace("Next ==", "Next"));
    let mut arguments = vec![judge("tla.py"), "wrong.tla".to_owned()];
    for (number, (input, _)) in cases().into_iter().chain(formulas(&sandbox)).enumerate() {
        arguments.push(format!("{number}.tla"));
        sandbox.write(&format!("{number}.tla"), &sandbox.run(&format!("export --to tla {input}")).exits(0).stdout);
    }
    let arguments: Vec<&str> = arguments.iter().map(String::as_str).collect();
    assert_eq!(sandbox.tool("python3", &arguments).exits(1).stdout, "wrong.tla does not parse\n");
}

#[test]
fn a_module_of_automata_suits_tlc() {
    let sandbox = sandbox();
    sandbox.write("both.hltl", "forall a. forall i. (F t_a[i]) <-> (G F t_a[i])");
    let module = sandbox.run(&format!("export --to tla {LINE} --formula both.hltl")).exits(0).stdout;
    assert!(module.matches(" => ").count() == 2 && !module.contains("<=>"), "{module}");
    // It builds no product of all variables' values.
    assert!(!module.contains("Letters") && !module.contains("\\X"), "{module}");
    if has_python_module("tree_sitter_tlaplus") {
        for (input, holds) in [("--problem third.txt", false), ("--problem kept.txt", true)] {
            export(&sandbox, &format!("tla {input} --size 3"));
            let judged = sandbox.tool("python3", &[&judge("tla_runs.py"), "out"]).exits(0).json();
            assert_eq!(judged["holds"]["property"], holds, "{input}");
        }
    }
}

#[test]
fn mata_files_have_the_lines_that_parahyper_reads() {
    let sandbox = sandbox();
    export(&sandbox, &format!("mata {LINE} --formula unique.hltl"));
    let keys = |name: &str| -> Vec<String> {
        let text = sandbox.read(name);
        text.lines()
            .filter(|line| line.matches('#').count() != 1)
            .map(|line| line.split(' ').take(1).collect())
            .collect()
    };
    assert_eq!(keys("out/step.mata"), ["@NFA-explicit", "%States-enum", "%Initial", "%Final"]);
    assert!(keys("out/initial.mata").iter().any(|key| key == "%States-enum"));
    // Earlier exports have `%Version` in its place.
    let states = sandbox.read("out/step.mata").lines().nth(1).unwrap().to_owned();
    sandbox.write("out/step.mata", &sandbox.read("out/step.mata").replace(&states, "%Version 1"));
    let system = "--initial-config out/initial.mata --system-transducer out/step.mata";
    sandbox.run(&format!("check {system} --formula out/formula.hltl")).exits(0);
}

#[test]
fn spot_gives_the_same_verdict_on_hoa() {
    let sandbox = sandbox();
    if !has_tool("autfilt") {
        return;
    }
    sandbox.write("ticks.hltl", "forall A. F G !out[A]");
    sandbox.write("silent.hltl", "forall A. G !out[A]");
    for (input, holds, names) in [
        (format!("{LINE} --formula unique.hltl --size 3"), true, ("t_t1[", "t[")),
        (format!("{LINE} --formula arrives.hltl --size 3"), false, ("t_t1[", "t[")),
        (format!("{HASTY} --formula arrives.hltl --size 3 --deadlock stutter"), true, ("t_t1[", "t[")),
        ("--protocol lock.protocol --property counted --size 2".into(), true, ("_a[", "[")),
        ("--protocol lock.protocol --property exclusive --size 2".into(), false, ("_a[", "[")),
        ("--model leak.smv --formula ticks.hltl".into(), true, ("[A]", "")),
        ("--model leak.smv --formula silent.hltl".into(), false, ("[A]", "")),
    ] {
        export(&sandbox, &format!("hoa {input}"));
        sandbox.write("formula.hoa", &sandbox.read("out/formula.hoa").replace(names.0, names.1));
        let included = sandbox.tool("autfilt", &["--included-in=formula.hoa", "--count", "out/system.hoa"]);
        assert_eq!(included.stdout, if holds { "1\n" } else { "0\n" }, "{input}: {included:?}");
    }
}

#[test]
fn an_external_solver_answers_the_synthesis_query() {
    let sandbox = sandbox();
    if has_tool("cadical") {
        for (states, code) in [(1, 20), (2, 10)] {
            export(&sandbox, &format!("dimacs --problem kept.txt --max-states {states}"));
            sandbox.tool("cadical", &["-q", "out/query.cnf"]).exits(code);
        }
    }
}

#[test]
fn what_a_format_cannot_hold_is_refused() {
    let sandbox = sandbox();
    for (arguments, cause) in [
        ("smv --problem kept.txt", "needs --size"),
        ("smv --problem game.txt --size 2", "game"),
        ("smv --protocol lock.protocol --size 2", "--property"),
        ("dimacs --problem kept.txt", "needs --max-states"),
        ("tla --model leak.smv --formula quiet.hltl", "parameterized"),
    ] {
        assert!(sandbox.run(&format!("export --to {arguments}")).exits(2).stderr.contains(cause), "{arguments}");
    }
}
