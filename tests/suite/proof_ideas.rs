//! For each idea of the search for quantified proofs: a property that needs it, and a twin that is false.

use crate::support::{Sandbox, has_tool};

pub const LEMMAS_ALONE: &str = "check --protocol p.protocol --engine lemmas --max-size 0";

/// The property is proved, and the output has `shown`. With the edit it is violated, no proof is found for it, and
/// the old certificate is refused.
pub fn proves(text: &str, shown: &str, (right, wrong): (&str, &str)) -> Sandbox {
    assert!(text.contains(right));
    let (sandbox, twin) = (Sandbox::with(&[("p.protocol", text)]), text.replace(right, wrong));
    let ran = sandbox.run(&format!("{LEMMAS_ALONE} --out proof"));
    assert!(ran.first_line() == "HOLDS for every size" && ran.stdout.contains(shown), "{ran:?}");
    sandbox.run("certify proof").exits(0);
    sandbox.write("it.smt2", &sandbox.run("certify proof --emit smt2").stdout);
    sandbox.write("p.protocol", &twin);
    sandbox.run("check --protocol p.protocol").exits(1);
    sandbox.run(LEMMAS_ALONE).gives_up();
    sandbox.write("proof/protocol.protocol", &twin);
    sandbox.run("certify proof").exits(1);
    sandbox
}

pub fn z3_agrees(sandbox: &Sandbox) {
    if has_tool("z3") {
        let said = sandbox.tool("z3", &["it.smt2"]).exits(0).stdout;
        assert!(said.contains("unsat") && said.lines().all(|line| line == "unsat"), "{said}");
    }
}

#[test]
fn a_chain_of_neighbours_becomes_an_order() {
    let text = "
        line
        type Data
        var cell: Data
        shared blank: Data
        shared at: process = first
        shared done: bool = false
        rule wipe(i) when at = i & !done { cell[i] := blank; if last(i) { done := true } else { at := right(i) } }
        property wiped: always(done -> cell[i] = blank)";
    z3_agrees(&proves(text, " < ", ("cell[i] := blank;", "if first(i) | last(i) { cell[i] := blank }")));
}

#[test]
fn a_loop_leaks_no_more_than_its_result() {
    let text = "
        line
        var digit, guess: bool
        var turn: bool = first(i)
        shared wrong: bool = false
        shared answer: {open, yes, no} = open
        rule read(i) when turn[i] {
            wrong := wrong | digit[i] != guess[i]
            turn[i] := false
            if last(i) { answer := (wrong | digit[i] != guess[i]) ? no : yes } else { turn[right(i)] := true }
        }
        define right_guess = forall i. digit[i] = guess[i]
        property released: forall a, b. (right_guess_a <-> right_guess_b) -> G (answer_a = answer_b)";
    proves(text, "exists", ("if last(i) {", "if last(i) | wrong {"));
}

#[test]
fn a_queue_has_a_head_by_induction_along_its_relation() {
    let text = "
        var waiting: bool = false
        var behind: process -> bool = false
        rule join(i) when !waiting[i] { waiting[i] := true; for j { behind[i][j] := waiting[j] } }
        rule serve(i) when waiting[i] & (forall j. !behind[i][j]) { waiting[i] := false; for j { behind[j][i] := false } }
        fair serve
        property served: forall i. waiting[i] ~> !waiting[i]";
    proves(text, "hint rank", ("behind[i][j] := waiting[j]", "behind[i][j] := waiting[j]; behind[j][i] := waiting[j]"));
}

#[test]
fn a_witness_is_a_mirror_image() {
    let text = "
        line
        var lit: bool
        rule to_left(i) when lit[i] & !first(i) { lit[left(i)] := true }
        rule to_right(i) when lit[i] & !last(i) { lit[right(i)] := true }
        property mirrored: forall a. exists b. G (lit_b[first] = lit_a[last] & lit_b[last] = lit_a[first])";
    proves(text, "b is the mirror image of a", ("lit[i] & !first(i)", "lit[i] & !first(i) & last(i)"));
}

