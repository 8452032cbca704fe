"""Removing tests, and with them the calls that keep functions in the module, never raises a figure.

In a whole program a rise would be lost among the falls, so each case gets the figures that it would have alone.
"""

from collections import defaultdict
from collections.abc import Iterator

from model import Case, Place

from check.audit import Audit


def obligations(audit: Audit) -> Iterator[tuple[str, Place, bool]]:
    """The metric and the place of each obligation, and whether it is covered."""
    for place, decisions in audit.decisions.items():
        for decision in decisions:
            for condition in decision["conditions"]:
                if not condition.get("configuration"):
                    yield "mcdc", place, condition["status"] == "proved"
    for place, matches in audit.matches.items():
        for match in matches:
            ways = (way for arm in match["arms"] for way in arm.get("alternatives", [arm]))
            yield from (("mcdc", place, way["status"] == "taken") for way in ways)
    for file in audit.files:
        yield from (("line", (file["source_file"], line), True) for line in file["lines_run"])
        yield from (("line", (file["source_file"], line), False) for line in file["lines_missed"])


def figures(audit: Audit) -> dict[tuple[Case, str], list[tuple[Place, bool]]]:
    found: dict[tuple[Case, str], list[tuple[Place, bool]]] = defaultdict(list)
    for metric, place, covered in obligations(audit):
        if case := audit.program.case_at.get(place):
            found[case, metric].append((place, covered))
    return found


def rises(before: tuple[int, int], after: tuple[int, int]) -> bool:
    """Each is what is covered and the total. A gap that vanishes whole is a rise too."""
    return after[0] * before[1] > before[0] * after[1] or (after[1] == 0 and before[0] < before[1])


def can_be_counted(case: Case, sees_macros: bool) -> bool:
    """What has no code is counted from the source, which shows neither an optimiser's branches nor a hidden macro's.

    An instantiation that nothing uses is another configuration.
    """
    has_macro = any(item.expands for item in case.items) or any(entry.made_at is not None for entry in case.entries)
    is_hidden = not sees_macros and (has_macro or any(found.in_macro for found in case.decisions))
    return not (case.optimised or is_hidden or case.shape in ("generic", "header") and case.configurable)


def check_figures(full: Audit, fewer: Audit, sees_macros: bool) -> None:
    later = figures(fewer)
    for (case, metric), counted in figures(full).items():
        full.results.checked["figures", ""] += 1
        before, after = [(sum(covered for _, covered in found), len(found)) for found in (counted, later[case, metric])]
        if rises(before, after) and can_be_counted(case, sees_macros):
            detail = "{}/{} became {}/{}".format(*before, *after)
            full.overstated(f"fewer tests raise the {metric} figure", case.shape, counted[0][0], detail)

    files = {file["source_file"]: file["metrics"] for file in fewer.files}
    for file in full.files:
        name = file["source_file"]
        for metric, was in file["metrics"].items():
            now = files[name][metric] if name in files else {"covered": 0, "total": 0}
            if now["covered"] > was["covered"]:
                detail = f"{was['covered']} became {now['covered']} in {name}"
                full.overstated(f"fewer tests cover more of a file's {metric} figure", "file", (name, 2), detail)
