//! NuSMV's constructs one by one, and the specifications of a file.

use super::{check, separates};
use crate::support::{Ran, Sandbox};

fn own(model: &str, flags: &str) -> Ran {
    Sandbox::with(&[("model", model)]).run(&format!("check --model model {flags}"))
}

/// The first `LTLSPEC` holds in the model and the second does not.
#[track_caller]
fn decides(main: &str, holds: &str, fails: &str, modules: &str) {
    let ran = own(&format!("MODULE main {main} LTLSPEC {holds} LTLSPEC {fails} {modules}"), "").exits(1);
    assert!(ran.stdout.starts_with("1: HOLDS\n2: VIOLATED\n"), "{ran:?}");
}

#[test]
fn an_index_or_a_range_may_use_what_is_declared_later() {
    let array = "VAR x : 0..1; a : array 0..2 of 0..2; ASSIGN a[0] := 0; a[1] := 1; a[2] := 2;";
    decides(&format!("DEFINE p := a[k + 1]; k := x; {array}"), "G p = x + 1", "G p = 1", "");
    decides(
        &format!("DEFINE p := a[h.k + 1]; {array} VAR h : m;"),
        "G p = 2",
        "F p = 1",
        "MODULE m DEFINE k := TRUE ? 1 : 0;",
    );
    decides("VAR t : m(big ? 3 : 1); DEFINE big := !FALSE;", "G t.x < 5", "G t.x < 4", "MODULE m(n) VAR x : 0..n + 1;");
    decides(
        "VAR c : array 0..s.k of m; s : m; DEFINE s.k := 1;",
        "c[1].x | !c[1].x",
        "c[0].x = c[1].x",
        "MODULE m VAR x : boolean;",
    );
    check("MODULE main VAR x : 0..n; DEFINE n := x;", "forall A. TRUE").exits(2).says("depends on itself");
}

#[test]
fn processes_interleave() {
    let toggle = "MODULE toggle(shared) VAR bit : boolean;
        ASSIGN init(bit) := FALSE; next(bit) := !bit; next(shared) := bit; FAIRNESS running";
    let main = "VAR noise : boolean; s : boolean; p : process toggle(s); q : process toggle(s);";
    decides(main, "X !(p.bit & q.bit) & G F p.bit", "X (p.bit | q.bit)", toggle);
    decides(main, "G (running -> (s <-> X s))", "G (running -> (noise <-> X noise))", toggle);
    decides(main, "G (q.running -> (q.bit <-> X s))", "G F running", toggle);
}

#[test]
fn arrays_are_values_of_definitions_and_parameters() {
    let main = "VAR i : 0..1; grid : array 0..1 of array 0..1 of boolean; r : both(grid[i]);
        DEFINE cost := [[4, 7], [9, i]]; lower := grid[1]; either := i = 0 ? grid[1] : grid[0];";
    let both = "MODULE both(row) DEFINE full := row[0] & row[1];";
    decides(main, "G cost[i][1] = (i = 0 ? 7 : 1)", "G cost[i][0] = 4", both);
    decides(main, "G (i = 1 -> (r.full <-> lower[0] & lower[1]))", "G (r.full -> lower[0])", both);
    decides(main, "G either[0] = grid[1 - i][0]", "G next(lower)[i] = next(lower[i])", both);
    separates(
        &format!("MODULE main {main} {both}"),
        "forall A. G (i[A] = 1 -> r.row[0][A] = lower[0][A])",
        "forall A. lower[0][A]",
    );
}

#[test]
fn an_index_may_be_declared_after_a_long_array() {
    let main = "VAR on : array 0..99 of boolean; at : 0..99; TRANS next(on)[at] = !on[at]";
    decides(main, "G (at = 7 & on[at] -> X !on[7])", "G (on[at] -> X !on[at])", "");
}

#[test]
fn words_wrap_round() {
    let main = "VAR u : unsigned word[3]; s : signed word[4]; big : word[64];
        ASSIGN init(u) := 0ub3_000; next(u) := u + 0ud3_3; init(s) := -0sd4_6; next(s) := s >> 1;
        init(big) := !0uh64_0; next(big) := big << 63;";
    decides(main, "X X X u = 0o_1", "G u[0:0] = 0b_0", "");
    decides(main, "F G (unsigned(s) :: 0ub1_1) = uwconst(31, 5)", "F s >= 0sd4_0", "");
    decides(main, "resize(s, 2) = 0sb2_10 & extend(s, 2) = -0sd6_6", "toint(s) = 10", "");
    decides(main, "X big = 0uh64_8000_0000_0000_0000", "big + 0ud64_1 != 0ud64_0", "");
    separates(&format!("MODULE main {main}"), "forall A. forall B. G (u[A] xor u[B]) = 0", "forall A. G u[A][2:1] < 3");
    for (term, cause) in [
        ("u + s = u", "differ in type"),
        ("u = s", "signed word[4]"),
        ("u[3:0] = u", "no bits"),
        ("u = 0ud3_8", "does not fit"),
    ] {
        own(&format!("MODULE main {main} LTLSPEC {term}"), "").exits(2).says(cause);
    }
}

