//! Murphi's multisets, against the same files with a count for each value.

use fastrand::Rng;
use hyperreg::report::Answer;
use hyperreg::{Input, Options, Role, Source, Verdict};

/// A random file with multisets, and its twin without. Each node has a box of three letters.
fn twins(rng: &mut Rng, nodes: &str) -> [String; 2] {
    let head = format!(
        "type Node: {nodes}; Kind: 0..1; Letter: record kind: Kind; from: Node end; var x: 0..2; last: Node;
        BOXES
        ruleset s: Node do startstate x := 0; last := s; EMPTY; Send(s, 0, s) end end;"
    );
    let mut texts = [
        head.replace("EMPTY", ["undefine box", "clear box"][rng.usize(..2)]).replace(
            "BOXES",
            "box: array [Node] of multiset [3] of Letter;
            function Has(n: Node; k: Kind): 0..3; begin return MultiSetCount(i: box[n], box[n][i].kind = k) end;
            procedure Send(n: Node; k: Kind; f: Node); var l: Letter; begin l.kind := k; l.from := f; MultiSetAdd(l, box[n]) end;
            procedure Drop(n, f: Node); begin MultiSetRemovePred(i: box[n], box[n][i].from = f) end;",
        ),
        head.replace("EMPTY", "clear box").replace(
            "BOXES",
            "box: array [Node] of array [Kind] of array [Node] of 0..3;
            function Has(n: Node; k: Kind): 0..3; var c: 0..3; begin c := 0; for f: Node do c := c + box[n][k][f] end; return c end;
            procedure Send(n: Node; k: Kind; f: Node); begin assert Has(n, 0) + Has(n, 1) < 3; box[n][k][f] := box[n][k][f] + 1 end;
            procedure Drop(n, f: Node); begin for k: Kind do box[n][k][f] := 0 end end;",
        ),
    ];
    let fill = |rng: &mut Rng, patterns: &[&str]| {
        let pattern = patterns[rng.usize(..patterns.len())];
        let piece = |letter: char| match letter {
            '@' => ["n", "f", "last"][rng.usize(..3)].to_owned(),
            '#' => ["k", "0", "1", "x % 2"][rng.usize(..4)].to_owned(),
            _ => letter.to_string(),
        };
        pattern.chars().map(piece).collect::<String>()
    };
    let tests = ["true", "x = #", "Has(@, #) = 0", "Has(@, #) < 2", "@ != @"];
    let block = |rng: &mut Rng| {
        let safe = "alias to_: @ do if Has(to_, 0) + Has(to_, 1) < 3 then Send(to_, #, @) end end";
        let statements = [safe, safe, safe, safe, "Drop(@, @)", "x := (x + 1) % 3", "last := @"];
        let [one, two, three] = [(); 3].map(|()| fill(rng, &statements));
        let risk = if rng.u8(..12) == 0 { fill(rng, &["Send(@, #, @)"]) } else { String::new() };
        format!("if {} then {one}; {two} else {three}; {risk} end", fill(rng, &tests))
    };
    for _ in 0..2 {
        let (guard, body) = (fill(rng, &tests), block(rng));
        texts[0] += &format!(
            "ruleset n: Node do choose i: box[n] do alias k: box[n][i].kind + 0; f: true ? box[n][i].from : n do
            rule {guard} ==> MultiSetRemove(i, box[n]); {body} end end end end;\n"
        );
        texts[1] += &format!(
            "ruleset n: Node; k: Kind; f: Node do rule box[n][k][f] > 0 & {guard} ==>
            box[n][k][f] := box[n][k][f] - 1; {body} end end;\n"
        );
    }
    let rule = format!("ruleset n: Node; k: Kind; f: Node do rule {} ==> {} end end;", fill(rng, &tests), block(rng));
    let (rule, most) = (if rng.u8(..3) == 0 { "" } else { &rule }, rng.u8(2..7));
    let invariant = format!("invariant Has(last, 0) + Has(last, 1) * x <= {most} | x = 2;");
    // This reads all of the state, so that the search leaves nothing out.
    let reads = ["MultiSetCount(i: box[last], box[last][i].from = last) < 4", "box[last][0][last] + x < 9"];
    [0, 1].map(|at| format!("{}{rule}\n{invariant} invariant {};", texts[at], reads[at]))
}

fn answer(text: &str) -> Answer {
    let (input, mut options) = (Input::new().with(Role::Protocol, Source::new("f.m", text)), Options::default());
    (options.jobs, options.declared_sizes) = (1, true);
    hyperreg::check(&input, &options).unwrap_or_else(|error| panic!("{error}\n{text}")).properties.remove(0)
}

