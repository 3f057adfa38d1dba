//! For each idea of the search about queues and buffers: a property that needs it, and a twin that is false.

use crate::proof_ideas::proves;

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
fn a_queue_has_ever_fewer_processes_before_one_that_waits() {
    let text = "
        var pc: {idle, waiting, critical} = idle
        shared queue: seq of process = []
        rule ask(i) when pc[i] = idle { queue := append(queue, i); pc[i] := waiting }
        rule enter(i) when pc[i] = waiting & len(queue) > 0 & head(queue) = i { pc[i] := critical }
        rule leave(i) when pc[i] = critical & len(queue) > 0 { queue := tail(queue); pc[i] := idle }
        fair {enter, leave}
        property p: response(pc[i] = waiting, pc[i] = critical)";
    proves(text, "exists", ("queue := tail(queue); pc[i] := idle", "pc[i] := waiting"));
}

#[test]
fn a_cell_of_a_ring_buffer_holds_the_entry_with_its_remainder() {
    let text = "
        type Data
        shared cell: 0..3 -> Data
        shared put: nat = 0
        shared got: nat = 0
        shared sent: seq of Data = []
        shared received: seq of Data = []
        rule push(d: Data) when put < got + 4 { cell[put mod 4] := d; put := put + 1; sent := append(sent, d) }
        rule pop when got < put { received := append(received, cell[got mod 4]); got := got + 1 }
        property p: G prefix(received, sent)";
    proves(text, "mod 4] =", ("put < got + 4", "put <= got + 4"));
}

#[test]
fn the_sequences_of_one_process_drain_whatever_the_others_do() {
    let text = "
        const Slots: nat
        type Data
        var credit: nat
        var wire: seq of Data = []
        var buffer: seq of Data = []
        var returned: nat = 0
        init forall j. credit[j] = Slots
        rule send(i, d: Data) when credit[i] > 0 { credit[i] := credit[i] - 1; wire[i] := append(wire[i], d) }
        rule arrive(i) when len(wire[i]) > 0 {
            buffer[i] := append(buffer[i], head(wire[i])); wire[i] := tail(wire[i])
        }
        rule consume(i) when len(buffer[i]) > 0 { buffer[i] := tail(buffer[i]); returned[i] := returned[i] + 1 }
        rule refill(i) when returned[i] > 0 { credit[i] := credit[i] + returned[i]; returned[i] := 0 }
        fair {arrive, consume, refill}
        property p: response(credit[i] = 0 & Slots > 0, credit[i] > 0)";
    proves(text, "len(wire[i])", ("fair {arrive, consume, refill}", "fair {arrive, refill}"));
}

#[test]
fn the_foremost_load_reaches_the_end_of_a_line() {
    let text = "
        line
        var buffer: nat = 0
        shared fed: nat = 0
        shared out: nat = 0
        rule feed { buffer[first] := buffer[first] + 1; fed := fed + 1 }
        rule move(i) when buffer[i] > 0 {
            buffer[i] := buffer[i] - 1
            if last(i) { out := out + 1 } else { buffer[right(i)] := buffer[right(i)] + 1 }
        }
        rule idle { }
        fair move
        property p: forall n: nat. fed >= n ~> out >= n";
    proves(text, "forall", ("if last(i) { out := out + 1 }", "if last(i) { out := out + min(buffer[i] - 1, 1) }"));
}

#[test]
fn an_entry_is_within_the_sequence_of_its_own_trace() {
    let text = "
        type Op
        shared log: seq of Op = []
        var at: nat = 0
        var state: seq of Op = []
        rule submit(o: Op) { log := append(log, o) }
        rule apply(i) when at[i] < len(log) { state[i] := append(state[i], log[at[i]]); at[i] := at[i] + 1 }
        property p: forall a, b. forall i, j. G (log_a = log_b & at_a[i] = at_b[j] -> state_a[i] = state_b[j])";
    proves(text, "len(log_b)", ("log[at[i]]", "log[len(log) - 1]"));
}

#[test]
fn messages_are_numbered_in_turn() {
    let text = "
        var channel: seq of nat = []
        var sent, received: nat = 0
        rule send(i) { channel[i] := append(channel[i], sent[i]); sent[i] := sent[i] + 1 }
        rule receive(i) when len(channel[i]) > 0 { channel[i] := tail(channel[i]); received[i] := received[i] + 1 }
        property p: always(len(channel[i]) > 0 -> head(channel[i]) = received[i])";
    proves(text, "received[i] + ", ("sent[i] + 1", "min(2, sent[i] + 1)"));
}