#[test]
fn the_rest_of_the_language_is_read() {
    let counting = "MODULE counting VAR n : 0..3; ASSIGN init(n) := 0; next(n) := n < top ? n + 1 : 0;";
    decides("VAR c : alarm(+2);", "G F c.n = 2", "F c.n = 3", &format!("{counting} MODULE alarm(top) ISA counting"));
    decides("VAR a : boolean; b : boolean; COMPASSION (a, b)", "G F a -> G F b", "G F b", "");
    decides("VAR x : {true, false, unknown}; INVAR x != unknown", "G (x = true | x = false)", "x = true", "");
    decides("VAR x : {true, false}; DEFINE y := x | true;", "G y", "x", "");
    decides("VAR lo- : boolean; a--b : boolean; \"a b\" : boolean; INVAR lo- & a--b & \"a b\"", "lo- ", "!a--b", "");
    decides("VAR a : boolean; b : boolean; INVAR a->b--comment\n", "G (a->b)", "b", "");
    decides("VAR R : boolean; W : boolean; INVAR R", "G (W -> X R)", "G W", "");
    decides(
        "VAR n : 0..7; ASSIGN init(n) := 0; next(n) := (n + 1) mod 8;",
        "G [2, 3] O [1, 2] n = 1",
        "F [0, 2] n = 3",
        "",
    );
}

const SPECIFIED: &str = "MODULE main VAR n : 0..3; d : door;
ASSIGN init(n) := 0; TRANS next(n) = n + 1 | n = 0 & next(n) = 0
SPEC AG EF n = 0
LTLSPEC NAME rests := G n = 0
INVARSPEC n < 3
PSLSPEC always {n = 0; n = 1} |=> n = 2 @ 'x;
COMPUTE MIN [n = 0, n = 3]
LTLSPEC G F open IN d
INVARSPEC next(n) >= n
MODULE door VAR open : boolean; FAIRNESS open";

#[test]
fn a_file_is_checked_against_its_own_specifications() {
    let ran = own(SPECIFIED, "--deadlock drop").exits(1).says("skipped `COMPUTE MIN");
    let lines = "rests: HOLDS\n2: VIOLATED\n3: HOLDS\n4: HOLDS\n5: HOLDS";
    assert!(ran.stdout.starts_with(lines) && ran.stdout.contains("\n6: UNKNOWN: PSL"), "{ran:?}");
    assert_eq!(own(SPECIFIED, "--property rests --deadlock drop").exits(0).first_line(), "HOLDS");
    own(SPECIFIED, "--property 1 --deadlock drop").exits(0);
    own(SPECIFIED, "--property 7").exits(2).says("from 1 to 6");
    own("MODULE main COMPUTE MIN [TRUE, TRUE]", "").exits(2).says("needs --formula");
}

#[test]
fn a_skipped_specification_is_unknown() {
    let model = "MODULE main VAR x : boolean; INVAR x PSLSPEC NAME c := always !x LTLSPEC G x";
    assert!(own(model, "--quiet").exits(3).stdout.starts_with("1: HOLDS\nc: UNKNOWN"));
    for (flags, code) in [("--property 1", 0), ("--property 2", 3), ("--property c", 3)] {
        own(model, flags).exits(code);
    }
    own("MODULE main PSLSPEC TRUE", "").exits(3);
    own("MODULE main LTLSPEC TRUE COMPUTE MIN [TRUE, TRUE]", "").exits(0);
    check(model, "forall A. G x[A]").exits(0);
    Sandbox::with(&[("model", model)]).run("export --to hoa --model model").exits(0);
}

const GEARS: &str = "MODULE main VAR gear : 0..3; IVAR up : boolean;
ASSIGN init(gear) := 0; next(gear) := case gear = 3 : 3; up : gear + 1; TRUE : 0; esac;\n";

