//! What Murphi files ask beyond invariants, and which of their sizes vary.

use crate::support::{Ran, Sandbox, has_tool};

fn check(text: &str, flags: &str) -> Ran {
    Sandbox::with(&[("f.m", text)]).run(&format!("check f.m {flags}"))
}

const LOCK: &str = "const N: 2; type Node: 1..N; var inside: array [Node] of boolean; free: boolean;
    startstate free := true; for n: Node do inside[n] := false end end;
    ruleset n: Node do
        rule free ==> inside[n] := true; free := false end;
        rule inside[n] ==> inside[n] := false; free := true end;
    end;
    invariant \"alone\" forall a: Node do forall b: Node do inside[a] & inside[b] -> a = b end end;";

#[test]
fn a_range_of_nodes_varies_unasked() {
    let ends = "invariant forall n: Node do inside[n] -> n = 1 | n = N end";
    let (faulty, counting) = (format!("{LOCK}{ends}"), format!("{LOCK}invariant forall n: Node do n + 0 < 3 end"));
    for (text, flags, line) in [
        (LOCK, "--deadlock stutter", "HOLDS for every size; the range up to `N` varied"),
        (LOCK, "--size 5", "HOLDS at size 5; the range up to `N` varied"),
        (&faulty, "", "VIOLATED at size 3; the range up to `N` varied"),
        (&faulty, "--declared-sizes", "HOLDS"),
        (&counting, "", "HOLDS"),
        (&counting, "--size 3", "VIOLATED at size 3; the range up to `N` varied"),
    ] {
        let sandbox = Sandbox::with(&[("f.m", text)]);
        let ran = sandbox.run(&format!("check f.m --out out {flags}"));
        assert_eq!(ran.first_line(), line);
        if ran.code == 1 || line.contains("every") {
            assert!(sandbox.run("certify out").stdout.contains("CERTIFIED"), "{line}");
        }
    }
}

#[test]
fn a_formula_may_name_the_numbers_of_a_range_or_quantify_over_it() {
    for (formula, line) in [
        ("forall a. G !(inside_a[1] & inside_a[2])", "HOLDS"),
        ("forall a. G (forall i. inside_a[i] -> !free_a)", "HOLDS for every size; the range up to `N` varied"),
    ] {
        let ran = Sandbox::with(&[("f.m", LOCK), ("f.hltl", formula)]).run("check f.m --formula f.hltl");
        assert_eq!(ran.first_line(), line, "{ran:?}");
    }
}

#[test]
fn declared_sizes_that_are_too_large_to_list_are_settled_by_the_open_reading() {
    let idle = "var mood: array [Node] of 0..3; ruleset n: Node do rule mood[n] := (mood[n] + 1) % 4 end; invariant mood[n] + 0 < 4 | free end;";
    let text = LOCK.replace("N: 2", "N: 16").replace("startstate", &format!("{idle} startstate clear mood;"));
    let text = text.replace("mood[n] + 0 < 4 | free", "mood[n] = 3 -> !(inside[n] & free)");
    for flags in ["--deadlock stutter", "--property alone", ""] {
        assert_eq!(check(&text, &format!("--declared-sizes {flags}")).first_line(), "HOLDS");
    }
}

/// Each with whether the file is right.
const OF_RUMUR: [(&str, bool); 12] = [
    ("rule x := x + 1 end; assume x < 3;", true),
    ("rule assume x < 3; x := x + 1 end;", false),
    ("rule assume x < 3; x := x + 1 end; rule x := 0 end;", true),
    ("rule x := x + 1; assume x < 4 end; rule x := 0 end;", false),
    ("rule for i: 0..1 do assume x + i < 3; assert x < 2 end; x := x + 1 end; rule x := 0 end;", false),
    ("startstate x := 3 end; rule x := 1 - x end; assume x != 3;", true),
    ("rule x := (x + 2) % 4 end; cover x = 2; ruleset i: 1..2 do cover x = i end;", true),
    ("rule x := (x + 2) % 4 end; cover x = 1;", false),
    ("rule x := (x + 2) % 4; if x = 2 then cover true end end;", true),
    ("rule x := (x + 2) % 4 end; rule false ==> cover true end;", false),
    ("rule x := (x + 1) % 4 end; ruleset i: 0..3 do liveness x = i end;", true),
    ("rule x := x % 3 + 1 end; ruleset i: 0..1 do liveness x = i end;", false),
];

