//! `check --out`, `certify`, and MONA as its second opinion.

use std::path::{Path, PathBuf};

use fastrand::Rng;
use hyperreg::report::{Cause, File};
use hyperreg::{Certificate, Options};

use crate::damage;
use crate::support::{Sandbox, has_tool};

/// Whether MONA calls the formula valid; `None` if it runs out of time or memory.
pub fn mona(formula: &str, seconds: u32) -> Option<bool> {
    let ran = Sandbox::with(&[("it.mona", formula)]).tool("timeout", &[&seconds.to_string(), "mona", "-q", "it.mona"]);
    let gave_up = ran.code == 124 || ["too large", "out of memory"].iter().any(|cause| ran.stdout.contains(cause));
    assert!(gave_up || ran.code == 0, "{ran:?}");
    (!gave_up).then(|| ran.stdout.contains("Formula is valid"))
}

/// Whether the evidence is accepted. It may be about a system without runs, which gets no verdict.
pub fn stands(certificate: &Certificate) -> bool {
    let doubt = certificate.check(&Options::default()).unwrap().properties.remove(0).doubt;
    let doubt = doubt.filter(|doubt| doubt.cause != Cause::Vacuous);
    assert!(doubt.as_ref().is_none_or(|doubt| doubt.cause == Cause::Rejected), "{doubt:?}");
    doubt.is_none()
}

pub fn reread(files: &[File]) -> Certificate {
    let files: Vec<(&str, &str)> = files.iter().map(|file| (&*file.name, &*file.text)).collect();
    Certificate::read(Sandbox::with(&files).path("")).unwrap()
}

/// The certificate with one fault in its advice or in the automata of its input.
pub fn damaged(rng: &mut Rng, certificate: &Certificate) -> Certificate {
    let mut files = certificate.files();
    let automata: Vec<&mut File> = files.iter_mut().filter(|file| file.text.starts_with("@NFA")).collect();
    let file = rng.choice(automata).unwrap();
    file.text = damage::automaton(rng, &file.text);
    reread(&files)
}

const FIRST: &str = "@NFA-explicit\n%Propositions t\n%Initial a\n%Final b\na 1 b\nb 0 b\n";
const PASS: &str =
    "@NFA-explicit\n%Propositions t\n%Initial a\n%Final c d\na 0#0 a\na 1#0 b\nb 0#1 c\nc 0#0 c\na 1#1 d\n";
const LINE: &str = "--initial-config first.mata --system-transducer pass.mata";
const LEAK: &str = "MODULE main\nVAR h : boolean; l : boolean;\nASSIGN init(l) := FALSE; next(l) := h; next(h) := h;\n";
const TWO: &str = "var on: bool = false\nrule flip(i) { on[i] := !on[i] }\n\
                   property moves: forall a. X (exists i. on_a[i])\nproperty dark: forall a. G (forall i. !on_a[i])\n";

fn sandbox() -> Sandbox {
    Sandbox::with(&[
        ("first.mata", FIRST),
        ("pass.mata", PASS),
        ("arrives.hltl", "forall a. F (exists i. last(i) & t_a[i])"),
        ("stays.hltl", "forall a. exists b. G (exists i. first(i) & t_a[i] & t_b[i])"),
        ("leak.smv", LEAK),
        ("quiet.hltl", "forall A. forall B. G ({\"l\"_A} = {\"l\"_B})"),
        ("two.protocol", TWO),
    ])
}

fn edit(sandbox: &Sandbox, name: &str, from: &str, to: &str) {
    assert!(sandbox.read(name).contains(from), "{}", sandbox.read(name));
    sandbox.write(name, &sandbox.read(name).replace(from, to));
}

#[test]
fn a_folder_stands_alone() {
    for (arguments, code, verdict) in [
        (format!("{LINE} --formula arrives.hltl"), 0, "CERTIFIED: HOLDS for every size\n"),
        (format!("{LINE} --formula stays.hltl"), 1, "CERTIFIED: VIOLATED at size 2\n"),
        ("--model leak.smv --model leak.smv --formula quiet.hltl".into(), 1, "CERTIFIED: VIOLATED\n"),
        (
            "--protocol two.protocol".into(),
            1,
            "dark: CERTIFIED: VIOLATED at size 1\nmoves: CERTIFIED: HOLDS for every size\n",
        ),
    ] {
        let (sandbox, elsewhere) = (sandbox(), Sandbox::with(&[]));
        sandbox.run(&format!("check {arguments} --out 'a new/folder'")).exits(code);
        std::fs::rename(sandbox.path("a new/folder"), elsewhere.path("moved")).unwrap();
        drop(sandbox);
        assert_eq!(elsewhere.run("certify moved").exits(0).stdout, verdict);
        assert!(elsewhere.run("certify moved --json").exits(0).json()["properties"][0]["doubt"].is_null());
    }
}

