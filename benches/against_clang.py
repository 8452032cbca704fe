"""Compares witness with clang's own MC/DC and branch coverage, on one program built for Wasm and natively for 32 bits.

Usage: python3 benches/against_clang.py WITNESS [--list]
       python3 benches/against_clang.py WITNESS [--list] --include FILE... -- SOURCES AND FLAGS...

The first measures SQLite. The second measures the files named, in a program whose sources lie under the working folder.
clang's export does not say which use of a macro a decision belongs to, so clang is given the preprocessed text.
"""

import argparse
import json
import os
import re
import subprocess
import tempfile
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from workloads import SQL, SQLITE_FLAGS, TOOL, WASI_EMULATION, sqlite_sources

Json = dict[str, Any]
Line = tuple[str, int]
Kinds = dict[str, list[str]]
# How much of one obligation is covered: for each condition whether it is proved, or how many ways a branch went.
Verdict = tuple[int, ...]

COUNTERS = ["-m32", "-w", "-fno-caret-diagnostics", "-fprofile-instr-generate", "-fcoverage-mapping", "-fcoverage-mcdc"]
SAME, LESS, MORE = "the same", "witness credits less", "witness credits more"
ABSENT = "(settled, or not in the Wasm build)"
OTHER = "other obligations on its lines"
VARIABLE = re.compile(r"\b(?!(false|true|sizeof|void|char|int|long|unsigned)\b)[A-Za-z_]")
# The two C libraries make different decisions of `assert`, so both builds get this one.
ASSERT = """#undef assert
#ifdef NDEBUG
#define assert(x) ((void) 0)
#else
#define assert(x) ((x) ? (void) 0 : __builtin_trap())
#endif
#ifndef __cplusplus
#define static_assert _Static_assert
#endif
"""
# A macro's arguments may lie this many lines after its name, where clang puts all of it.
MAX_LINES = 12


@dataclass
class Coverage:
    decisions: dict[Line, list[Verdict]] = field(default_factory=lambda: defaultdict(list))
    conditions: dict[Line, list[Verdict]] = field(default_factory=lambda: defaultdict(list))
    labels: dict[Line, list[Verdict]] = field(default_factory=lambda: defaultdict(list))
    # The lines that witness lists as settled by the compiler, or as configured out.
    absent: set[Line] = field(default_factory=set)


def output(*command: str | Path) -> str:
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, errors="replace", check=True).stdout


def is_source(argument: str) -> bool:
    return argument.endswith((".c", ".cpp"))


def by_witness(witness: Path, command: list[str], include: list[str], stdin: Path | None, scratch: Path) -> Coverage:
    module, probed, run = (scratch / name for name in ("m.wasm", "probed.wasm", "run.json"))
    output(witness, "cc", *command, "-g", "--target=wasm32-wasi", "-o", module)
    output(witness, "instrument", module, "-o", probed, *(f"--include={name}" for name in include))
    fed = ["--stdin", stdin] if stdin else ["--dir", "."]
    subprocess.run(
        [witness, "run", probed, "--call-start", *fed, "--timeout", "600", "-o", run], capture_output=True, check=False
    )
    report = json.loads(output(witness, "report", "--input", run, "--format=mcdc-json", "--criterion=unique-cause"))
    found = Coverage()
    for decision in report["decisions"]:
        file = decision["source_file"]
        conditions = decision["conditions"]
        if len(conditions) > 1:
            proved = tuple(int(condition["status"] == "proved") for condition in conditions)
            found.decisions[file, decision["source_line"]].append(proved)
        # clang has no branch for a constant.
        for condition in (condition for condition in conditions if condition.get("constant") is None):
            seen = {row["evaluated"].get(str(condition["index"])) for row in decision["truth_table"]} - {None}
            line = condition["span"]["line"] if "span" in condition else decision["source_line"]
            found.conditions[file, line].append((len(seen),))
    found.absent = {
        (entry["source_file"], entry["source_line"] + at)
        for entry in report.get("settled", [])
        for at in range(entry["text"].count("&&") + 1)
    }
    for region in report.get("configured_out", []):
        found.absent |= {
            (region["source_file"], line) for line in range(region["source_line"], region["last_line"] + 1)
        }
    for switch in report.get("matches", []):
        for label in (label for arm in switch["arms"] for label in arm.get("alternatives") or [arm]):
            found.labels[switch["source_file"], label["span"]["line"]].append((int(label["status"] == "taken"),))
    return found


def written_lines(preprocessed: str) -> list[Line]:
    """Where each line of preprocessed text is written."""
    lines, file, line = [], "", 0
    for text in preprocessed.split("\n"):
        lines.append((file, line))
        marker = re.match(r'# (\d+) "(.*)"', text)
        file, line = (os.path.normpath(marker[2]), int(marker[1])) if marker else (file, line + 1)
    return lines


