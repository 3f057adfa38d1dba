//! The reader and the printer against the direct interpreter of random protocols.

use std::collections::BTreeSet;

use hyperreg_budget::Budget;
use hyperreg_model::rules::{Bound, Exact, Instance, Interpreter, Side, Sort, Term, Value, Var};
use hyperreg_model::source::Source;
use hyperreg_testkit::protocols::{Env, Generator, Sizes, slots, value};

use super::{read, read_condition, show};

/// Rules with more combinations of choices than this are not tried.
const MOST_CHOICES: usize = 300;

fn seeds() -> u64 {
    hyperreg_testkit::seeds(400).end
}

fn all_sizes() -> impl Iterator<Item = Sizes> {
    (1..=3).flat_map(|processes| [1, 2, 2].map(|data| Sizes { processes, data }))
}

#[test]
fn random_protocols_mean_what_a_brute_force_says_at_sizes_1_to_3() {
    let (budget, mut texts, mut refused, mut counts) = (Budget::unlimited(), String::new(), 0, [0; 5]);
    for seed in 0..seeds() {
        let (random, mut dice) = (Generator::protocol(seed, seed % 4 != 0), fastrand::Rng::with_seed(seed));
        let system = match read(&Source::new("random", &random.text)) {
            Err(error) if error.message.starts_with("free choices in loops") => {
                refused += 1;
                continue;
            }
            read => read.unwrap_or_else(|error| panic!("{error}\n{}", random.text)).system,
        };
        let terms = &system.terms;
        for sizes in all_sizes() {
            let (state, instance) = (random.random_state(sizes, &mut dice), sizes.instance(terms));
            let (before, case) = (slots(terms, &state), || format!("seed {seed} at {state:?}:\n{}", random.text));
            let mut interpreter = Interpreter::new(terms, &instance, &[&before], &budget);
            let is_initial = (random.is_initial)(&Env { state: &state, sizes, bound: Vec::new() });
            assert_eq!(interpreter.holds(system.initial).unwrap(), is_initial, "{}", case());
            counts[usize::from(is_initial)] += 1;
            for (written, rule) in random.rules.iter().zip(&system.rules) {
                let choices = interpreter.choices_of(rule).into_iter().map(|(_, values)| values.len());
                if choices.fold(1, usize::saturating_mul) > MOST_CHOICES {
                    continue;
                }
                for tuple in sizes.tuples(written.parameters) {
                    let arguments: Vec<_> =
                        written.parameters.iter().zip(&tuple).map(|(&sort, &at)| value(terms, sort, at)).collect();
                    let expected = written.successors(&state, sizes, &tuple);
                    let expected: BTreeSet<_> = expected.iter().map(|after| slots(terms, after)).collect();
                    let found: BTreeSet<_> = interpreter.successors(rule, &arguments).unwrap().into_iter().collect();
                    assert!(found == expected, "{}{tuple:?}, {}", rule.name, case());
                    let is_enabled = interpreter.with(&rule.parameters, &arguments, |inner| inner.holds(rule.enabled));
                    assert_eq!(is_enabled.unwrap(), !expected.is_empty(), "{}{tuple:?}, {}", rule.name, case());
                    counts[2 + expected.len().min(2)] += 1;
                }
            }
        }
        texts += &random.text;
    }
    assert!(refused < seeds() / 20, "{refused} protocols were refused");
    assert!(counts.iter().all(|&count| count > seeds() / 2), "the cases are lopsided: {counts:?}");
    let constructs = "ring|line|either|for p|where|if |let |any|:= {|case| ? |left(left|succ|[first]|good(last|mod|min(|\
        forall|exists| in |xor|count(p|[tail]|next[next[|: Data.|: process?)|: Colour {|{box[|:= heard[|!= heard[|.kind :=|slot[";
    for construct in constructs.split('|') {
        assert!(texts.contains(construct), "no protocol uses `{construct}`");
    }
}

