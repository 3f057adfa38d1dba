//! Files of mypyvy and Ivy through the command line.

use crate::support::{Ran, Sandbox, has_tool, hyperreg};

const ELECTION: &str = include_str!("../../examples/mypyvy/election.pyv");
const TOKEN: &str = include_str!("../../examples/ivy/token.ivy");

#[track_caller]
fn assert_says(text: &str, parts: &[&str]) {
    parts.iter().for_each(|part| assert!(text.contains(part), "no `{part}` in\n{text}"));
}

fn ask(file: &str, formula: &str, flags: &str) -> Ran {
    Sandbox::with(&[("f.pyv", file), ("f.hltl", formula)]).run(&format!("check f.pyv --formula f.hltl {flags}"))
}

#[test]
fn each_trap_has_the_verdict_of_its_own_tool() {
    let proved = ["arrow_is_right_associative", "free_variable_scope", "new_reaches_arguments", "unexported_action"];
    let entries = |folder| std::fs::read_dir(format!("{}/tests/inputs/{folder}", env!("CARGO_MANIFEST_DIR"))).unwrap();
    let traps = Vec::from_iter(["mypyvy", "ivy"].into_iter().flat_map(entries).map(|entry| entry.unwrap().path()));
    assert_eq!(traps.len(), 17);
    for path in traps {
        let (verdict, seconds) = match path.file_stem().unwrap().to_str().unwrap() {
            name if proved.contains(&name) => ("HOLDS for every size", 60),
            "only_infinite_models" => ("UNKNOWN", 1),
            "needs_five" => ("VIOLATED at size 5", 60),
            _ => ("VIOLATED at size", 60),
        };
        let name = path.file_name().unwrap().to_str().unwrap();
        let sandbox = Sandbox::with(&[(name, &std::fs::read_to_string(&path).unwrap())]);
        let ran = sandbox.run(&format!("check {name} --timeout {seconds}"));
        assert!(ran.first_line().starts_with(verdict), "{name}: {ran:?}");
    }
}

#[test]
fn lemmas_can_be_pasted_into_the_file_and_certificates_hold() {
    for (name, text) in [("f.pyv", ELECTION), ("f.ivy", TOKEN)] {
        let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
        let sandbox = Sandbox::with(&[(name, &windows)]);
        let ran = sandbox.run(&format!("check {name} --out proof")).exits(0);
        assert_eq!(ran.stderr.contains("theorems and traces were not checked"), name == "f.pyv");
        assert_eq!(sandbox.run("certify proof").exits(0).first_line(), "CERTIFIED: HOLDS for every size");
        if has_tool("z3") {
            sandbox.write("proof.smt2", &sandbox.run("certify proof --emit smt2").exits(0).stdout);
            let answers = sandbox.tool("z3", &["proof.smt2"]).stdout;
            assert!(answers.contains("unsat") && answers.lines().all(|line| line != "sat"), "{answers}");
        }
        let lemmas = Vec::from_iter(ran.stdout.lines().filter(|line| line.starts_with("  invariant [lemma")));
        assert!(!lemmas.is_empty(), "{}", ran.stdout);
        sandbox.write(name, &format!("{text}\n{}", lemmas.join("\n")));
        sandbox.run(&format!("check {name}")).exits(0);
        sandbox.run(&format!("check {name} --property lemma1")).exits(0);
    }
}

#[test]
fn a_witness_has_the_names_of_the_file_and_can_be_replayed() {
    for (name, sound, line, parts) in [
        ("f.pyv", ELECTION, "& !has_voted(n)", ["VIOLATED at size 2 (quorum = ", "`one_leader`", "win(p"]),
        ("f.ivy", TOKEN, "holds(n) := false;", ["VIOLATED at size 2", "`mutex`", "pass(p"]),
    ] {
        let sandbox = Sandbox::with(&[(name, &sound.replace(line, ""))]);
        let run = |line: &str| sandbox.run(&format!("{line} {name}"));
        sandbox.write("result.json", &run("check --json").exits(1).stdout);
        assert_says(&run("replay result.json").exits(1).stdout, &parts);
        assert_says(&run("simulate --steps 3").exits(0).stdout, &["Path", "p2"]);
        for format in ["tla", "c", "smv --size 2"] {
            run(&format!("export --out {} --to {format}", &format[..1])).exits(0);
        }
        assert_says(&run("export --to mata --out m").exits(2).stderr, &["`node` may be infinite"]);
        sandbox.write(name, sound);
        run("replay result.json").exits(3);
    }
}

