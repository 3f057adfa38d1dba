//! Evidence with a line or a goal dropped or changed, and evidence that is made to exhaust the checker.

use std::collections::HashSet;
use std::mem::discriminant;

use hyperreg_budget::Budget;
use hyperreg_check::quantified::{Checked, Direction, Evidence, Goals, Halt, Line, Obligation, Open, Session};
use hyperreg_model::rules::{Node, Term, Terms};
use hyperreg_prover::{Effort, Extreme, Finding, close_goal, is_inductive};
use hyperreg_race::portfolio::attempt;
use hyperreg_testkit::on_a_full_stack;
use serde_json::{Value, json};

use super::read;
use crate::certificate::smt2;

/// Premises, and a conclusion that follows from them. Together they need every kind of line.
const ENTAILMENTS: [(&str, &str); 10] = [
    ("(forall i. exists j. p[i] -> q[j]) & (exists i. p[i])", "exists j. q[j]"),
    ("2 * count(j. p[j]) > count(j. true) & 2 * count(j. q[j]) > count(j. true)", "exists j. p[j] & q[j]"),
    ("count(j. p[j]) > count(j. true) / 2", "2 * count(j. p[j]) > count(j. true)"),
    ("true", "count(j. true) >= 3"),
    ("forall i, j. to[i] = to[j] -> i = j", "count(j. p[to[j]]) = count(j. p[j])"),
    ("forall i. i != owner -> !p[i]", "count(j. p[j]) < 2"),
    ("forall i. (forall j. j < i -> p[j]) -> p[i]", "forall i. p[i]"),
    ("sum(j. n[j]) < 1", "n[owner] < 1"),
    ("max(j. n[j]) < 1", "n[owner] < 1"),
    ("n[owner] < n[first] & n[first] < n[last]", "n[owner] + 1 < n[last]"),
];

struct Entailment {
    terms: Terms,
    premise: Term,
    conclusion: Term,
}

impl Entailment {
    fn new((premise, conclusion): (&str, &str)) -> Entailment {
        let declared =
            "line of at least 3 processes\nvar p, q: bool\nvar to: process\nshared owner: process\nvar n: nat";
        let system = read(&format!("{declared}\ninvariant given: {premise}\ninvariant asked: {conclusion}")).system;
        let [premise, conclusion] = [0, 1].map(|at| system.invariants[at].check.holds);
        Entailment { terms: system.terms, premise, conclusion }
    }

    fn session(&self, budget: &Budget) -> Session {
        let obligation = Obligation::new("it follows".to_owned(), Vec::new(), self.premise, self.conclusion);
        Session::new(Goals::new(self.terms.clone(), Vec::new(), vec![obligation]).unwrap(), budget)
    }

    /// A universal conclusion is proved by induction from the left.
    fn evidence(&self) -> Evidence {
        let (mut entailment, mut sets) = (Entailment { terms: self.terms.clone(), ..*self }, Vec::new());
        if let Node::Forall(binder, body) = *self.terms.node(self.conclusion) {
            let set = Open { binders: vec![binder], body: entailment.terms.not(body) };
            sets.push(Extreme { set, direction: Direction::FromLeft, order: None });
        }
        let budget = &Budget::unlimited();
        let mut session = entailment.session(budget);
        for goal in session.open_goals() {
            assert_eq!(close_goal(&mut session, goal, &sets, &Effort::USUAL, budget).unwrap(), Finding::Proved);
        }
        session.evidence()
    }

    fn verdict(&self, evidence: &Evidence) -> Checked<()> {
        Halt::split(self.session(&Budget::unlimited()).replay(evidence)).unwrap()
    }
}

/// The line with one of its expressions negated, or with the sign of one of its factors changed.
fn changes(line: &Line) -> Vec<Line> {
    let mut changed = Vec::new();
    for at in 0..line.clone().expressions().len() {
        let (mut negated, mut reweighed) = (line.clone(), line.clone());
        let expression = negated.expressions().remove(at);
        *expression = !*expression;
        changed.push(negated);
        if let Line::Arithmetic(factors) | Line::Sum { counts: factors, .. } | Line::Total { sums: factors, .. } =
            &mut reweighed
            && let Some((_, factor)) = factors.get_mut(at)
        {
            *factor = -*factor;
            changed.push(reweighed);
        }
    }
    changed
}

#[test]
fn a_line_that_matters_can_be_neither_dropped_nor_changed() {
    let mut kinds = HashSet::new();
    for texts in ENTAILMENTS {
        let entailment = Entailment::new(texts);
        let mut evidence = entailment.evidence();
        assert_eq!(entailment.verdict(&evidence), Ok(()), "{texts:?}");
        assert_eq!(evidence.parts.len(), 1);
        // The prover also lists lines that it did not need in the end.
        for at in (0..evidence.parts[0].lines.len()).rev() {
            let mut shorter = evidence.clone();
            shorter.parts[0].lines.remove(at);
            if entailment.verdict(&shorter).is_ok() {
                evidence = shorter;
            }
        }
        assert!(!evidence.parts[0].lines.is_empty(), "{texts:?}");
        for (at, line) in evidence.parts[0].lines.iter().enumerate() {
            kinds.insert(discriminant(line));
            for replacement in changes(line).into_iter().map(Some).chain([None]) {
                let mut forged = evidence.clone();
                forged.parts[0].lines.splice(at..=at, replacement.clone());
                assert!(entailment.verdict(&forged).is_err(), "{texts:?}: {replacement:?} for {line:?}");
            }
        }
        for (goals, flaw) in [(vec![], "it is not shown"), (vec![0, 1], "does not have")] {
            evidence.parts[0].goals = goals;
            assert!(entailment.verdict(&evidence).unwrap_err().contains(flaw), "{texts:?}");
        }
    }
    assert_eq!(kinds.len(), 10, "{kinds:?}");
}

