//! The logic, the lines of evidence and their clauses, against the meaning that `structures.rs` gives them.

use hyperreg_budget::Budget;
use hyperreg_model::rules::{Side, Sort};
use hyperreg_solvers::{Backend, Builder};
use hyperreg_testkit::seeds;

use super::generator::{DATA, ENDLESS, Generator, INTEGERS, LINE};
use super::structures::Structure;
use crate::quantified::logic::{Expr, Function, Logic, Name, Op, Range, Type};
use crate::quantified::{Clauses, Halt, Line};

const KINDS: usize = 8;
const GENERATORS: [fn(u64) -> Generator; 2] = [Generator::new, Generator::with_integers];

fn clause(line: &Line, logic: &mut Logic) -> Option<Vec<Expr>> {
    Halt::split(line.clause(logic, &Budget::unlimited())).unwrap().ok()
}

fn is_true(clause: &[Expr], logic: &Logic, structure: &mut Structure) -> bool {
    clause.iter().any(|&formula| structure.holds(logic, formula))
}

fn random_structure(seed: u64) -> Structure {
    let size = i128::from(seed % 4);
    Structure::random(&[1 + size, 2 + size / 2, 1 + size], seed)
}

#[test]
fn the_clause_of_every_accepted_line_is_true() {
    let mut seen = [[0; 2]; KINDS];
    for seed in seeds(4000) {
        let (mut generator, kind) = (Generator::new(seed), seed as usize % KINDS);
        let (line, logic) = (generator.line(kind), &mut generator.logic);
        let clause = clause(&line, logic);
        seen[kind][usize::from(clause.is_some())] += 1;
        let Some(clause) = clause else { continue };
        assert!(clause.iter().all(|&it| logic.type_of(it) == Type::Formula && logic.is_closed(it)), "seed {seed}");
        for sizes in [[1, 2, 1], [2, 2, 2]] {
            assert!(Structure::all(&sizes, |it| is_true(&clause, logic, it)), "seed {seed}, {sizes:?}: {line:?}");
        }
        assert!((0..24).all(|at| is_true(&clause, logic, &mut random_structure(at))), "seed {seed}: {line:?}");
    }
    assert!(seen.iter().all(|&[refused, accepted]| refused > 40 && accepted > 40), "{seen:?}");
}

#[test]
fn the_clause_of_every_accepted_line_about_integers_is_true() {
    let mut seen = [[0; 2]; KINDS + 2];
    for seed in seeds(5000) {
        let (mut generator, kind) = (Generator::with_integers(seed), seed as usize % seen.len());
        let (line, logic) = (generator.line(kind), &mut generator.logic);
        let clause = clause(&line, logic);
        seen[kind][usize::from(clause.is_some())] += 1;
        let Some(clause) = clause else { continue };
        assert!(clause.iter().all(|&it| logic.type_of(it) == Type::Formula && logic.is_closed(it)), "seed {seed}");
        assert!((0..48).all(|at| is_true(&clause, logic, &mut random_structure(at))), "seed {seed}: {line:?}");
    }
    assert!(seen.iter().all(|&[refused, accepted]| refused > 20 && accepted > 40), "{seen:?}");
}

#[test]
fn integers_have_a_least_member_only_from_below_and_from_0_on() {
    let logic = &mut Generator::new(0).logic;
    let pair = [1, 0].map(|index| logic.bound(index, INTEGERS));
    let [below, above] = [[-1, 1, -1], [1, -1, -1]].map(|it| logic.make(Op::NonNegative(it.into()), &pair).unwrap());
    let is_negative = logic.make(Op::NonNegative([-1, -1].into()), &pair[1..]).unwrap();
    assert!(clause(&Line::Least { sort: INTEGERS, set: Expr::TRUE, order: above }, logic).is_none());
    let negatives = clause(&Line::Least { sort: INTEGERS, set: is_negative, order: below }, logic).unwrap();
    assert!(negatives.contains(&Expr::TRUE), "the set counts as empty");
}

#[test]
fn the_range_of_a_function_is_not_empty() {
    let (logic, result) = (&mut Generator::new(0).logic, Type::Element(INTEGERS));
    let function = |range| Function { name: Name::Constant(0), arguments: Vec::new(), result, range };
    assert!(logic.declare(function(Range(Some(1), Some(1)))).is_ok());
    assert!(logic.declare(function(Range(Some(1), Some(0)))).is_err());
}

