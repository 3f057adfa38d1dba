//! The shortcuts that only large inputs take, against small inputs with the same verdicts.

use crate::support::Sandbox;

const LOCK: &str = "var pc: {idle, wait, crit} = idle
    var asked: bool = false
    shared lock: bool = false
    rule ask(i) when pc[i] = idle { pc[i] := wait; asked[i] := true }
    rule enter(i) when pc[i] = wait & !lock { pc[i] := crit; lock := true }
    rule hand(i, j) when pc[i] = crit & pc[j] = wait { pc[i] := idle; asked[i] := false; pc[j] := crit }\n";

/// Conditions on two processes, each with whether it always holds.
const PAIRS: [(&str, bool); 7] = [
    ("pc[i] = crit & pc[j] = crit -> i = j", true),
    ("pc[i] = wait & pc[j] = wait -> i = j", false),
    ("i != j -> !(pc[i] = crit & pc[j] = wait)", false),
    ("i != j & pc[i] = crit & !lock -> pc[j] = idle", true),
    ("i != j & pc[i] = crit & asked[j] -> pc[j] = wait", true),
    ("pc[i] = crit & pc[j] = crit -> i != j", false),
    ("pc[i] != idle -> asked[i] | i = j", true),
];

#[test]
fn a_condition_on_pairs_has_its_verdict_among_many_processes_and_in_their_export() {
    for (condition, holds) in PAIRS {
        let sandbox = Sandbox::with(&[("f.protocol", &format!("{LOCK}property p: always(forall i, j. {condition})"))]);
        let code = i32::from(!holds);
        for size in [3, 25] {
            sandbox.run(&format!("check f.protocol --size {size}")).exits(code);
        }
        // Without `hand`, whose firings are many, each verdict is the same.
        let text = sandbox.read("f.protocol");
        sandbox.write("f.protocol", &text.lines().filter(|line| !line.contains("hand")).collect::<Vec<_>>().join("\n"));
        sandbox.run("export f.protocol --to smv --size 25 --out smv").exits(0);
        sandbox.run("check --model smv/model.smv --formula smv/formula.hltl").exits(code);
    }
}

#[test]
fn processes_that_are_alike_fire_once_and_lose_no_state() {
    let text = "type P: scalarset(30); var pc: array [P] of 0..2; last: P;
        ruleset s: P do startstate clear pc; last := s end end;
        ruleset i: P; j: P do rule i != j & pc[i] = 0 & pc[j] = 0 ==> pc[i] := 1; pc[j] := 2; last := j end end;
        ruleset i: P do rule last := i end; rule pc[last] = 1 & pc[i] = 1 & i != last ==> pc[i] := 2; pc[last] := 1 end end;
        invariant forall i: P do forall j: P do pc[i] = 1 & pc[j] = 1 & i = last & j = last -> i = j end end;";
    let ran = Sandbox::with(&[("f.m", text)]).run("check f.m --size 30 --stats").exits(0);
    // With 2k processes away from 0, from 1 to k of them are at 1. `last` is at any value that some process has.
    let states = 1 + (1..=15).map(|k| k * if k < 15 { 3 } else { 2 }).sum::<usize>();
    assert!(ran.stdout.contains(&format!(" {states} states")), "{ran:?}");
}

#[test]
fn the_first_row_of_a_long_table_counts() {
    let rows: String =
        (0..40).chain([6]).enumerate().map(|(at, row)| format!("x = {}: {};", row * 2, at * 2 + 2)).collect();
    for (avoided, code) in [(80, 1), (82, 0), (1, 1), (3, 0)] {
        let text = format!(
            "shared x: 0..90 = 0\nrule step {{ x := case {rows} true: 1; esac }}\nproperty p: always(x != {avoided})"
        );
        let sandbox = Sandbox::with(&[("f.protocol", &text)]);
        sandbox.run("check f.protocol --size 1").exits(code);
        sandbox.run("export f.protocol --to smv --size 1 --out smv").exits(0);
        sandbox.run("check --model smv/model.smv --formula smv/formula.hltl").exits(code);
    }
}