def by_clang(command: list[str], include: list[str], stdin: Path | None, scratch: Path) -> Coverage:
    flags = [flag for flag in command if not is_source(flag) and "wasi" not in flag.lower() and "-Wl," not in flag]
    units: dict[str, str] = {}
    for index, source in enumerate(filter(is_source, command)):
        copy = scratch / f"{index}{Path(source).suffix}"
        units[str(copy)] = output(*flags, "-m32", "-E", source)
        # Line markers would put the C library's macros in system headers, which clang does not measure.
        copy.write_text(re.sub(r"(?m)^# \d.*", "", units[str(copy)]))
    native, raw, merged = (scratch / name for name in ("native", "raw", "merged"))
    output(*flags, *COUNTERS, *units, "-lm", "-o", native)
    fed = stdin.read_bytes() if stdin else b""
    subprocess.run([native], input=fed, env={"LLVM_PROFILE_FILE": str(raw)}, capture_output=True, check=False)
    output(TOOL, "llvm-profdata", "merge", raw, "-o", merged)
    export = json.loads(output(TOOL, "llvm-cov", "export", native, f"-instr-profile={merged}"))

    # A template or a header has a region for each copy, and they add up.
    regions: dict[tuple[str, Line, int, int], list[bool]] = {}
    for file in export["data"][0]["files"]:
        text = units[file["filename"]]
        places, lines = written_lines(text), text.split("\n")
        for kind, region, covered in regions_of(file, lines):
            key = (kind, places[region[0] - 1], region[1], region[3])
            regions[key] = [a or b for a, b in zip(covered, regions.get(key, covered), strict=False)]
    found = Coverage()
    for (kind, line, *_), covered in regions.items():
        if line[0] in include:
            getattr(found, kind)[line].append(tuple(map(int, covered)) if kind == "decisions" else (sum(covered),))
    return found


def regions_of(file: Json, lines: list[str]) -> list[tuple[str, list[int], list[bool]]]:
    found = [("decisions", record, record[-1]) for record in file["mcdc_records"]]
    for branch in file["branches"]:
        before, own = lines[branch[0] - 1][: branch[1] - 1], lines[branch[0] - 1][branch[1] - 1 :]
        # The `default` that a `switch` lacks lies at its value.
        if re.match(r"(case|default)\b", own) or re.search(r"\bswitch\s*\(\s*$", before):
            found.append(("labels", branch, [branch[4] > 0]))
        # clang lists a constant as a branch that never goes either way.
        elif branch[4] + branch[5] > 0 or branch[0] != branch[2] or VARIABLE.search(own[: branch[3] - branch[1]]):
            found.append(("conditions", branch, [branch[4] > 0, branch[5] > 0]))
    return found


def compare(theirs: dict[Line, list[Verdict]], ours: dict[Line, list[Verdict]], absent: set[Line]) -> Kinds:
    """Holds the shortest runs of lines on which both have as many obligations against each other."""
    kinds: Kinds = defaultdict(list)
    for line in [line for line in theirs if line in absent and not ours.get(line)]:
        kinds[ABSENT] += [""] * len(theirs.pop(line))
    lines = sorted({*theirs, *ours})
    while lines:
        file, first = lines[0]
        near = [line for line in lines[:MAX_LINES] if line[0] == file and line[1] < first + MAX_LINES]
        runs = (near[:count] for count in range(1, len(near) + 1))
        run = next((run for run in runs if sum(len(theirs[at]) - len(ours[at]) for at in run) == 0), near[:1])
        lines = lines[len(run) :]
        clangs, own = ([verdict for at in run for verdict in side[at]] for side in (theirs, ours))
        for verdict in list(clangs):
            if verdict in own:
                kinds[SAME].append("")
                clangs.remove(verdict)
                own.remove(verdict)
        said = f"{file}:{first}: clang {clangs}, witness {own}"
        if sorted(map(len, clangs)) != sorted(map(len, own)):
            kinds[OTHER] += [said] * len(clangs)
            kinds["(only in witness)"] += [said] * max(0, len(own) - len(clangs))
            continue
        for verdict, other in zip(sorted(clangs), sorted(own), strict=True):
            kinds[MORE if any(a < b for a, b in zip(verdict, other, strict=False)) else LESS].append(said)
    return kinds


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("witness", type=lambda path: Path(path).absolute())
    parser.add_argument("--list", action="store_true")
    parser.add_argument("--include", action="append")
    parser.add_argument("arguments", nargs="*")
    args = parser.parse_intermixed_args()
    include, arguments, stdin = args.include, args.arguments, None
    if not arguments:
        os.chdir(sqlite_sources())
        # The Wasm build has no write-ahead log either way.
        include, arguments, stdin = ["sqlite3.c"], [*SQLITE_FLAGS, "-DSQLITE_OMIT_WAL", *WASI_EMULATION], SQL
    command = [output(TOOL, "--path", "clang").strip(), *arguments]
    with tempfile.TemporaryDirectory() as scratch:
        (Path(scratch) / "assert.h").write_text(ASSERT)
        command.append(f"-I{scratch}")
        ours = by_witness(args.witness, command, include, stdin, Path(scratch))
        theirs = by_clang(command, include, stdin, Path(scratch))
    for name in ("decisions", "conditions", "labels"):
        kinds = compare(getattr(theirs, name), getattr(ours, name), ours.absent)
        print(f"{name}:", ", ".join(f"{kind} {len(found):,}" for kind, found in sorted(kinds.items()) if found))
        for kind, found in sorted(kinds.items()):
            if args.list and any(found):
                print(f"  {kind}", *dict.fromkeys(found), sep="\n    ")


if __name__ == "__main__":
    main()