fn states(answer: &Answer) -> Option<u64> {
    let steps = &answer.statistics.as_ref()?.steps;
    steps.iter().find(|step| step.step == "explicit search")?.sizes.values().next().copied()
}

#[test]
fn a_multiset_is_a_count_for_each_value() {
    let (scale, mut seen) = (std::env::var("HYPERREG_TEST_SCALE").map_or(1, |it| it.parse().unwrap()), [0; 3]);
    for seed in 0..60 * scale {
        let is_symmetric = seed % 2 == 1;
        let texts = twins(&mut Rng::with_seed(seed), if is_symmetric { "scalarset(2)" } else { "enum { P, Q }" });
        let [own, twin] = texts.each_ref().map(|text| answer(text));
        assert_eq!(own.verdict, twin.verdict, "seed {seed}\n{}", texts[0]);
        if own.verdict == Verdict::Holds && !is_symmetric {
            assert_eq!(states(&own).unwrap(), states(&twin).unwrap(), "seed {seed}\n{}", texts[0]);
        }
        let is_deadlock = own.explanation.is_some_and(|it| it.part.as_deref() == Some("deadlock"));
        seen[usize::from(own.verdict == Verdict::Violated) + usize::from(is_deadlock)] += 1;
    }
    assert!(seen.iter().all(|&count| count >= 5), "too few that hold, fail or get stuck: {seen:?}");
}

#[test]
fn places_are_as_in_cmurphi_and_their_order_is_no_change() {
    let head = "type V: 0..3; var m: multiset [2] of V; a, b: V;
        startstate a := 1; b := 2; MultiSetAdd(a, m); MultiSetAdd(b, m) end;";
    for (rule, blamed) in [
        ("rule MultiSetAdd(a, m) end", "the multiset `m` is full"),
        ("choose i: m do rule MultiSetRemove(i, m); MultiSetRemove(i, m) end end", "already removed"),
        ("choose i: m do rule MultiSetRemove(i, m); a := m[i] + 0 end end", "`m[i]` is undefined"),
        ("choose i: m do rule MultiSetRemove(i, m); MultiSetAdd(b, m); assert m[i] = b end end", "deadlock"),
        ("choose i: m do rule MultiSetRemove(i, m); m[i] := 3 end end", "deadlock"),
        ("rule undefine m; MultiSetAdd(b, m); MultiSetAdd(a, m) end", "deadlock"),
        ("choose i: m do rule m[i] := 3 end; invariant \"low\" m[i] < 3 end", "low"),
        ("choose i: m; j: m do rule a := (m[i] + m[j]) % 4 end end; invariant \"twice\" a != 0", "twice"),
    ] {
        let part = answer(&format!("{head}{rule}")).explanation.and_then(|it| it.part).unwrap_or_default();
        assert!(part.contains(blamed), "{rule}: {part}");
    }
}

#[test]
fn a_witness_starts_as_the_file_does_although_the_search_renames_it() {
    let text = "type Node: scalarset(3); var m: multiset [3] of Node; seen: array [Node] of boolean; last: Node;
        startstate clear seen; for n: Node do last := n end; MultiSetAdd(last, m) end;
        ruleset n: Node do choose i: m do rule !seen[n] & m[i] != n ==> seen[n] := true; m[i] := n end end end;
        invariant exists n: Node do !seen[n] end;";
    let answer = answer(text);
    assert_eq!((answer.verdict, answer.explanation.unwrap().step), (Verdict::Violated, Some(3)));
}

#[test]
fn a_chosen_place_cannot_be_named_once_others_may_have_taken_it() {
    for emptying in ["undefine m", "clear m", "MultiSetRemovePred(k: m, true)", "MultiSetRemove(j, m)"] {
        let text = format!(
            "type V: 0..2; var m: multiset [2] of V; startstate undefine m; MultiSetAdd(1, m); MultiSetAdd(2, m) end;
            choose i: m; j: m do rule {emptying}; MultiSetAdd(0, m); m[i] := 2 end end;"
        );
        let input = Input::new().with(Role::Protocol, Source::new("f.m", &text));
        let error = hyperreg::check(&input, &Options::default()).map(drop).unwrap_err().to_string();
        assert!(error.contains("depends on their order") || error.contains("replaces the multiset"), "{error}");
    }
}

