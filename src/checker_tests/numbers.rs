//! Proofs about numbers without a bound from written invariants, and tempting arguments for what is false.

use hyperreg_budget::Budget;
use hyperreg_check::quantified::{
    Answer, Argument, Deduction, Direction, Draft, Goals, Obligation, Open, Product, Proof, Session, Stored, Strategy,
    check,
};
use hyperreg_model::rules::{Arithmetic, Domain, Property, RuleSystem, Sort, Term, Terms, Value};
use hyperreg_prover::{Effort, Extreme, Finding, close_all, close_goal, is_inductive};
use hyperreg_testkit::has_tool;

use super::{read, z3};

/// The variable with this name, for all its indices.
fn whole(terms: &mut Terms, name: &str) -> Open {
    let variable = terms.state_variables().find(|&it| terms.variable(it).name == name).unwrap();
    Open { binders: terms.variable(variable).indices.to_vec(), body: terms.unchanged(variable, 0) }
}

/// The proof from the declared invariants, if there is one. With `ranks`, these variables settle in turn.
fn proof(system: &RuleSystem, property: &Property, ranks: Option<&[&str]>) -> Option<Proof> {
    let (mut terms, budget) = (system.terms.clone(), &Budget::unlimited());
    let lemmas = system.invariants.iter().map(|invariant| Open::closed(invariant.check.holds)).collect();
    let mut settles = |name: &&str| Deduction::Settles { rank: whole(&mut terms, name), direction: None };
    let limit = ranks.map(|ranks| ranks.iter().map(&mut settles).collect());
    let argument = Stored::export(&terms, Argument { closures: Vec::new(), lemmas, limit });
    let mut draft = Draft::new(Product::new(system, property).unwrap(), Stored::export(&terms, Vec::new())).unwrap();
    for at in 0..draft.cases().len() {
        draft.argue(at, argument.clone(), budget, |it| close_all(it, budget).map(drop)).unwrap().ok()?;
    }
    let stored = serde_json::from_str(&serde_json::to_string(&draft.finish()?).unwrap()).unwrap();
    assert_eq!(check(system, property, &stored, budget).unwrap(), Ok(()), "{}", property.name);
    Some(stored)
}

fn is_proved(text: &str, ranks: Option<&[&str]>) -> bool {
    let protocol = read(text);
    proof(&protocol.system, &protocol.properties[0], ranks).is_some()
}

#[test]
fn written_invariants_prove_protocols_and_that_they_have_no_error() {
    let (mut proved, mut judged) = (0, 0);
    for entry in std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/inputs/numbers")).unwrap() {
        let path = entry.unwrap().path();
        let mut protocol = read(&std::fs::read_to_string(&path).unwrap());
        let errors = protocol.system.absence_of_errors();
        for property in protocol.properties.iter().chain(&errors) {
            let proof = proof(&protocol.system, property, None).unwrap_or_else(|| panic!("{path:?} {}", property.name));
            proved += 1;
            if has_tool("z3") {
                let sessions = proof.sessions(&protocol.system, property, &Budget::unlimited()).unwrap();
                let verdict = z3(sessions, &proof.evidence);
                assert_ne!(verdict, Some(false), "{path:?} {}", property.name);
                judged += usize::from(verdict.is_some());
            }
        }
    }
    assert!(proved > 10 && (!has_tool("z3") || 2 * judged > proved), "Z3 agrees on {judged} of {proved}");
}

/// Each text has a gap, with a filling that makes its condition an inductive invariant and one that does not.
const BORDERS: [(&str, &str, &str, &str); 13] = [
    ("shared x: int = 1\nrule r { x := x _ 2 }", "x mod 2 = 1", "+", "-"),
    ("shared x: _ = 0\nshared y: _\nrule r { x := y }", "x >= 0", "nat", "int"),
    ("shared x: _\nrule r { }", "x >= 0", "nat", "nat?"),
    ("shared x: 0.._\nrule r { }", "x <= 4096", "4096", "4097"),
    ("shared x: nat? = none\nrule r(b: nat) when x < b & b != _ { x := b }", "x != 0", "0", "1"),
    ("line\nvar n: nat\nrule r { }", "forall i. n[_] <= 0 | n[_] >= 1", "i", "left(i)"),
    ("shared x: nat\nrule r { }", "exists m: nat. x < m & m < x + _", "2", "1"),
    ("shared x: nat\nrule r { }", "exists m: _. m < x", "int", "nat"),
    ("shared t: nat -> bool = true\nshared x: _\nrule r { }", "t[x]", "nat", "int"),
    ("shared x: nat = 1\nrule r { x := 65536 * x }", "x _", "> 0", "<= 2000000000"),
    ("var n: _\nrule r { }", "forall i. n[i] <= sum(j. n[j])", "nat", "int"),
    ("line\nvar n: nat\nrule r { }", "sum(j. n[left(j)] + 1) _ 1", ">= -", ">="),
    ("var n: int\nrule r { }", "forall i. n[i] <= _(j. n[j])", "max", "min"),
];

#[test]
fn a_small_change_to_a_type_or_a_term_ends_a_proof() {
    for (system, condition, right, wrong) in BORDERS {
        let text = format!("{system}\ninvariant it: {condition}\nproperty p: G ({condition})");
        assert!(is_proved(&text.replace('_', right), None), "{text}");
        assert!(!is_proved(&text.replace('_', wrong), None), "{text}");
    }
}

#[test]
fn that_a_new_value_fits_its_type_is_proved_and_not_assumed() {
    for (guard, is_safe) in [("credit > 0", true), ("true", false)] {
        let mut system =
            read(&format!("shared credit: nat\nrule spend when {guard} {{ credit := credit - 1 }}")).system;
        let errors = system.absence_of_errors().unwrap();
        assert_eq!(proof(&system, &errors, None).is_some(), is_safe);
    }
}

