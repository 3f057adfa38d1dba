//! The decision of obligations, on random conjunctions that grow until they are refuted.

use fastrand::Rng;
use hyperreg_automata::Bdds;
use hyperreg_budget::Budget;
use hyperreg_check::quantified::{Evidence, Goals, Obligation, Session, Words};
use hyperreg_circuit::{Clauses, Compiler};
use hyperreg_model::rules::{Bound, Instance, RuleSystem, Term, Terms};
use hyperreg_prover::close_all;
use hyperreg_race::portfolio::attempt;
use hyperreg_solvers::{Backend, Builder};
use hyperreg_testkit::{has_tool, seeds, systems as random};

use super::{read, small_sizes, z3};

const CONDITIONS: usize = 12;
const WORK: u64 = 2_000_000;

fn pick<'a>(rng: &mut Rng, items: &[&'a str]) -> &'a str {
    items[rng.usize(..items.len())]
}

/// A comparison of counts, or a statement about a few members of the sets.
fn threshold(rng: &mut Rng) -> String {
    let sets = [
        "p[j]",
        "p[j]",
        "!p[j]",
        "q[j]",
        "!q[j]",
        "p[j] & q[j]",
        "p[j] | j = i",
        "q[j] & j != i",
        "t[i][j]",
        "p[j] | j = owner",
        "q[j] & j != right(i)",
    ];
    let (set, other) = (pick(rng, &sets), pick(rng, &sets));
    let (count, all) = (format!("count(j. {set})"), "count(j. true)");
    let relation = pick(rng, &["<", "<=", ">", ">", ">=", ">=", "=", "!="]);
    let (times, share, more) = (rng.u8(1..4), rng.u8(1..3), rng.u8(..4));
    let body = match rng.u8(..11) {
        0 | 1 => format!("{count} {relation} {more}"),
        2 => format!("{count} {relation} k + {}", more % 2),
        3 | 4 => format!("{times} * {count} {relation} {share} * {all} {} {}", pick(rng, &["+", "-"]), more % 3),
        5 => format!("{count} {relation} {share} * {all} / {times} + {}", more % 2),
        6 => format!("{all} / {times} {relation} {count}"),
        7 => format!("{count} + {} {relation} count(j. {other})", more % 2),
        8 => format!("forall j. !({set}) | !({other})"),
        9 => format!("forall j, m. j != m & ({set}) -> !({})", set.replace('j', "m")),
        _ => format!("exists j. ({set}) & ({other})"),
    };
    format!("{} i. {body}", pick(rng, &["forall", "exists"]))
}

/// A comparison of a count with the same count through a table of pointers, or a statement about that table.
fn renaming(rng: &mut Rng) -> String {
    let mut count = || {
        let (set, place) = (pick(rng, &["p", "p", "!p", "q"]), pick(rng, &["j", "to[j]"]));
        format!("count(j. {set}[{place}])")
    };
    let (one, other, relation) = (count(), count(), pick(rng, &["<", "<=", "=", "!="]));
    let tables = [
        "forall i, j. to[i] = to[j] -> i = j",
        "forall i. to[to[i]] = i",
        "forall i, j. p[i] & to[i] = to[j] -> i = j",
        "forall i. p[to[i]] -> q[i]",
    ];
    match rng.u8(..8) {
        0..3 => pick(rng, &tables).to_owned(),
        3 => format!("{one} % 2 {relation} {other} % 2"),
        4 => format!("({one} - 2) / 2 {relation} {other} / -2 + {}", rng.u8(..3)),
        _ => format!("{one} {relation} {other}"),
    }
}

/// A statement about the order, the ends and the neighbours.
fn placement(rng: &mut Rng) -> String {
    let mut atom = || {
        let places = ["i", "i", "j", "j", "first", "last", "left(i)", "right(i)", "right(right(j))", "left(owner)"];
        let (one, other) = (pick(rng, &places), pick(rng, &places));
        match rng.u8(..6) {
            0 | 1 => format!("{}p[{one}]", pick(rng, &["", "!"])),
            2 => format!("owner {} {one}", pick(rng, &["=", "!="])),
            _ => format!("{one} {} {other}", pick(rng, &["=", "!=", "<", "<="])),
        }
    };
    let (left, right) = (atom(), atom());
    let (outer, inner) = (pick(rng, &["forall", "exists"]), pick(rng, &["forall", "exists"]));
    format!("{outer} i. {inner} j. ({left}) {} ({right})", pick(rng, &["&", "|", "|", "<->"]))
}

