use hyperreg_model::rules::{Bound, Term};
use hyperreg_model::source::Source;
use hyperreg_testkit::{assert_closed, explore, on_a_full_stack, seeds, with_words_changed};

use super::{Model, read};

const DECLARATIONS: &str = "type state = | A | B | C\narray S[proc] : state\n";

/// The number of states at the size, or the name of the `unsafe` that is reached.
#[track_caller]
fn outcome(text: &str, size: usize) -> Result<u64, String> {
    let Model { system, properties, .. } = read(&Source::new("c", text)).unwrap();
    explore(&system, properties.first(), Some(size)).into_result()
}

/// The same with one process, and with numbers up to this distance from 0.
#[track_caller]
fn outcome_up_to(text: &str, greatest: i64) -> Result<u64, String> {
    let Model { system, properties, .. } = read(&Source::new("c", text)).unwrap();
    explore(&system.twin(Bound { greatest, has_margin: false }), properties.first(), Some(1)).into_result()
}

/// The same at the sizes 1 to 3, for a file whose processes all start in `A`.
#[track_caller]
fn outcomes(rest: &str) -> [Option<u64>; 3] {
    [1, 2, 3].map(|size| outcome(&format!("{DECLARATIONS} init (z) {{ S[z] = A }} {rest}"), size).ok())
}

#[track_caller]
fn refusal(text: &str) -> String {
    read(&Source::new("c", text)).unwrap_err().to_string()
}

#[test]
fn parameters_are_distinct_but_for_those_of_init() {
    assert_eq!(outcomes("transition t (i j) requires { S[j] = A } { S[i] := B }"), [Some(1), Some(3), Some(7)]);
    let one_moves = "transition t (i) requires { forall j. S[j] = A } { S[i] := B }";
    assert_eq!(outcomes(&format!("unsafe (x y) {{ S[x] = B && S[y] = B }} {one_moves}")), [Some(2), Some(3), Some(4)]);
    assert_eq!(outcome("array M[proc, proc] : bool init (x y) { M[x, y] = False }", 2), Ok(1));
}

#[test]
fn forall_other_is_exact_and_reaches_to_the_right() {
    let guard = |text: &str| outcomes(&format!("transition t (i) requires {{ {text} }} {{ S[i] := B }}"));
    assert_eq!(guard("forall_other j. S[j] = A"), [Some(2), Some(3), Some(4)]);
    assert_eq!(guard("forall_other j. S[j] = A && false"), [Some(2), Some(1), Some(1)]);
    assert_eq!(guard("forall_other j. (j < i => S[j] = B)"), [Some(2), Some(3), Some(4)]);
    assert_eq!(guard("exists_other j. S[j] = A"), [Some(1), Some(3), Some(7)]);
    assert_eq!(guard("exists x <> y. S[x] = A && S[y] = A"), [Some(1), Some(3), Some(7)]);
    assert_eq!(guard("if S[i] = A then not i >= i else true || S[i] = C"), [Some(1); 3]);
    assert_eq!(guard("S[i] = B <=> false"), [Some(2), Some(4), Some(8)]);
}

#[test]
fn assignments_are_simultaneous_and_the_first_case_counts() {
    let rotate = "transition t () { S[j] := case | S[j] = A : B | S[j] <> C : C | _ : A }";
    assert_eq!(outcomes(rotate), [Some(3); 3]);
    let swap = "var X : bool var Y : bool init { X = True && Y = False } unsafe { X = Y }
        transition t () { let old = X in X := Y; Y := case | old = X : old | _ : Y; }";
    assert_eq!(outcome(swap, 1), Ok(2));
    let matrix = "array M[proc, proc] : bool init (x y) { M[x, y] = False } unsafe (x) { M[x, x] = True }
        transition t (i) { M[x, y] := case | x = i && y <> i : True | _ : M[x, y] }";
    assert_eq!(outcome(matrix, 3), Ok(8));
}

#[test]
fn choices_constants_and_open_types_take_every_value() {
    let text = "type data const First : proc var Turn : proc var D : data var E : data
        init { Turn = First && D = E } transition t () { Turn := .; D := ? }";
    assert_eq!(outcome(text, 3), Ok(3 * 3 * 2 * 2));
}

