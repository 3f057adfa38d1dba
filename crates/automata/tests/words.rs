//! Random automata against lists of words.

use fastrand::Rng;
use hyperreg_automata::Bdds;
use hyperreg_automata::inclusion::Method;
use hyperreg_solvers::Backend;
use hyperreg_testkit::automata::{has, random_nfa, words};

#[test]
fn operations_agree_with_lists_of_words() {
    let (g, mut random) = (Bdds::unlimited(), Rng::with_seed(2));
    for _ in 0..100 {
        let (a, b) = (random_nfa(&g, &mut random), random_nfa(&g, &mut random));
        let same = [a.minimize(&g).unwrap(), a.clone().shrink(&g).unwrap()];
        let (both, not, hidden) = (a.intersect(&g, &b).unwrap(), a.complement(&g).unwrap(), a.project(&g, g.vars([4])));
        assert_eq!(same[0], same[1].union(&both).minimize(&g).unwrap(), "equal languages have equal minimal automata");
        for word in words(3) {
            let inside = has(&g, &a, &word);
            assert!(same.iter().all(|nfa| has(&g, nfa, &word) == inside));
            assert_eq!(has(&g, &both, &word), inside && has(&g, &b, &word));
            assert_eq!(has(&g, &not, &word), !inside);
            let alike =
                |other: &Vec<u32>| other.iter().map(|letter| letter >> 1).eq(word.iter().map(|letter| letter >> 1));
            assert_eq!(has(&g, &hidden, &word), words(3).filter(alike).any(|other| has(&g, &a, &other)));
        }
    }
}

#[test]
fn both_inclusion_methods_give_a_shortest_counterexample() {
    let (g, mut random, mut included) = (Bdds::unlimited(), Rng::with_seed(3), 0);
    for _ in 0..300 {
        let (left, right) =
            (random_nfa(&g, &mut random), random_nfa(&g, &mut random).union(&random_nfa(&g, &mut random)));
        let shortest = words(4).find(|word| has(&g, &left, word) && !has(&g, &right, word)).map(|word| word.len());
        let lengths = [Method::Antichain, Method::Sat(Backend::default())].map(|method| {
            let letters = method.counterexample(&g, &left, &right).unwrap()?;
            let word: Vec<u32> = letters
                .iter()
                .map(|&letter| g.pick(letter, &[0, 4]).iter().fold(0, |code, &bit| 2 * code + u32::from(bit)))
                .collect();
            assert!(has(&g, &left, &word) && !has(&g, &right, &word));
            Some(word.len())
        });
        assert_eq!(lengths[0], lengths[1]);
        assert_eq!(lengths[0].filter(|&length| length <= 4), shortest);
        included += usize::from(lengths[0].is_none());
    }
    assert!((30..270).contains(&included), "{included} of 300 were included");
}
