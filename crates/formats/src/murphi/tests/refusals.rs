//! Bad, unsupported and excessive input.

use hyperreg_model::source::Source;
use hyperreg_testkit::{assert_closed, on_a_full_stack, seeds, with_words_changed};

use super::{Settings, outcome, read};

#[track_caller]
fn refusal(text: &str) -> String {
    read(&Source::new("m", text), &Settings::default()).err().unwrap_or_else(|| panic!("read: {text:.200}")).to_string()
}

#[test]
fn what_is_not_understood_is_refused_at_its_place() {
    let head = "const C: 1; type Node: scalarset(2); E: enum { A, B }; var x: 0..3; f: boolean; n: Node; e: E; \
        m, o: multiset [2] of E; r: record a: boolean end; procedure p(var v: 0..3; k: boolean); end; \
        function g(): boolean; begin x := 0; return f end; startstate end;\n";
    for (text, expected) in [
        ("var m: multiset [2] of multiset [2] of E;", "24: a multiset within a multiset"),
        ("choose i: x do end", "11: this is no multiset"),
        ("rule MultiSetAdd(x, m) end", "18: expected a value of type `E`"),
        ("invariant m[0] = A", "13: expected the name that `choose`"),
        ("invariant m = o", "11: multisets cannot be compared"),
        ("choose i: m do rule x := i end end", "26: this names an element"),
        ("choose i: m do rule e := o[i] end end", "28: the element may be one of another multiset"),
        ("choose i: m do rule m := o end end", "21: this replaces the multiset"),
        ("rule MultiSetRemovePred(i: m, MultiSetCount(j: m, true) = 2) end", "31: this test reads other elements"),
        ("var y: real(4, 10);", "8: reals are not supported"),
        ("rule 0.5 ==> end", "6: reals and probabilities are not supported"),
        ("PCTL [true UNTIL <= 3 f] > 1", "1: probabilities are not supported"),
        ("var y: E; externfun h(): E;", "11: external functions"),
        ("rule x := ~x end", "11: in a file without negative numbers"),
        ("rule x := (~x & ~x) | 1 end", "11: in a file without negative numbers"),
        ("function a(): boolean; begin assume f; return f end; invariant a()", "37: an `assume` or a `cover` is not"),
        ("rule 10 \"r\" x := 0 end", "6: priorities"),
        ("rule x := 010 end", "11: CMurphi reads this as decimal"),
        ("invariant f -> f -> f", "18: `->` does not chain"),
        ("invariant F", "11: unknown name `F`; did you mean `f`?"),
        ("invariant r.b", "13: unknown field `b`"),
        ("invariant x[0]", "11: this is no array"),
        ("invariant x", "11: expected a value of type `boolean`, found one of type `0..3`"),
        ("invariant e < B", "11: the values of `E` have no order"),
        ("invariant n = 1", "15: expected a value of type `Node`"),
        ("invariant g()", "1: a guard, an invariant or an alias around a rule calls a function that changes"),
        ("rule f := forall i: Node do g() end end", "18: a quantifier calls a function that changes"),
        ("rule C := 1 end", "6: `C` cannot be changed"),
        ("rule for i: E do i := A end end", "18: `i` cannot be changed"),
        ("rule p(x) end", "9: `p` takes 2 arguments"),
        ("rule p(f, f) end", "8: a `var` parameter takes a variable of type `0..3`"),
        ("rule return 1 end", "13: only a function returns a value"),
        ("rule x := 0 x := 1 end", "13: expected `;`"),
        ("rule if f then endfor end", "16: expected `end`"),
        ("rule for i := 0 to 3 by 0 do end end", "25: the step must not be 0"),
        ("var x: boolean;", "5: `x` is declared twice"),
        ("var y: 3..x;", "11: this has no constant value"),
        ("var y: 3..2;", "8: the range from 3 to 2 is empty"),
        ("var y: scalarset(0);", "18: the size must be 1 to 1000"),
        ("var y: union { Node, 0..1 };", "22: a member of a union"),
        ("/* open", "1: this comment is never closed"),
        ("rule \"open", "6: this quotation mark is never closed"),
        ("rule x := $", "11: unexpected character `$`"),
    ] {
        let found = refusal(&format!("{head}{text}"));
        assert!(found.starts_with(&format!("m:2:{expected}")), "{text}: {found}");
    }
    assert!(refusal("var x: boolean;").ends_with("the file has no `startstate`"));
}

