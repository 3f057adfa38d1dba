//! No command loses a file that is not its own.

use crate::fixtures::MUTEX;
use crate::support::Sandbox;

const FORMULA: &str = "mutual_exclusion(pc[i] = crit)\n";

fn sandbox() -> Sandbox {
    let broken = MUTEX.replace(" & !lock", "");
    Sandbox::with(&[("lock.protocol", MUTEX), ("bad.protocol", &broken), ("formula.hltl", FORMULA)])
}

#[test]
fn force_keeps_the_users_own_files() {
    let sandbox = sandbox();
    let check = |flags: &str| sandbox.run(&format!("check --protocol lock.protocol {flags}"));
    check("--formula formula.hltl --out . --force").exits(0);
    sandbox.run("certify .").exits(0);
    check("--out . --force").exits(0);
    assert_eq!(sandbox.read("formula.hltl"), FORMULA);

    check("--engine learn --out proof").exits(0);
    let advice = format!("# my notes\n{}", sandbox.read("proof/invariant.mata"));
    sandbox.write("invariant.mata", &advice);
    let refused = check("--invariant invariant.mata --out . --force").exits(2);
    assert!(refused.stderr.contains("invariant.mata: this is an input"), "{refused:?}");
    check("--engine lemmas --out . --force").exits(0);
    assert_eq!(sandbox.read("invariant.mata"), advice);
    sandbox.run("certify .").exits(0);
}

#[test]
fn force_removes_what_it_wrote_unless_that_was_changed() {
    let sandbox = sandbox();
    let check = |flags: &str| sandbox.run(&format!("check --out out --force {flags}"));
    check("--protocol lock.protocol --formula formula.hltl --engine learn").exits(0);
    sandbox.write("out/protocol.protocol", "// edited");
    check("--protocol bad.protocol").exits(1);
    assert!(!sandbox.path("out/invariant.mata").exists() && !sandbox.path("out/formula.hltl").exists());
    assert_eq!(sandbox.read("out/protocol.protocol"), "// edited");
    assert_eq!(sandbox.run("certify out").exits(0).first_line(), "CERTIFIED: VIOLATED at size 2");
}

#[cfg(unix)]
#[test]
fn no_output_takes_the_place_of_an_input() {
    let sandbox = sandbox();
    sandbox.write("r.json", &sandbox.run("check --protocol bad.protocol --json").stdout);
    std::os::unix::fs::symlink("bad.protocol", sandbox.path("soft")).unwrap();
    std::fs::hard_link(sandbox.path("bad.protocol"), sandbox.path("hard")).unwrap();
    let inputs = || ["bad.protocol", "r.json", "formula.hltl"].map(|name| sandbox.read(name));
    let before = inputs();
    for line in [
        "check --protocol bad.protocol --html bad.protocol",
        "check --protocol bad.protocol --html soft",
        "check --protocol bad.protocol --html hard",
        "check --protocol soft --html new/../bad.protocol",
        "suite bad.protocol --junit bad.protocol",
        "suite . --junit soft",
        "explain r.json --html r.json",
        "replay r.json --protocol bad.protocol --html r.json",
        "convert r.json --protocol bad.protocol --to tla --out r.json",
        "export --to smv --size 2 --protocol lock.protocol --formula formula.hltl --out .",
    ] {
        let ran = sandbox.run(&format!("{line} --force")).exits(2);
        assert!(ran.stderr.contains("this is an input of the command"), "{line}: {ran:?}");
        assert_eq!(inputs(), before, "{line}");
    }
}

/// The slow run reads its protocol from a pipe, which it opens once it has found the folder free.
#[cfg(unix)]
#[test]
fn a_slow_run_keeps_what_another_has_written_meanwhile() {
    use std::io::Write;
    let sandbox = sandbox();
    sandbox.tool("mkfifo", &["slow.protocol"]).exits(0);
    std::thread::scope(|scope| {
        let slow = scope.spawn(|| sandbox.run("check --protocol slow.protocol --out out"));
        let mut pipe = std::fs::File::options().write(true).open(sandbox.path("slow.protocol")).unwrap();
        sandbox.run("check --protocol bad.protocol --out out").exits(1);
        pipe.write_all(MUTEX.as_bytes()).unwrap();
        drop(pipe);
        assert!(slow.join().unwrap().exits(2).stderr.contains("not empty"));
    });
    assert_eq!(sandbox.run("certify out").exits(0).first_line(), "CERTIFIED: VIOLATED at size 2");
}
