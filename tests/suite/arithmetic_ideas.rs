//! For each idea of the search about numbers, keys and parities: a property that needs it, and a twin that is false.

use crate::proof_ideas::{proves, z3_agrees};
use crate::support::Sandbox;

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

#[test]
fn a_barrier_counts_those_that_wait_in_this_round() {
    let text = "
        var round: nat = 0
        var waits: bool = false
        shared arrived: nat = 0
        shared epoch: nat = 0
        rule arrive(i) when !waits[i] {
          waits[i] := true
          if arrived + 1 = count(j. true) { arrived := 0; epoch := epoch + 1 } else { arrived := arrived + 1 }
        }
        rule go(i) when waits[i] & epoch > round[i] { waits[i] := false; round[i] := round[i] + 1 }
        fair {arrive, go}
        property p: forall i, j. G (round[i] <= round[j] + 1)";
    proves(text, "count(", ("epoch > round[i]", "epoch >= round[i]"));
}

#[test]
fn the_own_entries_of_a_table_add_up() {
    let text = "
        var seen: process -> nat = 0
        shared truth: nat = 0
        rule inc(i) { seen[i][i] := seen[i][i] + 1; truth := truth + 1 }
        rule merge(i, j) { for k { seen[i][k] := max(seen[i][k], seen[j][k]) } }
        property p: forall i. G (sum(k. seen[i][k]) <= truth)";
    proves(text, "sum(i. seen[i][i])", ("max(seen[i][k], seen[j][k])", "seen[i][k] + seen[j][k]"));
}

#[test]
fn all_entries_of_a_table_add_up() {
    let text = "
        shared stock: int
        var rights: nat
        var sold: nat = 0
        var moving: process -> nat = 0
        init stock = sum(j. rights[j])
        rule sell(i) when rights[i] > 0 { rights[i] := rights[i] - 1; sold[i] := sold[i] + 1; stock := stock - 1 }
        rule give(i, j, n: nat) when n <= rights[i] { rights[i] := rights[i] - n; moving[i][j] := moving[i][j] + n }
        rule take(i, j) { rights[i] := rights[i] + moving[j][i]; moving[j][i] := 0 }
        property p: G (stock >= 0)";
    proves(text, "sum(i. sum(j.", ("; moving[j][i] := 0", ""));
}

#[test]
fn a_counter_that_nothing_reads_does_not_hide_a_rank() {
    let text = "
        shared slot: process = first
        shared now: nat = 0
        var queue: nat = 0
        var served: nat = 0
        ring
        rule submit(i) { queue[i] := queue[i] + 1 }
        rule tick {
            if queue[slot] > 0 { queue[slot] := queue[slot] - 1; served[slot] := served[slot] + 1 }
            slot := right(slot); now := now + 1
        }
        rule idle { }
        fair tick
        property p: forall i. G F (slot = i)";
    proves(text, "slot", ("rule tick {", "rule tick when !last(slot) {"));
}

#[test]
fn two_runs_agree_because_each_computes_the_greatest() {
    let text = "
        var bid: nat? = none
        shared best: nat? = none
        shared winner: process? = none
        rule place(i, n: nat) when bid[i] = none {
            bid[i] := n
            if n > best | (n = best & winner != none & i < winner) { best := n; winner := i }
        }
        property p: forall a, b. G ((forall j. bid_a[j] = bid_b[j]) -> winner_a = winner_b)";
    proves(text, "best_b", (" & i < winner", ""));
}

#[test]
fn ever_fewer_processes_have_nothing() {
    let text = "
        const Total: nat
        var tasks: nat
        shared done: nat = 0
        init sum(j. tasks[j]) = Total
        rule run(i) when tasks[i] > 0 { tasks[i] := tasks[i] - 1; done := done + 1 }
        rule steal(i, j) when tasks[i] = 0 & tasks[j] > 1 {
            tasks[i] := tasks[j] / 2; tasks[j] := tasks[j] - tasks[j] / 2
        }
        final true
        property p: F (done = Total)";
    proves(text, "tasks[i] = 0", ("tasks[j] > 1", "tasks[j] > 0"));
}

#[test]
fn a_start_may_need_several_negative_numbers() {
    let text = "
        shared low, middle, high: int
        shared is_moved: bool = false
        init low < middle & middle < high & high < 0
        rule move_up when !is_moved { low := middle; middle := high; is_moved := true }
        property p: G (low < high)";
    proves(text, "middle", ("when !is_moved ", ""));
    proves(&text.replace("high < 0", "high <= 0"), "middle", ("when !is_moved ", ""));
}

#[test]
fn only_the_property_may_name_a_negative_number() {
    let text = "
        shared low, high: int
        shared is_level: bool = false
        init low <= high
        rule catch_up when !is_level { low := high; is_level := true }
        rule go_on when is_level { high := high + 1; is_level := false }
        property p: G (high < -2 -> low < -2)";
    proves(text, "low", ("low := high;", "low := high + 1;"));
}

