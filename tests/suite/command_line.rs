//! The manners of the binary.

use std::process::Stdio;

use crate::fixtures::{LINE, sandbox};
use crate::support::{Ran, command, hyperreg};

#[test]
fn the_first_word_is_the_verdict_and_the_exit_code_agrees() {
    let sandbox = sandbox();
    for (arguments, code, line) in [
        (format!("{LINE} --formula unique.hltl"), 0, "HOLDS for every size"),
        (format!("{LINE} --formula stays.hltl --size 1"), 0, "HOLDS at size 1"),
        (format!("{LINE} --formula stays.hltl"), 1, "VIOLATED at size 2"),
        ("--model leak.smv --formula shows.hltl".into(), 0, "HOLDS"),
        ("--model leak.smv --formula quiet.hltl".into(), 1, "VIOLATED"),
        (format!("{LINE} --formula unique.hltl --timeout 0.000000001"), 3, "UNKNOWN: the time limit was reached"),
    ] {
        assert_eq!(sandbox.run(&format!("check {arguments}")).exits(code).first_line(), line);
        assert_eq!(sandbox.run(&format!("check {arguments} --quiet")).exits(code).stdout, format!("{line}\n"));
    }
}

#[test]
fn parahypers_spellings_work() {
    let sandbox = sandbox();
    sandbox.write("mapping", "t\n");
    let line = "check --formula=unique.hltl --initial_config first.mata --system_transducer=lazy.mata \
                --symbol_mapping mapping --max_states=4 --relation_bound 2";
    assert_eq!(sandbox.run(line).exits(0).first_line(), "HOLDS for every size");
}

#[test]
fn bad_usage_and_bad_input_exit_with_2_and_name_the_cause() {
    let sandbox = sandbox();
    sandbox.write("typo.hltl", "forall t1.\n  G (forall i. tt_t1[i])");
    for (arguments, cause) in [
        (format!("{LINE} --formula typo.hltl"), "typo.hltl:2:16"),
        (format!("{LINE} --formula missing.hltl"), "missing.hltl"),
        (format!("{LINE} --formula unique.hltl --size 0"), "--size must be at least 1"),
        (format!("{LINE} --formula unique.hltl --size 1000000"), "past the limit"),
        (format!("{LINE} --formula unique.hltl --timeout soon"), "seconds"),
        (format!("{LINE} --formula unique.hltl --solver nobody"), "batsat"),
        ("--model leak.smv --formula quiet.hltl --size 2".into(), "no sizes"),
        ("--frobnicate".into(), "--frobnicate"),
        (String::new(), "name a system"),
    ] {
        let ran = sandbox.run(&format!("check {arguments}")).exits(2);
        assert!(ran.stdout.is_empty() && ran.stderr.contains(cause), "{ran:?}");
        let ran = sandbox.run(&format!("check --json {arguments}")).exits(2);
        assert!(ran.json()["format"] == "hyperreg-error" && ran.stderr.contains(cause), "{ran:?}");
    }
}

#[test]
fn nothing_is_overwritten_without_force() {
    let sandbox = sandbox();
    for (line, file) in [
        (format!("check {LINE} --formula unique.hltl --html page.html"), "page.html"),
        (format!("check {LINE} --formula unique.hltl --out proof"), "proof/result.json"),
        (format!("export --to dot {LINE} --out pictures"), "pictures/step.dot"),
    ] {
        sandbox.run(&line).exits(0);
        sandbox.write(file, "mine");
        assert!(sandbox.run(&line).exits(2).stderr.contains("--force"));
        assert_eq!(sandbox.read(file), "mine");
        sandbox.run(&format!("{line} --force")).exits(0);
        assert_ne!(sandbox.read(file), "mine");
    }
}

/// A link that leads nowhere shows only when it is written to.
#[cfg(unix)]
#[test]
fn a_page_that_cannot_be_written_does_not_lose_the_verdict() {
    let sandbox = sandbox();
    std::os::unix::fs::symlink("missing/page.html", sandbox.path("page.html")).unwrap();
    let ran = sandbox.run(&format!("check {LINE} --formula stays.hltl --html page.html")).exits(2);
    assert!(ran.first_line() == "VIOLATED at size 2" && ran.stderr.contains("page.html"), "{ran:?}");
}

#[test]
fn colour_is_for_terminals_that_want_it() {
    let sandbox = sandbox();
    let coloured = |variables: &[&str]| {
        let mut check = command(&sandbox.path(""), "check --model leak.smv --formula quiet.hltl");
        check
            .env_remove("NO_COLOR")
            .envs(variables.iter().map(|name| (name, "1")))
            .output()
            .unwrap()
            .stdout
            .contains(&0x1b)
    };
    assert_eq!(
        [coloured(&[]), coloured(&["CLICOLOR_FORCE"]), coloured(&["CLICOLOR_FORCE", "NO_COLOR"])],
        [false, true, false]
    );
}

#[test]
fn a_closed_pipe_ends_the_run_quietly() {
    let sandbox = sandbox();
    for (line, code) in
        [("check --model leak.smv --formula quiet.hltl", 1), ("man", 0), ("completions zsh", 0), ("schema", 0)]
    {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output = command(&sandbox.path(""), line).stdout(writer).stderr(Stdio::piped()).output().unwrap();
        assert_eq!(Ran::from(output).exits(code).stderr, "");
    }
}