#[test]
fn a_loop_in_order_has_the_verdict_that_it_has_without_symmetry() {
    let loops = [
        "for m: Node do if Has(m, k) = 0 then last := m end end",
        "for m: Node do if m != n & x = 0 & Has(m, 0) + Has(m, 1) < 2 then Send(m, k, n); x := 1 end end",
        "for m: Node do if m != n & Has(n, 0) + Has(n, 1) < 2 then Send(n, k, m) end end",
        "clear last",
    ];
    let (mut seen, mut reduced) = ([0; 2], 0);
    for seed in 0..120 {
        let rule = format!("ruleset n: Node; k: Kind do rule last = n ==> {} end end;", loops[seed as usize % 4]);
        let [own, twin] = [("scalarset(2)", 0), ("enum { P, Q }", 1)]
            .map(|(nodes, at)| answer(&format!("{}{rule}", twins(&mut Rng::with_seed(seed), nodes)[at])));
        assert_eq!(own.verdict, twin.verdict, "seed {seed}");
        seen[usize::from(own.verdict == Verdict::Violated)] += 1;
        reduced += usize::from(own.verdict == Verdict::Holds && states(&own) < states(&twin));
    }
    assert!(
        seen.iter().all(|&count| count >= 8) && reduced >= 4,
        "{seen:?} hold and fail, {reduced} with fewer states"
    );
}

#[test]
fn what_depends_on_the_order_of_a_loop_is_decided_in_the_true_order() {
    // `Pick` always gives the same node of those that it may take.
    let head = "type Node: scalarset(3); var m: multiset [3] of Node; a, b, c: Node; step: 0..3; tick: boolean;
        function Pick(but: Node): Node; begin for n: Node do if n != but then return n end end; return but end;
        ruleset s: Node do startstate a := s; b := s; c := s; step := 0; tick := false; undefine m end end;
        rule step = 0 ==> b := Pick(a); MultiSetAdd(b, m); step := 1 end;
        rule step = 1 ==> c := Pick(b); step := 2 end;";
    let ticks = "rule tick := !tick end;";
    for (rest, blamed) in [
        (format!("{ticks} invariant \"same\" step > 0 -> b = Pick(a)"), None),
        (format!("{ticks} invariant \"back\" step = 2 -> c = a"), Some("back")),
        (format!("{ticks} invariant \"on\" step = 2 -> c != a"), Some("on")),
        (format!("{ticks} choose i: m do invariant \"kept\" m[i] = Pick(a) end"), None),
        ("rule step = 2 & b = Pick(a) ==> tick := !tick end".to_owned(), None),
        ("rule step = 2 & a = Pick(b) ==> tick := !tick end".to_owned(), Some("deadlock")),
        ("rule step = 2 & b != Pick(a) ==> tick := !tick end".to_owned(), Some("deadlock")),
    ] {
        let answer = answer(&format!("{head}{rest}"));
        assert_eq!(answer.verdict, if blamed.is_some() { Verdict::Violated } else { Verdict::Holds }, "{rest}");
        let part = answer.explanation.and_then(|it| it.part).unwrap_or_default();
        assert!(part.contains(blamed.unwrap_or_default()), "{rest}: {part}");
    }
}

#[test]
fn a_rule_that_fires_only_in_another_order_never_fires() {
    let text = "type Node: scalarset(3); var m: multiset [3] of Node; a, b: Node; tick: boolean;
        function Pick(): Node; begin for n: Node do return n end; return a end;
        startstate a := Pick(); b := a; tick := false; undefine m; MultiSetAdd(a, m) end;
        choose i: m do rule \"same\" m[i] = Pick() ==> b := Pick(); tick := !tick end end;
        rule \"other\" a != b ==> tick := !tick end; rule \"idle\" tick := !tick end;";
    assert_eq!(answer(text).census.unwrap().never_fired, ["other"]);
}

#[test]
fn elements_that_are_wider_than_a_word_are_sorted_as_a_whole() {
    // The three elements differ in their first part or their last. They make 20 multisets of up to three.
    let text = "type Part: 0..1000000; Wide: record a, b, c, d, e: Part end; var m: multiset [3] of Wide;
        startstate undefine m end;
        ruleset k: 0..2 do rule MultiSetCount(i: m, true) < 3 ==> var w: Wide;
        begin clear w; w.a := k / 2; w.e := k % 2; MultiSetAdd(w, m) end end;
        choose i: m do rule MultiSetRemove(i, m) end; invariant m[i].a + m[i].b + m[i].c + m[i].d + m[i].e < 2 end;";
    let answer = answer(text);
    assert_eq!((answer.verdict, states(&answer)), (Verdict::Holds, Some(20)));
}