#[test]
fn options_that_do_not_fit_are_refused() {
    let source = Source::new("m", "const COUNT: 2; var x: 0..COUNT; startstate end");
    let refused = |settings| read(&source, &settings).err().unwrap().to_string();
    assert!(refused(Settings { vary: vec!["CONT".to_owned()], ..Settings::default() }).ends_with("mean `COUNT`?"));
    assert!(refused(Settings { size: Some(3), ..Settings::default() }).contains("has no scalarset"));
}

#[test]
fn nesting_is_read_up_to_the_limit_and_refused_past_it() {
    let shapes = [
        ("rule f := ", "(", "f", ")", " end"),
        ("rule f := ", "!", "f", "", " end"),
        ("rule x := x", " * 1", "", "", " end"),
        ("rule x := ", "a[", "0", "]", " end"),
        ("rule f := ", "forall i: 0..0 do ", "f", " end", " end"),
        ("rule ", "if !f then ", "x := 0", " end", " end"),
        ("rule ", "alias y: x do ", "x := 0", " end", " end"),
        ("rule ", "for i: 0..0 do ", "a[i] := 0", " end", " end"),
        ("", "ruleset i: 0..0 do ", "rule x := 0 end", " end", ""),
        ("type T: ", "record t: ", "boolean", " end", ";"),
    ];
    on_a_full_stack(move || {
        for (before, opening, inner, closing, after) in shapes {
            let text = |depth: usize| {
                let head =
                    "var x: 0..1; f: boolean; a: array [0..1] of 0..1; startstate clear x; clear f; clear a end;";
                format!("{head} {before}{}{inner}{}{after}", opening.repeat(depth), closing.repeat(depth))
            };
            assert_eq!(outcome(&text(300)), Ok(1), "{opening}");
            // Whether this is read depends on how many levels a repeat takes. It must not overflow the stack.
            let _ = read(&Source::new("m", &text(990)), &Settings::default());
            assert!(refusal(&text(100_000)).contains("past the limit of 1000 levels"), "{opening}");
        }
    });
}

#[test]
fn expansion_is_bounded() {
    on_a_full_stack(|| {
        let endless = "var f: boolean; procedure p(); begin p() end; startstate f := true end; rule p() end";
        assert!(refusal(endless).contains("past the limit of 4000 levels"));
        let doubling: String = (1..40).map(|at| format!("T{at}: record a, b: T{} end;", at - 1)).collect();
        assert!(refusal(&format!("type T0: boolean; {doubling}")).contains("past the limit of 10000 variables"));
    });
}

#[test]
fn branches_in_sequence_share_their_terms() {
    let statements: String = (0..100).map(|at| format!("if a[{at}] = f then f := !g; g := a[{at}] end;")).collect();
    let text = format!("var f, g: boolean; a: array [0..99] of boolean; startstate end; rule {statements} end");
    assert!(super::model(&text, &Settings::default()).system.terms.term_count() < 5000);
}

#[test]
fn a_damaged_file_is_refused_or_gives_a_closed_system() {
    let common = include_str!("../../../../../tests/inputs/murphi/all.m");
    let extensions = include_str!("../../../../../tests/inputs/murphi/extensions.m");
    for (seed_file, seed) in seeds(3000).map(|it| (common, it)).chain(seeds(1500).map(|it| (extensions, it))) {
        let text = with_words_changed(seed_file, seed);
        let settings = Settings { declared_sizes: seed % 2 == 0, counts: true, ..Settings::default() };
        if let Ok(model) = read(&Source::new("m", &text), &settings) {
            assert_closed(&model.system, &model.properties, &text);
        }
    }
}
