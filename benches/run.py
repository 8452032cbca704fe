"""Runs the benchmarks behind docs/performance.md, and prints its tables.

Usage: python3 benches/run.py WITNESS [--old WITNESS_0_43] [--only NAME ...]
"""

import argparse
import os
import re
import shutil
import statistics
import time
from pathlib import Path

from costs import CACHE, ENVIRONMENT, REPEATS, Cost, best, cost
from workloads import (
    BARE_WASM,
    SQL,
    SQLITE_FLAGS,
    TOOL,
    WASM,
    WORK,
    as_component,
    crates,
    output,
    project,
    semver,
    sqlite_sources,
    sqlite_wasm,
)

# Rounds that take about half a second without probes: optimised, and not.
ROUNDS = {"serde_json": (1000, 80), "miniz_oxide": (550, 90), "httparse": (1500, 35), "regex_lite": (200, 16)}
TURNS = 7
NODE_CALL = """const [file, [name, count]] = [process.argv[1], process.argv[2].split(":")];
new WebAssembly.Instance(new WebAssembly.Module(fs.readFileSync(file))).exports[name](count);"""

Command = list[str | Path]


def probed_over_plain(engine: Command, busy: list[str], idle: list[str], cwd: Path = WORK) -> float:
    """A shared machine's speed drifts, so the two modules take turns, and the fastest turn of each counts."""
    runs = [(module, flags) for module in ["plain.wasm", "probed.wasm"] for flags in (busy, idle)]
    turns = [[cost(*engine, module, *flags, cwd=cwd).user for module, flags in runs] for _ in range(TURNS)]
    plain, plain_idle, probed, probed_idle = (min(turn[run] for turn in turns) for run in range(len(runs)))
    return (probed - probed_idle) / (plain - plain_idle)


def slowdown(witness: Path, _old: Path | None) -> None:
    built_in: Command = [witness, "run"]
    node: Command = [output(TOOL, "--path", "node22").strip(), "--no-liftoff", "-e", NODE_CALL]
    optimised, call = crates("release"), "--invoke-with-args={name}:{count}"
    # The module, the engine, how that is told what to call, and which of the rounds.
    rows = {
        "Optimised": (optimised, built_in, call, 0),
        "As a component": (as_component(optimised, list(ROUNDS)), built_in, "--invoke-with-args={lifted}:{count}", 0),
        "In Node 22": (optimised, node, "{name}:{count}", 0),
        "Unoptimised": (crates("dev"), built_in, call, 1),
    }
    print("| Slowdown with `--all` | " + " | ".join(ROUNDS) + " | Geometric mean |\n|---|" + "--:|" * 5)
    for label, (module, engine, argument, column) in rows.items():
        cost(witness, "instrument", module, "-o", "plain.wasm", "--include", "**/idle.rs")
        cost(witness, "instrument", module, "-o", "probed.wasm", "--all")
        row = []
        for name, rounds in ROUNDS.items():
            lifted = name.replace("_", "-")
            busy, idle = ([argument.format(name=name, lifted=lifted, count=count)] for count in (rounds[column], 0))
            row.append(probed_over_plain(engine, busy, idle))
        print(f"| {label} | " + " | ".join(f"{ratio:.2f}" for ratio in [*row, statistics.geometric_mean(row)]) + " |")


def sqlite(witness: Path, old: Path | None) -> None:
    module = sqlite_wasm()
    folder = module.parent
    print("| SQLite at `-O0` | Cost |\n|---|--:|")
    if old:
        print(f"| instrument, 0.43 | {best(old, 'instrument', module, '-o', 'old.wasm', cwd=folder)} |")
    # This keeps the unit's command and its outline.
    cost(witness, "cc", output(TOOL, "--path", "clang").strip(), *SQLITE_FLAGS, *WASM, "-o", module, cwd=folder)
    hidden = (folder / "sqlite3.c").rename(folder / "hidden")
    try:
        print(f"| instrument, object level | {best(witness, 'instrument', module, '-o', 'object.wasm', cwd=folder)} |")
    finally:
        hidden.rename(folder / "sqlite3.c")
    print(f"| instrument, source level | {best(witness, 'instrument', module, '-o', 'probed.wasm', cwd=folder)} |")
    cost(witness, "instrument", module, "-o", "plain.wasm", "--include", "main.c", cwd=folder)
    busy, idle = (["--call-start", "--stdin", str(sql)] for sql in (SQL, os.devnull))
    print(f"| slowdown | {probed_over_plain([witness, 'run'], busy, idle, folder):.2f} |")
    cost(witness, "run", "probed.wasm", *busy, cwd=folder)
    print(f"| report | {best(witness, 'report', '--format', 'mcdc-json', cwd=folder)} |")


def outlines(witness: Path, _old: Path | None) -> None:
    folder = sqlite_sources()
    flags = [flag for flag in SQLITE_FLAGS + WASM if flag != "main.c" and not flag.startswith("-l")]
    command = [output(TOOL, "--path", "clang").strip(), *flags, "-c"]

    def cold() -> Cost:
        shutil.rmtree(folder / ".witness", ignore_errors=True)
        return cost(witness, "cc", *command, cwd=folder)

    print("| Compiling SQLite | Time | Processor time |\n|---|--:|--:|")
    for name, found in [
        ("clang alone", best(*command, cwd=folder)),
        ("with its outline", min((cold() for _ in range(REPEATS)), key=lambda own: own.seconds)),
        ("again, unchanged", best(witness, "cc", *command, cwd=folder)),
    ]:
        print(f"| {name} | {found.seconds:.2f} s | {found.processor:.2f} s |")


