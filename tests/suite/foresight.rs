//! Witnesses that must know the future, or that finish later than the run they follow, are found without a hint.

use crate::proof_ideas::{LEMMAS_ALONE, proves};
use crate::support::Sandbox;

/// Proves the property unaided, and again with the printed proof as its hints.
fn proves_and_pastes(text: &str, shown: &str, edit: (&str, &str)) {
    proves(text, shown, edit);
    let printed = Sandbox::with(&[("p.protocol", text)]).run(LEMMAS_ALONE).stdout;
    let hints: Vec<&str> = printed.lines().filter(|line| line.starts_with("  hint ")).collect();
    let pasted = Sandbox::with(&[("p.protocol", &format!("{text}\n{}", hints.join("\n")))]);
    assert!(pasted.run(LEMMAS_ALONE).exits(0).stdout.contains(shown));
}

#[test]
fn a_witness_holds_what_will_be_shown_next() {
    let text = "
        shared coin: bool = false
        shared guess: bool
        rule toss { guess := any; coin := any }
        property p: forall a. exists b. G (guess_b <-> X coin_a)";
    proves_and_pastes(text, "hint prophecy next_guess: bool = coin_a when true", ("guess := any;", "guess := coin;"));
}

#[test]
fn a_one_time_alias_hides_who_calls() {
    let text = "
        type Alias
        var alias: Alias
        var spare: Alias
        shared caller: process
        shared heard: Alias? = none
        init forall i. spare[i] = alias[i]
        rule call(fresh: Alias) { heard := alias[caller]; alias[caller] := fresh; caller := any }
        property p: generalized_noninterference(caller, heard)";
    proves_and_pastes(text, "starts with forall i. spare_c[i] = next_alias[i]", ("alias[caller] := fresh;", ""));
}

#[test]
fn two_processes_trade_the_lockers_that_they_will_take() {
    let text = "
        type Locker
        var is_rich: bool
        var has_paid: bool = false
        shared holds: Locker -> {nothing, gold, lead} = nothing
        shared is_open: bool = false
        rule pay(i, l: Locker) when !has_paid[i] & holds[l] = nothing { has_paid[i] := true; holds[l] := is_rich[i] ? gold : lead }
        rule open when (forall i. has_paid[i]) { is_open := true }
        property p: forall i, j. forall a. exists b. is_rich_b[i] = is_rich_a[j] & is_rich_b[j] = is_rich_a[i]
            & G ((forall k. has_paid_a[k] = has_paid_b[k]) & is_open_a = is_open_b
                 & (is_open_a -> (forall l: Locker. holds_a[l] = holds_b[l])))";
    proves_and_pastes(text, "once has_paid_a[j]", ("when (forall i. has_paid[i])", "when (exists i. has_paid[i])"));
}

#[test]
fn a_witness_catches_up_after_the_run_that_it_follows_has_ended() {
    let text = "
        var lamp: bool
        shared is_locked: bool = false
        rule toggle(i) when !is_locked { lamp[i] := !lamp[i] }
        rule lock when !is_locked { is_locked := true }
        property p: forall a. exists b. lamp_b[first] != lamp_a[first] & (forall i. !first(i) -> lamp_b[i] = lamp_a[i])
            & (F is_locked_a -> F (is_locked_a & is_locked_b & (forall i. lamp_a[i] = lamp_b[i])))";
    proves_and_pastes(text, "hint witness b aims at", ("lamp[i] := !lamp[i]", "lamp[i] := true"));
}