#[test]
fn proofs_among_many_variables_and_properties_are_certified() {
    let unread: String =
        (0..40).map(|at| format!("var x{at}: bool = false\nrule t{at}(i) {{ x{at}[i] := !x{at}[i] }}\n")).collect();
    let property = |at: usize| format!("property p{at}: always(forall i, j. {})\n", PAIRS[at % PAIRS.len()].0);
    let sandbox =
        Sandbox::with(&[("f.protocol", &format!("{LOCK}{unread}{}", (0..16).map(property).collect::<String>()))]);
    let ran = sandbox.run("check f.protocol --out out").exits(1);
    for (at, line) in ran.stdout.lines().take(16).enumerate() {
        assert_eq!(line.contains("HOLDS for every size"), PAIRS[at % PAIRS.len()].1, "{line}");
    }
    assert_eq!(sandbox.run("certify out").exits(0).stdout.matches("CERTIFIED").count(), 16);
}

#[test]
fn a_long_table_of_each_process_is_decided_for_every_size() {
    // From 0, the rows lead through the even numbers to 80, and the default from there to 1. The last row is hidden.
    let rows: String =
        (0..40).chain([6]).enumerate().map(|(at, row)| format!("x[i] = {}: {};", row * 2, at * 2 + 2)).collect();
    for (avoided, code) in [(80, 1), (82, 0), (1, 1), (3, 0)] {
        let rule = format!("rule step(i) {{ x[i] := case {rows} true: 1; esac }}");
        let text = format!("var x: 0..90 = 0\n{rule}\nproperty p: always(x[i] != {avoided})");
        let sandbox = Sandbox::with(&[("f.protocol", &text)]);
        sandbox.run("check f.protocol").exits(code);
        sandbox.run("check f.protocol --engine learn").exits(code);
        // A violation at one size would be found without the automata, so they are also judged by themselves.
        sandbox.run("export f.protocol --to mata --out m").exits(0);
        let bit = |at: usize| format!("{}x_{at}_a[i]", if avoided >> at & 1 == 1 { "!" } else { "" });
        sandbox
            .write("f.hltl", &format!("forall a. G (forall i. {})", (0..7).map(bit).collect::<Vec<_>>().join(" | ")));
        let system = "--initial-config m/initial.mata --system-transducer m/step.mata --symbol-mapping m/mapping.txt";
        sandbox.run(&format!("check {system} --formula f.hltl")).exits(code);
    }
}

#[test]
fn long_loops_over_an_array_write_what_a_program_would() {
    const CELLS: usize = 48;
    for seed in 0..40 {
        // One array for each value of the parameter `p`.
        let (mut rng, mut code) = (fastrand::Rng::with_seed(seed), String::new());
        let mut arrays: Vec<Vec<usize>> = vec![(0..CELLS).collect(); 3];
        for _ in 0..7 {
            let (from, to, by, kind) = (rng.usize(..12), rng.usize(30..CELLS - 3), rng.usize(..4), rng.u8(..5));
            code += &match kind {
                0 | 1 => format!("for k := {from} to {to} do q[k] := q[k + {by}] end;"),
                2 => format!("q[p + {to}] := q[p + {from}];"),
                3 => format!("if p = 1 then q[{to}] := {by} end;"),
                _ => format!("if p != 0 then for k := {from} to {to} do q[k + {by}] := q[k] end end;"),
            };
            for (p, q) in arrays.iter_mut().enumerate() {
                match kind {
                    0 | 1 => (from..=to).for_each(|k| q[k] = q[k + by]),
                    2 => q[p + to] = q[p + from],
                    3 if p == 1 => q[to] = by,
                    4 if p != 0 => (from..=to).for_each(|k| q[k + by] = q[k]),
                    _ => {}
                }
            }
        }
        let cells = |q: &[usize]| q.iter().enumerate().map(|(at, it)| format!(" & q[{at}] = {it}")).collect::<String>();
        let ends: String = arrays.iter().enumerate().map(|(p, q)| format!(" | ran = {p}{}", cells(q))).collect();
        let text = format!(
            "var q: array [0..47] of 0..47; ran: 0..3; startstate ran := 3; for k := 0 to 47 do q[k] := k end end;
            ruleset p: 0..2 do rule ran = 3 ==> {code} ran := p end end; invariant ran = 3{ends};"
        );
        let ran = Sandbox::with(&[("f.m", &text)]).run("check f.m --deadlock stutter --coverage").exits(0);
        assert!(ran.stdout.contains("Every rule fires"));
    }
}

