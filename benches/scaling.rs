//! Time and peak memory on families of inputs that grow along one axis each.
//!
//! `cargo bench` runs every family, and `cargo bench -- traces` those whose name has that word. Each
//! step runs in a process of its own, so that its memory is its own.

use std::error::Error;
use std::process::Command;
use std::time::{Duration, Instant};

use hyperreg::{Input, Options, Role, Source, Verdict};

struct Family {
    name: &'static str,
    steps: &'static [usize],
    input: fn(usize) -> Input,
    /// The one size that is checked; all sizes if `None`.
    size: fn(usize) -> Option<usize>,
    verdict: Verdict,
}

const FAMILIES: [Family; 9] = [
    Family {
        name: "invariant states",
        steps: &[4, 8, 16, 32, 64],
        input: invariant_states,
        size: |_| None,
        verdict: Verdict::Holds,
    },
    Family {
        name: "propositions",
        steps: &[4, 16, 64, 256],
        input: propositions,
        size: |_| None,
        verdict: Verdict::Holds,
    },
    Family { name: "traces", steps: &[2, 3, 4, 6, 8], input: traces, size: |_| None, verdict: Verdict::Holds },
    Family {
        name: "temporal operators",
        steps: &[2, 4, 8, 16, 32],
        input: operators,
        size: |_| None,
        verdict: Verdict::Holds,
    },
    Family {
        name: "size of the fault",
        steps: &[5, 10, 20, 40, 80],
        input: fault,
        size: |_| None,
        verdict: Verdict::Violated,
    },
    Family {
        name: "finite states",
        steps: &[100, 1000, 10_000, 100_000],
        input: finite,
        size: |_| None,
        verdict: Verdict::Holds,
    },
    Family { name: "shared variables", steps: &[8, 32, 128], input: locks, size: |_| Some(2), verdict: Verdict::Holds },
    Family { name: "strong fairness", steps: &[3, 6, 12, 24], input: server, size: Some, verdict: Verdict::Holds },
    Family { name: "indexed cells", steps: &[16, 64, 256], input: indexed, size: |_| None, verdict: Verdict::Holds },
];

fn input(texts: &[(Role, &str)]) -> Input {
    texts.iter().fold(Input::new(), |input, &(role, text)| input.with(role, Source::new(role.flag(), text)))
}

fn joined(count: usize, separator: &str, part: impl Fn(usize) -> String) -> String {
    (0..count).map(part).collect::<Vec<_>>().join(separator)
}

/// A token hops `k` places in a line whose size is a multiple of `k`, so it never lands on the last.
fn invariant_states(k: usize) -> Input {
    let initial = joined(k, " ", |at| format!("q{} -> q{} n;", at + 1, (at + 1) % k + 1));
    let hop = joined(k - 1, " ", |at| format!("h{at} -> h{} n/n;", at + 1));
    let text = format!(
        "Initial {{ init: s; s -> q1 t; {initial} accepting: q{k}; }}
        Transition {{ init: s; loop: s, e; s -> h0 t/n; {hop} h{} -> e n/t; accepting: e; }}
        Bad {{ init: s; s -> s n; s -> e t; accepting: e; }}",
        k - 1
    );
    input(&[(Role::Problem, &text)])
}

/// Each process rotates its `k` bits, so two runs that start alike stay alike.
fn propositions(k: usize) -> Input {
    let vars = joined(k, "\n", |bit| format!("var b{bit}: bool"));
    let updates = joined(k, "; ", |bit| format!("b{bit}[i] := b{}[i]", (bit + 1) % k));
    let same = joined(k, " & ", |bit| format!("(b{bit}_a[i] <-> b{bit}_c[i])"));
    let property = format!("forall a. forall c. (forall i. {same}) -> G (forall i. {same})");
    input(&[(Role::Protocol, &format!("line\n{vars}\nrule turn {{ for i {{ {updates} }} }}\nproperty p: {property}"))])
}

const TOKEN: &str = "line
    var t: bool = first(i)
    rule wait { }
    rule pass(i) when t[i] & !last(i) { t[i] := false; t[right(i)] := true }";

/// One more run can keep its token at least as far as those of `k - 1` others.
fn traces(k: usize) -> Input {
    let prefix = joined(k - 1, " ", |trace| format!("forall r{trace}."));
    let behind = joined(k - 1, " | ", |trace| format!("t_r{trace}[i]"));
    let property = format!("{prefix} exists e. G (forall i, j. ({behind}) & t_e[j] -> i <= j)");
    input(&[(Role::Protocol, &format!("{TOKEN}\nproperty p: {property}"))])
}

/// `k` nested operators, which all say that there is a token.
fn operators(k: usize) -> Input {
    let nested = joined(k, " ", |depth| ["G", "X", "F"][depth % 3].to_owned());
    input(&[(Role::Protocol, &format!("{TOKEN}\nproperty p: forall a. {nested} (exists i. t_a[i])"))])
}

