//! Every operation against truth tables. A function of six variables is a number with a bit for each row.

use fastrand::Rng;
use hyperreg_bdd::{Bdd, Bdds, Var};
use hyperreg_budget::{Budget, Stop};

const VARS: [Var; 6] = [0, 2, 4, 6, 8, 10];

/// The value of a variable in a row. The first variable is the most significant bit.
fn bit(row: u32, var: Var) -> bool {
    row >> (5 - var / 2) & 1 == 1
}

fn rows(holds: impl Fn(u32) -> bool) -> u64 {
    (0..64).filter(|&row| holds(row)).fold(0, |table, row| table | 1 << row)
}

fn table(g: &Bdds, f: Bdd) -> u64 {
    rows(|row| g.holds(f, |var| bit(row, var)))
}

fn function(g: &Bdds, table: u64) -> Bdd {
    g.any((0..64).filter(|row| table >> row & 1 == 1).map(|row| g.number(&VARS, row)))
}

/// The table with the variables of a mask of rows quantified existentially.
fn exists(table: u64, mask: u32) -> u64 {
    rows(|row| (0..64).any(|other| other & !mask == row & !mask && table >> other & 1 == 1))
}

fn random_table(random: &mut Rng) -> u64 {
    let table = (0..random.usize(1..5)).fold(u64::MAX, |table, _| table & random.u64(..));
    let table = exists(table, random.u32(..64) & random.u32(..64));
    if random.bool() { table } else { !table }
}

/// Runs the test on random triples of functions with their tables, and a random mask of rows.
fn for_random_functions(test: impl Fn(&Bdds, [Bdd; 3], [u64; 3], u32)) {
    let mut random = Rng::with_seed(1);
    let g = &Bdds::unlimited();
    for _ in 0..1000 {
        let tables = [(); 3].map(|()| random_table(&mut random));
        test(g, tables.map(|table| function(g, table)), tables, random.u32(..64));
    }
}

#[test]
fn connectives() {
    for_random_functions(|g, [f, h, k], [a, b, c], _| {
        let results = [f, !f, g.and(f, h), g.or(f, h), g.implies(f, h), g.iff(f, h), g.ite(f, h, k), g.all([f, h, k])];
        let expected = [a, !a, a & b, a | b, !a | b, !(a ^ b), a & b | !a & c, a & b & c];
        assert_eq!(results.map(|result| table(g, result)), expected);
        assert_eq!(results, expected.map(|table| function(g, table)), "equal functions are equal values");
        assert_eq!((g.meets(f, h), g.entails(f, h)), (a & b != 0, a & !b == 0));
    });
}

#[test]
fn quantifiers_and_cofactors() {
    for_random_functions(|g, [f, h, _], [a, b, c], mask| {
        let chosen = || VARS.into_iter().filter(|&var| bit(mask, var));
        let (vars, values) = (g.vars(chosen()), c as u32 & mask);
        assert_eq!(table(g, g.exists(vars, f)), exists(a, mask));
        assert_eq!(table(g, g.forall(vars, f)), !exists(!a, mask));
        assert_eq!(table(g, g.and_exists(vars, f, h)), exists(a & b, mask));
        let cube = g.cube(chosen().map(|var| (var, bit(values, var))));
        assert_eq!(table(g, g.cofactor(f, cube)), rows(|row| a >> (row & !mask | values) & 1 == 1));
        assert_eq!(table(g, g.simplify(f, h)) & b, a & b);
    });
}

#[test]
fn renamings() {
    for_random_functions(|g, [f, ..], [a, ..], mask| {
        assert_eq!(rows(|row| g.holds(g.shift(f, 7), |var| bit(row, var - 7))), a);
        let primed = g.prime(f, g.vars(VARS.into_iter().filter(|&var| bit(mask, var))));
        assert!(g.support(primed).iter().all(|&var| bit(mask, var) == (var % 2 == 1)));
        assert_eq!((table(g, primed), g.unprime(primed)), (a, f));
        assert_eq!(rows(|row| g.holds(g.rename(f, |var| 10 - var), |var| bit(row, 10 - var))), a);
        assert_eq!(rows(|row| g.export([!f]).evaluate(|var| bit(row, var))[0]), !a);
    });
}

