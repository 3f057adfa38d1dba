"""Has NuSMV 2.5.4 check specifications. It needs Python 3.6 with `pynusmv==1.0rc8`.

usage: nusmv.py [--sift] MODEL:KIND:NAME,KIND:NAME,... ...

KIND is `ltl`, `ctl` or `invar`. For each model it prints one line of JSON: the verdicts, the CPU seconds without the
start of Python and of NuSMV, and the last that NuSMV said.
"""
import ctypes
import json
import os
import re
import signal
import sys
import tempfile
import time
from typing import List

from pynusmv.init import init_nusmv
from pynusmv_lower_interface.nusmv.cmd.cmd import Cmd_SecureCommandExecute as execute

CHECKS = {"ltl": "check_ltlspec", "ctl": "check_ctlspec", "invar": "check_invar"}
MOST_SECONDS = 60


def run(commands: List[str]) -> None:
    """Runs in a process of its own, because NuSMV keeps its model in global variables."""
    with tempfile.TemporaryFile("w+") as log, os.fdopen(os.dup(1), "w") as out:
        os.dup2(log.fileno(), 1)
        os.dup2(log.fileno(), 2)
        start = time.process_time()
        succeeded = all(execute(command) == 0 for command in commands)
        seconds = time.process_time() - start
        ctypes.CDLL(None).fflush(None)
        log.seek(0)
        said = log.read()
        verdicts = [word == "true" for word in re.findall(r" is (true|false)$", said, re.M)]
        print(json.dumps({"holds": verdicts if succeeded else None, "seconds": seconds, "said": said[-2000:]}), file=out)


def main() -> None:
    init_nusmv()
    execute("unset parser_is_lax")
    # With COMPASSION, NuSMV may fail while it builds a counterexample.
    execute("unset counter_examples")
    sifting = ["dynamic_var_ordering -e sift"] if sys.argv[1] == "--sift" else []
    for job in sys.argv[1 + len(sifting):]:
        model, _, asked = job.partition(":")
        checks = ["{} -P {}".format(CHECKS[kind], name) for kind, name in (each.split(":") for each in asked.split(","))]
        if os.fork() == 0:
            signal.alarm(MOST_SECONDS)
            run(sifting + ["read_model -i " + model, "go"] + checks)
            os._exit(0)
        if os.wait()[1] != 0:
            print(json.dumps({"holds": None, "seconds": 0, "said": "NuSMV crashed or took too long"}), flush=True)


if __name__ == "__main__":
    main()
