//! Every format, as editors and other systems save it.

use std::path::Path;

use crate::support::{Sandbox, has_tool};

const SYSTEM: &str =
    "--initial-config mata/initial.mata --system-transducer mata/step.mata --symbol-mapping mata/mapping.txt";
const FORMULAS: [(&str, &str); 4] = [
    ("often.hltl", "forall t1. G F (exists i. p_t1[i])\n"),
    ("finite.hltl", "forall A. G a[A]\n"),
    ("named.hltl", "forall A. G !\"b\"_A\n"),
    ("bit.hltl", "forall A. G !{a_0}_A\n"),
];

/// Commands that between them read a file of each format, and their exit codes.
fn commands() -> Vec<(String, i32)> {
    vec![
        (format!("check {SYSTEM} --formula formula/swap.hltl --size 2"), 1),
        (format!("check {SYSTEM} --formula often.hltl --invariant advice/invariant.mata"), 3),
        (format!("replay stored/witness.itf.json {SYSTEM} --formula formula/never.hltl"), 1),
        ("check --problem blocks/safety.txt".into(), 0),
        ("check --problem blocks/game.txt".into(), 0),
        ("check --protocol protocol/lock.protocol".into(), 1),
        ("check --model smv/counter.smv --formula hyperltl/plain.hltl".into(), 1),
        ("check --model hoa/often.hoa --formula finite.hltl".into(), 1),
        ("check --model explicit/two.txt --formula named.hltl".into(), 1),
        ("check --model program/loop.txt --formula bit.hltl".into(), 1),
    ]
}

fn inputs() -> Vec<(String, String)> {
    let top = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/inputs");
    let entries = |folder: &Path| std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let paths = entries(&top).flat_map(|folder| entries(&folder));
    let files = paths
        .map(|path| (path.strip_prefix(&top).unwrap().display().to_string(), std::fs::read_to_string(path).unwrap()));
    files.chain(FORMULAS.map(|(name, text)| (name.to_owned(), text.to_owned()))).collect()
}

fn saved(save: impl Fn(&str) -> String) -> Sandbox {
    let sandbox = Sandbox::with(&[]);
    inputs().iter().for_each(|(name, text)| sandbox.write(name, &save(text)));
    sandbox
}

#[test]
fn the_way_of_saving_changes_nothing() {
    let outputs = |sandbox: Sandbox| -> Vec<String> {
        commands().iter().map(|(line, code)| sandbox.run(&format!("{line} --jobs 1")).exits(*code).stdout).collect()
    };
    let ways: [fn(&str) -> String; 7] = [
        |text| format!("\n{}", text.replace('\n', "\n\n").replace("\\\n\n", "\\\n")),
        |text| text.replace('\n', " \t\n"),
        |text| text.replace(' ', "\t"),
        |text| text.replace("comment", "déjà vu, größer, 注释"),
        |text| text.trim_end().to_owned(),
        |text| text.replace('\n', "\r\n"),
        |text| format!("\u{feff}{text}"),
    ];
    let plain = outputs(saved(str::to_owned));
    for (number, way) in ways.iter().enumerate() {
        assert_eq!(outputs(saved(way)), plain, "way {number}");
    }
    assert_eq!(outputs(saved(|text| ways.iter().fold(text.to_owned(), |text, way| way(&text)))), plain);
}

#[test]
fn an_empty_line_inside_a_continued_one_is_named() {
    let ran = saved(|text| text.replace('\n', "\n\n")).run(&commands()[0].0).exits(2);
    assert!(ran.stderr.contains("initial.mata:7:") && ran.stderr.contains("the next is empty"), "{ran:?}");
}

#[test]
fn latin_1_in_a_comment_does_no_harm() {
    let sandbox = saved(str::to_owned);
    let commented: Vec<_> = inputs().into_iter().filter(|(_, text)| text.contains("comment")).collect();
    assert!(commented.len() >= 5);
    for (name, text) in commented {
        let parts: Vec<&[u8]> = text.split("comment").map(str::as_bytes).collect();
        std::fs::write(sandbox.path(&name), parts.join(&b"d\xe9j\xe0 vu"[..])).unwrap();
    }
    commands().iter().for_each(|(line, code)| drop(sandbox.run(line).exits(*code)));
    std::fs::write(
        sandbox.path("m.m"),
        b"-- \xe9\nvar c: boolean; startstate c := true end; rule c := !c end; invariant c | !c",
    )
    .unwrap();
    std::fs::write(sandbox.path("c.cub"), b"(* \xe9 *) var C : bool init () { C = True } unsafe () { C = False }")
        .unwrap();
    for name in ["m.m", "c.cub"] {
        sandbox.run(&format!("check --protocol {name}")).exits(0);
    }
}

#[test]
fn another_encoding_is_named() {
    let encodings: [fn(&str) -> Vec<u8>; 4] = [
        |text| [text.as_bytes(), b"\xe9\n"].concat(),
        |text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        |text| text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        |text| text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
    ];
    let sandbox = saved(str::to_owned);
    for (name, text) in inputs() {
        let Some((line, _)) = commands().into_iter().find(|(line, _)| line.contains(&name)) else { continue };
        for encode in encodings {
            std::fs::write(sandbox.path(&name), encode(&text)).unwrap();
            let ran = sandbox.run(&line).exits(2);
            assert!(ran.stderr.contains("another encoding") && ran.stderr.contains(&name), "{line}: {ran:?}");
        }
        sandbox.write(&name, &text);
    }
}

#[cfg(unix)]
#[test]
fn paths_may_have_spaces_also_for_outside_solvers() {
    use std::os::unix::fs::PermissionsExt;

    if !has_tool("cadical") || !has_tool("minisat") {
        return;
    }
    let sandbox = saved(str::to_owned);
    sandbox.write("my files/the problem.txt", &sandbox.read("blocks/safety.txt"));
    sandbox.write("my files/my solver", "#!/bin/sh\ntouch \"$TMPDIR/asked\"\nexec cadical \"$1\"\n");
    std::fs::set_permissions(sandbox.path("my files/my solver"), std::fs::Permissions::from_mode(0o755)).unwrap();
    for solver in ["--solver cadical", "--solver minisat", "--solver-command 'my files/my solver'"] {
        let line = format!("check --problem 'my files/the problem.txt' --engine sat {solver} --out 'my proof' --force");
        let output = crate::support::command(&sandbox.path(""), &line).env("TMPDIR", sandbox.path("my files")).output();
        crate::support::Ran::from(output.unwrap()).exits(0);
        sandbox.run("certify 'my proof'").exits(0);
    }
    assert!(sandbox.path("my files/asked").exists());
}
