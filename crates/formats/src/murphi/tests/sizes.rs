//! Which files are read for every size, and that they then mean the same at each.

use hyperreg_testkit::explore;

use super::{Model, Settings, model, outcome};

fn is_open(model: &Model) -> bool {
    model.system.terms.sorts.iter().all(|sort| sort.fixed.is_none())
}

fn obstacle(model: &Model) -> String {
    model.obstacle.as_ref().unwrap().to_string()
}

fn with_loop(size: usize, statements: &str) -> String {
    format!(
        "const N: {size}; type Node: scalarset(N); var a, b: array [Node] of boolean; p, last: Node; f: boolean; c: 0..2;
        function some(): boolean; begin for j: Node do if a[j] then return true end end; return false end;
        ruleset i: Node do
            startstate clear a; clear b; p := i; last := i; f := false; c := 0 end;
            rule a[i] := !a[i] end;
            rule var t: boolean; begin\n{statements} end;
        end;"
    )
}

/// The same file with `Node` a range, and loops that are unrolled because their bound is no constant.
fn unrolled(size: usize, statements: &str) -> Result<u64, String> {
    let ranged = with_loop(size, statements).replace("scalarset(N)", "1..N");
    outcome(&ranged.replace("for j: Node", "for j := 1 to N + 0 * c").replace("for k: Node", "for k := 1 to N + 0 * c"))
}

#[test]
fn loops_whose_order_cannot_matter_stay_open() {
    for statements in [
        "for j: Node do b[j] := a[j] & j != i; a[j] := !b[j] end",
        "for j: Node do t := a[j]; a[j] := b[j]; b[j] := t end",
        "f := false; for j: Node do f := f | a[j] end",
        "for j: Node do if a[j] then f := true; b[j] := true end end",
        "f := true; for j: Node do for k: Node do f := f & a[j] = a[k] end end",
        "for j: Node do if a[j] & c = 0 then c := 2 end end",
        "for j: Node do if j = p then f := a[j] end end",
        "for j: Node do if a[j] then b[i] := true end end",
        "c := 0; for j: Node do if a[j] then c := c + 1 end end",
        "f := some()",
    ] {
        let open = model(&with_loop(2, statements), &Settings::default());
        assert!(is_open(&open) && open.warnings.is_empty(), "{statements}: {:?}", open.warnings);
        assert_eq!(open.system.symmetric_sorts([]), [true]);
        for size in 1..=3 {
            let own = explore(&open.system, open.properties.first(), Some(size)).into_result();
            assert_eq!(own, unrolled(size, statements), "{statements} at size {size}");
        }
    }
}

#[test]
fn other_loops_fix_the_sizes_and_run_in_order() {
    for statements in [
        "for j: Node do if a[j] then p := j end end; assert a[p] | !some()",
        "for j: Node do b[j] := f; f := a[j] end",
        "for j: Node do a[j] := !a[p] end",
        "for j: Node do if a[j] then b[j] := true; return end end",
        "f := false; for j: Node do if a[j] then assert !f; f := true end end",
    ] {
        for size in [None, Some(3)] {
            let fixed = model(&with_loop(2, statements), &Settings { size, ..Settings::default() });
            assert_eq!(fixed.system.terms.sorts[0].fixed, size.or(Some(2)), "{statements}");
            assert!(obstacle(&fixed).starts_with("m:7:") && obstacle(&fixed).contains("may affect each other"));
            let own = explore(&fixed.system, fixed.properties.first(), None).into_result();
            assert_eq!(own, unrolled(size.unwrap_or(2), statements), "{statements}");
        }
    }
}

#[test]
fn a_variable_that_depends_on_the_order_is_left_out_if_nothing_reads_it() {
    let text = with_loop(2, "for j: Node do if a[j] then last := j end end; p := last");
    assert!(!is_open(&model(&format!("{text} invariant !b[p]"), &Settings::default())));
    let sliced = model(&text, &Settings::default());
    let names: Vec<&str> = sliced.system.terms.variables.iter().map(|it| it.name.as_str()).collect();
    assert_eq!((is_open(&sliced), names), (true, vec!["a", "b", "f", "c"]));
    assert!(sliced.warnings[0].contains("`p` depends on the order of this loop"));
    let kept = model(&text, &Settings { keeps_unread: true, ..Settings::default() });
    assert_eq!((is_open(&kept), kept.system.terms.variables.len()), (false, 6));
}

#[test]
fn the_scalarset_that_indexes_most_is_the_processes() {
    let text = "type Data: scalarset(2); Node: scalarset(3); var m: array [Data] of boolean;
        a: array [Node] of record d: Data; f: boolean end; startstate end";
    let model = model(text, &Settings::default());
    let sorts: Vec<_> = model.system.terms.sorts.iter().map(|sort| (sort.name.as_str(), sort.declared)).collect();
    assert_eq!((is_open(&model), sorts), (true, vec![("Node", Some(3)), ("Data", Some(2))]));
}

#[test]
fn a_size_that_is_used_elsewhere_is_not_opened() {
    let text = "const N: 2; M: N + 1; Unused: 2 * N; type Node: scalarset(N);\nvar c: 0..M; p: Node;
        startstate c := 0 end; rule c < M ==> c := c + 1 end";
    for (size, states) in [(None, 4), (Some(4), 6)] {
        let model = model(text, &Settings { size, ..Settings::default() });
        assert!(obstacle(&model).starts_with("m:2:11: `N` gives a type its size"), "{:?}", model.obstacle);
        assert_eq!((is_open(&model), explore(&model.system, None, None).states), (false, states));
    }
    assert!(is_open(&model(&text.replace("M: N + 1", "M: 3"), &Settings::default())));
    let twice = "const N: 2; type A: scalarset(N); B: scalarset(N); startstate end";
    assert!(!is_open(&model(twice, &Settings::default())));
}

#[test]
fn a_range_varies_if_it_only_indexes_and_compares() {
    let text = |size: usize, step: &str| {
        format!(
            "const N: {size}; type Id: 0..N-1; var a: array [Id] of boolean; turn: 0..N-1;
            startstate for i := 0 to N-1 do a[i] := i = 0 end; turn := N - 1 end;
            ruleset i: Id do rule i < turn & a[0] ==> a[turn] := true;\n{step} end end"
        )
    };
    let settings = Settings { vary: vec!["N".to_owned()], ..Settings::default() };
    let open = model(&text(3, "turn := i"), &settings);
    assert!(is_open(&open), "{:?}", open.warnings);
    for size in 1..=4 {
        assert_eq!(Ok(explore(&open.system, None, Some(size)).states), outcome(&text(size, "turn := i")));
    }
    for step in ["turn := i + 1", "turn := 1", "a[i] := N > 2"] {
        let fixed = model(&text(3, step), &settings);
        assert!(!is_open(&fixed) && obstacle(&fixed).starts_with("m:4:"), "{step}: {:?}", fixed.obstacle);
    }
}
