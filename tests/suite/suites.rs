//! `hyperreg suite`.

use crate::fixtures::sandbox;
use crate::support::{Sandbox, has_tool};

const MANIFEST: &str = r#"
version = 1

[[case]]
name = "a <token> & \"its\" place"
formula = "../stays.hltl"
initial-config = "../first.mata"
system-transducer = "../lazy.mata"
expect = "violated"
expect-size = 2

[[case]]
formula = "../quiet.hltl"
model = ["../leak.smv", "../leak.smv"]
expect = "violated"

[[case]]
problem = "../third.txt"
size = 2
expect = "holds"
"#;

fn with_manifest(text: &str) -> Sandbox {
    let sandbox = sandbox();
    sandbox.write("cases/all.toml", text);
    sandbox.write("Other.toml", "[package]\nname = 'not a manifest'");
    sandbox
}

#[test]
fn a_folder_passes_only_if_every_expectation_is_met() {
    assert!(with_manifest(MANIFEST).run("suite . cases").exits(0).stdout.ends_with("\n6 passed, 0 failed\n"));
    for (right, wrong, complaint) in [
        ("expect-size = 2", "expect-size = 3", "expected violated at size 3, got VIOLATED at size 2"),
        ("\nsize = 2", "\nsize = 3", "all.toml:3: expected holds, got VIOLATED"),
        ("\nsize = 2", "\ntimeout = 0.000000001", "expected holds, got UNKNOWN"),
        ("third.txt", "gone.txt", "got error: "),
    ] {
        let ran = with_manifest(&MANIFEST.replace(right, wrong)).run("suite cases --quiet").exits(1);
        assert!(ran.stdout.contains(complaint) && ran.stdout.ends_with("\n2 passed, 1 failed\n"), "{ran:?}");
    }
    let sandbox = sandbox();
    sandbox.write("broken.protocol", "var x bool");
    assert!(sandbox.run("suite .").exits(1).stdout.contains("broken.protocol:1:7"));
}

#[test]
fn a_bad_manifest_or_no_case_is_an_error() {
    for (right, wrong, cause) in [
        ("version = 1", "version = 2", "all.toml:2:11"),
        ("\nsize = 2", "\nsise = 2", "all.toml:19:8"),
        ("\nsize = 2", "\nsize = 'two'", "all.toml:19:8"),
        ("expect = \"holds\"", "expect = \"maybe\"", "all.toml:20:10"),
        ("expect = \"holds\"", "", "needs `expect`"),
        ("version = 1", "version = ", "all.toml:2:"),
        (MANIFEST, "", "no case was found"),
    ] {
        let ran = with_manifest(&MANIFEST.replace(right, wrong)).run("suite cases").exits(2);
        assert!(ran.stderr.contains(cause), "{cause}: {ran:?}");
    }
}

#[test]
fn junit_is_well_formed() {
    let sandbox = with_manifest(&MANIFEST.replace("expect-size = 2", "expect-size = 3").replace("third", "gone"));
    sandbox.run("suite cases --junit junit.xml").exits(1);
    if has_tool("python3") {
        let read = "import xml.etree.ElementTree as E\nfor c in E.parse('junit.xml').iter('testcase'): print(c.get('name'), *(k.tag for k in c))";
        let wanted = "cases/all.toml:a <token> & \"its\" place failure\ncases/all.toml:2\ncases/all.toml:3 error\n";
        assert_eq!(sandbox.tool("python3", &["-c", read]).exits(0).stdout, wanted);
    }
}

#[test]
fn a_record_repeats_without_the_original_files() {
    let sandbox = with_manifest(MANIFEST);
    for _ in 0..2 {
        sandbox.run("suite . --record runs --tag nightly -- --max-size 5").exits(0);
    }
    let records: Vec<_> = sandbox.path("runs").read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    assert!(
        records.len() == 2 && records.iter().all(|path| path.to_str().unwrap().contains("Z-nightly")),
        "{records:?}"
    );
    let elsewhere = Sandbox::with(&[]);
    std::fs::rename(&records[0], elsewhere.path("run")).unwrap();
    drop(sandbox);
    assert!(
        elsewhere.read("run/log.txt").contains("VIOLATED at size 2")
            && elsewhere.read("run/repeat.sh").contains("-- --max-size 5")
    );
    assert!(elsewhere.read("run/hyperreg-run.json").contains(env!("CARGO_PKG_VERSION")));
    assert!(elsewhere.run("suite run/suite.toml").exits(0).stdout.ends_with("\n6 passed, 0 failed\n"));
}

#[test]
fn several_settings_are_compared_in_columns() {
    let (sandbox, line) =
        (with_manifest(MANIFEST), "suite cases --runs 3 --warmup 1 --engine auto,sat --solver batsat,varisat");
    let heading = sandbox.run(line).exits(0).first_line().split_whitespace().collect::<Vec<_>>().join(" ");
    assert_eq!(heading, "case auto/batsat auto/varisat sat/batsat sat/varisat verdict");
    let trials = sandbox.run(&format!("{line} --json")).json()["trials"].take();
    let runs: Vec<usize> =
        trials.as_array().unwrap().iter().map(|trial| trial["seconds"].as_array().unwrap().len()).collect();
    assert_eq!(runs, [3; 12]);
}

#[test]
fn shards_split_the_cases_without_a_gap_or_an_overlap() {
    let protocol = |names: &str| {
        let properties: String = names.chars().map(|name| format!("property {name}: G !on\n")).collect();
        format!("shared on: bool = false\nrule r {{ }}\n{properties}")
    };
    let sandbox = Sandbox::with(&[("all/one.protocol", &protocol("pqr")), ("all/two.protocol", &protocol("st"))]);
    let names = |shard: &str| -> String {
        let summary = sandbox.run(&format!("suite all --shard {shard} --json")).exits(0).json();
        summary["trials"].as_array().unwrap().iter().filter_map(|it| it["case"].as_str()?.chars().last()).collect()
    };
    assert_eq!(["1/1", "1/2", "2/2", "6/6"].map(names), ["pqrst", "prt", "qs", ""]);
    for shard in ["0/2", "3/2", "1/0", "2", "a/b"] {
        assert!(sandbox.run(&format!("suite all --shard {shard}")).exits(2).stderr.contains("K from 1 to N"));
    }
    // The input of another shard is no place for the results either.
    sandbox.run("suite all --shard 1/5 --junit all/two.protocol --force").exits(2);
    let note = sandbox.run("suite all --shard 2/2 --record runs").exits(0).stderr;
    let folder = note.trim().strip_prefix("recorded in ").unwrap();
    assert!(folder.ends_with("-2of2"), "{folder}");
    assert!(sandbox.run(&format!("suite {folder}/suite.toml")).exits(0).stdout.ends_with("2 passed, 0 failed\n"));
}