#[test]
fn readings() {
    for_random_functions(|g, [f, ..], [a, ..], _| {
        let read: Vec<Var> = VARS.into_iter().filter(|var| exists(a, 32 >> (var / 2)) != a).collect();
        assert_eq!(g.support(f), read);
        let satisfying = (0..64).filter(|row| a >> row & 1 == 1).map(|row| VARS.map(|var| bit(row, var)).to_vec());
        assert_eq!(g.assignments(f, &VARS, 64), satisfying.collect::<Vec<_>>());
        assert_eq!(g.any(g.cover(f).into_iter().map(|cube| g.cube(cube))), f);
        assert_eq!(g.any(g.cut(f, 0..6).into_iter().map(|(rest, head)| g.and(rest, head))), f);
    });
}

#[test]
fn sifting_reports_the_size_that_its_order_gives() {
    for_random_functions(|g, functions, _, mask| {
        let width = [2, 4, 6][mask as usize % 3];
        let sifted = g.sift(functions, 7, |var| (var / width) as usize, u64::from(mask) * 10).unwrap();
        let place = |var: Var| sifted.order.iter().position(|&block| block == (var / width) as usize).unwrap() as Var;
        let renamed = functions.map(|f| g.rename(f, |var| place(var) * width + var % width));
        assert_eq!((g.export(functions).size(), g.export(renamed).size()), (sifted.before, sifted.after));
        assert!(sifted.after <= sifted.before);
    });
}

/// Two words of this many bits are equal. One comes after the other, which takes exponentially many nodes.
fn equal_words(g: &Bdds, bits: Var) -> Bdd {
    g.equal((0..bits).map(|bit| (bit, bits + bit)))
}

#[test]
fn sifting_interleaves_two_words_that_are_compared() {
    let g = &Bdds::unlimited();
    let sifted = g.sift([equal_words(g, 10)], 20, |var| var as usize, u64::MAX).unwrap();
    assert!(sifted.before > 3000 && sifted.after < 30, "{sifted:?}");
}

#[test]
fn an_attempt_that_is_cut_short_has_no_result_and_leaves_the_table_right() {
    let g = &Bdds::unlimited();
    assert_eq!(g.within(2000, || Ok::<_, Stop>(equal_words(g, 14))), Ok(None));
    let equal = equal_words(g, 14);
    assert!((0..1 << 14).all(|word| g.holds(equal, |var| word >> (var % 14) & 1 == 1)));
    assert_eq!(g.size(equal), 3 * (1 << 14) - 4);
}

#[test]
fn no_answer_leaves_a_table_whose_budget_has_stopped() {
    let careless = |g: &Bdds| Ok::<_, Stop>(equal_words(g, 14).is_false());
    assert_eq!(Bdds::scope(&Budget::unlimited(), careless), Ok(false));
    assert_eq!(Bdds::scope(&Budget::unlimited().share(2000), careless), Err(Stop::Yielded));
    let snapshot = Bdds::unlimited().snapshot().unwrap();
    assert_eq!(snapshot.resume(&Budget::unlimited().share(2000), careless), Err(Stop::Yielded));
}

#[test]
fn collection_keeps_the_state_of_a_loop_and_all_that_is_older() {
    let g = &Bdds::unlimited();
    let older = function(g, 0x1234_5678_9abc_def0);
    let mut state = (Vec::new(), 0u64);
    let rounds = g.repeat(&mut state, |(kept, round)| {
        // Each round leaves some 100,000 nodes of garbage.
        g.shift(equal_words(g, 15), 100 * (*round as i32 + 1));
        kept.push(g.and(older, function(g, round.wrapping_mul(0x9e37_79b9_7f4a_7c15))));
        *round += 1;
        Ok::<_, Stop>((*round == 25).then_some(*round))
    });
    assert!(rounds == Ok(25) && g.node_count() < 1_500_000, "{} nodes are left", g.node_count());
    for (round, &kept) in (0u64..).zip(&state.0) {
        let expected = 0x1234_5678_9abc_def0 & round.wrapping_mul(0x9e37_79b9_7f4a_7c15);
        assert_eq!((table(g, kept), kept), (expected, function(g, expected)));
    }
}
