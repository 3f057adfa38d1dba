//! One suite for every backend. With `HYPERREG_REQUIRE_TOOLS` set, a missing program fails it.

use std::time::{Duration, Instant};

use hyperreg_solvers::{Backend, Builder, Error, Interrupt, Lit, Solver};

fn backends() -> Vec<Backend> {
    let all = Backend::NAMES.iter().map(|name| Backend::named(name).unwrap());
    all.filter(|backend| {
        if !backend.is_installed() {
            // Debian has no package for kissat.
            let required = std::env::var_os("HYPERREG_REQUIRE_TOOLS").is_some() && backend.name() != "kissat";
            assert!(!required, "{} is not installed", backend.name());
            let note = format!("skipped: {} is not installed\n", backend.name());
            std::io::Write::write_all(&mut std::io::stderr(), note.as_bytes()).unwrap();
        }
        backend.is_installed()
    })
    .collect()
}

fn lits(numbers: &[i32]) -> Vec<Lit> {
    numbers.iter().map(|&number| Lit::from_dimacs(number).unwrap()).collect()
}

fn on_every_backend(test: impl Fn(&str, &mut dyn Solver)) {
    for backend in backends() {
        test(backend.name(), &mut *backend.open(Interrupt::never()));
    }
}

/// Over seven variables, perhaps with repeats and opposites.
fn random_literals(rng: &mut fastrand::Rng, most: usize) -> Vec<i32> {
    (0..rng.usize(1..=most)).map(|_| rng.i32(1..=7) * if rng.bool() { 1 } else { -1 }).collect()
}

fn has_model(clauses: &[Vec<i32>], assumptions: &[i32]) -> bool {
    (0..128).any(|bits: i32| {
        let holds = |lit: &i32| (bits >> (lit.abs() - 1) & 1 == 1) == (*lit > 0);
        assumptions.iter().all(holds) && clauses.iter().all(|clause| clause.iter().any(holds))
    })
}

#[test]
fn random_call_sequences_agree_with_brute_force() {
    for backend in backends() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..if backend.is_built_in() { 150 } else { 8 } {
            let mut solver = backend.open(Interrupt::never());
            let mut clauses: Vec<Vec<i32>> = Vec::new();
            for _ in 0..6 {
                for _ in 0..3 {
                    clauses.push(random_literals(&mut rng, 4));
                    solver.add_clause(&lits(clauses.last().unwrap()));
                }
                let assumptions = &random_literals(&mut rng, 3)[1..];
                let expected = has_model(&clauses, assumptions);
                let found = solver.solve(&lits(assumptions)).unwrap().is_some();
                assert_eq!(found, expected, "{} on {clauses:?} under {assumptions:?}", backend.name());
            }
        }
    }
}

/// As the checker uses it: clauses are added between questions, each of which has one assumption at most.
#[test]
fn the_solver_whose_proofs_are_checked_agrees_with_brute_force() {
    let (mut rng, mut seen) = (fastrand::Rng::with_seed(3), [0; 3]);
    for _ in 0..300 {
        let (mut solver, mut clauses) = (Backend::proof_checked().open(Interrupt::never()), Vec::new());
        for _ in 0..12 {
            for _ in 0..rng.usize(..4) {
                clauses.push(random_literals(&mut rng, 4));
                solver.add_clause(&lits(clauses.last().unwrap()));
            }
            let assumptions = &random_literals(&mut rng, 2)[1..];
            // A question that is asked again needs a proof again.
            for _ in 0..2 {
                let found = solver.solve(&lits(assumptions)).unwrap().is_some();
                assert_eq!(found, has_model(&clauses, assumptions), "{clauses:?} under {assumptions:?}");
                seen[usize::from(found) + usize::from(has_model(&clauses, &[]))] += 1;
            }
        }
    }
    assert!(seen.iter().all(|&count| count > 300), "{seen:?}");
}

#[test]
fn a_proof_with_learnt_clauses_is_checked_with_and_without_an_assumption() {
    let mut builder = Builder::new(Backend::proof_checked().open(Interrupt::never()));
    let (pigeons, is_strict): (Vec<Vec<Lit>>, _) = ((0..7).map(|_| builder.one_hot(6)).collect(), builder.fresh());
    for (at, one) in pigeons.iter().enumerate() {
        for (&here, &there) in pigeons[..at].iter().flat_map(|other| one.iter().zip(other)) {
            builder.clause([!is_strict, !here, !there]);
        }
    }
    assert!(builder.solve(&[is_strict]).unwrap().is_none());
    assert!(builder.solve(&[]).unwrap().is_some());
    builder.clause([is_strict]);
    assert!(builder.solve(&[]).unwrap().is_none());
}

#[test]
fn a_solver_can_be_used_again_after_a_new_unit() {
    on_every_backend(|name, solver| {
        solver.add_clause(&lits(&[1, 2]));
        assert!(solver.solve(&[]).unwrap().is_some(), "{name}");
        solver.add_clause(&lits(&[-1]));
        assert!(solver.solve(&[]).unwrap().unwrap().value(lits(&[2])[0]), "{name}");
    });
}

#[test]
fn a_short_model_has_a_value_for_every_variable() {
    on_every_backend(|name, solver| {
        solver.add_clause(&lits(&[1]));
        solver.add_clause(&lits(&[9, -9]));
        let model = solver.solve(&[]).unwrap().unwrap();
        for lit in lits(&[9, 50]) {
            assert_ne!(model.value(lit), model.value(!lit), "{name}");
        }
    });
}