#[test]
fn the_program_describes_itself() {
    assert!(hyperreg("solvers").exits(0).first_line().starts_with("batsat"));
    assert!(hyperreg("completions bash").exits(0).stdout.contains("--max-states"));
    let manual = hyperreg("man").exits(0).stdout;
    for name in ["check", "suite", "explain", "replay", "export", "tracks"] {
        assert!(
            hyperreg(&format!("{name} --help")).exits(0).stdout.contains(&format!("\n  hyperreg {name} ")),
            "{name}"
        );
        assert!(manual.contains(&format!("HYPERREG {}", name.to_uppercase())));
    }
}

#[test]
fn statistics_come_on_request_and_all_else_repeats() {
    let (sandbox, line) = (sandbox(), "check --protocol lock.protocol --jobs 1 --json");
    assert_eq!(sandbox.run(line).stdout, sandbox.run(line).stdout);
    assert!(sandbox.run("check --model leak.smv --formula quiet.hltl --stats").stdout.contains("witness check"));
}

#[test]
fn the_skeleton_of_tracks_is_advice_that_can_be_read() {
    let sandbox = sandbox();
    let tracks = sandbox.run(&format!("tracks {LINE} --formula stays.hltl")).exits(0).stdout;
    assert!(tracks.contains("t_t1"), "{tracks}");
    sandbox.write("advice.mata", &tracks);
    let ran = sandbox.run(&format!("check {LINE} --formula stays.hltl --invariant advice.mata")).exits(1);
    assert!(ran.stdout.contains("rejected"), "{ran:?}");
}

#[cfg(unix)]
mod children {
    use std::process::{Child, Stdio};
    use std::time::{Duration, Instant};

    use crate::fixtures::{LINE, endless, sandbox};
    use crate::support::{Ran, Sandbox, command};

    /// A solver that gives the right answer to the first question, and then does this.
    fn solver(sandbox: &Sandbox, passes_probe: bool, then: &str) -> String {
        let probe = "if mkdir asked 2>/dev/null; then echo 's SATISFIABLE'; echo 'v -1 2 0'; exit 10; fi\n";
        let _ = std::fs::remove_dir(sandbox.path("asked"));
        sandbox.write("my solver.sh", &format!("{}{then}\n", if passes_probe { probe } else { "" }));
        format!(
            "check {LINE} --formula unique.hltl --engine sat --inclusion sat --solver-command \"sh 'my solver.sh'\""
        )
    }

    #[test]
    fn a_solver_that_is_missing_crashes_or_prints_nonsense_gives_an_error() {
        let sandbox = sandbox();
        let is_refused = |ran: Ran, name: &str| {
            assert!(ran.code == 2 && ran.stdout.is_empty() && ran.stderr.contains(name), "{ran:?}")
        };
        for name in ["cadical", "kissat", "cryptominisat5", "picosat", "minisat"] {
            let mut check = command(&sandbox.path(""), &format!("check {LINE} --formula unique.hltl --solver {name}"));
            is_refused(check.env("PATH", sandbox.path("")).output().unwrap().into(), name);
        }
        let faults = [
            "kill -SEGV $$",
            "exit 0",
            "echo hello; exit 10",
            "echo 's SATISFIABLE'; echo 'v x 0'",
            "echo 's SATISFIABLE'; exit 20",
        ];
        for (fault, passes_probe) in faults.iter().flat_map(|fault| [(fault, false), (fault, true)]) {
            is_refused(sandbox.run(&solver(&sandbox, passes_probe, fault)), "sh");
        }
        is_refused(sandbox.run(&solver(&sandbox, false, "echo 's UNSATISFIABLE'; exit 20")), "sh");
    }

    fn start(sandbox: &Sandbox, line: &str) -> Child {
        command(&sandbox.path(""), line).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
    }

    /// Stops a run by a signal, or else by its timeout. A busy machine may be slow once, but not three times.
    fn ends_within_a_second(line: impl Fn(&Sandbox) -> String, signal: Option<&str>, has_children: bool) {
        let mut delays = (0..3).map(|_| {
            let sandbox = sandbox();
            let child =
                start(&sandbox, &format!("{} --timeout {}", line(&sandbox), if signal.is_some() { 30 } else { 1 }));
            std::thread::sleep(Duration::from_secs(1));
            let asked = Instant::now();
            signal.iter().for_each(|signal| _ = sandbox.tool("kill", &[signal, &child.id().to_string()]).exits(0));
            let ran = Ran::from(child.wait_with_output().unwrap()).exits(3);
            let delay = asked.elapsed();
            assert_eq!(
                ran.first_line(),
                if signal.is_some() { "UNKNOWN: interrupted" } else { "UNKNOWN: the time limit was reached" }
            );
            if has_children {
                sandbox.assert_ended("ids");
            }
            delay
        });
        assert!(delays.any(|delay| delay < Duration::from_secs(1)));
    }

    #[test]
    fn a_timeout_or_a_signal_ends_the_run_and_leaves_no_child() {
        std::thread::scope(|scope| {
            for signal in [None, Some("-INT"), Some("-TERM")] {
                let hangs = |sandbox: &Sandbox| solver(sandbox, true, "sleep 60 & echo $$ $! >> ids; wait");
                scope.spawn(move || ends_within_a_second(hangs, signal, true));
            }
        });
        for signal in [None, Some("-INT")] {
            ends_within_a_second(|sandbox| format!("check {}", endless(sandbox)), signal, false);
        }
    }
}