/// The token is duplicated when it enters process `k`.
fn fault(k: usize) -> Input {
    let skip = joined(k - 2, "", |at| format!("c{at} 0#0 c{}\n", at + 1));
    let step = format!(
        "@NFA-explicit\n%Initial p c0\n%Final r\np 0#0 p\np 1#1 r\np 1#0 q\nq 0#1 r\nr 0#0 r\nr 1#1 r\n{skip}c{} 1#1 q\n",
        k - 2
    );
    input(&[
        (Role::InitialConfig, "@NFA-explicit\n%Propositions t\n%Initial p\n%Final q\np 1 q\nq 0 q\n"),
        (Role::SystemTransducer, &step),
        (Role::Formula, "forall a. G (forall i, j. t_a[i] & t_a[j] -> i = j)"),
    ])
}

/// A counter of `k` values that may pause, whatever a secret input is.
fn finite(k: usize) -> Input {
    let model =
        format!("MODULE main VAR x: 0..{}; h: boolean; ASSIGN init(x) := 0; next(x) := {{x, (x + 1) mod {k}}};", k - 1);
    input(&[(Role::Model, &model), (Role::Formula, "forall A. forall B. exists C. G (h[A] = h[C] & x[B] = x[C])")])
}

/// Each of `k` locks is a shared variable, and a process holds at most one.
fn locks(k: usize) -> Input {
    let lock = |at: usize| {
        let lock = at + 1;
        format!(
            "shared taken{lock}: bool = false
            rule take{lock}(i) when holds[i] = 0 & !taken{lock} {{ taken{lock} := true; holds[i] := {lock} }}
            rule drop{lock}(i) when holds[i] = {lock} {{ taken{lock} := false; holds[i] := 0 }}"
        )
    };
    let property = "forall a. G (forall i, j. holds_a[i] != 0 & holds_a[i] = holds_a[j] -> i = j)";
    input(&[(Role::Protocol, &format!("var holds: 0..{k} = 0\n{}\nproperty p: {property}", joined(k, "\n", lock)))])
}

/// A lock that each process gets in the end only because taking it is strongly fair. The step is the size.
fn server(_: usize) -> Input {
    let text = "var pc: {idle, waiting, critical} = idle
        shared free: bool = true
        rule ask(i) when pc[i] = idle { pc[i] := waiting }
        rule enter(i) when pc[i] = waiting & free { pc[i] := critical; free := false }
        rule leave(i) when pc[i] = critical { pc[i] := idle; free := true }
        rule wait { }
        fair leave
        strongly fair enter
        property p: response(pc[i] = waiting, pc[i] = critical)";
    input(&[(Role::Protocol, text)])
}

/// A head walks over `k` cells, and `TRANS` flips the one under it. The index is declared last.
fn indexed(k: usize) -> Input {
    let stays = joined(k, " & ", |cell| format!("(at != {cell} -> next(on[{cell}]) = on[{cell}])"));
    let model = format!(
        "MODULE main VAR on : array 0..{0} of boolean; at : 0..{0};
        TRANS next(at) = (at + 1) mod {k} & next(on)[at] = !on[at] & {stays}
        LTLSPEC G (at = 0 & on[at] -> X !on[0])",
        k - 1
    );
    input(&[(Role::Model, &model)])
}

fn measure(family: &Family, step: usize) -> Result<String, Box<dyn Error>> {
    let (input, mut options, start) = ((family.input)(step), Options::default(), Instant::now());
    (options.jobs, options.timeout) = (1, Some(Duration::from_secs(20)));
    options.size = (family.size)(step);
    let worker =
        std::thread::spawn(move || hyperreg::check(&input, &options).map(|report| (report.verdict(), start.elapsed())));
    let mut peak = 0;
    while !worker.is_finished() {
        peak = peak.max(memory_stats::memory_stats().map_or(0, |stats| stats.physical_mem));
        std::thread::sleep(Duration::from_millis(1));
    }
    let (verdict, time) = worker.join().map_err(|_| "the check panicked")??;
    if ![family.verdict, Verdict::Unknown].contains(&verdict) {
        return Err(format!("wrong verdict: {verdict:?}").into());
    }
    Ok(format!("{:>10.3} s {:>8.1} MiB  {verdict:?}", time.as_secs_f64(), peak as f64 / f64::from(1 << 20)))
}

fn main() -> Result<(), Box<dyn Error>> {
    let words: Vec<String> = std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    for family in FAMILIES.iter().filter(|family| words.first().is_none_or(|word| family.name.contains(word))) {
        if let Some(step) = words.get(1) {
            println!("{:<20}{step:>7}{}", family.name, measure(family, step.parse()?)?);
            continue;
        }
        for step in family.steps {
            if !Command::new(std::env::current_exe()?).args([family.name, &step.to_string()]).status()?.success() {
                return Err(format!("{} failed at {step}", family.name).into());
            }
        }
    }
    Ok(())
}
