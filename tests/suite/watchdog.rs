//! Limits, signals and output files: the limits hold for whole runs, and no good result is lost.

use std::time::Duration;

use hyperreg::report::Cause;
use hyperreg::{Input, Options, Role, Source, Verdict, Watchdog};

use crate::fixtures::sandbox;
use crate::support::Sandbox;

const BEFORE: &str = "var b: bool = false rule r(i) { } property safe: always(!b[i]) property other: always(true)";
const AFTER: &str = "var b: bool = false rule r(i) { b[i] := true }
    property safe: exists a. G (forall i. !b_a[i]) property other: always(true)";

#[test]
fn work_that_never_stops_is_left_behind_with_its_answers() {
    let input = Input::new().with(Role::Protocol, Source::new("it.protocol", BEFORE));
    let (mut options, own) = (Options::default(), input.clone());
    let cancel = options.cancel.clone();
    // The check hangs as it turns to the second property.
    options.progress = Some(hyperreg::Progress::new(move |line| {
        if line == "checking other" {
            cancel.cancel();
            std::thread::sleep(Duration::from_secs(600));
        }
    }));
    let overrun = Watchdog::start(&options).run(move |options| hyperreg::check(&own, options)).unwrap_err();
    let [first, second] = &overrun.report(&input, &options).properties[..] else { panic!() };
    assert_eq!((first.verdict, second.name.as_deref()), (Verdict::Holds, Some("other")));
    assert_eq!(second.doubt.as_ref().unwrap().cause, Cause::Interrupted);
}

#[test]
fn one_deadline_holds_for_all_the_calls_of_a_watchdog() {
    let mut options = Options::default();
    options.timeout = Some(Duration::from_millis(300));
    let (watchdog, input) = (Watchdog::start(&options), Input::new().with(Role::Protocol, Source::new("it", BEFORE)));
    std::thread::sleep(Duration::from_millis(300));
    let own = input.clone();
    let outcome = watchdog.run(move |options| hyperreg::check(&own, options).unwrap());
    let report = outcome.unwrap_or_else(|overrun| overrun.report(&input, &options));
    assert!(report.properties.iter().all(|answer| answer.doubt.as_ref().unwrap().cause == Cause::Timeout));
}

#[test]
fn a_folder_holds_the_results_of_one_run() {
    let sandbox = Sandbox::with(&[("before.protocol", BEFORE), ("after.protocol", AFTER), ("d/notes.txt", "mine")]);
    let listing = || {
        let names =
            sandbox.path("d").read_dir().unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
        Vec::from_iter(names.collect::<std::collections::BTreeSet<_>>())
    };
    sandbox.run("check --protocol before.protocol --out d --force").exits(0);
    sandbox.run("check --protocol after.protocol --property safe --out d --force").exits(1);
    sandbox.run("certify d").exits(2);
    assert_eq!(listing(), ["notes.txt", "result.json"]);

    sandbox.run("check --protocol before.protocol --property safe --out d --force").exits(0);
    sandbox.run("check --protocol after.protocol --out d --force").exits(1);
    assert_eq!(listing(), ["notes.txt", "other", "result.json"]);
    assert_eq!(
        sandbox.run("certify d").exits(3).stdout,
        "other: CERTIFIED: HOLDS for every size\nsafe: UNKNOWN: there is no certificate; the result says VIOLATED at size 1\n"
    );
}

#[test]
fn a_huge_query_ends_at_the_memory_limit() {
    let ran = sandbox().run("export --to dimacs --problem third.txt --max-states 10000").exits(2);
    assert!(ran.stderr.contains("memory limit"), "{ran:?}");
}

#[cfg(unix)]
mod unix {
    use std::process::Stdio;

    use super::*;
    use crate::fixtures::LINE;
    use crate::support::{Ran, command, has_tool};

    /// Reading a named pipe that nobody writes to blocks for ever, and looks at no budget.
    #[test]
    fn every_command_with_a_time_limit_keeps_it_while_it_is_blocked() {
        let sandbox = &Sandbox::with(&[("it.protocol", BEFORE)]);
        sandbox.run("check --protocol it.protocol --property safe --out proof").exits(0);
        std::fs::remove_file(sandbox.path("proof/invariant.mata")).unwrap();
        sandbox.tool("mkfifo", &["pipe", "proof/invariant.mata"]).exits(0);
        std::thread::scope(|scope| {
            for (line, code) in [
                ("check --protocol pipe", 3),
                ("replay pipe --protocol it.protocol", 3),
                ("certify proof", 3),
                ("simulate --protocol pipe", 2),
                ("tracks --protocol pipe", 2),
                ("export --to dot --protocol pipe", 2),
                ("suite pipe", 1),
            ] {
                scope.spawn(move || {
                    let ran = sandbox.run(&format!("{line} --timeout 0.1")).exits(code);
                    assert!((ran.stdout + &ran.stderr).contains("the time limit was reached"), "{line}");
                });
            }
        });
    }

