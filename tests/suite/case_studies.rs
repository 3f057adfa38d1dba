//! The examples get the verdicts that they state.

use std::path::Path;

use crate::support::{Sandbox, hyperreg};

#[test]
fn every_property_gets_its_expected_verdict_without_a_false_alarm() {
    let top = Path::new(env!("CARGO_MANIFEST_DIR"));
    let folders = top.join("examples").read_dir().unwrap().filter_map(|entry| entry.unwrap().path().read_dir().ok());
    let files = folders.flatten().map(|entry| entry.unwrap().path());
    let mut studies = std::collections::BTreeSet::new();
    for file in files.filter(|file| file.extension().is_some_and(|extension| extension == "protocol")) {
        // The tests run an unoptimised build, beside each other.
        let ran = hyperreg(&format!(
            "check --json --timeout 600 --protocol {}",
            shlex::try_quote(file.to_str().unwrap()).unwrap()
        ));
        let report = ran.json();
        for answer in report["properties"].as_array().unwrap() {
            assert_eq!(answer["verdict"], answer["expected"], "{}: {}", file.display(), answer["name"]);
        }
        let warnings = report["warnings"].as_array().unwrap().len();
        assert_eq!(warnings, usize::from(file.ends_with("symmetric.protocol")), "{}", ran.stderr);
        studies.insert(file.parent().unwrap().to_owned());
    }
    assert!(studies.len() >= 12);
}

#[test]
fn the_commands_of_the_index_succeed() {
    let commands: Vec<_> = include_str!("../../examples/README.md")
        .lines()
        .filter_map(|line| line.strip_prefix("    hyperreg "))
        .collect();
    assert!(commands.len() >= 5);
    commands.into_iter().for_each(|command| _ = hyperreg(command).exits(0));
}

/// The verdicts are those of the same systems drawn as automata.
#[test]
fn token_passing_and_the_cryptographers_agree_with_their_automata() {
    let token = "\ndefine t(i) = token[i] define c(i) = critical[i]";
    let ring = include_str!("../../examples/token_ring/token_ring.protocol").to_owned() + token;
    let line = include_str!("../../examples/token_line/token_line.protocol").replace("\nfair pass", "");
    let line = line + "\ndefine t(i) = token[i]";
    let table = include_str!("../../examples/dining_cryptographers/dining_cryptographers.protocol").to_owned();
    let stuck =
        table.clone() + "init forall i. coin[i] -> !first(i) & !(exists j, k. first(j) & k = succ(j) & i = succ(k))";
    let anonymity =
        "forall t1, t2. exists t3. (forall i. paid_t2[i] <-> paid_t3[i]) & G (forall i. says_t1[i] <-> says_t3[i])";
    let behind = |a: &str, b: &str| format!("(forall i, j. t_{a}[i] & t_{b}[j] -> i <= j)");
    let arrives = "F (exists i. last(i) & t_t1[i])";
    let cases = [
        (
            &ring,
            "forall t1, t2. (G forall i. t_t1[i] <-> t_t2[i]) -> G forall i. c_t1[i] <-> c_t2[i]".to_owned(),
            Some(1),
        ),
        (&line, format!("forall t1. (forall i. !last(i) -> G (t_t1[i] -> F !t_t1[i])) -> {arrives}"), None),
        (&line, "exists t1. !G (exists i. t_t1[i])".to_owned(), Some(1)),
        (&line, "forall t1. exists i. F G t_t1[i]".to_owned(), None),
        (&line, format!("exists t1. forall t2. (G {}) & {arrives}", behind("t1", "t2")), Some(2)),
        (&line, format!("forall t1. exists t2. forall t3. G ({} & {})", behind("t1", "t2"), behind("t3", "t2")), None),
        (&stuck, anonymity.to_owned(), Some(3)),
    ];
    for (protocol, formula, violated) in cases {
        let ran = Sandbox::with(&[("p", protocol), ("f", &formula)]).run("check --protocol p --formula f");
        let expected = violated.map_or("HOLDS for every size".to_owned(), |size| format!("VIOLATED at size {size}"));
        assert_eq!(ran.first_line(), expected, "{formula}\n{}", ran.stderr);
    }
}
