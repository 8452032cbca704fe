"""The share of a crate's open conditions and arms that `witness explore` closes.

Usage: benches/explore_crate.py WITNESS FOLDER... [-- FLAGS FOR EXPLORE]

The suggestions are pasted into each FOLDER, so give it a copy. The suite counts what is closed.
"""

import json
import subprocess
import sys
from pathlib import Path

REPORT = "witness-output/compliance/verdict-evidence/tests/report.json"


def run(witness: str, folder: Path, *args: str) -> str:
    done = subprocess.run([witness, *args], cwd=folder, capture_output=True, text=True, check=False)
    if done.returncode:
        sys.exit(done.stderr)
    return done.stdout


def count_open(witness: str, folder: Path) -> int:
    run(witness, folder, "test")
    mcdc = json.loads((folder / REPORT).read_text())["metrics"]["mcdc"]
    return int(mcdc["total"] - mcdc["covered"])


def measure(witness: str, folder: Path, flags: list[str]) -> str:
    before = count_open(witness, folder)
    printed = run(witness, folder, "explore", "--format=json", *flags)
    (folder / "explored.json").write_text(printed)
    answer = json.loads(printed)
    for test in answer["tests"]:
        path = test["code"].splitlines()[0].removeprefix("// For the end of ").removesuffix(".")
        with (folder / path).open("a") as file:
            file.write("\n" + test["code"])
    closed = before - count_open(witness, folder)
    untried = sum(gap["reason"].startswith("Not tried") for gap in answer["not_found"])
    claimed = sum(len(found["closes"]) for found in answer["found"])
    return f"| {folder.name} | {before} | {untried} | {len(answer['tests'])} | {claimed} | {closed} ({closed / before:.0%}) |"


def main() -> None:
    arguments = [*sys.argv[1:], "--"]
    (witness, *folders), flags = arguments[: arguments.index("--")], arguments[arguments.index("--") + 1 : -1]
    print("| Crate | Gaps | Not tried | Tests | Promised | Closed |\n|---|--:|--:|--:|--:|--:|")
    for folder in folders:
        print(measure(witness, Path(folder), flags), flush=True)


if __name__ == "__main__":
    main()
