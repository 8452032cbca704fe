"""Prints the tests of the Meson build in the current folder, for witness. `meson runpython` runs it."""

from __future__ import annotations

import json
import pickle
from pathlib import Path
from typing import Any


def describe(test: Any) -> dict[str, Any]:
    return {
        "name": test.name,
        "command": test.fname + test.cmd_args,
        "env": test.env.get_env({}),
        "workdir": test.workdir,
        "timeout": test.timeout,
        "protocol": str(test.protocol),
        # Later versions renamed it.
        "should_fail": test.should_fail if hasattr(test, "should_fail") else test.expected_fail,
        "expected_status": getattr(test, "expected_exitcode", None) or 0,
    }


tests = pickle.loads(Path("meson-private/meson_test_setup.dat").read_bytes())
wrappers = [test.exe_wrapper.get_command() for test in tests if test.exe_wrapper and test.exe_wrapper.found()]
print(json.dumps({"exe_wrapper": wrappers[0] if wrappers else [], "tests": [describe(test) for test in tests]}))
