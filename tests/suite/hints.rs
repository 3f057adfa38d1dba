//! Each kind of hint closes a proof that needs it, and proves nothing that is false.

use crate::proof_ideas::{LEMMAS_ALONE, proves};
use crate::support::Sandbox;

fn is_not_proved(text: &str) {
    Sandbox::with(&[("p.protocol", text)]).run(LEMMAS_ALONE).gives_up();
}

const GUESSING: &str = "
    shared coin: bool = false
    shared guess: 0..2
    rule toss { guess := any; coin := any }
    property foresight: forall a. exists b. G (guess_b = 2 <-> X coin_a)";

#[test]
fn a_prophecy_lets_the_witness_see_ahead() {
    let prophecy = "hint prophecy next: bool = coin_a when true";
    let text = format!("{GUESSING} {prophecy}  hint invariant guess_b = (next ? 2 : 0)");
    is_not_proved(GUESSING);
    let printed = format!("{prophecy}\n  hint witness b = a\n  hint witness b starts with guess_b = (next ? 2 : 0)");
    proves(&text, &printed, ("guess := any;", "guess := coin ? 2 : 0;"));
}

#[test]
fn a_prophecy_may_name_a_rule_although_its_property_names_none() {
    let hints = "hint prophecy next: bool = coin_a when fires_a(toss)  hint invariant guess_b = (next ? 2 : 0)";
    Sandbox::with(&[("p.protocol", &format!("{GUESSING} {hints}"))]).run(LEMMAS_ALONE).exits(0);
}

#[test]
fn a_prophecy_loses_no_run() {
    // Each of these could seem to hold if a prophecy ruled out the runs that it cannot foretell.
    for (property, prophecy) in [
        ("G n_a < 2", "next: 0..1 = n_a when true"),
        ("G n_a < 2", "next: 0..2 = 2 - n_a when n_a = 0"),
        ("G F n_a = 0", "next: 0..2 = n_a when X (n_a = 0)"),
        ("G n_a < 2", "next: 0..2 where false once n_a = 1"),
        ("G n_a < 2", "next: 0..1 where X (n_a = next) once n_a = 2"),
        ("G !enabled_a(up) | F false", "next: bool = n_a = 1 when fires_a(up)"),
    ] {
        is_not_proved(&format!(
            "shared n: 0..2 = 0  rule up when n < 2 {{ n := n + 1 }}
             property p: forall a. exists b. G (n_b = n_a) & ({property})  hint prophecy {prophecy}"
        ));
    }
}

#[test]
fn a_pick_is_made_anew_each_time_that_its_condition_has_been_false() {
    // A pick that lasted for ever would hide the runs that draw two different values.
    is_not_proved(
        "shared is_drawn: bool = false  shared old: 0..2 = 0  shared new: 0..2 = 0
         rule draw(v: 1..2) when !is_drawn { old := new; new := v; is_drawn := true }
         rule reset when is_drawn { is_drawn := false }
         property p: forall a. exists b. G (new_b = new_a & (old_a = 0 | old_a = new_a))
           hint prophecy drawn: 0..2 where X (new_a = drawn) once is_drawn_a",
    );
}

#[test]
fn an_index_of_a_prophecy_may_have_the_name_of_a_word_of_the_monitor() {
    let hints = "hint prophecy next[keeping: bool]: bool = (coin_a = keeping) when true
                 hint invariant guess_b = (next[true] ? 2 : 0)";
    Sandbox::with(&[("p.protocol", &format!("{GUESSING} {hints}"))]).run(LEMMAS_ALONE).exits(0);
}

#[test]
fn a_prophecy_cannot_speak_of_the_witness_or_the_far_future() {
    for (hint, cause) in [
        ("next: bool = coin_b when true", "universal traces alone"),
        ("next: bool = coin_a when F coin_a", "a condition on one step"),
        ("next: bool where next = coin_b once coin_a", "universal traces alone"),
        ("next: bool where next once coin_b", "universal traces alone"),
        ("next: bool where F next once coin_a", "a condition on one step"),
        ("next: bool where next once keeping", "nothing that is bound after them"),
        ("next: bool where next once exists S. first in S", "sets of processes"),
    ] {
        let text = format!("{GUESSING} hint prophecy {hint}");
        let ran = Sandbox::with(&[("p.protocol", &text)]).run("check p.protocol").exits(2);
        assert!(ran.stderr.contains(cause), "{}", ran.stderr);
    }
}

#[test]
fn a_witness_answers_with_the_rule_and_the_arguments_of_a_hint() {
    let text = "
        shared total: nat = 0
        shared fast: bool
        rule add(n: nat) when fast { total := total + 2 * n + 1 }
        rule put(m: nat) when !fast & m > total { total := m }
        property alike: forall a. exists b. fast_a -> !fast_b & G (total_a = total_b)
          hint witness b starts with !fast_b
          hint witness b answers add(n) with put(total_a + 2 * n + 1)";
    let sandbox = Sandbox::with(&[("p.protocol", text)]);
    sandbox.run(&format!("{LEMMAS_ALONE} --out proof")).exits(0);
    sandbox.run("certify proof").exits(0);
    sandbox.run("stated p.protocol").exits(0);
    is_not_proved(&text.replace("m > total {", "m > total + 1 {"));
}

#[test]
fn a_rank_over_numbers_needs_an_end() {
    let text = "
        shared open: nat -> bool
        shared end: nat
        rule close(k: nat) when open[k] & k < end { open[k] := false }
        property stops: F G !fires(close)
          hint rank each k: nat. k < end & open[k]";
    Sandbox::with(&[("p.protocol", text)]).run(LEMMAS_ALONE).exits(0);
    is_not_proved(&text.replace("open[k] := false", "open[k] := false; end := end + 1"));
    is_not_proved(&text.replace(" & k < end {", " {").replace("k < end & ", ""));
    is_not_proved(&text.replace(" & k < end {", " {").replace("k < end & ", "k < k + 1 & "));
}

#[test]
fn a_printed_proof_of_liveness_has_no_step_in_a_comment() {
    let text = "
        var done: bool = false
        rule work(i) when !done[i] { done[i] := true }
        rule idle { }
        fair work
        property finishes: termination(done[i])";
    let sandbox = Sandbox::with(&[("p.protocol", text)]);
    assert_eq!(sandbox.run("stated p.protocol").code, 1);
    let printed = sandbox.run(LEMMAS_ALONE).exits(0).stdout;
    let hints: Vec<&str> = printed.lines().filter(|line| line.trim_start().starts_with("hint ")).collect();
    assert!(hints.iter().any(|line| line.contains("hint helpful work")), "{printed}");
    sandbox.write("p.protocol", &format!("{text}\n{}", hints.join("\n")));
    sandbox.run("stated p.protocol").exits(0);
}
