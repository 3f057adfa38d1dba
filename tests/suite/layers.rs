//! The boundaries between crates, and between the modules of the library, that the compiler alone does not keep.

use std::collections::BTreeSet;
use std::path::Path;

/// The crates of `crates/` that one of them is built on, directly or by way of others. Those of its tests do not count.
fn dependencies(name: &str) -> BTreeSet<String> {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("crates").join(name).join("Cargo.toml");
    let manifest: toml::Table = std::fs::read_to_string(path).unwrap().parse().unwrap();
    let names = manifest["dependencies"].as_table().unwrap().keys().filter_map(|key| key.strip_prefix("hyperreg-"));
    let names = names.filter(|&name| name != "solvers");
    names.flat_map(|name| dependencies(name).into_iter().chain([name.to_owned()])).collect()
}

#[test]
fn the_checkers_depend_on_no_search_and_no_reader() {
    assert_eq!(Vec::from_iter(dependencies("check")), ["automata", "bdd", "budget", "model"]);
}

#[test]
fn the_readers_depend_on_no_checker_and_no_search() {
    assert_eq!(Vec::from_iter(dependencies("formats")), ["automata", "bdd", "budget", "model"]);
}

/// The modules of the library. Each may import only those before it.
const LAYERS: [&str; 17] = [
    "report",
    "options",
    "context",
    "tuning",
    "watchdog",
    "runs",
    "load",
    "inquiry",
    "explain",
    "schedule",
    "stated",
    "replay",
    "simulate",
    "conform",
    "export",
    "certificate",
    "adapter",
];

/// The text of a file, or that of all the files below a folder.
fn code(path: &Path) -> String {
    match std::fs::read_dir(path) {
        Ok(entries) => entries.map(|entry| code(&entry.unwrap().path())).collect(),
        Err(_) => std::fs::read_to_string(path).unwrap(),
    }
}

#[test]
fn the_modules_of_the_library_are_layers() {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    // A link in a comment is no import.
    let import = regex::Regex::new(r"(?m)^[^/\n]*?crate::(\{[^}]*|[a-z_]+)").unwrap();
    for (at, layer) in LAYERS.iter().enumerate() {
        let folder = source.join(layer);
        let code = code(&if folder.is_dir() { folder } else { folder.with_extension("rs") });
        for found in import.captures_iter(&code) {
            let later = found[1].split(['{', ',', ' ', ':']).find(|name| LAYERS[at + 1..].contains(name));
            assert_eq!(later, None, "`{layer}` imports a later layer");
        }
    }
}
