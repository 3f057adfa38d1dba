//! Rumur as the judge of verdicts, and of the numbers of states without symmetry.

use std::path::Path;
use std::process::Command;

use hyperreg_testkit::{Explored, explore, has_tool, seeds};

use super::{Settings, declared, model, random};

/// Rumur's number of states, and whether it met an error. It goes on after one, without that firing.
fn judge(text: &str, most_errors: usize) -> (u64, bool) {
    let folder = tempfile::tempdir().unwrap();
    let run = |line: &str| {
        let mut words = line.split(' ');
        Command::new(words.next().unwrap()).args(words).current_dir(folder.path()).output().unwrap()
    };
    std::fs::write(folder.path().join("model.m"), text).unwrap();
    let options = "--symmetry-reduction off --deadlock-detection off --counterexample-trace off --value-type int32_t";
    let generate = format!("rumur {options} --threads 1 --max-errors {most_errors} -o model.c model.m");
    let wide_atomics = if cfg!(target_arch = "x86_64") { " -mcx16" } else { "" };
    for line in [generate, format!("cc -std=c11 -w{wide_atomics} -o model model.c -lpthread")] {
        let output = run(&line);
        assert!(output.status.success(), "{}\n{text}", String::from_utf8_lossy(&output.stderr));
    }
    let output = Command::new(folder.path().join("model")).output().unwrap();
    let printed = String::from_utf8_lossy(&output.stdout);
    let states = printed.rsplit_once(" states, ").unwrap().0.split_whitespace().next_back().unwrap();
    (states.parse().unwrap(), printed.contains("error(s) found"))
}

#[test]
fn random_files_agree() {
    if !has_tool("rumur") {
        return;
    }
    for seed in seeds(16) {
        // Among nodes an error counts whichever node has it, so there the verdict agrees but not each firing.
        let errs_among_nodes = seed % 4 == 3;
        let text = random::file(&mut fastrand::Rng::with_seed(seed), errs_among_nodes);
        let (states, errs) = judge(&text, 1 << 30);
        for settings in [declared(), Settings { keeps_unread: true, ..Settings::default() }] {
            let model = model(&text, &settings);
            let failed = explore(&model.system, model.properties.first(), None).failed;
            assert_eq!(failed.is_some(), errs, "seed {seed}: {failed:?}\n{text}");
            if !(errs && errs_among_nodes) {
                assert_eq!(explore(&model.system, None, None).states, states, "seed {seed}\n{text}");
            }
        }
    }
}

#[test]
fn the_corpus_agrees() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared/corpus/murphi");
    if !folder.is_dir() || !has_tool("rumur") {
        return;
    }
    let whole = ["2_peterson", "abp", "arbiter", "cachei", "dek", "down", "dp4", "pingpong", "sets"];
    let resized = ["german_baukus", "german_buggy", "german_pfs", "mcslock1", "n_peterson", "szymanski_at"];
    let constant = regex::Regex::new(r"(?m-u)^(\s*(?:PROC_NUM|N)\s*:\s*)\d+").unwrap();
    for name in whole.into_iter().chain(resized) {
        let text = std::fs::read_to_string(folder.join(format!("{name}.m"))).unwrap();
        let text = if resized.contains(&name) { constant.replace(&text, "${1}3").into_owned() } else { text };
        let ((states, errs), model) = (judge(&text, 1), model(&text, &declared()));
        match explore(&model.system, model.properties.first(), None) {
            Explored { failed: None, states: own } => assert_eq!((own, false), (states, errs), "{name}"),
            Explored { failed, .. } => assert!(errs, "{name}: {failed:?}"),
        }
    }
}
