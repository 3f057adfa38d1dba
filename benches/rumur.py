#!/usr/bin/env python3
"""Times hyperreg beside Rumur, from a Murphi file to the verdict and at the same sizes.

    benches/rumur.py target/release/hyperreg FOLDER

FOLDER holds the files that are named below: examples of CMurphi, and Cubicle's `german_baukus.m`.
Rumur's time and peak memory include generating and compiling its verifier, whose own memory is shown too.
Exits 1 if the verdicts differ or a target is missed.
"""
import argparse
import os
import platform
import re
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

# Each with the number of processes, or None for the file's own constants.
LARGE: list[tuple[str, int | None]] = [("n_peterson", None), ("german_baukus", 5), ("german_baukus", 6)]
SMALL = ["2_peterson", "abp", "arbiter", "cachei", "dek", "down", "dp4", "mcslock1", "pingpong", "sets"]
MOST_MEMORY = 2
LEAST_SPEED_UP = 20


@dataclass(frozen=True)
class Cost:
    status: int
    cpu: float
    wall: float
    mebibytes: float


def measure(command: list[str], folder: Path) -> Cost:
    # A child of Python inherits its peak memory, so GNU time reads the peak from one step further down.
    peak, start = folder / "peak", time.monotonic()
    timed = ["time", "--quiet", "--format=%M", f"--output={peak}", *command]
    child = subprocess.Popen(timed, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    wall, child.returncode = time.monotonic() - start, os.waitstatus_to_exitcode(status)
    return Cost(child.returncode, usage.ru_utime + usage.ru_stime, wall, int(peak.read_text()) / 1024)


def rumur(text: str, folder: Path) -> tuple[Cost, Cost]:
    """The cost from the file to the verdict, and that of the verifier alone."""
    (folder / "model.m").write_text(text)
    wide_atomics = ["-mcx16"] if platform.machine() == "x86_64" else []
    generate = ["rumur", "--deadlock-detection", "off", "--output", "model.c", "model.m"]
    build = ["cc", "-std=c11", "-O3", "-march=native", *wide_atomics, "-o", "model", "model.c", "-lpthread"]
    costs = []
    for command in [generate, build]:
        costs.append(measure(command, folder))
        if costs[-1].status != 0:
            sys.exit(f"`{' '.join(command)}` failed")
    run = measure(["./model"], folder)
    costs.append(run)
    cpu, wall = sum(it.cpu for it in costs), sum(it.wall for it in costs)
    return Cost(run.status, cpu, wall, max(it.mebibytes for it in costs)), run


def compare(binary: Path, file: Path, size: int | None) -> tuple[Cost, Cost]:
    """Prints a row of the table, and returns the costs of hyperreg and of Rumur."""
    text, flags = file.read_text(), ["--declared-sizes"]
    if size is not None:
        text, flags = re.sub(r"(PROC_NUM\s*:\s*)\d+", rf"\g<1>{size}", text, count=1), ["--size", str(size)]
    with tempfile.TemporaryDirectory() as folder:
        ours = measure([str(binary), "check", "--protocol", str(file), "--timeout", "0", *flags], Path(folder))
        theirs, verifier = rumur(text, Path(folder))
    if ours.status != theirs.status:
        sys.exit(f"{file.name}: hyperreg exits with {ours.status}, and Rumur with {theirs.status}")
    name = f"`{file.name}`" + (f", size {size}" if size else "")
    cells = [f"{cost.cpu:.3f} | {cost.wall:.3f} | {cost.mebibytes:.0f}" for cost in (ours, theirs)]
    print(f"| {name} | {' | '.join(cells)} | {verifier.mebibytes:.0f} | {theirs.cpu / ours.cpu:.1f} |", flush=True)
    return ours, theirs


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("binary", type=Path)
    parser.add_argument("folder", type=Path)
    args = parser.parse_args()
    binary, folder = args.binary.resolve(), args.folder.resolve()

    print("| File | CPU, s | Wall, s | MiB | Rumur: CPU, s | Wall, s | MiB | Verifier alone, MiB | Speed-up |\n" + "|---" * 9 + "|")
    small = [compare(binary, folder / f"{name}.m", None) for name in SMALL]
    large = [compare(binary, folder / f"{name}.m", size) for name, size in LARGE]
    speed_up = statistics.geometric_mean(theirs.cpu / ours.cpu for ours, theirs in small)
    targets = {
        f"{LEAST_SPEED_UP} times as fast on the small files (geometric mean {speed_up:.0f})": speed_up >= LEAST_SPEED_UP,
        "no slower on the large instances": all(ours.cpu <= theirs.cpu and ours.wall <= theirs.wall for ours, theirs in large),
        f"at most {MOST_MEMORY} times the memory on them": all(ours.mebibytes <= MOST_MEMORY * theirs.mebibytes for ours, theirs in large),
    }
    print()
    for target, is_met in targets.items():
        print(f"{'met' if is_met else 'MISSED'}: {target}")
    return int(not all(targets.values()))


if __name__ == "__main__":
    sys.exit(main())
