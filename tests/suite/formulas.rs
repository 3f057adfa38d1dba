//! What formulas can say beyond values at one step: rules, lists, templates as parts, pauses and hints.

use std::collections::BTreeSet;

use hyperreg::{Input, Options, Role, Source, Verdict};

#[track_caller]
fn decide(input: Input, size: usize) -> bool {
    let mut options = Options::default();
    (options.size, options.jobs) = (Some(size), 1);
    let verdict = hyperreg::check(&input, &options).unwrap_or_else(|error| panic!("{}", error.render())).verdict();
    assert_ne!(verdict, Verdict::Unknown);
    verdict == Verdict::Holds
}

#[track_caller]
fn holds(protocol: &str, property: &str, size: usize) -> bool {
    decide(Input::new().with(Role::Protocol, Source::new("p", &format!("{protocol}\nproperty p: {property}"))), size)
}

#[track_caller]
fn expect(protocol: &str, cases: &[(&str, bool)]) {
    for &(property, expected) in cases {
        assert_eq!(holds(protocol, property, 2), expected, "{property}");
    }
}

#[test]
fn a_formula_can_name_the_rule_that_fires() {
    let lock = "var busy: bool = false shared coin: bool = false
        rule enter(i) when forall j. !busy[j] { busy[i] := true }
        rule leave(i) when busy[i] { busy[i] := false; coin := any }";
    expect(
        lock,
        &[
            ("forall a. forall i. G (fires_a(enter(i)) <-> !busy_a[i] & X busy_a[i])", true),
            ("forall a. forall i. G (fires_a(enter) -> X busy_a[i])", false),
            ("forall i. G (enabled(leave(i)) <-> busy[i])", true),
            ("forall a. G !enabled_a(enter(left(first)))", true),
            ("response(fires(enter(i)), fires(leave(i)))", true),
            ("forall a, b. G same_step(a, b) -> G (same(busy, a, b) & same_enabled(a, b))", true),
            ("forall a, b. G same_step(a, b) -> G same(coin, a, b)", false),
            ("forall a, b. G same_enabled(a, b)", false),
            ("forall i. busy[i] ~> !busy[i]", true),
            ("forall i. !busy[i] ~> busy[i]", false),
        ],
    );
}

#[test]
fn same_compares_records_tables_and_expressions() {
    let protocol = "var cell: record { key: 0..1, secret: bool } var seen: process -> bool = false
        init forall i. cell[i].key = 0
        rule r { for j { cell[j].key := 1 - cell[j].key; seen[j][last] := first(j) & cell[j].secret } }";
    expect(
        protocol,
        &[
            ("forall a, b. G same({cell.key, cell[i].key + 1}, a, b)", true),
            ("forall a, b. same(cell, a, b)", false),
            ("forall a, b. G same(seen, a, b)", false),
            ("forall a, b. G same(seen[i][first] & !last(first), a, b)", true),
            ("forall a, b. same(cell[first].secret, a, b) -> G same(seen, a, b)", true),
            ("forall a, b. same(variables, a, b) -> G same(variables, a, b)", true),
            // A bound `i` is one process, while a variable without an index still means all.
            ("forall a, b. exists i. G same(seen[i], a, b)", true),
            ("forall a, b. exists i. G same({seen[i], seen}, a, b)", false),
        ],
    );
}

#[test]
fn templates_are_parts_of_formulas() {
    let protocol = "shared flush, high: bool shared out: bool = false rule r { out := high & !flush }";
    expect(
        protocol,
        &[
            ("noninterference(flush, out)", false),
            ("flush -> noninterference(flush, out)", true),
            ("!flush -> noninterference(flush, out)", false),
            ("forall x, y. flush_x -> noninterference(flush, out, x, y)", true),
            ("determinism() & (flush -> opacity(high, out))", true),
            ("determinism() & opacity(high, out)", false),
            // Each disjunct has its own runs, and a witness satisfies the premise too.
            ("always(flush) | always(!flush)", false),
            ("always(flush) | determinism()", true),
            ("!high -> opacity({high, flush}, out)", true),
            ("!high & flush -> opacity({high, flush}, out)", false),
        ],
    );
}

#[test]
fn a_witness_may_depend_on_the_processes_before_it() {
    expect(
        "var x: bool init exists i. x[i] & forall j. x[j] -> j = i rule r { }",
        &[
            ("forall a. forall j. exists b. x_b[j] & !x_a[left(first)]", true),
            ("forall a. exists b. forall j. x_b[j] & !x_a[left(first)]", false),
            ("forall j. forall a. x_a[j]", false),
            ("exists j. exists a. x_a[j] & last(j)", true),
        ],
    );
}

