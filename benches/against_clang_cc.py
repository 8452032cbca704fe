"""Compares SQLite, built through `witness cc`, with clang's own MC/DC, macros and all.

clang's export does not say which use of a macro a decision belongs to, so clang is given the preprocessed text.

Usage: python3 benches/against_clang_cc.py WITNESS [--list]
"""

import json
import os
import re
import sys
from collections import defaultdict
from pathlib import Path

from against_clang import NATIVE, Json, print_table, witness_report
from workloads import SQL, SQLITE_FLAGS, TOOL, WASM, output, sqlite_sources, sqlite_wasm

SAME = "same conditions, same verdicts"
ABSENT = "not in the Wasm build"


def sections(module: Path) -> list[bytes]:
    """All but the custom ones."""
    data, at, found = module.read_bytes(), 8, []
    while at < len(data):
        start, size, shift = at, 0, 0
        while True:
            at += 1
            size, shift = size | (data[at] & 127) << shift, shift + 7
            if data[at] < 128:
                break
        at += 1 + size
        found += [data[start:at]] if data[start] else []
    return found


def written_lines(preprocessed: Path) -> dict[int, int]:
    """The line of sqlite3.c for each line of its preprocessed text."""
    lines, file, line = {}, "", 0
    for number, text in enumerate(preprocessed.read_text().split("\n"), 1):
        if marker := re.match(r'# (\d+) "(.*)"', text):
            file, line = marker[2], int(marker[1])
            continue
        if file == "sqlite3.c":
            lines[number] = line
        line += 1
    return lines


def clang_verdicts(folder: Path) -> dict[int, list[list[bool]]]:
    """For each line, whether each condition of each decision that starts there is proved."""
    if not (folder / "expanded.json").exists():
        flags = [flag for flag in SQLITE_FLAGS + NATIVE if not flag.endswith(".c")]
        output(TOOL, "clang", *flags, "-E", "sqlite3.c", "-o", "sqlite3.i", cwd=folder)
        # Line markers would put macros of libc in system headers, which clang does not measure.
        (folder / "expanded.c").write_text(re.sub(r"(?m)^# \d.*", "", (folder / "sqlite3.i").read_text()))
        output(TOOL, "clang", "main.c", "expanded.c", *flags, "-o", "native-expanded", cwd=folder)
        output(folder / "native-expanded", cwd=folder, stdin=SQL.read_text())
        output(TOOL, "llvm-profdata", "merge", "default.profraw", "-o", "expanded.profdata", cwd=folder)
        export = output(TOOL, "llvm-cov", "export", "native-expanded", "-instr-profile=expanded.profdata", cwd=folder)
        (folder / "expanded.json").write_text(export)
    files = json.loads((folder / "expanded.json").read_text())["data"][0]["files"]
    lines, verdicts = written_lines(folder / "sqlite3.i"), defaultdict(list)
    for record in sorted(next(f for f in files if f["filename"].endswith("expanded.c"))["mcdc_records"]):
        if record[0] in lines:
            verdicts[lines[record[0]]].append(record[-1])
    return verdicts


def classify(report: Json, verdicts: dict[int, list[list[bool]]]) -> dict[str, list[str]]:
    untraced = {entry["key"]: entry for entry in report["untraced"]}
    by_line: dict[int, list[Json]] = defaultdict(list)
    for decision in report["decisions"]:
        if decision["level"] == "source" and len(decision["conditions"]) > 1:
            by_line[decision["source_line"]].append(decision)
    left_out = [range(region["source_line"], region["last_line"] + 1) for region in report.get("configured_out", [])]

    def kind(decision: Json, proved: list[bool]) -> tuple[int, str]:
        entry = untraced.get(decision["key"], {})
        if entry.get("cause") == "dropped":
            return 2, ABSENT
        if len(decision["conditions"]) != len(proved):
            return 4, "other conditions"
        if entry.get("reason") == "reshaped":
            return 1, "reshaped"
        own = [condition["status"] == "proved" for condition in decision["conditions"]]
        return (0, SAME) if own == proved else (3, "same conditions, other verdicts")

    kinds: dict[str, list[str]] = defaultdict(list)
    for line, decisions in verdicts.items():
        for proved in decisions:
            # clang starts a decision at its first parenthesis, which may end the line before.
            own = by_line[line] or by_line[line + 1] or by_line[line - 1]
            if not own:
                kinds[ABSENT if any(line in region for region in left_out) else "not found"].append(f"{line}: {proved}")
                continue
            twin = own.pop(min(range(len(own)), key=lambda index: kind(own[index], proved)))
            kinds[kind(twin, proved)[1]].append(f"{line}: {twin['text']} {proved}")
    return kinds


def main() -> None:
    witness, folder = Path(os.path.abspath(sys.argv[1])), sqlite_sources()
    output(witness, "cc", output(TOOL, "--path", "clang").strip(), *SQLITE_FLAGS, *WASM, "-o", "named.wasm", cwd=folder)
    print("The same code and data as without it:", sections(folder / "named.wasm") == sections(sqlite_wasm()))
    print_table(classify(witness_report(witness, folder / "named.wasm"), clang_verdicts(folder)))


if __name__ == "__main__":
    main()