    #[test]
    fn an_output_that_cannot_be_written_is_refused_before_the_check() {
        let sandbox = Sandbox::with(&[("file", "")]);
        for flags in ["check --html file/page.html", "check --out file/deep/out", "export --to dot --out file"] {
            let ran = sandbox.run(&format!("{flags} --protocol missing.protocol")).exits(2);
            assert!(ran.stderr.contains("file: this is not a folder"), "{ran:?}");
        }
    }

    /// Sends the signal once the solver has been started. `SOLVER` in the line names one that hangs.
    fn interrupt(sandbox: &Sandbox, line: &str, signal: &str) -> Ran {
        sandbox.write("hang.sh", "sleep 60 & echo $$ $! > draft; mv draft ids; wait");
        let line = line.replace("SOLVER", "--solver-command 'sh hang.sh'");
        let child = command(&sandbox.path(""), &line).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        while !sandbox.path("ids").exists() {
            std::thread::sleep(Duration::from_millis(10));
        }
        sandbox.tool("kill", &[signal, &child.id().to_string()]).exits(0);
        let ran = Ran::from(child.wait_with_output().unwrap()).exits(3);
        sandbox.assert_ended("ids");
        std::fs::remove_file(sandbox.path("ids")).unwrap();
        ran
    }

    #[test]
    fn an_interrupted_run_keeps_the_old_results() {
        let sandbox = Sandbox::with(&[("it.protocol", BEFORE)]);
        let line = "check --protocol it.protocol --property safe --out d --html page.html --force";
        sandbox.run(line).exits(0);
        let page = sandbox.read("page.html");
        for signal in ["-INT", "-QUIT"] {
            interrupt(&sandbox, &format!("{line} SOLVER"), signal);
            sandbox.run("certify d").exits(0);
            assert_eq!(sandbox.read("page.html"), page);
        }
    }

    #[test]
    fn an_interrupted_suite_skips_the_rest() {
        let sandbox = Sandbox::with(&[("it.protocol", BEFORE), ("old.xml", "old")]);
        let ran = interrupt(&sandbox, "suite it.protocol --jobs 1 --junit old.xml --force -- SOLVER", "-INT");
        assert!(ran.stdout.ends_with("0 passed, 0 failed, 2 skipped\n"), "{ran:?}");
        assert_eq!(sandbox.read("old.xml"), "old");
        interrupt(&sandbox, "suite it.protocol --jobs 1 --junit new.xml -- SOLVER", "-TERM");
        assert!(
            sandbox.read("new.xml").matches("<skipped").count() == 2 && !sandbox.read("new.xml").contains("<failure")
        );
    }

    #[test]
    fn what_a_solver_starts_ends_with_it() {
        let sandbox = sandbox();
        sandbox.write("solver.sh", "sleep 600 & echo $! >> ids; echo 's SATISFIABLE'; echo 'v -1 2 0'; exit 10");
        sandbox
            .run(&format!("check {LINE} --formula unique.hltl --engine fixpoint --solver-command 'sh solver.sh'"))
            .exits(0);
        sandbox.assert_ended("ids");
    }

    #[test]
    fn an_external_unsat_decides_nothing_unless_asked_to() {
        if !has_tool("cadical") {
            return;
        }
        let script = "[ \"$(wc -l < \"$1\")\" -lt 20 ] && exec cadical -q \"$1\"\necho 's UNSATISFIABLE'; exit 20";
        let (sandbox, examples) =
            (Sandbox::with(&[("lazy.sh", script)]), concat!(env!("CARGO_MANIFEST_DIR"), "/examples/finite"));
        let files = format!("--formula '{examples}/timing.hq' --model '{examples}/checker.smv'");
        sandbox.run(&format!("check {files} --solver-command 'sh lazy.sh'")).exits(1);
    }

    #[test]
    fn a_wide_case_keeps_the_limits() {
        let sandbox = sandbox();
        let branches: String =
            (0..10_000).map(|value| format!("n = {value} : {};\n", (value * 7 + 1) % 10_000)).collect();
        sandbox.write(
            "wide.smv",
            &format!("MODULE main VAR n : 0..9999; ASSIGN init(n) := 0; next(n) := case {branches} esac;"),
        );
        sandbox.write("wide.hq", "forall A. forall B. G (n[A] = n[B])");
        let ran = sandbox.run("check --model wide.smv --formula wide.hq --memory-limit 20MiB --timeout 1");
        assert!(ran.first_line() == "HOLDS" || ran.first_line().ends_with("limit was reached"), "{ran:?}");
    }
}