fn written(rng: &mut Rng, condition: fn(&mut Rng) -> String) -> (Terms, Vec<Term>, String) {
    let mut text = format!("{} of at least {} processes\n", pick(rng, &["line", "ring"]), [1, 1, 2, 3][rng.usize(..4)]);
    text += "var p, q: bool\nvar t: process -> bool\nshared k: 0..2\nshared owner: process?\nvar to: process\n";
    text.extend((0..CONDITIONS).map(|at| format!("invariant c{at}: {}\n", condition(rng))));
    let system = read(&text).system;
    let conditions = system.invariants.iter().map(|invariant| invariant.check.holds).collect();
    (system.terms, conditions, text)
}

/// A comparison of numbers. No quantifier and no index goes past the margin of a twin, so a model with small numbers is a real one.
fn comparison(rng: &mut Rng, terms: &[&str]) -> String {
    let mut side = || match (rng.u8(..12), pick(rng, terms), pick(rng, terms)) {
        (0, one, other) => format!("{one} + {other}"),
        (1, one, other) => format!("{one} - {other}"),
        (2, one, _) => format!("{one} + 1"),
        (3, one, _) => format!("({one} - 1) {} {}", pick(rng, &["/", "mod"]), pick(rng, &["2", "3", "-2"])),
        (4, one, other) => format!("{}({one}, {other})", pick(rng, &["min", "max"])),
        (5, ..) => rng.u8(..3).to_string(),
        (_, one, _) => one.to_owned(),
    };
    let (left, right) = (side(), side());
    format!("{left} {} {right}", pick(rng, &["<", "<", "<=", "=", "=", "!=", ">"]))
}

/// A statement about numbers and about tables over them.
fn table(rng: &mut Rng) -> String {
    let terms = ["x", "x", "y", "z", "k", "f[x]", "f[y]", "f[k]", "f[k + 1]", "f[x - 1]", "f[z]", "narrow[x]"];
    let atom = match rng.u8(..8) {
        0 => format!("maybe {} {}", pick(rng, &["<", "=", "!=", ">="]), pick(rng, &["x", "k", "0", "f[y]"])),
        1 => format!("{}on[{}]", pick(rng, &["", "!"]), pick(rng, &["x", "y", "z", "k", "x + 1", "k - 1"])),
        2 if rng.bool() => {
            format!("wide {} {}", pick(rng, &["<", "=", ">"]), pick(rng, &["x", "k", "z + 297", "f[y]"]))
        }
        _ => comparison(rng, &terms),
    };
    if rng.bool() { format!("forall k: nat. k < 2 -> {atom}") } else { format!("exists k: nat. k < 2 & {atom}") }
}

/// A statement about sums and extremes over the processes.
fn total(rng: &mut Rng) -> String {
    let bodies =
        ["n[j]", "n[j]", "d[j]", "n[j] + d[j]", "n[j] + 1", "p[j] ? n[j] : 0", "j = i ? x : n[j]", "maybe[j] + 1"];
    let folds = ["sum", "sum", "sum", "max", "min"].map(|fold| format!("{fold}(j. {})", pick(rng, &bodies)));
    let terms = ["x", "0", "n[i]", "n[i]", "d[i]", "count(j. n[j] > 0)", "sum(j. n[j])"];
    let left = if rng.u8(..3) == 0 { pick(rng, &terms) } else { &folds[rng.usize(..folds.len())] };
    let (right, relation) = (pick(rng, &terms), pick(rng, &["<", "<=", "=", "!=", ">"]));
    format!("{} i. {left} {relation} {right} + {}", pick(rng, &["forall", "exists"]), rng.u8(..2))
}

