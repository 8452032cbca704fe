"""Compares witness's decisions and unique-cause verdicts on SQLite with clang's own MC/DC, on the same SQL.

Usage: python3 benches/against_clang.py WITNESS [--list]
"""

import json
import os
import sys
from collections import defaultdict
from pathlib import Path
from typing import Any

from workloads import SQL, TOOL, output, sqlite, sqlite_wasm

Json = dict[str, Any]
Start = tuple[int, int]
# Like the Wasm build, so that both compile the same lines.
NATIVE = ["-DSQLITE_OMIT_WAL", "-fprofile-instr-generate", "-fcoverage-mapping", "-fcoverage-mcdc", "-w", "-lm"]


def witness_report(witness: Path, module: Path) -> Json:
    folder = module.parent
    output(witness, "instrument", module, "-o", "probed.wasm", "--include", "sqlite3.c", cwd=folder)
    output(witness, "run", "probed.wasm", "--call-start", "--stdin", SQL, "--timeout", "600", cwd=folder)
    report: Json = json.loads(output(witness, "report", "--format=mcdc-json", "--criterion=unique-cause", cwd=folder))
    return report


def clang_functions() -> list[Json]:
    native = sqlite("native-mcdc", *NATIVE)
    output(native, cwd=native.parent, stdin=SQL.read_text())
    output(TOOL, "llvm-profdata", "merge", "default.profraw", "-o", "native.profdata", cwd=native.parent)
    export = output(TOOL, "llvm-cov", "export", native, "-instr-profile=native.profdata", cwd=native.parent)
    functions: list[Json] = json.loads(export)["data"][0]["functions"]
    return [function for function in functions if function["filenames"][0].endswith("sqlite3.c")]


def own_branches(function: Json, record: list[Any]) -> list[list[int]]:
    """The regions and counts of those conditions of a decision that are not macros."""
    start, end = tuple(record[0:2]), tuple(record[2:4])
    return sorted(b for b in function["branches"] if b[6] == 0 and start <= tuple(b[0:2]) and tuple(b[2:4]) <= end)


def values_seen(decision: Json) -> list[tuple[bool, bool]]:
    columns = [
        [row["evaluated"].get(str(c["index"])) for row in decision["truth_table"]] for c in decision["conditions"]
    ]
    return [(True in column, False in column) for column in columns]


def compare(function: Json, record: list[Any], decision: Json) -> str:
    branches = own_branches(function, record)

    def is_macro(condition: Json) -> bool:
        start = (condition["span"]["line"], condition["span"]["column"])
        return not any(tuple(branch[0:2]) <= start < tuple(branch[2:4]) for branch in branches)

    def proved(conditions: list[Json]) -> list[bool]:
        return [condition["status"] == "proved" for condition in conditions]

    if record[-1] == proved(decision["conditions"]):
        return "same conditions, same verdicts"
    macros, plain = ([c for c in decision["conditions"] if is_macro(c) == wanted] for wanted in (True, False))
    if any(record[-1] == proved(macros[:cut] + plain + macros[cut:]) for cut in range(len(macros))):
        return "same conditions and verdicts, but clang lists conditions that are macros out of order"
    counts = [sorted((branch[4] > 0, branch[5] > 0)) for branch in branches]
    if len(counts) == len(record[-1]) and counts != [sorted(pair) for pair in values_seen(decision)]:
        return "same conditions, other verdicts: the two builds evaluated different things"
    return "same conditions, other verdicts: unexplained"


def classify(report: Json, functions: list[Json]) -> dict[str, list[str]]:
    by_line: dict[int, list[Json]] = defaultdict(list)
    for decision in report["decisions"]:
        if decision["level"] == "source":
            by_line[decision["source_line"]].append(decision)
    untraced = {entry["key"]: entry["reason"] for entry in report["untraced"]}
    reshaped = {entry["source_line"] for entry in report["untraced"] if entry["reason"] == "reshaped"}
    kinds: dict[str, list[str]] = defaultdict(list)
    for function in functions:
        own = {tuple(region[0:4]) for region in function["regions"] if region[5] == 0}
        first, last = function["regions"][0][0], function["regions"][0][2]
        for record in function["mcdc_records"]:
            line, width = record[0], len(record[-1])
            inside = [d for d in by_line[line] + by_line[line - 1] if is_within(d, record)]
            decision = max(inside, key=lambda d: len(d["conditions"]), default=None)
            if not first <= line <= last and tuple(record[0:4]) not in own:
                kind = "in the body of a macro: object level"
            elif decision is None or len(decision["conditions"]) == 1:
                kind = "reshaped, or a macro's argument" if line in reshaped else "configured out, or not found"
            elif untraced.get(decision["key"]) == "reshaped":
                kind = "reshaped, or a macro's argument"
            elif untraced.get(decision["key"]) == "not-compiled":
                kind = "not compiled for Wasm: counted as unreached"
            elif len(decision["conditions"]) != width:
                kind = "clang counts the conditions inside a macro"
            else:
                kind = compare(function, record, decision)
            kinds[kind].append(f"{line}: {decision['text'] if decision else ''} {record[-1]}")
    return kinds


def is_within(decision: Json, record: list[Any]) -> bool:
    spans = [condition["span"] for condition in decision["conditions"]]
    start: Start = (spans[0]["line"], spans[0]["column"])
    return tuple(record[0:2]) <= start and (spans[-1]["line"], spans[-1]["column"]) <= tuple(record[2:4])


def print_table(kinds: dict[str, list[str]]) -> None:
    total = sum(map(len, kinds.values()))
    print(f"| clang's {total:,} decisions | Count | Share |\n|---|--:|--:|")
    for kind, found in sorted(kinds.items(), key=lambda item: -len(item[1])):
        print(f"| {kind} | {len(found):,} | {len(found) / total:.1%} |")
    for kind, found in kinds.items():
        if "--list" in sys.argv and kind != "same conditions, same verdicts":
            print(f"\n{kind}", *found, sep="\n  ")


def main() -> None:
    report = witness_report(Path(os.path.abspath(sys.argv[1])), sqlite_wasm())
    print_table(classify(report, clang_functions()))


if __name__ == "__main__":
    main()