#[test]
fn a_product_overflows_also_where_an_unbounded_number_is_assigned_to_its_factor() {
    let mut system = read("shared x: 0..3 = 0\nrule set(k: nat) when k <= 3 { x := k }").system;
    let terms = &mut system.terms;
    let (own, factor) = (whole(terms, "x").body, terms.number(1 << 62));
    let product = terms.arithmetic(Arithmetic::Multiply, own, factor);
    let overflows = terms.is(product, Value::MISSING);
    let fits = terms.not(overflows);
    assert!(!is_inductive(&system, &[fits], &Budget::unlimited()).unwrap());
}

#[test]
fn no_number_is_taken_to_exceed_every_count() {
    let mut terms = Terms::default();
    let process = terms.binder("j", Domain::sort(Sort::PROCESS));
    let (size, many, natural) =
        (terms.count(process, Term::TRUE), terms.number(1 << 40), terms.binder("k", Domain::nat()));
    let (rest, natural) = (terms.arithmetic(Arithmetic::Subtract, many, size), terms.bound(natural));
    for number in [rest, terms.arithmetic(Arithmetic::Add, rest, natural)] {
        assert_ne!(terms.within(number, &Domain::nat()), Term::TRUE);
    }
    assert_eq!(terms.within(size, &Domain::nat()), Term::TRUE);
}

#[test]
fn a_rank_settles_only_if_it_has_a_floor() {
    let falls = |kind: &str, is_done: &str| {
        let text = format!("shared x: {kind}\nrule r when !({is_done}) {{ x := x - 1 }}\nproperty p: F ({is_done})");
        is_proved(&text, Some(&["x"]))
    };
    assert!(falls("nat", "x = 0") && falls("int", "x <= 0") && falls("-5..5000", "x = -5"));
    assert!(!falls("int", "x = 0"));
    assert!(!is_proved("shared x: nat\nrule r { x := x + 1 }\nproperty p: F false", Some(&["x"])));
    let missing = "shared x: nat?\nrule r { if x = none { x := 1 } else { x := none } }\nproperty p: F false";
    assert!(!is_proved(missing, Some(&["x"])));
}

#[test]
fn a_table_settles_only_if_it_has_finitely_many_entries() {
    for (index, is_finite) in [("0..3", true), ("0..4096", true), ("nat", false)] {
        let text = format!(
            "shared open: {index} -> bool = true\nrule close(k: {index}) when open[k] {{ open[k] := false }}\n\
             property p: F (forall k: {index}. !open[k])"
        );
        assert_eq!(is_proved(&text, Some(&["open"])), is_finite, "{index}");
    }
}

#[test]
fn infinitely_many_times_have_no_latest() {
    let text = "shared now: nat = 0\nrule tick { now := now + 1 }\nproperty p: exists k: nat. G F (now <= k)";
    assert!(!is_proved(text, Some(&[])));
}

#[test]
fn a_witness_starts_within_its_type() {
    for (op, fits) in [(Arithmetic::Add, true), (Arithmetic::Subtract, false)] {
        let protocol = read("shared x: nat\nrule r { }\nproperty p: forall a. exists b. G (x_b != x_a)");
        let mut product = Product::new(&protocol.system, &protocol.properties[0]).unwrap();
        let terms = &mut product.system.terms;
        let (own, one) = (whole(terms, "x").body, terms.number(1));
        let start = vec![("x".to_owned(), Open::closed(terms.arithmetic(op, own, one)))];
        let strategy = Strategy { start, ..Strategy::copying(0, vec![Answer::Same]) };
        let strategies = Stored::export(terms, vec![strategy]);
        assert_eq!(Draft::new(product, strategies).is_ok(), fits);
    }
}

/// The session of the claim that the first invariant implies the second.
fn entailment(system: RuleSystem, budget: &Budget) -> Session {
    let [premise, conclusion] = [0, 1].map(|at| system.invariants[at].check.holds);
    let obligation = Obligation::new("it follows".to_owned(), Vec::new(), premise, conclusion);
    Session::new(Goals::new(system.terms, Vec::new(), vec![obligation]).unwrap(), budget)
}

#[test]
fn a_set_of_numbers_has_a_first_member_only_among_the_naturals() {
    let (first, last) = ((Direction::FromLeft, "<="), (Direction::FromRight, ">="));
    for (kind, (direction, relation), holds) in [("nat", first, true), ("nat", last, false), ("int", first, false)] {
        let text = format!(
            "shared on: {kind} -> bool\ninvariant given: exists k: {kind}. on[k]\n\
             invariant asked: exists m: {kind}. on[m] & (forall k: {kind}. on[k] -> m {relation} k)"
        );
        let (mut system, budget) = (read(&text).system, &Budget::unlimited());
        let sets = [Extreme { set: whole(&mut system.terms, "on"), direction, order: None }];
        let finding = close_goal(&mut entailment(system, budget), 0, &sets, &Effort::USUAL, budget).unwrap();
        assert_eq!(finding == Finding::Proved, holds, "{text}");
    }
}

#[test]
fn automata_decide_nothing_about_numbers_without_a_bound() {
    for asked in ["forall i. n[i] < 1000000", "forall k: nat. k < 1000000 | p[first]"] {
        let text = format!("line\nvar n: nat\nvar p: bool\ninvariant given: true\ninvariant asked: {asked}");
        let budget = &Budget::unlimited();
        assert!(!entailment(read(&text).system, budget).use_automata(&[0], budget).unwrap());
    }
}