/// On a line or under `succ`, a missing neighbour may be to blame for a firing that fails, and that is no error.
#[test]
fn a_rule_has_a_run_time_error_where_a_brute_force_misfires() {
    let (budget, mut counts) = (Budget::unlimited(), [0; 3]);
    for seed in 0..seeds() {
        let (random, mut dice) = (Generator::protocol(seed, seed % 4 != 0), fastrand::Rng::with_seed(seed));
        let Ok(system) = read(&Source::new("random", &random.text)).map(|protocol| protocol.system) else { continue };
        for sizes in all_sizes() {
            let (state, instance) = (random.random_state(sizes, &mut dice), sizes.instance(&system.terms));
            let before = slots(&system.terms, &state);
            let mut interpreter = Interpreter::new(&system.terms, &instance, &[&before], &budget);
            for (written, rule) in random.rules.iter().zip(&system.rules) {
                let choices = interpreter.choices_of(rule).into_iter().map(|(_, values)| values.len());
                if choices.fold(1, usize::saturating_mul) > MOST_CHOICES {
                    continue;
                }
                let misfires = sizes.tuples(written.parameters).iter().any(|it| written.can_misfire(&state, sizes, it));
                let mut own = system.errors.iter().filter(|error| error.rule.as_ref() == Some(&rule.name));
                let has_error = own.any(|error| interpreter.holds(error.occurs).unwrap());
                let is_excused = misfires && (!system.is_ring || random.text.contains("succ"));
                assert!(
                    has_error == misfires || is_excused,
                    "{} of seed {seed} at {state:?}:\n{}",
                    rule.name,
                    random.text
                );
                counts[usize::from(misfires) + usize::from(has_error)] += 1;
            }
        }
    }
    assert!(counts.iter().all(|&count| count > seeds() / 20), "the cases are lopsided: {counts:?}");
}

#[test]
fn errors_that_the_types_or_a_missing_neighbour_rule_out_are_not_listed() {
    let errors = |rule: &str| {
        let text = format!("line var on: bool var n: 0..3 shared owner: process? rule r(i) {{ {rule} }}");
        read(&Source::new("protocol", &text)).unwrap().system.errors.len()
    };
    for rule in ["on[i] := !on[i]", "n[i] := (n[i] + 1) mod 4", "on[right(i)] := true", "n[i] := n[i] + 1; n[i] := 0"] {
        assert_eq!(errors(rule), 0, "{rule}");
    }
    for rule in ["n[i] := n[i] + 1", "on[owner] := true", "n[i] := n[owner]", "n[right(i)] := n[i] - 1"] {
        assert_eq!(errors(rule), 1, "{rule}");
    }
}

#[test]
fn a_printed_condition_reads_back_with_the_same_meaning() {
    let budget = Budget::unlimited();
    for seed in 0..seeds() {
        let (random, mut dice) = (Generator::protocol(seed, true), fastrand::Rng::with_seed(seed));
        let Ok(mut system) = read(&Source::new("random", &random.text)).map(|protocol| protocol.system) else {
            continue;
        };
        let mut conditions = vec![system.initial];
        conditions.extend(system.rules.iter().map(|rule| rule.can_fire(&mut system.terms, &[])));
        let negations: Vec<Term> = conditions.iter().map(|&condition| system.terms.not(condition)).collect();
        for condition in conditions.into_iter().chain(negations) {
            let text = show(&system, condition, &[]);
            let again = read_condition(&Source::new("shown", &text), &mut system, &Default::default());
            let again = again.unwrap_or_else(|error| panic!("seed {seed}: {error}\n{text}"));
            for sizes in all_sizes() {
                let (state, instance) =
                    (slots(&system.terms, &random.random_state(sizes, &mut dice)), sizes.instance(&system.terms));
                let mut interpreter = Interpreter::new(&system.terms, &instance, &[&state], &budget);
                assert_eq!(interpreter.holds(condition), interpreter.holds(again), "seed {seed}: {text}");
            }
        }
    }
}

