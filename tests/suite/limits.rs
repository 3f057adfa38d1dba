//! Huge inputs and searches, under a cap of 2 GiB on the address space. Each ends with a message.
#![cfg(target_os = "linux")]

use crate::support::{Ran, Sandbox};

const DEEP: usize = 100_000;
const AUTOMATA: &str = "--formula formula --initial-config initial --system-transducer step";
const FINITE: &str = "--formula finite --model model";

fn mata(propositions: usize, edges: impl Iterator<Item = String>) -> String {
    let names: String = (0..propositions).map(|number| format!(" p{number}")).collect();
    format!("@NFA-explicit\n%Propositions{names}\n%Initial 0\n%Final 0\n")
        + &edges.map(|edge| edge + "\n").collect::<String>()
}

fn repeated(count: usize, part: impl Fn(usize) -> String) -> String {
    (0..count).map(part).collect()
}

/// Checks with these files in place of small ones.
fn capped(arguments: &str, files: &[(&str, String)]) -> Ran {
    let sandbox = Sandbox::with(&[
        ("formula", "forall t1. G (forall i. !p0_t1[i])"),
        ("initial", &mata(1, ["0 0 0".into()].into_iter())),
        ("step", &mata(1, ["0 0#0 0".into()].into_iter())),
        ("finite", "forall A. G a[A]"),
        ("model", "MODULE main VAR a : boolean; INVAR a"),
    ]);
    files.iter().for_each(|(name, text)| sandbox.write(name, text));
    let line = format!("ulimit -v 2097152; exec \"$0\" check {arguments}");
    sandbox.tool("sh", &["-c", &line, env!("CARGO_BIN_EXE_hyperreg")])
}

#[track_caller]
fn refused(arguments: &str, name: &str, text: String, limit: &str) {
    let start: String = text.chars().take(60).collect();
    let ran = capped(arguments, &[(name, text)]);
    assert!(ran.code == 2 && ran.stderr.contains("limit") && ran.stderr.contains(limit), "{start}: {ran:?}");
}

#[test]
fn deep_nesting_is_refused_in_every_format() {
    let nested = |open: &str, core: &str, close: &str| open.repeat(DEEP) + core + &close.repeat(DEEP);
    for (open, close) in [("(", ")"), ("!", ""), ("G ", ""), ("true U ", ""), ("true -> ", ""), ("true <-> ", "")] {
        refused(AUTOMATA, "formula", format!("forall t1. {}", nested(open, "true", close)), "1000");
        refused(FINITE, "finite", format!("forall A. {}", nested(open, "a[A]", close)), "1000");
    }
    refused(AUTOMATA, "formula", format!("forall t1. G {}", nested("forall i. ", "true", "")), "1000");
    refused("--protocol it", "it", format!("var a: bool rule r(i) when {} {{ }}", nested("(", "a[i]", ")")), "1000");
    for model in [
        format!("MODULE main VAR a : boolean; INIT {}", nested("(", "a", ")")),
        format!("MODULE main VAR a : boolean; INIT {}", nested("case a : ", "a", "; esac")),
        format!("MODULE main VAR a : {};", nested("array 0..0 of ", "boolean", "")),
        format!(
            "MODULE main VAR a : boolean; INIT d0 DEFINE {} d{DEEP} := a;",
            repeated(DEEP, |n| format!("d{n} := !d{};", n + 1))
        ),
        format!("a : 1; {}", nested("while a { ", "a = true;", " }")),
        format!("HOA: v1 Start: 0 AP: 1 \"a\" Acceptance: 0 t --BODY-- State: 0 [{}] 0 --END--", nested("!", "0", "")),
    ] {
        refused(FINITE, "model", model, "000 levels");
    }
}

#[test]
fn each_count_has_a_limit_that_is_named() {
    refused(AUTOMATA, "formula", " ".repeat((64 << 20) + 1), "64 MiB");
    refused(AUTOMATA, "formula", repeated(33, |n| format!("forall t{n}. ")) + "true", "32 traces");
    refused(AUTOMATA, "formula", format!("forall t1. true{}", " & (exists i. true)".repeat(4097)), "4096");
    refused(AUTOMATA, "initial", mata(1025, std::iter::empty()), "1024 propositions");
    refused(AUTOMATA, "initial", mata(1, (0..600_000).map(|n| format!("a{n} 0 b{n}"))), "1048576 states");
    refused(FINITE, "model", format!("MODULE main VAR a : boolean; n : 1..{};", 1u64 << 62), "values");
    refused(FINITE, "model", "MODULE main VAR a : array 0..1000000000 of boolean;".into(), "10000");
    refused("--protocol it", "it", format!("var n: 1..{}", 1u64 << 62), "values");
}

#[test]
fn large_inputs_within_the_limits_are_decided() {
    let zeros = "0".repeat(200);
    let wide = [("initial", format!("0 {zeros} 0")), ("step", format!("0 {zeros}#0{} 0", "-".repeat(199)))];
    capped(AUTOMATA, &wide.map(|(name, edge)| (name, mata(200, [edge].into_iter())))).exits(0);
    capped(AUTOMATA, &[("formula", format!("forall t1. {}(forall i. !p0_t1[i])", "!!".repeat(490)))]).exits(0);
    capped(AUTOMATA, &[("formula", format!("forall t1. G (forall i. true{})", " & !p0_t1[i]".repeat(10_000)))])
        .exits(0);
    capped(FINITE, &[("model", format!("MODULE main VAR a : boolean; n : 1..{}; INVAR a & n > 7", 1u64 << 32))])
        .exits(0);
}

#[test]
fn a_search_that_outgrows_the_memory_limit_ends_as_unknown() {
    let model =
        "MODULE main VAR a : boolean; x : 0..1048575; y : 0..1048575; z : 0..1048575; INVAR a = (x * y = z * z + 1)";
    let ran = capped(&format!("{FINITE} --memory-limit 100MiB"), &[("model", model.into())]).exits(3);
    assert_eq!(ran.first_line(), "UNKNOWN: the memory limit was reached");
}

#[test]
fn the_cap_ends_no_search_without_a_message() {
    let edges = (0..1_000_000).map(|edge| format!("{} 0#0 {}", edge / 1000, edge % 1000));
    for file in [("step", mata(1, edges)), ("formula", format!("forall t1. {}(forall i. !p0_t1[i])", "X ".repeat(990)))]
    {
        let ran = capped(&format!("{AUTOMATA} --timeout 10"), &[file]);
        assert!(matches!((ran.code, &ran.first_line().get(..5)), (0, Some("HOLDS")) | (3, Some("UNKNO"))), "{ran:?}");
    }
}