#[test]
fn wrong_evidence_exits_with_1_and_an_unreadable_folder_with_2() {
    for (formula, file, from, to, code, cause) in [
        ("arrives", "system-transducer.mata", "a 1#1 d", "a 1#1 c", 1, "rejected"),
        ("arrives", "formula.hltl", "& t_a", "& first(i) & t_a", 1, "rejected"),
        ("arrives", "certificate.json", "\"holds\"", "\"violated\"", 1, "the evidence shows HOLDS"),
        ("stays", "system-transducer.mata", "b 0#1 c", "b 0#0 c", 1, "cannot move"),
        ("stays", "formula.hltl", "G (", "F (", 1, "the formula is true"),
        ("stays", "certificate.json", "\"size\": 2", "\"size\": 1", 1, "size"),
        ("stays", "certificate.json", "\"violated\"", "\"holds\"", 1, "the evidence shows VIOLATED"),
        ("stays", "certificate.json", "\"version\": 1", "\"version\": 2", 2, "version 2"),
        ("stays", "certificate.json", "\"formula.hltl\"", "\"../stays.hltl\"", 2, "its own folder"),
        ("stays", "certificate.json", "\"formula.hltl\"", "\"gone.hltl\"", 2, "gone.hltl"),
        ("arrives", "certificate.json", "\"role\": \"formula\"", "\"role\": \"relation\"", 2, "unknown role"),
        ("arrives", "invariant.mata", "%Final", "%Finale", 2, "invariant.mata:"),
    ] {
        let sandbox = sandbox();
        sandbox.run(&format!("check {LINE} --formula {formula}.hltl --out it"));
        edit(&sandbox, &format!("it/{file}"), from, to);
        let ran = sandbox.run("certify it").exits(code);
        assert_eq!(ran.stdout.starts_with("REFUSED"), code == 1);
        assert!((ran.stdout.clone() + &ran.stderr).contains(cause), "{ran:?}");
    }
    assert!(sandbox().run("certify .").exits(2).stderr.contains("no certificate.json"));
}

#[test]
fn force_keeps_other_files_and_leaves_no_stale_certificate() {
    let sandbox = sandbox();
    sandbox.write("it/notes", "mine");
    sandbox.run(&format!("check {LINE} --formula arrives.hltl --out it --force")).exits(0);
    sandbox.run("certify it --timeout 0.000000001").exits(3);
    sandbox.run(&format!("check {LINE} --formula stays.hltl --out it --force --timeout 0.000000001")).exits(3);
    sandbox.run("certify it").exits(2);
    assert_eq!(sandbox.read("it/notes"), "mine");
}

#[cfg(unix)]
#[test]
fn a_write_that_fails_leaves_nothing() {
    let (sandbox, program) = (sandbox(), env!("CARGO_BIN_EXE_hyperreg"));
    // A limit on the size of files stands in for a full disk. The result fits into it, and the transducer does not.
    sandbox.write("pass.mata", &format!("{PASS}#{}\n", " ".repeat(100_000)));
    let names = || std::fs::read_dir(sandbox.path("")).unwrap().count();
    let before = names();
    let line = format!("trap '' XFSZ; ulimit -f 64; exec \"$0\" check {LINE} --formula arrives.hltl --out it");
    let ran = sandbox.tool("sh", &["-c", &line, program]).exits(2);
    assert!(ran.stdout.starts_with("HOLDS") && ran.stderr.contains("too large"), "{ran:?}");
    assert_eq!(names(), before);
}

/// Proofs as version 1 wrote them, one for each part of the rule.
fn stored() -> Vec<(PathBuf, Certificate)> {
    let folders = std::fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/certificates")).unwrap();
    let mut folders: Vec<PathBuf> = folders.map(|entry| entry.unwrap().path()).collect();
    folders.sort();
    folders.into_iter().map(|folder| (folder.clone(), Certificate::read(folder).unwrap())).collect()
}

#[test]
fn stored_proofs_stand() {
    assert!(stored().len() >= 8);
    stored().iter().for_each(|(folder, certificate)| assert!(stands(certificate), "{folder:?}"));
}

#[test]
fn mona_agrees_on_stored_proofs_and_on_damaged_ones() {
    if !has_tool("mona") || !has_tool("timeout") {
        return;
    }
    let (mut rng, mut refused) = (Rng::with_seed(1), 0);
    for (folder, whole) in stored() {
        for certificate in (0..8).map(|_| damaged(&mut rng, &whole)).chain([whole.clone()]) {
            let verdict = mona(&certificate.to_mona(&Options::default()).unwrap(), 60);
            assert_eq!(verdict, Some(stands(&certificate)), "{folder:?}: {:#?}", certificate.files());
            refused += usize::from(verdict == Some(false));
        }
    }
    assert!(refused >= stored().len());
}

#[test]
fn a_wrong_strategy_beside_a_relation_alone_is_rejected() {
    let sandbox = Sandbox::with(&[]);
    let (_, certificate) = stored().into_iter().find(|(folder, _)| folder.ends_with("strategy")).unwrap();
    certificate.files().iter().for_each(|file| sandbox.write(&file.name, &file.text));
    sandbox.write("strategy1_start.mata", "@NFA-explicit\n%Tracks a_s\n%Initial q\n%Final\n");
    let system = "--initial-config initial-config.mata --system-transducer system-transducer.mata";
    let ran = sandbox.run(&format!("check {system} --formula formula.hltl --relation relation.mata")).exits(3);
    assert!(ran.stdout.contains("rejected") && ran.stdout.contains("cannot start"), "{ran:?}");
}