#[test]
fn an_induction_along_any_relation_is_true() {
    let mut generator = Generator::new(0);
    let functions = [1, 2].map(|arity| generator.function(0, &[LINE; 2][..arity], Type::Choice(2)));
    let logic = &mut generator.logic;
    let [outer, inner] = [1, 0].map(|index| logic.bound(index, LINE));
    let mut holds = |function: &Op, arguments: &[Expr]| {
        let choice = logic.make(function.clone(), arguments).unwrap();
        logic.make(Op::Is(1), &[choice]).unwrap()
    };
    let set = holds(&functions[0], &[inner]);
    for order in [[outer, inner], [inner, outer]].map(|pair| holds(&functions[1], &pair)) {
        let clause = clause(&Line::Least { sort: LINE, set, order }, logic).unwrap();
        assert!((1..=3).all(|size| Structure::all(&[size], |it| is_true(&clause, logic, it))));
        // No part can be spared, which also shows that the structures are varied enough to find a fault.
        for spared in 0..clause.len() {
            let rest = [&clause[..spared], &clause[spared + 1..]].concat();
            assert!(!Structure::all(&[3], |it| is_true(&rest, logic, it)), "part {spared}");
        }
    }
}

#[test]
fn constructors_keep_the_meaning_of_what_they_simplify() {
    let mut compared = 0;
    for (seed, new) in seeds(1500).flat_map(|seed| GENERATORS.map(|new| (seed, new))) {
        let mut generator = new(seed);
        generator.formula(3);
        let (logic, structure) = (&generator.logic, &mut random_structure(seed));
        for (op, operands, made) in &generator.made {
            let scope = &mut vec![(LINE, i128::from(seed % 4)); 8];
            let written = structure.apply(logic, op, operands, scope);
            assert_eq!(structure.value(logic, *made, scope), written, "seed {seed}: {op:?} of {operands:?}");
            compared += usize::from(logic.node(*made) != (op, &operands[..]));
        }
    }
    assert!(compared > 2000, "only {compared} operations were simplified");
}

#[test]
fn the_clauses_allow_all_that_is_true_in_a_structure() {
    let mut refuted = 0;
    for (seed, new) in seeds(400).flat_map(|seed| GENERATORS.map(|new| (seed, new))) {
        let (mut generator, mut structure, budget) = (new(seed), random_structure(seed), Budget::unlimited());
        let mut formulas: Vec<Expr> = (0..24).map(|at| generator.formula(at % 3)).collect();
        let logic = &generator.logic;
        formulas.retain(|&it| logic.has_type(it, Type::Formula) && logic.is_closed(it));
        formulas.iter_mut().for_each(|it| *it = it.negated_if(!structure.holds(logic, *it)));
        let mut clauses = Clauses::new(Backend::default().open(budget.interrupt()), logic, &budget);
        let (&last, earlier) = formulas.split_last().unwrap();
        earlier.iter().for_each(|&formula| clauses.require(logic, &[formula]).unwrap());
        let last = clauses.encode(logic, last).unwrap();
        assert!(clauses.solve(last).unwrap().is_some(), "seed {seed}");
        refuted += usize::from(last != Builder::TRUE && clauses.solve(!last).unwrap().is_none());
    }
    assert!(refuted > 80, "only {refuted} falsehoods were refuted");
}

#[test]
fn each_operation_and_line_needs_the_traits_of_its_sort() {
    for (sort, is_finite, is_ordered) in
        [(LINE, true, true), (DATA, true, false), (ENDLESS, false, true), (INTEGERS, false, true)]
    {
        let mut generator = Generator::new(0);
        let constant = generator.function(0, &[], Type::Element(sort));
        let logic = &mut generator.logic;
        let pair = [logic.make(constant, &[]).unwrap(), logic.bound(0, sort)];
        assert!(logic.make(Op::Equal, &pair).is_ok());
        assert_eq!(logic.make(Op::Less, &pair).is_ok(), is_ordered);
        assert_eq!(logic.make(Op::Count(sort), &[Expr::TRUE]).is_ok(), is_finite);
        let zero = logic.make(Op::Linear([0].into()), &[]).unwrap();
        for op in [Op::Total(sort), Op::Greatest(sort)] {
            assert_eq!(logic.make(op, &[Expr::TRUE, zero]).is_ok(), is_finite);
        }
        for side in [Side::Left, Side::Right] {
            assert_eq!(logic.make(Op::End(side, sort), &[]).is_ok(), is_finite && is_ordered);
            assert_eq!(logic.make(Op::Next(side), &pair[..1]).is_ok(), is_finite && is_ordered);
        }
        for line in [Line::Size(sort), Line::Least { sort, set: Expr::TRUE, order: Expr::FALSE }] {
            assert_eq!(clause(&line, logic).is_some(), is_finite, "{line:?}");
        }
    }
    let (logic, unknown) = (&mut Generator::new(0).logic, Sort(4));
    assert!([Op::Forall(unknown), Op::Count(unknown)].into_iter().all(|op| logic.make(op, &[Expr::TRUE]).is_err()));
    assert!([Op::Bound(0, unknown), Op::End(Side::Left, unknown)].into_iter().all(|op| logic.make(op, &[]).is_err()));
    assert!(clause(&Line::Least { sort: unknown, set: Expr::TRUE, order: Expr::FALSE }, logic).is_none());
}
