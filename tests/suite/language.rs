//! The protocol language: mistakes, warnings, deadlocks, fairness and invariants.

use hyperreg::{Error, Input, Options, Report, Role, Source, Verdict};

fn check_at(text: &str, size: Option<usize>) -> Result<Report, Error> {
    let mut options = Options::default();
    options.size = size;
    hyperreg::check(&Input::new().with(Role::Protocol, Source::new("p", text)), &options)
}

#[track_caller]
fn check(text: &str) -> Report {
    check_at(text, None).unwrap_or_else(|error| panic!("{}", error.render()))
}

/// The first line for a protocol with one property.
#[track_caller]
pub fn verdict(text: &str) -> String {
    check(text).properties[0].headline()
}

#[test]
fn mistakes_point_at_their_cause() {
    // `§` marks the place.
    let cases = [
        ("§rul r { }", "did you mean `rule`"),
        ("var y: §boolean", "unknown type"),
        ("var y: §3..1", "empty"),
        ("var y: §0..1048576", "limit of 1048576"),
        ("var y: {a, §a}", "twice"),
        ("var §x: bool", "already the name"),
        ("var y: {§x}", "already the name"),
        ("var y: {E, §F}", "reserved"),
        ("var y: 0..1 = §2", "no value of `y`"),
        ("shared y: bool = x[§i]", "not bound"),
        ("var y: 0..1 var z: 0..1 = §y[i] + 1", "outside its variable's type"),
        ("var y: {idle, busy} = §pc[left(i)]", "missing process"),
        ("var y: §integer", "`int`, `nat` or a range"),
        ("shared y: nat init §y * y = 4", "multiplied only by a constant"),
        ("shared y: nat init §4 / y = 1", "is a constant"),
        ("shared y: nat init §y mod 0 = 1", "divides by zero"),
        ("shared y: nat init len(§y) = 1", "expected a sequence"),
        ("shared y: seq of nat init §head(y, 1) = 1", "head(sequence)"),
        ("shared y: seq of nat init append(y, §true) = y", "other entries"),
        ("shared y: seq of nat rule r { §y[0..1] := y }", "a slice cannot be assigned"),
        ("rule r(y: §seq of nat) { }", "a sequence cannot stand here"),
        ("init s §and s", "`&`"),
        ("init forall j §!= i. s", "as in"),
        ("init forall j. x[§j + 1]", "`right(i)`"),
        ("invariant §forall i. x[i]", "a name and a colon"),
        ("rule r(i) §if x[i] { }", "`when`"),
        ("line §ring", "twice"),
        ("ring of at least §0", "least size"),
        ("version §2", "version 1"),
        ("rule r(i) { pc[i] := §true }", "no value of `pc`"),
        ("rule r(i) { x[i] := §idle }", "expected a condition"),
        ("rule r(i) { pc[i] := §idel }", "did you mean `idle`"),
        ("rule r(i) { §x[i] = true }", ":="),
        ("rule r(i) { §x := true }", "of which process"),
        ("rule r(i) { §s[i] := true }", "is shared"),
        ("rule r(i) { x[§j] := true }", "not bound"),
        ("rule r(i, §i) { }", "twice"),
        ("rule r(§I) { }", "small letter"),
        ("rule r(i) when §pc[i] = 1 { }", "a number"),
        ("rule r(i) when §F x[i] { }", "temporal"),
        ("rule r(i) { for j { §x[i] := true } }", "only the variables of `j`"),
        ("rule r { for j { §s := true } }", "only the variables of `j`"),
        ("rule r { for j { for k { §x[j] := true } } }", "only the variables of `k`"),
        ("rule r { either { } §}", "`or`"),
        ("define d = §d", "unknown name"),
        ("define d(i) = x[i] init §d", "takes 1"),
        ("rule go { } fair §og", "did you mean `go`"),
        ("rule a { } fair §processes", "no rule"),
        ("invariant v: §G s", "temporal"),
        ("property q: forall a. G §s", "which trace"),
        ("property q: forall a. G §s_b", "not bound"),
        ("property q: §mutual_exclusio(x)", "did you mean `mutual_exclusion`"),
        ("property q: §response(x)", "response(request, grant)"),
        ("property q: always(x & §pc)", "expected a condition"),
        ("property q: forall a. G §always(x)", "always(good, a)"),
        ("property q: §!always(x)", "joined by"),
        ("const C = §s", "no constant"),
        ("var y: 0..§s", "constant number"),
        ("const C: 1..3 var y: 0..§C", "constant number"),
        ("const C: 1..3 §= 2", "a type or a value"),
        ("const C, D §= 2", "`:` and a type"),
        ("const §s: bool", "already the name"),
        ("const C: bool rule r { §C := true }", "is a constant"),
        ("const c: process -> record { a: bool } rule r { for j { §c[j].a := any } }", "is a constant"),
        ("const C: bool axiom §C | s", "`s` is a variable"),
        ("define d = s axiom §d", "`s` is a variable"),
        ("const C: bool axiom §G C", "temporal"),
        ("const C: bool define d = C & s property q: forall a, b. G (s_b | §d)", "which trace"),
        ("ordered §var y: bool", "`type`"),
        ("ordered type D §= {a, b}", "only an open sort"),
        ("ordered type D ordered type E shared d: D? shared e: E? init §d < e", "a value of `E`"),
        ("ordered type D shared d: D init §d < 1", "a number"),
        ("ordered type D shared d: D init §d + d = d", "needs numbers"),
        ("ordered type D var d: D init sum(j. §d[j]) = 1", "expected a number"),
        ("ordered type D var d: D rule r(i) { d[i] := §max(j. d[j]) }", "only inside a condition"),
        ("ordered type D var d: D define top = §max(j. d[j])", "only inside a condition"),
        ("ordered type D var d: D init d[first] = min(k. §max(j. d[j]))", "only inside a condition"),
        ("type D var d: D init d[first] = max(j. §d[j])", "`ordered type`"),
        ("init sum(j. §x[j]) = 1", "count(j. condition)"),
        ("init §count(k: nat. s) = 1", "cannot range over `nat`"),
        ("init §sum(S. 1) = 1", "sets"),
        ("var y: 0..1 init §sum(j.y[j]) = 1", "a space after the dot"),
        ("rule r(i, any v: §bool) { }", "before a process"),
        ("type D var y: D rule r(i) when §y[i] < y[i] { }", "needs numbers"),
        ("type D var y: D rule r(i) when §y[i] = i { }", "a value of `D`"),
        ("var y: process? rule r(i) { y[i] := §idle }", "no value of `y`"),
        ("var y: process rule r(i) { y[i] := §none }", "no value of `y`"),
        ("var y: record { kind: bool } init §y[first].knd", "did you mean `kind`"),
        ("var y: record { a: bool, §a: bool }", "twice"),
        ("var y: record { a: bool, b: bool } rule r(i) { y[i] := §{a: true} }", "other fields"),
        ("type M = record { a: bool } rule r(m: §M) { }", "cannot stand here"),
        ("var y: 0..1 -> bool init y[first][§2]", "0..1"),
        ("init forall v: {§idel}. s", "no enumeration has"),
        ("rule r(i) { let y = s  §y := true }", "name of a variable"),
        ("rule r(i) { let §idle = s }", "already the name"),
        ("rule r(i) { if s { let y = s } s := §y }", "unknown name"),
        ("rule r(i) when §count(x[i]) > 1 { }", "count(j. condition)"),
        ("rule r(i) when §enabled(r) { }", "only in properties"),
        ("rule r(i) { } invariant v: §fires(r)", "steps"),
        ("rule r { } property q: forall a. forall i. G fires_a(§r(i))", "fewer processes"),
        ("rule go { } property q: forall a. G fires_a(§og)", "did you mean `go`"),
        ("property q: forall a, b. §same(x, s, a, b)", "braces"),
        ("property q: forall a. same(x, a, §b)", "not bound"),
        ("property q: exists a. §forall j. exists b. x_a[j] = x_b[j]", "after every trace"),
        ("rule r { } property q: §forall a. exists b. same_sequence(x, a, b)", "up to stuttering"),
        ("rule r { } property q: §forall a, b. !same_sequence(x, a, b)", "up to stuttering"),
        ("rule r { } property q: §forall a, b. G same(s, a, b) -> same_prefix(x, a, b)", "up to stuttering"),
        ("rule r { } property q: §forall a, b. same_prefix(s, a, b) | same_prefix(x, a, b)", "up to stuttering"),
        ("property q: opacity(x, s) hint witness §a = b", "existential trace"),
        ("property q: always(x) hint rank §pc[first]", "part of a rank"),
        ("property q: always(x) hint §lemma s", "`invariant`, `rank`, `helpful`, `witness`, `prophecy` or `closure`"),
        ("property q: always(x) expect §true", "`holds` or `violated`"),
        ("property §p: always(x)", "already the name"),
        ("var y: {s_a, z} property q: forall a. G (forall i. y_a[i] = §s_a)", "both a value"),
    ];
    for (line, cause) in cases {
        let text = format!("var x: bool var pc: {{idle, busy}} shared s: bool property p: always(x)\n{line}");
        let error = check_at(&text.replace('§', ""), Some(1)).map(drop).expect_err(line);
        let place = error.location.as_ref().map(|at| (at.line, at.column));
        assert!(place == Some((2, line.find('§').unwrap() + 1)) && error.message.contains(cause), "{line}: {error}");
    }
}

