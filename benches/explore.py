"""How many gaps `witness explore` closes from one test of each function, beside uniformly random inputs.

Usage: benches/explore.py WITNESS CONFIG... [-- FLAGS FOR EXPLORE]

Each CONFIG is a witness.toml with all of its tests, which show what can be closed. Only verdicts whose tests pass
arguments are used. The suite counts what is closed, with the suggestions added.
"""

import json
import re
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path
from typing import Any

Calls = list[str]
Verdict = dict[str, Any]
SETTINGS = ["name", "build", "module", "include"]


def calls_of(test: dict[str, Any]) -> Calls:
    invoke = test.get("invoke", [])
    return [invoke] if isinstance(invoke, str) else invoke


def first_of_each(tests: list[Calls]) -> list[Calls]:
    return list({calls[-1].split(":")[0]: calls for calls in reversed(tests)}.values())


def run(witness: str, folder: Path, verdicts: list[Verdict], tests: dict[str, list[Calls]], *args: str) -> list[str]:
    """Gives standard output and standard error."""
    lines = []
    for verdict in verdicts:
        lines += ["[[verdict]]", *(f"{key} = {json.dumps(verdict[key])}" for key in SETTINGS if key in verdict)]
        for number, calls in enumerate(tests[verdict["name"]]):
            lines += ["[[verdict.test]]", f'name = "t{number}"', f"invoke = {json.dumps(calls)}"]
    with tempfile.NamedTemporaryFile("w", dir=folder, suffix=".toml") as config:
        print("\n".join(lines), file=config, flush=True)
        done = subprocess.run([witness, *args, "--config", config.name], capture_output=True, text=True, check=False)
    if done.returncode:
        sys.exit(done.stderr)
    return [done.stdout, done.stderr]


def covered(
    witness: str, folder: Path, verdicts: list[Verdict], tests: dict[str, list[Calls]], *flags: str
) -> set[str]:
    found = set()
    with tempfile.TemporaryDirectory() as out:
        run(witness, folder, verdicts, tests, "suite", "--out", f"{out}/out", *flags)
        for name in tests:
            report = json.loads(Path(out, "out/compliance/verdict-evidence", name, "report.json").read_text())
            for decision in report["decisions"]:
                proved = [c["index"] for c in decision["conditions"] if c["status"] == "proved"]
                found |= {f"{name}: condition {index} of decision {decision['id']}" for index in proved}
            for match in report["matches"]:
                arms = [own for arm in match["arms"] for own in arm.get("alternatives", [arm])]
                found |= {f"{name}: arm {arm['choice']}" for arm in arms if arm["status"] != "missed"}
    return found


def measure(witness: str, config: Path, flags: list[str]) -> str:
    verdicts = tomllib.loads(config.read_text())["verdict"]
    verdicts = [v for v in verdicts if any(":" in call for test in v.get("test", []) for call in calls_of(test))]
    whole = {verdict["name"]: [calls_of(test) for test in verdict["test"]] for verdict in verdicts}
    start = {name: first_of_each(tests) for name, tests in whole.items()}
    project = (witness, config.parent, verdicts)
    closable = covered(*project, whole) - covered(*project, start, "--no-build")
    cells = [str(config), str(len(closable))]
    for mode in [[], ["--unguided"]]:
        answer, progress = run(*project, start, "explore", "--no-build", "--format=json", *mode, *flags)
        found = json.loads(answer)["found"]
        more = {name: tests + [f["invoke"] for f in found if f["verdict"] == name] for name, tests in start.items()}
        missed = closable - covered(*project, more, "--no-build")
        searches = re.findall(r"(\d+) trials in ([\d.]+) s", progress)
        trials, seconds = sum(int(count) for count, _ in searches), sum(float(time) for _, time in searches)
        closed = len(closable) - len(missed)
        cells += [f"{closed} ({closed / len(closable):.1%})", f"{trials:,} in {seconds:.0f} s"]
        if missed and not mode:
            print("missed:", *sorted(missed), sep="\n  ", file=sys.stderr)
    return f"| {' | '.join(cells)} |"


def main() -> None:
    arguments = [*sys.argv[1:], "--"]
    (witness, *configs), flags = arguments[: arguments.index("--")], arguments[arguments.index("--") + 1 : -1]
    print("| Programs | Can be closed | Closed | Trials | At random | Trials |\n|---|--:|--:|--:|--:|--:|")
    for config in configs:
        print(measure(witness, Path(config), flags), flush=True)


if __name__ == "__main__":
    main()
