"""Times every command that works on modules or evidence, and the viewer's routes and tools, on three projects.

Usage: python3 benches/commands.py WITNESS

Each command runs once, in the project's folder. A cell has the time, the processor time in brackets, and the peak
memory, or for a request its time and the size of the answer. What the commands write is in target/benches/commands.
benches/mutants.py times mutants, and benches/viewer.py times pages in a browser.
"""

import argparse
import json
import os
import re
import shlex
import shutil
import subprocess
import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from http.client import HTTPConnection, HTTPResponse
from pathlib import Path
from urllib.parse import urlsplit

from costs import CACHE, ENVIRONMENT, cost, finish
from workloads import SQL, SQLITE_FLAGS, TOOL, WASM, fresh, httparse, output, project, sqlite_sources, table

Rows = Iterator[tuple[str, str]]

FORMATS = "summary gaps text json mcdc mcdc-json mcdc-rollup mcdc-rollup-json lcov cobertura sarif junit markdown html"
LISTS = "gaps other-gaps tests matches switches never-run untraced guards justifications account"
# What each row is called, and the rest of its arguments. The first builds, and each may read what an earlier one wrote.
COMMANDS = {
    "suite": "--out {out}/first",
    "suite --shard 1/1": "--out {out}/shards",
    "suite --from-shards": "{out}/shards --out {out}/joined",
    "suite --no-build": "--out {out}/head --secret-key {out}/key",
    "instrument": "{verdict}/source.wasm -o {out}/probed.wasm",
    "run": "{out}/probed.wasm -o {out}/run.json {tests}",
    "merge": "{verdict}/run.json {verdict}/run.json -o {out}/merged.json",
    **{f"report --format {name}": "--input {out}/head" for name in FORMATS.split()},
    "report --criterion unique-cause": "--input {verdict}/run.json --format mcdc-json",
    "lcov": "--run {verdict}/run.json -o {out}/lcov.info --overview {out}/overview.txt",
    **{
        f"diff --format {name}": f"--base {{out}}/head --head {{archive}} -o {{out}}/delta.{name}"
        for name in ("json", "text", "markdown")
    },
    "predicate --kind coverage": "--run {verdict}/run.json --module {verdict}/instrumented.wasm -o {out}/coverage.json",
    "predicate --kind mcdc": "--run {verdict}/run.json --module {verdict}/instrumented.wasm -o {out}/mcdc.json",
    "attest": "--predicate {out}/mcdc.json --secret-key {out}/key -o {out}/envelope.json",
    "verify --envelope": "{out}/envelope.json --public-key {out}/key.pub",
    **{f"verify{depth}": "{archive} --public-key {out}/key.pub" for depth in ("", " --check-content", " --replay")},
    "matrix": "--reports-dir {out}/head -o {out}/matrix.xlsx",
    "rivet-evidence": "--run {verdict}/run.json --requirement-map {out}/map.yaml -o {out}/rivet.yaml",
    "minimize": "--reports-dir {out}/head",
    "explore --trials 100": "--no-build",
    "viz-export": "--reports-dir {out}/head --out {out}/site",
    "mcp": "--reports-dir {out}/head",
    "action": "--base {archive} --output-dir {out}/action --comment false --keyless false",
}
ROUTES = [
    "/",
    "/verdict/v",
    *(f"/verdict/v/{name}/0" for name in LISTS.split()),
    "/verdict/v/gaps/all",
    "/verdict/v/tests/all",
    "/source/v/0/0",
    "/decision/v/{decision_id}",
    "/gap/v/{decision_id}/{condition_index}",
    "/match/v/{match_id}",
    "/arm/v/{match_id}/{arm_index}",
    "/switch/v/{switch_id}",
    "/targets/v/{switch_id}/0",
    "/matrix",
    "/matrix/all",
    "/traceability-matrix.json",
    "/signed/v",
    *(f"/api/v1/{name}" for name in ("revision", "summary", "verdicts", "verdict/v", "account/v")),
    "/api/v1/uncovered?limit=20",
    "/api/v1/uncovered?kind=all",
    "/api/v1/decision/v/{decision_id}",
    "/api/v1/gap/v/{decision_id}/{condition_index}",
    "/api/v1/match/v/{match_id}",
]
TOOLS = {
    "list_uncovered_conditions": [],
    "get_decision_truth_table": ["decision_id"],
    "find_missing_witness": ["decision_id", "condition_index"],
    "get_match_arms": ["match_id"],
    "get_account": [],
    "explore": ["gap", "budget"],
}


@dataclass(frozen=True)
class Project:
    folder: Path
    # The arguments with which `witness run` runs its tests.
    tests: list[str]


def small() -> Project:
    folder = httparse()
    # This one test takes a minute, and would hide every other cost.
    skip = ["--skip", "test_all_utf8_char_in_paths"]
    (folder / "witness.toml").write_text(table("verdict", name="v", libtest=True, filter=skip))
    shutil.rmtree(folder / "target", ignore_errors=True)
    return Project(folder, ["--libtest", "--", *skip])


