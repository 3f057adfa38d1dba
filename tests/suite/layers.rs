//! The modules of the library stand in layers, so none imports itself by way of others.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use petgraph::graphmap::DiGraphMap;
use regex::Regex;

/// The files of a module, without its tests.
fn files(path: &Path) -> Vec<PathBuf> {
    match path.read_dir() {
        _ if path.file_stem().is_some_and(|stem| stem == "tests" || stem == "testing") => Vec::new(),
        Ok(entries) => entries.flat_map(|entry| files(&entry.unwrap().path())).collect(),
        Err(_) => Vec::from_iter(path.extension().is_some_and(|it| it == "rs").then(|| path.to_owned())),
    }
}

/// The first name of each path from `crate` in the files of a module.
fn imports(module: &Path) -> BTreeSet<String> {
    let path = Regex::new(r"(?-u)\bcrate::(?:(\w+)|\{([\w:, \n]+)\})").unwrap();
    let mut names = BTreeSet::new();
    for text in files(module).into_iter().map(|file| std::fs::read_to_string(file).unwrap().replace('\r', "")) {
        let code = text.split("#[cfg(test)]\nmod tests {").next().unwrap().lines();
        let code = code.filter(|line| !line.trim_start().starts_with("//")).collect::<Vec<_>>().join("\n");
        for found in path.captures_iter(&code) {
            let list = found.get(1).or(found.get(2)).unwrap().as_str();
            names.extend(list.split(',').map(|name| name.trim().split("::").next().unwrap().to_owned()));
        }
    }
    names
}

fn source(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("src").join(path)
}

#[test]
fn no_module_imports_itself_by_way_of_others() {
    let paths = source("").read_dir().unwrap().map(|entry| entry.unwrap().path());
    let modules: Vec<_> =
        paths.map(|it| (it.file_stem().unwrap().to_str().unwrap().to_owned(), imports(&it))).collect();
    let edges = modules.iter().flat_map(|(from, imports)| imports.iter().map(move |to| (from.as_str(), to.as_str())));
    let graph = DiGraphMap::<&str, ()>::from_edges(edges);
    assert!(graph.contains_edge("driver", "engines"));
    let cycles: Vec<_> = petgraph::algo::kosaraju_scc(&graph).into_iter().filter(|part| part.len() > 1).collect();
    assert!(cycles.is_empty(), "{cycles:?}");
}

#[test]
fn no_checker_imports_a_search_and_no_reader_a_checker() {
    assert!(!imports(&source("proof")).contains("engines"));
    assert!(imports(&source("formats")).is_disjoint(&["compile", "proof", "engines"].map(str::to_owned).into()));
}
