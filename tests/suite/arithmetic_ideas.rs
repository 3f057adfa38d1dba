//! For each idea of the search about numbers, keys and parities: a property that needs it, and a twin that is false.

use crate::proof_ideas::proves;

#[test]
fn a_sum_of_two_numbers_bounds_a_third() {
    let text = "
        type Update
        var history: seq of Update = []
        var inbox: seq of Update = []
        rule submit(u: Update) { inbox[first] := append(inbox[first], u) }
        rule forward(i) when len(inbox[i]) > 0 {
            history[i] := append(history[i], head(inbox[i])); inbox[i] := tail(inbox[i])
            if !last(i) { inbox[right(i)] := append(inbox[right(i)], head(inbox[i])) }
        }
        property p: forall i, j. G (i < j -> prefix(history[j], history[i]))";
    proves(text, "+ len(inbox[", ("if !last(i) {", "if !last(i) & len(history[i]) != 1 {"));
}

#[test]
fn the_greatest_identifier_is_never_dropped() {
    let text = "
        ring
        ordered type Id
        const id: process -> Id
        axiom forall i, j. id[i] = id[j] -> i = j
        var started, leader: bool = false
        var inbox: Id -> bool = false
        rule start(i) when !started[i] { started[i] := true; inbox[right(i)][id[i]] := true }
        rule receive(i, m: Id) when inbox[i][m] {
            inbox[i][m] := false
            if m = id[i] { leader[i] := true } else if m > id[i] { inbox[right(i)][m] := true }
        }
        fair {start, receive}
        property p: F (exists i. leader[i])";
    proves(text, "id[i] < id[j]", ("if m > id[i]", "if m > id[i] & !first(i) & !last(i)"));
}

#[test]
fn a_clock_catches_up_with_the_greatest() {
    let text = "
        var clock: nat = 0
        shared is_stopped: bool = false
        rule tick(i) when !is_stopped { clock[i] := clock[i] + 1 }
        rule stop when !is_stopped { is_stopped := true }
        rule follow(i, j) when clock[i] < clock[j] { clock[i] := clock[i] + 1 }
        fair follow
        property p: is_stopped ~> (forall i, j. clock[i] = clock[j])";
    proves(text, "max(", ("clock[i] < clock[j] {", "clock[i] + 1 < clock[j] {"));
}

#[test]
fn a_copy_of_a_counter_catches_up_with_its_owner() {
    let text = "
        var seen: process -> nat = 0
        shared is_stopped: bool = false
        rule tick(i) when !is_stopped { seen[i][i] := seen[i][i] + 1 }
        rule stop when !is_stopped { is_stopped := true }
        rule fetch(i, j) when seen[i][j] < seen[j][j] { seen[i][j] := seen[i][j] + 1 }
        rule idle { }
        fair fetch(i, j)
        property p: forall i, j. is_stopped ~> seen[i][j] = seen[j][j]";
    proves(text, "hint rank", ("seen[i][j] < seen[j][j] {", "seen[i][j] + 1 < seen[j][j] {"));
}

#[test]
fn a_parity_is_that_of_a_count() {
    let text = "
        type Disk
        shared bit: Disk -> bool = false
        shared parity: bool = false
        rule write(d: Disk, new: bool) { parity := parity xor (bit[d] xor new); bit[d] := new }
        property p: G ((forall d: Disk. !bit[d]) -> !parity)";
    proves(text, "mod 2", ("(bit[d] xor new)", "new"));
}

#[test]
fn a_check_digit_is_congruent_to_the_sum_so_far() {
    let text = "
        line
        var digit: 0..2
        shared check: 0..2 = 0
        shared at: process? = first
        rule scan(i) when at = i { check := (check + digit[i]) mod 3; if last(i) { at := none } else { at := right(i) } }
        property p: G (at = none -> check = sum(j. digit[j]) mod 3)";
    proves(text, "mod 3", ("check + digit[i]", "check + 2 * digit[i]"));
}

#[test]
fn a_flipped_pad_hides_which_row_is_asked_for() {
    let text = "
        shared wanted: process
        var pad: bool = false
        var sent: bool = false
        shared phase: {fresh, drawn, done} = fresh
        rule draw when phase = fresh { for j { pad[j] := any }; phase := drawn }
        rule send when phase = drawn { for j { sent[j] := pad[j] xor (j = wanted) }; phase := done }
        property p: anonymity(wanted, sent)";
    proves(text, "answers draw with draw", ("pad[j] := any", "pad[j] := true"));
}