#[test]
fn what_would_explode_is_refused() {
    let doubling: String =
        (1..40).map(|n| format!("define d{n}(i) = d{0}(left(i)) & d{0}(right(i))\n", n - 1)).collect();
    let records: String = (1..40).map(|n| format!("type T{n} = record {{ a: T{0}, b: T{0} }}\n", n - 1)).collect();
    let nested = format!("rule r {{ {} }}", "if s { ".repeat(5000));
    for text in [doubling, records, nested, "shared t: 0..255 -> 0..255 -> 0..255 -> bool".to_owned()] {
        let error = check_at(&format!("shared s: bool var x: bool type T0 = bool define d0(i) = x[i] {text}"), None)
            .unwrap_err();
        assert!(error.message.contains("limit"), "{error}");
    }
}

#[test]
fn shared_parts_of_a_rule_are_read_once() {
    let doubling: String = (1..40).map(|n| format!("define d{n} = d{0} & d{0}\n", n - 1)).collect();
    let nested = format!("rule r {{ {} s := false {} }}", "if d39 { s := true ".repeat(300), "}".repeat(300));
    let text = format!("shared s: bool define d0 = s {doubling} {nested} property p: forall a. X !s_a");
    assert_eq!(check_at(&text, Some(1)).unwrap().verdict(), Verdict::Holds);
}