#[test]
fn the_order_of_terms_reads_back_although_it_does_not_know_none() {
    let text = "ordered type Ballot shared x, y: Ballot? shared b: Ballot";
    let mut system = read(&Source::new("protocol", text)).unwrap().system;
    assert_eq!(system.symmetric_sorts([]), [true, false]);
    let (terms, budget, sort) = (&mut system.terms, Budget::unlimited(), Sort(1));
    let mut sides = Vec::from_iter((0..3).map(|variable| terms.read(Var(variable), 0, &[])));
    sides.extend([terms.constant(Value::NONE), terms.end(Side::Left, sort), terms.end(Side::Right, sort)]);
    let values = [Value::NONE, Value::Element(sort, 0), Value::Element(sort, 1)];
    let instance = Instance::new(terms, vec![1, 2]);
    for pair in 0..2 * 36 {
        let less = system.terms.less(sides[pair % 6], sides[pair / 6 % 6]);
        let condition = system.terms.signed(less, pair < 36);
        let text = show(&system, condition, &[]);
        let again = read_condition(&Source::new("shown", &text), &mut system, &Default::default()).unwrap();
        for state in (0..18).map(|at| vec![values[at % 3], values[at / 3 % 3], values[1 + at / 9]]) {
            let mut interpreter = Interpreter::new(&system.terms, &instance, &[&state], &budget);
            assert_eq!(interpreter.holds(condition), interpreter.holds(again), "{text} at {state:?}");
        }
    }
}

#[test]
fn conditions_are_printed_as_people_write_them() {
    let text =
        "type Value var pc: {idle, busy} var next: process? var cell: record { data: Value, n: 0..3 } shared on: bool";
    let mut system = read(&Source::new("protocol", text)).unwrap().system;
    for (written, shown) in [
        (
            "!(exists p. exists q. p != q & pc[p] = busy & pc[q] = busy)",
            "forall i, j. pc[i] = busy & pc[j] = busy -> i = j",
        ),
        ("forall p. !(on & next[p] = none)", "forall i. on -> next[i] != none"),
        ("forall x: Value. exists p. cell[p].data = x", "forall v: Value. exists i. cell[i].data = v"),
        ("!(2 * count(p. pc[p] = idle) < cell[first].n) | on", "2 * count(i. pc[i] = idle) < cell[first].n -> on"),
        ("forall p. !(cell[p].n > 1) & (on | pc[p] = idle)", "forall i. cell[i].n <= 1 & (on | pc[i] = idle)"),
    ] {
        let condition = read_condition(&Source::new("condition", written), &mut system, &Default::default()).unwrap();
        assert_eq!(show(&system, condition, &[]), shown);
    }
}

#[test]
fn conditions_on_numbers_and_sequences_read_back_with_the_same_meaning() {
    let text = "type Value shared n: nat shared z: int shared m: nat? shared t: nat -> bool var c: nat
                shared q, r: seq of nat shared log: seq of record { ok: bool, data: Value }";
    let (mut system, budget) = (read(&Source::new("protocol", text)).unwrap().system, Budget::unlimited());
    let mut random = fastrand::Rng::with_seed(0);
    for written in [
        "m < n | m >= z / 2",
        "max(m, n) = z mod 2 - 1",
        "exists k: nat. t[k + z] & k < 2 * n",
        "sum(j. c[j]) > max(j. c[j]) + min(j. c[j] - 1)",
        "prefix(q, r) & q != r",
        "append(tail(q), n) = r",
        "q[z..n] = [1] | head(q) = r[z]",
        "q[n] < r[0] & n < len(r)",
        "log[n].ok | log[0].data = log[z].data",
    ] {
        let condition = read_condition(&Source::new("condition", written), &mut system, &Default::default()).unwrap();
        let shown = show(&system, condition, &[]);
        let again = read_condition(&Source::new("shown", &shown), &mut system, &Default::default());
        let again = again.unwrap_or_else(|error| panic!("{}", error.render()));
        let twin = system.twin(Bound::with_margin(2)).terms;
        let instance = Instance::new(&twin, vec![2, 2]);
        for _ in 0..300 {
            let slots = twin.state_variables().flat_map(|variable| instance.slots(variable).map(move |_| variable));
            let draw = |variable| random.choice(Vec::from_iter(twin.variable(variable).domain.values(&instance.sizes)));
            let state: Vec<Value> = slots.filter_map(draw).collect();
            let mut exact = Exact::new(&system.terms, &instance, &[&state], &budget);
            let truth = exact.decide(condition).unwrap();
            assert!(truth.is_some() && truth == exact.decide(again).unwrap(), "{written} as {shown} at {state:?}");
        }
    }
}