#[test]
fn a_pointer_that_init_keeps_from_every_process_is_outside_them() {
    let text = "var Home : proc var Owner : proc init (p) { Home <> p && Owner = Home }
        unsafe (p) { Home = p } transition take (i) requires { Owner = Home } { Owner := i }";
    assert_eq!([1, 2].map(|size| outcome(text, size)), [Ok(2), Ok(3)]);
    let two = "var X : proc var Y : proc init { forall p. (X <> p && p <> Y) } unsafe { X <> Y }";
    assert_eq!(outcome(two, 1), Err("unsafe 1 (line 1)".to_owned()));
    // `Turn` is one of the two processes in two starts each, and outside them in four.
    let either = "var Turn : proc array W[proc] : bool init (p) { Turn <> p || W[p] = True }";
    assert_eq!(outcome(either, 2), Ok(8));
    assert_eq!(outcome(&either.replace("Turn <> p", "Turn = p"), 2), Ok(4));
    assert!(refusal(&format!("{text} unsafe (p) {{ Owner < p }}")).contains("this may be `Home`, which is no process"));
    let array = "array P[proc] : proc init (p q) { P[p] <> q } unsafe (p q) { P[p] <> P[q] }";
    assert_eq!(outcome(array, 2), Err("unsafe 1 (line 1)".to_owned()));
}

#[test]
fn an_invariant_is_a_suggestion_and_no_assumption() {
    let text = format!(
        "{DECLARATIONS}init (z) {{ S[z] = A }} invariant (z) {{ S[z] = B }} unsafe (z) {{ S[z] = C }}
        unsafe (z) {{ S[z] = B }} transition t (i) {{ S[i] := B }}"
    );
    let system = read(&Source::new("c", &text)).unwrap().system;
    assert_eq!(system.invariants.iter().map(|it| it.is_claimed).collect::<Vec<_>>(), [false]);
    assert_eq!(outcome(&text, 1), Err("unsafe 2 (line 4)".to_owned()));
}

#[test]
fn predicates_and_numbered_processes_are_read() {
    let predicates = "predicate is (x, s) { S[x] = s } predicate alone (s) { forall_other j. is(j, s) }";
    let text = format!("{predicates} transition t (i) requires {{ alone(A) }} {{ S[i] := B }}");
    assert_eq!(outcomes(&text), [Some(2), Some(3), Some(4)]);
    let fixed = format!("number_procs 2 {DECLARATIONS} init () {{ S[#1] = A }} transition t () {{ S[#1] := S[#2] }}");
    assert_eq!(outcome(&fixed, 5), Ok(5));
}

#[test]
fn integers_are_signed_and_their_arithmetic_is_exact() {
    let falls = "var N : int init { N = 1 } transition t () requires { N >= -1 } { N := N - 1 }";
    assert_eq!(outcome_up_to(falls, 5), Ok(4));
    assert!(outcome_up_to(&format!("{falls} unsafe {{ N < 0 }}"), 5).is_err());
    let steps = "const K : int array T[proc] : int init (z) { T[z] = -2 * K && 0 < K && K <= 2 }
        transition t (i) requires { T[i] < 0 } { T[i] := T[i] + K * 2 - K }";
    assert_eq!(outcome_up_to(steps, 5), Ok(6));
    let huge = read(&Source::new("c", "var N : int init { N = 9223372036854775807 + 1 }")).unwrap().system;
    assert_ne!(huge.initial, Term::FALSE);
}

#[test]
fn reals_are_dense_and_keep_their_ratios() {
    let between = "var X : real init { 0.0 < X && X < 1. } unsafe { true }";
    assert!(outcome_up_to(between, 2).is_err());
    assert_eq!(outcome_up_to(&between.replace("real", "int").replace(".0", "").replace('.', ""), 2), Ok(0));
    let thirds = "var X : real init { X = 0.0 } unsafe { X = 0.750 }
        transition t () requires { X < 1.5 } { X := X + 0.5 }";
    assert_eq!(outcome_up_to(thirds, 6), Ok(4 + 2 + 2 + 1 + 1 + 1));
    assert!(outcome_up_to(&thirds.replace("0.750", "1.0"), 6).is_err());

    let model = read(&Source::new("c", thirds)).unwrap();
    assert!(model.warnings[0].ends_with("`unit` stands for 0.25"), "{:?}", model.warnings);
    assert!(model.bar_to_formulas.unwrap().to_string().starts_with("c:1:9: a file with `real`"));
    let unscaled = read(&Source::new("c", "var X : real init { X = 0.0 }")).unwrap();
    assert!(unscaled.warnings.is_empty() && unscaled.bar_to_formulas.is_some());
}

