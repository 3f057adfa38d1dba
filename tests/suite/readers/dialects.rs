//! The formulas and models of AutoHyper, HyperQB and HyPro, past operators, and inputs for other tools.

use super::{ECHO, check, separates};
use crate::support::Sandbox;

const COUNTER: &str = "MODULE main VAR n : 0..3; ASSIGN init(n) := 0; next(n) := (n + 1) mod 4; DEFINE low := n < 2;";

#[test]
fn after_a_capital_quantifier_the_types_choose_the_reading() {
    check(COUNTER, "Forall A . Forall B . G (n[A] = n[B] -> low[A] = low[B])").exits(0).is_quiet();
    check(ECHO, "Forall A . Forall B . G ((inp[A] = inp[B]) -> (~out[A] = alarm[B]) | TRUE)").exits(0).is_quiet();
    let ran = check(ECHO, "Forall A. G (~alarm[A] | inp[A] = out[A])").exits(3);
    ran.says("read both as `((~alarm[A]) | inp[A]) = out[A]` and as `(~alarm[A]) | (inp[A] = out[A])`");
    check(ECHO, "forall A. G (~alarm[A] | inp[A] = out[A])").exits(0).is_quiet();
}

#[test]
fn autohypers_later_and_earlier_files_are_read() {
    let typed = r#"Variables: ("n" Int) ("hot" Bool) Init: 0 --BODY--
        State: 0 {("n" 1) ("hot" false)} 1 State: 1 {("hot" true) ("n" -2)} 0 --END--"#;
    separates(typed, r#"forall A. G {"hot"_A = ("n"_A + 2 = 0)}"#, r#"forall A. G {"n"_A > 0}"#);
    for (written, code) in [(r#"("hot" true)"#, 0), (r#""hot""#, 0), ("", 1)] {
        check(&typed.replace(r#"("hot" true)"#, written), "exists A. F hot[A]").exits(code);
    }
    check(&typed.replace("true", "1"), "forall A. TRUE").exits(2).says("`true` or `false`");
    let first = r#"aps "x" "y" init 0 --BODY-- State: 0 [f t] 1 State: 1 [t f] 0"#;
    separates(first, r#"forall A. G ("x"_A <-> X "y"_A)"#, r#"forall A. "x"_A"#);
    let casts = "MODULE main VAR b : boolean; DEFINE n := toInt(b); c := toBool(n + 1);";
    separates(casts, r#"forall A. G {"c"_A & "b"_A = ("n"_A = 1)}"#, r#"forall A. {"n"_A = 1}"#);
}

#[test]
fn a_bit_of_a_program_has_each_tools_name() {
    let program = "h : 2; o : 1; while (true) { h = *; o = h[1]; }";
    for atom in ["{\"$@#\"_A}", "{$ @ #}_A", "$_#[A]"] {
        let bit = |name: &str, number: &str| atom.replace('$', name).replace('#', number);
        let leaks = |number| format!("forall A. (G !{}) -> (G !{})", bit("h", number), bit("o", "0"));
        separates(program, &leaks("1"), &leaks("0"));
    }
}

#[test]
fn the_first_hyperqbs_operators_are_read() {
    let model = "MODULE main VAR n : 0..3; DEFINE half := n / 2; top := n = 3;";
    let holds = r"forall A. forall B. G(*n[A] = n[B]* -> (*half[A]=half[B]*/\(top[A] \/ ~top[B])))";
    separates(model, holds, r"forall A. forall B. G *half[A] = half[B]* \/ *n[A] != n[A]*");
}

#[test]
fn past_operators_look_back_along_the_loop() {
    for (holds, fails) in [
        ("G (n[A] = 1 -> Y n[A] = 0)", "G (n[A] = 0 -> Y n[A] = 3)"),
        ("G (n[A] = 0 -> Z n[A] = 3)", "G (n[A] = 0 -> H n[A] = 0)"),
        ("F G once(n[A] = 3 & once(n[A] = 0 & once(n[A] = 3)))", "G !O (n[A] = 1 & O (n[A] = 2 & O n[A] = 3))"),
        ("G (n[A] = 3 -> !low[A] S n[A] = 1)", "G (n[A] = 3 -> since(!low[A], n[A] = 0))"),
        ("G (n[A] = 1 -> n[A] = 0 T low[A])", "G triggered(n[A] = 0, low[A])"),
        ("G (n[A] = 2 -> previously(X X n[A] = 3))", "G historically(F G low[A])"),
    ] {
        separates(COUNTER, &format!("forall A. {holds}"), &format!("forall A. {fails}"));
    }
    separates(ECHO, "forall A. exists B. G (out[B] <-> O inp[A])", "exists B. forall A. F (out[B] & H inp[A])");
    let letters = "MODULE main VAR S : {H, T}; Y : boolean; ASSIGN S := Y ? H : T;";
    separates(letters, "forall A. G (S[A] = H <-> Y[A]) & (G T = S[A] -> !Y[A])", "forall A. G Y[A]");
}

#[test]
fn a_formula_about_processes_may_look_back_at_one_size() {
    let protocol = "line\nvar t: bool = first(i)\nrule wait { }\n\
        rule pass(i) when t[i] & !last(i) { t[i] := false; t[right(i)] := true }\n\
        property came: forall a. G (forall i, j. i < j & t_a[j] -> once(t_a[i]))\n\
        property stays: forall a. G (forall i. t_a[i] -> weakly_previously(t_a[i]))";
    let sandbox = Sandbox::with(&[("p", protocol)]);
    sandbox.run("check --protocol p --property came --size 4").exits(0);
    assert_eq!(sandbox.run("check --protocol p --property stays").first_line(), "VIOLATED at size 2");
    assert!(sandbox.run("check --protocol p --property came --max-size 3").exits(3).stdout.contains("past operator"));
}

#[test]
fn other_logics_and_languages_are_refused_by_name() {
    check(ECHO, "Forall A . Forall B . E t . G (out[A][t] = out[B][t])").exits(2).says("A-HLTL");
    check(ECHO, "forall A. A q. G (q <-> \"alarm\"_A)").exits(2).says("HyperQPTL");
    for (model, name) in [
        ("aag 1 1 0 1 0\n2\n2\n", "AIGER"),
        ("`timescale 1ns/1ps\nmodule wire(input a, output b); assign b = a; endmodule", "Verilog"),
        ("#define N 3\nMODULE main VAR x : 0..N;", "`cpp -P model > expanded.smv`"),
        ("MODULE main VAR x : boolean; SPEC AG x\n#include \"more.smv\"\n", "`cpp -P model"),
        ("define(`N', 3)\nMODULE main VAR x : 0..N;", "`m4 model > expanded.smv`"),
    ] {
        check(model, "forall A. TRUE").exits(2).says(name);
    }
}

#[test]
fn a_hint_is_close_or_absent() {
    let model = "MODULE main VAR row : array 0..1 of boolean; counter : cell; MODULE cell VAR full : boolean;";
    check(model, "forall A. row[A][0]").exits(2).says("write `row[0][A]`");
    check(model, "forall A. counter[A].full").exits(2).says("write `counter.full[A]`");
    check(model, "forall A. row[2][A]").exits(2).says("from 0 to 1");
    check(model, "forall A. conter.full[A]").exits(2).says("did you mean `counter.full`?");
    assert!(!check(model, "forall A. empty[A]").exits(2).stderr.contains("did you mean"));
}