def large() -> Project:
    folder = sqlite_sources()
    build = shlex.join([output(TOOL, "--path", "clang").strip(), *SQLITE_FLAGS, *WASM, "-o", "m.wasm"])
    test = table("verdict.test", name="workload", args=[], stdin=SQL.read_text())
    (folder / "witness.toml").write_text(table("verdict", name="v", build=build, module="m.wasm") + test)
    shutil.rmtree(folder / ".witness", ignore_errors=True)
    return Project(folder, ["--call-start", "--stdin", str(SQL)])


def generated() -> Project:
    calls = [f"--invoke-with-args=f{n % 4000}:{n // 4000}" for n in range(12_000)]
    return Project(project("generated", 4000, 12_000, requirements=1000), calls)


def pull_request(out: Path) -> dict[str, str]:
    """What the Action finds on a runner. Without `GITHUB_API_URL`, it makes no request."""
    base, head = ({"ref": name, "sha": digit * 40} for name, digit in [("main", "a"), ("topic", "b")])
    (out / "event.json").write_text(json.dumps({"pull_request": {"number": 1, "base": base, "head": head}}))
    return {
        "GITHUB_EVENT_PATH": str(out / "event.json"),
        "GITHUB_STEP_SUMMARY": str(out / "summary.md"),
        "GITHUB_OUTPUT": str(out / "outputs.txt"),
        "RUNNER_TEMP": str(out),
    }


def commands(witness: Path, measured: Project, out: Path) -> Rows:
    cost(witness, "keygen", "--secret", out / "key", "--public", out / "key.pub")
    (out / "map.yaml").write_text("mappings:\n  - artifact: REQ-1\n    branches: [0, 1]\n")
    ENVIRONMENT.update(pull_request(out))
    paths = {"out": "", "archive": "head/compliance-evidence.tar.gz", "verdict": "head/compliance/verdict-evidence/v"}
    names = {name: shlex.quote(str(out / path)) for name, path in paths.items()}
    for label, rest in COMMANDS.items():
        arguments = shlex.split(f"{label} {rest}".format(**names, tests=shlex.join(measured.tests)))
        yield f"`{label}`", cost(witness, *arguments, cwd=measured.folder, check=False).in_full()


def ask(address: str, route: str, body: str | None = None) -> HTTPResponse:
    connection = HTTPConnection(address)
    connection.request("POST" if body else "GET", route, body, {"Content-Type": "application/json"})
    return connection.getresponse()


def timed(address: str, route: str, body: str | None = None) -> str:
    start = time.perf_counter()
    reply = ask(address, route, body)
    size, failed = 0, reply.status != 200
    while piece := reply.read(1 << 20):
        size += len(piece)
        failed |= bool(body) and (b'"isError":true' in piece or b'"error":{' in piece)
    return f"{(time.perf_counter() - start) * 1000:,.0f} ms, {size / 1000:,.0f} kB{', failed' if failed else ''}"


def requests(address: str) -> Rows:
    """Asks about the first gap of each kind, and leaves the cell empty if the project has none."""
    known: dict[str, object] = {"budget": 1}
    for kind in ("switch", "arm", "condition"):
        for gap in json.load(ask(address, f"/api/v1/uncovered?kind={kind}&limit=1")):
            known |= {key: value for key, value in gap.items() if value is not None}
    for route in ROUTES:
        applies = known.keys() >= set(re.findall(r"{(\w+)}", route))
        yield f"`{route}`", timed(address, route.format_map(known)) if applies else ""
    for tool, keys in TOOLS.items():
        call = {"name": tool, "arguments": {"verdict": "v", **{key: known.get(key) for key in keys}}}
        message = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call})
        yield f"MCP `{tool}`", timed(address, "/mcp", message) if known.keys() >= set(keys) else ""


def viewer(witness: Path, measured: Project, out: Path) -> Rows:
    start = time.perf_counter()
    command: list[str | Path] = [witness, "viz", "--reports-dir", out / "head", "--config=witness.toml", "--port=0"]
    server = subprocess.Popen(command, cwd=measured.folder, env=ENVIRONMENT, stdout=subprocess.PIPE)
    try:
        assert server.stdout
        address = urlsplit(server.stdout.readline().split()[-1].decode()).netloc
        yield "`viz`, until it listens", f"{time.perf_counter() - start:.2f} s"
        yield from requests(address)
    finally:
        server.terminate()
    yield "`viz`, with all those requests", replace(finish(server, start), status=0).in_full()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("witness", type=Path)
    witness = parser.parse_args().witness.resolve()
    cargo = Path(output(TOOL, "--path", "cargo-wasi").strip())
    ENVIRONMENT["PATH"] = os.pathsep.join([str(cargo.parent), ENVIRONMENT["PATH"]])
    # In a real job, the Action must not reach that job's repository.
    for name in [name for name in ENVIRONMENT if name.startswith(("GITHUB_", "ACTIONS_"))]:
        del ENVIRONMENT[name]
    shutil.rmtree(CACHE, ignore_errors=True)
    columns = []
    for make in (small, large, generated):
        measured, out = make(), fresh(f"commands/{make.__name__}")
        columns.append(dict([*commands(witness, measured, out), *viewer(witness, measured, out)]))
    print("| | httparse | SQLite | 4,000 functions, 12,000 tests |\n|---|--:|--:|--:|")
    for label in columns[0]:
        print(f"| {label} | " + " | ".join(column[label] for column in columns) + " |")


if __name__ == "__main__":
    main()