#[test]
fn an_exchange_is_a_run_only_where_all_processes_are_alike() {
    let text = "
        var role: {plain, standing, chosen} = plain
        var backs: process -> bool = false
        rule stand(i) when role[i] = plain { role[i] := standing }
        rule back(i, j) when role[j] = standing { backs[j][i] := true }
        rule win(i) when role[i] = standing & 2 * count(j. backs[i][j]) >= count(j. true) { role[i] := chosen }
        fair processes
        property even_handed: symmetry(role)";
    proves(text, "exchanged", ("when role[i] = plain", "when role[i] = plain & first(i)"));
}

#[test]
fn a_witness_lets_another_process_take_the_first_step() {
    let text = "
        var sender: bool
        shared holder, seen: process? = none
        init exists i. sender[i]
        rule send(i, to: process?) when sender[i] & holder = none & to != none { holder := to }
        rule submit(i) when holder = i { seen := i }
        property anonymous: anonymity(sender, seen)";
    z3_agrees(&proves(text, "hint witness c = a", ("& to != none", "& to != none & !sender[to]")));
}

#[test]
fn a_witness_takes_masked_inputs_from_two_runs() {
    let text = "
        var high, input: bool
        var store: bool = false
        rule tick(i) { store[i] := input[i]; for j { input[j] := any } }
        define low_store(i) = !high[i] & store[i]
        define high_input(i) = high[i] & input[i]
        property deniable: forall a, b. exists c. same(high, a, b) ->
            same(high, a, c) & G (same(high_input, a, c) & same(low_store, b, c))";
    z3_agrees(&proves(text, "hint witness c = b", ("store[i] := input[i]", "store[i] := forall j. input[j]")));
}

#[test]
fn what_one_run_ends_in_is_used_on_two() {
    let text = "
        ring of at least 2 processes
        var origin: bool
        var sent, crowned, token: bool = false
        init exists i. origin[i] & (forall j. origin[j] -> j = i)
        rule start(i) when origin[i] & !sent[i] { sent[i] := true; token[right(i)] := true }
        rule pass(i) when token[i] {
            token[i] := false
            if origin[i] { crowned[i] := true } else { token[right(i)] := true }
        }
        rule idle { }
        fair start, pass
        property same_end: forall a, b. same(origin, a, b) -> F G same(crowned, a, b)";
    proves(text, "hint rank each i from left", ("{ token[right(i)] := true }", "{ token[right(i)] := any }"));
}

#[test]
fn a_rank_follows_a_direction_that_changes() {
    let text = "
        line of at least 2 processes
        shared head: process = first
        shared up: bool = true
        var wanted: bool = false
        rule ask(i) when !wanted[i] { wanted[i] := true }
        rule sweep {
            wanted[head] := false
            if up & !last(head) { head := right(head) } else if !up & !first(head) { head := left(head) } else { up := !up }
        }
        fair sweep
        property served: forall i. wanted[i] ~> !wanted[i]";
    proves(text, "sweep", ("!up & !first(head)", "!up & last(head)"));
}

#[test]
fn two_quorums_of_one_term_share_a_voter() {
    let text = "
        var won: bool = false
        var voted: process? = none
        var got: process -> bool = false
        rule vote(i, c) when voted[i] = none { voted[i] := c }
        rule tally(c, i) when voted[i] = c { got[c][i] := true }
        rule win(c) when 2 * count(j. got[c][j]) > count(j. true) { won[c] := true }
        property one_winner: mutual_exclusion(won[i])";
    proves(text, "count(", ("when voted[i] = none ", ""));
}