#[test]
fn a_failing_assertion_names_its_line() {
    let sandbox = Sandbox::with(&[("f.ivy", &TOKEN.replace("if some n:node. net.pending(n)", "local n:node"))]);
    assert_says(&sandbox.run("check f.ivy").exits(1).stdout, &["an assertion fails", "line 11", "`receive`"]);
}

#[test]
fn constants_are_chosen_before_all_traces() {
    let file = "sort node immutable relation c mutable relation b init b <-> c transition t() modifies b b' <-> b";
    for (formula, verdict) in [
        ("forall x. forall y. G (b_x <-> b_y)", "HOLDS for every size"),
        ("forall x. exists y. b_x != b_y", "VIOLATED at size 1"),
        ("exists x. b_x", "VIOLATED at size 1"),
    ] {
        assert_eq!(ask(file, formula, "").first_line(), verdict, "{formula}");
    }
    ask(file, "exists x. G (b_x <-> c_x)", "--size 2").exits(0);
    ask(&file.replace("immutable", "mutable"), "forall x. exists y. b_x != b_y", "--size 2").exits(0);
}

#[test]
fn what_holds_only_in_finite_sorts_is_not_proved() {
    let marking = "sort node mutable relation p(node) init !p(N)
        transition mark(n: node) modifies p !p(n) & (new(p(N)) <-> p(N) | N = n)";
    for formula in ["forall a. F (forall i. p_a[i])", "forall a. (forall i. F G p_a[i]) -> F G (forall i. p_a[i])"] {
        ask(marking, formula, "--size 3").exits(0);
        ask(marking, formula, "--timeout 2").exits(3);
    }
    assert_says(&ask(marking, "forall a. G count(i. p_a[i]) >= 0", "").exits(2).stderr, &["may be infinite"]);
    // In a finite sort, an injective function reaches every element.
    let onto = "sort node immutable function f(node): node axiom f(X) = f(Y) -> X = Y safety exists X. f(X) = Y";
    Sandbox::with(&[("f.pyv", onto)]).run("check f.pyv --timeout 2").exits(3);
}

#[test]
fn a_deadlock_is_no_error_unless_it_is_asked_for() {
    let file = "mutable relation b init !b transition t() modifies b !b & b' safety b | !b";
    assert_eq!(Sandbox::with(&[("f.pyv", file)]).run("check f.pyv").exits(0).stderr, "");
    ask(file, "deadlock_freedom()", "").exits(1);
}

#[test]
fn a_formula_is_refused_where_it_is_not_known_when_a_rule_can_fire() {
    let file = "sort node mutable relation p(node) init !p(N)
        transition t() modifies p p'(N) & p'(M) -> N = M  safety p(N) & p(M) -> N = M";
    Sandbox::with(&[("f.pyv", file)]).run("check f.pyv").exits(0);
    assert_says(&ask(file, "forall a. F exists i. p_a[i]", "").exits(2).stderr, &["when `t` can fire"]);
}

#[test]
fn a_system_without_a_flag_is_known_by_its_ending() {
    let sandbox = Sandbox::with(&[("m.smv", "MODULE main VAR b: boolean; LTLSPEC G (b | !b)"), ("m.txt", "")]);
    sandbox.run("check m.smv").exits(0);
    assert_says(&sandbox.run("check m.txt").exits(2).stderr, &["ending", "--problem"]);
    hyperreg("check examples/cubicle/lock_server.cub").exits(0);
    assert_says(&hyperreg("conform examples/ivy/token.ivy --protocol f.ivy -- true").exits(2).stderr, &["--protocol"]);
}

#[test]
fn a_label_stands_for_every_claim_that_has_it() {
    let instances = "#lang ivy1.7
        module cell(v) = {
            individual x : bool
            after init { x := false }
            action go = { x := v }
            invariant [off] ~x
        }
        individual no : bool
        individual yes : bool
        axiom ~no & yes
        instance a : cell(no)
        instance b : cell(yes)
        export a.go
        export b.go";
    let twice = "sort node
        mutable relation off
        mutable relation b
        init !off & !b
        transition t() modifies b new(b)
        safety [off] !off
        invariant [off] !b";
    for (name, text) in [("f.ivy", instances), ("f.pyv", twice)] {
        Sandbox::with(&[(name, text)]).run(&format!("check {name} --property off")).exits(1);
    }
}
