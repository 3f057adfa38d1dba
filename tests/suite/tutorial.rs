//! The tutorial, the language page and the starter protocol do what they say.

use crate::support::Sandbox;

/// The words after the fence, and the text, of each code block.
fn blocks(page: &str) -> impl Iterator<Item = (Vec<&str>, &str)> {
    let blocks = page.split("```").skip(1).step_by(2).map(|block| block.split_once('\n').unwrap());
    blocks.map(|(head, text)| (head.split_whitespace().collect(), text))
}

#[test]
fn the_commands_of_the_tutorial_print_what_it_shows() {
    let (sandbox, mut commands) = (Sandbox::with(&[]), 0);
    for (head, text) in blocks(&include_str!("../../docs/tutorial.md").replace('\r', "")) {
        match head[..] {
            ["protocol", file] => sandbox.write(file, text),
            ["protocol", file, "+"] => sandbox.write(file, &(sandbox.read(file) + text)),
            ["console"] => {
                let (command, shown) = text.split_once('\n').unwrap();
                let ran = sandbox.run(command.strip_prefix("$ hyperreg ").unwrap());
                match shown.strip_suffix("...\n") {
                    Some(start) => assert!(ran.stdout.starts_with(start), "{command}:\n{}", ran.stdout),
                    None => assert_eq!(ran.stdout, shown, "{command}"),
                }
                assert_eq!(ran.stderr, "", "{command}");
                commands += 1;
            }
            _ => panic!("a block that no test runs: {head:?}"),
        }
    }
    assert_eq!(commands, 5);
}

#[test]
fn the_protocol_of_the_language_page_has_its_property() {
    let (_, text) = blocks(include_str!("../../docs/language.md")).find(|(head, _)| head[..] == ["protocol"]).unwrap();
    assert_eq!(Sandbox::with(&[("p", text)]).run("check --protocol p -q").exits(0).stdout, "HOLDS for every size\n");
}

#[test]
fn new_writes_a_protocol_that_holds_and_overwrites_nothing() {
    let sandbox = Sandbox::with(&[("mine.protocol", "mine")]);
    let hint = sandbox.run("new 'my lock'").exits(0).stdout;
    let checked = sandbox.run(hint.lines().last().unwrap().trim().strip_prefix("hyperreg ").unwrap()).exits(0);
    assert_eq!((checked.stdout.matches("HOLDS for every size").count(), checked.stderr.as_str()), (3, ""));
    assert_eq!(sandbox.run("new v1.2 --json").exits(0).json()["file"], "v1.2.protocol");
    for name in ["mine", "mine.protocol"] {
        assert!(sandbox.run(&format!("new {name}")).exits(2).stderr.contains("exists already"));
    }
    assert_eq!(sandbox.read("mine.protocol"), "mine");
    for name in ["''", "..", "folder/", "missing/lock"] {
        sandbox.run(&format!("new {name}")).exits(2);
    }
}
