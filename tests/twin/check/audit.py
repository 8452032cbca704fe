"""A report by source line, beside the program and its log, and what the checks find in it."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from build import Json
from model import Case, Place, Program, Recipe

from check.log import Log


@dataclass(frozen=True)
class Finding:
    # "overstated", "understated" or "given up".
    severity: str
    claim: str
    piece: str
    place: Place
    detail: str
    recipe: Recipe
    # The length of its case.
    size: int

    @property
    def kind(self) -> tuple[str, str]:
        return self.severity, self.claim


@dataclass
class Results:
    findings: list[Finding] = field(default_factory=list)
    # How many of each thing were checked, by piece.
    checked: Counter[tuple[str, str]] = field(default_factory=Counter)


def by_place(entries: Iterable[Json]) -> dict[Place, list[Json]]:
    found: dict[Place, list[Json]] = defaultdict(list)
    for entry in entries:
        found[entry.get("source_file", ""), entry.get("source_line", 0)].append(entry)
    return found


class Audit:
    def __init__(self, program: Program, log: Log, report: Json, results: Results) -> None:
        self.program, self.log, self.report, self.results = program, log, report, results
        self.decisions = by_place(report["decisions"])
        self.untraced = by_place(report["untraced"])
        self.matches = by_place(report.get("matches", []))
        self.files = [file for file in report["files"] if file["source_file"] in program.files]
        self.missed = by_place(
            {**item, "source_file": file["source_file"], "source_line": item["line"]}
            for file in self.files
            for item in file.get("items_missed", [])
        )
        self.configured_out = {
            (span["source_file"], line)
            for span in report.get("configured_out", [])
            for line in range(span["source_line"], span["last_line"] + 1)
        }
        # witness 1.0 has neither statements nor arms.
        self.has_items = "statement" in report["metrics"]

    def tests(self, entry: Json) -> set[str]:
        return {self.report["tests"][test]["invocation"] for test in entry["tests"]}

    def is_configured_out(self, place: Place) -> bool:
        return place in self.configured_out and self.program.case_at[place].configurable

    def is_accounted_for(self, place: Place) -> bool:
        """Whether the report says why nothing is listed there, or has an uncovered obligation that stands for it."""
        settled = any((own["source_file"], own["source_line"]) == place for own in self.report.get("settled", []))
        stand_ins = (own for own in self.report["untraced"] if own["text"].startswith(("#", "all of this file")))
        return settled or self.is_configured_out(place) or any(own["source_file"] == place[0] for own in stand_ins)

    def note(self, severity: str, claim: str, piece: str, place: Place, detail: str = "") -> None:
        case: Case = self.program.case_at[place]
        if case.optimised and severity != "overstated":
            return
        claim += ", beside optimised code" if case.optimised else ""
        size = sum(map(len, case.units.values()))
        self.results.findings.append(Finding(severity, claim, piece, place, detail, case.recipe, size))

    def overstated(self, claim: str, piece: str, place: Place, detail: str = "") -> None:
        self.note("overstated", claim, piece, place, detail)

    def understated(self, claim: str, piece: str, place: Place, detail: str = "") -> None:
        self.note("understated", claim, piece, place, detail)
