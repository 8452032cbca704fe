"""Shows how the cost of witness grows with each dimension of a project.

Usage: python3 benches/growth.py WITNESS [--only NAME ...]

Each command runs once, on a project that is generated in target/benches/growth. A cell has the time, the processor time
in brackets, and the peak memory. A ratio is of processor times.
"""

import argparse
import shutil
from pathlib import Path

from costs import CACHE, Cost, cost
from workloads import TOOL, compiled, fresh, functions, output, project, table

WASI = ["--target=wasm32-wasi", "-g"]
VERDICT = table("verdict", name="v", module="m.wasm")
EVIDENCE = "witness-output/compliance-evidence.tar.gz"
KEY = "witness-output/compliance/verdict-evidence/verifying-key.pub"


def show(title: str, rows: dict[str, Cost]) -> None:
    print(f"| {title} | Cost |\n|---|--:|")
    for label, found in rows.items():
        print(f"| {label} | {found.in_full()} |")


def compare(title: str, sizes: dict[int, dict[str, Cost]]) -> None:
    (few, small), (many, large) = sizes.items()
    print(f"| {title} | {few:,} | {many:,} | Ratio |\n|---|--:|--:|--:|")
    for label in small:
        ratio = large[label].processor / small[label].processor
        print(f"| {label} | {small[label].in_full()} | {large[label].in_full()} | {ratio:.1f} |")


def suite_and_replay(witness: Path, folder: Path) -> dict[str, Cost]:
    return {
        "`suite`": cost(witness, "suite", cwd=folder),
        "`verify --replay`": cost(witness, "verify", EVIDENCE, "--public-key", KEY, "--replay", cwd=folder),
    }


def programs(witness: Path) -> None:
    folder = fresh("growth/programs")
    (folder / "lib.c").write_text(functions(1000))
    clang = [output(TOOL, "--path", "clang").strip(), *WASI]
    output(*clang, "-c", "lib.c", cwd=folder)
    for n in range(100):
        (folder / f"t{n}.c").write_text(f"int f{n}(int);\nint main(void) {{ return f{n}(3) - 1; }}\n")
        # Each program calls one function, and the linker would drop the others.
        output(*clang, "-Wl,--no-gc-sections", f"t{n}.c", "lib.o", "-o", f"t{n}.wasm", cwd=folder)
    (folder / "witness.toml").write_text(table("verdict", name="v", modules=["t*.wasm"], include=["lib.c"]))
    show("100 programs that link 1,000 functions", suite_and_replay(witness, folder))


def minimize(witness: Path) -> None:
    def measure(count: int) -> dict[str, Cost]:
        folder = project(f"growth/minimize-{count}", count, 3 * count)
        return {f"`{command}`": cost(witness, command, cwd=folder) for command in ("suite", "minimize")}

    compare("Functions, with three tests each", {count: measure(count) for count in (400, 4000)})


def dense(witness: Path) -> None:
    def measure(count: int) -> dict[str, Cost]:
        calls = "".join(f"  sum += f{n}(a);\n" for n in range(count))
        source = f"{functions(count)}int all(int a) {{\n  int sum = 0;\n{calls}  return sum;\n}}\n"
        folder = compiled(f"growth/dense-{count}", source)
        cost(witness, "instrument", "m.wasm", "-o", "p.wasm", cwd=folder)
        tests = (f"--invoke-with-args=all:{n}" for n in range(count))
        return {"`run`": cost(witness, "run", "p.wasm", *tests, cwd=folder)}

    compare("Tests, and decisions that each reaches", {count: measure(count) for count in (100, 1000)})


def loud(witness: Path) -> None:
    source = """#include <stdio.h>
#include <string.h>
static char text[1000000];
int main(int argc, char **argv) {
  if (argc > 1) memset(text, 'A', sizeof text);
  return fwrite(text, 1, sizeof text, stdout) != sizeof text;
}
"""
    folder = compiled("growth/loud", source, WASI)
    tests = "".join(table("verdict.test", name=f"t{n}", args=[str(n)]) for n in range(1000))
    (folder / "witness.toml").write_text(VERDICT + tests)
    show("1,000 tests that print 1 MB each", suite_and_replay(witness, folder))


def many_functions(witness: Path) -> None:
    found = cost(witness, "suite", cwd=project("growth/functions", 42_000, 1), check=False)
    show("42,000 functions", {"`suite`, refused" if found.status else "`suite`": found})


def justifications(witness: Path) -> None:
    def measure(count: int) -> dict[str, Cost]:
        folder = project(f"growth/justifications-{count}", count, count)
        with (folder / "witness.toml").open("a") as config:
            for n in range(count):
                where = {"file": "m.c", "function": f"f{n}"}
                config.write(table("verdict.justify", **where, category="analysed", reason="A review covers it."))
        return suite_and_replay(witness, folder)

    compare("Functions, with a justification each", {count: measure(count) for count in (400, 4000)})


def dirs(witness: Path) -> None:
    source = '#include <stdio.h>\nint main(int argc, char **argv) { return argc < 2 || !fopen(argv[1], "r"); }\n'

    def measure(count: int) -> dict[str, Cost]:
        folder = compiled(f"growth/dirs-{count}", source, WASI)
        (folder / "data").mkdir()
        for n in range(1000):
            (folder / f"data/{n}.txt").write_text(f"{n}\n")
        tests = "".join(table("verdict.test", name=f"t{n}", args=[f"data/{n}.txt"]) for n in range(count))
        (folder / "witness.toml").write_text(table("verdict", name="v", module="m.wasm", dirs=["data"]) + tests)
        return suite_and_replay(witness, folder)

    compare("Tests that each open one of 1,000 files", {count: measure(count) for count in (100, 1000)})


def main() -> None:
    benchmarks = {bench.__name__: bench for bench in [programs, minimize, dense, loud, justifications, dirs]}
    benchmarks["functions"] = many_functions
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("witness", type=Path)
    parser.add_argument("--only", nargs="+", choices=benchmarks, default=list(benchmarks))
    arguments = parser.parse_args()
    for name in arguments.only:
        shutil.rmtree(CACHE, ignore_errors=True)
        benchmarks[name](arguments.witness.resolve())
        print(flush=True)


if __name__ == "__main__":
    main()
