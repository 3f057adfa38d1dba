//! The README says what the program does.

use std::path::Path;

use crate::support::Sandbox;

const README: &str = include_str!("../../README.md");

fn top() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

#[test]
fn its_commands_print_what_it_shows() {
    let (sandbox, lines) = (Sandbox::with(&[]), README.lines().collect::<Vec<_>>());
    let commands: Vec<_> =
        lines.windows(2).filter_map(|pair| Some((pair[0].strip_prefix("$ hyperreg ")?, pair[1]))).collect();
    assert!(!commands.is_empty());
    for (command, printed) in commands {
        for file in command.split(' ').filter(|word| word.starts_with("examples/")) {
            sandbox.write(file, &std::fs::read_to_string(top().join(file)).unwrap());
        }
        assert_eq!(sandbox.run(command).first_line(), printed);
    }
}

#[test]
fn its_protocol_is_that_of_the_example() {
    let example = include_str!("../../examples/snooping/snooping.protocol");
    for line in README.split("```").nth(1).unwrap().lines() {
        assert!(example.lines().any(|own| own == line), "{line}");
    }
}

#[test]
fn it_links_every_page() {
    for page in top().join("docs").read_dir().unwrap() {
        let name = page.unwrap().file_name().into_string().unwrap();
        assert!(!name.ends_with(".md") || README.contains(&format!("(docs/{name})")), "{name}");
    }
}
