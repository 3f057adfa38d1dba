//! What code does, above all where Rumur cannot judge it.

use hyperreg_testkit::explore;

use super::{declared, model, outcome};

const DECLARATIONS: &str = "type Node: scalarset(2); Extra: enum { Home, Nowhere }; Any: union { Node, Extra };
    Small: 0..3; Pair: record a, b: Small end; \
    var x, y: Small; f: boolean; p, q: Node; w: Any; e: Extra; r, s: Pair; done: boolean; \
    row: array [1..3] of Small; seen: array [Any] of boolean;";

/// The cause of the error, if a rule with these statements has one. It starts from `x = 1`, with `p` a node.
#[track_caller]
fn error_of(routines: &str, statements: &str) -> Option<String> {
    let start = "ruleset i: Node do startstate x := 1; p := i; done := false end end";
    let text = format!("{DECLARATIONS} {routines} {start}; rule \"r\" !done ==> done := true; {statements} end");
    outcome(&text).err().map(|name| name.strip_prefix("rule \"r\", line 2: ").unwrap().to_owned())
}

#[test]
fn an_undefined_value_may_be_copied_and_passed_and_a_node_compared() {
    let routines = "procedure set(v: Small; n: Any); begin x := v; w := n end;";
    for statements in [
        "x := y; assert isundefined(x)",
        "r.a := 2; s := r; assert s.a = 2 & isundefined(s.b)",
        "set(y, q); assert isundefined(x) & isundefined(w)",
        "w := p; set(undefined, UNDEFINED); assert isundefined(x) & isundefined(w)",
        "x := undefined; assert isundefined(x)",
        "assert p != q & w != Home & w = q & !ismember(w, Node)",
        "switch w case Home: error \"no\" else x := 2 end; assert x = 2",
        "put y; put \"text\"",
        "assert x = 1 | y = 1; assert x = 2 -> y = 1; assert (x = 1 ? 1 : y) = 1",
    ] {
        assert_eq!(error_of(routines, statements), None, "{statements}");
    }
}

#[test]
fn each_run_time_error_is_named() {
    let routines = "function half(v: Small): Small; begin if v % 2 = 0 then return v / 2 end end;";
    for (statements, cause) in [
        ("x := y + 0", "`y` is undefined"),
        ("if f then x := 0 end", "`f` is undefined"),
        ("assert e = Home", "`e` is undefined"),
        ("seen[q] := true", "`q` is undefined"),
        ("switch e case Home: x := 0 end", "`e` is undefined"),
        ("x := x + 3", "the value `x + 3` is out of range"),
        ("x := x - 2", "the value `x - 2` is out of range"),
        ("w := Home; q := w", "the value `w` is out of range"),
        ("x := half(x + 3)", "the value `x + 3` is out of range"),
        ("row[x - 1] := 0", "the index `x - 1` is out of range"),
        ("x := 3 % (x - 1)", "`3 % (x - 1)` divides by zero"),
        ("assert (x + 1) * 9223372036854775807 > 0", "`(x + 1) * 9223372036854775807` overflows 64 bits"),
        ("x := half(x)", "the function `half` returns no value"),
        ("while x != 0 do x := 4 - x end", "the `while` loop does not end"),
        ("assert x = 0 \"zero\"", "the assertion \"zero\" fails"),
        ("if x = 1 then error \"one\" end", "error \"one\""),
    ] {
        assert_eq!(error_of(routines, statements).as_deref(), Some(cause), "{statements}");
    }
}

#[test]
fn unions_hold_their_members() {
    for statements in [
        "w := p; assert ismember(w, Node) & !ismember(w, Extra); q := w; assert q = p",
        "w := Nowhere; e := w; assert e = Nowhere & w != p",
        "clear seen; for n: Node do seen[n] := true end; assert seen[p] & !seen[Home]",
        "x := 0; for n: Any do if n != p then x := x + 1 end end; assert x = 3",
        "for n: Any do w := n end; assert w = Nowhere",
        "for n: Node do seen[n] := n = p end; assert exists n: Any do seen[n] end",
    ] {
        assert_eq!(error_of("", statements), None, "{statements}");
    }
    let undefined_first = "seen[Nowhere] := true; assert exists n: Any do seen[n] end";
    assert_eq!(error_of("", undefined_first).as_deref(), Some("`seen[n]` is undefined"));
}

