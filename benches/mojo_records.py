"""How fast `run --capture` reduces Mojo probe records, and in how much memory.

Usage: scripts/tool python benches/mojo_records.py WITNESS
"""

import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

WITNESS = str(Path(sys.argv[1]).resolve())
FUNCTIONS = 1000
ROUNDS = 5
EVALUATIONS = [("F--", "F"), ("TT-", "T"), ("TFT", "T"), ("TFF", "F")]


def call(line: int, vector: str, outcome: str) -> list[str]:
    """The records of one call, as the probes write them."""
    site = f"calendar:{line}"
    conditions = [f"COVLINE:{site}.{index}:{value}\n" for index, value in enumerate(vector) if value != "-"]
    return [f"COVLINE:{site}\n", *conditions, f"COVLINE:{site}:{outcome}\n", f"COVEVAL2:{site}:{outcome}:{vector};\n"]


def reduce(folder: Path) -> tuple[float, float, int]:
    """Wall and processor seconds for the whole command, and its peak memory in KiB."""
    started = time.perf_counter()
    command = [WITNESS, "run", "tree", "--capture", "capture", "--exit-status=0"]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE) as process:
        _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - started
    assert status == 0
    assert len(json.loads((folder / "witness-run.json").read_text())["rows"]) == FUNCTIONS * len(EVALUATIONS)
    return seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss


def main(folder: Path) -> None:
    function = "def f{}(a: Bool, b: Bool, c: Bool) -> Bool:\n    return a and (b or c)\n"
    (folder / "calendar.mojo").write_text("".join(map(function.format, range(FUNCTIONS))))
    subprocess.run([WITNESS, "instrument", ".", "-o", "tree"], cwd=folder, check=True, capture_output=True)
    calls = [call(2 * index + 2, *evaluation) for index in range(FUNCTIONS) for evaluation in EVALUATIONS]
    # No locality, which is the worst case for the cache.
    random.Random(1).shuffle(calls)
    block = [record for records in calls for record in records]
    print("| Records | Distinct | Wall s | CPU s | Records per wall second | Peak memory |\n|---|---|---|---|---|---|")
    for wanted in (1_000_000, 10_000_000):
        repeats = -(-wanted // len(block))
        with (folder / "capture").open("w") as capture:
            for _ in range(repeats):
                capture.writelines(block)
        wall, cpu, memory = map(statistics.median, zip(*(reduce(folder) for _ in range(ROUNDS)), strict=True))
        records = repeats * len(block)
        figures = f"{wall:.2f} | {cpu:.2f} | {records / wall / 1e6:.1f} million | {memory / 1024:.0f} MiB"
        print(f"| {records:,} | {len(set(block)):,} | {figures} |")


with tempfile.TemporaryDirectory() as scratch:
    main(Path(scratch))