#[test]
fn unknown_says_which_hints_are_wrong() {
    let protocol = "
        var n: 0..2 = 0
        rule up(i) when n[i] < 2 { n[i] := n[i] + 1 }
        rule down(i) when n[i] = 2 { n[i] := 0 }\n";
    let cases = [
        (
            "forall a, b. G same(n, a, b)",
            "invariant forall i, j. n_a[i] = 1 & n_b[j] = 1 -> i = j",
            "is false with 2 processes",
        ),
        ("forall i. F G n[i] = 2", "rank n[i]", "n[i] rises with `up`"),
    ];
    for (property, hint, fate) in cases {
        let sandbox = Sandbox::with(&[("p.protocol", &format!("{protocol}property p: {property}\nhint {hint}"))]);
        let said = sandbox.run(LEMMAS_ALONE).gives_up().stdout;
        assert!(said.contains("These hints did not help") && said.contains(fate), "{said}");
    }
}

#[test]
fn a_number_counts_the_processes_on_one_side_of_a_flag() {
    let text = "
        shared arrived: nat = 0
        shared round: bool = false
        var own, waits: bool = false
        var done: 0..2 = 0
        rule arrive(i) when !waits[i] {
            own[i] := !own[i]; waits[i] := true
            if arrived + 1 = count(j. true) { arrived := 0; round := !round } else { arrived := arrived + 1 }
        }
        rule pass(i) when waits[i] & own[i] = round { waits[i] := false; done[i] := (done[i] + 1) mod 3 }
        property together: agreement(!waits[i], done[i])";
    let sandbox =
        Sandbox::with(&[("p.protocol", text), ("q.protocol", &text.replace("arrived := 0;", "arrived := 1;"))]);
    assert!(sandbox.run(&format!("{LEMMAS_ALONE} --out proof")).exits(0).stdout.contains("count("));
    sandbox.run("certify proof").exits(0);
    sandbox.run("check q.protocol").exits(1);
}

#[test]
fn the_oldest_of_those_left_gets_through() {
    let text = "
        shared holder: process? = none
        var done: bool = false
        rule lock(i) when !done[i] & holder = none { holder := i }
        rule evict(i, j) when !done[i] & holder = j & i < j { holder := none }
        rule commit(i) when holder = i { holder := none; done[i] := true }
        rule idle { }
        strongly fair lock
        fair commit
        property all_commit: termination(done[i])";
    let general = format!("shared seen: process -> process -> bool\n{text}");
    proves(&general, "hint rank", (" & i < j", ""));
}

#[test]
fn fairness_to_a_value_serves_the_one_that_the_formula_names() {
    let text = "
        type Page
        shared dirty: Page -> bool = false
        rule write(p: Page) { dirty[p] := true }
        rule flush(p: Page) when dirty[p] { dirty[p] := false }
        fair flush(p)
        property flushed: forall p: Page. dirty[p] ~> !dirty[p]";
    proves(text, "hint helpful flush", ("fair flush(p)", "fair flush"));
}

#[test]
fn an_element_of_an_ordered_sort_cannot_rise_for_ever() {
    let text = "
        ordered type Version
        var own: Version
        rule pull(i, j) when own[i] < own[j] { own[i] := own[j] }
        rule idle { }
        property rests: F G !fires(pull)";
    proves(
        text,
        "hint rank each",
        ("own[i] < own[j] { own[i] := own[j] }", "own[i] < own[j] { own[i] := own[j]; own[j] := own[i] }"),
    );
}

#[test]
fn the_least_of_the_waiting_by_a_number_is_not_blocked() {
    let text = "
        var number: nat
        var waiting: bool
        rule serve(i) when waiting[i] & (forall j. waiting[j] -> number[i] <= number[j]) { waiting[i] := false }
        property served: termination(!waiting[i])";
    proves(text, "hint rank", ("number[i] <= number[j]", "j = i | number[i] < number[j]"));
}

#[test]
fn a_witness_for_opacity_starts_with_other_secrets() {
    let text = "
        var secret: bool
        var tainted, cell: bool = false
        shared from: process? = none
        shared shown: bool = false
        rule load(i) { cell[i] := secret[i]; tainted[i] := true }
        rule copy(i, j) { cell[j] := cell[i]; tainted[j] := tainted[i]; from := i }
        rule show(i) when !tainted[i] { shown := cell[i] }
        property opaque: opacity(secret, {shown, tainted, from})";
    proves(text, "starts with", (" when !tainted[i]", ""));
}

