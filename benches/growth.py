#!/usr/bin/env python3
"""How the cost of the command grows with its input.

usage: growth.py HYPERREG [WORD ...]

Each family whose name has one of the words runs at two steps, the second ten times the first. The table has the CPU
time and the peak memory of both, and their ratios. The exit code is 1 if a run does not end as expected.
"""
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

HOLDS, VIOLATED, REFUSED = 0, 1, 2

LOCK = """var pc: {idle, wait, crit} = idle
shared lock: bool = false
rule ask(i) when pc[i] = idle { pc[i] := wait }
rule enter(i) when pc[i] = wait & !lock { pc[i] := crit; lock := true }
rule leave(i) when pc[i] = crit { pc[i] := idle; lock := false }
"""
MUTEX = "mutual_exclusion(pc[i] = crit)"
MURPHI_LOCK = """type P: scalarset(3);
var pc: array [P] of enum {idle, wait, crit}; lock: boolean;
startstate for i: P do pc[i] := idle end; lock := false end;
ruleset i: P do
  rule pc[i] = idle ==> pc[i] := wait end;
  rule pc[i] = wait & !lock ==> pc[i] := crit; lock := true end;
  rule pc[i] = crit ==> pc[i] := idle; lock := false end;
end;
invariant forall i: P do forall j: P do pc[i] = crit & pc[j] = crit -> i = j end end;
"""


def lines(count: int, line: Callable[[int], str]) -> str:
    return "".join(line(at) + "\n" for at in range(count))


def specifications(n: int) -> str:
    counter = "MODULE main VAR c: 0..15; ASSIGN init(c) := 0; next(c) := (c + 1) mod 16;\n"
    return counter + lines(n, lambda k: f"LTLSPEC G F c = {k % 16}")


def properties(n: int) -> str:
    return LOCK + lines(n, lambda k: f"property m{k}: {MUTEX}")


def unread(n: int) -> str:
    return properties(1) + lines(n, lambda k: f"var x{k}: bool = false\nrule t{k}(i) {{ x{k}[i] := !x{k}[i] }}")


def chain(n: int) -> str:
    rules = lines(n - 1, lambda k: f"rule s{k + 1}(i) when x{k}[i] {{ x{k + 1}[i] := true }}")
    variables = lines(n, lambda k: f"var x{k}: bool = false")
    return f"{variables}rule s0(i) {{ x0[i] := true }}\n{rules}property p: always(x{n - 1}[i] -> x0[i])"


def counting(n: int) -> str:
    return f"MODULE main VAR c: 0..{n}; ASSIGN init(c) := 0; next(c) := c < {n} ? c + 1 : c;\n"


def table(n: int) -> str:
    rows = lines(n, lambda k: f"x[i] = {k}: {(k + 1) % n};")
    rule = f"rule step(i) {{ x[i] := case\n{rows}true: {n + 4}; esac }}"
    return f"var x: 0..{n + 4} = 0\n{rule}\nproperty p: always(x[i] != {n + 4})"


def propositions(n: int) -> str:
    updates = "; ".join(f"b{k}[i] := b{(k + 1) % n}[i]" for k in range(n))
    same = "(forall i. " + " & ".join(f"(b{k}_a[i] <-> b{k}_c[i])" for k in range(n)) + ")"
    variables = lines(n, lambda k: f"var b{k}: bool")
    return f"line\n{variables}rule turn {{ for i {{ {updates} }} }}\nproperty p: forall a. forall c. {same} -> G {same}"


def shift(n: int) -> str:
    return f"""var q: array [0..{n}] of 0..1; startstate clear q; q[{n}] := 1 end;
rule for k := 0 to {n - 1} do q[k] := q[k + 1] end end; invariant q[{n}] = 1;"""


def doubling(n: int) -> str:
    """Each definition doubles the distinct terms, so the file is past their limit."""
    defined = lines(n, lambda k: f"define d{k + 1}(i) = d{k}(left(i)) xor d{k}(right(i))")
    return f"var x: bool = false\ndefine d0(i) = x[i]\n{defined}rule q(i) when d{n}(i) {{ }}\nproperty p: always(x[i])"


@dataclass
class Family:
    name: str
    larger: int
    file: str
    text: Callable[[int], str]
    # `{file}` is the input and `{n}` the step. Only the last command is measured.
    commands: tuple[str, ...] = ("check {file}",)
    exit: int = HOLDS


FAMILIES = [
    Family("specifications", 2000, "m.smv", specifications),
    Family("properties", 1000, "m.protocol", properties),
    Family("properties in suite", 300, "m.protocol", properties, ("suite {file}",)),
    Family("properties in certify", 300, "m.protocol", properties, ("check {file} --out out", "certify out")),
    Family("unread variables", 1000, "m.protocol", unread),
    Family("chain of variables", 300, "m.protocol", chain),
    Family("size of a Murphi lock", 400, "m.m", lambda _: MURPHI_LOCK, ("check {file} --size {n}",)),
    Family(
        "size of a violation",
        1000,
        "m.protocol",
        lambda _: LOCK + "property m: mutual_exclusion(pc[i] = wait)",
        ("check {file} --size {n}",),
        VIOLATED,
    ),
    Family("steps of a lasso", 50_000, "m.smv", lambda n: counting(n) + f"LTLSPEC G c < {n}", exit=VIOLATED),
    Family("size of an export", 400, "m.protocol", lambda _: properties(1), ("export {file} --to smv --size {n}",)),
    Family("rows of a table", 250, "m.protocol", table),
    Family("propositions", 256, "m.protocol", propositions),
    Family("bound of an operator", 600, "m.smv", lambda n: counting(n) + f"LTLSPEC F [0, {n}] c = {n}"),
    Family("rounds of a loop", 4000, "m.m", shift, ("check {file} --deadlock stutter",)),
    Family("definitions past the limit", 290, "m.protocol", doubling, exit=REFUSED),
]


def measure(binary: Path, family: Family, step: int) -> tuple[float, float, bool]:
    """CPU seconds, MiB, and whether it ended as expected."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, family.file).write_text(family.text(step))
        for command in family.commands:
            words = command.format(file=family.file, n=step).split()
            quiet = subprocess.DEVNULL
            child = subprocess.Popen([binary, *words, "--timeout", "20"], cwd=folder, stdout=quiet, stderr=quiet)
            _, status, usage = os.wait4(child.pid, 0)
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, os.waitstatus_to_exitcode(status) == family.exit


def main() -> int:
    binary, words, failed = Path(sys.argv[1]).resolve(), sys.argv[2:], False
    for family in FAMILIES:
        if words and not any(word in family.name for word in words):
            continue
        steps = (family.larger // 10, family.larger)
        small, large = (measure(binary, family, step) for step in steps)
        cells = "".join(f"{step:>7}{run[0]:8.3f} s{run[1]:6.0f} MiB" for step, run in zip(steps, (small, large)))
        note = "" if small[2] and large[2] else "  UNEXPECTED END"
        ratios = f"time x{large[0] / small[0]:.1f}, memory x{large[1] / small[1]:.1f}"
        print(f"{family.name:<27}{cells}  {ratios}{note}", flush=True)
        failed |= bool(note)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
