#!/usr/bin/env python3
"""Tests the mutants that cargo-mutants lists for a trusted checker, and prints the survivors.

Usage: tests/mutants.py {regular,quantified} FOLDER [GLOB...]

Each GLOB, such as `lines.rs` or `logic/*.rs`, chooses files of that checker. Without one, all are mutated.

A build for each mutant would take hours. So a copy of the checkout in FOLDER gets all of them at once:
each function starts with a mutated copy of its body for each mutant, which `MUTANT=N` switches on.
Outcomes are kept in FOLDER, and a later run tests only the mutants that no test has caught yet.
"""
import argparse
import json
import os
import re
import subprocess
import sys
from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
CRATE = Path("crates/check/src")
# By checker: how the names of its tests start. The last are the slowest, and are tried last.
TESTS = {
    "regular": ("regular::", "certificate::", "proof_rule::", "certificates::", "advice::", "engines::", "differential::"),
    "quantified": ("quantified::", "counting::", "migration::", "lemmas::", "proof_ideas::", "checker_tests::"),
}
SECONDS = 90
SWITCH = """
fn mutant(number: usize) -> bool {
    static ON: std::sync::LazyLock<Option<usize>> =
        std::sync::LazyLock::new(|| std::env::var("MUTANT").ok()?.parse().ok());
    *ON == Some(number)
}
"""


@dataclass(frozen=True)
class Mutant:
    name: str
    file: str
    body: tuple[int, int]
    mutated: str
    iterator: bool


def offsets(starts: list[int], span: dict[str, dict[str, int]]) -> list[int]:
    return [starts[span[side]["line"] - 1] + span[side]["column"] - 1 for side in ("start", "end")]


def listed(files: list[str]) -> list[Mutant]:
    command = ["cargo", "mutants", "--list", "--json", "--package", "hyperreg-check", *(f"--file={it}" for it in files)]
    entries, mutants = json.loads(subprocess.check_output(command, cwd=ROOT)), []
    for entry in entries:
        if not entry["function"]:
            print("outside a function, not tested:", entry["name"])
            continue
        text = (ROOT / entry["file"]).read_text()
        starts = [0] + [newline.end() for newline in re.finditer("\n", text)]
        left, right = offsets(starts, entry["span"])
        functions = (offsets(starts, e["function"]["span"]) for e in entries if e["function"] and e["file"] == entry["file"])
        # Of nested functions, the outer one.
        head, end = min(function for function in functions if function[0] <= left < function[1])
        start = text.index("{\n", head)
        mutated = f"{text[start:left]} {entry['replacement']} {text[right:end]}"
        iterator = "impl Iterator" in entry["function"]["return_type"]
        mutants.append(Mutant(entry["name"], entry["file"], (start, end), mutated, iterator))
    return mutants


def write(folder: Path, files: list[str], mutants: dict[int, Mutant]) -> None:
    bodies: dict[str, dict[tuple[int, int], list[int]]] = defaultdict(lambda: defaultdict(list))
    for number, mutant in mutants.items():
        bodies[mutant.file][mutant.body].append(number)
    for file in files:
        text = (ROOT / file).read_text()
        for (start, end), numbers in sorted(bodies[file].items(), reverse=True):
            # Every branch must return the same type of iterator.
            tail = ".collect::<Vec<_>>().into_iter()" if mutants[numbers[0]].iterator else ""
            branches = "".join(f"//@{n}\nif crate::mutant({n}) {{ return ({mutants[n].mutated}){tail}; }}\n" for n in numbers)
            text = f"{text[:start]}{{\n{branches}//@\n({text[start:end]}){tail} }}{text[end:]}"
        (folder / file).write_text(text)


def cargo(folder: Path, *words: str) -> list[dict[str, Any]]:
    command = ["cargo", *words, "--message-format=json"]
    done = subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, text=True, check=False)
    return [json.loads(line) for line in done.stdout.splitlines()]


def viable(folder: Path, files: list[str], mutants: dict[int, Mutant]) -> dict[int, Mutant]:
    """Drops the mutants in which the compiler finds an error, until it finds none."""
    while True:
        write(folder, files, mutants)
        said = cargo(folder, "check", "-q", "--lib", "--package", "hyperreg-check")
        messages = [line["message"] for line in said if "message" in line]
        errors = [message for message in messages if message["level"] == "error" and message["spans"]]
        if not errors:
            return mutants
        broken = set()
        for span in (span for error in errors for span in error["spans"] if span["is_primary"]):
            while span["expansion"]:
                span = span["expansion"]["span"]
            before = (folder / span["file_name"]).read_text().split("\n")[: span["line_start"]]
            broken.update(int(mark) for mark in re.findall(r"//@(\d*)", "\n".join(before))[-1:] if mark)
        if not broken:
            sys.exit(errors[0]["rendered"])
        mutants = {number: mutant for number, mutant in mutants.items() if number not in broken}


def fails(folder: Path, test: tuple[str, str], mutant: str) -> bool:
    command = ["timeout", "-s", "KILL", str(SECONDS), test[0], "--exact", test[1]]
    done = subprocess.run(command, cwd=folder, env=os.environ | {"MUTANT": mutant}, capture_output=True, check=False)
    return done.returncode != 0


def main(checker: str, folder: Path, globs: list[str]) -> None:
    paths = {path.relative_to(ROOT) for glob in globs for path in (ROOT / CRATE / checker).glob(glob)}
    files = sorted(str(path) for path in paths if "tests" not in path.parts)
    if not files:
        sys.exit(f"no file of {CRATE / checker} matches {globs}")
    folder.mkdir(exist_ok=True)
    subprocess.run(["git", "checkout-index", "-af", f"--prefix={folder}/"], cwd=ROOT, check=True)
    with (folder / CRATE / "lib.rs").open("a") as library:
        library.write(SWITCH)
    every = listed(files)
    mutants = viable(folder, files, dict(enumerate(every)))
    packages = ["--package", "hyperreg", "--package", "hyperreg-check"]
    built = cargo(folder, "test", "-q", "--no-run", *packages, "--lib", "--test", "suite")
    tests = [
        (artifact["executable"], name)
        for artifact in built
        if artifact.get("executable") and artifact["profile"]["test"]
        for name in re.findall(r"(\S+): test", subprocess.check_output([artifact["executable"], "--list"], text=True))
        if name.startswith(TESTS[checker])
    ]
    failing = [test for test in tests if fails(folder, test, "")]
    if failing or not tests:
        sys.exit(f"without a mutant, these tests fail: {failing}")

    record = folder / "caught.json"
    caught: dict[str, str] = json.loads(record.read_text()) if record.exists() else {}
    for number, mutant in mutants.items():
        if mutant.name in caught:
            continue
        catches = Counter(caught.values())
        tests.sort(key=lambda test: (test[1].startswith(TESTS[checker][-1]), -catches[test[1]]))
        if catcher := next((test for test in tests if fails(folder, test, str(number))), None):
            caught[mutant.name] = catcher[1]
            record.write_text(json.dumps(caught, indent=0))
        else:
            print("survived:", mutant.name, flush=True)
    dead = sum(mutant.name in caught for mutant in mutants.values())
    print(f"{len(every)} mutants, {len(mutants)} compile, {dead} caught")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("checker", choices=TESTS)
    parser.add_argument("folder", type=Path)
    parser.add_argument("globs", nargs="*", default=["**/*.rs"])
    arguments = parser.parse_args()
    main(arguments.checker, arguments.folder.resolve(), arguments.globs)