#[test]
fn declared_names_win_and_operators_have_an_escape() {
    let cubicle = "type state = F | G | U\nvar Owner_home : bool\narray Cache[proc] : state
        init (z) { Cache[z] = F && Owner_home = False }
        unsafe (z) { Cache[z] = U }
        transition go (z) requires { Cache[z] = F } { Cache[z] := G; Owner_home := True }";
    for (formula, expected) in [
        (r#"forall a. forall i. Cache_a[i] = "F" U Cache_a[i] = "G""#, true),
        (r#"forall home. G (Owner_home_home <-> exists i. Cache_home[i] != "F")"#, true),
        ("forall a, b. G same(Owner_home, a, b)", true),
        ("forall a, b. G same({Owner_home, Cache}, a, b)", false),
    ] {
        let input = Input::new().with(Role::Protocol, Source::new("c.cub", cubicle));
        assert_eq!(decide(input.with(Role::Formula, Source::new("f", formula)), 2), expected, "{formula}");
    }
}

#[test]
fn a_fairness_group_may_mix_rules_with_and_without_a_process() {
    let rules =
        "var x: bool = false shared t: bool = false rule idle { } rule set(i) { x[i] := true } rule tick { t := true }";
    expect(
        &format!("{rules} fair {{set, tick}}"),
        &[("forall i. F (x[i] | t)", true), ("F t", false), ("F x[first]", false)],
    );
}

/// Whether all runs of a graph show one sequence of colours, and whether each shows a prefix of one sequence.
fn one_sequence(edges: &[(usize, usize)], colours: &[u8], start: BTreeSet<usize>) -> [bool; 2] {
    let after = |state: usize| edges.iter().filter(move |edge| edge.0 == state).map(|edge| edge.1);
    let (mut entries, mut seen, mut all_go_on) = (start, BTreeSet::new(), true);
    while let Some(&first) = entries.first().filter(|_| seen.insert(entries.clone())) {
        if entries.iter().any(|&state| colours[state] != colours[first]) {
            return [false; 2];
        }
        let alike = |states: &BTreeSet<usize>| -> BTreeSet<usize> {
            states.iter().flat_map(|&state| after(state)).filter(|&next| colours[next] == colours[first]).collect()
        };
        let layers: Vec<_> =
            std::iter::successors(Some(entries.clone()), |layer| Some(alike(layer))).take(colours.len() + 1).collect();
        let inside = || layers.iter().flatten().copied();
        let can_stay = !layers[colours.len()].is_empty() || inside().any(|state| after(state).next().is_none());
        entries = inside().flat_map(after).filter(|&next| colours[next] != colours[first]).collect();
        all_go_on &= !can_stay || entries.is_empty();
    }
    [all_go_on, true]
}

#[test]
fn comparison_up_to_stuttering_agrees_with_a_subset_construction() {
    let mut counts = [0; 3];
    for seed in 0..150 {
        let mut dice = fastrand::Rng::with_seed(seed);
        let colours: Vec<u8> = (0..5).map(|state| if state < 2 { 0 } else { dice.u8(..3) }).collect();
        let edges: Vec<_> = (0..dice.usize(3..9)).map(|_| (dice.usize(..5), dice.usize(..5))).collect();
        let rules: String =
            edges.iter().map(|(from, to)| format!("rule r when s = {from} {{ s := {to} }}\n")).collect();
        let cases: String =
            colours.iter().enumerate().map(|(state, colour)| format!("s = {state}: {colour}; ")).collect();
        let protocol = format!("shared s: 0..4 = {{0, 1}} define colour = case {cases} true: 0; esac\n{rules}");
        let expected = one_sequence(&edges, &colours, [0, 1].into());
        let found = ["same_sequence", "same_prefix"]
            .map(|name| holds(&protocol, &format!("forall a, b. {name}(colour, a, b)"), 1));
        assert_eq!(found, expected, "{protocol}");
        counts[expected.iter().filter(|&&holds| holds).count()] += 1;
    }
    assert!(counts.iter().all(|&count| count >= 10), "the cases are lopsided: {counts:?}");
}

#[test]
fn pauses_respect_fairness_and_leave_other_properties_alone() {
    let protocol = "var done: bool = false rule idle { } rule work(i) when !done[i] { done[i] := true }";
    let all = "forall a, b. same_sequence(forall j. done[j], a, b)";
    expect(protocol, &[(all, false), ("forall a, b. same_prefix(done, a, b)", false)]);
    expect(&format!("{protocol} fair work"), &[(all, true)]);
    let clock = "shared t: bool = false rule tick { t := !t } property q: forall a, b. same_sequence(t, a, b)";
    expect(clock, &[("forall a, b. G t_a = t_b", true)]);
}

#[test]
fn a_false_hint_proves_nothing() {
    let protocol = "var vote: bool shared out: bool = false rule tell { out := vote[first] }";
    let property = "vote_swapping(vote, out) hint witness b = a with j, k exchanged hint invariant out_a = out_b hint rank count(i. vote_a[i])";
    let input = Input::new()
        .with(Role::Protocol, Source::new("p", &format!("{protocol} property p: {property} expect violated")));
    assert_eq!(hyperreg::check(&input, &Options::default()).unwrap().properties[0].headline(), "VIOLATED at size 2");
}