fn numeric(seed: u64, declared: &str, condition: fn(&mut Rng) -> String) -> (Terms, Vec<Term>, String) {
    let (mut text, rng) = (declared.to_owned(), &mut Rng::with_seed(seed));
    text.extend((0..CONDITIONS).map(|at| format!("\ninvariant c{at}: {}", condition(rng))));
    let system = read(&text).system;
    let conditions = system.invariants.iter().map(|invariant| invariant.check.holds).collect();
    (system.terms, conditions, text)
}

fn generated(seed: u64) -> (Terms, Vec<Term>, String) {
    let mut terms = random::system(seed).0.terms;
    let conditions = random::conditions(&mut terms, seed, CONDITIONS);
    // A sort of fixed size has constants in place of names.
    terms.sorts[seed as usize / 3 % 2].fixed = seed.is_multiple_of(5).then_some(2);
    (terms, conditions, String::new())
}

fn has_model(terms: &Terms, conditions: &[Term], sizes: Vec<usize>) -> bool {
    let terms = &RuleSystem::new(terms.clone()).twin(Bound { greatest: 3, has_margin: true }).terms;
    let (budget, instance) = (Budget::unlimited(), Instance::new(terms, sizes));
    let builder = Builder::new(Backend::default().open(budget.interrupt()));
    let mut compiler = Compiler::new(Clauses::new(builder, terms, &instance), instance, &budget);
    let bits: Vec<_> = conditions.iter().map(|&condition| compiler.bit(terms, condition).unwrap()).collect();
    compiler.circuit.builder.solve(&bits).unwrap().is_some()
}

/// The question whether the conditions contradict each other. They stand as lemmas, as a premise and as
/// the negation of a conclusion, since each is encoded in a way of its own.
fn contradiction(terms: &Terms, conditions: &[Term]) -> Option<Goals> {
    let (mut terms, (&last, earlier)) = (terms.clone(), conditions.split_last()?);
    let (lemmas, premises) = earlier.split_at(earlier.len() / 2);
    let (premise, conclusion) = (terms.and(premises.iter().copied()), terms.not(last));
    let obligation = Obligation::new("the conditions clash".to_owned(), Vec::new(), premise, conclusion);
    Goals::new(terms, lemmas.to_vec(), vec![obligation]).ok()
}

fn session(terms: &Terms, conditions: &[Term], budget: &Budget) -> Session {
    Session::new(contradiction(terms, conditions).unwrap(), budget)
}

/// The evidence with which the prover closes every goal, if it does. The checker must accept it when it is replayed.
fn refutation(terms: &Terms, conditions: &[Term]) -> Option<Evidence> {
    let prove = |budget| {
        let mut session = session(terms, conditions, &budget);
        close_all(&mut session, &budget)?;
        Ok(session.ensure_closed().ok().map(|()| session.evidence()))
    };
    let evidence = attempt(&Budget::unlimited(), WORK, prove).unwrap()??;
    session(terms, conditions, &Budget::unlimited()).replay(&evidence).unwrap();
    Some(evidence)
}

/// The same by automata alone; `None` if they cannot express the question or take too long.
fn has_no_word(goals: &Goals) -> Option<bool> {
    let refute = |g: &Bdds| {
        let mut words = Words::new(g, goals)?;
        (0..goals.list.len()).try_fold(true, |all, goal| Ok(all && words.refutation(goal)?.is_some()))
    };
    attempt(&Budget::unlimited(), WORK, |budget| Bdds::scope(&budget, refute)).ok()?
}

/// Keeps each condition with which there is still a small model. The checker must never refute those,
/// and should refute most of the others. Some of the questions go to Z3 too.
fn agrees_with_small_sizes(cases: u64, make: impl Fn(u64) -> (Terms, Vec<Term>, String)) {
    agrees_up_to(6, cases, make);
}