#[test]
fn evidence_shows_nothing_once_a_premise_is_gone() {
    for (premise, conclusion) in ENTAILMENTS.into_iter().filter(|(premise, _)| *premise != "true") {
        let evidence = Entailment::new((premise, conclusion)).evidence();
        let weaker = Entailment::new((&format!("({premise}) | q[owner]"), conclusion));
        assert!(weaker.verdict(&evidence).unwrap_err().contains("it is not shown"), "{premise}");
    }
}

#[test]
fn the_prover_takes_no_set_of_processes_for_a_process() {
    let text =
        "shared bad: bool = false\nrule r when exists S. count(j. j in S) = 2 { bad := true }\ninvariant it: !bad";
    let system = read(text).system;
    assert!(!is_inductive(&system, &[system.invariants[0].check.holds], &Budget::unlimited()).unwrap());
}

/// Evidence whose table starts with a constant (row 0) and a variable (row 1), and has a function of two elements.
fn forged(rows: impl IntoIterator<Item = Value>, lines: Vec<Value>) -> Evidence {
    let function =
        |arguments: &[u32]| json!({"name": {"constant": 0}, "arguments": arguments, "result": {"element": 0}});
    let rows: Vec<Value> =
        [json!([{"apply": 0}, []]), json!([{"bound": [0, 0]}, []])].into_iter().chain(rows).collect();
    let (functions, parts) = ([function(&[]), function(&[0, 0])], json!([{"goals": [0], "lines": lines}]));
    serde_json::from_value(json!({"functions": functions, "rows": rows, "parts": parts, "by_automata": []})).unwrap()
}

/// Rows that apply the function to the row before, twice. As a tree, the last one is exponentially large.
fn tower(height: usize) -> impl Iterator<Item = Value> {
    (1..=height).map(|below| json!([{"apply": 1}, [2 * below, 2 * below]]))
}

#[test]
fn a_tower_of_shared_terms_is_neither_unfolded_nor_followed_without_end() {
    on_a_full_stack(|| {
        let (entailment, budget) = (Entailment::new(("true", "p[owner]")), &Budget::unlimited());
        let least = |height: usize| {
            let line = json!({"least": {"sort": 0, "set": 2 * (height + 2), "order": 2 * (height + 2)}});
            forged(tower(height).chain([json!(["equal", [0, 2 * (height + 1)]])]), vec![line])
        };
        assert!(entailment.verdict(&least(100_000)).unwrap_err().contains("too deep"));
        assert!(entailment.verdict(&least(1000)).unwrap_err().contains("it is not shown"));
        let mut session = entailment.session(budget);
        let parts = session.read(&least(20)).unwrap();
        assert!(smt2::obligations(vec![(session, parts)], budget).unwrap().len() < 100_000);
    });
}

#[test]
fn the_deepest_formula_that_is_read_fits_the_stack_of_a_worker() {
    let deepest = |depth: usize| {
        let mut rows = vec![json!([{"apply": 1}, [2, 2]]), json!(["equal", [0, 2]]), json!(["equal", [2, 4]])];
        rows.extend((4..depth).map(|below| json!(["and", [6, 2 * below + 1]])));
        rows.extend([json!([{"forall": 0}, [2 * depth]]), json!([{"apply": 1}, [0, 0]])]);
        forged(rows, vec![json!({"instance": {"formula": 2 * (depth + 1), "terms": [2 * (depth + 2)]}})])
    };
    let replay = move || {
        let flaw = |depth| Entailment::new(("true", "p[owner]")).verdict(&deepest(depth)).unwrap_err();
        assert!(flaw(7990).contains("it is not shown") && flaw(8010).contains("too deep"));
    };
    // No worker has less.
    std::thread::Builder::new().stack_size(16 << 20).spawn(replay).unwrap().join().unwrap();
}

#[test]
fn lines_that_only_make_expressions_are_paid_for() {
    on_a_full_stack(|| {
        // Each line copies the tower under quantifiers, where the solver never sees it.
        let (height, lines) = (500, 200);
        let mut rows: Vec<Value> = tower(height).chain([json!(["equal", [0, 2 * (height + 1)]])]).collect();
        rows.push(json!([{"count": 0}, [2 * (height + 2)]]));
        let image = |at: usize| 2 * (height + 4 + at);
        rows.extend((0..lines).map(|at| json!([{"apply": 1}, [0, if at == 0 { 2 } else { image(at - 1) }]])));
        let line = |at| json!({"renaming": {"count": 2 * (height + 3), "image": image(at)}});
        let (entailment, evidence) =
            (Entailment::new(("true", "p[owner]")), forged(rows, (0..lines).map(line).collect()));
        let replay = |budget| Halt::split(entailment.session(&budget).replay(&evidence));
        assert_eq!(attempt(&Budget::unlimited(), (height * lines / 2) as u64, replay).unwrap(), None);
    });
}
