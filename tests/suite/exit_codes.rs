//! Exit 0 passes over nothing, and a limit ends only the work that has met it.

use crate::fixtures::MUTEX;
use crate::support::Sandbox;

#[test]
fn certify_names_a_property_without_a_certificate() {
    let protocol = "var on: bool = false rule set(i) { on[i] := true }
        property stays: stability(on) property large: G count(j. on[j]) < 5";
    let sandbox = Sandbox::with(&[("p", protocol)]);
    sandbox.run("check --protocol p --max-size 3 --engine lemmas --timeout 8 --out out").exits(3);
    let ran = sandbox.run("certify out").exits(3);
    assert!(
        ran.stdout.starts_with("stays: CERTIFIED") && ran.stdout.contains("large: UNKNOWN: there is no certificate"),
        "{ran:?}"
    );
    sandbox.run("certify out/stays").exits(0);
}

#[test]
fn certify_misses_a_certificate_that_was_removed() {
    let sandbox = Sandbox::with(&[("p", &format!("{MUTEX}property again: mutual_exclusion(pc[i] = crit)"))]);
    sandbox.run("check --protocol p --out out").exits(0);
    sandbox.run("certify out").exits(0);
    std::fs::remove_dir_all(sandbox.path("out/again")).unwrap();
    assert!(sandbox.run("certify out").exits(3).stdout.contains("again: UNKNOWN"));
}

#[test]
fn an_expected_violation_that_holds_fails_the_check() {
    let protocol = "var on: bool = false rule set(i) when on[i] { on[i] := true } rule set(i) { on[i] := false }
        property reachable: G forall i. !on[i] expect violated";
    let sandbox = Sandbox::with(&[("p", protocol)]);
    let check = |flags: &str| sandbox.run(&format!("check --quiet --protocol {flags}"));
    assert_eq!(check("p").exits(1).first_line(), "HOLDS for every size (expected a violation)");
    assert_eq!(check("p --size 2").exits(0).first_line(), "HOLDS at size 2");
}

/// Opening a pipe without a writer blocks for good, like a reader that ignores its limits.
#[cfg(unix)]
#[test]
fn a_case_that_overruns_while_it_is_read_fails_alone() {
    let levels = (1..40).map(|at| format!("define d{at}(i) = d{0}(left(i)) xor d{0}(right(i))\n", at - 1));
    let start = "var x: bool = false\nrule r(i) { x[i] := !x[i] }\ndefine d0(i) = x[i]\n".to_owned();
    let large = levels.fold(start, |text, level| text + &level) + "property p: always(d39(i))";
    let sandbox = Sandbox::with(&[("lock.protocol", MUTEX), ("large.protocol", &large)]);
    sandbox.tool("mkfifo", &["slow.protocol"]).exits(0);
    for (first, limit) in [("slow", "--timeout 2"), ("large", "--memory-limit 100MiB")] {
        let ran = sandbox.run(&format!("suite {first}.protocol lock.protocol --jobs 1 --junit {first}.xml -- {limit}"));
        assert!(ran.stdout.ends_with("1 passed, 1 failed\n") && ran.code == 1, "{ran:?}");
        assert_eq!(sandbox.read(&format!("{first}.xml")).matches("<testcase ").count(), 2);
    }
}

/// The first certificate's protocol is a pipe, so the signal arrives while that one is read.
#[cfg(unix)]
#[test]
fn certify_ends_at_ctrl_c() {
    let more: String = (0..20).map(|at| format!("property p{at}: mutual_exclusion(pc[i] = crit)\n")).collect();
    let sandbox = Sandbox::with(&[("lock.protocol", &format!("{MUTEX}{more}"))]);
    sandbox.run("check --protocol lock.protocol --out out").exits(0);
    let first = "out/mutex/protocol.protocol";
    std::fs::remove_file(sandbox.path(first)).unwrap();
    sandbox.tool("mkfifo", &[first]).exits(0);
    // A command that went on would refuse the last one as unreadable.
    sandbox.write("out/p9/certificate.json", "");
    let mut command = crate::support::command(&sandbox.path(""), "certify out");
    let child = command.stdout(std::process::Stdio::piped()).spawn().unwrap();
    let _pipe = std::fs::File::options().write(true).open(sandbox.path(first)).unwrap();
    sandbox.tool("kill", &["-INT", &child.id().to_string()]).exits(0);
    let ran = crate::support::Ran::from(child.wait_with_output().unwrap()).exits(3);
    assert!(!ran.stdout.contains("CERTIFIED") && ran.stdout.contains("p9: UNKNOWN: interrupted"), "{ran:?}");
}

#[cfg(target_os = "linux")]
#[test]
fn a_long_expression_is_refused_under_a_cap_on_memory() {
    let model = format!("MODULE main VAR x : boolean; INVARSPEC x | !x INIT x{}", "|x".repeat(33 << 19));
    let line = ["-c", "ulimit -v 2097152; exec \"$0\" check --model long.smv", env!("CARGO_BIN_EXE_hyperreg")];
    let ran = Sandbox::with(&[("long.smv", &model)]).tool("sh", &line);
    assert!(matches!(ran.code, 2 | 3) && (ran.stdout + &ran.stderr).contains("memory limit"));
}
