use hyperreg_model::source::Source;
use hyperreg_testkit::on_a_full_stack;

use super::read;
use crate::first_order::tests::{outcome, refusal};

const DECLARATIONS: &str = "#lang ivy1.7\ntype node\nrelation p(N:node)\nrelation q(N:node)\n";

/// For a file in which nothing holds at the start, and whose one step is `go`.
fn states(rest: &str) -> Result<usize, String> {
    outcome(read, &format!("{DECLARATIONS} after init {{ p(N) := false; q(N) := false }} export go {rest}"))
}

fn failure() -> Result<usize, String> {
    Err("an assertion fails".to_owned())
}

#[test]
fn some_takes_any_witness_and_else_only_without_one() {
    let go = "action go = { if some n:node. ~p(n) { p(n) := true } else { q(N) := true } }";
    assert_eq!(states(&format!("{go} invariant q(N) -> p(M)")), Ok(5));
    assert_eq!(states("action go = { if * { p(N) := true } else { q(N) := true } }"), Ok(4));
}

#[test]
fn a_guard_in_a_branch_binds_only_there() {
    assert_eq!(states("action go(n:node) = { if p(n) { assume false } else { p(n) := true }; q(n) := true }"), Ok(4));
    assert_eq!(states("action go(n:node) = { var b := false; if p(n) { b := true }; p(n) := true; q(n) := b }"), Ok(9));
}

#[test]
fn calls_pass_values_and_return_results() {
    let other = "action other(n:node) returns (m:node) = { assume m ~= n; n := m }";
    assert_eq!(
        states(&format!(
            "{other} action go(n:node) = {{ require ~p(N); p(other(n)) := true; q(n) := true }} invariant ~(p(N) & q(N))"
        )),
        Ok(3)
    );
    let both = "action two returns (a:bool, b:bool) = { a := true; b := false }";
    assert_eq!(states(&format!("{both} action go(n:node) = {{ call p(n), q(n) := two }} invariant ~q(N)")), Ok(4));
}

#[test]
fn an_assertion_fails_only_where_it_is_reached() {
    assert_eq!(states("action go(n:node) = { if p(n) { assert false } }"), Ok(1));
    assert_eq!(states("action go(n:node) = { assert ~p(n); p(n) := true }"), failure());
    assert_eq!(states("action go(n:node) = { ensure p(n); assume false }"), failure());
    assert_eq!(states("action go(n:node) = { p(N) := *; assume p(n); assert p(n) }"), Ok(4));
    assert_eq!(states("action go = { p(N) := *; assert p(N) | ~q(N); q(N) := true }"), failure());
    let trusted = "trusted isolate t = { action pick returns (b:bool) = { ensure b } }";
    assert_eq!(states(&format!("{trusted} action go = {{ p(N) := t.pick }}")), Ok(2));
}

#[test]
fn the_initial_statements_run_from_any_state() {
    let starts = |body: &str| outcome(read, &format!("{DECLARATIONS} after init {{ {body} }}"));
    assert_eq!(starts("q(N) := p(N); p(N) := false"), Ok(4));
    assert_eq!(starts("require p(N); p(N) := ~p(N); q(N) := p(N)"), Ok(1));
    assert_eq!(starts("local n:node { p(n) := true }; q(N) := false"), Ok(3));
    assert_eq!(starts("p(N) := *; assume p(N) & p(M) -> N = M; q(N) := p(N)"), Ok(3));
    assert_eq!(starts("p(N) := p(N) & q(N)"), Ok(9));
}

#[test]
fn an_assignment_may_repeat_a_variable() {
    let text = "#lang ivy1.8\ntype t relation r(X:t, Y:t) after init { r(X, Y) := false; r(X, X) := true }";
    assert_eq!(outcome(read, &format!("{text} invariant r(X, Y) <-> X = Y")), Ok(1));
}

