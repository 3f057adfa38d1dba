//! Small inputs whose verdicts are known by construction, for the tests of results.

use crate::support::Sandbox;

/// One token starts at the left, and stays or moves right.
pub const LINE: &str = "--initial-config first.mata --system-transducer lazy.mata";
/// The token must move, so every run gets stuck at the right end.
pub const HASTY: &str = "--initial-config first.mata --system-transducer hasty.mata";
/// The token may stay at the left. Once it has left, it must move on and gets stuck.
pub const SLIDING: &str = "--initial-config first.mata --system-transducer sliding.mata";

const UNIQUE: &str = "forall t1. G (forall i. forall j. ((t_t1[i] & t_t1[j]) -> i = j))";

/// A lock whose one property holds. Without ` & !lock` it is violated.
pub const MUTEX: &str = "\
var pc: {idle, wait, crit} = idle
shared lock: bool = false
rule ask(i) when pc[i] = idle { pc[i] := wait }
rule enter(i) when pc[i] = wait & !lock { pc[i] := crit; lock := true }
rule leave(i) when pc[i] = crit { pc[i] := idle; lock := false }
property mutex: mutual_exclusion(pc[i] = crit)
";

/// Two processes can look before either has entered.
const LOCK: &str = "\
var pc: {idle, ready, inside} = idle
shared entries: 0..2 = 0
rule look(i)  when pc[i] = idle & (forall j. pc[j] != inside) { pc[i] := ready }
rule enter(i) when pc[i] = ready { pc[i] := inside; if entries < 2 { entries := entries + 1 } }
rule leave(i) when pc[i] = inside { pc[i] := idle }
property counted: forall a. G (forall i. pc_a[i] = inside -> entries_a > 0) expect holds
property exclusive: forall a. G (forall i. forall j. i < j -> !(pc_a[i] = inside & pc_a[j] = inside)) expect violated
property served: forall a. forall i. G (pc_a[i] = ready -> F pc_a[i] = inside) expect violated
";

/// `out` shows the secret one step after `tick` has reached 2.
const LEAK: &str = "\
MODULE main
VAR secret : boolean; tick : 0..3; out : boolean;
ASSIGN
  next(secret) := secret;
  init(tick) := 0; next(tick) := case tick < 3 : tick + 1; TRUE : 3; esac;
  init(out) := FALSE; next(out) := tick = 2 & secret;
";

const THIRD: &str = "
Initial { init: a; a -> b t; b -> b n; accepting: b; }
Transition { init: a; a -> a n/n; a -> b t/n; b -> c n/t; c -> c n/n; accepting: c; }
Bad { init: a; a -> b n; b -> c n; c -> d t; d -> d n; accepting: d; }
";

/// No step loses the token. An invariant must tell a word with a token from one without, which takes two states.
const KEPT: &str = "
Initial { init: a; a -> b t; b -> b n; accepting: b; }
Transition { init: a; loop: a, c; a -> b t/n; b -> c n/t; accepting: a, c; }
Bad { init: a; a -> a n; accepting: a; }
";

/// P2 must move the token right, to the third place. With two processes it gets stuck.
const GAME: &str = "
I0 { init: a; a -> b t; b -> c n; c -> c n; accepting: c; }
F { init: a; a -> b n; b -> c n; c -> d t; d -> d n; accepting: d; }
P1 { init: a; a -> a n/n; a -> b t/u; b -> b n/n; accepting: b; }
P2 { init: a; a -> a n/n; a -> b u/n; b -> c n/t; c -> c n/n; accepting: c; }
";

pub fn sandbox() -> Sandbox {
    let mata = |body: &str| format!("@NFA-explicit\n%Propositions t\n%Initial a\n{body}");
    let moves = "a 0#0 a\na 1#0 b\nb 0#1 c\nc 0#0 c\n";
    Sandbox::with(&[
        ("first.mata", &mata("%Final b\na 1 b\nb 0 b\n")),
        ("none.mata", &mata("%Final\n")),
        ("lazy.mata", &mata(&format!("%Final c\na 1#1 c\n{moves}"))),
        ("hasty.mata", &mata(&format!("%Final c\n{moves}"))),
        ("sliding.mata", &mata("%Final c\na 1#1 c\na 1#0 b\na 0#0 d\nd 0#0 d\nd 1#0 b\nb 0#1 c\nc 0#0 c\n")),
        ("unique.hltl", UNIQUE),
        ("arrives.hltl", "forall t1. F (exists i. last(i) & t_t1[i])"),
        ("returns.hltl", "forall t1. G F (exists i. first(i) & t_t1[i])"),
        ("stays.hltl", "forall t1. G (forall i. t_t1[i] -> first(i))"),
        ("far.hltl", "forall t1. forall i. t_t1[i] -> !last(i)"),
        ("same.hltl", "forall a. forall b. G (forall i. t_a[i] <-> t_b[i])"),
        (
            "avoids.hltl",
            "forall a. exists b. F (exists i. t_b[i]) & G (forall i. t_a[i] -> first(i) | t_b[i] & !t_b[i])",
        ),
        ("jumps.hltl", "exists a. F (forall i. !t_a[i])"),
        ("lock.protocol", LOCK),
        ("leak.smv", LEAK),
        ("quiet.hltl", "forall A. forall B. G (tick[A] = tick[B]) & G (out[A] = out[B])"),
        ("deniable.hltl", "forall A. exists B. secret[A] != secret[B] & F tick[B] = 3 & G (out[A] = out[B])"),
        ("shows.hltl", "exists A. F out[A]"),
        ("third.txt", THIRD),
        ("kept.txt", KEPT),
        ("game.txt", GAME),
    ])
}

/// A model whose one violation is a billion steps away, with its formula.
pub fn endless(sandbox: &Sandbox) -> &'static str {
    let counter = "MODULE main VAR x : 0..1000000000; ASSIGN init(x) := 0; next(x) := (x + 1) mod 1000000001;";
    sandbox.write("counter.smv", counter);
    sandbox.write("counter.hltl", "forall A. G x[A] != 1000000000");
    "--model counter.smv --formula counter.hltl"
}