#[test]
fn a_comparison_that_the_types_decide_gets_a_warning() {
    let warnings = |condition: &str| {
        let text = format!(
            "const N = 3 var n: 0..N - 1 define f(v: 0..5) = v < 4 rule r {{ }}\nproperty p: always({condition})"
        );
        check_at(&text, Some(1)).unwrap().warnings.iter().map(|warning| warning.message.clone()).collect::<String>()
    };
    assert_eq!(warnings("n != 3"), "p:2:20: the types decide this comparison: it is always true");
    assert!(warnings("n + n > 4").contains("always false") && warnings("n in 0..N").contains("always true"));
    assert_eq!(warnings("n < 2 | N > 2 | f(n) | n[left(i)] >= 0"), "");
}

#[test]
fn likely_slips_get_warnings() {
    let warnings = |rules: &str| {
        let report = check(&format!("var n: 0..2 = 0 property p: always(true)\n{rules}"));
        report.warnings.iter().map(|warning| warning.message.clone()).collect::<Vec<_>>().join("\n")
    };
    assert_eq!(
        warnings("rule s { } rule r(i) when n[i] > 2 { }"),
        "p:2:27: the types decide this comparison: it is always false\np:2:17: the rule `r` can never fire"
    );
    assert!(warnings("rule s { } rule r(i) when n[i] > 1 { }").ends_with("never fires with up to 4 processes"));
    assert!(warnings("rule s { } rule r(i) { n[i] := n[i] + 1 }").is_empty(), "an error is a verdict");
    assert!(warnings("rule s { } rule r(i) { n[i] := n[left(i)] }").contains("`r` is blocked at size 1"));
    assert!(warnings("rule r(i) when n[i] = 0 { n[i] := 1 }").contains("a deadlock is reachable at size 1"));
    assert_eq!(warnings("rule r(i) when n[i] < 2 { n[i] := n[i] + 1 } final forall i. n[i] = 2"), "");
    assert_eq!(warnings("rule s { } rule r(i) { n[right(i)] := 1 }"), "");
}

#[test]
fn a_later_deadlock_hides_no_violation() {
    let ending = "var x: bool = false rule set(i) when !x[i] { x[i] := true } property p:";
    assert_eq!(verdict(&format!("{ending} mutual_exclusion(x)")), "VIOLATED at size 2");
    assert_eq!(verdict(&format!("{ending} stability(!x)")), "VIOLATED at size 1");
    assert_eq!(verdict(&format!("{ending} determinism()")), "VIOLATED at size 2");
    assert_eq!(verdict(&format!("{ending} deadlock_freedom() final x[first] & x[last]")), "HOLDS for every size");
    assert_eq!(verdict(&format!("{ending} deadlock_freedom() final forall i. first(i)")), "VIOLATED at size 2");
}

