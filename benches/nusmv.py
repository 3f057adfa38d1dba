#!/usr/bin/env python3
"""Times hyperreg and NuSMV in one run, on the cases with one trace in a folder with a `cases.tsv`.

Each formula becomes an LTLSPEC of its model, and both tools get that file. hyperreg is charged for its whole
process and for its witness. NuSMV is charged neither for its start nor for a counterexample, and gets the
better of its times with and without sifting. `nusmv-python` must be on the path, as `.ci/run` installs it.
"""
import argparse
import csv
import json
import re
import resource
import statistics
import subprocess
import tempfile
from pathlib import Path

JUDGE = Path(__file__).parent.parent / "tests/judges/nusmv.py"


def as_specification(folder: Path, arguments: list[str]) -> str | None:
    """The model with the case as its specification `timed`; `None` if the case has several traces."""
    flags = dict(zip(arguments[::2], arguments[1::2]))
    model = re.sub(r"--.*", "", (folder / flags["--model"]).read_text())
    if "--property" in flags:
        keyword = list(re.finditer(r"\bLTLSPEC\b", model))[int(flags["--property"]) - 1]
        return f"{model[:keyword.end()]} NAME timed := {model[keyword.end():]}"
    quantifier, trace, body = re.split(r"[ .]+", (folder / flags["--formula"]).read_text(), maxsplit=2)
    if re.match("forall|exists", body):
        return None
    negation = "!" if quantifier == "exists" else ""
    specification = f"LTLSPEC NAME timed := {negation}({body.replace(f'[{trace}]', '').strip()})"
    return re.sub(r"MODULE\s+main\b", lambda head: f"{head[0]}\n{specification}\n", model, count=1)


def hyperreg(binary: Path, model: Path) -> tuple[bool, float]:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    done = subprocess.run([binary, "check", "--model", model, "--property", "timed", "--timeout", "60"], capture_output=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    if done.returncode > 1:
        raise SystemExit(f"no verdict: {done.stdout!r} {done.stderr!r}")
    return done.returncode == 0, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def nusmv(model: Path, flags: list[str], runs: int) -> tuple[bool, float]:
    done = subprocess.run(["nusmv-python", JUDGE, *flags, *[f"{model}:ltl:timed"] * runs], capture_output=True, check=True)
    answers = [json.loads(line) for line in done.stdout.splitlines()]
    if answers[0]["holds"] is None:
        raise SystemExit(answers[0]["said"])
    return answers[0]["holds"][0], min(answer["seconds"] for answer in answers)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--runs", type=int, default=3, help="the least time of so many runs counts")
    args = parser.parse_args()
    speedups = []
    with tempfile.TemporaryDirectory() as scratch:
        model = Path(scratch) / "model.smv"
        for case in csv.DictReader((args.folder / "cases.tsv").read_text().splitlines(), delimiter="\t"):
            text = as_specification(args.folder, case["arguments"].split())
            if text is None:
                continue
            model.write_text(text)
            ours = min(hyperreg(args.binary, model) for _ in range(args.runs))
            theirs = min(nusmv(model, flags, args.runs) for flags in ([], ["--sift"]))
            if ours[0] != theirs[0]:
                raise SystemExit(f"the verdicts on {case['name']} differ")
            speedups.append(theirs[1] / ours[1])
            print(f"{case['name']:32}hyperreg{ours[1]:8.4f} s   NuSMV{theirs[1]:8.4f} s{speedups[-1]:8.2f}", flush=True)
    ahead = sum(speedup > 1 for speedup in speedups)
    print(f"ahead on {ahead} of {len(speedups)}; CPU speed-up: geometric mean {statistics.geometric_mean(speedups):.2f},"
          f" least {min(speedups):.2f}")


if __name__ == "__main__":
    main()
