//! hyperreg reads back what it writes, and others can read it, whatever the names and the size.

use crate::fixtures::MUTEX;
use crate::support::{Sandbox, hyperreg};

#[test]
fn a_result_past_the_limit_on_inputs_is_read_back() {
    let sandbox = Sandbox::with(&[("bad.protocol", &MUTEX.replace(" & !lock", ""))]);
    sandbox.run("check --protocol bad.protocol --out out").exits(1);
    let blanks = " ".repeat(64 << 20);
    for name in ["out/result.json", "out/witness.itf.json", "bad.protocol"] {
        sandbox.write(name, &(sandbox.read(name) + &blanks));
    }
    assert_eq!(sandbox.run("explain out/result.json").exits(0).first_line(), "VIOLATED at size 2");
    sandbox.run("replay out/result.json --protocol out/protocol.protocol").exits(1);
    sandbox.run("certify out").exits(0);
    assert!(sandbox.run("check --protocol bad.protocol").exits(2).stderr.contains("64 MiB"));
}

#[test]
fn a_quotation_mark_in_a_proposition_is_certified() {
    let automaton = |edges: &str| format!("@NFA-explicit\n%Initial q\n%Final q\n{edges}");
    let sandbox = Sandbox::with(&[
        ("names", "\"q\\\"r\"\nok\n"),
        ("i", &automaton("q 01 q\nq 11 q\n")),
        ("s", &automaton("q 01#11 q\nq 11#01 q\n")),
        ("f", "forall a. G (forall i. ok_a[i])"),
    ]);
    sandbox.run("check --initial-config i --system-transducer s --symbol-mapping names --formula f --out out").exits(0);
    sandbox.run("certify out").exits(0);
}

#[test]
fn a_specification_may_have_the_name_of_a_file_of_the_result() {
    let model = "MODULE main VAR x : boolean;
        INVARSPEC NAME a := x INVARSPEC NAME result.json := x INVARSPEC NAME certificate.json := x";
    let sandbox = Sandbox::with(&[("m", model)]);
    sandbox.run("check --model m --out out").exits(1);
    assert_eq!(sandbox.run("certify out").exits(0).stdout.matches("CERTIFIED").count(), 3);
}

#[test]
fn a_manifest_ends_in_any_case_and_junit_has_only_characters_of_xml() {
    let manifest = r#"case = [{ name = "a \uFFFF \uFFFE b", protocol = "p", expect = "holds" }]"#;
    let sandbox = Sandbox::with(&[("p", MUTEX), ("cases.TOML", manifest)]);
    sandbox.run("suite cases.TOML --junit j.xml").exits(0);
    assert!(sandbox.read("j.xml").contains("a \u{fffd} \u{fffd} b"));
}

#[test]
fn a_suggested_command_runs_for_a_file_that_starts_with_a_dash() {
    let sandbox = Sandbox::with(&[("-x.protocol", MUTEX)]);
    let report = sandbox.run("check --protocol=-x.protocol --timeout 0.000000001 --json").exits(3).json();
    let words = report["properties"][0]["suggestions"][0]["command"].as_array().unwrap();
    let line = shlex::try_join(words[1..].iter().map(|word| word.as_str().unwrap())).unwrap();
    assert!(line.contains("--protocol ./-x.protocol"), "{line}");
    sandbox.run(&line).exits(0);
}

#[test]
fn no_model_value_of_tlc_looks_typed() {
    let files = hyperreg("export --to tla --protocol examples/cubicle/lock_server.cub").exits(0).stdout;
    let pairs = files.lines().filter_map(|line| line.split_once("CONSTANT ")?.1.split_once(" = "));
    let values: Vec<&str> = pairs.filter(|(name, value)| name == value).map(|pair| pair.0).collect();
    assert!(values.contains(&"mv_Server_2"), "{files}");
    assert!(values.iter().all(|value| value.get(1..2) != Some("_")), "{values:?}");
}