#[test]
fn a_witness_clears_a_secret_where_an_input_says_so() {
    let text = "
        const high: process -> bool
        var cell: bool
        define seen(i) = !high[i] & cell[i]
        rule copy(i, j) when high[i] = high[j] { cell[j] := cell[i] }
        property deniable: noninference(high[i] & cell[i], seen)";
    proves(text, "starts with", (" when high[i] = high[j]", ""));
}

#[test]
fn a_specification_takes_a_step_that_does_not_show_yet() {
    let text = "
        type Value
        shared memory: Value
        shared buffer: Value? = none
        var loaded: Value? = none
        rule store(i, v: Value) { buffer := v }
        rule drain when buffer != none { memory := buffer; buffer := none }
        rule load(i) { loaded[i] := buffer != none ? buffer : memory }
        specification flat {
          rule write(v: Value) { memory := v }
          rule read(i) { loaded[i] := memory }
        }
        property atomic: refinement(flat, loaded)";
    proves(text, "answers store", ("{ loaded[i] := buffer != none ? buffer : memory }", "{ loaded[i] := any }"));
}

#[test]
fn a_specification_takes_its_step_for_the_process_that_is_served() {
    let text = "
        shared lamp: bool = false
        var pc: {idle, asked, served} = idle
        var answer, result, is_done: bool = false
        rule ask(i) when pc[i] = idle { pc[i] := asked }
        rule serve(i, j) when pc[j] = asked { answer[j] := lamp; lamp := !lamp; pc[j] := served }
        rule take(i) when pc[i] = served { result[i] := answer[i]; pc[i] := idle }
        specification atomic {
          rule call(i) when pc[i] = idle { pc[i] := asked }
          rule effect(i) when pc[i] = asked & !is_done[i] { answer[i] := !lamp; lamp := !lamp; is_done[i] := true }
          rule reply(i) when is_done[i] { result[i] := !answer[i]; is_done[i] := false; pc[i] := idle }
        }
        property p: refinement(atomic, {pc[i] = idle, result})";
    proves(text, "answers serve(i, j) with effect(j)", ("answer[j] := lamp;", "answer[j] := true;"));
}

#[test]
fn a_specification_makes_a_table_of_choices_as_the_protocol_has() {
    let text = "
        type Key
        shared on: Key -> bool = false
        var pending: Key -> bool = false
        rule mark(i, k: Key) { pending[i][k] := true }
        rule commit(i) { for k: Key where pending[i][k] { on[k] := true } }
        specification growing {
          rule add { for k: Key { either { on[k] := true } or { } } }
        }
        property grows: refinement(growing, on)";
    proves(text, "answers commit", ("where pending[i][k] { on[k] := true }", "{ on[k] := pending[i][k] }"));
}

#[test]
fn a_reference_count_is_the_number_of_pointers() {
    let text = "
        type Block
        shared refs: Block -> nat = 0
        shared is_free: Block -> bool = true
        var held: Block? = none
        rule take(i, b: Block) when held[i] = none { held[i] := b; refs[b] := refs[b] + 1; is_free[b] := false }
        rule drop(i, b: Block) when held[i] = b & refs[b] > 0 { held[i] := none; refs[b] := refs[b] - 1 }
        rule free(b: Block) when refs[b] = 0 { is_free[b] := true }
        property no_dangling: always(held[i] != none -> !is_free[held[i]])";
    proves(text, "count(", ("when refs[b] = 0", "when refs[b] <= 1"));
}

#[test]
fn a_rank_reads_the_entry_at_which_a_process_points() {
    let text = "
        type Job
        shared done: Job -> bool = false
        var job: Job? = none
        rule take(i, t: Job) when job[i] = none & !done[t] { job[i] := t }
        rule finish(i) when job[i] != none { done[job[i]] := true; job[i] := none }
        rule crash(i) when job[i] != none { job[i] := none }
        fair take
        strongly fair finish
        property all_done: F (forall t: Job. done[t])";
    proves(text, "done[job[", (" & !done[t]", ""));
}