def whole_run(witness: Path, old: Path | None) -> None:
    calls = [f"--invoke-with-args={name}:1" for name in ROUNDS]
    print("| Four optimised workloads, once each | First run | Again | Run file |\n|---|--:|--:|--:|")
    for label, tool, flags in [("witness", witness, ["--all"]), *([("0.43", old, [])] if old else [])]:
        cost(tool, "instrument", crates("release"), "-o", "whole.wasm", *flags)
        shutil.rmtree(CACHE, ignore_errors=True)
        first, again = (cost(tool, "run", "whole.wasm", *calls) for _ in range(2))
        print(f"| {label} | {first} | {again} | {(WORK / 'witness-run.json').stat().st_size / 1e6:.1f} MB |")


def scaling(witness: Path, _old: Path | None) -> None:
    print("| Functions | Tests | `suite` | Cores busy | Modules compiled |\n|--:|--:|--:|--:|--:|")
    shutil.rmtree(CACHE, ignore_errors=True)
    for functions, tests in [(200, 1000), (200, 10_000), (200, 100_000), (2000, 1000)]:
        before = len(list(CACHE.glob("*/*/*")))
        found = cost(witness, "suite", cwd=project(f"scale-{functions}", functions, tests))
        compiled = len(list(CACHE.glob("*/*/*"))) - before
        print(f"| {functions:,} | {tests:,} | {found} | {found.processor / found.seconds:.1f} | {compiled} |")


def huge_function(witness: Path, _old: Path | None) -> None:
    print("| Decisions in one function | Without probes | With probes |\n|--:|--:|--:|")
    folder = WORK / "huge"
    folder.mkdir(exist_ok=True)
    for count in (1500, 3000):
        body = "".join(f"  if (a > {n} && b < {n}) sum++;\n" for n in range(count))
        (folder / "m.c").write_text(f"int f(int a, int b) {{\n  int sum = 0;\n{body}  return sum;\n}}\n")
        (folder / "idle.c").write_text("int idle(int a) { return a ? 2 : 3; }\n")
        output(TOOL, "clang", *BARE_WASM, "m.c", "idle.c", "-o", "m.wasm", cwd=folder)
        row = []
        for source in ("idle.c", "m.c"):
            cost(witness, "instrument", "m.wasm", "-o", "p.wasm", "--include", source, cwd=folder)
            row.append(cost(witness, "run", "p.wasm", "--no-cache", "--invoke-with-args=f:1,2", cwd=folder))
        print(f"| {count:,} | {row[0]} | {row[1]} |")


def crate_tests(witness: Path, _old: Path | None) -> None:
    """semver's own tests, beside cargo-llvm-cov, which builds them for this machine."""
    folder, cargo = semver(), Path(output(TOOL, "--path", "cargo-wasi").strip())
    peer = Path(output(TOOL, "--path", "cargo-llvm-cov").strip())
    ENVIRONMENT["PATH"] = os.pathsep.join([str(cargo.parent), str(peer.parent), ENVIRONMENT["PATH"]])
    for tool in ("cov", "profdata"):
        ENVIRONMENT[f"LLVM_{tool.upper()}"] = str(next(cargo.parents[1].glob(f"lib/rustlib/*/bin/llvm-{tool}")))
    commands: dict[str, Command] = {
        "`cargo llvm-cov`": [cargo, "llvm-cov"],
        "`cargo llvm-cov --no-clean`": [cargo, "llvm-cov", "--no-clean"],
        "`cargo witness test`": [witness, "test"],
        "`cargo witness test --trim-debug=false`": [witness, "test", "--trim-debug=false"],
    }
    print("| semver | After an edit | No edit | Archive |\n|---|--:|--:|--:|")
    source = folder / "src/eval.rs"
    for label, command in commands.items():
        unchanged, edited = best(*command, cwd=folder), []
        for _ in range(REPEATS):
            # Code that every test program holds, and that no earlier run has compiled.
            edit = f"{{ core::hint::black_box({time.time_ns()}u64);"
            source.write_text(re.sub(r"(?m)^(pub\(crate\) fn matches_req.*?)\{.*$", rf"\1{edit}", source.read_text()))
            edited.append(cost(*command, cwd=folder).seconds)
        archive = folder / "witness-output/compliance-evidence.tar.gz"
        size = f"{archive.stat().st_size / 1e6:.1f} MB" if command[0] == witness else ""
        print(f"| {label} | {min(edited):.2f} s | {unchanged.seconds:.2f} s | {size} |")


def main() -> None:
    benchmarks = {
        bench.__name__: bench for bench in [crate_tests, slowdown, whole_run, sqlite, outlines, scaling, huge_function]
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("witness", type=Path)
    parser.add_argument("--old", type=Path, help="a witness 0.43 binary to measure beside it")
    parser.add_argument("--only", nargs="+", choices=benchmarks, default=list(benchmarks))
    arguments = parser.parse_args()
    WORK.mkdir(parents=True, exist_ok=True)
    for name in arguments.only:
        benchmarks[name](arguments.witness.resolve(), arguments.old and arguments.old.resolve())
        print(flush=True)


if __name__ == "__main__":
    main()
