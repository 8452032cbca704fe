"""Mutants of semver: their time beside cargo-mutants, and their statuses beside the same edits under `cargo test`.

Usage: python3 benches/mutants.py WITNESS [--only time|statuses] [--count N] [--seed N]
"""

import argparse
import json
import os
import random
import re
import shutil
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

from workloads import TOOL, WORK, output, semver

REPORT = "witness-output/compliance/verdict-evidence/tests/report.json"
CACHE = WORK / "mutants-cache"
# The tests take milliseconds, so one that takes this long does not end.
TIMEOUT_SECONDS = 5
NODE_RUNNER = """
const wasi = new (require("wasi").WASI)({ version: "preview1", args: process.argv.slice(1) });
const compiled = new WebAssembly.Module(require("fs").readFileSync(process.argv[1]));
process.exit(wasi.start(new WebAssembly.Instance(compiled, wasi.getImportObject())));
"""
ORIGINAL = {"<": "<=", "<=": "<", ">": ">=", ">=": ">"}


@dataclass(frozen=True)
class Mutant:
    file: str
    span: dict[str, int]
    change: str
    status: str


def environment() -> dict[str, str]:
    cargo = Path(output(TOOL, "--path", "cargo-wasi").strip())
    return {**os.environ, "PATH": f"{cargo.parent}{os.pathsep}{os.environ['PATH']}", "WITNESS_CACHE": str(CACHE)}


def fails(*command: str | Path) -> bool:
    return subprocess.run(command, cwd=semver(), env=environment(), capture_output=True, check=False).returncode != 0


def seconds(*command: str | Path) -> float:
    start = time.perf_counter()
    subprocess.run(command, cwd=semver(), env=environment(), capture_output=True, check=True)
    return time.perf_counter() - start


def mutants_run() -> list[Mutant]:
    return [
        Mutant(decision["source_file"], condition["span"], mutant["change"], mutant["status"])
        for decision in json.loads((semver() / REPORT).read_text())["decisions"]
        for condition in decision["conditions"]
        for mutant in condition.get("mutants", [])
        if mutant["status"] != "not-run"
    ]


def compare_time(witness: Path) -> None:
    """Both start from a built crate. witness has compiled nothing for this machine, as after an edit."""

    def cold(*flags: str) -> float:
        shutil.rmtree(CACHE, ignore_errors=True)
        return seconds(witness, "test", *flags)

    cold()
    plain, whole = (min(cold(*flags) for _ in range(3)) for flags in ([], ["--mutate"]))
    count = len(mutants_run())
    peer = [output(TOOL, "--path", "cargo-mutants").strip(), "mutants", f"--timeout={TIMEOUT_SECONDS}", "--jobs=2"]
    start = time.perf_counter()
    fails(*peer, "--output", WORK, "--", "--tests")
    theirs = time.perf_counter() - start
    their_count = json.loads((WORK / "mutants.out/outcomes.json").read_text())["total_mutants"]
    print("| semver | Mutants | Time | For each | Ratio |\n|---|--:|--:|--:|--:|")
    for label, number, took in [
        ("cargo-mutants", their_count, theirs),
        ("`cargo witness test --mutate`", count, whole),
        ("Of that, what `--mutate` adds", count, whole - plain),
    ]:
        ratio = theirs / their_count / (took / number)
        print(f"| {label} | {number} | {took:.2f} s | {1000 * took / number:.1f} ms | {ratio:.0f} |")


def edited(source: str, mutant: Mutant) -> str:
    lines = source.splitlines(keepends=True)
    start, end = (
        sum(map(len, lines[: mutant.span[line] - 1])) + mutant.span[column] - 1
        for line, column in [("line", "column"), ("end_line", "end_column")]
    )
    text = source[start:end]
    if mutant.change in ORIGINAL:
        text = text.replace(f" {ORIGINAL[mutant.change]} ", f" {mutant.change} ", 1)
    elif pattern := re.match(r"let (.*?) = (.*)", text, re.DOTALL):
        # The names are still bound for the compiler's sake, and the pattern never matches.
        text = f"let Some({pattern[1]}) = Some({pattern[2]}).filter(|_| false)"
    else:
        text = f"({{ let _ = {text}; core::hint::black_box({mutant.change}) }})"
    return source[:start] + text + source[end:]


def status_under_cargo(mutant: Mutant, *flags: str) -> str:
    path = semver() / mutant.file
    source = path.read_text()
    test = ["cargo", "test", "-q", "--tests", *flags]
    try:
        path.write_text(edited(source, mutant))
        if fails(*test, "--no-run"):
            return "unwritable"
        # `timeout` ends the test program too.
        return "caught" if fails("timeout", str(TIMEOUT_SECONDS), *test) else "missed"
    finally:
        path.write_text(source)


def under_node() -> list[str]:
    """The flags with which cargo builds for Wasm, where pointers have 32 bits, and has Node run the tests."""
    runner = [output(TOOL, "--path", "node22").strip(), "--no-warnings", "-e", NODE_RUNNER, "--"]
    return ["--target=wasm32-wasip1", "--config", f"target.wasm32-wasip1.runner={json.dumps(runner)}"]


def compare_statuses(witness: Path, count: int, seed: int) -> None:
    seconds(witness, "test", "--mutate")
    seconds("cargo", "test", "--tests", *under_node())
    mutants = mutants_run()
    random.Random(seed).shuffle(mutants)
    same = compared = unwritable = 0
    while compared < count and mutants:
        mutant = mutants.pop()
        status = status_under_cargo(mutant)
        if status not in (mutant.status, "unwritable"):
            place, on_wasm = f"{mutant.file}:{mutant.span['line']}", status_under_cargo(mutant, *under_node())
            print(f"{place} as `{mutant.change}` is {mutant.status}; by cargo, {status} here and {on_wasm} on Wasm")
        unwritable += status == "unwritable"
        compared += status != "unwritable"
        same += status == mutant.status
    print(f"{same} of {compared} have the same status; {unwritable} more could not be written by this script")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("witness", type=Path)
    parser.add_argument("--only", choices=["time", "statuses"])
    parser.add_argument("--count", type=int, default=50)
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    if arguments.only != "statuses":
        compare_time(arguments.witness.resolve())
    if arguments.only != "time":
        compare_statuses(arguments.witness.resolve(), arguments.count, arguments.seed)


if __name__ == "__main__":
    main()
