"""Every line, statement, function, call, arm and alternative that a report counts as reached was logged."""

from collections import defaultdict
from collections.abc import Iterator

from build import Json
from model import Case, Item, Match, Place, Site

from check.audit import Audit


def check_lines(audit: Audit) -> None:
    owners, hits = audit.program.owners, audit.log.hits
    for file in audit.files:
        for place in ((file["source_file"], line) for line in file["lines_run"]):
            audit.results.checked["lines", ""] += 1
            if place in owners and owners[place].event not in hits:
                audit.overstated("a line that was not logged", owners[place].piece, place)
        for place in ((file["source_file"], line) for line in file["lines_missed"]):
            if (item := owners.get(place)) and item.assigns and item.required and item.event in hits:
                audit.understated("a logged line is missed", item.piece, place)
        for function in file["functions"]:
            place = file["source_file"], function["line"]
            if function["ran"] and place in owners and owners[place].event not in hits:
                audit.overstated("a function ran that was not logged", owners[place].piece, place, function["name"])


def check_lines_are_listed(audit: Audit) -> None:
    """Optimised code has no line figure."""
    listed = {(file["source_file"], line) for file in audit.files for line in file["lines_run"] + file["lines_missed"]}
    listed |= audit.missed.keys()
    for place, item in audit.program.owners.items():
        is_code = item.assigns and item.required and not audit.program.case_at[place].optimised
        if is_code and item.event not in audit.log.hits and place not in listed and not audit.is_accounted_for(place):
            audit.overstated("a line that was not logged is not in the report", item.piece, place)


def check_items(audit: Audit, case: Case) -> None:
    """A report names only what was missed, so each line must have as many of those as the twin has."""
    if case.optimised and audit.report.get("optimised_functions"):
        # The report says that these figures are not measured.
        return
    lines: dict[tuple[Place, str], list[Item]] = defaultdict(list)
    for item in case.items:
        lines[audit.program.places[item.mark], item.kind].append(item)
    for (place, kind), items in lines.items():
        audit.results.checked[f"{kind}s", ""] += len(items)
        listed = [missed for missed in audit.missed.get(place, []) if missed["kind"] == kind]
        unlogged = [item for item in items if item.event not in audit.log.hits]
        required = [item for item in unlogged if item.required]
        # A call behind a constant operand is never evaluated.
        conditions = (own for entry in audit.decisions.get(place, []) for own in entry["conditions"])
        is_settled = kind == "call" and any(own.get("configuration") for own in conditions)
        if len(listed) < len(required) and not is_settled and not audit.is_accounted_for(place):
            audit.overstated(f"a {kind} that was not logged is not missed", required[0].piece, place)
        # The twin does not log every call, nor what the use of a macro holds.
        expands = listed and any(item.expands for item in case.items if audit.program.places[item.mark] == place)
        if listed and not unlogged and kind != "call" and not expands:
            audit.understated(f"a logged {kind} is missed", items[0].piece, place, f"`{listed[0]['text']}`")


def check_made_functions(audit: Audit, case: Case, called: set[str]) -> None:
    for entry in case.entries:
        if entry.made_at is not None and entry.name not in called:
            place = audit.program.places[entry.made_at]
            named = any(entry.name in function["name"] for file in audit.files for function in file["functions"])
            if not (named or any(place in listed for listed in (audit.untraced, audit.decisions, audit.missed))):
                audit.overstated("a function that no test calls is not in the report", case.shape, place, entry.name)


def ways(match: Match, entry: Json) -> Iterator[tuple[Json, list[int]]]:
    """Each reported arm and alternative with its events. A pattern's report may lack the arm for no match."""
    for arm, events in zip(entry["arms"], match.arms, strict=False):
        yield arm, events
        yield from ((way, [event]) for way, event in zip(arm.get("alternatives", []), events, strict=False))