#[test]
fn a_step_between_large_literals_keeps_its_length() {
    let account = "
        var balance: int = 0
        var is_checked: bool = false
        rule deposit(i) { balance[i] := balance[i] + 20 }
        rule check(i) when balance[i] >= -70 { is_checked[i] := true }
        rule pay(i) when is_checked[i] { balance[i] := balance[i] - 30; is_checked[i] := false }
        property p: always(balance[i] >= -100)";
    z3_agrees(&proves(account, "is_checked[i] ->", ("balance[i] - 30", "balance[i] - 41")));
    // Not all sums of these literals fit into a few numbers.
    let tank = "
        shared level: nat = 40
        shared is_pumping: bool = false
        rule start when level <= 20 { is_pumping := true }
        rule stop when level >= 80 { is_pumping := false }
        rule fill when is_pumping & level < 80 { level := level + 15 }
        rule drain when !is_pumping & level > 20 { level := level - 10 }
        property p: G (level >= 10 & level <= 100)";
    proves(tank, "level", ("level + 15", "level + 45"));
}

#[test]
fn a_large_literal_may_be_a_total_or_a_factor() {
    let savings = "
        shared checking: nat = 100
        shared savings: nat = 50
        rule save(n: nat) when n <= checking { checking := checking - n; savings := savings + n }
        rule draw(n: nat) when n <= savings { checking := checking + n; savings := savings - n }
        property p: G (checking + savings = 150)";
    proves(savings, "150", ("savings := savings - n", "savings := 0"));
    let transfers = "
        var balance: nat = 100
        rule pay(i, j) when balance[i] >= 10 { balance[i] := balance[i] - 10; balance[j] := balance[j] + 10 }
        property p: G (sum(i. balance[i]) = 100 * count(i. true))";
    proves(transfers, "100 * count(", ("balance[j] + 10", "balance[j] + 9"));
}

#[test]
fn reals_may_be_a_margin_apart() {
    let slots = "
        type state = Idle | Booked | Sending
        const Delay : real
        var Now : real
        var Free : real
        array State[proc] : state
        array Start[proc] : real
        init (z) { State[z] = Idle && Now = 0.0 && Free = 0.0 && 0.0 < Delay }
        unsafe (x y) { State[x] = Sending && State[y] = Sending }
        transition tick () requires { forall_other j. (State[j] <> Sending || Now + Delay <= Start[j] + 1.0) }
        { Now := Now + Delay }
        transition book (i) requires { State[i] = Idle } { State[i] := Booked; Start[i] := Free; Free := Free + 1.125 }
        transition send (i) requires { State[i] = Booked && Start[i] <= Now && Now <= Start[i] + 1.0 }
        { State[i] := Sending }
        transition stop (i) requires { State[i] <> Idle } { State[i] := Idle }";
    let sandbox = Sandbox::with(&[("apart.cub", slots), ("touching.cub", &slots.replace("1.125", "1.0"))]);
    sandbox.run("check apart.cub --max-size 0 --out proof").exits(0);
    sandbox.write("it.smt2", &sandbox.run("certify proof --emit smt2").exits(0).stdout);
    z3_agrees(&sandbox);
    sandbox.run("check touching.cub").exits(1);
}

#[test]
fn a_count_that_may_leak_is_a_bound() {
    let references = "
        shared references: nat = 0
        shared is_freed: bool = false
        var holds: bool = false
        rule get(i) when !holds[i] & !is_freed { holds[i] := true; references := references + 1 }
        rule put(i) when holds[i] { holds[i] := false; references := references - 1 }
        rule crash(i) { holds[i] := false }
        rule free when references = 0 { is_freed := true }
        property p: always(holds[i] -> !is_freed)";
    z3_agrees(&proves(references, "references >= count(", ("references = 0 {", "references <= 1 {")));
    let votes = "
        shared votes: nat = 0
        shared is_committed: bool = false
        var has_voted: bool = false
        rule tally(i) when !has_voted[i] { has_voted[i] := true; votes := votes + 1 }
        rule forget when votes > 0 { votes := votes - 1 }
        rule commit when votes >= count(j. true) { is_committed := true }
        property p: always(is_committed -> has_voted[i])";
    proves(votes, ">= votes", ("tally(i) when !has_voted[i]", "tally(i)"));
}

#[test]
fn a_lease_runs_out() {
    let text = "
        shared now: nat = 0
        var is_held: bool = false
        var expiry: nat = 0
        rule tick { now := now + 1 }
        rule grant(i) when !is_held[i] { is_held[i] := true; expiry[i] := now + 60 }
        rule reap(i) when is_held[i] & now >= expiry[i] { is_held[i] := false }
        fair tick, reap
        property p: response(is_held[i], !is_held[i])";
    proves(text, "expiry[i]", ("rule tick { now := now + 1 }", "rule tick { now := min(now + 1, 3) }"));
}

#[test]
fn small_multiples_of_a_positive_constant_stay_exact() {
    let text = "
        const Faults: nat
        axiom Faults > 0 & count(j. true) <= 5 * Faults
        var vote: {unset, yes, no} = unset
        shared has_yes, has_no: bool = false
        rule cast(i, is_yes: bool) when vote[i] = unset { vote[i] := is_yes ? yes : no }
        rule accept when count(j. vote[j] = yes) + 1 > 3 * Faults { has_yes := true }
        rule refuse when count(j. vote[j] = no) + 1 > 3 * Faults { has_no := true }
        property p: G !(has_yes & has_no)";
    proves(text, "3 * Faults", ("<= 5 * Faults", "<= 6 * Faults"));
}