#[test]
fn a_property_that_is_read_alone_keeps_its_verdict_and_its_certificate() {
    // The first makes the system record the arguments of its steps, which the second does not ask for.
    let properties = "rule pick(i, v: bool) when pc[i] = idle { asked[i] := v }
        property actions: forall a, b. G same_action(a, b) -> G (lock_a <-> lock_b)
        property steps: forall a, b. G same_step(a, b) -> G (lock_a <-> lock_b)
        property mutex: mutual_exclusion(pc[i] = crit)";
    let sandbox = Sandbox::with(&[("f.protocol", &format!("{LOCK}{properties}"))]);
    sandbox.run("suite f.protocol").exits(0);
    sandbox.run("check f.protocol --engine lemmas --out out").exits(0);
    assert_eq!(sandbox.run("certify out").exits(0).stdout.matches("CERTIFIED").count(), 3);
    sandbox.write("f.protocol", &format!("{LOCK}{properties}\nproperty slip: always(lokc)"));
    assert!(sandbox.run("suite f.protocol").exits(1).stdout.contains("lokc"));
    assert!(sandbox.run("check f.protocol --property mutex").exits(2).stderr.contains("lokc"));
}

#[test]
fn a_wide_property_of_two_runs_fails_just_if_one_part_does() {
    const BITS: usize = 50;
    let bits =
        |separator: &str, part: &dyn Fn(usize) -> String| (0..BITS).map(part).collect::<Vec<_>>().join(separator);
    let same = format!("(forall i. {})", bits(" & ", &|at| format!("(b{at}_a[i] <-> b{at}_c[i])")));
    for (leak, code) in [(None, 0), (Some(0), 1), (Some(BITS - 1), 1)] {
        let source = |at: usize| if leak == Some(at) { "secret".to_owned() } else { format!("b{}", (at + 1) % BITS) };
        let protocol = format!(
            "var secret: bool {} rule turn {{ for i {{ {} }} }}",
            bits(" ", &|at| format!("var b{at}: bool")),
            bits("; ", &|at| format!("b{at}[i] := {}[i]", source(at)))
        );
        let sandbox = Sandbox::with(&[(
            "f.protocol",
            &format!("{protocol}\nproperty p: forall a. forall c. {same} -> G {same}"),
        )]);
        sandbox.run("check f.protocol --engine lemmas --out out").exits(code);
        sandbox.run("certify out").exits(0);
    }
}

#[test]
fn a_long_lasso_has_every_step() {
    // One counter has rings of one state. Beside a free bit they have two.
    for (free, last) in [("", 100), ("", 9000), ("b: boolean;", 3000)] {
        let model = format!(
            "MODULE main VAR c: 0..{last}; {free} ASSIGN init(c) := 0; next(c) := c < {last} ? c + 1 : c; LTLSPEC G c < {last}"
        );
        let report = Sandbox::with(&[("m.smv", &model)]).run("check m.smv --json").exits(1).json();
        let steps = report["properties"][0]["witness"]["traces"][0]["steps"].as_array().unwrap();
        assert!(steps.iter().map(|step| step["values"]["c"].as_u64().unwrap()).take(last + 1).eq(0..=last as u64));
    }
}
