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
    for line in README.split("```").find_map(|block| block.strip_prefix("protocol")).unwrap().lines() {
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

#[test]
fn every_link_between_the_pages_leads_to_a_file_and_a_heading() {
    let link = regex::Regex::new(r"\]\(([a-zA-Z0-9_./-]*)(?:#([^)]+))?\)").unwrap();
    let docs = top().join("docs").read_dir().unwrap().map(|page| page.unwrap().path());
    let others = ["README.md", "CHANGELOG.md", "CONTRIBUTING.md"].map(|name| top().join(name));
    for page in docs.filter(|page| page.extension().is_some_and(|it| it == "md")).chain(others) {
        for found in link.captures_iter(&std::fs::read_to_string(&page).unwrap()) {
            let target = if found[1].is_empty() { page.clone() } else { page.with_file_name("").join(&found[1]) };
            assert!(target.exists(), "{}: {}", page.display(), &found[0]);
            let Some(anchor) = found.get(2) else { continue };
            let slug = |line: &str| {
                let words = line.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
                words.replace(|letter: char| !letter.is_alphanumeric() && letter != '-', "")
            };
            let text = std::fs::read_to_string(target).unwrap();
            let mut headings = text.lines().filter(|line| line.starts_with('#'));
            assert!(headings.any(|line| slug(line) == anchor.as_str()), "{}: {}", page.display(), &found[0]);
        }
    }
}