/// A backend may have no cores, but a core that it gives is made of assumptions and has no model.
#[test]
fn a_core_is_some_of_the_assumptions_and_has_no_model() {
    for backend in backends() {
        let (mut rng, mut smaller) = (fastrand::Rng::with_seed(2), 0);
        for _ in 0..if backend.is_built_in() { 300 } else { 3 } {
            let (mut solver, mut clauses) = (backend.open(Interrupt::never()), Vec::new());
            for _ in 0..8 {
                clauses.extend([random_literals(&mut rng, 4), random_literals(&mut rng, 4)]);
                clauses[clauses.len() - 2..].iter().for_each(|clause| solver.add_clause(&lits(clause)));
                let assumptions = random_literals(&mut rng, 6);
                if solver.solve(&lits(&assumptions)).unwrap().is_none()
                    && let Some(core) = solver.core()
                {
                    let core: Vec<i32> = core.into_iter().map(Lit::to_dimacs).collect();
                    let case = format!("{} gives {core:?} on {clauses:?} under {assumptions:?}", backend.name());
                    assert!(core.iter().all(|lit| assumptions.contains(lit)), "{case}");
                    assert!(!has_model(&clauses, &core), "{case}");
                    smaller += usize::from(assumptions.iter().any(|lit| !core.contains(lit)));
                }
            }
        }
        assert!(smaller > 300 || backend != Backend::default(), "only {smaller} cores left out an assumption");
    }
}

#[test]
fn assumptions_last_for_one_call() {
    on_every_backend(|name, solver| {
        solver.add_clause(&lits(&[-1, -2]));
        assert!(solver.solve(&lits(&[1, 2])).unwrap().is_none(), "{name}");
        assert!(solver.solve(&lits(&[3, -3])).unwrap().is_none(), "{name}");
        assert!(solver.solve(&[]).unwrap().is_some(), "{name}");
        assert!(solver.solve(&lits(&[1])).unwrap().is_some(), "{name}");
    });
}

#[test]
fn no_clause_is_satisfiable_and_the_empty_clause_is_not() {
    on_every_backend(|name, solver| {
        assert!(solver.solve(&[]).unwrap().is_some(), "{name}");
        solver.add_clause(&[]);
        assert!(solver.solve(&[]).unwrap().is_none(), "{name}");
    });
}

fn after(milliseconds: u64) -> Interrupt {
    let deadline = Instant::now() + Duration::from_millis(milliseconds);
    Interrupt::new(move |_| Instant::now() > deadline, Some(deadline))
}

#[test]
fn a_hard_problem_can_be_interrupted() {
    for backend in backends() {
        let mut builder = Builder::new(backend.open(after(100)));
        let pigeons: Vec<Vec<Lit>> = (0..21).map(|_| builder.one_hot(20)).collect();
        for hole in 0..20 {
            builder.at_most_one(&pigeons.iter().map(|pigeon| pigeon[hole]).collect::<Vec<_>>());
        }
        assert!(matches!(builder.solve(&[]), Err(Error::Interrupted)), "{}", backend.name());
    }
}

#[cfg(unix)]
fn script(text: &str) -> Backend {
    Backend::command("sh".into(), vec!["-c".into(), text.into()])
}

#[test]
#[cfg(unix)]
fn a_broken_program_gives_an_error() {
    for text in [
        "exit 0",                                         // cadical at a limit
        "echo '<stdin>:1: invalid header'",               // picosat on an error
        "echo 's INDETERMINATE'; exit 15",                // cryptominisat5 at a limit
        "exit 20",                                        // an exit code alone
        "echo 's UNSATISFIABLE'; exit 10",                // status and code disagree
        "echo 's UNSATISFIABLE'; exit 20",                // a lie
        "echo 's SATISFIABLE'; echo 'v 1 -2 0'; exit 10", // a wrong model
        "echo 's SATISFIABLE'; echo 'v two'; exit 10",    // nonsense
        "echo 's SATISFIABLE'; echo 'v 2 0'; kill -9 $$", // a crash
    ] {
        assert!(matches!(script(text).probe(Interrupt::never()), Err(Error::Failed { .. })), "{text}");
    }
    assert!(script("echo 's SATISFIABLE'; echo 'v -1 2 0'; exit 10").probe(Interrupt::never()).is_ok());
    let missing = Backend::command("no-such-solver".into(), Vec::new());
    assert!(matches!(missing.probe(Interrupt::never()), Err(Error::Missing(_))));
}

#[test]
#[cfg(target_os = "linux")]
fn an_interrupt_kills_what_the_program_started() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("id");
    let backend = script(&format!("sleep 100 & echo $! > '{}'; wait", file.display()));
    let written = file.clone();
    let started = move |_| std::fs::read_to_string(&written).is_ok_and(|id| id.ends_with('\n'));
    assert!(matches!(backend.probe(Interrupt::new(started, None)), Err(Error::Interrupted)));
    let stat = format!("/proc/{}/stat", std::fs::read_to_string(file).unwrap().trim());
    let dead = || std::fs::read_to_string(&stat).map_or(true, |stat| stat.contains(") Z"));
    assert!((0..500).any(|_| {
        std::thread::sleep(Duration::from_millis(10));
        dead()
    }));
}
