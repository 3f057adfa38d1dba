//! Constants without a value, axioms and `--const`.

use crate::language::verdict;
use crate::support::Sandbox;

#[test]
fn an_axiom_is_a_premise_and_the_property_must_hold_for_all_its_models() {
    let gate = "const Open, Locked: bool shared inside: bool = false rule enter when Open & Locked { inside := true }
                property p: G !inside";
    assert_eq!(verdict(gate), "VIOLATED at size 1");
    assert_eq!(verdict(&format!("{gate} axiom Open -> !Locked")), "HOLDS for every size");
}

#[test]
fn an_existential_trace_cannot_choose_the_constants() {
    let gate = "const Open: bool shared inside: bool = false rule enter when Open { inside := true }";
    assert_eq!(verdict(&format!("{gate} property p: exists a. F inside_a")), "VIOLATED at size 1");
    assert_eq!(verdict(&format!("{gate} property p: exists a. Open -> X inside_a")), "HOLDS for every size");
    let pad = "var secret: bool var shown, done: bool = false
               rule publish(i) when !done[i] { done[i] := true; shown[i] := secret[i] xor Key }
               property p: forall a. exists b. !same(secret, a, b) & G same({shown, done}, a, b)";
    assert_eq!(verdict(&format!("const Key: bool {pad}")), "VIOLATED at size 1");
}

#[test]
fn universal_traces_share_the_constants_which_need_no_suffix() {
    let copy = "shared out: bool = false rule copy { out := Key } define is_off = !Key";
    let same = "property p: forall a, b. G out_a = out_b";
    assert_eq!(verdict(&format!("shared Key: bool {copy} {same}")), "VIOLATED at size 1");
    assert_eq!(verdict(&format!("const Key: bool {copy} {same}")), "HOLDS for every size");
    let named = "property p: forall a, b. G ((out_a -> Key) & (out_b -> !is_off) & Key_a = Key_b)";
    assert_eq!(verdict(&format!("const Key: bool {copy} {named}")), "HOLDS for every size");
}

#[test]
fn an_exchanged_run_does_not_exchange_a_constant() {
    let text = "const faulty: process -> bool axiom count(j. true) > 4 * count(j. faulty[j])
                var on: bool = false rule set(i) when !faulty[i] { on[i] := true } property p: symmetry(on)";
    assert_eq!(verdict(text), "VIOLATED at size 5");
}

#[test]
fn the_start_of_a_variable_that_is_not_read_still_restricts_a_constant() {
    let text = "const Capacity: 0..3 shared spare: 0..3 shared full: bool = false init spare < Capacity
                rule fill when Capacity = 0 { full := true } property p: G !full";
    assert_eq!(verdict(text), "HOLDS for every size");
}

#[test]
fn nothing_follows_from_axioms_without_a_model() {
    let text = "const Faults, Quorum: 0..3 axiom count(j. true) > 3 * Faults
                axiom 2 * Quorum > count(j. true) + Faults axiom Quorum <= 2 * Faults
                var critical: bool = false rule enter(i) { critical[i] := true }
                property p: mutual_exclusion(critical[i])";
    let ran = Sandbox::with(&[("p", text)]).run("check --protocol p --timeout 3").exits(3);
    assert!(ran.first_line().starts_with("UNKNOWN"), "{ran:?}");
}

#[test]
fn a_violation_needs_a_size_at_which_the_axioms_have_a_model() {
    let text = "const Faults: 0..3 axiom Faults >= 1 & count(j. true) > 4 * Faults
                var critical: bool = false rule enter(i) { critical[i] := true }
                property p: mutual_exclusion(critical[i])";
    assert_eq!(verdict(text), "VIOLATED at size 5");
}

const COUNTER: &str = "type Mode = {slow, fast}
    const Slots = 2 const Last = Slots - 1 const Start = slow const Step: 0..2 const table: bool -> bool
    axiom Step < 2
    shared n: 0..Slots = 0
    rule up when n <= Last & Start = slow & Step = 1 { n := n + 1 }
    property p: G n < 3";

#[test]
fn a_setting_replaces_the_value_of_a_constant_or_gives_it_one() {
    let sandbox = Sandbox::with(&[("p.protocol", COUNTER)]);
    for (flags, code) in [
        ("", 0),
        ("--const Slots=3", 1),
        ("--const Slots=3 --const Slots=1", 0),
        ("--const Slots=3 --const Start=fast", 0),
        ("--const Slots=3 --const Step=0", 0),
        ("--const Slots=3 --const Step=1", 1),
        ("--const Step=2", 3),
    ] {
        sandbox.run(&format!("check --protocol p.protocol {flags}")).exits(code);
    }
}

#[test]
fn a_setting_that_does_not_fit_is_refused() {
    let sandbox = Sandbox::with(&[("p.protocol", COUNTER), ("p.cub", "")]);
    for (flags, cause) in [
        ("p.protocol --const Slot=3", "did you mean `Slots`"),
        ("p.protocol --const n=1", "no constant `n`"),
        ("p.protocol --const Slots", "as in Slots=4"),
        ("p.protocol --const Slots=true", "the constant is a number"),
        ("p.protocol --const Slots=many", "expected a number"),
        ("p.protocol --const Slots=-1", "range is empty"),
        ("p.protocol --const Step=3", "is 0..2"),
        ("p.protocol --const table=true", "an array cannot be set"),
        ("p.cub --const Slots=3", "in the protocol language"),
    ] {
        let ran = sandbox.run(&format!("check --protocol {flags}")).exits(2);
        assert!(ran.stderr.contains(cause), "{flags}: {}", ran.stderr);
    }
}

#[test]
fn certificates_and_suites_keep_the_settings() {
    let suite = r#"[[case]]
        protocol = "p.protocol"
        const = ["Slots=3", "Step=1"]
        expect = "violated""#;
    let sandbox = Sandbox::with(&[("p.protocol", COUNTER), ("suite.toml", suite)]);
    sandbox.run("suite suite.toml").exits(0);
    sandbox.run("suite suite.toml -- --const Slots=2").exits(1);
    sandbox.run("check --protocol p.protocol --const Slots=3 --out refuted").exits(1);
    assert!(sandbox.run("certify refuted").exits(0).first_line().starts_with("CERTIFIED: VIOLATED"));
    sandbox.run("check --protocol p.protocol --const Slots=3 --const Step=0 --out proved").exits(0);
    let ran = sandbox.run("certify proved").exits(0);
    assert!(ran.stdout.contains("--const Slots=3 --const Step=0"), "{ran:?}");
    let manifest = sandbox.read("proved/certificate.json");
    sandbox.write("proved/certificate.json", &manifest.replace(r#""Step": "0""#, r#""Step": "1""#));
    assert!(!sandbox.run("certify proved").first_line().starts_with("CERTIFIED"));
}