def fits(match: Match, entry: Json) -> bool:
    counts = [len(arm.get("alternatives", [])) or 1 for arm in entry["arms"]]
    expected = [len(arm) for arm in match.arms]
    return counts == expected or (match.piece in ("let", "matches!") and counts == expected[:1])


def are_merged(one: Json, other: Json) -> bool:
    return bool(one["choice"] == other["choice"] or "values" in one and one["values"] == other.get("values"))


def compare_arms(audit: Audit, match: Match, site: Site, entry: Json) -> list[tuple[str, str, str]]:
    """The severity, claim and detail of each difference."""
    differences = []
    logged = [
        (way, {test for event in events for test, copy in audit.log.hits.get(event, ()) if site.copy in (None, copy)})
        for way, events in ways(match, entry)
    ]
    for way, tests in logged:
        text = f"`{way['text']}`"
        # Labels that share values cite the tests of all of them.
        if way["status"] == "taken" and not tests:
            differences.append(("overstated", "a taken arm that was not logged", text))
        elif way["status"] == "taken" and "values" not in way and audit.tests(way) - tests:
            differences.append(("overstated", "an arm cites a test that did not take it", text))
        elif way["status"] == "merged" and not way.get("alternatives"):
            if any(by for other, by in logged if are_merged(other, way)):
                differences.append(("given up", "merged", text))
            else:
                differences.append(("overstated", "merged arms of which none was logged", text))
        elif way["status"] == "missed" and tests and not way.get("alternatives"):
            severity, claim = ("given up", way["cause"]) if "cause" in way else ("understated", "it is missed")
            differences.append((severity, f"a logged arm: {claim}", text))
    return differences


def check_matches(audit: Audit, case: Case) -> None:
    sites: dict[Place, list[tuple[Match, Site]]] = defaultdict(list)
    for match in case.matches:
        places = [audit.program.places[site.mark] for site in match.sites]
        for place, site in zip(places, match.sites, strict=True):
            sites[place].append((match, site))
        audit.results.checked["arms and alternatives", ""] += sum(map(len, match.arms))
        if not any(place in audit.matches or place in audit.untraced for place in places):
            if match.required and not audit.is_accounted_for(places[0]):
                audit.overstated("a match is not in the report", match.piece, places[0])
            elif any(event in audit.log.hits for arm in match.arms for event in arm):
                audit.understated("arms or alternatives are not listed", match.piece, places[0])

    for place, candidates in sites.items():
        for entry in audit.matches.get(place, []):
            compared = [(compare_arms(audit, m, site, entry), m) for m, site in candidates if fits(m, entry)]
            if not compared:
                if any(arm["status"] != "missed" for arm in entry["arms"]):
                    audit.overstated("arms that the twin does not have", candidates[0][0].piece, place, entry["text"])
                continue
            # The use of a macro may hold several of one shape, and then the closest is meant.
            differences, match = min(compared, key=lambda c: (sum(d[0] == "overstated" for d in c[0]), len(c[0])))
            for severity, claim, detail in differences:
                audit.note(severity, claim, match.piece, place, detail)


def check_configured_out(audit: Audit) -> None:
    """The first line of what is left out may also hold the test that leaves it out."""
    for span in audit.report.get("configured_out", []):
        for line in range(span["source_line"] + 1, span["last_line"] + 1):
            place = span["source_file"], line
            item = audit.program.owners.get(place)
            if item and audit.program.places[item.mark] == place and item.event in audit.log.hits:
                audit.overstated("a logged statement is configured out", item.piece, place, span["predicate"])


def check_reach(audit: Audit) -> None:
    check_lines(audit)
    check_lines_are_listed(audit)
    check_configured_out(audit)
    called = {test["invocation"].partition(":")[0] for test in audit.report["tests"]}
    for case in audit.program.cases:
        check_made_functions(audit, case, called)
        if audit.has_items:
            check_items(audit, case)
            check_matches(audit, case)
