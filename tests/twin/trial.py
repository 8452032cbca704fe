"""One program from start to finish, and the search for the smallest case that shows a finding."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, count
from pathlib import Path

from build import Options, compile_plain, measure, run_twin
from check.audit import Audit, Finding, Results
from check.decisions import check_decisions
from check.figures import check_figures
from check.log import read_log
from check.reach import check_reach
from generate.cases import write_case
from generate.layout import write_program
from model import FIRST_EVENT, Recipe

ROUNDS = 4


def try_cases(recipes: Sequence[Recipe], options: Options, folder: Path, remove_tests: bool = True) -> Results:
    program, results = write_program(options.language, recipes), Results()
    log = read_log(program, run_twin(program, options, folder / "twin"))
    compile_plain(program, options, folder / "plain")
    full = Audit(program, log, measure(program.tests, options, folder / "plain", "all"), results)
    check_decisions(full)
    check_reach(full)

    if remove_tests:
        kept = [test for test in program.tests if test.kept]
        report = measure(kept, options, folder / "plain", "fewer")
        fewer = Audit(program, log.only(set(map(str, kept))), report, Results())
        check_decisions(fewer)
        check_reach(fewer)
        check_figures(full, fewer, sees_macros=options.cc or options.language == "rust")
        known = {(finding.kind, finding.place) for finding in results.findings}
        for finding in fewer.results.findings:
            if finding.severity == "overstated" and (finding.kind, finding.place) not in known:
                results.findings.append(replace(finding, detail=f"with fewer tests: {finding.detail}"))
    return results


def parts(language: str, recipe: Recipe) -> list[int]:
    return write_case(language, recipe, count(FIRST_EVENT)).parts


def shrink(findings: Sequence[Finding], options: Options, folder: Path) -> list[Recipe]:
    """Omits statements and tests while each finding stays. All the candidates of a step are one program."""

    def showing(candidates: list[list[Recipe]]) -> Iterator[list[Recipe]]:
        recipes = list(dict.fromkeys(recipe for group in candidates for recipe in group))
        if not recipes:
            yield from candidates
            return
        shown = {(f.kind, f.piece, f.recipe) for f in try_cases(recipes, options, folder).findings}
        for finding, group in zip(findings, candidates, strict=True):
            yield [recipe for recipe in group if (finding.kind, finding.piece, recipe) in shown]

    def unite(first: Recipe, second: Recipe) -> Recipe:
        return Recipe(first.seed, first.omitted | second.omitted)

    best, shrinking = [finding.recipe for finding in findings], [True] * len(findings)
    for _ in range(ROUNDS):
        singles = [
            [Recipe(recipe.seed, recipe.omitted | {part}) for part in parts(options.language, recipe) if goes_on]
            for recipe, goes_on in zip(best, shrinking, strict=True)
        ]
        unions = [list(accumulate(group, unite)) for group in showing(singles)]
        found = list(showing(unions))
        best = [group[-1] if group else recipe for recipe, group in zip(best, found, strict=True)]
        shrinking = [bool(group) and group[-1] != tried[-1] for group, tried in zip(found, unions, strict=True)]
    return best
