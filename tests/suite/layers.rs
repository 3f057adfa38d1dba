//! The boundaries between crates that the compiler alone does not keep.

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