/// The same with at most so many processes.
fn agrees_up_to(processes: usize, cases: u64, make: impl Fn(u64) -> (Terms, Vec<Term>, String)) {
    let (has_z3, mut clashes, mut refuted, mut judged) = (has_tool("z3"), 0, 0, [0; 2]);
    for seed in seeds(cases) {
        let ((terms, conditions, text), mut kept) = (make(seed), Vec::new());
        let has_small_model =
            |tried: &[Term]| small_sizes(&terms, processes).into_iter().any(|it| has_model(&terms, tried, it));
        let mut is_judged = !has_z3 || seed % 8 != 0;
        for (at, &condition) in conditions.iter().enumerate() {
            let (tried, case) = ([&kept[..], &[condition]].concat(), format!("seed {seed}, condition {at}\n{text}"));
            let Some(goals) = contradiction(&terms, &tried) else { continue };
            if has_small_model(&tried) {
                assert!(refutation(&terms, &tried).is_none() && has_no_word(&goals) != Some(true), "{case}");
                kept = tried;
            } else if has_small_model(&[condition]) {
                let evidence = refutation(&terms, &tried);
                (clashes, refuted) = (clashes + 1, refuted + usize::from(evidence.is_some()));
                if let Some(evidence) = evidence
                    && !std::mem::replace(&mut is_judged, true)
                {
                    let verdict = z3(vec![Session::new(goals, &Budget::unlimited())], &[evidence]);
                    assert_ne!(verdict, Some(false), "{case}");
                    judged[0] += usize::from(verdict.is_some());
                }
            }
        }
        if let Some(goals) = contradiction(&terms, &kept).filter(|_| has_z3 && seed % 8 == 0) {
            let verdict = z3(vec![Session::new(goals, &Budget::unlimited())], &[Evidence::default()]);
            assert_ne!(verdict, Some(true), "seed {seed}\n{text}");
            judged[1] += usize::from(verdict.is_some());
        }
    }
    println!("{refuted} of {clashes} clashes are refuted; Z3 agrees on {judged:?} with and without a clash");
    assert!(clashes as u64 > cases / 2 && 3 * refuted > 2 * clashes, "{refuted} of {clashes}");
    assert!(!has_z3 || judged.iter().all(|&count| count as u64 > cases / 32), "{judged:?}");
}

#[test]
fn conditions_with_every_feature_are_refuted_only_if_they_have_no_model() {
    agrees_with_small_sizes(120, generated);
}

#[test]
fn thresholds_are_refuted_only_if_they_have_no_model() {
    agrees_with_small_sizes(120, |seed| written(&mut Rng::with_seed(seed), threshold));
}

#[test]
fn renamings_and_quotients_are_refuted_only_if_they_have_no_model() {
    agrees_with_small_sizes(60, |seed| written(&mut Rng::with_seed(seed), renaming));
}

#[test]
fn orders_and_neighbours_are_refuted_only_if_they_have_no_model() {
    agrees_with_small_sizes(120, |seed| written(&mut Rng::with_seed(seed), placement));
}

#[test]
fn numbers_and_their_tables_are_refuted_only_if_they_have_no_model() {
    let declared = "shared x, y: nat\nshared z: int\nshared maybe: nat?\nshared wide: 1..300\n\
                    shared f: nat -> nat\nshared on: nat -> bool\nshared narrow: 0..1 -> int";
    agrees_up_to(1, 120, |seed| numeric(seed, declared, table));
}

#[test]
fn sums_and_extremes_are_refuted_only_if_they_have_no_model() {
    let declared = "line\nshared x: nat\nvar n: nat\nvar d: int\nvar maybe: nat?\nvar p: bool";
    agrees_up_to(3, 24, |seed| numeric(seed, declared, total));
}

/// These conditions are so small that a model, if there is any, has at most six processes.
#[test]
fn automata_refute_exactly_the_orders_and_neighbours_that_have_no_model() {
    let mut seen = [0; 2];
    for seed in seeds(150) {
        let (terms, conditions, text) = written(&mut Rng::with_seed(seed), placement);
        let has_small_model = small_sizes(&terms, 6).into_iter().any(|it| has_model(&terms, &conditions[..3], it));
        if let Some(is_refuted) = has_no_word(&contradiction(&terms, &conditions[..3]).unwrap()) {
            assert_ne!(is_refuted, has_small_model, "seed {seed}\n{text}");
            seen[usize::from(is_refuted)] += 1;
        }
    }
    assert!(seen.iter().all(|&count| count > 20), "{seen:?}");
}
