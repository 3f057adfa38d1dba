//! Arguments that no search would make, each of which must be refused.

use hyperreg_budget::Budget;
use hyperreg_model::rules::{Domain, Kind, Property, Rule, RuleSystem, Sort, Term, Terms, Update, Value};
use hyperreg_model::source::Span;

use super::read;
use crate::quantified::{
    Answer, Argument, Deduction, Evidence, Open, Part, Product, Proof, Reply, Stored, Strategy, VERSION, check,
};

/// Offers the proof with the claim that each goal needs no line, which is right for a true goal without quantifiers.
fn verdict(system: &RuleSystem, property: &Property, proof: &Proof) -> Result<(), String> {
    let (mut proof, budget) = (proof.clone(), &Budget::unlimited());
    for (session, evidence) in proof.sessions(system, property, budget).iter().flatten().zip(&mut proof.evidence) {
        let alone = |goal| Part { goals: vec![goal], ..Part::default() };
        evidence.parts = session.open_goals().into_iter().map(alone).collect();
    }
    check(system, property, &proof, budget).unwrap()
}

fn proof(terms: &Terms, strategies: Vec<Strategy>, arguments: Vec<Argument>) -> Proof {
    let evidence = vec![Evidence::default(); arguments.len()];
    let arguments = arguments.into_iter().map(|argument| Stored::export(terms, argument)).collect();
    Proof { version: VERSION, prophecies: None, strategies: Stored::export(terms, strategies), arguments, evidence }
}

#[test]
fn a_rank_rises_also_through_an_update_of_a_wider_type() {
    let text = "shared on: bool\nrule off when on { on := false }\nproperty it: forall a. F false";
    let mut protocol = read(text);
    let (system, property) = (&mut protocol.system, &protocol.properties[0]);
    let terms = &mut system.terms;
    let on = terms.state_variables().next().unwrap();
    let wide = terms.add_variable("wide", &[], Domain::boolean().with(Value::NONE), Kind::State, Span::default());
    let (rank, value) = (terms.read(on, 0, &[]), terms.read(wide, 0, &[]));
    let (is_off, is_true) = (terms.not(rank), terms.is(value, Value::Bool(true)));
    let guard = terms.and([is_off, is_true]);
    system.rules.push(Rule::new("on", Vec::new(), guard, vec![Update { variable: on, value }]));
    system.initial = is_true;
    let limit = Some(vec![Deduction::Settles { rank: Open::closed(rank), direction: None }]);
    let argument = Argument { closures: Vec::new(), lemmas: vec![Open::closed(is_true)], limit };
    let flaw = verdict(system, property, &proof(&system.terms, Vec::new(), vec![argument])).unwrap_err();
    assert!(flaw.contains("`on` agrees with part 1 of the ranking"), "{flaw}");
}

#[test]
fn a_lemma_may_read_a_table_at_an_index_of_another_type() {
    let text = "shared n: 0..1\nshared t: bool -> bool = false\nrule r { for b: bool { t[b] := b & t[b] } }\n\
                property it: forall a. G !t_a[true]";
    let mut protocol = read(text);
    let terms = &mut protocol.system.terms;
    let [number, table] = terms.state_variables().collect::<Vec<_>>()[..] else { panic!() };
    let index = terms.read(number, 0, &[]);
    let [odd, plain] = [index, Term::TRUE].map(|index| terms.read(table, 0, &[index]));
    let lemmas = [odd, plain].map(|entry| Open::closed(terms.not(entry))).to_vec();
    let proof = proof(terms, Vec::new(), vec![Argument { closures: Vec::new(), lemmas, limit: None }]);
    assert_eq!(verdict(&protocol.system, &protocol.properties[0], &proof), Ok(()));
}

#[test]
fn a_count_over_the_widest_range_keeps_its_values() {
    let mut terms = Terms::default();
    let binder = terms.binder("n", Domain::range(i64::MIN, i64::MAX));
    let count = terms.count(binder, Term::FALSE);
    assert_ne!(terms.is(count, Value::Number(0)), Term::FALSE);
}

