"""Reads the twin's log: what each test evaluated and reached."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass

from logic import Values, evaluate
from model import COPIES, END_OF_TEST, Decision, Program


@dataclass(frozen=True)
class Evaluation:
    copy: int
    values: Values
    tests: frozenset[str]


@dataclass(frozen=True)
class Log:
    # For each event, the tests that logged it, each with the copy that ran.
    hits: dict[int, set[tuple[str, int]]]
    evaluations: dict[Decision, list[Evaluation]]

    def only(self, tests: Collection[str]) -> "Log":
        """Tests keep no state, so this is what the twin would log for a smaller suite."""
        hits = {event: {hit for hit in hits if hit[0] in tests} for event, hits in self.hits.items()}
        evaluations = {
            decision: [Evaluation(e.copy, e.values, kept) for e in found if (kept := e.tests.intersection(tests))]
            for decision, found in self.evaluations.items()
        }
        return Log({event: found for event, found in hits.items() if found}, evaluations)


def read_log(program: Program, data: bytes) -> Log:
    decisions = [decision for case in program.cases for decision in case.decisions]
    starts = {decision.root.leaves()[0].event for decision in decisions}
    owners = {node.event: decision for decision in decisions for node in decision.root.leaves()}
    owners |= {decision.event: decision for decision in decisions}

    hits: dict[int, set[tuple[str, int]]] = defaultdict(set)
    begun: list[tuple[Decision, int, str, list[int]]] = []
    current: dict[Decision, list[int]] = {}
    tests = map(str, program.tests)
    test, copy = next(tests, ""), 0
    for word in memoryview(data).cast("I"):
        if word < COPIES:
            copy = word
        elif word == END_OF_TEST:
            test, copy = next(tests, ""), 0
        else:
            hits[word >> 1].add((test, copy))
            if decision := owners.get(word >> 1):
                # Nothing recurses, so a decision's first condition starts its next evaluation.
                if word >> 1 in starts:
                    current[decision] = []
                    begun.append((decision, copy, test, current[decision]))
                current[decision].append(word)

    distinct: dict[tuple[Decision, int, tuple[int, ...]], set[str]] = defaultdict(set)
    for decision, copy, test, words in begun:
        distinct[decision, copy, tuple(words)].add(test)
    evaluations: dict[Decision, list[Evaluation]] = {decision: [] for decision in decisions}
    for (decision, copy, vector), by in distinct.items():
        logged = {word >> 1: bool(word & 1) for word in vector}
        values = evaluate(decision.root, logged)
        outcome = logged.pop(decision.event, values[decision.root])
        expected = {node.event: value for node, value in values.items() if node.op == "leaf"}
        assert (logged, outcome) == (expected, values[decision.root]), f"the twin's {decision.piece} is not its tree"
        evaluations[decision].append(Evaluation(copy, values, frozenset(by)))
    return Log(dict(hits), evaluations)
