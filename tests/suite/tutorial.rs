//! The tutorial, the worked examples and the starter protocol do what they say.

use std::path::Path;

use crate::support::Sandbox;

/// The words after the fence, and the text, of each code block.
fn blocks(page: &str) -> impl Iterator<Item = (Vec<&str>, &str)> {
    let blocks = page.split("```").skip(1).step_by(2).map(|block| block.split_once('\n').unwrap());
    blocks.map(|(head, text)| (head.split_whitespace().collect(), text))
}

/// Writes the protocols of a page, and runs its commands. A line `…` stands for any lines. Returns the number of commands,
/// and the heads of the blocks that are neither.
fn follow(name: &str) -> (usize, Vec<String>) {
    let read = |path: &str| std::fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join(path)).unwrap();
    let (sandbox, mut commands, mut others) = (Sandbox::with(&[]), 0, Vec::new());
    for (head, text) in blocks(&read(&format!("docs/{name}.md")).replace('\r', "")) {
        match head[..] {
            ["protocol", file] => sandbox.write(file, text),
            ["protocol", file, "+"] => sandbox.write(file, &(sandbox.read(file) + text)),
            ["console"] => {
                for (command, shown) in text.split("$ hyperreg ").skip(1).map(|it| it.split_once('\n').unwrap()) {
                    let examples = command.split(' ').filter(|word| word.starts_with("examples/"));
                    examples.for_each(|file| sandbox.write(file, &read(file)));
                    let (ran, pattern) = (sandbox.run(command), regex::escape(shown).replace("…\n", "([^\n]*\n)*"));
                    let is_shown = regex::Regex::new(&format!("^{pattern}$")).unwrap().is_match(&ran.stdout);
                    assert!(is_shown && ran.stderr.is_empty(), "{name}: {command}:\n{}{}", ran.stdout, ran.stderr);
                    commands += 1;
                }
            }
            _ => others.push(head.join(" ")),
        }
    }
    (commands, others)
}

#[test]
fn the_commands_of_the_tutorial_print_what_it_shows() {
    assert_eq!(follow("tutorial"), (5, Vec::new()));
}

#[test]
fn each_page_on_the_method_has_a_worked_example_that_runs() {
    for page in ["method", "quantified", "regular", "finite", "numbers", "soundness"] {
        assert!(follow(page).0 > 0, "{page}");
    }
}

#[test]
fn the_pages_on_results_and_on_other_tools_show_what_is_printed() {
    assert_eq!([follow("results"), follow("other-tools")], [(4, Vec::new()), (6, Vec::new())]);
}

#[test]
fn the_protocols_of_the_language_page_have_their_properties() {
    let all = blocks(include_str!("../../docs/language.md")).filter(|(head, _)| head[..] == ["protocol"]);
    let said = all.map(|(_, text)| Sandbox::with(&[("p", text)]).run("check --protocol p -q").exits(0).stdout);
    assert_eq!(said.collect::<Vec<_>>(), ["HOLDS for every size\n"; 2]);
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
