//! Proofs by lemmas as version 1 stored them, without evidence. The folders of `tests/version1` are never rewritten.

use hyperreg::Certificate;
use serde_json::{Value, json};

use crate::lemmas::assert_solvers_accept;
use crate::support::Sandbox;

/// Each folder, with an edit of its protocol that makes the property false.
const STORED: [(&str, &str, &str); 6] = [
    ("lemmas", "when inside[i]", ""),
    ("thresholds", "> count(j. true)", ">= count(j. true)"),
    ("equal_counts", "taken[j] := true", "taken[j] := true; taken[i] := true"),
    ("inductions", "behind[i][j] := waiting[j]", "behind[i][j] := waiting[j]; behind[j][i] := waiting[j]"),
    ("automata", "; telling[right(i)] := true", ""),
    ("witness", "lit[i] & !first(i)", "lit[i] & !first(i) & last(i)"),
];

fn copy(name: &str) -> Sandbox {
    let files = Certificate::read(format!("{}/tests/version1/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap().files();
    Sandbox::with(&files.iter().map(|file| (&*file.name, &*file.text)).collect::<Vec<_>>())
}

#[test]
fn a_proof_of_version_1_stands_for_its_own_protocol_alone() {
    for (name, right, wrong) in STORED {
        let sandbox = copy(name);
        assert_eq!(sandbox.run("certify .").exits(0).stdout, "CERTIFIED: HOLDS for every size\n", "{name}");
        sandbox.write("protocol.protocol", &sandbox.read("protocol.protocol").replace(right, wrong));
        sandbox.run("check --protocol protocol.protocol").exits(1);
        assert!(sandbox.run("certify .").exits(1).stdout.starts_with("REFUSED"), "{name}");
    }
}

#[test]
fn z3_and_cvc5_accept_what_was_migrated() {
    for name in ["lemmas", "thresholds", "equal_counts", "inductions"] {
        assert_solvers_accept(&copy(name), ".");
    }
}

#[test]
fn a_damaged_proof_of_version_1_is_refused() {
    for (name, place, value, code, cause) in [
        ("lemmas", "/arguments/0/content/lemmas", json!([]), 1, "it is not shown"),
        ("lemmas", "/arguments/0/content/lemmas/0/body", json!(9999), 1, "not in the table"),
        ("lemmas", "/arguments", json!([]), 1, "and the proof 0"),
        ("thresholds", "/arguments/0/content/lemmas", json!([]), 1, "it is not shown"),
        ("inductions", "/arguments/0/content/inductions", json!([]), 1, "it is not shown"),
        ("inductions", "/arguments/0/content/inductions/0/0/set/body", json!(9999), 1, "not in the table"),
        ("automata", "/arguments/0/content/lemmas", json!([]), 1, "it is not shown"),
        ("witness", "/strategies/content/0/is_mirrored", json!(false), 1, "rejected"),
        ("lemmas", "/version", json!(2), 2, "lemmas.json"),
    ] {
        let sandbox = copy(name);
        let mut file: Value = serde_json::from_str(&sandbox.read("lemmas.json")).unwrap();
        *file["proof"].pointer_mut(place).unwrap() = value;
        sandbox.write("lemmas.json", &file.to_string());
        let ran = sandbox.run("certify .").exits(code);
        assert!((ran.stdout.clone() + &ran.stderr).contains(cause), "{name}, {place}: {ran:?}");
    }
}
