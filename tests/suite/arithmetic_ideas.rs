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

#[test]
fn a_scan_has_added_up_what_lies_behind_it() {
    let text = "
        line
        var stock: nat
        shared at: process = first
        shared total: nat = 0
        shared is_done: bool = false
        shared is_spoilt: bool = false
        rule sell(i) when stock[i] > 0 & !is_done {
            stock[i] := stock[i] - 1
            if i < at { is_spoilt := true }
        }
        rule visit(i) when at = i & !last(i) { total := total + stock[i]; at := right(i) }
        rule finish(i) when at = i & last(i) & !is_done { total := total + stock[i]; is_done := true }
        property p: G (is_done & !is_spoilt -> total = sum(j. stock[j]))";
    proves(text, "< at ? stock[", ("if i < at {", "if right(i) < at {"));
}

#[test]
fn each_process_may_have_a_scan_of_its_own() {
    let text = "
        line
        const weight: process -> nat
        var cursor: process = last
        var seen: nat = 0
        rule add(i) when !first(cursor[i]) { seen[i] := seen[i] + weight[cursor[i]]; cursor[i] := left(cursor[i]) }
        property p: forall i, j. G (first(cursor[i]) & first(cursor[j]) -> seen[i] = seen[j])";
    proves(text, "? weight[", ("+ weight[cursor[i]]", "+ weight[i]"));
}

#[test]
fn a_request_is_on_its_way_until_it_is_known() {
    let text = "
        var is_waiting, is_known: bool = false
        var channel: seq of {request, noise} = []
        rule chat(i) { channel[i] := append(channel[i], noise) }
        rule ask(i) when !is_waiting[i] { is_waiting[i] := true; channel[i] := append(channel[i], request) }
        rule receive(i) when len(channel[i]) > 0 {
            if head(channel[i]) = request { is_known[i] := true }
            channel[i] := tail(channel[i])
        }
        property p: always(is_waiting[i] & len(channel[i]) = 0 -> is_known[i])";
    proves(text, "] = request)", ("= request {", "= request & len(channel[i]) < 3 {"));
}

#[test]
fn a_sequence_without_repetition_is_short() {
    let text = "
        type Colour = {red, green, blue, black, white}
        shared row: seq of Colour = []
        rule add(c: Colour) when forall k: nat. k < len(row) -> row[k] != c { row := append(row, c) }
        rule take when len(row) > 0 { row := tail(row) }
        invariant distinct: forall k: nat, m: nat. k < m & m < len(row) -> row[k] != row[m]
        property p: G (len(row) <= 5)";
    proves(text, "row[", ("len(row) <= 5", "len(row) <= 4"));
}

#[test]
fn walks_outlast_a_clock_that_every_step_moves() {
    let text = "
        shared now: nat = 1
        var pc: {idle, packing, dressing, leaving, walking, waiting, inside} = idle
        var stamp: nat = 0
        rule pack(i) when pc[i] = idle { pc[i] := packing; now := now + 1 }
        rule dress(i) when pc[i] = packing { pc[i] := dressing; now := now + 1 }
        rule leave(i) when pc[i] = dressing { pc[i] := leaving; now := now + 1 }
        rule walk(i) when pc[i] = leaving { pc[i] := walking; now := now + 1 }
        rule arrive(i) when pc[i] = walking { pc[i] := waiting; stamp[i] := now; now := now + 1 }
        rule enter(i) when pc[i] = waiting & (forall j. j != i & stamp[j] > 0 -> stamp[i] < stamp[j]) { pc[i] := inside }
        rule exit(i) when pc[i] = inside { pc[i] := idle; stamp[i] := 0 }
        property p: mutual_exclusion(pc[i] = inside)";
    proves(text, "stamp[", ("stamp[i] := now;", "stamp[i] := pc[first] = inside ? 1 : now;"));
}