#[test]
fn assumptions_covers_and_liveness_mean_what_they_do_in_rumur() {
    for (rest, is_right) in OF_RUMUR {
        let text = format!("var x: 0..3; startstate x := 0 end; {rest}").replace("rule ", "rule true ==> ");
        let sandbox =
            Sandbox::with(&[("f.m", &text.replace("true ==> false", "false").replace("cover ", "cover \"c\" "))]);
        assert_eq!(sandbox.run("check f.m").code, i32::from(!is_right), "{rest}");
        if has_tool("rumur") {
            sandbox.tool("rumur", &["--threads", "1", "-o", "f.c", "f.m"]).exits(0);
            let wide_atomics = if cfg!(target_arch = "x86_64") { "-mcx16" } else { "-w" };
            sandbox.tool("cc", &["-std=c11", "-w", wide_atomics, "-o", "f", "f.c", "-lpthread"]).exits(0);
            assert_eq!(sandbox.tool(sandbox.path("f").to_str().unwrap(), &[]).code == 0, is_right, "Rumur on {rest}");
        }
    }
}

#[test]
fn a_cover_is_not_proved_for_every_size() {
    let text = format!("{} cover \"busy\" !free; liveness free", LOCK.replace("1..N", "scalarset(N)"));
    assert!(check(&text, "").gives_up().first_line().contains("cover \"busy\" is decided for one size"));
    check(&text, "--declared-sizes").exits(0);
    assert_eq!(check(&text, "--property alone").first_line(), "HOLDS for every size");
}

#[test]
fn a_recursion_that_is_cut_off_gives_no_verdict() {
    let text = "type Cell: 0..3; var next: array [Cell] of Cell; on: boolean;
        function Ends(c: Cell): boolean; begin return c = 0 | Ends(next[c]) end;
        startstate clear next; on := true end; rule on := !on end; invariant \"ends\" Ends(3);
        ruleset c: 1..3; d: 0..3 do rule d < c ==> next[c] := d end end;";
    check(text, "").exits(0);
    for flags in ["", "--property ends"] {
        assert!(check(&text.replace("d < c", "true"), flags).gives_up().first_line().contains("recurses deeper"));
    }
}

#[test]
fn long_loops_aliases_of_constants_and_choices_of_records_are_read() {
    let text = "const TOP: 2999; type Row: array [0..TOP] of 0..1; var a, b: Row; most: 0..1; n: 0..1000;
        startstate clear a; clear b; most := 0; n := 0 end;
        alias last: TOP do ruleset k: last..last do rule a[k] := 1 end end end;
        rule b := most = 1 ? a : b; while n < 1000 do n := n + 1 end end;
        rule most := 0; for k: 0..TOP do if a[k] > most then most := a[k] end end end;";
    check(&format!("{text} invariant b[TOP] <= most & (n = 0 | n = 1000)"), "--deadlock stutter").exits(0);
    check(&format!("{text} invariant b[TOP] = 0"), "--deadlock stutter").exits(1);
}

const READERS: &str = "const N: 3; MOST: N; type Node: scalarset(N); Count: 0..MOST;
    var reading: array [Node] of boolean; readers: Count; writing: boolean;
    function Busy(): Count; var c: Count; begin c := 0; for n: Node do if reading[n] then c := c + 1 end end; return c end;
    startstate clear reading; readers := 0; writing := false end;
    ruleset n: Node do
        rule !reading[n] & !writing ==> reading[n] := true; readers := readers + 1 end;
        rule reading[n] ==> reading[n] := false; readers := readers - 1 end;
    end;
    rule readers = 0 ==> writing := !writing end;
    invariant writing -> Busy() = 0; invariant readers = N -> forall n: Node do reading[n] end;";

#[test]
fn a_counter_up_to_the_size_is_proved_for_every_size() {
    for nodes in ["scalarset(N)", "1..N", "scalarset(N + 1)"] {
        let text = READERS.replace("scalarset(N)", nodes);
        let text =
            if nodes.contains('+') { text.replace("MOST: N", "MOST: 1 + N").replace("= N", "= MOST") } else { text };
        let sandbox = Sandbox::with(&[("f.m", &text)]);
        let ran = sandbox.run("check f.m --out out --max-size 4").exits(0);
        assert!(ran.first_line().starts_with("HOLDS for every size"), "{ran:?}");
        assert!(ran.first_line().ends_with("no deadlock with 2 to 4 processes"), "{ran:?}");
        sandbox.run("certify out").exits(0);
        // The same proof must not cover a counter that is too small for some sizes.
        sandbox.write("out/protocol.m", &text.replace("0..MOST", "0..MOST / 2 + 2"));
        sandbox.run("certify out").exits(1);
    }
}

#[test]
fn a_counter_that_fits_only_the_declared_size_is_refuted() {
    for (from, to, size) in [
        ("MOST: N", "MOST: N / 2 + 2", 5),
        ("MOST: N", "MOST: 2 * N - 3", 2),
        ("var c: Count", "var c: 0..N / 2 + 2", 5),
        ("readers: Count", "readers: 0..4", 5),
        ("readers = N ->", "readers = 3 ->", 4),
    ] {
        let text = READERS.replace(from, to).replace("writing -> Busy() = 0", "Busy() = readers");
        let ran = check(&text, "--deadlock stutter");
        assert!(ran.first_line().starts_with("VIOLATED"), "{to}: {ran:?}");
        check(&text, &format!("--size {size}")).exits(1);
    }
}