#[test]
fn fairness_means_what_the_page_says() {
    let flips = "var x: bool = false rule idle { } rule flip(i) { x[i] := !x[i] }";
    let blinking = "var x: bool = false shared on: bool rule idle { } rule blink { on := !on } rule set(i) when on { x[i] := true }";
    let choice = "var x, y: bool = false rule idle { } rule a(i) { x[i] := true } rule b(i) { y[i] := true }";
    let pairs = "var x: bool = false rule idle { } rule meet(i, j) { x[j] := true }";
    let (all, any) = ("forall a. forall i. F x_a[i]", "forall a. forall i. F (x_a[i] | y_a[i])");
    let cases = [
        (flips, "", all, false),
        (flips, "fair flip", all, true),
        (flips, "fair idle", all, false),
        (flips, "fair processes", "forall a. forall i. G F !x_a[i]", true),
        (flips, "fair flip unfair", all, false),
        (blinking, "fair set, blink", all, false),
        (blinking, "fair blink strongly fair set", all, true),
        (blinking, "strongly fair set", all, false),
        (choice, "fair {a, b}", any, true),
        (choice, "fair {a, b}", all, false),
        (choice, "fair a, b", all, true),
        // Each process meets some other, but not each other.
        (pairs, "fair meet", "forall a. F (exists i. x_a[i])", true),
        (pairs, "fair meet", all, false),
        // Existential traces are fair too, wherever they stand.
        (flips, "", "exists a. G !x_a[first]", true),
        (flips, "fair flip", "exists a. G !x_a[first]", false),
        (flips, "fair flip", "forall a. exists b. G (x_b[first] -> !x_a[first] & x_a[first])", false),
        (flips, "fair flip", "forall a. exists b. G (x_a[first] = x_b[first])", true),
        (flips, "fair flip", "exists a. forall b. G (x_a[first] -> x_b[first])", false),
        (flips, "", "exists a. forall b. G (x_a[first] -> x_b[first])", true),
        (flips, "fair flip", "exists a. forall b. !x_a[first] & F x_b[first]", true),
        // Safety is not changed.
        (flips, "fair flip", "forall a, b. G (x_a[first] = x_b[first])", false),
    ];
    for (system, fairness, property, holds) in cases {
        let report = check_at(&format!("{system} {fairness} property p: {property}"), Some(3)).unwrap();
        assert_eq!(report.verdict(), if holds { Verdict::Holds } else { Verdict::Violated }, "{fairness}: {property}");
    }
}

#[test]
fn fairness_adds_no_variable_to_a_witness() {
    let text = "var x: bool = false rule r(i) { x[i] := true } fair r property p: termination(false)";
    let witness = check(text).properties.remove(0).witness.unwrap();
    assert_eq!(witness.traces[0].variables.len(), 1);
}

#[test]
fn invariants_are_checked_before_they_are_used() {
    let ring = "ring var t: bool = first(i) var c: bool = false
        rule enter(i) when t[i] { c[i] := true }
        rule pass(i) when t[i] { c[i] := false; t[i] := false; t[right(i)] := true }";
    let (unique, entitled) = ("forall i, j. t[i] & t[j] -> i = j", "forall i. c[i] -> t[i]");
    let with = |invariants: &str, property| check(&format!("{ring} {invariants} property p: {property}"));
    assert_eq!(
        with(&format!("invariant u: {unique} invariant e: {entitled}"), "mutual_exclusion(c)").verdict(),
        Verdict::Holds
    );

    // True, but not inductive alone.
    let report = with("invariant alone: forall i, j. c[i] & c[j] -> i = j", "mutual_exclusion(c)");
    let (text, rejection) = (report.to_string(), report.properties[0].rejection.as_ref().unwrap());
    assert!(text.starts_with("UNKNOWN") && text.contains("rejected"), "{text}");
    assert!(rejection.message.contains("`enter`") && rejection.message.contains("`alone`"), "{text}");
    assert_eq!(rejection.words.iter().map(|word| word.letters.len()).collect::<Vec<_>>(), [2, 2]);

    // A false invariant proves nothing, not even itself.
    for invariant in ["forall i. !c[i]", "false"] {
        let text = with(&format!("invariant wrong: {invariant}"), "always(!c)").to_string();
        assert!(text.starts_with("VIOLATED at size 1") && text.contains("rejected"), "{text}");
    }
}

#[test]
fn a_witness_names_rules_processes_and_values() {
    let text = "line of at least 3 var pc: {idle, busy} = idle shared jobs: 0..3 = 0
        rule hire(i, j) when first(i) & last(j) & jobs = 0 { pc[j] := busy; jobs := 2 } property p: always(pc = idle)";
    let report = check(text);
    let steps = &report.properties[0].witness.as_ref().unwrap().traces[0].steps;
    assert_eq!(steps[0].action.as_ref().unwrap().to_string(), "hire(p0, p2)");
    assert_eq!(serde_json::to_string(&steps[1].values).unwrap(), r#"{"jobs":2,"pc":["idle","idle","busy"]}"#);
}
