use hyperreg_model::rules::RuleSystem;
use hyperreg_model::source::Source;
use hyperreg_testkit::on_a_full_stack;

use super::read;
use crate::first_order::show;
use crate::first_order::tests::{outcome, refusal};

const DECLARATIONS: &str = "sort node\nmutable relation p(node)\nmutable relation q(node)\n";

fn system(rest: &str) -> RuleSystem {
    read(&Source::new("f", &format!("{DECLARATIONS}{rest}"))).unwrap().system
}

/// For a file in which nothing holds at the start.
fn states(rest: &str) -> Result<usize, String> {
    outcome(read, &format!("{DECLARATIONS} init !p(N) & !q(N) {rest}"))
}

#[test]
fn the_older_dialect_marks_the_old_state() {
    assert_eq!(states("transition t(n: node) modifies p  !old(p(N)) & (p(N) <-> N = n)"), Ok(3));
    assert_eq!(states("definition has(n: node) = p(n) transition t(n: node) modifies p !old(has(n)) & has(N)"), Ok(2));
}

#[test]
fn operators_bind_as_in_mypyvy() {
    let holds = |formula: &str| outcome(read, &format!("safety {formula}")).is_ok();
    assert!(holds("false -> false -> false") && holds("true | false & false") && holds("& | false | true"));
    assert!(!holds("false -> true <-> false") && holds("if true then true else true & false"));
    assert!(holds("let x = false in !x & (x = x)") && !holds("distinct(true, false, true)"));
    assert!(refusal(read, "sort s immutable constant a: s safety !a = a").contains("expected the sort `bool`"));
}

#[test]
fn integers_have_arithmetic_and_an_order() {
    let holds = |formula: &str| outcome(read, &format!("safety {formula}")).is_ok();
    assert!(holds("5 - 2 - 1 = 2 & 1 + 2 * 3 = 7 & 0 - 1 < 0") && holds("(if true then 1 else 2 + 3) = 1"));
    assert!(holds("1 <= 1 & 1 <= 2 & 2 >= 1 & 1 >= 1 & 2 > 1") && !holds("1 > 1 | 1 < 1 | 2 <= 1 | 1 >= 2"));
    assert!(system("mutable function f(node): int").terms.variables[2].domain.is_unbounded());
    assert!(!system("sort int mutable function f(node): int").terms.variables[2].domain.is_unbounded());
}

#[test]
fn an_integer_is_assigned_or_chosen() {
    let system = |formula: &str| system(&format!("mutable constant c: int transition t() modifies c {formula}"));
    assert!(system("new(c) = c + 1").rules[0].parameters.is_empty());
    assert_eq!(system("new(c) > c").rules[0].parameters.len(), 1);
}

#[test]
fn a_condition_on_integers_is_written_as_it_is_read() {
    for text in
        ["forall I1:int. c - (I1 - 1) < 2 * (c + I1) - 3", "f(c + 1) >= 0 - 2 & (if (c = 1) then c else 0) + 1 != c"]
    {
        let system = system(&format!("mutable constant c: int mutable function f(int): int init {text}"));
        assert_eq!(show(&system, system.initial).unwrap(), text);
    }
}

#[test]
fn a_derived_relation_changes_without_being_modified() {
    let step = "transition t(n: node) modifies p new(p(N)) <-> p(N) | N = n";
    let defined = format!("derived relation d(node): d(N) <-> !p(N) {step} transition u(n: node) d(n) & !d'(n)");
    assert_eq!(system(&defined).terms.variables.len(), 2);
    assert_eq!(states(&format!("derived relation d(node): d(N) <-> !p(N) {step} safety [s] d(N)")), Err("s".into()));
    assert_eq!(states(&format!("derived relation d(node): p(N) -> d(N) {step} safety p(N) -> d(N)")), Ok(9));
}

#[test]
fn a_labelled_formula_is_a_macro_in_any_order() {
    assert_eq!(states("transition t() modifies p new(full) & !full  definition full() = p(N)"), Ok(2));
    assert_eq!(states("safety [apart] !(p(N) & q(N)) transition t() modifies p, q new(apart)"), Ok(9));
}

