#!/usr/bin/env python3
"""Holds witness against a logging twin of random programs. README.md, beside this file, says what is checked.

Exits with 1 if witness overstates anything. Compilers come from $WASM_CLANG and $WASM_RUSTC.
"""

import argparse
import os
import re
import shutil
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from pathlib import Path
from random import Random

from build import CommandFailed, Options
from check.audit import Finding, Results
from model import Recipe
from summary import SEVERITIES, example, print_counts
from trial import shrink, try_cases

# Functions in one program.
BATCH = 250


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--witness", required=True, metavar="PATH")
    parser.add_argument("--language", choices=["c", "cpp", "rust"], required=True)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--functions", type=int, default=BATCH, help="each has about three decisions")
    parser.add_argument("--cc", action="store_true", help="compile through `witness cc` or `witness rustc`")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="leave the programs and the examples in this folder")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    parser.add_argument("--examples", type=int, default=2, help="how many to shrink and print for each kind of finding")
    parser.add_argument("--show-all", action="store_true", help="also give examples of understating and giving up")
    args = parser.parse_args()
    if not shutil.which(args.witness):
        parser.error(f"{args.witness} is not a program")
    return args


def try_batch(recipes: list[Recipe], options: Options, folder: Path, remove_tests: bool, keep: bool) -> Results:
    results = try_cases(recipes, options, folder, remove_tests)
    if not keep:
        shutil.rmtree(folder, ignore_errors=True)
    return results


def choose_examples(findings: list[Finding], each: int) -> list[Finding]:
    """For each kind, the smallest case of each of its commonest pieces."""
    kinds: dict[tuple[str, str], dict[str, list[Finding]]] = {}
    for finding in sorted(findings, key=lambda finding: (SEVERITIES.index(finding.severity), finding.size)):
        kinds.setdefault(finding.kind, {}).setdefault(finding.piece.rpartition("+")[2], []).append(finding)
    return [found[0] for pieces in kinds.values() for found in sorted(pieces.values(), key=len, reverse=True)[:each]]


def print_examples(chosen: list[Finding], options: Options, folder: Path) -> None:
    for finding, recipe in zip(chosen, shrink(chosen, options, folder / "shrinking"), strict=True):
        title = f"{finding.severity}: {finding.claim} ({finding.piece})"
        place = folder / "examples" / re.sub(r"\W+", "-", title).strip("-")
        found = [other for other in try_cases([recipe], options, place).findings if other.kind == finding.kind]
        aside = "" if found else f"It shows only among other functions: {finding.detail}\n"
        text = f"{title}{', with LTO' if options.lto else ''}\n{aside}{example(options.language, recipe, found)}\n"
        place.mkdir(parents=True, exist_ok=True)
        (place / "finding.txt").write_text(text)
        print(f"\n{text}", end="", flush=True)


def check(args: argparse.Namespace, folder: Path) -> bool:
    rng = Random(args.seed)
    recipes = [Recipe(rng.getrandbits(48)) for _ in range(args.functions)]
    witness = os.path.abspath(args.witness) if os.sep in args.witness else args.witness
    options = Options(witness, args.language, args.cc)
    # A second suite costs half as much again, so only every fourth program has one.
    batches = [
        (recipes[start : start + BATCH], replace(options, lto=number % 3 == 1), folder / str(number), number % 4 == 0)
        for number, start in enumerate(range(0, len(recipes), BATCH))
    ]
    results = Results()
    with ProcessPoolExecutor(args.jobs) as pool:
        for done in [pool.submit(try_batch, *batch, bool(args.keep)) for batch in batches]:
            results.findings += done.result().findings
            results.checked += done.result().checked
    print(f"{args.language}{' through witness' if args.cc else ''}, seed {args.seed}, {args.functions} functions")
    print_counts(results)
    sys.stdout.flush()

    overstated = [finding for finding in results.findings if finding.severity == "overstated"]
    chosen = choose_examples(results.findings if args.show_all else overstated, args.examples)
    for lto in (False, True):
        made = {recipe for batch, used, *_ in batches if used.lto == lto for recipe in batch}
        print_examples([finding for finding in chosen if finding.recipe in made], replace(options, lto=lto), folder)
    if not results.checked["rows", ""]:
        sys.exit("The reports have no row at source level, so nothing was checked.")
    return not overstated


def main() -> None:
    args = parse_arguments()
    with tempfile.TemporaryDirectory() as scratch:
        try:
            sys.exit(0 if check(args, args.keep or Path(scratch)) else 1)
        except CommandFailed as failure:
            sys.exit(f"{failure}\nTo look at the files, pass --keep.")


if __name__ == "__main__":
    main()