#[test]
fn instances_have_their_own_symbols() {
    let modules = "module flag = { relation on after init { on := false } action set = { on := true } }
        module pair(r) = { instance a : flag instantiate flag relation both(N:node) = a.on & on & ~r(N) }
        instance x : pair(p) action go = { x.a.set; call x.set }";
    assert_eq!(states(&format!("{modules} invariant x.on -> x.both(N)")), Ok(2));
    assert_eq!(states(&format!("{modules} invariant [never] ~x.both(N)")), Err("never".to_owned()));
}

#[test]
fn a_definition_is_true_in_every_state() {
    let go = "relation d(N:node) action go(n:node) = { p(n) := true; q(n) := d(n) } definition d(N) = p(N)";
    assert_eq!(states(&format!("{go} invariant p(N) <-> q(N)")), Ok(4));
}

#[test]
fn the_conditional_binds_more_tightly_than_a_junction() {
    let holds = |formula: &str| outcome(read, &format!("#lang ivy1.7\ninvariant {formula}")).is_ok();
    assert!(holds("true | false if false else false") && !holds("true | false <-> false"));
}

#[test]
fn the_constants_are_what_nothing_assigns() {
    let system = read(&Source::new("f", &format!("{DECLARATIONS} after init {{ p(N) := * }}"))).unwrap().system;
    assert_eq!(Vec::from_iter(system.constants.iter().map(|&it| &system.terms.variable(it).name)), ["q"]);
}

#[test]
fn what_is_not_understood_is_refused_at_its_place() {
    for (rest, wanted) in [
        ("include order", "5:1: Ivy's `include`"),
        ("isolate i = { }", "5:1: Ivy's `isolate`"),
        ("interpret node -> int", "5:1: Ivy's `interpret`"),
        ("before go { }", "5:1: Ivy's `before`"),
        ("action go = { while true { } }", "5:15: Ivy's `while`"),
        ("init p(N)", "5:1: from Ivy 1.7 on"),
        ("invariant N:node < M", "5:18: `<` is not supported"),
        ("axiom p(N) action go = { p(N) := false }", "5:7: an axiom reads only symbols that never change"),
        ("action go = { p(N) := q(M) }", "5:25: the variable `M` must be an argument"),
        ("action go = { if p(N) { } }", "5:20: the variable `N` is free"),
        ("action go = { call go }", "5:20: the action `go` is recursive"),
        ("relation d = true action go = { d := false }", "5:33: `d` is defined"),
        ("action go(n) = { }", "5:11: `n` needs its sort"),
        ("export went", "5:8: unknown action `went`"),
        ("module m = { instantiate m } instantiate m", "5:26: instances are nested past the limit"),
        ("after init { assert p(N) }", "5:14: an assertion in `after init`"),
    ] {
        let found = refusal(read, &format!("{DECLARATIONS}{rest}"));
        assert!(found.starts_with(&format!("f:{wanted}")), "{found}");
    }
    assert!(refusal(read, "#lang ivy1.3\n").starts_with("f:1:1: this version"));
    assert!(refusal(read, "").starts_with("f:1:1: expected the version"));
}

#[test]
fn deep_nesting_is_read_up_to_the_limit() {
    on_a_full_stack(|| {
        let text = |body: String| {
            format!("#lang ivy1.7\nrelation b after init {{ b := true }} export action go = {{ {body} }}")
        };
        for (opening, closing) in [("{", "}"), ("if b {", "}"), ("local x:bool {", "}")] {
            let nested = |depth| text(format!("{} b := true {}", opening.repeat(depth), closing.repeat(depth)));
            assert_eq!(outcome(read, &nested(490)), Ok(1));
            assert!(refusal(read, &nested(100_000)).contains("past the limit of 1000 levels"));
        }
        assert!(refusal(read, &text(format!("assume b {}", "-> b ".repeat(100_000)))).contains("1000 levels"));
        let doubling: String = (1..60).map(|at| format!("action a{at} = {{ a{0}; a{0} }}", at - 1)).collect();
        assert!(refusal(read, &format!("#lang ivy1.7\naction a0 = {{ }} {doubling}")).contains("statements"));
    });
}