#[test]
fn layout_does_not_matter() {
    let plain = "var X : bool\ninit { X = False }\ntransition t () { X := True }";
    let commented = plain.replace('\n', "(* é (* nested *) *)");
    for text in [format!("\u{feff}{}\r\n", plain.replace('\n', "\r\n\r\n")), plain.replace(' ', "\t"), commented] {
        assert_eq!(outcome(&text, 1), Ok(2));
    }
}

#[test]
fn what_is_not_understood_is_refused_at_its_place() {
    for (text, expected) in [
        ("type int", "6: the type `int` is declared twice"),
        ("unsafe (z) { S[z] = 1 }", "21: expected a value of type `state`, found one of type `int`"),
        ("unsafe (z) { S[z] + 1 = A }", "14: the values of `state` have no arithmetic"),
        ("unsafe (z) { -z = z }", "15: the values of `proc` have no arithmetic"),
        ("var N : int unsafe { N + 1.0 = N }", "26: expected a value of type `int`, found one of type `real`"),
        ("var N : int unsafe { N * N = N }", "26: expected an integer literal as a factor, found `N`"),
        ("var R : real unsafe { 0.5 * R = R }", "23: expected an integer literal as a factor, found `0.5`"),
        ("unsafe { 9223372036854775808 = 0 }", "10: this number is too large"),
        ("unsafe { 1000000000000.0 = 0.0000001 }", "10: with as many decimals as the file needs"),
        ("var X : stat", "9: unknown type `stat`; did you mean `state`?"),
        ("var A : bool", "5: `A` is declared twice"),
        ("unsafe (z) { S[z] = True }", "21: expected a value of type `state`, found one of type `bool`"),
        ("unsafe (z) { S[z] < A }", "19: the values of `state` have no order"),
        ("unsafe (z) { S[z, z] = A }", "14: `S` takes one index"),
        ("unsafe (z z) { true }", "11: `z` is declared twice"),
        ("unsafe { S[#1] = A }", "12: `#1` is not among"),
        ("init (z) { forall_other j. S[j] = A }", "12: `forall_other` has no meaning in `init`"),
        ("init { true } init { true }", "15: a file has only one `init`"),
        ("predicate p () { p() } unsafe { p() }", "18: no predicate `p` is declared before"),
        ("transition t (i j) { S[i] := A; S[j] := B }", "33: this transition assigns `S` twice"),
        ("transition t () { S[j] := A }", "21: `j` is no parameter"),
        ("transition t (i) { S[j] := case }", "33: expected `|`"),
        ("const K : bool transition t () { K := True }", "34: `K` is a constant"),
        ("(* (* *)", "1: this comment is never closed"),
        ("var É", "5: unexpected character `É`"),
        ("var X : bool", "13: the file has no `init`"),
    ] {
        let found = refusal(&format!("{DECLARATIONS}{text}"));
        assert!(found.starts_with(&format!("c:3:{expected}")), "{text}: {found}");
    }
}

#[test]
fn nesting_is_read_up_to_the_limit_and_refused_past_it() {
    on_a_full_stack(|| {
        for (opening, closing) in [("(", ")"), ("not ", ""), ("true => ", ""), ("forall x. ", "")] {
            let text = |depth| format!("init {{ {} true {} }}", opening.repeat(depth), closing.repeat(depth));
            assert_eq!(outcome(&text(990), 1), Ok(1));
            assert!(refusal(&text(100_000)).contains("past the limit of 1000 levels"));
        }
        let doubling: String = (1..60).map(|at| format!("predicate p{at} () {{ p{0}() && p{0}() }}", at - 1)).collect();
        assert_eq!(outcome(&format!("predicate p0 () {{ true }} {doubling} init {{ p59() }}"), 1), Ok(1));
    });
}

#[test]
fn a_damaged_file_is_refused_or_gives_a_closed_system() {
    for seed in seeds(3000) {
        let text = with_words_changed(include_str!("../../../../tests/inputs/cubicle/all.cub"), seed);
        if let Ok(Model { system, properties, .. }) = read(&Source::new("c", &text)) {
            assert_closed(&system, &properties, &text);
        }
    }
}