#[test]
fn a_variable_of_the_parameters_type_is_passed_by_reference() {
    let routines = "procedure look(v: Small); begin x := 2; y := v end;";
    assert_eq!(error_of(routines, "look(x); assert y = 2"), None);
    assert_eq!(error_of(routines, "look(x + 0); assert y = 1"), None);
}

#[test]
fn a_while_may_follow_pointers() {
    let text = "type Node: scalarset(3); var next: array [Node] of Node; head: Node; length: 0..3;
        startstate length := 0 end;
        ruleset n: Node do rule var at: Node; begin
            at := head;
            while !isundefined(at) do if at = n then return end; at := next[at] end;
            next[n] := head; head := n; length := length + 1
        end end";
    assert_eq!(outcome(text), Ok(1 + 3 + 6 + 6));
}

#[test]
fn a_quantifier_stops_before_a_later_error() {
    let start = "type Node: scalarset(2); var f: boolean; a: array [0..2] of boolean; startstate a[1] := true; a[0] := false end;";
    assert_eq!(outcome(&format!("{start} invariant exists k: 0..2 do a[k] end")), Ok(1));
    assert!(outcome(&format!("{start} invariant exists k := 2 to 0 by -1 do a[k] end")).is_err());
    // The first pair that is tried decides it, whichever node is the first.
    assert_eq!(outcome(&format!("{start} invariant exists i: Node do exists j: Node do i = j | f end end")), Ok(1));
}

#[test]
fn an_error_in_a_start_state_is_a_violation() {
    let text = "var x: 0..1; ruleset k: 0..2 do startstate \"s\" x := k end end";
    assert_eq!(outcome(text).unwrap_err(), "start state \"s\", line 1: the value `k` is out of range");
    assert_eq!(outcome("var x: 0..1; ruleset k: 0..2 do startstate x := k < 2 ? k : 0 end end"), Ok(2));
}

#[test]
fn one_invariant_is_checked_on_the_runs_without_errors() {
    let text = "var x: 0..2; startstate x := 0 end; rule x := x + 1 end;
        invariant \"small\" x < 3; ruleset k: 1..2 do invariant \"other\" x != k end";
    let model = model(text, &declared());
    let results = model.properties.iter().map(|it| (&*it.name, explore(&model.system, Some(it), None).into_result()));
    let fails = || Err("invariant \"other\"".to_owned());
    assert_eq!(results.collect::<Vec<_>>(), [("safety", fails()), ("small", Ok(3)), ("other", fails())]);
}

#[test]
fn undefined_is_a_value_only_of_the_variables_that_can_have_it() {
    let text = "var a, b, c, d: 0..1; startstate a := 0; b := 0; c := 0; d := 0 end;
        rule c := b end; rule b := a end; rule undefine a end; rule d := 1 - d end";
    let model = model(text, &declared());
    let extras: Vec<usize> = model.system.terms.variables.iter().map(|it| it.domain.symbols.len()).collect();
    assert_eq!(extras, [1, 1, 1, 0]);
}

#[test]
fn spellings_do_not_matter() {
    let plain = "const N: 10;\nvar x: 0..N; -- count\nstartstate x := 0 end;\n\
        rule \"up\" x != N & !(x >= N) | false ==> x := x + 1 end;\ninvariant \"i\" x = 1 -> forall k: 0..1 do k <= x end";
    for text in [
        plain.to_owned(),
        format!("\u{feff}{}\r\n\r\n", plain.replace('\n', "\r\n").replace(' ', "\t")),
        plain.replace("const", "CONST").replace("end;", "End;;").replace("false", "FALSE").replace("10", "0xA"),
        plain.replace("x := 0 end", "begin x := 0; endstartstate").replace(" do ", " /* all */ : "),
        plain.replace('&', "&&").replace('|', "||").replace("x = 1", "x == 1").replace("invariant", "assert"),
        plain
            .replace(":=", "≔")
            .replace("!=", "≠")
            .replace("==>", "⇒")
            .replace("forall", "∀")
            .replace("\"up\"", "“up”"),
    ] {
        assert_eq!(outcome(&text), Ok(11), "{text}");
    }
}