#[test]
fn assignments_need_no_choice() {
    let rules = |formula: &str| {
        let system = system(&format!("transition t(n: node) modifies p {formula}"));
        Vec::from_iter(system.rules.iter().map(|rule| (rule.parameters.len(), rule.choices.len())))
    };
    assert_eq!(rules("new(p(n)) & (N != n -> (new(p(N)) <-> p(N)))"), [(1, 0)]);
    assert_eq!(rules("N != n -> (new(p(N)) <-> p(N))"), [(2, 0)]);
    assert_eq!(rules("exists m. forall N. new(p(N)) <-> N = m"), [(2, 0)]);
    assert_eq!(rules("if q(n) then forall N. new(p(N)) else forall N. !new(p(N))"), [(1, 0)]);
    assert_eq!(rules("(forall N. new(p(N))) | (forall N. !new(p(N)))"), [(1, 0), (1, 0)]);
    assert_eq!(rules("q(N) -> new(p(N))"), [(1, 1)]);
}

#[test]
fn the_nodes_are_the_processes_and_no_sort_is_known_to_be_finite() {
    let sorts = |text: &str| read(&Source::new("f", text)).unwrap().system.terms.sorts;
    assert_eq!([&sorts("sort round sort node")[0].name, &sorts("sort a sort b")[0].name], ["node", "a"]);
    assert!(sorts("sort a sort b").iter().all(|sort| !sort.is_finite));
}

#[test]
fn what_is_not_understood_is_refused_at_its_place() {
    for (rest, wanted) in [
        ("mutable constant n: nat", "4:21: unknown sort `nat`"),
        ("safety p(N) + 1 = 2", "4:8: expected the sort `int`, found `bool`"),
        ("safety p(N) & N < M", "4:15: expected the sort `int`, found `node`"),
        ("safety X * (X + 1) = 2", "4:8: only linear arithmetic is supported"),
        ("safety 4 / 2 = 2", "4:10: `/` is not supported"),
        ("safety 1 < 2 < 3", "4:14: `<` after `<` needs parentheses"),
        ("safety 9223372036854775808 > 0", "4:8: this number is too large"),
        ("safety pp(N)", "4:8: unknown name `pp`"),
        ("safety p(N, N)", "4:8: `p` takes 1 argument, not 2"),
        ("safety N = M", "4:8: the sort of `N` cannot be inferred"),
        ("safety p(N) <-> q(N) <-> p(N)", "4:22: `<->` after `<->` needs parentheses"),
        ("safety new(p(N))", "4:8: `new` or a prime needs two states"),
        ("axiom p(N)", "4:1: an axiom reads only symbols that never change, but `p`"),
        ("definition d() = d", "4:12: the definition of `d` is recursive"),
        ("definition d() = p(N) transition t() modifies p d'", "4:49: `d` is no symbol of the state"),
        ("transition t() modifies p new(new(p(N)))", "4:31: `new` or a prime cannot stand inside"),
        ("transition t() modifies p new(p(N)) & old(p(N))", "4:27: the file mixes the two dialects"),
        ("transition t() modifies p p(N)", "4:1: the file has no `new`, `old` or prime"),
        ("immutable relation r transition t() modifies r r'", "4:46: `r` is not mutable"),
        ("mutable relation p", "4:18: `p` is declared twice"),
        ("automaton { }", "4:1: mypyvy's `automaton`"),
        ("sat trace { any transition", "4:11: this brace is never closed"),
    ] {
        let found = refusal(read, &format!("{DECLARATIONS}{rest}"));
        assert!(found.starts_with(&format!("f:{wanted}")), "{found}");
    }
}

#[test]
fn deep_nesting_is_read_up_to_the_limit() {
    on_a_full_stack(|| {
        for (opening, closing) in [("(", ")"), ("!!", ""), ("true -> ", ""), ("& ", ""), ("let x = true in ", "")] {
            let text = |depth| format!("safety {} true {}", opening.repeat(depth), closing.repeat(depth));
            assert_eq!(outcome(read, &text(490)), Ok(1));
            assert!(refusal(read, &text(100_000)).contains("past the limit of 1000 levels"));
        }
        let chain: String = (1..3000).map(|at| format!("definition d{at}() = p(N) = d{}\n", at - 1)).collect();
        assert!(refusal(read, &format!("{DECLARATIONS} definition d0() = q(N) {chain}")).contains("1000 levels"));
    });
}