#[test]
fn a_quantifier_over_every_number_and_the_processes_is_refused() {
    let mut protocol = read("var on: bool\nrule r { }\nproperty it: always(on[i])");
    let terms = &mut protocol.system.terms;
    let binder = terms.binder("n", Domain::range(i64::MIN, i64::MAX).union(&Domain::sort(Sort::PROCESS)));
    let on = terms.state_variables().next().unwrap();
    let index = terms.bound(binder);
    let body = terms.read(on, 0, &[index]);
    let lemmas = vec![Open::closed(terms.exists(&[binder], body))];
    let proof = proof(terms, Vec::new(), vec![Argument { closures: Vec::new(), lemmas, limit: None }]);
    assert!(verdict(&protocol.system, &protocol.properties[0], &proof).unwrap_err().contains("a type has more than"));
}

#[test]
fn a_witness_starts_from_the_present_of_earlier_traces_alone() {
    let protocol = read("shared s: bool\nrule r { s := any }\nproperty it: forall a. exists b. s_b <-> X s_a");
    let (system, property) = (&protocol.system, &protocol.properties[0]);
    for (copy, trace, cause) in [(0, 1, "next state"), (1, 0, "later trace")] {
        let mut product = Product::new(system, property).unwrap();
        let value = product.system.terms.read(product.copies[copy][0], trace, &[]);
        let start = vec![("s".to_owned(), Open::closed(value))];
        let strategy = Strategy { start, ..Strategy::copying(0, vec![Answer::Same]) };
        let flaw = verdict(system, property, &proof(&product.system.terms, vec![strategy], Vec::new())).unwrap_err();
        assert!(flaw.contains(cause), "{flaw}");
    }
}

#[test]
fn a_reply_fixes_a_choice_within_its_type_and_from_earlier_traces_alone() {
    let protocol = read(
        "shared s: 0..1\nrule r { }\nshared t: bool -> 0..1\n\
                         rule q { for b: bool { t[b] := any } }\nproperty it: forall a. exists b. G s_a = s_b",
    );
    let (system, property) = (&protocol.system, &protocol.properties[0]);
    for is_of_witness in [false, true] {
        let mut product = Product::new(system, property).unwrap();
        let terms = &mut product.system.terms;
        let body = if is_of_witness { terms.read(product.copies[1][0], 1, &[]) } else { terms.number(2) };
        let choice = terms.variable(system.rules[1].choices[0]).clone();
        let choices = vec![(choice.name, Open { binders: choice.indices.to_vec(), body })];
        let replies = vec![Reply { asked: 0, rule: 1, when: Open::closed(Term::TRUE), choices }];
        let strategy = Strategy { replies, ..Strategy::copying(0, vec![Answer::Same]) };
        let flaw = verdict(system, property, &proof(terms, vec![strategy], Vec::new())).unwrap_err();
        assert!(flaw.contains("is not of its type, or reads a later trace"), "{flaw}");
    }
}

#[test]
fn a_set_of_processes_is_not_taken_for_a_process() {
    let text = "shared bad: bool = false\nrule r when exists S. count(j. j in S) = 2 { bad := true }\n\
                property it: always(!bad)";
    let mut protocol = read(text);
    let terms = &mut protocol.system.terms;
    let bad = terms.state_variables().next().unwrap();
    let is_bad = terms.read(bad, 0, &[]);
    let lemma = terms.not(is_bad);
    let argument = Argument { closures: Vec::new(), lemmas: vec![Open::closed(lemma)], limit: None };
    let mut proof = proof(terms, Vec::new(), vec![argument]);
    proof.evidence[0].by_automata.push(0);
    assert!(verdict(&protocol.system, &protocol.properties[0], &proof).unwrap_err().contains("sets of processes"));
}

#[test]
fn the_start_cannot_borrow_the_lemmas_from_a_goal_beside_it() {
    let mut protocol = read("shared bad: bool\nrule r { bad := false }\nproperty it: always(!bad)");
    let terms = &mut protocol.system.terms;
    let bad = terms.state_variables().next().unwrap();
    let is_bad = terms.read(bad, 0, &[]);
    let lemmas = vec![Open::closed(terms.not(is_bad))];
    let mut proof = proof(terms, Vec::new(), vec![Argument { closures: Vec::new(), lemmas, limit: None }]);
    let (system, property, budget) = (&protocol.system, &protocol.properties[0], &Budget::unlimited());
    let mut session = proof.sessions(system, property, budget).unwrap().remove(0);
    let goals = session.open_goals();
    assert!(goals.len() > 1 && session.round(true, budget).unwrap().refute(goals[0]).is_err());
    proof.evidence[0].parts.push(Part { goals, ..Part::default() });
    assert!(check(system, property, &proof, budget).unwrap().unwrap_err().contains("the start is right"));
}