#[test]
fn a_violation_of_ctl_comes_with_a_lasso_or_a_path_that_is_certified() {
    for (formula, is_lasso, steps) in
        [("AG (gear = 1 -> AF gear = 2)", true, 2), ("AG EF gear = 0", false, 4), ("EX gear = 2", false, 1)]
    {
        let sandbox = Sandbox::with(&[("model", &format!("{GEARS}SPEC {formula}"))]);
        let ran = sandbox.run("check --model model --json --out out").exits(1);
        let witness = &ran.json()["properties"][0]["witness"];
        assert_eq!(!witness["loop_start"].is_null(), is_lasso, "{formula}");
        assert!(witness["traces"][0]["steps"].as_array().unwrap().len() >= steps, "{formula}");
        assert!(sandbox.run("certify out").stdout.contains("CERTIFIED"), "{formula}");
        sandbox.write("result.json", &ran.stdout);
        sandbox.run("replay result.json --model model").exits(1);
        sandbox.write("model", &format!("{GEARS}SPEC AG EF gear = 3"));
        sandbox.run("replay result.json --model model").exits(3);
    }
}

#[test]
fn the_paths_of_ctl_are_fair_and_infinite() {
    for (rest, code) in [
        ("SPEC AF gear = 1", 1),
        ("FAIRNESS up SPEC AF gear = 1", 0),
        ("FAIRNESS up SPEC AF gear = 3", 1),
        ("COMPASSION (gear = 0, gear = 3) SPEC AF gear = 3", 0),
        ("COMPASSION (gear = 0, gear = 3) SPEC EG gear < 3", 1),
        ("FAIRNESS gear = 0 SPEC EF gear = 3", 1),
        ("FAIRNESS FALSE SPEC gear = 1", 3),
        ("TRANS gear != 3 SPEC AG gear < 3", 3),
        ("SPEC AG up", 2),
        ("SPEC G gear < 3", 2),
    ] {
        own(&format!("{GEARS}{rest}"), "").exits(code);
    }
    for (reading, code) in [("drop", 0), ("stutter", 1)] {
        own(&format!("{GEARS}TRANS gear != 3 SPEC AG EF gear = 0"), &format!("--deadlock {reading}")).exits(code);
    }
}

#[test]
fn a_bound_is_no_nesting() {
    let model = "MODULE main VAR c : 0..600; ASSIGN init(c) := 0; next(c) := c < 600 ? c + 1 : c;";
    for (specification, code) in [
        ("LTLSPEC F [0, 600] c = 600", 0),
        ("LTLSPEC F [0, 599] c = 600", 1),
        ("LTLSPEC G [0, 599] c < 600", 0),
        ("LTLSPEC G [0, 600] c < 600", 1),
        ("SPEC ABF 0..600 c = 600", 0),
        ("SPEC EBF 0..599 c = 600", 1),
    ] {
        own(&format!("{model} {specification}"), "").exits(code);
    }
    own(&format!("{model} LTLSPEC F [0, 2001] c = 600"), "").exits(2).says("limit of 2000 steps");
}

#[test]
fn an_invariant_speaks_of_states_on_no_fair_or_infinite_run() {
    let sandbox = Sandbox::with(&[("model", SPECIFIED), ("mended", &SPECIFIED.replace("n < 3", "n < 4"))]);
    let ran = sandbox.run("check --model model --property 2 --json").exits(1);
    let witness = &ran.json()["properties"][0]["witness"];
    assert!(witness["loop_start"].is_null() && witness["traces"][0]["steps"].as_array().unwrap().len() == 4);
    sandbox.write("result.json", &ran.stdout);
    sandbox.run("replay result.json --model model --property 2").exits(1);
    sandbox.run("replay result.json --model mended --property 2").exits(3);
    own("MODULE main VAR x : boolean; FAIRNESS FALSE INVARSPEC x", "").exits(1);
    own("MODULE main IVAR go : boolean; TRANS go INVARSPEC go", "").exits(0);
}

#[test]
fn a_specification_that_is_not_asked_for_stops_nothing() {
    let model = "MODULE main VAR x : boolean; INVAR x LTLSPEC G y LTLSPEC G x LTLSPEC x + (\nINVARSPEC x = 7";
    own(model, "--property 2").exits(0);
    check(model, "forall A. G x[A]").exits(0);
    own(model, "--property 1").exits(2).says("unknown name `y`");
    own(model, "").exits(2);
}

#[test]
fn a_misspelt_section_is_not_skipped_with_the_specification_before_it() {
    for rest in ["\nFAIRNES x", "\nfairness x", "; INITIAL x", " ASIGN x := TRUE;"] {
        check(&format!("MODULE main VAR x : boolean; SPEC AG x{rest}"), "forall A. G F x[A]")
            .exits(2)
            .says("expected a section");
    }
}
