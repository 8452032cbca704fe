"""Every row was logged, every proof is one of the whole decision in one copy, and no decision vanishes."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from build import Json
from generate.conditions import written
from logic import Node, proved
from markup import as_plain
from model import Case, Decision, Place, Site

from check.audit import Audit
from check.log import Evaluation
from check.readings import Reading, readings

LETTERS = {True: "T", False: "F", None: "-"}
Row = tuple[str, bool]


def located(audit: Audit, decision: Decision) -> list[tuple[Place, Site]]:
    found = [(audit.program.places[site.mark], site) for site in decision.sites]
    (file, line), first = found[0]
    return found + [((file, line + offset), first) for offset in range(1, decision.lines)]


def evaluations(audit: Audit, decision: Decision, site: Site) -> list[Evaluation]:
    return [found for found in audit.log.evaluations[decision] if site.copy in (None, found.copy)]


def earned(audit: Audit, decision: Decision, site: Site) -> set[Node]:
    """What the rows of any one copy prove. Copies of a decision that does not vary are the same code."""
    copies: dict[int, list[Evaluation]] = defaultdict(list)
    for found in evaluations(audit, decision, site):
        copies[found.copy if decision.varies else 0].append(found)
    return {node for rows in copies.values() for node in proved(decision.root, (row.values for row in rows))}


def reported_rows(entry: Json) -> Iterator[tuple[Row, Json]]:
    for row in entry["truth_table"]:
        vector = "".join(LETTERS[row["evaluated"].get(str(index))] for index in range(len(entry["conditions"])))
        yield (vector, row["outcome"]), row


def logged_rows(audit: Audit, reading: Reading, outcomes: Sequence[Node]) -> Iterator[tuple[Row, frozenset[str]]]:
    for found in evaluations(audit, reading.decision, reading.site):
        vector = "".join(LETTERS[found.values.get(node)] for node in reading.conditions)
        yield from (((vector, found.values[node]), found.tests) for node in outcomes if node in found.values)


def show(row: Row) -> str:
    return f"{row[0]} -> {LETTERS[row[1]]}"


def check_entry(audit: Audit, place: Place, entry: Json, found: list[Reading]) -> None:
    piece, logged = found[0].decision.piece, defaultdict[Row, set[str]](set)
    for reading in found:
        for row, tests in logged_rows(audit, reading, reading.outcomes):
            logged[row] |= tests
    for row, stated in reported_rows(entry):
        audit.results.checked["rows", ""] += 1
        detail = f"`{entry['text']}` has {show(row)}; the twin has {', '.join(map(show, sorted(logged))) or 'no row'}"
        if row not in logged:
            audit.overstated("a row that was not logged", piece, place, detail)
        elif others := audit.tests(stated) - logged[row]:
            audit.overstated("a row cites a test that did not give it", piece, place, f"{min(others)}: {detail}")

    proofs = [(reading, earned(audit, reading.decision, reading.site)) for reading in found]
    for index, condition in enumerate(entry["conditions"]):
        detail = f"`{condition['text']}` of `{entry['text']}`"
        if condition["status"] == "proved":
            audit.results.checked["proofs", ""] += 1
            if not any(reading.conditions[index] in nodes for reading, nodes in proofs):
                audit.overstated("a proof that the logged rows do not give", piece, place, detail)
        if condition.get("configuration") and not audit.program.case_at[place].configurable:
            audit.overstated("a condition is taken for configuration", piece, place, detail)


def check_account(audit: Audit, decision: Decision, read: list[tuple[Place, Json, Reading]]) -> None:
    """Whether one generated decision is in the report at all, and how much of it."""
    places = [place for place, _ in located(audit, decision)]
    place, piece, text = places[0], decision.piece, f"`{as_plain(written(decision.root))}`"
    untraced = [entry for place in places for entry in audit.untraced.get(place, [])]
    listed = [entry for place in places for entry in audit.decisions.get(place, [])]
    ran, leaves = audit.log.evaluations[decision], decision.root.leaves()
    audit.results.checked["optimised decisions" if audit.program.case_at[place].optimised else "decisions", piece] += 1

    if reshaped := [entry for entry in untraced if entry["reason"] == "reshaped"]:
        audit.note("given up", f"reshaped: {reshaped[0].get('cause') or reshaped[0]['detail']}", piece, place, text)
    elif all(node.constant for node in leaves):
        return
    elif not listed and not untraced:
        is_settled = audit.is_accounted_for(place) and (not ran or any(node.constant for node in leaves))
        # What a macro holds cannot be known where it has no code, and an optimiser may leave none.
        may_lack_code = audit.program.case_at[place].optimised or any(node.constant for node in leaves)
        is_hidden = decision.in_macro and (not ran or may_lack_code)
        if not is_settled and not is_hidden:
            audit.overstated("a decision is not in the report", piece, place, text)
    elif ran and not read:
        audit.understated("a decision that ran is not at source level", piece, place, text)
    elif whole := [(entry, reading) for _, entry, reading in read if reading.is_whole]:
        stated = {row for entry, _ in whole for row, _ in reported_rows(entry)}
        logged = [{row for row, _ in logged_rows(audit, reading, [decision.root])} for _, reading in whole]
        if lacking := min((rows - stated for rows in logged), key=len):
            cause = f" ({untraced[0].get('cause', 'not-compiled')})" if untraced else ""
            audit.understated(f"a logged row is lacking{cause}", piece, place, f"{show(min(lacking))} of {text}")

    # A full figure, at whatever level, needs a proof of each condition, even of one that the report does not name.
    alone = not decision.in_macro and all(at == place for at, _, _ in read) and not untraced
    conditions = [condition for entry in listed for condition in entry["conditions"]]
    if alone and read and all(condition["status"] == "proved" for condition in conditions):
        proofs = earned(audit, decision, decision.sites[0])
        if unproved := [node for node in leaves if node not in proofs]:
            audit.overstated("full MC/DC with a condition unproved", piece, place, f"`{unproved[0].text}` of {text}")


def check_case(audit: Audit, case: Case, reported: list[tuple[Place, Json]]) -> None:
    sites: dict[Place, list[tuple[Decision, Site]]] = defaultdict(list)
    for decision in case.decisions:
        for place, site in located(audit, decision):
            sites[place].append((decision, site))
    generated = {audit.program.places[mark] for mark in case.generated}

    read: dict[Decision, list[tuple[Place, Json, Reading]]] = defaultdict(list)
    for place, entry in reported:
        if entry["level"] != "source":
            if place in generated and not case.optimised and any(c["status"] == "proved" for c in entry["conditions"]):
                audit.overstated("the compiler's own branch is a proof", audit.program.owners[place].piece, place)
            continue
        texts = [condition["text"] for condition in entry["conditions"]]
        found = [reading for decision, site in sites[place] for reading in readings(decision, site, texts)]
        for reading in found:
            read[reading.decision].append((place, entry, reading))
        if found:
            check_entry(audit, place, entry, found)
        elif entry["truth_table"]:
            piece = sites[place][0][0].piece if sites[place] else case.shape
            audit.overstated("rows of a decision that the twin does not have", piece, place, f"conditions {texts}")
    for decision in case.decisions:
        check_account(audit, decision, read[decision])


def check_decisions(audit: Audit) -> None:
    reported: dict[Case, list[tuple[Place, Json]]] = defaultdict(list)
    for place, entries in audit.decisions.items():
        if case := audit.program.case_at.get(place):
            reported[case] += [(place, entry) for entry in entries]
    for case in audit.program.cases:
        check_case(audit, case, reported[case])
